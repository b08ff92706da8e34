"""Whatever happens to the logs, the disk or the process, the figures end up the same."""

import fcntl
import gzip
import os
import random
import re
import resource
import shutil
import struct
import subprocess
import sys
import time

import pytest


@pytest.fixture(scope="module")
def generated(repo_root, tmp_path_factory):
    """Eight days of logs, and node records for some of them."""
    folder = tmp_path_factory.mktemp("generated")
    subprocess.run([sys.executable, repo_root / "tests/benchmarks/generate_log.py", folder,
                    "--jobs", "1600", "--jobs-per-day", "200", "--nodes", "40", "--records"],
                   check=True)
    for day in sorted((folder / "logs").iterdir())[::2]:
        for spool in folder.glob(f"records/*/{day.name}.jsonl"):
            spool.unlink()
    return folder


@pytest.fixture
def everything(generated):
    return ["--records", generated / "records", generated / "logs"]


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("log", ["torque_log", "pbs_log"])
def test_records_in_any_order_and_split(site, figures_of, repo_root, request, log, seed):
    log = request.getfixturevalue(log)
    rng = random.Random(seed)
    records = re.split(r"(?<=\n)(?=\d\d/)", log.read_text())
    rng.shuffle(records)
    spool = ["--records", repo_root / "examples/records"]
    steps = [[site.write(f"part{i}", "".join(records[i::6]))] for i in range(6)] + [spool]
    rng.shuffle(steps)
    for arguments in steps:
        site.run("reconcile", *arguments)
    assert site.figures() == figures_of(*spool, log)
    site.run("verify")


def test_days_and_node_records_in_any_order(site, figures_of, generated, everything):
    steps = [[day] for day in sorted((generated / "logs").iterdir())]
    hosts = sorted((generated / "records").iterdir())
    steps += [[f"--records={host}" for host in hosts[first::4]] for first in range(4)]
    random.Random(1).shuffle(steps)
    stored = 0
    for arguments in steps:
        summary = site.run("reconcile", *arguments).stdout
        before, stored = stored, len(site.figures())
        assert f"Runs added: {max(stored - before, 0)}\n" in summary
    assert site.figures() == figures_of(*everything)


@pytest.mark.parametrize("log", ["torque_log", "pbs_log"])
def test_log_read_while_it_is_written(site, figures_of, request, log):
    log = request.getfixturevalue(log)
    content = log.read_bytes()
    last_end = [match.end() for match in re.finditer(rb"Exit_status=.*\n", content)][-1]
    cuts = set(random.Random(1).sample(range(len(content)), 25))
    cuts |= {7, *range(last_end - 70, last_end + 3, 2), len(content)}
    cuts |= {match.end() for match in re.finditer(rb"account=\S*\n", content)}
    for cut in sorted(cuts):
        site.run("reconcile", "--strict", site.write("live", content[:cut]))
    assert site.figures() == figures_of(log)


def test_last_line_is_used_only_once_it_has_its_usage(site, end_record):
    line = end_record()
    assert "line 1 is not finished" in site.run("reconcile", site.write("log", line[:-4])).stderr
    assert site.figures() == []
    assert site.run("reconcile", site.write("log", line[:-1])).stderr == ""
    assert site.query("SELECT walltime_s, flags FROM runs") == [(3600, "")]
    site.run("reconcile", site.write("log", line[:-1] + " run_count=1\n"))
    assert site.query("SELECT run_count, flags FROM runs") == [(1, "")]


def test_rotated_compressed_truncated_and_edited(site, end_record):
    def reconcile():
        site.run("reconcile", site.folder / "logs")
        return site.query("SELECT job_id, cput_s, flags FROM runs ORDER BY job_id")

    live = site.write("logs/live", end_record(1))
    reconcile()
    site.write("logs/live.1.gz", gzip.compress((end_record(1) + end_record(2)).encode()))
    live.write_text(end_record(3))
    assert reconcile() == [(f"{n}.oak", 3540, "") for n in (1, 2, 3)]
    live.write_text("")
    assert len(reconcile()) == 3
    live.write_text(end_record(4) + end_record(5))
    reconcile()
    before = live.stat()
    live.write_text(end_record(4, cput="00:59:30") + end_record(5))
    os.utime(live, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert reconcile()[3:] == [("4.oak", 3570, "conflict"), ("5.oak", 3540, "")]


def test_versions_that_differ_give_one_result_in_either_order(new_site, end_record):
    versions = [end_record(cput="00:10:00"), end_record(cput="00:20:00"),
                end_record(cput="00:30:00").replace(";E;", ";R;")]
    for name, lines in (("forward", versions), ("backward", versions[::-1])):
        site = new_site(name)
        site.run("reconcile", site.write("log", "".join(lines)))
        assert site.query("SELECT ended_by, cput_s, flags FROM runs") == [("E", 1200, "conflict")]


def test_job_in_a_requeue_loop(site):
    def attempt(count):
        stamp = time.strftime("%m/%d/%Y %H:%M:%S", time.gmtime(1709546400 + count * 2))
        return (f"{stamp};R;1.oak;\n{stamp};S;1.oak;user=wren start_count={count} "
                f"start={1709546400 + count * 2} exec_host=n1/0\n")
    site.run("reconcile", site.write("log", "".join(map(attempt, range(2, 5003)))))
    assert site.query("SELECT count(*), sum(walltime_s) FROM runs") == [(5000, 10000)]


def test_unchanged_files_are_not_read_again(site, everything):
    site.run("reconcile", *everything)
    assert "Files read: 0 " in site.run("reconcile", *everything).stdout


def test_record_files_may_be_archived_once_read(site, generated):
    records = shutil.copytree(generated / "records", site.folder / "records")
    site.run("reconcile", "--records", records, generated / "logs")
    before = site.figures()
    for spool in list(records.glob("*/*.jsonl")):
        spool.unlink()
    site.run("reconcile", "--rescan", "--records", records, generated / "logs")
    assert site.figures() == before
    assert site.query("SELECT count(*) > 0 FROM runs WHERE cput_source = 'measured'") == [(1,)]
    site.run("verify")


def test_a_reconcile_never_locks_the_file_against_readers(site, generated, everything):
    site.run("reconcile", min((generated / "logs").iterdir()))
    wanted = struct.pack("hhqqi", fcntl.F_RDLCK, os.SEEK_SET, 0, 0, 0)
    locks = set()
    with site.db.open("rb") as file:
        process = site.start("reconcile", *everything)
        while process.poll() is None:
            locks.add(struct.unpack_from("h", fcntl.fcntl(file, fcntl.F_GETLK, wanted))[0])
    assert (process.returncode, locks) == (0, {fcntl.F_UNLCK})
    assert os.stat(f"{site.db}-wal").st_size == 0


def test_several_at_once(site, figures_of, everything):
    processes = [site.start("reconcile", *everything, stderr=subprocess.DEVNULL) for _ in range(3)]
    assert [process.wait() for process in processes] == [0, 0, 0]
    assert site.figures() == figures_of(*everything)


@pytest.mark.parametrize("limit_kb", [20, 1000, 1800])
def test_writes_that_fail_lose_nothing(site, figures_of, everything, limit_kb):
    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (limit_kb << 10, limit_kb << 10))
    error = site.run("reconcile", *everything, status=1, preexec_fn=limit_file_size).stderr
    assert "disk" in error
    site.run("reconcile", *everything)
    assert site.figures() == figures_of(*everything)


def test_full_disk_loses_nothing(site, figures_of, generated, everything):
    mount = ["mount", "-t", "tmpfs", "-o", "size=3m", "tmpfs", site.folder]
    if not shutil.which("mount") or subprocess.run(mount, capture_output=True).returncode != 0:
        pytest.skip("mounting a small file system needs root")
    try:
        site.run("reconcile", min((generated / "logs").iterdir()))
        first_day = site.figures()
        assert "disk is full" in site.run("reconcile", *everything, status=1).stderr
        subprocess.run(["mount", "-o", "remount,size=100m", site.folder], check=True)
        assert site.figures() == first_day
        site.run("reconcile", *everything)
        assert site.figures() == figures_of(*everything)
    finally:
        subprocess.run(["umount", site.folder], check=True)


def test_backup_taken_during_a_reconcile_can_be_carried_on(new_site, generated, everything):
    site, restored = new_site("live"), new_site("restored")
    site.run("reconcile", min((generated / "logs").iterdir()))
    process = site.start("reconcile", *everything)
    site.run("backup", restored.db)
    assert process.wait() == 0
    assert "replaces nothing" in site.run("backup", restored.db, status=1).stderr
    assert restored.figures()
    restored.run("reconcile", *everything)
    restored.run("verify")
    assert restored.figures() == site.figures()


@pytest.mark.parametrize("damage, fault", [
    ("UPDATE run SET user = 'finch' WHERE id = 9", "is not as it was read"),
    ("UPDATE figure SET core_s = 1 WHERE run_id = 9", "do not follow from its records"),
    ("UPDATE figure SET cput_s = cput_s + 1 WHERE cput_source = 'measured'",
     "do not follow from its records"),
    ("UPDATE figure SET cput_s = cput_s + 1 WHERE cput_source = 'estimated'",
     "do not follow from its records"),
    ("UPDATE figure SET run_id = 999999 WHERE run_id = 9", "belongs to no run"),
    ("DELETE FROM run WHERE id = (SELECT min(id) FROM run JOIN runs USING (run_key) "
     "WHERE measured_cput_s IS NULL AND cput_source = 'logged')", "were added or removed"),
])
def test_verify_finds_what_was_tampered_with(site, everything, damage, fault):
    site.run("reconcile", *everything)
    site.query(damage)
    assert fault in site.run("verify", status=1).stdout


def test_verify_finds_a_damaged_file(site, everything):
    site.run("reconcile", *everything)
    site.run("verify")
    ((page, size),) = site.query(
        "SELECT rootpage, page_size FROM sqlite_master, pragma_page_size WHERE name = 'run_by_end'")
    with site.db.open("r+b") as file:
        file.seek((page - 1) * size)
        file.write(b"\xff" * 200)
    assert "the file is damaged" in site.run("verify", status=1).stdout
