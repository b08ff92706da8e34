"""Adjusting, transferring, extending and renewing grants, and the history that tells of it."""

import pytest

YEAR = "--from 2024 --to 2024"


@pytest.fixture
def granted(bank):
    """The owls have 1000 SU for 2024, and used 100 on 4 March."""
    bank.use("2024-03-04", 100)
    bank.reconcile()
    bank.grant(f"1000 {YEAR} --hard")
    return bank


def entry(site, words, status=0):
    result = site.run(f"allocation {words} --reason why", status=status)
    return result.stderr if status else result.stdout


def test_an_adjustment_holds_from_its_day_until_it_is_revoked(granted):
    assert entry(granted, "adjust 1 --by -150 --on 2024-04-01") == (
        "Decision 1: from 2024-04-01 on, grant 1 of owls has 150 SU less. "
        "With all use so far, it has 750.000 SU left.\n")
    assert [granted.available(day) for day in ("2024-03-31", "2024-04-01")] == [900, 750]
    assert granted.sql("SELECT granted, used, remaining FROM allocations") == [
        ["850.0", "100.0", "750.0"]]
    assert granted.sql("SELECT amount FROM grants") == [["1000"]]
    assert granted.json("decisions")[0]["entry"] == "grant 1 from 2024-04-01: -150 SU"
    granted.run("revoke 1 --reason slip")
    assert granted.available("2024-04-01") == 900


@pytest.mark.parametrize("words, cause", [
    ("adjust 1 --by -900.001 --on 2024-04-01", "had only 900 SU left on 2024-04-01"),
    ("transfer 1 --to-payer hawks --amount 901 --on 2024-03-05", "had only 900 SU left"),
    ("transfer 1 --to-payer owls --amount 1 --on 2024-03-05", "is owls's already"),
    ("adjust 1 --by 5", "ended on 2024-12-31"),
    ("adjust 1 --by 5 --on 2023-12-31", "has not begun"),
    ("adjust 2 --by 5", "no grant 2 stands"),
    ("extend 1 --to 2024-11 --on 2024-06-01", "lasts until 2024-12-31 already"),
    ("extend 1 --to 2025-01 --on 2025-06-01", "the new end is before")])
def test_an_entry_that_cannot_be_made_changes_nothing(granted, words, cause):
    before = granted.sql(".dump")
    assert cause in entry(granted, words, status=1)
    assert granted.sql(".dump") == before


def test_units_cannot_be_taken_twice_by_an_earlier_day_or_a_repeated_command(granted):
    entry(granted, "adjust 1 --by -400 --on 2024-06-01")
    assert "--again" in entry(granted, "adjust 1 --by -400 --on 2024-06-01", status=1)
    entry(granted, "adjust 1 --by -400 --on 2024-06-01 --again")
    assert "too little for decision 2" in entry(
        granted, "transfer 1 --to-payer hawks --amount 101 --on 2024-05-01", status=1)


def test_a_transfer_gives_a_grant_like_the_first_and_is_taken_back_as_one(granted):
    granted.run("price set --from 2024-01 --unit SU --price 1")
    entry(granted, "extend 1 --to 2025-03-31 --on 2024-04-01")
    entry(granted, "transfer 1 --to-payer hawks --amount 300 --on 2024-05-01")
    assert granted.sql("SELECT payer, amount, from_date, to_date, hard, transfer_id FROM grants "
                       "WHERE grant_id = 2") == [
        ["hawks", "300", "2024-05-01", "2025-03-31", "1", "2"]]
    assert [granted.available("2024-05-01", payer) for payer in ("owls", "hawks")] == [600, 300]
    assert granted.history("2024-05-01", "hawks") == [("2024-05-01", "transfer", 300, 300)]
    for grant in (1, 2):
        assert "`jobmeter revoke 2`" in granted.run("allocation revoke", grant, status=1).stderr
    listed = granted.write("listed.csv", granted.run("allocation list --format csv").stdout)
    assert "0 grants added, 0 revoked" in granted.run("allocation import --replace", listed).stdout
    other = granted.write("other.csv", "payer,unit,amount,from\nowls,SU,5,2024\n")
    assert "decision 1 has changed" in granted.run("allocation import --replace", other,
                                                   status=1).stderr
    entry(granted, "transfer 2 --to-payer jays --amount 1 --on 2024-05-02")
    assert "`jobmeter revoke 3`" in granted.run("revoke 2 --reason x", status=1).stderr
    granted.run("revoke 3 --reason x")
    assert "leaves hawks unlimited" in granted.run("revoke 2 --reason x").stdout
    assert (granted.available("2024-05-01"), granted.json("balance --payer hawks")) == (900, [])


def test_a_late_log_overdraws_the_giver_who_pays_on_the_transfers_day(granted):
    granted.run("price set --from 2024-01 --unit SU --price 2")
    entry(granted, "transfer 1 --to-payer hawks --amount 900 --on 2024-05-01")
    granted.use("2024-03-05", 30)
    granted.reconcile()
    assert [granted.available("2024-05-01", payer) for payer in ("owls", "hawks")] == [-30, 900]
    assert (granted.totals(), granted.totals("2024-05")) == ({"owls": "0.00"}, {"owls": "60.00"})
    granted.run("close --month 2024-05 --yes")
    granted.run("waive 2 --reason x")
    assert granted.totals("2024-06") == {"owls": "-60.00"}
    granted.run("verify")


def test_an_extension_of_an_expired_grant_covers_nothing_in_between(granted):
    granted.use("2025-01-10", 7)
    granted.use("2025-02-10", 5)
    granted.reconcile()
    entry(granted, "extend 1 --to 2025-03 --on 2025-02-01")
    entry(granted, "adjust 1 --by 50 --on 2025-02-02")
    assert granted.history("2025-04-01") == [
        ("2024-01-01", "grant", 1000, 1000), ("2024-03-04", "use", -100, 900),
        ("2024-12-31", "expiry", -900, 0), ("2025-01-10", "use", 0, 0),
        ("2025-02-01", "extend", 900, 900), ("2025-02-02", "adjust", 50, 950),
        ("2025-02-10", "use", -5, 945), ("2025-03-31", "expiry", -945, 0)]
    assert "decision 2 rests on it" in granted.run("revoke 1 --reason x", status=1).stderr


def test_an_entry_on_a_recurring_grant_acts_on_its_days_period(bank):
    bank.grant("100 --from 2024 --monthly")
    entry(bank, "adjust 1 --by 20 --on 2024-03-10")
    entry(bank, "transfer 1 --to-payer hawks --amount 110 --on 2024-03-11")
    assert [bank.available(f"2024-{day}") for day in ("03-09", "03-10", "03-11", "04-01")] == [
        100, 120, 10, 100]
    assert bank.sql("SELECT to_date FROM grants WHERE payer = 'hawks'") == [["2024-03-31"]]


def test_units_added_to_an_overdrawn_grant_pay_off_only_what_was_not_invoiced(granted):
    granted.use("2024-03-05", 920)
    granted.reconcile()
    entry(granted, "adjust 1 --by 50 --on 2024-04-01")
    assert granted.available("2024-04-01") == 30
    granted.run("price set --from 2024-01 --unit SU --price 1")
    assert (granted.totals(), granted.available("2024-04-01")) == ({"owls": "20.00"}, 50)
    assert granted.history("2024-04-01")[-2:] == [
        ("2024-04-01", "adjust", 50, 30), ("2024-04-01", "invoiced", 20, 50)]


def test_a_history_of_an_earlier_day_ends_on_that_days_balance(granted):
    assert granted.history("2024-02-01")[-1] == ("2024-02-01", "use", -100, 900)
    assert granted.available("2024-02-01") == 900


def test_renewing_takes_each_grant_as_it_was_made_and_only_once(granted):
    entry(granted, "adjust 1 --by 500 --on 2024-04-01")
    granted.grant("200 --from 2024-06 --to 2024")
    granted.grant("10 --from 2024-09-15 --to 2024 --monthly --carry 1 --used 3", "hawks")
    granted.grant("70 --from 2023-03 --to 2024-02", "jays")
    granted.grant("99 --from 2022 --to 2024", "tits")
    granted.grant("99 --from 2024", "wrens")
    entry(granted, "transfer 1 --to-payer crows --amount 1 --on 2024-05-01")
    said = granted.run("allocation renew --year 2024 --factor 1.1 --dry-run").stdout
    assert "3 grants renewed, and 3 left out" in said and len(granted.json("allocation list")) == 7
    for reason in ("a supplement to grant 1", "longer than a year", "a transfer gave it"):
        assert reason in said
    granted.run("allocation renew --year 2024 --factor 1.1")
    assert "0 grants renewed" in granted.run("allocation renew --year 2024").stdout
    assert granted.sql("SELECT payer, amount, from_date, to_date, monthly, carry, hard, "
                       "used_before FROM grants WHERE grant_id > 7") == [
        ["owls", "1100", "2025-01-01", "2025-12-31", "0", "0", "1", "0"],
        ["hawks", "11", "2025-01-01", "2025-12-31", "1", "1", "0", "0"],
        ["jays", "77", "2024-03-01", "2025-02-28", "0", "0", "0", "0"]]
