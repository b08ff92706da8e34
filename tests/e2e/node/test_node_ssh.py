"""Adoption of ssh sessions, with a real sshd on loopback that has /etc files of its own."""

import contextlib
import os
import re
import shlex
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
        self.daemon = rig.start("sshd", rig.with_own_hosts(["sh", "-c", script]))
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

    def command(self, script, user=ALICE, options=(), host="127.0.0.1"):
        """Whatever `host` is called, it is this sshd."""
        return ["ssh", "-F", "none", "-i", str(self.key), "-p", str(self.port), "-oBatchMode=yes",
                "-oStrictHostKeyChecking=no", "-oUserKnownHostsFile=/dev/null", "-oLogLevel=error",
                "-oHostName=127.0.0.1", *options, f"{user}@{host}", script]

    def run(self, script, user=ALICE, options=()):
        return subprocess.run(self.command(script, user, options), stdin=subprocess.DEVNULL,
                              stdout=subprocess.PIPE, text=True, check=True).stdout

    def start(self, script, options=()):
        """Returns once the script has run. The command then goes on until its stdin is closed."""
        client = self.rig.start("client", self.command(f"{script}; echo; cat", options=options),
                                stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        client.stdout.readline()
        return client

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
    reuse = ["-oControlMaster=auto", f"-oControlPath={rig.dir}/master", "-oControlPersist=yes"]
    rig.sister("1.head")
    sshd.run("true", options=reuse)
    end(rig, "1.head")
    rig.sister("2.head")
    sshd.run(rig.burn(0.3), options=reuse)
    sshd.run("", options=[*reuse, "-Oexit"])
    sshd.wait_for_sessions_to_end()
    record = end(rig, "2.head")
    assert (record["cpu_usec"], record["gaps"]) == (0, ["work_in_finished_job"])


def finish(sshd, client):
    client.stdin.close()
    client.wait()
    sshd.wait_for_sessions_to_end()


def sharing(rig):
    return ["-oControlMaster=auto", f"-oControlPath={rig.dir}/master"]


def test_a_connection_that_a_second_job_shares_is_in_doubt_from_then_on(rig, sshd):
    rig.sister("1.head")
    master = sshd.start(rig.burn(0.2, "first"), sharing(rig))
    rig.sister("2.head")
    sshd.run(rig.burn(0.6, "second"), options=sharing(rig))
    wait_until(lambda: "ambiguous_ssh" in rig.open_jobs()["2.head"]["gaps"], "it is noticed")
    finish(sshd, master)
    first, second = end(rig, "1.head"), end(rig, "2.head")
    assert first["gaps"] == second["gaps"] == ["ambiguous_ssh"]
    assert 0 < first["cpu_usec"] < 400_000 and second["cpu_usec"] == 0
    assert first["ambiguous_usec"] == second["ambiguous_usec"] >= 600_000


def test_a_later_job_casts_no_doubt_on_a_connection_that_it_does_not_use(rig, sshd):
    rig.sister("1.head")
    master = sshd.start(rig.burn(0.2), sharing(rig))
    sshd.run(rig.burn(0.2), options=sharing(rig))
    rig.sister("2.head", user=BOB)
    finish(sshd, master)
    record = end(rig, "1.head")
    assert record["gaps"] == []
    rig.assert_measured(record, slack=SSHD_SLACK_S)


@pytest.mark.parametrize("outlives_job", [True, False])
def test_work_over_a_connection_from_before_the_job_is_a_gap(rig, sshd, outlives_job):
    master = sshd.start("true", sharing(rig))
    rig.sister("1.head")
    sshd.run(rig.burn(0.7), options=sharing(rig))
    if not outlives_job:
        finish(sshd, master)
    record = end(rig, "1.head")
    assert (record["cpu_usec"], record["gaps"]) == (0, ["work_outside_job"])


@pytest.mark.parametrize("source, environment, seconds, gaps", [
    ("127.0.0.9", "", 0.7, ["work_outside_job"]),
    ("127.0.0.9", "", 0.05, []),
    ("127.0.0.8", "PBS_JOBID=7.head", 0.7, ["work_outside_job"])])
def test_a_session_of_another_host_or_job_is_not_counted(
        rig, sshd, source, environment, seconds, gaps):
    rig.hold("1.head", "n1", "n2")
    rig.sister("1.head")
    sshd.run(f"{environment} {rig.burn(seconds)}", options=["-b", source])
    sshd.wait_for_sessions_to_end()
    record = end(rig, "1.head")
    assert (record["cpu_usec"], record["gaps"]) == (0, gaps)


@pytest.mark.parametrize("source", ["127.0.0.8", "127.0.0.77"])
def test_another_interface_or_a_nameless_address_may_be_the_jobs(rig, sshd, source):
    rig.hold("1.head", "n1", "n2")
    rig.sister("1.head")
    sshd.run(rig.burn(0.2), options=["-b", source])
    rig.assert_measured(end(rig, "1.head"), slack=SSHD_SLACK_S)


def test_ssh_to_a_host_that_the_job_does_not_hold_is_a_gap_where_it_leaves(rig, sshd):
    sshd.key = Path(shutil.copy(sshd.key, rig.scratch))
    shutil.chown(sshd.key, ALICE)
    rig.start_service(rig.with_own_hosts)
    for job_id, hosts in [("1.head", ["n1"]), ("2.head", ["n1", "n2"]), ("3.head", ["n1", "n9"])]:
        rig.hold(job_id, *hosts)
    rig.idle_job("3.head")
    for job_id, host in [("2.head", "n2-ib"), ("1.head", "n9")]:
        ssh = shlex.join(sshd.command("echo in; sleep 600", user=BOB, host=host))
        rig.job(job_id, ssh).wait_for_output("in\n")
    wait_until(lambda: "ambiguous_ssh" in rig.open_jobs()["3.head"]["gaps"], "it is noticed")
    assert [rig.end(f"{number}.head").get("gaps") for number in (1, 2, 3)] == [
        ["ssh_to_other_host"], None, ["ambiguous_ssh", "ssh_from_other_job"]]


def test_a_job_that_never_ran_gains_no_later_work(rig, sshd):
    rig.sister("1.head")
    rig.job_file("1.head").unlink()
    assert "jobmeter-ssh" not in sshd.run(WHERE)

    rig.hook("prologue.parallel", "2.head")  # PBS never lists such a job.
    sshd.run(rig.burn(0.1))
    record = end(rig, "2.head")
    assert (record["cpu_usec"], record["gaps"]) == (0, ["ambiguous_ssh"])


def test_a_session_that_is_pulled_out_of_its_cgroup_is_a_gap(rig, sshd):
    rig.sister("1.head")
    client = sshd.start("true")
    (session,) = (rig.cgroup / "sshd").glob("jobmeter-*")
    while pids := pids_in(session):
        with contextlib.suppress(ProcessLookupError):
            (rig.cgroup / "sshd/cgroup.procs").write_text(str(pids[0]))
    wait_until(lambda: not session.exists(), "the session is given up")
    finish(sshd, client)
    assert "left_cgroup" in end(rig, "1.head")["gaps"]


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
