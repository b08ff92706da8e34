"""`/healthz` says whether pages can be served, and the service goes on through a restore."""

import pytest
from serving import Service


def wreck(site, name):
    ((page,),) = site.sql(f"SELECT rootpage FROM sqlite_master WHERE name = '{name}'")
    with site.db.open("r+b") as file:
        file.seek((int(page) - 1) * 16384)
        file.write(bytes(16384))


@pytest.mark.parametrize("damage", [
    "run", "run_by_end", "figure", "day_sum", "invoice_line", "DROP TABLE day_sum",
    "ALTER TABLE figure RENAME COLUMN cput_s TO other", ""])
def test_it_is_unhealthy_from_damage_until_a_restore(new_site, damage):
    site = new_site()
    site.job()
    site.reconcile()
    site.run("backup", site.folder / "backup")
    site.job()
    site.reconcile()
    with Service(site.program, site.db) as service:
        def statuses():
            return {service.get("/healthz").status for _ in range(8)}

        assert statuses() == {200}
        if " " in damage:
            site.sql(f"PRAGMA legacy_alter_table = ON; {damage}", writing=True)
        elif damage:
            wreck(site, damage)
        assert statuses() == {503 if damage else 200}
        site.run("restore --yes", site.folder / "backup")
        assert statuses() == {200}
        assert {len(service.get("/api/v1/jobs", "wren").json()) for _ in range(8)} == {1}
