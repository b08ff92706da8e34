import pytest
from billing_site import BillingSite, fill_with_everything


@pytest.fixture
def site(build_dir, tmp_path):
    return BillingSite(build_dir, tmp_path)


@pytest.fixture(scope="session")
def full_site(build_dir, tmp_path_factory):
    """For tests that only read."""
    site = BillingSite(build_dir, tmp_path_factory.mktemp("full"))
    fill_with_everything(site)
    return site
