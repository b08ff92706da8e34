"""One set of jobs, fed through any mix of exports, gives each job once, or stops a close.

JOBMETER_SEEDS=500 tries more mixes than CI does.
"""

import os
import random
import subprocess
import time

import pytest
from sacct_rig import DAY_S, NOW, Sacct, date
from slurm_rows import COLUMNS, export, job

DAYS = 4
FIRST_MIDNIGHT = (NOW // DAY_S - DAYS - 1) * DAY_S
LAST_MIDNIGHT = FIRST_MIDNIGHT + DAYS * DAY_S
HOUR_S = 3600


def invent_jobs(draw):
    rows = []

    def run(ids, submit, wait_s, length_s, **fields):
        start = submit + wait_s
        rows.append(job(start=start, **{
            **ids, "Submit": submit, "Eligible": submit,
            "End": start + length_s, "ElapsedRaw": length_s,
            "Timelimit": f"{length_s // 60 + 1}:00", **fields}))
        return start + length_s

    for raw in range(100, 130):
        ids = {"JobID": draw.choice([raw, raw, f"7_{raw}", f"8+{raw}"]), "JobIDRaw": raw,
               "User": draw.choice(["wren", "lark"])}
        submit = FIRST_MIDNIGHT + draw.randrange(DAY_S)
        kind = draw.choice(["plain", "long", "held", "requeued", "suspended", "scrontab"])
        if kind == "requeued":
            for _ in range(draw.randint(1, 2)):
                submit = run(ids, submit, draw.randint(0, 200), draw.randint(1, 12 * HOUR_S),
                             State="REQUEUED")
        if kind == "scrontab":
            for _ in range(5):
                submit = run(ids, submit, -submit % HOUR_S + draw.choice([0, 0, 11]), 300,
                             JobName=kind, Eligible=submit + -submit % HOUR_S)
            continue
        length_s = draw.randint(1, 2 * DAY_S if kind == "long" else 12 * HOUR_S)
        run(ids, submit, draw.choice([0, 5, HOUR_S, -submit % DAY_S // 2]), length_s,
            **{"held": {"Eligible": "Unknown"},
               "suspended": {"ElapsedRaw": length_s - length_s // 3}}.get(kind, {}))
    return rows


def window_of(rows, begin, end, truncate, taken_at):
    """What sacct prints at that time. A job's suspension is the first part of its run."""
    for row in rows:
        if row["Start"] >= min(end, taken_at) or row["End"] <= begin:
            continue
        if row["End"] > taken_at:
            row = {**row, "State": "RUNNING"}
        if truncate:
            start, stop = max(row["Start"], begin), min(row["End"], end)
            resumed = row["End"] - row["ElapsedRaw"]
            yield {**row, "Start": start, "End": stop,
                   "ElapsedRaw": max(stop - max(start, resumed), 0)}
        else:
            yield {**row, "End": "Unknown"} if row["State"] == "RUNNING" else row


def in_zone(row, offset_s):
    if offset_s is None:
        return row
    return {**row, **{name: time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime(row[name] + offset_s))
                      for name in ("Submit", "Eligible", "Start", "End") if row[name] != "Unknown"}}


def saved_series(draw, rows):
    """Exports that cover all the days between them, unless one is cut. And whether none is."""
    step_s = draw.choice([DAY_S, 2 * DAY_S, DAYS * DAY_S])
    truncate, is_nightly = draw.random() < 0.5, draw.random() < 0.5
    offset_s = draw.choice([None, 0, 0, HOUR_S, -7 * HOUR_S, 19800])
    columns = [name for name in ["Eligible", *COLUMNS]
               if name != "JobIDRaw" or draw.random() < 0.7]
    texts = [export(*(in_zone(row, offset_s) for row in window_of(
        rows, begin, begin + step_s, truncate, begin + step_s if is_nightly else NOW)),
        columns=columns) for begin in range(FIRST_MIDNIGHT, LAST_MIDNIGHT, step_s)]
    if draw.random() < 0.2:
        victim = draw.randrange(len(texts))
        lines = texts[victim].splitlines(keepends=True)
        kept = draw.randrange(1, len(lines) + 1)
        texts[victim] = "".join(lines[:kept]) + "".join(lines[kept:])[:30]
        return texts, False
    return texts, True


def billed(rows, but=None):
    return sorted((str(row["JobID"]), row["User"], 2 * row["ElapsedRaw"]) for row in rows
                  if row["JobName"] != but)


def assert_each_once_or_no_close(site, rows, is_all_there):
    """In a wrong zone, only a scrontab job's runs may be beyond telling apart."""
    site.run("verify")
    runs = "SELECT job_id, user, core_s FROM runs"
    held_back = "flags LIKE '%unsettled%'"
    for job_id, core_s in site.query("SELECT job_id, sum(core_s) FROM runs WHERE job_name = 'demo' "
                                     f"AND NOT {held_back} GROUP BY 1"):
        assert core_s <= sum(one[2] for one in billed(rows) if one[0] == job_id), job_id
    if is_all_there:
        assert sorted(site.query(runs + " WHERE job_name = 'demo'")) == billed(rows, but="scrontab")
    copy = site.folder / f"copy-{len(list(site.folder.iterdir()))}.db"
    site.run("backup", copy)
    closing = subprocess.run([site.program, "close", "--db", copy, "--month", date(0)[:7]],
                             env=site.environment, input="", capture_output=True, text=True)
    if closing.returncode == 0:
        assert sorted(site.query(runs + " WHERE flags = ''")) == billed(rows)
    else:
        assert "input is missing" in closing.stderr
    return closing


@pytest.mark.parametrize("seed", range(int(os.environ.get("JOBMETER_SEEDS", 8))))
def test_any_mix_gives_each_job_once_or_stops_the_close(site, seed):
    draw = random.Random(seed)
    rows, sacct = invent_jobs(draw), Sacct(site)
    series = [saved_series(draw, rows) for _ in range(draw.randint(1, 3))]
    feeds = [site.write(f"{i}-{day}.txt", text) for i, (texts, _) in enumerate(series)
             for day, text in enumerate(texts)]
    feeds += draw.sample(feeds, 1) + draw.sample(["", "cut", "empty", "lost"], draw.randint(0, 1))
    draw.shuffle(feeds)
    asking = "--sacct", "--since", date(DAYS + 1)
    for feed in feeds:
        is_asked = isinstance(feed, str)
        sacct.has(*rows, fault=feed if is_asked else None)
        site.run("reconcile", *(asking if is_asked else ["--rescan", feed]),
                 status=1 if is_asked and feed else 0)
    site.run("rate set", "--from", "2020", "--core-hour", "1", "--currency", "EUR")
    assert_each_once_or_no_close(site, rows, any(is_whole for _, is_whole in series))

    sacct.has(*rows)
    site.run("reconcile", *asking)
    closing = assert_each_once_or_no_close(site, rows, True)
    assert closing.returncode == 0 or "wrong time zone" in closing.stderr or (
        "not read whole" in closing.stderr)
