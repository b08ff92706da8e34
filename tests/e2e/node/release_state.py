"""Node state as a release left it, and the questions that each later release must answer alike.

To add a release, run this as root with its programs. The time namespace makes the uptimes in the
state small, so that they lie in the past on any machine:

    unshare --time --fork --boottime=-$(cut -d. -f1 /proc/uptime) \\
        python3 tests/e2e/node/release_state.py BUILD_DIR tests/data/releases/NAME/node-state

The files are kept as the programs wrote them, except that the folders and the boot id of the
machine become the words in MACHINE_WORDS. Cgroups are kept as plain folders.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from node_rig import (ALICE, BOB, DEADLINE_FACTOR, Rig, as_user, cgroup_mount, fill, read_records,
                      wait_until)

MACHINE_WORDS = ("@CGROUPS@", "@HIERARCHY@", "@NODE@", "@BOOT@")
BOOT_ID = Path("/proc/sys/kernel/random/boot_id").read_text().strip()
METER = "sys/cray/pm_counters/energy"
PRIV = "var/spool/torque/mom_priv"

# Each path has a mode and its text, or no mode and the target of its link.
SITE_IMAGE = {
    "etc/systemd/system/multi-user.target.wants/sshd.service": [None, "/lib/sshd.service"],
    "etc/pam.d/sshd": [0o644, "auth required pam_unix.so\n-session optional pam_systemd.so\n"],
    "usr/sbin/jobmeter-node": [0o755, "the program"],
    "usr/sbin/jobmeter-join": [0o755, "the starter"],
    "opt/starter": [0o755, "#!/bin/sh\n"],
    f"{PRIV}/config": [0o640, "$pbsserver head\n$job_starter /opt/starter"],
    f"{PRIV}/prologue": [0o500, "#!/bin/sh\nexit 0\n"],
    f"{PRIV}/prologue.gpu": [0o700, "#!/bin/sh\n"],
    f"{PRIV}/epilogue": [None, f"/{PRIV}/prologue"],
}


def write_file(file, text):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(text)


def unpack_image(entries, root):
    for name, (mode, text) in entries.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        if mode is None:
            (root / name).symlink_to(text)
        else:
            (root / name).write_text(text)
            (root / name).chmod(mode)


def pack_image(root):
    return {str(path.relative_to(root)): [None, os.readlink(path)] if path.is_symlink()
            else [path.stat().st_mode & 0o777, path.read_text()]
            for path in sorted(root.rglob("*")) if path.is_symlink() or path.is_file()}


def copy_replacing(files, destination, replacements):
    for name, text in files.items():
        for old, new in replacements:
            name, text = name.replace(str(old), str(new)), text.replace(str(old), str(new))
        write_file(destination / name, text)


def files_below(root, *patterns):
    return {str(path.relative_to(root)): path.read_text()
            for pattern in patterns for path in root.glob(pattern) if path.is_file()}


def answers(program, kept, node):
    """Unpacks the state into `node`, and returns what `program` makes of it."""
    values = (node / "cgroups", cgroup_mount(2), node, BOOT_ID)
    copy_replacing(files_below(kept, "**/*"), node, list(zip(MACHINE_WORDS, values)))

    def run(*arguments):
        return subprocess.run([program, "--config", node / "node.conf", *arguments],
                              check=True, stdout=subprocess.PIPE, text=True).stdout

    def timeless(records):
        kept_fields = [{k: v for k, v in r.items() if k != "closed_ms"} for r in records]
        return sorted(kept_fields, key=lambda record: record["job_id"])

    # As a package's upgrade does. With --root, it cannot touch this machine's own installation.
    subprocess.run([program, "install", "--refresh", "--root", node, "--config", "/node.conf"],
                   check=True)
    if "deadline_factor" not in (config := (node / "node.conf").read_text()):
        write_file(node / "node.conf", f"{config}deadline_factor = {DEADLINE_FACTOR}\n")
    status = json.loads(run("status", "--format", "json"))
    write_file(node / METER, "9000 J")
    run("sample")
    for job in status:
        run(*(["pbs-hook", "end", job["job_id"], job["user"], "2", "0", "first"]
              if "run_count" in job else ["epilogue", job["job_id"], job["user"]]))
        wait_until(lambda: any(record["job_id"] == job["job_id"]
                               for record in read_records(node / "records/n1")),
                   "the record is written")
    records = read_records(node / "records/n1")
    for record in records:
        if record["job_id"] in [job["job_id"] for job in status]:
            record.pop("timeline", None)  # It goes on until now.
    return {"status": timeless(status), "records": timeless(records)}


def live_through_jobs(rig):
    """Leaves open runs of each kind, a closed one, an earlier boot's, and a day of records."""
    def log_in(user):
        pam = f"PAM_TYPE=open_session PAM_USER={user} {rig.join} --pam --config {rig.config_file}"
        work = f"{' '.join(as_user(user))} {rig.burn(0.1)}"
        rig.spawn(["sh", "-c", f"{pam}; {work}; echo done; sleep 600"]).wait_for_output("done")

    rig.configure(cluster="alpha", ssh_route="yes", task_route="no", slots=8, idle_watts=0)
    rig.mount_tmpfs(rig.records_dir, "16k")
    write_file(rig.dir / METER, "1000 J")
    rig.job("1.head", rig.burn(0.1)).wait()
    rig.sample()
    (boot,) = rig.state_dir.glob("boot-*")
    earlier = boot.rename(rig.dir / "boot-earlier")

    rig.job("2.head", rig.burn(0.2)).wait()
    rig.end("2.head")
    rig.job("3[1].head", f"{rig.burn(0.3)}; echo done; sleep 600").wait_for_output("done")
    rig.sister("4.head")
    log_in(ALICE)
    rig.job_file("5.head").touch()
    rig.spawn(rig.command("pbs-hook", "begin", "5.head", BOB, "2", "0", "other")).wait()
    log_in(BOB)
    rig.job("6.head", f"{rig.burn(0.1)}; setsid --fork sleep 600", user="sys").wait()
    write_file(rig.dir / METER, "5000 J")
    rig.sample()

    (day,) = rig.records_dir.glob("n1/*")
    day.rename(day.with_name("20261225.jsonl"))
    fill(rig.records_dir)
    rig.hook("epilogue", "6.head")
    wait_until(lambda: "No space left" in rig.log(), "the record has found no room")
    earlier.rename(rig.state_dir / earlier.name)


def capture_release(build_dir, destination):
    rig = Rig(build_dir)
    try:
        live_through_jobs(rig)
        files = files_below(rig.dir, "node.conf", "state/**/*.json*", "records/n1/20261225*",
                            "mom/mom_priv/jobs/*", METER)
        for cgroup in rig.our_cgroups():
            name = f"cgroups/{cgroup.relative_to(rig.cgroup)}/cpu.stat"
            files[name] = (cgroup / "cpu.stat").read_text()
        values = (rig.cgroup, rig.cgroup.parent, rig.dir, BOOT_ID)
        copy_replacing(files, destination / "node", list(zip(values, MACHINE_WORDS)))
    finally:
        rig.close()

    program, scratch = build_dir / "jobmeter-node", Path(tempfile.mkdtemp())
    answered = answers(program, destination / "node", scratch / "node")
    unpack_image(SITE_IMAGE, scratch / "image")
    subprocess.run([program, "install", "--root", scratch / "image"], check=True)
    images = {"site": SITE_IMAGE, "installed": pack_image(scratch / "image")}
    shutil.rmtree(scratch)
    for name, value in (("answers.json", answered), ("image.json", images)):
        write_file(destination / name, json.dumps(value, indent=1) + "\n")


if __name__ == "__main__":
    capture_release(Path(sys.argv[1]).resolve(), Path(sys.argv[2]))
