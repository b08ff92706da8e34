"""`restore` puts a backup in place, whatever state the database is in."""

import contextlib
import fcntl
import lzma
import os
import pty
import shutil
import sqlite3
import stat
import subprocess

import pytest

MARCH, APRIL = 1709546400, 1712224800


@pytest.fixture
def billed(site, end_record):
    """The backup has one run, and invoice 1. The database has two more, and invoices 2 and 3."""
    site.environment["SUDO_USER"] = "carol"
    site.backup = site.folder / "backup"
    site.run("rate set --from 2024 --core-hour 1")
    site.run("reconcile", site.write("logs/march", end_record(1, start=MARCH)))
    site.run("close --month 2024-03 --yes")
    site.run("backup", site.backup)
    site.run("reconcile", site.write("logs/april", "".join(
        end_record(number, start=APRIL, extra=f"account=a{number} ") for number in (2, 3))))
    site.run("close --month 2024-04 --yes")
    return site


def read(path, sql):
    with contextlib.closing(sqlite3.connect(f"file:{path}?mode=ro", uri=True)) as connection:
        return connection.execute(sql).fetchall()


def runs_in(path):
    return read(path, "SELECT count(*) FROM run")[0][0]


def kept_files(site):
    return sorted(site.folder.glob("jobs.db-before-restore-*[0-9]"))


def numbers_of_april(site):
    site.run("reconcile", site.folder / "logs")
    site.run("close --month 2024-04 --yes")
    site.run("verify")
    return [number for number, in read(
        site.db, "SELECT number FROM invoice_numbers WHERE month = '2024-04' AND NOT void")]


def overwrite(path, offset, content):
    with path.open("r+b") as file:
        file.seek(offset)
        file.write(content)


def wreck_table(path, table):
    ((page,),) = read(path, f"SELECT rootpage FROM sqlite_master WHERE name = '{table}'")
    overwrite(path, (page - 1) * 16384, bytes(16384))


def test_it_says_what_it_undoes_keeps_the_database_and_gives_no_number_twice(billed):
    said = billed.run("restore", "--yes", billed.backup).stdout
    assert "has 1 run. The present database has 3 runs" in said
    assert "Undone: the closing of 2024-04, by carol" in said and "2024-03" not in said
    assert "become void: 2, 3." in said
    (kept,) = kept_files(billed)
    assert str(kept) in said and (runs_in(billed.db), runs_in(kept)) == (1, 3)
    assert numbers_of_april(billed) == [4, 5]

    said = billed.run("restore", "--yes", kept).stdout
    assert "become void: 4, 5." in said and "stand again: 2, 3." in said
    assert len(kept_files(billed)) == 2
    billed.run("verify")


@pytest.mark.parametrize("options, answer, restores", [
    ([], None, False), ([], b"\n", False), ([], b"y\n", True), (["--dry-run"], None, False)])
def test_it_asks_first(billed, options, answer, restores):
    files = set(billed.folder.iterdir())
    keyboard, terminal = pty.openpty()
    os.write(keyboard, answer or b"")
    result = billed.run("restore", *options, billed.backup, status=0 if restores or options else 1,
                        stdin=terminal if answer else subprocess.DEVNULL)
    os.close(keyboard)
    os.close(terminal)
    assert "closing of 2024-04" in result.stdout
    assert runs_in(billed.db) == (1 if restores else 3)
    assert restores or set(billed.folder.iterdir()) == files


def test_a_reader_keeps_its_snapshot_and_the_wal_file_does_no_harm(billed, end_record):
    with contextlib.closing(sqlite3.connect(f"file:{billed.db}?mode=ro", uri=True)) as reader:
        reader.execute("BEGIN")
        assert reader.execute("SELECT count(*) FROM run").fetchall() == [(3,)]
        billed.run("reconcile", "-", input=end_record(4))
        assert os.stat(f"{billed.db}-wal").st_size > 0
        billed.run("restore", "--yes", billed.backup)
        assert reader.execute("SELECT count(job_name) FROM run").fetchall() == [(3,)]
        reader.commit()
        assert reader.execute("SELECT count(*) FROM run").fetchall() == [(1,)]
    assert runs_in(kept_files(billed)[0]) == 4
    assert numbers_of_april(billed) == [4, 5]


def test_it_waits_for_a_writer(billed):
    with open(f"{billed.db}-lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        restore = billed.start("restore", "--yes", billed.backup, stderr=subprocess.PIPE, text=True)
        assert "waiting for another jobmeter" in restore.stderr.readline()
        assert runs_in(billed.db) == 3
    restore.communicate()
    assert (restore.returncode, runs_in(billed.db)) == (0, 1)


DAMAGE = {
    "none": lambda site: None,
    "header": lambda site: overwrite(site.db, 0, bytes(200)),
    "runs": lambda site: wreck_table(site.db, "run"),
    "numbers": lambda site: wreck_table(site.db, "invoice_number"),
    "cut": lambda site: os.truncate(site.db, 40000),
    "emptied": lambda site: os.truncate(site.db, 0),
    "newer": lambda site: site.query("PRAGMA user_version = 999"),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_the_file_keeps_its_owner_and_mode_and_no_damage_frees_a_number(billed, damage):
    owner = (4320, 4321) if os.getuid() == 0 else (os.getuid(), os.getgid())
    os.chown(billed.db, *owner)
    billed.db.chmod(0o660 if damage == "emptied" else 0o664)
    DAMAGE[damage](billed)
    before, content = billed.db.stat(), billed.db.read_bytes()
    assert billed.run("restore", "--yes", billed.backup).stderr == ""
    after = billed.db.stat()
    assert (after.st_uid, after.st_gid, after.st_mode) == (*owner, before.st_mode)
    assert os.path.exists(f"{billed.db}-shm") and runs_in(billed.db) == 1
    assert len(kept_files(billed)) == (damage != "emptied")
    for kept in kept_files(billed):
        assert stat.S_IMODE(kept.stat().st_mode) == 0o660
        assert damage in ("none", "newer") or kept.read_bytes() == content
    assert numbers_of_april(billed) == [4, 5]


@pytest.mark.parametrize("timer_was_first", [False, True])
def test_a_database_that_was_deleted_frees_no_number(billed, timer_was_first):
    billed.db.unlink()
    if timer_was_first:
        billed.run("reconcile", billed.folder / "logs")
    billed.run("restore", "--yes", billed.backup, umask=0)
    assert billed.db.stat().st_mode & 0o007 == 0
    assert numbers_of_april(billed) == [4, 5]


def test_in_a_new_folder_it_asks_for_the_last_number(billed):
    billed.db = billed.folder / "new/jobs.db"
    assert "--last-invoice-number" in billed.run("restore", "--yes", billed.backup).stderr
    assert billed.run("restore", "--yes", billed.backup, "--last-invoice-number=40").stderr == ""
    assert numbers_of_april(billed) == [41, 42]


def edit(path, sql):
    with contextlib.closing(sqlite3.connect(path)) as connection:
        connection.executescript(sql)


def test_a_backup_that_is_of_no_use_changes_nothing(billed):
    for spoil, cause in [
        (lambda path: wreck_table(path, "run"), "it is damaged"),
        (lambda path: os.truncate(path, path.stat().st_size - 16384), "it is damaged"),
        (lambda path: path.write_text("some text\n" * 100), "no backup"),
        (lambda path: path.write_text(""), "the file is empty"),
        (lambda path: edit(path, "UPDATE run SET user = 'lark'"), "is not as it was read"),
        (lambda path: edit(path, "PRAGMA user_version = 999"), "newer jobmeter"),
        (lambda path: edit(path, "UPDATE setting SET value = 999 WHERE name = 'reader_version'"),
         "newer jobmeter"),
        (lambda path: edit(path, "PRAGMA application_id = 7"), "not a jobmeter database"),
        (lambda path: path.unlink(), "there is no file"),
    ]:
        bad = billed.write("bad", billed.backup.read_bytes())
        spoil(bad)
        error = billed.run("restore", "--yes", bad, status=1).stderr
        assert cause in error and str(bad) in error and "copy.db" not in error
    assert "is the database itself" in billed.run("restore", "--yes", billed.db, status=1).stderr
    assert runs_in(billed.db) == 3 and kept_files(billed) == []


def test_another_programs_database_is_not_replaced(billed):
    billed.db = billed.folder / "other.db"
    edit(billed.db, "CREATE TABLE theirs (a)")
    assert "not a jobmeter" in billed.run("restore", "--yes", billed.backup, status=1).stderr
    assert read(billed.db, "SELECT * FROM theirs") == []


def test_the_first_releases_backup_is_upgraded_and_stays_as_it_is(billed, repo_root):
    released = repo_root / "tests/data/releases/eab09fc/site.db.xz"
    old = billed.write("old", lzma.open(released).read())
    edit(old, "PRAGMA journal_mode = DELETE; PRAGMA page_size = 4096; VACUUM")
    content = old.read_bytes()
    billed.run("restore", "--yes", old)
    assert old.read_bytes() == content and runs_in(billed.db) == runs_in(old)
    assert billed.run("verify").stderr == ""


@pytest.mark.parametrize("damage", ["none", "runs"])
def test_a_kill_at_any_step_leaves_the_one_database_or_the_other(billed, new_site, damage):
    if subprocess.run("strace true", shell=True, capture_output=True).returncode != 0:
        pytest.skip("strace is not on PATH, or may not trace")
    DAMAGE[damage](billed)
    outcomes = set()
    # A step is the number of a call, or a share of all such calls.
    for calls, steps in [("/^rename", [1, 2, 3]), ("/^link", [2]), ("pwrite64", [0.6, 0.95])]:
        for step in steps:
            site = new_site(f"{calls.strip('/^')}{step}")
            for file in billed.folder.glob("jobs.db*"):
                shutil.copy(file, site.folder)
            trace = ["strace", "-o", site.folder / "trace", "-e", f"trace={calls}"]
            restore = site.command("restore", "--yes", billed.backup)
            if step < 1:
                whole = new_site(f"whole{step}")
                shutil.copy(billed.db, whole.db)
                subprocess.run(trace + whole.command("restore", "--yes", billed.backup),
                               env=site.environment, capture_output=True)
                step = int(step * len((site.folder / "trace").read_text().splitlines()))
            subprocess.run([*trace, "-e", f"inject={calls}:signal=KILL:when={step}", *restore],
                           env=site.environment, capture_output=True)
            outcomes.add(read(site.db, "SELECT count(*) FROM decision")[0][0])
            assert "number 4." in site.run("restore", "--yes", billed.backup).stdout
            site.run("verify")
            assert not (site.folder / "jobs.db-restoring").exists()
    assert outcomes == {1, 2}
