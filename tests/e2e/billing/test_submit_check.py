"""Torque's filter and PBS's hook, installed by `setup`, with stand-ins for the schedulers."""

import os
import subprocess
import sys
import types
from pathlib import Path

import pytest

SETUP = Path(__file__).resolve().parents[3] / "packaging/submit-check/setup"
QSTAT = """case $1 in
-Bf) printf 'Server: oak\\n    default_queue = main\\n    resources_default.walltime = 9:00:00\\n';;
-Qf) [ "$3" = main ] && printf 'Queue: main\\n    resources_default.walltime = 02:00:00\\n';;
esac"""
QMGR = """echo "$2" >>"$0.log"; case $2 in list*) exit 1;; import*) cat >"$0.hook";; esac"""
FORGERIES = ["a\n01/01/2024 00:00:00;E;1.oak;", "a user=bob", 'a" b', "a\rb"]
BREAKAGES = ["exit 1", "exit 2", "kill -SEGV $$", "exec sleep 60"]


def program(site, name, text):
    path = site.write(f"bin/{name}", f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)
    return path


@pytest.fixture
def cluster(site, sanitized):
    """Physics has 100 SU. A GPU counts as 10 cores, a node as 1 and 4 GB as 1."""
    if sanitized:
        pytest.skip("under the sanitizers, jobmeter may take longer than the check waits")
    site.run("rate set --from 2024 --charge",
             "SU = (cores + 10 * gpus + nodes + memory_gb / 4) * hours * (1 + resource.rush)")
    site.run("rate set --from 2024 --queue free --charge SU=0")
    site.run("allocation grant --payer physics --unit SU --amount 100 --from 2024")
    program(site, "jobmeter", f'exec {site.program} "$@" --config /dev/null')
    program(site, "qstat", QSTAT)
    program(site, "qmgr", QMGR)
    site.environment["PATH"] = f"{site.folder}/bin:{os.environ['PATH']}"
    return site


def set_up(site, *words, status=0):
    result = subprocess.run([SETUP, "--home", site.folder, *words, "--", "--db", site.db],
                            env=site.environment, capture_output=True, text=True)
    assert result.returncode == status, result.stderr
    return result.stderr


def qsub(site, *arguments, script="true\n"):
    """What the user is told, which is nothing if the job is admitted."""
    result = subprocess.run([site.folder / "jobmeter-submit-filter", *arguments], input=script,
                            env=site.environment, capture_output=True, text=True, timeout=30)
    assert (result.returncode, result.stdout) == ((255, "") if result.stderr else (0, script))
    return result.stderr


class PbsResources:
    """Like a queue's in PBS, they seem empty until one has been asked for by its name."""

    def __init__(self, values):
        self.stored = values

    def __getitem__(self, name):
        vars(self).update(self.stored)
        return self.stored.get(name)

    def keys(self):
        return [name for name in self.stored if hasattr(self, name)]


def pbs_qsub(site, event_type="queuejob", resources=None, **attributes):
    said = []
    job = types.SimpleNamespace(Resource_List=PbsResources(resources or {}), **attributes)
    queue = types.SimpleNamespace(resources_default=PbsResources({"walltime": "02:00:00"}))
    server = types.SimpleNamespace(default_queue="main", queue=lambda name: queue,
                                   resources_default=PbsResources({"ncpus": 1}))
    event = types.SimpleNamespace(type=event_type, job=job, requestor="wren", reject=said.append)
    site.logged = []
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(sys.modules, "pbs", types.SimpleNamespace(
            event=lambda: event, server=lambda: server, QUEUEJOB="queuejob", LOG_WARNING=1,
            logmsg=lambda level, text: site.logged.append(text)))
        exec((site.folder / "bin/qmgr.hook").read_text(), {})
    return "".join(said)


@pytest.mark.parametrize("arguments, script, need", [
    ("-A physics -l walltime=50:00:00", "", 0),
    ("-A physics -l walltime=183600", "", 102),
    ("-A physics -q free -l walltime=999:00:00", "", 0),
    ("-A physics -l nodes=4:ppn=8:gpus=1+n9:ppn=2", "", 158),
    ("-A physics -q other -l procs=20", "", 189),
    ("-A physics -l nodes=1:ppn=8,pmem=32gb", "", 146),
    ("job.sh -VA physics -l mem=400gb -l rush=1", "", 408),
    ("-A physics -t 1-25,40%2", "", 104),
    ("-l walltime=60:00:00", "#!/bin/sh\n\n #PBS -A 'physics' # ours\n#PBS -l walltime=1\n", 120),
    ("", "#PBS -A physics \\\n -l walltime=60:00:00\r\n", 120),
    ("-C #X", "#X -A physics -l walltime=60:00:00", 120),
    ("-A physics", "true\n#PBS -l walltime=60:00:00\n", 0)])
def test_torques_filter_counts_a_job_as_qsub_does(cluster, arguments, script, need):
    set_up(cluster, "torque")
    assert qsub(cluster, *arguments.split(), script=script) == (
        f"qsub: This job needs {need} SU, but physics has 100 SU available.\n" if need else "")


@pytest.mark.parametrize("resources, attributes, need", [
    ({"walltime": "50:00:00"}, {}, 0),
    ({"walltime": "51:00:00"}, {"Account_Name": None, "project": "physics"}, 102),
    ({"ncpus": 99}, {"queue": "free"}, 0),
    ({"ncpus": 99, "rush": 1}, {}, 400),
    ({"select": "4:ncpus=8:ngpus=1+mem=8gb", "place": "scatter:excl"}, {}, 160),
    ({"select": "60:ncpus=1"}, {}, 122),
    ({}, {"array_indices_submitted": "0-50:2"}, 104)])
def test_pbss_hook_counts_a_job_as_the_server_does(cluster, resources, attributes, need):
    set_up(cluster, "pbs")
    said = pbs_qsub(cluster, resources=resources, **{"Account_Name": "physics", **attributes})
    assert said == (f"This job needs {need} SU, but physics has 100 SU available." if need else "")
    assert cluster.logged == []


@pytest.mark.parametrize("breakage", [*BREAKAGES, None])
def test_a_broken_jobmeter_admits_jobs_but_no_forged_account(cluster, breakage):
    set_up(cluster, "torque")
    set_up(cluster, "pbs")
    broken = program(cluster, "jobmeter", breakage)
    if breakage is None:
        broken.unlink()
    assert qsub(cluster, "-A", "physics", "-l", "walltime=999:00:00") == ""
    assert pbs_qsub(cluster, Account_Name="physics", resources={"ncpus": 999}) == ""
    assert "admitted unchecked" in cluster.logged[0]
    for account in FORGERIES:
        assert qsub(cluster, "-A", account)
        assert pbs_qsub(cluster, Account_Name=account)
        assert pbs_qsub(cluster, "modifyjob", Account_Name=account)


def test_what_a_user_types_is_never_run(cluster):
    set_up(cluster, "torque")
    trap = f"x[$(touch${{IFS}}{cluster.folder}/ran)]"
    assert qsub(cluster, "-A", "Gödel's lab", "-t", trap, "-v", "A=1\n2",
                script=f"#PBS -l nodes={trap}:ppn={trap},procs={trap},{trap}=1\n") == ""
    assert not (cluster.folder / "ran").exists()


def test_the_sites_own_filter_runs_first_and_is_back_after_removal(cluster):
    own = program(cluster, "own", 'test "$1" = -z && exit 7; echo "#PBS -A physics"; cat')
    config = cluster.write("torque.cfg", f"QSUBSLEEP 0\nSUBMITFILTER {own}\n")
    before = config.read_text()
    for _ in range(2):
        set_up(cluster, "torque")
    ours = cluster.folder / "jobmeter-submit-filter"
    assert config.read_text() == f"SUBMITFILTER {ours}\n{before}"
    assert "physics has 100 SU" in qsub(cluster, "-l", "walltime=99:00:00")
    assert subprocess.run([ours, "-z"], stdin=subprocess.DEVNULL).returncode == 7
    set_up(cluster, "torque", "--remove")
    assert (config.read_text(), ours.exists()) == (before, False)


def test_setup_refuses_a_check_that_could_not_work(cluster):
    cluster.db.unlink()
    assert "the check would not work" in set_up(cluster, "torque", status=1)
    assert not (cluster.folder / "torque.cfg").exists()
