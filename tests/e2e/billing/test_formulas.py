"""Formulas as an administrator sets them, and as a user checks them."""

import pytest
from billing_site import HOUR

FORMULA = "SU = 2 * max(cores, memory_gb / 4) * hours"


@pytest.fixture
def charged(site):
    site.job(seconds=5 * HOUR, hosts="n1/0-3", extra="Resource_List.mem=16gb")
    site.reconcile()
    site.run("rate set --from 2024 --currency EUR --charge", FORMULA)
    return site


def test_a_job_and_its_invoice_show_the_formula_with_its_numbers(charged):
    working = "SU = 2 * max(4, 16 / 4) * 5 = 40"
    assert working in charged.run("job 1").stdout
    assert charged.json("job 1")[0]["formula"] == working
    charged.run("close --month 2024-03")
    charged.run("rate set --from 2024 --charge", "SU = hours")
    for form in ("table", "csv", "json", "html"):
        assert working in charged.run("invoice --month 2024-03 --detail --format", form).stdout


def test_a_unit_without_a_price_is_on_the_invoice_with_no_amount(charged):
    (line,) = charged.lines_of("usage")
    assert (line["quantity"], line["unit"], line["amount"]) == ("40", "SU", "")
    assert charged.totals() == {"owls": "0.00"}
    assert float(charged.csv("report --unit SU")[0]["cost"]) == 40


def test_a_dry_run_sets_the_month_beside_what_it_is_now(charged):
    charged.run("price set --from 2024-01 --unit SU --price 0.1")
    shown = charged.run("rate set --from 2024 --dry-run --month 2024-03 --charge", "SU = hours")
    rows = [row.split() for row in shown.stdout.splitlines()]
    assert ["2024-03", "owls", "SU", "40.000", "5.000"] in rows
    assert ["2024-03", "owls", "EUR", "4.00", "0.50"] in rows
    assert charged.units() == {("1", "SU"): 40}


def test_a_mistake_has_a_caret_and_makes_no_database(site):
    said = site.run("rate set --from 2024 --charge", "SU = 2 * corse", status=2).stderr
    assert "  SU = 2 * corse\n           ^\n" in said and "there is no 'corse'" in said
    assert not site.db.exists()


@pytest.mark.parametrize("charges, cause", [
    (["USD = hours"], "USD is a currency, but this database bills in EUR"),
    (["SU = hours", "SU = cores"], "SU is charged twice"),
    ([f"U{number} = 1" for number in range(7)], "6 charges at most")])
def test_a_rate_that_makes_no_sense_is_refused(charged, charges, cause):
    options = [f"--charge={charge}" for charge in charges]
    assert cause in charged.run("rate set --from 2024", *options, status=2).stderr


def test_a_failed_formula_leaves_only_its_own_charge_unpriced(charged):
    said = charged.run("rate set --from 2024 --charge", "EUR = hours + resource.speed",
                       "--charge", "energy = kwh").stderr
    assert "no stored run has requested the resource 'speed'" in said
    assert "1 stored run unpriced" in said and "energy: kwh is unknown" in said
    assert (charged.units(), charged.totals()) == ({("1", "EUR"): 5}, {"owls": "5.00"})
    assert "kwh is unknown" in charged.lines_of("left_out")[0]["description"]
    charged.run("rate set --from 2024 --charge", "EUR = 1 / gpus")
    assert charged.sql("SELECT status, reason, cost FROM charges") == [
        ["unpriced", "EUR: division by zero", ""]]


def test_a_shorthand_and_its_formula_give_the_same_cents(site):
    for number in range(50):
        site.job(seconds=61 + 7 * number, hosts="n1/0-2")
    site.reconcile()
    site.run("rate set --from 2024 --core-hour 1.005")
    assert site.totals() == {"owls": "9.74"}  # 3 cores x 11,625 s are 9.6875 hours.
    site.run("rate set --from 2024 --charge", "USD = 1.005 * core_hours")
    assert site.totals() == {"owls": "9.74"}


def test_thirds_add_up_to_a_half_cent_that_is_rounded_up(site):
    for _ in range(3):
        site.job(seconds=1200)
    site.reconcile()
    site.run("rate set --from 2024 --charge", "SU = hours")
    site.run("price set --from 2024-01 --unit SU --price 0.005")
    assert site.totals() == {"owls": "0.01"}


@pytest.mark.parametrize("words", ["rate set --from 2024 --core-hour 1",
                                   "price set --from 2024-01 --unit GPU_h --price 1"])
def test_su_is_refused_as_a_new_currency(site, words):
    advice = "--charge 'SU = cores * hours'"
    assert advice in site.run(words, "--currency", "SU", status=2).stderr
    assert not site.db.exists()
    site.job()
    site.reconcile()
    assert advice in site.run(words, "--currency", "su", status=2).stderr
    assert advice in site.run("site set --currency SU", status=2).stderr


def test_where_an_earlier_release_made_su_the_currency_that_unit_is_money(site):
    site.job()
    site.reconcile()
    site.sql("INSERT INTO setting VALUES ('currency', 'SU'), ('currency_decimals', '2')", True)
    site.run("rate set --from 2024 --currency SU --charge", "SU = 3 * hours")
    assert site.totals() == {"owls": "3.00"}
    assert "takes no price" in site.run("price set --from 2024-01 --unit SU --price 1",
                                        status=2).stderr
