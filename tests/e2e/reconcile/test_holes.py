"""A crash, or a truncation under a writer, leaves NULs in a file. What is around them is read."""

import gzip

import pytest
from test_forget import HEADER, count, node_record, row

# Past the limits of a node record, of a log's record, and of any line.
SIZES = [2 << 20, 17 << 20, 130 << 20]


def write_with_hole(site, name, before, size, after):
    path = site.write(name, before)
    with path.open("r+b") as file:
        file.truncate(len(before) + size)
        file.seek(0, 2)
        file.write(after.encode())
    return path


@pytest.mark.parametrize("size", SIZES)
@pytest.mark.parametrize("before, rejected", [
    ("", 0), (node_record(1), 0), (node_record(1).strip(), 0), (node_record(1)[:40], 1)])
def test_node_records_around_a_hole_are_read(site, size, before, rejected):
    file = write_with_hole(site, "n1.jsonl", before, size, node_record(2) + node_record(3))
    site.run("reconcile", "--records", file)
    assert count(site, "node_record") == 2 + ("}" in before)
    assert count(site, "odd_lines") == rejected


@pytest.mark.parametrize("size", SIZES[::2])
@pytest.mark.parametrize("kind", ["pbs", "slurm"])
@pytest.mark.parametrize("at_start", [False, True])
def test_logs_around_a_hole_are_read(site, end_record, figures_of, size, kind, at_start):
    first, rest = ((end_record(1), end_record(2) + end_record(3)) if kind == "pbs"
                   else (HEADER + row(1), row(2) + row(3)))
    before, after = ("", first + rest) if at_start else (first.strip(), rest)
    site.run("reconcile", "--strict", write_with_hole(site, "log", before, size, after))
    assert site.figures() == figures_of(site.write("clean", first + rest))


def test_a_log_that_grows_behind_a_hole_is_read_on(site, end_record):
    log = write_with_hole(site, "log", end_record(1), 17 << 20, "")
    for more in ("", end_record(2)[:60], end_record(2)[60:] + end_record(3)):
        with log.open("a") as file:
            file.write(more)
        site.run("reconcile", log)
    assert site.query("SELECT job_id, line FROM runs ORDER BY 1") == [
        ("1.oak", 1), ("2.oak", 2), ("3.oak", 3)]
    assert count(site, "odd_lines") == 0


def test_rewrite_corrects_a_record_behind_a_hole_and_keeps_every_other_byte(site, end_record):
    log = write_with_hole(site, "log", end_record(1), 17 << 20, end_record(2, cput="00:00:00"))
    site.run("reconcile", "--records", site.write("n1.jsonl", node_record(2)), log)
    assert site.run("rewrite", log, text=False).stdout == log.read_bytes().replace(
        b"cput=00:00:00", b"cput=00:16:40")


def test_a_node_record_that_is_too_long_does_not_take_its_neighbour_along(site):
    long = node_record(1).strip()[:-1] + f', "x": "{"x" * (1 << 20)}"}}'
    file = site.write("n1.jsonl.gz", gzip.compress((long + "\0" + node_record(2)).encode()))
    assert "longer than 1 MiB" in site.run("reconcile", "--records", file).stderr
    assert site.query("SELECT job_id FROM node_record") == [("2.oak",)]


def test_endless_nuls_are_refused(site):
    assert "more than 1 GiB of NUL" in site.run("reconcile", "/dev/zero", status=1).stderr
