"""The settings of docs/web.md in a real nginx, which listens only on a socket in its own folder."""

import base64
import os
import re
import shutil
import socket
import ssl
import subprocess
import tempfile
import time
from pathlib import Path
from urllib.parse import urljoin

import pytest
from serving import PATIENCE_S, Service, exchange

FORGED = [("X-Remote-User", "eagle"), ("x-remote-user", "eagle"), ("X_Remote_User", "eagle"),
          ("Connection", "X-Remote-User")]


def write_settings(folder, manual, proxy_socket):
    [server] = re.findall(r"```nginx\n(.*?)```", manual, re.DOTALL)
    for theirs, ours in [("listen 443", f"listen unix:{folder}/https"), ("/etc/nginx", folder),
                         ("/run/jobmeter-serve/proxy.sock", proxy_socket)]:
        assert theirs in server
        server = server.replace(theirs, str(ours))
    scratch = "".join(f"{name}_temp_path {folder}/{name};"
                      for name in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
    (folder / "nginx.conf").write_text(
        f"daemon off; master_process off; pid {folder}/pid; events {{}}\n"
        f"http {{ access_log off; {scratch}\n{server} }}")
    subprocess.run("openssl req -x509 -newkey ed25519 -nodes -subj /CN=hpc.example.org "
                   "-keyout hpc.key -out hpc.crt".split(), cwd=folder, check=True,
                   capture_output=True)
    hashed = subprocess.check_output(["openssl", "passwd", "-6", "secret"], text=True)
    (folder / "jobmeter.passwords").write_text(f"wren:{hashed}eagle:{hashed}")


@pytest.fixture(scope="module")
def through_nginx(campus, repo_root):
    nginx = shutil.which("nginx", path=os.environ["PATH"] + ":/usr/sbin")
    if not nginx:
        pytest.skip("nginx is not installed")
    with (tempfile.TemporaryDirectory() as name,
          Service(campus.program, campus.db, "--admin=eagle", "--prefix=/jobmeter") as service):
        folder = Path(name)
        write_settings(folder, (repo_root / "docs/web.md").read_text(), service.socket)
        tls = ssl.create_default_context(cafile=folder / "hpc.crt")

        def get(target, login=None, headers=()):
            signed = [("Authorization", "Basic " + base64.b64encode(login.encode()).decode())
                      ] if login else []
            with socket.socket(socket.AF_UNIX) as plain:
                plain.connect(str(folder / "https"))
                plain.settimeout(PATIENCE_S)
                with tls.wrap_socket(plain, server_hostname="hpc.example.org") as connection:
                    return exchange(connection, target, [*headers, *signed])

        with subprocess.Popen([nginx, "-p", folder, "-c", "nginx.conf", "-e", "stderr"]) as process:
            try:
                while not (folder / "pid").exists():
                    assert process.poll() is None
                    time.sleep(0.02)
                yield get
            finally:
                process.kill()


@pytest.mark.parametrize("login", [None, "eagle:guess", "eagle:"])
def test_a_forged_header_lets_nobody_in(through_nginx, login):
    assert through_nginx("/jobmeter/jobs", login, FORGED).status == 401


def test_a_forged_header_makes_no_user_an_administrator(through_nginx):
    for headers in [*([one] for one in FORGED), FORGED]:
        page = through_nginx("/jobmeter/jobs", "wren:secret", headers).text
        assert "Signed in as <b>wren</b>." in page and "101.oak" in page and "401.oak" not in page
        assert through_nginx("/jobmeter/nodes", "wren:secret", headers).status == 404
    assert "401.oak" in through_nginx("/jobmeter/jobs", "eagle:secret").text


@pytest.mark.parametrize("start, status", [("", 200), ("jobs/77", 200), ("payers/physics", 200),
                                           ("payers/a%2Fb", 404), ("no/such/page/", 404)])
def test_every_link_stays_under_the_prefix(through_nginx, start, status):
    start = "/jobmeter/" + start
    answer = through_nginx(start, "eagle:secret")
    assert answer.status == status
    links = set(re.findall(r'(?:href|action)="(?!#|data:)([^"#]*)', answer.text))
    assert len(links) >= 2
    for link in links:
        target = urljoin(start, link.replace("&#38;", "&"))
        assert through_nginx(target, "eagle:secret").status == 200, target
