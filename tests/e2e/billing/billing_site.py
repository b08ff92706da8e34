"""An invented site: it writes logs and node records, and runs the real `jobmeter` on them."""

import calendar
import csv
import io
import json
import os
import re
import subprocess
import time
from datetime import date, timedelta
from decimal import Decimal
from pathlib import Path
from typing import Any

HOUR = 3600


class BillingSite:
    def __init__(self, build_dir: Path, folder: Path) -> None:
        self.program, self.folder, self.db = build_dir / "jobmeter", folder, folder / "jobs.db"
        self.environment = {**os.environ, "JOBMETER_CONFIG": "/dev/null", "TZ": "UTC",
                            "SUDO_USER": "carol"}
        self.lines: list[str] = []
        self.records: list[str] = []
        self.job_count = 0
        self.log_count = 0

    def job(self, start: str = "2024-03-04 10", seconds: int = HOUR, hosts: str = "n1/0",
            cput: int | None = None, user: str = "wren", group: str = "owls", account: str = "",
            queue: str = "main", name: str = "demo", extra: str = "", kind: str = "E",
            logged: bool = True, job_id: str = "", exit_status: int = 0) -> dict[str, Any]:
        """`start` is a date and an hour. The result is for `record`."""
        self.job_count += kind != "S"
        job_id = job_id or f"{self.job_count}.oak"
        begin = calendar.timegm(time.strptime(start, "%Y-%m-%d %H"))
        stamp = time.strftime("%m/%d/%Y %H:%M:%S", time.gmtime(begin + seconds))
        if logged:
            self.lines.append(
                f"{stamp};{kind};{job_id};user={user} group={group} "
                f"{f'account={account} ' if account else ''}jobname={name} queue={queue} "
                f"qtime={begin - HOUR // 2} start={begin} exec_host={hosts} {extra} "
                f"{f'resvID={queue}.oak ' if re.fullmatch('[RSM][0-9]+', queue) else ''}"
                f"end={begin + seconds} Exit_status={exit_status} "
                f"resources_used.cput={seconds if cput is None else cput} "
                f"resources_used.walltime={seconds}\n")
        return {"job_id": job_id, "user": user, "opened_ms": begin * 1000,
                "closed_ms": (begin + seconds) * 1000}

    def reservation(self, name: str = "R7", start: str = "2024-03-04 08", hours: int = 10,
                    nodes: str = "(n1:ncpus=8)", account: str = "physics",
                    owner: str = "wren") -> None:
        """As PBS logs its beginning. A job is in it if its queue has that name."""
        begin = calendar.timegm(time.strptime(start, "%Y-%m-%d %H"))
        self.lines.append(
            f"{time.strftime('%m/%d/%Y %H:%M:%S', time.gmtime(begin))};B;{name}.oak;"
            f"owner={owner}@oak name=NULL {f'account={account} ' if account else ''}queue={name} "
            f"ctime={begin - HOUR} start={begin} end={begin + hours * HOUR} "
            f"duration={hours * HOUR} nodes={nodes}\n")

    def hold(self, item: str, first: str, days: int = 1, **sizes: str) -> str:
        """Imports daily readings of those groups. A size is "USED" or "USED,QUOTA"."""
        dates = (date.fromisoformat(first) + timedelta(day) for day in range(days))
        rows = "".join(f"{day},{item},{group},{size}{'' if ',' in size else ','}\n"
                       for day in dates for group, size in sizes.items())
        sheet = self.write(f"usage/{item}-{first}.csv",
                           "date,item,group,used_bytes,quota_bytes\n" + rows)
        return self.run("usage import", sheet).stdout

    def charged(self, month: str = "2024-03") -> dict[tuple[str, str, str], float]:
        """By payer, item and unit."""
        return {(payer, item, unit): round(float(quantity), 6) for payer, item, unit, quantity
                in self.sql("SELECT payer, item, unit, quantity FROM charged_usage "
                            f"WHERE month = '{month}'")}

    def record(self, job: dict[str, Any], cpu_s: int, host: str = "n1", **fields: Any) -> None:
        self.records.append(json.dumps({"v": 1, "host": host, "closed_by": "epilogue",
                                        "cpu_usec": cpu_s * 10**6, **job, **fields}) + "\n")

    def write(self, name: str, text: str) -> Path:
        path = self.folder / name
        path.parent.mkdir(exist_ok=True)
        path.write_text(text)
        return path

    def reconcile(self, *options: str) -> None:
        """Puts the jobs and records since the last call into new files, and reads all files."""
        self.log_count += 1
        logs = self.write(f"logs/{self.log_count}", "".join(self.lines)).parent
        records = self.write(f"records/{self.log_count}.jsonl", "".join(self.records)).parent
        self.lines, self.records = [], []
        self.run("reconcile", "--records", records, logs, *options)

    def command(self, words: str, *arguments: object) -> list[str]:
        return [str(word) for word in (self.program, *words.split(), *arguments, "--db", self.db)]

    def run(self, words: str, *arguments: object,
            status: int = 0) -> subprocess.CompletedProcess[str]:
        result = subprocess.run(self.command(words, *arguments), capture_output=True, text=True,
                                env=self.environment, stdin=subprocess.DEVNULL, timeout=120)
        assert result.returncode == status, result.stdout + result.stderr
        return result

    def json(self, words: str, *arguments: object) -> Any:
        return json.loads(self.run(words, *arguments, "--format", "json").stdout,
                          parse_float=Decimal)

    def csv(self, words: str, *arguments: object) -> list[dict[str, str]]:
        text = self.run(words, *arguments, "--format", "csv").stdout
        return list(csv.DictReader(io.StringIO(text)))

    def totals(self, month: str = "2024-03") -> dict[str, str]:
        return {row["payer"]: row["total"] for row in self.csv("invoice --summary --month", month)}

    def lines_of(self, kind: str, month: str = "2024-03") -> list[dict[str, str]]:
        return [row for row in self.csv("invoice --month", month) if row["kind"] == kind]

    def units(self) -> dict[tuple[str, str], float]:
        """By job number and unit."""
        return {(job.split(".")[0], unit): float(quantity) for job, unit, quantity
                in self.sql("SELECT job_id, unit, quantity FROM charged_units")}

    def use(self, day: str, core_hours: int, payer: str = "owls", user: str = "wren") -> None:
        """A job of an hour, which ends on that day."""
        self.job(f"{day} 10", hosts=f"n1/0-{core_hours - 1}", account=payer, user=user)

    def available(self, at: str, payer: str = "owls") -> Any:
        """Of the payer's grants."""
        (row,) = [row for row in self.json("balance --payer", payer, "--at", at)
                  if not row["limit_id"]]
        return row["available"]

    def history(self, at: str, payer: str = "owls") -> list[tuple[Any, ...]]:
        return [(row["date"], row["kind"], row["amount"], row["balance"])
                for row in self.json("allocation history --payer", payer, "--at", at)]

    def check(self, options: str) -> str:
        """The sentence with which `quote --check` refuses wren's job, or nothing."""
        result = subprocess.run(self.command("quote --check --user wren --group owls " + options),
                                capture_output=True, text=True, env=self.environment)
        assert (result.returncode, result.stderr) == (3 if result.stdout else 0, "")
        return result.stdout.strip()

    def sql(self, statement: str, writing: bool = False) -> list[list[str]]:
        """Through the stock shell, or the one that JOBMETER_SQLITE3 names."""
        shell = [os.environ.get("JOBMETER_SQLITE3", "sqlite3"), "-init", "/dev/null", "-bail",
                 "-csv", *([] if writing else ["-readonly"]), str(self.db)]
        result = subprocess.run(shell, input=statement, capture_output=True, text=True)
        assert result.returncode == 0, result.stderr
        return list(csv.reader(io.StringIO(result.stdout)))


def fill_with_everything(site: BillingSite) -> None:
    """Two months with each kind of run, line and decision that a page or a view can show."""
    def metered(job: dict[str, Any], cpu_s: int, host: str, mhz: int) -> None:
        site.record(job, cpu_s, host, node_slots=8, cpu_model="Fast", chassis="C1", cpu_mhz=mhz,
                    base_mhz=2400, min_mhz=800, meter="ipmi", meter_scope="node",
                    node_energy_uj=36 * 10**11, whole_node_energy_uj=36 * 10**11)

    for day in range(1, 9):
        for node in range(1, 5):
            job = site.job(f"2024-03-{day:02} 20", 6 * HOUR, f"n{node}/0-7", cput=0,
                           user=["wren", "lark"][node % 2], account="physics")
            metered(job, 44 * HOUR, f"n{node}", 500 if node == 4 else 2400)
    site.job(seconds=9 * HOUR, hosts="n5/0-7+n6/0-7", cput=2, user="lark", account="physics")
    site.job(seconds=9 * HOUR, hosts="n7/0-15", user="tit", group="hawks", account="physics")
    site.job(account="x user=lark")
    site.reservation(start="2024-04-01 08", account="owls")
    site.job("2023-12-31 23", 2 * HOUR)
    site.job("2024-04-02 10", queue="gpu", extra="Resource_List.ngpus=2")
    site.job("2024-04-02 11", kind="S", job_id="900.oak")
    site.reconcile()
    site.run("rate set --from 2024-02 --core-hour 0.03 --cpu-hour 0.01 --kwh 0.25 --currency EUR")
    site.run("rate set --from 2024-02 --queue gpu --gpu-hour 1.50 --charge", "SU = 3 * hours")
    site.run("allocation grant --payer owls --unit SU --amount 2 --from 2024")
    site.run("price set --from 2024-01 --unit SU --price 0.5")
    site.run("limit set --payer physics --user lark --unit EUR --amount 99 --from 2024")
    site.run("payer set --payer physics --member-group owls")
    site.hold("work", "2024-04-20", 3, owls="2TB,5TB")
    site.run("usage import", site.write("help.csv", "date,item,payer,quantity\n"
                                                    "2024-04-05,help,owls,2\n"))
    site.run("rate set --from 2024-02 --to 2024-04 --item work --charge", "TBh = used_tb * hours")
    site.run("rate set --from 2024-02 --item reservation --charge", "RU = idle_core_hours")
    site.run("outage add --from 2024-03-10 --to 2024-03-10 --hosts n1")
    site.run("waive --slowed --month 2024-03 --reason", "n4 ran at 500 MHz")
    site.run("credit --payer physics --amount 5 --month 2024-03 --reason", "Outage on 6 March")
    site.run("close --month 2024-03")
    site.job("2024-03-30 10", 10 * HOUR, "n1/0-7", cput=70 * HOUR, account="physics")
    site.reconcile()
    site.run("allocation adjust 1 --by 1 --on 2024-05-01 --reason", "A supplement")
