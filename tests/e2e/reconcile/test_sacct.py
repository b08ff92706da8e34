"""`reconcile --sacct`, against a stand-in for sacct."""

import os
import shutil
import subprocess

import pytest
from sacct_rig import DAY_S, NOW, Sacct, date
from slurm_rows import export, job, node_record

THIS_MONTH = date(0)[:7]
RUNNING = {"End": "Unknown", "State": "RUNNING"}


@pytest.fixture
def sacct(site):
    return Sacct(site)


def refusal_to_close(site):
    site.run("rate set", "--from", "2020", "--core-hour", "1", "--currency", "EUR")
    warnings = site.run("close", "--month", THIS_MONTH, status=1, stdin=subprocess.DEVNULL).stderr
    assert "nothing was closed" in warnings
    return warnings


def assert_closes(site):
    site.run("rate set", "--from", "2020", "--core-hour", "1", "--currency", "EUR")
    site.run("close", "--month", THIS_MONTH, stdin=subprocess.DEVNULL)


def job_ids(site):
    return [int(number) for number, in site.query("SELECT job_id FROM runs ORDER BY job_id + 0")]


def test_it_asks_for_a_day_at_a_time_with_a_new_delimiter(site, sacct):
    forged = "x\n9|9|elm|wren|owls|birds|main|normal|1|1|1|2|1"
    sacct.has(job(1, NOW - 9 * DAY_S), job(2, NOW - 2 * DAY_S, JobName=forged))
    site.run("reconcile", "--sacct", "--since", date(3))
    assert site.query("SELECT cluster, job_id, job_name, flags, file FROM runs") == [
        ("elm", "2", forged, "", "sacct")]
    calls = sacct.calls()
    assert all(0 < call["end"] - call["begin"] <= DAY_S for call in calls)
    assert [call["begin"] + 1 for call in calls[1:]] == [call["end"] for call in calls[:-1]]
    assert len({call["delimiter"] for call in calls}) == len(calls) >= 4

    site.run("reconcile", "--sacct", "--since", date(10))
    assert job_ids(site) == [1, 2]


def test_a_job_longer_than_a_window_has_the_cpu_time_of_all_its_steps(site, sacct):
    sacct.has(job(1, NOW - 9 * DAY_S, End=NOW - DAY_S, ElapsedRaw=8 * DAY_S))
    site.run("reconcile", "--sacct", "--since", date(3))
    assert site.query("SELECT logged_cput_s, flags FROM runs") == [(5400, "")]


def test_a_running_job_becomes_a_run_and_a_late_one_is_found(site, sacct):
    sacct.has(job(1, NOW - 4000, End="Unknown", State="RUNNING"))
    site.run("reconcile", "--sacct", "--since", date(4))
    assert (site.query("SELECT job_id FROM running"), job_ids(site)) == ([("1",)], [])
    sacct.has(job(1, NOW - 4000), job(2, NOW - 3 * DAY_S))
    site.run("reconcile", "--sacct")
    assert (site.query("SELECT job_id FROM running"), job_ids(site)) == ([], [1, 2])


def test_a_busy_cluster_is_asked_for_less_but_swept_once_a_day(site, sacct):
    recent = [job(number, NOW - 8000 + number) for number in range(10, 2100)]
    sacct.has(*recent)
    site.run("reconcile", "--sacct", "--since", date(4))
    sacct.has(*recent, job(1, NOW - 3 * DAY_S))
    site.run("reconcile", "--sacct")
    assert len(sacct.calls()) == 1
    site.query("UPDATE export_cursor SET swept_at = swept_at - ?", DAY_S)
    site.run("reconcile", "--sacct")
    assert job_ids(site)[0] == 1


def test_an_outage_fails_the_reconcile_and_loses_nothing(site, sacct):
    jobs = job(1, NOW - 11 * DAY_S), job(2, NOW - 9 * DAY_S + 7200)
    sacct.has(*jobs, down_from=NOW - 9 * DAY_S - 3600)
    failed = site.run("reconcile", "--sacct", "--since", date(12), status=1)
    assert "Connection refused; the next reconcile goes on from here" in failed.stderr
    assert "Connection refused" in site.run("report").stderr
    sacct.has(*jobs)
    site.run("reconcile", "--sacct")
    assert job_ids(site) == [1, 2]
    assert "refused" not in site.run("report").stderr


def test_since_is_remembered_when_the_first_call_fails(site, sacct):
    sacct.has(down_from=0)
    site.run("reconcile", "--sacct", "--since", date(2), status=1)
    assert site.query("SELECT * FROM runs") == []
    sacct.has(job(1, NOW - DAY_S), job(2, NOW - 5 * DAY_S))
    site.run("reconcile", "--sacct")
    assert job_ids(site) == [1]


def test_a_machine_without_sacct_says_so(site):
    site.write("bin/empty", "")
    site.environment["PATH"] = str(site.folder / "bin")
    message = site.run("reconcile", "--sacct", status=1).stderr
    assert "sacct: No such file" in message and "sacct-folder" in message


def test_the_config_names_a_folder_that_the_timers_path_lacks(site, sacct):
    sacct.has(job(1, NOW - DAY_S))
    site.environment["PATH"] = "/nowhere"
    config = site.write("conf", f"sacct-folder = {site.folder}/bin\n[cluster.a]\nsacct = yes\n")
    site.run("reconcile", "--config", config, "--since", date(2))
    assert job_ids(site) == [1]


@pytest.mark.skipif(os.geteuid() != 0, reason="mounting over /opt takes root")
@pytest.mark.parametrize("folders, is_found", [
    (["slurm"], True), (["slurm-24.05"], True), (["slurm/23.11", "slurm/current"], True),
    (["slurm/23.11", "slurm/24.05"], False)])
def test_slurm_is_found_under_opt_unless_there_are_several(site, sacct, folders, is_found):
    sacct.has(job(1, NOW - DAY_S))
    for folder in folders:
        shutil.copytree(site.folder / "bin", site.folder / "opt" / folder / "bin")
    result = subprocess.run(
        ["unshare", "--mount", "sh", "-c", 'mount --bind "$0" /opt && PATH=/nowhere exec "$@"',
         site.folder / "opt", *site.command("reconcile", "--sacct", "--since", date(2))],
        env=site.environment, capture_output=True, text=True)
    assert (job_ids(site), "sacct-folder" in result.stderr) == ([1] * is_found, not is_found)


def test_the_timer_needs_only_the_config_file(site, sacct, torque_log):
    start = NOW - 2 * DAY_S
    sacct.has(job(1, start), job(2, start, Cluster="ash"))
    records = site.write("records/n1/day.jsonl", node_record(1, start=start)).parents[1]
    config = site.write("conf", f"""cluster = oak
        logs = {torque_log}
        [cluster.new]
        sacct = yes
        records = {records}
        [cluster.far]
        sacct = yes
        sacct-cluster = ash""")
    site.run("reconcile", "--config", config, "--since", date(3))
    site.run("reconcile", "--config", config)
    assert site.query("SELECT cluster, job_id, cput_source FROM runs WHERE cluster <> 'oak' "
                      "ORDER BY 1") == [("far", "2", "logged"), ("new", "1", "measured")]
    assert site.query("SELECT count(*) > 0 FROM runs WHERE cluster = 'oak'") == [(1,)]


def test_records_wait_until_sacct_has_named_their_cluster(site, sacct):
    start = NOW - DAY_S
    records = site.write("records/n1/day.jsonl", node_record(1, start=start)).parents[1]
    config = site.write("conf", f"sacct = yes\nrecords = {records}\n")
    sacct.has(down_from=0)
    site.run("reconcile", "--config", config, "--since", date(2), status=1)
    sacct.has(job(1, start))
    site.run("reconcile", "--config", config)
    assert site.query("SELECT cluster, cput_s FROM runs") == [("elm", 7000)]


def test_forgetting_sacct_needs_yes_and_then_asks_from_the_same_first_day(site, sacct):
    sacct.has(job(1, NOW - 9 * DAY_S), job(2, NOW - 2 * DAY_S), job(3, NOW - DAY_S))
    site.run("reconcile", "--sacct", "--since", date(3))
    refusal = site.run("forget", "--file", "sacct", status=1).stderr
    assert "2 runs cannot be read again, as slurmdbd may have purged" in refusal
    assert job_ids(site) == [2, 3]
    site.run("forget", "--file", "sacct", "--yes")
    assert job_ids(site) == []
    site.run("reconcile", "--sacct")
    assert job_ids(site) == [2, 3]


def test_forgetting_sacct_starts_over_with_another_day_and_name(site, sacct):
    sacct.has(job(1, NOW - 4 * DAY_S), job(2, NOW - DAY_S))
    site.run("reconcile", "--sacct", "--since", date(5))
    site.run("forget", "--file", "sacct", "--yes")
    site.run("reconcile", "--sacct", "--since", date(2), "--cluster", "other")
    assert site.query("SELECT cluster, job_id FROM runs") == [("other", "2")]


def test_a_job_that_was_held_while_it_ran_is_found(site, sacct):
    sacct.has(job(1, NOW - DAY_S, Eligible="Unknown"))
    site.run("reconcile", "--sacct", "--since", date(2))
    assert job_ids(site) == [1]


def test_a_job_of_no_length_on_a_windows_edge_is_found(site, sacct):
    midnight = NOW // DAY_S * DAY_S - 2 * DAY_S
    starts = [midnight, *range(midnight + DAY_S - 3, midnight + DAY_S + 2)]
    sacct.has(*(job(number, start, End=start, ElapsedRaw=0) for number, start in enumerate(starts)))
    site.run("reconcile", "--sacct", "--since", date(2))
    assert job_ids(site) == list(range(len(starts)))


def test_a_federation_answers_for_the_local_cluster_alone(site, sacct):
    sacct.has(job(1, NOW - DAY_S, Cluster="ash"), job(2, NOW - DAY_S), federated=True)
    site.run("reconcile", "--sacct", "--since", date(2), "--cluster", "elm")
    assert job_ids(site) == [2]


@pytest.mark.parametrize("fault, cause", [
    ("empty", "printed nothing"), ("cut", "cut short"), ("usage", "other than its accounting"),
    ("alarm", "no answer in 15 minutes"), ("lost", "DBD_GET_JOBS_COND failure")])
def test_an_answer_that_is_not_whole_counts_for_nothing(site, sacct, fault, cause):
    sacct.has(job(1, NOW - 9 * DAY_S), fault=fault)
    assert cause in site.run("reconcile", "--sacct", "--since", date(9), status=1).stderr
    assert cause in refusal_to_close(site)
    sacct.has(job(1, NOW - 9 * DAY_S + 1))
    site.run("reconcile", "--sacct")
    assert job_ids(site) == [1]
    assert_closes(site)


@pytest.mark.skipif(os.geteuid() != 0, reason="mounting a small folder takes root")
def test_a_full_disk_cuts_no_answer_short(site, sacct):
    sacct.has(*(job(number, NOW - DAY_S) for number in range(100)))
    small = site.write("small/empty", "").parent
    result = subprocess.run(
        ["unshare", "--mount", "sh", "-c", 'mount -t tmpfs -o size=8k none "$TMPDIR" && exec "$@"',
         "sh", *site.command("reconcile", "--sacct", "--since", date(2))],
        env={**site.environment, "TMPDIR": str(small)}, capture_output=True, text=True)
    assert (result.returncode, "No space left" in result.stderr) == (1, True)
    site.run("reconcile", "--sacct")
    assert len(job_ids(site)) == 100


@pytest.mark.parametrize("fault", ["noisy", "old"])
def test_a_grumble_about_slurm_conf_or_a_newer_field_stops_nothing(site, sacct, fault):
    sacct.has(job(1, NOW - DAY_S), fault=fault)
    site.run("reconcile", "--sacct", "--since", date(2))
    assert job_ids(site) == [1]


@pytest.mark.parametrize("next_run", [[], [job(1, NOW - 600, **RUNNING)]])
def test_an_end_behind_the_overlap_is_asked_for_by_id(site, sacct, next_run):
    """A job that is killed or requeued while suspended gets the time of its suspension as End."""
    start = NOW - 9 * DAY_S
    sacct.has(job(1, start, End="Unknown", State="SUSPENDED", Timelimit="UNLIMITED"))
    site.run("reconcile", "--sacct", "--since", date(1))
    site.query("UPDATE export_cursor SET asked_from = asked_from - ?", 9 * DAY_S)
    sacct.has(job(1, start, State="CANCELLED"), *next_run)
    site.run("reconcile", "--sacct")
    assert site.query("SELECT start_time, core_s FROM runs") == [(start, 7200)]
    assert len(site.query("SELECT * FROM running")) == len(next_run)


def test_a_job_that_fell_overdue_stops_a_close(site, sacct):
    sacct.has(job(1, NOW - DAY_S), job(2, NOW - DAY_S, **RUNNING), job(3, NOW - 60, **RUNNING))
    site.run("reconcile", "--sacct", "--since", date(2))
    assert "1 job whose time limit has run out, so nothing is billed for it: 2\n" in (
        refusal_to_close(site))
    site.run("close", "--month", THIS_MONTH, "--yes")


@pytest.mark.parametrize("state", ["COMPLETED", "REQUEUED"])
def test_a_rejected_row_stops_a_close_until_a_later_answer_mends_it(site, sacct, state):
    first, second = job(1, NOW - 4 * 3600, State=state), job(1, NOW - 2 * 3600)
    sacct.has({**first, "ElapsedRaw": "INVALID"}, second)
    for _ in range(3):
        site.run("reconcile", "--sacct", "--since", date(2))
    assert site.query("SELECT count(*) FROM odd_lines WHERE text NOT LIKE '1.batch%'") == [(1,)]
    assert "end of 1 job was rejected (see `jobmeter rejects`): 1\n" in refusal_to_close(site)
    sacct.has(first, second)
    site.run("reconcile", "--sacct", "--since", date(2))
    assert site.query("SELECT count(*) FROM odd_lines") == [(0,)]
    site.run("close", "--month", THIS_MONTH, stdin=subprocess.DEVNULL)


def test_a_close_waits_for_the_days_not_yet_asked_for(site, sacct):
    sacct.has(job(1, NOW - 2 * DAY_S))
    site.run("reconcile", "--sacct", "--since", date(3))
    site.query("UPDATE export_cursor SET asked_until = asked_until - ?", DAY_S)
    assert "sacct has answered only up to" in refusal_to_close(site)


@pytest.mark.parametrize("slurms_too", [False, True])
def test_a_clock_that_was_ahead_skips_no_day(site, sacct, slurms_too):
    jobs = [job(days, NOW - days * DAY_S) for days in (9, 10)]
    sacct.has(jobs[1])
    site.run("reconcile", "--sacct", "--since", date(10))
    ahead = NOW + 20 * DAY_S
    site.query("UPDATE export_cursor SET asked_until = ?1, swept_at = ?1, "
               "heard_until = iif(?2, ?1, heard_until)", ahead, slurms_too)
    sacct.has(*jobs)
    site.run("reconcile", "--sacct")
    assert job_ids(site) == [9, 10]


def test_a_mistyped_cluster_stops_a_close_until_it_is_mended(site, sacct):
    sacct.has(job(1, NOW - DAY_S))
    asking = "reconcile", "--sacct", "--since", date(2), "--sacct-cluster"
    assert "no cluster 'elmm'; it has ash, elm" in site.run(*asking, "elmm", status=1).stderr
    assert "no cluster 'elmm'" in refusal_to_close(site)
    site.run(*asking, "elm")
    assert_closes(site)


def test_sinfo_tells_the_threads_to_a_core_and_is_not_needed(site, sacct):
    sacct.has(job(1, NOW - DAY_S, TotalCPU="00:30:00"))
    asking = "reconcile", "--sacct", "--since", date(2)
    sacct.program("sinfo", "echo 'Unable to contact slurm controller' >&2; exit 1")
    assert "sinfo: it ended with status 1: Unable" in site.run(*asking).stderr
    assert site.query("SELECT threads_per_core FROM runs") == [(None,)]
    Sacct(site)
    site.run(*asking)
    assert site.query("SELECT threads_per_core FROM runs") == [(2,)]


def test_without_sacctmgr_it_warns_and_goes_on(site, sacct):
    sacct.has(job(1, NOW - DAY_S))
    (site.folder / "bin/sacctmgr").unlink()
    result = site.run("reconcile", "--sacct", "--since", date(2), "--sacct-cluster", "elm")
    assert "not certain that sacct gives every job" in result.stderr and job_ids(site) == [1]


def test_hidden_jobs_fail_the_reconcile_and_are_asked_for_again(site, sacct):
    def reconcile(*arguments):
        as_nobody = ["unshare", "--map-user=65534"] if os.geteuid() == 0 else []
        return subprocess.run([*as_nobody, *site.command("reconcile", "--sacct", *arguments)],
                              env=site.environment, capture_output=True, text=True)
    sacct.has(job(2, NOW - DAY_S))
    assert reconcile("--since", date(10)).returncode == 0
    sacct.has(private_data="jobs,usage")
    refused = reconcile()
    assert refused.returncode == 1 and "AdminLevel=Operator" in refused.stderr
    assert "PrivateData=jobs" in refusal_to_close(site)
    sacct.has(job(1, NOW - 9 * DAY_S), private_data="jobs", admin_level="Operator")
    assert reconcile().returncode == 0
    assert job_ids(site) == [1, 2]


def test_slurmdbds_latest_word_stands_but_lowers_no_figure(site, sacct):
    start = NOW - DAY_S
    site.run("reconcile", site.write("saved", export(job(1, start, Account="saved"))))
    for account, cpu in [("first", "01:30:00"), ("second", "00:00.001"), ("first", "00:00:00")]:
        sacct.has(job(1, start, Account=account, TotalCPU=cpu))
        assert "differs" not in site.run("reconcile", "--sacct", "--since", date(2)).stderr
        site.run("reconcile", "--rescan", site.folder / "saved")
        assert site.query("SELECT account, cput_s, flags FROM runs") == [(account, 5400, "")]
    sacct.has()
    site.run("reconcile", "--sacct", "--since", date(2))
    assert job_ids(site) == [1]


def test_a_start_that_slurmdbd_has_moved_is_the_same_run(site, sacct):
    start = NOW - DAY_S
    for moved_s in (0, 100, 0):
        sacct.has(job(1, start, Start=start + moved_s, ElapsedRaw=3600 - moved_s))
        site.run("reconcile", "--sacct", "--since", date(2))
        assert site.query("SELECT walltime_s, flags FROM runs") == [(3600 - moved_s, "")]


@pytest.mark.parametrize("arguments, message", [
    (["--sacct", "--since", "soon"], "takes a past date"),
    (["--sacct", "--since", "2099-01-01"], "takes a past date"),
    (["--since", "2024-01-01", "-"], "--since goes with --sacct"),
])
def test_wrong_usage_is_named(site, sacct, arguments, message):
    assert message in site.run("reconcile", *arguments, status=2).stderr
