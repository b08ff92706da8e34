"""Times `jobmeter reconcile` against the sqlite3 shell importing the same data from CSV.

The baseline gets its jobs and node records already parsed into columns. A million jobs need about
8 GB in the work folder.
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
RECORDS_BASELINE = """
CREATE TABLE records (
  job_id TEXT, host TEXT, user TEXT, opened_ms INTEGER, closed_ms INTEGER, closed_by TEXT,
  cpu_usec INTEGER, user_usec INTEGER, system_usec INTEGER, node_slots INTEGER, cpu_model TEXT,
  chassis TEXT, meter TEXT, meter_scope TEXT, node_energy_uj INTEGER, idle_energy_uj INTEGER,
  active_energy_uj INTEGER, cpu_mhz INTEGER, cpu_mhz_source TEXT, base_mhz INTEGER,
  limit_mhz INTEGER, cpus_allowed TEXT, cpus_used TEXT, peak_memory_bytes INTEGER);
CREATE UNIQUE INDEX by_job ON records (job_id, host, opened_ms);
CREATE INDEX by_host ON records (host, closed_ms);
"""


@dataclass
class Cost:
    seconds: float
    megabytes: float

    def __str__(self) -> str:
        return f"{self.seconds:7.3f} s {self.megabytes:5.0f} MB"


def timed(*command: object, is_quiet: bool = False) -> Cost:
    # GNU time, because a child of this process would be charged for this process's memory.
    with tempfile.NamedTemporaryFile("r") as peak:
        began = time.monotonic()
        subprocess.run(["/usr/bin/time", "-o", peak.name, "-f", "%M", *map(str, command)],
                       check=True, stdout=subprocess.DEVNULL,
                       stderr=subprocess.DEVNULL if is_quiet else None)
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

    def baseline(self, with_records: bool) -> Cost:
        self.remove_database()
        records = [RECORDS_BASELINE, f".import --csv '{self.data}/records.csv' records"]
        return timed("sqlite3", self.db, BASELINE, f".import --csv '{self.data}/jobs.csv' jobs",
                     *(records if with_records else []))

    def compare(self, with_records: bool) -> None:
        what = "logs and records" if with_records else "logs"
        paths = [self.data / "logs", *(["--records", self.data / "records"] * with_records)]
        pairs = [(self.baseline(with_records), self.reconcile_anew(*paths))
                 for _ in range(self.repeats)]
        baseline, ours = (median_of(list(costs)) for costs in zip(*pairs))
        self.report(f"{what}: baseline", baseline)
        self.report(f"{what}: reconcile",
                    f"{ours}  {ours.seconds / baseline.seconds:.2f} x baseline")
        self.report(f"{what}: database", f"{self.db.stat().st_size / 1e6:7.0f} MB")
        self.report(f"{what}: nothing new", self.repeated(lambda: self.run("reconcile", *paths)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jobmeter", type=Path, default=Path("build/jobmeter"))
    parser.add_argument("--jobs", type=int, nargs="+", default=[100_000, 1_000_000])
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--work", type=Path, help="keep the generated files here for next time")
    options = parser.parse_args()
    work = options.work or Path(tempfile.mkdtemp(prefix="jobmeter-bench-"))
    try:
        for jobs in options.jobs:
            bench = Bench(options.jobmeter.resolve(), work, jobs, options.repeats)
            bench.compare(with_records=False)
            bench.compare(with_records=True)
    finally:
        if not options.work:
            shutil.rmtree(work)


if __name__ == "__main__":
    main()
