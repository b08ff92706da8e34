"""Answers like sacct, from the jobs in jobs.json, and notes each call in calls.jsonl."""

import calendar
import json
import os
import sys
import time
from pathlib import Path

from slurm_rows import export

folder = Path(os.environ["STAND_IN_FOLDER"])
options = dict(word[2:].partition("=")[::2] for word in sys.argv[1:])
begin, end = (calendar.timegm(time.strptime(options[name], "%Y-%m-%dT%H:%M:%S"))
              for name in ("starttime", "endtime"))
with (folder / "calls.jsonl").open("a") as calls:
    print(json.dumps({**options, "begin": begin, "end": end}), file=calls)
state = json.loads((folder / "jobs.json").read_text())
if state["down_from"] is not None and end > state["down_from"]:
    sys.exit("sacct: error: Problem talking to the database: Connection refused")
jobs = [job for job in state["jobs"]
        if job["Start"] <= end and (job["End"] == "Unknown" or job["End"] >= begin)
        and job["Cluster"] == options.get("clusters", "elm")]
if "jobs" in options:
    jobs = [job for job in jobs if str(job["JobID"]) in options["jobs"].split(",")]
for job in jobs:
    # Like the real one, it counts only the steps inside the window.
    if job["End"] != "Unknown" and not begin < job["Start"] <= job["End"] < end:
        job["TotalCPU"] = "00:00.500"
print(export(*jobs, columns=options["format"].split(","), delimiter=options["delimiter"]), end="")
