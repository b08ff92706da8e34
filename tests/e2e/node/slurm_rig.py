"""A Slurm node for tests, without Slurm: stand-ins start tasks and make cgroups as it does.

jobmeter is really installed, in a mount and pid namespace whose /etc is an overlay.
"""

import pwd
import shlex
import shutil
import subprocess

import pytest

from node_rig import ALICE, as_user, read_records, wait_until

SCRIPTS = "/etc/jobmeter-slurm"
CONF = f"""PrologFlags=Alloc
Prolog={SCRIPTS}/prolog
Epilog={SCRIPTS}/epilog
"""
TASK_PROLOG = f"TaskProlog={SCRIPTS}/task-prolog\n"

# Process 1 of the node, which is also its slurmd.
NODE = r"""
set -e
mount -t tmpfs tmpfs "$0/etc"; mkdir "$0"/etc/{upper,work}
mount -t overlay overlay /etc -o "lowerdir=/etc,upperdir=$0/etc/upper,workdir=$0/etc/work"
mount -t tmpfs -o mode=755 tmpfs /usr/local
install -D -t /usr/local/sbin "$1"/jobmeter-{node,join}
echo $$
exec "$0/sbin/slurmd" -c 'while :; do sleep 999 & wait; done'
"""

# Like slurmstepd it puts the task into a cgroup, and removes what it can when that has ended.
STEP = r"""
job=$1; shift
(if [ "$job" ]; then mkdir -p "$job/step_0"; echo $BASHPID > "$job/step_0/cgroup.procs"; fi
 exec "$@")
status=$?
[ -z "$job" ] || rmdir "$job/step_0" "$job" 2> /dev/null
exit $status
"""


class SlurmNode:
    def __init__(self, rig, build_dir):
        self.rig = rig
        for folder in ["etc", "sbin", "bin", "slurm"]:
            (rig.dir / folder).mkdir()
        for name in ["slurmd", "slurmstepd"]:
            shutil.copy("/bin/bash", rig.dir / "sbin" / name)
        self.conf = rig.dir / "slurm/slurm.conf"
        self.configure(CONF + TASK_PROLOG)
        del rig.settings["host"]
        rig.configure(scheduler_home=rig.dir / "slurm", ssh_route="yes")
        self.outer = rig.start("slurmd", [
            "unshare", "--mount", "--pid", "--fork", "--mount-proc", "--kill-child",
            "bash", "-c", NODE, rig.dir, build_dir], stdout=subprocess.PIPE)
        if not self.outer.stdout.readline():
            pytest.skip("needs mount and pid namespaces, and overlays")
        self.node("install", "--no-service", "--routes", "job,task")

    def configure(self, text, mountpoint="/nonexistent"):
        self.conf.write_text(text)
        self.conf.with_name("cgroup.conf").write_text(f"CgroupMountpoint={mountpoint}\n")

    def inside(self, argv):
        spaces = f"/proc/{self.outer.pid}/ns"
        return ["nsenter", f"--mount={spaces}/mnt", f"--pid={spaces}/pid_for_children", *argv]

    def start(self, argv, **options):
        return self.rig.start("slurmd", self.inside(argv), text=True, stdout=subprocess.PIPE,
                              stderr=subprocess.STDOUT, **options)

    def run(self, argv, status=0):
        process = self.start(argv)
        output = process.communicate()[0]
        assert process.returncode == status, output
        return output

    def node(self, *arguments, status=0):
        return self.run(["/usr/local/sbin/jobmeter-node", "--config", self.rig.config_file,
                         *arguments], status)

    def start_service(self):
        self.rig.start_service(self.inside)

    def hook(self, name, job_id, within=None, **variables):
        """It must be silent and succeed."""
        variables = {"SLURM_JOB_ID": job_id, "SLURM_JOB_USER": ALICE, "SLURMD_NODENAME": "c1",
                     "SLURM_JOB_UID": pwd.getpwnam(ALICE).pw_uid, "SLURM_NODELIST": "c[1-2]",
                     **variables}
        argv = ["env", "-i", *(f"{k}={v}" for k, v in variables.items()), f"{SCRIPTS}/{name}"]
        if within:
            argv = ["sh", "-c", 'echo $$ > "$0/cgroup.procs" && exec "$@"', within, *argv]
        assert self.run(argv) == ""

    def start_step(self, job_id, script, cgroup="", says=None, **options):
        prolog = f"{SCRIPTS}/task-prolog; " if TASK_PROLOG in self.conf.read_text() else ""
        stepd = f"exec -a 'slurmstepd: [{job_id}.0]' {self.rig.dir}/sbin/slurmstepd"
        return self.start(["bash", "-c", f'{stepd} -c {shlex.quote(STEP)} step "$@"', "", cgroup,
                           *as_user(ALICE), "env", f"SLURM_JOB_ID={says or job_id}",
                           "sh", "-c", prolog + script], **options)

    def step(self, *arguments, **options):
        process = self.start_step(*arguments, **options)
        output = process.communicate()[0]
        assert process.returncode == 0, output
        return output

    def records(self, job_id):
        return [record for folder in self.rig.records_dir.glob("*")
                for record in read_records(folder) if record["job_id"] == job_id]

    def end(self, job_id, **options):
        known = len(self.records(job_id))
        self.hook("epilog", job_id, **options)
        return wait_until(lambda: self.records(job_id)[known:], f"{job_id} has a record")[0]

    def answer_squeue(self, script):
        squeue = self.rig.dir / "bin/squeue"
        squeue.write_text(f"#!/bin/sh\n{script}\n")
        squeue.chmod(0o755)
