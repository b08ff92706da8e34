"""Utilisation, waits, outcomes, parent payers, the previous period, and waste beyond cores."""

import random
import re
import statistics

import pytest
from billing_site import HOUR

GIB = 2**30
WHOLE = "Resource_List.place=excl"


def picked(rows, *columns):
    return [tuple(row[column] for column in columns) for row in rows]


def test_utilisation_is_of_the_nodes_that_there_were_on_each_day(site):
    site.job("2024-03-01 00", 12 * HOUR, "n1/0-7", cput=48 * HOUR)
    site.job("2024-03-03 00", 6 * HOUR, "n2/0", extra=WHOLE + " Resource_List.ngpus=2")
    site.reconcile()
    unknown = site.run("report utilisation --format json")
    assert '"utilisation": null' in unknown.stdout and "--cores" in unknown.stderr
    site.run("node-size import", site.write("nodes.csv", "host,cores\nn1,8\n"))
    assert "no size is known for n2" in site.run("report utilisation").stdout
    site.run("node-size import",
             site.write("nodes.csv", "host,cores,from\nn1,8,\nn2,24,2024-03-03"))
    columns = "from", "to", "capacity_core_hours", "held_core_hours", "utilisation"
    assert picked(site.json("report utilisation --by day"), *columns) == [
        ("2024-03-01", "2024-03-01", 192, 96, 0.5), ("2024-03-02", "2024-03-02", 192, 0, 0),
        ("2024-03-03", "2024-03-03", 768, 144, 0.1875)]
    [row] = site.json("report utilisation --month 2024-03 --cores 10 --gpus 1")
    assert (row["to"], row["capacity_core_hours"]) == ("2024-03-03", 720)
    assert [float(row[name]) for name in ("utilisation", "cpu_utilisation", "gpu_utilisation")] == [
        0.3333, 0.075, 0.1667]
    assert site.json("report utilisation --month 2023-03") == []


def test_waits_have_the_median_and_percentile_that_statistics_gives(site):
    chance = random.Random(5)
    waits = {}
    for _ in range(90):
        queue, cores, wait_s = (chance.choice("ab"), chance.choice([1, 8, 9]),
                                20 * chance.randrange(5000))
        job = site.job(queue=queue, hosts=f"n1/0-{cores - 1}")
        site.lines[-1] = re.sub(r"qtime=\d+", f"qtime={job['opened_ms'] // 1000 - wait_s}",
                                site.lines[-1])
        waits.setdefault((queue, {1: "1", 8: "2-8", 9: "9-64"}[cores]), []).append(wait_s)
    site.reconcile()

    def figures(values):
        return (len(values), statistics.median(values),
                statistics.quantiles(values, n=10, method="inclusive")[8], max(values))

    columns = "runs", "median_wait_s", "p90_wait_s", "longest_wait_s"
    assert picked(site.json("report waits"), "queue", "cores", *columns) == [
        (*key, *figures(values)) for key, values in sorted(waits.items())]
    assert picked(site.json("report waits --by size"), "cores", *columns)[0] == (
        "1", *figures(waits["a", "1"] + waits["b", "1"]))


def test_usage_is_summed_by_outcome_and_by_parent_payer(site):
    site.job(account="optics", seconds=4 * HOUR)
    site.job(account="plasma", seconds=2 * HOUR, exit_status=1)
    site.job(account="arts")
    site.reconcile()
    for payer, parent in (("optics", "physics"), ("plasma", "physics"), ("physics", "science")):
        site.run("payer set --payer", payer, "--parent", parent)
    for by, rows in (("outcome", [("completed", 2, 5), ("failed", 1, 2)]),
                     ("parent", [("physics", 2, 6), ("arts", 1, 1)]),
                     ("top_payer", [("science", 2, 6), ("arts", 1, 1)])):
        assert picked(site.json("report --by", by), by, "runs", "core_hours") == rows


@pytest.mark.parametrize("period, rows", [
    ("--month 2024-03", [("wren", 3, 2), ("lark", None, 1)]),
    ("--from 2024-03 --to 2024-04", [("wren", 3, 2), ("lark", None, 1), ("tit", None, 1)]),
    ("--from 2024-03-01 --to 2024-03-07", [("wren", 3, 2)])])
def test_each_figure_stands_beside_that_of_the_previous_period(site, period, rows):
    site.job("2024-03-04 10", 3 * HOUR)
    site.job("2024-02-23 10", 2 * HOUR)
    site.job("2024-02-01 00", user="lark")
    site.job("2024-01-31 10", user="tit")
    site.reconcile()
    assert picked(site.json("report --compare " + period),
                  "user", "core_hours", "previous_core_hours") == rows
    assert "3.00 (2.00)" in site.run("report --compare " + period).stdout
    assert "3 (2)" in site.run("report --format html " + period).stdout
    assert site.json("report waits --compare " + period)[0]["previous_median_wait_s"] == 1800
    assert site.json("report utilisation --cores 1 --compare " + period)[0][
        "previous_held_core_hours"] == sum(row[2] for row in rows)


@pytest.mark.parametrize("options", ["", "--from 2024", "--month 2024-03 --by day"])
def test_a_comparison_needs_a_period_and_rows_that_recur(full_site, options):
    assert "--compare" in full_site.run("report --compare " + options, status=2).stderr


def test_waste_covers_gpus_memory_and_whole_nodes_on_sure_figures_only(site):
    gpus, memory = "Resource_List.ngpus=2", "Resource_List.mem=64gb"

    def peak(gib):
        return {"peak_memory_bytes": gib * GIB, "peak_memory_source": "cgroup"}

    site.record(site.job(extra=gpus), HOUR, gpus="0,1", gpu_busy_usec=0)
    site.record(site.job(extra=memory), HOUR, **peak(4))
    site.record(site.job(extra=WHOLE), HOUR, node_slots=8)
    site.job(extra=memory + " resources_used.mem=48mb")
    site.job(hosts="n9/0", extra=WHOLE)
    # None of these is wasteful for sure.
    site.record(site.job(hosts="n1/0-15", extra=gpus), HOUR, gpus="0,1",
                gpu_busy_usec=HOUR * 10**6)
    site.job(extra=gpus)
    site.record(site.job(extra=memory, exit_status=1), HOUR, **peak(1))
    site.record(site.job(extra="Resource_List.mem=4gb"), HOUR, peak_memory_bytes=2**20)
    site.job(hosts="n1/0+n2/0", cput=2 * HOUR, extra=memory + " resources_used.mem=1gb")
    lopsided = site.job(hosts="n1/0+n2/0", extra=memory)
    site.record(lopsided, HOUR, "n1", **peak(12))
    site.record(lopsided, HOUR, "n2", **peak(1))
    site.reconcile()
    site.run("node-size import", site.write("nodes.csv", "host,cores\nn9,6\n"))
    for command in ("rate list", "rate set --from 2024 --core-hour 1"):
        site.run(command)
        assert picked(site.json("report waste"), "job_id", "wasted", "idle_core_hours",
                      "idle_gpu_hours", "idle_memory_gb_hours") == [
            ("1.oak", "gpus", None, 2, None), ("4.oak", "memory", None, None, 63.953125),
            ("2.oak", "memory", None, None, 60), ("3.oak", "cores", 7, None, None),
            ("5.oak", "cores", 5, None, None)]
        assert site.sql("SELECT job_id, idle_core_s, idle_gpu_s, idle_memory_bytes >> 30 "
                        "FROM wasteful_runs ORDER BY 1") == [
            ["1.oak", "", "7200", ""], ["2.oak", "", "", "60"], ["3.oak", "25200", "", ""],
            ["4.oak", "", "", "63"], ["5.oak", "18000", "", ""]]
    text = site.run("report waste --of gpus").stdout
    assert "2.oak" not in text and "2.0 GPU hours" in text and "not measured: 1 run" in text
