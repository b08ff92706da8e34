"""`jobmeter report`, and its two companions."""

import csv
from decimal import Decimal

import pytest
from billing_site import HOUR


def test_a_row_has_runs_hours_efficiency_wait_energy_and_cost(site):
    job = site.job(hosts="n1/0-3", cput=0, extra="Resource_List.ngpus=2")
    site.record(job, 3 * HOUR, node_slots=4, meter="ipmi", meter_scope="node",
                node_energy_uj=18 * 10**11, whole_node_energy_uj=18 * 10**11)
    site.job(hosts="n2/0-3")
    site.reconcile()
    site.run("rate set --from 2024 --core-hour 0.5")
    assert site.json("report") == [{
        "user": "wren", "runs": 2, "core_hours": 8, "cpu_hours": 4, "measured_cpu_hours": 3,
        "logged_cpu_hours": 1, "estimated_cpu_hours": 0, "estimated_share": 0, "efficiency": 0.5,
        "gpu_hours": 2, "mean_wait_hours": 0.5, "energy_kwh": 0.5, "metered_share": 0.5, "cost": 4,
        "unbilled_runs": 0, "co2e_kg": None, "co2e_covers": None, "item_cost": None,
        "unknown_cpu_core_hours": 0}]


def test_nearly_all_and_next_to_none_are_not_shown_as_all_and_none(site):
    site.record(site.job(seconds=100 * HOUR), 100 * HOUR, node_slots=1, meter="ipmi",
                meter_scope="node", node_energy_uj=10**13, whole_node_energy_uj=10**13)
    site.reconcile()
    assert site.run("report").stdout.count(" 100%") == 4  # Busy and metered, with their totals.
    site.job(seconds=60, cput=30, hosts="n2/0")
    site.reconcile()
    site.run("rate set --from 2024 --core-hour 1")
    table, page = (site.run("report --format", form).stdout for form in ("table", "html"))
    assert table.count(">99%") == 4 and "&#62;99% metered" in page
    invoice = site.run("invoice --month 2024-03").stdout
    assert ">99.9%" in invoice and "<0.1%" in invoice


@pytest.mark.parametrize("by", ["user", "group", "account", "payer", "queue", "cluster", "node",
                                "day", "month", "diagnosis", "outcome", "parent", "top_payer"])
def test_every_grouping_adds_up_to_the_runs(full_site, by):
    rows = full_site.json("report --by", by)
    [sums] = full_site.sql("SELECT sum(core_s), sum(cput_s) FROM runs")
    for column, seconds in zip(("core_hours", "cpu_hours"), sums):
        assert float(sum(row[column] for row in rows)) == pytest.approx(int(seconds) / HOUR)
    assert len({row[by] for row in rows}) == len(rows)


def test_usage_is_spread_over_time_unless_it_is_counted_at_the_end(site):
    site.job("2024-03-30 18", seconds=36 * HOUR)
    site.reconcile()
    site.run("rate set --from 2024 --core-hour 1")

    def rows(words):
        return [(*list(row.values())[:3], row["cost"]) for row in site.json("report " + words)]

    assert rows("--by day") == [("2024-03-30", 0, 6, 6), ("2024-03-31", 0, 24, 24),
                                ("2024-04-01", 1, 6, 6)]
    assert rows("--month 2024-03") == [("wren", 0, 30, 30)]
    assert rows("--by month --from 2024-03-31") == [("2024-03", 0, 24, 24), ("2024-04", 1, 6, 6)]
    assert rows("--by month --at-end") == [("2024-04", 1, 36, 36)]
    assert rows("--user lark") == []
    assert site.sql("SELECT date, runs, round(core_hours, 6) FROM daily_usage") == [
        ["2024-03-30", "0", "6.0"], ["2024-03-31", "0", "24.0"], ["2024-04-01", "1", "6.0"]]


def test_missed_cpu_time_keeps_measurements_and_estimates_apart(site):
    site.record(site.job(cput=HOUR // 4), HOUR)
    site.job(cput=0, user="lark", hosts="n2/0-1")
    site.job(user="tit")
    site.reconcile()
    lark, wren = site.json("report missed")
    assert (wren["missed_measured_hours"], wren["missed_estimated_hours"]) == (0.75, 0)
    assert lark["missed_measured_hours"] == 0 < lark["missed_estimated_hours"]
    assert (lark["missed_estimated_low_hours"] <= lark["missed_estimated_hours"]
            <= lark["missed_estimated_high_hours"])
    assert site.sql("SELECT missed_s FROM missed_cpu WHERE user = 'wren'") == [["2700"]]


def test_waste_accuses_no_one_on_a_figure_in_doubt_or_for_a_failed_launch(site):
    site.job(hosts="n1/0-7")
    site.record(site.job(hosts="n1/0-15", cput=0), 0)
    site.job(hosts="n1/0-31", cput=0)
    site.record(site.job(hosts="n1/0-31+n2/0-31", cput=0), 5)
    site.job(hosts="n1/0-63", seconds=300)
    site.job(hosts="n1/0-1")
    site.job(hosts="n1/0-63", cput=0, exit_status=-3)
    site.reconcile()
    assert [(row["job_id"], row["idle_core_hours"]) for row in site.json("report waste")] == [
        ("2.oak", 16), ("1.oak", 7)]
    assert site.sql("SELECT job_id FROM wasteful_runs ORDER BY 1") == [["1.oak"], ["2.oak"]]
    text = site.run("report waste --below 60 --limit 1").stdout
    assert "2.oak" in text and "1.oak" not in text
    assert "3 runs of ten minutes" in text and "in doubt: 2 runs" in text


@pytest.mark.parametrize("words", ["report", "invoice --month 2024-03", "rate list", "decisions",
                                   "close --month 2024-03"])
def test_a_missing_database_is_not_made(site, words):
    assert "there is no database" in site.run(words, status=1).stderr
    assert list(site.folder.iterdir()) == []


def test_a_real_day_is_reported_and_billed_with_its_known_core_hours(site, shared_dir):
    with open(shared_dir / "logs/totals.tsv") as file:
        known = {row["folder"]: row for row in csv.DictReader(file, delimiter="\t")}
    steele = known["pbspro10-steele"]
    core_hours = round(Decimal(steele["core_s"]) / HOUR, 6)
    site.run("reconcile --timezone America/Indiana/Indianapolis",
             shared_dir / "logs/pbspro10-steele")
    [row] = site.json("report --by cluster --ended-by E")
    assert (row["runs"], row["core_hours"]) == (int(steele["runs"]), core_hours)
    site.run("rate set --from 2010-01-01 --core-hour 0.03")
    totals = site.totals("2010-09")
    # Seven exclusive runs asked for one core, and their S records show that they were given eight.
    [[runs, spare_s]] = site.sql("SELECT count(*), 7 * sum(walltime_s) FROM runs "
                                 "JOIN run USING (run_key) WHERE whole_node_cores = 8")
    assert runs == "7"
    billed_hours = core_hours + Decimal(spare_s) / HOUR
    error = sum(map(Decimal, totals.values())) - billed_hours * Decimal("0.03")
    assert abs(error) <= len(totals) * Decimal("0.005")


def test_a_run_with_an_absurd_time_counts_where_it_ends(site):
    site.job()
    site.job()
    site.reconcile()
    site.sql("UPDATE run SET end_time = 253402214400 WHERE job_id = '2.oak'", writing=True)
    site.run("rate set --from 2024 --core-hour 1")
    assert [(row["day"], row["core_hours"]) for row in site.json("report --by day")] == [
        ("2024-03-04", 1), ("9999-12-31", 1)]
    assert len(site.run("report --format html").stdout) < 50_000


def test_runs_that_were_deleted_without_an_end_record_can_be_chosen(site, repo_root):
    site.run("reconcile", repo_root / "tests/data/cases/deleted-without-end.log")
    [[deleted]] = site.sql("SELECT count(*) FROM runs WHERE ended_by = 'D'")
    assert sum(row["runs"] for row in site.json("report --ended-by D")) == int(deleted) > 0
