"""Answers like sacct, from the jobs in jobs.json beside it, and notes each call in calls.jsonl."""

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
print(export(*jobs, columns=options["format"].split(","), delimiter=options["delimiter"]), end="")
