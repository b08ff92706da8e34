"""Queued jobs reserve their charge, and a check holds it until the queue has been read."""

import os
import subprocess
import time
from xml.sax.saxutils import escape

import pytest

QSTAT = """#!/bin/sh
echo "$@" >>"$0.log"
case $1 in
--version) cat "$0.version" ;;
-Bf) echo "    state_count = Transit:0 Queued:$(cat "$0.count") Held:0 Waiting:0" ;;
-f) sed "s/<>/$5/g" "$0.jobs" ;;
-t) cat "$0.jobs" ;;
esac
"""
JOB = "--account physics --hours 1 --cores "


def queued(number, cores=10, age_s=60, **attributes):
    return {"Job_Id": f"{number}.oak", "Job_Owner": "wren@login", "job_state": "Q", "queue": "main",
            "Account_Name": "physics", "ctime": int(time.time()) - age_s,
            "Resource_List": {"walltime": "01:00:00", "ncpus": cores}, **attributes}


def as_pbs(job):
    fields = {**job, "ctime": time.asctime(time.gmtime(job["ctime"]))}
    fields.update({f"Resource_List.{k}": v for k, v in fields.pop("Resource_List").items()})
    return f"Job Id: {fields.pop('Job_Id')}" + "".join(f"<>{k}={v}" for k,
                                                       v in fields.items()) + "\n"


def as_xml(value):
    if not isinstance(value, dict):
        return escape(str(value))
    return "".join(f"<{name}>{as_xml(inner)}</{name}>" for name, inner in value.items())


@pytest.fixture(params=["pbs", "torque"])
def queue(bank, request):
    """Reconciles beside a qstat that lists those jobs, and returns what is reserved."""
    def reconcile(*jobs, cut=0, hidden=0, config=""):
        text = "".join(map(as_pbs, jobs)) if request.param == "pbs" else (
            f"<?xml version=\"1.0\"?>\n<Data>{''.join(as_xml({'Job': j}) for j in jobs)}</Data>\n")
        bank.write("bin/qstat.jobs", text[:len(text) - cut])
        bank.write("bin/qstat.count", str(len(jobs) + hidden))
        bank.write("logs/0", "".join(bank.lines))
        reconcile.said = bank.run("reconcile", bank.folder / "logs", "--config",
                                  bank.write("conf", config)).stderr
        return bank.json("balance --payer physics")[0]["reserved"]

    bank.write("bin/qstat", QSTAT).chmod(0o755)
    bank.write("bin/qstat.version", "pbs_version = 23"
               if request.param == "pbs" else "Version: 6.1")
    bank.environment["PATH"] = f"{bank.folder}/bin:{os.environ['PATH']}"
    bank.job()
    bank.grant("100 --from 2024", "physics")
    return reconcile


def test_queued_jobs_reserve_until_they_are_deleted(bank, queue):
    assert queue(queued(2), queued(3, job_state="H"), queued(4, Account_Name="bio"),
                 queued(5, job_state="C"), queued(6, job_state="F")) == 20
    assert bank.check(JOB + "81") == ("This job needs 81 SU, but physics has 80 SU available "
                                      "beside the 20 reserved by running and queued jobs.")
    assert bank.json("balance --at", int(time.time()) + 901)[0]["reserved"] == 0
    assert queue() == 0


@pytest.mark.parametrize("attributes, reserved", [
    ({"Resource_List": {"select": "2:ncpus=4+ncpus=1", "walltime": "02:00:00"}}, 18),
    ({"Resource_List": {"nodes": "2:ppn=3+n7", "walltime": "01:00:00"}}, 7),
    ({"Resource_List": {"procs": 6, "walltime": "00:30:00"}}, 3),
    ({"Resource_List": {"walltime": "01:00:00"}, "L_Request": "-L tasks=2:lprocs=4"}, 8),
    ({"Resource_List": {"ncpus": 3600}}, 1), ({"Account_Name": "", "project": "physics"}, 10),
    ({"job_state": "B", "array_state_count": "Queued:5 Running:2 Exiting:0 Expired:1"}, 50),
    ({"Variable_List": "X=</Job><Job>Job Id: 9.oak|Account_Name=x|Resource_List.ncpus=99"}, 10)])
def test_a_queued_job_counts_as_the_check_counts_it(queue, attributes, reserved):
    assert queue(queued(2, **attributes)) == reserved


def test_a_job_that_has_started_reserves_once(bank, queue):
    assert queue(queued(2, job_state="R")) == 10
    bank.job(time.strftime("%Y-%m-%d %H", time.gmtime()), kind="S", job_id="2.oak", hosts="n1/0-9",
             account="physics", extra="Resource_List.walltime=01:00:00")
    assert queue(queued(2, job_state="R")) == 10


@pytest.mark.parametrize("jobs, fault, cause", [(1, {"cut": 9}, "cut short"),
                                                (0, {"hidden": 1}, "lists no job")])
def test_a_short_answer_frees_nothing(queue, jobs, fault, cause):
    assert queue(queued(2), queued(3)) == 20
    assert queue(*[queued(2)] * jobs, **fault) == 20 and cause in queue.said


def test_the_config_names_the_server_or_turns_it_off(bank, queue):
    assert queue(queued(2), config="qstat = no") == 0
    assert not (bank.folder / "bin/qstat.log").exists()
    assert queue(queued(2), config="qstat-server = annex") == 10
    assert (bank.folder / "bin/qstat.log").read_text().endswith(" @annex\n")
    assert queue(config="qstat-folder = /nowhere") == 10 and "was not found" in queue.said


def test_a_hold_gives_way_to_its_job_in_the_queue(bank, queue):
    assert bank.check(JOB + "40") == "" and queue() == 0
    assert bank.check(JOB + "40 --reserve") == ""
    job = queued(2, 40, age_s=0)
    assert bank.check(JOB + "5 --reserve") == ""
    assert queue(job) == 45  # The second is still on its way.


def test_a_hold_lapses_after_two_minutes(bank):
    bank.grant("100 --from 2024", "physics")
    before = int(time.time())
    assert bank.check(JOB + "60 --reserve") == "" and bank.check(JOB + "60 --reserve") != ""
    assert [bank.json("balance --at", at)[0]["reserved"]
            for at in (before + 119, int(time.time()) + 120)] == [60, 0]
    bank.run("quote --check --reserve --user wren --hours 1 --at 2024-01-01", status=2)


def test_checks_at_the_same_moment_never_get_the_same_units(bank):
    bank.grant("100 --from 2024", "physics")
    command = bank.command("quote --check --reserve --user wren " + JOB + "30")
    checks = [subprocess.Popen(command, env=bank.environment, stdout=subprocess.DEVNULL)
              for _ in range(5)]
    assert sorted(check.wait() for check in checks) == [0, 0, 0, 3, 3]


def test_nobody_holds_units_of_an_account_that_slurm_would_not_let_them_use(bank):
    bank.grant("100 --from 2024", "physics")
    bank.run("payer sync", bank.write("dump", "Cluster - a\nAccount - physics\nParent - physics\n"
                                              "User - lark\n"))
    assert bank.check(JOB + "60 --reserve") == ""
    assert bank.json("balance")[0]["reserved"] == 0
