"""Reservations, from PBS's log and from a stand-in sacctmgr."""

import pytest
from billing_site import HOUR
from sacct_rig import DAY_S, NOW, Sacct, date
from slurm_rows import job

WHOLE = "rate set --from 2024 --item reservation --charge SU=core_hours"
NOON = NOW // DAY_S * DAY_S - 2 * DAY_S + 12 * HOUR


def booked(site):
    return [(row["name"], row["core_hours"], row["idle_core_hours"], row["payers"])
            for row in site.json("reservation list")]


def charged_in_all(site):
    return {payer: float(units) for payer, units
            in site.sql("SELECT payer, sum(quantity) FROM charged_usage GROUP BY 1")}


def test_without_a_rate_nothing_changes(bank):
    bank.reservation()
    bank.job(queue="R7", hosts="n1/0-3")
    bank.reconcile()
    assert booked(bank) == [("R7", 80, 76, "physics")]
    assert bank.units() == {("1", "SU"): 4} and list(bank.totals()) == ["owls"]


def test_a_job_in_it_is_not_charged_again_whichever_is_read_first(bank):
    bank.run(WHOLE)
    bank.job(queue="R7", hosts="n1/0-3", account="physics")
    bank.reconcile()
    assert bank.units() == {("1", "SU"): 4}
    bank.reservation()
    bank.reconcile()
    assert bank.units() == {} and charged_in_all(bank) == {"physics": 80}
    assert "76.000 of these core hours were idle" in bank.lines_of("item")[0]["description"]
    assert bank.sql("SELECT status FROM charges") == [["reserved"]]
    assert "R7" in bank.run("job 1").stdout
    bank.run("verify")


def test_it_is_split_at_the_turn_of_the_month_and_so_are_its_jobs(bank):
    bank.run("rate set --from 2024 --item reservation --charge SU=idle_core_hours")
    bank.reservation(start="2024-03-31 20")
    bank.reconcile()
    bank.run("close --month 2024-03")
    assert (bank.charged(), bank.charged("2024-04")) == tuple(
        {("physics", "reservation", "SU"): hours} for hours in (32, 48))
    bank.job("2024-03-31 23", 3 * HOUR, "n1/0-3", queue="R7", account="physics")
    bank.reconcile()
    assert charged_in_all(bank) == {"physics": 68} and bank.units() == {("1", "SU"): 12}
    assert [row["quantity"] for row in bank.lines_of("adjustment", "2024-04")] == ["-4"]
    bank.run("verify")


@pytest.mark.parametrize("record, core_hours", [
    ("10:00:00;k;R7.oak;requestor=wren@oak", 16),
    ("18:00:00;K;R7.oak;requestor=root@oak", 80),
    ("09:00:00;Y;R7.oak;requestor=Scheduler@oak start=1709539200 end=1709582400 "
     "nodes=(n1:ncpus=8)", 96),
    ("09:00:00;Y;R7.oak;requestor=Scheduler@oak start=1709539200 end=1709575200 "
     "nodes=(n1:ncpus=4)", 44)])
def test_one_that_is_deleted_or_altered_pays_for_what_it_held(bank, record, core_hours):
    bank.run(WHOLE)
    bank.reservation()
    bank.lines.append(f"03/04/2024 {record}\n")
    bank.reconcile()
    assert charged_in_all(bank) == {"physics": core_hours}


def test_who_pays(bank):
    bank.run(WHOLE)
    bank.run("payer set --payer birds --user lark")
    bank.reservation("R1", account="", owner="lark")
    bank.reservation("M2", account="", owner="root")
    for day in (4, 5):
        bank.reservation("S3", f"2024-03-0{day} 08", hours=1)
    bank.job(queue="M2")
    bank.reconcile()
    assert charged_in_all(bank) == {"birds": 80, "physics": 16}
    assert bank.units() == {("1", "SU"): 1}


def test_an_account_cannot_forge_its_size(bank):
    bank.run(WHOLE)
    bank.reservation(account="physics start=1 end=2 nodes=(n1:ncpus=0)")
    bank.reconcile()
    assert list(charged_in_all(bank).values()) == [80]


def test_one_can_be_waived_and_forgotten(bank):
    bank.run(WHOLE)
    bank.reservation("R1")
    bank.reservation("R2", hours=1)
    bank.job(queue="R1")
    bank.reconcile()
    bank.run("waive --reservation R1 --month 2024-03 --reason", "A course")
    assert charged_in_all(bank) == {"physics": 8} and bank.units() == {}
    bank.run("forget --file", bank.folder / "logs/1")
    assert booked(bank) == [] and bank.totals() == {}


@pytest.fixture
def slurm(bank):
    """Its job ran on half of the reservation `course` for an hour."""
    slurm = Sacct(bank)
    slurm.has(job(1, NOON, AllocCPUS=32, AllocTRES="cpu=32,node=1", Reservation="course"))
    slurm.lists("assoc", "1|root|", "4|physics|", "5|biology|", "6|physics|wren", "7|biology|wren")
    slurm.lists("OnlyDefaults", "wren|biology")
    bank.run(WHOLE)
    return slurm


def reserve(slurm, associations="4", flags="SPEC_NODES", start=NOON, end=NOON + 2 * HOUR):
    slurm.lists("reservation", f"1|{start}|{end}|cpu=64|{associations}|course|n1|{flags}")
    return slurm.site.run("reconcile --sacct --since", date(3)).stderr


@pytest.mark.parametrize("associations, flags, payers", [
    ("4", "", {"physics": 128}), (",4,6,", "", {"physics": 128}), ("6,7", "", {"biology": 128}),
    ("4,5", "", {"physics": 64, "biology": 64}), ("1", "", {}), ("-4", "", {}),
    ("4", "MAINT,SPEC_NODES", {})])
def test_slurms_goes_to_those_whom_it_is_for(slurm, associations, flags, payers):
    assert reserve(slurm, associations, flags) == ""
    assert charged_in_all(slurm.site) == payers
    assert slurm.site.units() == ({} if payers else {("1", "SU"): 32})


def test_slurms_is_charged_as_its_time_passes(slurm):
    reserve(slurm, start=NOW + DAY_S, end=NOW + 2 * DAY_S)
    assert charged_in_all(slurm.site) == {}
    reserve(slurm, start=NOW - HOUR, end=NOW + 9 * DAY_S)
    assert 64 <= charged_in_all(slurm.site)["physics"] < 128
    reserve(slurm, start=NOW - HOUR, end=NOW - HOUR // 2)
    assert charged_in_all(slurm.site) == {"physics": 32}
    slurm.site.run("verify")


def test_jobs_are_read_when_sacctmgr_fails_and_reservations_once_it_works(slurm):
    site = slurm.site
    (site.folder / "sacctmgr-reservation").unlink()
    assert "has not told of reservations" in site.run("reconcile --sacct --since", date(3)).stderr
    assert site.units() == {("1", "SU"): 32}
    slurm.lists("reservation", f"1|{NOON}|{NOON + 2 * HOUR}|cpu=64|4|course|n1|")
    site.run("reconcile --sacct")
    assert site.units() == {} and booked(site) == [("course", 128, 96, "physics")]
