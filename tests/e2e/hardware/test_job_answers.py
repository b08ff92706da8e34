"""What `jobmeter job` and `jobs` answer: outcome, memory, GPUs, timeline, running jobs."""

import json
import re
import time

import pytest
from simulated_cluster import HOUR, MARCH_4, SimulatedCluster

GIB = 1 << 30
USEC = HOUR * 10**6
PBS = "exec_vnode=(n1:ncpus=8:ngpus={0}) Resource_List.select=1:ncpus=8:ngpus={0}:gpu_type=a100"


@pytest.fixture
def cluster(build_dir, tmp_path):
    return SimulatedCluster(build_dir, tmp_path)


def add(cluster, fields="", nodes=None, cput=0, **options):
    job_id = cluster.job(nodes or {"n1": {}}, **options)
    cluster.lines[-1] = cluster.lines[-1].replace(" end=", f" {fields} end=").replace(
        "cput=0", f"cput={cput}")
    return job_id


def page(cluster, job="1", *options):
    return " ".join(cluster.text("job", job, *options).split())


def memory(gib, source="cgroup"):
    return {"peak_memory_bytes": gib * GIB, "peak_memory_source": source}


def gpus(busy):
    return {"gpus": "0,1", "gpu_busy_usec": int(busy * USEC), "peak_gpu_memory_bytes": 9 * GIB}


def test_a_healthy_job_gets_its_figures_and_no_advice(cluster):
    add(cluster, f"etime={MARCH_4 - 90} {PBS.format(2)} Resource_List.mem=16gb "
        "Resource_List.walltime=02:00:00", {"n1": {**memory(12), **gpus(1.8), "cpu_usec": USEC}})
    cluster.reconcile()
    text = page(cluster)
    for part in ("Outcome completed", "Waited 00:01:30", "01:00:00 of the 02:00:00 asked for (50%)",
                 "peak of 12.0 GiB of the 16.0 GiB held (75%), measured",
                 "1.8 of 2 GPUs (a100) busy on average (90%), peak of 9.0 GiB"):
        assert part in text
    assert "Advice" not in text
    (run,) = cluster.json("jobs")
    assert [run[name] for name in ("wait_s", "peak_memory_source", "gpu_busy_s", "gpu_type")] == [
        90, "measured", 6480, "a100"]


def test_peak_memory_is_measured_or_else_logged_and_never_zero(cluster):
    logged = "resources_used.mem=5gb"
    add(cluster, logged, {"n1": memory(1), "n2": memory(2)})
    add(cluster, logged, {"n1": memory(1, "sampled")})
    add(cluster, logged, {"n1": memory(6), "n2": None})
    add(cluster, "resources_used.mem=0kb")
    cluster.reconcile()
    assert [(run["peak_memory_bytes"], run["peak_memory_source"], run["gpu_busy_s"])
            for run in cluster.json("jobs")] == [
        (3 * GIB, "measured", None), (5 * GIB, "logged", None), (6 * GIB, "partial", None),
        (None, None, None)]


def test_exit_statuses_are_put_into_words(cluster):
    words = {127: "a command was not found", 139: "most likely killed by signal 11", -1: "launch",
             271: "cancelled", 3: "failed with exit status 3", -99: "its own code -99"}
    jobs = [add(cluster, exit_status=status) for status in words]
    cluster.reconcile()
    for job, expected in zip(jobs, words.values()):
        assert expected in re.search("Outcome.*", cluster.text("job", job)).group()
    assert cluster.json("jobs", "--outcome", "cancelled", "--columns", "exit_status,payer") == [
        {"exit_status": 271, "payer": "owls"}]
    assert len(cluster.json("jobs", "--payer", "owls")) == len(words)
    assert cluster.json("jobs", "--payer", "other") == []
    assert "there is no column" in cluster.run("jobs", "--columns", "1; DROP TABLE run").stderr


@pytest.mark.parametrize("exit_status, is_all_clear", [
    (0, True), (1, False), (139, False), (-10, False), (-11, False)])
def test_a_job_that_went_wrong_gets_no_all_clear(cluster, exit_status, is_all_clear):
    add(cluster, nodes={"n1": None}, cput=8 * HOUR, exit_status=exit_status)
    cluster.reconcile()
    assert ("nothing to change" in page(cluster)) == is_all_clear


def test_a_cancelled_jobs_small_shortfall_is_given_both_causes(cluster):
    add(cluster, nodes={"n1": {"cpu_usec": 0}, "n2": {"cpu_usec": 13 * 10**6}}, exit_status=271)
    cluster.reconcile()
    text = page(cluster)
    assert "since its last poll or never saw that work" in text and "not over ssh" in text


def test_a_small_jobs_timeline_does_not_read_as_zero(cluster):
    add(cluster, PBS.format(1), {"n1": {"timeline": {
        "step_s": 1800, "memory_mib": [8, 20], "gpu_percent": [50, 100]}}})
    cluster.reconcile()
    text = page(cluster)
    assert "0.008 to 0.020 GiB" in text and "0.5 to 1.0 of 1 GPU " in text


def test_timelines_of_unlike_steps_add_up_and_unknown_steps_stay_blank(cluster):
    add(cluster, nodes={
        "n1": {"timeline": {"step_s": 900, "cpu_percent": [0, 800, None, 800],
                            "power_w": [100, 300, 300, 300]}},
        "n2": {"timeline": {"step_s": 450, "cpu_percent": [0, 0, 0, 0, 800, 800, 800, 800]}}})
    add(cluster, nodes={"n1": {"timeline": {"step_s": 0, "cpu_percent": "x"}}})
    cluster.lines[0] = cluster.lines[0].replace("jobname=demo", "jobname=<b>")
    cluster.reconcile()
    text = cluster.text("job", "1")
    assert "CPU         ▁▅ █  0.0 to 16.0 of 16 cores" in text
    assert "100 to 300 W, on 1 of 2 nodes" in text
    html = cluster.text("job", "1", "--format", "html")
    assert html.count('class="plot"') == 2 and "Not known" in html and "<b>" not in html
    assert max(map(int, re.findall(r'<i class="\w+ p(\d+) ', html))) <= 100
    assert "Timeline" not in page(cluster, "2")


def test_a_thousand_nodes_give_the_spread_and_the_outliers(cluster):
    nodes = {f"n{number}": {"cpu_mhz": 2400} for number in range(1000)}
    add(cluster, nodes={**nodes, "n7": {"cpu_mhz": 1200}, "n8": None, "n9": {"cpu_usec": USEC}})
    cluster.reconcile()
    text = cluster.text("job", "1")
    assert len(text.splitlines()) < 50
    assert set(re.findall(r"^  (n\d+) ", text, re.MULTILINE)) == {"n7", "n8", "n9"}
    assert re.search(r"MHz +998 +1200 +2400 +2400", text)


def test_a_running_job_shows_its_totals_and_a_lost_one_is_left_out(cluster):
    now = int(time.time())
    for start in (now - HOUR, now - 9 * HOUR):
        add(cluster, "Resource_List.walltime=04:00:00", start=start,
            nodes={"n1": {"closed_by": "running", "cpu_usec": USEC}})
        cluster.lines[-1] = cluster.lines[-1].replace(";E;", ";S;").split(" end=")[0] + "\n"
    cluster.reconcile()
    cluster.text("rate set", "--from", "2024", "--charge", "SU = cores * floor(hours)")
    text = page(cluster)
    for part in ("still running", "1.0 of 8 cores busy on average (12%), measured so far",
                 "as a serial program", "8.00 SU so far"):
        assert part in text
    (run,) = cluster.json("job", "1")
    assert (run["running"], run["end_time"], run["core_count"]) == (1, None, 8)
    assert [run["job_id"] for run in cluster.json("jobs", "--running", "--payer", "owls")] == [
        "1.oak"]
    assert cluster.json("jobs", "--running", "--payer", "other") == []
    assert "no end was read, and its time limit has run out" in page(cluster, "2")


@pytest.mark.parametrize("unit, joules", [("J", 2.5), ("Wh", 9000), ("kWh", 9e6)])
def test_a_sites_own_resource_gives_logged_energy(cluster, unit, joules):
    add(cluster, "resources_used.juice=2.5")
    add(cluster, "resources_used.juice=0")
    cluster.reconcile()
    said = cluster.text("cluster set", "default", "--energy-resource", f"juice:{unit}")
    assert "take their energy from it: 1." in said
    assert [(run["energy_j"], run["energy_source"]) for run in cluster.json("jobs")] == [
        (joules, "logged"), (None, None)]
    cluster.text("verify")
    assert cluster.run("cluster set", "default", "--energy-resource", "juice").returncode == 2
    cluster.text("cluster set", "default", "--energy-resource", "none")
    assert json.loads(cluster.text("jobs", "--format", "json"))[0]["energy_j"] is None
