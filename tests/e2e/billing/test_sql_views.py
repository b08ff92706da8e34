"""docs/sql.md against the stock sqlite3 shell, and the examples of the other billing pages."""

import os
import re
import shlex
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

import pytest
from billing_site import BillingSite

DOCS = Path(__file__).resolve().parents[3] / "docs"
QUERIES = re.findall(r"```sql\n(.*?)```", (DOCS / "sql.md").read_text(), re.DOTALL)
# The number of rows that each gives, and the start of the first.
ANSWERS = [
    (3, ["lark", "17", "912.0"]),
    (5, ["2024-04", "logged", "1", "1.0"]),
    (10, ["33.oak", "lark", "launcher_only", "estimated"]),
    (1, ["tit", "1", "135.0"]),
    (10, ["2024-03-01", "5.3"]),
    (2, ["main", "37", "30.0", "30"]),
    (4, ["physics", "5354", "EUR", "1"]),
    (3, ["2024-03", "physics", "waived", "n4 ran at 500 MHz", "8"]),
    (1, ["2024-04", "physics", "2024-03", "0"]),
    (4, ["n4", "C1", "8", "500.0"])]


def test_there_are_ten_queries():
    assert len(QUERIES) == len(ANSWERS) == 10


@pytest.mark.parametrize("number", range(10))
def test_a_query_of_the_manual_gives_its_answer(full_site, number):
    rows = full_site.sql(QUERIES[number])
    count, first = ANSWERS[number]
    assert (len(rows), rows[0][:len(first)]) == (count, first)


def test_every_view_opens_and_each_of_its_columns_is_documented(full_site):
    manual = (DOCS / "sql.md").read_text()
    for [view] in full_site.sql("SELECT name FROM sqlite_master "
                                "WHERE type = 'view' AND name NOT LIKE 'internal%'"):
        assert full_site.sql(f"SELECT * FROM {view} LIMIT 1"), view
        section = manual.split(f"### `{view}`\n")[1].split("\n#")[0]
        columns = [row[1] for row in full_site.sql(f"PRAGMA table_info({view})")]
        assert [name for name in columns if f"`{name}`" not in section] == [], view


def test_the_views_agree_with_the_commands(full_site):
    for month in ("2024-03", "2024-04"):
        assert full_site.sql("SELECT payer, printf('%.2f', total_minor / 100.0) FROM invoices "
                             f"WHERE month = '{month}' ORDER BY payer") == [
            list(row) for row in full_site.totals(month).items()]
    days = full_site.sql("SELECT date, sum(core_hours), total(cost) FROM daily_usage GROUP BY date")
    report = full_site.csv("report --by day")
    assert [day[0] for day in days] == [row["day"] for row in report]
    for (_, core_hours, cost), row in zip(days, report):
        assert float(core_hours) == pytest.approx(float(row["core_hours"]))
        assert float(cost) == pytest.approx(float(row["cost"] or 0), abs=0.0051)


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can become a user without write access")
def test_a_reader_without_write_access_queries_before_during_and_after_a_reconcile(build_dir):
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o755)
        site = BillingSite(build_dir, Path(folder))
        program = shutil.copy(site.program, folder)
        subprocess.run(["install", "-m640", "-g65534", "/dev/null", site.db], check=True)
        site.job()
        site.reconcile()
        site.run("rate set --from 2024 --core-hour 1")

        def as_nobody(*command):
            return subprocess.run(command, user=65534, group=65534, extra_groups=[], check=True,
                                  capture_output=True, text=True, env=site.environment).stdout

        def runs_and_cents():
            as_nobody(program, *site.command("invoice --month 2024-03")[1:])
            return tuple(map(int, as_nobody("sqlite3", site.db, "SELECT count(*) FROM runs; "
                                            "SELECT total_minor FROM invoices").split()))

        assert runs_and_cents() == (1, 100)
        for _ in range(3000):
            site.job()
        with subprocess.Popen(site.command("reconcile -"), stdin=subprocess.PIPE, text=True,
                              stdout=subprocess.DEVNULL, env=site.environment) as writer:
            writer.stdin.write("".join(site.lines))  # More than a pipe holds, so it has begun.
            assert runs_and_cents()[1] == 100 and writer.poll() is None
            writer.stdin.close()
            while writer.poll() is None:
                assert runs_and_cents()[1] in (100, 300100)
                time.sleep(0.02)
        assert (writer.returncode, runs_and_cents()) == (0, (3001, 300100))


@pytest.mark.parametrize("page", ["billing.md", "formulas.md", "allocations.md", "balances.md",
                                  "reports.md", "carbon.md", "items.md"])
def test_the_commands_of_the_manual_run(full_site, build_dir, tmp_path, page):
    site = BillingSite(build_dir, tmp_path)
    site.run("reconcile --records", full_site.folder / "records", full_site.folder / "logs")
    manual = (DOCS / page).read_text()
    for name in ("payers.csv", "grants.csv", "grid.csv", "use.csv"):
        site.write(name, "".join(re.findall(r"```csv\n(.*?)```", manual, re.DOTALL)[:1]))
    shutil.copy(DOCS.parent / "tests/data/usage/gpfs.txt", tmp_path / "mmrepquota.txt")
    site.write("nodes.csv", "host,cores\nn1,8\n")
    commands = re.findall(r"^jobmeter (.*)", "".join(
        re.findall(r"```sh\n(.*?)```", manual, re.DOTALL)), re.MULTILINE)
    assert len(commands) > 4
    for command in commands:
        words = shlex.split(command.split(" > ")[0], comments=True)
        site.run("", *(tmp_path / word if word.endswith((".csv", ".txt")) else word
                       for word in words))
