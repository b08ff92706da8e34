"""A report's keys, labels and trees, the money behind units, and what waste cost."""

import csv
import html
import io
import re
import time
from decimal import Decimal
from urllib.parse import unquote

import pytest
from billing_site import HOUR
from slurm_rows import export, job as slurm_job

ENERGY = dict(node_slots=8, meter="ipmi", meter_scope="node", node_energy_uj=36 * 10**11,
              whole_node_energy_uj=36 * 10**11)


@pytest.fixture
def faculty(bank):
    """Optics and lasers lie below physics, and that below science. Chem stands alone."""
    for day, core_hours, payer in [("2023-03-04", 1, "optics"), ("2024-03-04", 2, "optics"),
                                   ("2024-04-04", 4, "lasers"), ("2024-04-05", 8, "chem")]:
        bank.use(day, core_hours, payer)
    bank.reconcile()
    for rule in ("optics --parent physics --class uni", "lasers --parent physics --class firm",
                 "physics --parent science --label field=physics --label funder=state",
                 "lasers --label field=engineering"):
        bank.run("payer set --payer " + rule)
    return bank


def rows(site, words, *columns):
    return [tuple(row[name] for name in columns) for row in site.json("report " + words)]


@pytest.mark.parametrize("by, expected", [
    ("parent,month", [("chem", "2024-04", 8), ("physics", "2023-03", 1), ("physics", "2024-03", 2),
                      ("physics", "2024-04", 4)]),
    ("year,top_payer", [("2023", "science", 1), ("2024", "chem", 8), ("2024", "science", 6)]),
    ("class", [(None, 8), ("firm", 4), ("uni", 3)]),
    ("label:field", [(None, 8), ("engineering", 4), ("physics", 3)]),
    ("label:funder,node", [(None, "n1", 8), ("state", "n1", 7)]),
    ("qos", [(None, 15)])])
def test_a_report_goes_by_one_key_or_two(faculty, by, expected):
    assert rows(faculty, "--by " + by, *by.split(","), "core_hours") == expected


@pytest.mark.parametrize("by", ["user,month,queue", "field", "label:", "user,"])
def test_other_keys_are_refused(faculty, by):
    assert "--by takes" in faculty.run("report --by", by, status=2).stderr


def test_a_label_is_dated_cleared_and_imported(faculty):
    faculty.run("payer set --payer lasers --label field= --from 2024-04")
    assert rows(faculty, "--by label:field", "label:field") == [(None,), ("physics",)]
    listed = faculty.write("rules.csv", faculty.run("payer list --format csv").stdout)
    assert "0 rules added, 0 changed" in faculty.run("payer import", listed).stdout
    faculty.run("payer import", faculty.write("more.csv", "payer,Labels\nchem,field = chem; a=b\n"))
    assert rows(faculty, "--by label:field,label:a", "label:field", "label:a")[0] == ("chem", "b")
    assert "NAME=VALUE" in faculty.run("payer set --payer chem --label chem", status=2).stderr
    assert "no payer has the label 'feild'" in faculty.run("report --by label:feild").stderr


def test_under_takes_a_payer_with_all_below_it_at_each_runs_start(faculty):
    faculty.hold("work", "2024-04-02", optics="1TB", chem="1TB")
    faculty.run("rate set --from 2024 --to 2024-04-02 --item work --charge SU=used_tb")
    faculty.run("payer set --payer optics --parent chem --from 2024")
    assert rows(faculty, "--under science --by payer", "payer", "core_hours") == [
        ("lasers", 4), ("optics", 1)]
    assert [run["job_id"] for run in faculty.json("jobs --under science")] == ["1.oak", "3.oak"]
    assert rows(faculty, "items --under chem", "payer") == [("chem",), ("optics",)]
    assert "--under takes them in" in faculty.run("report --payer physics").stderr


def test_each_month_stands_beside_the_same_month_of_the_year_before(faculty):
    assert rows(faculty, "--by parent,month --from 2024 --to 2024 --under physics --compare",
                "month", "core_hours", "previous_core_hours") == [
        ("2024-03", 2, 1), ("2024-04", 4, None)]
    assert rows(faculty, "--by year --from 2024 --to 2024 --compare", "year",
                "previous_core_hours") == [("2024", 1)]
    faculty.run("report --by month --from 2024-03-02 --to 2024-04-20 --compare", status=2)


def test_the_html_report_has_each_table_as_csv(faculty):
    faculty.job("2024-05-06 10", hosts="n1/0-7", name="=1+1")
    faculty.reconcile()
    words = "--by parent,month --from 2024 --to 2024 --unit SU"
    page = faculty.run(f"report {words} --format html").stdout
    files = {name: unquote(html.unescape(data)) for data, name
             in re.findall(r'href="data:text/csv;charset=utf-8,(.*?)" download="(.*?)-2024', page)}
    assert files["usage"] == faculty.run(f"report {words} --compare --format csv").stdout
    assert files["waste-by-user"] == faculty.run(
        "report waste --by user --from 2024 --to 2024 --unit SU --compare --format csv").stdout
    assert "'=1+1" in [row["job_name"] for row in csv.DictReader(io.StringIO(files["waste"]))]


def test_units_count_at_their_price_before_grants(faculty):
    faculty.run("price set --from 2024-01 --unit SU --price 0")
    faculty.run("price set --from 2024-01 --unit SU --price 0.5 --above 1")
    faculty.run("price set --from 2024-01 --unit SU --price 0.1 --above 5")
    faculty.run("price set --from 2024-04 --unit SU --price 2 --class firm")
    faculty.grant("100 --from 2024", "lasers")
    costs = {"optics": 1, "lasers": 8, "chem": 4}
    assert dict(rows(faculty, "--by payer", "payer", "cost")) == costs
    assert {payer: float(cost) for payer, cost in faculty.sql(
        "SELECT payer, sum(cost) FROM daily_usage GROUP BY 1")} == costs
    assert [(run["cost"], run["cost_SU"]) for run in faculty.json("jobs")] == [
        (None, 1), (1, 2), (8, 4), (4, 8)]
    assert faculty.totals("2024-04") == {"chem": "2.30", "lasers": "0.00"}
    assert "4.00 SU, 8.00 USD before grants" in faculty.run("job 3").stdout
    assert "an invoice can be lower" in faculty.run("report").stdout


def test_an_invoice_adds_up_run_by_run(faculty):
    faculty.use("2024-04-06", 3, "chem")
    faculty.reconcile()
    faculty.run("price set --from 2024-01 --unit SU --price 0.333")
    faculty.grant("5 --from 2024", "chem")
    faculty.run("fee --payer chem --amount 7 --month 2024-04 --item Training --reason asked")
    lines = faculty.csv("invoice --month 2024-04 --payer chem --add-up")
    assert [(line["job_id"], line["amount"], line["ended"]) for line in lines[:2]] == [
        ("4.oak", "2.66", "2024-04-05 11:00:00"), ("5.oak", "1.00", "2024-04-06 11:00:00")]
    assert "Training" in lines[2]["description"]
    assert str(sum(Decimal(line["amount"]) for line in lines)) == faculty.totals("2024-04")["chem"]


@pytest.mark.parametrize("rate, idle_cost", [
    ("--core-hour 1", 7), ("--cpu-hour 1", 0), ("--core-hour 1 --gpu-hour 10", 27),
    ("--charge USD=max(cores,memory_gb/4)*hours", 4), ("--charge USD=resource.ngpus*hours", 2)])
def test_waste_costs_what_the_rate_charges_for_the_idle_part(site, rate, idle_cost):
    job = site.job(hosts="n1/0-7", extra="Resource_List.ngpus=2 Resource_List.mem=16gb")
    site.record(job, HOUR, gpus="0,1", gpu_busy_usec=0, peak_memory_bytes=15 << 30,
                peak_memory_source="cgroup")
    site.reconcile()
    site.run("rate set --from 2024 " + rate)
    assert rows(site, "waste", "idle_cost") == [(idle_cost,)]
    assert f"That part was charged {idle_cost}.00 USD" in site.run("report waste").stdout


def test_waste_is_summed_up_by_user_and_payer(site):
    for user, cores, account in [("wren", 8, "a"), ("wren", 8, "b"), ("lark", 32, "b"),
                                 ("tit", 1, "b")]:
        site.job(hosts=f"n1/0-{cores - 1}", user=user, account=account)
    site.reconcile()
    site.run("rate set --from 2024 --core-hour 2")
    columns = "runs", "wasteful_runs", "idle_core_hours", "idle_cost"
    assert rows(site, "waste --by user", "user", *columns) == [
        ("lark", 1, 1, 31, 62), ("wren", 2, 2, 14, 28)]
    assert rows(site, "waste --by payer --limit 1", "payer", *columns) == [("b", 3, 2, 38, 76)]
    assert rows(site, "waste --by user --below 5", "user") == [("lark",)]


def test_no_waste_is_claimed_of_gpus_that_were_not_judged(site):
    site.job(hosts="n1/0-7")
    site.job(hosts="n1/0-7", cput=8 * HOUR, extra="Resource_List.ngpus=2")
    site.reconcile()
    assert rows(site, "waste --by user", "idle_core_hours", "idle_gpu_hours") == [(7, None)]


def test_running_jobs_waste_what_their_nodes_have_measured_so_far(site):
    start = time.strftime("%Y-%m-%d %H", time.gmtime(time.time() - 2 * HOUR))
    for number, cpu_s in enumerate([HOUR, 8 * HOUR, None], 1):
        job = site.job(start, hosts="n1/0-7", kind="S", job_id=f"{number}.oak")
        if cpu_s:
            site.record(job, cpu_s, closed_by="running", gaps=["still_running"])
    site.reconcile()
    site.run("rate set --from 2024 --core-hour 2")
    assert rows(site, "waste --running", "job_id", "idle_core_hours", "idle_cost") == [
        ("1.oak", 7, 14)]
    assert "in doubt: 1 run" in site.run("report waste --running --by user").stdout
    site.run("report waste --running --month 2024-03", status=2)


def test_periods_that_were_metered_or_estimated_unequally_are_not_compared(site):
    site.job("2024-02-05 10", hosts="n1/0-7+n2/0-7", cput=0)
    for start in ("2024-02-06 10", "2024-03-04 10", "2024-04-04 10"):
        site.record(site.job(start, hosts="n1/0-7"), 4 * HOUR, **ENERGY)
    site.reconcile()
    for month, unlike in [("2024-03", 3), ("2024-04", 0)]:
        page = site.run(f"report --month {month} --format html").stdout
        assert page.count("(not comparable)") == unlike
    text = site.run("report --month 2024-03 --compare").stdout
    assert "Energy cannot be compared: 100% of the core hours were metered, and 33% before" in text
    assert "efficiency cannot be compared" in site.run(
        "report --month 2024-03 --compare --format csv").stderr


def test_unknown_cpu_time_is_not_drawn_as_none(site):
    site.run("reconcile", site.write("sacct.txt", export(slurm_job(AllocCPUS=8, TotalCPU=""))))
    (row,) = site.json("report")
    assert (row["cpu_hours"], row["logged_cpu_hours"], row["unknown_cpu_core_hours"]) == (
        None, None, 8)
    page = site.run("report --format html").stdout
    assert "CPU time unknown: 8" in page and "Rest of the cores" not in page and "→ 0" not in page


@pytest.mark.parametrize("damage", ["DELETE FROM day_sum WHERE id = 1", "DELETE FROM summed_day",
                                    "UPDATE day_sum SET parts = substr(parts, 1, 20)"])
def test_verify_finds_wrong_sums(faculty, damage):
    faculty.sql(damage, writing=True)
    assert "the sums that reports read differ" in faculty.run("verify", status=1).stdout
