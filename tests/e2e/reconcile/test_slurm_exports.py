"""Saved output of sacct, and jobcomp files."""

import csv
import gzip
import json
import random
from collections import defaultdict

import pytest
from slurm_rows import COLUMNS, START, export, job, node_record

DENVER = ("--timezone", "America/Denver")


@pytest.fixture(scope="session")
def trial(repo_root):
    return repo_root / "tests/data/trials/slurm22-trial"


@pytest.fixture
def read(site):
    """Reconciles one export, and gives these columns of its runs."""
    def reconcile(text, columns, *arguments):
        site.run("reconcile", "--strict", site.write("sacct.txt", text), *arguments)
        return site.query(f"SELECT {columns} FROM runs ORDER BY start_time, job_id")
    return reconcile


def test_a_real_export_gives_each_run_once_with_slurms_cpu_time(site, trial):
    site.run("reconcile", "--strict", trial / "recommended.txt")
    expected = defaultdict(list)
    for row in csv.DictReader(trial.with_suffix(".truth.tsv").open(), delimiter="\t"):
        never_ran = row["state"].startswith("CANCELLED") and row["true_cpu_s"] == "0.00"
        if never_ran or row["state"] in ("RUNNING", "PENDING") or not (
                row["true_cpu_s"] or row["job_id"] == "8"):
            continue
        logged_s = int(float(row["slurm_totalcpu_s"]) + 0.5)
        is_unknown = row["scenario"] == "gather_none" or row["job_id"] == "32"  # It has no step.
        expected[row["job_id"], row["job_id_raw"]].append(None if is_unknown else logged_s)
    found = defaultdict(list)
    for job_id, raw, logged_s in site.query("SELECT job_id, job_id_raw, logged_cput_s FROM runs "
                                            "WHERE flags <> 'suspect' ORDER BY start_time"):
        found[job_id, raw].append(logged_s)
    assert found == expected
    assert site.query("SELECT job_id FROM runs WHERE flags = 'suspect'") == [("900",)]
    assert site.query("SELECT job_id, ended_by, outcome, walltime_s, core_s, gpu_count FROM runs "
                      "WHERE job_id IN ('15', '24', '30', '33', '39') ORDER BY start_time") == [
        ("15", "R", "requeued", 5, 5, 0), ("15", "E", "completed", 8, 8, 0),
        ("24", "E", "completed", 10, 10, 0), ("30", "E", "completed", 4, 8, 2),
        ("33", "E", "completed", 10, 14, 0), ("39", "E", "node_failure", 9, 18, 0),
        ("39", "E", "completed", 4, 8, 0)]
    assert site.query("SELECT job_name FROM runs WHERE job_id IN ('26', '27') ORDER BY job_id") == [
        ("pipe|in|name",), ("line\nbreak `q` é",)]


def test_every_form_of_the_same_jobs_gives_the_same_runs_in_any_order(new_site, trial):
    files = sorted(set(trial.iterdir()) - {trial / "default-parsable2.txt"})
    results = []
    for seed in range(3):
        site = new_site(str(seed))
        for file in random.Random(seed).sample(files, len(files)):
            site.run("reconcile", *DENVER, file)
        site.run("verify")
        results.append(site.figures())
    assert results[0] == results[1] == results[2]
    assert site.query("SELECT cluster, count(*), sum(flags LIKE '%conflict%') FROM runs "
                      "GROUP BY 1") == [("g26v2", 13, 0), ("trial", 51, 0)]


@pytest.mark.parametrize("name", ["xdmod.txt", "jobcomp.txt"])
def test_forms_without_cpu_time_are_billed_by_cores_and_not_estimated(site, trial, name):
    result = site.run("reconcile", *DENVER, trial / name)
    assert result.stderr.count("CPU time is unknown") == 1
    assert site.query("SELECT count(*), count(cput_s) FROM runs") == [(50, 0)]
    assert site.query("SELECT start_time, core_s FROM runs WHERE job_id = '5'") == [
        (1798302001, 14)]


def test_an_export_without_steps_has_no_cpu_time_to_believe(read):
    text = export(job(TotalCPU="00:00:00"), steps=False)
    assert read(text, "logged_cput_s, cput_s, core_s") == [(None, None, 7200)]


@pytest.mark.parametrize("text, cause", [
    ("JobID|JobName|State\n1|a|COMPLETED\n", "lacks User"),
    ("JobID           JobName  Partition\n------------ ---------- ----\n", "--parsable2"),
    ('"JobID","User"\n"1","wren"\n', "it has quotes"),
    ('{\n  "meta": {}, "nodes": []}\n', "no list of jobs"),
])
def test_a_form_that_cannot_be_billed_is_refused_with_the_right_command(site, text, cause):
    result = site.run("reconcile", site.write("sacct.txt", text), status=1)
    assert cause in result.stderr and "sacct --allusers --duplicates" in result.stderr
    assert "--local --state=R,S --starttime=FROM --endtime=TO" in result.stderr
    assert site.run("cluster list", "--format", "json").stdout.split() in (["[]"], ["[", "]"])


@pytest.mark.parametrize("change", [
    lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    lambda text: text.replace("\n", "|\n"),
    lambda text: text.replace("|", ";"),
    lambda text: text.replace("|", "\t"),
    lambda text: text + "\n" + text,
    lambda text: gzip.compress(text.encode()),
    lambda _: export(job(1), job(2), columns=COLUMNS[::-1]),
])
def test_untidy_copies_give_the_same_runs(site, figures_of, change):
    text = export(job(1), job(2))
    changed = site.write("changed", change(text))
    site.run("reconcile", "--strict", "-", input=changed.read_bytes(), text=False)
    assert site.figures() == figures_of(site.write("clean.txt", text))
    site.run("reconcile", "--strict", changed)
    assert site.query("SELECT count(*), max(flags) FROM runs") == [(2, "")]


def test_sacct_format_names_the_columns_of_an_export_without_a_header(site, read):
    text = export(job(), header=False)
    site.run("reconcile", site.write("sacct.txt", text), status=1)
    assert read(text, "cluster, cput_s", "--sacct-format", ",".join(COLUMNS)) == [("elm", 5400)]


@pytest.mark.parametrize("fields, column, value", [
    ({"Timelimit": "UNLIMITED"}, "requested_walltime_s", None),
    ({"Timelimit": "Partition_Limit"}, "requested_walltime_s", None),
    ({"Timelimit": "2-00:00:00"}, "requested_walltime_s", 172800),
    ({"AllocTRES": "", "ReqMem": "0c"}, "memory_bytes", None),
    ({"AllocTRES": "", "ReqMem": "4000Mc"}, "memory_bytes", 8000 << 20),
    ({"AllocTRES": "", "ReqMem": "4000Mn", "NodeList": "n[1-3]"}, "memory_bytes", 12000 << 20),
    ({"AllocTRES": "", "ReqMem": "3G"}, "memory_bytes", 3 << 30),
    ({"AllocTRES": "cpu=2,gres/gpu:a100=2"}, "gpu_count || gpu_type", "2a100"),
    ({"AllocTRES": "cpu=2,gres/gpu:a100=2,gres/gpu=2"}, "gpu_count", 2),
    ({"AllocTRES": "", "ReqMem": "2147485648Mn"}, "memory_bytes", 4000 << 20),
    ({"AllocTRES": "", "ReqMem": "2.00Pn"}, "memory_bytes", None),
    ({"AllocTRES": "", "ReqMem": "9223372036854777808Mn"}, "memory_bytes", None),
    ({"NodeList": "n[08-09],g3", "AllocCPUS": 6}, "hosts", "n08*2+n09*2+g3*2"),
    ({"ConsumedEnergyRaw": 0}, "energy_j", None),
    ({"ConsumedEnergyRaw": 900}, "logged_energy_j", 900.0),
    ({"State": "OUT_OF_MEMORY", "ExitCode": "0:125"}, "outcome", "out_of_memory"),
    ({"State": "CANCELLED by 7"}, "outcome", "cancelled"),
])
def test_values(read, fields, column, value):
    columns = ["ReqMem", "ConsumedEnergyRaw", *COLUMNS]
    assert read(export(job(**fields), columns=columns), column) == [(value,)]


@pytest.mark.parametrize("fields, gpus, requested", [
    ({"AllocGRES": "7696487:2"}, (2, None), {"gres/gpu": "2"}),
    ({"AllocGRES": "mic:4,gpu:2080ti:2,gpu:k80"}, (3, "2080ti,k80"), {"gres/gpu": "3"}),
    ({"AllocGRES": "", "ReqGRES": "gpu:2"}, (2, None), {}),
    ({"ReqGRES": "PER_NODE:gpu:v100:3"}, (6, "v100"), {"gres/gpu:v100": "6"}),
    ({"ReqGRES": "PER_JOB:gpu:4 PER_TASK:gpu:1"}, (4, None), {}),
    ({"ReqGRES": "PER_TASK:gpu:1"}, (None, None), {}),
    ({"ReqGRES": "PER_SOCKET:mic:1"}, (0, None), {}),
    ({"ReqGRES": "PER_NODE:mps:50"}, (0, None), {"gres/mps": "100"}),
    ({"AllocTRES": "cpu=2,gres/shard:a40=3"}, (0, "a40"), {"gres/shard": "3"}),
    ({"AllocTRES": "cpu=2,gres/mps=1K"}, (0, None), {"gres/mps": "1024"}),
    ({"AllocTRES": "cpu=2,gres/gpu:1g.10gb=1,gres/gpu=1,gres/gpumem=10G"}, (1, "1g.10gb"),
     {"gres/gpu:1g.10gb": "1"}),
])
def test_gpus_and_shares_of_them(read, fields, gpus, requested):
    text = export(job(NodeList="n[1-2]", NNodes=2, **fields), columns=list({**job(), **fields}))
    ((count, kind, resources),) = read(text, "gpu_count, gpu_type, resources_requested")
    assert (count, kind or None) == gpus
    assert requested.items() <= json.loads(resources).items()


def test_jobcomp_may_have_several_lists_of_gres(read, trial):
    record = (trial / "jobcomp.txt").read_text("latin-1").splitlines()[1].replace(
        "Tres=cpu=2,mem=200M,node=2,billing=2", "Gres=PER_JOB:mic:1 PER_NODE:gpu:3")
    assert read(record.replace("WcKey=", "WcKey=a") + "\n", "gpu_count, account, cluster") == [
        (6, "chem", "trial")]


def test_jobs_that_never_ran_are_no_runs(read):
    never = {"State": "CANCELLED", "NodeList": "None assigned", "ElapsedRaw": 0}
    assert read(export(job(1, Start="None", **never), job(2, End=START, **never), job(3)),
                "job_id") == [("3",)]


def test_a_wrapped_id_is_another_job(site, read):
    assert len(read(export(job(), job(start=START + 10**7)), "run_key")) == 2
    assert site.run("job", "1").stdout.count("Run 1 of 1") == 2


def test_local_times_in_the_repeated_hour_follow_the_runs_length(read):
    times = {"Submit": "2024-11-03T00:00:00", "Start": "2024-11-03T01:30:00",
             "End": "2024-11-03T01:40:00"}
    text = export(job(1, **times, ElapsedRaw=600), job(2, **times, ElapsedRaw=4200))
    assert read(text, "end_time - start_time", *DENVER) == [(600,), (4200,)]


def test_a_later_export_may_change_the_state_but_not_the_cores(read):
    read(export(job(State="CANCELLED by 7")), "flags")
    assert read(export(job(State="CANCELLED", ExitCode="0:15")), "flags, exit_status") == [
        ("", 271)]
    assert read(export(job(AllocCPUS=64)), "flags") == [("conflict,unsettled",)]


@pytest.mark.parametrize("fields, cause", [
    ({"TotalCPU": "1h"}, "TotalCPU is not a duration"),
    ({"NodeList": "n[1-999999999]"}, "NodeList"),
    ({"State": "node_fail"}, "State is not as Slurm writes it"),
    ({"End": 10**12}, "End is not a time"),
    ({"JobName": "x" * 2**21}, "longer than 1 MiB"),
])
def test_a_bad_row_is_rejected_and_the_rest_is_read(site, fields, cause):
    result = site.run("reconcile", site.write("sacct.txt", export(job(1, **fields), job(2))))
    assert cause in result.stderr
    assert site.query("SELECT job_id FROM runs") == [("2",)]


def test_records_match_by_the_raw_id_and_stand_against_a_higher_logged_figure(site, read):
    records = site.write("records/n1/day.jsonl", node_record(17, cpu_s=100))
    text = export(job("16_1", JobIDRaw=17))
    assert read(text, "job_id, cput_s, cput_source", "--records", records) == [
        ("16_1", 100, "measured")]
    page = site.run("job", "17").stdout
    assert page == site.run("job", "16_1").stdout
    assert "partition main, QOS normal" in page and "measurement stands" in " ".join(page.split())


def test_job_speaks_slurms_words_and_rewrite_corrects_totalcpu(site, read):
    records = site.write("records/n1/day.jsonl", node_record(cpu_s=90000))
    text = export(job(TotalCPU="00:00.010", AllocCPUS=32), job(2))
    read(text, "job_id", "--records", records)
    (run,) = json.loads(site.run("job", "1", "--format", "json").stdout)
    assert "TotalCPU" in run["explanation"] and "srun" in run["explanation"]
    assert site.run("rewrite", site.folder / "sacct.txt").stdout == text.replace(
        "00:00.010", "1-01:00:00", 1)


def test_node_records_that_came_first_join_the_exports_cluster(site, read):
    site.run("reconcile", "--records", site.write("records/n1/day.jsonl", node_record()))
    assert read(export(job()), "cluster, ended_by, cput_s") == [("elm", "E", 7000)]


def test_pbs_logs_find_their_cluster_among_slurm_ones(site, end_record):
    site.run("reconcile", site.write("first", end_record(1)), "--cluster", "oak")
    site.write("logs/20240304", end_record(2))
    site.write("logs/sacct.txt", export(job(1), job(2, Cluster="ash")))
    for _ in range(2):
        site.run("reconcile", "--config", site.write("conf", "cluster = oak"), site.folder / "logs")
    site.run("reconcile", site.write("last", end_record(3)))
    assert site.query("SELECT cluster, count(*) FROM runs GROUP BY 1") == [
        ("ash", 1), ("elm", 1), ("oak", 3)]
    result = site.run("reconcile", site.write("more", export(job(5))), "--cluster", "oak", status=2)
    assert "the cluster 'oak' is one of pbs" in result.stderr


def test_a_named_cluster_takes_its_own_rows_and_is_remembered(site, read):
    both = site.write("both", export(job(1), job(2, Cluster="ash")))
    assert "'elm' were left out" in site.run("reconcile", both, "--cluster", "ash").stderr
    read(export(job(3)), "job_id", "--cluster", "mine")
    assert read(export(job(4)), "cluster, job_id") == [("ash", "2"), ("mine", "3"), ("mine", "4")]


def test_a_forged_row_of_another_cluster_is_suspect_too(read):
    forged = export(job(9, Cluster="ash"), header=False, steps=False).rstrip()
    assert read(export(job(1, JobName="x\n" + forged)), "job_id, flags") == [
        ("1", ""), ("9", "suspect")]


def test_advice_names_slurms_options_and_distrusts_one_tasks_memory(site, read):
    wasteful = job(AllocCPUS=16, TotalCPU="01:00:00", Timelimit="3-00:00:00", MaxRSS="1G",
                   AllocTRES="cpu=16,mem=64G")
    read(export(wasteful, columns=["MaxRSS", *COLUMNS]), "job_id")
    text = " ".join(site.run("job", "1").stdout.split())
    assert "`--nodes=1 --ntasks=1 --cpus-per-task=1 --mem=64G --time=02:00:00`" in text
    assert "1.0 GiB in its largest task" in text and "of memory but" not in text


def test_what_a_cancel_hid_from_slurm_is_not_blamed_on_the_script(site, read):
    records = site.write("records/n1/day.jsonl", node_record(cpu_s=60))
    read(export(job(State="CANCELLED", TotalCPU="00:00:10")), "job_id", "--records", records)
    assert "since its last poll" in " ".join(site.run("job", "1").stdout.split())


def test_nuls_in_the_first_line_lose_no_row(site, read, trial):
    text = "\0\0".join((trial / "xdmod.txt").read_text().splitlines()[:2]) + "\n"
    assert len(read(text, "job_id")) == 2
    assert site.run("rewrite", site.folder / "sacct.txt").stdout == text
