"""A site with mail: a stand-in for sendmail, or a real Exim, and a parser for what they took."""

import email
import email.policy
import os
import shutil
import socket
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from email.message import EmailMessage
from pathlib import Path
from typing import cast

from billing_site import HOUR, BillingSite

EXIM = "/usr/sbin/exim4"
# What sendmail is given goes by SMTP to the daemon, which takes only its own domain.
EXIM_CONFIG = """
primary_hostname = example.org
spool_directory = {folder}/spool
log_file_path = {folder}/spool/%slog
pid_file_path = {folder}/spool/pid
local_interfaces = 127.0.0.1.{port}
deliver_drop_privilege
keep_environment =
tls_advertise_hosts =
host_lookup =
acl_smtp_rcpt = accept domains = example.org
begin routers
to_daemon:
  driver = manualroute
  condition = ${{if !def:sender_host_address}}
  route_list = * 127.0.0.1
  self = send
  transport = smtp
to_mailbox:
  driver = accept
  transport = mailbox
begin transports
smtp:
  driver = smtp
  port = {port}
  allow_localhost
mailbox:
  driver = appendfile
  directory = {folder}/mail
  maildir_format
  envelope_to_add
  user = Debian-exim
"""


def parsed(path: Path) -> EmailMessage:
    mail = cast(EmailMessage, email.message_from_bytes(path.read_bytes(),
                                                       policy=email.policy.strict))
    assert not any(value.defects for value in mail.values())
    return mail


def text_of(mail: EmailMessage) -> str:
    """On one line, as it would be without wrapping."""
    body = cast(EmailMessage, mail.get_body(["plain"]))
    return " ".join(body.get_content().split())


def readers_of(mail: EmailMessage) -> list[str]:
    return sorted(address.addr_spec for address in mail["To"].addresses)


class Post:
    def __init__(self, site: BillingSite) -> None:
        self.site, self.box = site, site.folder / "mail"
        self.box.mkdir()
        self.seen: set[Path] = set()
        self.keys = {"mail-from": "Research Computing <hpc@example.org>",
                     "mail-domain": "example.org", "pdf-converter": "/nonexistent"}
        self.keep = f'cat > {self.box}/.$$ && mv {self.box}/.$$ {self.box}/$(date +%s%N)'
        self.configure(sendmail=self.program("sendmail", self.keep))

    def program(self, name: str, script: str) -> str:
        path = self.site.write(name, f"#!/bin/sh\n{script}\n")
        path.chmod(0o755)
        return str(path)

    def configure(self, **keys: str) -> None:
        self.keys |= {key.replace("_", "-"): value for key, value in keys.items()}
        text = "".join(f"{key} = {value}\n" for key, value in self.keys.items() if value)
        self.site.environment["JOBMETER_CONFIG"] = str(self.site.write("jobmeter.conf", text))

    def new_mails(self) -> list[EmailMessage]:
        paths = sorted(set(self.box.glob("[0-9]*")) - self.seen)
        self.seen.update(paths)
        return [parsed(path) for path in paths]

    def send(self, at: str, status: int = 0) -> list[EmailMessage]:
        self.said = self.site.run("notice send --at", at, status=status).stderr
        return self.new_mails()

    def subjects(self, at: str) -> list[str]:
        return [mail["Subject"] for mail in self.send(at)]


@contextmanager
def real_mail_server(post: Post) -> Iterator[None]:
    folder = Path(tempfile.mkdtemp(prefix="jobmeter-exim-"))
    folder.chmod(0o755)
    for name in ["spool", "mail"]:
        (folder / name).mkdir()
        shutil.chown(folder / name, "Debian-exim")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    config = folder / "exim.conf"
    config.write_text(EXIM_CONFIG.format(folder=folder, port=port))
    daemon = subprocess.Popen([EXIM, "-C", config, "-bdf"])
    try:
        while not (folder / "spool/mainlog").exists():
            assert daemon.poll() is None
            time.sleep(0.05)
        post.box = folder / "mail/new"
        # So that a mail is in its mailbox when `notice send` ends.
        post.configure(sendmail=post.program("exim", f"""{EXIM} -C {config} "$@" || exit
            while [ -n "$(ls {folder}/spool/input)" ]; do sleep 0.02; done"""))
        yield
    finally:
        daemon.terminate()
        daemon.wait()
        shutil.rmtree(folder)


def has_real_mail_server() -> bool:
    return os.geteuid() == 0 and os.path.exists(EXIM)


def idle_gpu_job(site: BillingSite, job_id: str, user: str = "wren", idle_s: int = 2 * HOUR,
                 start: str = "2024-03-11 06", name: str = "train",
                 account: str = "physics") -> None:
    """It has run for three hours, and may for a day. Of its two GPUs, one has done nothing."""
    job = site.job(start, 3 * HOUR, "g1/0-3", kind="S", job_id=job_id, user=user, name=name,
                   account=account, extra="Resource_List.ngpus=2 Resource_List.walltime=24:00:00")
    site.record(job, 3 * HOUR, "g1", closed_by="running", gaps=["still_running"], gpus=["0", "1"],
                gpu_busy_usec=3 * HOUR * 10**6, gpu_idle_s=idle_s, cpu_idle_s=0)


def fill_for_every_kind(site: BillingSite) -> None:
    """At EVERY_KIND_AT, each kind of notice is due. wren is in physics, and tit in chemistry."""
    site.run("rate set --from 2024 --currency EUR --gpu-hour 1.5 --charge", "SU = cores * hours")
    site.run("price set --from 2024-01 --unit SU --price 0.05")
    site.run("site set --tax 19 --tax-name VAT --due-days 30 --issuer", "Research Computing",
             "--issuer", "1 Moon Road", "--terms", "Pay to IBAN XX00 1234, and cite the number.")
    site.run("payer set --payer physics --manager owl --order-number PO-4711 --billing-email "
             "bills@example.org --address", "Department of Physics")
    site.run("payer set --payer chemistry --manager hawk")
    site.run("allocation grant --payer physics --unit SU --amount 1000 --from 2024-03")
    site.run("allocation grant --payer chemistry --unit SU --amount 5000 --from 2024 --to 2024-03")
    site.run("notice set low_balance expiring invoice waste idle_gpus health")
    site.job("2024-02-10 10", 10 * HOUR, "n1/0-15", 160 * HOUR, account="physics")
    site.job("2024-02-11 10", 10 * HOUR, "n1/0-7", 80 * HOUR, user="lark", account="physics")
    site.job("2024-02-12 10", HOUR, "n1/0-7", 8 * HOUR, user="tit", account="chemistry")
    for day, host in [(5, "n1"), (6, "n2"), (7, "n2"), (8, "n2")]:
        job = site.job(f"2024-03-{day:02} 10", 7 * HOUR, f"{host}/0-31", 7 * HOUR,
                       account="physics", name=f"relax-{day % 2}",
                       extra="Resource_List.nodes=1:ppn=32")
        if day < 7:
            site.record(job, 7 * HOUR, host)
    site.job("2024-03-06 10", 5 * HOUR, "n3/0-31", 5 * HOUR, user="tit", account="chemistry",
             name="secret-of-tit")
    site.job("2024-03-09 10", HOUR, "n1/0-31", 32 * HOUR, user="lark", account="physics")
    idle_gpu_job(site, "900.oak")
    site.reconcile()
    site.run("close --month 2024-02 --yes")


EVERY_KIND_AT = "1710147900"  # Monday 2024-03-11, 09:05.
