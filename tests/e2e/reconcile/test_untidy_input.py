"""Logs as they arrive through mail, syslog, Windows and editors, and input that is plain wrong."""

import gzip
import json
import re
import resource
import subprocess
import textwrap

import pytest


def each_record(log, change):
    records = re.split(rb"\n(?=\d\d/)", log.rstrip(b"\n"))
    return b"".join(change(record) + b"\n" for record in records)


def wrapped(record):
    if b" account=" in record:  # A break inside an account cannot be told from the user's own.
        return record
    return "\n".join(textwrap.wrap(record.decode(), 76, break_long_words=False,
                                   break_on_hyphens=False)).encode()


def through(*command):
    return lambda log: subprocess.run(command, input=log, capture_output=True, check=True).stdout


UNTIDY = {
    "crlf": lambda log: log.replace(b"\n", b"\r\n"),
    "byte-order mark": lambda log: b"\xef\xbb\xbf" + log,
    "blank lines": lambda log: b"\n \n" + log.replace(b"\n", b"\n\r\n"),
    "syslog": lambda log: each_record(log, lambda record: b"Dec 25 10:35:10 h pbs[7]: " + record),
    "quoted mail": lambda log: b"".join(b"> " + line for line in log.splitlines(True)),
    "wrapped": lambda log: each_record(log, wrapped),
    "twice": lambda log: log + log,
    "no last newline": lambda log: log.rstrip(b"\n"),
    "gzip": gzip.compress,
    "gzip in two members, and padded": lambda log: (
        gzip.compress(log[:999]) + gzip.compress(log[999:]) + bytes(512)),
    "gzip and then text": lambda log: gzip.compress(log[:999]) + log[999:],
    "xz": through("xz"),
    "bzip2": through("bzip2"),
    "zstd": through("zstd"),
}


@pytest.mark.parametrize("log", ["torque_log", "pbs_log"])
@pytest.mark.parametrize("form", UNTIDY)
def test_untidy_log_gives_the_clean_result(site, figures_of, request, log, form):
    clean = request.getfixturevalue(log)
    site.run("reconcile", "--strict", site.write("log", UNTIDY[form](clean.read_bytes())))
    assert site.figures() == figures_of(clean)


def test_standard_input(site, figures_of, torque_log):
    site.run("reconcile", "-", input=gzip.compress(torque_log.read_bytes()), text=False)
    assert site.figures() == figures_of(torque_log)


def test_bytes_that_are_not_utf8_spoil_only_themselves(site, end_record):
    site.run("reconcile", "--strict",
             site.write("log", end_record(extra="account=blå ").encode("latin-1")))
    (run,) = json.loads(site.run("jobs", "--format", "json").stdout)
    assert (run["account"], run["cput_s"]) == ("bl\ufffd", 3540)


def test_bad_lines_are_kept_with_their_place_and_reason(site, end_record):
    log = site.write("log", "Subject: the log\n" + end_record(1, cput="lots")
                     + end_record(2)[:70] + "\n" + end_record(3))
    column = end_record(cput="lots").index("lots") + 1
    warnings = site.run("reconcile", log).stderr
    assert f"{log}:2:{column}: resources_used.cput is not a duration: 'lots'" in warnings
    site.run("reconcile", "--rescan", "--strict", log, status=1)
    assert site.query("SELECT job_id FROM runs") == [("3.oak",)]
    rejects = json.loads(site.run("rejects", "--format", "json").stdout)
    assert [(line["line"], line["reason"]) for line in rejects] == [
        (1, "expected a stamp of the form MM/DD/YYYY HH:MM:SS;"),
        (2, "resources_used.cput is not a duration: 'lots'"),
        (3, "the record is cut short: it has no Exit_status")]


def test_torn_node_record_is_kept_and_spares_the_next(site, end_record):
    def record(number):
        return json.dumps({"v": 1, "job_id": f"{number}.oak", "host": "n1", "user": "wren",
                           "opened_ms": 1709546400200, "closed_ms": 1709549999000,
                           "closed_by": "epilogue", "cpu_usec": 3_590_000_000},
                          separators=(",", ":")) + "\n"
    spool = site.write("records/n1/20240304.jsonl", record(1)[:50] + record(2) + record(3)[:60])
    arguments = ["--records", spool.parent.parent,
                 site.write("log", "".join(end_record(n) for n in (1, 2, 3)))]
    site.run("reconcile", *arguments)
    assert site.query("SELECT cput_s FROM runs ORDER BY job_id") == [(3540,), (3590,), (3540,)]
    assert site.query("SELECT line, reason FROM odd_lines ORDER BY 1") == [
        (1, "bad node record: the record is cut short"),
        (2, "bad node record: the record is cut short")]
    spool.write_text(spool.read_text() + record(3)[60:])
    site.run("reconcile", *arguments)
    assert site.query("SELECT cput_s FROM runs ORDER BY job_id") == [(3540,), (3590,), (3590,)]
    assert site.query("SELECT line FROM odd_lines") == [(1,)]


def test_missing_file_is_named_and_the_others_are_read(site, end_record):
    assert "cannot read nowhere: No such file" in site.run("reconcile", "nowhere", status=1).stderr
    assert not site.db.exists()
    site.run("reconcile", "nowhere", site.write("log", end_record()), status=1)
    assert len(site.figures()) == 1


@pytest.mark.parametrize("content, cause", [
    (b"Dear all,\nthe log follows.", "line 1, column 1: expected a stamp"),
    (b"03/04/2024 11:00:00;0100;PBS_Server;Job;1.oak;x\n", "column 21: expected a record type"),
    ("03/04/2024 11:00:00;Q;1.oak;queue=a\n".encode("utf-16"), "UTF-16"),
    (b'{"v":1}\n', "--records"),
    (b"03/04/2024 11:00:00;Q;1.oak;queue=a\r" * 2, "carriage return"),
])
def test_file_that_is_no_log_is_refused_whole(site, content, cause):
    error = site.run("reconcile", site.write("file", content), status=1).stderr
    assert "not a Torque or PBS accounting log" in error and cause in error
    assert site.query("SELECT count(*) FROM odd_lines") == [(0,)]


def test_other_files_in_a_folder_are_passed_over(site, end_record):
    site.write("README", "Logs are here.\n")
    site.write("20240304", end_record())
    for _ in range(2):
        assert site.run("reconcile", site.folder).stderr.count("passed over") == 1
    assert len(site.figures()) == 1


def test_file_that_is_reached_in_several_ways_is_read_once(site, end_record):
    log = site.write("logs/20240304", end_record())
    (log.parent / "loop").symlink_to(log.parent)
    (log.parent / "dangling").symlink_to("nowhere")
    paths = (log.parent, log, log, log.parent / "loop")
    assert "Files read: 1\n" in site.run("reconcile", *paths).stdout
    assert "Files read: 0 (1 more unchanged)" in site.run("reconcile", *paths).stdout


def test_truncated_gzip_fails_and_is_read_again_when_whole(site, figures_of, pbs_log):
    packed = gzip.compress(pbs_log.read_bytes())
    error = site.run("reconcile", site.write("log.gz", packed[:-900]), status=1).stderr
    assert "damaged or cut short" in error
    site.run("reconcile", site.write("log.gz", packed))
    assert site.figures() == figures_of(pbs_log)


def cap_memory():
    resource.setrlimit(resource.RLIMIT_DATA, (200 << 20, 200 << 20))


def test_input_past_a_limit_is_refused_within_a_memory_cap(site, end_record, sanitized):
    if sanitized:
        pytest.skip("ASan's own memory is far past the cap")
    too_many_nodes = end_record(2).replace("n1/0", "+".join(f"n{i}/0" for i in range(100_001)))
    log = site.write("log", end_record(1, extra=f"account={'x' * (17 << 20)} ")
                     + too_many_nodes + end_record(3))
    warnings = site.run("reconcile", log, preexec_fn=cap_memory).stderr
    assert "longer than 16 MiB" in warnings and "more than 100000 nodes" in warnings
    assert site.query("SELECT job_id FROM runs") == [("3.oak",)]

    bomb = site.write("bomb.gz", gzip.compress(b"x" * (16 << 20)) * 1000)
    error = site.run("reconcile", bomb, status=1, preexec_fn=cap_memory).stderr
    assert "line 1 is longer than 128 MiB" in error
