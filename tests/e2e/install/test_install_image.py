"""install and uninstall on a node image, and the wrappers that they leave in mom_priv."""

import os
import signal
import subprocess

import pytest

PRIV = "var/spool/torque/mom_priv"
PAM = "auth required pam_unix.so\n-session optional pam_systemd.so\n"


class Image:
    def __init__(self, root, build_dir):
        self.root, self.program = root, build_dir / "jobmeter-node"
        (root / "etc/systemd/system/multi-user.target.wants").mkdir(parents=True)
        self.write("etc/pam.d/sshd", PAM, 0o644)
        self.write(f"{PRIV}/config", "$pbsserver head", 0o640)
        for name in ["jobmeter-node", "jobmeter-join"]:
            self.write(f"usr/sbin/{name}", f"#!/bin/sh\n# {name}\n")

    def write(self, path, text, mode=0o755):
        file = self.root / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.unlink(missing_ok=True)
        file.write_text(text)
        file.chmod(mode)

    def read(self, path):
        return (self.root / path).read_text()

    def run(self, *arguments, status=0):
        done = subprocess.run([self.program, *arguments, "--root", self.root],
                              capture_output=True, text=True, umask=0o077)
        assert done.returncode == status, done.stderr
        return done.stdout + done.stderr

    def snapshot(self):
        return {str(path.relative_to(self.root)):
                (path.lstat().st_mode, path.lstat().st_uid,
                 os.readlink(path) if path.is_symlink() else path.is_file() and path.read_bytes())
                for path in self.root.rglob("*")}


@pytest.fixture
def image(tmp_path, build_dir):
    return Image(tmp_path / "an image", build_dir)


def test_install_is_planned_then_made_once_and_undone_exactly(image):
    image.write(f"{PRIV}/prologue", "#!/bin/sh\nexit 2\n", 0o500)
    image.write(f"{PRIV}/prologue.gpu", "#!/bin/sh\n", 0o700)
    image.write(f"{PRIV}/prologue.user", "#!/bin/sh\n")
    (image.root / PRIV / "prologue.parallel").symlink_to("prologue")
    (image.root / PRIV / "epilogue").symlink_to(f"/{PRIV}/prologue")
    before = image.snapshot()

    plan = image.run("install", "--dry-run")
    assert image.snapshot() == before
    assert image.run("install") == plan.replace("would ", "")
    assert image.read(f"{PRIV}/config").endswith(
        "\n$job_starter /var/spool/torque/jobmeter-starter\n")
    assert image.read("etc/pam.d/sshd").endswith(
        "\nsession optional pam_exec.so quiet /usr/sbin/jobmeter-join --pam\n")
    installed = image.snapshot()
    assert installed["var/spool/torque/jobmeter-starter"][0] & 0o777 == 0o755
    assert "etc/systemd/system/multi-user.target.wants/jobmeter-node.service" in installed
    assert "'/usr/sbin/jobmeter-node' prologue " in image.read(f"{PRIV}/prologue.gpu")
    assert installed[f"{PRIV}.site/epilogue"][2] == f"/{PRIV}.site/prologue"
    for untouched in [f"{PRIV}/prologue.user", "usr/sbin/jobmeter-node"]:
        assert installed[untouched] == before[untouched]

    assert image.run("install") == "Nothing to change.\n"
    assert image.snapshot() == installed
    image.run("uninstall")
    assert image.snapshot() == before
    assert image.run("uninstall") == "Nothing to change.\n"


def test_mom_never_names_a_starter_that_is_absent(image):
    steps = image.run("install")
    assert steps.index("write /var/spool/torque/jobmeter-starter\n") < steps.index("$job_starter")
    steps = image.run("uninstall")
    assert steps.index("$job_starter") < steps.index("remove /var/spool/torque/jobmeter-starter")


def test_the_starter_is_told_of_the_sites_settings(image):
    image.write("opt/starter", "#!/bin/sh\n")
    image.write(f"{PRIV}/config", "$Job_Starter\t/opt/starter # ours\n$source_login_batch Off\n")
    image.write("etc/jobmeter/node.conf", "deadline_factor = 3\n")
    image.run("install")
    settings = image.read("var/spool/torque/jobmeter-starter.conf").splitlines()
    assert {"site_starter=/opt/starter", "login_batch=false", "login_interactive=true",
            "deadline_factor=3"} <= set(settings)


def test_a_privileged_starter_is_left_alone(image):
    config = "$job_starter /opt/starter\n$job_starter_run_privileged true\n"
    image.write(f"{PRIV}/config", config)
    before = image.snapshot()
    assert "run_privileged" in image.run("install", "--routes", "job,task", status=1)
    assert image.snapshot() == before
    assert "The task route is left out" in image.run("install")
    assert image.read(f"{PRIV}/config") == config


def test_no_starter_turns_checkpoints_off(image):
    config = "$checkpoint_run_exe /usr/bin/cr_run\n"
    image.write(f"{PRIV}/config", config)
    assert "would turn its checkpoints off" in image.run("install")
    assert image.read(f"{PRIV}/config") == config


def test_routes_that_are_not_asked_for_are_taken_out_and_refresh_keeps_them_out(image):
    assert image.run("install", "--refresh") == "Nothing to change.\n"
    image.run("install")
    image.run("install", "--routes", "job,task")
    image.write("usr/sbin/jobmeter-join", "a newer release")
    assert image.run("install", "--refresh") == "write /var/spool/torque/jobmeter-starter\n"
    assert image.read("var/spool/torque/jobmeter-starter") == "a newer release"
    assert image.read("etc/pam.d/sshd") == PAM


def test_refresh_does_not_swap_the_config_file(image):
    image.write("opt/node.conf", "")
    image.run("install", "--config", "/opt/node.conf")
    assert "installed with --config" in image.run("install", "--refresh", status=1)
    assert image.run("install", "--refresh", "--config", "/opt/node.conf") == "Nothing to change.\n"


def test_the_pam_line_moves_behind_a_module_added_later(image):
    image.run("install")
    later = "session optional pam_later.so\n"
    image.write("etc/pam.d/sshd", image.read("etc/pam.d/sshd") + later)
    image.run("install")
    assert image.read("etc/pam.d/sshd").startswith(PAM + later)
    assert image.read("etc/pam.d/sshd").count("pam_exec") == 1


def test_no_pam_stack_is_made_where_there_is_none(image):
    (image.root / "etc/pam.d/sshd").unlink()
    assert "The ssh route is left out" in image.run("install")
    assert not (image.root / "etc/pam.d/sshd").exists()


def test_a_script_put_over_the_wrapper_becomes_the_sites_and_the_older_is_kept(image):
    image.write(f"{PRIV}/epilogue", "older")
    image.run("install")
    image.write(f"{PRIV}/epilogue", "newer")
    image.run("install")
    assert "epilogue~ is no longer used" in image.run("uninstall")
    assert image.read(f"{PRIV}/epilogue") == "newer"
    assert image.read(f"{PRIV}.site/epilogue~") == "older"


def test_a_script_that_mom_would_refuse_is_not_run_behind_its_back(image):
    image.write(f"{PRIV}/prologue", "#!/bin/sh\n", 0o775)
    before = image.snapshot()
    assert "only root can write" in image.run("install", status=1)
    assert image.snapshot() == before


def test_a_helper_of_the_sites_script_is_not_wrapped(image):
    image.write(f"{PRIV}/prologue", "#!/bin/sh\npython3 prologue.py\n")
    image.write(f"{PRIV}/prologue.py", "print()\n")
    for _ in range(2):
        assert "prologue.py is left as it is" in image.run("install")
    assert image.read(f"{PRIV}/prologue.py") == "print()\n"


def test_links_do_not_lead_out_of_the_image(image, tmp_path):
    outside = tmp_path / "sshd"
    outside.write_text(PAM)
    image.write(str(outside)[1:], PAM)
    (image.root / "etc/pam.d/sshd").unlink()
    (image.root / "etc/pam.d/sshd").symlink_to(outside)
    image.run("install")
    assert outside.read_text() == PAM
    assert "pam_exec" in image.read(str(outside)[1:])
    assert (image.root / "etc/pam.d/sshd").is_symlink()


def test_an_unusual_scheduler_home_goes_into_the_config(image):
    (image.root / "var/lib").mkdir()
    (image.root / "var/spool/torque").rename(image.root / "var/lib/torque")
    image.write("etc/jobmeter/node.conf", "#scheduler_home = /var/spool/torque\n")
    before = image.snapshot()
    image.run("install")
    assert image.read("etc/jobmeter/node.conf").endswith("\nscheduler_home = /var/lib/torque\n")
    image.run("uninstall")
    assert image.snapshot() == before


@pytest.mark.parametrize("upgrade", [["install"], ["install", "--refresh"], None])
def test_a_mom_home_that_an_older_install_added_is_renamed_and_taken_out(image, upgrade):
    config = "etc/jobmeter/node.conf"
    image.write("opt/mom/mom_priv/config", "")
    before = image.snapshot()
    image.run("install", "--scheduler-home", "/opt/mom")
    installed = image.snapshot()
    image.write(config, image.read(config).replace("scheduler_home", "mom_home"), 0o644)
    if upgrade:
        assert image.run(*upgrade) == f"edit /{config}: replace mom_home with scheduler_home\n"
        assert image.snapshot() == installed
    image.run("uninstall")
    (image.root / "etc/jobmeter").rmdir()
    assert image.snapshot() == before


def test_old_copies_of_the_programs_are_replaced_before_the_key_that_they_need(image):
    (image.root / "usr/sbin/jobmeter-node").unlink()
    image.write("etc/jobmeter/node.conf", "mom_home = /var/spool/torque\n")
    steps = image.run("install")
    assert steps.index("write /usr/local/lib/jobmeter/jobmeter-node") < steps.index("mom_home")


def test_an_image_without_the_programs_gets_copies(image):
    (image.root / "usr/sbin/jobmeter-node").unlink()
    image.run("install")
    copy = image.root / "usr/local/lib/jobmeter/jobmeter-node"
    assert copy.read_bytes() == image.program.read_bytes()
    assert "ExecStart=/usr/local/lib/jobmeter/jobmeter-node serve" in image.read(
        "etc/systemd/system/jobmeter-node.service")
    image.run("uninstall")
    assert not copy.parent.exists()


def test_under_pbs_mom_priv_is_not_touched(image):
    image.write("etc/pbs.conf", "PBS_HOME=/var/spool/pbs\n")
    image.write("var/spool/pbs/mom_priv/prologue", "#!/bin/sh\n")
    steps = image.run("install")
    assert "mom_priv" not in steps and "pam_exec" in steps and "on the PBS server too" in steps


def test_a_broken_config_stops_install_but_not_uninstall(image):
    image.write("etc/jobmeter/node.conf", "")
    image.run("install")
    image.write("etc/jobmeter/node.conf", "colour = red\n")
    assert "node.conf:1" in image.run("install", status=1)
    image.run("uninstall")
    assert os.listdir(image.root / PRIV) == ["config"]


def test_wrong_usage_and_a_missing_scheduler_are_named(image):
    assert "not 'rsh'" in image.run("install", "--routes", "rsh", status=2)
    assert "--dry" in image.run("install", "--dry", status=2)
    assert "--mom-home" in image.run("install", "--mom-home", "/opt", status=2)
    refusal = image.run("install", "--scheduler-home", "/absent", status=1)
    assert "neither Slurm nor Torque nor PBS" in refusal


@pytest.fixture
def wrap(image, tmp_path):
    """Wraps the given site scripts, and returns a mom_priv in which the wrappers can be run.

    The image's MOM home is a link to a folder that has the same path on this machine.
    """
    home = tmp_path / "mom's home"

    def install(scripts):
        for name, text in scripts.items():
            image.write(f"{str(home)[1:]}/mom_priv/{name}", text)
        image.run("install", "--scheduler-home", home, "--routes", "job")
        home.symlink_to(image.root / str(home)[1:])
        return home / "mom_priv"
    return install


def test_the_sites_script_keeps_its_parent_name_neighbours_arguments_and_status(wrap):
    priv = wrap({"prologue": '#!/bin/sh\n. "${0%/*}/words"\n'
                             'echo "$PPID ${0##*/} $word [$1] [$2] $#"; exit 2\n',
                 "words": "word=hello\n"})
    done = subprocess.run([priv / "prologue", "a  b", ""], capture_output=True, text=True)
    assert (done.returncode, done.stdout, done.stderr) == (
        2, f"{os.getpid()} prologue hello [a  b] [] 2\n", "")
    assert subprocess.run([priv / "epilogue"]).returncode == 0


def test_a_site_script_that_is_killed_looks_killed_to_mom(wrap):
    priv = wrap({"epilogue": "#!/bin/sh\nkill -TERM $$\n"})
    assert subprocess.run([priv / "epilogue"]).returncode == -signal.SIGTERM


def test_one_site_script_can_call_or_source_another(wrap):
    priv = wrap({"prologue": "#!/bin/sh\necho called; word=sourced\n",
                 "prologue.parallel": '#!/bin/sh\n./prologue; . ./prologue; echo "$word"\n'})
    done = subprocess.run([priv / "prologue.parallel"], cwd=priv, capture_output=True, text=True)
    assert done.stdout.split() == ["called", "called", "sourced"]
