# -*- coding: utf-8 -*-
"""jobmeter's server hook for OpenPBS and PBS Pro, on the events queuejob and modifyjob.

PBS refuses a job whose hook fails, so no error may leave this file. PBS embeds Pythons as old as
2.5, which is why types are in comments and there is no `with` or `except ... as`.
"""

import os
import re
import signal
import subprocess
import sys
import time

QUOTE = ["/usr/bin/jobmeter", "quote", "--check"]  # `setup` fills this in.
PATIENCE_S = 1.0
REFUSED = 3

pbs = __import__("pbs")


def text_of(holder, name):  # type: (object, str) -> str
    value = getattr(holder, name, None)
    if value is None:
        return ""
    return str(value)


def resources_of(holder, name):  # type: (object, str) -> dict[str, str]
    listed = getattr(holder, name, None)
    if listed is None:
        return {}
    listed["walltime"]  # PBS loads the values only when one is first asked for in this way.
    return dict([(key, text_of(listed, key)) for key in listed.keys()])


def forgery_in(job):  # type: (object) -> str
    """PBS writes these into its accounting log as they are."""
    if re.search(r'[\x00-\x1f\x7f="]', text_of(job, "Account_Name")):
        return "An account may hold no control character, '=' or '\"'."
    for value in [text_of(job, "project")] + list(resources_of(job, "Resource_List").values()):
        if re.search(r"[\r\n]", value):
            return "A project or a resource may hold no line break."
    return ""


def size_bytes(text):  # type: (str) -> int
    match = re.match(r"(\d+)([kmgtp]?)([bw]?)$", text.lower())
    if not match:
        return 0
    shift = 10 * " kmgtp".index(match.group(2) or " ") + 3 * (match.group(3) == "w")
    return int(match.group(1)) << shift


def counts_of(resources):  # type: (dict[str, str]) -> list[str]
    """What the job leaves open counts as the least that it could be."""
    chunks = cores = gpus = memory = 0
    for chunk in (resources.get("select") or resources.get("nodes") or "1").split("+"):
        words = chunk.split(":")
        copies = 1
        if words[0].isdigit():
            copies = int(words[0])
        asked = dict([(word.split("=")[0], word.split("=")[1]) for word in words if "=" in word])
        chunks += copies
        cores += copies * int(asked.get("ncpus", asked.get("ppn", 1)))
        gpus += copies * int(asked.get("ngpus", 0))
        memory += copies * size_bytes(asked.get("mem", ""))
    if "select" not in resources:
        cores = max(cores, int(resources.get("ncpus", 0)))
        gpus = max(gpus, int(resources.get("ngpus", 0)))
        memory = max(memory, size_bytes(resources.get("mem", "")))
    place = resources.get("place", "").split(":")
    if "scatter" not in place and "select" in resources:
        chunks = 1  # They may all fit on one node.
    options = ["--nodes=%d" % chunks, "--cores=%d" % cores, "--gpus=%d" % gpus,
               "--memory-gb=%db" % memory, "--hours=" + resources.get("walltime", "0:0:1")]
    if "excl" in place or "exclhost" in place:
        options.append("--exclusive")
    return options


def task_count(indices):  # type: (str) -> int
    match = re.match(r"(\d+)-(\d+)(?::(\d+))?", indices)
    if not match:
        return 1
    return (int(match.group(2)) - int(match.group(1))) // int(match.group(3) or 1) + 1


def quote_options(user, job):  # type: (str, object) -> list[str]
    server = pbs.server()
    queue = text_of(job, "queue").split("@")[0] or text_of(server, "default_queue")
    resources = resources_of(server, "resources_default")
    if queue:
        resources.update(resources_of(server.queue(queue), "resources_default"))
    asked = resources_of(job, "Resource_List")
    if "select" not in asked and [name for name in ("nodes", "ncpus", "mem") if name in asked]:
        resources.pop("select", None)
    resources.update(asked)
    project = text_of(job, "project").replace("_pbs_project_default", "")
    named = [("user", user), ("queue", queue), ("account", text_of(job, "Account_Name") or project),
             ("group", re.split("[,@]", text_of(job, "group_list"))[0]),
             ("tasks", str(task_count(text_of(job, "array_indices_submitted"))))]
    return (["--%s=%s" % pair for pair in named if pair[1]] + counts_of(resources)
            + ["--resource=%s=%s" % pair for pair in resources.items()])


def refusal_by_jobmeter(options):  # type: (list[str]) -> str
    child = subprocess.Popen(QUOTE + options, stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
                             env={"LC_ALL": "C"}, close_fds=True)
    deadline = time.time() + PATIENCE_S
    while child.poll() is None:
        if time.time() > deadline:
            os.kill(child.pid, signal.SIGKILL)
            raise RuntimeError("no answer within %g s" % PATIENCE_S)
        time.sleep(0.002)
    said = child.communicate()[0].decode("utf-8", "replace").strip()
    if child.returncode == REFUSED:
        return said.split("\n")[-1]
    if said or child.returncode != 0:
        raise RuntimeError("exit status %d: %s" % (child.returncode, said))
    return ""


def main():  # type: () -> None
    event = pbs.event()
    refusal = ""
    try:
        refusal = forgery_in(event.job)
        if not refusal and event.type == pbs.QUEUEJOB:
            refusal = refusal_by_jobmeter(quote_options(str(event.requestor), event.job))
    except Exception:
        pbs.logmsg(pbs.LOG_WARNING, "jobmeter: admitted unchecked: %r" % (sys.exc_info()[1],))
    if refusal:
        event.reject(refusal)


main()
