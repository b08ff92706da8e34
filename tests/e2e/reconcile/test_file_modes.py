"""A new database, its backups and its side files are closed to others, however they are made."""

import lzma
import os
import pwd
import shutil
import stat
import subprocess
import tempfile
from pathlib import Path

import pytest

needs_root = pytest.mark.skipif(os.getuid() != 0, reason="only root can give files away")


def modes(site):
    return {path.name: stat.S_IMODE(path.stat().st_mode) for path in site.folder.glob("*.db*")}


def open_to_others(site):
    return [name for name, mode in modes(site).items() if mode & 0o007]


@pytest.mark.parametrize("first", ["reconcile -", "rate set --from 2024 --core-hour 1",
                                   "site set --name north"])
@pytest.mark.parametrize("there", ["nothing", "an empty file", "side files", "a link"])
def test_a_new_database_is_closed_to_others(site, end_record, first, there):
    for name in {"an empty file": [""], "side files": ["-wal", "-shm", "-lock"]}.get(there, []):
        site.write(f"jobs.db{name}", "x" * 5000 if name else "").chmod(0o666)
    if there == "a link":
        site.db.symlink_to("real.db")
    site.run(first, input=end_record(), umask=0)
    site.run("backup", site.folder / "copy.db", umask=0)
    assert len(modes(site)) >= 5 and open_to_others(site) == []


def test_an_existing_database_keeps_its_mode_and_its_copies_are_closed(site, repo_root):
    site.db.write_bytes(lzma.open(repo_root / "tests/data/releases/eab09fc/site.db.xz").read())
    site.db.chmod(0o644)
    site.run("rate list", umask=0)
    site.run("backup", site.folder / "copy.db", umask=0)
    assert sorted(open_to_others(site)) == ["jobs.db", "jobs.db-shm", "jobs.db-wal"]
    assert [mode for name, mode in modes(site).items()
            if name.endswith(".backup") or name == "copy.db"] == [0o640, 0o640]


@needs_root
def test_a_new_database_is_for_the_services_group(site, end_record):
    if subprocess.run(["unshare", "-m", "true"]).returncode != 0:
        pytest.skip("no mount namespace can be made here")
    groups = site.write("group", "root:x:0:\njobmeter:x:4321:\n")
    script = 'mount --bind "$0" /etc/group && exec "$@"'
    subprocess.run(["unshare", "-m", "sh", "-c", script, groups, *site.command("reconcile", "-")],
                   input=end_record(), text=True, env=site.environment, check=True, umask=0o077)
    site.run("backup", site.folder / "copy.db")
    for name in ("jobs.db", "jobs.db-wal", "jobs.db-shm", "copy.db"):
        assert (modes(site)[name], (site.folder / name).stat().st_gid) == (0o640, 4321)


@needs_root
def test_nothing_is_opened_to_the_own_group_of_whoever_writes(site, end_record):
    user = pwd.getpwnam("nobody")
    with tempfile.TemporaryDirectory() as folder:  # Within that user's reach.
        os.chown(folder, user.pw_uid, -1)
        site.folder, site.program = Path(folder), shutil.copy(site.program, folder)
        as_user = dict(user=user.pw_uid, group=100, extra_groups=[4321], cwd="/", umask=0)
        site.db = site.folder / "own.db"
        site.run("reconcile", "-", input=end_record(), **as_user)
        assert set(modes(site).values()) == {0o600}
        site.db = site.write("shared.db", "")
        os.chown(site.db, user.pw_uid, 4321)
        site.db.chmod(0o640)
        site.run("reconcile", "-", input=end_record(), **as_user)
        site.run("backup", f"{site.db}.copy", **as_user)
        assert {path.stat().st_gid for path in site.folder.glob("shared.db*")} == {4321}
