"""Logs whose right figures are known."""

import csv
import gzip
import json
import re
import subprocess
from pathlib import Path

import pytest

CASES = Path(__file__).resolve().parents[2] / "data" / "cases"
with (CASES / "expected.tsv").open() as table:
    EXPECTED = list(csv.reader(table, delimiter="\t", quoting=csv.QUOTE_NONE))[1:]
with (CASES / "sentences.tsv").open() as table:
    FALSE_SENTENCES = list(csv.reader(table, delimiter="\t", quoting=csv.QUOTE_NONE))[1:]
PUBLIC_LOGS = ["pbspro10-steele", "torque2-firefly", "pbspro13-laramie", "pbspro2021-casper"]


@pytest.mark.parametrize("case, options, query, rows", EXPECTED, ids=[row[0] for row in EXPECTED])
def test_case(site, case, options, query, rows):
    arguments = [] if options == "-" else options.split()
    if (CASES / f"{case}.records").is_dir():
        arguments += ["--records", CASES / f"{case}.records"]
    site.run("reconcile", "--strict", *arguments, CASES / f"{case}.log")
    assert rows == ";".join("|".join("" if value is None else str(value) for value in row)
                            for row in site.query(query))


@pytest.mark.parametrize("case, command, sentence", FALSE_SENTENCES,
                         ids=[row[0] for row in FALSE_SENTENCES])
def test_a_false_sentence_is_not_printed(site, case, command, sentence):
    def printed_by(*words):
        return subprocess.run(site.command(*words), env=site.environment, text=True,
                              stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    result = printed_by("reconcile", CASES / f"{case}.log")
    if command != "reconcile":
        result = printed_by(command)
        assert result.returncode == 0
    assert result.stdout and not re.search(sentence, " ".join(result.stdout.split()))


@pytest.mark.parametrize("name", PUBLIC_LOGS)
def test_public_log_gives_its_totals_read_once_or_twice(site, shared_dir, name):
    with (shared_dir / "logs/totals.tsv").open() as table:
        totals = {row[0]: row[1:] for row in csv.reader(table, delimiter="\t")}
    for again in ([], ["--rescan"]):
        site.run("reconcile", "--strict", *again, shared_dir / "logs" / name)
        assert site.query(
            "SELECT count(*), count(DISTINCT user), sum(logged_cput_s), sum(walltime_s), "
            "sum(core_s), sum(node_count > 1) FROM runs WHERE ended_by = 'E'"
        ) == [tuple(map(int, totals[name]))]
    assert site.query("SELECT count(*) FROM runs WHERE flags LIKE '%conflict%'") == [(0,)]
    site.run("verify")


@pytest.mark.parametrize("name", PUBLIC_LOGS + ["torque6-trial", "openpbs23-trial"])
def test_rewrite_without_evidence_changes_no_byte(site, shared_dir, name):
    (log,) = (shared_dir / "logs" / name).iterdir()
    site.run("reconcile", log)
    original = gzip.decompress(log.read_bytes()) if log.suffix == ".gz" else log.read_bytes()
    assert site.run("rewrite", log, text=False).stdout == original


@pytest.mark.parametrize("name", PUBLIC_LOGS[:2])
def test_estimates_meet_their_targets_on_public_logs(site, shared_dir, name):
    site.run("reconcile", shared_dir / "logs" / name)
    ours = json.loads(site.run("backtest", "--format", "json").stdout)[0]
    assert ours["runs"] > 3000
    assert ours["median_error_percent"] <= 15
    assert ours["summed_error_percent"] <= 10
    assert ours["within_bounds_percent"] >= 80


def test_torque_rerun_and_accounts_that_pose_as_fields(site, torque_log):
    site.run("reconcile", "--strict", torque_log)
    assert site.query("SELECT ended_by, walltime_s, logged_cput_s FROM runs "
                      "WHERE job_id = '24.tn1' ORDER BY start_time") == [
        ("R", 6, None), ("E", 3, 2)]
    assert site.query("SELECT job_id, user, account, logged_cput_s FROM runs "
                      "WHERE flags = 'suspect' ORDER BY 1") == [
        ("42.tn1", "alice", "p resources_used.cput=99 user=bob", 0),
        ("43.tn1", "alice", "line1\nline2", 0)]
    assert site.query("SELECT count(*) FROM runs WHERE job_id = '0.tn1'") == [(2,)]


def test_pbs_node_release_reruns_and_array_parent(site, pbs_log):
    site.run("reconcile", "--strict", pbs_log)
    assert site.query("SELECT walltime_s, core_s FROM runs WHERE job_id = '94.pbs1'") == [(41, 53)]
    assert site.query("SELECT sum(cput_s) FROM runs WHERE job_id = '40.pbs1'") == [(8,)]
    assert site.query("SELECT job_id FROM runs WHERE job_id LIKE '49%' ORDER BY 1") == [
        ("49[1].pbs1",), ("49[2].pbs1",)]
