import sys
from pathlib import Path

import pytest
from billing_site import HOUR, BillingSite, fill_with_everything

sys.path.append(str(Path(__file__).parents[1] / "reconcile"))  # For slurm_rows.


@pytest.fixture
def site(build_dir, tmp_path):
    return BillingSite(build_dir, tmp_path)


@pytest.fixture
def bank(site):
    """A core hour is one SU."""
    site.run("rate set --from 2020 --charge", "SU = cores * hours")
    site.grant = lambda options, payer="owls", **how: site.run(
        f"allocation grant --payer {payer} --unit SU --amount {options}", **how)
    return site


@pytest.fixture
def closed(site):
    """March is closed with one run, which cost 2.00."""
    site.first_job = site.job(cput=HOUR, hosts="n1/0-3")
    site.reconcile()
    site.run("rate set --from 2024 --cpu-hour 2")
    site.run("close --month 2024-03")
    return site


@pytest.fixture(scope="session")
def full_site(build_dir, tmp_path_factory):
    """For tests that only read."""
    site = BillingSite(build_dir, tmp_path_factory.mktemp("full"))
    fill_with_everything(site)
    site.run("carbon set --from 2024 --grams-per-kwh 250 --pue 1.2")
    return site
