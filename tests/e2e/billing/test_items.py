"""Readings and amounts on the bill: carried days, grants, closing, waivers and forgetting."""

import time

import pytest

LUSTRE = ("Disk grp quotas\nFilesystem quota_id kbytes bquota blimit bgrace files iquota ilimit "
          "igrace\n/work owls {} 0 0 - 1 0 0 -\n/work terns 976562500 0 0 - 1 0 0 -\n")


@pytest.fixture(autouse=True)
def rated(site):
    """A TB costs 1 a day, and an hour of help 90."""
    site.run("rate set --from 2024 --currency EUR --item work --charge", "EUR = used_tb")
    site.run("rate set --from 2024 --item help --charge", "EUR = 90 * quantity")


def helped(site, name, *rows):
    return site.run("usage import", site.write(name, "date,item,payer,quantity\n" + "".join(
        f"2024-03-{day},help,owls,{quantity}\n" for day, quantity in rows)))


def days_of(site, payer="owls"):
    (row,) = site.json("report items --month 2024-03 --payer", payer)
    return row["read_days"], row["carried_days"], row["unread_days"]


def test_an_invoice_has_the_mean_size_and_the_days_read_and_carried(site):
    site.hold("work", "2024-03-27", 2, owls="1TB")
    site.hold("work", "2024-03-30", owls="3.5TB")
    (line,) = site.lines_of("item")
    assert [line[name] for name in ("item", "quantity", "unit", "read_days", "carried_days")] == [
        "work", "2", "TB", "3", "2"]
    assert "mean size over 5 days, 3 read and 2 carried" in line["description"]
    assert site.totals() == {"owls": "10.00"}
    assert site.sql("SELECT count(*) FROM runs") == [["0"]]


def test_after_seven_days_it_is_unpriced_and_closing_warns(site):
    site.hold("work", "2024-03-01", owls="1TB")
    site.hold("work", "2024-03-12", 20, owls="1TB")
    assert days_of(site) == (21, 7, 3) and site.totals() == {"owls": "28.00"}
    (line,) = site.lines_of("left_out")
    assert "3 days" in line["description"] and line["amount"] == ""
    assert "work" in site.run("close --month 2024-03 --dry-run").stderr
    site.hold("work", "2024-03-05", owls="1TB")
    assert days_of(site) == (22, 9, 0) and site.lines_of("left_out") == []


def test_a_file_system_can_be_retired(site):
    site.hold("work", "2024-03-01", 31, owls="1TB", terns="1TB")
    site.run("rate set --from 2024 --to 2024-03 --item work --charge EUR=used_tb")
    assert site.totals("2024-04") == site.totals("2024-05") == {}
    assert "work" not in site.run("close --month 2024-05 --dry-run").stderr


def test_today_is_not_carried_as_its_reading_may_still_come(site):
    site.hold("work", time.strftime("%Y-%m-%d", time.gmtime(time.time() - 3 * 86400)), owls="1TB")
    (row,) = site.json("report items")
    assert (row["read_days"], row["carried_days"]) == (1, 2)


def test_a_missing_owner_held_nothing_and_a_later_reading_replaces_only_its_own(site):
    site.hold("work", "2024-03-30", owls="1TB", terns="1TB")
    site.hold("work", "2024-03-31", owls="1TB")
    assert site.totals() == {"owls": "2.00", "terns": "1.00"}
    assert "1 replaced" in site.hold("work", "2024-03-30", owls="5TB")
    assert site.totals() == {"owls": "6.00", "terns": "1.00"}


def test_an_unreliable_figure_is_never_billed(site):
    def read(day, kbytes):
        return site.run(f"usage import --item work --on 2024-03-{day}",
                        site.write(str(day), LUSTRE.format(kbytes))).stderr

    read(22, 2 * 976562500)
    for day in range(23, 32):
        assert "unreliable" in read(day, "[0]")
    assert (days_of(site), days_of(site, "terns")) == ((1, 7, 2), (10, 0, 0))
    assert site.totals() == {"owls": "16.00", "terns": "10.00"}
    assert [row["used_bytes"] for row in site.json("usage list --payer owls")] == [None]


def test_an_unknown_quota_is_not_zero(site):
    site.hold("work", "2024-03-31", owls="1TB", terns="1TB,2TB")
    told = site.run("rate set --from 2024 --item work --charge", "EUR = quota_tb").stderr
    assert "unpriced" in told and "owls" in told
    assert [row["payer"] for row in site.lines_of("left_out")] == ["owls"]
    assert site.charged() == {("terns", "work", "EUR"): 2}


def test_owners_become_payers_by_the_usual_rules(site):
    site.run("payer set --payer birds --user wren --group owls --account optics")
    site.run("usage import --item work --on 2024-03-31", site.write(
        "use.csv", "user,group,account,payer,used_bytes\nwren,,,,1TB\n,owls,,,2TB\n,,optics,,4TB\n"
                   ",,,owls,8TB\nroot,,,,16TB\nnobody-known,,,,32TB\n"))
    assert site.totals() == {"birds": "7.00", "owls": "8.00", "root": "16.00",
                             "nobody-known": "32.00"}


def test_equal_amounts_count_separately_in_one_file_and_once_across_files(site):
    helped(site, "one", ("04", 1), ("04", 1))
    helped(site, "two", ("04", 1), ("05", "0.5"))
    assert site.totals() == {"owls": "225.00"}
    site.run("forget --file", site.folder / "one")
    assert site.totals() == {"owls": "135.00"}
    assert "still count" in helped(site, "two", ("04", 1), ("05", "0.25")).stderr


def test_grants_tiers_and_limits_take_items_like_jobs(site):
    site.run("rate set --from 2024 --charge", "SU = cores * hours")
    site.run("rate set --from 2024 --item work --charge", "SU = 10 * used_tb")
    site.run("allocation grant --payer owls --unit SU --amount 100 --from 2024")
    site.run("limit set --payer owls --unit SU --amount 120 --from 2024")
    site.run("price set --from 2024-01 --unit SU --price 2")
    site.use("2024-03-04", 60)
    site.reconcile()
    site.hold("work", "2024-03-30", 2, owls="2.5TB")
    site.hold("work", "2024-04-01", owls="0")
    assert site.totals() == {"owls": "20.00"}
    assert "leaves 10 SU" in site.check("--at 2024-04-02 --hours 11")
    site.run("verify")


@pytest.mark.parametrize("change, cause, amounts", [
    (lambda site: site.hold("work", "2024-03-30", owls="5TB"), "late_record", {"owls": "3.00"}),
    (lambda site: site.run("rate set --from 2024 --item work --charge EUR=used_tb/2"), "rate",
     {"owls": "-2.00"}),
    (lambda site: site.run("payer set --payer birds --group owls --from 2024"), "rule",
     {"birds": "4.00", "owls": "-4.00"}),
    (lambda site: site.run("waive --item work --month 2024-03 --percent 25 --reason slow"),
     "decision", {"owls": "-1.00"}),
    (lambda site: site.run("forget --item work --on 2024-03"), "removed_record",
     {"owls": "-4.00"})])
def test_a_closed_month_stays_and_a_change_is_an_adjustment(site, change, cause, amounts):
    site.hold("work", "2024-03-30", 2, owls="2TB")
    site.hold("work", "2024-04-01", owls="0")
    site.run("close --month 2024-03")
    closed = site.csv("invoice --month 2024-03")
    change(site)
    assert site.csv("invoice --month 2024-03") == closed
    assert {row["payer"]: (row["amount"], row["cause"], row["runs"])
            for row in site.lines_of("adjustment", "2024-04")} == {
                payer: (amount, cause, "") for payer, amount in amounts.items()}
    site.run("close --month 2024-04")
    assert site.csv("invoice --month 2024-05") == []
    site.run("verify")


def test_a_waiver_is_for_its_days_and_payer_until_it_is_revoked(site):
    site.hold("work", "2024-03-29", 3, owls="1TB", terns="1TB")
    site.run("waive --item work --payer owls --from 2024-03-29 --to 2024-03-30 --reason", "Down")
    assert site.totals() == {"owls": "1.00", "terns": "3.00"}
    assert "2 days: waived (decision 1): Down" in site.lines_of("left_out")[0]["description"]
    site.run("revoke 1 --reason mistaken")
    assert site.totals() == {"owls": "3.00", "terns": "3.00"}


def test_forget_falls_back_on_the_earlier_reading_and_keeps_what_cannot_be_read_again(site):
    site.hold("work", "2024-03-30", 2, owls="1TB")
    site.hold("work", "2024-03-31", owls="9TB")
    later = site.folder / "usage/work-2024-03-31.csv"
    later.unlink()
    assert "the file is gone" in site.run("forget --file", later, status=1).stderr
    site.run("forget --yes --file", later)
    assert site.totals() == {"owls": "2.00"}


def test_verify_finds_a_charge_that_is_not_its_readings(site):
    site.hold("work", "2024-03-31", owls="1TB")
    site.sql("UPDATE reading SET used_bytes = 2 * used_bytes", writing=True)
    told = site.run("verify", status=1)
    assert "work" in told.stdout + told.stderr


def test_report_has_the_items_cost_beside_the_runs(site):
    site.run("rate set --from 2024 --core-hour 1")
    site.use("2024-03-04", 3)
    site.reconcile()
    site.hold("work", "2024-03-31", owls="2TB", terns="5TB")
    helped(site, "help", ("04", 1))
    assert [(row["payer"], row["cost"], row["item_cost"])
            for row in site.json("report --by payer --month 2024-03")] == [
                ("owls", 3, 92), ("terns", None, 5)]
    assert site.totals() == {"owls": "95.00", "terns": "5.00"}


@pytest.mark.parametrize("options, told", [
    ("--item work --charge EUR=cores", "there is no 'cores'"),
    ("--charge EUR=used_tb", "there is no 'used_tb'"),
    ("--item work --core-hour 1", "is for runs"), ("--item work", "needs a --charge")])
def test_a_rate_takes_only_the_names_of_what_it_is_for(site, options, told):
    assert told in site.run("rate set --from 2024 " + options, status=2).stderr
