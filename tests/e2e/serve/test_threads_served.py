"""A user who is no administrator gets the same allowance for threads as the commands give."""

import pytest
from serving import Service


@pytest.mark.parametrize("user", ["eagle", "wren"])
def test_pages_allow_for_threads(new_site, user):
    site = new_site()
    site.job(hosts="n1/0-7", cput=3 * 3600)
    site.reconcile()
    site.run("cluster set default --threads-per-core 2")
    with Service(site.program, site.db, "--admin", "eagle") as service:
        assert "75%, logged" in service.get("/jobs?month=2024-03", user).text
        assert "3.0 of 4 cores busy" in service.get("/jobs/1", user).text
