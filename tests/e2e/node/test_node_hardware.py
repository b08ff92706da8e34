"""Meters, frequency, placement and `check`, through jobmeter-node on a written /sys."""

import os
import re
import shutil
import struct
import time
from pathlib import Path

import pytest

import node_rig
from node_rig import wait_until

JOULE = 10**6
RANGE_UJ = 262143328850
ZONE = "sys/class/powercap/intel-rapl:0"
CPUS = sorted(os.sched_getaffinity(0))


def write(rig, name, value):
    file = rig.dir / name
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(f"{value}\n")
    return file


def set_rapl(rig, microjoules):
    write(rig, f"{ZONE}/name", "package-0")
    write(rig, f"{ZONE}/max_energy_range_uj", RANGE_UJ)
    return write(rig, f"{ZONE}/energy_uj", microjoules % RANGE_UJ)


def set_mhz(rig, mhz):
    for cpu in range(os.cpu_count()):
        for name, value in [("scaling_cur_freq", mhz), ("cpuinfo_min_freq", 1200),
                            ("base_frequency", 2400)]:
            write(rig, f"sys/devices/system/cpu/cpu{cpu}/cpufreq/{name}", value * 1000)


def make_hang(rig, file):
    """Opening a pipe that nobody writes to blocks, as a read from a wedged driver does."""
    file.unlink()
    os.mkfifo(file)
    rig.configure(deadline_factor=1)


def test_without_a_meter_there_is_no_energy_and_no_gap(rig):
    rig.idle_job("1.oak")
    rig.sample()
    record = rig.end("1.oak")
    assert not [name for name in record if "energy" in name or "meter" in name]
    assert "cpu_mhz" not in record


def test_overlapping_jobs_share_a_counter_that_wraps(rig):
    rig.configure(idle_watts=0)
    set_rapl(rig, RANGE_UJ - 100 * JOULE)
    rig.idle_job("1.oak")
    set_rapl(rig, RANGE_UJ - 50 * JOULE)
    assert rig.job("2.oak", rig.burn(0.5)).wait() == 0
    set_rapl(rig, RANGE_UJ + 950 * JOULE)
    busy = rig.end("2.oak")
    idle = rig.end("1.oak")
    assert (idle["node_energy_uj"], busy["node_energy_uj"]) == (1050 * JOULE, 1000 * JOULE)
    assert (busy["meter"], busy["meter_scope"]) == ("rapl", "cpu")
    assert idle["active_energy_uj"] < busy["active_energy_uj"] <= 1000 * JOULE
    assert abs(idle["whole_node_energy_uj"] + busy["whole_node_energy_uj"] - 1050 * JOULE) <= 1
    assert "energy_gaps" not in busy


@pytest.mark.parametrize("fault, gap", [
    (make_hang, "meter_hung"),
    (lambda _, file: file.write_text("7\n"), "meter_reset"),
    (lambda _, file: file.write_text("200000000000\n"), "meter_nonsense"),
    (lambda _, file: file.write_text("error\n"), "meter_unreadable"),
])
def test_a_faulty_meter_gives_a_gap_and_leaves_the_cpu_time_whole(rig, fault, gap):
    set_rapl(rig, 1000 * JOULE)
    rig.idle_job("1.oak")
    counter = set_rapl(rig, 1200 * JOULE)
    rig.sample()
    fault(rig, counter)
    record = rig.end("1.oak")
    assert (record["node_energy_uj"], record["energy_gaps"]) == (200 * JOULE, [gap])
    assert "gaps" not in record


def test_a_hung_meter_leaves_no_process_behind(rig):
    make_hang(rig, set_rapl(rig, 0))
    rig.sister("1.oak")
    assert rig.end("1.oak")["energy_gaps"] == ["meter_hung"]
    wait_until(lambda: node_rig.pids_in(rig.cgroup) == [rig.mom.pid], "only MOM is left")


@pytest.fixture
def bmc(rig, fake, monkeypatch):
    """Sets the reply of a fake BMC, on a node that has RAPL too."""
    monkeypatch.setenv("LD_PRELOAD", str(fake("bmc")))
    monkeypatch.setitem(node_rig.MOM_ENVIRONMENT, "LD_PRELOAD", str(fake("bmc")))
    write(rig, "sys/class/ipmi/ipmi0/dev", "")
    rig.configure(ipmi_device=rig.dir / "bmc")
    set_rapl(rig, 0)
    return (rig.dir / "bmc").write_bytes


def power_reply(watts, least=1, most=9999, mean=5000, state=0x40):
    return struct.pack("<BBHHHHIIB", 0, 0xdc, watts, least, most, mean, 0, 1000, state)


def metered_job(rig):
    rig.sample()
    rig.sister("1.oak")
    set_rapl(rig, 10 * JOULE)
    rig.sample()
    return rig.end("1.oak")


def test_a_bmcs_power_is_integrated_over_the_job(rig, bmc):
    bmc(power_reply(2578))
    began = time.monotonic()
    rig.sample()
    rig.sister("1.oak")
    time.sleep(0.5)
    rig.sample()
    bmc(power_reply(100))  # An epilogue does not wait for the BMC.
    record = rig.end("1.oak")
    assert (record["meter"], record["meter_scope"]) == ("dcmi", "node")
    assert 0.5 <= record["node_energy_uj"] / JOULE / 2578 <= time.monotonic() - began
    assert "energy_gaps" not in record


def test_what_real_bmcs_answered_is_read_as_their_tools_showed_it(rig, bmc, shared_dir):
    rig.configure(prometheus_file=rig.dir / "jobmeter.prom")
    for name, watts in [("freeipmi", 332), ("ipmitool", 2578), ("ipmitool-unindented", 167),
                        ("ipmiutil", 49)]:
        text = (shared_dir / f"sensors/dcmi/{name}.txt").read_text()
        bmc(power_reply(*map(int, re.findall(r"(\d+) [Ww]atts", text)[:4])))
        rig.sample()
        metrics = (rig.dir / "jobmeter.prom").read_text()
        assert f'jobmeter_node_power_watts{{meter="dcmi"}} {watts}.000000\n' in metrics


@pytest.mark.parametrize("reply", [b"\xc1", power_reply(0), power_reply(300, state=0),
                                   power_reply(300)[:6]],
                         ids=["unsupported", "no watts", "deactivated", "cut short"])
def test_a_bmc_without_a_true_reading_gives_way_to_rapl(rig, bmc, reply):
    bmc(reply)
    record = metered_job(rig)
    assert (record["meter"], record["node_energy_uj"]) == ("rapl", 10 * JOULE)


@pytest.fixture
def gpus(rig, fake):
    (rig.dir / "gpus").mkdir()
    rig.configure(nvml_library=shutil.copy(fake("nvml"), rig.dir / "gpus"))


def test_a_gpus_energy_goes_to_its_holder_under_either_scheduler(rig, gpus):
    write(rig, "mom/aux/1.oakgpu", "n1-gpu0\nn2-gpu1")
    write(rig, "mom/aux/2.oak.env", "CUDA_VISIBLE_DEVICES=GPU-b")
    write(rig, "sys/cray/pm_counters/energy", "5000 J 1734094386309238 us")
    for gpu in ("0", "1", "GPU-b"):
        write(rig, f"gpus/{gpu}/millijoules", 1000)
    rig.sister("1.oak")
    rig.pbs_event("begin", "2.oak")
    rig.sister("3.oak")
    write(rig, "sys/cray/pm_counters/energy", "6000 J 1734094396309238 us")
    for gpu, joules in [("0", 300), ("1", 70), ("GPU-b", 200)]:
        write(rig, f"gpus/{gpu}/millijoules", 1000 + joules * 1000)
    records = [rig.end(job_id) for job_id in ("3.oak", "2.oak", "1.oak")]
    assert [(r.get("gpus"), r.get("gpu_energy_uj"), r["active_energy_uj"]) for r in records] == [
        (None, None, 0), ("GPU-b", 200 * JOULE, 200 * JOULE), ("0", 300 * JOULE, 300 * JOULE)]


def test_a_gpu_that_pbs_cgroups_names_after_our_hook_is_metered_from_then_on(rig, gpus):
    write(rig, "mom/mom_priv/hooks/pbs_cgroups.HK", "enabled=true")
    write(rig, "gpus/GPU-b/millijoules", 1000)
    rig.pbs_event("begin", "1.oak")
    write(rig, "mom/aux/1.oak.env", "CUDA_VISIBLE_DEVICES=GPU-b")
    wait_until(lambda: "GPU-b" in (rig.state_dir / "hardware.json").read_text(), "it is read")
    write(rig, "gpus/GPU-b/millijoules", 201_000)
    record = rig.end("1.oak")
    assert (record["gpu_energy_uj"], record.get("energy_gaps")) == (200 * JOULE, None)


def test_a_gpu_is_found_by_its_minor_number_though_nvml_is_slow_and_sees_only_some(rig, gpus):
    write(rig, "mom/aux/1.oakgpu", "n1-gpu3")
    write(rig, "gpus/3/millijoules", 1000)
    write(rig, "gpus/start_ms", 700)
    rig.sister("1.oak")
    write(rig, "gpus/3/millijoules", 51_000)
    record = rig.end("1.oak")
    assert (record["gpu_energy_uj"], record.get("energy_gaps")) == (50 * JOULE, None)


def test_a_card_that_mig_has_split_gives_its_figures_to_no_job(rig, gpus):
    write(rig, "mom/aux/1.oakgpu", "n1-gpu0")
    write(rig, "gpus/0/mig", 1)
    write(rig, "gpus/0/millijoules", 1000)
    rig.sister("1.oak")
    write(rig, "gpus/0/millijoules", 701_000)
    record = rig.end("1.oak")
    assert (record.get("gpu_energy_uj"), record["energy_gaps"]) == (None, ["gpu_meter_unreadable"])


@pytest.mark.parametrize("name, peak", [("A100 MIG 1g.10gb", 512), ("A100 MIG 1c.3g.40gb", None)])
def test_a_slice_has_its_own_memory_and_nothing_else(rig, gpus, name, peak):
    write(rig, "mom/aux/1.oak.env", "CUDA_VISIBLE_DEVICES=MIG-a")
    for file, value in [("name", name), ("bytes", 512), ("percent", 90), ("millijoules", 1000)]:
        write(rig, f"gpus/MIG-a/{file}", value)
    (rig.mom_priv / "hooks/tmp").mkdir(parents=True)  # So that samples take the node for PBS's.
    rig.idle_job("1.oak")
    write(rig, "gpus/MIG-a/millijoules", 701_000)
    for _ in range(3):
        rig.sample()
    total = rig.open_jobs()["1.oak"]
    assert total.get("peak_gpu_memory_bytes") == peak
    record = rig.end("1.oak")
    assert (record["gpu_model"], record["energy_gaps"]) == (name, ["gpu_slice"])
    assert not {"gpu_energy_uj", "gpu_busy_usec", "gpu_idle_s"} & {*record, *total}


def test_a_count_that_does_not_persist_is_not_believed(rig, gpus):
    write(rig, "mom/aux/1.oakgpu", "n1-gpu0")
    for name, value in [("persistent", 0), ("millijoules", 1000), ("milliwatts", 250_000)]:
        write(rig, f"gpus/0/{name}", value)
    rig.sister("1.oak")
    write(rig, "gpus/0/millijoules", 1001)
    assert rig.end("1.oak")["energy_gaps"] == ["gpu_meter_unsampled"]


@pytest.mark.parametrize("window_ms, gaps", [(1000, None), (300_000, ["meter_averaged"])])
def test_a_power_averaged_over_longer_than_the_job_is_a_gap(rig, window_ms, gaps):
    for name, value in [("name", "power_meter"), ("power1_average", 200 * JOULE),
                        ("power1_average_interval", window_ms)]:
        write(rig, f"sys/class/hwmon/hwmon0/{name}", value)
    rig.sister("1.oak")
    rig.sample()
    record = rig.end("1.oak")
    assert (record["meter"], record.get("energy_gaps")) == ("acpi", gaps)


def test_a_cpu_without_a_tick_is_not_taken_for_slow(rig):
    set_mhz(rig, 800)
    assert rig.run("check").returncode == 2
    write(rig, "sys/devices/system/cpu/nohz_full", f"0-{os.cpu_count() - 1}")
    assert rig.run("check").returncode == 3


def test_an_old_gpu_is_metered_by_its_power(rig, gpus):
    write(rig, "mom/aux/1.oakgpu", "n1-gpu0")
    write(rig, "gpus/0/milliwatts", 250_000)
    began = time.monotonic()
    record = metered_job(rig)
    assert 0 < record["gpu_energy_uj"] <= 250 * JOULE * (time.monotonic() - began)


@pytest.mark.parametrize("fault, gap", [
    (lambda rig: make_hang(rig, rig.dir / "gpus/0/millijoules"), "gpu_meter_hung"),
    (lambda rig: write(rig, "gpus/0/millijoules", 5), "gpu_meter_reset"),
    (lambda rig: (rig.dir / "gpus/nvml.so").unlink(), "gpu_meter_unreadable"),
])
def test_a_faulty_gpu_gives_a_gap(rig, gpus, fault, gap):
    write(rig, "mom/aux/1.oakgpu", "n1-gpu0")
    write(rig, "gpus/0/millijoules", 1000)
    rig.sister("1.oak")
    fault(rig)
    record = rig.end("1.oak")
    assert (record.get("gpu_energy_uj"), record["energy_gaps"]) == (None, [gap])


def sample_and_end(rig, job_id):
    rig.sample()
    return rig.end(job_id)


def test_the_service_measures_each_jobs_own_use_of_its_gpus(rig, gpus):
    gib = 1 << 30
    held = {"whole": [0, 1], "unused": [2], "worker": [3], "neighbour": [3], "x": [4], "y": [4]}
    for gpu, percent in enumerate([100, 0, 0, 90, 90]):
        for name, value in [("percent", percent), ("bytes", (gpu + 1) * gib),
                            ("name", "Fake H100"), ("millijoules", 1000)]:
            write(rig, f"gpus/{gpu}/{name}", value)
    write(rig, "gpus/1/samples", "100 0 100 0")
    rig.configure(sample_interval_s=1)
    jobs = {}
    for job_id, numbers in held.items():
        write(rig, f"mom/aux/{job_id}gpu", "\n".join(f"n1-gpu{gpu}" for gpu in numbers))
        jobs[job_id] = rig.idle_job(job_id)
    write(rig, "gpus/3/processes", f"{jobs['worker'].pid} 80 {gib}\n{jobs['neighbour'].pid} 0 512")
    rig.start_service()
    wait_until(lambda: all("gpu_busy_usec" in total for job_id, total in rig.open_jobs().items()
                           if job_id not in "xy"), "the running totals have GPU use", seconds=120)
    # Samples must cover two thirds of a run, so it lasts many times as long as ending it takes.
    began = time.monotonic()
    records = {"x": sample_and_end(rig, "x")}
    old_enough = records["x"]["opened_ms"] / 1000 + 10 * (time.monotonic() - began)
    wait_until(lambda: time.time() > old_enough, "the runs are old enough")
    records |= {job_id: sample_and_end(rig, job_id) for job_id in ("whole", "unused", "worker")}
    for job_id, percent, peak in [("whole", 150, 3 * gib), ("unused", 0, 3 * gib),
                                  ("worker", 80, gib)]:
        record = records[job_id]
        seconds = (record["closed_ms"] - record["opened_ms"]) / 1000
        assert record["gpu_busy_usec"] / 1e4 / seconds == pytest.approx(percent, rel=0.3)
        assert (record["peak_gpu_memory_bytes"], record["gpu_model"]) == (peak, "Fake H100")
        assert record["timeline"]["gpu_percent"][0] == percent
        assert record["timeline"]["memory_mib"][0] > 0
    assert [(gpu["gpu"], gpu["peak_memory_bytes"]) for gpu in records["whole"]["each_gpu"]] == [
        ("0", gib), ("1", 2 * gib)]
    assert not {"gpu_busy_usec", "peak_gpu_memory_bytes", "each_gpu"} & set(records["x"])
    assert "gpu_percent" not in records["x"]["timeline"]


def test_a_peak_of_memory_between_samples_is_found_without_a_controller(rig):
    program = "import time; b'x' * (80 << 20); print('freed', flush=True); time.sleep(600)"
    rig.job("1.oak", f'/usr/bin/python3 -IS -c "{program}"').wait_for_output("freed")
    rig.sample()
    assert 80 << 20 < rig.end("1.oak")["peak_memory_bytes"] < 160 << 20


def busy_job(rig):
    """Holds 50 MB, and keeps the last CPU busy."""
    program = "held = b'x' * (50 << 20); print('started', flush=True)\nwhile True: pass"
    rig.configure(min_busy_seconds=0.1)
    job = rig.job("1.oak", f'taskset -c {CPUS[-1]} /usr/bin/python3 -IS -c "{program}"; true')
    return job.wait_for_output("started")


@pytest.mark.parametrize("version, source", [(2, "sampled"), (1, "cgroup")])
def test_frequency_and_placement_are_those_of_the_cpu_that_the_job_keeps_busy(rig, version, source):
    rig.configure(cgroup_parent=rig.new_cgroup(version))
    set_mhz(rig, 800)
    write(rig, f"sys/devices/system/cpu/cpu{CPUS[-1]}/cpufreq/scaling_cur_freq", 2400_000)
    job = busy_job(rig)
    wait_until(lambda: rig.open_jobs()["1.oak"]["cpu_usec"] > 700_000, "the job has worked")
    rig.sample()
    job.kill()
    record = rig.end("1.oak")
    assert (record["cpu_mhz"], record["cpu_mhz_source"]) == (2400, "scaling_cur_freq")
    assert (record["cpus_used"], record["cpus_used_source"]) == (str(CPUS[-1]), source)
    own_status = Path("/proc/self/status").read_text()
    assert f"Cpus_allowed_list:\t{record['cpus_allowed']}\n" in own_status
    assert 50 << 20 < record["peak_memory_bytes"] < 100 << 20


@pytest.mark.parametrize("mhz, status, line", [
    (2400, 0, "OK: busy CPUs run at 2400 MHz"),
    (1200, 1, "WARNING: busy CPUs run at 1200 MHz, where 2400 is expected; chassis C7"),
    (500, 2, "CRITICAL: busy CPUs run at 500 MHz, below their minimum of 1200; chassis C7"),
])
def test_check_gives_nagios_codes(rig, mhz, status, line):
    if 0 not in CPUS:
        pytest.skip("the probe runs on CPU 0, which this test may not use")
    set_mhz(rig, mhz)
    write(rig, "sys/class/dmi/id/chassis_serial", "C7")
    result = rig.run("check")
    assert (result.returncode, result.stdout) == (status, f"{line} | mhz={mhz}\n")
    assert rig.run("check", "--torque").stdout.startswith("ERROR") == (status == 2)


def test_check_never_calls_a_node_slow_for_want_of_an_answer(rig):
    assert rig.run("check", "--nonsense").returncode == 3
    write(rig, "sys/devices/system/cpu/online", "8191")  # A CPU that no probe can run on.
    write(rig, "sys/devices/system/cpu/cpu0/topology/core_siblings_list", "0")
    assert rig.run("check").returncode == 3
    assert rig.run("check", "--unknown-ok").returncode == 0
    rig.configure(meter="abacus")
    result = rig.run("check")
    assert result.returncode == 3
    assert 'meter is "abacus"' in result.stdout


def test_the_service_writes_metrics_that_anyone_can_read(rig):
    file = rig.dir / "jobmeter.prom"
    rig.configure(prometheus_file=file, sample_interval_s=1)
    set_rapl(rig, 0)
    rig.idle_job("1.oak")
    set_rapl(rig, 40 * JOULE)
    rig.start_service()
    text = wait_until(lambda: file.exists() and file.read_text(), "there are metrics")
    assert 'jobmeter_node_energy_joules_total{meter="rapl"} 40.000000\n' in text
    assert f'jobmeter_job_cpu_seconds_total{{job_id="1.oak",user="{node_rig.ALICE}"}} ' in text
    assert file.stat().st_mode & 0o777 == 0o644
    rig.end("1.oak")
    wait_until(lambda: "1.oak" not in file.read_text(), "the job has left the metrics")
