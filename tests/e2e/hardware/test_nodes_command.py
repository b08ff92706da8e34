"""`jobmeter nodes` on a cluster of 100 nodes, in chassis of four."""

import random

import pytest
from simulated_cluster import DAY, HOUR, MARCH_4, SimulatedCluster

SLOW = {"n040": 450, "n041": 520, "n042": 610, "n043": 680}
IDLE = {"n010", "n011", "n012", "n013", "n077"}
OLD_MODEL = {f"n{number:03}" for number in range(88, 100)}


def record_of(number, day, noise):
    host = f"n{number:03}"
    record = {"cpu_model": "Fast 2.4", "chassis": f"C{number // 4}", "min_mhz": 800,
              "base_mhz": 2400, "cpu_mhz": noise.randint(2300, 3400), "throttle_events": 0,
              "power_limit_w": 300}
    if host in OLD_MODEL:
        record.update(cpu_model="Frugal 1.3", base_mhz=1300, cpu_mhz=noise.randint(1300, 1400))
    if host in IDLE:
        record.update(cpu_mhz=800, cpu_usec=60 * 10**6)
    if host in SLOW and day >= 4:
        record.update(cpu_mhz=SLOW[host], throttle_events=9000, power_limit_w=60)
    return record


@pytest.fixture(scope="module", params=["with the CPUs' ratings", "without"])
def cluster(request, build_dir, tmp_path_factory):
    cluster = SimulatedCluster(build_dir, tmp_path_factory.mktemp("cluster"))
    noise = random.Random(1)
    for day in range(6):
        for number in range(100):
            record = record_of(number, day, noise)
            if request.param == "without":
                del record["min_mhz"], record["base_mhz"]
            cluster.job({f"n{number:03}": record}, start=MARCH_4 + day * DAY + HOUR)
    cluster.reconcile()
    return cluster


def test_four_slow_nodes_are_reported_as_their_chassis_with_the_evidence(cluster):
    findings = cluster.text("nodes").split("unknown.\n")[1].splitlines()[1:]
    assert len(findings) == 1
    assert findings[0].startswith("Chassis C10: 4 of 4 nodes (n040, n041, n042, n043) are slow "
                                  "since 2024-03-08 01:00:00, at 450 to 680 MHz")
    assert "9000 throttle events" in findings[0]
    assert "60 W, against 300 W" in findings[0]
    assert [(row["chassis"], row["slow_nodes"]) for row
            in cluster.json("nodes", "--by", "chassis", "--slow")] == [("C10", 4)]


def test_idle_nodes_and_a_slower_model_are_not_slow(cluster):
    rows = cluster.json("nodes")
    assert [(row["host"], row["mhz"]) for row in rows[:4]] == list(SLOW.items())
    expected = {**{host: "slow" for host in SLOW}, **{host: "unknown" for host in IDLE}}
    assert len(rows) == 100
    assert {row["host"]: row["status"] for row in rows if row["status"] != "ok"} == expected


def test_the_runs_that_were_slowed_are_listed(cluster):
    assert [row["job_id"] for row in cluster.json("nodes", "--runs")] == [
        f"{day * 100 + number + 1}.oak" for day in (4, 5) for number in range(40, 44)]


def test_a_period_is_judged_alone_but_against_the_time_before_it(cluster):
    assert cluster.json("nodes", "--slow", "--to", "2024-03-07") == []
    last_day = cluster.json("nodes", "--from", "2024-03-07", "--to", "2024-03-08")
    assert last_day[0]["runs"] == 2
    assert last_day[0]["past_percent"] < 25


def test_a_site_map_as_a_spreadsheet_saves_it_overrides_the_serial_numbers(cluster, tmp_path):
    path = tmp_path / "map.csv"
    path.write_bytes('\ufeffHost;Chassis\r\nN040.example.org;"rack 1"\r\nn041;rack 1\r\n'.encode())
    text = cluster.text("nodes", "--chassis-map", str(path))
    assert "Chassis rack 1: 2 of 2 nodes (n040, n041)" in text
    assert "Chassis C10: 2 of 2 nodes (n042, n043)" in text


@pytest.mark.parametrize("content, message", [
    (b"host,chassis\nn1,A\nn1,B\n", "line 3: n1 is already in chassis A"),
    (b"host,chassis\n,A\n", "line 2: the host is missing"),
    (b"n1,A\n", "no row has the heading 'chassis'"),
    ("host,chassis\n".encode("utf-16"), "this is not UTF-8"),
])
def test_a_site_map_that_is_unclear_is_refused(cluster, tmp_path, content, message):
    (tmp_path / "map.csv").write_bytes(content)
    result = cluster.run("nodes", "--chassis-map", str(tmp_path / "map.csv"))
    assert result.returncode == 1
    assert f"map.csv: {message}" in result.stderr


@pytest.mark.parametrize("args, status, message", [
    (["--from", "March"], 2, "--from takes"),
    (["--from", "2024-04", "--to", "2024-03"], 2, "before --from"),
    (["--cluster", "elm"], 1, "no cluster named elm"),
    (["--chassis-map", "/no/such.csv"], 1, "/no/such.csv"),
    (["--month", "2020-01"], 0, "no node records"),
])
def test_a_mistake_is_named(cluster, args, status, message):
    result = cluster.run("nodes", *args)
    assert result.returncode == status
    assert message in result.stderr
