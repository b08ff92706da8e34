"""Writes a seeded, realistic set of accounting logs, and the same jobs as CSV and node records.

Each job has a Q, an S and an E record, in the order of their times, one file per day. There are 300
users, and one job in five has several nodes, which are drawn at random. Some users' work escapes
the scheduler's count. Node records have every hardware field, and a timeline.
"""

import argparse
import contextlib
import csv
import functools
import heapq
import os
import random
import time
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

FIRST_DAY = 1_704_067_200  # 2024-01-01
DAY_S = 86_400
USER_COUNT = 300
NODE_COUNT = 1200
CORES_PER_NODE = 16
CPU_MODEL = "Intel(R) Xeon(R) CPU E5-2650 v2 @ 2.60GHz"
STEMS = ["relax", "md_run", "wrf", "blast", "mesh", "train", "STDIN", "scan", "post", "cfd"]
QUEUES = ["batch", "batch", "batch", "long", "short", "bigmem"]


@dataclass
class Habit:
    """A kind of job that one user submits again and again."""

    user: str
    group: str
    account: str
    stem: str
    queue: str
    nodes: int
    cores_per_node: int
    typical_walltime_s: float
    efficiency: float
    escapes: bool


@dataclass
class Job:
    number: int
    habit: Habit
    submit: int
    start: int
    walltime_s: int
    true_cput_s: int
    hosts: list[str]
    exit_status: int
    memory_kb: int

    @property
    def job_id(self) -> str:
        return f"{self.number}.head.example.org"

    @property
    def end(self) -> int:
        return self.start + self.walltime_s

    @property
    def logged_cput_s(self) -> int:
        return self.number % 3 if self.habit.escapes else self.true_cput_s


def make_habits(rng: random.Random, several_nodes: bool) -> list[Habit]:
    habits = []
    for user in range(USER_COUNT):
        for stem in rng.sample(STEMS, 2):
            habits.append(Habit(
                user=f"user{user:03}",
                group=f"group{user % 40:02}",
                account=f"grant{user % 60:02}" if user % 4 == 0 else "",
                stem=stem,
                queue=rng.choice(QUEUES),
                nodes=rng.choice([2, 2, 2, 4, 4, 8]) if several_nodes else 1,
                cores_per_node=CORES_PER_NODE if several_nodes else rng.choice([1, 1, 1, 4, 16]),
                typical_walltime_s=rng.lognormvariate(7.8, 1.2),
                efficiency=rng.betavariate(6, 1.2),
                escapes=rng.random() < (0.5 if several_nodes else 0.05),
            ))
    return habits


def make_jobs(count: int, jobs_per_day: int, seed: int,
              node_count: int = NODE_COUNT) -> Iterator[Job]:
    rng = random.Random(seed)
    hosts = [f"node{number:04}" for number in range(node_count)]
    single, several = make_habits(rng, False), make_habits(rng, True)
    for index in range(count):
        habits = several if rng.random() < 0.2 else single
        habit = habits[int(len(habits) * rng.random() ** 2)]  # A few users submit most jobs.
        submit = FIRST_DAY + index * DAY_S // jobs_per_day
        walltime_s = min(int(habit.typical_walltime_s * rng.lognormvariate(0, 0.6)) + 1, 3 * DAY_S)
        efficiency = min(habit.efficiency * rng.gauss(1, 0.04), 1)
        yield Job(
            number=100_000 + index,
            habit=habit,
            submit=submit,
            start=submit + int(rng.expovariate(1 / 900)),
            walltime_s=walltime_s,
            true_cput_s=int(walltime_s * habit.nodes * habit.cores_per_node * efficiency),
            hosts=rng.sample(hosts, habit.nodes),
            exit_status=0 if rng.random() < 0.93 else rng.choice([1, 137, 271]),
            memory_kb=rng.randrange(10_000, 30_000_000),
        )


def clock(seconds: int) -> str:
    return f"{seconds // 3600:02}:{seconds // 60 % 60:02}:{seconds % 60:02}"


def exec_host(job: Job) -> str:
    cores = job.habit.cores_per_node
    slots = f"0-{cores - 1}" if cores > 1 else str(job.number % CORES_PER_NODE)
    return "+".join(f"{host}/{slots}" for host in job.hosts)


def log_records(job: Job) -> list[tuple[int, str]]:
    """As Torque 6 writes them, without their stamps."""
    habit = job.habit
    account = f" account={habit.account}" if habit.account else ""
    request = f"{habit.nodes}:ppn={habit.cores_per_node}"
    started = (
        f"{job.job_id};user={habit.user} group={habit.group}{account} "
        f"jobname={habit.stem}_{job.number % 1000} queue={habit.queue} ctime={job.submit} "
        f"qtime={job.submit} etime={job.submit} start_count=1 start={job.start} "
        f"owner={habit.user}@login1 exec_host={exec_host(job)} Resource_List.nodes={request} "
        f"Resource_List.walltime=72:00:00 Resource_List.nodect={habit.nodes} "
        f"Resource_List.neednodes={request} "
    )
    usage = (
        f"session={job.number % 32768} total_execution_slots={habit.nodes * habit.cores_per_node} "
        f"unique_node_count={habit.nodes} end={job.end} Exit_status={job.exit_status} "
        f"resources_used.cput={job.logged_cput_s} resources_used.vmem={job.memory_kb * 2}kb "
        f"resources_used.walltime={clock(job.walltime_s)} resources_used.mem={job.memory_kb}kb "
        "resources_used.energy_used=0"
    )
    return [
        (job.submit, f"Q;{job.job_id};queue={habit.queue}"),
        (job.start, f"S;{started}"),
        (job.end, f"E;{started}{usage}"),
    ]


def csv_row(job: Job) -> list[object]:
    """The 25 columns of the baseline."""
    habit = job.habit
    cores = habit.nodes * habit.cores_per_node
    return [
        job.job_id, habit.user, habit.group, habit.account, f"{habit.stem}_{job.number % 1000}",
        habit.queue, job.submit, job.submit, job.submit, job.start, job.end, 1,
        f"{habit.user}@login1", exec_host(job), f"{habit.nodes}:ppn={habit.cores_per_node}",
        72 * 3600, job.number % 32768, habit.nodes, cores, job.exit_status, job.logged_cput_s,
        job.walltime_s, job.walltime_s * cores, job.memory_kb, job.memory_kb * 2,
    ]


@functools.cache
def timeline(steps: int, step_s: int, cores: int, variant: int) -> str:
    rng = random.Random(variant)
    series = {"cpu_percent": (cores * 70, cores * 100), "memory_mib": (500, 30_000),
              "power_w": (180, 420), "cpu_mhz": (2400, 3100)}
    lists = (f'"{name}":[{",".join(str(rng.randint(*span)) for _ in range(steps))}]'
             for name, span in series.items())
    return f'{{"step_s":{step_s},{",".join(lists)}}}'


def node_record(job: Job, host: str) -> tuple[str, str]:
    """As a node writes it, and as the 24 CSV columns of the baseline."""
    usec = job.true_cput_s * 1_000_000 // len(job.hosts)
    system_usec = usec // 50
    opened_ms, closed_ms = job.start * 1000 + 300, job.end * 1000 + 200
    node_uj, idle_uj = job.walltime_s * 310_000_123, job.walltime_s * 90_000_000
    active_uj, mhz, peak = usec * 13, 2500 + job.number % 500, job.memory_kb * 1024
    chassis, cpus = f"rack{int(host[4:]) // 40:02}", f"0-{job.habit.cores_per_node - 1}"
    step_s = 30 << max(job.walltime_s // (30 * 32), 0).bit_length()
    steps = timeline(job.walltime_s // step_s + 1, step_s, job.habit.cores_per_node, job.number % 8)
    return (
        f'{{"v":1,"job_id":"{job.job_id}","host":"{host}","user":"{job.habit.user}",'
        f'"opened_ms":{opened_ms},"closed_ms":{closed_ms},"closed_by":"epilogue",'
        f'"cpu_usec":{usec},"user_usec":{usec - system_usec},"system_usec":{system_usec},'
        f'"node_slots":{CORES_PER_NODE},"cpu_model":"{CPU_MODEL}","chassis":"{chassis}",'
        f'"meter":"rapl","meter_scope":"cpu_memory","node_energy_uj":{node_uj},'
        f'"idle_energy_uj":{idle_uj},"active_energy_uj":{active_uj},'
        f'"whole_node_energy_uj":{node_uj},"cpu_mhz":{mhz},"cpu_mhz_source":"cpuinfo_avg_freq",'
        f'"cpu_mhz_busy_usec":{usec},"min_mhz":1200,"base_mhz":2600,"limit_mhz":3400,'
        f'"throttle_events":0,"power_limit_w":300,"cpus_allowed":"0-15","cpus_used":"{cpus}",'
        f'"cpus_used_source":"sampled","peak_memory_bytes":{peak},"peak_memory_source":"cgroup",'
        f'"timeline":{steps},"programs":[{{"path":"/opt/apps/{job.habit.stem}/bin/solver",'
        f'"cpu_usec":{usec * 9 // 10}}}]}}',
        f"{job.job_id},{host},{job.habit.user},{opened_ms},{closed_ms},epilogue,{usec},"
        f"{usec - system_usec},{system_usec},{CORES_PER_NODE},{CPU_MODEL},{chassis},rapl,"
        f"cpu_memory,{node_uj},{idle_uj},{active_uj},{mhz},cpuinfo_avg_freq,2600,3400,0-15,{cpus},"
        f"{peak}\n")


class DayFiles:
    """Writes lines to one file per folder and day, in the order of their times."""

    def __init__(self, suffix: str, stamped: bool) -> None:
        self._suffix, self._stamped = suffix, stamped
        self._waiting: list[tuple[int, int, str, str]] = []
        self._added = 0
        self._day = -1
        self._date = ""
        self._lines: defaultdict[str, list[str]] = defaultdict(list)

    def add(self, when: int, folder: str, line: str) -> None:
        self._added += 1
        heapq.heappush(self._waiting, (when, self._added, folder, line))

    def write_up_to(self, now: float) -> None:
        while self._waiting and self._waiting[0][0] <= now:
            when, _, folder, line = heapq.heappop(self._waiting)
            if when // DAY_S != self._day:
                self._write_day()
                self._day = when // DAY_S
                self._date = time.strftime("%m/%d/%Y", time.gmtime(when))
            stamp = f"{self._date} {clock(when % DAY_S)};" if self._stamped else ""
            self._lines[folder].append(f"{stamp}{line}\n")

    def close(self) -> None:
        self.write_up_to(float("inf"))
        self._write_day()

    def _write_day(self) -> None:
        name = time.strftime("%Y%m%d", time.gmtime(self._day * DAY_S)) + self._suffix
        for folder, lines in self._lines.items():
            os.makedirs(folder, exist_ok=True)
            with open(f"{folder}/{name}", "w") as file:
                file.writelines(lines)
            os.utime(file.name, ((self._day + 1) * DAY_S,) * 2)
        self._lines.clear()


def generate(folder: Path, count: int, jobs_per_day: int, seed: int, with_records: bool,
             node_count: int = NODE_COUNT, records_from_day: int = 0) -> None:
    """Writes logs/YYYYMMDD and jobs.csv, and perhaps records/HOST/*.jsonl and records.csv."""
    folder.mkdir(parents=True, exist_ok=True)
    log_folder = f"{folder}/logs"
    with contextlib.ExitStack() as stack:
        logs = stack.enter_context(contextlib.closing(DayFiles("", True)))
        records = stack.enter_context(contextlib.closing(DayFiles(".jsonl", False)))
        table = csv.writer(stack.enter_context((folder / "jobs.csv").open("w", newline="")))
        record_table = stack.enter_context((folder / "records.csv").open("w"))
        for job in make_jobs(count, jobs_per_day, seed, node_count):
            for when, line in log_records(job):
                logs.add(when, log_folder, line)
            is_measured = with_records and job.start >= FIRST_DAY + records_from_day * DAY_S
            for host in job.hosts if is_measured else ():
                line, row = node_record(job, host)
                records.add(job.end, f"{folder}/records/{host}", line)
                record_table.write(row)
            table.writerow(csv_row(job))
            logs.write_up_to(job.submit)
            records.write_up_to(job.submit)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--jobs", type=int, default=100_000)
    parser.add_argument("--jobs-per-day", type=int, default=5_000)
    parser.add_argument("--nodes", type=int, default=NODE_COUNT)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--records", action="store_true", help="write node records too")
    parser.add_argument("--records-from-day", type=int, default=0)
    options = parser.parse_args()
    generate(options.folder, options.jobs, options.jobs_per_day, options.seed, options.records,
             options.nodes, options.records_from_day)


if __name__ == "__main__":
    main()
