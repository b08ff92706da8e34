"""What a finance office needs of invoices, and everyday corrections."""

from decimal import Decimal

import pytest
from billing_site import HOUR


@pytest.fixture
def billed(site):
    """In March the hawks owe 2.00 and the owls 10.01, and in April the owls 1.00."""
    site.job(seconds=10 * HOUR + 36)
    site.job(seconds=2 * HOUR, group="hawks")
    site.job("2024-04-04 10")
    site.reconcile()
    site.run("rate set --from 2024 --core-hour 1")
    return site


def invoice(site, month="2024-03"):
    return site.json("invoice --payer owls --month", month)[0]


def test_a_closed_invoice_keeps_its_parties_and_its_tax(billed):
    billed.run("site set --issuer Computing --issuer Oslo --tax 19 --tax-name VAT")
    billed.run("payer set --payer owls --address Owls --address", "1 <Moon> Road")
    billed.run("payer set --payer hawks --tax 0")
    billed.run("close --month 2024-03")
    billed.run("site set --issuer Elsewhere --tax", "")
    billed.run("payer set --payer owls --address Moved")
    assert billed.sql("SELECT total_minor, tax_minor FROM invoices ORDER BY month, payer") == [
        ["200", "0"], ["1001", "190"], ["100", "0"]]
    assert invoice(billed)["due"] == Decimal("11.91")
    text = billed.run("invoice --month 2024-03 --payer owls").stdout
    for part in ("Invoice 2 for owls", "Computing, Oslo", "Owls, 1 <Moon> Road", "VAT at 19%"):
        assert part in text
    assert "1 &#60;Moon&#62; Road" in billed.run("invoice --month 2024-03 --format html").stdout
    assert (invoice(billed, "2024-04")["address"], billed.lines_of("adjustment", "2024-04")) == (
        "Moved", [])
    billed.run("verify")


def test_numbers_are_given_at_closing_and_those_of_a_reopened_month_stay_void(billed):
    billed.job("2090-01-04 10")
    billed.reconcile()
    assert invoice(billed)["number"] is None
    billed.run("close --month 2024-04")
    billed.run("close --month 2090-01")
    assert "void: 4" in billed.run("reopen --month 2090-01 --reason early").stdout
    assert invoice(billed, "2090-01")["number"] is None
    billed.run("close --month 2090-01")
    assert billed.sql("SELECT number FROM invoices ORDER BY 1") == [["1"], ["2"], ["3"], ["5"]]
    assert billed.sql("SELECT number FROM invoice_numbers WHERE void") == [["4"]]


def test_cost_centres_share_the_total_and_the_tax_to_the_cent(billed):
    billed.run("site set --tax 10")
    billed.run("payer set --payer owls --cost-centre a=33.3 --cost-centre b=33.3", status=2)
    billed.run("payer set --payer owls --cost-centre a=33.3 --cost-centre b=33.3",
               "--cost-centre=c=33.4")
    assert [(row["cost_centre"], row["total"], row["tax"])
            for row in billed.csv("invoice --month 2024-03 --cost-centres")] == [
        ("", "2.00", "0.20"), ("a", "3.33", "0.33"), ("b", "3.33", "0.33"), ("c", "3.35", "0.34")]


def test_a_parents_statement_sums_the_months_of_all_below_it(billed):
    billed.run("payer import", billed.write("payers.csv", "payer,parent\nowls,birds\nbirds,zoo\n"))
    assert billed.json("statement --payer zoo")[0]["total"] == Decimal("11.01")
    billed.run("payer set --payer hawks --parent zoo")
    assert billed.json("statement --payer zoo --to 2024-03")[0]["total"] == Decimal("12.01")
    assert "11.01" in billed.run("statement --payer birds --from 2024 --format html").stdout
    assert "below itself" in billed.run("payer set --payer zoo --parent owls", status=1).stderr


@pytest.mark.parametrize("words, totals", [
    ("reassign 2 --payer owls", {"owls": "12.01"}),
    ("waive 2 --percent 12.5", {"hawks": "1.75", "owls": "10.01"}),
    ("fee --payer hawks --item storage --amount 7.5 --month 2024-03",
     {"hawks": "9.50", "owls": "10.01"})])
def test_a_correction_needs_a_reason_and_can_be_revoked_before_or_after_closing(
        billed, words, totals):
    before = billed.totals()
    billed.run(words, status=2)
    billed.run(words, "--reason", "asked for")
    assert billed.totals() == totals
    billed.run("revoke 1 --reason slip")
    assert billed.totals() == before
    billed.run(words, "--reason", "asked for")
    billed.run("close --month 2024-03")
    billed.run("revoke 2 --reason slip")
    assert billed.totals() == totals
    assert billed.sql("SELECT sum(total_minor) FROM invoices GROUP BY payer ORDER BY payer") == [
        ["200"], ["1101"]]
    billed.run("verify")


@pytest.mark.parametrize("words, cause", [
    ("rate set --from 2024 --charge SU=2*hours", "rate"),
    ("payer set --payer physics --user wren", "rule"),
    ("waive 1 --percent 10 --reason x", "decision"),
    ("reassign 1 --payer physics --reason x", "decision"),
    ("allocation grant --payer owls --unit SU --amount 1 --from 2024", "grant"),
    ("price set --from 2024-01 --unit SU --price 3", "price"),
    ("", "late_record")])
def test_an_adjustment_names_its_cause(site, words, cause):
    site.job()
    site.reconcile()
    site.run("rate set --from 2024 --charge SU=hours")
    site.run("price set --from 2024-01 --unit SU --price 2")
    site.run("close --month 2024-03")
    if words:
        site.run(words)
    else:
        site.job()
        site.reconcile()
    assert {row["cause"] for row in site.lines_of("adjustment", "2024-04")} == {cause}
    site.run("close --month 2024-04")
    assert site.totals("2024-05") == {}
    site.run("verify")


def test_a_late_run_that_uses_up_a_grant_adjusts_the_later_closed_month(site):
    site.job("2024-04-04 10", 5 * HOUR)
    site.reconcile()
    site.run("rate set --from 2024 --charge SU=hours")
    site.run("price set --from 2024-01 --unit SU --price 2")
    site.run("allocation grant --payer owls --unit SU --amount 6 --from 2024")
    site.run("close --month 2024-04")
    site.job(seconds=4 * HOUR)
    site.reconcile()
    assert [(row["for_month"], row["amount"], row["cause"])
            for row in site.lines_of("adjustment", "2024-05")] == [
        ("2024-03", "0.00", "late_record"), ("2024-04", "6.00", "grant")]
