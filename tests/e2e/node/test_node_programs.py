"""Which programs the samples find, and for how long a job has been idle."""

import json
import shlex
import shutil
import subprocess

import pytest

from node_rig import ALICE, as_user, wait_until

# Uses that many hundredths of a second, says so, and then waits to be ended.
BURN = ('while read -ra s < /proc/$$/stat && ((s[13] + s[14] < {})); do :; done; echo burnt; '
        'while :; do sleep 600; done')


def program(rig, name):
    return shutil.copy("/bin/bash", rig.scratch / name)


def burning(path, hundredths):
    return shlex.join([str(path), "-c", BURN.format(hundredths)])


def seconds_by_path(record):
    return [(each["path"], pytest.approx(each["cpu_usec"] / 1e6, abs=0.06))
            for each in record["programs"]]


def totals(rig):
    (file,) = rig.state_dir.glob("boot-*/running.jsonl")
    return {total["job_id"]: total for total in map(json.loads, file.read_text().splitlines())}


@pytest.mark.parametrize("version", [2, 1])
def test_each_program_gets_its_processes_time_once(rig, version):
    rig.configure(cgroup_parent=rig.new_cgroup(version))
    solver, mesher = program(rig, "solver"), program(rig, 'me"sh\x1b<b>')
    job = rig.job("1.oak", " & ".join([burning(solver, 30), burning(solver, 30),
                                       burning(mesher, 20), "wait"]))
    wait_until(lambda: job.output().count("burnt") == 3, "all have worked")
    solver.unlink()
    rig.sample()
    rig.sample()
    expected = [(str(solver), 0.6), (str(mesher), 0.2)]
    assert seconds_by_path(rig.open_jobs()["1.oak"])[:2] == expected
    job.kill()
    record = rig.end("1.oak")
    assert seconds_by_path(record)[:2] == expected
    assert sum(each["cpu_usec"] for each in record["programs"]) <= record["cpu_usec"]


def test_a_task_in_a_container_is_named_by_its_path_there(rig):
    rig.install_starter()
    rig.start_service()
    rig.sister("1.oak")
    inside = f"mount -t tmpfs tmpfs /mnt && cp /bin/bash /mnt/app && {burning('/mnt/app', 30)}"
    container = ["unshare", "--user", "--map-root-user", "--mount", "--pid", "--fork",
                 "--mount-proc"]
    if subprocess.run([*as_user(ALICE), *container, "true"]).returncode != 0:
        pytest.skip("users may not make namespaces here")
    rig.task("1.oak", shlex.join([*container, "sh", "-c", inside])).wait_for_output("burnt")
    rig.sample()
    assert seconds_by_path(rig.end("1.oak"))[0] == ("/mnt/app", 0.3)


def test_the_busy_one_is_found_among_many_and_the_state_stays_small(rig):
    solver = program(rig, "solver")
    rig.job("1.oak", f"for i in $(seq 700); do sleep 600 & done; {burning(solver, 50)}"
            ).wait_for_output("burnt")
    rig.sample()
    assert (rig.state_dir / "hardware.json").stat().st_size < 20_000
    assert (str(solver), 0.5) in seconds_by_path(rig.end("1.oak"))


def test_work_that_no_sample_met_is_no_programs(rig):
    rig.job("1.oak", f"{rig.burn(0.5)}; echo done; sleep 600").wait_for_output("done")
    rig.sample()
    assert "python" not in str(rig.end("1.oak").get("programs"))


def test_running_totals_say_for_how_long_the_cores_have_been_idle(rig):
    metrics = rig.dir / "jobmeter.prom"
    rig.configure(prometheus_file=metrics, ssh_route="yes", task_route="yes")
    rig.idle_job("idle")
    rig.job("busy", "echo started; while :; do :; done").wait_for_output("started")
    rig.sister("unused")
    rig.configure(ssh_route="no")
    rig.idle_job("unsure", nodes=("n1", "n2"))
    rig.configure(ssh_route="yes")

    def idle_times():
        rig.sample()
        return {job_id: total.get("cpu_idle_s") for job_id, total in totals(rig).items()}

    wait_until(lambda: (now := idle_times()).get("unused", 0) >= 2 and now["idle"] >= 1
               and now["busy"] == 0 and now["unsure"] is None, "each job's idle time is right")
    text = metrics.read_text()
    assert f'jobmeter_job_cpu_idle_seconds{{job_id="busy",user="{ALICE}"}} 0\n' in text
    assert 'idle_seconds{job_id="unsure"' not in text
    assert "cpu_idle_s" not in rig.end("idle")
