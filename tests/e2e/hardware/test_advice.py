"""Advice ends in one request, and what was not judged is not called fine."""

import re

import pytest
from simulated_cluster import HOUR, SimulatedCluster

GIB = 1 << 30
USEC = HOUR * 10**6
SERIAL = {"cpu_usec": USEC}


@pytest.fixture
def answer(build_dir, tmp_path):
    def of_job(fields, nodes, cput=0, **options):
        cluster = SimulatedCluster(build_dir, tmp_path)
        cluster.job(nodes, **options)
        cluster.lines[-1] = cluster.lines[-1].replace(" end=", f" {fields} end=").replace(
            "cput=0", f"cput={cput}")
        cluster.reconcile()
        return {**cluster.json("job", "1")[0], "text": cluster.text("job", "1")}
    return of_job


def pbs(select, vnodes="(n1:ncpus=8)", more=""):
    return f"exec_vnode={vnodes} Resource_List.select={select} {more}"


def memory(gib, source="cgroup"):
    return {"peak_memory_bytes": int(gib * GIB), "peak_memory_source": source}


def gpus(*busy):
    return {"gpus": ",".join(map(str, range(len(busy)))), "gpu_busy_usec": int(sum(busy) * USEC),
            "each_gpu": [{"gpu": str(i), "busy_usec": int(one * USEC)}
                         for i, one in enumerate(busy)]}


GPU_JOB = pbs("1:ncpus=8:mpiprocs=8:ngpus=2:mem=4gb:gpu_type=a100", "(n1:ncpus=8:ngpus=2)",
              "Resource_List.mem=4gb")
TWO_NODES = "(n1:ncpus=8)+(n2:ncpus=8)"


@pytest.mark.parametrize("fields, nodes, options, finding, request_", [
    (pbs("1:ncpus=8:mem=120gb", more="Resource_List.mem=120gb"), {"n1": {**SERIAL, **memory(2)}},
     {}, "as a serial program .* 120.0 GiB", "select=1:ncpus=1:mem=3gb"),
    (GPU_JOB, {"n1": {}}, {"exit_status": -27}, "ran out of memory at 4.0 GiB",
     "select=1:ncpus=8:mpiprocs=8:ngpus=2:mem=8gb:gpu_type=a100"),
    (GPU_JOB, {"n1": {**gpus(0, 0), **SERIAL}}, {}, "held 2 GPUs",
     "select=1:ncpus=1:mpiprocs=1:mem=4gb"),
    (GPU_JOB, {"n1": gpus(1, 0)}, {}, "on 1 of them",
     "select=1:ncpus=8:mpiprocs=8:ngpus=1:mem=4gb:gpu_type=a100"),
    (pbs("8:ncpus=1:mem=2gb"), {"n1": {"cpu_usec": 2 * USEC}}, {}, "kept 2.0 busy",
     "select=2:ncpus=1:mem=8gb"),
    (pbs("1:ncpus=8:big=true+1:ncpus=8:ompthreads=8", TWO_NODES), {"n1": SERIAL, "n2": SERIAL}, {},
     "held 16 cores but kept 2.0", "select=1:ncpus=1:big=true+1:ncpus=1:ompthreads=1"),
    (pbs("2:ncpus=8", TWO_NODES), {"n1": SERIAL, "n2": {"cpu_usec": 0}}, {},
     r"1 of them \(n2\).*serial", "select=1:ncpus=1"),
    (pbs("1:ncpus=8:mem=4gb:vmem=6gb", more="Resource_List.mem=4gb"), {"n1": {}},
     {"exit_status": -26}, "ran out", "select=1:ncpus=8:mem=8gb:vmem=12gb"),
    (pbs("1:ncpus=8:tag=$(x)"), {"n1": SERIAL}, {}, "serial", "'select=1:ncpus=1:tag=$(x)'"),
    (pbs("1:ncpus=8", more="Resource_List.cput=08:00:00 Resource_List.walltime=01:05:00"),
     {"n1": {}}, {"exit_status": -28}, "limit on CPU time of 08:00:00", "cput=16:00:00"),
    (pbs("1:ncpus=8"), {"n1": {"cpu_usec": 12 * USEC}}, {"exit_status": -25}, "more cores",
     "select=1:ncpus=12"),
    ("Resource_List.cput=08:00:00", {"n1": {}}, {"exit_status": -12}, "CPU time", "cput=16:00:00"),
    ("", {"n1": SERIAL}, {}, "1.0 busy on average, as a serial", "nodes=1:ppn=1"),
    ("", {"n1": None}, {"cput": HOUR}, "as a serial program", "nodes=1:ppn=1"),
    ("", {"n1": {"cpu_usec": 0}, "n2": {"cpu_usec": 0}}, {}, "kept 0.0 busy", "nodes=2:ppn=1"),
    ("Resource_List.nodes=2:ppn=8:ib#shared", {"n1": {}, "n2": {"cpu_usec": 0}}, {}, "1 of them",
     "'nodes=1:ppn=8:ib#shared'"),
    ("Resource_List.nodes=1:ppn=8:gpus=2:exclusive_process:fat Resource_List.pmem=1gb",
     {"n1": {**gpus(0, 0), **SERIAL}}, {}, "do without", "nodes=1:ppn=1:fat -l pmem=8gb"),
    ("Resource_List.mem=64gb Resource_List.walltime=72:00:00", {"n1": memory(2)}, {},
     "64.0 GiB .* 2.0 GiB .* needed 01:00:00", "mem=3gb -l walltime=02:00:00"),
    ("Resource_List.mem=4gb", {"n1": {}}, {"exit_status": -10}, "ran out", "mem=8gb"),
    ("Resource_List.mem=4gb", {"n1": memory(3.99)}, {"exit_status": 137}, "memory full", "mem=8gb"),
    ("Resource_List.mem=4gb", {"n1": memory(4)}, {"exit_status": 265}, "memory full", "mem=8gb"),
    ("Resource_List.mem=4gb resources_used.mem=8gb", {"n1": {}}, {}, "asked for 4.0", "mem=10gb"),
    ("Resource_List.walltime=01:00:00", {"n1": {}}, {"exit_status": -11}, "at its limit of 01:00",
     "walltime=02:00:00"),
])
def test_one_request_follows_all_findings_and_keeps_the_rest(answer, fields, nodes, options,
                                                             finding, request_):
    run = answer(fields, nodes, **options)
    assert re.search(finding, run["advice"])
    assert re.findall("`(.*?)`", run["advice"]) == ["-l " + request_]
    assert "nothing to change" not in run["explanation"]


def test_there_are_three_findings_at_most_and_the_request_follows_only_those(answer):
    run = answer(GPU_JOB.replace("4gb", "64gb") + " Resource_List.walltime=72:00:00",
                 {"n1": {**memory(1), **gpus(0, 0), **SERIAL, "cpu_mhz": 400, "min_mhz": 800}})
    assert run["text"].count("\n  - ") == 4 and "mem=64gb`" in run["advice"]


@pytest.mark.parametrize("status, words", [(-28, "its limit on CPU time"), (-25, "more cores")])
def test_pbs_names_the_limit_that_ended_a_job(answer, status, words):
    run = answer(pbs("1:ncpus=8"), {"n1": {}}, exit_status=status)
    assert words in re.search("Outcome.*", run["text"]).group()


FOUR_NODES = dict.fromkeys(["n1", "n2", "n3", "n4"])


@pytest.mark.parametrize("fields, nodes, options, said", [
    ("", FOUR_NODES, {"cput": 2 * HOUR + 80 * HOUR // 2, "cores": 32},
     "kept only 42.0 of its 128 cores busy, but that cannot be judged"),
    ("", FOUR_NODES, {"cput": HOUR, "cores": 32}, "first node alone|only the launcher|cannot be"),
    (GPU_JOB, {"n1": {"gpus": "0,1"}}, {"cput": 8 * HOUR}, "GPUs was not measured"),
    ("", {"n1": SERIAL, "n2": {"cpu_usec": 0, "gaps": ["no_ssh_route"]}}, {}, "missed"),
    ("", {"n1": None}, {"cput": 0}, "either it was idle"),
    ("Resource_List.mem=64gb", {"n1": memory(2), "n2": {}}, {"cput": 16 * HOUR}, "true need"),
    ("Resource_List.mem=4gb", {"n1": memory(2)}, {"cput": 8 * HOUR, "exit_status": 137}, "allow.$"),
    ("", {"n1": {}}, {"cput": 8 * HOUR}, "so there is nothing to change"),
])
def test_without_advice_only_a_job_that_was_judged_is_called_fine(answer, fields, nodes, options,
                                                                  said):
    run = answer(fields, nodes, **options)
    assert run["advice"] == "" and re.search(said, run["explanation"])
    assert ("nothing to change" in run["explanation"]) == ("nothing to change" in said)
