"""`reconcile --sacct`, against a stand-in for sacct."""

import json
import sys
import time
from pathlib import Path

import pytest
from slurm_rows import job, node_record

DAY_S = 86400
NOW = int(time.time())


def date(days_ago):
    return time.strftime("%Y-%m-%d", time.gmtime(NOW - days_ago * DAY_S))


class Sacct:
    def __init__(self, site):
        self.site = site
        script = Path(__file__).with_name("stand_in_sacct.py")
        program = site.write("bin/sacct", f'#!/bin/sh\nexec {sys.executable} {script} "$@"\n')
        program.chmod(0o755)
        site.environment.update(PATH=f"{program.parent}:/usr/bin:/bin",
                                STAND_IN_FOLDER=str(site.folder))

    def has(self, *jobs, down_from=None):
        self.site.write("jobs.json", json.dumps({"jobs": jobs, "down_from": down_from}))
        self.site.write("calls.jsonl", "")

    def calls(self):
        """Those for all the jobs of a window."""
        calls = [json.loads(line) for line in (self.site.folder / "calls.jsonl").open()]
        return [call for call in calls if "jobs" not in call]


@pytest.fixture
def sacct(site):
    return Sacct(site)


def job_ids(site):
    return [int(number) for number, in site.query("SELECT job_id FROM runs ORDER BY 1")]


def test_it_asks_for_a_day_at_a_time_with_a_new_delimiter(site, sacct):
    forged = "x\n9|9|elm|wren|owls|birds|main|normal|1|1|1|2|1"
    sacct.has(job(1, NOW - 9 * DAY_S), job(2, NOW - 2 * DAY_S, JobName=forged))
    site.run("reconcile", "--sacct", "--since", date(3))
    assert site.query("SELECT cluster, job_id, job_name, flags, file FROM runs") == [
        ("elm", "2", forged, "", "sacct")]
    calls = sacct.calls()
    assert all(0 < call["end"] - call["begin"] <= DAY_S for call in calls)
    assert [call["begin"] for call in calls[1:]] == [call["end"] for call in calls[:-1]]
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
    (site.folder / "bin/sh").symlink_to("/bin/sh")
    site.environment["PATH"] = str(site.folder / "bin")
    assert "sacct: not found" in site.run("reconcile", "--sacct", status=1).stderr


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


def test_forgetting_sacct_starts_over(site, sacct):
    sacct.has(job(1, NOW - DAY_S))
    site.run("reconcile", "--sacct", "--since", date(2))
    site.run("forget", "--file", "sacct")
    assert job_ids(site) == []
    site.run("reconcile", "--sacct", "--since", date(2), "--cluster", "other")
    assert site.query("SELECT cluster FROM runs") == [("other",)]


@pytest.mark.parametrize("arguments, message", [
    (["--sacct", "--since", "soon"], "takes a past date"),
    (["--sacct", "--since", "2099-01-01"], "takes a past date"),
    (["--since", "2024-01-01", "-"], "--since goes with --sacct"),
])
def test_wrong_usage_is_named(site, sacct, arguments, message):
    assert message in site.run("reconcile", *arguments, status=2).stderr
