"""Jobs that run while an upgrade renames mom_home, which the new programs meet first."""

import os
import subprocess

from node_rig import ALICE, BOB, as_user, wait_until


def use_old_key(rig):
    rig.settings["mom_home"] = rig.settings.pop("scheduler_home")
    rig.configure()


def refresh(rig):
    """With --root, it cannot touch this machine's own installation."""
    return subprocess.run([rig.program, "install", "--refresh", "--root", rig.dir,
                           "--config", "/node.conf"], capture_output=True, text=True)


def test_jobs_are_counted_before_during_and_after_the_upgrade(rig):
    rig.configure(epilogue_wait_s=0)
    go = rig.scratch / "go"
    os.mkfifo(go)
    go.chmod(0o666)
    half = rig.burn(0.1, "across")
    across = rig.job("1.head", f"{half}; echo half; read line < {go}; {half}")
    across.wait_for_output("half")
    rig.job("2.head", rig.burn(0.1, "ends"), user=BOB).wait()

    use_old_key(rig)
    pam = f"PAM_TYPE=open_session PAM_USER={ALICE} {rig.join} --pam --config {rig.config_file}"
    rig.spawn(["sh", "-c", f"{pam}; exec {' '.join(as_user(ALICE))} {half}"]).wait()
    records = {"ends": rig.end("2.head")}
    rig.job("3.head", rig.burn(0.1, "starts"), user=BOB).wait()
    # Looking for MOM in the default folder, its sampler would close the idle 3.head.
    rig.start_service()
    wait_until(lambda: any("3.head" in file.read_text()
                           for file in rig.state_dir.glob("boot-*/running.jsonl")), "it is sampled")
    refusal = rig.run("sample")
    assert refusal.returncode == 1 and "run `jobmeter-node install --refresh`" in refusal.stderr

    assert refresh(rig).returncode == 0
    assert "mom_home" not in rig.config_file.read_text()
    rig.sample()
    go.write_text("\n")
    assert across.wait() == 0
    records.update(across=rig.end("1.head"), starts=rig.end("3.head"))
    assert len(rig.burns("across")) == 3
    for label, record in records.items():
        rig.assert_measured(record, label)
        assert (record["closed_by"], record.get("gaps")) == ("epilogue", None)


def test_two_homes_fail_no_job_and_close_no_run(rig):
    rig.job("1.head", rig.burn(0.1)).wait()
    rig.configure(epilogue_wait_s=0, mom_home="/elsewhere")
    job = rig.job("2.head", "exit 7")
    assert (job.wait(), job.output()) == (7, "")
    for refusal in (rig.run("sample"), rig.run("serve"), rig.run("doctor"), refresh(rig)):
        assert refusal.returncode == 1 and "take mom_home out" in refusal.stdout + refusal.stderr

    del rig.settings["mom_home"]
    rig.configure()
    record = rig.end("1.head")
    rig.assert_measured(record)
    assert (record["closed_by"], record.get("gaps")) == ("epilogue", None)
