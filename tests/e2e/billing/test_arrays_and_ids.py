"""`jobmeter job` on arrays, heterogeneous jobs, ids that several jobs share, and suspended jobs."""

import time

import pytest
from billing_site import HOUR
from slurm_rows import COLUMNS, START, export, job


def read(site, *jobs, columns=COLUMNS):
    site.log_count += 1
    site.run("reconcile", site.write(f"sacct{site.log_count}.txt", export(*jobs, columns=columns)))


def page(site, *words):
    return " ".join(site.run("job", *words).stdout.split())


def task(index, seconds, **fields):
    return job(f"50_{index}", JobIDRaw=50 + index, End=START + seconds, ElapsedRaw=seconds,
               TotalCPU="00:00:10", **fields)


def test_cancelled_and_timed_out_tasks_are_no_successes(site):
    read(site, *(task(i, HOUR, NodeList="n2") for i in range(5)),
         *(task(i, 30, State="CANCELLED by 7") for i in range(5, 12)),
         task(12, 4000, State="TIMEOUT"))
    site.run("rate set --from 2024 --core-hour 1")
    text = page(site, "50")
    for part in ("Array 50 (demo), user wren",
                 "13 that started: 7 cancelled, 5 completed, 1 timeout",
                 "Ran 2024-03-04 10:00:00 to 2024-03-04 11:06:40", "Cost 12.34 USD",
                 "task that went wrong node ending walltime 50_12 n1 timeout",
                 "No task took much longer than the usual 01:00:00"):
        assert part in text
    assert "suspect the hardware" not in text
    assert "`jobmeter job 50` shows all" in page(site, "50_3")


def test_a_heterogeneous_job_is_its_parts_and_no_array(site):
    read(site, job("60+0", JobIDRaw=60), job("60+1", JobIDRaw=61))
    text = page(site, "60")
    assert "Job 60+0 (demo)" in text and "Job 60+1 (demo)" in text and "task" not in text


def test_jobs_that_share_an_id_are_kept_apart_and_their_clusters_named(site):
    read(site, task(1, HOUR), task(2, HOUR), job(50, START + 400 * 86400, JobName="later"),
         {**task(1, HOUR), "Cluster": "ash", "User": "lark"})
    text = page(site, "50")
    assert text.count("Array 50") == 2 and "2 that started" in text and "1 that started" in text
    assert "user lark, account birds, partition main, QOS normal, cluster ash" in text
    assert text.index("cluster elm") < text.index("Job 50 (later)")
    assert site.run("jobs").stdout.split("\n")[0].split()[-1] == "cluster"


@pytest.mark.parametrize("fields, request_", [
    ({"NNodes": 2, "NodeList": "n[1-2]"}, "`--nodes=2 --ntasks=6 --cpus-per-task=1 --mem=2G`"),
    ({}, "`--nodes=1 --ntasks=1 --cpus-per-task=3 --mem=4G` "
         "and no `--mem-per-cpu`; for MPI, swap")])
def test_slurms_advice_keeps_an_mpi_jobs_ranks_and_every_jobs_memory(site, fields, request_):
    read(site, job(AllocCPUS=64, AllocTRES="cpu=64,mem=4G", **fields))
    for host in ["n1", "n2"][:fields.get("NNodes", 1)]:
        site.record({"job_id": "1", "user": "wren", "opened_ms": START * 1000,
                     "closed_ms": (START + HOUR) * 1000}, 10_000, host)
    site.run("reconcile --records", site.write("records/a.jsonl", "".join(site.records)).parent)
    assert request_ in page(site, "1")


def running(site):
    (row,) = site.json("jobs --running")
    return row["suspended"], round(row["walltime_s"] / HOUR, 1)


def test_slurms_suspended_time_is_neither_running_nor_cost(site):
    now = int(time.time())

    def state(name, elapsed_h, suspended):
        read(site, job(start=now - 9 * HOUR, End="Unknown", State=name, Suspended=suspended,
                       ElapsedRaw=elapsed_h * HOUR, Timelimit="04:00:00"),
             columns=["Suspended", *COLUMNS])

    state("RUNNING", 0, "00:00:00")
    site.run("rate set --from 2024 --charge SU=cores*floor(hours)")
    assert "no end was read, and its time limit has run out" in page(site, "1")
    state("SUSPENDED", 1, "02:00:00")
    assert running(site) == (1, 1)
    for part in ("Outcome suspended", "Time 01:00:00 of the 04:00:00", "Suspended 08:00:0",
                 "Cost 2.00 SU so far", "The logs were last read at"):
        assert part in page(site, "1")
    state("RUNNING", 3, "06:00:00")
    assert running(site) == (0, 3) and "6.00 SU so far" in page(site, "1")


def test_pbs_records_of_suspension_and_extension_keep_a_job_running(site):
    now = int(time.time()) // HOUR * HOUR

    def log(hours_ago, kind, text=""):
        stamp = time.strftime("%m/%d/%Y %H:%M:%S", time.gmtime(now - hours_ago * HOUR))
        site.lines.append(f"{stamp};{kind};1.oak;{text}\n")
        site.reconcile()

    facts = f"user=wren group=owls queue=main start={now - 9 * HOUR} exec_host=n1/0"
    log(9, "S", facts + " Resource_List.walltime=02:00:00")
    assert site.json("jobs --running") == []
    log(8, "z", "resources_used.walltime=01:00:00")
    assert running(site) == (1, 1)
    log(5, "r")
    assert site.json("jobs --running") == []
    log(4, "a", 'Account_Name="x" Resource_List.walltime=20:00:00')
    assert running(site)[0] == 0 and 6 <= running(site)[1] <= 7
    assert "of the 20:00:00 asked for" in page(site, "1")
    log(0, "E", f"{facts} end={now} Exit_status=0 resources_used.walltime=06:00:00")
    assert site.sql("SELECT count(*) FROM event") == [["0"]]


def test_a_job_past_its_limit_runs_as_long_as_its_nodes_tell_of_it(site):
    start = time.strftime("%Y-%m-%d %H", time.gmtime(time.time() - 9 * HOUR))
    started = site.job(start, kind="S", job_id="1.oak", extra="Resource_List.walltime=02:00:00")
    site.record({**started, "closed_ms": int(time.time()) * 1000}, 60, closed_by="running")
    site.reconcile()
    assert running(site)[0] == 0 and "Its nodes' latest totals are of" in page(site, "1")
