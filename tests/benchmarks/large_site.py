"""Runs a large site once: ten million runs over a year, on 2,500 nodes.

With four months of node records it needs about 45 GB, in the work folder and in $TMPDIR.
"""

import argparse
import json
import statistics
import subprocess
import time
import urllib.request
from pathlib import Path
from urllib.parse import urljoin

from generate_log import DAY_S, FIRST_DAY, generate
from history_cost import stamp
from reconcile_speed import BASELINE, median_of, timed

NODES = 2500
LIVE_DAY = 363  # The last one is fed minute by minute.
LIVE_START = FIRST_DAY + LIVE_DAY * DAY_S
EVENING = LIVE_START + 22 * 3600


class LiveDay:
    """Keeps the last days' files back, and writes what the site had at some time of the first."""

    def __init__(self, work: Path) -> None:
        self.work, self.until = work, 0
        name = time.strftime("%Y%m%d", time.gmtime(LIVE_START))
        for file in [*work.glob("logs/202*"), *work.glob("records/*/202*")]:
            if file.name >= name:
                file.rename(file.with_name(f".{file.name}"))  # Hidden files are not read.
        self.log = (work / f"logs/.{name}").read_text().splitlines(keepends=True)
        self.today = time.strftime("%Y%m%d", time.gmtime())
        for file in [*work.glob(f"logs/.{self.today}"), *work.glob(f"records/*/.{self.today}*")]:
            file.unlink()  # From an earlier call.
        self.records = [(json.loads(line), line) for file in work.glob(f"records/*/.{name}.jsonl")
                        for line in file.read_text().splitlines(keepends=True)]

    def write_until(self, until: int) -> int:
        """Returns the number of running totals, each of which it writes anew."""
        with (self.work / "logs" / self.today).open("a") as log:
            log.writelines(line for line in self.log
                           if stamp(max(self.until, LIVE_START)) <= line[:19] < stamp(until))
        totals: dict[str, list[str]] = {f"node{number:04}": [] for number in range(NODES)}
        for record, line in self.records:
            if self.until * 1000 <= record["closed_ms"] < until * 1000:
                with (self.work / f"records/{record['host']}/{self.today}.jsonl").open("a") as file:
                    file.write(line)
            elif record["opened_ms"] < until * 1000 <= record["closed_ms"]:
                share = ((until * 1000 - record["opened_ms"])
                         / (record["closed_ms"] - record["opened_ms"]))
                totals[record["host"]].append(json.dumps({
                    **record, "closed_ms": until * 1000, "closed_by": "running",
                    "cpu_usec": int(record["cpu_usec"] * share), "gaps": ["still_running"]}) + "\n")
        for host, lines in totals.items():
            (self.work / f"records/{host}/running.jsonl").write_text("".join(lines))
        self.until = until
        return sum(map(len, totals.values()))


def time_reports(jobmeter: Path, work: Path) -> None:
    """Against the sqlite3 shell, which groups a table of the same jobs that has no index."""
    bare = work / "bare.db"
    if not bare.exists():
        timed("sqlite3", bare, BASELINE.split(";")[0], f".import --csv '{work}/jobs.csv' jobs")
    for name, period, first, last in [("a year", "--from 2024 --to 2024", 0, 366),
                                      ("an old month", "--month 2024-02", 31, 60)]:
        query = ("SELECT user, count(*), sum(core_s), sum(cput_s) FROM jobs WHERE end_time BETWEEN "
                 f"{FIRST_DAY + first * DAY_S} AND {FIRST_DAY + last * DAY_S} GROUP BY user")
        print(f"{'sqlite3, ' + name:<40}",
              median_of([timed("sqlite3", bare, query) for _ in range(3)]))
        for words in ("", "--by parent,month", "waste --by user", "--by node", "--format html"):
            report = [jobmeter, "report", *f"{words} {period}".split(), "--db", work / "site.db"]
            print(f"{f'report {words}, {name}':<40}", median_of([timed(*report) for _ in range(3)]))


def time_notices(jobmeter: Path, db: Path) -> None:
    """The first run sends what is due to a hook. The second is what the timer mostly finds."""
    config = db.with_name("notices.conf")
    config.write_text(f"db = {db}\nnotice-hook = /bin/true\n")
    timed(jobmeter, "--config", config, *"notice set low_balance expiring invoice waste idle_gpus "
          "health --most 100000".split())
    for name in ("notices, the first time", "notices, with none due"):
        cost = timed(jobmeter, "--config", config, "notice", "send", "--at", str(EVENING + 300))
        print(f"{name:<28}{cost}", flush=True)


def time_a_years_page(jobmeter: Path, db: Path) -> None:
    with subprocess.Popen([jobmeter, "serve", "--db", db, "--try"], stdout=subprocess.PIPE,
                          text=True) as service:
        try:
            assert service.stdout
            link = service.stdout.readline().split()[-1]
            browser = urllib.request.build_opener(urllib.request.ProxyHandler({}),
                                                  urllib.request.HTTPCookieProcessor())
            home = browser.open(link).url
            seconds = []
            for _ in range(3):
                began = time.monotonic()
                browser.open(urljoin(home, "reports?from=2024&to=2024")).read()
                seconds.append(time.monotonic() - began)
        finally:
            service.terminate()
    print(f"{'/reports, a year':<40} {statistics.median(seconds):.2f} s", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path, help="keeps the generated files for next time")
    parser.add_argument("--jobmeter", type=Path, default=Path("build/jobmeter"))
    parser.add_argument("--days-of-records", type=int, default=121)
    options = parser.parse_args()
    work, db = options.work, options.work / "site.db"
    if not (work / "complete").exists():
        generate(work, 10_000_000, 27_400, 1, True, NODES, 365 - options.days_of_records)
        (work / "complete").touch()
    for file in work.glob("site.db*"):
        file.unlink()
    live = LiveDay(work)
    reconcile = [options.jobmeter, "reconcile", "--db", db, "--timezone", "UTC", work / "logs",
                 "--records", work / "records"]

    def step(name: str, words: str) -> None:
        cost = timed(options.jobmeter, *words.split(), "--db", db)
        print(f"{name:<28}{cost}  file {db.stat().st_size / 1e9:.1f} GB", flush=True)

    live.write_until(EVENING)
    print(f"{'first load':<28}{timed(*reconcile)}  file {db.stat().st_size / 1e9:.1f} GB",
          flush=True)
    step("first rate", "rate set --from 2024 --currency EUR --charge SU=cores*hours")
    step("a price", "price set --from 2024-01 --unit SU --price 0.04")
    step("a grant", "allocation grant --payer grant04 --unit SU --amount 900000 --from 2024")
    minutes = []
    for minute in range(1, 6):
        totals = live.write_until(EVENING + 60 * minute)
        minutes.append(timed(*reconcile))
    print(f"{'a minute of logs':<28}{median_of(minutes)}  with {totals} running totals", flush=True)
    step("job", "job 9000000")
    step("balance", f"balance --at {EVENING}")
    step("a month's invoices", "invoice --month 2024-11")
    time_notices(options.jobmeter, db)
    time_reports(options.jobmeter, work)
    time_a_years_page(options.jobmeter, db)
    step("closing a month", "close --month 2024-01 --yes")
    step("verify", "verify")
    step("backup", f"backup {db}.copy")
    Path(f"{db}.copy").unlink()
    step("pruning a month", "prune --before 2024-10")
    step("erasing a user", "erase --user user100 --yes")


if __name__ == "__main__":
    main()
