"""Neither `forget` nor following a warning's advice loses what cannot be read again."""

import json
import re
import shlex

import pytest

HEADER = "JobID|Cluster|User|Start|End|State|AllocCPUS|NodeList\n"


def row(number, cores=4):
    start = 1709546400 + number * 86400
    return f"{number}|elm|ann|{start}|{start + 3600}|COMPLETED|{cores}|n1\n"


def node_record(number):
    return json.dumps({"v": 1, "job_id": f"{number}.oak", "host": "n1", "user": "wren",
                       "opened_ms": 1709546400000, "closed_ms": 1709550000000,
                       "closed_by": "epilogue", "cpu_usec": 10**9}) + "\n"


def count(site, table="runs"):
    return site.query(f"SELECT count(*) FROM {table}")[0][0]


def check_refusal(site, file, sentence, table="runs"):
    before = count(site, table)
    assert sentence in site.run("forget", "--file", file, status=1).stderr
    assert "without --yes" in site.run("forget", "--file", file, "--dry-run").stderr
    assert count(site, table) == before > 0
    assert sentence in site.run("forget", "--file", file, "--yes").stderr
    assert count(site, table) == 0
    site.run("verify")


def test_runs_of_a_file_that_is_gone_stay(site, end_record):
    log = site.write("log", end_record(1) + end_record(2))
    site.run("reconcile", log)
    log.unlink()
    check_refusal(site, log, "2 runs cannot be read again, as the file is gone")


def test_runs_from_standard_input_stay(site, end_record):
    site.run("reconcile", "-", input=end_record(7))
    check_refusal(site, "-", "1 run cannot be read again, as the source was standard input. "
                             "The first is of job 7.oak")


def test_a_path_that_is_used_again_keeps_its_earlier_runs_and_gets_no_advice(site):
    for content in (row(1), row(2), row(3), row(3, cores=16)):
        warnings = site.run("reconcile", site.write("today", HEADER + content)).stderr
    assert "differs" in warnings and "forget" not in warnings
    check_refusal(site, site.folder / "today",
                  "2 runs cannot be read again, as the file now holds something else")


def test_node_records_that_their_file_no_longer_has_stay(site):
    for numbers in ([1, 2], [3]):
        file = site.write("records/n1.jsonl", "".join(map(node_record, numbers)))
        site.run("reconcile", "--records", file.parent)
    check_refusal(site, file, "2 node records cannot be read again", "node_record")


def test_a_file_that_is_gone_can_be_forgotten_if_another_has_its_runs(site, end_record):
    old, new = (site.write(name, end_record(1) + end_record(2)) for name in ("old", "new"))
    site.run("reconcile", old)
    site.run("reconcile", new)
    old.unlink()
    assert site.run("forget", "--file", old).stderr == ""
    assert site.query("SELECT file FROM runs") == [(str(new),)] * 2


def test_two_files_that_have_each_others_runs_cannot_both_be_lost(site, end_record):
    files = [site.write(name, end_record()) for name in ("a", "b")]
    site.run("reconcile", *files)
    for file in files:
        file.write_text("")
    site.run("forget", "--file", files[0], "--file", files[1], status=1)
    assert count(site) == 1


def test_a_run_that_was_pieced_together_needs_each_of_its_files(site, end_record):
    start = site.write("1", end_record().replace(";E;", ";S;").split(" end=")[0] + "\n")
    rerun = site.write("2", "03/04/2024 11:00:00;R;1.oak;\n")
    site.run("reconcile", start, rerun)
    assert count(site) == 1
    for file in (start, rerun):
        file.unlink()
        assert "1 run cannot" in site.run("forget", "--file", file, status=1).stderr


def test_a_file_that_was_mended_in_place_is_advised_and_forgotten(site, end_record, figures_of):
    site.run("reconcile", site.write("log", end_record(1) + end_record(2, cput="00:50:00")))
    log = site.write("log", end_record(1) + end_record(2))
    (advice,) = re.findall(r"`jobmeter (forget .*?)`", site.run("reconcile", log).stderr)
    site.run(*shlex.split(advice))
    site.run("reconcile", log)
    assert site.figures() == figures_of(log)


@pytest.mark.parametrize("source, advised", [
    ("gone", ["new"]), ("kept", ["old", "new"]), ("-", [])])
def test_of_two_sources_that_differ_only_one_that_can_come_back_is_advised(
        site, end_record, source, advised):
    old = site.write("old", end_record(1) + end_record(2))
    site.run("reconcile", "-" if source == "-" else old, input=old.read_text())
    if source == "gone":
        old.unlink()
    warnings = site.run("reconcile", site.write("new", end_record(2, cput="00:50:00"))).stderr
    assert "differs" in warnings
    assert re.findall(r"forget --file '[^']*/(\w+)'", warnings) == advised
    assert warnings.count("forget --file") == len(advised)
    assert count(site) == 2
