"""A compute node for tests: the real programs and real cgroups, under a stand-in for MOM."""

import contextlib
import fcntl
import json
import os
import pwd
import shlex
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pytest


def claim_accounts():
    """Two accounts that every Debian system has, and that no other test process is using.

    jobmeter takes whatever a job's user runs elsewhere on the machine for a gap.
    """
    # `man` comes last, as installing a package runs mandb in its name.
    pairs = [("daemon", "bin"), ("sys", "games"), ("mail", "news"), ("uucp", "proxy"),
             ("backup", "list"), ("man", "lp")]
    for pair in pairs:
        claim = socket.socket(socket.AF_UNIX)
        with contextlib.suppress(OSError), contextlib.closing(claim):
            claim.bind(f"\0jobmeter-test-{pair[0]}")
            claim.detach()  # It is held until this process ends.
            return pair
    raise RuntimeError(f"at most {len(pairs)} processes can run these tests at once")


ALICE, BOB = claim_accounts()
MOM_ENVIRONMENT = {"PATH": "/usr/sbin:/usr/bin:/sbin:/bin"}

# Long enough for a busy machine. A test of a deadline sets the real one, 1.
DEADLINE_FACTOR = 25

BURNER = """
import sys, time
while time.process_time() < float(sys.argv[1]):
    pass
with open(sys.argv[2], "a") as truth:
    truth.write(f"{time.process_time()}\\n")
"""


def wait_until(condition, what, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"gave up waiting until {what}"
        time.sleep(0.02)
    return result


@contextlib.contextmanager
def locked(file):
    with open(file, "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def is_stopped(pid):
    return ") T " in Path(f"/proc/{pid}/stat").read_text()


def cgroup_mount(version):
    for line in Path("/proc/mounts").read_text().splitlines():
        _, mount, kind, options = line.split()[:4]
        is_cpuacct = kind == "cgroup" and "cpuacct" in options.split(",")
        if (kind == "cgroup2") if version == 2 else is_cpuacct:
            return Path(mount)
    return pytest.skip(f"no cgroup v{version} hierarchy that counts CPU time is mounted")


def make_test_cgroup(version):
    try:
        return Path(tempfile.mkdtemp(prefix="test-", dir=cgroup_mount(version)))
    except OSError as error:
        return pytest.skip(f"cannot make cgroups here: {error.strerror}")


def pids_in(cgroup):
    pids = []
    for folder, _, _ in os.walk(cgroup):
        with contextlib.suppress(OSError):
            pids += map(int, Path(folder, "cgroup.procs").read_text().split())
    return pids


def kill_all_in(cgroup):
    def is_empty():
        pids = pids_in(cgroup)
        for pid in pids:
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
        return not pids
    wait_until(is_empty, f"{cgroup} is empty")


def remove_cgroup(cgroup):
    def has_gone():
        kill_all_in(cgroup)
        for folder, _, _ in os.walk(cgroup, topdown=False):
            with contextlib.suppress(OSError):
                os.rmdir(folder)
        return not cgroup.exists()
    wait_until(has_gone, f"{cgroup} is removed")


def entering(cgroup, argv):
    """A command that runs `argv` inside `cgroup`."""
    cgroup.mkdir(exist_ok=True)
    return ["sh", "-c", 'echo $$ > "$0/cgroup.procs" && exec "$@"', str(cgroup), *map(str, argv)]


def as_user(user):
    entry = pwd.getpwnam(user)
    return ["setpriv", f"--reuid={entry.pw_uid}", f"--regid={entry.pw_gid}", "--clear-groups"]


def fill(folder):
    with contextlib.suppress(OSError), open(folder / "filler", "wb", buffering=0) as filler:
        while True:
            filler.write(bytes(4096))


def read_records(folder):
    return [json.loads(line) for file in sorted(folder.glob("[0-9]*.jsonl"))
            for line in file.read_text().splitlines()]


class Child:
    """A process that MOM started."""

    def __init__(self, rig, pid, output):
        self.rig, self.pid, self.output_file = rig, pid, output

    def wait(self):
        return self.rig.ask_mom({"wait": self.pid})

    def output(self):
        return self.output_file.read_text()

    def cgroup(self):
        return self.rig.cgroup_of(self.pid)

    def wait_for_output(self, text):
        wait_until(lambda: text in self.output(), f"the job prints {text}")
        return self

    def resume(self):
        """Waits until the process has stopped itself, as an earlier SIGCONT would be lost."""
        wait_until(lambda: is_stopped(self.pid), "the process has stopped")
        os.kill(self.pid, signal.SIGCONT)

    def kill(self):
        os.killpg(self.pid, signal.SIGKILL)
        self.wait()


class Rig:
    def __init__(self, build_dir):
        if os.geteuid() != 0:
            pytest.skip("needs root, for cgroups and to run jobs as other users")
        self.cleanup = contextlib.ExitStack()
        self.cgroup = self.new_cgroup(2)
        self.dir = Path(tempfile.mkdtemp(prefix="jobmeter-"))
        self.dir.chmod(0o755)
        self.mom_priv = self.dir / "mom/mom_priv"
        (self.mom_priv / "jobs").mkdir(parents=True)
        self.scratch = self.dir / "scratch"
        self.scratch.mkdir()
        self.scratch.chmod(0o777)
        self.program = self.dir / "jobmeter-node"
        self.program.symlink_to(build_dir / "jobmeter-node")
        self.join = Path(shutil.copy(build_dir / "jobmeter-join", self.dir))
        self.starter = None
        self.config_file = self.dir / "node.conf"
        self.socket = self.dir / "run/node.sock"
        self.state_dir = self.dir / "state"
        self.records_dir = self.dir / "records"
        self.settings = {}
        self.configure(scheduler_home=self.dir / "mom", state_dir=self.state_dir, host="n1",
                       records_dir=self.records_dir, socket=self.socket, log_file=self.dir / "log",
                       sysfs_root=self.dir / "sys", pam_file=self.dir / "pam/sshd",
                       deadline_factor=DEADLINE_FACTOR)
        (self.dir / "hosts").write_text("127.0.0.1 localhost\n127.0.0.8 n2-ib\n127.0.0.9 n9\n")
        (self.dir / "nsswitch.conf").write_text("passwd: files\ngroup: files\nhosts: files\n")
        (self.dir / "burn.py").write_text(BURNER)
        self.mom = None
        self.start_mom()

    def close(self):
        print(self.log())
        self.cleanup.close()
        shutil.rmtree(self.dir)

    def new_cgroup(self, version):
        cgroup = make_test_cgroup(version)
        cgroup.chmod(0o755)
        self.cleanup.callback(remove_cgroup, cgroup)
        return cgroup

    def cgroup_of(self, pid):
        path = Path(f"/proc/{pid}/cgroup").read_text().split("0::/")[1].split("\n")[0]
        return self.cgroup.parent / path

    def our_cgroups(self):
        return sorted(self.cgroup.rglob("jobmeter-*"))

    def configure(self, **settings):
        self.settings.update(settings)
        self.config_file.write_text("".join(f"{k} = {v}\n" for k, v in self.settings.items()))

    def start(self, cgroup_name, argv, **options):
        process = subprocess.Popen(entering(self.cgroup / cgroup_name, argv), **options)
        self.cleanup.enter_context(process)
        self.cleanup.callback(process.kill)
        return process

    def with_own_hosts(self, argv):
        """A command that runs `argv` with the rig's host names, and no name server."""
        script = ('for file in hosts nsswitch.conf; do mount --bind "$0/$file" /etc/$file || exit; '
                  'done; exec "$@"')
        return ["unshare", "--mount", "sh", "-c", script, self.dir, *argv]

    def hold(self, job_id, *hosts):
        """Writes the node file that MOM keeps for the job."""
        (self.dir / "mom/aux").mkdir(exist_ok=True)
        (self.dir / "mom/aux" / job_id).write_text("".join(f"{host}\n" for host in hosts))

    def start_mom(self):
        if self.mom:
            self.mom.kill()
            self.mom.wait()
        script = Path(__file__).with_name("stand_in_mom.py")
        self.mom = self.start("mom", [sys.executable, "-IS", script],
                              stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        (self.mom_priv / "mom.lock").write_text(f"{self.mom.pid}\n\0")

    def ask_mom(self, request):
        print(json.dumps(request), file=self.mom.stdin, flush=True)
        return json.loads(self.mom.stdout.readline())

    def spawn(self, argv, stdin="/dev/null", **environment):
        descriptor, output = tempfile.mkstemp(dir=self.scratch)
        os.close(descriptor)
        pid = self.ask_mom({"argv": list(map(str, argv)), "stdin": str(stdin), "output": output,
                            "env": {**MOM_ENVIRONMENT, **environment}})
        return Child(self, pid, Path(output))

    def command(self, *arguments):
        return [str(self.program), "--config", str(self.config_file), *arguments]

    def run(self, *arguments):
        return subprocess.run(self.command(*arguments), capture_output=True, text=True)

    def hook(self, name, job_id, user=ALICE):
        """Runs a script as a child of the daemon. It must be silent and succeed."""
        child = self.spawn(self.command(name, job_id, user, "users", "--help", "", "batch", ""))
        assert (child.wait(), child.output()) == (0, "")

    def pbs_event(self, event, job_id, user=ALICE):
        """As the PBS hook tells it on a sister."""
        self.spawn(self.command("pbs-hook", event, job_id, user, "1", "0", "other")).wait()

    def job_file(self, job_id):
        return self.mom_priv / "jobs" / f"{job_id}.JB"

    def job(self, job_id, script, user=ALICE, nodes=("n1",), prologue="{hook}"):
        """Starts a job as Torque does: its first process runs the prologue, then is the shell."""
        self.job_file(job_id).touch()
        node_file, script_file = self.scratch / f"{job_id}.nodes", self.scratch / f"{job_id}.SC"
        node_file.write_text("".join(f"{node}\n" for node in nodes))
        script_file.write_text(script)
        hook = shlex.join(self.command("prologue", job_id, user, "users", "--help", "", "batch"))
        shell = [*as_user(user), *([str(self.starter)] if self.starter else []), "/bin/sh"]
        first = f"{{ {prologue.format(hook=hook)}; }} </dev/null || exit 99; " \
                f"PBS_JOBID={shlex.quote(job_id)} exec {shlex.join(shell)}"
        return self.spawn(["sh", "-c", first], stdin=script_file, PBS_NODENUM="0",
                          PBS_NODEFILE=str(node_file))

    def idle_job(self, job_id, **options):
        return self.job(job_id, "echo started; sleep 600", **options).wait_for_output("started")

    def sister(self, job_id, user=ALICE):
        self.job_file(job_id).touch()
        self.hook("prologue.parallel", job_id, user)

    def task(self, job_id, script, user=ALICE):
        return self.spawn([*as_user(user), self.starter, "sh", "-c", script], PBS_JOBID=job_id)

    def end(self, job_id, hook="epilogue"):
        """Runs the epilogue and returns the run's record."""
        known = len(self.records(job_id))
        self.hook(hook, job_id)
        record = wait_until(lambda: self.records(job_id)[known:], f"{job_id} has a record")[0]
        self.job_file(job_id).unlink(missing_ok=True)
        return record

    def records(self, job_id=None):
        return [record for record in read_records(self.records_dir / "n1")
                if job_id in (None, record["job_id"])]

    def sample(self):
        result = self.run("sample")
        assert result.returncode == 0, result.stderr

    def open_jobs(self):
        return {r["job_id"]: r for r in json.loads(self.run("status", "--format", "json").stdout)}

    def log(self):
        file = self.dir / "log"
        return file.read_text() if file.exists() else ""

    def install_starter(self, settings=""):
        self.starter = Path(shutil.copy(self.join, self.dir / "mom/jobmeter-starter"))
        Path(f"{self.starter}.conf").write_text(
            f"socket={self.socket}\ndeadline_factor={DEADLINE_FACTOR}\n{settings}")
        (self.mom_priv / "config").write_text(f"$job_starter {self.starter}\n")

    def start_service(self, wrap=list):
        starts = self.log().count("serving on")
        service = self.start("service", wrap(["env", "ASAN_OPTIONS=exitcode=99",
                                              *self.command("serve")]))
        wait_until(lambda: self.log().count("serving on") > starts, "the service is up")
        return service

    def mount_tmpfs(self, folder, size):
        folder.mkdir()
        mount = ["mount", "-t", "tmpfs", "-o", f"size={size},mode=700", "tmpfs", folder]
        if subprocess.run(mount).returncode != 0:
            pytest.skip("cannot mount a tmpfs here")
        self.cleanup.callback(subprocess.run, ["umount", "--lazy", folder], check=True)

    def burn(self, seconds, label="work"):
        """A shell command that uses that much CPU, and notes how much it really was."""
        return f"{sys.executable} -IS {self.dir}/burn.py {seconds} {self.scratch}/{label}.truth"

    def burns(self, label="work"):
        file = self.scratch / f"{label}.truth"
        return [float(line) for line in file.read_text().split()] if file.exists() else []

    def assert_measured(self, record, label="work", slack=0.1, field="cpu_usec"):
        true_s = sum(self.burns(label))
        assert true_s > 0
        assert true_s - 0.02 <= record[field] / 1e6 <= true_s * 1.02 + slack
