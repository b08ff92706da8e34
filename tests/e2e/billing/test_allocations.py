"""Grants, prices, balances and quotes. A core hour is one SU."""

import pytest
from billing_site import HOUR

NOON = 1709553600  # On 4 March 2024.


@pytest.fixture
def used(site):
    """The owls used 60 SU on 4 March."""
    site.job(seconds=6 * HOUR, hosts="n1/0-9")
    site.reconcile()
    site.run("rate set --from 2024 --charge", "SU = cores * hours")
    return site


def grant(site, options):
    return site.run("allocation grant --payer owls --unit SU --amount " + options)


def remaining(site):
    return [float(row[0]) for row in
            site.sql("SELECT remaining FROM allocations ORDER BY grant_id, from_date")]


def balance(site, at="2024-03-10"):
    (row,) = site.json("balance --payer owls --at", at)
    return row


def test_the_grant_that_expires_first_is_drawn_on_first_and_the_last_is_overdrawn(used):
    grant(used, "30 --from 2024")
    grant(used, "20 --from 2024 --to 2024-03-04")
    grant(used, "99 --from 2024-03-05")
    grant(used, "99 --from 2024 --to 2024-03-03")
    assert remaining(used) == [-10, 0, 99, 99]
    used.run("price set --from 2024-01 --unit SU --price 0.5")
    assert used.totals() == {"owls": "5.00"}
    used.run("allocation revoke 1")
    assert (remaining(used), used.totals()) == ([-40, 99, 99], {"owls": "20.00"})


def test_a_monthly_grant_carries_nothing_over(used):
    grant(used, "50 --monthly --from 2024-02-15 --to 2024-04-10")
    assert used.sql("SELECT from_date, to_date, remaining FROM allocations ORDER BY 1") == [
        ["2024-02-15", "2024-02-29", "50.0"], ["2024-03-01", "2024-03-31", "-10.0"],
        ["2024-04-01", "2024-04-10", "50.0"]]
    assert balance(used, "2024-04-02")["available"] == 50


def test_late_logs_waivers_and_reassignments_correct_a_balance(used):
    grant(used, "100 --from 2024")
    used.run("close --month 2024-03")
    used.job("2024-03-01 10", 5 * HOUR)
    used.reconcile()
    assert balance(used)["available"] == 35
    used.run("waive 1 --percent 25 --reason x")
    assert balance(used)["available"] == 50
    used.run("reassign 2 --payer hawks --reason x")
    assert balance(used)["available"] == 55
    used.run("verify")


@pytest.mark.parametrize("decision", ["waive 1", "reassign 1 --payer hawks"])
def test_a_decision_on_a_run_frees_its_grant_for_a_later_open_month(used, decision):
    used.job("2024-04-02 10", 5 * HOUR, hosts="n1/0-9")
    used.reconcile()
    grant(used, "70 --from 2024")
    used.run("price set --from 2024-01 --unit SU --price 0.5")
    assert used.totals("2024-04") == {"owls": "20.00"}
    used.run(decision + " --reason x")
    assert used.totals("2024-04") == {"owls": "0.00"}
    used.run("verify")


def test_a_running_job_reserves_until_an_hour_after_its_walltime(used):
    grant(used, "100 --from 2024 --overdraft 5")
    used.job(hosts="n2/0-3", kind="S", job_id="9.oak", extra="Resource_List.walltime=02:00:00")
    used.reconcile()
    assert [balance(used, NOON + late)["available"] for late in (HOUR - 1, HOUR + 1)] == [37, 45]
    assert used.check(f"--at {NOON} --hours 38") == (
        "This job needs 38 SU, but owls has 37 SU available beside the 8 reserved by running jobs.")
    used.job(hosts="n2/0-3", job_id="9.oak")
    used.reconcile()
    assert (balance(used, NOON)["reserved"], balance(used, NOON)["used"]) == (0, 64)


def test_a_balance_says_when_it_runs_out_and_whom_to_warn(used):
    grant(used, "80 --from 2024 --to 2024")
    used.run("payer set --payer owls --manager lark")
    assert balance(used)["runs_out"] == "2024-03-20"  # 20 are left, at 2 a day.
    assert balance(used, "2024-05-01")["runs_out"] is None
    assert used.json("balance --below 25 --at 2024-03-10") == []
    assert [row["managers"] for row in used.json("balance --below 26 --at 2024-03-10")] == ["lark"]


def test_a_quote_gives_the_units_and_what_grants_leave_to_pay(used):
    grant(used, "100 --from 2024")
    used.run("price set --from 2024-01 --unit SU --price 0.5")
    (row,) = used.json("quote --user wren --group owls --nodes 4 --hours 12:30:00 --at 2024-03-10")
    assert (row["quantity"], row["available"], row["cost"]) == (50, 40, 5)
    assert row["formula"] == "SU = 4 * 12.5 = 50"


@pytest.mark.parametrize("options, priced, refusal", [
    ("100 --from 2024", False, "owls has 40 SU available"),
    ("101 --from 2024", False, ""),
    ("100 --from 2024", True, ""),
    ("100 --from 2024 --hard", True, "owls has 40 SU available"),
    ("1 --from 2024 --overdraft unlimited", False, ""),
    ("999 --from 2024 --to 2024-03-09", False, "the allocation of owls ended on 2024-03-09"),
    ("1 --from 2025", False, "")])
def test_which_grants_limit_a_job(used, options, priced, refusal):
    grant(used, options)
    if priced:
        used.run("price set --from 2024-01 --unit SU --price 0.5")
    assert used.check("--at 2024-03-10 --hours 41") == (
        refusal and f"This job needs 41 SU, but {refusal}.")


def test_an_overdrawn_payer_may_still_run_what_is_free(used):
    grant(used, "1 --from 2024")
    used.run("rate set --from 2024 --queue debug --charge", "SU = 0")
    assert used.check("--hours 1") and not used.check("--hours 1 --queue debug")


def test_a_check_refuses_strangers_and_if_asked_payers_without_a_grant(used):
    used.run("payer set --payer physics --member lark")
    assert "may not charge the account 'physics'" in used.check("--hours 1 --account physics")
    grant(used, "1 --from 2024")
    used.run("allocation revoke 1")
    assert used.check("--hours 1") == ""
    assert "owls has no allocation" in used.check("--hours 1 --require-allocation")


def test_a_check_that_cannot_tell_admits_the_job(used):
    grant(used, "1 --from 2024")
    for harm in (lambda: used.sql("DROP TABLE day_use", writing=True),
                 lambda: used.db.write_text("junk" * 99), used.db.unlink):
        harm()
        assert "admitted unchecked" in used.run("quote --check --user wren --hours 9").stderr


def test_a_price_for_a_class_beats_the_general_one_from_when_the_payer_has_it(used):
    used.job("2024-03-20 10", 10 * HOUR)
    used.reconcile()
    used.run("price set --from 2024-01 --unit SU --price 1 --class industry")
    used.run("price set --from 2024-02 --unit SU --price 0.1")
    used.run("payer set --payer owls --class industry --from 2024-03-15")
    assert used.totals() == {"owls": "16.00"}
    used.run("price remove 1")
    assert used.totals() == {"owls": "7.00"}


def test_a_prepayment_pays_for_priced_units_until_it_is_spent(used):
    used.job("2024-04-04 10", 60 * HOUR)
    used.reconcile()
    used.run("price set --from 2024-01 --unit SU --price 0.5")
    used.run("allocation grant --payer owls --unit USD --amount 40 --from 2024")
    assert (used.totals(), used.totals("2024-04")) == ({"owls": "0.00"}, {"owls": "20.00"})


def test_grants_import_from_a_spreadsheet_once_however_often_it_is_read(used):
    sheet = used.write("grants.csv", "\ufeffAwards\r\nPayer;Unit;Amount;Start;Expires;Hard\r\n"
                       "owls;SU;1.000,5;15.01.2024;31.12.2024;Yes\r\nTotal;;1.000,5;;;\r\n")
    used.run("allocation import", sheet)
    assert "0 grants added" in used.run("allocation import", sheet).stdout
    listed = used.write("listed.csv", used.run("allocation list --format csv").stdout)
    assert "0 grants added, 0 revoked" in used.run("allocation import --replace", listed).stdout
    assert remaining(used) == [940.5]
    bad = used.write("bad.csv", 'payer,unit,amount,from\na,SU,5,2024\nb,SU,"50,000",2024\n')
    assert "line 3: '50,000' could be two" in used.run("allocation import", bad, status=1).stderr
    assert remaining(used) == [940.5]


@pytest.mark.parametrize("words", ["allocation grant --payer owls --unit SU --amount 9 --from 2024",
                                   "price set --from 2024-01 --unit SU --price 2",
                                   "reassign 1 --payer hawks", "site set --tax 19",
                                   "fee --payer owls --item disk --amount 1 --month 2024-03"])
def test_a_dry_run_changes_nothing(used, words):
    before = used.sql(".dump")
    assert "nothing was changed" in used.run(words, "--dry-run").stdout
    assert used.sql(".dump") == before
