# -*- coding: utf-8 -*-
"""jobmeter's server hook for OpenPBS and PBS Pro, on the events queuejob, modifyjob and movejob.

PBS refuses a job whose hook fails, so no error may leave this file. PBS embeds Pythons as old as
2.5, which is why types are in comments and there is no `with` or `except ... as`.
"""

import os
import re
import signal
import subprocess
import sys
import time

QUOTE = ["/usr/bin/jobmeter", "quote", "--check", "--reserve"]  # `setup` fills this in.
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
    walltime = resources.get("walltime", "1").split(".")[0]
    if ":" not in walltime:
        walltime = "0:0:" + walltime  # To PBS a plain number is seconds, and to `quote` hours.
    options = ["--nodes=%d" % chunks, "--cores=%d" % cores, "--gpus=%d" % gpus,
               "--memory-gb=%db" % memory, "--hours=" + walltime]
    if "excl" in place or "exclhost" in place:
        options.append("--exclusive")
    return options


def task_count(indices):  # type: (str) -> int
    """Of a list such as 1-9:2,15."""
    count = 0
    for first, last, step in re.findall(r"(\d+)(?:-(\d+)(?::(\d+))?)?", indices):
        count += (int(last or first) - int(first)) // int(step or 1) + 1
    return max(count, 1)


def request_of(job):  # type: (object) -> dict[str, str]
    """Its resources, and under names that no resource can have, the rest that it has set."""
    request = resources_of(job, "Resource_List")
    for name in ("queue", "Account_Name", "project", "group_list", "egroup",
                 "array_indices_submitted", "array_indices_remaining"):
        if getattr(job, name, None) is not None:
            request["@" + name] = text_of(job, name)
    return request


def changed(request, change):  # type: (dict[str, str], dict[str, str]) -> dict[str, str]
    """PBS works out a job's chunks from its totals, or its totals from its chunks."""
    request = dict(request)
    if "select" in change:
        replaced = ["ncpus", "ngpus", "mem", "nodect", "nodes"]
    elif [name for name in ("nodes", "ncpus", "ngpus", "mem") if name in change]:
        replaced = ["select", "nodect"]
    else:
        replaced = []
    for name in replaced:
        request.pop(name, None)
    request.update(change)
    return request


def quote_options(request):  # type: (dict[str, str]) -> list[str]
    server = pbs.server()
    queue = request.get("@queue", "").split("@")[0] or text_of(server, "default_queue")
    resources = resources_of(server, "resources_default")
    if queue:
        resources.update(resources_of(server.queue(queue), "resources_default"))
    asked = dict([pair for pair in request.items() if pair[1] and not pair[0].startswith("@")])
    if "select" not in asked and [name for name in ("nodes", "ncpus", "mem") if name in asked]:
        resources.pop("select", None)
    resources.update(asked)
    project = request.get("@project", "").replace("_pbs_project_default", "")
    group = re.split("[,@]", request.get("@group_list", ""))[0] or request.get("@egroup", "")
    indices = request.get("@array_indices_remaining", request.get("@array_indices_submitted", ""))
    named = [("queue", queue), ("account", request.get("@Account_Name") or project),
             ("group", group), ("tasks", str(task_count(indices))),
             ("reservation", queue if re.match(r"[RS]\d+$", queue) else "")]
    return (["--%s=%s" % pair for pair in named if pair[1]] + counts_of(resources)
            + ["--resource=%s=%s" % pair for pair in resources.items()])


def options_of_event(event):  # type: (object) -> list[str]
    """Empty where there is nothing to check. What an operator does to a job is not checked."""
    user, job = text_of(event, "requestor"), getattr(event, "job")
    request = request_of(job)
    if getattr(event, "type") == pbs.QUEUEJOB:
        return ["--user=" + user] + quote_options(request)
    if getattr(event, "type") == pbs.MOVEJOB:
        server = request.get("@queue", "").partition("@")[2].split(".")[0]
        if server and server != text_of(pbs.server(), "name").split(".")[0]:
            return []  # That server has a hook of its own.
        before = changed(request, {"@queue": text_of(event, "src_queue")})
    else:
        job = getattr(event, "job_o")
        before = request_of(job)
        request = changed(before, request)
    if request == before or text_of(job, "Job_Owner").split("@")[0] != user:
        return []
    return (["--user=" + user] + quote_options(request)
            + ["--was=" + option[2:] for option in quote_options(before)])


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
        options = not refusal and options_of_event(event)
        if options:
            refusal = refusal_by_jobmeter(options)
    except Exception:
        pbs.logmsg(pbs.LOG_WARNING, "jobmeter: admitted unchecked: %r" % (sys.exc_info()[1],))
    if refusal:
        event.reject(refusal)


main()
