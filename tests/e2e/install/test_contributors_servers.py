"""scripts/lib/packages.sh, with stand-ins for apt-get, dpkg-query, systemctl and sudo.

A server NAME is a set of files: NAME.program, NAME.enabled, NAME.active, NAME.masked, and
NAME.started once it has ever run.
"""

import subprocess

import pytest

STAND_INS = {
    "sudo": 'exec "$@"',
    "dpkg-query": '[ $# = 3 ] || exit 1; echo installed; [ ! -e unpacked ] || echo unpacked',
    # As Debian's packages do, it enables each server, and starts those that are not masked.
    "apt-get": r"""
        case $1 in update) exit ;; --simulate) exec cat simulation ;; esac
        for name; do
          case $name in -* | install) continue ;; esac
          touch $name.program $name.enabled
          [ -e $name.masked ] || touch $name.active $name.started
        done
        eval "$AFTER_INSTALL"
        """,
    "systemctl": r"""
        [ $1 != --quiet ] || shift
        case $1 in
        is-active) [ -e $2.active ] ;;
        is-enabled) [ ! -e $2.masked ] || echo masked ;;
        mask) [ ! -e $2.own-unit ] && touch $2.masked ;;
        unmask) rm $2.masked ;;
        disable) [ -e $2.masked ] || rm -f $2.enabled ;;
        stop) rm -f $2.active ;;
        esac
        """,
}


@pytest.fixture
def need_servers(tmp_path, repo_root):
    """Asks for the servers web and db. Returns the exit status and the files of servers."""
    (tmp_path / "bin").mkdir()
    (tmp_path / "simulation").touch()
    for name, script in STAND_INS.items():
        (tmp_path / "bin" / name).write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / "bin" / name).chmod(0o755)

    def run(*existing, after_install=""):
        for name in existing:
            (tmp_path / name).touch()
        script = ('set -euo pipefail; . "$0"; masked_units_file=$PWD/masked.list; '
                  "need_servers 'web web.program web' 'db db.prog* db'")
        done = subprocess.run(
            ["bash", "-c", script, repo_root / "scripts/lib/packages.sh"], cwd=tmp_path,
            env={"PATH": f"{tmp_path}/bin:/usr/bin:/bin", "AFTER_INSTALL": after_install},
            start_new_session=True, stdout=subprocess.PIPE)  # Its end shows that all have exited.
        return done.returncode, {file.name for file in tmp_path.glob("*.*")}
    return run


PROGRAMS = {"web.program", "db.program"}


def test_new_servers_are_never_started_and_are_left_disabled(need_servers):
    assert need_servers() == (0, PROGRAMS)


@pytest.mark.parametrize("existing", [{"web.program", "web.enabled", "web.active"},
                                      {"web.enabled", "web.active"}])
def test_a_server_that_was_there_is_left_alone(need_servers, existing):
    assert need_servers(*existing) == (0, existing | {"db.program"})


def test_a_unit_that_the_administrator_wrote_is_left_alone(need_servers):
    assert need_servers("db.own-unit", "db.enabled") == (1, {"db.own-unit", "db.enabled"})


def test_a_mask_that_the_administrator_made_stays(need_servers):
    status, files = need_servers("web.masked")
    assert status == 0 and "web.masked" in files and "web.started" not in files


def test_nothing_is_installed_that_would_restart_a_server(need_servers, tmp_path):
    (tmp_path / "simulation").write_text("Inst munge [0.5.14-4] (0.5.15-2 Debian:12 [amd64])\n")
    assert need_servers() == (1, set())


@pytest.mark.parametrize("fault", ["exit 100", "kill -INT 0", "kill -TERM 0", "kill -HUP 0"])
def test_a_failure_or_an_interruption_leaves_nothing_on(need_servers, fault):
    status, files = need_servers(after_install=fault)
    assert status != 0 and files == PROGRAMS


@pytest.mark.parametrize("fault", ["kill -KILL 0", "touch unpacked; kill -INT 0"])
def test_after_a_kill_or_half_an_installation_the_next_call_finishes(need_servers, tmp_path, fault):
    status, files = need_servers(after_install=fault)
    assert status != 0 and {"web.masked", "db.masked"} <= files
    (tmp_path / "unpacked").unlink(missing_ok=True)
    assert need_servers() == (0, PROGRAMS)
