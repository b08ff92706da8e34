#!/usr/bin/python3
"""Times jobmeter-node's prologue and epilogue against the least that a shell script could do.

Run as root: tests/benchmarks/hook_speed.py [BUILD_DIR]. This process stands in for MOM, and each
job is a child of it that runs the prologue. The two kinds of hook take turns.
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

SHELL_PROLOGUE = """#!/bin/sh
mkdir "{cgroup}/$1" && echo $PPID > "{cgroup}/$1/cgroup.procs"
"""
SHELL_EPILOGUE = """#!/bin/sh
read -r _ usec < "{cgroup}/$1/cpu.stat"
echo "$1 $usec" >> "{folder}/shell-records"
sync "{folder}/shell-records"
rmdir "{cgroup}/$1"
"""


def timed(command: list[str]) -> float:
    began = time.perf_counter()
    os.waitpid(os.posix_spawn(command[0], command, {"PATH": "/usr/bin:/bin"}), 0)
    return time.perf_counter() - began


def time_job(prologue: list[str], epilogue: list[str], job_id: str, pause_s: float) -> float:
    reading, writing = os.pipe()
    time.sleep(pause_s)
    if os.fork() == 0:
        os.setsid()
        os.write(writing, str(timed([*prologue, job_id, "root"])).encode())
        os.execv("/bin/sh", ["sh", "-c", "/bin/true; /bin/true"])
    os.close(writing)
    os.wait()
    with open(reading) as pipe:
        return float(pipe.read()) + timed([*epilogue, job_id, "root"])


def write_script(file: Path, text: str) -> list[str]:
    file.write_text(text)
    file.chmod(0o755)
    return [str(file)]


def compare(program: Path, folder: Path, cgroup: Path, jobs: int, pause_s: float) -> float:
    (folder / "mom_priv").mkdir(exist_ok=True)
    (folder / "mom_priv/mom.lock").write_text(f"{os.getpid()}\n")
    (folder / "node.conf").write_text(
        f"scheduler_home={folder}\nstate_dir={folder}/state\nrecords_dir={folder}/records\n"
        f"cgroup_parent={cgroup}\nlog_file={folder}/log\n")
    node = [str(program), "--config", str(folder / "node.conf")]
    shell = [write_script(folder / name, text.format(cgroup=cgroup, folder=folder))
             for name, text in (("start", SHELL_PROLOGUE), ("end", SHELL_EPILOGUE))]
    ours, theirs = [], []
    for number in range(jobs):
        ours.append(time_job([*node, "prologue"], [*node, "epilogue"], f"{number}.a", pause_s))
        theirs.append(time_job(shell[0], shell[1], f"{number}.b", pause_s))
    records = sum(len(file.read_text().splitlines()) for file in folder.glob("records/*/*"))
    if records != jobs:
        sys.exit(f"{records} records for {jobs} jobs")
    our_ms, their_ms = statistics.median(ours) * 1000, statistics.median(theirs) * 1000
    print(f"{pause_s * 1000:3.0f} ms between jobs: jobmeter-node {our_ms:.1f} ms, "
          f"shell {their_ms:.1f} ms, ratio {our_ms / their_ms:.2f}")
    return our_ms / their_ms


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build_dir", nargs="?", type=Path, default=Path("build"))
    parser.add_argument("--jobs", type=int, default=100)
    options = parser.parse_args()
    mounts = subprocess.check_output(["findmnt", "-nt", "cgroup2", "-o", "TARGET"], text=True)
    cgroup = Path(tempfile.mkdtemp(prefix="benchmark-", dir=mounts.split()[0]))
    ratios = []
    try:
        # The kernel takes some 10 ms over a move, unless another has just been made.
        for pause_s in (0.1, 0):
            with tempfile.TemporaryDirectory(dir="/var/tmp") as folder:
                ratios.append(compare(options.build_dir.resolve() / "jobmeter-node", Path(folder),
                                      cgroup, options.jobs, pause_s))
    finally:
        cgroup.rmdir()
    print(f"Medians of {options.jobs} jobs, prologue plus epilogue. The target is a ratio of 2.")
    return int(max(ratios) > 2)


if __name__ == "__main__":
    sys.exit(main())
