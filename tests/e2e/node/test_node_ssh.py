"""Adoption of ssh sessions, with a real sshd on loopback that has /etc files of its own."""

import os
import re
import shutil
import socket
import subprocess
from pathlib import Path

import pytest

from node_rig import ALICE, BOB, fill, pids_in, wait_until

SSHD = "/usr/sbin/sshd"
WHERE = "cat /proc/self/cgroup"
SSHD_SLACK_S = 0.2  # The session's own sshd is counted too.


class Sshd:
    def __init__(self, rig):
        self.rig = rig
        self.home = rig.dir / "home"
        self.home.mkdir()
        self.key = rig.dir / "key"
        subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", self.key], check=True)
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        self.write_files()
        script = (f"mount --bind {rig.dir}/pam /etc/pam.d && mount --bind {rig.dir}/passwd "
                  "/etc/passwd && mount -t tmpfs tmpfs /run && mkdir -m 755 /run/sshd && "
                  f"exec {SSHD} -D -f {rig.dir}/sshd_config -E {rig.dir}/sshd.log")
        (rig.dir / "sshd.log").touch()
        self.daemon = rig.start("sshd", ["unshare", "--mount", "sh", "-c", script])
        wait_until(lambda: "listening" in (rig.dir / "sshd.log").read_text(), "sshd listens")

    def write_files(self):
        folder = self.rig.dir
        accounts = re.sub(rf"(?m)^(({ALICE}|{BOB}|root)(:[^:]*){{4}}):.*$",
                          rf"\1:{self.home}:/bin/sh", Path("/etc/passwd").read_text())
        (folder / "passwd").write_text(accounts)
        (folder / "pam").mkdir()
        (folder / "pam/sshd").write_text(
            "auth required pam_permit.so\naccount required pam_permit.so\n"
            "session required pam_env.so user_readenv=1 readenv=0\n"
            f"session optional pam_exec.so quiet {self.rig.join} --pam "
            f"--config {self.rig.config_file}\n")
        (folder / "sshd_config").write_text(
            f"ListenAddress 127.0.0.1:{self.port}\nHostKey {self.key}\nUsePAM yes\nPidFile none\n"
            f"AuthorizedKeysFile {self.key}.pub\nStrictModes no\nPasswordAuthentication no\n"
            "KbdInteractiveAuthentication no\nKexAlgorithms curve25519-sha256\n")

    def run(self, script, user=ALICE, options=()):
        result = subprocess.run(
            ["ssh", "-F", "none", "-i", self.key, "-p", str(self.port), "-oBatchMode=yes",
             "-oStrictHostKeyChecking=no", "-oUserKnownHostsFile=/dev/null", "-oLogLevel=error",
             *options, f"{user}@127.0.0.1", script],
            stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, text=True, check=True)
        return result.stdout

    def wait_for_sessions_to_end(self):
        wait_until(lambda: pids_in(self.rig.cgroup / "sshd") == [self.daemon.pid], "sessions end")


@pytest.fixture
def sshd(rig):
    if not (os.path.exists(SSHD) and shutil.which("ssh")):
        pytest.skip("needs OpenSSH's server and client")
    if subprocess.run(["unshare", "--mount", "true"]).returncode != 0:
        pytest.skip("cannot make a mount namespace here")
    return Sshd(rig)


def end(rig, job_id):
    """The run's record, without the gap for the task route, which these tests leave out."""
    record = rig.end(job_id, "epilogue.parallel")
    record["gaps"].remove("no_task_route")
    return record


def test_sessions_count_for_their_users_only_job_and_stay_in_sshds_cgroup(rig, sshd):
    rig.sister("1.head")
    rig.sister("2.head", user=BOB)
    rig.hook("prologue.parallel", "3.head")  # It failed to start, and MOM has no file for it.
    assert "/sshd/jobmeter-ssh-" in sshd.run(f"{rig.burn(0.3)}; {WHERE}")
    sshd.run(f"setsid --fork {rig.burn(0.3)} >/dev/null 2>&1")
    sshd.wait_for_sessions_to_end()
    assert list((rig.cgroup / "sshd").glob("jobmeter-*")) == []
    assert rig.cgroup_of(sshd.daemon.pid) == rig.cgroup / "sshd"

    record = end(rig, "1.head")
    assert len(rig.burns()) == 2 and record["gaps"] == []
    rig.assert_measured(record, slack=SSHD_SLACK_S)
    assert end(rig, "2.head")["cpu_usec"] == 0


def test_root_and_users_without_a_job_are_left_alone(rig, sshd):
    rig.sister("1.head")
    rig.sister("2.head", user="root")
    assert "jobmeter-ssh" not in sshd.run(WHERE, user=BOB) + sshd.run(WHERE, user="root")


def test_with_two_jobs_the_environment_decides_or_the_session_stays_in_doubt(rig, sshd):
    rig.sister("1.head")
    rig.sister("2.head")
    sshd.run(f"PBS_JOBID=2.head {rig.burn(0.4, 'named')}")
    sshd.wait_for_sessions_to_end()
    assert all("ambiguous_ssh" not in job["gaps"] for job in rig.open_jobs().values())
    sshd.run(rig.burn(0.3, "unnamed"))

    first, second = end(rig, "1.head"), end(rig, "2.head")
    assert first["cpu_usec"] == 0
    rig.assert_measured(second, "named", slack=SSHD_SLACK_S)
    for record in (first, second):
        assert record["gaps"] == ["ambiguous_ssh"]
        rig.assert_measured(record, "unnamed", slack=SSHD_SLACK_S, field="ambiguous_usec")


def test_a_connection_that_a_later_job_reuses_is_a_gap(rig, sshd):
    reuse = ["-oControlMaster=auto", f"-oControlPath={rig.dir}/master", "-oControlPersist=20"]
    rig.sister("1.head")
    sshd.run("true", options=reuse)
    end(rig, "1.head")
    rig.sister("2.head")
    sshd.run(rig.burn(0.3), options=reuse)
    sshd.run("", options=[*reuse, "-Oexit"])
    sshd.wait_for_sessions_to_end()
    record = end(rig, "2.head")
    assert (record["cpu_usec"], record["gaps"]) == (0, ["work_in_finished_job"])


def test_the_users_environment_does_not_reach_what_runs_as_root(rig, sshd):
    (sshd.home / ".pam_environment").write_text(
        f"PAM_USER={BOB}\nPAM_TYPE=close_session\nLD_DEBUG=libs\n"
        f"LD_DEBUG_OUTPUT={rig.scratch}/loader\n")
    rig.sister("1.head")
    rig.sister("2.head", user=BOB)
    assert sshd.run('echo "$LD_DEBUG"; ' + rig.burn(0.2)) == "libs\n"
    loader_logs = list(rig.scratch.glob("loader.*"))
    assert loader_logs and all(file.stat().st_uid != 0 for file in loader_logs)
    rig.assert_measured(end(rig, "1.head"), slack=SSHD_SLACK_S)
    assert end(rig, "2.head")["cpu_usec"] == 0


@pytest.fixture
def small_state(rig):
    rig.mount_tmpfs(rig.state_dir, "64k")


def test_a_login_succeeds_whatever_is_broken(rig, small_state, sshd):
    rig.sister("1.head")
    fill(rig.state_dir)
    assert sshd.run("echo in") == "in\n"
    (rig.state_dir / "filler").unlink()
    assert end(rig, "1.head")["gaps"] == ["state_unwritable"]

    rig.config_file.write_text("nonsense")
    assert sshd.run("echo in") == "in\n"
    rig.program.unlink()
    assert sshd.run("echo in") == "in\n"
