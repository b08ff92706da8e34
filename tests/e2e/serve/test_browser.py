"""The service's pages in Chromium, under a path prefix."""

import contextlib
import csv
import io
import itertools
import re
import subprocess
import sys
import time
from urllib.parse import quote

import pytest
from serving import PATIENCE_S, Service

MARKUP = "\"><img/src=x><script>alert(1)</script>&amp;{}/?#%2F"
PHONE, DESKTOP = 360, 1200


class Visitor:
    def __init__(self, browser, service):
        self.browser, self.top = browser, service.url.split("?")[0]
        browser.get(service.url)

    def open(self, path, width=DESKTOP, scheme="light"):
        self.browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", {
            "width": width, "height": 800, "deviceScaleFactor": 1, "mobile": False})
        self.browser.execute_cdp_cmd("Emulation.setEmulatedMedia", {
            "features": [{"name": "prefers-color-scheme", "value": scheme}]})
        self.browser.get_log("browser")
        self.browser.get(self.top + path)
        return self.text()

    def text(self):
        """Of a page that fits its window, broke no policy, and fetched only its style sheet."""
        text, fits, fetched, strange = self.browser.execute_script("""return [
            document.body.innerText, document.documentElement.scrollWidth <= innerWidth,
            performance.getEntriesByType('resource').map(entry => entry.name),
            document.querySelectorAll('script, img, [style]').length]""")
        assert (fits, fetched, strange) == (True, [self.top + "style.css"], 0)
        assert self.browser.get_log("browser") == []
        return text

    def all(self, selector, what="textContent"):
        return self.browser.execute_script(
            "return [...document.querySelectorAll(arguments[0])].map(each => each[arguments[1]])",
            selector, what)

    def press(self, element, keys="\n"):
        """Keys that lead to another page."""
        before = self.browser.current_url
        element.send_keys(keys)
        deadline = time.monotonic() + PATIENCE_S
        while (self.browser.current_url == before or
               self.browser.execute_script("return document.readyState") != "complete"):
            assert time.monotonic() < deadline
        return self.text()

    def follow(self, text):
        return self.press(self.browser.find_element("link text", text))

    def jobs(self):
        return self.all(".cards tbody th > a")


@pytest.fixture
def visit(browser, build_dir):
    with contextlib.ExitStack() as services:
        yield lambda db, user=None: Visitor(browser, services.enter_context(Service(
            build_dir / "jobmeter", db, "--try", "--prefix", "/hpc/usage",
            *(["--as", user] if user else []))))


@pytest.fixture(scope="module")
def demo(build_dir, repo_root, tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo") / "site"
    subprocess.run([sys.executable, repo_root / "scripts/lib/invent_cluster.py", "--days", "16",
                    build_dir / "jobmeter", folder], check=True,
                   env={"JOBMETER_CONFIG": "/dev/null"})
    return folder / "site.db"


def rows_of(build_dir, db, words):
    return list(csv.DictReader(io.StringIO(subprocess.check_output(
        [build_dir / "jobmeter", *words.split(), "--config", "/dev/null", "--db", db, "--format",
         "csv"], text=True))))


def contrast(one, other):
    def luminance(colour):
        parts = [int(part) / 255 for part in re.findall(r"\d+", colour)[:3]]
        return sum(weight * (part / 12.92 if part <= 0.04045 else ((part + 0.055) / 1.055) ** 2.4)
                   for weight, part in zip((0.2126, 0.7152, 0.0722), parts))
    darker, lighter = sorted(map(luminance, (one, other)))
    return (lighter + 0.05) / (darker + 0.05)


@pytest.mark.parametrize("width, scheme", [(PHONE, "dark"), (DESKTOP, "light")])
def test_every_page_fits_and_is_legible(visit, demo, width, scheme):
    visitor = visit(demo)
    month = time.strftime("%Y-%m", time.gmtime())
    for path, words in [("", "Recently ended"), ("jobs", "Older"), ("jobs?running", "Running jobs"),
                        ("jobs/1500", "Behind the figures"), ("payers", "Other payers"),
                        ("payers/climate", "Forecast"), ("reports", "Utilisation"),
                        (f"payers/climate?invoice={month}", "Storage"),
                        ("nodes", "Chassis C3: 4 of 4 nodes"), ("nodes", "come from n15")]:
        assert words in visitor.open(path, width, scheme), path
        paper, inks, unlabelled = visitor.browser.execute_script("""return [
            getComputedStyle(document.body).backgroundColor,
            [...new Set([...document.querySelectorAll('body *:not(button)')]
                        .map(each => getComputedStyle(each).color))],
            [...document.querySelectorAll('input:not([type=hidden]), select')]
                .filter(field => !field.labels.length && !field.ariaLabel).length]""")
        assert (contrast(paper, "0, 0, 0") < 2) == (scheme == "dark")
        assert min(contrast(paper, ink) for ink in inks) >= 4.5 and unlabelled == 0, path


def test_a_user_finds_a_job_and_its_advice_with_the_keyboard(visit, demo, build_dir):
    visitor = visit(demo, "maya")
    text = visitor.open("")
    balance, _noors_limit = rows_of(build_dir, demo, "balance --payer climate")
    assert f"{float(balance['available']):,.0f} SU left" in text and "genomics" not in text
    stops = []
    for _ in range(7):
        visitor.browser.switch_to.active_element.send_keys("\t")
        focus = visitor.browser.switch_to.active_element
        assert focus.value_of_css_property("outline-style") == "solid"
        stops.append(focus.accessible_name)
    assert stops == ["Skip to the content", "jobmeter", "Overview", "Jobs", "Payers", "Reports",
                     "Job id"]
    runs = rows_of(build_dir, demo, "jobs --user maya --outcome completed --source measured")
    job = [run["job_id"] for run in runs if run["job_name"] == "regrid"][-1]
    text = visitor.press(focus, job.split(".")[0] + "\n")
    assert f"Job {job} (regrid)" in text and str(demo.parent) not in text
    assert any("as a serial program does" in advice for advice in visitor.all(".advice"))
    used, unused = visitor.all(".timeline section:first-child [role=img]:nth-of-type(2) i",
                               "offsetHeight")
    assert used / (used + unused) == pytest.approx(1 / 16, abs=0.02)


def test_the_pages_of_a_filtered_list_and_its_csv_hold_each_job_once(visit, demo, build_dir):
    visitor = visit(demo, "maya")
    visitor.open("jobs")
    visitor.browser.find_element("name", "outcome").send_keys("completed")
    visitor.browser.find_element("name", "payer").send_keys("climate")
    visitor.press(visitor.browser.find_element("css selector", ".filters button"))
    listed = visitor.jobs()
    while visitor.all("[rel=next]"):
        visitor.follow("Older →")
        listed += visitor.jobs()
    runs = rows_of(build_dir, demo, "jobs --user maya --payer climate --outcome completed")
    assert len(runs) > 100 and listed == [run["job_id"] for run in reversed(runs)]
    assert visitor.all("[name=payer], [name=outcome]", "value") == ["climate", "completed"]
    link, _below = visitor.all("[href*=csv]", "href")
    with Service(build_dir / "jobmeter", demo) as service:
        answer = service.get("/" + link.removeprefix(visitor.top), "maya")
    assert list(csv.DictReader(io.StringIO(answer.text))) == [{**run, "file": ""} for run in runs]
    assert "attachment" in answer.headers["Content-Disposition"]


def test_an_array_leads_to_its_tasks(visit, campus):
    visitor = visit(campus.db, "heron")
    visitor.open("jobs/77")
    assert visitor.all("#tasks td a") == ["77[3].oak"]  # Each user's is an array of its own.
    assert "user finch" in visitor.follow("77[3].oak")
    assert "1 that started" in visitor.follow("All of array 77")


def days_from_now():
    now = time.time()
    return lambda ahead: time.strftime("%Y-%m-%d", time.gmtime(now + ahead * 86400))


def test_a_manager_sees_the_burn_down_the_members_and_the_invoices(visit, new_site):
    site, day = new_site(), days_from_now()
    site.job(day(-4) + " 10", hosts="n1/0-29", account="physics")
    site.job(day(-2) + " 10", hosts="n1/0-59", account="physics", user="lark")
    site.reconcile()
    site.run("rate set --from 2024 --core-hour 2 --charge SU=cores*hours")
    site.run(f"allocation grant --payer physics --unit SU --amount 135 --from {day(-5)}")
    site.run("payer set --payer physics --manager heron --member-group owls --member tit")
    site.run("payer set --payer optics --parent physics")
    visitor = visit(site.db, "heron")
    month = day(-2)[:7]
    assert "45 SU left" in visitor.open("payers/physics")
    bars = visitor.all("#burn-down-SU [role=img]", "title")
    assert bars[0].startswith(day(-5))
    assert [bar.split(": ")[-1] for bar in bars[:6]] == ["135", "105", "105", "45", "45", "45"]
    assert [bar.split("last 6 days: ")[-1] for bar in bars[-3:-1]] == ["30", "15"]
    members = visitor.all("#members td")
    assert members[:6] == ["lark", "1", "60.00", "60.00", "120.00", "60"] and "tit" in members
    assert visitor.all("#below a") == ["physics", "optics"]
    assert f"{site.totals(month)['physics']} USD" in visitor.follow(month)
    visitor = visit(site.db, "wren")
    assert "45 SU left" in visitor.open("payers/physics")
    assert visitor.all("section", "id") == ["balances"]


def test_a_balance_shows_each_grant_what_will_lapse_and_the_limits(visit, new_site):
    site, day = new_site(), days_from_now()
    site.job(day(-1) + " 10", hosts="n1/0-29", account="physics")
    site.reconcile()
    site.run("rate set --from 2024 --charge SU=cores*hours")
    for terms in (f"1000 --from {day(-99)} --to {day(5)}", f"10 --from {day(-99)} --to {day(400)}",
                  f"77 --from {day(1)} --monthly"):
        site.run("allocation grant --payer physics --unit SU --amount " + terms)
    for user in ("wren", "lark"):
        site.run(f"limit set --payer physics --user {user} --unit SU --amount 40 --from 2024")
    site.run("payer set --payer physics --manager heron")
    refusal = site.check("--account physics --hours 11")
    visitor = visit(site.db, "wren")
    text = visitor.open("")
    assert visitor.all(".balances li") == [
        f"Grant 1: 970 left, until {day(5)}.", f"Grant 2: 10 left, until {day(400)}.",
        f"Grant 3: 77 a month from {day(1)}, without an end."]
    assert f"965 SU of grant 1 will lapse unused after {day(5)}" in text
    assert visitor.all(".balances h3") == ["physics", "Limit on wren in physics"]
    assert visitor.all("#refused td")[1] == refusal
    visitor = visit(site.db, "heron")
    assert "Limit on lark in physics" in visitor.open("payers/physics")
    assert visitor.all("#history td")[1:4] == [f"Use in {day(-1)[:7]}", "-30", "980"]


def test_markup_in_names_stays_text_and_their_links_lead_there(visit, new_site):
    site = new_site()
    names = dict(user=MARKUP, account=MARKUP, name=MARKUP * 4, queue=MARKUP)
    site.record(site.job(hosts="n1/0-7", cput=0, **names), 60, cpu_mhz=400, min_mhz=800,
                chassis=MARKUP, gaps=[MARKUP])
    site.job(time.strftime("%Y-%m-%d %H", time.gmtime()), kind="S", job_id="2.oak", **names)
    site.reconcile()
    site.run("rate set --from 2024 --core-hour 1")
    site.run("allocation grant --unit USD --amount 5 --from 2024 --payer", MARKUP)
    visitor = visit(site.db)
    for path in ["", "jobs", "jobs?running", "jobs/1", "jobs/2", "reports", "nodes", "payers"]:
        assert MARKUP in visitor.open(path, PHONE), path
    assert "Members" in visitor.follow(MARKUP) and visitor.all("h1") == [MARKUP]
    assert MARKUP in visitor.follow("2024-03")
    visitor.browser.back()
    visitor.follow(MARKUP)
    assert visitor.jobs() == ["1.oak"] and visitor.all("[name=user]", "value") == [MARKUP]
    visitor.browser.get(visitor.top + "jobs/" + quote(MARKUP, safe=""))
    assert visitor.all(".empty b") == [f"There is no job {MARKUP}."]


def test_on_a_phone_an_invoice_has_no_overlap_and_a_request_is_one_line(visit, new_site):
    site = new_site()
    site.job(hosts="n1/0-31", extra="exec_vnode=(n1:ncpus=32) "
             "Resource_List.select=1:ncpus=32:mpiprocs=32:mem=120gb:interconnect=infiniband")
    site.reconcile()
    site.run("rate set --from 2024 --core-hour 12345.678 --cpu-hour 1 --charge SU=cores*hours")
    visitor = visit(site.db)
    visitor.open("payers/owls?invoice=2024-03", PHONE)
    boxes = visitor.browser.execute_script("""return [...document.querySelectorAll('td')].map(
        cell => cell.getBoundingClientRect())
        .map(box => [box.left, box.top, box.right, box.bottom])""")
    assert max(box[2] for box in boxes) <= PHONE
    assert not any(max(a[0], b[0]) + 1 < min(a[2], b[2]) and max(a[1], b[1]) + 1 < min(a[3], b[3])
                   for a, b in itertools.combinations(boxes, 2))
    visitor.open("jobs/1", PHONE)
    assert visitor.all(".advice code", "clientHeight")[0] < 25


def test_a_job_as_one_file_draws_its_timeline(browser, demo, build_dir, tmp_path):
    (tmp_path / "job.html").write_bytes(subprocess.check_output(
        [build_dir / "jobmeter", "job", "1500", "--config", "/dev/null", "--db", demo, "--format",
         "html"]))
    browser.get((tmp_path / "job.html").as_uri())
    assert browser.execute_script("""return [...document.querySelectorAll('.plot')].filter(
        plot => [...plot.querySelectorAll('i')].some(bar => bar.offsetHeight > 20)).length""") >= 3


def test_empty_pages_say_what_to_do(new_site):
    site = new_site()
    site.run("site set --timezone UTC")
    with Service(site.program, site.db, "--admin", "eagle") as service:
        for user, path, advice in [
                ("eagle", "/", "jobmeter reconcile"), ("wren", "/", "Submit one"),
                ("wren", "/jobs?queue=x", "Clear a filter"), ("wren", "/reports", "other dates"),
                ("eagle", "/payers", "jobmeter reconcile"), ("eagle", "/nodes", "other dates")]:
            answer = service.get(path, user)
            assert answer.status == 200 and advice in answer.text, path
        site.job()
        site.reconcile()
        assert "jobmeter-node install" in service.get("/nodes", "eagle").text


@pytest.mark.parametrize("target, status, words", [
    ("/jobs?from=yesterday", 400, "takes a date"), ("/jobs?page=0", 400, "from 1 to 199"),
    ("/jobs?page=99999999999999999999", 400, "from 1 to"), ("/jobs?outcome=x", 400, "completed"),
    ("/reports?from=2025&to=2024", 400, "ends before"), ("/reports?by=x", 400, "queue"),
    ("/reports?unit=x", 400, "EUR, SU"), ("/payers/physics?month=2024", 400, "takes a month"),
    ("/payers/physics?month=0000-01", 200, "Members"), ("/nodes?to=9999", 200, "Nodes"),
    ("/reports?from=0000&to=9999", 200, "2024-03-04 to"), ("/payers/nonesuch", 404, "no payer")])
def test_an_odd_address_gets_a_clear_answer(service, target, status, words):
    answer = service.get(target, "eagle")
    assert answer.status == status and words in answer.text


def test_a_report_that_takes_too_long_offers_a_shorter_period(build_dir, demo):
    with Service(build_dir / "jobmeter", demo, "--admin=eagle", "--max-seconds=0.001") as service:
        answer = service.get("/reports", "eagle")
    assert answer.status == 503 and 'action="./reports"' in answer.text
