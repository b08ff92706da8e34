"""Whatever is wrong with jobmeter, a job runs and ends as it would without it."""

import os
import random
import shlex
import signal
import subprocess
import time

import pytest

from node_rig import ALICE, fill, is_stopped, kill_all_in, locked, pids_in, wait_until

# A login shell's name begins with a dash.
SCRIPT = 'echo "$0"; exit 7'


def assert_job_is_unharmed(rig, job_id="1.head", **settings_for_epilogue):
    job = rig.job(job_id, SCRIPT)
    assert (job.wait(), job.output().splitlines()[-1:]) == (7, ["-sh"])
    assert "jobmeter" not in job.output()
    task = rig.task(job_id, SCRIPT)
    assert (task.wait(), task.output()) == (7, "sh\n")
    if settings_for_epilogue:
        rig.configure(**settings_for_epilogue)
    rig.hook("epilogue", job_id)


def remount(folder, mode):
    subprocess.run(["mount", "-o", f"remount,{mode}", folder], check=True)


@pytest.fixture
def rig(rig):
    rig.install_starter()
    return rig


def test_with_the_service_stopped(rig):
    assert_job_is_unharmed(rig)
    assert wait_until(rig.records, "written")[0]["gaps"] == ["service_down"]


def test_with_the_service_hung(rig):
    rig.install_starter("deadline_factor=1\n")
    rig.start_service().send_signal(signal.SIGSTOP)
    assert_job_is_unharmed(rig, deadline_factor=1)
    assert wait_until(rig.records, "written")[0]["gaps"] == ["service_down"]


@pytest.mark.parametrize("text", ["state_dir", "colour = blue", "state_dir = here", "\0\xff", None])
def test_with_a_broken_config(rig, text):
    if text is None:
        rig.config_file.unlink()
    else:
        rig.config_file.write_text(rig.config_file.read_text().replace("state_dir", "#") + text)
    assert_job_is_unharmed(rig)
    assert rig.our_cgroups() == [] and not rig.records_dir.exists()
    result = rig.run("sample")
    assert result.returncode == 1 and str(rig.config_file) in result.stderr


@pytest.mark.parametrize("spoil", [fill, lambda folder: remount(folder, "ro")], ids=["full", "ro"])
def test_with_a_state_folder_that_takes_nothing(rig, spoil):
    rig.mount_tmpfs(rig.state_dir, "64k")
    rig.configure(task_route="no")
    rig.job("0.head", rig.burn(0.2)).wait()
    spoil(rig.state_dir)
    assert_job_is_unharmed(rig)
    assert rig.records() == []

    record = rig.end("0.head")
    rig.assert_measured(record)
    assert record["gaps"] == ["state_unwritable"]
    rig.run("sample")
    assert rig.records() == [record]


def test_a_record_waits_until_the_records_folder_has_room(rig):
    rig.mount_tmpfs(rig.records_dir, "16k")
    fill(rig.records_dir)
    assert_job_is_unharmed(rig)
    wait_until(lambda: "No space left" in rig.log(), "the cause is logged")
    (rig.records_dir / "filler").unlink()
    wait_until(lambda: rig.sample() or rig.records(), "the record is written")
    rig.sample()
    assert len(rig.records()) == 1


def test_a_state_folder_that_others_can_write_is_not_used(rig):
    rig.state_dir.mkdir()
    rig.state_dir.chmod(0o777)
    assert_job_is_unharmed(rig)
    assert list(rig.state_dir.iterdir()) == []


def test_a_job_does_not_wait_for_a_stuck_lock_and_its_record_says_so(rig):
    rig.configure(task_route="no", deadline_factor=1)
    rig.sample()
    with locked(rig.state_dir / "runs.lock"):
        job = rig.job("1.head", "echo started; while :; do :; done").wait_for_output("started")
    wait_until(lambda: "late_capture" in rig.open_jobs().get("1.head", {}).get("gaps", []),
               "the late capture is noted")
    wait_until(lambda: rig.open_jobs()["1.head"]["cpu_usec"] > 10_000, "the job is counted")
    job.kill()
    assert rig.end("1.head")["gaps"] == ["late_capture"]


def test_200_jobs_start_and_end_at_once(rig, sanitized):
    rig.starter = None
    rig.configure(task_route="no")
    # Under the sanitizers 200 take most of a minute, and starve the tests that run beside them.
    ids = [f"{number}.head" for number in range(30 if sanitized else 200)]
    start, finish = rig.scratch / "start", rig.scratch / "finish"
    work = "for i in $(seq 3000); do :; done; cat /proc/self/cgroup"
    script = f"cat /proc/self/cgroup; echo started; exec flock --shared {finish} sh -c '{work}'"
    with locked(finish):
        with locked(start):
            jobs = [rig.job(job_id, script, prologue=f"flock --shared {start} true; {{hook}}")
                    for job_id in ids]
        for job in jobs:
            job.wait_for_output("started")
        wait_until(lambda: len(pids_in(rig.cgroup)) == len(ids) + 1, "only jobs and MOM are left")
    assert {job.wait() for job in jobs} == {0}
    epilogues = [rig.spawn(rig.command("epilogue", job_id, ALICE)) for job_id in ids]
    assert {epilogue.wait() for epilogue in epilogues} == {0}
    wait_until(lambda: len(pids_in(rig.cgroup)) == 1, "only MOM is left")

    assert sorted(record["job_id"] for record in rig.records()) == sorted(ids)
    records = {record["job_id"]: record for record in rig.records()}
    for job_id, job in zip(ids, jobs):
        at_start, at_end = (f"/jobmeter-job-{job_id}@" in cgroups
                            for cgroups in job.output().split("started"))
        assert at_end and records[job_id]["cpu_usec"] > 0
        # On a machine too slow for this a job may start before it is captured, but never unnoticed.
        gaps = records[job_id].get("gaps")
        assert gaps == ["late_capture"] or (at_start and gaps is None)
    wait_until(lambda: rig.sample() or not rig.our_cgroups(), "the cgroups are removed")


@pytest.mark.parametrize("route", ["prologue", "launch", "ssh"])
def test_a_move_that_lands_after_its_hook_was_killed_is_a_gap(rig, fake, route):
    rig.configure(task_route="yes", ssh_route="yes")
    rig.start_service()
    go = rig.scratch / "go"
    killed = f"LD_PRELOAD={fake('late_move')} GO={go} {shlex.join(rig.command())}"
    moved = "until grep -q jobmeter- /proc/$$/cgroup; do :; done"
    work = f"{rig.burn(0.04)}; touch {go}; {moved}; {rig.burn(0.01)}"
    if route == "prologue":
        rig.starter = None
        rig.job("1.head", work, prologue=f"{killed} prologue 1.head {ALICE} || true").wait()
    else:
        rig.job_file("1.head").touch()
        rig.pbs_event("begin", "1.head")
        call = {"launch": f"pbs-hook launch 1.head {ALICE} 1 $$ other",
                "ssh": f"ssh-session {ALICE}"}[route]
        rig.spawn(["sh", "-c", f"{killed} {call}; {work}"]).wait()
    assert rig.end("1.head")["gaps"] == ["late_capture"]


def test_hooks_killed_at_random_points_leave_right_figures_or_none(rig):
    rig.starter = None
    rig.configure(task_route="no", epilogue_wait_s=0)
    hooks = rig.cgroup / "mom/hooks"
    hooks.mkdir()
    enter = f"echo $$ > {hooks}/cgroup.procs; kill -STOP $$; exec \"$@\""
    chance = random.Random(1)

    def kill_hook_after(seconds):
        """Returns how long the hook lived."""
        (pid,) = wait_until(lambda: list(filter(is_stopped, pids_in(hooks))), "the hook is ready")
        began = time.monotonic()
        os.kill(pid, signal.SIGCONT)
        while time.monotonic() - began < seconds and pids_in(hooks):
            time.sleep(0.0002)
        kill_all_in(hooks)
        return time.monotonic() - began

    lifetimes = {"prologue": 60, "epilogue": 60}
    for number in range(25):
        job_id = f"{number}.head"
        for hook, lifetime in lifetimes.items():
            if hook == "prologue":
                child = rig.job(job_id, rig.burn(0.04, job_id) + "; exit 7",
                                prologue=f"sh -c '{enter}' sh {{hook}} || true")
            else:
                child = rig.spawn(["sh", "-c", enter, "sh", *rig.command(hook, job_id, ALICE)])
            if number == 0:
                lifetimes[hook] = kill_hook_after(lifetime)
            else:
                kill_hook_after(chance.uniform(0, 1.3 * lifetime))
            assert child.wait() == 7 or hook == "epilogue"
        rig.job_file(job_id).unlink()

    rig.sample()
    assert rig.records("0.head")
    for record in rig.records():
        if not record.get("gaps"):
            rig.assert_measured(record, record["job_id"])
    assert rig.open_jobs() == {} and rig.our_cgroups() == []
