"""What slurmdbd once told, it may have purged since."""

from slurm_rows import job
from test_sacct import DAY_S, NOW, Sacct, date, job_ids


def test_forgetting_sacct_needs_yes_and_then_asks_from_the_same_first_day(site):
    Sacct(site).has(job(1, NOW - 9 * DAY_S), job(2, NOW - 2 * DAY_S), job(3, NOW - DAY_S))
    site.run("reconcile", "--sacct", "--since", date(3))
    refusal = site.run("forget", "--file", "sacct", status=1).stderr
    assert "2 runs cannot be read again, as slurmdbd may have purged" in refusal
    assert job_ids(site) == [2, 3]
    site.run("forget", "--file", "sacct", "--yes")
    assert job_ids(site) == []
    site.run("reconcile", "--sacct")
    assert job_ids(site) == [2, 3]
