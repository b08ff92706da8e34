"""`payer sync`, from a dump and from a stand-in sacctmgr."""

import re
import shlex
import time

import pytest
from slurm_accounts import Slurm, run
from slurm_rows import export, job

DUMP = """# a comment
QOS - 'slow':Description='used up: for good'
Cluster - 'elm':Fairshare=1:QOS='normal'
Parent - 'root'
User - 'root':DefaultAccount='root':AdminLevel='Administrator'
Account - 'science':Description='a: b'
Parent - 'science'
Account - 'biology':Fairshare=1
Account - 'physics':Fairshare=1
Parent - 'biology'
User - 'wren':DefaultAccount='physics':Coordinator='science'
Parent - 'physics'
User - 'lark':Partition='gpu':DefaultAccount='physics'
User - 'wren':DefaultAccount='physics':Coordinator='science'
"""
RULES = {"account science science", "account biology biology", "account physics physics",
         "parent science biology", "parent science physics", "member wren biology",
         "member lark physics", "member wren physics", "user wren physics", "user lark physics",
         "manager wren science"}


def sync(site, text=DUMP, *options, status=0):
    path = site.folder / "elm.cfg"
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return site.run("payer sync", path, *options, status=status)


def rules(site):
    return {" ".join(row).strip() for row in site.sql(
        "SELECT kind, name, payer, ifnull('from ' || from_date, '') || "
        "ifnull('to ' || to_date, '') FROM payer_rules WHERE removed_at IS NULL")}


@pytest.mark.parametrize("text", [
    DUMP, "\ufeff" + DUMP.replace("\n", "\r\n"), DUMP.rstrip(), DUMP.replace("'", '"'),
    DUMP.replace("'physics'", "Physics").replace("'wren'", " wren ").replace(" - ", "\xa0-\t"),
    DUMP.replace("Fairshare=1\n", "\n").replace("'\n", "':00:MaxWall=2:00 # as in ColdFront\n\n")])
def test_a_dump_gives_the_same_rules_however_it_is_saved(site, text):
    assert "elm has 3 accounts and 2 users. 11 rules added" in sync(site, text).stdout
    assert rules(site) == RULES


def test_a_real_dump_is_read(site, repo_root):
    site.run("payer sync", repo_root / "tests/data/trials/slurm22-accounts.cfg")
    assert {"account odd one odd one", "member lark biology", "manager wren science",
            "user finch chem", "parent science physics"} < rules(site)


def test_sacctmgr_gives_what_its_dump_does_and_a_second_sync_writes_nothing(site):
    slurm = Slurm(site)
    slurm.change(account=[{"Account": name, "Coordinators": "wren"}
                          for name in ("science", "biology", "physics", "elsewhere")])
    site.run("payer sync")
    assert rules(site) == RULES
    before = site.db.read_bytes()
    assert site.run("payer sync").stdout.endswith("Nothing has changed.\n")
    assert site.db.read_bytes() == before


def test_later_syncs_date_their_changes(site):
    sync(site)
    later = DUMP.replace("'lark'", "'tit'").replace("'wren':DefaultAccount='physics'",
                                                    "'wren':DefaultAccount='biology'")
    assert "nothing was changed" in sync(site, later, "--dry-run").stdout and rules(site) == RULES
    sync(site, later, "--on", "2024-05-01")
    assert rules(site) - RULES == {
        "member lark physics to 2024-04-30", "user lark physics to 2024-04-30",
        "user wren physics to 2024-04-30", "user wren biology from 2024-05-01",
        "member tit physics from 2024-05-01", "user tit physics from 2024-05-01"}
    sync(site, DUMP, "--on", "2024-05-01")
    assert not any("tit" in rule or "wren biology from" in rule for rule in rules(site))
    assert "Nothing has changed" in sync(site).stdout


def test_synced_members_move_no_run_but_decide_whose_balance_it_is(site):
    site.run("reconcile", site.write("export", export(job(1, Account="biology", User="gone"))))
    sync(site)
    assert site.sql("SELECT payer, flags FROM charges") == [["biology", ""]]
    site.run("allocation grant --payer biology --unit SU --amount 5 --from 2024")
    assert [len(site.json("balance --user", user)) for user in ("wren", "lark", "gone")] == [1, 0,
                                                                                             0]
    # A list of the site's own shuts the payer, but not to Slurm's members.
    site.run("payer set --payer biology --member guest")
    assert site.check("--account biology --hours 1") == ""
    assert site.sql("SELECT flags FROM charges") == [["not_member"]]


def test_a_sync_and_the_sites_own_rules_leave_each_other_alone(site):
    sync(site, DUMP, "--timezone", "UTC")
    listed = site.write("list.csv", site.run("payer list --format csv").stdout)
    assert "11 as before" in site.run("payer import", listed).stdout
    site.run("payer import --replace", site.write("own.csv", "payer,group\nowls,owls\n"))
    assert rules(site) == RULES | {"group owls owls"}
    site.run("payer set --payer life --account biology --user lark")
    assert "left out: biology." in sync(site, DUMP, "--on", "2024-05-01").stdout
    assert {"account biology life", "user lark life", "member wren life from 2024-05-01",
            "parent science biology to 2024-04-30", "group owls owls"} < rules(site)


def test_a_membership_ends_once_no_cluster_has_it(site):
    ash = DUMP.replace("'elm'", "'ash'")
    for text in (DUMP, ash, DUMP.replace("'lark'", "'wren'")):
        sync(site, text)
    assert rules(site) == RULES
    sync(site, ash.replace("'lark'", "'wren'"), "--on", "2024-05-01")
    assert "member lark physics to 2024-04-30" in rules(site)


def test_no_cut_dump_ends_more_than_its_last_line(site):
    sync(site)
    whole = site.db.read_bytes()
    lines = DUMP.splitlines(keepends=True)
    for count in range(len(lines)):
        for part in ("", lines[count][:9], lines[count].split(":")[0].rstrip()):
            if count < len(lines) - 1 or part == lines[count][:9]:
                sync(site, "".join(lines[:count]) + part, status=1)
    assert site.db.read_bytes() == whole
    assert "--yes" in sync(site, "".join(lines[:-2]), status=1).stderr
    sync(site, "".join(lines[:-2]), "--yes", "--on", "2024-05-01")
    assert "member lark physics to 2024-04-30" in rules(site)


@pytest.mark.parametrize("fault, cause", [("empty", "not even its header"), ("cut", "cut short"),
                                          ("header", "not even root")])
def test_a_short_answer_of_sacctmgr_changes_nothing(site, fault, cause):
    slurm = Slurm(site)
    site.run("payer sync")
    before = rules(site)
    slurm.change(faults={"sacctmgr": fault})
    assert cause in site.run("payer sync --yes", status=1).stderr
    assert rules(site) == before


@pytest.mark.parametrize("text, cause", [
    ("Parent - 'root'\n", "line 1: the line `Cluster"),
    (DUMP + "Parent - 'x'\n", "line 15: no earl"),
    (DUMP + DUMP, "second cluster"), (DUMP + "User - 'x\n", "quote closed"),
    (DUMP + "Account - 'science'\n", "is below 'root' already"),
    (DUMP + "Group - a\n", "begins with"),
    (DUMP + "User - 'a\x1b[2J'\n", "control character"),
    (DUMP + "User - " + "a" * 256, "255 bytes"),
    (DUMP + "#" * 70000, "64 KB"), ("#" * (8 << 20) + "\n", "8 MB"), (b"Cluster - \xe9\n", "UTF-8"),
    (DUMP + "".join(f"Account - a{n}\nParent - a{n}\n" for n in range(100)), "100 deep")],
    ids=lambda value: str(value)[-16:])
def test_a_bad_dump_is_refused_with_its_cause(site, text, cause):
    assert cause in sync(site, text, status=1).stderr
    assert not site.db.exists()


def test_caps_become_grants_and_limits_once(bank):
    slurm = Slurm(bank)
    slurm.set("science", GrpTRESMins="billing=120000")
    slurm.set("physics", GrpTRESMins="billing=60001,cpu=5")
    slurm.set("physics", "lark", GrpTRESMins="billing=600")
    importing = "payer sync --grants SU --from 2024 --to 2099"
    assert "1 grant and 2 limits added" in bank.run(importing).stdout
    assert [(row["payer"], row["user"], str(row["granted"])) for row in bank.json("balance")] == [
        ("physics", None, "1000.016667"), ("physics", "lark", "10"), ("science", None, "2000")]
    assert "3 as before" in bank.run(importing).stdout
    slurm.read(run(1, 100))
    bank.run("allocation grant --payer biology --unit SU --amount 5 --from 2024")
    bank.run("enforce")
    assert "3 passed over" in bank.run("payer sync --grants SU --from 2025").stdout
    bank.run("verify")


def test_a_cap_above_uncapped_accounts_is_a_grant_that_they_share(bank):
    sync(bank, DUMP.replace("Description='a: b'", "GrpTRESMins=cpu=1,Billing=600"),
         "--grants", "SU", "--from", "2024")
    assert bank.available(str(int(time.time())), "biology") == 10


def test_the_timer_syncs_and_then_enforces(bank):
    slurm = Slurm(bank)
    slurm.read(run(1, 10))
    bank.run("allocation grant --payer science --unit SU --amount 30 --from 2024 --shared")
    slurm.configure(AccountingStorageEnforce="limits")
    config = bank.write("conf", f"logs = {bank.folder}/export\nsync = yes\nenforce = Yes\n")
    first, second = (bank.run("reconcile --format json --config", config) for _ in range(2))
    assert "11 rules added" in first.stderr and "`safe`" in first.stderr and second.stderr == ""
    slurm.configure(AccountingStorageEnforce="limits,safe")
    bank.run("reconcile --dry-run --config", config)
    assert slurm.limits() == {}
    bank.run("reconcile --config", config)
    assert slurm.limits()["science"] == "GrpTRESMins=billing=1200"
    assert "enforce = yes" in bank.run("enforce --undo --config", config).stderr
    slurm.change(faults={"sacctmgr": "cut"})
    assert "sync: sacctmgr" in bank.run("reconcile --config", config, status=1).stderr


def test_a_site_can_follow_the_way_from_slurm_or_gold_to_its_first_invoice(site, repo_root):
    page = (repo_root / "docs/moving.md").read_text().replace("2027", "2024")
    slurm = Slurm(site)
    slurm.set("physics", GrpTRESMins="billing=600000")
    slurm.read(job(1, Account="physics"))
    site.write("grants.csv", re.search(r"```csv\n(.*?)```", page, re.DOTALL).group(1))
    commands = re.findall(r"(?m)^jobmeter (?!reconcile)(.*)", page)
    assert len(commands) > 12
    for command in commands:
        words = shlex.split(command.split(" > ")[0], comments=True)
        said = site.run("", *(site.folder / w if w.endswith(".csv") else w for w in words)).stdout
    assert "HPC-00412" in said
    assert site.available("2024-03-31", "physics") == 10000 - 3150 + 80000 - 31500 - 2
