"""What a job's steps say of its CPU time."""

import pytest
from slurm_rows import COLUMNS, export, job

ZERO = "00:00:00"


def step(name, cpu, **fields):
    return job(f"1.{name}", User="", TotalCPU=cpu, **fields)


SCRIPT = step("batch", "00:10:00")
UNHEARD = {"ExitCode": "", "State": "CANCELLED"}


@pytest.mark.parametrize("total, fields, steps, expected, cause", [
    ("00:10:00", {}, [SCRIPT, step("extern", ZERO)], (600, 0, 0), ""),
    ("00:10:00", {}, [], (600, None, 0), ""),
    (ZERO, {}, [], (None, None, 0), "no steps"),
    (ZERO, {}, [step("batch", ZERO)], (None, 0, 0), "JobAcctGatherType"),
    ("00:10:00", {}, [SCRIPT, step(0, ZERO)], (None, 1, 0), "TRESUsageInTot"),
    ("00:10:00", {}, [SCRIPT, step(0, ZERO, ElapsedRaw=0)], (600, 1, 0), ""),
    ("00:10:00", {}, [step("batch", "00:10:00", TRESUsageInTot="cpu=00:09:00"),
                      step(0, ZERO, TRESUsageInTot="cpu=01:00:00,mem=9G"),
                      step(1, ZERO, TRESUsageInTot="cpu=00:00:00")], (4200, 2, 0), ""),
    ("00:10:00", {}, [SCRIPT, step(0, ZERO, TRESUsageInTot="energy=0")], (None, 1, 0), "srun"),
    ("00:10:00", {}, [SCRIPT, step(0, ZERO, **UNHEARD)], (None, 1, 0), "never reported"),
    ("00:10:00", {}, [SCRIPT, step(0, ZERO, State="RUNNING")], (None, 1, 0), "never reported"),
    (ZERO, {"State": "NODE_FAIL"}, [step("batch", ZERO, **UNHEARD)], (None, 0, 0), "never"),
    (ZERO, {"State": "REQUEUED"}, [step("batch", ZERO, **UNHEARD)], (0, 0, 1), ""),
])
def test_cpu_time_is_believed_as_far_as_the_steps_bear_it_out(site, total, fields, steps, expected,
                                                              cause):
    text = export(job(TotalCPU=total, **fields), *steps, job(2), job("2.batch"), steps=False,
                  columns=["TRESUsageInTot", *COLUMNS])
    warning = site.run("reconcile", "--strict", site.write("sacct.txt", text)).stderr
    assert site.query("SELECT logged_cput_s, launched_steps, launch_failed FROM run "
                      "WHERE job_id = '1'") == [expected]
    assert cause in warning and bool(cause) == bool(warning)
