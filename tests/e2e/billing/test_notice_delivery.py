"""How notices leave the machine: the mail's form, the hook, failures, kills and the log."""

import collections
import fcntl
import json
import random
import shutil
import subprocess
import time

import pytest
from billing_site import HOUR
from post import (EVERY_KIND_AT, Post, fill_for_every_kind, has_real_mail_server, idle_gpu_job,
                  readers_of, real_mail_server, text_of)

AT = "2024-03-11"


@pytest.fixture
def post(site):
    return Post(site)


def spend(site, payers):
    """Each payer has used up its grant, and has the manager owl."""
    site.run("rate set --from 2024 --charge", "SU = cores * hours")
    quoted = ['"{}"'.format(payer.replace('"', '""')) for payer in payers]
    site.run("allocation import", site.write("grant.csv", "payer,unit,amount,used,from\n" + "".join(
        f"{payer},SU,10,10,2024-01-01\n" for payer in quoted)))
    site.run("payer import", site.write("payers.csv", "payer,manager\n" + "".join(
        f"{payer},owl\n" for payer in quoted)))
    site.run("notice set low_balance")


def numbered(count):
    return [f"p{i:03}" for i in range(count)]


@pytest.mark.outside
@pytest.mark.skipif(not has_real_mail_server(), reason="it needs root and Debian's Exim")
@pytest.mark.skipif(not shutil.which("weasyprint"), reason="WeasyPrint is not installed")
def test_a_real_mail_server_delivers_each_kind(site, post):
    fill_for_every_kind(site)
    post.configure(pdf_converter="")
    site.run("notice set waste --closing", ".", "--closing", "Grüße")
    with real_mail_server(post):
        mails = post.send(EVERY_KIND_AT)
        assert post.send(EVERY_KIND_AT) == []
    assert sorted((mail["Envelope-to"].split("@")[0], mail["Subject"]) for mail in mails) == [
        ("bills", "Invoice 2 of 2024-02 for physics: 14.28 EUR"),
        ("hawk", "4,832 SU of chemistry expire after 2024-03-31"),
        ("hawk", "Invoice 1 of 2024-02 for chemistry: nothing to pay"),
        ("hawk", "Jobs of chemistry spent 7.75 EUR on idle resources last week"),
        ("owl", "Invoice 2 of 2024-02 for physics: 14.28 EUR"),
        ("owl", "Jobs of physics spent 43.40 EUR on idle resources last week"),
        ("owl", "physics has 7% of its SU left"),
        ("root", "jobmeter: 2 nodes stopped measuring"),
        ("tit", "Your jobs spent 7.75 EUR on idle resources last week"),
        ("wren", "Your job 900.oak leaves a GPU idle"),
        ("wren", "Your jobs spent 43.40 EUR on idle resources last week")]
    for mail in mails:
        assert mail["From"] == "Research Computing <hpc@example.org>"
        assert "127.0.0.1" in mail["Received"] and mail["Auto-Submitted"] == "auto-generated"
        assert text_of(mail).endswith(" . Grüße") == ("idle resources" in mail["Subject"])
    (invoice,) = [mail for mail in mails if mail["Envelope-to"] == "bills@example.org"]
    (attached,) = invoice.iter_attachments()
    assert attached.get_filename() == "invoice-2024-02-2.pdf"
    text = subprocess.run(["pdftotext", "-", "-"], input=attached.get_content(), check=True,
                          capture_output=True).stdout.decode()
    assert all(part in text for part in ["14.28 EUR", "PO-4711", "Due on", "lark", "IBAN"])


@pytest.mark.parametrize("payer, shown", [
    ("x\nBcc: eve@example.org", r"x\nBcc: eve@example.org"),
    ("=?utf-8?q?pay_eve?=", None), ("物理学" * 20 + "😀", None), ("a" * 1200, None),
    ('$(touch x); "quoted" \\', None), ("\x1b[2Jclear", r"\x1b[2Jclear")])
def test_names_stay_text(site, post, payer, shown):
    site.run("rate set --from 2024 --charge", "SU = cores * hours")
    site.run("allocation grant --unit SU --amount 1 --used 1 --from 2024 --payer", payer)
    site.run("payer set --manager owl --payer", payer)
    site.run("notice set low_balance")
    post.configure(mail_from='"Rechenzentrum, Süd" <hpc@example.org>')
    (mail,) = post.send(AT)
    assert mail["Subject"] == f"{shown or payer} has no SU left"
    assert mail["From"].addresses[0].display_name == "Rechenzentrum, Süd"
    assert readers_of(mail) == ["owl@example.org"] and "Bcc" not in mail
    assert text_of(mail).startswith(shown or payer)
    raw = next(iter(post.seen)).read_bytes()
    assert raw.isascii() and max(map(len, raw.splitlines())) <= 78


def test_a_login_that_makes_no_address_waits_for_a_contact(site, post):
    spend(site, ["owls"])
    site.run("payer remove 1")
    site.run("payer set --payer owls --manager=-oQ/tmp --manager", "eve@other.example",
             "--manager", "|cat")
    assert post.send(AT) == []
    assert "no mail address is known for -oQ/tmp, eve@other.example, |cat" in post.said
    site.run("contact import", site.write("people.csv", "Login;Name;E-Mail\r\n"
                                          "eve@other.example;Eve;Eve <eve@example.org>\r\n"))
    assert [readers_of(mail) for mail in post.send(AT)] == [["eve@example.org"]]


def test_contacts_are_added_replaced_and_checked(closed):
    def load(text, *options, status=0):
        return closed.run("contact import", closed.write("people.csv", "user,email\n" + text),
                          *options, status=status)

    load("wren,w@example.org\nlark,mailto:l@example.org\ntit,\n")
    assert "1 new, 1 changed, 0 removed, 1 as they were" in load(
        "wren,wren@example.org\ntit,t@example.org\n").stdout
    for text, message in [("a,a@example.org\nb,b.example.org\n", "line 3: 'b.example.org' is not"),
                          ('a,"a@example.org, b@example.org"\n', "is not one mail address"),
                          ("a,a@example.org\na,b@example.org\n", "an earlier row gives a"),
                          (",a@example.org\n", "there is no user"), ("", "--allow-empty")]:
        assert message in load(text, "--replace", status=1).stderr
    load("wren,wren@example.org\n", "--replace", "--dry-run")
    listed = closed.run("contact list --format csv").stdout
    assert listed == "user,email\nlark,l@example.org\ntit,t@example.org\nwren,wren@example.org\n"
    assert "2 removed" in load("wren,wren@example.org\n", "--replace").stdout


@pytest.mark.parametrize("keys, message", [
    ({"mail_from": "hpc"}, "mail-from: 'hpc' is not one mail address"),
    ({"mail_from": ""}, "mail needs mail-from too"),
    ({"mail_domain": "example.org, example.com"}, "is no domain"),
    ({"mail_admin": "a@example.org b@example.org"}, "mail-admin: "),
    ({"web_url": "hpc.example.org"}, "web-url: ")])
def test_a_wrong_key_sends_nothing(site, post, keys, message):
    spend(site, ["owls"])
    post.configure(**keys)
    assert post.send(AT, status=2) == [] and message in post.said


def test_a_dry_run_shows_the_mail_and_needs_no_config(site, post):
    spend(site, ["owls"])
    shown = site.run("notice send --dry-run --at", AT).stdout
    assert shown.startswith("To: owl@example.org\nSubject: owls has no SU left\n\nowls has used")
    post.configure(mail_from="", sendmail="", mail_domain="")
    assert "To: owl\n" in site.run("notice send --dry-run --at", AT).stdout
    assert post.send(AT, status=1) == [] and "neither mail-from nor notice-hook" in post.said
    assert site.json("notice log") == []


def test_the_hook_gets_json_and_no_shell_and_fails_apart_from_mail(site, post):
    payer = "owls; touch pwned"
    spend(site, [payer])
    given = site.folder / "given"
    post.configure(notice_hook=post.program("a hook $HOME", "echo chat is down; exit 3"))
    assert len(post.send(AT, status=1)) == 1 and "status 3: chat is down" in post.said
    post.program("a hook $HOME", f'[ $# = 0 ] && cat >> {given}')
    assert post.send(AT) == post.send(AT) == []
    notice = json.loads(given.read_text())
    assert (notice["kind"], notice["trial"], notice["users"]) == ("low_balance", False, ["owl"])
    assert (notice["facts"]["payer"], notice["facts"]["remaining"]) == (payer, 0)
    assert [row["via"] for row in site.json("notice log --user owl")] == ["mail", "hook"]


def test_a_hook_that_is_added_later_gets_nothing_old_and_cannot_act_on_a_trial(site, post):
    spend(site, ["owls"])
    post.send(AT)
    given = site.folder / "given"
    post.configure(notice_hook=post.program("hook", f"cat >> {given}"))
    assert post.send(AT) == [] and not given.exists()
    site.run("notice set low_balance --trial")
    post.send(AT)
    notice = json.loads(given.read_text())
    assert (notice["trial"], notice["users"], notice["facts"]) == (True, ["root"], {})


def test_a_mail_that_is_refused_holds_up_no_other_and_is_tried_again(site, post):
    spend(site, numbered(3))
    post.program("sendmail", f'mail=$(cat); case $mail in *p000*) exit 75;; esac\n'
                             f'echo "$mail" | {{ {post.keep}; }}')
    assert len(post.send(AT, status=1)) == 2
    assert "1 notice could not be sent" in site.run("doctor", status=1).stdout
    post.program("sendmail", post.keep)
    assert post.subjects(AT) == ["p000 has no SU left"]
    assert "could not be sent" not in site.run("doctor", status=1).stdout


def test_what_could_not_be_logged_is_not_sent(site, post):
    spend(site, ["owls"])
    site.sql("CREATE TRIGGER full BEFORE INSERT ON setting BEGIN SELECT raise(FAIL, 'full'); END",
             writing=True)
    assert post.send(AT, status=1) == [] and ": full" in post.said


def wait_for(path, process):
    while not path.exists():
        assert process.poll() is None
        time.sleep(0.01)


def test_a_hung_sendmail_holds_up_no_reconcile_and_is_killed(site, post):
    spend(site, numbered(3))
    calls, release = site.folder / "calls", site.folder / "release"
    post.program("sendmail", f"trap '' ALRM TERM; echo >> {calls}\n"
                             f"until [ -e {release} ]; do sleep 0.05; done; {post.keep}")
    assert "did not end within 1 s" in site.run("notice send --timeout 1 --at", AT, status=1).stderr
    assert calls.read_text() == "\n"
    calls.unlink()
    with subprocess.Popen(site.command("notice send --timeout 600 --at", AT),
                          env=site.environment) as sender:
        try:
            wait_for(calls, sender)
            site.use("2024-03-04", 1)
            site.reconcile()
        finally:
            release.touch()
    assert sender.returncode == 0 and len(post.new_mails()) == 3


def test_a_hung_reconcile_is_told_of(closed, post):
    closed.run("notice set health")
    closed.sql("UPDATE setting SET value = 1 WHERE name = 'reconciled_at'", writing=True)
    done = closed.folder / "done"
    post.program("sendmail", f"{post.keep}; touch {done}")
    with open(f"{closed.db}-lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        sender = subprocess.Popen(closed.command("notice send"), env=closed.environment)
        wait_for(done, sender)
    assert sender.wait() == 0
    assert [mail["Subject"] for mail in post.new_mails()] == ["jobmeter: reconciles are behind"]


def test_two_senders_at_once_send_each_notice_once(site, post):
    spend(site, numbered(12))
    senders = [subprocess.Popen(site.command("notice send --at", AT), env=site.environment)
               for _ in range(2)]
    assert [sender.wait() for sender in senders] == [0, 0] and len(post.new_mails()) == 12


@pytest.mark.parametrize("seed", range(3))
def test_a_kill_loses_no_notice_and_repeats_at_most_one(site, post, seed):
    chance = random.Random(seed)
    payers = numbered(40)
    spend(site, payers)
    # A sendmail outlives its caller. With the lock, it ends before the next one begins.
    post.program("sendmail", f"exec 9> {site.folder}/busy; flock 9; {post.keep}")
    counts, kills = collections.Counter(), 0
    while len(counts) < len(payers):
        sender = subprocess.Popen(site.command("notice send --at", AT), env=site.environment,
                                  stdout=subprocess.PIPE)
        for _ in range(chance.randrange(4)):
            sender.stdout.readline()
        time.sleep(chance.uniform(0, 0.03))
        sender.kill()
        sender.communicate()
        kills += 1
        subprocess.run(["flock", site.folder / "busy", "true"], check=True)
        counts.update(mail["Subject"] for mail in post.new_mails())
        assert sum(counts.values()) - len(counts) <= kills
    counts.update(post.subjects(AT))
    assert kills > 3 and sum(counts.values()) <= len(payers) + kills
    assert sorted(row["payer"] for row in site.json("notice log")) == payers


def test_a_kill_between_sending_and_logging_repeats_just_that_notice(site, post):
    spend(site, numbered(3))
    post.program("sendmail", f"{post.keep}; [ $(ls {post.box} | wc -l) != 2 ] || kill -9 $PPID")
    mails = post.send(AT, status=-9) + post.send(AT)
    assert [mail["Subject"][:4] for mail in mails] == ["p000", "p001", "p001", "p002"]


def test_a_wrong_setting_sends_only_so_many_in_a_day_and_the_administrators_hear(site, post):
    spend(site, numbered(12))
    assert site.json("notice list")[0]["most"] == 200
    site.run("notice set low_balance --most 5")
    site.run("notice set health")
    first, *others = post.send(AT)
    assert len(others) == 5 and "7 notices of the kind low_balance must wait" in text_of(first)
    assert post.send(AT) == []
    site.sql("UPDATE sent_notice SET time = time - 86401", writing=True)
    assert len(post.send(AT)) == 5
    site.run("notice set low_balance --most 20")
    assert len(post.send(AT)) == 2


def test_a_restore_says_which_notices_it_undoes(site, post):
    spend(site, numbered(2))
    site.run("backup", site.folder / "copy.db")
    post.send(AT)
    assert "Undone: the log of 2 notices of the kind low_balance" in site.run(
        "restore --yes", site.folder / "copy.db").stdout
    assert len(post.send(AT)) == 2


def test_erasing_a_user_takes_their_address_and_their_notices(site, post):
    site.run("rate set --from 2024 --core-hour 1 --gpu-hour 1")
    site.run("payer set --payer physics --manager owl")
    site.job("2024-03-05 10", 10 * HOUR, "n1/0-31", 10 * HOUR, user="zaphod", account="physics")
    idle_gpu_job(site, "9.oak", "zaphod")
    site.reconcile()
    site.run("contact import", site.write("people.csv", "user,email\nzaphod,beeble@example.org\n"))
    site.run("notice set waste idle_gpus")
    site.run("notice set invoice --exempt zaphod")
    assert len(post.send(EVERY_KIND_AT)) == 3
    assert "still stands" not in site.run("erase --yes --user zaphod").stdout
    stored = site.db.read_bytes()
    assert b"zaphod" not in stored and b"beeble" not in stored
    assert post.send(EVERY_KIND_AT) == [] and post.said == ""
    site.run("erase --yes --before", time.strftime("%Y-%m-%d", time.gmtime()))
    assert len(site.json("notice log")) == 3
