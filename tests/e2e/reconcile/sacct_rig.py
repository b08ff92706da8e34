"""Puts stand-ins for Slurm's programs on a site's PATH."""

import json
import sys
import time
from pathlib import Path

DAY_S = 86400
NOW = int(time.time())
HEADERS = {"reservation": "ID|Start|End|TRES|Assocs|Name|Node Names|Flags",
           "event": "NodeName|TimeStart|TimeEnd|State|TRES",
           "assoc": "ID|Account|User", "OnlyDefaults": "User|Account"}


def date(days_ago):
    return time.strftime("%Y-%m-%d", time.gmtime(NOW - days_ago * DAY_S))


class Sacct:
    def __init__(self, site):
        self.site = site
        script = Path(__file__).with_name("stand_in_sacct.py")
        self.program("sacct", f'exec {sys.executable} -S {script} "$@"')
        self.program("sacctmgr", 'while [ "$1" != show ]; do shift; done\n'
                                 '[ "$3" != OnlyDefaults ] || shift\n'
                                 f'exec /bin/cat "{site.folder}/sacctmgr-$2"')
        for table in HEADERS:
            self.lists(table)
        self.program("sinfo", "echo 'n1|64|2|16|2|NO'")
        site.environment.update(PATH=str(site.folder / "bin") + ":/usr/bin:/bin",
                                STAND_IN_FOLDER=str(site.folder))

    def program(self, name, script):
        self.site.write(f"bin/{name}", f"#!/bin/sh\n{script}\n").chmod(0o755)

    def lists(self, table, *rows):
        self.site.write(f"sacctmgr-{table}", "".join(f"{row}\n" for row in (HEADERS[table], *rows)))

    def has(self, *jobs, down_from=None, fault=None, federated=False, private_data="none",
            admin_level="None"):
        self.site.write("jobs.json", json.dumps({"jobs": jobs, "down_from": down_from,
                                                 "fault": fault, "federated": federated}))
        self.site.write("calls.jsonl", "")
        self.site.write("sacctmgr-cluster", "ash\nelm\n")
        self.site.write("sacctmgr-user", admin_level + "\n")
        self.site.write("sacctmgr-config", "PrivateData    = none\nSlurmUserId    = slurm(64030)\n"
                        f"\nSlurmDBD configuration:\nPrivateData    = {private_data}\n"
                        "SlurmUser      = slurm(64030)\n")

    def calls(self):
        """Those for all the jobs of a window."""
        calls = [json.loads(line) for line in (self.site.folder / "calls.jsonl").open()]
        return [call for call in calls if "jobs" not in call]
