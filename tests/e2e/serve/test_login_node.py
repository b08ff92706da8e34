"""The commands and the submit check with `server = URL`, through a real munged."""

import os
import pwd
import re
import shutil
import socket
import subprocess
import time

import pytest
from serving import Munged, Service, exchange, without_paths


def remote(site, url, munged, words, config=""):
    path = site.write(f"login-{os.getpid()}.conf",
                      f"server = {url}\nmunge-socket = {munged.socket}\n{config}")
    result = subprocess.run([site.program, *words.split(), "--config", path], text=True,
                            capture_output=True)
    return result.returncode, result.stdout, result.stderr


def local(site, words):
    result = subprocess.run(site.command(words), env=site.environment, text=True,
                            capture_output=True)
    return result.returncode, result.stdout, result.stderr


def until_checked(ask):
    """A check gives up after a second, which a busy test machine may need."""
    for _ in range(20):
        if (result := ask())[0] != 0:
            break
    return result


def test_an_administrator_gets_exactly_what_the_commands_print_locally(campus, munged):
    with Service(campus.program, campus.db, "--admin", campus.me, "--munge-socket", munged.socket,
                 "--prefix", "/hpc/usage") as service:
        for words in ["job 101", "job 77[] --format json", "job 401 --format html", "job 999",
                      "jobs", "jobs --user wren --user lark --format csv", "jobs --running",
                      "jobs --from yesterday", "balance", "balance --payer none",
                      "quote --user wren --account physics --hours 5000 --resource a=b&c+d%",
                      "invoice --month 2024-03 --detail", "invoice --month 2023-01",
                      "invoice --month 2024-04 --format html", "report --by payer",
                      "report --format html", "report missed", "report waits",
                      "report waste --below 90", "report utilisation --cores 64"]:
            answer = remote(campus, service.url + "/hpc/usage/", munged, words)
            assert answer == local(campus, words)
        check = "quote --user wren --account physics --hours 5000 --check"
        assert until_checked(lambda: remote(campus, service.url, munged, check)) == local(
            campus, check)


def test_a_user_gets_their_part_of_it(campus, service, munged):
    mine = f"--user {campus.me}"
    for words, locally in [("jobs", mine), ("jobs --last 2 --format json", mine), ("job 501", ""),
                           ("job 501 --format json", ""), ("jobs --running", mine),
                           ("report --by day", mine), ("balance", "--payer venom"),
                           ("quote --account venom --hours 3", mine)]:
        answer = remote(campus, service.url, munged, words)
        status, text, warnings = local(campus, f"{words} {locally}")
        text = without_paths(re.sub("  Read from .*\n", "", text))
        assert answer == (status, text, warnings) and answer[1]
    assert remote(campus, service.url, munged, "job 101") == (
        1, "", "jobmeter: there is no job 101 in the database\n")
    status, _, error = remote(campus, service.url, munged, f"balance --refusals {campus.folder}/r")
    assert status == 2 and "--refusals needs the database itself" in error


def test_a_database_that_is_given_or_can_be_read_beats_the_server(campus, service, munged):
    def sees_all(words, config=""):
        status, output, _ = remote(campus, service.url, munged, words, config)
        assert status == 0
        return "viper" in output

    assert sees_all(f"jobs --db {campus.db}") and sees_all("jobs", f"db = {campus.db}")
    assert not sees_all("jobs", f"db = {campus.db}.missing")
    assert not sees_all("jobs", f"db = {campus.write('empty.db', '')}")
    assert not sees_all(f"jobs --server {service.url}", f"db = {campus.db}")


def test_a_credential_is_good_once_for_one_request_to_one_address(service, munged):
    def ask(credential, target="/api/v1/jobs"):
        answer = service.get_on_port(target, ("Authorization", credential))
        return answer.status, answer.text

    def refused(credential, cause, *target):
        status, text = ask(credential, *target)
        assert status == 401 and cause in text

    binding = f"jobmeter {service.address} GET /api/v1/jobs"
    short_lived, made = munged.credential(binding, "--ttl=1"), time.time()
    credential = munged.credential(binding)
    assert ask(credential)[0] == 200
    refused(credential, "Replayed")
    refused(munged.credential(binding), "another request", "/api/v1/jobs?last=1")
    refused(munged.credential(binding.replace("127.0.0.1", "127.0.0.2")), "another address")
    refused(munged.credential("for another program"), "another request")
    refused("MUNGE:nonsense:", "MUNGE refuses")
    with Munged() as of_another_site:
        refused(of_another_site.start().credential(binding), "Invalid")
    time.sleep(max(0, made + 2.1 - time.time()))
    refused(short_lived, "Expired")


def test_each_kind_of_identity_holds_only_on_its_own_listener(service, munged):
    assert service.get_on_port("/api/v1/jobs", ("X-Remote-User", "eagle")).status == 401
    for headers in ([("Authorization", munged.credential("jobmeter  GET /api/v1/jobs"))],
                    [("X-Remote-User", "eagle"), ("X-Remote-User", "wren")],
                    [("X-Remote-User", "")], [("X-Remote-User", "(null)")]):
        with service.connect() as connection:
            assert exchange(connection, "/api/v1/jobs", headers).status == 401


def test_the_service_starts_without_munged_and_takes_another_address(campus):
    with Munged() as late, Service(campus.program, campus.db, "--munge-socket", late.socket,
                                   "--reached-at", "127.0.0.2:80") as service:
        assert service.get("/api/v1/jobs", "wren").status == 200
        answer = service.get_on_port("/api/v1/jobs", ("Authorization", "MUNGE:any:"))
        assert answer.status == 503 and "munged" in answer.text
        assert "munged on this host" in remote(campus, service.url, late, "jobs")[2]
        late.start()
        assert remote(campus, service.url, late, "jobs")[0] == 0
        credential = late.credential("jobmeter 127.0.0.2:80 GET /api/v1/jobs")
        assert service.get_on_port("/api/v1/jobs", ("Authorization", credential)).status == 200


def test_a_check_admits_the_job_when_the_service_is_gone_or_silent(campus, munged):
    check = "quote --check --account venom --hours 9999999"
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{silent.getsockname()[1]}"
        assert remote(campus, url, munged, "jobs") == (
            1, "", f"jobmeter: cannot ask {url}: Connection refused\n")
        gone = remote(campus, url, munged, check)
        silent.listen()
        for status, output, error in (gone, remote(campus, url, munged, check)):
            assert (status, output) == (0, "") and "admitted unchecked" in error
    assert "like http://HOST:PORT" in remote(campus, "oak:8431", munged, "jobs")[2]


@pytest.mark.skipif(os.getuid() != 0, reason="only root can ask as root and as other users")
def test_checks_refuse_for_a_user_who_cannot_read_the_database(new_site, munged, repo_root):
    site, user = new_site(), pwd.getpwnam("nobody")
    site.run("rate set --from 2024 --charge SU=cores*hours")
    site.run("allocation grant --payer physics --unit SU --amount 100 --from 2024")
    site.run("payer set --payer physics --user nobody")
    site.db.chmod(0o600)
    sentence = "This job needs 160 SU, but physics has 20 SU available beside the 80 reserved " \
               "by running and queued jobs.\n"
    home = munged.home / "torque"  # Within that user's reach.
    home.mkdir()
    program = shutil.copy(site.program, home)
    (home / "qstat").symlink_to("/bin/true")
    with Service(site.program, site.db, "--munge-socket", munged.socket) as service:
        config = home / "jobmeter.conf"
        config.write_text(f"db = {site.db}\nserver = {service.url}\nmunge-socket = {munged.socket}")
        setup = [repo_root / "packaging/submit-check/setup", "torque", "--home", home, "--jobmeter",
                 program, "--force", "--", "--config", config]
        subprocess.run(setup, check=True, capture_output=True)
        submit_filter = home / "jobmeter-submit-filter"
        submit_filter.write_text(re.sub("patience_s=1", "patience_s=25", submit_filter.read_text()))

        def run(*command):
            result = subprocess.run(command, input="true\n", text=True, capture_output=True,
                                    user=user.pw_uid, group=user.pw_gid, extra_groups=[], cwd=home,
                                    env={"PATH": f"{home}:/usr/bin:/bin"})
            return result.returncode, result.stdout, result.stderr

        assert run(submit_filter, "-l", "nodes=1:ppn=8,walltime=10:00:00") == (0, "true\n", "")
        assert until_checked(lambda: run(submit_filter, "-l", "nodes=2:ppn=8,walltime=10:00:00")) \
            == (255, "", "qsub: " + sentence)
        assert run(program, "quote", "--user=root", "--hours=1", "--config", config)[0] == 1
        # As PBS's hook asks.
        check = "quote --check --user nobody --hours 160"
        assert until_checked(lambda: remote(site, service.url, munged, check)) == (3, sentence, "")
        assert "physics" not in remote(site, service.url, munged, "balance")[1]
