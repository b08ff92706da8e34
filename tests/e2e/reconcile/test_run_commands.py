"""job, jobs, rewrite and the command line, on the example log."""

import csv
import io
import json
import os
import pty
import re
import subprocess

import pytest


@pytest.fixture
def example(site, repo_root):
    site.log = repo_root / "examples/accounting/20261225"
    site.run("reconcile", "--timezone", "America/Denver", "--records",
             repo_root / "examples/records", site.log)
    return site


def job_ids(site, *options):
    return [run["job_id"] for run in json.loads(site.run("jobs", *options, "--format=json").stdout)]


def test_summary_keeps_the_kinds_of_hours_apart(site, repo_root):
    cases = repo_root / "tests/data/cases"
    logs = [cases / f"{name}.log" for name in ("mpirun-zero-measured", "core-ranges")]
    site.run("reconcile", site.write("log", (cases / "one-node-launcher.log").read_text()
                                     .replace("Exit_status=0", "Exit_status=1")))
    (summary,) = json.loads(site.run(
        "reconcile", "--format", "json", "--records", cases / "mpirun-zero-measured.records",
        *logs, cases / "first-node-only.log").stdout)
    assert (summary["runs_added"], summary["lines_rejected"]) == (3, 0)
    assert [summary[f"{kind}_cpu_hours"] for kind in
            ("measured", "logged", "estimated", "doubtful_room")] == [3.6114, 6.5, 5.95, 7.9992]


def test_job_explains_a_corrected_zero(example):
    page = " ".join(example.run("job", "11").stdout.split())
    assert "Logged cput 00:00:00" in page
    assert "Corrected cput 00:00:05 measured on every node" in page
    assert re.search(r"tn1 \d+ 0\.25 .* tn2 \d+ 4\.48", page)
    assert "missed 00:00:05" in page and "not over ssh" in page


def test_job_tells_its_owner_how_to_have_ambiguous_ssh_work_counted(site, end_record):
    record = {"v": 1, "job_id": "1.oak", "host": "n1", "user": "wren", "opened_ms": 1709546400000,
              "closed_ms": 1709550000000, "closed_by": "epilogue", "cpu_usec": 100000,
              "ambiguous_usec": 3000000000, "gaps": ["ambiguous_ssh"]}
    records = site.write("records/n1/20240304.jsonl", json.dumps(record) + "\n").parent
    site.run("reconcile", "--records", records, site.write("log", end_record(cput="0")))
    page = " ".join(site.run("job", "1").stdout.split())
    assert "partial: a lower bound" in page and "pass PBS_JOBID on" in page
    assert "ControlPath=none" in page


def test_a_count_that_may_hold_another_jobs_work_is_called_no_lower_bound(site, end_record):
    for host, gaps in {"n1": ["ambiguous_ssh", "ssh_from_other_job"], "n2": ["reboot"]}.items():
        record = {"v": 1, "job_id": "1.oak", "host": host, "user": "wren", "gaps": gaps,
                  "opened_ms": 1709546400000, "closed_ms": 1709550000000, "closed_by": "epilogue",
                  "cpu_usec": 3000000000, "meter": "rapl", "meter_scope": "cpu", "node_slots": 16,
                  "node_energy_uj": 9 * 10**9, "active_energy_uj": 4 * 10**8}
        site.write(f"records/{host}/20240304.jsonl", json.dumps(record) + "\n")
    log = site.write("log", end_record(cput="0").replace("=n1/0", "=n1/0+n2/0"))
    site.run("reconcile", "--records", site.folder / "records", log)
    page = " ".join(site.run("job", "1").stdout.split())
    assert "partial: it may include another job's work" in page and "may be counted here" in page
    assert "Energy: 800 J" in page and page.count(" 400 J shared") == 2
    assert not any(claim in page for claim in ("lower bound", "counted for none", ">400 J"))


def test_job_shows_each_run_and_calls_an_estimate_one(example):
    page = example.run("job", "24.tn1").stdout
    assert "Run 1 of 2" in page and "Run 2 of 2" in page and "estimated from" in page


def test_short_id_matches_its_own_job_only(example):
    runs = json.loads(example.run("job", "1", "--format", "json").stdout)
    assert [(run["job_id"], len(run["nodes"])) for run in runs] == [("1.tn1", 2)]
    assert len(json.loads(example.run("job", "35[]", "--format", "json").stdout)) == 3
    assert "no job 1.other" in example.run("job", "1.other", status=1).stderr


def test_jobs_filters(example):
    assert job_ids(example, "--user", "bob", "--source", "measured") == ["1.tn1", "11.tn1"]
    assert job_ids(example, "--diagnosis", "missing") == ["24.tn1"]
    assert job_ids(example, "--account", "x' OR 1=1 --") == []
    assert job_ids(example, "--from", "2026-12-26") == []
    assert len(job_ids(example, "--queue", "batch", "--to", "2026-12-25")) == 11
    assert job_ids(example, "--last", "1") == ["35[3].tn1"]


def test_users_text_stays_text(site, end_record):
    site.run("reconcile", site.write("log", end_record(extra="account==1+1\x1b]0;x\x07 ")))
    for command in (["jobs"], ["jobs", "--format", "csv"], ["job", "1"]):
        assert "\x1b" not in site.run(*command).stdout
    (row,) = csv.DictReader(io.StringIO(site.run("jobs", "--format", "csv").stdout))
    assert row["account"].startswith("'=1+1")


def test_rewrite_corrects_cput_and_nothing_else(example):
    before = example.log.read_text().splitlines()
    after = example.run("rewrite", example.log).stdout.splitlines()
    changed = {old.split(";")[2]: new for old, new in zip(before, after) if old != new}
    assert sorted(changed) == ["1.tn1", "11.tn1", "4.tn1", "5.tn1", "7.tn1"]
    assert changed["11.tn1"].replace("cput=5 ", "cput=0 ") in before


def test_rewrite_puts_estimates_in_only_when_asked_and_spares_the_account(site, end_record):
    def log_with(cput):
        record = end_record(extra="account=a resources_used.cput=0 ", cput=cput)
        return ("\ufeffpbs: " + record.replace(" end=", "\n end=").replace("\n", "\r\n")).encode()
    log = site.write("log", log_with("00:00:00"))
    site.run("reconcile", log)
    assert site.run("rewrite", log, text=False).stdout == log_with("00:00:00")
    assert site.run("rewrite", "--estimates", log, text=False).stdout == log_with("01:00:00")


def test_run_known_from_its_node_gives_way_to_the_log(site, repo_root):
    cases = repo_root / "tests/data/cases"
    site.run("reconcile", "--records", cases / "mpirun-zero-measured.records")
    figures = "SELECT ended_by, cput_s, cput_source, core_s FROM runs"
    assert site.query(figures) == [("node", 13001, "partial", None)]
    site.run("reconcile", cases / "mpirun-zero-measured.log")
    assert site.query(figures) == [("E", 13001, "measured", 14400)]


def test_clusters(site, end_record):
    log = site.write("log", end_record())
    site.run("reconcile", "--cluster", "oak", log)
    assert "under the cluster 'oak'" in site.run("reconcile", "--cluster=elm", log, status=1).stderr
    site.run("reconcile", log)
    site.run("reconcile", "--cluster", "elm", site.write("other", end_record(2)))
    assert "--cluster is required" in site.run("reconcile", log, status=2).stderr
    assert site.query("SELECT cluster FROM runs ORDER BY job_id") == [("oak",), ("elm",)]


def test_time_zone_is_fixed_on_first_use(site, end_record):
    log = site.write("log", end_record())
    assert "unknown time zone" in site.run("reconcile", "--timezone=Mars", log, status=1).stderr
    assert not site.db.exists()
    site.run("reconcile", "--timezone", "Asia/Tokyo", log)
    assert "Asia/Tokyo" in site.run("reconcile", "--timezone", "UTC", log, status=1).stderr


@pytest.mark.parametrize("command", [["jobs"], ["job", "1"], ["rejects"], ["rewrite", "log"],
                                     ["backtest"], ["verify"], ["backup", "copy"]])
def test_reports_do_not_create_a_database(site, command):
    assert "there is no database" in site.run(*command, status=1).stderr
    assert list(site.folder.iterdir()) == []


def test_newer_or_foreign_database_is_left_alone(example):
    example.query("PRAGMA user_version = 999")
    before = example.db.read_bytes()
    assert "newer jobmeter" in example.run("reconcile", example.log, status=1).stderr
    assert "newer jobmeter" in example.run("jobs", status=1).stderr
    assert example.db.read_bytes() == before
    example.db = example.write("notes.txt", "not a database " * 100)
    assert "not a jobmeter database" in example.run("reconcile", example.log, status=1).stderr
    assert example.db.read_text() == "not a database " * 100


@pytest.mark.parametrize("command", [
    ["frobnicate"], ["reconcile"], ["job"], ["jobs", "--use", "bob"], ["jobs", "--format", "xml"],
    ["jobs", "--from", "12/25/2026"], ["jobs", "--source", "guessed"], ["jobs", "surplus"]])
def test_wrong_usage_exits_2(example, command):
    assert example.run(*command, status=2).stderr.startswith("jobmeter: ")


def test_config_file_supplies_the_database_and_the_logs(site, end_record):
    log = site.write("logs/20240304", end_record())
    config = site.write("conf", f"\ufeff# ours\r\ndb = \"{site.db}\"\r\nlogs = {log.parent}\r\n")
    subprocess.run([site.program, "reconcile", "--config", config], check=True)
    assert len(site.figures()) == 1
    assert "the keys are" in site.run("jobs", "--config", site.write("c", "dbb=1"), status=1).stderr


def test_output_that_cannot_be_written_is_a_failure(example):
    with open("/dev/full", "w") as full:
        assert example.start("rewrite", example.log, stdout=full).wait() == 1


def test_progress_bar_shows_on_a_terminal_only(site, torque_log):
    ours, theirs = pty.openpty()
    assert site.start("reconcile", torque_log, stderr=theirs).wait() == 0
    os.close(theirs)
    assert b"Reading" in os.read(ours, 4096)
    os.close(ours)
    assert site.run("reconcile", "--rescan", torque_log).stderr == ""
