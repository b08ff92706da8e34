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

    pid = os.spawnve(os.P_NOWAIT, command[0], command, {"LC_ALL": "C"})
    deadline = time.time() + PATIENCE_S
    while os.waitpid(pid, os.WNOHANG)[0] == 0:
        if time.time() > deadline:
            os.kill(pid, signal.SIGKILL)
            return
        time.sleep(0.005)


def read(path):  # type: (str) -> str
    file = open(path, "rb")
    try:
        return file.read().decode("latin-1")
    finally:
        file.close()


def garbles_launch(hook_input):  # type: (str) -> bool
    """Whether the task's arguments or environment would not survive MOM's line-based hook files."""
    launch = "=" + hook_input.split("pbs.event().progname=", 1)[1]
    command, environment = launch.split("\npbs.event().env=", 1)
    for line in command.split("\npbs.event().argv["):
        word = line.split("=", 1)[-1]
        if "\n" in word or '"""' in word or word != word.strip():
            return True
    if environment.startswith('"""'):
        environment, rest = environment[3:].split('"""\n', 1)
        # A value's own backslash and comma are each escaped, and then read as a separator.
        return r"\\\," in environment or not rest.startswith("pbs.")
    # Release 14.1 neither quotes nor escapes.
    environment, rest = environment.split("\n", 1)
    for variable in environment.split(","):
        if "=" not in variable or "\\" in variable:
            return True
    return not rest.startswith("pbs.")


def count_launch_hooks(folder):  # type: (str) -> int
    import os

    count = 0
    for name in os.listdir(folder):
        if name.endswith(".HK"):
            settings = read(os.path.join(folder, name))
            if "execjob_launch" in settings and "enabled=false" not in settings:
                count += 1
    return count


def keep_launch_intact():  # type: () -> None
    """Undoes the harm that the mere presence of a launch hook does to some tasks.

    MOM starts the task with what it reads back from the hook, and so cuts and strips some
    arguments and variables. If the hook exits with 1, MOM keeps its own copy. That also skips other
    launch hooks, so it is done only where there are none; where there are, the harm is not ours.
    """
    import os

    words = read("/proc/self/cmdline").split("\0")
    input_file = os.path.abspath(words[words.index("-i") + 1])
    hooks_folder = os.path.dirname(os.path.dirname(input_file))
    if garbles_launch(read(input_file)) and count_launch_hooks(hooks_folder) == 1:
        os._exit(1)


def main():  # type: () -> None
    try:
        event_arguments = arguments()
        if event_arguments:
            try:
                call(COMMAND + event_arguments)
            finally:
                if event_arguments[1] == "launch":
                    keep_launch_intact()
    except BaseException:
        try:
            pbs = __import__("pbs")
            pbs.logmsg(pbs.LOG_WARNING, "jobmeter: %r" % (sys.exc_info()[1],))
        except BaseException:
            pass


main()
