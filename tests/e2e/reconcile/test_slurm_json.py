"""Saved output of `sacct --json`."""

import gzip
import json

import pytest

RUNS = "SELECT * FROM run WHERE digest IS NOT NULL"


@pytest.fixture(scope="session")
def trial(repo_root):
    return repo_root / "tests/data/trials/slurm22-trial"


@pytest.fixture
def document(trial):
    return json.loads((trial / "slurm26-sacct.json").read_text())


def facts(site):
    """All that was stored of each run, except where it came from."""
    names = [row[1] for row in site.query("PRAGMA table_info(run)")]
    kept = [f'"{name}"' for name in names if name not in ("id", "source_id", "line")]
    return set(site.query(RUNS.replace("*", ", ".join(kept))))


@pytest.mark.parametrize("name, parsable, count", [
    ("sacct.json", "recommended.txt", 8), ("slurm26-sacct.json", "slurm26-recommended.txt", 3)])
def test_it_gives_the_same_runs_as_the_parsable_export(new_site, trial, name, parsable, count):
    one, other = new_site("json"), new_site("parsable")
    assert one.run("reconcile", "--strict", trial / name).stderr == ""
    other.run("reconcile", trial / parsable)
    assert len(facts(one)) == count
    assert facts(one) <= facts(other)


@pytest.mark.parametrize("save", [
    lambda document: json.dumps(document).encode(),
    lambda document: gzip.compress(json.dumps(document, sort_keys=True, indent=1).encode()),
    lambda document: ("\ufeff" + json.dumps(document, indent=2).replace("\n", "\r\n")).encode(),
    lambda document: "\n".join(json.dumps({"jobs": [job]}) for job in document["jobs"]).encode(),
])
def test_it_is_read_however_it_was_saved(new_site, figures_of, trial, document, save):
    piped, named = new_site("piped"), new_site("named")
    piped.run("reconcile", "--strict", "-", input=save(document), text=False)
    named.run("reconcile", "--strict", named.write("jobs", save(document)))
    assert piped.figures() == named.figures() == figures_of(trial / "slurm26-sacct.json")


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_one_line_may_be_longer_than_a_logs(site, document, pack):
    for job in document["jobs"]:
        job["script"] = "x" * 6 * 2**20
    site.run("reconcile", "--strict", "-", input=pack(json.dumps(document).encode()), text=False)
    assert site.query("SELECT count(*) FROM runs") == [(3,)]


def test_the_members_of_slurm_23_02(site, document):
    job = document["jobs"][0]
    job["state"]["current"] = "FAILED"
    job["exit_code"] = {"status": "SUCCESS", "return_code": 0}  # Whatever the script returned.
    job["array"].update(job_id=6, task_id={"set": True, "infinite": False, "number": 0})
    job["time"].update(limit={"set": False, "infinite": True, "number": 0}, eligible=2**32 - 1)
    for step, name in zip(job["steps"], ["batch", "0"]):
        step.update(state="COMPLETED", step={"id": {"job_id": 7, "step_id": name}})
    site.run("reconcile", "--strict", site.write("jobs", json.dumps({"jobs": [job]})))
    assert site.query("SELECT job_id, job_id_raw, exit_status, requested_walltime_s, "
                      "eligible_time, logged_cput_s, launched_steps FROM run") == [
        ("6_0", "7", None, None, None, 3, 1)]


def test_a_step_that_logs_zero_counts_with_what_was_polled(site, document):
    step = document["jobs"][0]["steps"][1]
    step["time"].update({name: {"seconds": 0, "microseconds": 0} for name in ("total", "user")})
    step["tres"]["requested"]["total"][0]["count"] = 60_000
    site.run("reconcile", site.write("jobs", json.dumps(document)))
    assert site.query("SELECT logged_cput_s FROM runs WHERE job_id = '7'") == [(62,)]


def test_a_name_forges_nothing(site, document, end_record):
    name = "x\n" + end_record() + '9|9|g26v2|root|"},{"job_id":9'
    document["jobs"][0]["name"] = name
    site.run("reconcile", "--strict", site.write("jobs", json.dumps(document)))
    assert site.query("SELECT job_name, flags FROM runs WHERE job_id <> '11'") == [(name, "")]


def test_a_long_first_job_still_names_the_cluster(site, document):
    document["jobs"][0]["steps"] *= 100
    site.run("reconcile", site.write("jobs", json.dumps(document, indent=2)))
    assert site.query("SELECT DISTINCT cluster FROM runs") == [("g26v2",)]


def test_a_file_that_is_cut_short_is_not_whole_until_it_is_mended(site, document):
    text = json.dumps(document, indent=2)
    cut = text[:text.rindex('"steps"')]
    assert "JSON is cut short" in site.run("reconcile", site.write("jobs", cut), status=1).stderr
    assert site.query("SELECT count(*) FROM runs") == [(2,)]
    assert site.query("SELECT count(trouble) FROM source") == [(1,)]
    site.run("reconcile", "--strict", site.write("jobs", text))
    assert site.query("SELECT count(*) FROM runs") == [(3,)]
    assert site.query("SELECT count(trouble) FROM source") == [(0,)]
    assert "cut short" in site.run("reconcile", "-", input=cut, status=1).stderr


@pytest.mark.parametrize("text, cause", [
    ('{"jobs": [], "errors": [{"description": "Connection refused"}]}', "Connection refused"),
    ('{"jobs": [{"job_id": 1,, }]}', "line 1, column 24: the JSON is damaged"),
    ('{"jobs": [{"job_id": 1, "job_state": "RUNNING"}]}', "not from sacct --json"),
])
def test_what_is_wrong_with_it_is_named(site, trial, text, cause):
    site.run("reconcile", trial / "sacct.json")
    assert cause in site.run("reconcile", "--strict", site.write("jobs", text), status=1).stderr


def test_rewrite_refuses_it(site, trial):
    site.run("reconcile", trial / "sacct.json")
    result = site.run("rewrite", trial / "sacct.json", status=1)
    assert result.stdout == "" and "--parsable2" in result.stderr
