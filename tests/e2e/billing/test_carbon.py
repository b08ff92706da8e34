"""Carbon factors, and the CO2e that views, reports and `job` give."""

import random
import time

import pytest
from billing_site import HOUR

MARCH_4 = 1709510400


def metered(site, start, hours, kwh, scope="node"):
    energy_uj = int(kwh * 36 * 10**11)
    host = f"n{site.job_count}"
    site.record(site.job(start, int(hours * HOUR), f"{host}/0"), 60, host, node_slots=1,
                meter="ipmi" if scope == "node" else "rapl", meter_scope=scope,
                node_energy_uj=energy_uj, whole_node_energy_uj=energy_uj)


def grams(site):
    return [round(float(value), 4) if value else None for _, value in site.sql(
        "SELECT job_id, co2e_g FROM runs ORDER BY job_id + 0")]


def test_co2e_is_energy_times_pue_times_the_factor_while_it_ran(site):
    metered(site, "2024-03-04 10", 1, 2)
    metered(site, "2024-03-04 23", 4, 4, "cpu_memory")
    metered(site, "2024-03-03 23", 2, 1)
    site.job()
    site.reconcile()
    assert grams(site) == [None] * 4 and "CO2e" not in site.run("job 1").stdout
    assert site.json("report")[0]["co2e_kg"] is None
    site.run("carbon set --from 2024-03-05 --grams-per-kwh 100")
    told = site.run("carbon set --from 2024-03-04 --grams-per-kwh 200 --pue 1.5").stdout
    assert "known for 2 of the 3 runs" in told
    assert grams(site) == [2 * 300, 1 * 300 + 3 * 100, None, None]
    assert {job["job_id"]: job["co2e_g"] for job in site.json("jobs")}["1.oak"] == 600
    assert "600 g for CPU and memory only, at 150 g/kWh" in site.run("job 2").stdout
    assert "CO2e" not in site.run("job 3").stdout
    [row] = site.json("report")
    assert (float(row["co2e_kg"]), row["co2e_covers"]) == (1.2, "cpu_memory;node")
    text = site.run("report").stdout
    assert "4.00 kWh for CPU and memory only; 2.00 kWh for the whole node" in text
    assert "Another 1.00 kWh have no factor" in text
    assert site.sql("SELECT round(sum(co2e_kg), 6) FROM daily_usage") == [["1.2"]]


def test_a_factor_is_replaced_rehearsed_and_removed(site):
    metered(site, "2024-03-04 10", 1, 1)
    site.reconcile()
    site.run("carbon set --from 2024 --grams-per-kwh 50")
    assert "replaces factor 1 (50 g/kWh" in site.run(
        "carbon set --from 2024-01-01 --grams-per-kwh 0").stdout
    site.run("carbon set --from 2024-02 --grams-per-kwh 70 --dry-run")
    assert [(row["id"], row["from"], row["grams_per_kwh"], row["pue"])
            for row in site.json("carbon list")] == [(2, "2024-01-01", 0, 1)]
    assert grams(site) == [0]
    site.run("carbon remove 2")
    assert grams(site) == [None]
    assert "no factor 2" in site.run("carbon remove 2", status=1).stderr


@pytest.mark.parametrize("options", [
    "--grams-per-kwh 5", "--from 2024", "--from 2024 --grams-per-kwh nan",
    "--from 2024 --grams-per-kwh 5 --pue 0.5", "--from soon --grams-per-kwh 5"])
def test_a_bad_factor_makes_nothing(site, options):
    site.run("carbon set " + options, status=2)
    assert not site.db.exists()


def test_a_series_gives_what_a_sum_over_minutes_gives(site):
    chance = random.Random(13)
    series = {hour: chance.randrange(500) for hour in range(48) if hour not in (7, 30)}
    runs = [(chance.randrange(46), chance.randrange(10, 400)) for _ in range(30)]
    for hour, minutes in runs:
        metered(site, time.strftime("%Y-%m-%d %H", time.gmtime(MARCH_4 + hour * HOUR)),
                minutes / 60, 1)
    site.reconcile()
    site.run("carbon set --from 2024-03-05 --grams-per-kwh 1000 --pue 2")
    site.run("carbon import", site.write("grid.csv", "time,grams_per_kwh\n" + "".join(
        time.strftime(f"%Y-%m-%dT%H:%MZ,{value}\n", time.gmtime(MARCH_4 + hour * HOUR))
        for hour, value in reversed(series.items()))))

    def mean(first_hour, minutes):
        hours = [first_hour + minute // 60 for minute in range(minutes)]
        return None if 7 in hours else pytest.approx(sum(
            series[hour] if hour < 24 else 2 * series.get(hour, 1000) for hour in hours) / minutes,
            rel=1e-3)

    assert None in grams(site) and grams(site) == [mean(*run) for run in runs]


@pytest.mark.parametrize("text, options", [
    ("time,grams_per_kwh\n2024-10-27T02:00:00+02:00,10.5\n2024-10-27T02:00:00+01:00,20\n", ""),
    ("\ufeffDatetime (UTC),Carbon intensity\r\n2024-10-27 00:00:00,10.5\r\n"
     "2024-10-27 01:00:00,20\r\n", "--times-in UTC"),
    ("Time;Intensity\n27.10.2024 02:00;10,5\n27.10.2024 02:00;20\n", "--times-in Europe/Oslo"),
    ("from,intensity\n2024-10-27T00:00Z,10\n2024-10-27T00:30Z,11\n2024-10-27T01:00Z,20\n", "")])
def test_a_series_is_read_as_it_is_saved_and_can_be_taken_back(site, text, options):
    metered(site, "2024-10-27 00", 2, 2)
    site.reconcile()
    site.run("carbon import " + options, site.write("grid.csv", text))
    assert grams(site) == [30.5]
    site.run("carbon import --pue 2", site.write("new.csv", "time,intensity\n2024-10-27 01:00Z,4"))
    assert grams(site) == [18.5]
    site.run("carbon remove 2")
    assert grams(site) == [30.5]


@pytest.mark.parametrize("row, cause", [
    ("2024-03-04 11:00,5", "--times-in"), ("noon,5", "not a time"),
    ("2024-03-04T11:00Z,-5", "from 0 to 5000"), ("2024-03-04T10:00Z,6", "another factor")])
def test_a_bad_row_is_named_and_nothing_is_imported(site, row, cause):
    site.job()
    site.reconcile()
    path = site.write("grid.csv", f"time,grams_per_kwh\n2024-03-04T10:00Z,5\n{row}\n")
    told = site.run("carbon import", path, status=1).stderr
    assert "line 3" in told and cause in told and site.json("carbon list") == []
