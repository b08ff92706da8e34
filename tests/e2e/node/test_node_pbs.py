"""The PBS hook, run by Python as MOM would run it, with a stand-in for the `pbs` module."""

import ast
import re
import shlex
import sys

import pytest

from node_rig import ALICE, BOB, as_user, pids_in, wait_until

PBS_MODULE = """
import os, types
EXECJOB_BEGIN, EXECJOB_LAUNCH, EXECJOB_ATTACH, EXECJOB_EPILOGUE, EXECJOB_END = range(5)
LOG_WARNING = 0

def logmsg(level, message):
    print(message)

def event():
    given = os.environ
    job = types.SimpleNamespace(id=given["JOB"], euser=given["OWNER"], run_count=given["RUN"],
                                in_ms_mom=lambda: given["PLACE"] == "first")
    return types.SimpleNamespace(type=globals()["EXECJOB_" + given["EVENT"]], job=job,
                                 pid=given.get("PID"))
"""


class Pbs:
    def __init__(self, rig, hook_source):
        self.rig, self.source = rig, hook_source
        self.run_count, self.place, self.patience_s = 1, "first", 60
        rig.configure(ssh_route="yes")
        (rig.dir / "pbs.py").write_text(PBS_MODULE)
        self.install(rig.command())
        self.hooks = rig.mom_priv / "hooks"
        (self.hooks / "tmp").mkdir(parents=True)
        (self.hooks / "jobmeter.HK").write_text("event=execjob_begin,execjob_launch\n")
        (self.hooks / "pbs_cgroups.HK").write_text("enabled=false\nevent=execjob_launch\n")
        self.describe_launch("true", "A=two\nlines")

    def describe_launch(self, argument, environment, quotes='"""'):
        (self.hooks / "tmp/launch.in").write_text(
            f"pbs.event().progname=sh\npbs.event().argv[0]=sh\npbs.event().argv[1]={argument}\n"
            f'pbs.event().env={quotes}{environment}{quotes}\npbs.event().job.id=1.head\n')

    def install(self, command):
        source = self.source
        for name, value in [("COMMAND", command), ("PATIENCE_S", self.patience_s)]:
            source, count = re.subn(rf"(?m)^{name} = .*$", f"{name} = {value}", source)
            assert count == 1
        (self.rig.dir / "hook.py").write_text(source)

    def hook(self, event, pid=""):
        return ["env", f"EVENT={event}", "JOB=1.head", f"OWNER={ALICE}", f"RUN={self.run_count}",
                f"PLACE={self.place}", f"PID={pid}", sys.executable, "-SB",
                str(self.rig.dir / "hook.py"), "-i", str(self.hooks / "tmp/launch.in")]

    def event(self, event, pid=""):
        child = self.rig.spawn(self.hook(event, pid))
        assert child.wait() == 0
        return child.output()

    def launch(self, script, before_exec="true"):
        task = shlex.join([*as_user(ALICE), "sh", "-c", script])
        return self.rig.spawn(
            ["sh", "-c", f"{shlex.join(self.hook('LAUNCH'))} && {before_exec} && exec {task}"])

    def record(self, count=1):
        return wait_until(lambda: self.rig.records()[count - 1:], "the record is written")[0]


@pytest.fixture
def hook_source(repo_root):
    return (repo_root / "mom_hook/schedulers/pbs/hook.py").read_text()


@pytest.fixture
def pbs(rig, hook_source):
    return Pbs(rig, hook_source)


def test_the_hook_uses_no_syntax_that_python_2_5_lacks(hook_source):
    too_new = (ast.With, ast.JoinedStr, ast.AnnAssign, ast.NamedExpr, ast.SetComp, ast.DictComp,
               ast.Set, ast.Nonlocal, ast.Starred)
    for node in ast.walk(ast.parse(hook_source)):
        assert not isinstance(node, too_new)
        assert not getattr(node, "annotation", None) and not getattr(node, "returns", None)
        assert not (isinstance(node, ast.ExceptHandler) and node.name)


def test_each_launched_task_counts_and_a_forced_delete_needs_no_epilogue(rig, pbs):
    pbs.event("BEGIN")
    tasks = [pbs.launch(rig.burn(0.2)), pbs.launch("setsid --fork --wait " + rig.burn(0.2))]
    assert [task.wait() for task in tasks] == [0, 0]
    pbs.event("END")
    record = pbs.record()
    rig.assert_measured(record)
    assert (record["run_count"], record.get("gaps")) == (1, None)
    assert rig.cgroup_of(rig.mom.pid) == rig.cgroup / "mom"


@pytest.mark.parametrize("ending", [("EPILOGUE", "END"), ("END", "EPILOGUE")])
def test_a_rerun_has_one_record_a_run_in_either_order_of_events(rig, pbs, ending):
    for pbs.run_count in (1, 2):
        pbs.event("BEGIN")
        pbs.launch(rig.burn(0.1, pbs.run_count)).wait()
        for event in ending:
            pbs.event(event)
        rig.assert_measured(pbs.record(pbs.run_count), pbs.run_count)
    assert [record["run_count"] for record in rig.records()] == [1, 2]


def test_a_checkpointed_job_has_a_gap_because_its_restart_is_not_seen(rig, pbs):
    pbs.event("BEGIN")
    pbs.launch("true").wait()
    (rig.dir / "mom/checkpoint/1.head.CK").mkdir(parents=True)
    pbs.event("END")
    assert pbs.record()["gaps"] == ["checkpointed"]


def test_no_launch_is_a_true_zero_on_a_sister_but_unknown_on_the_first_node(rig, pbs):
    for pbs.place in ("first", "other"):
        pbs.event("BEGIN")
        pbs.event("END")
    assert [(record["cpu_usec"], record.get("gaps")) for record in rig.records()] == [(0, None)]


def test_only_the_owners_processes_are_attached(rig, pbs):
    pbs.place = "other"
    pbs.event("BEGIN")
    script = f"echo ready; kill -STOP $$; {rig.burn(0.2)}"
    own, foreign = (rig.spawn([*as_user(user), "sh", "-c", script]).wait_for_output("ready")
                    for user in (ALICE, BOB))
    for pid in (own.pid, foreign.pid, rig.mom.pid):
        pbs.event("ATTACH", pid)
    assert [pid for cgroup in rig.our_cgroups() for pid in pids_in(cgroup)] == [own.pid]
    own.resume()
    own.wait()
    pbs.event("END")
    rig.assert_measured(pbs.record())


def test_the_hook_survives_a_missing_a_failing_and_a_hung_program(rig, pbs):
    pbs.patience_s = 0.2
    for command in ([str(rig.dir / "absent")], ["/bin/false"], ["/bin/sh", "-c", "exec sleep 600"]):
        pbs.install(command)
        task = pbs.launch("exit 7")
        assert (task.wait(), task.output()) == (7, "")
    assert pbs.event("UNHEARD_OF").startswith("jobmeter: KeyError")


@pytest.mark.parametrize("launch", [
    ("one\ntwo", "A=1"), (" lead", "A=1"), ("trail\t", "A=1"), ('"""q"""', "A=1"),
    ("true", 'A="""\n,B=1'), ("true", r"A=a\\\,b,B=1"),
    ("true", "A=a,b,B=1", ""), ("true", "A=two\nlines", ""), (" lead", "A=1", "")])
def test_a_launch_that_pbs_would_garble_is_counted_and_handed_back_untouched(rig, pbs, launch):
    pbs.event("BEGIN")
    pbs.describe_launch(*launch)
    hook = shlex.join(pbs.hook("LAUNCH"))
    task = rig.spawn(["sh", "-c", f"{hook}; echo $?; cat /proc/$$/cgroup"])
    assert task.wait() == 0 and task.output().startswith("1\n") and "job-1.head" in task.output()

    (pbs.hooks / "pbs_cgroups.HK").write_text("event=execjob_launch\n")
    assert pbs.launch("exit 7").wait() == 7


@pytest.mark.parametrize("launch", [("a b", r"A=a\,b,B=c\\d"), ("", "A=1,B=2", "")])
def test_a_plain_launch_is_left_to_pbs(pbs, launch):
    pbs.describe_launch(*launch)
    assert pbs.event("LAUNCH") == ""


@pytest.mark.parametrize("settings, gaps", [("enabled=true\n", []),
                                            ("enabled=false\n", ["no_task_route"]),
                                            (None, ["no_task_route"])])
def test_a_run_that_outlives_the_hook_has_a_gap(rig, pbs, settings, gaps):
    pbs.place = "sister"
    rig.job_file("1.head").touch()
    pbs.event("BEGIN")
    (pbs.hooks / "jobmeter.HK").unlink()
    if settings:
        (pbs.hooks / "jobmeter.HK").write_text(settings)
    rig.job_file("1.head").unlink()
    rig.sample()
    assert pbs.record().get("gaps", []) == gaps
