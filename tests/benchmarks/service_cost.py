"""Measures what `jobmeter-node serve` costs a node with 64 open jobs. Needs root and cgroup v2.

The jobs are real processes in real cgroups, opened by the prologue. They sleep, but for one, so
that a small machine can hold them. /sys is a written tree of a two-socket node with RAPL.
CPU time is that of the service's cgroup; memory is the sum over its processes.
"""

import argparse
import contextlib
import json
import os
import shlex
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

CPUS = 64
INTERVAL_S = 30
ZONES = {"0": "package-0", "1": "package-1", "0:0": "dram", "1:0": "dram"}


def write(file: Path, value: object) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(f"{value}\n")


def write_cpus(sysfs: Path) -> None:
    write(sysfs / "devices/system/cpu/online", f"0-{CPUS - 1}")
    for cpu in range(CPUS):
        files = {"cpufreq/scaling_cur_freq": 2400000, "cpufreq/scaling_max_freq": 3700000,
                 "cpufreq/cpuinfo_min_freq": 800000, "cpufreq/base_frequency": 2400000,
                 "topology/thread_siblings_list": cpu,
                 "topology/core_siblings_list": "0-31" if cpu < 32 else "32-63",
                 "thermal_throttle/core_throttle_count": 0,
                 "thermal_throttle/package_throttle_count": 0}
        for name, value in files.items():
            write(sysfs / f"devices/system/cpu/cpu{cpu}" / name, value)


def write_meter(sysfs: Path) -> None:
    for zone, name in ZONES.items():
        folder = sysfs / f"class/powercap/intel-rapl:{zone}"
        write(folder / "name", name)
        write(folder / "max_energy_range_uj", 262143328850)
        write(folder / "energy_uj", int(time.monotonic() * 100e6) % 262143328850)


def pids_below(cgroup: Path) -> list[int]:
    return [int(pid) for file in cgroup.rglob("cgroup.procs") for pid in file.read_text().split()]


def cpu_seconds(cgroup: Path) -> float:
    return int((cgroup / "cpu.stat").read_text().split()[1]) / 1e6


def megabytes(cgroup: Path, field: str) -> float:
    kilobytes = 0
    for pid in pids_below(cgroup):
        with contextlib.suppress(OSError, IndexError):
            kilobytes += int(Path(f"/proc/{pid}/smaps_rollup").read_text()
                             .split(f"\n{field}:")[1].split()[0])
    return kilobytes * 1024 / 1e6


def start_in(cgroup: Path, script: str) -> "subprocess.Popen[bytes]":
    return subprocess.Popen(["sh", "-c", f'echo $$ > "$0/cgroup.procs"; {script}', cgroup])


def open_jobs(node: list[str], folder: Path, parent: Path, jobs: int, processes: int) -> None:
    for number in range(jobs):
        write(folder / f"mom/mom_priv/jobs/{number}.bench.JB", "")
        before = set(parent.glob("jobmeter-job-*"))
        subprocess.run([*node, "prologue.parallel", f"{number}.bench", "daemon"], check=True)
        (cgroup,) = set(parent.glob("jobmeter-job-*")) - before
        work = "nice -n 19 sh -c 'while :; do :; done'" if number == 0 else "sleep 3600"
        script = f"for i in $(seq {processes - 1}); do sleep 3600 & done; exec {work}"
        start_in(cgroup, f"exec setpriv --reuid=daemon sh -c {shlex.quote(script)}")


def shorten_steps(state_file: Path) -> None:
    """So that timelines are as long within a minute as they otherwise are after a quarter hour."""
    node, line = state_file.read_text().splitlines()
    runs = json.loads(line)
    for run in runs.values():
        run["usage"]["timeline"]["step_s"] = 1
    state_file.write_text(f"{node}\n{json.dumps(runs)}\n")


def remove(cgroup: Path) -> None:
    while pids := pids_below(cgroup):
        for pid in pids:
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
        time.sleep(0.1)
    for folder, _, _ in os.walk(cgroup, topdown=False):
        os.rmdir(folder)


def measure(args: argparse.Namespace, folder: Path, cgroup: Path) -> None:
    settings = {"scheduler_home": folder / "mom", "state_dir": folder / "state", "host": "n1",
                "records_dir": folder / "records", "socket": folder / "node.sock",
                "sysfs_root": folder / "sys", "log_file": folder / "log", "cgroup_parent": cgroup,
                "prometheus_file": folder / "jobmeter.prom", "sample_interval_s": INTERVAL_S}
    write(folder / "node.conf", "\n".join(f"{key} = {value}" for key, value in settings.items()))
    write_cpus(folder / "sys")
    write_meter(folder / "sys")
    node = [str(args.program), "--config", str(folder / "node.conf")]
    open_jobs(node, folder, cgroup, args.jobs, args.processes)
    while len(pids_below(cgroup)) < args.jobs * args.processes:
        time.sleep(0.1)
    shorten_steps(folder / "state/hardware.json")
    service = cgroup / "service"
    service.mkdir()
    start_in(service, "exec " + shlex.join([*node, "serve"]))

    time.sleep(5)  # Past the start and the first sample, so that whole intervals are measured.
    began, cpu_before = time.monotonic(), cpu_seconds(service)
    resident = proportional = 0.0
    while time.monotonic() - began < args.samples * INTERVAL_S:
        write_meter(folder / "sys")
        resident = max(resident, megabytes(service, "Rss"))
        proportional = max(proportional, megabytes(service, "Pss"))
        time.sleep(1)
    used = cpu_seconds(service) - cpu_before
    metered = (folder / "jobmeter.prom").read_text().count("\njobmeter_job_active_energy")
    if metered != args.jobs:
        sys.exit(f"only {metered} of {args.jobs} jobs were metered")
    print(f"{args.jobs} jobs of {args.processes} processes, a sample every {INTERVAL_S} s")
    print(f"CPU     {100 * used / (time.monotonic() - began):.3f}% of one core "
          f"({1000 * used / args.samples:.1f} ms a sample)")
    print(f"memory  {resident:.1f} MB resident, {proportional:.1f} MB with shared pages split")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", type=Path,
                        default=Path(__file__).resolve().parents[2] / "build/jobmeter-node")
    parser.add_argument("--jobs", type=int, default=64)
    parser.add_argument("--processes", type=int, default=3, help="in each job")
    parser.add_argument("--samples", type=int, default=4)
    args = parser.parse_args()
    mounts = [line.split() for line in Path("/proc/mounts").read_text().splitlines()]
    hierarchy = next((mount[1] for mount in mounts if mount[2] == "cgroup2"), None)
    if hierarchy is None or os.geteuid() != 0:
        sys.exit("this benchmark needs root and cgroup v2")
    cgroup = Path(tempfile.mkdtemp(prefix="benchmark-", dir=hierarchy))
    with tempfile.TemporaryDirectory(dir="/var/tmp") as folder:
        try:
            measure(args, Path(folder), cgroup)
        finally:
            remove(cgroup)


if __name__ == "__main__":
    main()
