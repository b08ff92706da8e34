#!/usr/bin/python3
"""Stands in for qsub: runs the script at once, then writes its E record and two node records.

The node records hold what the script's processes really used. $FAULT names what goes wrong.
"""

import ctypes
import json
import os
import subprocess
import sys
import time
from pathlib import Path

PR_SET_CHILD_SUBREAPER = 36


def run_script(cluster: Path, output: str) -> int:
    """Returns the CPU microseconds of the script and all its descendants."""
    ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    (cluster / "nodefile").write_text("n1\nn2\n")
    with open(output, "w") as out:
        subprocess.run(["bash", "-c", sys.stdin.read()], stdout=out, stderr=out,
                       env=os.environ | {"PBS_NODEFILE": str(cluster / "nodefile")})
    try:
        while True:
            os.wait()
    except ChildProcessError:
        return round((os.times().children_user + os.times().children_system) * 1e6)


def append(path: Path, line: str) -> None:
    with path.open("a") as file:
        print(line, file=file)


def main() -> None:
    cluster, fault = Path(os.environ["CLUSTER"]), os.environ.get("FAULT")
    if fault == "refused":
        sys.exit("qsub: Unknown queue")
    append(cluster / "submitted", json.dumps(sys.argv[1:]))
    job_id = f"{len((cluster / 'submitted').read_text().splitlines())}.server"
    print(job_id)
    if fault == "queued":
        return
    if fault == "nameless":
        os.environ["HOSTNAME"] = ""
    start = int(time.time())
    cpu_usec = run_script(cluster, sys.argv[sys.argv.index("-o") + 1])
    if fault == "stranded":
        os.remove(sys.argv[sys.argv.index("-o") + 1])
    end = int(time.time()) + 1
    append(cluster / "logs/today",
           f"{time.strftime('%m/%d/%Y %H:%M:%S')};E;{job_id};user=bob group=g jobname=selftest "
           f"queue=batch start={start} exec_host=n1/0+n2/0 end={end} Exit_status=0 "
           f"resources_used.cput=0 resources_used.walltime={end - start}")
    for host in ["n1"] if fault == "silent_node" else ["n1", "n2"]:
        append(cluster / "records" / host / "today.jsonl", json.dumps({
            "v": 1, "job_id": job_id, "host": host, "user": "bob", "opened_ms": start * 1000,
            "closed_ms": end * 1000, "closed_by": "epilogue",
            "cpu_usec": 1000 if fault == "escape" else cpu_usec // 2,
            "gaps": ["no_ssh_route"] if fault == "gap" and host == "n2" else []}))


if __name__ == "__main__":
    main()
