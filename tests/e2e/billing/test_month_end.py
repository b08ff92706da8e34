"""Invoices as a payer gets them, the journal, and the timer that closes a month."""

import collections
import csv
import io
import random
import shutil
import subprocess
from datetime import UTC, datetime, timedelta
from decimal import Decimal

import pytest
from billing_site import HOUR
from post import Post, readers_of, text_of


@pytest.fixture
def post(site):
    return Post(site)


@pytest.fixture
def march(bank):
    """owls have used 30 of their 100 SU, and owe a fee of 10.00 and its tax."""
    bank.grant("100 --from 2024 --to 2024")
    bank.run("site set --tax 10 --due-days 30 --terms", "Pay by transfer.", "--terms", "No cash.")
    bank.run("payer set --payer owls --manager owl --order-number PO-17 --billing-email "
             "bills@example.org")
    bank.use("2024-03-04", 10)
    bank.use("2024-03-05", 20, user="lark")
    bank.use("2024-04-05", 50)
    bank.reconcile()
    bank.run("fee --payer owls --month 2024-03 --amount 10 --item course --reason MPI")
    return bank


def words_of(text):
    return " ".join(text.split())


def test_an_invoice_has_what_a_payer_needs_and_keeps_it(march):
    before = words_of(march.run("invoice --month 2024-03").stdout)
    assert "Due on" not in before and "2024-12-31 70.000 SU" in before
    march.run("close --month 2024-03")
    text = march.run("invoice --month 2024-03").stdout
    (row,) = march.json("invoice --month 2024-03")
    issued = datetime.fromtimestamp(row["closed_at"], UTC).date()
    due = issued + timedelta(30)
    for part in [f"Issued on {issued}. Due on {due}. Your order: PO-17", "To: bills@example.org",
                 "Grant 1 2024-01-01 2024-12-31 70.000 SU",
                 "lark 1 20.000 20.000 wren 1 10.000 10.000", "Terms Pay by transfer. No cash."]:
        assert part in words_of(text)
    assert (row["due_date"], row["order_number"]) == (str(due), "PO-17")
    page = march.run("invoice --month 2024-03 --format html").stdout
    assert "carol" not in text + page and "No cash." in page

    march.run("site set --due-days 5 --terms Other")
    march.run("payer set --payer owls --order-number PO-18 --billing-email b@example.org")
    march.use("2024-03-06", 5, user="tit")
    march.reconcile()
    assert march.run("invoice --month 2024-03").stdout == text
    march.run("verify")


def test_use_beyond_a_grant_that_is_invoiced_is_not_shown_as_a_debt_too(march):
    march.use("2024-03-06", 100)
    march.reconcile()
    assert "2024-12-31 -30.000 SU" in words_of(march.run("invoice --month 2024-03").stdout)
    march.run("price set --from 2024-01 --unit SU --price 1")
    assert "2024-12-31 0.000 SU" in words_of(march.run("invoice --month 2024-03").stdout)


@pytest.mark.outside
@pytest.mark.skipif(not shutil.which("weasyprint"), reason="WeasyPrint is not installed")
def test_each_invoice_begins_a_page_of_the_pdf(march):
    march.run("fee --month 2024-03 --amount 5 --item course --reason MPI --payer", "<b>Żółw</b>")
    pdf = subprocess.run(march.command("invoice --month 2024-03 --format pdf"), check=True,
                         env=march.environment, capture_output=True).stdout
    first, second, rest = subprocess.run(["pdftotext", "-", "-"], input=pdf, check=True,
                                         capture_output=True).stdout.decode().split("\f")
    assert "<b>Żółw</b>" in first and "11.00 USD" in second and rest == ""


@pytest.mark.parametrize("script, message", [
    (None, "Install the package weasyprint"), ("echo no fonts >&2; exit 1", "no fonts"),
    ("cat", "wrote no PDF")])
def test_without_a_working_converter_there_is_an_error_and_no_file(march, post, script, message):
    if script:
        post.configure(pdf_converter=post.program("converter", script))
    result = march.run("invoice --month 2024-03 --format pdf", status=1)
    assert result.stdout == "" and message in result.stderr


def journal(site, month="2024-03"):
    return list(csv.DictReader(io.StringIO(site.run("journal --month", month).stdout)))


def test_the_journal_has_the_sites_codes(march):
    march.run("credit --payer hawks --month 2024-03 --amount 3 --reason outage")
    march.run("payer set --payer hawks --class industry --cost-centre 4711")
    said = march.run("journal --month 2024-03").stderr
    assert "2024-03 is open" in said and "accounts receivable, revenue, tax;" in said
    march.run("site set --account-code receivable=1200 --account-code revenue=4000 "
              "--account-code course=1")
    march.run("site set --account-code tax=2200 --account-code receivable@industry=1300 "
              "--account-code course=4300")
    march.run("close --month 2024-03")
    assert march.run("journal --month 2024-03").stderr == ""
    assert [[row[key] for key in "entry invoice account cost_centre item debit credit".split()]
            for row in journal(march)] == [
        ["1", "1", "4000", "", "credit", "3.00", "0.00"],
        ["1", "1", "1300", "4711", "credit", "0.00", "3.00"],
        ["2", "1", "2200", "", "tax", "0.30", "0.00"],
        ["2", "1", "1300", "4711", "tax", "0.00", "0.30"],
        ["3", "2", "1200", "", "course", "10.00", "0.00"],
        ["3", "2", "4300", "", "course", "0.00", "10.00"],
        ["4", "2", "1200", "", "tax", "1.00", "0.00"],
        ["4", "2", "2200", "", "tax", "0.00", "1.00"]]
    assert "NAME=CODE" in march.run("site set --account-code 4000", status=2).stderr


@pytest.mark.parametrize("seed", range(3))
def test_the_journal_balances_and_agrees_with_each_cost_centre_and_item(site, seed):
    chance = random.Random(seed)
    site.run("rate set --from 2024 --core-hour 0.0337 --charge", "SU = hours")
    site.run("price set --from 2024-01 --unit SU --price 0.11")
    site.run("site set --tax 7.7")
    for payer in ["a", "b", "c"]:
        shares = chance.choice([[33.333, 33.333, 33.334], [1, 99], [100]])
        site.run("payer set --payer", payer, *(f"--cost-centre={payer}{i}={share}"
                                               for i, share in enumerate(shares)))
        site.job(seconds=chance.randrange(HOUR, 9 * HOUR), hosts="n1/0-6", account=payer)
        for words in ["fee --item x", "fee --item y", "credit"]:
            site.run(f"{words} --payer {payer} --month 2024-03 --reason r --amount",
                     f"{chance.randrange(1, 500) / 100:.2f}")
    site.run("allocation grant --payer a --unit USD --amount 0.13 --from 2024")
    site.reconcile()
    entries, centres, accounts = (collections.Counter() for _ in range(3))
    for row in journal(site):
        amount = Decimal(row["debit"]) - Decimal(row["credit"])
        entries[row["entry"]] += amount
        if row["cost_centre"]:
            centres[row["cost_centre"]] += amount
        else:
            accounts[row["payer"], row["kind"]] -= amount
    assert set(entries.values()) == {0}
    assert centres == {row["cost_centre"]: row["due"]
                       for row in site.json("invoice --cost-centres --month 2024-03")}
    lines = collections.Counter()
    for invoice in site.json("invoice --month 2024-03"):
        lines[invoice["payer"], "tax"] = invoice["tax"]
        for line in invoice["lines"]:
            lines[invoice["payer"], line["kind"]] += line["amount"] or 0
    assert accounts == lines


def status_of(site):
    return site.json("invoice --summary --month 2024-03")[0]["status"]


def log_every_day(site):
    for day in range(1, 32):
        site.use(f"2024-03-{day:02}", 1)
    site.reconcile()


def test_month_end_closes_on_its_day_and_the_invoices_follow(march, post):
    log_every_day(march)
    march.run("notice set invoice")
    post.configure(close_day="3")
    march.run("close --month 2024-02 --yes")
    assert "stays open until 2024-04-03" in march.run("month-end --at 2024-04-02").stdout
    assert "This would close 2024-03" in march.run("month-end --dry-run --at 2024-04-03").stdout
    assert status_of(march) == "open"
    assert "Closed 2024-03" in march.run("month-end --at 2024-04-04").stdout
    assert "closed already" in march.run("month-end --at 2024-04-05").stdout
    assert post.subjects("2024-04-05") == ["Invoice 1 of 2024-03 for owls: 11.00 USD"]


def test_month_end_tells_the_administrators_what_is_in_the_way(march, post):
    march.job(account="x user=lark")
    log_every_day(march)
    for _ in range(2):
        assert "held as suspect" in march.run("month-end --at 2024-04-05", status=1).stderr
    (mail,) = post.new_mails()
    assert (mail["Subject"], readers_of(mail)) == ("jobmeter: 2024-03 was not closed",
                                                   ["root@example.org"])
    assert "1 run held as suspect" in text_of(mail) and status_of(march) == "open"
    march.run("accept 4 --reason fine")
    march.run("month-end --at 2024-04-06")
    assert status_of(march) == "closed"


def test_month_end_closes_no_month_that_is_unread_or_not_over(march):
    assert "is not over yet" in march.run("month-end --at 2099-01-09", status=1).stderr
    march.sql("UPDATE setting SET value = 1711900000 WHERE name = 'reconciled_at'", writing=True)
    assert "no reconcile has run since 2024-03 ended" in march.run(
        "month-end --at 2024-04-05", status=1).stderr
    assert status_of(march) == "open"
