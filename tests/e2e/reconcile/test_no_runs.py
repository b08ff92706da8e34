"""A file that gives no run and no rejected line says why, once."""

import pytest
from slurm_rows import export, job

PENDING = job(2, State="PENDING", Start="Unknown", End="Unknown", NodeList="None assigned")


@pytest.mark.parametrize("text, cause", [
    ("", "it is empty"),
    (export(), "only a header"),
    (export(PENDING, steps=False), "pending or never started: 1"),
    (export(PENDING, steps=False).rstrip(), "pending or never started: 1"),
    (export(job(2, State="RUNNING", End="Unknown")), "still running: 1"),
    (export(job("2.batch"), job("2.0"), steps=False), "steps without their job's row: 2"),
    (export(PENDING, job(3, Cluster="ash"), steps=False), "rows of other clusters: 1"),
    ('{"jobs": [], "errors": [{"description": "Nothing found"}]}', "list of jobs is empty"),
])
def test_an_export(site, text, cause):
    site.run("reconcile", site.write("logs/first", export(job())), "--cluster", "elm")
    site.write("logs/second", text)
    first, again = (site.run("reconcile", "--strict", site.folder / "logs", "--cluster", "elm")
                    for _ in range(2))
    assert first.stderr.count("second: it gives no run") == 1 and cause in first.stderr
    assert "no run" not in again.stderr


def test_a_header_that_names_no_cluster(site):
    assert "only a header" in site.run("reconcile", site.write("sacct.txt", export())).stderr


def test_a_pbs_log_says_so_if_it_was_named(site):
    queued = "03/04/2024 09:00:00;Q;1.oak;queue=main\n"
    path = site.write("named", queued)
    assert "it tells of no job's end" in site.run("reconcile", path).stderr
    assert site.run("reconcile", site.write("named", queued * 2)).stderr == ""
    assert site.run("reconcile", site.write("logs/20240304", queued).parent).stderr == ""
