"""A wrong currency and a repeated fee are refused, or can be undone."""

import pytest


@pytest.fixture
def billed(site):
    site.job()
    site.reconcile()
    site.run("rate set --from 2024 --core-hour 10 --charge USD=hours --charge SU=hours")
    return site


@pytest.mark.parametrize("words", ["rate set --from 2024 --core-hour 1", "site set",
                                   "price set --from 2024-01 --unit SU --price 1"])
def test_what_is_no_currency_is_refused(site, words):
    assert "not 'ERU'" in site.run(words, "--currency", "ERU", status=2).stderr
    assert not site.db.exists()


@pytest.mark.parametrize("old, new, total", [("USD", "EUR", "115.00"), ("ERU", "EUR", "115.00"),
                                             ("USD", "JPY", "115"), ("USD", "KWD", "115.000")])
def test_a_wrong_currency_is_mended_and_every_number_stays(billed, old, new, total):
    billed.run("price set --from 2024-01 --unit SU --price 7")
    billed.run("allocation grant --payer owls --unit USD --amount 3 --from 2024")
    billed.run("fee --payer owls --item disk --amount 100 --month 2024-03 --reason TB")
    if old == "ERU":  # As an earlier release let it be.
        billed.sql("UPDATE setting SET value = 'ERU' WHERE name = 'currency';" + "".join(
            f"UPDATE {table} SET unit = 'ERU' WHERE unit = 'USD';"
            for table in ("rate_formula", "unit_grant")), writing=True)
    told = billed.run("rate set --from 2025 --core-hour 1 --currency", new, status=1).stderr
    assert f"site set --currency {new}" in told
    billed.run("site set --dry-run --currency", new)
    assert billed.sql("SELECT currency FROM invoices") == [[old]]
    billed.run("site set --currency", new)
    assert billed.totals() == {"owls": total}
    assert billed.sql("SELECT currency FROM invoices") == [[new]]
    billed.run("verify")


@pytest.mark.parametrize("words, new, cause", [
    ("close --month 2024-03 --yes", "EUR", "were closed in USD"),
    ("credit --payer owls --amount 0.50 --month 2024-03 --reason x", "JPY", "no sum in JPY")])
def test_the_currency_stays_where_a_change_would_alter_a_bill(billed, words, new, cause):
    billed.run(words)
    before = billed.totals()
    assert cause in billed.run("site set --currency", new, status=1).stderr
    assert billed.totals() == before


@pytest.mark.parametrize("words, once, twice", [("fee --item disk", "16.00", "21.00"),
                                                ("credit", "6.00", "1.00")])
def test_the_same_amount_is_added_again_only_if_that_is_meant(billed, words, once, twice):
    words += " --payer owls --amount 5 --month 2024-03 --reason"
    billed.run(words, "first")
    assert "as decision 1 (first); give --again" in billed.run(words, "retry", status=1).stderr
    assert billed.totals() == {"owls": once}
    billed.run(words, "second", "--again")
    assert billed.totals() == {"owls": twice}


def test_a_fee_that_differs_or_was_revoked_is_no_repeat(billed):
    fee = "fee --payer owls --item disk --amount 5 --month 2024-03 --reason TB"
    billed.run(fee)
    billed.run("revoke 1 --reason early")
    for old, new in [("", ""), ("owls", "hawks"), ("disk", "tape"), (" 5", " 6"), ("-03", "-04")]:
        billed.run(fee.replace(old, new))
    assert billed.totals() == {"owls": "27.00", "hawks": "5.00"}
