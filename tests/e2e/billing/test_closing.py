"""Decisions, closed months and adjustments."""

import os
import pty
import re
import subprocess
import time

import pytest
from billing_site import HOUR


def march(site):
    return [site.run("invoice --month 2024-03 --detail --format", form).stdout
            for form in ("table", "csv", "json", "html")]


def test_late_logs_records_rates_and_rules_become_adjustments_that_name_their_runs(closed):
    before = march(closed)
    closed.job("2024-03-20 10")
    closed.reconcile()
    assert [(row["description"], row["amount"]) for row in closed.lines_of("adjustment", "2024-04")
            ] == [("Adjustment for 2024-03: 2.oak", "2.00")]
    closed.record(closed.first_job, 4 * HOUR)
    closed.reconcile()
    assert closed.totals("2024-04") == {"owls": "8.00"}
    assert [(run["job_id"], run["status"], run["cost"]) for run in
            closed.csv("invoice --month 2024-04 --detail")] == [
        ("1.oak", "reversed", "-2.000000"), ("1.oak", "billed", "8.000000"),
        ("2.oak", "billed", "2.000000")]

    closed.run("close --month 2024-04")
    assert closed.totals("2024-05") == {}
    closed.run("rate set --from 2024 --cpu-hour 1")
    assert closed.totals("2024-05") == {"owls": "-5.00"}
    closed.run("payer set --payer physics --user wren")
    assert closed.totals("2024-05") == {"owls": "-10.00", "physics": "5.00"}
    assert closed.totals("2024-04") == {"owls": "8.00"}
    assert march(closed) == before
    closed.run("verify")


def test_a_waived_adjustment_stays_away_and_never_becomes_a_refund(closed):
    closed.run("rate set --from 2024 --cpu-hour 5")
    waive = "waive --adjustment 2024-03 --payer owls --reason late"
    closed.run(waive)
    assert closed.totals("2024-04") == {"owls": "0.00"}
    assert "no open adjustment" in closed.run(waive, status=1).stderr
    closed.run("close --month 2024-04")
    closed.reconcile("--rescan")
    assert closed.totals("2024-05") == {}
    for price, total in (("6", "1.00"), ("2", "0.00"), ("1", "-1.00")):
        closed.run("rate set --from 2024 --cpu-hour", price)
        assert closed.totals("2024-05") == {"owls": total}
    closed.run("verify")


def test_closing_freezes_estimates(site):
    site.job(cput=0)
    site.reconcile()
    site.run("rate set --from 2024 --cpu-hour 1 --bill-estimates")
    site.run("close --month 2024-03")
    for _ in range(30):
        site.job("2024-04-01 10", cput=HOUR // 2)
    site.reconcile()
    assert site.totals() == {"owls": "1.00"}
    assert site.lines_of("adjustment", "2024-04") == []


def test_close_warns_first(site):
    site.job("2024-03-01 10")
    site.job("2024-03-04 10", extra="user=lark")
    site.record(site.job("2024-04-02 10", logged=False), 1, opened_ms=1711900000000)
    site.write("logs/20240331", "03/31/2024 10:00:00;Q;9.oak;queue=main\n")
    site.reconcile()
    site.run("rate set --from 2024-03-02 --core-hour 1")
    warnings = site.run("close --month 2024-03 --strict", status=1).stderr
    for expected in ("no log was read for 2024-03-02 to 2024-03-03, 2024-03-05 to 2024-03-30\n",
                     "only 0% of the core hours was measured", "1 run held", "1 run unpriced"):
        assert expected in warnings
    site.run("close --month 2024-03 --dry-run")
    assert "has not begun" in site.run("close --month 2924-03", status=1).stderr
    assert site.json("decisions") == []
    assert "not over yet" in site.run("close --month", time.strftime("%Y-%m", time.gmtime())).stderr
    assert site.sql("SELECT month, status FROM invoices")[0] == ["2024-03", "closed"]


@pytest.mark.parametrize("answer, status", [(b"\n", 1), (b"y\n", 0)])
def test_on_a_terminal_close_asks_after_its_warnings(site, answer, status):
    site.job()
    site.reconcile()
    keyboard, terminal = pty.openpty()
    os.write(keyboard, answer)
    result = subprocess.run(site.command("close --month 2024-03"), stdin=terminal, stderr=terminal,
                            stdout=subprocess.DEVNULL, env=site.environment, timeout=60)
    os.close(keyboard)
    os.close(terminal)
    assert (result.returncode, len(site.json("decisions"))) == (status, 1 - status)


def test_decisions_are_signed_and_survive_reconciling_again(site):
    site.job(account="x user=lark")
    site.job(seconds=2 * HOUR)
    site.record(site.job(logged=False), HOUR)
    site.reconcile()
    site.run("rate set --from 2024 --core-hour 1")
    assert [row["run_key"][:6] for row in site.csv("accept --list")] == ["1.oak/"]
    site.run("accept 1", status=2)
    assert "not suspect" in site.run("accept 2 --reason typo", status=1).stderr
    site.run("accept 1 --payer owls --reason typo")
    site.run("waive 2.oak 3 --reason", "disk failure")
    site.run("credit --payer owls --amount 0.25 --month 2024-03 --reason outage")
    site.job("2024-03-04 09", seconds=2 * HOUR, job_id="3.oak")  # The log gives it another start.
    site.reconcile("--rescan")

    assert site.totals() == {"owls": "0.75"}
    assert [(row["description"], row["runs"]) for row in site.lines_of("left_out")] == [
        ("Waived (decision 2): disk failure", "2")]
    decisions = site.json("decisions")
    assert [row["kind"] for row in decisions] == ["accept", "waive", "credit"]
    assert all(row["made_by"].startswith("carol") and abs(row["made_at"] - time.time()) < HOUR
               for row in decisions)
    site.run("revoke 2 --reason", "it was their own disk")
    assert site.totals() == {"owls": "4.75"}
    site.run("close --month 2024-03")
    assert "closed invoice" in site.run("revoke 3 --reason oops", status=1).stderr
    assert "cannot be undone" in site.run("revoke 4 --reason oops", status=1).stderr
    site.run("credit --payer owls --amount 1 --month 2024-03 --reason late", status=1)
    site.run("credit --payer owls --amount=-0.25 --reason oops")
    assert site.totals("2024-04") == {"owls": "0.25"}


def test_runs_are_chosen_by_job_array_or_node(site):
    site.job(job_id="7.oak", kind="R")
    site.job("2024-03-05 10", job_id="7.oak", hosts="n1/0+n2/0")
    for job_id in ("70.oak", "8[1].oak", "8[2].oak"):
        site.job("2024-03-06 10", job_id=job_id, hosts="n2/0")
    site.reconcile()

    def chosen(words):
        return [row["run_key"].split("/")[0] for row in site.csv("waive --dry-run " + words)]

    assert "several runs" in site.run("waive 7 --reason x", status=1).stderr
    assert "no run of '9'" in site.run("waive 70 9 --reason x", status=1).stderr
    assert chosen("7 --all-runs") == ["7.oak", "7.oak"]
    assert chosen("7.oak/1709546400/0/" + site.sql("SELECT cluster FROM runs")[0][0]) == ["7.oak"]
    assert chosen("8[]") == ["8[1].oak", "8[2].oak"]
    assert chosen("8[2]") == ["8[2].oak"]
    assert chosen("--node n2 --to 2024-03-05") == ["7.oak"]
    site.run("waive --node n2 --reason x", status=2)


def test_the_runs_that_a_slow_node_slowed_are_waived(full_site):
    assert full_site.sql("SELECT hosts, count(*) FROM runs JOIN charges USING (run_key) "
                         "WHERE status = 'waived' GROUP BY hosts") == [["n4*8", "8"]]


@pytest.mark.parametrize("damage, fault", [
    ("UPDATE invoice SET total_minor = 1", "the total is 0.01, but its lines give 2.00"),
    ("UPDATE invoice_line SET price = '3' WHERE kind = 'usage'", "not quantity times price"),
    ("DELETE FROM invoice; DELETE FROM invoice_line", "the closed usage is 0.00"),
    ("UPDATE charge SET cput_s = 1", "the stored charge of 1 run differs"),
    ("UPDATE day_charge SET cput_s = 0", "the sum of the stored days is 0.00")])
def test_verify_finds_altered_invoices_and_charges(closed, damage, fault):
    closed.sql(damage, writing=True)
    assert fault in closed.run("verify", status=1).stdout


@pytest.fixture
def logged_march(site):
    """A log for each day of March, and no node records."""
    for day in range(1, 32):
        site.job(f"2024-03-{day:02} 10")
        site.write(f"days/202403{day:02}", site.lines.pop())
    site.run("reconcile", site.folder / "days")
    site.run("rate set --from 2024 --core-hour 1")
    return site


def test_a_site_that_bills_from_logs_alone_passes_a_strict_close(logged_march):
    assert logged_march.run("close --month 2024-03 --strict").stderr == ""


@pytest.mark.parametrize("state, warning", [
    ("trouble = 'it is cut short'", "not read whole: .*20240305 .it is cut short"),
    ("resume_line = NULL", "no reconcile has read these to the end: .*20240305")])
def test_a_log_that_was_not_read_whole_is_warned_of(logged_march, state, warning):
    logged_march.sql(f"UPDATE source SET {state} WHERE path LIKE '%20240305'", writing=True)
    assert re.search(warning, logged_march.run("close --month 2024-03 --strict", status=1).stderr)
    for words in ("report", "invoice --month 2024-03"):
        assert re.search(warning, logged_march.run(words).stderr)
    assert logged_march.run("report --from 2024-03-06").stderr == ""


def test_a_log_that_has_grown_since_it_was_read_stops_a_strict_close(logged_march):
    logged_march.job("2024-03-31 20")
    with open(logged_march.folder / "days/20240331", "a") as log:
        log.write(logged_march.lines.pop())
    assert "changed since they were read" in logged_march.run(
        "close --month 2024-03 --strict", status=1).stderr


def test_a_rejected_end_stops_the_close_of_its_month_until_a_good_copy_is_read(logged_march):
    site = logged_march
    site.job("2024-04-02 10")
    site.job("2024-04-02 11", job_id="99.oak")
    good = "".join(site.lines)
    site.lines.clear()
    site.write("days/20240402", re.sub(r"(;99.oak;.* start=)\d+", r"\1x", good))
    site.run("reconcile", site.folder / "days")
    assert site.run("close --month 2024-03 --strict").stderr == ""
    assert "the end of 1 job was rejected (see `jobmeter rejects`): 99.oak\n" in site.run(
        "close --month 2024-04", status=1).stderr
    site.run("reconcile", site.write("copy/20240402", good))
    assert "rejected" not in site.run("close --month 2024-04").stderr


def test_the_first_close_looks_at_the_months_before_the_first_run(site):
    site.job("2024-02-28 10", job_id="99.oak")
    site.job("2024-03-02 10")
    site.run("reconcile", site.write("log", "".join(site.lines).replace(" start=", " start=x", 1)))
    assert "99.oak" in site.run("close --month 2024-03", status=1).stderr


def test_any_other_rejected_line_is_warned_of_for_the_months_of_its_log(logged_march):
    site = logged_march
    site.job("2024-04-02 10")
    site.write("days/20240402", "scrap\n" + site.lines.pop())
    site.run("reconcile", site.folder / "days")
    assert site.run("close --month 2024-03 --strict").stderr == ""
    assert "the logs had 1 rejected line" in site.run("close --month 2024-04").stderr


def test_a_report_warns_of_an_interrupted_reconcile(closed):
    closed.sql("INSERT INTO pending_day VALUES (1, 19786)", writing=True)
    assert "may be partial" in closed.run("report").stderr


def test_only_a_month_that_had_not_ended_can_be_reopened(closed):
    now = time.strftime("%Y-%m", time.gmtime())
    closed.job(now + "-01 00", seconds=1, cput=1)
    closed.job("2024-03-20 10")
    closed.job("2024-05-20 10")
    closed.reconcile()
    closed.run("rate set --cpu-hour 3600 --from", now)
    closed.run("close --month", now)
    closed.job(now + "-01 00", seconds=2, cput=2)
    closed.reconcile()
    for month in ("2024-03", "2024-05"):
        assert "had ended" in closed.run("reopen --reason slip --month", month, status=1).stderr
    closed.run("reopen --dry-run --month", now)
    assert closed.totals(now) == {"owls": "1.00"}

    closed.run("reopen --reason slip --month", now)
    assert closed.sql("SELECT month, status, total_minor FROM invoices") == [
        ["2024-03", "closed", "200"], ["2024-04", "closed", "200"], ["2024-05", "closed", "200"],
        [now, "open", "300"]]
    closed.run("verify")
    closed.run("close --month", now)
    closed.run("revoke --reason slip", closed.json("decisions")[-1]["id"])
    assert closed.csv("invoice --summary --month", now)[0]["status"] == "open"
    closed.run("verify")


def test_an_array_whose_tasks_are_named_with_a_dash_is_waived_whole(site):
    for job_id in ("305-1.oak-2", "305-2.oak-2", "3050-1.oak-2", "305.oak-2"):
        site.job(job_id=job_id)
    site.reconcile()
    assert [row["run_key"].split(".")[0] for row in site.csv("waive 305[] --dry-run")] == [
        "305-1", "305-2"]


def test_a_waiver_finds_its_job_among_those_whose_numbers_begin_alike(site):
    for job_id in ("1.oak", "10.oak", "19.oak", "1[2].oak", "11[2].oak", "2"):
        site.job(job_id=job_id)
    site.reconcile()
    for name, job_id in {"1": "1.oak", "1[]": "1[2].oak", "19.oak": "19.oak", "2": "2"}.items():
        (key,) = [row["run_key"] for row in site.csv("waive --dry-run", name)]
        assert key.split("/")[0] == job_id
        assert [row["run_key"] for row in site.csv("waive --dry-run", key)] == [key]


@pytest.mark.parametrize("price, warned", [("--cpu-hour", True), ("--core-hour", False)])
def test_a_count_that_may_hold_another_jobs_work_is_billed_as_no_lower_bound(site, price, warned):
    site.record(site.job(cput=0), HOUR, gaps=["service_down"])
    site.record(site.job(cput=0), 2 * HOUR, gaps=["ambiguous_ssh", "ssh_from_other_job"])
    site.reconcile()
    site.run(f"rate set --from 2024 --currency EUR {price} 1")
    assert [(row["description"], float(row["quantity"])) for row in site.lines_of("evidence")] == [
        ("Measured in part: a lower bound", 1),
        ("Measured in part: may include work of another job of the user", 2)]
    assert [row["job_id"] for row in site.csv("jobs --flag other_work")] == ["2.oak"]
    assert site.sql("SELECT job_id FROM charges WHERE flags LIKE 'other_work%'") == [["2.oak"]]
    warnings = site.run("close --month 2024-03").stderr
    assert ("1 run not billed in full" in warnings) == warned
    site.run("verify")


def test_a_negative_credit_is_called_a_charge(closed):
    closed.run("credit --payer owls --amount=-3 --reason", "credited twice")
    assert [(row["description"], row["amount"]) for row in closed.lines_of("credit", "2024-04")
            ] == [("Extra charge (decision 2): credited twice", "3.00")]
