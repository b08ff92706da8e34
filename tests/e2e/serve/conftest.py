import getpass
import sys
import time
from pathlib import Path

import pytest
from serving import Munged, Service

sys.path += [str(Path(__file__).parents[1] / folder) for folder in ("billing", "reconcile")]

MARKUP = "<script>alert(1)</script>"


@pytest.fixture(scope="session")
def new_site(build_dir, tmp_path_factory):
    from billing_site import BillingSite
    return lambda: BillingSite(build_dir, tmp_path_factory.mktemp("served"))


@pytest.fixture(scope="session")
def campus(new_site):
    """For tests that only read. Each user's jobs have names, queues and nodes that no other's have.

    Wren and lark charge physics, and finch charges optics, which lies below it. Heron manages
    physics. Viper charges venom, and so does the user who runs the tests. Each payer has a fileset.
    """
    site = new_site()
    site.me = getpass.getuser()
    lately = time.strftime("%Y-%m-%d %H", time.gmtime(time.time() - 3600))
    people = [("wren", "physics", 1), ("lark", "physics", 2), ("finch", "optics", 4),
              ("viper", "venom", 8), (site.me, "venom", 16)]
    for number, (user, account, cores) in enumerate(people, 1):
        word = "self" if user == site.me else user
        own = dict(user=user, group=f"{word}group", account=account, queue=f"{word}queue",
                   hosts=f"{word}node/0-{cores - 1}", name=f"{word}job{MARKUP}")
        job = site.job("2024-03-04 10", job_id=f"{number}01.oak", cput=0, **own)
        site.record(job, 1800, f"{word}node", cpu_mhz=2000)
        site.job("2024-04-02 10", job_id=f"{number}02.oak", **own)
        site.job("2024-04-03 10", job_id=f"77[{number}].oak", **own)
        site.job(lately, kind="S", job_id=f"{number}03.oak", **own,
                 extra="Resource_List.walltime=10:00:00")
    site.reconcile()
    site.run("rate set --from 2024 --currency EUR --core-hour 1 --charge SU=cores*hours")
    for payer, amount in [("physics", 1000), ("optics", 2000), ("venom", 987654)]:
        site.run(f"allocation grant --payer {payer} --unit SU --amount {amount} --from 2024")
    row = "mmrepquota::0:1:::{}:{}:{}:0:0:{}:\n"
    report = site.write("quota.txt", "".join([
        "mmrepquota::HEADER:version:reserved:reserved:quotaType:name:blockUsage:blockQuota:"
        "blockLimit:filesetname:\n",
        *(row.format("USR", user, cores << 30, payer) for user, payer, cores in people[:4]),
        *(row.format("FILESET", payer, 8 << 30, "") for payer in ("physics", "optics", "venom"))]))
    site.run("usage import --item work --on 2024-04-02", report)
    site.run("rate set --from 2024 --item work --charge TB_h=used_tb*hours")
    site.run("payer set --payer physics --manager heron")
    site.run("payer set --payer optics --parent physics")
    site.run("payer set --payer venom --manager cobra --address", "Cobra Lane")
    site.run("close --month 2024-03")
    return site


@pytest.fixture(scope="session")
def munged():
    with Munged() as daemon:
        yield daemon.start()


@pytest.fixture(scope="session")
def service(campus, munged):
    with Service(campus.program, campus.db, "--admin", "eagle", "--munge-socket",
                 munged.socket) as started:
        yield started
