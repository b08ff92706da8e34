"""What earlier releases wrote opens whole, and gives the answers that they gave."""

import json
import lzma
import re
from collections import Counter
from pathlib import Path

import pytest
from write_fixture import NOTICES_CONFIG, BillingSite, answer_of, rows_of

RELEASES_DIR = Path(__file__).resolve().parents[2] / "data/releases"
RELEASES = sorted(RELEASES_DIR.iterdir())
SENTENCES = ("explanation", "hardware_notes", "advice")
CPU_COLUMNS = "cput?_|estimate|efficiency|diagnosis|resources_used|flags"


@pytest.fixture(params=RELEASES, ids=lambda folder: folder.name)
def release(request):
    return request.param


@pytest.fixture
def answers(release):
    return json.loads(lzma.decompress((release / "answers.json.xz").read_bytes()))


@pytest.fixture
def site(release, build_dir, tmp_path):
    site = BillingSite(build_dir, tmp_path)
    site.db.write_bytes(lzma.decompress((release / "site.db.xz").read_bytes()))
    return site


def as_far_as(new, old):
    """A later release may add fields."""
    if isinstance(old, dict) and isinstance(new, dict):
        return {key: as_far_as(new[key], old[key]) for key in old}
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        return list(map(as_far_as, new, old))
    return new


def in_any_order(rows, columns):
    def settled(value):  # Sums of reals depend on the order of their terms.
        return round(value, 9) if isinstance(value, float) else value
    return Counter(tuple(settled(row[column]) for column in columns) for row in rows)


def without_corrections(name, new, old):
    """Release eab09fc overlooked that 24.oak held a whole node of 16 cores, and used one."""
    if name not in ("report waste", "wasteful_runs"):
        return new
    assert "24.oak" in [row["job_id"] for row in new]
    was_listed = "24.oak" in [row["job_id"] for row in old]
    return [row for row in new if was_listed or row["job_id"] != "24.oak"]


def without_stepless_cpu(name, answer):
    """Up to 0.2.0, two Slurm runs of bob's without steps had a CPU time: 0, and an estimate."""
    if isinstance(answer, dict):
        return {key: without_stepless_cpu(name, value) for key, value in answer.items()}
    if not isinstance(answer, list):
        return answer

    def is_stepless(row):
        return row.get("user") == "bob" and row.get("job_id") in ("32", "900")

    def sums_them(row):
        return name.startswith("report --by") and next(iter(row.values())) in (
            "chem", "2026-12", "sn1", "sn2") or name == "daily_usage" and (
            row["cluster"], row["user"]) == ("elm", "bob")

    def kept(row):
        if row.get("payer") == "chem" and "lines" in row:
            return {**row, "lines": [kept({**line, "payer": "chem"}) for line in row["lines"]
                                     if line["kind"] != "evidence"],
                    "runs": without_stepless_cpu(name, row["runs"])}
        if row.get("payer") == "chem" and "kind" in row:
            return {**row, "line": None}
        if is_stepless(row) or sums_them(row):
            return {key: None if re.search(CPU_COLUMNS, key) else row[key] for key in row}
        return without_stepless_cpu(name, row)

    def is_left_out(row):
        return (name == "report missed" and row["user"] == "bob"
                or name == "missed_cpu" and is_stepless(row)
                or (row.get("payer"), row.get("kind")) == ("chem", "evidence"))
    return [kept(row) if isinstance(row, dict) else row for row in answer
            if not (isinstance(row, dict) and is_left_out(row))]


def without_sentences_and_unit_values(name, new, old):
    """Advice is for people. Up to 0.2.0, a cost left out units that have a price."""
    if name.startswith("job "):
        new = [{**row, "cost": row["cost"] and row["cost"].replace(", 2.56 EUR before grants", "")}
               for row in new]
        return [{**row, **{key: was[key] for key in SENTENCES if key in was}}
                for row, was in zip(new, old, strict=True)]
    if name == "daily_usage":
        return [{**row, "cost": None} if row["cost"] in (2.56, 1.28) and row["user"] == "heron"
                else row for row in new]
    if not name.startswith("report --by") and name != "report waste" or len(new) != len(old):
        return new
    gains = [round((row["cost"] or 0) - (was["cost"] or 0), 2) for row, was in zip(new, old)]
    assert sum(gains) in (0, 2.56, 3.84), name  # What the fixtures' runs in SU are worth.
    return [{**row, "cost": was["cost"]} for row, was in zip(new, old)]


def assert_same_answers(site, answers):
    def comparable(name, new, old):
        if name == "running":  # A running job's time goes by the clock.
            new, old = ([{**row, "walltime_s": None} for row in rows] for rows in (new, old))
            return new, [{key: row[key] for key in answers["views"][name][0]} for row in old]
        if "notice log" in answers["commands"]:  # Nothing has been corrected since 0.3.0.
            return new, old
        new = without_sentences_and_unit_values(name, without_corrections(name, new, old), old)
        # Up to 0.2.0, lapsed months counted as remaining, and a monthly grant expired each month.
        mended = {"allocation list": "remaining", "balance --at 2024-05-20": "expires"}.get(name)
        if mended:
            new = [{**row, mended: was[mended]} for row, was in zip(new, old, strict=True)]
        return without_stepless_cpu(name, new), without_stepless_cpu(name, old)
    for command, given in answers["commands"].items():
        new, old = comparable(command, answer_of(site, command), given)
        assert as_far_as(new, old) == old, command
    for view, given in answers["views"].items():
        new, old = comparable(view, rows_of(site.db, view), given)
        columns = old[0] if old else []
        assert in_any_order(new, columns) == in_any_order(old, columns), view
    site.run("verify")


@pytest.mark.parametrize("release", [RELEASES_DIR / "623e363"], ids=["623e363"])
def test_slurm_runs_without_steps_lose_their_invented_cpu_time(site):
    site.run("jobs")
    assert site.sql("SELECT job_id, cput_s IS NULL, core_s FROM runs WHERE cluster = 'elm' AND "
                    "job_id IN ('32', '900') ORDER BY 1") == [["32", "1", "1"], ["900", "1", "800"]]


@pytest.mark.parametrize("release", [RELEASES_DIR / "623e363"], ids=["623e363"])
def test_the_days_that_sacct_has_answered_for_are_asked_for_again(site):
    site.sql("INSERT INTO export_cursor VALUES ('sacct', unixepoch() - 30 * 86400, unixepoch(), "
             "unixepoch())", writing=True)
    assert "yet to be asked for again" in site.run("report").stderr
    assert site.sql("SELECT asked_until - asked_from, heard_until - asked_from FROM export_cursor"
                    ) == [["0", "0"]]


def test_its_database_gives_the_same_answers(site, answers):
    assert_same_answers(site, answers)


@pytest.mark.parametrize("release", [RELEASES_DIR / "0.3.0"], ids=["0.3.0"])
def test_its_notices_are_not_sent_again_and_its_invoices_keep_their_grants(site):
    config = site.write("notices.conf", NOTICES_CONFIG)
    assert site.json("notice log")
    said = site.run("notice send --at 2024-05-20 --config", config).stdout
    assert said == "Nothing is to be sent.\n"
    assert "Grant 2" in site.run("invoice --month 2024-04 --payer owls").stdout


def test_invoices_that_were_closed_without_a_number_get_none(site, answers):
    closed = [row for row in answers["views"]["invoices"] if row["status"] == "closed"]
    numbers = sorted(row["number"] for row in closed if row.get("number"))
    month = min(row["month"] for row in answers["views"]["invoices"] if row not in closed)
    site.run("close --yes --month", month)
    rows = rows_of(site.db, "invoices")
    assert closed and sorted(row["number"] for row in rows if row["number"]) == list(
        range(1, len(numbers) + sum(row["month"] == month for row in rows) + 1))


def test_its_database_is_backed_up_before_it_is_migrated(site, answers):
    ((version,),) = site.sql("PRAGMA user_version")
    site.sql("CREATE VIEW own AS SELECT count(*) AS runs FROM runs", writing=True)
    warnings = site.run("jobs").stderr
    assert rows_of(site.db, "own") == [{"runs": len(answers["views"]["runs"])}]
    if site.sql("PRAGMA user_version") != [[version]]:
        assert f"jobs.db.v{version}.backup" in warnings
        assert rows_of(f"{site.db}.v{version}.backup", "runs") == answers["views"]["runs"]


@pytest.mark.parametrize("release", [RELEASES_DIR / "eab09fc"], ids=["through every migration"])
def test_a_database_whose_tables_take_megabytes_is_upgraded_whole(site, answers):
    count = 20_000
    own = {"id": "n", "job_id": "n || '.tn1'", "run_key": "n || substr(run_key, 2)"}
    values = ", ".join(own.get(name, name)
                       for (name,) in site.sql("SELECT name FROM pragma_table_info('run')"))
    site.sql(f"WITH RECURSIVE copy (n) AS (SELECT 1001 UNION ALL SELECT n + 1 FROM copy LIMIT "
             f"{count}) INSERT INTO run SELECT {values} FROM copy, run "
             "WHERE run_key = '0.tn1/1798220110/1/pine'", writing=True)
    facts = "SELECT count(*), sum(logged_cput_s), sum(core_count), sum(end_time) FROM runs"
    before = site.sql(facts)
    assert int(before[0][0]) == len(answers["views"]["runs"]) + count
    site.run("jobs")
    assert site.sql(facts) == before
    assert site.sql("PRAGMA integrity_check") == [["ok"]]


def test_its_files_add_nothing_when_read_again(site, answers, release):
    (read,) = site.json("reconcile --cluster oak --records", release / "records", release / "logs")
    assert (read["runs_added"], read["node_records_added"]) == (0, 0)
    for command, old in answers["commands"].items():
        if command.endswith("--summary"):
            assert as_far_as(answer_of(site, command), old) == old, command
    old, new = (without_stepless_cpu("runs", rows)
                for rows in (answers["views"]["runs"], rows_of(site.db, "runs")))
    columns = [column for column in old[0] if column not in ("file", "line")]
    assert in_any_order(new, columns) == in_any_order(old, columns)


@pytest.mark.parametrize("release", [RELEASES_DIR / "eab09fc"], ids=["knew no GPU models"])
@pytest.mark.parametrize("change, is_damage", [({}, False), ({"user_usec": 1}, True)])
def test_fields_that_it_passed_over_are_taken_in_and_are_no_damage(
        site, release, change, is_damage):
    for file in (release / "records").rglob("*.jsonl"):
        site.write(f"fuller/{file.parent.name}-{file.name}", "".join(
            json.dumps({**json.loads(line), "gpu_model": "H100", **change}) + "\n"
            for line in file.read_text().splitlines()))
    warnings = site.run("reconcile --cluster oak --records", site.folder / "fuller",
                        release / "logs").stderr
    assert (".jsonl differs from" in warnings) == is_damage
    assert site.sql("SELECT DISTINCT gpu_model FROM run_nodes WHERE cluster = 'oak'") == [["H100"]]


def test_its_node_records_are_read_whole_into_a_new_database(build_dir, tmp_path, answers, release):
    site = BillingSite(build_dir, tmp_path)
    site.run("reconcile --cluster oak --records", release / "records", release / "logs")
    old = [row for row in answers["views"]["run_nodes"] if row["cluster"] == "oak"]
    columns = [column for column in old[0] if column != "file"]
    if any(row["user"].startswith("erased-") for row in old):
        columns = [column for column in columns if column not in ("user", "programs")]
    assert in_any_order(rows_of(site.db, "run_nodes"), columns) == in_any_order(old, columns)
