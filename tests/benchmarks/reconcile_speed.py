"""Times `jobmeter reconcile` against the sqlite3 shell importing the same jobs from CSV.

The baseline gets its jobs already parsed into 25 columns, and keeps three indexes. A million jobs
need about 4 GB in the work folder.
"""

import argparse
import shutil
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from generate_log import generate

BASELINE = """
CREATE TABLE jobs (
  job_id TEXT, user TEXT, group_name TEXT, account TEXT, job_name TEXT, queue TEXT, ctime INTEGER,
  qtime INTEGER, etime INTEGER, start_time INTEGER, end_time INTEGER, run_count INTEGER, owner TEXT,
  exec_host TEXT, request TEXT, requested_walltime_s INTEGER, session INTEGER, node_count INTEGER,
  core_count INTEGER, exit_status INTEGER, cput_s INTEGER, walltime_s INTEGER, core_s INTEGER,
  mem_kb INTEGER, vmem_kb INTEGER);
CREATE UNIQUE INDEX by_id ON jobs (job_id, start_time);
CREATE INDEX by_user ON jobs (user, end_time);
CREATE INDEX by_end ON jobs (end_time);
"""


@dataclass
class Cost:
    seconds: float
    megabytes: float

    def __str__(self) -> str:
        return f"{self.seconds:7.3f} s {self.megabytes:5.0f} MB"


def timed(*command: object) -> Cost:
    # GNU time, because a child of this process would be charged for this process's memory.
    with tempfile.NamedTemporaryFile("r") as peak:
        began = time.monotonic()
        subprocess.run(["/usr/bin/time", "-o", peak.name, "-f", "%M", *map(str, command)],
                       check=True, stdout=subprocess.DEVNULL)
        return Cost(time.monotonic() - began, int(peak.read()) * 1024 / 1e6)


def median_of(costs: list[Cost]) -> Cost:
    return Cost(statistics.median(cost.seconds for cost in costs),
                max(cost.megabytes for cost in costs))


class Bench:
    def __init__(self, jobmeter: Path, work: Path, jobs: int, repeats: int) -> None:
        self.jobmeter, self.jobs, self.repeats = jobmeter, jobs, repeats
        self.data = work / str(jobs)
        self.db = self.data / "bench.db"
        if not (self.data / "complete").exists():
            generate(self.data, jobs, 5_000, seed=1, with_records=True)
            (self.data / "complete").touch()

    def report(self, label: str, figure: object) -> None:
        print(f"{self.jobs:>9,} jobs  {label:<38}{figure}", flush=True)

    def repeated(self, measure: Callable[[], Cost]) -> Cost:
        return median_of([measure() for _ in range(self.repeats)])

    def run(self, command: str, *arguments: object) -> Cost:
        return timed(self.jobmeter, *command.split(), "--db", self.db, *arguments)

    def remove_database(self) -> None:
        for file in self.data.glob("bench.db*"):
            file.unlink()

    def reconcile_anew(self, *arguments: object) -> Cost:
        self.remove_database()
        return self.run("reconcile", "--timezone", "UTC", *arguments)

    def baseline(self) -> Cost:
        self.remove_database()
        return timed("sqlite3", self.db, BASELINE, f".import --csv '{self.data}/jobs.csv' jobs")

    def whole_reconcile(self) -> float:
        """Returns the seconds per job."""
        pairs = [(self.baseline(), self.reconcile_anew(self.data / "logs"))
                 for _ in range(self.repeats)]
        baseline, ours = (median_of(list(costs)) for costs in zip(*pairs))
        self.report("baseline", baseline)
        self.report("reconcile", f"{ours}  {ours.seconds / baseline.seconds:.2f} x baseline")
        self.report("database size", f"{self.db.stat().st_size / 1e6:7.0f} MB")
        return ours.seconds / self.jobs

    def with_node_records(self) -> float:
        paths = (self.data / "logs", "--records", self.data / "records")
        cost = self.repeated(lambda: self.reconcile_anew(*paths))
        self.report("reconcile with node records", cost)
        self.report("nothing new, with node records",
                    self.repeated(lambda: self.run("reconcile", *paths)))
        return cost.seconds / self.jobs

    def daily_use(self) -> None:
        # The last few days have only the ends of long jobs.
        days = sorted((self.data / "logs").iterdir())[:-4]
        history, fresh = days[:-self.repeats], days[-self.repeats:]
        alone = median_of([self.reconcile_anew(day) for day in fresh])
        self.reconcile_anew(*history)
        self.report("nothing new", self.repeated(lambda: self.run("reconcile", *history)))
        added = median_of([self.run("reconcile", day) for day in fresh])
        self.report("one day alone", alone)
        self.report("one day added", f"{added}  {added.seconds / alone.seconds:.1f} x alone")
        self.report("job", self.repeated(lambda: self.run("job", 100_000 + self.jobs // 2)))
        self.report("setting the first rate",
                    self.run("rate set", "--from", "2024-01-01", "--core-hour", "0.03"))
        self.report("a month's invoices",
                    self.repeated(lambda: self.run("invoice", "--month", "2024-01")))
        self.report("one day added and priced",
                    self.run("reconcile", sorted((self.data / "logs").iterdir())[-4]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jobmeter", type=Path, default=Path("build/jobmeter"))
    parser.add_argument("--jobs", type=int, nargs="+", default=[100_000, 1_000_000])
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--work", type=Path, help="keep the generated files here for next time")
    options = parser.parse_args()
    work = options.work or Path(tempfile.mkdtemp(prefix="jobmeter-bench-"))
    try:
        benches = [Bench(options.jobmeter.resolve(), work, jobs, options.repeats)
                   for jobs in options.jobs]
        for name, measure in (("logs", Bench.whole_reconcile),
                              ("records", Bench.with_node_records)):
            per_job = [measure(bench) for bench in benches]
            benches[-1].report(f"time per job against the first, {name}",
                               f"{per_job[-1] / per_job[0] - 1:+.0%}")
        benches[-1].daily_use()
    finally:
        if not options.work:
            shutil.rmtree(work)


if __name__ == "__main__":
    main()
