"""Programs and applications, each GPU, and idle times, as the server shows them."""

import csv
import io
import sqlite3
import time

import pytest
from simulated_cluster import HOUR, SimulatedCluster
from test_job_answers import GIB, PBS, USEC, add, page

HOSTILE = '/tmp/=<b>"x",\x1b[2J\n.out'


@pytest.fixture
def cluster(build_dir, tmp_path):
    return SimulatedCluster(build_dir, tmp_path)


def ran(*hours_by_path, **fields):
    return {"programs": [{"path": path, "cpu_usec": int(hours * USEC)}
                         for path, hours in hours_by_path], **fields}


@pytest.fixture
def site(cluster):
    """In the first job, the program that used most over both nodes led on neither."""
    metered = {"meter": "cray", "meter_scope": "node", "node_slots": 8,
               "node_energy_uj": 18 * 10**11}
    add(cluster, nodes={"n1": ran(("/opt/mesh", 4), ("/opt/bin/gmx_mpi", 3), **metered),
                        "n2": ran(("/opt/post", 4), ("/opt/bin/gmx_mpi", 3), **metered)})
    add(cluster, nodes={"n1": ran(("/home/wren/a.out", 4), cpu_usec=4 * USEC)})
    add(cluster, nodes={"n1": ran((HOSTILE, 8))}, seconds=2 * HOUR)
    add(cluster)
    cluster.reconcile()
    return cluster


def applications(cluster):
    return {run["job_id"][0]: run["application"] for run in cluster.json("jobs")}


def import_rules(cluster, text, *options):
    file = cluster.folder / "rules.csv"
    file.write_bytes(text.encode())
    return cluster.run("application import", file, *options)


def test_a_job_shows_each_program_and_the_rest(site):
    text = page(site)
    for part in ("Application GROMACS", "/opt/bin/gmx_mpi 06:00:00 38% ~1.4 MJ",
                 "/opt/mesh 04:00:00 25% ~900.0 kJ",
                 "other or short-lived processes 02:00:00 12%", "Their energy is an estimate"):
        assert part in text
    assert "short-lived" not in page(site, "2")
    assert "Application" not in page(site, "4")


def test_a_path_stays_text(site):
    assert "\x1b" not in site.text("job", "3") + site.text("application list", "--unmatched")
    assert "\x1b" not in site.text("report", "--by", "application")
    for command in (["job", "3"], ["report", "--by", "application"]):
        assert "<b>\"x" not in site.text(*command, "--format", "html")
    assert site.json("job", "3")[0]["program"] == HOSTILE
    report = site.text("report", "--by", "application", "--format", "csv")
    rows = csv.DictReader(io.StringIO(report))
    assert not [row for row in rows if row["application"].startswith("=")]


def test_a_report_by_application_has_hours_efficiency_energy_and_cost(site):
    site.text("rate set", "--from", "2024", "--currency", "EUR", "--core-hour", "2")
    rows = {row["application"]: row for row in site.json("report", "--by", "application")}
    assert [[rows[name][column] for column in ("core_hours", "efficiency", "energy_kwh", "cost")]
            for name in ("GROMACS", "a.out", None)] == [[16, 1, 1, 32], [8, 0.5, None, 16],
                                                        [8, 1, None, 16]]
    assert "(unknown)" in site.text("report", "--by", "application")
    assert [row["runs"] for row in site.json("report", "--application", "GROMACS")] == [1]
    assert [run["job_id"] for run in site.json("jobs", "--application", "a.out")] == ["2.oak"]


def test_rules_rename_old_runs_and_leave_less_unmatched(site):
    assert [(row["path"], row["core_hours"]) for row in site.json("application list", "--unmatched")
            ] == [(HOSTILE, 16), ("/home/wren/a.out", 8)]
    rules = "\ufeffPattern;Application\r\n/home/;own code\r\n gmx* ;MD\r\n"
    before = applications(site)
    assert "application of 2 runs" in import_rules(site, rules, "--dry-run").stdout
    assert applications(site) == before
    import_rules(site, rules)
    assert applications(site) == {**before, "1": "MD", "2": "own code"}
    assert [row["path"] for row in site.json("application list", "--unmatched")] == [HOSTILE]
    import_rules(site, "pattern,application\n*.out,compiled\n")
    assert [(row["pattern"], row["runs"]) for row in site.json("application list")[:3]] == [
        ("*.out", 2), ("/home/", 0), ("gmx*", 1)]
    listed = site.text("application list", "--format", "csv")
    assert "application of 0 runs" in import_rules(site, listed, "--replace").stdout
    import_rules(site, "pattern,application\n", "--replace", "--allow-empty")
    assert applications(site) == before
    site.text("verify")


@pytest.mark.parametrize("rows, cause", [
    ("gmx,\n", "line 2: 'gmx' has no application"), ("^gmx.*$,MD\n", "regular expression"),
    ("gmx,MD\ngmx,Other\n", "line 3: an earlier row"), ("", "--allow-empty"),
    ("".join(f"p{n},x\n" for n in range(2001)), "over 2000 rules"),
], ids=range(5))
def test_a_bad_file_of_rules_changes_nothing(site, rows, cause):
    import_rules(site, "pattern,application\ngmx*,MD\n")
    result = import_rules(site, "pattern,application\n" + rows, "--replace")
    assert (result.returncode, cause in result.stderr) == (1, True), result.stderr
    assert applications(site)["1"] == "MD"


def test_prune_keeps_the_application_and_later_rules_still_apply(site):
    site.text("prune", "--before", "2025")
    site.text("verify")
    assert applications(site)["1"] == "GROMACS"
    import_rules(site, "pattern,application\n/opt/bin/,MD\n")
    assert applications(site)["1"] == "MD"


def test_verify_finds_an_application_that_no_rule_gives(site):
    with sqlite3.connect(site.folder / "jobs.db") as database:
        database.execute("UPDATE program SET application = 'other'")
    assert "do not follow from its records" in site.run("verify").stdout


def four_gpus(*busy):
    uuids = [f"GPU-0000000{n}-1111-2222-3333-444444444444" for n in range(4)]
    return {"gpus": ",".join(uuids),
            "each_gpu": [{"gpu": uuid, "busy_usec": int(share * USEC), "peak_memory_bytes": GIB}
                         for uuid, share in zip(uuids, busy)]}


def test_a_job_says_how_many_of_its_gpus_were_idle(cluster):
    for busy in ([0.9, 0, 0.005, 0], [0.9, 0], [0.9, 0.5, 0.5, 0.02]):
        add(cluster, PBS.format(4), {"n1": four_gpus(*busy)})
    cluster.reconcile()
    for part in ("3 of 4 GPUs idle throughout", "n1 GPU-00000000 90% 1.0 GiB",
                 "next to no work on 3 of them"):
        assert part in page(cluster)
    assert "1 of 4 GPUs idle throughout; the use of 2 is unknown" in page(cluster, "2")
    assert "idle" not in page(cluster, "3")


def total(cpu_idle_s=None, gpu_idle_s=None, **fields):
    return {"closed_by": "running", "gaps": ["still_running"], "gpus": "0",
            "cpu_idle_s": cpu_idle_s, "gpu_idle_s": gpu_idle_s, **fields}


def add_running(cluster, first, second):
    add(cluster, "Resource_List.nodes=2:ppn=8:gpus=1", {"n1": first, "n2": second},
        start=int(time.time()) - HOUR)
    cluster.lines[-1] = cluster.lines[-1].replace(";E;", ";S;").split(" end=")[0] + "\n"


def test_a_running_job_is_idle_only_as_far_as_all_its_nodes_say(cluster):
    nodes = [(total(600, 0), total(3600, 3000, cpu_usec=0)), (total(600, 0), None),
             (total(0, 90), None), (total(0, 0), total(60, 0)), (total(), total())]
    for first, second in nodes:
        add_running(cluster, first, second)
    cluster.reconcile()
    running = cluster.json("jobs", "--running")
    assert [(job["cpu_idle_s"], job["gpu_idle_s"]) for job in running] == [
        (600, 3000), (None, None), (0, 90), (0, 0), (None, None)]
    assert "00:10:00  00:50:00" in cluster.text("jobs", "--running")
    assert "Idle now its cores for 00:10:00 and its idlest GPU for 00:50:00" in page(cluster)
    assert "(50%), measured so far" in page(cluster)
    assert "Idle now" not in page(cluster, "4")


def test_a_running_total_of_zero_is_no_measurement_of_a_run_that_has_ended(cluster):
    add(cluster, nodes={"n1": None, "n2": total(3600, cpu_usec=0)})
    cluster.reconcile()
    (run,) = cluster.json("jobs")
    assert (run["cput_source"], run["measured_cput_s"]) == ("estimated", None)
    cluster.text("verify")
