"""Slurm's hooks on real cgroups, under stand-ins for slurmd and slurmstepd."""

import pwd
import shutil
import subprocess

import pytest

from node_rig import ALICE, wait_until
from slurm_rig import CONF, SCRIPTS, TASK_PROLOG, SlurmNode
from test_node_hardware import CPUS, JOULE, set_mhz, set_rapl, write

WHERE = "cat /proc/self/cgroup"


@pytest.fixture
def slurm(rig, build_dir):
    return SlurmNode(rig, build_dir)


@pytest.fixture
def scope(slurm, rig):
    """Slurm tracks its jobs in cgroup v2, below this."""
    folder = rig.cgroup / "system.slice/c1_slurmstepd.scope"
    folder.mkdir(parents=True)
    slurm.configure(CONF + "ProctrackType=proctrack/cgroup\n", rig.cgroup)
    return folder


def folders_in(cgroup):
    return [path for path in cgroup.rglob("*") if path.is_dir()]


def as_daemon(command):
    return f"(setsid {command} &) | cat"


def test_slurms_cgroup_is_read_across_steps_and_nothing_is_moved(slurm, rig, scope):
    slurm.hook("prolog", "7", SLURM_JOB_GPUS="0,2", SLURM_JOB_RESTART_COUNT=1)
    where = slurm.step("7", f"{as_daemon(rig.burn(0.2))}; {WHERE}", scope / "job_7")
    slurm.step("7", rig.burn(0.2), scope / "job_7")
    record = slurm.end("7")
    assert "/job_7/step_0\n" in where
    rig.assert_measured(record)
    assert (record["host"], record["gpus"], record["run_count"]) == ("c1", "0,2", 2)
    assert "gaps" not in record
    wait_until(lambda: not folders_in(scope), "the job's cgroup has gone")


@pytest.mark.parametrize("gres, visible, expected", [
    ("Name=gpu File=/dev/nvidia[1-2]", "0", ("1", 200 * JOULE, None)),
    ("AutoDetect=nvml", "GPU-c", ("GPU-c", 50 * JOULE, None)),
    ("AutoDetect=nvml", "MIG-d", ("MIG-d", None, ["gpu_slice"])),
    ("AutoDetect=nvml", "0", ("0", None, ["gpu_unidentified"])),
])
def test_a_job_never_gets_the_energy_of_the_card_that_has_its_places_number(
        slurm, rig, scope, fake, gres, visible, expected):
    joules = {"0": 700, "1": 200, "GPU-c": 50}
    for gpu in joules:
        write(rig, f"gpus/{gpu}/millijoules", 1000)
    rig.configure(nvml_library=shutil.copy(fake("nvml"), rig.dir / "gpus"))
    write(rig, "slurm/gres.conf", gres)
    slurm.hook("prolog", "7", SLURM_JOB_GPUS="0", CUDA_VISIBLE_DEVICES=visible)
    slurm.step("7", rig.burn(0.05), scope / "job_7")
    for gpu, used in joules.items():
        write(rig, f"gpus/{gpu}/millijoules", 1000 + used * 1000)
    record = slurm.end("7")
    assert (record["gpus"], record.get("gpu_energy_uj"), record.get("energy_gaps")) == expected


def test_deferbatch_alone_does_not_reach_nodes_that_have_no_step(slurm, rig, scope):
    slurm.configure(CONF.replace("Alloc", "DeferBatch") + "ProctrackType=proctrack/cgroup\n",
                    rig.cgroup)
    assert "`PrologFlags=DeferBatch,Alloc`" in slurm.node("doctor", status=1)
    slurm.hook("prolog", "7")
    slurm.step("7", rig.burn(0.05), scope / "job_7")
    assert slurm.end("7")["gaps"] == ["no_ssh_route"]


def test_a_pinned_run_has_energy_frequency_and_cpus(slurm, rig, scope):
    rig.configure(idle_watts=0, min_busy_seconds=0)
    set_rapl(rig, 0)
    set_mhz(rig, 1800)
    slurm.hook("prolog", "7")
    step = slurm.start_step("7", f"exec taskset -c {CPUS[-1]} sh -c 'echo $$; while :; do :; done'",
                            scope / "job_7")
    pid = step.stdout.readline().strip()
    wait_until(lambda: int((scope / "job_7/cpu.stat").read_text().split()[1]) > 300_000, "it works")
    set_rapl(rig, 50 * JOULE)
    slurm.node("sample")
    slurm.run(["kill", pid])
    step.wait()
    record = slurm.end("7")
    assert (record["cpu_mhz"], record["cpus_allowed"]) == (1800, str(CPUS[-1]))
    assert 0 < record["active_energy_uj"] <= record["node_energy_uj"] == 50 * JOULE


@pytest.mark.parametrize("top", ["slurm", "slurm_c1"])
def test_under_v1_the_first_job_is_counted_whichever_way_slurm_was_built(slurm, rig, top):
    cpuacct = rig.new_cgroup(1)
    (rig.dir / "cpuacct").symlink_to(cpuacct)
    slurm.configure(CONF + "JobAcctGatherType=jobacct_gather/cgroup\n", rig.dir)
    for job_id in ["7", "8"]:
        slurm.hook("prolog", job_id)
        slurm.step(job_id, rig.burn(0.2, job_id),
                   cpuacct / top / f"uid_{pwd.getpwnam(ALICE).pw_uid}/job_{job_id}")
        rig.assert_measured(slurm.end(job_id), job_id)
        wait_until(lambda: not list(cpuacct.rglob("uid_*")), "the user's cgroups have gone")
    assert folders_in(cpuacct) == [cpuacct / top]


@pytest.mark.parametrize("name", ["job_7", "s21DMASK839700"])
def test_a_cgroup_may_be_named_by_the_runs_sluid(slurm, rig, scope, name):
    slurm.hook("prolog", "7", SLURM_JOB_SLUID="s21DMASK839700")
    slurm.step("7", rig.burn(0.2), scope / name)
    rig.assert_measured(slurm.end("7"))
    wait_until(lambda: not folders_in(scope), "both cgroups have gone")


def test_hooks_that_run_in_the_job_pin_nothing(slurm, rig, scope):
    extern = scope / "sOTHER/step_extern"
    extern.mkdir(parents=True)
    slurm.hook("prolog", "7", within=extern)
    assert rig.our_cgroups() == []
    slurm.step("7", rig.burn(0.3), extern.parent)
    rig.assert_measured(slurm.end("7", within=extern), slack=1)  # The hooks count too.


def test_a_cgroup_that_was_foreseen_wrongly_gives_no_zero(slurm, rig, scope):
    slurm.hook("prolog", "7")
    slurm.step("7", rig.burn(0.1), scope / "unforeseen")
    slurm.hook("epilog", "7")
    wait_until(lambda: "job 7 gets no record" in rig.log(), "the run is closed")
    assert slurm.records("7") == []


def test_a_task_in_an_unforeseen_cgroup_of_slurms_stays_there_and_counts(slurm, rig):
    slurm.start_service()
    job = rig.cgroup / "elsewhere/job_7"
    slurm.hook("prolog", "7")
    assert "/job_7/step_0\n" in slurm.step("7", f"{rig.burn(0.2)}; {WHERE}", job)
    record = slurm.end("7")
    rig.assert_measured(record)
    assert "gaps" not in record
    wait_until(lambda: not job.exists(), "the job's cgroup has gone")


def test_a_requeued_job_does_not_inherit_a_count_or_lose_its_pin(slurm, rig, scope):
    slurm.hook("prolog", "7")
    slurm.step("7", rig.burn(0.3, "first"), scope / "job_7")
    slurm.hook("prolog", "7", SLURM_JOB_RESTART_COUNT=1)  # The first run's Epilog never came.
    first = wait_until(lambda: slurm.records("7"), "the first run is closed")
    slurm.step("7", rig.burn(0.2), scope / "job_7")
    rig.assert_measured(slurm.end("7"))
    rig.assert_measured(first[0], "first")
    assert first[0]["closed_by"] == "next_run"
    wait_until(lambda: not folders_in(scope), "the job's cgroup has gone")


def test_a_prolog_that_runs_twice_opens_one_run(slurm, rig, scope):
    slurm.hook("prolog", "7")
    slurm.hook("prolog", "7")
    slurm.step("7", rig.burn(0.1), scope / "job_7")
    assert "gaps" not in slurm.end("7") and len(slurm.records("7")) == 1


def test_a_cgroup_that_a_step_is_about_to_use_is_not_removed(slurm, scope):
    slurm.hook("prolog", "7", SLURM_NODELIST="c[0-1]")
    (scope / "job_7/step_0").mkdir()
    slurm.end("7")
    wait_until(lambda: folders_in(scope) == [scope / "job_7", scope / "job_7/step_0"], "unpinned")


def test_an_idle_job_keeps_its_node_until_slurmctld_has_forgotten_it(slurm, rig, scope):
    rig.configure(epilogue_wait_s=0)
    slurm.answer_squeue("echo 7")
    slurm.hook("prolog", "7")
    slurm.step("7", rig.burn(0.1), scope / "job_7")
    for answer in ["echo 77; echo 7", "echo 'Unable to contact slurm controller'; exit 1"]:
        slurm.answer_squeue(answer)
        slurm.node("sample")
        assert slurm.records("7") == []
    slurm.answer_squeue("echo 77")
    slurm.node("sample")
    [record] = slurm.records("7")
    rig.assert_measured(record)
    assert record["gaps"] == ["no_epilogue"] and folders_in(scope) == []


def test_damaged_state_leaves_no_pin(slurm, rig, scope):
    slurm.hook("prolog", "7")
    slurm.step("7", rig.burn(0.1), scope / "job_7")
    slurm.node("sample")
    next(rig.state_dir.glob("boot-*/open/*")).write_text("{")
    record = slurm.end("7")
    rig.assert_measured(record)
    assert "state_damaged" in record["gaps"]
    wait_until(lambda: not folders_in(scope), "the job's cgroup has gone")


def test_a_login_that_slurm_has_adopted_is_left_where_it_is(slurm, rig, scope):
    slurm.hook("prolog", "7")
    for job in ["job_7", "job_6"]:  # The other began before jobmeter was installed.
        extern = scope / job / "step_extern"
        extern.mkdir(parents=True)
        login = f"echo $$ > {extern}/cgroup.procs; {rig.program} --config {rig.config_file} " \
                f"ssh-session {ALICE} c2; {WHERE}"
        assert f"/{job}/step_extern\n" in slurm.run(["sh", "-c", login])


def test_without_slurms_cgroups_the_task_prolog_leads_into_ours(slurm, rig):
    slurm.start_service()
    for job_id in ["7", "8"]:
        slurm.hook("prolog", job_id)
    # As in a heterogeneous job, the task has another part's id.
    where = slurm.step("8", f"{as_daemon(rig.burn(0.3))}; {WHERE}", says="7")
    record = slurm.end("8")
    assert "/slurmd/jobmeter-job-8@" in where and "gaps" not in record
    rig.assert_measured(record)
    assert record["cpus_allowed"]


def test_a_missing_task_prolog_or_flag_is_a_gap(slurm, rig):
    slurm.start_service()
    slurm.hook("prolog", "7", SLURM_NODELIST="c1")
    slurm.step("7", rig.burn(0.1))
    slurm.configure(CONF.replace("PrologFlags=Alloc", ""))
    assert slurm.end("7")["gaps"] == ["no_task_route"]
    slurm.hook("prolog", "8", SLURM_NODELIST="c[0-1]")
    assert slurm.end("8")["gaps"] == ["no_ssh_route", "no_task_route"]


@pytest.mark.parametrize("fault", [
    "rm /usr/local/sbin/jobmeter-*",
    "echo 'kill -SEGV $$' | tee /usr/local/sbin/jobmeter-*",
    "echo nonsense >> {config}",
    "touch {state}",
])
def test_no_fault_fails_a_hook_or_a_task(slurm, rig, fault):
    slurm.run(["bash", "-c", fault.format(config=rig.config_file, state=rig.state_dir)])
    slurm.hook("prolog", "7")
    assert slurm.step("7", "echo $?") == "0\n"
    slurm.hook("epilog", "7")
    assert slurm.records("7") == []


@pytest.mark.parametrize("variables", [
    {"SLURM_JOB_ID": ""}, {"SLURM_JOB_ID": "../7"}, {"SLURM_JOB_SLUID": ".."}])
def test_a_prolog_with_unusable_variables_makes_nothing(slurm, rig, scope, variables):
    slurm.hook("prolog", "7", **variables)
    wait_until(lambda: next(iter(variables)) in rig.log(), "the cause is logged")
    assert folders_in(scope) == []


def problems(slurm):
    process = slurm.start(["/usr/local/sbin/jobmeter-node", "--config", slurm.rig.config_file,
                           "doctor"])
    return [line[21:] for line in process.communicate()[0].splitlines()
            if line.startswith("PROBLEM") and "route" in line]


def test_doctor_checks_slurm_conf(slurm):
    assert problems(slurm) == []
    slurm.configure(f"Prolog={SCRIPTS}/prolog\nPrologEpilogTimeout=2\n")
    found = problems(slurm)
    assert len(found) == 4
    for problem, cause in zip(found, ["Epilog", "by ssh alone", "drained", "TaskProlog"]):
        assert cause in problem
    slurm.configure(CONF + TASK_PROLOG)
    slurm.run(["chmod", "700", SCRIPTS])
    assert "their tasks fail" in problems(slurm)[0]


def test_doctor_asks_for_no_task_prolog_where_slurm_counts(slurm, scope):
    assert problems(slurm) == []


def test_uninstall_leaves_a_running_job_its_scripts_and_no_pin(slurm, rig, scope):
    slurm.hook("prolog", "7")
    step = slurm.start_step("7", "echo started; cat", scope / "job_7", stdin=subprocess.PIPE)
    assert step.stdout.readline() == "started\n"
    assert "Scripts that do nothing stay" in slurm.node("uninstall")
    step.communicate()
    slurm.hook("epilog", "7")
    assert (step.returncode, folders_in(scope), slurm.records("7")) == (0, [], [])


def test_scripts_stay_for_a_slurmd_that_may_not_have_read_its_config_again(slurm):
    slurm.configure("ClusterName=c\n")
    slurm.node("uninstall")
    slurm.hook("prolog", "7")
    assert "slurm-prolog" not in slurm.run(["cat", f"{SCRIPTS}/prolog"])
