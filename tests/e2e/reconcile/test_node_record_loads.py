"""Reading many node records takes short cuts, and none of them may change a figure."""

import json
import os
import random
import re
import subprocess
import sys

import pytest

pytestmark = pytest.mark.threaded
LONG_AGO = 1709600000


def generate(repo_root, folder, jobs, jobs_per_day):
    subprocess.run([sys.executable, repo_root / "tests/benchmarks/generate_log.py", folder,
                    f"--jobs={jobs}", f"--jobs-per-day={jobs_per_day}", "--nodes=20", "--records"],
                   check=True)
    return folder / "logs", folder / "records"


def with_mishaps(line, rng):
    """What a node might have written in place of this record."""
    record = json.loads(line)
    later = {"opened_ms": record["closed_ms"] - 100, "cpu_usec": 5_000_000}
    far_off = {"opened_ms": record["opened_ms"] - 9_000_000,
               "closed_ms": record["opened_ms"] - 8_000_000}
    changes = rng.choice([
        [], [{}, later], [later, {}], [{}, {"cpu_usec": record["cpu_usec"] + 9_000_000}],
        [{"host": "elsewhere"}, {}], [{"host": record["host"] + ".example.org"}, {}], [far_off],
        [{"closed_by": "running", "cpu_usec": 1}, {}], [{"job_id": record["job_id"][:6]}],
        [{"user": "other"}], [{"job_id": record["job_id"][:6] + ".far"}]])
    return "".join(json.dumps({**record, **change}) + "\n" for change in changes)


def with_rerun(line, rng):
    """A run of the same job that is nearer to some of its records, before or after this one."""
    start = int(re.search(r" start=(\d+)", line)[1])
    other = line.replace(";E;", ";R;").replace(f" start={start}", f" start={start + 1}")
    return rng.choice([other + line, line + other, line + line])


@pytest.mark.parametrize("seed", range(2))
def test_logs_and_records_together_give_what_they_give_apart(new_site, repo_root, tmp_path, seed):
    rng = random.Random(seed)
    logs, records = generate(repo_root, tmp_path, 1200, 300)
    for files, change in ((records.glob("*/*"), with_mishaps), (logs.iterdir(), with_rerun)):
        for file in sorted(files):
            lines = file.read_text().splitlines(keepends=True)
            file.write_text("".join(
                change(line, rng) if re.match(r"{|.{19};E;", line) and rng.random() < 0.1 else line
                for line in lines))
    together, apart = new_site("together"), new_site("apart")
    for site in (together, apart)[:2 * seed]:  # Some runs are there before their job's others.
        site.run("reconcile", site.write("reruns", "".join(
            re.findall(r".{19};R;.*\n", "".join(day.read_text() for day in logs.iterdir())))))
    together.run("reconcile", logs, "--records", records)
    apart.run("reconcile", logs)
    apart.run("reconcile", "--records", records)
    assert together.figures() == apart.figures()
    assert together.query("SELECT sum(cput_source = 'measured') > 900 FROM runs") == [(1,)]
    links = "SELECT run_key, host, opened_ms, cpu_usec FROM run_nodes ORDER BY 1, 2, 3"
    assert together.query(links) == apart.query(links)
    together.run("verify")


def record(number):
    return json.dumps({
        "v": 1, "job_id": f"{number}.oak", "host": "n1", "user": "wren", "closed_by": "epilogue",
        "opened_ms": 1709546400000, "closed_ms": 1709550000000, "cpu_usec": 1}) + "\n"


def test_the_folders_of_many_nodes_are_each_read_once(site):
    for node in range(100):
        os.utime(site.write(f"records/n{node:02}/20240304.jsonl", record(node)),
                 (LONG_AGO, LONG_AGO))
    records = site.folder / "records"
    (records / "n10/up").symlink_to(records)
    (records / "n50.alias").symlink_to(records / "n50")

    def reconcile():
        summary = site.run("reconcile", "--records", records, "--format=json").stdout
        return [int(re.search(rf'"{count}": (\d+)', summary)[1])
                for count in ("files_read", "files_unchanged")]
    assert reconcile() == [100, 0]
    assert reconcile() == [0, 100]
    site.write("records/n77/20240303.jsonl", record(100))
    assert reconcile() == [1, 100]
    assert sorted(site.query("SELECT job_id FROM runs")) == sorted(
        (f"{job}.oak",) for job in range(101))


@pytest.fixture
def old_files(site):
    """Three days' records, which were written long ago and have been read."""
    for day in (1, 2, 4):
        os.utime(site.write(f"records/n1/2024030{day}.jsonl", record(day)), (LONG_AGO, LONG_AGO))

    def reconcile(*options, status=0):
        summary = site.run("reconcile", "--records", site.folder / "records", "--format=json",
                           *options, status=status).stdout
        return summary, [int(job[0]) for (job,) in site.query("SELECT job_id FROM runs ORDER BY 1")]
    assert reconcile()[1] == [1, 2, 4]
    return reconcile


def append_to(site, name, text):
    with (site.folder / name).open("a") as file:
        file.write(text)


def test_old_files_count_as_unchanged(old_files):
    assert re.search(r'"files_unchanged": 3\b', old_files()[0])


def test_an_old_file_that_arrives_late_or_is_replaced_is_read_at_once(site, old_files):
    site.write("records/n1/20240303.jsonl", record(3))
    assert old_files()[1] == [1, 2, 3, 4]
    site.write("new", record(1) + record(5)).rename(site.folder / "records/n1/20240301.jsonl")
    assert old_files()[1] == [1, 2, 3, 4, 5]


@pytest.mark.parametrize("how", ["an hour later", "--rescan"])
def test_an_old_file_that_is_changed_in_place_is_read(site, old_files, how):
    append_to(site, "records/n1/20240301.jsonl", record(5))
    if how == "an hour later":
        site.query("UPDATE folder_note SET checked_time = checked_time - 3600")
    assert old_files(*[how] * how.startswith("--"))[1] == [1, 2, 4, 5]
    append_to(site, "records/n1/20240302.jsonl", record(6))  # The folder is no longer quiet.
    assert old_files()[1] == [1, 2, 4, 5, 6]


def test_an_old_file_is_read_again_after_forget(site, old_files):
    site.run("forget", "--file", site.folder / "records/n1/20240302.jsonl")
    assert old_files()[1] == [1, 2, 4]


def test_a_damaged_old_file_fails_every_reconcile(site, old_files):
    os.utime(site.write("records/n1/20240305.jsonl.gz", b"\x1f\x8b\x08\0"), (LONG_AGO, LONG_AGO))
    for _ in range(2):
        assert old_files(status=1)[1] == [1, 2, 4]


def test_pruning_keeps_every_figure_and_invoice(site, repo_root, tmp_path):
    logs, records = generate(repo_root, tmp_path, 400, 100)
    site.run("reconcile", logs, "--records", records)
    site.run("rate set", "--from", "2024", "--cpu-hour", "0.02", "--kwh", "0.2")

    def state():
        return (site.query("SELECT * FROM runs ORDER BY run_key"),
                site.run("invoice", "--month", "2024-01", "--format=csv", "--detail").stdout)

    def details():
        return site.query("SELECT closed_ms < 1704240000000, count(timeline), count(cpu_mhz), "
                          "count(*) FROM run_nodes GROUP BY 1")
    before, [newer, (_, _, _, older)] = state(), details()
    assert f" {older} node records" in site.run("prune", "--before=2024-01-03", "--dry-run").stdout
    assert details() == [newer, (1, older, older, older)]
    assert f" {older} node records" in site.run("prune", "--before=2024-01-03").stdout
    assert details() == [newer, (1, 0, 0, older)]
    assert site.query("PRAGMA freelist_count") >= [(5,)]
    assert " 0 node records" in site.run("prune", "--before=2024-01-02").stdout
    assert site.run("reconcile", "--rescan", logs, "--records", records).stderr == ""
    assert details() == [newer, (1, 0, 0, older)]
    site.run("verify")
    assert state() == before
    assert "measured" in site.run("job", "100001").stdout
    assert "YYYY-MM-DD" in site.run("prune", "--before=soon", status=2).stderr


def test_pruning_megabytes_of_records(site, repo_root, tmp_path):
    logs, records = generate(repo_root, tmp_path, 4000, 1000)
    site.run("reconcile", logs, "--records", records)
    [(count, timeline_bytes)] = site.query("SELECT count(*), sum(length(timeline)) FROM run_nodes")
    assert timeline_bytes > 1 << 20
    site.run("prune", "--before=2025")
    assert site.query("SELECT count(*), count(timeline) FROM run_nodes") == [(count, 0)]
