"""What an administrator got wrong can be tried first, and undone afterwards."""

import json
import subprocess

import pytest

MARCH_31_2300 = 1711926000


@pytest.fixture
def billed(site, end_record):
    """Two runs at 1.00 each in a closed March. The second ends half an hour before April."""
    log = end_record(1) + end_record(2, start=MARCH_31_2300 - 1800) + end_record(3)
    site.run("reconcile", site.write("march", log))
    site.run("rate set", "--from", "2024-01", "--core-hour", "1", "--currency", "EUR",
             "--cluster", "default")
    site.run("waive", "3", "--reason", "Our fault")
    site.run("close", "--month", "2024-03")
    return site


def invoices(site):
    return site.query("SELECT month, status, total_minor FROM invoices ORDER BY 1")


def contents(site):
    return [site.query(f"SELECT * FROM {table}") for (table,) in
            site.query("SELECT name FROM sqlite_master WHERE type = 'table' ORDER BY 1")]


def test_dry_run_makes_no_database(site, end_record):
    output = site.run("reconcile", "--dry-run", site.write("log", end_record())).stdout
    assert "Runs added: 1\n" in output and "nothing was changed" in output
    assert [path.name for path in site.folder.iterdir()] == ["log"]


@pytest.mark.parametrize("words, said", [
    ("reconcile {late}", "2024-03"), ("forget --file {march}", "2024-03"),
    ("cluster rename default oak", "Renamed"), ("cluster set default --trust-log yes", "yes"),
    ("site set --timezone Asia/Tokyo", "Asia/Tokyo")])
def test_dry_run_says_what_would_change_and_keeps_nothing(billed, end_record, words, said):
    words = words.format(late=billed.write("late", end_record(4)), march=billed.folder / "march")
    name = " ".join(words.split()[:1 + words.startswith(("cluster", "site"))])
    before = contents(billed)
    assert said in billed.run(name, *words[len(name):].split(), "--dry-run").stdout
    assert contents(billed) == before


def test_forgetting_a_file_leaves_what_the_others_give(site, figures_of, end_record):
    good = site.write("good", end_record(1) + end_record(2) + end_record(3))
    bad = site.write("bad", end_record(1) + end_record(2, cput="00:59:30")
                     + end_record(3, cput="00:00:30") + end_record(4) + "junk\n")
    site.run("reconcile", bad)
    assert f"forget --file '{bad}'" in site.run("reconcile", good).stderr
    assert "is still there" in site.run("forget", "--file", bad).stderr
    assert site.figures() == figures_of(good)
    assert site.query("SELECT count(*) FROM odd_lines") == [(0,)]
    site.run("verify")
    assert "no file nowhere was ever read" in site.run("forget", "--file=nowhere", status=1).stderr


def test_conflict_goes_with_the_file_that_caused_it_even_if_both_are_gone(site, end_record):
    files = [site.write("good", end_record()), site.write("bad", end_record(cput="00:50:00"))]
    site.run("reconcile", *files)
    for file in files:
        file.unlink()
    site.run("forget", "--file", "bad", cwd=site.folder)
    assert site.query("SELECT cput_s, flags FROM runs") == [(3540, "")]


def test_file_read_under_the_wrong_cluster_can_be_read_under_the_right_one(site, end_record):
    site.run("reconcile", "--cluster", "oak", site.write("1", end_record(1)))
    site.run("reconcile", "--cluster", "aok", site.write("2", end_record(2)))
    site.run("forget", "--file", site.folder / "2")
    site.run("reconcile", site.folder / "2")
    assert site.query("SELECT cluster FROM runs") == [("oak",), ("oak",)]


def test_closed_invoice_and_waiver_outlast_forgetting_and_reading_again(billed):
    assert "2024-03" in billed.run("forget", "--file", billed.folder / "march").stdout
    assert invoices(billed) == [("2024-03", "closed", 200), ("2024-04", "open", -200)]
    billed.run("reconcile", billed.folder / "march")
    assert invoices(billed) == [("2024-03", "closed", 200)]
    billed.run("verify")


def test_renamed_cluster_keeps_its_rates_decisions_and_invoices(billed, end_record):
    billed.run("cluster rename", "default", "oak")
    billed.run("reconcile", "--rescan", "--cluster", "oak", billed.folder / "march")
    assert invoices(billed) == [("2024-03", "closed", 200)]
    assert billed.query("SELECT run_key, status FROM charges WHERE job_id = '3.oak'") == [
        ("3.oak/1709546400/0/oak", "waived")]
    (cluster,) = json.loads(billed.run("cluster list", "--format", "json").stdout)
    assert [cluster[key] for key in ("cluster", "runs", "former_names")] == ["oak", 3, "default"]
    billed.run("verify")
    assert "the database has oak" in billed.run("cluster rename", "elm", "ash", status=1).stderr
    assert "already" in billed.run("cluster rename", "oak", "oak", status=1).stderr
    billed.run("cluster rename", "oak", "a/b", status=2)


def test_node_records_may_bear_either_name_of_a_renamed_cluster(site):
    def spool(number, cluster):
        return site.write(f"{number}.jsonl", json.dumps({
            "v": 1, "job_id": f"{number}.oak", "host": "n1", "user": "wren", "opened_ms": 10**12,
            "closed_ms": 10**12 + 9000, "closed_by": "epilogue", "cpu_usec": 1,
            "cluster": cluster}))
    assert "passed over" in site.run("reconcile", "--cluster=aok", "--records",
                                     spool(1, "oak")).stderr
    site.run("cluster rename", "aok", "oak")
    site.run("reconcile", "--records", spool(2, "aok"))
    assert site.query("SELECT job_id FROM runs ORDER BY 1") == [("1.oak",), ("2.oak",)]


def test_trusted_log_is_estimated_only_where_it_has_no_possible_figure(site, end_record):
    sources = "SELECT cput_source FROM runs ORDER BY job_id"
    without_cput = end_record(3).replace("resources_used.cput", "x")
    log = end_record(1, cput="00:00:00") + end_record(2, cput="-9") + without_cput
    site.run("reconcile", site.write("log", log))
    site.run("cluster set", "default", "--trust-log", "yes")
    site.run("reconcile", site.write("more", end_record(4, cput="00:00:00")))
    assert site.query(sources) == [("logged",), ("estimated",), ("estimated",), ("logged",)]
    site.run("verify")
    site.run("cluster set", "default", "--trust-log", "no")
    assert site.query(sources) == [("estimated",)] * 4


def test_first_reconcile_names_its_zone_and_warns_of_stamps_in_another(site, end_record):
    result = site.run("reconcile", "--timezone", "Asia/Tokyo", site.write("1", end_record(1)))
    assert "counted in Asia/Tokyo" in result.stdout
    assert "stamps are in UTC+00:00" in result.stderr and "site set --timezone" in result.stderr
    result = site.run("reconcile", site.write("2", end_record(2)))
    assert "Tokyo" not in result.stdout + result.stderr


def test_new_zone_gives_the_dates_that_a_new_database_would_have(new_site, torque_log):
    site, fresh = new_site("site"), new_site("fresh")
    site.run("reconcile", torque_log)
    site.run("site set", "--timezone", "Pacific/Auckland")
    fresh.run("reconcile", "--timezone", "Pacific/Auckland", torque_log)
    assert site.query("SELECT * FROM runs ORDER BY 1") == fresh.query(
        "SELECT * FROM runs ORDER BY 1")
    zone = json.loads(site.run("site show", "--format", "json").stdout)[0]
    assert (zone["setting"], zone["value"]) == ("timezone", "Pacific/Auckland") and zone["set_by"]
    assert "unknown time zone" in site.run("site set", "--timezone", "Mars", status=1).stderr
    site.run("verify")


@pytest.mark.parametrize("zone, date", [("Asia/Tokyo", "2024-04-02"),
                                        ("America/Denver", "2024-04-01")])
def test_new_zone_moves_no_run_into_or_out_of_a_closed_month(billed, end_record, zone, date):
    billed.run("reconcile", billed.write("april", end_record(4, start=MARCH_31_2300 + 1800)
                                         + end_record(5, start=MARCH_31_2300 + 20 * 3600)))
    billed.run("site set", "--timezone", zone)
    assert billed.query("SELECT end_date FROM runs WHERE job_id IN ('2.oak', '4.oak', '5.oak') "
                        "ORDER BY job_id") == [("2024-03-31",), ("2024-04-01",), (date,)]
    assert invoices(billed) == [("2024-03", "closed", 200), ("2024-04", "open", 200)]
    billed.run("verify")


def test_one_config_file_names_several_clusters(site, end_record):
    for number, name in enumerate(["oak", "elm", "ash.new"]):
        site.write(f"{name}/log", end_record(number))
    config = site.write("conf", "cluster = oak\nlogs = oak\n[cluster.elm]\nlogs = elm\n"
                                "[cluster.ash.new]\nlogs = ash.new\n")
    runs = "SELECT cluster, job_id FROM runs ORDER BY 2"
    site.run("reconcile", "--config", config, "--cluster", "elm", cwd=site.folder)
    assert site.query(runs) == [("elm", "1.oak")]
    assert "Runs added: 2\n" in site.run("reconcile", "--config", config, cwd=site.folder).stdout
    assert site.query(runs) == [("oak", "0.oak"), ("elm", "1.oak"), ("ash.new", "2.oak")]
    config.write_text("[cluster.elm]\ndb = x\n")
    assert "'cluster.elm.db'" in site.run("reconcile", "--config", config, status=1).stderr


def test_a_repeated_setting_is_blamed_on_where_it_stands(site, end_record):
    log, config = site.write("log", end_record()), site.write("conf", "cluster = a\ncluster = b\n")
    assert f"{config}: cluster is set more than once" in site.run(
        "reconcile", "--config", config, log, status=2).stderr
    assert "--cluster is given more than once" in site.run(
        "reconcile", "--config", config, "--cluster=a", "--cluster=b", log, status=2).stderr
    site.run("reconcile", "--config", config, "--cluster=a", log)


def test_first_reconcile_makes_the_databases_folder(site, end_record):
    site.db = site.folder / "jobmeter/jobmeter.db"
    site.run("reconcile", site.write("log", end_record()))
    assert len(site.figures()) == 1


@pytest.mark.parametrize("words", ["rate --help", "help rate", "rate -h"])
def test_help_of_a_group_lists_its_commands(site, words):
    result = subprocess.run([site.program, *words.split()], capture_output=True, text=True)
    assert result.returncode == 0
    assert "rate set" in result.stdout and "payer set" not in result.stdout


@pytest.mark.parametrize("command", ["jobs", "cluster list"])
def test_full_output_is_named_as_such(site, pbs_log, command):
    site.run("reconcile", pbs_log)
    with open("/dev/full", "w") as full:
        process = site.start(command, "--format=json", stdout=full, stderr=subprocess.PIPE,
                             text=True)
    assert "No space left on device" in process.communicate()[1] and process.returncode == 1
