"""Rates, payers and what an open invoice shows."""

from decimal import Decimal

import pytest
from billing_site import HOUR


def left_out(site):
    return {row["topic"]: (row["runs"], row["quantity"]) for row in site.lines_of("left_out")}


def test_a_thousand_short_runs_are_rounded_once(site):
    for _ in range(1000):
        site.job(seconds=360)
    site.reconcile()
    site.run("rate set --from 2024-01-01 --core-hour 0.03")
    assert site.totals() == {"owls": "3.00"}
    assert site.sql("SELECT month, payer, total_minor FROM invoices") == [
        ["2024-03", "owls", "300"]]


@pytest.mark.parametrize("currency, total", [("USD", "1.01"), ("JPY", "1"), ("KWD", "1.005")])
def test_half_a_cent_is_rounded_up_with_the_rate_set_before_any_log(site, currency, total):
    site.run("rate set --from 2024-01-01 --core-hour 1.005 --currency", currency)
    site.job()
    site.reconcile()
    assert site.totals() == {"owls": total}
    assert f"Amount ({currency})" in site.run("invoice --month 2024-03").stdout


def test_a_run_without_a_rate_is_unpriced_and_not_free(site):
    site.job()
    site.reconcile()
    for _ in ("with no rate at all", "with a later one"):
        assert left_out(site) == {"unpriced": ("1", "1.000000")}
        assert [(run["status"], run["cost"]) for run in
                site.csv("invoice --month 2024-03 --detail")] == [("unpriced", "")]
        assert site.sql("SELECT payer, status, cost IS NULL FROM charges") == [
            ["owls", "unpriced", "1"]]
        assert site.json("report")[0]["cost"] is None
        site.run("rate set --from 2024-03-05 --core-hour 1")


def test_a_queues_rate_inherits_no_price(site):
    site.job(queue="gpu", extra="Resource_List.ngpus=2")
    site.job()
    site.reconcile()
    site.run("rate set --from 2024-02 --core-hour 1 --gpu-hour 100")
    site.run("rate set --from 2024-01 --queue gpu --gpu-hour 10")
    assert [(row["rate_id"], row["item"], row["amount"]) for row in site.lines_of("usage")] == [
        ("1", "core_hour", "1.00"), ("2", "gpu_hour", "20.00")]
    site.run("rate remove 2")
    assert site.totals() == {"owls": "202.00"}


def test_a_rate_of_the_same_day_is_replaced_and_both_are_kept(site):
    for price in ("1", "1.0", "2"):
        site.run("rate set --from 2024-01-01 --core-hour", price)
    assert [row["core_hour"] for row in site.csv("rate list")] == ["2.00"]
    assert [(row["core_hour"], row["removed_by"][:5]) for row in site.csv("rate list --all")] == [
        ("1.00", "carol"), ("2.00", "")]


def test_the_currency_is_fixed_while_a_rate_is_stated_in_it(site):
    assert "prices are in USD" in site.run("rate set --from 2024 --core-hour 1").stderr
    euros = "rate set --from 2025 --core-hour 1 --currency EUR"
    assert "bills in USD" in site.run(euros, status=1).stderr
    site.run("rate remove 1")
    site.run(euros)
    assert [row["currency"] for row in site.csv("rate list")] == ["EUR"]


@pytest.mark.parametrize("words", [
    "--from 2024", "--core-hour 1", "--from 2024 --core-hour 0,03", "--from 2024 --core-hour=-1",
    "--from 2024-02-30 --kwh 1", "--from 2024 --to 2023 --kwh 1",
    "--from 2024 --kwh 1 --currency dollars"])
def test_a_wrong_rate_is_wrong_usage_and_makes_no_database(site, words):
    site.run("rate set " + words, status=2)
    assert not site.db.exists()


def test_the_invoice_says_how_usage_is_known_and_what_was_left_out(site):
    site.record(site.job(cput=0), HOUR)
    site.record(site.job(cput=0, hosts="n1/0+n2/0"), HOUR // 2)
    site.job(cput=HOUR // 4)
    site.job(cput=0, user="lark", hosts="n3/0-1")
    site.job(kind="R")
    site.job(extra="user=lark")
    site.reconcile()
    site.run("rate set --from 2024 --cpu-hour 100 --kwh 1")
    [[estimate_s]] = site.sql("SELECT cput_s FROM runs WHERE cput_source = 'estimated'")
    estimate = f"{int(estimate_s) / HOUR:.6f}"
    assert site.totals() == {"owls": "175.00"}
    assert {row["topic"]: row["quantity"] for row in site.lines_of("evidence")} == {
        "measured": "1.000000", "partial": "0.500000", "logged": "0.250000", "estimated": estimate}
    assert left_out(site) == {
        "unfinished": ("1", "1.000000"), "held": ("1", "1.000000"),
        "estimate_not_billed": ("1", estimate), "unknown_quantity": ("4", "")}

    site.run("rate set --from 2024 --cpu-hour 3600 --bill-estimates --bill-unfinished")
    assert site.totals() == {"owls": f"{2.75 * HOUR + int(estimate_s):.2f}"}
    assert site.sql("SELECT count(*) FROM charges AS c JOIN runs AS r USING (run_key) "
                    "WHERE c.cput_s = r.cput_s AND c.cput_source = r.cput_source") == [["5"]]


def test_whole_nodes_are_billed_once_their_size_is_known(site):
    site.job(hosts="n1/0+n2/0", extra="Resource_List.place=scatter:excl")
    site.reconcile()
    site.run("rate set --from 2024 --core-hour 1")
    assert site.totals() == {"owls": "2.00"}
    assert left_out(site) == {"node_size_unknown": ("1", "")}
    site.record(site.job("2024-05-01 10"), HOUR, node_slots=8)
    site.reconcile()
    assert site.totals() == {"owls": "9.00"}
    site.run("node-size import", site.write("sizes.csv", "Node;Cores\nN2.example.org;16\n"))
    assert site.totals() == {"owls": "24.00"}
    assert left_out(site) == {}
    assert [(row["host"], row["source"]) for row in site.csv("node-size list")] == [
        ("n1", "recorded"), ("n2.example.org", "imported")]
    site.run("rate set --from 2024-05 --core-hour 1 --whole-node")
    assert site.totals("2024-05") == {"owls": "8.00"}


def test_payers_are_imported_and_outsiders_go_to_their_own(site):
    site.job(account="phyiscs")
    site.job(account="physics", user="lark", seconds=2 * HOUR)
    site.job(user="tit", group="hawks", seconds=4 * HOUR)
    site.reconcile()
    site.run("rate set --from 2024 --core-hour 1")
    sheet = site.folder / "payers.csv"
    sheet.write_bytes("Payer;Account;Group;Members;From\r\nphysics;phyiscs;;wren;\r\n"
                      "Gödel lab;;owls;;01.03.2024\r\n".encode("windows-1252"))
    assert "--encoding" in site.run("payer import", sheet, status=1).stderr
    site.run("payer import --encoding windows-1252", sheet)
    assert site.totals() == {"physics": "1.00", "Gödel lab": "2.00", "hawks": "4.00"}
    assert [(row["payer"], row["topic"]) for row in site.lines_of("remark")] == [
        ("Gödel lab", "not_member")]

    exported = site.write("again.csv", site.run("payer list --format csv").stdout)
    assert "no run so far has: user 'Tit'\n" in site.run(
        "payer set --payer physics --user tit --user Tit").stderr
    assert site.totals()["physics"] == "5.00"
    assert site.run("payer import --replace --on 2024-03-01", exported).stdout == (
        "0 rules added, 0 changed, 2 removed, 3 as before.\n"
        "Ended after 2024-02-29, with earlier runs left as they are: user 'Tit', user 'tit'.\n"
        "2024-03: hawks +4.00 USD, physics -4.00 USD.\n")
    site.run("payer remove", site.sql("SELECT rule_id FROM payer_rules WHERE kind = 'group'")[0][0])
    assert site.totals() == {"physics": "1.00", "owls": "2.00", "hawks": "4.00"}


def test_a_bad_row_imports_nothing(site):
    site.run("rate set --from 2024 --core-hour 1")
    sheet = site.write("payers.csv", "user,payer\nwren,physics\nlark,\n")
    assert "payers.csv: line 3: the payer is missing" in site.run(
        "payer import", sheet, status=1).stderr
    assert site.json("payer list") == []


@pytest.mark.parametrize("month", ["2024-03", "2024-04"])
def test_detail_traces_each_line_to_runs_and_each_run_to_its_log_line(full_site, month):
    invoices = full_site.json("invoice --detail --month", month)
    assert len(invoices) > 1
    for invoice in invoices:
        assert invoice["total"] == sum(line["amount"] or 0 for line in invoice["lines"])
        for line in invoice["lines"]:
            runs = [run for run in invoice["runs"]
                    if str(line["line"]) in (run["invoice_lines"] or "").split()]
            if line["rate_id"]:
                assert len(runs) == (line["runs"] or 0)  # An item has none.
            if line["kind"] == "usage" and line["item"]:
                column = line["item"].replace("hour", "hours")
                assert abs(sum(run[column] for run in runs) - line["quantity"]) < Decimal("0.0001")
            if line["kind"] == "adjustment":
                assert abs(sum(run["cost"] for run in runs) - line["amount"]) <= Decimal("0.02")
        for run in invoice["runs"]:
            with open(run["file"]) as log:
                assert f";{run['job_id']};" in log.readlines()[run["line"] - 1]


def test_one_payers_invoice_shows_no_other(full_site):
    page = full_site.run("invoice --month 2024-03 --payer hawks --detail").stdout
    assert "tit" in page and "physics" not in page and "wren" not in page
    assert "no invoice for 'nobody'" in full_site.run(
        "invoice --month 2024-03 --payer nobody", status=1).stderr


def test_a_run_belongs_to_the_local_month_in_which_it_ends(site):
    site.job("2024-03-31 20")
    site.job("2024-03-31 21", seconds=2 * HOUR)
    site.reconcile("--timezone", "Europe/Oslo")
    site.run("rate set --from 2024 --core-hour 1")
    assert (site.totals("2024-03"), site.totals("2024-04")) == ({"owls": "1.00"}, {"owls": "2.00"})


def test_an_invoice_for_core_hours_says_that_its_estimated_cpu_time_is_not_charged(site):
    site.job(cput=0)
    site.reconcile()
    site.run("rate set --from 2024-01-01 --core-hour 0.03")
    assert "CPU time used, which is not charged for" in site.run("invoice --month 2024-03").stdout
    site.run("rate set --from 2024-02-01 --cpu-hour 0.03 --bill-estimates")
    assert "not charged for" not in site.run("invoice --month 2024-03").stdout


@pytest.mark.parametrize("order", [(0, 1, 2, 3), (3, 2, 1, 0), (0, 3, 1, 2), (1, 0, 3, 2)])
def test_a_node_has_the_size_that_it_last_reported_in_any_order_of_reading(site, order):
    site.run("rate set --from 2024 --core-hour 1")
    for day in ("03", "09"):
        site.job(f"2024-03-{day} 12", extra="Resource_List.place=excl")
    for index in order:
        job = site.job(f"2024-03-0{2 * index + 1} 10", logged=False)
        site.record(job, HOUR, node_slots=[16, 32, 16, 16][index])
        site.reconcile()
    assert site.totals()["owls"] == "48.00"
    assert [(row["cores"], row["from"]) for row in site.csv("node-size list")] == [
        ("16", "2024-03-01"), ("32", "2024-03-03"), ("16", "2024-03-05")]


def test_a_node_list_has_ranges_addresses_domains_and_a_total(site):
    for host in ("dec0009", "10.0.0.1", "10.0.0.2", "n1.racka", "n1.rackb", "n1.rackc", "n1"):
        site.job(hosts=f"{host}/0", user=host, group="-default-")
    site.reconcile()
    site.run("rate set --from 2024 --core-hour 1 --whole-node")
    site.run("node-size import", site.write(
        "nodes.csv", "host,cores\ndec[0001-0010],128\n10.0.0.1,2\n10.0.0.2,4\nn1.racka,8\n"
                     "n1.rackb,16\nTotal:,1310\n"))
    assert len(site.csv("node-size list")) == 14
    assert site.totals() == {"dec0009": "128.00", "10.0.0.1": "2.00", "10.0.0.2": "4.00",
                             "n1.racka": "8.00", "n1.rackb": "16.00", "n1.rackc": "1.00",
                             "n1": "1.00"}
    assert [row["user"] for row in site.csv(
        "waive --dry-run --month 2024-03 --node dec[0008-0009] --node n1.racka")] == [
        "dec0009", "n1.racka", "n1"]
    assert "line 2: 'n[9-1]' is neither" in site.run(
        "node-size import", site.write("bad.csv", "host,cores\nn[9-1],1\n"), status=1).stderr


def test_the_schedulers_own_record_gives_the_size_of_whole_nodes(site):
    site.job(extra="Resource_List.place=excl resource_assigned.ncpus=24")
    site.reconcile()
    site.run("rate set --from 2024 --core-hour 1")
    assert (site.totals(), left_out(site)) == ({"owls": "24.00"}, {})


def test_a_summary_counts_the_runs_that_are_partly_unpriced(site):
    site.job(extra="Resource_List.place=excl")
    site.job()
    site.reconcile()
    site.run("rate set --from 2024 --core-hour 1 --kwh 1")
    [summary] = site.json("invoice --month 2024-03 --summary")
    assert (summary["runs_left_out"], summary["runs_partly_unpriced"]) == (0, 2)
