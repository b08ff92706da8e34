"""Each cause of an adjustment has a line of its own, with its part."""

import pytest


@pytest.fixture
def billed(bank):
    """In March the owls used 6 SU and 500 SU, at 1 each."""
    bank.use("2024-03-04", 6)
    bank.use("2024-03-05", 500)
    bank.reconcile()
    bank.run("price set --from 2024-01 --unit SU --price 1")
    return bank


def adjustments(site, month="2024-04"):
    site.run("verify")
    return [(row["payer"], row["cause"], row["amount"], row["quantity"],
             row["description"].split(": ")[1]) for row in site.lines_of("adjustment", month)]


WAIVER = ("owls", "decision", "-6.00", "-6", "1.oak")
CHANGES = ["waive 1 --reason x", "allocation grant --payer owls --unit SU --amount 999 --from 2024"]


@pytest.mark.parametrize("order", [1, -1])
def test_a_waiver_and_a_grant_each_get_their_part_in_any_order(billed, order):
    billed.run("close --month 2024-03 --yes")
    for words in CHANGES[::order]:
        billed.run(words)
    assert adjustments(billed) == [
        WAIVER, ("owls", "grant", "-500.00", "", "what grants cover has changed")]
    billed.run("revoke 2 --reason x")
    assert [line[1:3] for line in adjustments(billed)] == [("grant", "-506.00")]


def test_late_runs_entries_and_prices_are_told_apart_after_an_earlier_adjustment(billed):
    billed.run("close --month 2024-03 --yes")
    billed.grant("100 --from 2024")
    billed.run("close --month 2024-04 --yes")
    billed.run("waive 1 --reason x")
    billed.use("2024-03-06", 10)
    billed.reconcile()
    billed.run("allocation adjust 1 --by 50 --on 2024-03-01 --reason x")
    billed.run("price set --from 2024-01 --unit SU --price 2")
    expected = [("decision", "-6.00"), ("grant", "-50.00"), ("late_record", "10.00"),
                ("price", "360.00")]
    assert [line[1:3] for line in adjustments(billed, "2024-05")] == expected
    billed.use("2024-05-06", 1)
    billed.reconcile()
    assert [line[1:3] for line in adjustments(billed, "2024-05")] == expected
    assert billed.totals("2024-05") == {"owls": "316.00"}


@pytest.mark.parametrize("words, lines", [
    ("reassign 1 --payer hawks", [("hawks", "decision", "0.00", "6", "1.oak"),
                                  ("owls", "decision", "0.00", "-6", "1.oak")]),
    ("waive 1 --percent 50", [("owls", "decision", "0.00", "-3", "1.oak")])])
def test_a_change_that_grants_cover_is_named_on_each_invoice(billed, words, lines):
    for payer in ("owls", "hawks"):
        billed.grant("999 --from 2024", payer)
    billed.run("close --month 2024-03 --yes")
    billed.run(words + " --reason x")
    assert adjustments(billed) == lines
    billed.run("close --month 2024-04 --yes")
    billed.run("site set --tax-name VAT")
    assert adjustments(billed, "2024-05") == []


def test_two_causes_in_money_add_up_to_the_cent(site):
    for hour in range(3):
        site.job(f"2024-03-04 0{hour}", seconds=1000)
    site.reconcile()
    site.run("rate set --from 2024 --core-hour 0.02")
    site.run("close --month 2024-03 --yes")
    site.run("waive 1 --reason x")
    site.job(seconds=7 * 3600)
    site.reconcile()
    assert [line[1:3] for line in adjustments(site)] == [
        ("decision", "-0.01"), ("late_record", "0.14")]
    assert site.totals("2024-04") == {"owls": "0.13"}
