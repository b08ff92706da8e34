"""Writes a release's database and node records, with what that release answered.

    python3 tests/e2e/releases/write_fixture.py BUILD_DIR tests/data/releases/VERSION

Run it once for each release, with that release's programs. The site is invented, but for the logs
of a Torque and a Slurm trial cluster.
"""

import contextlib
import json
import lzma
import shutil
import sqlite3
import sys
from pathlib import Path

TESTS = Path(__file__).resolve().parents[2]
sys.path.append(str(TESTS / "e2e/billing"))
from billing_site import HOUR, BillingSite  # noqa: E402

# The database keeps the paths of its files, so they are the same wherever this runs.
HOME = Path("/tmp/jobmeter-release")
NOTICES_CONFIG = "notice-hook = /bin/true\n"
MONTHS = ["2024-02", "2024-03", "2024-04", "2024-05", "2026-12"]
COMMANDS = [
    "jobs", "job 3 --cluster oak", "job 35 --cluster oak", "job 24 --cluster pine", "rejects",
    "rejects --suspect", "rate list --all", "payer list", "node-size list", "decisions",
    "job 50 --cluster oak", "job 1 --cluster elm", "allocation list", "price list", "site show",
    "cluster list", "carbon list", "balance --at 2024-05-20",
    "quote --user heron --account chemistry --queue big --cluster oak --hours 2 --at 2024-05-20",
    "accept --list", "nodes --month 2024-03", "coverage --month 2024-03 --by node",
    "limit list", "usage list --month 2024-05", "outage list", "reservation list", "notice list",
    "notice log", "contact list", "journal --month 2024-04", "report --by label:field,month",
    "allocation history --payer owls --at 2024-05-20",
    *(f"report --by {by}" for by in ("payer", "month", "node")), "report missed", "report waste",
    *(f"invoice --month {month} {form}" for month in MONTHS for form in ("--summary", "--detail"))]


def metered(site, job, cpu_s, host, mhz=2400, **fields):
    site.record(job, cpu_s, host, node_slots=8, cpu_model="Fast", chassis="C1", cpu_mhz=mhz,
                cpu_mhz_source="aperf", cpu_mhz_busy_usec=cpu_s * 10**6, base_mhz=2400,
                min_mhz=800, limit_mhz=3000, throttle_events=0, power_limit_w=200, meter="rapl",
                meter_scope="cpu_memory", node_energy_uj=36 * 10**11, idle_energy_uj=6 * 10**11,
                active_energy_uj=15 * 10**11, whole_node_energy_uj=36 * 10**11,
                user_usec=cpu_s * 900_000, system_usec=cpu_s * 100_000, cpus_allowed="0-7",
                cpus_used="0-3", cpus_used_source="sampled", peak_memory_bytes=2**30,
                peak_memory_source="cgroup", cluster="oak", **fields)


def fill(site):
    for day in range(1, 5):
        for node in range(1, 5):
            job = site.job(f"2024-03-{day:02} 20", 6 * HOUR, f"n{node}/0-7", cput=0,
                           user=["wren", "lark"][node % 2], account="physics")
            metered(site, job, 44 * HOUR, f"n{node}", 500 if node == 4 else 2400)
    site.job("2024-02-10 08", 5 * HOUR, "n1/0-3", cput=17 * HOUR, user="lark")
    site.job(seconds=9 * HOUR, hosts="n5/0-7+n6/0-7", cput=2, user="lark", account="physics")
    site.job(seconds=9 * HOUR, hosts="n7/0-15", cput=20 * HOUR, user="tit", group="hawks",
             account="physics")
    site.job(account="x user=lark", job_id="30.oak")
    site.job(account="y user=lark", job_id="31.oak")
    metered(site, site.job("2024-03-09 10", hosts="n1/0-1+n2/0-1", cput=0), HOUR, "n1",
            gaps=["no_ssh_route"], ambiguous_usec=5 * 10**6)
    metered(site, site.job("2024-03-10 10", logged=False), 1800, "n3")
    site.job("2024-03-11 10", hosts="n9/0", extra="Resource_List.place=excl")
    site.job("2024-03-12 10", kind="R")
    for task in range(1, 4):
        site.job("2024-03-13 10", job_id=f"35[{task}].oak", name=f"sweep-{task}")
    site.job("2024-03-14 10", job_id="40.oak", cput=3000)
    site.job("2024-03-14 10", job_id="40.oak", cput=3100)
    metered(site, site.job("2024-04-02 10", queue="gpu", extra="Resource_List.ngpus=2"), 3000, "n1",
            gpus="0,1", gpu_energy_uj=9 * 10**11)
    site.job("2024-04-03 10", 2 * HOUR, "n5/0-7+n6/0-7", cput=0, user="lark",
             extra="Resource_List.mem=4gb resources_used.energy=1.5")
    site.lines.insert(0, "Subject: the log\n")
    site.reconcile("--cluster", "oak", "--timezone", "America/Denver")
    site.run("reconcile --cluster pine --records", shutil.copytree(
        TESTS.parent / "examples/records", site.folder / "pine-records"), shutil.copytree(
        TESTS / "data/trials/torque6-trial", site.folder / "pine-logs"))

    site.run("rate set --from 2024-02 --core-hour 0.02 --currency EUR")
    site.run("rate set --from 2024-02 --core-hour 0.03 --cpu-hour 0.01 --kwh 0.25")
    site.run("rate set --from 2024-02 --queue gpu --gpu-hour 1.50 --bill-unfinished")
    site.run("rate set --from 2026 --cluster pine --cpu-hour 900 --bill-estimates")
    site.run("payer set --payer physics --member-group owls")
    site.run("payer set --payer raptors --group hawks --from 2024-01-01")
    site.run("node-size import", site.write("nodes.csv", "host,cores\nn9,16\n"))
    site.run("accept 30.oak --payer physics --reason", "A typing slip")
    site.run("waive --slowed --month 2024-03 --reason", "n4 ran at 500 MHz")
    site.run("waive 35[2].oak --reason", "Run by mistake")
    site.run("revoke 3 --reason", "It was wanted after all")
    site.run("credit --payer physics --amount 5 --month 2024-03 --reason", "Outage on 6 March")
    site.run("close --month 2024-03")
    site.job("2024-03-30 10", 10 * HOUR, "n1/0-7", cput=70 * HOUR, account="physics")
    site.job("2024-03-30 10", 10 * HOUR, "n2/0-7", cput=70 * HOUR)
    site.reconcile("--cluster", "oak")
    site.run("waive --adjustment 2024-03 --payer owls --reason", "Our log came late")


def fill_with_units(site):
    """Formulas, grants, GPUs, timelines, a running job and a Slurm cluster."""
    def big_job(start, number, **fields):
        return site.job(start, 4 * HOUR, "n1/0-7", user="heron", account="chemistry", queue="big",
                        extra="Resource_List.mem=64gb Resource_List.ngpus=1 "
                        "Resource_List.walltime=08:00:00", job_id=f"{number}.oak", **fields)
    metered(site, big_job("2024-05-06 10", 50), 30 * HOUR, "n1", gpus="0", gpu_model="Quick",
            gpu_busy_usec=3 * HOUR * 10**6, peak_gpu_memory_bytes=2**33,
            timeline={"step_s": 7200, "cpu_percent": [780, None], "memory_mib": [512, 1024]})
    big_job("2024-05-07 10", 51)
    site.record(big_job("2024-05-08 10", 52), 9 * HOUR,
                gaps=["ambiguous_ssh", "ssh_from_other_job"])
    big_job("2024-05-19 22", 53, kind="S")
    site.reconcile("--cluster", "oak")
    site.run("reconcile --cluster elm", shutil.copy(
        TESTS / "data/trials/slurm22-trial/recommended.txt", site.folder))
    site.run("site set --name north --issuer", "North Computing", "--tax", "25")
    site.run("rate set --from 2024-05 --queue big --charge", "SU=max(cores,memory_gb/4)*hours")
    site.run("rate set --from 2026 --cluster elm --charge", "SU=resource.billing*hours")
    site.run("payer set --payer chemistry --class industry --parent physics --manager heron "
             "--cost-centre A=60 --cost-centre B=40 --address Labs")
    site.run("allocation grant --payer chemistry --unit SU --amount 50 --from 2024-05 --to 2024-06 "
             "--monthly --overdraft 20")
    site.run("price set --from 2024-05 --unit SU --price 0.04 --class industry")
    site.run("reassign 51 --cluster oak --payer physics --reason", "The wrong account")
    site.run("waive 52 --cluster oak --percent 50 --reason", "A slow file system")
    site.run("fee --payer chemistry --item Storage --amount 12 --month 2024-05 --reason", "2 TB")
    site.run("carbon set --from 2024 --grams-per-kwh 200 --pue 1.2")


def fill_with_mail_and_items(site):
    """Items, a limit, an entry on a grant, an erasure, and an invoice that was sent."""
    site.reservation(start="2024-05-01 08")
    metered(site, site.job("2024-05-02 10", user="gone"), HOUR, "n1", programs=[
        {"path": "/apps/gromacs/bin/gmx", "cpu_usec": HOUR * 10**6}])
    site.reconcile("--cluster", "oak")
    site.hold("work", "2024-05-01", 3, owls="2TB,5TB")
    site.run("rate set --from 2024-05 --to 2024-05 --item work --charge", "EUR = used_tb * months")
    site.run("outage add --cluster oak --from 2024-05-10 --to 2024-05-10 --hosts n1")
    site.run("limit set --payer physics --user lark --unit EUR --amount 99 --from 2024")
    site.run("allocation grant --payer owls --unit EUR --amount 2 --from 2024-04 --to 2024-12")
    site.run("allocation adjust 2 --by 1 --on 2024-05-01 --reason", "A supplement")
    site.run("payer set --payer owls --manager owl --label field=birds --order-number PO-1 "
             "--billing-email bills@example.org")
    site.run("site set --due-days 30 --account-code revenue=4000 --terms", "Pay by transfer.")
    site.run("contact import", site.write("people.csv", "user,email\nowl,owl@example.org\n"))
    site.run("erase --user gone --yes")
    site.run("notice set invoice low_balance --below 20 --exempt tit --closing Regards")
    site.run("close --month 2024-04 --yes")
    site.run("notice send --at 2024-05-20 --config", site.write("notices.conf", NOTICES_CONFIG))


def rows_of(database, view):
    with contextlib.closing(sqlite3.connect(f"file:{database}?mode=ro", uri=True)) as connection:
        cursor = connection.execute(f"SELECT * FROM {view}")
        names = [column[0] for column in cursor.description]
        return [dict(zip(names, row)) for row in cursor]


def answer_of(site, command):
    return json.loads(site.run(command, "--format", "json").stdout)


def write_fixture(build_dir, target):
    HOME.mkdir()
    try:
        site = BillingSite(build_dir, HOME)
        fill(site)
        fill_with_units(site)
        fill_with_mail_and_items(site)
        views = [row["name"] for row in rows_of(site.db, "sqlite_master") if row["type"] == "view"]
        answers = {"commands": {command: answer_of(site, command) for command in COMMANDS},
                   "views": {view: rows_of(site.db, view) for view in views
                             if not view.startswith("internal_")}}
        target.mkdir(parents=True, exist_ok=True)
        assert (HOME / "jobs.db-wal").stat().st_size == 0
        (target / "site.db.xz").write_bytes(lzma.compress(site.db.read_bytes()))
        (target / "answers.json.xz").write_bytes(lzma.compress(json.dumps(answers).encode()))
        for folder in ("logs", "records"):
            shutil.copytree(HOME / folder, target / folder)
    finally:
        shutil.rmtree(HOME)


if __name__ == "__main__":
    write_fixture(Path(sys.argv[1]).resolve(), Path(sys.argv[2]))
