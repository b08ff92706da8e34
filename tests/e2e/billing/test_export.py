"""`jobmeter export` into a real PostgreSQL, which listens only on a socket in its own folder."""

import json
import os
import random
import re
import shutil
import subprocess
import tempfile
import time
from datetime import datetime
from pathlib import Path

import pytest
from billing_site import HOUR, BillingSite, fill_with_everything

TABLES = ["runs", "run_nodes", "charged_units", "allocations", "invoices", "invoice_lines",
          "charged_usage"]


class Warehouse:
    def __init__(self, programs, folder, database):
        self.command = [programs / "psql", "-XAtq", "-h", folder, "-p", "5432", "-d", database]
        self.environment = {"PGTZ": "UTC", "PGUSER": "postgres", "PGCLIENTENCODING": "UTF8"}

    def psql(self, script, status=0, **environment):
        result = subprocess.run(self.command, input=script, capture_output=True, text=True,
                                env={**self.environment, **environment})
        assert result.returncode == status, result.stderr
        assert status or not result.stderr
        return result.stdout

    def load(self, site, *options, **environment):
        assert self.psql(script_of(site, *options), **environment) == ""

    def rows(self, query):
        return json.loads(self.psql(f"SELECT coalesce(json_agg(q), '[]') FROM ({query}) AS q"))

    def column(self, query):
        return [next(iter(row.values())) for row in self.rows(query)]

    def contents(self, condition="true"):
        return {table: self.column(f"SELECT t::text FROM {table} AS t WHERE {condition} ORDER BY 1")
                for table in TABLES}


def script_of(site, *options):
    return site.run("export --format postgresql", *options).stdout


@pytest.fixture(scope="module")
def server():
    found = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    if not found:
        pytest.skip("Debian's package postgresql is not installed")
    programs = found[-1].parent
    # It refuses to run as root, and nobody else may enter pytest's folders.
    owner = {"user": "nobody", "group": "nogroup"} if os.geteuid() == 0 else {}
    with tempfile.TemporaryDirectory() as folder:
        if owner:
            shutil.chown(folder, **owner)
        options = {"cwd": folder, "env": {}, "stdout": subprocess.DEVNULL, **owner}
        subprocess.run([programs / "initdb", "-D", "data", "-U", "postgres", "-A", "trust", "-E",
                        "UTF8", "--no-locale", "--no-sync"], check=True, **options)
        with subprocess.Popen([programs / "postgres", "-D", "data", "-F", "-k", folder, "-c",
                               "listen_addresses="], **options) as process:
            try:
                while subprocess.run([programs / "pg_isready", "-qh", folder], env={}).returncode:
                    assert process.poll() is None
                    time.sleep(0.05)
                yield programs, folder
            finally:
                process.terminate()


@pytest.fixture
def warehouse(server, request):
    name = request.node.name[:60]
    Warehouse(*server, "postgres").psql(f"CREATE DATABASE {name}")
    return Warehouse(*server, name)


@pytest.fixture(scope="module")
def north(build_dir, tmp_path_factory):
    site = BillingSite(build_dir, tmp_path_factory.mktemp("north"))
    site.record(site.job(extra="Resource_List.mem=4gb"), 60,
                timeline={"step_s": 1800, "cpu_percent": [20, None]})
    fill_with_everything(site)
    site.run("carbon set --from 2024 --grams-per-kwh 250")
    site.run("site set --name north --tax 7.7")
    return site


@pytest.fixture
def south(closed):
    closed.run("site set --name", "St. Mary's \\ Süd")
    return closed


def as_in_sqlite(column, value):
    if value is not None and (column.endswith("_time") or column == "closed_at"):
        return datetime.fromisoformat(value).timestamp()
    return value


def as_in_postgresql(column, value):
    is_parsed = column in ("price", "tax_percent", "timeline") or column.startswith("resources_")
    return json.loads(value) if is_parsed and value is not None else value


def test_every_value_of_every_view_arrives(warehouse, north):
    warehouse.load(north)
    for table in TABLES:
        names = [row[1] for row in north.sql(f"PRAGMA table_info({table})")]
        order = ", ".join(name for name in ("run_key", "month", "payer", "host", "unit", "line")
                          if name in names and (name, table) != ("unit", "invoice_lines"))
        query = f"SELECT * FROM {table} ORDER BY {order}"
        stored = json.loads(subprocess.check_output(["sqlite3", "-readonly", "-json", north.db,
                                                     query]))
        arrived = warehouse.rows(query)
        assert len(arrived) == len(stored) > 0
        for theirs, ours in zip(arrived, stored):
            assert theirs["site"] == "north"
            assert ({name: as_in_sqlite(name, theirs[name]) for name in names} ==
                    {name: as_in_postgresql(name, ours[name]) for name in names})


def test_columns_have_types_that_postgresql_can_reckon_with(warehouse, north, repo_root):
    warehouse.load(north)
    assert warehouse.rows("""
        SELECT (end_time - start_time)::text AS took, extract(dow FROM end_date) AS weekday,
               NOT exclusive AS shared, resources_requested ->> 'mem' AS mem, co2e_g
        FROM runs WHERE job_id = '1.oak'""") == [
        {"took": "01:00:00", "weekday": 1, "shared": True, "mem": "4gb", "co2e_g": None}]
    assert warehouse.column("""
        SELECT sum(amount_minor) - min(total_minor) FROM invoices JOIN invoice_lines
        USING (site, month, payer) GROUP BY site, month, payer HAVING min(total_minor) > 0
        LIMIT 2""") == [0, 0]
    [query] = re.findall(r"```sql\n(.*?);\n```", (repo_root / "docs/export.md").read_text(), re.S)
    assert warehouse.rows(query)[0] == {"site": "north", "user": "lark", "core_hours": 912}


def test_two_sites_repeat_their_exports_and_leave_each_other_alone(warehouse, north, south):
    loads = [subprocess.Popen([*warehouse.command, "-f", site.write("sql", script_of(site))],
                              env=warehouse.environment) for site in (north, south)]
    assert [load.wait() for load in loads] == [0, 0]
    assert warehouse.column("SELECT site FROM runs WHERE job_id = '1.oak' ORDER BY 1") == [
        "St. Mary's \\ Süd", "north"]
    first = warehouse.contents()
    for site, options in [(north, []), (south, []), (north, ["--month", "2024-03"]),
                          (north, ["--month", "1999-01"])]:
        warehouse.load(site, *options)
        assert warehouse.contents() == first


def test_a_warehouse_of_an_earlier_release_gains_what_it_lacks(warehouse, north):
    warehouse.load(north)
    whole = warehouse.contents()
    warehouse.psql("DROP TABLE charged_usage; ALTER TABLE runs DROP COLUMN reservation")
    warehouse.load(north)
    assert warehouse.contents() == whole


def test_the_months_one_by_one_give_the_whole(warehouse, north):
    warehouse.load(north, "--month", "2024-04")
    assert warehouse.column("SELECT DISTINCT month FROM runs") == ["2024-04"]
    for month in ("2024-01", "2024-03"):
        warehouse.load(north, "--month", month)
    by_month = warehouse.contents()
    warehouse.load(north)
    assert warehouse.contents() == by_month


def test_a_corrected_month_replaces_its_rows_and_no_others(warehouse, south):
    south.job("2024-04-02 10")
    south.reconcile()
    south.run("allocation grant --payer owls --unit SU --amount 2 --from 0000")
    warehouse.load(south)
    south.record(south.first_job, 3 * HOUR)
    south.reconcile()
    south.run("allocation revoke 1 --reason slip")
    warehouse.load(south, "--month", "2024-03")
    assert warehouse.column("SELECT quantity FROM charged_units ORDER BY month") == [6, 2]
    assert warehouse.column("SELECT cpu_usec FROM run_nodes") == [3 * HOUR * 10**6]
    assert warehouse.rows("SELECT * FROM allocations") == []
    totals = "SELECT total_minor FROM invoices ORDER BY month"
    assert warehouse.column(totals) == [200, 200]
    warehouse.load(south, "--month", "2024-04")
    assert warehouse.column(totals) == [200, 600]


def test_a_run_that_moved_to_another_month_is_there_once(warehouse, site):
    site.record(site.job("2024-03-31 22"), 60)
    site.reconcile()
    site.run("site set --name west")
    warehouse.load(site)
    site.run("site set --timezone Asia/Tokyo")
    warehouse.load(site, "--month", "2024-04")
    assert warehouse.column("SELECT month FROM runs UNION ALL SELECT month FROM run_nodes") == [
        "2024-04"] * 2


def test_hostile_text_stays_text(warehouse, site):
    texts = ["x');DROP/**/TABLE/**/runs--", "\\.", "\\N", "a\\", "\\!echo", "a\tb", ":HOST", "$$",
             "\x1b[2J", "Größe😀", "\\u0000"]
    long = random.Random(1).randbytes(2000).hex()
    for text in [*texts, "a\0b", "a\ufffdb", long + "1", long + "2"]:
        site.job(name=text, account=text, extra=f"Resource_List.odd={text}")
    site.reconcile()
    site.run("rate set --from 2024 --core-hour 1")
    reason = "one\n\\.\nDROP TABLE runs;\r\n"
    site.run("credit --month 2024-03 --amount 1 --payer", texts[0], "--reason", reason)
    site.run("site set --name", "'; DROP TABLE runs; --\\")
    for _ in range(2):
        warehouse.load(site, PGCLIENTENCODING="SJIS",
                       PGOPTIONS="-c standard_conforming_strings=off")
    stored = [row["job_name"].replace("\0", "\ufffd") for row in site.json("jobs")]
    for column in ("job_name", "resources_requested ->> 'odd'"):
        assert sorted(warehouse.column(f"SELECT {column} FROM runs")) == sorted(stored)
    assert set(texts) <= set(stored)
    assert warehouse.column("SELECT count(*) FROM invoices JOIN charged_units "
                            "USING (site, month, payer)") == [len(stored)]
    [credit] = warehouse.column("SELECT description FROM invoice_lines WHERE kind = 'credit'")
    assert reason.strip() in credit


def test_a_script_that_is_cut_short_or_fails_changes_nothing(warehouse, north):
    warehouse.load(north)
    before, script = warehouse.contents(), script_of(north)
    warehouse.psql(script[:script.index("COPY invoices")])
    warehouse.psql(script.replace("COPY invoices", "COPY nothing"), status=3)
    assert warehouse.contents() == before


def test_a_site_needs_only_the_rights_that_the_manual_names(warehouse, north, south):
    schema = {"PGOPTIONS": "-c search_path=hpc"}
    warehouse.psql("CREATE SCHEMA hpc; CREATE ROLE south LOGIN")
    warehouse.load(north, **schema)
    warehouse.psql("GRANT USAGE ON SCHEMA hpc TO south;"
                   "GRANT SELECT, INSERT, DELETE ON ALL TABLES IN SCHEMA hpc TO south")
    for options in ([], ["--month", "2024-03"]):
        warehouse.load(south, *options, PGUSER="south", **schema)
    assert warehouse.column("SELECT count(DISTINCT site) FROM hpc.runs") == [2]


def test_what_is_missing_is_named_and_nothing_is_printed(closed):
    result = closed.run("export --format postgresql", status=1)
    assert "site set --name" in result.stderr and result.stdout == ""
    assert "--format is required" in closed.run("export", status=2).stderr
    for name in ("", " ", "a\nb", "x" * 101):
        assert "--name takes" in closed.run("site set --name", name, status=2).stderr
    closed.run("site set --name east")
    assert closed.run("export --format postgresql --month 2024", status=2).stdout == ""
    assert "old name stay" in closed.run("site set --name west").stdout
