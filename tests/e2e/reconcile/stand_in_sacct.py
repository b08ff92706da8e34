"""Answers like sacct, from the jobs in jobs.json, and notes each call in calls.jsonl."""

import json
import os
import signal
import sys
from datetime import datetime

from slurm_rows import export

folder = os.environ["STAND_IN_FOLDER"]
options = dict(word[2:].partition("=")[::2] for word in sys.argv[1:])
begin, end = (int(datetime.fromisoformat(options[name] + "+00:00").timestamp())
              for name in ("starttime", "endtime"))
with open(f"{folder}/calls.jsonl", "a") as calls:
    print(json.dumps({**options, "begin": begin, "end": end}), file=calls)
with open(f"{folder}/jobs.json") as file:
    state = json.load(file)
fault = state["fault"]
if state["down_from"] is not None and end > state["down_from"]:
    sys.exit("sacct: error: Problem talking to the database: Connection refused")
if fault == "old" and "TRESUsageInTot" in options["format"]:
    sys.exit('sacct: error: Invalid field requested: "TRESUsageInTot"')
if fault == "alarm":
    os.kill(os.getpid(), signal.SIGALRM)
if fault == "noisy":
    print("sacct: error: Ignoring ControlMachine since SlurmctldHost is set.", file=sys.stderr)
if fault == "lost":
    print("sacct: error: DBD_GET_JOBS_COND failure: No error", file=sys.stderr)
    state["jobs"] = []


def is_chosen(job):
    """As slurmdbd's query has it."""
    job_end = end if job["End"] == "Unknown" else job["End"]
    if "jobs" in options:
        return (str(job["JobID"]) in options["jobs"].split(",")
                and job["Submit"] < end and job_end >= begin)
    if options.get("state") == "R,S":
        return job["Start"] < end and job_end > begin
    return job.get("Eligible") != "Unknown" and job["Submit"] < end and job_end >= begin


for_all = state["federated"] and not {"local", "clusters"} & set(options)
jobs = [job for job in state["jobs"]
        if is_chosen(job) and (for_all or job["Cluster"] == options.get("clusters", "elm"))]
for job in jobs:
    # Like the real one, it counts only the steps inside the window.
    if job["End"] != "Unknown" and not begin < job["Start"] <= job["End"] < end:
        job["TotalCPU"] = "00:00.500"
text = export(*jobs, columns=options["format"].split(","), delimiter=options["delimiter"])
print({"empty": "", "cut": text[:-3], "usage": "Usage: sacct\n"}.get(fault, text), end="")
