"""A newer reader completes stored runs, and a newer derivation derives them again."""

import gzip
import json

import pytest

RESOURCES = "Resource_List.mem=4gb Resource_List.note='a \"b\"' resources_used.vmem=7kb "


def as_an_older_reader_left_it(site):
    site.query("UPDATE run SET reader = 0, request_id = NULL, used = NULL, digest = digest + 1")
    site.query("UPDATE source SET reader = 0")
    site.query("UPDATE setting SET value = 0 WHERE name = 'reader_version'")


def log_of(end_record, *numbers):
    return "".join(end_record(n).replace("end=", RESOURCES + "end=") for n in numbers)


def test_resources_are_kept_and_equal_requests_stored_once(site, end_record):
    site.run("reconcile", site.write("log", log_of(end_record, 1, 2)))
    ((requested,
      used),) = site.query("SELECT DISTINCT resources_requested, resources_used FROM runs")
    assert json.loads(requested) == {"mem": "4gb", "note": 'a "b"'}
    assert json.loads(used) == {"cput": "00:59:00", "vmem": "7kb", "walltime": "01:00:00"}
    assert site.query("SELECT count(*) FROM request") == [(1,)]


@pytest.mark.parametrize("command", ["jobs", "verify"])
def test_a_newer_derivation_derives_stored_runs_again(site, repo_root, torque_log, command):
    site.run("reconcile", "--records", repo_root / "examples/records",
             site.write("log", torque_log.read_bytes()))
    (site.folder / "log").unlink()
    right = site.figures()
    site.query("UPDATE figure SET diagnosis = 'idle', cput_s = 7, walltime_s = 7")
    site.run("jobs")
    assert site.figures() != right
    site.query("UPDATE setting SET value = value - 1 WHERE name = 'derivation_version'")
    assert "deriving every figure again" in site.run(command).stderr
    assert site.figures() == right
    assert site.run(command).stderr == ""


def test_a_newer_reader_completes_the_runs_of_files_that_are_still_there(site, end_record):
    logs = [site.write(f"log{n}", log_of(end_record, n)) for n in (1, 2, 3)]
    site.run("reconcile", *logs)
    as_an_older_reader_left_it(site)
    logs[1].unlink()
    logs[2].write_text(log_of(end_record, 4))

    def runs():
        return site.query("SELECT job_id, resources_requested IS NOT NULL, cput_s, flags FROM runs "
                          "ORDER BY 1")
    assert "reading again" in site.run("jobs").stderr
    assert runs() == [("1.oak", 1, 3540, ""), ("2.oak", 0, 3540, ""), ("3.oak", 0, 3540, "")]
    site.run("reconcile", site.write("log2.gz", gzip.compress(log_of(end_record, 2).encode())),
             site.write("edited", end_record(3, cput="00:10:00")))
    assert runs()[1:] == [("2.oak", 1, 3540, ""), ("3.oak", 0, 3540, "conflict")]


def test_a_newer_version_s_figures_are_not_touched(site, end_record):
    site.run("reconcile", site.write("log", end_record()))
    site.query("UPDATE setting SET value = value + 1 WHERE name = 'derivation_version'")
    assert "newer jobmeter" in site.run("reconcile", site.folder / "log", status=1).stderr
