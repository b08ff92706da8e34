"""Limits, what a hard grant must refuse, and the log of refusals."""

import os
import time

import pytest
from billing_site import HOUR

AT = "--at 2024-03-10 --account owls"


@pytest.fixture
def used(bank):
    """For the owls, wren used 60 SU on 4 March and lark 30."""
    bank.use("2024-03-04", 60)
    bank.use("2024-03-04", 30, user="lark")
    bank.reconcile()
    return bank


def limits(site, options="--payer owls"):
    return [(row["payer"], row["user"], row["used"], row["available"])
            for row in site.json("balance --at 2024-03-10 " + options) if row["limit_id"]]


def test_a_users_limit_holds_for_that_user_and_follows_late_logs_and_decisions(used):
    used.grant("1000 --from 2024")
    used.run("limit set --payer owls --user wren --unit SU --amount 100 --from 2024 --monthly")
    assert used.check(f"{AT} --hours 40") == ""
    assert used.check(f"{AT} --hours 41") == (
        "This job needs 41 SU, but the limit on wren in owls leaves 40 SU.")
    used.run(f"quote --check --user lark {AT} --hours 900")
    assert used.check("--at 2024-04-01 --account owls --hours 100") == ""
    assert used.json(f"quote --user wren {AT} --hours 1")[0]["available"] == 40
    used.use("2024-03-01", 5)
    used.use("2024-03-01", 500, "hawks")
    used.reconcile()
    used.run("waive 1 --percent 50 --reason x")
    assert limits(used) == [("owls", "wren", 35, 65)]
    assert limits(used, "--user lark") == []
    assert "leaves" not in used.run("limit remove 1").stdout  # The grant still limits wren.


def test_a_limit_counts_the_payers_below_and_their_running_jobs(used):
    used.run("payer set --payer owls --parent birds")
    used.run("payer set --payer hawks --parent birds")
    used.job("2024-03-10 00", hosts="n2/0-3", kind="S", job_id="9.oak", account="hawks",
             user="tit", extra="Resource_List.walltime=02:00:00")
    used.reconcile()
    used.run("limit set --payer birds --unit SU --amount 100 --from 2024 --to 2024-06")
    assert used.check(f"{AT} --hours 3") == ("This job needs 3 SU, but the limit on birds leaves "
                                             "2 SU beside the 8 reserved by running jobs.")
    assert used.check("--at 2024-07-01 --account owls --hours 999") == ""


def test_a_limit_in_money_counts_what_use_comes_to_and_changes_no_invoice(used):
    used.run("price set --from 2024-01 --unit SU --price 2")
    used.grant("30 --from 2024")
    used.run("allocation grant --payer owls --unit USD --amount 100 --from 2024")
    used.run("limit set --payer owls --unit USD --amount 130 --from 2024")
    used.run("limit set --payer owls --user lark --unit USD --amount 50 --from 2024")
    assert limits(used) == [("owls", None, 120, 10), ("owls", "lark", 40, 10)]
    assert used.totals() == {"owls": "20.00"}
    assert used.check(f"{AT} --hours 5") == "" and "12 USD" in used.check(f"{AT} --hours 6")


@pytest.mark.parametrize("money", ["price set --from 2024-01 --unit SU --price 2",
                                   "rate set --from 2020 --core-hour 2"])
def test_a_users_limit_in_money_reaches_their_use_and_jobs_in_each_payer_below(used, money):
    used.use("2024-03-05", 7, "hawks")
    used.use("2024-03-05", 500, "elsewhere")
    used.job("2024-03-10 00", kind="S", job_id="9.oak", account="hawks",
             extra="Resource_List.walltime=03:00:00")
    used.reconcile()
    used.run(money)
    for payer in ("owls", "hawks"):
        used.run(f"payer set --payer {payer} --parent birds")
    used.run("limit set --payer birds --user wren --unit USD --amount 150 --from 2024")
    assert limits(used) == [("birds", "wren", 134, 10)]


def test_a_limit_replaces_its_like_until_it_is_removed(used):
    for amount in (100, 200):
        used.run("limit set --payer owls --unit SU --from 2024 --amount", amount)
    assert [row["amount"] for row in used.json("limit list")] == [200]
    assert "Limit 1, which it replaced, holds again" in used.run("limit remove 2").stdout
    assert "leaves owls unlimited" in used.run("limit remove 1").stdout


def test_revoking_says_when_it_leaves_a_payer_unlimited(used):
    used.grant("5 --from 2024")
    used.grant("6 --from 2024")
    assert "unlimited" not in used.run("allocation revoke 1").stdout
    assert "This leaves owls unlimited: no job will be refused for lack of SU." in used.run(
        "allocation revoke 2").stdout


def test_a_job_without_a_time_limit_reserves_its_time_so_far(bank):
    start = bank.job(hosts="n2/0-9", kind="S", job_id="9.oak")["opened_ms"] // 1000
    bank.reconcile()
    bank.grant("100 --from 2024")
    assert [bank.available(start + hours * HOUR) for hours in (-1, 3, 240, 91 * 24)] == [
        100, 70, -2300, 100]


def test_overuse_that_was_invoiced_is_not_taken_from_a_later_grant(used):
    used.run("price set --from 2024-01 --unit SU --price 1")
    used.grant("87 --from 2024 --to 2024 --hard")
    used.grant("2 --from 2024-04 --to 2024 --hard")
    assert [used.available(day) for day in ("2024-03-31", "2024-04-01")] == [-3, 2]
    used.use("2024-04-05", 2)
    used.reconcile()
    assert [used.available(day) for day in ("2024-03-31", "2024-04-06")] == [-3, 0]


@pytest.mark.parametrize("formula, options, fits, too_much", [
    ("kwh", "", "--hours 999", None),
    ("resource.billing * hours", "", "--cores 64 --hours 9", None),
    ("cores * hours + kwh", "", "--hours 10", "at least 11 SU"),
    ("resource.billing * hours", "--resource billing=1", "--hours 10", "11 SU"),
    ("resource.ncpus * hours", "", "--hours 10", "11 SU")])
def test_what_is_unknown_does_not_open_a_hard_grant(bank, formula, options, fits, too_much):
    bank.run("rate set --from 2020 --charge", "SU = " + formula)
    bank.run("rate set --from 2020 --queue free --charge SU=0")
    bank.grant("10 --from 2024 --hard")
    assert bank.check(f"{options} {fits}") == ""
    if too_much:
        assert too_much in bank.check(f"{options} --hours 11")
    else:
        assert bank.json(f"quote --user wren --group owls {fits}")[0]["quantity"] is None
    bank.run("allocation adjust 1 --by -10 --reason spent")
    assert "but owls has 0 SU available" in bank.check(f"{options} --hours 1")
    assert bank.check("--hours 1 --queue free") == ""


def test_unknown_energy_does_not_open_a_spent_prepayment(site):
    site.run("rate set --from 2024 --kwh 0.3")
    site.run("allocation grant --payer owls --unit USD --amount 1 --used 1 --hard --from 2024")
    assert site.check("--hours 1") == "This job needs USD, but owls has 0 USD available."


def test_an_account_that_nothing_knows_is_refused_to_a_limited_user(bank):
    bank.use("2024-02-04", 1, "old", "tit")
    bank.use("2024-03-04", 1, "typo", "tit")
    bank.use("2024-03-04", 1, "physics")
    bank.reconcile()
    bank.run("close --month 2024-02 --yes")
    bank.grant("9 --from 2024", "hawks")
    assert bank.check("--hours 1 --account Physics") == ""
    bank.grant("1 --from 2024", "physics")
    bank.run("payer set --payer optics --account opt")
    for account in ("Physics", "typo"):
        assert f"'{account}' is unknown" in bank.check(f"--hours 1 --account {account}")
    for account in ("old", "hawks", "opt", "optics", "owls"):
        assert bank.check(f"--hours 1 --account {account}") == "", account


def test_refusals_are_logged_as_text_and_the_log_stays_small(used):
    used.grant("1 --from 2024")
    log = used.folder / "jobs.db-refusals"
    told = used.check("--hours 1 --queue main")
    used.check("--hours 0")
    used.run("quote --check --user wren --group owls --hours 1 --account", 'a"\n\x1b[2J', status=3)
    first, second = used.json("refusals --user wren")
    assert (first["payer"], first["queue"], first["reason"]) == ("owls", "main", told)
    assert abs(first["time"] - time.time()) < 600 and second["account"] == 'a"\n\x1b[2J'
    assert "\x1b" not in used.run("refusals").stdout and used.json("refusals --user lark") == []
    log.write_bytes(log.read_bytes() * 8000 + b'\xff{"time": "cut\n')
    used.check("--hours 7")
    assert 10**6 < log.stat().st_size < 11 * 10**5
    assert "needs 7 SU" in used.json("refusals --last 1")[0]["reason"]


def test_a_log_that_is_no_plain_file_is_left_alone_and_the_job_is_still_refused(used):
    used.grant("1 --from 2024")
    log, other = used.folder / "jobs.db-refusals", used.write("other", "precious")
    for replace in (lambda: log.symlink_to(other), lambda: os.mkfifo(log)):
        log.unlink()
        replace()
        assert used.check("--hours 1") and other.read_text() == "precious"
        assert "cannot be read" in used.run("refusals").stderr


@pytest.mark.parametrize("damage, fault", [
    ("DELETE FROM day_sum", "the sums that reports read differ"),
    ("UPDATE ledger_month SET covered = 7", "2024-03, payer owls: the stored balance differs"),
    ("UPDATE allocation SET used = 7", "drawn on grant 1 differs")])
def test_verify_finds_damage_to_what_balances_start_from(used, damage, fault):
    used.grant("1000 --from 2024")
    used.run("limit set --payer owls --user wren --unit SU --amount 100 --from 2024")
    used.use("2024-04-04", 1)
    used.reconcile()
    used.run("verify")
    used.sql(damage, writing=True)
    result = used.run("verify", status=1)
    assert fault in result.stdout + result.stderr


def test_the_databases_group_may_add_to_the_log_and_others_may_not(used):
    used.db.chmod(0o644)
    used.grant("1 --from 2024")
    assert (used.folder / "jobs.db-refusals").stat().st_mode & 0o777 == 0o660
