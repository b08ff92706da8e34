"""The settings of docs/web.md in a real nginx and a real Apache, which the tests start themselves.

nginx listens on a socket in its own folder. Apache cannot, so it gets a port on loopback.
"""

import base64
import grp
import html
import os
import pwd
import re
import shutil
import socket
import ssl
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import quote, urldefrag, urljoin, urlsplit

import pytest
from serving import PATIENCE_S, Service, exchange

MANUAL = (Path(__file__).resolve().parents[3] / "docs/web.md").read_text()
PROXY_SOCKET = "/run/jobmeter-serve/proxy.sock"
APACHE_MODULES = Path("/usr/lib/apache2/modules")
# Apache refuses to serve as root.
WEB_USER = pwd.getpwuid(os.geteuid()) if os.geteuid() else pwd.getpwnam("nobody")

LOGINS = ["wren", "eagle", "eagle@example.org", "eagle@other.example", "eagle@example-org",
          "eagle@example.org.other.example"]
ODD_PAYERS = ["optics/lasers", "a b", "100%", "a%2Fb", "why?", "Ångström/光 50%?#&+;"]
FORGED = [[("X-Remote-User", "eagle")], [("x-remote-user", "eagle")], [("X_Remote_User", "eagle")],
          [("X-Remote-User", "eagle"), ("X-REMOTE-USER", "eagle")],
          [("Remote-User", "eagle"), ("Remote_User", "eagle")],
          [("Connection", "X-Remote-User")],
          [("Connection", "keep-alive, x-remote-user"), ("X-Remote-User", "eagle")]]

# Stands in for OnDemand's module of this name, and takes the same arguments.
USER_MAP = "return {map = function(r, pattern, command, user) return user:match(pattern) end}"


def settings_in_manual(language, replacements):
    [text] = re.findall(f"```{language}\n(.*?)```", MANUAL, re.DOTALL)
    for theirs, ours in replacements.items():
        assert theirs in text
        text = text.replace(theirs, str(ours))
    return text


def installed(name):
    return (shutil.which(name, path=os.environ["PATH"] + ":/usr/sbin")
            or pytest.skip(f"{name} is not installed"))


class WebServer:
    """In front of a service of its own, whose administrator is eagle."""

    def __init__(self, folder, service):
        self.folder, self.service = folder, service
        folder.chmod(0o755)
        service.socket.parent.chmod(0o755)
        subprocess.run("openssl req -x509 -newkey ed25519 -nodes -subj /CN=hpc.example.org "
                       "-keyout hpc.key -out hpc.crt".split(), cwd=folder, check=True,
                       capture_output=True)
        self.tls = ssl.create_default_context(cafile=folder / "hpc.crt")
        hashed = subprocess.check_output(["openssl", "passwd", "-6", "secret"], text=True)
        self.write("jobmeter.passwords", "".join(f"{login}:{hashed}" for login in LOGINS))

    def write(self, name, text):
        (self.folder / name).write_text(text)
        (self.folder / name).chmod(0o644)

    @contextmanager
    def running(self, command, family, address):
        self.family, self.address = family, address
        # As it stops, Apache may signal its whole process group.
        with subprocess.Popen(command, start_new_session=True) as process:
            try:
                deadline = time.monotonic() + PATIENCE_S
                while not (self.folder / "pid").exists():
                    assert process.poll() is None and time.monotonic() < deadline
                    time.sleep(0.02)
                yield
            finally:
                process.terminate()

    def get(self, target, user=None, headers=(), password="secret"):
        login = base64.b64encode(f"{user}:{password}".encode()).decode()
        signed = [("Authorization", "Basic " + login)] if user else []
        with socket.socket(self.family) as plain:
            plain.connect(self.address)
            plain.settimeout(PATIENCE_S)
            with self.tls.wrap_socket(plain, server_hostname="hpc.example.org") as connection:
                return exchange(connection, target, [*headers, *signed])


def nginx(server):
    folder = server.folder
    settings = settings_in_manual("nginx", {
        "listen 443": f"listen unix:{folder}/https", "/etc/nginx": folder,
        PROXY_SOCKET: server.service.socket})
    scratch = "".join(f"{name}_temp_path {folder}/{name};"
                      for name in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
    server.write("nginx.conf", f"daemon off; master_process off; pid {folder}/pid; events {{}}\n"
                               f"http {{ access_log off; {scratch}\n{settings} }}")
    return server.running([installed("nginx"), "-p", folder, "-c", "nginx.conf", "-e", "stderr"],
                          socket.AF_UNIX, str(folder / "https"))


def apache_settings(server):
    return settings_in_manual("apache", {"/etc/apache2": server.folder,
                                         PROXY_SOCKET: server.service.socket})


@contextmanager
def apache(server, settings=None):
    program = installed("apache2")
    modules = "".join(f"LoadModule {name}_module {APACHE_MODULES}/mod_{name}.so\n" for name in (
        "mpm_event authn_core authn_file authz_core authz_user auth_basic env headers proxy "
        "proxy_http ssl lua").split())
    # A socket that is bound but does not listen keeps the port from others, and lets Apache in.
    with socket.socket() as reserved:
        reserved.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        reserved.bind(("127.0.0.1", 0))
        host, port = reserved.getsockname()
        server.write("apache.conf", f"""{modules}
            ServerName hpc.example.org
            Listen {host}:{port}
            User #{WEB_USER.pw_uid}
            Group #{WEB_USER.pw_gid}
            DefaultRuntimeDir .
            PidFile pid
            ErrorLog "|/bin/cat"
            StartServers 1
            <VirtualHost *:{port}>
                SSLEngine on
                SSLCertificateFile hpc.crt
                SSLCertificateKeyFile hpc.key
                {settings or apache_settings(server)}
            </VirtualHost>
            """)
        with server.running([program, "-d", server.folder, "-f", "apache.conf", "-DFOREGROUND"],
                            socket.AF_INET, (host, port)):
            yield


def apache_that_strips_a_domain(server):
    [line] = re.findall("`(RequestHeader edit .*?)`", MANUAL)
    return apache(server, apache_settings(server).replace("ProxyPass", f"{line}\nProxyPass"))


def ondemand(server, mapping='SetEnv OOD_USER_MAP_MATCH ".*"'):
    """Apache with the lines that OnDemand makes of the manual's ood_portal.yml."""
    (server.folder / "lib/ood").mkdir(parents=True)
    for name in ("lib", "lib/ood"):
        (server.folder / name).chmod(0o755)
    server.write("lib/ood/user_map.lua", USER_MAP)
    server.write("jobmeter-apache.conf", apache_settings(server))
    server.write("jobmeter.lua", settings_in_manual("lua", {}))
    portal = settings_in_manual("yaml", {"/etc/ood/config": server.folder,
                                         "/opt/ood/mod_ood_proxy": server.folder})
    return apache(server, "\n".join([mapping, *re.findall("(?m)^  - (.*)", portal)]))


@contextmanager
def serving(site, start, *arguments):
    group = grp.getgrgid(WEB_USER.pw_gid).gr_name
    with (tempfile.TemporaryDirectory() as folder,
          Service(site.program, site.db, "--admin=eagle", "--prefix=/jobmeter",
                  f"--proxy-group={group}") as service):
        server = WebServer(Path(folder), service)
        with start(server, *arguments):
            yield server


@pytest.fixture(scope="module")
def site(new_site):
    """Wren's job is 101.oak. The others are viper's, and each odd payer has one of them."""
    site = new_site()
    site.job(job_id="101.oak", account="physics")
    for task in (1, 2):
        site.job(job_id=f"77[{task}].oak", user="viper", account="venom")
    for number in range(len(ODD_PAYERS)):
        site.job(job_id=f"40{number}.oak", user="viper", account=f"odd{number}")
    site.reconcile()
    site.run("rate set --from 2024 --currency EUR --core-hour 1")
    for number, payer in enumerate(ODD_PAYERS):
        site.run(f"payer set --account odd{number} --payer", payer)
    site.run("close --month 2024-03")
    return site


@pytest.fixture(scope="module", params=[nginx, apache, ondemand])
def server(request, site):
    with serving(site, request.param) as started:
        yield started


def links_on(server, target, status=200):
    answer = server.get(target, "eagle")
    assert answer.status == status, target
    return {urldefrag(urljoin(target, html.unescape(link))).url
            for link in re.findall(r'(?:href|action)="(?!#|data:)([^"]*)', answer.text)}


def signed_in_as(answer):
    assert answer.status == 200
    return re.search("Signed in as <b>(.*?)</b>", answer.text)[1]


@pytest.mark.parametrize("user, password", [(None, ""), ("eagle", "guess"), ("eagle", "")])
def test_nobody_gets_in_without_a_login(server, user, password):
    for headers in [[], *FORGED]:
        for path in ("", "jobs", "api/v1/jobs"):
            assert server.get("/jobmeter/" + path, user, headers, password).status == 401


@pytest.mark.parametrize("target", ["//jobmeter/jobs", "/%6Aobmeter/jobs", "/x/../jobmeter/jobs",
                                    "/jobmeter%2Fjobs", "/jobmeter/../jobs", "/jobmeterjobs"])
def test_no_spelling_of_the_address_gets_round_the_login(server, target):
    assert server.get(target, None, FORGED[0]).status in (401, 404)


@pytest.mark.parametrize("headers", [[], *FORGED], ids=str)
def test_a_user_gets_only_their_own_pages_whatever_headers_they_send(server, headers):
    answer = server.get("/jobmeter/jobs", "wren", headers)
    assert signed_in_as(answer) == "wren"
    assert "101.oak" in answer.text and "401.oak" not in answer.text
    for path in ("nodes", "jobs/401", "payers/venom"):
        assert server.get("/jobmeter/" + path, "wren", headers).status == 404
        assert server.get("/jobmeter/" + path, "eagle").status == 200


@pytest.mark.parametrize("start, status", [("", 200), ("jobs/77", 200), ("payers/physics", 200),
                                           ("payers/no%2Fsuch", 404), ("no/such/page/", 404)])
def test_every_link_stays_under_the_prefix(server, start, status):
    links = links_on(server, "/jobmeter/" + start, status)
    assert len(links) >= 2
    for link in links:
        assert server.get(link, "eagle").status == 200, link


@pytest.mark.parametrize("payer", ODD_PAYERS)
def test_links_lead_to_a_payer_with_an_odd_name_and_to_its_downloads(server, payer):
    page = "/jobmeter/payers/" + quote(payer, safe="")
    assert page in links_on(server, "/jobmeter/payers")
    assert f"<h1>{payer}</h1>" in html.unescape(server.get(page, "eagle").text)
    near = links_on(server, page)
    further = {link for target in near if urlsplit(target).path == page
               for link in links_on(server, target)}
    downloads = [link for link in near | further if "format=csv" in link]
    assert any("invoice=" in link for link in downloads)
    for link in near | further:
        assert server.get(link, "eagle").status == 200, link
    for link in downloads:
        got, meant = server.get(link, "eagle"), server.service.get(link, "eagle")
        assert got.text == meant.text
        assert got.headers["Content-Disposition"] == meant.headers["Content-Disposition"]


@pytest.mark.parametrize("start, end", [("/jobmeter", "/jobmeter/"),
                                        ("/jobmeter/jobs?id=101", "/jobmeter/jobs/101")])
def test_redirects_stay_on_the_site(server, start, end):
    answer = server.get(start, "wren")
    assert answer.status in (301, 302, 303)
    site = "https://test"  # The host that `exchange` names.
    assert urljoin(site + start, answer.headers["Location"]) == site + end
    assert signed_in_as(server.get(end, "wren")) == "wren"


def test_a_name_keeps_its_domain(server):
    answer = server.get("/jobmeter/jobs", "eagle@other.example")
    assert signed_in_as(answer) == "eagle@other.example" and ".oak" not in answer.text


def test_apache_strips_only_the_domain_that_the_site_names(site):
    with serving(site, apache_that_strips_a_domain) as server:
        for login in LOGINS:
            meant = "eagle" if login == "eagle@example.org" else login
            assert signed_in_as(server.get("/jobmeter/", login)) == meant


def test_ondemand_lets_in_only_those_whom_it_maps_to_a_login(site):
    with serving(site, ondemand, 'SetEnv OOD_USER_MAP_MATCH "^([^@]+)@example%.org$"') as server:
        assert signed_in_as(server.get("/jobmeter/", "eagle@example.org")) == "eagle"
        for login in set(LOGINS) - {"eagle@example.org"}:
            assert server.get("/jobmeter/", login, FORGED[0]).status == 403


def test_ondemand_maps_the_variable_that_user_env_names(site):
    mapping = "SetEnv OOD_USER_MAP_MATCH .*\nSetEnv OOD_USER_ENV CLAIM\nSetEnv CLAIM wren"
    with serving(site, ondemand, mapping) as server:
        assert signed_in_as(server.get("/jobmeter/", "eagle")) == "wren"
