"""Each way in which Torque is known to end a job badly, and a reboot."""

import os
import signal

import pytest

from node_rig import ALICE, BOB, as_user, wait_until


def burning_job(rig, job_id, label="work", then="sleep 600"):
    return rig.job(job_id, f"{rig.burn(0.2, label)}; echo done; {then}").wait_for_output("done")


def test_qdel_or_a_walltime_kill_keeps_the_count(rig):
    job = burning_job(rig, "1.head")
    os.killpg(job.pid, signal.SIGTERM)
    assert job.wait() == -signal.SIGTERM
    rig.assert_measured(rig.end("1.head"))


def test_qrerun_gives_each_run_a_clean_count_despite_leftovers(rig):
    burning_job(rig, "1.head", "first", then="setsid --fork sleep 600").wait()
    first = rig.end("1.head")
    burning_job(rig, "1.head", "second").kill()
    second = rig.end("1.head")
    rig.assert_measured(first, "first")
    rig.assert_measured(second, "second")
    assert first["opened_ms"] < second["opened_ms"] and "gaps" not in second


def test_a_restart_of_mom_loses_nothing(rig):
    burning_job(rig, "1.head")
    rig.start_mom()
    rig.sample()
    record = rig.end("1.head")
    rig.assert_measured(record)
    assert "gaps" not in record


def test_a_run_without_an_epilogue_is_closed_when_mom_forgets_the_job(rig):
    rig.configure(ssh_route="yes", epilogue_wait_s=0)
    rig.install_starter()
    rig.start_service()
    rig.sister("1.head")
    rig.task("1.head", rig.burn(0.2)).wait()
    rig.sample()
    assert rig.records() == []  # Idle, but MOM still has it.
    rig.job_file("1.head").unlink()
    rig.sample()
    (record,) = rig.records()
    rig.assert_measured(record)
    assert (record["closed_by"], record.get("gaps")) == ("no_epilogue", None)
    assert rig.our_cgroups() == []


def test_a_failed_start_on_the_first_node_leaks_nothing_on_a_sister(rig):
    rig.hook("prologue.parallel", "1.head")
    rig.sample()
    assert rig.records() == []
    rig.configure(epilogue_wait_s=0)
    rig.sample()
    assert "no_epilogue" in rig.records()[0]["gaps"]
    assert rig.our_cgroups() == []


def test_a_requeue_loop_closes_each_attempt_at_the_next(rig):
    for _ in range(3):
        rig.sister("1.head")
    rig.end("1.head", "epilogue.parallel")
    assert [r["closed_by"] for r in rig.records()] == ["next_run", "next_run", "epilogue"]
    assert len({record["opened_ms"] for record in rig.records()}) == 3


def test_an_epilogue_without_a_prologue_or_for_the_second_time_writes_nothing(rig):
    rig.hook("epilogue", "1.head")
    assert rig.records() == []
    rig.job("1.head", "true").wait()
    rig.end("1.head")
    rig.hook("epilogue", "1.head")
    assert len(rig.records()) == 1


def test_a_reboot_loses_only_what_came_after_the_last_sample(rig):
    burning_job(rig, "1.head")
    burning_job(rig, "2.head", "ended").kill()
    rig.sample()
    rig.end("2.head")
    rig.idle_job("3.head")
    (boot,) = rig.state_dir.glob("boot-*")
    wait_until(lambda: not list(boot.glob("closed/*")), "2.head is cleared away")
    for unsynced in boot.glob("open/*"):
        unsynced.write_text("")
    boot.rename(boot.with_name("boot-earlier"))

    rig.sample()
    assert [record["job_id"] for record in rig.records()] == ["2.head", "1.head"]
    record = rig.records("1.head")[0]
    rig.assert_measured(record)
    assert (record["closed_by"], record["gaps"]) == ("reboot", ["reboot"])
    assert list(rig.state_dir.glob("boot-*")) == [boot]


def test_work_left_by_a_finished_job_puts_its_users_open_runs_in_doubt(rig):
    go = rig.scratch / "go"
    os.mkfifo(go)
    go.chmod(0o666)
    rig.job("1.head", f"setsid --fork sh -c 'read line < {go}; {rig.burn(0.3)}'").wait()
    rig.end("1.head")
    rig.idle_job("2.head")
    rig.idle_job("3.head", user=BOB)
    go.write_text("\n")
    wait_until(rig.burns, "the leftover has worked")
    rig.idle_job("4.head")
    gaps = [rig.end(job_id).get("gaps") for job_id in ("2.head", "3.head", "4.head")]
    assert gaps == [["work_in_finished_job"], None, None]


def test_the_users_work_outside_every_job_is_a_gap_and_no_other_users(rig):
    rig.idle_job("1.head")
    rig.idle_job("2.head", user=BOB)
    script = f"{rig.burn(0.4)}; echo one; kill -STOP $$; {rig.burn(0.4)}; echo two; sleep 600"
    outside = rig.spawn([*as_user(ALICE), "sh", "-c", script]).wait_for_output("one")
    rig.sample()
    assert rig.open_jobs()["1.head"]["gaps"] == ["still_running"]
    outside.resume()
    outside.wait_for_output("two")
    rig.idle_job("3.head")
    records = [rig.end(job_id) for job_id in ("1.head", "2.head", "3.head")]
    assert [record.get("gaps") for record in records] == [["work_outside_job"], None, None]
    assert records[0]["ambiguous_usec"] / 1e6 == pytest.approx(sum(rig.burns()), abs=0.1)


def test_a_job_from_before_the_installation_is_no_outside_work(rig):
    rig.idle_job("1.head")
    rig.job("2.head", f"{rig.burn(0.7)}; echo done; sleep 600", prologue="true").wait_for_output(
        "done")
    assert "gaps" not in rig.end("1.head")


def test_a_list_of_jobs_that_cannot_be_read_ends_no_live_run(rig):
    rig.configure(epilogue_wait_s=0)
    burning_job(rig, "1.head")
    rig.sister("2.head")
    (rig.mom_priv / "jobs").rename(rig.mom_priv / "elsewhere")
    rig.sample()
    (idle,) = rig.records()
    assert idle["job_id"] == "2.head" and "no_epilogue" in idle["gaps"]
    assert "gaps" not in rig.end("1.head")


@pytest.mark.parametrize("damage", ["", "\0" * 300, '{"v":1}', '{"v":1,"job_id":'])
def test_a_damaged_run_file_is_logged_and_leaves_nothing_behind(rig, damage):
    jobs = [burning_job(rig, "1.head")]
    rig.sample()
    jobs.append(rig.idle_job("2.head"))
    for file in rig.state_dir.glob("boot-*/open/*"):
        file.write_text(damage)
    for job in jobs:
        job.kill()
    record = rig.end("1.head")
    rig.assert_measured(record)
    assert record["gaps"] == ["state_damaged"]
    wait_until(lambda: rig.log().count("is damaged") == 2, "both are logged")
    rig.sample()
    assert rig.records() == [record] and rig.our_cgroups() == []
    assert list(rig.state_dir.glob("boot-*/*/*.json")) == []
