#!/usr/bin/python3
"""Stands in for sbatch: runs the script at once, then writes its row of sacct and two records."""

import json
import os
import sys
import time
from pathlib import Path

from stand_in_qsub import append, run_script


def main() -> None:
    cluster = Path(os.environ["CLUSTER"])
    options = dict(word[2:].partition("=")[::2] for word in sys.argv[1:])
    append(cluster / "submitted", json.dumps(options))
    job_id = str(len((cluster / "submitted").read_text().splitlines()))
    print(f"{job_id};elm")
    if os.environ.get("FAULT") == "queued":
        return
    start = int(time.time())
    cpu_usec = run_script(cluster, options["output"])
    end = int(time.time()) + 1
    for step in ["", ".batch"]:
        append(cluster / "export", f"{job_id}{step}|{job_id}{step}|elm|bob|{start}|{start}|{end}|"
                                   "COMPLETED|2|2|n[1-2]|00:00.010")
    for host in ["n1", "n2"]:
        append(cluster / "records" / host / "today.jsonl", json.dumps({
            "v": 1, "job_id": job_id, "host": host, "user": "bob", "opened_ms": start * 1000,
            "closed_ms": end * 1000, "closed_by": "epilogue", "cpu_usec": cpu_usec // 2}))


main()
