"""The job starter, the socket, and the service's work on its timer."""

import json
import os
import pty
import signal
import subprocess
import sys
import time

import pytest

from node_rig import ALICE, BOB, as_user, locked, pids_in, read_records, wait_until

WHERE = "cat /proc/self/cgroup"


@pytest.fixture
def rig(rig):
    rig.configure(ssh_route="yes")
    rig.install_starter()
    return rig


def output_of(child):
    child.wait()
    return child.output()


def test_tasks_count_for_the_job_that_they_name(rig):
    rig.start_service()
    rig.sister("1.head")
    rig.sister("2.head")
    tasks = [rig.task("1.head", rig.burn(0.2, "one")), rig.task("2.head", rig.burn(0.4, "two")),
             rig.task("1.head", "setsid --fork --wait " + rig.burn(0.2, "one"))]
    assert [task.wait() for task in tasks] == [0, 0, 0]
    for job_id, label in (("1.head", "one"), ("2.head", "two")):
        record = rig.end(job_id, "epilogue.parallel")
        rig.assert_measured(record, label)
        assert "gaps" not in record


def test_a_task_keeps_its_arguments_environment_and_descriptors(rig):
    rig.start_service()
    rig.sister("1.head")
    probe = ["sh", "-c", 'printf "[%s]" "$0" "$@"; env | sort; ls /proc/$$/fd', "a b", "", "--pam"]
    with_starter, without = (
        output_of(rig.spawn([*as_user(ALICE), *starter, *probe], PBS_JOBID="1.head", ODD="x\ny"))
        for starter in ([rig.starter], []))
    assert with_starter == without and without.startswith("[a b][][--pam]")


def test_a_command_that_cannot_run_fails_as_under_mom(rig):
    task = rig.spawn([*as_user(ALICE), rig.starter, "absent"])
    assert (task.wait(), task.output()) == (254, "PBS: absent: No such file or directory\n")


def test_moms_choice_of_login_shells_is_kept(rig):
    rig.install_starter("login_batch=false\n")
    assert output_of(rig.job("1.head", 'echo "$0"')) == "sh\n"
    ours, theirs = pty.openpty()
    shell = rig.spawn([*as_user(ALICE), rig.starter, "/bin/sh", "-c", 'echo "$0"'],
                      stdin=os.ttyname(theirs))
    assert output_of(shell).endswith("-sh\n")
    os.close(ours)
    os.close(theirs)


def test_a_sites_own_starter_still_runs(rig):
    site = rig.dir / "site-starter"
    site.write_text(f'#!/bin/sh\necho "site: $*"; {WHERE}; exit 9\n')
    site.chmod(0o755)
    rig.install_starter(f"site_starter={site}\n")
    rig.start_service()
    rig.sister("1.head")
    task = rig.task("1.head", "true")
    assert task.wait() == 9
    assert task.output().startswith("site: sh -c true\n") and "job-1.head" in task.output()


def test_the_starter_runs_roots_own_jobs_but_not_anyones_as_root(rig):
    assert rig.task("1.head", "exit 3", user="root").wait() == 3
    (rig.mom_priv / "config").write_text("$job_starter_run_privileged true\n")
    assert rig.task("1.head", "exit 3", user="root").wait() == 254


def test_a_job_that_a_site_prologue_moved_is_counted_where_it_now_is(rig):
    rig.start_service()
    limited = rig.cgroup / "limited"
    limited.mkdir()
    job = rig.job("1.head", f"{rig.burn(0.2)}; {WHERE}",
                  prologue=f"{{hook}}; echo $$ > {limited}/cgroup.procs")
    assert "/limited/jobmeter-job-1.head@" in output_of(job)
    record = rig.end("1.head")
    rig.assert_measured(record)
    assert "gaps" not in record


def test_false_claims_move_nothing(rig):
    rig.start_service()
    rig.sister("1.head")
    rig.sister("2.head")
    assert "jobmeter-job" not in output_of(rig.task("1.head", WHERE, user=BOB))
    assert "jobmeter-job" not in output_of(rig.task("9.head", WHERE))
    claim = f"{rig.starter} {WHERE}; true"
    not_moms_child = rig.spawn([*as_user(ALICE), "sh", "-c", claim], PBS_JOBID="1.head")
    assert "jobmeter-job" not in output_of(not_moms_child)

    ask = ("import socket; s = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET); "
           f"s.connect('{rig.socket}'); s.send(b'join 2.head'); print(s.recv(9)); "
           "print(open('/proc/self/cgroup').read())")
    from_other_job = output_of(rig.task("1.head", f'exec {sys.executable} -c "{ask}"'))
    assert from_other_job.startswith("b'no'") and "job-1.head" in from_other_job


FLOOD = """
import contextlib, socket, sys, time
held = []
for number in range(900):
    with contextlib.suppress(OSError):
        connection = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
        connection.connect(sys.argv[1])
        held.append(connection)
        if number % 2:
            connection.send(bytes(range(256)) * (number % 50))
print("flooded", flush=True)
time.sleep(600)
"""


def test_one_users_flood_costs_other_users_nothing(rig):
    service = rig.start_service()
    rig.sister("1.head")
    rig.spawn([*as_user(BOB), sys.executable, "-c", FLOOD, rig.socket]).wait_for_output("flooded")
    assert "job-1.head" in output_of(rig.task("1.head", WHERE))
    assert len(os.listdir(f"/proc/{service.pid}/fd")) < 80
    assert "gaps" not in rig.end("1.head", "epilogue.parallel")


def test_a_task_that_gave_up_on_a_hung_service_is_a_gap_for_its_user(rig):
    rig.install_starter("deadline_factor=1\n")
    service = rig.start_service()
    rig.sister("1.head")
    rig.sister("2.head", user=BOB)
    service.send_signal(signal.SIGSTOP)
    task = rig.task("1.head", "echo started; sleep 600").wait_for_output("started")
    service.send_signal(signal.SIGCONT)
    assert rig.end("1.head", "epilogue.parallel")["gaps"] == ["task_missed"]
    assert "gaps" not in rig.end("2.head", "epilogue.parallel")
    assert task.cgroup() == rig.cgroup / "mom"


def test_with_a_deadline_factor_a_slow_hook_and_a_slow_service_lose_nothing(rig):
    service = rig.start_service()
    rig.sister("1.head")
    service.send_signal(signal.SIGSTOP)
    with locked(rig.state_dir / "runs.lock"):
        children = [rig.task("1.head", rig.burn(0.1, "1.head")),
                    rig.job("2.head", rig.burn(0.1, "2.head"))]
        time.sleep(2.5)  # Past the usual deadlines.
    service.send_signal(signal.SIGCONT)
    assert [child.wait() for child in children] == [0, 0]
    for job_id in ("1.head", "2.head"):
        record = rig.end(job_id)
        rig.assert_measured(record, job_id)
        assert "gaps" not in record


def test_a_restart_of_the_service_is_a_gap_for_runs_that_were_open(rig):
    service = rig.start_service()
    rig.sister("1.head")
    second = rig.run("serve")
    assert second.returncode == 1 and "already running" in second.stderr
    service.terminate()
    assert service.wait() == 0
    wait_until(lambda: not pids_in(rig.cgroup / "service"), "its workers have gone")
    rig.start_service()
    rig.sister("2.head")
    assert rig.end("1.head", "epilogue.parallel")["gaps"] == ["service_down"]
    assert "gaps" not in rig.end("2.head", "epilogue.parallel")


def test_a_sampler_that_dies_is_started_again(rig):
    rig.configure(sample_interval_s=1)
    service = rig.start_service()
    rig.sister("1.head")
    wait_until(lambda: len(pids_in(rig.cgroup / "service")) > 2, "the workers are forked")
    for worker in set(pids_in(rig.cgroup / "service")) - {service.pid}:
        os.kill(worker, signal.SIGKILL)
    rig.job_file("1.head").unlink()
    assert wait_until(rig.records, "the run is closed")[0]["closed_by"] == "no_epilogue"


@pytest.fixture
def shared(rig):
    folder = rig.dir / "shared/n1"
    folder.mkdir(parents=True)
    rig.configure(shared_dir=folder.parent, sample_interval_s=1)
    return folder


def running_totals(folder):
    file = folder / "running.jsonl"
    return [json.loads(line) for line in file.read_text().splitlines()] if file.exists() else []


def test_running_totals_and_then_the_record_reach_the_shared_folder(rig, shared):
    rig.start_service()
    rig.job("1.head", rig.burn(0.2)).wait()
    (total,) = wait_until(lambda: [r for r in running_totals(shared) if r["cpu_usec"] > 200_000],
                          "the total is copied")
    assert (total["closed_by"], total["gaps"]) == ("running", ["still_running"])
    record = rig.end("1.head")
    wait_until(lambda: not running_totals(shared), "the total is withdrawn")
    assert read_records(shared) == [record]


def test_a_shared_folder_that_hangs_stalls_neither_tasks_nor_samples(rig, shared):
    # The copier waits for a lock on this file, as it would for a dead file server.
    day = shared / time.strftime("%Y%m%d.jsonl", time.gmtime())
    day.touch()
    blocker = rig.start("blocker", ["flock", "--no-fork", day, "sh", "-c", "echo; exec sleep 600"],
                        stdout=subprocess.PIPE)
    blocker.stdout.readline()
    rig.job("1.head", "true").wait()
    first = rig.end("1.head")
    rig.start_service()
    rig.sister("2.head")
    assert "job-2.head" in output_of(rig.task("2.head", WHERE))
    (boot,) = rig.state_dir.glob("boot-*")
    wait_until(lambda: running_totals(boot), "a sample is saved")
    assert read_records(shared) == []
    blocker.kill()
    assert wait_until(lambda: read_records(shared), "the copy goes on") == [first]
