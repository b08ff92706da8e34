"""`jobmeter coverage` on three days of four nodes."""

import pytest
from simulated_cluster import DAY, HOUR, MARCH_4, SimulatedCluster


@pytest.fixture(scope="module")
def cluster(build_dir, tmp_path_factory):
    cluster = SimulatedCluster(build_dir, tmp_path_factory.mktemp("cluster"))
    for day in range(3):
        start = MARCH_4 + day * DAY
        cluster.job({"good": {}, "broken": {} if day == 0 else None, "bare": None}, start)
        cluster.job({"good": {}, "gappy": {"gaps": ["no_ssh_route", "\x1b[2J"]}}, start + HOUR)
    cluster.job({"good": None}, MARCH_4 + 3 * HOUR, exit_status=-1)
    cluster.job({"gappy": {"closed_by": "running", "energy_gaps": ["meter_hung"]}},
                MARCH_4 + 4 * HOUR)
    cluster.reconcile()
    return cluster


def counts(rows, key):
    return {row[key]: (row["measured"], row["partial"], row["missing"]) for row in rows}


def test_each_run_counts_on_each_of_its_nodes_unless_it_never_launched(cluster):
    assert counts(cluster.json("coverage", "--by", "node"), "host") == {
        "good": (6, 0, 0), "broken": (1, 0, 2), "bare": (0, 0, 3), "gappy": (0, 4, 0)}
    assert counts(cluster.json("coverage", "--by", "day"), "day") == {
        "2024-03-04": (3, 2, 1), "2024-03-05": (2, 1, 2), "2024-03-06": (2, 1, 2)}


def test_a_row_names_its_gaps(cluster):
    assert cluster.json("coverage", "--host", "gappy.example.org", "--to", "2024-03-04") == [{
        "cluster": "default", "host": "gappy", "day": "2024-03-04", "runs": 2, "measured": 0,
        "partial": 2, "missing": 0, "measured_percent": 0,
        "gaps": "\x1b[2J:1 never_closed:1 no_ssh_route:1", "energy_gaps": "meter_hung:1"}]


def test_a_broken_hook_is_found_with_the_day_it_broke(cluster):
    text = cluster.text("coverage", "--problems")
    assert "Records have stopped: broken (since 2024-03-05)\nNo record at all: bare\n" in text
    assert "good" not in text
    assert "\x1b" not in text


def test_a_threshold_decides_the_exit_status(cluster):
    result = cluster.run("coverage", "--fail-below", "30%")
    assert result.returncode == 1
    assert "measured on bare, gappy\n" in result.stderr
    assert cluster.run("coverage", "--host", "good", "--fail-below", "100").returncode == 0
    assert cluster.run("coverage", "--fail-below", "most").returncode == 2
