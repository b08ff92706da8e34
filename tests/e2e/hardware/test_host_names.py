"""Each node is one row, whatever its name looks like."""

import pytest
from simulated_cluster import SimulatedCluster

HOSTS = ["10.0.0.1", "10.0.0.2", "n1.racka.example.org", "n1.rackb", "n2.example.org", "N2",
         "dec0009", "dec0010"]
NAMES = ["10.0.0.1", "10.0.0.2", "dec0009", "dec0010", "n1.racka", "n1.rackb", "n2"]


@pytest.fixture(scope="module")
def cluster(build_dir, tmp_path_factory):
    cluster = SimulatedCluster(build_dir, tmp_path_factory.mktemp("cluster"))
    for host in HOSTS:
        cluster.job({host: {"cpu_mhz": 2400}})
    cluster.reconcile()
    return cluster


@pytest.mark.parametrize("words, key", [("coverage", "host"), ("nodes", "host"),
                                        ("report --by node", "node")])
def test_addresses_stay_whole_and_namesakes_apart(cluster, words, key):
    assert sorted(row[key] for row in cluster.json(*words.split())) == NAMES


def test_one_of_two_namesakes_can_be_asked_for(cluster):
    assert [row["host"] for row in cluster.json("coverage", "--host", "n1.rackb")] == ["n1.rackb"]


def test_chassis_map_takes_ranges_and_passes_over_a_total(cluster, tmp_path):
    (tmp_path / "map.csv").write_text("host,chassis\n10.0.0.1,A\n10.0.0.2,B\nn1.racka,A\n"
                                      "n1.rackb.example.org,B\ndec[0001-0009],C\nTotal,3\nSum,4\n")
    rows = cluster.json("nodes", "--chassis-map", str(tmp_path / "map.csv"))
    assert {row["host"]: row["chassis"] for row in rows} == dict(
        zip(NAMES, ["A", "B", "C", None, "A", "B", None]))
