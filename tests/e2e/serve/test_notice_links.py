"""The link in each notice leads its readers to a page that they may see."""

import re
import socket
import subprocess

from billing_site import BillingSite
from post import EVERY_KIND_AT, Post, fill_for_every_kind, readers_of, text_of
from serving import exchange


def test_each_link_opens_for_each_reader_who_has_a_login(build_dir, tmp_path):
    site = BillingSite(build_dir, tmp_path)
    post = Post(site)
    fill_for_every_kind(site)
    post.configure(web_url="https://hpc.example.org/jobmeter", prefix="/jobmeter", admin="carol",
                   proxy_socket=str(tmp_path / "s"))
    mails = post.send(EVERY_KIND_AT)
    assert len(mails) == 10
    with subprocess.Popen(site.command("serve"), env=site.environment,
                          stdout=subprocess.PIPE) as service:
        try:
            service.stdout.readline()
            for mail in mails:
                (target,) = re.findall(r"https://hpc.example.org([^# ]+)", text_of(mail))
                for user in {address.split("@")[0] for address in readers_of(mail)} - {"bills"}:
                    with socket.socket(socket.AF_UNIX) as connection:
                        connection.connect(str(tmp_path / "s"))
                        answer = exchange(connection, target, [("X-Remote-User", user)])
                    assert answer.status == 200, (user, target)
                    assert ("secret-of-tit" in answer.text) <= (user in ("tit", "hawk"))
                    if "?invoice=" in target:
                        assert "What was left" in answer.text or "physics" in target
                        assert "by member" in answer.text and "carol" not in answer.text
        finally:
            service.terminate()
