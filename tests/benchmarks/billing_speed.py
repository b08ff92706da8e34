"""Times pricing, invoices, closing and reports on the generated logs.

The first rate prices every run again.
"""

import argparse
import calendar
import resource
import shutil
import tempfile
import time
from pathlib import Path

from generate_log import generate
from reconcile_speed import timed

FORMULA = 'SU=max(cores,memory_gb/4)*hours*case(resource.nodect,1,1.5,if(queue=="debug",0.7,1))'


def cpu_s_of_children() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def running_jobs(start: int) -> str:
    return "".join(
        f"01/01/2024 00:00:00;S;{number}.running;user=u group=g account=grant{number % 60:02} "
        f"jobname=j queue=batch start={start} exec_host=n1/0-7 Resource_List.walltime=72:00:00\n"
        for number in range(2000))


def measure(jobmeter: Path, work: Path, logs: Path) -> None:
    days = sorted(logs.iterdir())
    late = days[len(days) // 2]
    month = f"{days[0].name[:4]}-{days[0].name[4:6]}"
    next_month = f"{month[:5]}{int(month[5:]) + 1:02}"

    def step(name: str, words: str, *paths: Path, db: str = "bench.db") -> None:
        before = cpu_s_of_children()
        cost = timed(jobmeter, *words.split(), "--db", work / db, *paths)
        print(f"{name:<44}{cost}{cpu_s_of_children() - before:8.3f} s of CPU", flush=True)

    rate = "rate set --from 2020 --currency EUR --cpu-hour 0.01 --core-hour"
    early = [day for day in days if day != late]
    step("reconcile without a rate", "reconcile --timezone UTC", *early)
    for suffix in ("", "-wal"):
        shutil.copy(work / f"bench.db{suffix}", work / f"units.db{suffix}")
    step("the first rate", f"{rate} 0.03")
    step("a formula as the first rate", f"rate set --from 2020 --charge {FORMULA}", db="units.db")
    step("a price", "price set --from 2020-01 --unit SU --price 0.04", db="units.db")
    grants = work / "grants.csv"
    grants.write_text("payer,unit,amount,from,monthly,hard\n" + "".join(
        f"grant{number:02},SU,100000,{month}-01,yes,yes\n" for number in range(60)))
    step("60 monthly grants", "allocation import", grants, db="units.db")
    last_day = calendar.timegm(time.strptime(days[-1].name, "%Y%m%d"))
    (work / "running").write_text(running_jobs(last_day))
    step("2,000 running jobs", "reconcile", work / "running", db="units.db")
    now = f"--at {last_day}"
    step("a quote", f"quote --user anyone --account grant04 --hours 9 {now}", db="units.db")
    step("one payer's balance", f"balance --payer grant04 {now}", db="units.db")
    step("every payer's balance", f"balance {now}", db="units.db")
    step("reconcile one more day", "reconcile", logs)
    step("that day alone, in a new database", "reconcile --timezone UTC", late, db="day.db")
    step("reconcile nothing new", "reconcile", logs)
    step("a month's invoices", f"invoice --month {month}")
    step("with every run, as CSV", f"invoice --month {month} --detail --format csv")
    step("a month's report", f"report --month {month} --by payer")
    step("the HTML report of everything", "report --format html")
    step("close a month", f"close --month {month} --yes")
    step("change every price, the closed ones too", f"{rate} 0.04")
    step("the invoices with those adjustments", f"invoice --month {next_month}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jobmeter", type=Path, default=Path("build/jobmeter"))
    parser.add_argument("--jobs", type=int, default=1_000_000)
    parser.add_argument("--logs", type=Path, help="a folder of logs generated before")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="jobmeter-bench-") as work:
        if not options.logs:
            generate(Path(work), options.jobs, 5_000, seed=1, with_records=False)
        measure(options.jobmeter.resolve(), Path(work), options.logs or Path(work) / "logs")


if __name__ == "__main__":
    main()
