"""jobmeter selftest, with stand-ins for the scheduler's commands and the launchers."""

import json
import os
import subprocess
from pathlib import Path

import pytest

STAND_INS = {
    "qstat": '[ "$FAULT" = queued ] && echo "job_state = Q" || echo "job_state = C"',
    "qdel": 'echo "$1" > "$CLUSTER/deleted"',
    "runuser": 'shift 3; exec "$@"',
    "ssh": '[ "$FAULT" = no_key ] && { echo "Permission denied"; exit 255; }; shift 3; exec "$@"',
    "pbsdsh": 'shift; "$@"; "$@"',
    "launch": 'shift 4; "$@"; "$@"',
    "squeue": '[ "$FAULT" = queued ] && echo PENDING || echo COMPLETED',
    "scancel": 'echo "$1" > "$CLUSTER/deleted"',
    "scontrol": "echo n1; echo n2",
    "srun": '"$@"; "$@"',
    "sacct": '[ "$FAULT" = down ] && { echo "error: Connection refused" >&2; exit 1; }\n'
             'echo "JobID|JobIDRaw|Cluster|User|Submit|Start|End|State|NNodes|AllocCPUS|NodeList|'
             'TotalCPU"; cat "$CLUSTER/export" 2> /dev/null; exit 0',
}


@pytest.fixture
def selftest(tmp_path, build_dir):
    for folder in ["bin", "home", "logs", "records/n1", "records/n2"]:
        (tmp_path / folder).mkdir(parents=True)
    for name, script in STAND_INS.items():
        (tmp_path / "bin" / name).write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / "bin" / name).chmod(0o755)
    for name in ["qsub", "sbatch"]:
        (tmp_path / "bin" / name).symlink_to(Path(__file__).with_name(f"stand_in_{name}.py"))
    (tmp_path / "conf").write_text(f"logs={tmp_path}/logs\nrecords={tmp_path}/records\n")

    def run(*options, fault=""):
        user = ["--user", "bob"] if os.geteuid() == 0 else []
        return subprocess.run(
            [build_dir / "jobmeter", "selftest", "--config", tmp_path / "conf", "--seconds", "1",
             "--wait", "0", "--format", "json", *user, *options],
            env={"PATH": f"{tmp_path}/bin:/usr/bin:/bin", "HOME": tmp_path / "home",
                 "CLUSTER": tmp_path, "FAULT": fault},
            capture_output=True, text=True, timeout=120)
    return run


def test_every_scenario_burns_what_it_says(selftest, tmp_path):
    done = selftest("--mpirun", "launch", "--mpirun", "/absent/mpirun")
    assert done.returncode == 0, done.stderr
    *rows, absent = json.loads(done.stdout)
    assert [row["scenario"] for row in rows] == [
        "plain", "daemonised", "orphans", "ssh", "pbsdsh", "launch"]
    for row in rows:
        assert (row["result"], row["source"], row["logged_s"]) == ("ok", "measured", 0)
        assert row["true_s"] == pytest.approx(1, abs=0.25)
    assert (absent["result"], absent["true_s"], absent["measured_s"]) == ("skipped", None, None)
    assert list((tmp_path / "home").iterdir()) == []


@pytest.mark.parametrize("fault, result, advice", [
    ("gap", "not_measured", "n2: no_ssh_route"),
    ("silent_node", "not_measured", "record has not arrived"),
    ("escape", "too_low", "escaped"),
    ("nameless", "wrong_environment", "HOSTNAME is ''"),
    ("stranded", "not_delivered", "never arrived"),
    ("no_key", "did_not_run", "Permission denied"),
])
def test_a_faulty_installation_fails_with_its_cause(selftest, fault, result, advice):
    done = selftest("--scenario", "ssh", "--timeout", "1", fault=fault)
    assert done.returncode == 1
    assert [row["result"] for row in json.loads(done.stdout)] == [result]
    assert advice in done.stderr


def test_a_job_that_never_starts_is_deleted(selftest, tmp_path):
    account = "a b'; touch $HOME/x"
    done = selftest("--timeout", "1", "--account", account, fault="queued")
    assert done.returncode == 1 and "was deleted" in done.stderr
    assert (tmp_path / "deleted").read_text() == "1.server\n"
    assert json.loads((tmp_path / "submitted").read_text())[-2:] == ["-A", account]
    assert list((tmp_path / "home").iterdir()) == []


def test_a_refusal_by_qsub_is_passed_on(selftest):
    done = selftest(fault="refused")
    assert done.returncode == 1 and "Unknown queue" in done.stderr


@pytest.mark.parametrize("options, status", [
    (["--scenario", "nonesuch"], 2), (["--nodes", "0"], 2), (["--records", "/absent"], 1)])
def test_nothing_is_submitted_in_vain(selftest, tmp_path, options, status):
    assert selftest(*options).returncode == status
    assert not (tmp_path / "submitted").exists()


def test_slurm_runs_the_same_scenarios_with_srun(selftest, tmp_path):
    done = selftest("--sacct", "--mpirun", "launch", "--host", "n1", "--host", "n2", "--queue", "q")
    assert done.returncode == 0, done.stderr
    assert [(row["scenario"], row["job_id"], row["result"]) for row in json.loads(done.stdout)] == [
        (name, str(number), "ok") for number, name in enumerate(
            ["plain", "daemonised", "orphans", "ssh", "srun", "launch"], start=1)]
    asked = json.loads((tmp_path / "submitted").read_text().splitlines()[0])
    assert (asked["nodes"], asked["nodelist"], asked["partition"]) == ("2", "n1,n2", "q")
    assert list((tmp_path / "home").iterdir()) == []


def test_the_config_says_which_scheduler_a_cluster_has(selftest, tmp_path):
    records = f"records={tmp_path}/records\n"
    (tmp_path / "conf").write_text(f"[cluster.oak]\nlogs={tmp_path}/logs\n{records}"
                                   f"[cluster.elm]\nsacct=yes\n{records}")
    undecided = selftest()
    assert undecided.returncode == 2 and "--cluster" in undecided.stderr
    for cluster, job_id in [("elm", "1"), ("oak", "2.server")]:
        [row] = json.loads(selftest("--cluster", cluster, "--scenario", "plain").stdout)
        assert (row["job_id"], row["result"]) == (job_id, "ok")


def test_a_slurm_job_that_never_starts_is_cancelled(selftest, tmp_path):
    done = selftest("--sacct", "--timeout", "1", fault="queued")
    assert done.returncode == 1 and (tmp_path / "deleted").read_text() == "1\n"


def test_nothing_is_submitted_while_sacct_fails(selftest, tmp_path):
    done = selftest("--sacct", fault="down")
    assert done.returncode == 1 and "Connection refused" in done.stderr
    assert not (tmp_path / "submitted").exists()
