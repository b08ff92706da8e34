"""`jobmeter-node doctor --meters`, on a written /sys, a fake NVML and a stand-in for nvidia-smi."""

import os
import shutil

import pytest

from test_node_hardware import JOULE, set_rapl, write


def doctor(rig):
    result = rig.run("doctor", "--meters", "--seconds", "1")
    return result.returncode, " ".join(result.stdout.split())


def test_a_node_with_jobs_is_read_without_a_load(rig):
    write(rig, "sys/class/hwmon/hwmon0/name", "power_meter")
    write(rig, "sys/class/hwmon/hwmon0/power1_average", 200 * JOULE)
    write(rig, "sys/class/dmi/id/chassis_serial", "SECRET7")
    set_rapl(rig, 5)
    rig.sister("1.oak")
    status, text = doctor(rig)
    assert status == 0
    for part in ("it was not loaded",
                 "warning energy acpi (node, in use): 200.0 W; no second meter",
                 "warning energy rapl (cpu): meter_stuck", "Please send all of this"):
        assert part in text
    assert "SECRET7" not in text


def test_a_meter_in_use_that_stands_still_is_a_problem(rig):
    set_rapl(rig, 5)
    status, text = doctor(rig)
    assert (status, "PROBLEM energy rapl (cpu, in use): meter_stuck" in text) == (1, True)


@pytest.mark.parametrize("watts, status, label", [(255, 0, "warning"), (400, 1, "PROBLEM")])
def test_a_gpu_is_set_against_nvidia_smi(rig, fake, monkeypatch, watts, status, label):
    for name, value in [("milliwatts", 250_000), ("percent", 40), ("bytes", 1 << 30),
                        ("name", "K80")]:
        write(rig, f"gpus/GPU-a/{name}", value)
    rig.configure(nvml_library=shutil.copy(fake("nvml"), rig.dir / "gpus"))
    witness = f"#!/bin/sh\necho 'GPU-a, 470.1, {watts}, [N/A], 1024'"
    write(rig, "bin/nvidia-smi", witness).chmod(0o755)
    monkeypatch.setenv("PATH", f"{rig.dir}/bin:{os.environ['PATH']}")
    found, text = doctor(rig)
    assert found == status
    assert (f"{label} GPU 0, K80: 250.0 W (nvidia-smi {watts}.0), 40% busy, "
            "1024 MiB (nvidia-smi 1024); energy from samples of its power") in text


@pytest.mark.parametrize("arguments", [["--seconds", "3"], ["--meters", "--seconds", "0"],
                                       ["--meters", "--seconds", "10s"]])
def test_wrong_options_are_refused(rig, arguments):
    result = rig.run("doctor", *arguments)
    assert (result.returncode, "--seconds" in result.stderr) == (2, True)
