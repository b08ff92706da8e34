"""`enforce`, on a stand-in Slurm."""

import re
import subprocess

import pytest
from slurm_accounts import LIMITED, NOW, Slurm, run, running

WAITS = {"Reason": "AssocGrpBillingMinutes"}


@pytest.fixture
def slurm(bank):
    """Physics has 100 SU left, and Slurm's own usage of it has decayed to 500 minutes."""
    slurm = Slurm(bank)
    bank.run("payer sync")
    slurm.read(run(1, 10))
    bank.grant("110 --from 2024", "physics")
    slurm.set("physics", GrpTRESRaw="billing=500,gres/gpu=0")
    return slurm


def enforce(slurm, *options):
    """What it notes."""
    return slurm.site.run("enforce", *options).stderr


def spend(slurm):
    slurm.read(run(2, 100))


def caps(slurm):
    return {whose: int(text.split("=")[-1]) for whose, text in slurm.limits().items()}


def test_the_cap_is_slurms_usage_plus_what_is_left(slurm):
    site, before = slurm.site, slurm.state()
    assert site.run("enforce --dry-run").stdout.startswith(
        "sacctmgr --immediate modify account where name=physics cluster=elm set "
        "GrpTRESMins=billing=6500\n#")
    assert slurm.state() == before
    assert "`jobmeter enforce --undo` lifts them" in site.run("enforce").stdout
    assert slurm.limits() == {"physics": "GrpTRESMins=billing=6500"}
    site.run("enforce --undo")
    assert slurm.state() == before and not list(site.folder.glob("*-undo-*"))


def test_only_a_change_that_matters_is_written(slurm):
    enforce(slurm)
    for used, waiting, cap in [(460, [], 6500), (400, [], 6400), (430, [], 6400),
                               (430, [WAITS], 6430)]:
        slurm.set("physics", GrpTRESRaw=f"billing={used}")
        slurm.queue(*waiting)
        enforce(slurm)
        assert caps(slurm) == {"physics": cap}


@pytest.mark.parametrize("counted, unknown", [(0, 0), (200, 0), (200, 3000)])
def test_a_running_job_is_reserved_for_once_however_far_slurm_has_counted_it(slurm, counted,
                                                                             unknown):
    slurm.read(running(2, 50, minutes_ago=5))
    slurm.set("physics", GrpTRESRaw=f"billing={500 + counted}",
              TRESRunMins=f"billing={3000 - counted + unknown}")
    enforce(slurm)
    # A job that started since the reconcile takes from the same 100 SU.
    assert 6500 <= caps(slurm)["physics"] <= (6702 if unknown else 6502)


def test_a_cap_is_never_below_what_running_jobs_hold(slurm):
    slurm.read(running(2, 500, minutes_ago=1))
    slurm.set("physics", TRESRunMins="billing=30000")
    enforce(slurm)
    assert caps(slurm) == {"physics": 30500}


def test_a_user_whose_job_waits_is_told_why_in_squeues_words(slurm):
    site = slurm.site
    site.run("limit set --payer physics --user lark --unit SU --amount 10 --from 2024")
    slurm.queue({**WAITS, "UserName": "lark"}, {"Reason": "Priority", "UserName": "lark"})
    enforce(slurm)
    assert caps(slurm) == {"physics": 6500, "lark physics": 600}
    assert [(row["user"], row["waits_as"], row["waiting_jobs"])
            for row in site.json("balance")] == [
        (None, "AssocGrpBillingMinutes", 0), ("lark", "AssocGrpBillingMinutes", 1)]
    assert site.run("balance --user lark").stdout.endswith(
        "\nSU of the limit on lark in physics: On elm, a job that needs more than is available "
        "waits, and squeue shows AssocGrpBillingMinutes. That holds back 1 job now.\n")
    assert "when `jobmeter enforce` last ran" in site.run("balance --at", NOW + 9000).stderr


@pytest.mark.parametrize("change, why", [
    (lambda slurm: slurm.configure(AccountingStorageEnforce="associations,limits"), "Add `safe`"),
    (lambda slurm: slurm.configure(PriorityType="priority/basic"), "priority/multifactor"),
    (lambda slurm: slurm.change(partition={"main": "DefaultTime=NONE MaxTime=UNLIMITED"}),
     "would never start under a cap. Give the partition main"),
    (lambda slurm: slurm.change(partition={"main": "DefaultTime=NONE MaxTime=1-00:00:00"},
                                qos=[{"Name": "normal", "Flags": "NoDecay,DenyOnLimit"}]),
     "would become the time limit"),
    (lambda slurm: slurm.site.run("rate set --from 2024 --charge SU=kwh"),
     "does not follow from")])
def test_where_a_cap_would_do_harm_its_own_is_removed_and_only_a_spent_payer_waits(slurm, change,
                                                                                   why):
    enforce(slurm)
    change(slurm)
    assert why in enforce(slurm) and slurm.limits() == {}
    slurm.site.run("limit set --payer physics --unit SU --amount 0 --from 2024")
    enforce(slurm)
    assert slurm.limits() == {"physics": "GrpTRES=billing=0"}
    assert slurm.site.json("balance")[-1]["waits_as"] == "AssocGrpBilling"


def test_a_max_wall_makes_a_partition_without_limits_safe(slurm):
    slurm.change(partition={"main": "DefaultTime=NONE MaxTime=UNLIMITED"})
    slurm.set("science", MaxWall="1-00:00:00")
    enforce(slurm)
    assert caps(slurm) == {"physics": 6500}


def test_it_says_so_where_slurm_enforces_nothing(slurm):
    slurm.configure(AccountingStorageEnforce="none")
    spend(slurm)
    assert "lacks `limits`" in enforce(slurm) and slurm.limits() == {}


def test_the_sites_own_limits_stay(slurm):
    slurm.set("physics", GrpTRESMins="billing=7,cpu=9", GrpTRES="billing=64", GrpSubmitJobs="5")
    before = slurm.state()
    slurm.site.run("cluster set elm --when-spent refuse")
    spend(slurm)
    assert "the site has set GrpSubmitJobs" in enforce(slurm)
    assert slurm.limits()["physics"] == (
        "GrpTRESMins=billing=7,cpu=9 GrpTRES=billing=64 GrpJobs=0 GrpSubmitJobs=5")
    enforce(slurm, "--undo")
    assert slurm.state() == before


def test_a_cap_that_was_changed_by_hand_is_the_sites(slurm):
    enforce(slurm)
    slurm.set("physics", GrpTRESMins="billing=99")
    assert "changed by hand" in enforce(slurm)
    enforce(slurm, "--undo")
    assert caps(slurm) == {"physics": 99}


def test_an_imported_cap_is_overwritten_and_put_back_only_where_that_ends_no_job(slurm):
    slurm.set("biology", GrpTRESMins="billing=600")
    slurm.site.run("payer sync --grants SU --from 2024")
    slurm.site.grant("5 --from 2024", "biology")
    enforce(slurm)
    assert caps(slurm)["biology"] == 900
    slurm.configure(AccountingStorageEnforce="limits")
    slurm.set("biology", TRESRunMins="billing=800")
    for options in ([], ["--undo"]):
        assert "not put back" in enforce(slurm, *options) and slurm.limits() == {}
    slurm.set("biology", TRESRunMins="billing=0")
    enforce(slurm, "--undo")
    assert caps(slurm) == {"biology": 600}


def test_refusing_ends_with_a_new_grant(slurm):
    slurm.site.run("cluster set elm --when-spent refuse")
    spend(slurm)
    enforce(slurm)
    assert slurm.limits() == {"physics": "GrpTRESMins=billing=0 GrpSubmitJobs=0"}
    slurm.site.grant("1 --from 2024", "physics")
    enforce(slurm)
    assert slurm.limits() == {"physics": "GrpTRESMins=billing=560"}


def test_a_spent_payer_is_demoted_with_its_queue_and_restored(slurm):
    def queued_qos():
        return [job["QOS"] for job in slurm.state()["pending"]]

    slurm.set("physics", "lark", QOS="+high", DefaultQOS="high")
    before = slurm.limits()
    queue = [{"JobArrayID": "7_[1-4]"}, {"UserName": "lark"}, {"Account": "biology"}]
    slurm.queue(*queue)
    slurm.site.run("cluster set elm --when-spent qos:Slow")
    enforce(slurm)
    assert slurm.limits() == before
    spend(slurm)
    enforce(slurm)
    assert slurm.limits() == dict.fromkeys(["physics", "lark physics"], "QOS=slow DefaultQOS=slow")
    assert queued_qos() == ["slow", "slow", "normal"]
    assert "Made 0 changes" in slurm.site.run("enforce").stdout
    slurm.queue({**queue[0], "QOS": "slow"}, {**queue[1], "QOS": "slow"}, queue[2],
                {"UserName": "lark", "QOS": "slow"})
    slurm.site.grant("1 --from 2024", "physics")
    enforce(slurm)
    assert (slurm.limits(), queued_qos()) == (before, ["normal", "normal", "normal", "high"])
    assert slurm.site.sql("SELECT * FROM own_setting") == []


def test_a_free_qos_stays_open_to_a_demoted_payer(slurm):
    slurm.site.run("rate set --from 2020 --charge", "SU = if(qos == 'high', 0, cores * hours)")
    slurm.set("science", QOS="+high")
    slurm.site.run("cluster set elm --when-spent qos:slow")
    spend(slurm)
    enforce(slurm)
    assert slurm.limits()["physics"] == "QOS=high,slow DefaultQOS=slow"
    slurm.site.run("cluster set elm --when-spent qos:gone")
    assert "no QOS 'gone'" in slurm.site.run("enforce", status=1).stderr


@pytest.mark.parametrize("free_of_mu, kept", [("high", "high,slow"), ("normal", "slow")])
def test_a_payer_demoted_for_two_units_keeps_only_a_qos_free_of_both(slurm, free_of_mu, kept):
    slurm.site.run("rate set --from 2020", "--charge", "SU = if(qos == 'high', 0, cores * hours)",
                   "--charge", f"MU = if(qos == '{free_of_mu}', 0, cores * hours)")
    slurm.site.run("allocation grant --payer physics --unit MU --amount 1 --from 2024")
    slurm.set("science", QOS="+high")
    slurm.site.run("cluster set elm --when-spent qos:slow")
    slurm.read(run(2, 100), run(3, 100, QOS="high"))
    enforce(slurm)
    assert slurm.limits()["physics"] == f"QOS={kept} DefaultQOS=slow"


@pytest.mark.parametrize("weights, note, limits", [
    ("", "Jobs in free/normal that cost no SU are held", "GrpTRESMins=billing=0 GrpSubmitJobs=0"),
    (" TRESBillingWeights=CPU=0", "are not refused", "GrpTRESMins=billing=0")])
def test_a_free_partition_stays_open_or_it_says_why_not(slurm, weights, note, limits):
    slurm.change(partition={"main": LIMITED, "free": LIMITED + weights})
    slurm.site.run("rate set --from 2024 --queue free --charge SU=0")
    slurm.site.run("cluster set elm --when-spent refuse")
    spend(slurm)
    assert note in enforce(slurm) and slurm.limits() == {"physics": limits}


def test_it_says_that_caps_hold_jobs_in_a_reservation_that_is_paid_for(slurm):
    assert "reservation" not in enforce(slurm)
    slurm.site.run("rate set --from 2024 --item reservation --charge", "SU = core_hours")
    assert "in a reservation that is charged whole" in enforce(slurm)


def test_a_unit_that_only_storage_is_charged_in_holds_no_job(slurm):
    site = slurm.site
    site.run("rate set --from 2024 --item work --charge", "TB_h = used_tb * hours")
    site.run("allocation grant --payer physics --unit TB_h --amount 1 --from 2024")
    site.run("usage import", site.write("use.csv", "date,item,payer,used_bytes\n"
                                                   "2024-03-01,work,physics,1TB\n"))
    enforce(slurm)
    assert caps(slurm) == {"physics": 6500}


def test_gpu_hours_cap_only_gpus(slurm):
    slurm.change(partition={"main": LIMITED + " TRES=cpu=64,gres/gpu=4"})
    slurm.site.run("rate set --from 2020 --charge SU=cores*hours --charge GPU_h=gpus*hours")
    slurm.site.run("allocation grant --payer physics --unit GPU_h --amount 2 --from 2024")
    assert "held" not in enforce(slurm)
    assert slurm.limits() == {"physics": "GrpTRESMins=billing=6500,gres/gpu=120"}


def test_other_charges_err_towards_letting_jobs_run_and_say_by_how_much(slurm):
    slurm.change(partition={"main": LIMITED, "big": LIMITED})
    slurm.site.run("rate set --from 2024 --queue big --charge", "SU = cores * hours / 4")
    slurm.queue({"Partition": "big"})
    assert "jobs in main/normal can start with up to 4.00 times" in enforce(slurm)
    assert caps(slurm) == {"physics": 24500}


def test_a_limit_in_money_goes_by_the_price_of_the_units(slurm):
    slurm.site.run("price set --from 2024-01 --unit SU --price 0.5")
    slurm.site.run("limit set --payer biology --unit USD --amount 20 --from 2024")
    enforce(slurm)
    assert caps(slurm) == {"biology": 2400}


def test_an_account_is_capped_only_if_all_below_it_draws_on_the_balance(slurm):
    site = slurm.site
    site.grant("7 --from 2024", "science")
    assert "For science: No job on elm would draw" in enforce(slurm)
    rows = slurm.state()["assoc"]
    slurm.change(assoc=rows + [{"Account": "science", "User": "tit"}])
    assert "Its own users are limited instead" in enforce(slurm)
    assert caps(slurm) == {"physics": 6500, "tit science": 420}
    site.grant("20 --from 2024 --shared", "science")
    enforce(slurm)
    assert caps(slurm) == {"physics": 7700, "biology": 1200, "tit science": 1620, "science": 7620}
    site.run("limit set --payer science --unit SU --amount 15 --from 2024")
    enforce(slurm)
    assert caps(slurm)["science"] == 300


def test_it_says_when_a_balance_is_offered_more_than_once(slurm):
    slurm.site.run("payer set --payer physics --account biology")
    slurm.site.job(account="physics")
    slurm.site.reconcile("--cluster", "annex")
    notes = enforce(slurm)
    assert "The balances hold on annex too" in notes and "Each is offered all of it" in notes


def test_its_settings_can_be_lifted_without_it_and_after_a_restore(slurm):
    site, before = slurm.site, slurm.state()
    site.run("backup", site.folder / "backup")
    enforce(slurm)
    subprocess.run(["sh", f"{site.db}-undo-elm.sh"], env=site.environment, check=True)
    assert slurm.state() == before
    enforce(slurm)
    site.run("restore --yes", site.folder / "backup")
    enforce(slurm, "--undo")
    assert slurm.state() == before


def test_names_reach_sacctmgr_as_they_are(slurm):
    name = "a b;$(touch x)'"
    slurm.change(assoc=slurm.state()["assoc"] + [{"Account": name, "ParentName": "root"}])
    slurm.site.run("allocation grant --unit SU --amount 1 --from 2024 --payer", name)
    enforce(slurm)
    assert caps(slurm)[name] == 60
    subprocess.run(["sh", f"{slurm.site.db}-undo-elm.sh"], env=slurm.site.environment, check=True)
    assert slurm.limits() == {}


@pytest.mark.parametrize("fault", [{"refuses": True}, *(
    {"faults": {program: kind}} for program in ("sacctmgr", "scontrol", "sshare", "squeue")
    for kind in ("empty", "cut"))], ids=str)
def test_a_failure_leaves_the_limits_and_the_next_pass_goes_on(slurm, fault):
    enforce(slurm)
    spend(slurm)
    slurm.change(**fault)
    assert re.search("empty|cut short|no table|denied", slurm.site.run("enforce", status=1).stderr)
    assert caps(slurm) == {"physics": 6500}
    slurm.change(refuses=False, faults={})
    enforce(slurm)
    assert caps(slurm) == {"physics": 0}


def test_when_spent_takes_only_what_it_knows(slurm):
    for text in ("stop", "qos:", "qos:a,b", "qos:-1"):
        assert "takes hold" in slurm.site.run("cluster set elm --when-spent", text, status=2).stderr
    assert slurm.site.json("cluster list")[0]["when_spent"] == "hold"
