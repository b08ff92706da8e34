"""A stand-in Slurm with accounts, on a site's PATH. Its forms are those of a real 22.05."""

import json
import sys
import time
from pathlib import Path

from slurm_rows import export, job

NOW = int(time.time())
LIMITED = "DefaultTime=01:00:00 MaxTime=2-00:00:00"


class Slurm:
    """Science has physics and biology below it. Wren is in both, and lark in physics."""

    def __init__(self, site):
        self.site = site
        script = Path(__file__).with_name("stand_in_slurm.py")
        for name in ("sacctmgr", "scontrol", "sshare", "squeue", "sreport", "sacct"):
            site.write(f"bin/{name}", f'#!/bin/sh\nexec {sys.executable} -S {script} {name} "$@"\n'
                       ).chmod(0o755)
        site.environment.update(PATH=f"{site.folder}/bin:/usr/bin:/bin",
                                STAND_IN_FOLDER=str(site.folder))
        self.path = site.write("slurm.json", json.dumps({
            "config": {"ClusterName": "elm", "PriorityType": "priority/multifactor",
                       "AccountingStorageEnforce": "associations,limits,qos,safe",
                       "AccountingStorageTRES": "cpu,billing,gres/gpu",
                       "PriorityCalcPeriod": "00:05:00"},
            "partition": {"main": LIMITED},
            "qos": [{"Name": name, "UsageFactor": "1.000000"}
                    for name in ("normal", "slow", "high")],
            "assoc": [{"Account": "root", "QOS": "normal"},
                      {"Account": "science", "ParentName": "root"},
                      {"Account": "biology", "ParentName": "science", "ID": 4},
                      {"Account": "biology", "User": "wren"},
                      {"Account": "physics", "ParentName": "science"},
                      {"Account": "physics", "User": "lark", "default": True, "ID": 7},
                      {"Account": "physics", "User": "wren", "default": True}],
            "account": [{"Account": name, "Coordinators": "tit"}
                        for name in ("science", "biology", "physics")],
            "pending": [], "reservation": [], "sreport": [], "sacct": []}))

    def state(self):
        return json.loads(self.path.read_text())

    def change(self, **parts):
        self.path.write_text(json.dumps({**self.state(), **parts}))

    def configure(self, **keys):
        self.change(config={**self.state()["config"], **keys})

    def set(self, account, user=None, **settings):
        rows = self.state()["assoc"]
        next(row for row in rows if (row["Account"], row.get("User")) == (account, user)
             ).update(settings)
        self.change(assoc=rows)

    def limits(self):
        """By account, or by user and account."""
        names = ("GrpTRESMins", "GrpTRES", "GrpJobs", "GrpSubmitJobs", "QOS", "DefaultQOS")
        found = {" ".join(filter(None, (row.get("User"), row["Account"]))):
                 " ".join(f"{name}={row[name]}" for name in names if row.get(name))
                 for row in self.state()["assoc"][1:]}
        return {whose: text for whose, text in found.items() if text}

    def queue(self, *jobs):
        self.change(pending=[{"JobArrayID": str(number), "UserName": "wren", "Account": "physics",
                              "Partition": "main", "QOS": "normal", "TimeLimit": "1:00:00",
                              "tres-alloc": "cpu=100,node=1,billing=100", "Reason": "None", **one}
                             for number, one in enumerate(jobs, 50)])

    def read(self, *jobs):
        self.site.run("reconcile", self.site.write("export", export(*jobs)))


def run(number, cores, hours=1, **fields):
    """Of physics, and ended a while ago."""
    start = NOW - (hours + 1) * 3600
    return job(number, start, **{
        "Account": "physics", "AllocCPUS": cores, "End": start + hours * 3600,
        "TotalCPU": "00:10:00",
        "ElapsedRaw": hours * 3600, "AllocTRES": f"billing={cores},cpu={cores},node=1", **fields})


def running(number, cores, minutes_ago, **fields):
    """For an hour."""
    return run(number, cores, **{"Start": NOW - 60 * minutes_ago, "End": "Unknown",
                                 "State": "RUNNING", "ElapsedRaw": 60 * minutes_ago,
                                 "Timelimit": "01:00:00", **fields})
