"""The server's config file, as people type it and paste into it."""

import os
import subprocess

import pytest


@pytest.fixture
def run(build_dir, tmp_path):
    """Runs in a folder that has only the config file, and that comes first on PATH."""
    def run(text, *words, encoding="utf-8"):
        (tmp_path / "conf").write_text(text, encoding=encoding)
        return subprocess.run([build_dir / "jobmeter", *words, "--config", "conf"], cwd=tmp_path,
                              env={**os.environ, "PATH": f"{tmp_path}:{os.defpath}", "TZ": "UTC"},
                              capture_output=True, text=True)
    return run


def databases(folder):
    return [path.name for path in folder.iterdir()
            if path.name != "conf" and not path.name.endswith(("-wal", "-shm", "lock"))]


@pytest.mark.parametrize("text", [
    "db = a.db\u00a0\n", "# ours\rdb = a.db\r",
    "\u00a0db\u00a0=\u00a0a.db\u200b # ours\r\n\u00a0\n",
    "\ufeff; ours\ndb = a.db ; the only one\n", "db = \u201ca.db\u201d", 'db = "a.db"\u00a0'])
def test_what_is_pasted_with_a_path_names_no_second_database(run, tmp_path, text):
    assert run(text, "site", "set", "--tax", "1").returncode == 0
    assert databases(tmp_path) == ["a.db"]


@pytest.mark.parametrize("text, encoding, cause", [
    ("db = a#1.db", "utf-8", "conf:1: a value cannot hold '#'"),
    ("db = a.db", "utf-16", "save it as UTF-8")])
def test_a_file_that_would_be_misread_is_refused(run, tmp_path, text, encoding, cause):
    result = run(text, "site", "set", "--tax", "1", encoding=encoding)
    assert result.returncode == 1 and cause in result.stderr and databases(tmp_path) == []


@pytest.mark.parametrize("word, said", [
    ("Yes", "stand-in"), ("true", "stand-in"), ("ON", "stand-in"), ("False", "name the logs"),
    ("0", "name the logs"), ("maybe", "takes yes or no")])
def test_a_switch_takes_the_usual_words(run, tmp_path, word, said):
    for name in ("sacct", "sacctmgr", "sinfo"):
        (tmp_path / name).write_text(f"#!/bin/sh\necho '{name}: error: stand-in' >&2\nexit 1\n")
        (tmp_path / name).chmod(0o755)
    assert said in run(f"db = a.db\nsacct = {word}\n", "reconcile").stderr
