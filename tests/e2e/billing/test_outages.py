"""What became of the capacity: used, reserved, down or idle."""

import time

import pytest
from billing_site import HOUR
from sacct_rig import DAY_S, NOW, Sacct, date
from slurm_rows import export, job

PARTS = [name + "_core_hours" for name in ("capacity", "held", "reserved", "down", "idle")]


def split(site, options="--month 2024-04"):
    (row,) = site.json("report utilisation " + options)
    return [row[name] for name in PARTS]


@pytest.fixture
def april(site):
    """Two nodes of 10 cores, whose jobs held 27% of them."""
    site.job("2024-04-01 00", HOUR, "n1/0-7")
    site.job("2024-04-01 04", 388 * HOUR, "n2/0-9")
    site.job("2024-05-01 00")
    site.reconcile()
    site.run("node-size import", site.write("nodes.csv", "host,cores\nn[1-2],10\n"))
    return site


def test_an_outage_is_taken_out_of_net_utilisation(april):
    assert "Outage 1" in april.run("outage add --from 2024-04-20 --to 2024-04-22").stdout
    (row,) = april.json("report utilisation --month 2024-04")
    assert (float(row["utilisation"]), float(row["net_utilisation"])) == (0.27, 0.3)
    assert split(april) == [14400, 3888, 0, 1440, 9072]
    page = april.run("report utilisation --month 2024-04 --by day --format html").stdout
    assert "Net utilisation" in page and "Down" in page
    april.run("outage remove 1")
    assert split(april)[3] == 0


def test_time_that_is_down_twice_or_reserved_too_counts_once(april):
    april.reservation("R1", "2024-04-20 00", 12, "(n1:ncpus=10)")
    april.reservation("M2", "2024-04-20 10", 4, "(n1:ncpus=10)", account="", owner="root")
    april.reconcile()
    assert split(april)[2:4] == [100, 40]
    for _ in range(2):
        april.run("outage add --hosts n1 --from", "2024-04-20 08:00", "--to", "2024-04-20 11:00")
    assert split(april)[2:4] == [80, 60] and len(april.json("outage list")) == 1


def test_an_outage_of_unknown_size_is_not_zero(site):
    site.job("2024-04-01 00")
    site.reconcile()
    site.run("outage add --from 2024-04-01 --to 2024-04-01 --hosts n7")
    assert split(site, "--month 2024-04 --cores 10")[3:] == [None, None]
    assert "no size is known for n7" in site.run("report utilisation --cores 10").stdout


def test_nor_is_that_of_one_cluster_among_several_whose_nodes_are_unknown(site):
    site.job("2024-04-01 00")
    site.reconcile("--cluster", "oak")
    site.run("reconcile", site.write("sacct", export(job(1, 1711929600))))
    site.run("outage add --from 2024-04-01 --to 2024-04-01 --cluster oak")
    assert split(site, "--month 2024-04 --cores 10")[3:] == [None, None]
    assert "known for the nodes of oak" in site.run("report utilisation --cores 10").stdout
    site.run("node-size import", site.write("nodes.csv", "host,cores,cluster\nn1,4,oak\n"))
    assert split(site, "--month 2024-04 --cores 10")[3] == 4 * 24


def test_a_node_can_leave(april):
    april.run("node-size import", april.write("nodes.csv", "host,cores,to\nn1,10,2024-04-10\n"
                                                           "n2,10,\n"))
    assert split(april)[0] == 10 * 24 * (10 + 30)
    april.run("outage add --from 2024-04-20 --to 2024-04-20")
    assert split(april)[3] == 240


def test_so_can_one_that_only_its_records_tell_of(site):
    site.record(site.job("2024-04-01 00"), 60, node_slots=10)
    site.record(site.job("2024-04-30 22", hosts="n2/0"), 60, "n2", node_slots=10)
    site.reconcile()
    assert split(site)[0] == 10 * (720 + 2)
    site.run("node-size import", site.write("nodes.csv", "host,to\nn1,2024-04-10\n"))
    assert split(site)[0] == 10 * (240 + 2)


def test_a_running_job_counts_up_to_now(site):
    site.job(time.strftime("%Y-%m-%d %H", time.gmtime(NOW - 3 * DAY_S)))
    site.job(date(2) + " 00", hosts="n1/0-7", kind="S", job_id="9.oak",
             extra="Resource_List.walltime=200:00:00")
    site.job(time.strftime("%Y-%m-%d %H", time.gmtime(NOW - HOUR)), hosts="n2/0")
    site.reconcile()
    (row,) = site.json(f"report utilisation --cores 10 --from {date(2)} --to {date(2)}")
    assert (row["held_core_hours"], row["running_core_hours"]) == (192, 192)
    assert float(row["utilisation"]) == 0.8 and row["cpu_hours"] is None


@pytest.mark.parametrize("options", ["--from 2024-04-02 --to 2024-04-01", "--from soon --to 2025",
                                     "--from 2024-04-01 --to 2024-04-01 --hosts n[1-"])
def test_a_wrong_outage_is_refused(april, options):
    april.run("outage add " + options, status=2)
    assert april.json("outage list") == []


def test_slurm_tells_of_its_nodes_and_their_outages(site):
    midnight = NOW // DAY_S * DAY_S - 2 * DAY_S
    slurm = Sacct(site)
    slurm.has(job(1, midnight + HOUR), job(2, midnight + DAY_S))
    slurm.program("sinfo", "echo 'n1|64|2|16|2|NO'; echo 'n2|32|2|16|1|NO'")
    slurm.lists("event", f"|{midnight}|Unknown||cpu=96",
                f"n2|{midnight + 20 * HOUR}|Unknown|DOWN|cpu=32")
    site.run("reconcile --sacct --since", date(3))
    day = f"--from {date(2)} --to {date(2)}"
    assert split(site, day) == [96 * 24, 2, 0, 32 * 4, 96 * 24 - 2 - 32 * 4]
    slurm.lists("event", f"n2|{midnight + 20 * HOUR}|{midnight + 21 * HOUR}|DOWN|cpu=32")
    slurm.program("sinfo", "echo 'n1|64|2|16|2|NO'")
    site.run("reconcile --sacct --since", date(3))
    assert split(site, day)[::3] == [96 * 24, 32]
    assert {row["host"]: row["to"] is None for row in site.json("node-size list")} == {
        "n1": True, "n2": False}
    assert "would come back" in site.run("outage remove 1", status=1).stderr
