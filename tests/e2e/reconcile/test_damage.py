"""A damaged file costs only what it has lost, and never changes a figure unnoticed."""

import bz2
import gzip
import json
import os
import random
import re
import shlex
import sqlite3
import time

import pytest

JOBS = "SELECT job_id, flags FROM runs ORDER BY job_id"
REJECTS = "SELECT line, column_number, reason FROM odd_lines WHERE verdict = 'rejected' ORDER BY 1"
NO_STATUS = "the record is cut short: it has no Exit_status"


def node_record(number, **fields):
    return json.dumps({"v": 1, "job_id": f"{number}.oak", "host": "n1", "user": "wren",
                       "opened_ms": 1709546400200, "closed_ms": 1709549999000,
                       "closed_by": "epilogue", "cpu_usec": 3_590_000_000, **fields},
                      separators=(",", ":")) + "\n"


def flipped(content, at, bit=0):
    return content[:at] + bytes([content[at] ^ 1 << bit]) + content[at + 1:]


@pytest.mark.parametrize("piped", [False, True])
def test_nothing_of_a_gzip_file_counts_if_its_checksum_is_wrong(site, end_record, piped):
    log = "".join(end_record(n) for n in range(3000)).encode()
    stored = gzip.compress(log, compresslevel=0)
    damaged = flipped(stored, stored.index(b"cput=00:59") + 6)
    result = site.run("reconcile", "-" if piped else site.write("log.gz", damaged), status=1,
                      input=damaged, text=False)
    assert b"damaged or cut short (incorrect data check)" in result.stderr
    assert site.query(JOBS) == []


def test_rewrite_prints_nothing_of_a_damaged_gzip_file(site, torque_log):
    site.run("reconcile", torque_log)
    damaged = flipped(gzip.compress(torque_log.read_bytes()), -6)
    assert site.run("rewrite", site.write("log.gz", damaged), status=1).stdout == ""


def test_text_behind_another_compressors_data_is_not_dropped_in_silence(site, end_record):
    log = site.write("log.bz2", bz2.compress(end_record(1).encode()) + end_record(2).encode())
    assert "something follows the compressed data" in site.run("reconcile", log, status=1).stderr


@pytest.mark.parametrize("kept, joint, flags, rejected", [
    (12, "\0" * 40, "", True), (25, "", "", True), (40, "", "", True), (40, "\0" * 9, "", True),
    (100, "\0", "", True), (100, "", "suspect", True), (-1, "\0" * 4096, "", False),
    (-1, "", "suspect", False)])
def test_record_behind_a_cut_one_is_read(site, end_record, kept, joint, flags, rejected):
    site.run("reconcile", site.write("log", end_record(1)[:kept] + joint + end_record(2)))
    assert site.query(JOBS) == [("1.oak", flags)] * (not rejected) + [("2.oak", flags)]
    assert len(site.query(REJECTS)) == rejected


@pytest.mark.parametrize("first", ["Q;1.oak;queue=ma", "S;1.oak;user=wren gro", "Q;1.oa"])
def test_end_is_not_lost_behind_a_record_of_another_kind(site, end_record, first):
    site.run("reconcile", site.write("log", "03/04/2024 10:00:00;" + first + end_record(2)))
    assert site.query(JOBS) == [("2.oak", "")]


def test_two_records_halves_around_nuls_make_no_run(site, end_record):
    site.run("reconcile", site.write("log", end_record(1)[:90] + "\0" * 512 + end_record(2)[90:]))
    assert site.query(JOBS) == []
    assert [reason for _, _, reason in site.query(REJECTS)][0] == NO_STATUS


def test_record_inside_an_account_is_the_users_text(site, end_record):
    site.run("reconcile", site.write("log", end_record(3, extra=f"account={end_record(4)[:30]} ")))
    assert site.query("SELECT job_id FROM runs") == [("3.oak",)]
    assert site.query(REJECTS) == []


def test_clean_copy_clears_the_suspicion_of_a_glued_record(site, figures_of, end_record):
    site.run("reconcile", site.write("glued", end_record(1)[:-1] + end_record(2)))
    clean = site.write("clean", end_record(1) + end_record(2))
    site.run("reconcile", clean)
    assert site.figures() == figures_of(clean)


@pytest.mark.parametrize("text, rejected", [
    ("\0" * 99 + node_record(1) + node_record(2), 0),
    (node_record(1)[:-1] + node_record(2), 0),
    (node_record(9)[:30] + "\0" * 9 + node_record(1)[:-1] + node_record(8)[:50] + node_record(2),
     2),
    (node_record(1, **{f"k{i}": 0 for i in range(70_000)}) + node_record(2), 0),
    (node_record(9, closed_ms=253_402_300_799_000) + node_record(1) + node_record(2), 1),
], ids=["NULs", "glued", "cut", "many keys", "year 9999"])
def test_every_whole_node_record_is_read(site, text, rejected):
    site.run("reconcile", "--records", site.write("n1.jsonl", text))
    assert site.query("SELECT job_id FROM runs ORDER BY 1") == [("1.oak",), ("2.oak",)]
    assert len(site.query(REJECTS)) == rejected


def test_file_that_a_node_is_about_to_rename_is_not_read(site):
    site.write("records/n1/running.jsonl.new", node_record(1)[:40])
    assert "Files read: 0\n" in site.run("reconcile", "--records", site.folder / "records").stdout


def test_duration_that_was_cut_is_not_believed(site, end_record):
    site.run("reconcile", site.write("log", end_record(1)[:-4] + "\n" + end_record(2)))
    assert site.query(JOBS) == [("2.oak", "")]


@pytest.mark.parametrize("name, age_days", [("20240304", 0), ("live", 2), ("live.gz", 0)])
@pytest.mark.parametrize("kept", [10, 90, -30])
def test_last_record_of_a_past_day_is_rejected_until_it_is_whole(site, end_record, name, age_days,
                                                                 kept):
    def write(text):
        log = site.write(name, gzip.compress(text.encode()) if name.endswith("gz") else text)
        os.utime(log, (time.time() - age_days * 86400,) * 2)
        return log
    log = write(end_record(1) + end_record(2)[:kept])
    assert "waits" not in site.run("reconcile", "--strict", log, status=1).stderr
    assert [line for line, _, _ in site.query(REJECTS)] == [2]
    assert site.run("reconcile", log).stderr == ""
    site.run("reconcile", "--strict", write(end_record(1) + end_record(2)))
    assert (site.query(JOBS), site.query(REJECTS)) == ([("1.oak", ""), ("2.oak", "")], [])


@pytest.mark.parametrize("name, lines", [("20240304", [1, 2, 3]), ("copy", [1, 2, 3]),
                                         ("other", [2])])
def test_reject_goes_when_the_whole_line_arrives(site, end_record, name, lines):
    site.run("reconcile", site.write("20240304", end_record(1) + end_record(2)[:70] + "\n"))
    assert len(site.query(REJECTS)) == 1
    assert site.run("reconcile", site.write(name, "".join(map(end_record, lines)))).stderr == ""
    assert site.query(REJECTS) == []


def test_files_that_only_overlap_raise_no_warning(site, end_record):
    for name, numbers in (("a", [1, 2, 3]), ("a", [1, 2, 3, 4]), ("b", [3, 4, 5, 6]), ("a", [7, 8]),
                          ("all", range(1, 12)), ("part", [1, 2])):
        log = site.write(name, "".join(map(end_record, numbers)))
        assert site.run("reconcile", log).stderr == "", name


def test_backup_can_be_opened_where_nothing_may_be_written(new_site, torque_log):
    site, copy = new_site("site"), new_site("copy")
    site.run("reconcile", torque_log)
    site.run("backup", copy.db)
    reader = sqlite3.connect(f"file:{copy.db}?mode=ro", uri=True)
    assert reader.execute("PRAGMA journal_mode").fetchall() == [("delete",)]
    reader.close()
    copy.run("jobs")
    assert os.listdir(copy.folder) == [copy.db.name]
    copy.run("reconcile", torque_log)
    assert copy.query("PRAGMA journal_mode") == [("wal",)]


def damage(content, rng):
    at, size = rng.randrange(len(content)), rng.choice([1, 7, 60, 900])
    digit = rng.choice([match.start() for match in re.finditer(rb"\d", content)])
    return rng.choice([
        flipped(content, at, rng.randrange(8)), flipped(content, digit), flipped(content, digit, 1),
        content[:at], content[:at] + content[at + size:],
        content[:at] + bytes(size) + content[at + size:],
        content[:at] + content[at:].replace(b"\n", b"", 1)])


@pytest.mark.parametrize("seed", range(int(os.environ.get("JOBMETER_DAMAGE_SEEDS", "24"))))
def test_after_damage_the_good_files_give_clean_figures_or_name_what_to_forget(
        site, figures_of, repo_root, pbs_log, seed):
    rng = random.Random(seed)
    examples = repo_root / "examples"
    files = {"log": rng.choice([pbs_log, examples / "accounting/20261225"]).read_bytes(),
             **{f"{host}.jsonl": (examples / f"records/{host}/20261225.jsonl").read_bytes()
                for host in ("tn1", "tn2")}}
    victim = rng.choice(["log", "log", "tn1.jsonl"])
    if rng.random() < 0.2:
        files[victim] = gzip.compress(files[victim], mtime=0)

    def arguments(folder, contents):
        for name, content in contents.items():
            site.write(f"{folder}/{name}", content)
        return ["--records", site.folder / folder, site.folder / folder]
    site.start("reconcile", *arguments("bad", {**files, victim: damage(files[victim], rng)})).wait()
    good = arguments(rng.choice(["bad", "good"]), files)
    warnings = site.run("reconcile", *good).stderr
    clean = figures_of(*good)
    if site.figures() != clean:
        advice = re.search(r"`jobmeter (forget --file [^`]*)`", warnings)
        if advice:
            site.run(*shlex.split(advice[1]))
        else:  # The damage made up a fact, which looks like one that the file has lost.
            assert "only the earlier one had are kept" in warnings
            site.run("forget", "--yes", "--file", site.folder / "bad" / victim)
        site.run("reconcile", *good)
        assert site.figures() == clean
    site.run("verify")
