"""install and uninstall on the image of a Slurm node."""

import shutil

import pytest

from test_install_image import PRIV, Image

CONF = "etc/slurm/slurm.conf"
SCRIPTS = "/etc/jobmeter-slurm"


@pytest.fixture
def image(tmp_path, build_dir):
    made = Image(tmp_path / "an image", build_dir)
    shutil.rmtree(made.root / "var")
    made.write(CONF, "ClusterName=alpha\n", 0o644)
    return made


def lines_to_add(output):
    return [line.strip() for line in output.splitlines() if line.startswith("    ")]


def test_install_prints_the_lines_for_slurm_conf_and_is_undone_exactly(image):
    before = image.snapshot()
    assert lines_to_add(image.run("install")) == [
        "PrologFlags=Alloc", f"Prolog={SCRIPTS}/prolog", f"Epilog={SCRIPTS}/epilog",
        f"TaskProlog={SCRIPTS}/task-prolog"]
    assert image.read(CONF) == "ClusterName=alpha\n"
    assert (image.root / "etc/jobmeter-slurm").stat().st_mode & 0o777 == 0o755
    image.run("uninstall")
    assert image.snapshot() == before


def test_with_those_lines_nothing_is_left_to_do_and_the_scripts_outlast_uninstall(image):
    image.write(CONF, "\n".join(lines_to_add(image.run("install"))), 0o644)
    assert image.run("install") == "Nothing to change.\n"
    assert "stay" in image.run("uninstall")
    for name in ["prolog", "epilog", "task-prolog"]:
        assert image.read(f"etc/jobmeter-slurm/{name}").splitlines()[2:] == ["exit 0"]
    assert image.run("install", "--refresh") == "Nothing to change.\n"


def test_a_sites_own_scripts_and_flags_are_kept(image):
    image.write(CONF, "PrologFlags=Serial\nProlog=/opt/prolog.d/*.sh\nEpilog=epilog\n"
                      "JobAcctGatherType=jobacct_gather/cgroup\n", 0o644)
    image.write("etc/slurm/epilog", f"#!/bin/sh\n# {SCRIPTS}/epilog\n")
    output = image.run("install")
    assert "top of /etc/slurm/epilog" in output
    assert sorted(lines_to_add(output)) == [
        f"{SCRIPTS}/epilog || :", "PrologFlags=Serial,Alloc",
        f"ln -s {SCRIPTS}/prolog '/opt/prolog.d/zz-jobmeter.sh'"]

    image.write("etc/slurm/epilog", f"#!/bin/sh\n{SCRIPTS}/epilog || :\n")
    (image.root / "opt/prolog.d").mkdir(parents=True)
    (image.root / "opt/prolog.d/zz-jobmeter.sh").symlink_to(f"{SCRIPTS}/prolog")
    assert lines_to_add(image.run("install")) == ["PrologFlags=Serial,Alloc"]


def test_a_torque_node_with_slurms_client_stays_a_torque_node(image):
    image.write(f"{PRIV}/config", "$pbsserver head\n")
    assert "mom_priv/prologue" in image.run("install")
    assert not (image.root / "etc/jobmeter-slurm").exists()


def test_a_slurm_node_with_torques_old_files_can_be_named(image):
    image.write(f"{PRIV}/config", "$pbsserver head\n")
    image.run("install", "--scheduler-home", "/etc/slurm")
    assert "scheduler_home = /etc/slurm\n" in image.read("etc/jobmeter/node.conf")
    assert not (image.root / PRIV / "prologue").exists()


def test_a_configless_image_keeps_its_scripts_since_slurm_conf_is_unknown(image):
    (image.root / CONF).unlink()
    image.write("usr/sbin/slurmd", "")
    assert f"Prolog={SCRIPTS}/prolog" in image.run("install")
    assert "stay" in image.run("uninstall")
