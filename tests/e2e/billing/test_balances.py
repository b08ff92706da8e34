"""What a balance says of its grants' ends and beginnings, and of where it is heading."""


def balance(site, at):
    (row,) = site.json("balance --payer owls --at", at)
    return row


def test_units_that_end_soon_are_shown_apart_and_the_forecast_knows_it(bank):
    bank.use("2024-03-04", 9000)
    bank.reconcile()
    bank.grant("100000 --from 2024 --to 2024-03-15")
    bank.grant("1000 --from 2024 --to 2025")
    row = balance(bank, "2024-03-10")  # The pace is 300 a day.
    assert (row["remaining"], row["lapses"], row["lapses_after"], row["runs_out"]) == (
        92000, 89500, "2024-03-15", "2024-03-18")
    assert [(row["grant_id"], row["to"], row["remaining"], row["lapses"])
            for row in bank.json("balance --grants --at 2024-03-10")] == [
        (1, "2024-03-15", 91000, 89500), (2, "2025-12-31", 1000, 0)]
    shown = bank.run("balance --at 2024-03-10")
    assert "89500.000 SU of grant 1 will lapse unused after 2024-03-15" in shown.stderr
    assert "91000.000" in shown.stdout


def test_the_pace_of_a_new_project_is_that_of_its_own_days(bank):
    bank.use("2024-03-04", 500)
    bank.reconcile()
    bank.grant("1000 --from 2024-03-01")
    assert balance(bank, "2024-03-05")["runs_out"] == "2024-03-10"
    bank.grant("300 --from 2024-03-08")
    assert balance(bank, "2024-03-05")["runs_out"] == "2024-03-13"
    bank.run("allocation adjust 1 --by -200 --on 2024-03-07 --reason x")
    assert balance(bank, "2024-03-05")["runs_out"] == "2024-03-11"


def test_a_monthly_grant_renews_and_its_lapsed_months_do_not_remain(bank):
    bank.use("2024-03-04", 30)
    bank.reconcile()
    bank.grant("100 --from 2024 --monthly")
    row = balance(bank, "2024-03-10")
    assert (row["expires"], row["runs_out"], row["next_on"], row["next_amount"]) == (
        None, None, "2024-04-01", 100)
    assert bank.run("balance --at 2024-03-10").stderr == ""
    (listed,) = bank.json("allocation list --at 2024-03-10")
    assert (listed["used"], listed["lapsed"], listed["remaining"]) == (30, 200, 70)


def test_a_monthly_grant_can_run_out_in_a_later_month(bank):
    bank.use("2024-03-28", 60)
    bank.reconcile()
    bank.grant("100 --from 2024-03-26 --monthly")
    assert balance(bank, "2024-03-31")["runs_out"] == "2024-04-10"


def test_a_grant_that_begins_tomorrow_is_shown(bank):
    bank.grant("100 --from 2024-03-11")
    row = balance(bank, "2024-03-10")
    assert (row["available"], row["limits"], row["next_on"], row["next_amount"]) == (
        0, 0, "2024-03-11", 100)
    assert "no allocation" in bank.check("--at 2024-03-10 --hours 1 --require-allocation")


def test_a_user_sees_each_payer_that_they_may_charge(bank):
    bank.use("2024-03-04", 1, "optics")
    bank.use("2024-03-04", 1, "left")
    bank.reconcile()
    for payer in ("physics", "optics", "owls", "left", "other"):
        bank.grant("5 --from 2024", payer)
    bank.run("payer set --payer physics --member wren")
    bank.run("payer set --payer left --member wren --to 2024")
    assert [row["payer"] for row in bank.json("balance --user wren --group owls")] == [
        "optics", "owls", "physics"]
