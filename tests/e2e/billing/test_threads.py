"""Clusters whose scheduler counts each hardware thread as a CPU."""

import time

import pytest
from slurm_rows import export, job, node_record

WIDE = {"AllocCPUS": 64, "AllocTRES": "cpu=64,node=1"}


def said(site, words):
    return " ".join(site.run(words).stdout.split())


@pytest.fixture
def threaded(site):
    """Jobs of an hour on 64 CPUs, of which they kept 31.8, 60, 10 and 4 busy."""
    site.run("reconcile", site.write("sacct", export(*(
        job(number, **WIDE, TotalCPU=time_used) for number, time_used
        in enumerate(["1-07:50:00", "2-12:00:00", "10:00:00", "04:00:00"], 1)))))
    return site


def test_a_run_near_one_half_gets_no_advice_until_the_threads_are_known(threaded):
    unknown = said(threaded, "job 1")
    assert "full use if they are hardware threads" in unknown
    assert "Advice" not in unknown and "nothing to change" not in unknown
    assert "--cpus-per-task=4`" in said(threaded, "job 4")
    threaded.run("cluster set elm --threads-per-core 1")
    assert "held 64 cores but kept 31.8 busy" in said(threaded, "job 1")


def test_efficiency_waste_and_advice_allow_for_threads(threaded):
    assert [row["job_id"] for row in threaded.json("report waste")] == ["4", "3"]
    assert "4 runs with 2" in said(threaded, "cluster set elm --threads-per-core 2")
    assert threaded.json("cluster list")[0]["threads_per_core"] == 2
    full = said(threaded, "job 1")
    assert "64 threads of 32 cores on 1 node" in full and "nothing to change" in full
    assert "31.8 of 32 cores busy on average (99%)" in full
    assert ("60.0 of 64 threads busy on average, enough to fill its 32 cores (100%)"
            in said(threaded, "job 2"))
    assert "held 32 cores but kept 4.0 busy" in said(threaded, "job 4")
    assert "--cpus-per-task=8`" in said(threaded, "job 4")
    (wasteful,) = threaded.json("report waste")
    assert [float(wasteful[key]) for key in ("job_id", "efficiency", "idle_core_hours")] == [
        4, 0.125, 28]
    (total,) = threaded.json("report")
    ((in_sql,),) = threaded.sql("SELECT 1.0 * sum(cput_s) / sum(usable_core_s) FROM runs")
    assert total["core_hours"] == 256
    assert float(total["efficiency"]) == pytest.approx(float(in_sql), abs=0.001)
    assert float(in_sql) == pytest.approx((31 + 5 / 6 + 60 + 10 + 4) / (32 + 60 + 32 + 32))
    threaded.run("verify")
    threaded.run("cluster set elm --threads-per-core none")
    assert threaded.sql("SELECT count(threads_per_core) FROM runs") == [["0"]]


def test_the_view_of_waste_allows_for_threads(threaded):
    threaded.run("cluster set elm --threads-per-core 2")
    assert threaded.sql("SELECT job_id, efficiency, idle_core_s / 3600 FROM wasteful_runs") == [
        ["4", "0.125", "28"]]


def test_billing_stays_in_cpus_and_formulas_have_the_threads(threaded):
    threaded.run("rate set --from 2024 --charge SU=core_hours",
                 "--charge", "real_h = core_hours / threads_per_core")
    assert ("1", "real_h") not in threaded.units()
    threaded.run("cluster set elm --threads-per-core 2")
    assert (threaded.units()["1", "SU"], threaded.units()["1", "real_h"]) == (64, 32)
    quote = "quote --user wren --group owls --hours 1 --cores 8"
    assert "8 / 2 = 4" in said(threaded, quote)
    assert "8 / 4 = 2" in said(threaded, quote + " --threads-per-core 4")
    threaded.run("verify")


@pytest.mark.parametrize("value", ["0", "9", "two", "-1", ""])
def test_a_wrong_number_of_threads_is_refused(threaded, value):
    assert "from 1 to 8" in threaded.run("cluster set elm --threads-per-core", value,
                                         status=2).stderr


def test_a_nodes_record_counts_only_where_it_shows_what_the_scheduler_hands_out(site):
    node = {"node_slots": 64, "threads_per_core": 2}
    cases = [(8, {**node, "cores_allowed": 4}), (8, {**node, "cores_allowed": 8}),
             (8, {**node, "cores_allowed": 32}), (32, {**node, "cores_allowed": 32}), (64, node),
             (8, {"threads_per_core": 1}), (8, {**node, "threads_per_core": 10**15})]
    site.run("reconcile", site.write("sacct", export(*(
        job(number, AllocCPUS=cpus, Partition=f"p{number}")
        for number, (cpus, _) in enumerate(cases)))))
    site.run("reconcile --cluster elm --records", site.write("r.jsonl", "".join(
        node_record(number, **fields) for number, (_, fields) in enumerate(cases))))

    def threads():
        return "".join(one for (one,) in site.sql(
            "SELECT ifnull(threads_per_core, '?') FROM runs ORDER BY job_id"))

    assert threads() == "21??21?"
    site.run("cluster set elm --threads-per-core 4")
    assert threads() == "2144214"
    site.run("rate set --from 2024 --charge SU=core_hours/threads_per_core")
    for queue, quantity in [("p0", "= 4"), ("p1", "= 8"), ("new", "= 2")]:
        assert quantity in said(site, f"quote --user wren --hours 1 --cores 8 --queue {queue}")
    site.run("verify")


def test_a_running_job_has_its_threads_too(site):
    site.run("reconcile", site.write("sacct", export(job(
        start=int(time.time()) - 600, End="Unknown", State="RUNNING", **WIDE))))
    site.run("cluster set elm --threads-per-core 2")
    site.run("rate set --from 2024 --charge SU=core_hours/threads_per_core")
    site.run("allocation grant --payer birds --unit SU --amount 100 --from 2024")
    assert site.sql("SELECT threads_per_core FROM running") == [["2"]]
    assert "64 threads of 32 cores" in said(site, "job 1")
    assert site.json("balance")[0]["reserved"] == 64
