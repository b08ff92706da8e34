"""What a change does to the bills is said, can be tried first, and can be undone."""

import pytest
from billing_site import HOUR


def contents(site):
    return site.sql(".dump")


@pytest.mark.parametrize("words, move", [
    ("rate set --from 2024 --cpu-hour 5", "owls +3.00 USD"),
    ("rate remove 1", "owls -2.00 USD"),
    ("payer set --payer physics --user wren", "owls -2.00 USD, physics +2.00 USD"),
    ("waive 1 --reason crash", "owls -2.00 USD")])
def test_a_command_names_the_closed_month_that_it_moves_and_has_a_dry_run(closed, words, move):
    before = contents(closed)
    sentence = f"2024-03 is closed, and is adjusted in 2024-04: {move}.\n"
    assert sentence in closed.run(words, "--dry-run").stdout
    assert contents(closed) == before
    assert sentence in closed.run(words).stdout


def test_a_dry_run_sets_each_payers_month_beside_what_it_is_now(closed):
    rows = closed.run("rate set --from 2024 --cpu-hour 5 --dry-run").stdout.splitlines()
    assert ["2024-03", "owls", "USD", "2.00", "5.00"] in [row.split() for row in rows]


def test_a_late_log_names_the_closed_month_that_it_moves(closed):
    closed.job("2024-03-20 10")
    log = closed.write("late", closed.lines.pop())
    assert "2024-03 is closed, and is adjusted in 2024-04: owls +2.00 USD" in closed.run(
        "reconcile", log).stderr


def test_removing_a_rate_or_a_rule_brings_back_the_one_that_it_replaced(closed):
    closed.run("rate set --from 2024 --cpu-hour 20")
    closed.run("rate set --from 2024 --cpu-hour 200")
    assert "Rate 2, which it replaced, holds again" in closed.run("rate remove 3").stdout
    closed.run("rate remove 2")
    assert closed.totals("2024-04") == {}
    closed.run("payer set --payer physics --user wren")
    closed.run("payer set --payer phyiscs --user wren")
    closed.run("payer remove 2")
    assert closed.totals("2024-04") == {"owls": "-2.00", "physics": "2.00"}


def test_a_run_that_ends_before_it_starts_is_priced_again_too(site):
    site.job()
    site.reconcile()
    site.sql("UPDATE run SET start_time = start_time + 5 * 86400", writing=True)
    site.run("rate set --from 2024 --core-hour 1")
    site.run("rate set --from 2024-03-08 --core-hour 2")
    assert site.totals() == {"owls": "2.00"}


@pytest.fixture
def upgraded(site):
    """An older derivation had halved the core time of a closed and of an open month's run."""
    site.job(hosts="n1/0-3")
    site.job("2024-04-04 10", hosts="n1/0-1")
    site.reconcile()
    site.sql("UPDATE figure SET core_s = core_s / 2", writing=True)
    site.run("rate set --from 2024 --core-hour 1")
    site.run("close --month 2024-03")
    site.sql("UPDATE setting SET value = value - 1 WHERE name = 'derivation_version'", writing=True)
    site.said = site.run("jobs").stderr
    return site


def test_an_upgrade_says_what_it_moved_and_holds_back_closed_months(upgraded):
    assert "the upgrade changes 2024-04: owls +1.00 USD" in upgraded.said
    assert "held back" in upgraded.said and "adjusted in 2024-04: owls +2.00 USD" in upgraded.said
    assert upgraded.totals("2024-04") == {"owls": "2.00"}
    assert "held back" in upgraded.run("invoice --month 2024-04").stderr

    upgraded.job("2024-03-04 10", seconds=HOUR + 36)
    upgraded.reconcile("--rescan")
    assert upgraded.totals("2024-04") == {"owls": "3.01"}
    upgraded.run("verify")
    upgraded.run("close --month 2024-04")
    assert upgraded.totals("2024-05") == {}
    upgraded.run("accept --upgrade --reason", "the old figure was wrong")
    assert upgraded.totals("2024-05") == {"owls": "2.00"}
    upgraded.run("verify")


def test_accepting_an_upgrade_can_be_tried_and_revoked(upgraded):
    assert "owls +2.00 USD" in upgraded.run("accept --upgrade --dry-run").stdout
    upgraded.run("accept --upgrade --month 2024-02 --reason x", status=1)
    upgraded.run("accept --upgrade --month 2024-03 --reason x")
    assert upgraded.totals("2024-04") == {"owls": "4.00"}
    upgraded.run("revoke 2 --reason", "not yet")
    assert upgraded.totals("2024-04") == {"owls": "2.00"}
    upgraded.run("verify")
