"""`usage import`: each kind of file, as it is written and as it goes wrong."""

import re
import subprocess
from pathlib import Path

import pytest

SAMPLES = Path(__file__).resolve().parents[2] / "data/usage"
REPORTS = ["gpfs.txt", "lustre-each.txt", "lustre-all.txt", "beegfs-7.txt", "beegfs-8.txt"]
TIB = 2**40
HELD = {"physics": (3 * TIB, 5 * TIB, 91000), "biology": (TIB // 2, None, 70)}
WORK = "usage import --item work --on 2024-03-04"
HEADER = "date,item,group,used_bytes\n"


@pytest.fixture(autouse=True)
def rated(site):
    site.run("rate set --from 2024 --item work --charge", "TB_h = used_tb * hours")


def sample(name):
    return (SAMPLES / name).read_text()


def held(site, *options):
    return {row["owner"]: (row["used_bytes"], row["quota_bytes"], row["files"])
            for row in site.json("usage list", *options) if row["used_bytes"] != 0}


def refusal(site, text, command=WORK):
    """Which must have changed nothing."""
    before = site.sql(".dump")
    told = site.run(command, site.write("bad.txt", text), status=1).stderr
    assert site.sql(".dump") == before
    return told


@pytest.mark.parametrize("name", [*REPORTS, "readings.csv"])
def test_each_form_gives_the_same_readings_and_a_second_import_changes_nothing(site, name):
    site.run(WORK, SAMPLES / name)
    assert held(site) == HELD
    before = site.sql(".dump")
    assert "0 readings added" in site.run(WORK, SAMPLES / name).stdout
    assert site.sql(".dump") == before


@pytest.mark.parametrize("name", [*REPORTS, "readings.csv"])
def test_a_file_that_went_through_windows_gives_the_same(site, name):
    path = site.write("copy", "")
    path.write_bytes(sample(name).replace("\n", "\r\n").encode("utf-8-sig") + b"\r\n")
    site.run(WORK, path)
    assert held(site) == HELD


CRON_LINES = re.findall(r"(?m)^0 2 \* \* \* root (.*)",
                        (SAMPLES.parents[2] / "docs/items.md").read_text())
STAND_INS = {
    "mmrepquota": "cat gpfs.txt", "beegfs-ctl": "cat beegfs-7.txt", "beegfs": "cat beegfs-8.txt",
    "lfs": "case $3 in -g) cat lustre-all.txt ;; physics) head -4 lustre-each.txt ;; "
           "*) tail -n +5 lustre-each.txt ;; esac",
    "getent": "echo physics:x:4012:; echo biology:x:4013:",
    "getfattr": f"[ $4 = physics ] && printf {3 * TIB} || printf {TIB // 2}"}


@pytest.mark.parametrize("number", range(6))
@pytest.mark.parametrize("fails", [False, True])
def test_each_cron_line_of_the_manual_imports_unless_its_tool_fails(site, number, fails):
    for name, script in STAND_INS.items():
        text = "exit 1" if fails and name != "getent" else f"cd {SAMPLES}; {script}"
        site.write(f"bin/{name}", f"#!/bin/sh\n{text}\n").chmod(0o755)
    site.write("bin/jobmeter", f'#!/bin/sh\nexec {site.program} "$@" --db {site.db}\n').chmod(0o755)
    for name in HELD:
        (site.folder / "ceph/projects" / name).mkdir(parents=True)
    line = re.sub("/run/|/ceph/", rf"{site.folder}\g<0>", CRON_LINES[number])
    (site.folder / "run").mkdir()
    result = subprocess.run(line, shell=True, capture_output=True, text=True, env={
        **site.environment, "PATH": f"{site.folder}/bin:/usr/bin:/bin"})
    assert len(CRON_LINES) == 6 and (result.returncode != 0) == fails
    assert fails or result.stdout + result.stderr == ""
    assert {owner: figures[0] for owner, figures in held(site).items()} == (
        {} if fails else {owner: figures[0] for owner, figures in HELD.items()})


def test_a_piped_report_is_for_today(site):
    subprocess.run(site.command("usage import --item work -"), input=sample("gpfs.txt"), text=True,
                   env=site.environment, check=True, capture_output=True)
    assert site.sql("SELECT DISTINCT date >= date('now', '-1 minute') FROM readings") == [["1"]]


@pytest.mark.parametrize("options, kind, sizes", [
    ("", "group", {"physics": 3 * TIB, "biology": TIB // 2}),
    ("--owners account", "account", {"physics": 3 * TIB, "biology": TIB // 2}),
    ("--owners user", "user", {"wren": 2 * TIB, "lark": 3 * TIB // 2})])
def test_one_kind_of_owner_is_billed_and_it_says_which(site, options, kind, sizes):
    told = site.run(f"{WORK} {options}", SAMPLES / "gpfs.txt").stdout
    assert f"by {kind}:" in told and "count the same bytes" in told and "to nobody" in told
    assert {owner: figures[0] for owner, figures in held(site).items()} == sizes
    assert {payer for payer, _, _ in site.charged()} == set(sizes)


def test_the_same_bytes_are_not_taken_again_under_another_kind(site):
    site.run(WORK, SAMPLES / "gpfs.txt")
    assert "same bytes again" in refusal(site, sample("gpfs.txt"), WORK + " --owners user")
    site.run("forget --item work --on 2024-03-04")
    site.run(WORK + " --owners account", SAMPLES / "gpfs.txt")
    assert [(row["owner"], row["used_bytes"]) for row in site.json("usage list --users")
            if row["part_of"] == "physics"] == [("lark", TIB), ("wren", 2 * TIB)]


def test_file_systems_are_added_up_unless_one_is_chosen(site):
    both = site.write("both", sample("gpfs.txt") + sample("gpfs.txt").replace("work", "home"))
    assert "are added up" in site.run(WORK, both).stdout and held(site)["physics"][0] == 6 * TIB
    site.run(WORK + " --file-system home", both)
    assert held(site) == HELD
    assert "only on home" in refusal(site, both.read_text(), WORK + " --file-system tmp")


def test_a_report_that_is_there_twice_counts_once(site):
    site.run(WORK, site.write("twice", sample("lustre-all.txt") * 2))
    assert held(site) == HELD
    other_day = sample("lustre-all.txt").replace("536870912", "536870913")
    assert "only one day's report" in refusal(site, sample("lustre-all.txt") + other_day)


@pytest.mark.parametrize("name", REPORTS)
@pytest.mark.parametrize("cut", [1, 2, 9, 25])
def test_a_report_that_is_cut_short_is_refused(site, name, cut):
    assert "cut short" in refusal(site, sample(name)[:-cut])


@pytest.mark.parametrize("name, lines", [("gpfs.txt", 2), ("lustre-each.txt", 7),
                                         ("lustre-all.txt", 2), ("beegfs-7.txt", 4),
                                         ("beegfs-8.txt", 1)])
def test_so_is_one_that_ends_before_its_rows(site, name, lines):
    assert "cut short" in refusal(site, "".join(sample(name).splitlines(True)[:lines]))


def test_a_report_that_lacks_most_of_yesterdays_owners_needs_yes(site):
    def report(count):
        return "name,id,size,hard,files,hard\n" + "".join(
            f"g{number},{number + 1},1000,0,1,0\n" for number in range(count))

    site.run("usage import --item work --on 2024-03-03", site.write("whole", report(30)))
    assert "lacks 25 of the 30 owners" in refusal(site, report(5))
    site.run(WORK + " --yes", site.folder / "bad.txt")
    assert len(held(site)) == 5


@pytest.mark.parametrize("typed, size", [
    ("1.5T", 3 * TIB // 2), ("1.5 TiB", 3 * TIB // 2), ("1.5TB", 15 * 10**11), ("200g", 200 << 30),
    ('"1,234,567"', 1234567), ("1000000000000000000", 10**18)])
def test_sizes_as_people_type_them(site, typed, size):
    site.run("usage import", site.write("use.csv", f"{HEADER}2024-03-04,work,owls,{typed}\n"))
    assert held(site) == {"owls": (size, None, None)}


def test_a_count_may_have_a_point_as_pandas_writes_it(site):
    site.run(WORK, site.write("use.csv", sample("readings.csv").replace("91000", "91000.0")))
    assert held(site) == HELD


@pytest.mark.parametrize("name", REPORTS)
def test_a_name_may_have_a_space(site, name):
    site.run(WORK, site.write("report", sample(name).replace("biology", "domain users")))
    assert held(site) == {"physics": HELD["physics"], "domain users": HELD["biology"]}


def test_a_sheet_as_a_german_spreadsheet_saves_it(site):
    site.run("usage import", site.write(
        "use.csv", "Storage in March;;;\nDate;Item;Group;Used bytes\n04.03.2024;work;owls;1,5 T\n"
                   "Total;;;1,5 T\n"))
    assert held(site, "--month", "2024-03") == {"owls": (3 * TIB // 2, None, None)}


@pytest.mark.parametrize("text, told", [
    ("", "empty"),
    (HEADER, "no rows"),
    (HEADER + "2024-03-04,work,owls,1T\n2024-03-04,work,terns,1.5\n", "line 3: '1.5' is not a"),
    (HEADER + "2024-03-04,work,owls,-1T\n", "not a size"),
    (HEADER + "2024-03-04,work,owls,2E\n", "below an exbibyte"),
    (HEADER + "2024-03-04,work,owls,\n", "neither used_bytes nor a quantity"),
    (HEADER + "2024-02-30,work,owls,1T\n", "line 2"),
    (HEADER + ",work,owls,1T\n", "there is no date"),
    (HEADER + "2024-03-04,work,,1T\n", "just one of"),
    (HEADER + "2024-03-04,Work,owls,1T\n", "write 'work'"),
    (HEADER + "2024-03-04,reservation,owls,1T\n", "read from the scheduler"),
    (HEADER + f"2024-03-04,work,{'o' * 256},1T\n", "255 bytes"),
    ("date,item,user,group,quantity\n2024-03-04,work,wren,owls,1\n", "--ignore-column"),
    ("date,item,payer,quantity\n2024-03-04,work,owls,-1\n", "not a quantity")],
    ids=lambda text: text[-24:])
def test_a_bad_sheet_is_refused_whole(site, text, told):
    assert told in refusal(site, text, "usage import")


@pytest.mark.parametrize("text, told", [
    ("*** Report for USR quotas on work\n   Block Limits | File Limits\n", "give it -Y"),
    ("      user/group     ||   size   ||  chunk files\n", "give it --csv"),
    (sample("gpfs.txt") + "mmrepquota: Command failed.\n", "line 13"),
    (sample("beegfs-7.txt") + "x" * 5000 + "\n", "4096 bytes")], ids=lambda text: text[:12])
def test_a_bad_report_is_refused_whole(site, text, told):
    assert told in refusal(site, text)


def test_a_report_past_the_limit_is_refused(site):
    path = site.write("large", sample("gpfs.txt"))
    with path.open("r+") as file:
        file.truncate(33 << 20)
    assert "32 MB" in site.run(WORK, path, status=1).stderr


def test_a_dry_run_tells_and_keeps_nothing(site):
    assert "3 readings added" in site.run(WORK + " --dry-run", SAMPLES / "gpfs.txt").stdout
    assert site.sql("SELECT * FROM readings") == []


def test_names_stay_text(site):
    name = "=1+1 <b>'; DROP TABLE reading; --"
    site.run("usage import", site.write("use.csv", f"{HEADER}2024-03-04,work,{name},1T\n"))
    assert list(held(site)) == [name] and site.csv("usage list")[0]["owner"] == "'" + name
    for command in ("invoice --month 2024-03", "report items"):
        assert "<b>" not in site.run(command, "--format", "html").stdout
