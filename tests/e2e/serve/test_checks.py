"""The submit check through the service, and what the pages say of jobs that Slurm holds back."""

import contextlib
import re
import socket
import subprocess

import pytest
from serving import Service, answer_on, exchange

CHECK = "/api/v1/quote?check&account=physics&hours=60"


@pytest.fixture
def site(new_site):
    site = new_site()
    site.run("rate set --from 2024 --charge SU=cores*hours")
    site.run("allocation grant --payer physics --unit SU --amount 100 --from 2024")
    site.run("payer set --payer physics --member wren --member-group staff")
    return site


@pytest.mark.threaded
@pytest.mark.parametrize("has_file", [True, False])
def test_a_check_holds_what_it_admits_and_never_writes_the_database(site, has_file):
    if not has_file:  # As where the service may not write it.
        (site.folder / "jobs.db-holds").unlink()
        (site.folder / "jobs.db-holds").mkdir()
    before = site.db.read_bytes()
    with Service(site.program, site.db) as service:
        assert [service.get(CHECK + more, "wren").text[:21] for more in ("", "&reserve", "")] == [
            "", "", "This job needs 60 SU,"]
        assert "60 reserved by running and queued jobs" in service.get("/", "wren").text
    assert site.db.read_bytes() == before
    assert site.json("balance")[0]["reserved"] == (60 if has_file else 0)


def test_a_caller_holds_only_what_they_could_have_submitted(site):
    with Service(site.program, site.db) as service:
        for user, more in [("viper", ""), ("viper", "&user=wren"), ("viper", "&group=staff"),
                           ("wren", "&cores=2"), ("wren", "&at=2024-03-01")]:
            service.get(CHECK + "&reserve" + more, user)
        with service.connect() as connection:
            headers = [("X-Remote-User", "wren"), ("Sec-Fetch-Site", "cross-site")]
            assert exchange(connection, CHECK + "&reserve", headers).status == 403
    assert site.json("balance")[0]["reserved"] == 0


@pytest.mark.threaded
def test_one_users_lists_keep_neither_checks_nor_other_users_waiting(site):
    for _ in range(1500):
        site.job(name="x" * 200)
    site.reconcile()
    with (Service(site.program, site.db, "--max-seconds", 60) as service,
          contextlib.ExitStack() as stack):
        lists = [stack.enter_context(service.connect()) for _ in range(60)]
        # Left unread, they fill the room for answers, and the next ones wait for it.
        for connection in lists:
            connection.sendall(b"GET /api/v1/jobs HTTP/1.1\r\nX-Remote-User: wren\r\n\r\n")
        assert service.get(CHECK, "wren").status == service.get("/style.css").status == 200
        assert service.log.read_text().count("/api/v1/jobs") < len(lists)
        assert answer_on(lists[0]).status == 200


def test_a_credential_allows_for_clocks_that_differ_by_minutes(site, munged):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        with subprocess.Popen([site.program, "balance", "--server", url, "--munge-socket",
                               munged.socket], env=site.environment, stderr=subprocess.DEVNULL):
            with listener.accept()[0] as connection:
                credential = re.search(rb"MUNGE:\S+", connection.recv(65536)).group()
    decoded = subprocess.run(["unmunge", "-S", munged.socket], input=credential,
                             capture_output=True).stdout
    assert re.search(rb"TTL: +300\n", decoded)


def test_the_first_page_says_why_a_job_waits(site):
    from slurm_accounts import Slurm
    slurm = Slurm(site)
    slurm.queue({"Reason": "AssocGrpBillingMinutes", "TimeLimit": "2:00:00"})
    site.run("enforce")
    with Service(site.program, site.db) as service:
        assert ("On elm, a job that needs more than is available waits, and squeue shows "
                "AssocGrpBillingMinutes. That holds back 1 job now.") in service.get("/",
                                                                                     "wren").text
