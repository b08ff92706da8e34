"""A view gives what the command gives, as both rest on one rule, with or without rates."""

import time

import pytest
from billing_site import HOUR

WHOLE = "Resource_List.place=excl"


def wasted_core_hours(site):
    in_view = {job: int(seconds) / HOUR for job, seconds
               in site.sql("SELECT job_id, idle_core_s FROM wasteful_runs")}
    assert in_view == {row["job_id"]: row["idle_core_hours"] for row in site.json("report waste")}
    site.run("verify")
    return in_view


@pytest.mark.parametrize("rate", ["", "--cpu-hour 1", "--core-hour 1"])
def test_waste_follows_each_change_to_a_nodes_size(site, rate):
    site.job(hosts="n2/0", extra=WHOLE)
    site.reconcile()
    if rate:
        site.run("rate set --from 2024 " + rate)
    assert wasted_core_hours(site) == {}

    site.record(site.job("2024-05-01 10", hosts="n2/0"), HOUR, "n2", node_slots=8)
    site.reconcile()
    assert wasted_core_hours(site) == {"1.oak": 7}
    site.run("node-size import", site.write("nodes.csv", "host,cores\nn2.example.org,64\n"))
    assert wasted_core_hours(site) == {"1.oak": 63}
    site.run("node-size import", site.write("nodes.csv", "host,cores\nn3,64\n"))
    assert wasted_core_hours(site) == {"1.oak": 7}
    site.run("forget --yes --file", site.folder / "records/2.jsonl")
    assert wasted_core_hours(site) == {}


def test_verify_notices_waste_that_does_not_follow_from_the_run(site):
    site.job(hosts="n1/0-7")
    site.reconcile()
    site.sql("UPDATE charge SET idle_core_s = 1", True)
    assert "differs from a fresh one" in site.run("verify", status=1).stdout


def test_a_site_without_rates_has_each_runs_payer_and_no_cost(site):
    site.job(account="physics")
    site.job(extra="project=optics")
    site.job(extra="project=_pbs_project_default")
    site.job(group="-default-")
    site.reconcile()
    assert site.sql("SELECT payer, status, cost FROM charges ORDER BY job_id") == [
        [payer, "unpriced", ""] for payer in ("physics", "optics", "owls", "wren")]
    assert {row["payer"] for row in site.json("report --by payer")} == {
        "physics", "optics", "owls", "wren"}
    assert site.sql("SELECT count(DISTINCT payer), count(amount_minor) FROM invoice_lines") == [
        ["4", "0"]]
    assert "`jobmeter rate set` starts billing" in site.run("statement", status=1).stderr


@pytest.mark.parametrize("seconds, days", [(0, 1), (14 * HOUR, 2), (30 * HOUR, 2),
                                           (1098 * 24 * HOUR, 1099), (1098 * 24 * HOUR + 1, 1)])
def test_a_run_is_spread_over_the_same_days_in_the_view_and_the_report(site, seconds, days):
    site.job("2021-03-04 10", seconds)
    site.reconcile()
    in_view = site.sql("SELECT date, core_hours FROM daily_usage ORDER BY date")
    report = site.csv("report --by day")
    assert len(in_view) == days
    assert [day for day, _ in in_view] == [row["day"] for row in report]
    assert [float(hours or 0) for _, hours in in_view] == pytest.approx(
        [float(row["core_hours"] or 0) for row in report], abs=1e-5)


@pytest.mark.parametrize("early_s, counted", [(900, True), (901, False)])
def test_a_running_job_has_the_same_records_in_the_view_and_the_command(site, early_s, counted):
    job = site.job(time.strftime("%Y-%m-%d %H", time.gmtime(time.time() - 2 * HOUR)), kind="S",
                   job_id="7.oak")
    site.record(job, 60, closed_by="running", opened_ms=job["opened_ms"] - early_s * 1000)
    site.reconcile()
    assert site.sql("SELECT measured_node_count FROM running") == [[str(int(counted))]]
    assert len(site.json("job 7")[-1]["nodes"]) == counted
