"""The prologue and the epilogue, on real cgroups."""

import json
import shlex
import sqlite3
import stat
import subprocess
import time

import pytest

from node_rig import ALICE, as_user, kill_all_in, pids_in, wait_until

ESCAPES = {
    "plain": ("{burn}", 1),
    "daemonised": ("setsid --fork {burn}", 1),
    "orphaned": ("for i in 1 2 3; do ({burn} &); done", 3),
}


def run_escaping_job(rig, job_id, way, seconds):
    script, burners = ESCAPES[way]
    job = rig.job(job_id, script.format(burn=rig.burn(seconds / burners)))
    assert (job.wait(), job.output()) == (0, "")
    wait_until(lambda: len(rig.burns()) == burners, "the work is done")
    return rig.end(job_id)


@pytest.mark.parametrize("way", ESCAPES)
def test_work_is_measured_and_corrects_a_logged_zero(rig, build_dir, way):
    record = run_escaping_job(rig, "7.head", way, 1.0)
    rig.assert_measured(record)
    assert record["user_usec"] + record["system_usec"] == pytest.approx(record["cpu_usec"], abs=10)
    assert (record["user"], record["closed_by"], record.get("gaps")) == (ALICE, "epilogue", None)

    start = record["opened_ms"] // 1000
    log, database = rig.dir / "accounting", rig.dir / "jobs.db"
    log.write_text(
        time.strftime("%m/%d/%Y %H:%M:%S", time.localtime(start + 2))
        + f";E;7.head;user={ALICE} group=users jobname=escape queue=batch ctime={start} "
        f"qtime={start} etime={start} start={start} exec_host=n1/0-3 session=1 end={start + 2} "
        "Exit_status=0 resources_used.cput=00:00:00 resources_used.walltime=00:00:02\n")
    subprocess.run([build_dir / "jobmeter", "reconcile", "--db", database, "--records",
                    rig.records_dir, log], check=True)
    rows = sqlite3.connect(database).execute("select logged_cput_s, cput_s, cput_source from runs")
    assert rows.fetchall() == [(0, 1, "measured")]


def test_the_job_nests_below_mom_which_stays_and_no_controller_is_switched_on(rig):
    job = rig.idle_job("1.head")
    assert job.cgroup().parent == rig.cgroup_of(rig.mom.pid) == rig.cgroup / "mom"
    assert (rig.cgroup / "mom/cgroup.subtree_control").read_text().strip() == ""
    job.kill()
    wait_until(lambda: not pids_in(rig.our_cgroups()[0]), "the job has gone")
    rig.end("1.head")
    wait_until(lambda: not rig.our_cgroups(), "the cgroup is removed")


def test_state_is_private_and_records_are_readable_whatever_the_umask(rig):
    rig.job("1.head", "true").wait()
    rig.end("1.head")
    assert stat.S_IMODE(rig.state_dir.stat().st_mode) == 0o700
    day = next((rig.records_dir / "n1").iterdir())
    assert day.name == time.strftime("%Y%m%d.jsonl", time.gmtime())
    subprocess.run([*as_user(ALICE), "test", "-r", day], check=True)


def test_a_prologue_called_through_wrappers_and_twice_opens_one_run(rig):
    rig.job("1.head", rig.burn(0.2), prologue="( ( {hook}; true ); {hook}; true )").wait()
    rig.assert_measured(rig.end("1.head"))
    assert len(rig.records()) == 1


def test_a_link_works_like_the_command_even_with_output_closed(rig):
    for name in ("prologue.parallel", "epilogue.parallel"):
        (rig.mom_priv / name).symlink_to(rig.program)
        command = shlex.join(map(str, [rig.mom_priv / name, "--config", rig.config_file,
                                       "3[1].head", ALICE, "users", "-x"]))
        assert rig.spawn(["sh", "-c", f"exec {command} <&- >&- 2>&-"]).wait() == 0
    assert [record["job_id"] for record in wait_until(rig.records, "written")] == ["3[1].head"]


def test_a_prologue_that_the_daemon_runs_moves_nothing_and_claims_no_zero(rig):
    rig.hook("prologue", "1.head")
    rig.hook("epilogue", "1.head")
    assert rig.cgroup_of(rig.mom.pid) == rig.cgroup / "mom"
    assert rig.records() == []
    wait_until(lambda: "job 1.head is not measured" in rig.log(), "the cause is logged")


def test_missing_routes_are_gaps_where_a_job_has_several_nodes(rig):
    rig.job("1.head", "true", nodes=("n1", "n1", "n2")).wait()
    rig.sister("2.head")
    assert rig.end("1.head")["gaps"] == ["no_ssh_route", "no_task_route"]
    assert rig.end("2.head", "epilogue.parallel")["gaps"] == ["no_ssh_route", "no_task_route"]


@pytest.mark.parametrize("put_back", [False, True])
@pytest.mark.parametrize("route, file", [("ssh", "pam/sshd"), ("task", "mom/mom_priv/config")])
def test_a_route_that_is_taken_out_during_a_run_is_a_gap(rig, route, file, put_back):
    (rig.dir / "pam").mkdir()
    (rig.dir / "pam/sshd").write_text(f"session optional pam_exec.so {rig.join} --pam\n")
    rig.install_starter()
    rig.start_service()
    rig.sister("1.head")
    installed = (rig.dir / file).read_text()
    (rig.dir / file).write_text("")
    if put_back:
        rig.sample()
        (rig.dir / file).write_text(installed)
    assert rig.end("1.head", "epilogue.parallel")["gaps"] == [f"no_{route}_route"]


def test_a_job_id_is_never_a_path(rig):
    rig.hook("prologue.parallel", "../../x/y")
    assert [cgroup.parent for cgroup in rig.our_cgroups()] == [rig.cgroup / "mom"]
    assert rig.end("../../x/y", "epilogue.parallel")["job_id"] == "../../x/y"


def test_cgroup_parent_may_be_in_cpuacct(rig):
    parent = rig.new_cgroup(1) / "jobs"
    rig.configure(cgroup_parent=parent)
    record = run_escaping_job(rig, "1.head", "daemonised", 0.4)
    rig.assert_measured(record)
    assert record["user_usec"] + record["system_usec"] == record["cpu_usec"]
    assert int((parent / "cpuacct.usage").read_text()) > 0.4e9
    assert rig.our_cgroups() == []


def test_a_cgroup_that_the_scheduler_made_is_read_and_left_alone(rig):
    theirs = rig.new_cgroup(1) / "1.head"
    theirs.mkdir()
    subprocess.run(["sh", "-c", f"echo $$ > {theirs}/tasks; {rig.burn(0.3, 'earlier')}"])
    job = rig.job("1.head", f"{rig.burn(0.3)}; echo done; sleep 600",
                  prologue=f"echo $$ > {theirs}/tasks; {{hook}}").wait_for_output("done")
    assert job.pid in pids_in(theirs) and job.cgroup() == rig.cgroup / "mom"
    job.kill()
    rig.assert_measured(rig.end("1.head"), slack=0.2)  # The prologue itself runs in there.
    assert [path for path in theirs.iterdir() if path.is_dir()] == []


def test_a_job_that_is_taken_out_of_its_cgroup_has_a_gap(rig):
    job = rig.job("1.head", f"{rig.burn(0.1)}; echo done; sleep 600").wait_for_output("done")
    (rig.cgroup / "mom/cgroup.procs").write_text(str(job.pid))

    def is_noticed():
        time.sleep(0.5)
        rig.sample()
        return "left_cgroup" in rig.open_jobs()["1.head"]["gaps"]
    wait_until(is_noticed, "a sample notices")
    assert rig.end("1.head")["gaps"] == ["left_cgroup"]


def test_a_removed_cgroup_leaves_the_last_sample_as_a_lower_bound(rig):
    rig.job("1.head", rig.burn(0.3)).wait()
    rig.sample()
    rig.our_cgroups()[0].rmdir()
    record = rig.end("1.head")
    rig.assert_measured(record)
    assert record["gaps"] == ["cgroup_lost"]


def test_leftovers_live_on_and_their_cgroup_goes_after_them(rig):
    rig.job("1.head", "setsid --fork sleep 600").wait()
    rig.end("1.head")
    rig.sample()
    (cgroup,) = rig.our_cgroups()
    assert len(pids_in(cgroup)) == 1
    kill_all_in(cgroup)
    rig.sample()
    assert rig.our_cgroups() == [] and list(rig.state_dir.glob("boot-*/*/*")) == []


def test_status_shows_live_usage(rig):
    assert rig.run("status").stdout == "No job is open on this node.\n"
    rig.job("1.head", f"{rig.burn(0.3)}; echo done; sleep 600").wait_for_output("done")
    heading, row = (line.split() for line in rig.run("status").stdout.splitlines())
    shown = dict(zip(heading, row))
    assert (shown["job_id"], shown["user"], shown["gaps"]) == ("1.head", ALICE, "-")
    assert 0.3 <= float(shown["cput_s"]) <= 0.45
    rig.assert_measured(json.loads(rig.run("status", "--format=json").stdout)[0])


@pytest.mark.parametrize("arguments", [[], ["nonsense"], ["status", "--form", "json"],
                                       ["status", "--format", "xml"], ["sample", "now"]])
def test_wrong_usage_exits_with_2(build_dir, tmp_path, arguments):
    config = tmp_path / "node.conf"
    config.write_text(f"state_dir = {tmp_path}/state\n")
    result = subprocess.run([build_dir / "jobmeter-node", "--config", config, *arguments],
                            capture_output=True, text=True)
    assert (result.returncode, result.stdout) == (2, "")
    assert "--help" in result.stderr
