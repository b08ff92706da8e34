"""The service's life, its limits, and bad requests."""

import contextlib
import http.client
import os
import pwd
import re
import shutil
import socket
import sqlite3
import stat
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from serving import Munged, Service, answer_on, exchange

pytestmark = pytest.mark.threaded

WREN = [("X-Remote-User", "wren")]


@pytest.fixture(scope="module")
def big_site(new_site):
    site = new_site()
    for task in range(1500):
        site.job(job_id=f"5[{task}].oak", name="n" * 200)
    site.reconcile()
    return site


def test_it_logs_each_request_and_stops_cleanly(campus):
    with Service(campus.program, campus.db, "--prefix", "/usage/") as service:
        assert stat.S_IMODE(service.socket.stat().st_mode) == 0o660
        assert service.get_on_port("/healthz").text == "ok\n"
        assert service.get("/usage?a=b").headers["Location"] == "/usage/?a=b"
        with service.connect() as kept, service.connect() as idle:
            for prefix in ("/usage", ""):
                assert len(exchange(kept, f"{prefix}/api/v1/jobs?last=1", WREN).json()) == 1
            head = exchange(kept, "/api/v1/jobs", WREN, "HEAD")
            assert head.text == "" and int(head.headers["Content-Length"]) > 0
            assert exchange(kept, "/nothing", WREN).status == 404
            service.stop()
            assert idle.recv(1) == b""
        assert not service.socket.exists()
        assert re.search(r"(?m)^\S+Z proxy wren GET /usage/api/v1/jobs 200 \d+ \d+ms$",
                         service.log.read_text())


def test_callers_at_once_get_what_each_gets_alone(campus):
    asks = [(target, user) for user in ("wren", "lark", campus.me) for target in (
        "/api/v1/jobs", "/api/v1/balances?at=2024-04-01", "/api/v1/reports?by=day", "/reports",
        "/api/v1/invoices?month=2024-03", "/api/v1/quote?hours=1&at=2024-04-01", "/healthz")]
    with Service(campus.program, campus.db, "--admin", campus.me) as service:
        def answer_to(ask):
            answer = service.get(*ask)
            assert answer.status == 200, answer.text
            return answer.text
        with ThreadPoolExecutor(8) as clients:  # First, so that they meet in what is set up once.
            at_once = list(clients.map(answer_to, asks * 3))
        assert at_once == list(map(answer_to, asks)) * 3


def test_a_trial_needs_its_token_and_stays_on_loopback(campus):
    with Service(campus.program, campus.db, "--try") as service:
        token = re.fullmatch(r"http://127\.0\.0\.1:\d+/\?token=(\w{32})", service.url)[1]
        assert service.get_on_port("/", ("X-Remote-User", "eagle")).status == 401
        assert service.get_on_port("/?token=" + "0" * 32).status == 401
        cookie = service.get_on_port(f"/?token={token}").headers["Set-Cookie"].split(";")[0]
        assert len(service.get_on_port("/api/v1/jobs", ("Cookie", f"a=b; {cookie}")).json()) == 15
        assert service.get_on_port("/", ("Cookie", cookie[:-1])).status == 401
        assert token not in service.log.read_text()
    with Service(campus.program, campus.db, "--try", "--as", "wren") as service:
        assert len(service.get_on_port("/api/v1/jobs?" + service.url.split("?")[1]).json()) == 3
    assert "not a loopback" in campus.run("serve --try --listen 0.0.0.0:0", status=1).stderr


@pytest.mark.parametrize("options, status, message", [
    ("", 2, "give --listen or --proxy-socket"), ("--listen 8431", 2, "HOST:PORT"),
    ("--listen 127.0.0.1:99999", 2, "HOST:PORT"), ("--try --prefix usage", 2, "such as /jobmeter"),
    ("--try --prefix /api", 2, "uses itself"), ("--try --admin a,b", 2, "at a time"),
    ("--try --max-seconds 0", 2, "0.001 to 100"), ("--listen 127.0.0.1:0 --as wren", 2, "--try")])
def test_slips_in_its_options_are_named(campus, options, status, message):
    assert message in campus.run("serve " + options, status=status).stderr


def test_it_takes_over_only_the_socket_of_a_service_that_is_gone(campus):
    with Service(campus.program, campus.db) as service:
        for path in (service.socket, service.log):
            assert "in use" in campus.run("serve --proxy-socket", path, status=1).stderr
        assert service.get("/healthz").status == 200
        service.process.kill()
        service.process.communicate()
        with subprocess.Popen(campus.command("serve --proxy-socket", service.socket), text=True,
                              env=campus.environment, stdout=subprocess.PIPE) as successor:
            try:
                assert "Listening" in successor.stdout.readline()
                assert service.get("/healthz").status == 200
            finally:
                successor.terminate()


@pytest.mark.parametrize("sent, status", [
    (b"\x16\x03\x01 not HTTP\r\n\r\n", 400),
    (b"GET /" + b"a" * 40_000 + b" HTTP/1.1\r\n\r\n", 431),
    (b"POST /api/v1/jobs HTTP/1.1\r\nContent-Length: 99999999999\r\n\r\n", 413),
    (b"GET / HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n", 413),
    (b"DELETE /api/v1/jobs/101 HTTP/1.1\r\n\r\n", 405),
    (b"GET * HTTP/1.1\r\n\r\n", 400)], ids=range(6))
def test_bad_requests_are_refused(service, sent, status):
    with service.connect(proxy=False) as connection:
        connection.sendall(sent)
        assert answer_on(connection).status == status


@pytest.mark.parametrize("target", [
    "jobs/%", "jobs/%4", "jobs/%00", "jobs?last=-1", "jobs?last=1&last=2", "jobs?colour=red",
    "jobs?running=perhaps", "jobs?columns=1;DROP", "jobs?format=", "jobs?from=%FF%0D%0A", "quote",
    "invoices?month=13", "jobs?=", "jobs?help"])
def test_bad_parameters_are_named(service, target):
    answer = service.get("/api/v1/" + target, "wren")
    assert answer.status == 400 and answer.text.startswith('{"error": "')


def test_answers_past_the_limits_are_refused(big_site):
    with Service(big_site.program, big_site.db, "--max-rows", 100) as service:
        assert len(service.get("/api/v1/jobs?last=100", "wren").json()) == 100
        for target in ("jobs", "jobs?last=101", "jobs/5"):
            answer = service.get("/api/v1/" + target, "wren")
            assert answer.status == 422 and "over 100 runs" in answer.text
            assert service.get("/api/v1/" + target, "lark").status in (200, 404)
    with Service(big_site.program, big_site.db, "--max-seconds", 0.001) as service:
        for target in ("jobs", "jobs/5"):
            answer = service.get("/api/v1/" + target, "wren")
            assert answer.status == 503 and "takes over 0.001 s" in answer.text
        assert service.get("/healthz").status == 200


def test_slow_clients_hold_up_nobody(big_site):
    with (Service(big_site.program, big_site.db, "--max-seconds", 60) as service,
          contextlib.ExitStack() as stack):
        slow_askers = [stack.enter_context(service.connect()) for _ in range(520)]
        for connection in slow_askers:
            with contextlib.suppress(ConnectionError):
                connection.sendall(b"GET /api/v1/jobs HT")
        # More than there are threads, and each answer is more than a socket holds.
        slow_readers = [stack.enter_context(service.connect()) for _ in range(7)]
        for connection in slow_readers:
            connection.sendall(b"GET /api/v1/jobs?columns=job_name HTTP/1.1\r\n"
                               b"X-Remote-User: wren\r\n\r\n")
        for connection in slow_readers:
            connection.recv(1, socket.MSG_PEEK)
        assert len(service.get("/api/v1/jobs?last=1", "wren").json()) == 1
        with contextlib.suppress(ConnectionResetError):
            assert slow_askers[0].recv(1) == b""
        assert len(answer_on(slow_readers[0]).json()) == 1500
        service.stop()


@pytest.mark.parametrize("clients_read", [True, False])
def test_past_32_mb_of_unread_answers_only_a_dawdler_is_closed(big_site, clients_read):
    with (Service(big_site.program, big_site.db, "--max-seconds", 60) as service,
          contextlib.ExitStack() as stack):
        def ask():
            connection = stack.enter_context(service.connect())
            connection.sendall(b"GET /api/v1/jobs HTTP/1.1\r\nX-Remote-User: wren\r\n\r\n")
            return connection

        whole = service.get("/api/v1/jobs", "wren").text
        unread = []
        for _ in range((32 << 20) // len(whole)):
            unread.append(ask())
            unread[-1].recv(1, socket.MSG_PEEK)
        one_too_many = ask()
        if clients_read:
            time.sleep(0.3)  # For its answer to be made.
            assert answer_on(unread[0]).text == whole
        assert answer_on(one_too_many).text == whole
        if not clients_read:
            with pytest.raises(http.client.IncompleteRead):
                answer_on(unread[0])
        assert answer_on(unread[1]).text == whole


def test_it_answers_during_a_write_and_survives_a_replaced_database(new_site, repo_root):
    site = new_site()
    site.job()
    site.reconcile()
    site.run("backup", site.folder / "backup")
    with Service(site.program, site.db) as service:
        def counts():
            return {len(service.get("/api/v1/jobs", "wren").json()) for _ in range(8)}

        with subprocess.Popen(["sqlite3", site.db], stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                              text=True) as writer:
            print("BEGIN EXCLUSIVE; DELETE FROM run; SELECT 1;", file=writer.stdin, flush=True)
            writer.stdout.readline()
            assert counts() == {1}
        site.job()
        site.reconcile()
        assert counts() == {2}
        for suffix in ("", "-wal", "-shm"):
            os.remove(f"{site.db}{suffix}")
        assert service.get("/healthz").status == service.get("/", "wren").status == 503
        shutil.copy(site.folder / "backup", site.db)
        assert counts() == {1}
        with contextlib.closing(sqlite3.connect(site.db)) as older:
            older.execute("PRAGMA user_version = 2")
        before = site.db.read_bytes()
        assert service.get("/healthz").status == 503 and site.db.read_bytes() == before
        assert "the next reconcile upgrades it" in service.log.read_text()


@pytest.mark.skipif(os.getuid() != 0, reason="only root can start it as another user")
def test_it_needs_only_the_group_of_the_packaged_database(new_site):
    site, user = new_site(), pwd.getpwnam("nobody")
    with Munged() as unstarted:  # For its folder, which others can reach.
        site.db = unstarted.home / "jobmeter.db"
        subprocess.run(["install", "-m640", f"-g{user.pw_gid}", "/dev/null", site.db], check=True)
        assert "there is no database" in site.run("jobs", status=1).stderr
        site.job()
        site.reconcile()
        for suffix in ("", "-wal", "-shm"):
            status = os.stat(f"{site.db}{suffix}")
            assert (stat.S_IMODE(status.st_mode), status.st_gid) == (0o640, user.pw_gid)
        with Service(shutil.copy(site.program, unstarted.home), site.db, user=user.pw_uid,
                     group=user.pw_gid, extra_groups=[], cwd="/") as service:
            assert service.get("/api/v1/jobs", "heron").json() == []
            site.run("payer set --payer owls --manager heron")
            site.job()
            site.reconcile()
            assert {len(service.get("/api/v1/jobs", "heron").json()) for _ in range(8)} == {2}


def test_only_a_lower_bound_is_listed_as_one(new_site):
    site = new_site()
    site.record(site.job(cput=0), 900, gaps=["service_down"])
    site.record(site.job(cput=0), 1800, gaps=["ambiguous_ssh", "ssh_from_other_job"])
    site.reconcile()
    with Service(site.program, site.db) as service:
        page = service.get("/jobs", "wren").text
    assert re.findall(r">([^>]*), partial<", page) == ["50%", "≥ 25%"]


@pytest.mark.parametrize("hosts, gaps, words", [
    ("n1/0-1", [], "25%, measured"), ("n1/0+n2/0", [], "≥ 25%, partial"),
    ("n1/0-1", ["service_down"], "≥ 25%, partial"),
    ("n1/0-1", ["ambiguous_ssh", "ssh_from_other_job"], "25%, partial")])
def test_a_running_job_is_listed_as_measured_only_if_nothing_is_missing(
        new_site, hosts, gaps, words):
    site = new_site()
    lately = time.strftime("%Y-%m-%d %H", time.gmtime(time.time() - 3600))
    job = site.job(lately, kind="S", job_id="1.oak", hosts=hosts)
    site.record(job, 1800, closed_by="running", gaps=gaps)
    site.reconcile()
    with Service(site.program, site.db) as service:
        page = service.get("/jobs?running", "wren").text
    assert re.findall(r">([^>]*%, \w+)<", page) == [words]


@pytest.mark.parametrize("idle_s, cell", [
    (600, '<div class="bad">cores 00:10:00</div><small>'), (0, "not idle<small>"),
    (None, "–<small>not known for the cores")])
def test_a_running_job_is_listed_with_its_idle_time(new_site, idle_s, cell):
    site = new_site()
    lately = time.strftime("%Y-%m-%d %H", time.gmtime(time.time() - 3600))
    job = site.job(lately, kind="S", job_id="1.oak")
    site.record(job, 1800, closed_by="running", gaps=["still_running"], cpu_idle_s=idle_s)
    site.reconcile()
    with Service(site.program, site.db) as service:
        page = service.get("/jobs?running", "wren").text
    assert f'<td data-label="Idle for">{cell}</small></td>' in page
