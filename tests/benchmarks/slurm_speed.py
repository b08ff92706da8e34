"""Times `jobmeter reconcile` on sacct's output against the sqlite3 shell importing its job rows.

The jobs are those of generate_log.py. Each has a batch step and an extern step, and one on several
nodes has an srun step too. The baseline has the same three indexes as that of reconcile_speed.py.
"""

import argparse
import tempfile
from pathlib import Path

from generate_log import Job, clock, make_jobs
from reconcile_speed import Cost, median_of, timed

COLUMNS = ("JobID JobIDRaw Cluster User UID Group Account Partition QOS Submit Eligible Start End "
           "ElapsedRaw Suspended Timelimit State ExitCode NNodes AllocCPUS AllocTRES ReqTRES "
           "NodeList TotalCPU UserCPU SystemCPU MaxRSS ConsumedEnergyRaw JobName").split()
NUMBERS = "UID Submit Eligible Start End ElapsedRaw NNodes AllocCPUS".split()
TYPED = ", ".join(f'"{name}" {"INTEGER" if name in NUMBERS else "TEXT"}' for name in COLUMNS)
BASELINE = f"""
CREATE TABLE jobs ({TYPED});
CREATE UNIQUE INDEX by_id ON jobs (JobID, Start);
CREATE INDEX by_user ON jobs (User, "End");
CREATE INDEX by_end ON jobs ("End");
"""


def rows_of(job: Job) -> list[str]:
    """The job's own row, and then those of its steps."""
    habit = job.habit
    cores = habit.nodes * habit.cores_per_node
    tres = f"cpu={cores},mem={cores * 4000}M,node={habit.nodes}"
    numbers = ",".join(host[4:] for host in job.hosts)
    hosts = f"node[{numbers}]" if habit.nodes > 1 else job.hosts[0]
    cpu = clock(job.logged_cput_s) if job.logged_cput_s else "00:00.012"
    times = f"{job.start}|{job.end}|{job.walltime_s}|00:00:00"
    state = f"{'FAILED' if job.exit_status else 'COMPLETED'}|{job.exit_status % 256}:0"
    rows = [f"{job.number}|{job.number}|bench|{habit.user}|1000|{habit.group}|{habit.account}|"
            f"{habit.queue}|normal|{job.submit}|{job.submit}|{times}|3-00:00:00|{state}|"
            f"{habit.nodes}|{cores}|billing={cores},{tres}|billing={cores},{tres}|{hosts}|"
            f"{cpu}|{cpu}|00:00:00|||{habit.stem}_{job.number % 1000}\n"]
    for step in ["batch", "extern", "0"][:3 if habit.nodes > 1 else 2]:
        rows.append(f"{job.number}.{step}|{job.number}.{step}|bench||||{habit.account}|||"
                    f"{job.start}|{job.start}|{times}||{state}|{habit.nodes}|{cores}|{tres}||"
                    f"{hosts}|{cpu}|{cpu}|00:00:00|{job.memory_kb * 1024}|0|{step}\n")
    return rows


def write_files(work: Path, jobs: int) -> None:
    with (work / "sacct.txt").open("w") as export, (work / "jobs.txt").open("w") as job_rows:
        export.write("|".join(COLUMNS) + "\n")
        for job in make_jobs(jobs, 5_000, seed=1):
            rows = rows_of(job)
            export.writelines(rows)
            job_rows.write(rows[0])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jobmeter", type=Path, default=Path("build/jobmeter"))
    parser.add_argument("--jobs", type=int, default=1_000_000)
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="jobmeter-bench-") as folder:
        work = Path(folder)
        write_files(work, options.jobs)

        def anew(*command: object) -> Cost:
            for file in work.glob("bench.db*"):
                file.unlink()
            return timed(*command)

        db = work / "bench.db"
        pairs = [(anew("sqlite3", db, BASELINE, f".import '{work}/jobs.txt' jobs"),
                  anew(options.jobmeter, "reconcile", "--db", db, "--strict", work / "sacct.txt"))
                 for _ in range(options.repeats)]
    baseline, ours = (median_of(list(costs)) for costs in zip(*pairs))
    print(f"baseline  {baseline}")
    print(f"reconcile {ours}  {ours.seconds / baseline.seconds:.2f} x baseline")


if __name__ == "__main__":
    main()
