"""`compare`, with a stand-in Slurm."""

import pytest
from slurm_accounts import Slurm
from slurm_rows import job

MARCH, APRIL, HOUR = 1709251200, 1711929600, 3600


def ran(number, start, hours, cores=10, **fields):
    return job(number, start, **{
        "Account": "physics", "End": start + hours * HOUR, "ElapsedRaw": hours * HOUR,
        "Eligible": start, "AllocCPUS": cores, "AllocTRES": f"cpu={cores},node=1", **fields})


@pytest.fixture
def slurm(site):
    """sreport has 100 core hours of physics, which are all of one job."""
    slurm = Slurm(site)
    slurm.jobs = [ran(1, MARCH + 5 * HOUR, 10)]
    slurm.read(*slurm.jobs)
    return slurm


def compare(slurm, physics_h, more_jobs=(), biology_h=0):
    slurm.change(sacct=slurm.jobs + list(more_jobs), sreport=[
        {"Account": account, "Login": user, "Used": int(hours * HOUR)} for account, user, hours in [
            ("root", "", physics_h + biology_h), (" science", "", physics_h + biology_h),
            ("  physics", "", physics_h), ("   physics", "wren", 1), ("  biology", "", biology_h)]])
    return {row.pop("account"): {name: value for name, value in row.items() if value}
            for row in slurm.site.json("compare --month 2024-03")}


def test_accounts_that_agree_have_no_cause(slurm):
    assert compare(slurm, 100) == {"physics": {"core_hours": 100, "sreport_core_hours": 100}}
    assert slurm.site.run("compare --month 2024-03").stdout.splitlines()[-1].split()[:4] == [
        "total", "100.00", "100.00", "0.00"]


def test_each_difference_has_its_cause(slurm):
    edges = [ran(2, MARCH - 3 * HOUR, 4), ran(3, APRIL - HOUR, 9)]
    slurm.read(*edges, ran(6, MARCH, 1))
    more = [ran(4, MARCH, 2), ran(5, APRIL - 5 * HOUR, 1, End="Unknown", ElapsedRaw=0),
            ran(6, MARCH, 1, cores=13), ran(7, MARCH, 1, NodeList="None assigned")]
    figures = compare(slurm, 100 + 20 + 20 + 13 + 2, edges + more)["physics"]
    assert figures.pop("causes") == (
        "-20.00 h of jobs that cross the month's start or end; "
        "+20.00 h of jobs that jobmeter lacks (4); "
        "+3.00 h of jobs that sacct gives otherwise, or not at all (6); "
        "+2.00 h that no job or reservation explains")
    assert figures == {"core_hours": 150, "sreport_core_hours": 155, "difference": 5,
                       "month_edges": -20, "missing_jobs": 20, "differing_jobs": 3,
                       "unexplained": 2}


def test_idle_reservations_are_spread_as_slurm_does(slurm):
    # Slurm takes the two small jobs' time off the whole of it, but no more than all of an hour.
    inside = [ran(number, MARCH + HOUR, 1, cores=1, ReservationId=9) for number in (2, 3)]
    slurm.read(*inside)
    slurm.change(reservation=[{"ID": 9, "Start": MARCH - HOUR, "End": MARCH + 4 * HOUR,
                               "TRES": "cpu=100", "Associations": "4,7"}])
    rows = compare(slurm, 252, inside, biology_h=150)
    assert [(row["idle_reservations"], row.get("unexplained")) for row in rows.values()] == [
        (150, None)] * 2


def test_sreports_own_faults_are_named(slurm):
    held = ran(2, MARCH, 3, Eligible="Unknown")
    resized = [ran(3, MARCH, 1, cores=20, State="RESIZING"),
               ran(3, MARCH, 2, Submit=MARCH + HOUR, Eligible=MARCH + HOUR)]
    slurm.read(held, *resized)
    figures = compare(slurm, 100 + 20 + 20, [held, *resized])["physics"]
    del figures["causes"]
    assert figures == {"core_hours": 160, "sreport_core_hours": 140, "difference": -20,
                       "held_jobs": -30, "resized_jobs": 10}


def test_a_purged_job_is_no_difference(slurm):
    slurm.jobs = []
    assert "causes" not in compare(slurm, 100)["physics"]


@pytest.mark.parametrize("fault", ["empty", "cut"])
def test_a_short_report_is_not_taken_for_no_use(slurm, fault):
    compare(slurm, 100)
    slurm.change(faults={"sreport": fault})
    assert "sreport: " in slurm.site.run("compare --month 2024-03", status=1).stderr
    slurm.change(faults={"sreport": "header"})
    assert "the report is empty" in slurm.site.run("compare --month 2024-03").stderr
