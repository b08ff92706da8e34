# -*- coding: utf-8 -*-
"""jobmeter's hook for OpenPBS and PBS Pro: passes each job event on to jobmeter-node.

PBS deletes a job whose launch hook fails, so no error may leave this file. PBS embeds Pythons as
old as 2.5, which is why types are in comments and there is no `with` or `except ... as`.
"""

import sys

COMMAND = ["/usr/sbin/jobmeter-node"]
PATIENCE_S = 4.0  # jobmeter-node gives up after 2 s; this is for a node that cannot even load it.


def arguments():  # type: () -> list[str]
    import os

    pbs = __import__("pbs")
    event = pbs.event()
    pid = 0
    if event.type == pbs.EXECJOB_BEGIN:
        name = "begin"
    elif event.type == pbs.EXECJOB_LAUNCH:
        name, pid = "launch", os.getppid()
    elif event.type == pbs.EXECJOB_EPILOGUE:
        name = "epilogue"
    elif event.type == pbs.EXECJOB_END:
        name = "end"
    elif event.type == pbs.EXECJOB_ATTACH:
        name, pid = "attach", int(event.pid)
    else:
        return []
    job = event.job
    run_count = getattr(job, "run_count", None) or ""
    place = "first" if job.in_ms_mom() else "other"
    return ["pbs-hook", name, str(job.id), str(job.euser), str(run_count), str(pid), place]


def call(command):  # type: (list[str]) -> None
    import os
    import signal
    import time

    pid = os.spawnve(os.P_NOWAIT, command[0], command, {})
    deadline = time.time() + PATIENCE_S
    while os.waitpid(pid, os.WNOHANG)[0] == 0:
        if time.time() > deadline:
            os.kill(pid, signal.SIGKILL)
            return
        time.sleep(0.005)


def main():  # type: () -> None
    try:
        event_arguments = arguments()
        if event_arguments:
            call(COMMAND + event_arguments)
    except BaseException:
        try:
            pbs = __import__("pbs")
            pbs.logmsg(pbs.LOG_WARNING, "jobmeter: %r" % (sys.exc_info()[1],))
        except BaseException:
            pass


main()
