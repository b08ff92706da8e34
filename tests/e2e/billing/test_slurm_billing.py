"""Billing a Slurm cluster, alone and beside a PBS one."""

import csv
from collections import Counter
from decimal import Decimal

import pytest
from billing_site import HOUR
from slurm_rows import START, export, job


def read(site, *jobs):
    site.run("reconcile", site.write("sacct", export(*jobs)))


def test_a_real_export_is_charged_its_billing_weights(site, repo_root):
    path = repo_root / "tests/data/trials/slurm22-trial/recommended.txt"
    site.run("reconcile", path)
    site.run("rate set --from 2026 --charge", "SU = resource.billing * hours * 3600",
             "--charge", "A100_s = if(gpu_type == 'a100', resource.\"gres/gpu\", 0) * hours * 3600")
    expected = Counter()
    for row in csv.DictReader(path.open(), delimiter="|", quoting=csv.QUOTE_NONE):
        # Jobs up to 25, and from 29 to 31, have ordinary names and were not resized.
        if row["JobID"] == row["JobIDRaw"] and row["JobID"].isdigit() and row["AllocTRES"]:
            if int(row["JobID"]) in (*range(26), 29, 30, 31):
                billing = row["AllocTRES"].split(",")[0].removeprefix("billing=")
                expected[row["JobID"]] += int(billing) * int(row["ElapsedRaw"])
    charged = dict(site.sql("SELECT job_id, sum(quantity) FROM charged_units WHERE unit = 'SU' "
                            "GROUP BY 1"))
    assert len(expected) > 15 and expected["30"] == 68
    assert {number: float(charged[number]) for number in expected} == expected
    assert (site.units()["30", "A100_s"], site.units()["1", "A100_s"]) == (8, 0)
    site.run("verify")


@pytest.mark.parametrize("state, status", [
    ("REQUEUED", "billed"), ("CANCELLED by 7", "billed"), ("PREEMPTED", "billed"),
    ("TIMEOUT", "billed"), ("NODE_FAIL", "unfinished"), ("BOOT_FAIL", "unfinished")])
def test_a_run_is_billed_however_it_ended_unless_its_node_failed(site, state, status):
    read(site, job(State=state))
    site.run("rate set --from 2024 --core-hour 1")
    assert site.sql("SELECT status FROM charges") == [[status]]
    site.run("rate set --from 2024 --core-hour 1 --bill-unfinished")
    assert site.totals() == {"birds": "2.00"}


# Pricing reads only those columns of a run that some formula names.
@pytest.mark.parametrize("formula, amount", [
    ("hours", 1), ("requested_hours", 7), ("cores", 6), ("nodes", 2), ("gpus", 4),
    ("memory_gb", 12), ("exit_status", 3), ("resource.billing", 5), ("case(qos, 'high', 9, 0)", 9),
    ("case(outcome, 'failed', 9, 0)", 9), ("case(gpu_type, 'a100', 9, 0)", 9)])
def test_each_name_has_its_value_when_it_is_the_only_one(site, formula, amount):
    held = "billing=5,cpu=6,gres/gpu:a100=4,gres/gpu=4,mem=12G,node=2"
    read(site, job(1, AllocTRES=held, AllocCPUS="6", NNodes="2", NodeList="n[1-2]", QOS="high",
                   Timelimit="07:00:00", State="FAILED", ExitCode="3:0"))
    site.run("rate set --from 2024 --charge", f"SU = {formula}")
    assert site.units() == {("1", "SU"): amount}


def test_gpus_of_no_named_type_are_not_priced_as_the_cheapest(site):
    read(site, job(1, AllocTRES="cpu=2,gres/gpu=1,node=1"), job(2))
    site.run("rate set --from 2024 --charge", "SU = case(gpu_type, 'a100', 9, 1) * hours")
    assert site.sql("SELECT status, reason FROM charges ORDER BY job_id") == [
        ["unpriced", "SU: gpu_type is unknown"], ["billed", ""]]


def test_one_payer_has_one_grant_and_one_invoice_across_pbs_and_slurm(site):
    site.job(seconds=5 * HOUR, hosts="n1/0-3", account="physics")
    site.reconcile()
    read(site, job(1, QOS="high"), job(2, State="RUNNING", End="Unknown"))
    site.run("payer set --payer physics --account birds")
    site.run("rate set --from 2024 --charge", "SU = cores * hours * case(qos, 'high', 9, 1)")
    site.run("rate set --from 2024 --cluster elm --charge",
             "SU = resource.billing * hours * case(qos, 'high', 3, 1)")
    site.run("allocation grant --payer physics --unit SU --amount 21 --from 2024")
    site.run("price set --from 2024-01 --unit SU --price 0.5")
    (invoice,) = site.json("invoice --month 2024-03")
    assert [(line["kind"], line["quantity"]) for line in invoice["lines"] if line["unit"]] == [
        ("usage", 5), ("used", 20), ("used", 6), ("covered", 21)]
    assert (invoice["payer"], invoice["total"]) == ("physics", Decimal("2.50"))
    assert site.json("balance --at", START + HOUR)[0]["reserved"] == 4
    quote = "quote --user wren --hours 1 --qos high --resource billing=2"
    assert site.json(quote, "--cluster", "elm")[0]["quantity"] == 6
    assert "without --cluster" in site.run(quote).stderr
    site.run("verify")


def test_a_task_or_a_whole_array_can_be_waived(site):
    read(site, job(17, JobID="16_1"), job(16, JobID="16_2"), job(160))
    site.run("rate set --from 2024 --core-hour 1")
    site.run("waive 16_1 --reason x")
    assert site.totals() == {"birds": "4.00"}
    site.run("waive 16[] --reason x")
    assert site.totals() == {"birds": "2.00"}
