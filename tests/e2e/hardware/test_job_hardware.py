"""What `jobmeter job` says of energy, frequency, placement and slow tasks."""

import sqlite3

import pytest
from simulated_cluster import HOUR, SimulatedCluster

METERED = {
    "node_slots": 16, "meter": "rapl", "meter_scope": "cpu_memory",
    "node_energy_uj": 1_000_000 * 10**6, "idle_energy_uj": 400_000 * 10**6,
    "active_energy_uj": 300_000 * 10**6, "cpu_mhz": 2400, "cpu_mhz_source": "scaling_cur_freq",
    "min_mhz": 800, "cpus_allowed": "0-7", "cpus_used": "0-3", "cpus_used_source": "sampled",
    "peak_memory_bytes": 3 << 30, "peak_memory_source": "cgroup"}


@pytest.fixture(scope="module")
def cluster(build_dir, tmp_path_factory):
    cluster = SimulatedCluster(build_dir, tmp_path_factory.mktemp("cluster"))
    cluster.job({"n1": {**METERED, "gpus": "0,1", "gpu_energy_uj": 800_000 * 10**6},
                 "n2": METERED})
    cluster.job({"n1": METERED, "n2": {"cpu_usec": 10**6}, "n3": {"cpu_usec": 0}})
    cluster.job({"n1": {**METERED, "cpu_mhz": 450, "meter": "\x1b[2J"}})
    cluster.job({"n1": {}})
    cluster.job({"n1": None})
    cluster.lines[-1] = cluster.lines[-1].replace("\n", " resources_used.energy=1.5\n")
    for task in range(1, 21):
        host = f"n{task % 10}"
        cluster.job({host: None}, seconds=5 * HOUR if host in ("n3", "n4") else HOUR + task,
                    job_id=f"70[{task}].oak")
    cluster.reconcile()
    return cluster


def page(cluster, job):
    return " ".join(cluster.text("job", job).split())


def test_each_node_has_a_row_and_the_total_names_its_meter_and_rule(cluster):
    text = page(cluster, "1")
    assert "n1 2400 0-7 ~0-3 0,1 3.0 GiB 1.3 MJ shared" in text
    assert "n2 2400 0-7 ~0-3 - 3.0 GiB 500.0 kJ shared" in text
    assert "Energy: 1.8 MJ (0.500 kWh) by the meter rapl,rapl+nvml" in text
    assert "estimated share" in text
    assert "Frequency: 2400 MHz, weighted by busy time, sampled from scaling_cur_freq." in text


def test_the_view_has_the_same_figures_and_null_where_there_is_no_meter(cluster):
    with sqlite3.connect(cluster.folder / "jobs.db") as database:
        rows = database.execute("SELECT energy_j, energy_source, energy_sharing FROM runs "
                                "WHERE job_id NOT LIKE '70%' ORDER BY job_id").fetchall()
    assert rows == [(1.8e6, "measured", "shared"), (5e5, "partial", "shared"),
                    (5e5, "measured", "shared"), (None, None, None), (5.4e6, "logged", "unknown")]


def test_unused_nodes_and_a_sum_that_lacks_them_are_pointed_out(cluster):
    text = page(cluster, "2")
    assert "held 3 nodes but did next to nothing on 2 of them (n2, n3)" in text
    assert "Energy: at least 500.0 kJ" in text
    assert "next to nothing" in cluster.json("job", "2")[0]["hardware_notes"]


def test_a_slow_node_is_named_and_a_records_text_stays_text(cluster):
    text = page(cluster, "3")
    assert "The CPUs of n1 ran far below their proper speed" in text
    assert "\x1b" not in text


def test_nothing_is_said_of_what_nothing_measured(cluster):
    assert "MHz" not in page(cluster, "4")
    assert "Energy" not in page(cluster, "4")
    assert "Energy: 5.4 MJ (1.500 kWh), as PBS logged it" in page(cluster, "5")


def test_slow_tasks_and_their_nodes_are_found_from_the_log_alone(cluster):
    text = page(cluster, "70")
    assert "70[13].oak n3 5:00:00 5.0" in text.replace("05:00:00", "5:00:00")
    assert "4 of 20 tasks" in text
    assert "4 of them ran on n3, n4, where no task was quick" in text
    assert {row["job_id"] for row in cluster.json("job", "70") if row["slow_task"]} == {
        f"70[{task}].oak" for task in (3, 4, 13, 14)}
