"""A reconcile that is killed or fails between two commits is finished by the next one."""

import os
import shutil
import signal
import subprocess
import sys
import time

import pytest

pytestmark = pytest.mark.threaded
PENDING = ["pending_job", "pending_day", "pending_estimates", "pending_prices"]


@pytest.fixture
def new_site(new_site):
    def with_small_transactions(name):
        site = new_site(name)
        if name != "clean":
            site.environment["JOBMETER_ITEMS_PER_TRANSACTION"] = "40"
        return site
    return with_small_transactions


@pytest.fixture(scope="module")
def generated(repo_root, tmp_path_factory):
    """500 jobs over ten days."""
    folder = tmp_path_factory.mktemp("generated")
    subprocess.run([sys.executable, repo_root / "tests/benchmarks/generate_log.py", folder,
                    "--jobs=500", "--jobs-per-day=50", "--nodes=8", "--records"], check=True)
    return folder


def all_of(site):
    return [site.query(f"SELECT * FROM {view} ORDER BY {order}") for view, order in (
        ("runs", "run_key"), ("run_nodes", "run_key, host, opened_ms"), ("day_summary", "day"),
        ("charges", "run_key"), ("wasteful_runs", "run_key"), ("invoices", "month, payer"))]


def kill_once(process, site, condition):
    """The process reads a pipe that stays open, so it cannot end before it is killed."""
    deadline = time.monotonic() + 120
    try:
        while site.query(condition) == [(0,)]:
            assert process.poll() is None and time.monotonic() < deadline
            time.sleep(0.02)
    finally:
        process.kill()


def next_step_of(site):
    if site.query("SELECT count(*) FROM source WHERE resume_line IS NULL") != [(0,)]:
        return "reading"
    return next((table for table in PENDING if site.query(f"SELECT 1 FROM {table}")), None)


def test_killed_at_any_point(new_site, generated, tmp_path):
    if subprocess.run("strace true", shell=True, capture_output=True).returncode != 0:
        pytest.skip("strace is not on PATH, or may not trace")
    records = shutil.copytree(generated / "records", tmp_path / "records")
    days = sorted(day.name for day in (generated / "logs").iterdir())
    for spool in sorted(records.glob("*/*.jsonl")):
        if spool.stem in days[::3]:  # These runs are estimated.
            spool.unlink()
        elif spool.stem in days[1::3]:  # These records come last, and are matched once stored.
            spool.rename(spool.with_name("late" + spool.name))
    everything = [generated / "logs", "--records", records]
    clean = new_site("clean")
    clean.run("rate set --from 2000 --cpu-hour 1 --bill-estimates")
    empty = shutil.copy(clean.db, tmp_path / "empty.db")
    clean.run("reconcile", *everything)

    def traced(name, *options):
        site = new_site(name)
        shutil.copy(empty, site.db)
        # Only the thread that stores is traced, and only its writes to the -wal file count.
        trace = ["strace", "-o", site.folder / "trace", "-s0", "-e", "trace=pwrite64",
                 "-P", f"{site.db}-wal", *options]
        return site, subprocess.run(
            trace + site.command("reconcile", *everything), capture_output=True,
            env={**site.environment, "LSAN_OPTIONS": "detect_leaks=0"}).returncode

    whole, status = traced("whole")
    assert (status, all_of(whole)) == (0, all_of(clean))
    writes = (whole.folder / "trace").read_text().count("pwrite64(")
    order = ["reading", *PENDING, None]
    step_at = {}

    def kill_at(number):
        site, status = traced(f"killed{number}", "-e", f"inject=pwrite64:signal=KILL:when={number}")
        assert status == -signal.SIGKILL
        step_at[number] = order.index(next_step_of(site))
        site.run("reconcile", *everything)
        assert all_of(site) == all_of(clean)

    # The later steps write less, so the kills lie ever closer together towards the end.
    for number in {writes - int(writes * 0.97 * 0.62**power) for power in range(12)}:
        kill_at(number)
    # A step that lies between two of them is found by halving.
    for step in map(order.index, ["reading", "pending_job", "pending_estimates", "pending_prices"]):
        while step not in step_at.values():
            before = max(number for number, seen in step_at.items() if seen < step)
            after = min(number for number, seen in step_at.items() if seen > step)
            assert after - before > 1, order[step]
            kill_at((before + after) // 2)


def test_killed_between_two_commits_of_one_ingest(site, figures_of, end_record):
    def jobs(first, count):
        return "".join(end_record(n, cput="00:00:00" if n % 100 == 0 else "00:59:00",
                                  start=1709546400 + n) for n in range(first, first + count))
    first, second = site.write("1", jobs(0, 400)), jobs(400, 100)
    os.mkfifo(site.folder / "2")
    site.run("reconcile", site.write("0", ""))
    with site.start("reconcile", first, site.folder / "2") as process:
        kill_once(process, site, "SELECT count(*) FROM source WHERE resume_line > 1")
    assert site.query("SELECT count(*), count(cput_s) FROM runs") == [(400, 396)]
    assert "was interrupted" in site.run("verify", status=1).stdout
    (site.folder / "2").unlink()
    assert "Files read: 1 " in site.run("reconcile", first, site.write("2", second)).stdout
    assert site.figures() == figures_of(first, site.folder / "2")


def test_killed_after_a_commit_in_the_middle_of_a_file(site, figures_of, end_record):
    log = "".join(end_record(n, start=1709546400 + n) for n in range(500))
    site.run("reconcile", site.write("0", ""))
    with site.start("reconcile", "-", stdin=subprocess.PIPE, text=True) as process:
        process.stdin.write(log)
        process.stdin.flush()
        kill_once(process, site, "SELECT count(*) FROM run")
    assert site.query("SELECT count(*) BETWEEN 40 AND 499 FROM runs") == [(1,)]
    site.run("reconcile", site.write("log", log))
    assert site.figures() == figures_of(site.folder / "log")


def test_killed_between_two_commits_of_logs_and_records(new_site, generated, tmp_path):
    everything = [generated / "logs", "--records", generated / "records"]
    os.mkfifo(tmp_path / "last.jsonl")
    killed, clean = new_site("killed"), new_site("clean")
    killed.run("reconcile", killed.write("empty", ""))
    with killed.start("reconcile", *everything, "--records", tmp_path / "last.jsonl") as process:
        kill_once(process, killed, "SELECT count(*) > 300 FROM run")
    assert killed.query("SELECT count(*) < 500, sum(cput_source = 'measured') > 280 FROM runs"
                        ) == [(1, 1)]
    for site in (killed, clean):
        assert site.run("reconcile", *everything).stderr == ""
    assert all_of(killed) == all_of(clean)


def test_stopped_between_two_commits_of_estimates(site, figures_of, end_record):
    log = site.write("log", "".join(
        end_record(n, cput="00:00:00" if n % 10 == 0 else f"00:{40 + n % 19}:00",
                   start=1709546400 + 14_000 * n) for n in range(500)))
    site.run("reconcile", site.write("0", ""))
    site.query("CREATE TRIGGER fault BEFORE UPDATE ON figure WHEN old.run_id > 480 "
               "BEGIN SELECT raise(ABORT, 'the fault of this test'); END")
    assert "the fault of this test" in site.run("reconcile", log, status=1).stderr
    assert site.query("SELECT count(estimate_basis) BETWEEN 20 AND 48 FROM runs") == [(1,)]
    site.query("DROP TRIGGER fault")
    assert "Files read: 0 " in site.run("reconcile", log).stdout
    assert site.figures() == figures_of(log)
    site.run("verify")
