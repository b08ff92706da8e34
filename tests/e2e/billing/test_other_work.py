"""Runs that are not billed, or not in full, until they are accepted."""

import pytest
from billing_site import HOUR

KWH_UJ = 36 * 10**11


@pytest.fixture
def site(site):
    """Job 1 logged an hour and counted three, some of which may be another job's."""
    meter = {"meter": "ipmi", "meter_scope": "node", "node_slots": 8, "node_energy_uj": 9 * KWH_UJ,
             "active_energy_uj": 2 * KWH_UJ}
    site.record(site.job(hosts="n1/0-3"), 3 * HOUR, gaps=["ambiguous_ssh", "ssh_from_other_job"],
                **meter)
    site.reconcile()
    return site


def waiting(site):
    return [(row["run_key"].split("/")[0], row["why"]) for row in site.csv("accept --list")]


@pytest.mark.parametrize("price", ["--cpu-hour 1", "--charge EUR=cpu_hours"])
def test_only_the_logged_cpu_time_is_billed_until_the_run_is_accepted(site, price):
    site.run(f"rate set --from 2024 --currency EUR {price}")
    assert site.totals() == {"owls": "1.00"}
    assert [(row["topic"], float(row["quantity"])) for row in site.lines_of("left_out")] == [
        ("other_work_not_billed", 2)]
    assert [float(row["quantity"]) for row in site.lines_of("evidence")] == [3]
    (run,) = site.csv("invoice --month 2024-03 --detail")
    assert (run["cput_source"], run["flags"]) == ("logged", "other_work_not_billed")
    assert site.sql("SELECT flags, cost FROM charges") == [
        ["other_work,other_work_not_billed", "1.0"]]
    assert "until the run is accepted" in site.run("job 1").stdout
    assert [(row["status"], row["why"], float(row["doubtful_cpu_hours"]))
            for row in site.csv("accept --list")] == [("billed_in_part", "other_work", 2)]

    site.run("accept 1 --reason", "it was its own work")
    assert (site.totals(), waiting(site), site.lines_of("left_out")) == ({"owls": "3.00"}, [], [])
    assert site.sql("SELECT flags FROM charges") == [["other_work"]]
    assert "until the run is accepted" not in site.run("job 1").stdout
    site.run("revoke 1 --reason", "it was not")
    assert site.totals() == {"owls": "1.00"}
    site.run("verify")


def test_its_share_of_the_energy_waits_too(site):
    site.run("rate set --from 2024 --core-hour 1 --kwh 10")
    assert site.totals() == {"owls": "4.00"}
    assert [row["topic"] for row in site.lines_of("left_out")] == ["other_work_not_billed"]
    assert site.sql("SELECT energy_j IS NULL FROM charges") == [["1"]]
    site.run("accept 1 --reason checked")
    assert site.totals() == {"owls": "24.00"}


@pytest.mark.parametrize("price, total", [("--core-hour 1", "4.00"),
                                          ("--cpu-hour 1 --bill-estimates", "3.00")])
def test_nothing_waits_where_the_rate_bills_no_count_or_bills_estimates(site, price, total):
    site.run(f"rate set --from 2024 {price}")
    assert (site.totals(), waiting(site)) == ({"owls": total}, [])


def test_accepting_it_after_its_month_was_closed_is_an_adjustment(site):
    site.run("rate set --from 2024 --cpu-hour 1")
    site.run("close --month 2024-03 --yes")
    site.run("accept 1 --reason checked")
    assert [(row["amount"], row["cause"]) for row in site.lines_of("adjustment", "2024-04")] == [
        ("2.00", "decision")]
    site.run("verify")


def test_a_month_that_was_closed_with_it_billed_in_full_outlasts_an_upgrade(site):
    site.run("rate set --from 2024 --cpu-hour 1 --bill-estimates")
    site.run("close --month 2024-03 --yes")
    site.sql("UPDATE rate SET bill_estimates = 0;"  # Now it is as an earlier release left it.
             "UPDATE setting SET value = 2 WHERE name = 'derivation_version'", writing=True)
    assert "held back" in site.run("accept --list").stderr
    assert (site.totals(), site.totals("2024-04")) == ({"owls": "3.00"}, {})
    site.run("accept --upgrade --reason fair")
    assert site.totals("2024-04") == {"owls": "-2.00"}
    site.run("verify")


def test_the_list_says_why_each_run_waits(site):
    site.job(account="x user=lark")
    site.job()
    site.job()
    site.reconcile()
    site.sql("UPDATE run SET flags = flags | 1024 WHERE job_id = '3.oak'", writing=True)
    site.run("rate set --from 2024 --cpu-hour 1")
    assert waiting(site) == [("1.oak", "other_work"), ("2.oak", "suspect"), ("3.oak", "unsettled")]
    site.run("accept 3 --reason", "it ran twice")
    assert len(waiting(site)) == 2
    assert "nothing to accept" in site.run("accept 4 --reason why", status=1).stderr
