"""Grants that recur, carry over or are shared; opening balances; and the start of billing."""

import pytest


def test_quarters_and_years_count_from_the_start_of_the_sites_year(bank):
    bank.run("site set --year-starts August")
    bank.grant("5 --from 2024-03-10 --to 2024-09-30 --quarterly")
    bank.grant("5 --from 2024-03-10 --to 2025-09-30 --yearly")
    assert bank.sql("SELECT from_date, to_date FROM allocations ORDER BY grant_id, 1") == [
        ["2024-03-10", "2024-04-30"], ["2024-05-01", "2024-07-31"], ["2024-08-01", "2024-09-30"],
        ["2024-03-10", "2024-07-31"], ["2024-08-01", "2025-07-31"], ["2025-08-01", "2025-09-30"]]


def test_what_is_carried_is_used_oldest_first_and_never_past_the_end(bank):
    bank.use("2024-01-05", 30)
    bank.use("2024-03-05", 80)
    bank.reconcile()
    bank.grant("100 --from 2024 --to 2024-04-15 --monthly --carry 2")
    assert bank.sql("SELECT to_date, remaining FROM allocations ORDER BY from_date") == [
        ["2024-03-31", "0.0"], ["2024-04-15", "90.0"], ["2024-04-15", "100.0"],
        ["2024-04-15", "100.0"]]
    assert [bank.available(day) for day in ("2024-04-15", "2024-04-16")] == [290, 0]


def test_overuse_is_not_carried(bank):
    bank.use("2024-01-05", 130)
    bank.reconcile()
    bank.grant("100 --from 2024 --monthly --carry 1")
    assert [bank.available(day) for day in ("2024-01-31", "2024-02-01")] == [-30, 100]
    assert bank.history("2024-02-01")[-1][3] == 100


@pytest.mark.parametrize("options, cause", [
    ("--carry 1", "--carry goes only with"), ("--monthly --yearly", "only one of"),
    ("--monthly --carry 121", "up to 120"), ("--used -1", "--used takes a number")])
def test_terms_that_make_no_sense_are_refused(bank, options, cause):
    assert cause in bank.grant("1 --from 2024 " + options, status=2).stderr


@pytest.fixture
def pool(bank):
    """Optics and lasers draw on 100 SU of physics. SU beyond that cost 1."""
    bank.run("price set --from 2024-01 --unit SU --price 1")
    for payer in ("optics", "lasers"):
        bank.run(f"payer set --payer {payer} --parent physics")
    bank.grant("100 --from 2024 --shared --hard", "physics")
    return bank


def test_a_pool_is_drawn_on_after_own_grants_and_its_last_day_is_shared_by_use(pool):
    pool.grant("25 --from 2024", "optics")
    pool.use("2024-03-01", 65, "optics")
    for payer, hours in (("optics", 30), ("lasers", 60), ("physics", 30), ("owls", 5)):
        pool.use("2024-03-02", hours, payer)
    pool.reconcile()
    assert pool.totals() == {"optics": "15.00", "lasers": "30.00", "physics": "15.00",
                             "owls": "5.00"}
    assert pool.available("2024-03-03", "physics") == -60
    pool.run("verify")


def test_the_nearest_pool_goes_first(pool):
    pool.run("payer set --payer physics --parent science")
    pool.grant("50 --from 2024 --to 2024-03 --shared", "science")
    pool.use("2024-03-01", 110, "optics")
    pool.reconcile()
    assert pool.sql("SELECT payer, remaining FROM allocations ORDER BY 1") == [
        ["physics", "0.0"], ["science", "40.0"]]


def test_a_sibling_that_overdraws_the_pool_takes_nothing_from_an_own_grant(pool):
    pool.grant("25 --from 2024", "optics")
    pool.use("2024-03-01", 500, "lasers")
    pool.reconcile()
    assert [pool.available("2024-03-02", payer) for payer in ("optics", "lasers")] == [25, -400]


def test_a_siblings_running_job_reserves_on_the_pool_alone(pool):
    pool.grant("25 --from 2024", "optics")
    pool.job(hosts="n1/0-299", kind="S", job_id="9.oak", account="lasers",
             extra="Resource_List.walltime=01:00:00")
    pool.reconcile()
    assert pool.available("2024-03-04", "optics") == 25


def test_a_pools_forecast_counts_all_that_the_others_ask_of_it(pool):
    pool.run("allocation revoke 1")
    pool.grant("100 --from 2024 --monthly --shared --used 50", "physics")
    pool.use("2024-03-20", 300, "lasers")
    pool.reconcile()
    assert {row["payer"]: row["runs_out"] for row in pool.json("balance --at 2024-04-01")} == {
        "lasers": "2024-04-11", "optics": "2024-04-11", "physics": "2024-04-11"}


def test_a_payer_draws_on_a_pool_only_while_it_is_below_it(pool):
    pool.run("payer set --payer optics --from 2024-03-10 --parent", "")
    for day in ("2024-03-09", "2024-03-10"):
        pool.use(day, 10, "optics")
    pool.reconcile()
    assert (pool.totals(), pool.available("2024-03-11", "lasers")) == ({"optics": "10.00"}, 90)
    assert pool.history("2024-03-11", "optics")[2] == ("2024-03-09", "expiry", -90, 0)


def test_an_opening_balance_takes_up_the_grant_and_is_never_invoiced(bank):
    bank.use("2024-03-04", 10)
    bank.reconcile()
    bank.run("price set --from 2024-01 --unit SU --price 1")
    bank.grant("100 --from 2024 --used 130")
    assert (bank.totals(), bank.totals("2024-01")) == ({"owls": "10.00"}, {})
    assert bank.history("2024-04-01") == [
        ("2024-01-01", "grant", 100, 100), ("2024-01-01", "opening_balance", -130, -30),
        ("2024-03-04", "use", -10, -40)]


def test_a_recurring_grants_opening_balance_is_of_the_period_in_which_billing_starts(bank):
    bank.run("site set --billing-starts 2024-03-15")
    bank.grant("100 --from 2024 --monthly --used 40")
    assert [bank.available(f"2024-{day}") for day in ("01-31", "03-15", "04-01")] == [100, 60, 100]


def test_the_new_terms_are_imported_and_survive_a_list(bank):
    bank.use("2024-03-04", 10)
    bank.reconcile()
    header = "Payer;Unit;Amount;From;Quarterly;Carry;Shared;Used\r\n"
    bank.run("allocation import", bank.write("a.csv", header + "owls;SU;100;2024;x;2;Yes;12,5\r\n"))
    terms = "SELECT quarterly, carry, shared, used_before FROM grants WHERE revoked_at IS NULL"
    listed = bank.write("listed.csv", bank.run("allocation list --format csv").stdout)
    assert "0 grants added, 0 revoked" in bank.run("allocation import --replace", listed).stdout
    later = bank.write("b.csv", header + "owls;SU;100;2024;x;2;Yes;40\r\n")
    assert "`used` differs for grant 1" in bank.run("allocation import", later).stderr
    assert bank.sql(terms) == [["1", "2", "1", "12.5"]]


@pytest.fixture
def years(bank):
    """One run in each of three years."""
    for year in (2022, 2023, 2024):
        bank.use(f"{year}-03-04", 10)
    bank.use("2024-03-20", 5)
    bank.reconcile()
    bank.run("price set --from 2020-01 --unit SU --price 1")
    return bank


def test_runs_before_billing_starts_are_in_reports_and_on_no_invoice_or_grant(years):
    years.grant("3 --from 2022")
    years.run("site set --billing-starts 2024-03-15 --invoice-prefix HPC- "
              "--first-invoice-number 00042")
    assert years.run("close --month 2024-03 --yes").stdout.startswith("2024-03: 1 invoice, 2.00")
    assert years.sql("SELECT month, number, reference FROM invoice_numbers") == [
        ["2024-03", "42", "HPC-00042"]]
    assert "Invoice HPC-00042 for owls" in years.run("invoice --month 2024-03").stdout
    assert [row["job_id"] for row in years.csv("invoice --month 2024-03 --detail")] == ["4.oak"]
    assert sum(row["core_hours"] for row in years.json("report --from 2022 --by month")) == 35
    assert years.sql("SELECT status, sum(quantity) FROM charges JOIN charged_units USING (run_key) "
                     "GROUP BY 1") == [["before_billing", "30.0"], ["billed", "5.0"]]
    years.use("2023-05-01", 10)
    years.reconcile()
    assert years.totals("2024-04") == {}
    assert "before billing started" in years.run("job 5").stdout
    years.run("verify")


def test_the_start_of_billing_and_the_numbers_leave_closed_months_alone(years):
    years.run("site set --billing-starts 2023")
    years.run("close --month 2023-12 --yes")
    for day, month in (("2022", "2022-03"), ("2023-04", "2023-03"), ("", "2022-03")):
        assert f"would change {month}" in years.run("site set --billing-starts", day,
                                                    status=1).stderr
    years.run("site set --billing-starts 2023-02")
    assert "up to 1 are taken" in years.run("site set --first-invoice-number 1", status=1).stderr
    years.run("site set --invoice-prefix B")
    years.run("close --month 2024-03 --yes")
    assert years.sql("SELECT reference FROM invoice_numbers") == [["1"], ["B2"]]


def test_closing_warns_of_invoices_for_months_before_the_first_rate(site):
    site.use("2022-03-04", 1)
    site.use("2024-03-04", 1)
    site.reconcile()
    site.run("rate set --from 2024 --core-hour 1")
    assert ("numbers 1 invoice for months before the first rate; `jobmeter site set "
            "--billing-starts 2024-01-01`") in site.run("close --month 2024-03 --dry-run").stderr
