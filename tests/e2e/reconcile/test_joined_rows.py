"""Rows of several exports that tell of one run: slices, copies in another zone, and look-alikes."""

import itertools
import subprocess
import time

import pytest
from slurm_rows import COLUMNS, START, export, job

HOUR_S = 3600
DAY_S = 24 * HOUR_S
MIDNIGHT = START + 14 * HOUR_S
LONG_START = START + 17
LONG_END = MIDNIGHT + DAY_S + 5000
LONG_S = LONG_END - LONG_START
NO_RAW_IDS = [name for name in COLUMNS if name != "JobIDRaw"]


def part(begin=LONG_START, end=LONG_END, number=1, **fields):
    return job(number, LONG_START, **{"Start": begin, "End": end, "ElapsedRaw": end - begin,
                                      "Timelimit": "3-00:00:00", **fields})


def local(row, offset_s=0):
    return {**row, **{name: time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime(row[name] + offset_s))
                      for name in ("Submit", "Start", "End") if row[name] != "Unknown"}}


def by_scrontab(hours, late_s=0):
    """An hourly job is submitted again as it ends."""
    def start(hour):
        return START + hour * (HOUR_S + late_s)
    return [job(1, start(hour), Submit=start(hour - 1) + 300, End=start(hour) + 300, ElapsedRaw=300)
            for hour in hours]


@pytest.fixture
def runs_from(new_site):
    """The runs that these exports give, which must be the same in either order and read again."""
    names = itertools.count()

    def read(*texts):
        results = []
        for order in (texts, texts[::-1]):
            site = read.site = new_site(str(next(names)))
            files = [site.write(f"export{i}", text if isinstance(text, str) else export(*text))
                     for i, text in enumerate(order)]
            for file in files:
                site.run("reconcile", file)
            results.append(site.figures())
        site.run("reconcile", "--rescan", *files)
        site.run("verify")
        assert results[0] == results[1] == site.figures()
        assert site.query("SELECT * FROM running") == []
        return site.query("SELECT start_time, walltime_s, flags FROM runs ORDER BY 1")
    return read


FIRST, MIDDLE, LAST = part(end=MIDNIGHT), part(MIDNIGHT, MIDNIGHT + DAY_S), part(MIDNIGHT + DAY_S)
WHILE_RUNNING = part(End="Unknown", State="RUNNING")


@pytest.mark.parametrize("rows", [
    [FIRST, MIDDLE, LAST],
    [FIRST, part(), LAST],
    [{**FIRST, "State": "RUNNING"}, {**MIDDLE, "State": "RUNNING"}, LAST],
    [part(end=MIDNIGHT - 1), part(MIDNIGHT)],
    [part(end=MIDNIGHT + HOUR_S), part(MIDNIGHT - HOUR_S)],
    [WHILE_RUNNING, FIRST, part(MIDNIGHT)],
    [local(FIRST, HOUR_S), local(part(MIDNIGHT), HOUR_S), part()],
    [local(FIRST, -7 * HOUR_S), part(MIDNIGHT)],
    [local(part(end=MIDNIGHT + 25), HOUR_S), local(part(MIDNIGHT + 25), HOUR_S), part()],
    [local(part(), 19800), part()],
    [local(WHILE_RUNNING, 9 * HOUR_S), part()],
    [local(part(), HOUR_S), local(part())],
], ids=["days", "slices and the whole", "cut while running", "to 23:59:59", "overlapping windows",
        "seen running", "slices in another zone", "slices in two zones", "cut at any second",
        "half an hour's zone", "running in another zone", "two local times"])
def test_they_make_one_whole_run(runs_from, rows):
    assert runs_from(*([row] for row in rows)) == [(LONG_START, LONG_S, "")]


def test_slices_leave_out_the_time_that_each_was_suspended(runs_from):
    assert runs_from([{**FIRST, "ElapsedRaw": 100}], [{**MIDDLE, "ElapsedRaw": 0}], [LAST]) == [
        (LONG_START, 5100, "")]


@pytest.mark.parametrize("other", [LAST, local(part(), HOUR_S), WHILE_RUNNING])
def test_an_export_without_raw_ids_is_joined_to_one_with_them(runs_from, other):
    task = {"JobID": "16_1", "JobIDRaw": 17}
    assert runs_from([{**part(), **task}], export({**other, **task}, columns=NO_RAW_IDS)) == [
        (LONG_START, LONG_S, "")]


@pytest.mark.parametrize("rows, flags", [
    ([FIRST, LAST], "unsettled"),
    ([WHILE_RUNNING, LAST], "unsettled"),
    ([part(), part(LONG_START + 77, User="lark")], "unsettled"),
    ([part(), part(AllocCPUS=1)], "conflict,unsettled"),
], ids=["a day is missing", "its first days are missing", "two owners", "two sizes"])
def test_what_cannot_be_settled_is_one_run_that_is_held_and_stops_a_close(runs_from, rows, flags):
    assert runs_from(*([row] for row in rows)) == [(LONG_START, LONG_S, flags)]
    site = runs_from.site
    site.run("rate set", "--from", "2024", "--core-hour", "1", "--currency", "EUR")
    assert site.query("SELECT status FROM charges") == [("held",)]
    closing = "close", "--month", "2024-03"
    assert "unsettled" in site.run(*closing, status=1, stdin=subprocess.DEVNULL).stderr
    site.run("accept", "1", "--reason", "It ran throughout")
    site.run(*closing, stdin=subprocess.DEVNULL)


@pytest.mark.parametrize("first, last", [
    ({**FIRST, "State": "RUNNING"}, part(MIDNIGHT)),
    ({**FIRST, "State": "RESIZING"}, part(Submit=MIDNIGHT))])
def test_rows_without_steps_are_not_joined_to_no_cpu_time(runs_from, first, last):
    runs_from(*(export({**row, "TotalCPU": "00:00:00"}, steps=False) for row in (first, last)))
    assert runs_from.site.query("SELECT walltime_s, cput_s FROM runs") == [(LONG_S, None)]


def test_a_cut_export_stops_a_close_until_it_is_read_whole(site):
    text = export(job(1), job(2))
    site.run("reconcile", site.write("saved", text[:-200]))
    site.run("reconcile", "-", input='{"meta": {}, "jobs": [{"job_id": 1, ', status=1)
    site.run("rate set", "--from", "2024", "--core-hour", "1", "--currency", "EUR")
    closing = "close", "--month", "2024-03"
    assert "saved (its last record is cut short)" in site.run(*closing, status=1, input="").stderr
    site.run("reconcile", site.write("saved", text), "-", input=text)
    site.run(*closing, input="")


def test_a_cut_row_is_not_taken_for_the_rest_of_a_name(site):
    text = export(job(1), columns=["User", *NO_RAW_IDS[:2], *NO_RAW_IDS[3:]], steps=False)
    assert "not finished" in site.run("reconcile", site.write("saved", text + "wren|2")).stderr
    assert site.query("SELECT job_name FROM runs") == [("demo",)]


def test_slices_of_a_resized_job_lose_no_day(runs_from):
    resized = MIDNIGHT + 500
    wide, narrow = {"State": "RESIZING", "AllocCPUS": 4}, {"Submit": resized}
    runs = runs_from([part(end=MIDNIGHT, **wide), part(end=MIDNIGHT, **narrow)],
                     [part(MIDNIGHT, resized, **wide), part(MIDNIGHT, **narrow)])
    assert sum(walltime_s for _, walltime_s, _ in runs) == LONG_S
    assert runs_from.site.query("SELECT sum(core_s), max(flags LIKE '%unsettled') FROM runs") == [
        (4 * (resized - LONG_START) + 2 * (LONG_END - resized), 1)]


def test_the_missing_slice_settles_it(runs_from):
    assert runs_from([FIRST], [LAST], [MIDDLE]) == [(LONG_START, LONG_S, "")]


def test_forgetting_the_whole_row_leaves_the_slices(runs_from):
    runs_from([part(AllocCPUS=2)], [local(FIRST, HOUR_S)], [local(part(MIDNIGHT), HOUR_S)])
    runs_from.site.run("forget", "--file", runs_from.site.folder / "export2")
    assert runs_from.site.query("SELECT start_time, walltime_s FROM runs") == [
        (LONG_START + HOUR_S, LONG_S)]


def test_a_suspended_job_that_used_more_cores_than_it_held_pays_for_its_elapsed_time(runs_from):
    assert runs_from([job(ElapsedRaw=1000)]) == [(START, 1000, "")]


def test_a_requeued_jobs_runs_move_together_into_the_other_zone(runs_from):
    first = job(State="REQUEUED")
    second = job(start=START + 4000, End=START + 5000, ElapsedRaw=1000)
    assert runs_from([local(first), local(second)], [local(second, -HOUR_S)]) == [
        (START - HOUR_S, HOUR_S, ""), (START + 400, 1000, "")]


def test_a_requeue_that_starts_at_once_is_another_run(runs_from):
    assert len(runs_from([job(State="REQUEUED")], [job(start=START + HOUR_S)])) == 2


@pytest.mark.parametrize("exports", [
    [[local(row) for row in by_scrontab(range(6))]],
    [[local(row) for row in by_scrontab(range(3))], by_scrontab(range(3, 6))],
    [[local(row) for row in by_scrontab(range(5))], [local(row) for row in by_scrontab([5])]],
    [by_scrontab([hour]) for hour in range(6)],
], ids=["one file", "local and epoch", "two local files", "six epoch files"])
def test_each_run_of_a_scrontab_job_is_billed(runs_from, exports):
    assert runs_from(*exports) == [(START + hour * HOUR_S, 300, "") for hour in range(6)]


def test_a_scrontab_job_in_the_wrong_zone_is_billed_once(runs_from):
    rows = by_scrontab(range(6), late_s=7)
    assert runs_from(rows, [local(row, 2 * HOUR_S) for row in rows]) == [
        (row["Start"], 300, "") for row in rows]


def test_runs_that_rest_on_an_export_in_the_wrong_zone_stop_a_close(site):
    saved = site.write("saved", export(local(job(1), HOUR_S), local(job(2), HOUR_S)))
    site.run("reconcile", saved, site.write("one", export(job(1))))
    site.run("rate set", "--from", "2024", "--core-hour", "1", "--currency", "EUR")
    closing = "close", "--month", "2024-03"
    assert f"wrong time zone: {saved} (1 run;" in site.run(*closing, status=1, input="").stderr
    site.run("reconcile", site.write("other", export(job(2))))
    site.run(*closing, input="")
    assert site.query("SELECT sum(total_minor) FROM invoices") == [(400,)]


def test_a_single_repeat_that_may_be_a_copy_is_held(runs_from):
    first, second = by_scrontab([0, 1])
    assert runs_from([first], [local(second)]) == [
        (START, 300, ""), (START + HOUR_S, 300, "unsettled")]


def test_a_forged_row_joins_no_runs_and_changes_none(runs_from):
    forged = export(job(2, End=START + DAY_S, ElapsedRaw=DAY_S, Start=START - 5), header=False,
                    steps=False).rstrip()
    assert runs_from([job(2, State="REQUEUED"), job(2, START + 2 * HOUR_S)],
                     [job(9, START - DAY_S, JobName="x\n" + forged)]) == [
        (start, HOUR_S, "") for start in (START - DAY_S, START, START + 2 * HOUR_S)]


def test_a_piped_export_of_a_federation_gives_the_named_cluster_its_own_jobs(site):
    for rows in [job(1, Cluster="ash"), job(2)], [job(3, Cluster="ash")]:
        result = site.run("reconcile", "--cluster", "elm", "-", input=export(*rows))
        assert "'ash' were left out" in result.stderr
    assert site.query("SELECT cluster, job_id FROM runs") == [("elm", "2")]
