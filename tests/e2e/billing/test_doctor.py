"""`jobmeter doctor` on a healthy server, and with one thing wrong at a time."""

import os
import re
import socket
import subprocess
import time

import pytest
from post import Post


@pytest.fixture
def server(bank):
    """Its systemctl is a stand-in, for which every unit is on unless a file has its name."""
    post = bank.post = Post(bank)
    post.program("bin/systemctl", f'[ -e {bank.folder}/$2 ] && echo off && exit 3; echo on')
    bank.environment["PATH"] = f"{bank.folder}/bin:{os.environ['PATH']}"
    bank.write("jobmeter-month-end.timer", "")
    bank.use(time.strftime("%Y-%m-%d", time.gmtime(time.time() - 86400)), 1)
    bank.reconcile()
    post.configure(logs=str(bank.folder / "logs"))
    bank.run("notice set low_balance health")
    bank.run("backup", bank.folder / "copy.db")
    (bank.folder / "copy.db").unlink()  # As if it had been moved to another machine.
    return bank


def complaints(site, status):
    said = site.run("doctor", status=status).stdout
    found = re.findall(r"^(?:PROBLEM|warning) +(.*)\n(.*)", said, re.MULTILINE)
    assert all(remedy.strip().startswith("To mend: ") for _, remedy in found)
    return " ".join(" ".join(text for text, _ in found).split())


def test_a_healthy_server_has_a_line_for_each_topic_and_is_left_alone(server):
    before = server.db.read_bytes()
    lines = server.run("doctor").stdout.splitlines()
    assert [line[:20].split(maxsplit=1) for line in lines] == [
        ["ok", f"{topic:11}"] for topic in ["config", "database", "sources", "timer", "backups",
                                            "service", "mail", "month end", "limits"]]
    assert server.db.read_bytes() == before and server.post.new_mails() == []


@pytest.mark.parametrize("keys, status, complaint", [
    ({"mial_from": "x"}, 1, "unrecognised option 'mial-from'"),
    ({"sacct": "perhaps"}, 1, "takes yes or no"),
    ({"close_day": "31"}, 1, "'31' is no day from 1 to 28"),
    ({"logs": "/nonexistent"}, 1, "sources cannot"),
    ({"logs": ""}, 1, "the config names nothing to read"),
    ({"sendmail": "/nonexistent -t"}, 1, "mail there is no program /nonexistent -t"),
    ({"notice_hook": "/nonexistent"}, 1, "there is no program"),
    ({"sendmail": "", "mail_from": ""}, 1, "no notice can be sent"),
    ({"mail_domain": ""}, 0, "no mail address is known for root"),
    ({"proxy_socket": "/nonexistent"}, 1, "service it does not answer at /nonexistent"),
    ({"close_day": "3"}, 0, "jobmeter-month-end.timer is not running")])
def test_a_wrong_config_is_named(server, keys, status, complaint):
    server.post.configure(**keys)
    assert complaint in complaints(server, status)


def test_sacct_and_each_clusters_section_are_sources(server):
    server.post.configure(logs="", sacct="yes")
    with open(server.folder / "jobmeter.conf", "a") as config:
        config.write(f"[cluster.annex]\nlogs = {server.folder}/logs\n")
    assert f"reconcile reads sacct, {server.folder}/logs\n" in server.run("doctor").stdout


def test_a_timer_that_has_stopped(server):
    server.write("jobmeter-reconcile.timer", "")
    assert complaints(server, 0) == "timer jobmeter-reconcile.timer is not running"
    server.sql("UPDATE setting SET value = value - 7200 WHERE name = 'reconciled_at'", writing=True)
    assert "no reconcile has finished since" in complaints(server, 1)


def test_backups_that_are_near_old_or_unknown(server):
    server.run("backup", server.folder / "copy.db")
    assert "on the database's own file system" in complaints(server, 0)
    link = f"{server.db}-last-backup"
    os.utime(link, (0, 86400), follow_symlinks=False)
    assert "the last was made on 1970-01-02" in complaints(server, 0)
    os.unlink(link)
    assert complaints(server, 0) == "backups no backup is known"


def test_a_damaged_log_and_a_damaged_database(server):
    server.write("logs/cut.gz", "").write_bytes(b"\x1f\x8b\x08\x00" + bytes(20))
    server.run("reconcile", status=1)
    assert "cut.gz" in complaints(server, 1)
    with server.db.open("r+b") as file:
        file.write(b"garbage!" * 100)
    assert complaints(server, 1).startswith("database ")


def test_limits_that_are_no_longer_kept_up(server):
    server.grant("10 --from 2024")
    assert "1 balance can refuse jobs, 0 of them spent" in server.run("doctor").stdout
    server.sql("INSERT INTO enforcement (payer, unit, limit_id, cluster, waits_as, sentence, time) "
               "VALUES ('owls', 'SU', 0, 'elm', '', '', 86400)", writing=True)
    assert "elm holds jobs to the balances of 1970-01-02" in complaints(server, 1)


def test_the_service_is_asked_at_both_its_addresses(server):
    with socket.create_server(("127.0.0.1", 0)) as free:
        address = f"127.0.0.1:{free.getsockname()[1]}"
    server.post.configure(listen=address, proxy_socket=str(server.folder / "s"), prefix="/hpc")
    with subprocess.Popen(server.command("serve"), env=server.environment,
                          stdout=subprocess.PIPE) as service:
        try:
            service.stdout.readline()
            assert server.run("doctor").stdout.count("it answers at") == 2
        finally:
            service.terminate()
    assert complaints(server, 1).count("it does not answer") == 2
