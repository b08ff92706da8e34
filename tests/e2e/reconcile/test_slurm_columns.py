"""Telling which column of sacct's output is which."""

import pytest
from slurm_rows import COLUMNS, START, export, job

XDMOD = ("7|7|elm|main|birds|owls|300|wren|2001|{0}09:00:00|{0}09:00:00|{0}10:00:00|{0}11:00:00|"
         "01:00:00|0:0|COMPLETED|1|8|8|16Gn|{1}02:00:00|g1|a|b\n")


def test_sacct_format_takes_what_sacct_does(site):
    columns = ["JobID", "User", "Account", "Start", "End", "AllocCPUS", "JobName"]
    path = site.write("sacct.txt", export(job(), columns=columns, header=False))
    assert "--sacct-format" in site.run("reconcile", path, status=1).stderr
    result = site.run("reconcile", path, "--sacct-format", "job,user,sys", status=1)
    assert "'sys' is SystemComment or SystemCPU" in result.stderr
    site.run("reconcile", "--strict", path, "--cluster", "elm", "--sacct-format",
             "job,us,acc,sta,end,alloc,jobn%-30")
    assert site.query("SELECT account, core_s, job_name FROM runs") == [("birds", 7200, "demo")]


@pytest.mark.parametrize("delimiter", "|,;")
def test_every_text_may_hold_the_delimiter(site, figures_of, delimiter):
    texts = {name: delimiter.join("abc") for name in ("Constraints", "JobName", "WCKey", "WorkDir")}
    one = job(NodeList="a[1,3],b", NNodes=3, AllocCPUS=3, **texts)
    columns = ["Constraints", *COLUMNS[:12], "WCKey", *COLUMNS[12:-1], "WorkDir"]
    columns.insert(10, "JobName")
    site.run("reconcile", "--strict",
             site.write("sacct.txt", export(one, columns=columns, delimiter=delimiter)))
    assert site.figures() == figures_of(site.write("clean", export(one, delimiter="|0f|")))
    assert site.query("SELECT job_name, flags FROM runs") == [(texts["JobName"], "")]


def test_a_row_with_two_readings_is_flagged_or_rejected(site):
    columns = "JobID Start End AllocCPUS JobName User NodeList WorkDir".split()
    text = export(job(1, WorkDir="n2|/x"), job(2, WorkDir="None assigned|/x"), columns=columns,
                  steps=False)
    result = site.run("reconcile", site.write("sacct.txt", text))
    assert site.query("SELECT job_id, flags LIKE '%suspect%' FROM runs") == [("1", 1)]
    assert "sacct.txt:3:1: a user's text may have taken the place" in result.stderr


@pytest.mark.parametrize("tres, gpus", [
    ("cpu=8,node=1|cpu=8,gres/gpu=1,node=1|", 1), ("gpu:2|cpu=8,node=1|", 2),
    ("|cpu=8,node=1|", 0), ("", None)])
def test_the_columns_of_older_xdmod_releases(site, tres, gpus):
    text = XDMOD.format("2024-03-04T", tres)
    site.run("reconcile", "--strict", "--timezone", "America/Denver", site.write("log", text))
    assert site.query("SELECT user, account, start_time, gpu_count, job_name FROM runs") == [
        ("wren", "birds", START, gpus, "a|b")]


@pytest.mark.parametrize("end, provenance", [
    ("2024-03-04T12:00:00+0100", 0), ("2024-03-04T11:00:00Z", 0), ("2024-03-04T04:00:00", 1)])
def test_only_a_time_without_an_offset_depends_on_the_zone(site, end, provenance):
    text = export(job(End=end), columns="JobID User End ElapsedRaw AllocCPUS".split())
    site.run("reconcile", "--strict", "--timezone", "America/Denver", site.write("log", text))
    assert site.query("SELECT start_time, provenance FROM run") == [(START, provenance)]


def test_a_heterogeneous_job_that_is_logged_without_billing_has_what_it_asked_for(site):
    tres = {"AllocTRES": "cpu=2,node=1", "ReqTRES": "billing=5,cpu=2,node=1"}
    text = export(job(1, JobID="1+0", **tres), job(2, **tres), columns=[*COLUMNS, "ReqTRES"])
    site.run("reconcile", site.write("sacct.txt", text))
    assert site.query("SELECT job_id, json_extract(resources_requested, '$.billing') FROM runs "
                      "ORDER BY 1") == [("1+0", "5"), ("2", None)]
