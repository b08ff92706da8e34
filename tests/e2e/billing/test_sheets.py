"""Each import either reads a sheet as its author meant it, or names the cause and keeps nothing."""

import pytest
from billing_site import HOUR

GRANTS = "payer,unit,amount,from,to\n"
SAMPLES = {"payer": ("payer,user", "physics,wren"), "node-size": ("host,cores", "n1,64"),
           "allocation": ("payer,unit,amount,from", "owls,SU,100,2024-01-01"),
           "carbon": ("time,grams_per_kwh", "2024-03-04T10:00Z,5")}


@pytest.fixture
def site(site):
    site.run("rate set --from 2024 --currency EUR --charge SU=cores*hours")
    return site


def imported(site, kind, text, options=""):
    site.told = site.run(f"{kind} import {options}", site.write("sheet.csv", text)).stderr
    return site.csv(f"{kind} list")


def refusal(site, kind, text, options=""):
    before = site.csv(f"{kind} list")
    told = site.run(f"{kind} import {options}", site.write("sheet.csv", text), status=1).stderr
    assert site.csv(f"{kind} list") == before
    return told


@pytest.mark.parametrize("kind", SAMPLES)
def test_an_unknown_heading_is_refused_unless_the_column_is_the_sites_own(site, kind):
    header, row = SAMPLES[kind]
    text = f"{header},Expiry date\n{row},2024-06-30\n"
    told = refusal(site, kind, text)
    assert "line 1: unknown heading 'Expiry date'" in told
    assert all(name in told for name in [*header.split(","), "x-", "--ignore-column"])
    assert imported(site, kind, f"{header},X-Room,Notes\n{row},7,new\n")
    site.run(f"{kind} import", site.write("own.csv", text), "--ignore-column", "expiry date")


@pytest.mark.parametrize("kind", SAMPLES)
def test_no_cell_or_row_is_dropped(site, kind):
    header, row = SAMPLES[kind]
    assert "line 2: 'bob' is in column" in refusal(site, kind, f"{header},,\n{row},bob,cy\n")
    assert "line 2: a stray quote" in refusal(site, kind, f'{header},note\n{row},"\n{row},"\n')


@pytest.mark.parametrize("kind, options", [("node-size", ""), ("payer", "--replace"),
                                           ("allocation", "--replace")])
def test_a_sheet_without_rows_replaces_a_list_only_if_that_is_meant(site, kind, options):
    header, row = SAMPLES[kind]
    assert imported(site, kind, f"{header}\n{row}\n")
    assert "--allow-empty" in refusal(site, kind, f"{header}\nTotal\n", options)
    left = imported(site, kind, f"{header}\n", f"{options} --allow-empty")
    assert [bool(row["to"]) for row in left] == ([True] if kind == "payer" else [])  # It has ended.


@pytest.mark.parametrize("kind", ["node-size", "payer", "allocation"])
def test_what_a_list_prints_can_be_imported(site, kind):
    before = imported(site, kind, "\n".join(SAMPLES[kind]))
    assert imported(site, kind, site.run(f"{kind} list --format csv").stdout) == before


def test_an_exported_list_does_not_bring_back_a_revoked_grant(site):
    imported(site, "allocation", GRANTS + "owls,SU,1,2024,\nhawks,SU,2,2024,\n")
    site.run("allocation revoke 1")
    rows = imported(site, "allocation", site.run("allocation list --all --format csv").stdout)
    assert [row["payer"] for row in rows] == ["hawks"]


@pytest.mark.parametrize("kind, row", [("allocation", GRANTS + "owls,SU,1"),
                                       ("payer", "payer,user,from,to\nowls,wren")])
@pytest.mark.parametrize("choice, last_day", [("included", "2027-01-01"),
                                              ("excluded", "2026-12-31")])
def test_an_end_at_midnight_is_not_guessed(site, kind, row, choice, last_day):
    text = row + ",2026-01-01 00:00:00,2027-01-01 00:00:00\n"
    assert f"{choice} for {last_day}" in refusal(site, kind, text)
    (row,) = imported(site, kind, text, f"--midnight-day {choice}")
    assert (row["from"], row["to"]) == ("2026-01-01", last_day)


def test_exponents_and_date_serials_are_read(site):
    (row,) = imported(site, "allocation", GRANTS + "owls,SU,2.0E+04,45292,45657\n")
    assert (row["amount"], row["from"], row["to"]) == ("20000", "2024-01-01", "2024-12-31")
    assert "45292 on line 2 is 2024-01-01" in site.told
    assert "lost digits" in refusal(site, "allocation", GRANTS + "owls,SU,1.23457E+11,2024,\n")
    (row,) = imported(site, "node-size", "host,cores,from\nn1,6.4E+01,45292\n")
    assert (row["cores"], row["from"]) == ("64", "2024-01-01")


def test_a_count_of_cores_is_whole_so_its_mark_parts_thousands(site):
    rows = imported(site, "node-size", "host;cores\nn1;1,024\nn2;1.024\nn3;64,0\nn4;64.0\n")
    assert [row["cores"] for row in rows] == ["1024", "1024", "64", "64"]


def test_a_unit_in_another_case_is_no_second_unit(site):
    assert "write 'SU'" in refusal(site, "allocation", GRANTS + "owls,su,1,2024,\n")


@pytest.mark.parametrize("time", ["45355.54167", "3/4/2024 1:00 PM"])
def test_a_series_takes_a_spreadsheets_times(site, time):
    site.record(site.job("2024-03-04 13"), HOUR, meter="ipmi", meter_scope="node", node_slots=1,
                node_energy_uj=36 * 10**11)
    site.reconcile()
    options = "--times-in UTC --date-order mdy"
    imported(site, "carbon", f"time,intensity\n{time},2.5E+02\n", options)
    assert site.sql("SELECT co2e_g FROM runs") == [["250.0"]]
    assert "lost digits" in refusal(site, "carbon", "time,intensity\n45355.54,1\n", options)


@pytest.mark.parametrize("hosts", ["n001-n004", "n1 n2", "n1;n2", "n1..n4", "n1\u2013n4", "n*"])
def test_several_hosts_are_not_taken_for_one(site, hosts):
    assert "write a range as n[001-004]" in refusal(site, "node-size", f"host,cores\n{hosts},64\n")
    path = site.write("map.csv", f"host,chassis\n{hosts},A\n")
    assert "line 2: " in site.run("nodes --chassis-map", path, status=1).stderr


def test_a_name_that_may_be_a_range_is_kept_and_pointed_out(site):
    rows = imported(site, "node-size", "host,cores\nn001-004,8\nc2-1,8\ncompute-0-0,8\n")
    assert len(rows) == 3 and "one host: n001-004;" in site.told


@pytest.mark.parametrize("text, cause", [("host,chassis,Cluster\nn1,A,oak\n", "unknown heading"),
                                         ("host,chassis\n", "no row names a host")])
def test_a_chassis_map_is_checked_like_any_sheet(site, text, cause):
    assert cause in site.run("nodes --chassis-map", site.write("map.csv", text), status=1).stderr
