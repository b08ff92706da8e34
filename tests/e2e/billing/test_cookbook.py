"""Each recipe of docs/cookbook.md is run as it is written, and gives the values worked out here."""

import re
import shlex
from pathlib import Path

from billing_site import HOUR
from pytest import approx
from slurm_rows import export, job

COOKBOOK = (Path(__file__).resolve().parents[3] / "docs/cookbook.md").read_text()
RECIPES = COOKBOOK.split("\n## ")[1:]


def cook(site, title, *stated):
    """`stated` are the figures that the recipe's example must name."""
    (recipe,) = [text for text in RECIPES if text.startswith(title)]
    if site.lines:
        site.reconcile()
    nodes = site.write("nodes.csv", "".join(re.findall(r"```csv\n(.*?)```", recipe, re.DOTALL)))
    for command in re.findall(r"^jobmeter (.*)", recipe, re.MULTILINE):
        site.run("", *(nodes if word == "nodes.csv" else word for word in shlex.split(command)))
    assert set(stated) <= set(re.findall(r"\d+(?:\.\d+)?", recipe.split("```")[-1]))
    site.run("verify")


def quantities(site, unit):
    units = site.units()
    return [units[str(number + 1), unit] for number in range(site.job_count)]


def test_every_recipe_has_a_test():
    assert len(RECIPES) == Path(__file__).read_text().count("\n    cook(site, ") == 25


def test_whole_nodes_with_a_priority(site):
    for extra in ("", "Resource_List.priority=high", "Resource_List.priority=low"):
        site.job(seconds=3 * HOUR, hosts="n1/0-3+n2/0", extra=extra)
    site.job(seconds=3 * HOUR, hosts="n1/0-3", queue="shared", extra="Resource_List.priority=high")
    cook(site, "Whole nodes", "768", "1152", "537.6", "12")
    assert quantities(site, "SU") == approx([768, 1152, 537.6, 12])


def test_cpu_and_gpu_units(site):
    site.job(seconds=5400, hosts="n1/0-7", extra="Resource_List.nodes=1:ppn=8:gpus=2")
    cook(site, "CPU and GPU", "12", "3")
    assert site.units() == {("1", "CPU_h"): 12, ("1", "GPU_h"): 3}


def test_the_larger_of_cores_and_memory(site):
    site.job(seconds=5 * HOUR, hosts="n1/0-3", queue="normal", extra="Resource_List.mem=16gb")
    site.job(seconds=5 * HOUR, hosts="n1/0-7", queue="normal", extra="Resource_List.pmem=16gb")
    site.job(seconds=1200, queue="express", extra="Resource_List.mem=6144mb")
    cook(site, "The larger", "40", "320", "3")
    assert quantities(site, "SU") == [40, 320, 3]


def test_an_award_with_an_overdraft(site):
    site.job(seconds=110 * HOUR, hosts="+".join(f"n{i}/0" for i in range(10)), account="physics")
    cook(site, "Node hours", "1100", "150", "15", "16")
    (balance,) = site.json("balance --at 2024-04-01")
    assert (balance["used"], balance["remaining"], balance["available"]) == (1100, -100, 150)
    job = "--account physics --at 2024-04-01 --nodes 10 --hours "
    assert site.check(job + "15") == ""
    assert site.check(job + "16") == (
        "This job needs 160 node_h, but physics has 150 node_h available.")


def test_money_by_class(site):
    site.job(seconds=10 * HOUR, hosts="n1/0-7", account="optics",
             extra="Resource_List.ngpus=1 Resource_List.mem=32gb")
    for payer in ("physics", "acme"):
        site.job(seconds=10 * HOUR, hosts="n1/0-1", account=payer, extra="Resource_List.mem=256gb")
    cook(site, "Money by class", "6.60", "12.80", "38.40")
    assert site.totals() == {"optics": "6.60", "physics": "12.80", "acme": "38.40"}


def test_node_classes_and_free_credits(site):
    for month, host in (("03", "n1"), ("03", "m1"), ("04", "n1")):
        site.job(f"2024-{month}-04 10", 10 * HOUR, f"{host}/0-31", account="physics")
    cook(site, "Prices by node class", "6.40", "16.00", "12.40", "0.00")
    assert quantities(site, "USD") == approx([6.4, 16, 6.4])
    assert (site.totals(), site.totals("2024-04")) == ({"physics": "12.40"}, {"physics": "0.00"})
    assert site.check("--account physics --at 2024-03-20 --hours 1000") == ""


def test_volume_tiers(site):
    for month, hours in (("05", 8), ("06", 24), ("07", 12)):
        site.job(f"2024-{month}-04 10", hours * HOUR, "n1/0-99")
    cook(site, "Volume tiers", "40.00", "72.00", "56.00")
    assert [site.totals(f"2024-0{month}")["owls"] for month in (5, 6, 7)] == [
        "40.00", "72.00", "56.00"]
    assert [(row["quantity"], row["price"]) for row in site.lines_of("usage", "2024-06")] == [
        ("200", "0.05"), ("2000", "0.03"), ("200", "0.01")]


def test_a_shared_credit_and_a_budget(site):
    site.use("2024-03-04", 600, "optics")
    site.use("2024-03-05", 600, "lasers")
    cook(site, "A yearly credit", "600", "200", "100")
    assert site.totals() == {"optics": "0.00", "lasers": "200.00"}
    job = "--account optics --at 2024-04-01 --hours "
    assert site.check(job + "100") == "" and "leaves 100 USD" in site.check(job + "101")
    site.run("allocation revoke 1")
    assert site.totals()["optics"] == "600.00"


def test_a_cap_for_a_student(site):
    site.use("2024-03-04", 1000, "physics")
    site.job(seconds=99 * HOUR, hosts="n1/0-999", account="physics", user="lark")
    cook(site, "An allowance", "1000", "200000")
    job = "--account physics --at 2024-04-01 --hours 1"
    assert site.check(job) == "This job needs 1 SU, but the limit on wren in physics leaves 0 SU."
    assert site.available("2024-04-01", "physics") == 200000
    site.run("quote --check --user lark " + job)


def test_an_award_split_over_the_quarters(site):
    site.job(seconds=300 * HOUR, hosts="n1/0-999", account="physics")
    cook(site, "A year's award", "300000", "250000")
    assert [site.json("balance --at", day)[0]["remaining"]
            for day in ("2024-03-31", "2024-04-01", "2024-07-01")] == [-50000, 250000, 250000]
    assert site.sql("SELECT sum(granted) FROM allocations") == [["1000000.0"]]
    assert site.check("--account physics --at 2024-03-31 --hours 1") == ""


def test_taking_back_what_is_unused(site):
    site.use("2024-03-04", 100, "physics")
    cook(site, "Taking back", "100", "900", "750")
    assert [site.available(day, "physics") for day in ("2024-03-31", "2024-04-01")] == [900, 750]


def test_a_monthly_share_that_carries_over(site):
    site.use("2024-03-04", 30, "physics")
    cook(site, "A monthly share", "30", "170", "200")
    assert [site.available(day, "physics") for day in ("2024-04-01", "2024-05-01")] == [170, 200]


def test_gpus_in_reservations(site):
    for queue, gpus in (("gpu", 2), ("R7", 2), ("S8", 2), ("R7", 0), ("Rapid", 2)):
        site.job(seconds=3 * HOUR, hosts="n1/0-7", queue=queue, extra=f"Resource_List.ngpus={gpus}")
    cook(site, "GPU jobs inside", "120", "24")
    assert quantities(site, "SU") == [120, 120, 120, 24, 24]


def test_slurms_billing_weights(site):
    tres = "billing=17,cpu=2,gres/gpu=2,mem=4G,node=1"
    site.run("reconcile", site.write("sacct", export(
        job(1, AllocTRES=tres), job(2, AllocTRES=tres, QOS="high"),
        job(3, AllocTRES=tres, State="PREEMPTED"))))
    cook(site, "Slurm's billing", "17", "34", "8.5")
    assert site.units() == {("1", "SU"): 17, ("2", "SU"): 34, ("3", "SU"): 8.5}


def test_parts_of_a_gpu(site):
    held = ["gres/gpu=2,gres/gpu:a100=2", "gres/shard=2", "gres/mps=50",
            "gres/gpu=2,gres/gpu:1g.10gb=1,gres/gpu:3g.40gb=1"]
    site.run("reconcile", site.write("sacct", export(*(
        job(number, AllocTRES="cpu=2," + tres) for number, tres in enumerate(held, 1)))))
    cook(site, "Parts of a GPU", "2", "0.25", "0.5", "0.57")
    assert [site.units()[number, "GPU_h"] for number in "1234"] == approx([2, 0.25, 0.5, 4 / 7])


def test_whole_cores_where_cpus_are_threads(site):
    site.run("reconcile", site.write("sacct", export(job(1, AllocCPUS=64))))
    cook(site, "Whole cores", "64", "32")
    assert site.units() == {("1", "SU"): 32}


def test_terabyte_hours(site):
    site.use("2024-03-04", 1, "physics")
    site.reconcile()
    for item in ("disk", "flash", "objects"):
        site.hold(item, "2024-03-04", 4, physics="1.2TB")
        site.hold(item, "2024-03-08", physics="0")
    cook(site, "Storage against", "1152", "3675.2")
    assert site.charged()["physics", "flash", "TB_h"] == 1152
    assert float(site.available("2024-04-01", "physics")) == 3675.2


def test_quotas_and_jobs_from_one_credit(site):
    site.use("2024-03-04", 500, "optics")
    site.use("2024-03-05", 500, "lasers")
    site.reconcile()
    site.hold("project", "2024-03-01", 61, optics="1TB,5TB", lasers="0,5TB")
    cook(site, "Quotas and jobs", "100", "500", "200")
    assert sum(map(float, site.totals().values())) == approx(200)
    assert site.totals("2024-04") == {"optics": "100.00", "lasers": "100.00"}


def test_the_mean_size_by_tier(site):
    site.run("site set --timezone UTC")
    for item in ("active", "standby"):
        site.hold(item, "2024-04-01", 15, physics="10T")
        site.hold(item, "2024-04-16", 15, physics="20T")
    cook(site, "The mean size", "15", "90.00", "30.00")
    assert [(row["item"], row["quantity"], row["unit"])
            for row in site.lines_of("item", "2024-04")] == [
                ("active", "15", "TiB"), ("standby", "15", "TiB")]
    assert site.charged("2024-04") == {("physics", "active", "USD"): 90,
                                       ("physics", "standby", "USD"): 30}
    assert site.totals("2024-04") == {"physics": "120.00"}


def test_a_prorated_quota(site):
    site.run("site set --timezone UTC")
    site.hold("lab", "2024-04-01", 10, physics="1TB,2TB")
    site.hold("lab", "2024-04-11", 20, physics="1TB,5TB")
    cook(site, "The quota, prorated", "36.00")
    assert site.totals("2024-04") == {"physics": "36.00"}


def test_storage_above_a_free_amount(site):
    site.run("site set --timezone UTC")
    site.run("payer set --payer birds --group owls --group terns")
    site.hold("work", "2024-03-01", 31, physics="25TB", optics="8TB", owls="8TB", terns="8TB")
    cook(site, "Storage above", "96.00", "38.40")
    assert site.totals() == {"physics": "96.00", "optics": "0.00", "birds": "38.40"}


def test_storage_in_steps(site):
    site.run("site set --timezone UTC")
    site.hold("project", "2024-03-01", 31, physics="1TB,17TB", optics="1TB,10TB")
    cook(site, "Storage in steps", "40.00")
    assert site.totals() == {"physics": "40.00", "optics": "0.00"}


def test_a_reservation_that_is_charged_whole(site):
    site.reservation(nodes="+".join(f"(n{node}:ncpus=128)" for node in range(4)))
    for queue in ("R7", "main"):
        site.job(seconds=3 * HOUR, hosts="n1/0-127+n2/0-127", queue=queue, account="physics")
    cook(site, "A reservation that", "60", "6")
    assert site.charged() == {("physics", "reservation", "CU"): 60}
    assert site.units() == {("2", "CU"): 6}


def book_128_cores_and_use_64(site):
    site.reservation(nodes="(n1:ncpus=64)+(n2:ncpus=64)")
    site.job(seconds=4 * HOUR, hosts="n1/0-63", queue="R7")


def test_the_idle_part_of_a_reservation(site):
    book_128_cores_and_use_64(site)
    cook(site, "The idle part", "256", "1024")
    assert site.charged() == {("physics", "reservation", "SU"): 1024}
    assert site.units() == {("1", "SU"): 256}


def test_a_reservation_and_its_jobs(site):
    book_128_cores_and_use_64(site)
    cook(site, "A reservation, and", "1280", "128")
    assert site.charged() == {("physics", "reservation", "SU"): 1280}
    assert site.units() == {("1", "SU"): 128}
