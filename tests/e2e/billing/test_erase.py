"""`jobmeter erase` leaves no name in the file, and changes no total."""

import re

import pytest
from billing_site import HOUR
from slurm_rows import COLUMNS, START, export, job

NAMES = ("quetzal", "secretname", "/home/")


def traces(site):
    content = b"".join(file.read_bytes() for file in site.folder.glob("jobs.db*"))
    return [name for name in NAMES if name.encode() in content]


def totals(site):
    return (site.json("report --by day,queue"), site.json("report --by application"),
            site.sql("SELECT month, sum(total_minor) FROM invoices GROUP BY 1"),
            site.sql("SELECT job_id, cput_s, estimate_low_s, flags FROM runs ORDER BY 1"))


def add_jobs(site, month="2024-03", **whose):
    """One of each kind that keeps names in another place."""
    whose = {"user": "quetzal", "group": "quetzal", "name": "secretname", **whose}
    measured = site.job(f"{month}-04 10", hosts="n1/0-7", cput=0, **whose)
    site.record(measured, 4 * HOUR, programs=[{"path": "/home/quetzal/solver", "cpu_usec": 10**9},
                                              {"path": "/home/quetzal/aid", "cpu_usec": 10**6}])
    for day in range(5, 9):
        site.job(f"{month}-0{day} 10", hosts="n1/0-7+n2/0-7", cput=(day + 4) * HOUR, **whose)
    site.job(f"{month}-09 10", hosts="n1/0-7+n2/0-7", cput=0, **whose)  # It is estimated.
    site.record(site.job(f"{month}-10 10", logged=False, **whose), 60)
    number, stamp = month[-1], f"{month[5:]}/11/{month[:4]} 12:00:00"
    site.job(f"{month}-11 10", kind="S", job_id=f"9{number}1.oak", **whose,
             extra="owner=quetzal@login Resource_List.walltime=05:00:00")
    site.lines += [f"{stamp};R;9{number}1.oak;\n",
                   f"{stamp};D;9{number}2.oak;requestor=quetzal@x\n",
                   f"{stamp};E;9{number}3.oak;user=quetzal jobname=secretname start=soon\n"]


@pytest.fixture
def used(site):
    add_jobs(site, account="physics")
    site.job("2024-03-12 10", hosts="n1/0-3", account="physics")
    site.reconcile()
    site.run("rate set --from 2024 --core-hour 1 --cpu-hour 2 --bill-estimates")
    return site


def test_a_user_leaves_no_trace_and_reading_again_brings_none_back(used):
    used.run("payer set --payer physics --user quetzal --member quetzal --member wren "
             "--manager quetzal")
    used.run("limit set --payer physics --user quetzal --unit USD --amount 9 --from 2024")
    used.run("close --month 2024-03 --yes")
    before, invoice = totals(used), used.run("invoice --month 2024-03").stdout
    assert traces(used) == list(NAMES)
    said = used.run("erase --user quetzal --yes").stdout
    assert "8 runs of quetzal" in said and "logs" in said and "backups" in said
    for again in ([], ["--rescan"]):
        assert traces(used) == [] and totals(used) == before
        used.run("verify")
        assert used.run("reconcile", used.folder / "logs", "--records", used.folder / "records",
                        *again).stderr.count("differ") == 0
    used.run("forget --file", used.folder / "logs/1", "--file", used.folder / "records/1.jsonl")
    used.reconcile()
    assert traces(used) == [] and totals(used) == before
    erased = used.run("invoice --month 2024-03").stdout
    assert re.sub(r"erased-\w+", "quetzal", erased).split() == invoice.split()
    (pseudonym,) = {run["user"] for run in used.json("jobs")} - {"wren"}
    assert used.sql("SELECT DISTINCT group_name, job_name, user FROM runs WHERE user <> 'wren' "
                    "AND ended_by = 'E'") == [[pseudonym, "", pseudonym]]
    used.run("verify")


def test_an_erased_run_keeps_its_payer_for_good(used):
    used.run("erase --user quetzal --yes")
    used.run("payer set --payer other --account physics")
    used.run("cluster rename default oak")
    assert used.sql("SELECT user = 'wren', payer FROM charges WHERE status = 'billed' "
                    "GROUP BY 1, 2") == [["0", "physics"], ["1", "other"]]
    used.run("verify")


@pytest.mark.parametrize("is_closed", [False, True])
def test_a_payer_named_after_the_user_goes_unless_a_closed_invoice_is_to_it(site, is_closed):
    add_jobs(site)
    site.reconcile()
    site.run("rate set --from 2024 --core-hour 1")
    site.run("allocation grant --payer quetzal --unit USD --amount 20 --from 2024")
    sheet = site.write("use.csv", "date,item,user,quantity\n2024-03-05,help,quetzal,2\n")
    site.run("usage import", sheet)
    site.run("rate set --from 2024 --item help --charge USD=quantity")
    if is_closed:
        site.run("close --month 2024-03 --yes")
    before = totals(site)
    said = site.run("erase --user quetzal --yes").stdout
    assert ("addressee of a closed invoice" in said) == is_closed
    site.run("usage import", sheet)
    assert totals(site) == before and traces(site) == ["quetzal"] * is_closed
    site.job("2024-03-20 10", user="quetzal", group="quetzal")  # From a log that comes late.
    site.reconcile()
    assert len({run["payer"] for run in site.json("jobs") if run["ended_by"] == "E"}) == 1
    site.run("verify")


def test_older_runs_are_erased_and_newer_ones_keep_their_names_and_estimates(used):
    used.job("2024-04-01 10", hosts="n1/0-7+n2/0-7", cput=0, user="quetzal", name="secretname")
    used.job("2024-03-31 23", 2 * HOUR, user="lark")
    used.reconcile()
    used.run("payer set --payer birds --user tit")
    before = totals(used)
    used.run("erase --before 2024-04 --yes")
    used.run("reconcile --rescan", used.folder / "logs", "--records", used.folder / "records")
    assert totals(used) == before and traces(used) == ["quetzal", "secretname"]
    assert used.sql("SELECT month, user FROM runs WHERE user NOT LIKE 'erased-%' ORDER BY 2") == [
        ["2024-04", "lark"], ["2024-04", "quetzal"]]
    used.job("2024-03-02 10", user="tit")
    used.reconcile()
    assert [run["user"][:7] for run in used.json("jobs --payer birds")] == ["erased-"]
    used.run("verify")


def test_slurms_rows_of_every_stage_are_erased(site):
    whose = {"User": "quetzal", "Group": "quetzal", "Account": "quetzal", "JobName": "secretname"}
    running = job(2, End="Unknown", State="RUNNING", **whose)
    resized = [job(3, State="RESIZING", **whose),
               job(3, End=START + 7200, ElapsedRaw=7200, Submit=START + HOUR, AllocCPUS=1, **whose)]
    path = site.write("sacct.txt", export(job(1, **whose), running, *resized, job(4)))
    site.run("reconcile", path)
    site.run("rate set --from 2024 --core-hour 1")
    before = totals(site)
    site.run("erase --user quetzal --yes")
    again = site.write("again.txt", export(job(1, **whose), job(2, **whose), *resized,
                                           columns=COLUMNS[::-1]))
    assert traces(site) == [] and totals(site) == before
    site.run("reconcile", again)
    assert traces(site) == []
    assert site.sql("SELECT job_id, flags FROM runs WHERE job_id < '3'") == [["1", ""], ["2", ""]]
    site.run("verify")


def test_a_reservation_and_a_refusal_lose_the_name_too(site):
    site.reservation(owner="quetzal", account="")
    site.job(user="quetzal", queue="R7")
    site.reconcile()
    site.run("rate set --from 2024 --charge SU=cores*hours")
    site.run("rate set --from 2024 --item reservation --charge USD=idle_core_hours")
    site.run("allocation grant --payer owls --unit SU --amount 1 --from 2024")
    site.run("quote --check --user quetzal --group owls --hours 9", status=3)
    before = totals(site)
    site.run("erase --user quetzal --yes")
    site.run("reconcile --rescan", site.folder / "logs")
    assert traces(site) == [] and totals(site) == before


def test_a_formula_that_spells_the_name_still_holds_and_is_named(used):
    used.run("rate set --from 2024 --charge", 'USD = if(user == "quetzal", 2, 1) * hours')
    before = totals(used)
    assert "rate_formula.formula" in used.run("erase --user quetzal --yes").stdout
    assert totals(used) == before


def test_nothing_is_erased_if_a_total_would_change(used):
    used.run("rate set --from 2024 --charge", 'USD = if(matches(user, "q*"), 2, 1) * hours')
    assert "nothing was erased" in used.run("erase --user quetzal --yes", status=1).stderr
    assert used.json("jobs --user quetzal")


@pytest.mark.parametrize("words, status, said", [
    ("--user quetzal", 1, "give --yes"), ("--user quetzal --dry-run", 0, "dry run"),
    ("--user quetzel --yes", 1, "nothing of 'quetzel'"), ("--yes", 2, "--user or --before"),
    ("--before 2999 --yes", 2, "still to come"), ("--before soon --yes", 2, "YYYY")])
def test_a_slip_erases_nothing(used, words, status, said):
    result = used.run("erase " + words, status=status)
    assert said in result.stdout + result.stderr and traces(used) == list(NAMES)
    assert len(used.json("jobs --user quetzal")) == 8


def test_a_restore_says_which_erasure_it_undoes(used):
    used.run("backup", used.folder / "copy")
    used.run("erase --user quetzal --yes")
    said = used.run("restore --dry-run", used.folder / "copy").stdout
    assert "Undone: the erasure by carol" in said
