"""Invents a cluster's last months, up to now, and has jobmeter read and bill them.

Its nodes began to measure halfway through. One chassis has lately become slow, and one node has
stopped sending records. In its last weeks it had a power cut, and a course in a reservation.
"""

import argparse
import json
import math
import random
import subprocess
import time
from collections import Counter, defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Any

HOUR = 3600
DAY = 24 * HOUR
CORES = 32
CPU_NODES = [f"n{number:02}" for number in range(1, 17)]
GPU_NODES = ["g01", "g02"]
SLOW_NODES, SLOW_DAYS = CPU_NODES[8:12], 6
SILENT_NODE, SILENT_DAYS = "n15", 3
NORMAL_MHZ, SLOW_MHZ = 2900, 800
OUTAGE_DAYS_AGO, COURSE_DAYS_AGO = 20, 12
# Each fileset's quota in TB, and the TB that its users hold by now.
FILESETS = {"climate": (30, {"maya": 11.2, "tomas": 8.4, "ingrid": 0.9}),
            "genomics": (20, {"priya": 6.1, "oskar": 9.7}),
            "materials": (5, {"chen": 2.2, "maya": 0.4}), "vision": (10, {"amara": 4.8})}


@dataclass(frozen=True)
class Habit:
    """The kind of job that one user keeps submitting."""

    user: str
    account: str
    name: str
    nodes: int
    cores: int  # On each node, like the next two.
    memory_gb: int
    used_gb: float
    hours: float
    busy: float  # The share of its cores.
    gpus: int = 0


HABITS = [
    Habit("maya", "climate", "ocean_model", 2, 32, 96, 61, 7, 0.93),
    Habit("maya", "climate", "regrid", 1, 16, 64, 5, 1.5, 0.062),
    Habit("maya", "materials", "ice_lattice", 1, 8, 16, 11, 3, 0.97),
    Habit("tomas", "climate", "ensemble", 3, 32, 96, 70, 5, 0.88),
    Habit("ingrid", "climate", "plots", 1, 2, 8, 4, 0.5, 0.7),
    Habit("priya", "genomics", "align_reads", 1, 16, 64, 48, 4, 0.81),
    Habit("oskar", "genomics", "assemble", 1, 32, 120, 97, 9, 0.55),
    Habit("chen", "materials", "dft_relax", 1, 32, 64, 39, 6, 0.96),
    Habit("amara", "vision", "train_net", 1, 8, 48, 30, 5, 0.45, gpus=2)]

# By the job's name.
PROGRAMS = {"ocean_model": "/opt/apps/nemo/4.2/bin/nemo", "ensemble": "/opt/apps/wrf/4.6/wrf.exe",
            "ice_lattice": "/opt/apps/lammps/bin/lmp_mpi", "align_reads": "/opt/apps/bwa/bin/bwa",
            "assemble": "/home/oskar/build/assembler", "dft_relax": "/opt/apps/vasp/bin/vasp_std"}


@dataclass
class Job:
    job_id: str
    habit: Habit
    hosts: list[str]
    submit: int
    start: int
    end: int
    limit_s: int
    exit_status: int
    reservation: str = ""


class Cluster:
    def __init__(self, now: int, days: int) -> None:
        self.now, self.begin = now, now - days * DAY
        self.random = random.Random(1)
        self.free_at = dict.fromkeys(CPU_NODES + GPU_NODES, 0)
        self.log: list[tuple[int, str]] = []
        self.records: dict[str, list[str]] = defaultdict(list)
        self.core_hours: Counter[str] = Counter()  # By account.
        self.outage = (0, 0)

    def mhz(self, host: str, when: int) -> int:
        is_slow = host in SLOW_NODES and when > self.now - SLOW_DAYS * DAY
        return SLOW_MHZ if is_slow else NORMAL_MHZ

    def submit(self, job_id: str, habit: Habit, when: int, spread: float = 0.5) -> None:
        """It gets the nodes that are free first, and shares none."""
        pool = self.random.sample(*((GPU_NODES, 2) if habit.gpus else (CPU_NODES, 16)))
        hosts = sorted(sorted(pool, key=lambda host: max(self.free_at[host], when))[:habit.nodes])
        start = max(when, *(self.free_at[host] for host in hosts)) + self.random.randint(2, 240)
        slowdown = NORMAL_MHZ / min(self.mhz(host, start) for host in hosts)
        seconds = int(habit.hours * HOUR * self.random.uniform(1 - spread, 1 + spread) * slowdown)
        limit_s, exit_status = math.ceil(habit.hours * 4) * HOUR, 0
        if self.random.random() < 0.06:
            seconds, exit_status = seconds // 20, 1
        elif seconds > limit_s:
            seconds, exit_status = limit_s + 20, -11
        self.free_at.update(dict.fromkeys(hosts, start + seconds))
        if start < self.now - 300:
            self.run(Job(job_id, habit, hosts, when, start, start + seconds, limit_s, exit_status))

    def run(self, job: Job) -> None:
        habit, seconds = job.habit, job.end - job.start
        busy = min(habit.busy * self.random.uniform(0.95, 1.04), 1)
        queue = job.reservation or ("gpu" if habit.gpus else "batch")
        started = (
            f"{job.job_id};user={habit.user} group=research account={habit.account} "
            f"jobname={habit.name} queue={queue} ctime={job.submit} "
            f"qtime={job.submit} etime={job.submit} start={job.start} "
            f"exec_host={'+'.join(f'{host}/0-{habit.cores - 1}' for host in job.hosts)} "
            f"{f'resvID={queue}.head ' if job.reservation else ''}"
            f"Resource_List.nodes={habit.nodes}:ppn={habit.cores}"
            f"{f':gpus={habit.gpus}' if habit.gpus else ''} "
            f"Resource_List.mem={habit.memory_gb * habit.nodes}gb "
            f"Resource_List.walltime={job.limit_s // HOUR}:00:00")
        self.log.append((job.start, f"S;{started}"))
        if job.end < self.now:
            # The scheduler misses the ranks that mpirun starts over ssh.
            cput = int(0.8 * busy * habit.cores * seconds) if habit.nodes == 1 else 0
            self.log.append((job.end, f"E;{started} end={job.end} Exit_status={job.exit_status} "
                             f"resources_used.cput={cput} resources_used.walltime={seconds}"))
            self.core_hours[habit.account] += habit.cores * habit.nodes * seconds // HOUR
        for host in job.hosts if job.start > (self.begin + self.now) // 2 else []:
            if host != SILENT_NODE or job.end < self.now - SILENT_DAYS * DAY:
                self.records[host].append(json.dumps(self.record(job, host, busy)) + "\n")

    def record(self, job: Job, host: str, busy: float) -> dict[str, Any]:
        habit, closed = job.habit, min(job.end, self.now)
        seconds, mhz = closed - job.start, self.mhz(host, job.start) + self.random.randint(-40, 40)
        step_s = 30 << (seconds // (30 * 64)).bit_length()
        steps = range(math.ceil(seconds / step_s))
        # It reads its input first, and now and then stops to write a checkpoint.
        load = [0.3 if step % 16 == 0 else self.random.uniform(0.96, 1) for step in steps]
        cores = [busy * habit.cores * part for part in load]
        memory_mib = [int(habit.used_gb * 1024 * min(1, 0.4 + step / 20)) for step in steps]
        watts = [int(110 + 9 * each * mhz / NORMAL_MHZ) for each in cores]
        cpu_usec = int(sum(cores) / len(steps) * seconds * 10**6)
        energy_uj = sum(watts) * seconds * 10**6 // len(steps)
        timeline = {"step_s": step_s, "cpu_percent": [int(100 * each) for each in cores],
                    "memory_mib": memory_mib, "power_w": watts, "cpu_mhz": [mhz] * len(steps)}
        record = {
            "v": 1, "job_id": job.job_id, "host": host, "user": habit.user,
            "opened_ms": job.start * 1000, "closed_ms": closed * 1000,
            "closed_by": "epilogue" if job.end < self.now else "running",
            "cpu_usec": cpu_usec, "node_slots": CORES,
            "cpu_model": "Example 32C", "cpu_mhz": mhz, "base_mhz": 2600, "min_mhz": 800,
            "chassis": "G" if habit.gpus else f"C{CPU_NODES.index(host) // 4 + 1}",
            "meter": "ipmi", "meter_scope": "node", "node_energy_uj": energy_uj,
            "idle_energy_uj": 110 * seconds * 10**6, "whole_node_energy_uj": energy_uj,
            "active_energy_uj": energy_uj - 110 * seconds * 10**6,
            "peak_memory_bytes": max(memory_mib) << 20, "peak_memory_source": "cgroup",
            "timeline": timeline}
        record["programs"] = [
            {"path": PROGRAMS.get(habit.name, "/usr/bin/python3.11"),
             "cpu_usec": cpu_usec * 94 // 100},
            {"path": "/usr/bin/gzip", "cpu_usec": cpu_usec * 4 // 100}]
        if job.end >= self.now:
            record.update(gaps=["still_running"], cpu_idle_s=0)
        if habit.gpus:
            # Every third job never finds its second GPU.
            working = 1 if job.start % 3 == 0 else habit.gpus
            busy_usec = int(0.9 * sum(load) / len(steps) * seconds) * 10**6
            timeline["gpu_percent"] = [int(90 * working * part) for part in load]
            record.update(gpus="0,1", gpu_model="Example 80GB", gpu_busy_usec=working * busy_usec,
                          each_gpu=[{"gpu": str(gpu), "busy_usec": busy_usec * (gpu < working),
                                     "peak_memory_bytes": (61 << 30) * (gpu < working)}
                                    for gpu in range(habit.gpus)])
            if job.end >= self.now:
                record["gpu_idle_s"] = 0 if working == habit.gpus else seconds
        return record

    def set_aside(self, hosts: list[str], when: int, hours: int) -> tuple[int, int]:
        """From when their jobs have ended."""
        start = max(when, *(self.free_at[host] for host in hosts))
        self.free_at.update(dict.fromkeys(hosts, start + hours * HOUR))
        return start, start + hours * HOUR

    def cut_power(self, when: int) -> None:
        self.outage = self.set_aside(list(self.free_at), when, 40)

    def hold_course(self, when: int) -> None:
        hosts = CPU_NODES[:6]
        start, end = self.set_aside(hosts, when, 60)
        self.log.append((start, f"B;R900.head;owner=chen@head name=course account=materials "
                         f"queue=R900 ctime={when - DAY} start={start} end={end} "
                         f"nodes={'+'.join(f'({host}:ncpus={CORES})' for host in hosts)}"))
        lesson = Habit("chen", "materials", "lesson", 1, 32, 64, 20, 6, 0.9)
        for number in range(12):
            begin = start + number // 6 * DAY + 600
            self.run(Job(f"{901 + number}.head", lesson, [hosts[number % 6]], begin - 60, begin,
                         begin + 6 * HOUR, 8 * HOUR, 0, "R900"))

    def live(self) -> None:
        when, number, has_swept = self.begin, 1000, False
        span_s = self.now - self.begin
        events = [(self.now - min(days_ago * DAY, span_s), event) for days_ago, event
                  in [(OUTAGE_DAYS_AGO, self.cut_power), (COURSE_DAYS_AGO, self.hold_course)]]
        while (when := when + int(self.random.expovariate(42 / DAY))) < self.now:
            number += 1
            if events and when > events[0][0]:
                events.pop(0)[1](when)
            if when > self.now - 2 * DAY and not has_swept:
                has_swept = True
                sweep = Habit("maya", "climate", "sweep", 1, 8, 16, 9, 0.5, 0.95)
                for task in range(1, 25):
                    self.submit(f"{number}[{task}].head", sweep, when, spread=0.1)
            else:
                self.submit(f"{number}.head", self.random.choice(HABITS), when)

    def write(self, folder: Path) -> None:
        (folder / "records").mkdir(parents=True)
        for host, lines in self.records.items():
            (folder / "records" / f"{host}.jsonl").write_text("".join(lines))
        (folder / "accounting").write_text("".join(
            f"{time.strftime('%m/%d/%Y %H:%M:%S', time.gmtime(when))};{line}\n"
            for when, line in sorted(self.log)))
        (folder / "nodes.csv").write_text(
            "host,cores\n" + "".join(f"{host},{CORES}\n" for host in self.free_at))
        (folder / "storage.csv").write_text(self.earlier_storage())
        (folder / "mmrepquota.txt").write_text(quota_report())

    def earlier_storage(self) -> str:
        """It has grown by half, and two nights' readings are missing."""
        rows = ["date,account,used_bytes,quota_bytes\n"]
        for when in range(self.begin, self.now, DAY):
            grown = (2 + (when - self.begin) / (self.now - self.begin)) / 3
            for name, (quota_tb, users) in FILESETS.items():
                used_tb = sum(users.values()) * grown * self.random.uniform(0.98, 1)
                if (self.now - when) // DAY not in (8, 9):
                    rows.append(f"{day_of(when)},{name},{used_tb:.2f}TB,{quota_tb}TB\n")
        return "".join(rows)


def quota_report() -> str:
    """Today's, in the form of `mmrepquota -Y`."""
    def row(kind: str, name: str, used_tb: float, quota_tb: int, fileset: str) -> str:
        return (f"mmrepquota::0:1:work:{kind}:{name}:{int(used_tb * 1e12 / 1024)}:"
                f"{quota_tb * 10**12 // 1024}:0:{int(used_tb * 41_300)}:{fileset}:\n")

    rows = [("mmrepquota::HEADER:version:filesystemName:quotaType:name:blockUsage:blockQuota:"
             "blockLimit:filesUsage:filesetname:\n")]
    for name, (quota_tb, users) in FILESETS.items():
        rows.append(row("FILESET", name, sum(users.values()), quota_tb, ""))
        rows += [row("USR", user, used_tb, 0, name) for user, used_tb in users.items()]
    return "".join(rows)


def day_of(when: int) -> str:
    return time.strftime("%Y-%m-%d", time.gmtime(when))


def bill(program: Path, folder: Path, cluster: Cluster) -> None:
    def jobmeter(words: str, *more: object) -> None:
        # Its warnings, such as of low coverage, would only distract here.
        result = subprocess.run([program, *words.split(), *map(str, more), "--db",
                                 folder / "site.db"], capture_output=True, text=True)
        if result.returncode != 0:
            raise SystemExit(result.stderr)

    first, last = day_of(cluster.begin), day_of(2 * cluster.now - cluster.begin)
    jobmeter("reconcile --timezone UTC --records", folder / "records", folder / "accounting")
    jobmeter("node-size import", folder / "nodes.csv")
    jobmeter("site set --issuer", "Example Research Computing")
    jobmeter(f"carbon set --from {first} --grams-per-kwh 180 --pue 1.2")
    jobmeter(f"rate set --from {first} --currency EUR --charge", "SU = (cores + 16 * gpus) * hours")
    jobmeter(f"price set --from {first[:7]} --unit SU --price 0.02")
    # One grant will last, one will run out early, and one has. Vision pays for all that it uses.
    for payer, times_its_use in [("materials", 2.6), ("climate", 1.4), ("genomics", 0.9)]:
        amount = round(cluster.core_hours[payer] * times_its_use, -3)
        jobmeter(f"allocation grant --payer {payer} --unit SU --amount {amount:.0f} "
                 f"--from {first} --to {last}")
    jobmeter("payer set --payer climate --manager ingrid --member ingrid --member maya "
             "--member tomas --member noor")
    jobmeter("allocation transfer 1 --to-payer climate --amount 5000 --reason", "For the deadline")
    jobmeter(f"limit set --payer climate --user noor --unit SU --amount 20000 --from {first} "
             "--monthly")
    jobmeter("payer set --payer genomics --manager priya")
    jobmeter("payer set --payer materials --manager chen")
    jobmeter(f"rate set --from {first} --item work --charge",
             "EUR = 8 * max(0, used_tb - 1) * months")
    jobmeter("usage import --item work", folder / "storage.csv")
    jobmeter("usage import --item work", folder / "mmrepquota.txt")
    jobmeter(f"rate set --from {first} --item reservation --charge", "SU = idle_core_hours")
    down_from, down_to = (time.strftime("%Y-%m-%d %H:%M", time.gmtime(when))
                          for when in cluster.outage)
    jobmeter("outage add --reason", "Power cut", "--from", down_from, "--to", down_to)
    if (closed := day_of(cluster.now - 45 * DAY)[:7]) >= first[:7]:
        jobmeter(f"close --month {closed}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("jobmeter", type=Path)
    parser.add_argument("folder", type=Path, help="a new one, which gets site.db")
    parser.add_argument("--days", type=int, default=120)
    arguments = parser.parse_args()
    cluster = Cluster(int(time.time()), arguments.days)
    cluster.live()
    cluster.write(arguments.folder)
    bill(arguments.jobmeter, arguments.folder, cluster)


if __name__ == "__main__":
    main()
