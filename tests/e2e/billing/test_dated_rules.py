"""A list of payer rules that is imported again changes things from that day on."""

import pytest


@pytest.fixture
def members(site):
    """Wren and lark each ran for physics in March and in May. March is closed."""
    for day in ("2024-03-04", "2024-05-04"):
        for user, cores in (("wren", 1), ("lark", 2)):
            site.use(day, cores, "physics", user)
    site.reconcile()
    site.run("rate set --from 2024 --core-hour 1")
    replace(site, "payer,member\nphysics,wren\nphysics,lark\n")
    site.run("close --month 2024-03 --yes")
    return site


def replace(site, text, options=""):
    return site.run("payer import --replace " + options, site.write("payers.csv", text)).stdout


def rules(site):
    return site.sql("SELECT kind, name, payer, from_date, to_date FROM payer_rules "
                    "WHERE removed_at IS NULL ORDER BY 1, 2, 4")


def test_a_member_who_leaves_keeps_their_earlier_runs_with_the_payer(members):
    replace(members, "payer,member\nphysics,wren\n")
    assert (members.totals("2024-04"), members.totals("2024-05")) == ({}, {"physics": "3.00"})
    members.run("quote --check --user lark --account physics --hours 1", status=3)


def test_a_member_leaves_and_returns_on_given_days_and_close_warns(members):
    replace(members, "payer,member\nphysics,wren\n", "--on 2024-05-01")
    assert members.totals("2024-05") == {"physics": "1.00", "owls": "2.00"}
    assert "1 run flagged not_member" in members.run("close --month 2024-05 --dry-run").stderr
    both = "payer,member\nphysics,wren\nphysics,lark\n"
    replace(members, both, "--on 2024-06-01")
    assert rules(members)[:2] == [["member", "lark", "physics", "", "2024-04-30"],
                                  ["member", "lark", "physics", "2024-06-01", ""]]
    assert replace(members, both).startswith("0 rules added, 0 changed, 0 removed, 2 as before")
    members.run("verify")


def test_a_changed_rule_begins_on_the_day_a_new_name_from_the_start_and_own_dates_win(bank):
    bank.run("payer set --payer physics --user wren --user tit")
    replace(bank, "payer,user,from\noptics,wren,\noptics,lark,\noptics,tit,2024-02-01\n",
            "--on 2024-05-01")
    assert rules(bank) == [
        ["user", "lark", "optics", "", ""], ["user", "tit", "physics", "", "2024-04-30"],
        ["user", "tit", "optics", "2024-02-01", ""], ["user", "wren", "physics", "", "2024-04-30"],
        ["user", "wren", "optics", "2024-05-01", ""]]


def test_a_change_that_is_still_to_come_survives_the_next_import(bank):
    bank.run("payer set --payer physics --user wren")
    replace(bank, "payer,user\noptics,wren\n", "--on 2099-01-01")
    before = rules(bank)
    replace(bank, "payer,user\noptics,wren\n")
    assert rules(bank) == before


def test_a_new_member_does_not_shut_a_payer_in_the_past(members):
    members.use("2024-05-05", 4, "optics", "wren")
    members.reconcile()
    listed = "payer,member\nphysics,wren\nphysics,lark\noptics,wren\noptics,tit\n"
    replace(members, listed, "--on 2024-06-01")
    replace(members, listed + "optics,finch\n")
    assert members.totals("2024-05") == {"physics": "3.00", "optics": "4.00"}


def test_details_without_a_column_are_left_alone(bank):
    bank.run("payer set --payer physics --user wren --class industry --manager heron --tax 7")
    replace(bank, "payer,user,tax\nphysics,wren,\n", "--on 2024-05-01")
    assert {row[0]: row[4] for row in rules(bank)} == {
        "class": "", "manager": "", "tax": "2024-04-30", "user": ""}


def test_removing_an_ended_rule_still_means_never(members):
    replace(members, "payer,member\nphysics,wren\n")
    members.run("payer remove", members.sql("SELECT max(rule_id) FROM payer_rules")[0][0])
    assert members.totals("2024-04") == {"physics": "-2.00", "owls": "2.00"}
