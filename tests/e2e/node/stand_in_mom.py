"""Stands in for the MOM daemon: the parent of jobs, tasks and scripts, each in its own session.

Reads one JSON request a line on stdin, and answers each with one line.
"""

import json
import subprocess
import sys


def main():
    children = {}
    for line in sys.stdin:
        request = json.loads(line)
        if "wait" in request:
            answer = children[request["wait"]].wait()
        else:
            with open(request["stdin"]) as stdin, open(request["output"], "a") as output:
                child = subprocess.Popen(
                    request["argv"], env=request["env"], cwd="/", umask=0o077,
                    stdin=stdin, stdout=output, stderr=output, start_new_session=True)
            children[child.pid] = child
            answer = child.pid
        print(json.dumps(answer), flush=True)


main()
