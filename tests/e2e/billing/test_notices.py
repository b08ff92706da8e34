"""When each kind of notice is due, who gets it, and what it says."""

import random
import re
import time

import pytest
from billing_site import HOUR
from post import (EVERY_KIND_AT, Post, fill_for_every_kind, idle_gpu_job, readers_of, text_of)

MONDAY = "2024-03-11"


@pytest.fixture
def post(site):
    return Post(site)


@pytest.fixture
def owls(bank):
    """They have 100 SU for 2024, and a manager."""
    bank.grant("100 --from 2024 --to 2024")
    bank.run("payer set --payer owls --manager owl")
    return bank


def use(site, day, core_hours, **how):
    site.use(day, core_hours, **how)
    site.reconcile()


def waste(site, day="2024-03-05", hours=10, **how):
    """A serial program on 32 cores."""
    site.job(f"{day} 10", hours * HOUR, "n1/0-31", hours * HOUR,
             extra="Resource_List.nodes=1:ppn=32", **how)


def test_nothing_is_sent_until_a_kind_is_on(owls, post):
    use(owls, "2024-03-04", 100)
    assert post.send(MONDAY) == []
    owls.run("notice set low_balance")
    owls.run("notice remove low_balance")
    assert post.send(MONDAY) == [] and owls.json("notice list") == []


def test_a_balance_is_told_of_when_low_and_at_nothing_and_a_grant_arms_it_again(owls, post):
    owls.run("notice set low_balance --below 10")
    use(owls, "2024-03-04", 90)
    assert post.send(MONDAY) == []
    use(owls, "2024-03-05", 2)
    (mail,) = post.send(MONDAY)
    assert (mail["Subject"], readers_of(mail)) == ("owls has 8% of its SU left",
                                                   ["owl@example.org"])
    assert "owls has 8 SU left, of the 100 SU" in text_of(mail)
    assert "new jobs can be refused or held back" in text_of(mail)
    use(owls, "2024-03-06", 2)
    assert post.send(MONDAY) == []
    use(owls, "2024-03-07", 10)
    (mail,) = post.send(MONDAY)
    assert "has used all of the 100 SU that it was granted, and 4 SU more" in text_of(mail)
    assert post.send("2024-03-12") == []
    owls.grant("100 --from 2024-03-13")
    assert post.send("2024-03-12") == post.send("2024-03-13") == []
    use(owls, "2024-03-14", 95)
    assert post.subjects("2024-03-15") == ["owls has <1% of its SU left"]


def test_turning_it_on_tells_only_of_what_stands(owls, post):
    owls.grant("10 --from 2023 --to 2023", "hawks")
    owls.run("payer set --payer hawks --manager hawk")
    use(owls, "2023-05-04", 10, payer="hawks")
    use(owls, "2024-03-04", 100)
    owls.run("notice set low_balance expiring")
    assert post.subjects(MONDAY) == ["owls has no SU left"]
    owls.run("waive 2 --percent 5 --reason slow")
    assert post.send(MONDAY) == []


def test_each_period_and_each_supplement_arms_it_again(bank, post):
    bank.grant("10 --monthly --from 2024")
    bank.run("payer set --payer owls --manager owl")
    bank.run("notice set low_balance")
    use(bank, "2024-03-04", 10)
    assert post.subjects("2024-03-05") == ["owls has no SU left"]
    assert post.send("2024-04-02") == []
    use(bank, "2024-04-04", 10)
    assert post.subjects("2024-04-05") == ["owls has no SU left"]
    bank.run("allocation adjust 1 --by 5 --on 2024-04-06 --reason more")
    assert post.send("2024-04-06") == []
    use(bank, "2024-04-07", 5)
    assert post.subjects("2024-04-08") == ["owls has no SU left"]


def test_what_a_running_job_reserves_makes_no_notice(owls, post):
    owls.job("2024-03-10 20", hosts="n1/0-31", kind="S", job_id="9.oak", account="owls",
             extra="Resource_List.walltime=24:00:00")
    owls.reconcile()
    owls.run("notice set low_balance")
    assert owls.available(MONDAY) < 0 and post.send(MONDAY) == []


def test_a_limit_that_runs_low_is_told_of(owls, post):
    owls.run("limit set --payer owls --user wren --unit SU --amount 20 --from 2024")
    use(owls, "2024-03-04", 19)
    owls.run("notice set low_balance")
    assert post.subjects(MONDAY) == ["wren in owls has 5% of its SU left under its limit"]


def test_a_shared_grant_is_told_of_once_and_a_payer_without_a_manager_has_the_one_above(bank, post):
    bank.grant("100 --shared --from 2024", "science")
    bank.grant("10 --from 2024", "hawks")
    bank.run("payer set --payer science --manager dean")
    for payer in ["owls", "tits"]:
        bank.run("payer set --parent science --payer", payer)
    bank.run("payer set --payer hawks --parent birds")
    bank.run("payer set --payer birds --manager eagle")
    use(bank, "2024-03-04", 100)
    use(bank, "2024-03-04", 10, payer="hawks")
    bank.run("notice set low_balance")
    assert [(mail["Subject"], readers_of(mail)) for mail in post.send(MONDAY)] == [
        ("hawks has no SU left", ["eagle@example.org"]),
        ("science has no SU left", ["dean@example.org"])]


def test_units_that_will_expire_unused_are_told_of_once_for_each_end(owls, post):
    owls.run("notice set expiring --days 14")
    use(owls, "2024-12-10", 30)
    assert post.send("2024-12-16") == []
    (mail,) = post.send("2024-12-17")
    assert mail["Subject"] == "70 SU of owls expire after 2024-12-31"
    assert "about 56 SU would be lost unused. That is a forecast" in text_of(mail)
    assert post.send("2024-12-30") == []
    owls.run("allocation extend 1 --to 2025-03-31 --on 2024-12-30 --reason asked")
    assert post.send("2025-01-02") == []
    assert post.subjects("2025-03-20") == ["70 SU of owls expire after 2025-03-31"]


def test_units_that_are_being_used_up_are_not_said_to_expire(owls, post):
    owls.run("notice set expiring")
    use(owls, "2024-12-01", 90)
    assert post.send("2024-12-02") == []


@pytest.fixture
def billed(site, post):
    """February is closed. In March owls owe 4.00, hawks nothing, and tits have no manager."""
    site.run("rate set --from 2024 --core-hour 1 --currency EUR")
    site.run("payer set --payer owls --manager owl --billing-email", "Bills <bills@example.org>")
    site.run("payer set --payer hawks --manager hawk")
    site.use("2024-02-04", 1)
    site.use("2024-03-04", 4)
    site.job(seconds=2, account="hawks")
    site.use("2024-03-04", 2, "tits")
    site.reconcile()
    site.run("close --month 2024-02")
    return site


def test_an_invoice_is_mailed_once_its_month_is_closed_unless_it_is_empty(billed, post):
    assert "from 2024-03 on" in billed.run("notice set invoice").stdout
    assert post.send("2024-04-05") == []
    billed.run("close --month 2024-03")
    (mail,) = post.send("2024-04-05")
    assert mail["Subject"] == "Invoice 3 of 2024-03 for owls: 4.00 EUR"
    assert readers_of(mail) == ["bills@example.org", "owl@example.org"]
    (attached,) = mail.iter_attachments()
    assert attached.get_filename() == "invoice-2024-03-3.html"
    assert attached.get_content() == billed.run(
        "invoice --month 2024-03 --payer owls --format html").stdout
    assert "there is nobody to mail for tits" in post.said

    billed.run("payer set --payer owls --manager newcomer")
    billed.run("payer set --payer tits --billing-email tits@example.org")
    assert [readers_of(mail) for mail in post.send("2024-04-06")] == [["tits@example.org"]]
    billed.run("notice set invoice --from 2024-02")
    assert post.subjects("2024-04-06") == ["Invoice 1 of 2024-02 for owls: 1.00 EUR"]


def test_months_before_the_first_are_not_mailed_though_they_are_closed_later(billed, post):
    billed.run("notice set invoice --from 2024-04")
    billed.sql("UPDATE notice_rule SET set_at = set_at - 60", writing=True)
    billed.run("close --month 2024-03")
    assert post.send("2024-04-05") == []


def test_an_invoice_of_a_reopened_month_says_which_it_replaces(site, post):
    month = time.strftime("%Y-%m", time.gmtime())
    site.run("rate set --from 2024 --core-hour 1")
    site.run("payer set --payer owls --manager owl")
    site.run("fee --payer owls --amount 5 --item course --reason MPI --month", month)
    site.run("close --month", month)
    site.run("notice set invoice")
    site.run("reopen --reason early --month", month)
    site.run("close --month", month)
    (mail,) = post.send(MONDAY)
    assert "It takes the place of invoice 1, which is void." in text_of(mail)


def test_a_trial_goes_to_the_administrators_and_does_not_use_the_notice_up(billed, post):
    post.configure(mail_admin="staff@example.org")
    billed.run("notice set invoice --trial --from 2024-02")
    billed.run("close --month 2024-03")
    mails = post.send("2024-04-05")
    assert [readers_of(mail) for mail in mails] == [["staff@example.org"]] * 3
    assert mails[1]["Subject"] == "[trial] Invoice 3 of 2024-03 for owls: 4.00 EUR"
    assert "would go to bills@example.org, owl@example.org" in text_of(mails[1])
    assert post.send("2024-04-05") == []
    billed.run("notice set invoice")
    assert post.subjects("2024-04-05") == ["Invoice 3 of 2024-03 for owls: 4.00 EUR"]


def test_a_converter_that_fails_loses_no_invoice(billed, post):
    post.configure(pdf_converter=post.program("converter", "echo no fonts >&2; exit 1"))
    billed.run("notice set invoice --from 2024-02")
    (mail,) = post.send("2024-03-05")
    assert [part.get_content_type() for part in mail.iter_attachments()] == ["text/html"]
    assert "no fonts" in post.said


def test_waste_is_told_in_money_with_the_option_to_change(site, post):
    site.run("rate set --from 2024 --core-hour 0.10 --currency EUR")
    site.run("payer set --payer owls --manager owl")
    waste(site, name="big")
    waste(site, hours=2, name="small")
    waste(site, hours=1, name="small")
    site.job("2024-03-10 10", hosts="n1/0-83", cput=84 * HOUR)
    waste(site, "2024-03-03", name="week before")
    waste(site, "2024-03-11", name="week after")
    waste(site, hours=1, user="lark")
    site.reconcile()
    site.run("notice set waste --above 20")
    own, digest = post.send("2024-03-13")
    assert (own["Subject"], readers_of(own)) == (
        "Your jobs spent 40.30 EUR on idle resources last week", ["wren@example.org"])
    text = text_of(own)
    assert "From 2024-03-04 to 2024-03-10, 3 of your 4 jobs" in text
    assert "403 core hours idle" in text and "40.30 EUR, which is 81% of the 50.00 EUR" in text
    assert re.findall(r"Job \S+ \((.*?)\) left .*? That was (\S+) EUR of its (\S+) EUR", text) == [
        ("big", "31.00", "32.00"), ("small", "6.20", "6.40")]
    assert "`-l nodes=1:ppn=1`" in text
    assert readers_of(digest) == ["owl@example.org"]
    assert "charged 43.40 EUR" in text_of(digest) and "lark" not in text_of(digest)
    assert "wren: 40.30 EUR in 3 jobs. The worst was 1.oak (big)." in text_of(digest)
    assert site.json("report waste --by user --from 2024-03-04 --to 2024-03-10")[0][
        "idle_core_hours"] == 403
    assert post.send("2024-03-17") == []
    assert len(post.send("2024-03-18")) == 2


@pytest.mark.parametrize("rate, subject, sentence", [
    ([], "left 310 core hours idle", "Others could have used them"),
    (["--cpu-hour", "1"], "left 310 core hours idle", "That added nothing to the charge"),
    (["--gpu-hour", "1", "--charge", "SU = core_hours"], "spent 310 SU", "charged 310 SU, which"),
    (["--charge", "SU = 2 * core_hours"], "spent 620 SU", "620 SU, which is 97% of the 640 SU")])
def test_waste_without_a_price_is_never_told_as_zero_money(site, post, rate, subject, sentence):
    waste(site)
    site.reconcile()
    if rate:
        site.run("rate set --from 2024", *rate)
    site.run("notice set waste")
    (mail,) = post.send(MONDAY)
    assert subject in mail["Subject"] and sentence in text_of(mail)
    assert "0.00" not in text_of(mail)


def test_units_without_a_price_do_not_hide_behind_a_threshold_in_money(site, post):
    waste(site)
    site.reconcile()
    site.run("rate set --from 2024 --core-hour 0.01 --charge", "SU = core_hours")
    site.run("notice set waste --above 50")
    assert "charged 3.10 USD and 310 SU, which is 97% of the 320 SU" in " ".join(
        site.run("notice send --dry-run --at", MONDAY).stdout.split())
    site.run("price set --from 2024-01 --unit SU --price 0.1")
    assert post.send(MONDAY) == []
    site.run("notice set waste --above 30")
    assert "3.10 USD and 310 SU, together worth 34.10 USD" in text_of(post.send(MONDAY)[0])


def test_nobody_is_blamed_for_cpu_time_that_the_log_lost(site, post):
    site.job("2024-03-05 10", 10 * HOUR, "n1/0-31+n2/0-31", cput=0)
    site.reconcile()
    site.run("notice set waste --core-hours 0")
    assert post.send(MONDAY) == []


def test_an_exempt_user_gets_nothing_and_is_in_no_digest(site, post):
    site.run("rate set --from 2024 --core-hour 1")
    site.run("payer set --payer owls --manager owl")
    waste(site)
    waste(site, user="lark")
    site.reconcile()
    site.run("notice set waste --exempt lark")
    site.run("notice remove waste")
    site.run("notice set waste")
    mails = post.send(MONDAY)
    assert len(mails) == 2 and not any("lark" in mail.as_string() for mail in mails)
    site.run("notice set waste --include lark")
    assert [readers_of(mail) for mail in post.send(MONDAY)] == [["lark@example.org"]]


def test_an_idle_gpu_is_told_of_once_and_only_on_fresh_word(site, post):
    site.run("rate set --from 2024 --gpu-hour 1.5 --currency EUR")
    idle_gpu_job(site, "7.oak")
    idle_gpu_job(site, "8.oak", "lark", idle_s=HOUR)
    site.reconcile()
    site.run("notice set idle_gpus --minutes 90")
    assert post.send(str(int(EVERY_KIND_AT) + HOUR)) == []
    post.configure(web_url="https://hpc.example.org/jobmeter/")
    (mail,) = post.send(EVERY_KIND_AT)
    assert (mail["Subject"], readers_of(mail)) == ("Your job 7.oak leaves a GPU idle",
                                                   ["wren@example.org"])
    for part in ["no work for 02:00:00", "at least 3.00 EUR", "`qdel 7.oak`",
                 "https://hpc.example.org/jobmeter/jobs/7.oak?cluster="]:
        assert part in text_of(mail)
    assert post.send(EVERY_KIND_AT) == []


def test_an_array_with_idle_gpus_makes_one_mail(site, post):
    site.run("rate set --from 2024 --gpu-hour 1")
    site.run("notice set idle_gpus")
    for task in range(8):
        idle_gpu_job(site, f"7[{task}].oak")
    site.reconcile()
    (mail,) = post.send(EVERY_KIND_AT)
    assert mail["Subject"] == "8 of your jobs leave GPUs idle" and "And 3 more" in text_of(mail)
    idle_gpu_job(site, "7[8].oak")
    site.reconcile()
    assert post.send(EVERY_KIND_AT) == []


def test_an_array_is_not_told_of_again_when_the_month_turns(site, post):
    site.run("rate set --from 2024 --gpu-hour 1")
    site.run("notice set idle_gpus")
    idle_gpu_job(site, "7[0].oak", start="2024-03-31 21")
    site.reconcile()
    midnight = 1711929600
    assert len(post.send(str(midnight - 1))) == 1
    assert post.send(str(midnight + 300)) == []


def test_silent_and_slow_nodes_are_told_of_once(site, post):
    def day_of_jobs(day, silent):
        for node in range(1, 9):
            job = site.job(f"2024-03-{day:02} 10", 6 * HOUR, f"n{node}/0-7", cput=44 * HOUR)
            if node not in silent:
                site.record(job, 44 * HOUR, f"n{node}", cpu_model="Fast", chassis=f"C{node // 4}",
                            cpu_mhz=500 if node > 5 and day > 5 else 2400, base_mhz=2400,
                            min_mhz=800)
        site.reconcile()

    post.configure(admin="carol")
    day_of_jobs(4, [5])
    site.run("notice set health")
    assert post.send("2024-03-05") == []
    for day in [5, 6, 7, 8]:
        day_of_jobs(day, [1, 2, 5])
    (mail,) = post.send("2024-03-09")
    assert mail["Subject"] == "jobmeter: 2 nodes stopped measuring; slow nodes"
    assert readers_of(mail) == ["carol@example.org"]
    assert "from n1 (since 2024-03-05), n2 (since 2024-03-05)." in text_of(mail)
    assert "Chassis C1: 2 of 3 nodes (n6, n7) are slow" in text_of(mail)
    for day in range(9, 20):
        day_of_jobs(day, [1, 2, 5])
        assert post.send(f"2024-03-{day + 1}") == []


def test_reconciles_that_fall_behind_or_fail_are_told_of_once(site, post):
    def set_back(name):
        site.sql(f"UPDATE setting SET value = value - 7200 WHERE name = '{name}'", writing=True)

    def subjects():
        site.run("notice send")
        return [mail["Subject"] for mail in post.new_mails()]

    use(site, "2024-03-04", 1)
    site.run("notice set health")
    assert subjects() == []
    set_back("reconciled_at")
    assert subjects() == ["jobmeter: reconciles are behind"] and subjects() == []
    site.run("reconcile", site.folder / "logs", site.folder / "unmounted", status=1)
    assert subjects() == []
    set_back("failing_since")
    assert subjects() == ["jobmeter: reconciles fail"] and subjects() == []
    site.reconcile()
    assert site.sql("SELECT value FROM setting WHERE name = 'failing_since'") == [["0"]]


def test_notices_on_figures_wait_for_an_interrupted_reconcile(owls, post):
    use(owls, "2024-03-04", 100)
    owls.run("notice set low_balance")
    owls.sql("INSERT INTO pending_prices VALUES (19786)", writing=True)
    assert post.send(MONDAY) == [] and "notices on balances and jobs wait" in post.said
    owls.reconcile()
    assert len(post.send(MONDAY)) == 1


def test_the_sites_own_lines_stand_around_each_notice(site, post):
    fill_for_every_kind(site)
    site.run("notice set low_balance expiring invoice waste idle_gpus health --opening", "Hello,",
             "--closing", "Regards,", "--closing", "Research Computing")
    site.run("notice set low_balance --below 20")
    mails = post.send(EVERY_KIND_AT)
    assert len(mails) == 10
    for mail in mails:
        text = mail.get_body(["plain"]).get_content()
        assert text.startswith("Hello,\n\n") and text.endswith("\n\nRegards,\nResearch Computing\n")
        assert max(map(len, text.splitlines())) <= 78


@pytest.mark.parametrize("words, message", [
    ("notice set lowbalance", "the kinds are low_balance, expiring"),
    ("notice set waste --below 5", "--below is not for waste"),
    ("notice set low_balance --below 110", "takes a percentage"),
    ("notice set idle_gpus --minutes 0", "from 1 to"),
    ("notice set invoice --from March", "March"),
    ("notice set waste expiring --days 999", "from 0 to 366")])
def test_a_wrong_option_turns_nothing_on(owls, words, message):
    assert message in owls.run(words, status=2).stderr
    assert owls.json("notice list") == []


@pytest.mark.parametrize("seed", range(4))
def test_no_notice_shows_what_the_service_would_not(bank, post, seed):
    """Payers and job names are marked, so that a mail's text shows whose figures it has."""
    chance = random.Random(seed)
    payers = [f"payer{i}x" for i in range(6)]
    users = [f"user{i}x" for i in range(6)]
    parents = {payer: chance.choice([None, *payers[:i]]) for i, payer in enumerate(payers)}
    managers = {payer: chance.sample(users, chance.randint(0, 2)) for payer in payers}
    bank.run("price set --from 2024-01 --unit SU --price 0.1")
    for payer in payers:
        # Until February it had another parent and another manager, who see nothing of it now.
        bank.run(f"payer set --payer {payer} --manager former --parent old --to 2024-02")
        for words in ([f"--parent {parents[payer]}"] if parents[payer] else []) + [
                f"--manager {user}" for user in managers[payer]]:
            bank.run(f"payer set --payer {payer} --from 2024-03 {words}")
        bank.grant(chance.choice(["9", "9999"]) + " --from 2024-03 --to 2024-03", payer)
    bank.run("payer set --payer old --manager former")
    bank.run("notice set low_balance expiring invoice waste idle_gpus")
    jobs = {}
    for number in range(24):
        user, payer = chance.choice(users), chance.choice(payers)
        jobs[f"job{number}x"] = user, payer
        how = {"user": user, "account": payer, "name": f"job{number}x"}
        if number % 6 == 0:
            idle_gpu_job(bank, f"{900 + number}.oak", **how)
        else:
            waste(bank, chance.choice(["2024-02-20", "2024-03-05"]), **how)
    bank.reconcile()
    bank.run("close --month 2024-02 --yes")

    def manages(user, payer):
        return payer is not None and (user in managers[payer] or manages(user, parents[payer]))

    mails = post.send(EVERY_KIND_AT)
    assert len(mails) > 10
    for mail in mails:
        text = " ".join([mail["Subject"], text_of(mail),
                         *(part.get_content() for part in mail.iter_attachments())])
        for reader in [address.split("@")[0] for address in readers_of(mail)]:
            seen = {name: job for name, job in jobs.items()
                    if job[0] == reader or manages(reader, job[1])}
            assert reader != "former"
            assert set(re.findall(r"job\d+x", text)) <= set(seen)
            assert set(re.findall(r"user\dx", text)) <= {reader, *(job[0] for job in seen.values())}
            assert all(manages(reader, payer) for payer in re.findall(r"payer\dx", text))
