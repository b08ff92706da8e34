"""No figure is invented: estimates, energy, accelerators, and what `job` says of them."""

import pytest
from billing_site import HOUR
from slurm_rows import COLUMNS, START, export, job, node_record

TWO_NODES = {"NNodes": 2, "NodeList": "n[1-2]", "AllocCPUS": 128, "AllocTRES": "cpu=128,node=2"}
HALF = "2-15:30:00"
WITH_ENERGY = [*COLUMNS[:-1], "ConsumedEnergyRaw", "JobName"]


def with_srun(one):
    return export(one) + export({**one, "JobID": "1.0", "JobIDRaw": "1.0", "User": ""},
                                header=False, steps=False)


def said(site, words):
    return " ".join(site.run(words).stdout.split())


def cpu_figures(site):
    return site.sql("SELECT diagnosis, cput_s, cput_source FROM runs ORDER BY job_id")


@pytest.mark.parametrize("form, fields, expected", [
    (with_srun, {**TWO_NODES, "TotalCPU": HALF}, "ok 228600 logged"),
    (lambda one: export(one, steps=False), {**TWO_NODES, "TotalCPU": HALF}, "ok 228600 logged"),
    (export, {**TWO_NODES, "TotalCPU": HALF}, "first_node_only 228600 logged"),
    (with_srun, {**TWO_NODES, "TotalCPU": "00:12.100"}, "near_zero 12 logged"),
    (export, {**TWO_NODES, "TotalCPU": "00:12.100"}, "launcher_only 460800 estimated"),
    (export, {**TWO_NODES, "TotalCPU": "00:12.100", "State": "TIMEOUT"},
     "launcher_only 460800 estimated"),
    (export, {**TWO_NODES, "TotalCPU": "00:12.100", "State": "CANCELLED"},
     "launcher_only 12 logged"),
    (lambda one: export(one, steps=False), {**TWO_NODES, "TotalCPU": "00:12.100"},
     "launcher_only 12 logged"),
    (export, {"TotalCPU": "00:12.100"}, "near_zero 12 logged"),
    (export, {"TotalCPU": "00:12.100", "State": "CANCELLED by 2001"}, "near_zero 12 logged"),
    (export, {"TotalCPU": "00:00.001", "State": "NODE_FAIL"}, "zero 0 logged"),
    (export, {"TotalCPU": "900-00:00:00"}, "impossible"),
])
def test_only_a_run_that_went_round_srun_is_estimated(site, form, fields, expected):
    site.run("reconcile", site.write("sacct", form(job(**fields))))
    assert " ".join(*cpu_figures(site)).strip() == expected
    assert ("most likely" in said(site, "job 1")) == expected.endswith("estimated")
    site.run("verify")


def make_it_the_last_releases(site):
    site.sql("""UPDATE run SET launched_steps = NULL;
        UPDATE setting SET value = 2 WHERE name = 'derivation_version'""", writing=True)


def test_an_invented_estimate_of_a_closed_month_is_withdrawn_on_upgrade(site):
    site.run("reconcile", site.write("sacct", with_srun(job(**TWO_NODES, TotalCPU=HALF))))
    site.sql("""UPDATE figure SET diagnosis = 'first_node_only', cput_s = 457200,
        cput_source = 'estimated', estimate_basis = 'first_node', estimate_basis_runs = 0,
        estimate_low_s = 228600, estimate_high_s = 460800""", writing=True)
    site.run("rate set --from 2024 --cpu-hour 1 --bill-estimates")
    site.run("close --month 2024-03 --yes")
    (site.folder / "sacct").unlink()
    make_it_the_last_releases(site)
    site.run("jobs")
    assert cpu_figures(site) == [["ok", "228600", "logged"]]
    assert site.totals() == {"birds": "127.00"}
    assert site.totals("2024-04") == {}
    site.run("accept --upgrade --reason", "the estimate was wrong")
    assert site.totals("2024-04") == {"birds": "-63.50"}
    site.run("verify")


def test_a_frozen_estimate_loses_only_what_its_cores_could_not_do(site):
    for _ in range(2):
        site.job(hosts="n1/0-3+n2/0-3", cput=0)
    site.job(hosts="n1/0-3+n2/0-3", cput=4 * HOUR)
    site.reconcile()
    site.run("rate set --from 2024 --core-hour 1")
    site.run("close --month 2024-03 --yes")
    site.sql("UPDATE figure SET cput_s = iif(run_id = 1, 9000, 30000), estimate_high_s = 40000",
             writing=True)
    make_it_the_last_releases(site)
    site.run("jobs")
    assert site.sql("SELECT diagnosis, cput_s, estimate_high_s FROM runs ORDER BY job_id") == [
        ["launcher_only", "9000", "28800"], ["launcher_only", "28800", "28800"],
        ["first_node_only", "28800", "28800"]]
    site.run("verify")


def test_no_estimate_is_above_what_the_cores_could_do(site):
    site.job(hosts="n1/0-1", cput=16 * HOUR)
    site.job(hosts="n1/0-1", cput=0)
    site.job(hosts="n1/0-3+n2/0-3", cput=15_100)
    site.job(hosts="n1/0-63+n2/0", cput=66 * HOUR)
    site.reconcile()
    assert site.sql("SELECT cput_s, estimate_high_s FROM runs ORDER BY job_id") == [
        ["57600", ""], ["7200", "7200"], ["28800", "28800"], ["237600", ""]]


def test_a_nodes_energy_is_not_each_of_its_jobs(site):
    jobs = [job(number, ConsumedEnergyRaw=1_800_000) for number in range(1, 9)]
    site.run("reconcile", site.write("sacct", export(*jobs, columns=WITH_ENERGY)))
    site.run("rate set --from 2024 --kwh 1")
    assert site.sql("SELECT DISTINCT energy_j, logged_energy_j FROM runs") == [["", "1800000.0"]]
    assert site.json("report")[0]["energy_kwh"] is None
    assert site.totals().get("birds", "0.00") == "0.00"
    assert ("Energy unknown; the log has 1.8 MJ for its whole nodes, with any other jobs there"
            in said(site, "job 1"))
    site.run("cluster set elm --energy-resource ConsumedEnergyRaw:J")
    assert site.totals() == {"birds": "4.00"}


@pytest.mark.parametrize("records_first", [True, False])
def test_a_job_that_held_all_of_its_node_has_its_energy(site, records_first):
    jobs = [job(1), job(2, NodeList="n2"), job(3, NodeList="n3", End=START + 2 * HOUR)]
    log = [site.write("sacct", export(*({**one, "ConsumedEnergyRaw": 900} for one in jobs),
                                      columns=WITH_ENERGY))]
    spool = site.write("r.jsonl", "".join(node_record(number, host=f"n{number}", node_slots=slots)
                                          for number, slots in [(1, 2), (2, 4), (3, 2)]))
    records = ["--cluster", "elm", "--scheduler", "slurm", "--records", spool]
    for arguments in [records, log] if records_first else [log, records]:
        site.run("reconcile", *arguments)
    assert site.sql("SELECT energy_j, energy_sharing FROM runs ORDER BY job_id") == [
        ["900.0", "exclusive"], ["", ""], ["", ""]]
    assert "which the job had to itself" in said(site, "job 1")
    site.run("verify")


def test_accelerators_in_chunks_or_vnodes_are_not_zero_gpus(site):
    for extra in ("Resource_List.select=1:ncpus=1+1:ncpus=1:naccelerators=2",
                  "exec_vnode=(n1:ncpus=1:naccelerators=0:ngpus=0)+(n1:ncpus=1:naccelerators=1)",
                  "exec_vnode=(n1:ncpus=1:naccelerators=0)",
                  "exec_vnode=(n1:ncpus=1:naccelerators=1:ngpus=2)"):
        site.job(extra=extra)
    site.reconcile()
    assert site.sql("SELECT ifnull(gpu_count, '?') FROM runs ORDER BY job_id") == [
        ["?"], ["?"], ["0"], ["2"]]


def test_rate_set_tells_of_parts_of_gpus_where_they_bear_on_the_rate(site):
    site.run("reconcile", site.write("sacct", export(
        job(1, AllocTRES="cpu=2,gres/gpu=1,gres/gpu:a100=1", Partition="whole"),
        job(2, AllocTRES="cpu=2,gres/shard:a100=2", Partition="shared"),
        job(3, AllocTRES="cpu=2,gres/mps=50", Partition="shared"),
        job(4, AllocTRES="cpu=2,gres/gpu=1,gres/gpu:a100_1g.10gb=1", Partition="sliced"))))

    def warned_of(*options):
        warnings = site.run("rate set --from 2024 --dry-run", *options).stderr
        return [word for word in ("gres/shard", "gres/mps", "MIG") if word in warnings]

    assert warned_of("--gpu-hour", 1) == ["gres/shard", "gres/mps", "MIG"]
    assert warned_of("--core-hour", 1) == warned_of("--gpu-hour", 1, "--queue", "whole") == []
    assert warned_of("--queue", "sliced", "--charge", "SU = gpus * hours") == ["MIG"]
    assert warned_of("--charge", 'SU = (gpus + resource."gres/mps" / 100) * hours'
                     ' * if(gpu_type == "a100", 7, 1)') == ["gres/shard"]


def test_what_is_odd_or_was_not_judged_is_not_called_fine(site):
    site.run("reconcile", site.write("sacct", export(
        job(1, TotalCPU="3-18:00:00"), job(2, TotalCPU="02:01:00"),
        job(3, State="FAILED", ExitCode="0:53"),
        job(4, AllocTRES="cpu=2,mem=500G,node=1"))))
    assert "45.0 times what the job's 2 cores could do" in said(site, "job 1")
    assert "figure is plausible" in said(site, "job 2")
    assert "Slurm's code 0:53: most likely its output file could not" in said(site, "job 3")
    assert "Memory not judged" in said(site, "report waste")
    assert "Memory" not in said(site, "report waste --of cores")
