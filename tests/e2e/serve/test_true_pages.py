"""Pages say only what their data bears out, and heed every parameter."""

import csv
import html
import io
import re
from decimal import Decimal

import pytest
from serving import Service

HOUR = 3600


def words_of(answer):
    body = re.sub(r"<(select|datalist).*?</\1>", "", answer.text, flags=re.S)
    return " ".join(html.unescape(re.sub("<.*?>", " ", body, flags=re.S)).split())


def links_of(answer):
    return [html.unescape(link).lstrip("./") for link in re.findall('href="(.*?)"', answer.text)]


def rows_of(answer):
    return list(csv.DictReader(io.StringIO(answer.text)))


@pytest.fixture(scope="module")
def faculty(new_site):
    """Dean manages science, which runs nothing itself. Physics and optics lie below it."""
    site = new_site()
    site.job("2024-02-05 10", account="chem", user="tit")
    site.job(hosts="n1/0-3", account="physics", extra="Resource_List.naccesspolicy=singlejob")
    site.job("2024-03-05 10", hosts="n2/0-1", account="optics", user="lark", exit_status=1,
             queue="long")
    for index in range(1, 13):
        site.job("2024-03-06 10", job_id=f"9[{index}].oak", account="optics", user="lark")
    site.job("2025-06-02 10", job_id="3.oak", user="lark", account="optics", name="again")
    site.reconcile()
    site.job("2024-03-07 10", job_id="3.ash", account="optics", user="lark", name="other")
    site.run("reconcile --cluster ash", site.write("ash/log", site.lines.pop()))
    site.run("node-size import", site.write("nodes.csv", "host,cores\nn1,8\nn2,8\n"))
    site.run("rate set --from 2024 --charge SU=core_hours")
    site.run("price set --from 2024-01 --unit SU --price 0.5")
    for rule in ("science --manager dean", "physics --parent science --member wren",
                 "physics --member newcomer --from 2025", "optics --parent physics"):
        site.run("payer set --payer " + rule)
    site.run("fee --payer only-a-fee --amount 5 --month 2024-03 --item Training --reason asked")
    site.run("allocation grant --payer only-later --unit SU --amount 5 --from 2098")
    site.run("allocation grant --payer optics --unit SU --amount 3 --from 2024")
    with Service(site.program, site.db, "--admin", "eagle", "--max-rows", 10) as service:
        site.get = service.get
        yield site


def test_a_department_shows_all_below_it_and_its_statement(faculty):
    page = faculty.get("/payers/science?month=2024-03", "dean")
    text = words_of(page)
    assert "lark 14 15.00 15.00 7.50 15 wren 1 4.00 8.00 4.00 8 Total 15 19.00 23.00" in text
    assert "Payers below it, 2024-03" in text and "newcomer" not in text
    assert "Statement for 2024-01 to 2024-12" in text and "Total 10.00 0.00 10.00" in text
    assert "newcomer" in faculty.get("/payers/science", "dean").text
    assert "16 runs" in words_of(faculty.get("/jobs?payer=science", "dean"))
    assert "Runs 15" in words_of(faculty.get("/reports?payer=science&month=2024-03", "dean"))
    statement, members = (rows_of(faculty.get("/" + link, "dean"))
                          for link in reversed(links_of(page)) if "format=csv" in link)
    assert [row["payer"] for row in statement] == ["optics", "physics"]
    assert [row["billed_core_hours"] for row in members] == ["15.000000", "8.000000"]


def test_every_payer_is_listed_and_has_a_page(faculty):
    links = links_of(faculty.get("/payers", "eagle"))
    for payer in ("science", "only-a-fee", "only-later", "chem"):
        assert f"payers/{payer}" in links and faculty.get(f"/payers/{payer}", "eagle").status == 200


def test_a_link_opens_its_own_job_and_a_bare_id_the_latest(faculty):
    bare = faculty.get("/jobs/3", "lark")
    assert "Job 3.oak (again)" in words_of(bare) and "Other jobs with this id" in bare.text
    listed = [link for link in links_of(faculty.get("/jobs?queue=long", "lark")) if "jobs/" in link]
    others = [link for link in links_of(bare) if link.startswith("jobs/3")]
    pages = [words_of(faculty.get("/" + link, "lark")) for link in listed + others]
    assert [re.search(r"Job 3\S+ \((\w+)\).*?cluster (\w+)", page).groups() for page in pages] == [
        ("demo", "default"), ("other", "ash"), ("demo", "default")]


def test_an_array_past_the_limit_on_rows_has_its_page_and_links_to_it(faculty):
    (link,) = [one for one in links_of(faculty.get("/jobs/9%5B2%5D", "lark")) if "jobs/9?" in one]
    assert link in links_of(faculty.get("/jobs?from=2024-03-06&to=2024-03-06", "lark"))
    assert "12 that started: 12 completed" in words_of(faculty.get("/" + link, "lark"))
    assert "first 10 of 12" in faculty.get("/api/v1/jobs/9?format=table", "lark").text


@pytest.mark.parametrize("query, runs", [
    ("cluster=ash", 1), ("queue=long", 1), ("account=physics", 1), ("user=+lark+", 14),
    ("under=optics", 14), ("outcome=went_wrong", 1), ("group=nobody", 0)])
def test_lists_and_reports_heed_each_filter(faculty, query, runs):
    report = words_of(faculty.get(f"/reports?month=2024-03&{query}", "eagle"))
    assert (f"Runs {runs} " if runs else "nothing to sum up") in report
    listed = words_of(faculty.get(f"/jobs?month=2024-03&{query}", "eagle"))
    assert (f"{runs} run" if runs else "No job matches") in listed


@pytest.mark.parametrize("target", [
    "/?user=lark", "/reports?partition=main", "/reports?format=pdf", "/reports?table=waste",
    "/jobs?running&outcome=failed", "/jobs?user=a&user=b", "/jobs?id=3&user=x", "/jobs/3?page=2",
    "/payers/physics?invoice=2024-03&month=2024-04", "/nodes?cluster=nonesuch", "/payers?x=1"])
def test_no_page_ignores_a_parameter(faculty, target):
    answer = faculty.get(target, "eagle")
    assert answer.status == 400 and "nodes" in links_of(answer) and "Signed in as" in answer.text


def test_an_error_keeps_what_was_typed_and_advises_what_a_page_can_do(faculty):
    answer = faculty.get("/jobs?user=lark&from=yesterday", "dean")
    assert 'name="user" value="lark"' in answer.text and 'value="yesterday"' in answer.text
    answer = faculty.get("/jobs?format=csv", "lark")
    assert answer.status == 422 and "shorter period" in answer.text and 'name="from"' in answer.text
    assert "format=csv" not in faculty.get("/jobs", "lark").text
    assert "own jobs" not in faculty.get("/payers/nonesuch", "dean").text


def test_downloads_have_costs_and_times_and_names_of_their_own_and_no_path(faculty):
    targets = ["/jobs?format=csv&queue=long", "/jobs?format=csv&month=2025-06",
               "/payers/optics?invoice=2024-03&format=csv",
               "/payers/physics?invoice=2024-03&format=csv",
               *(f"/reports?month=2024-03&by=parent&then=month&format=csv&table={table}"
                 for table in ("usage", "waste", "waste-by-user"))]
    answers = [faculty.get(target, "dean") for target in targets]
    assert len({answer.headers["Content-Disposition"] for answer in answers}) == len(targets)
    for answer in [*answers, faculty.get("/api/v1/jobs/3", "dean")]:
        assert answer.status == 200 and str(faculty.folder) not in answer.text
    (run,) = rows_of(answers[0])
    assert (run["payer"], run["cost"], run["ended"]) == ("optics", "1.0", "2024-03-05 11:00:00")
    assert str(sum(Decimal(row["amount"]) for row in rows_of(answers[2]))) == (
        faculty.totals()["optics"])
    assert {"parent", "month", "previous_runs"} <= rows_of(answers[4])[0].keys()


def test_filters_offer_what_the_visitor_has_used(faculty):
    page = faculty.get("/jobs", "dean").text
    offered = dict(re.findall('<select name="(.*?)">(.*?)</select>', page))
    assert re.findall('value="(.+?)"', offered["payer"].replace('value=""', "")) == [
        "optics", "physics", "science"]
    assert "tit" not in offered["user"] and "anything that went wrong" in offered["outcome"]
    assert page.index('class="pager"') < page.index('class="cards"')


def test_the_logs_begin_when_the_sites_do(faculty):
    assert "begin only" not in faculty.get("/reports?from=2024-03-04&to=2024-03-09", "lark").text
    assert "begin only on 2024-02-05" in faculty.get("/reports?month=2024-03", "lark").text


PAGES = ["/", "/jobs", "/jobs/404", "/payers", "/payers/owls", "/payers/owls?invoice=2024-03",
         "/reports"]


@pytest.mark.parametrize("trouble, said", [
    ("INSERT INTO pending_prices VALUES (19786)", "reconcile is under way"),
    ("UPDATE source SET trouble = 'cut short' WHERE path LIKE '%logs%'", "uns may be missing")])
def test_every_page_warns_where_the_commands_do(new_site, trouble, said):
    site = new_site()
    site.job()
    site.reconcile()
    site.run("rate set --from 2024 --core-hour 1")
    site.run("allocation grant --payer owls --unit USD --amount 5 --from 2024")
    site.run("payer set --payer owls --manager wren")
    site.sql(trouble, writing=True)
    for command in ("report", "jobs", "balance"):
        assert said in site.run(command).stderr, command
    assert said in site.run("report --format html").stdout
    with Service(site.program, site.db, "--admin", "eagle") as service:
        assert said in service.get("/nodes", "eagle").text
        for path in PAGES:
            text = service.get(path, "wren").text
            assert said in text and str(site.folder) not in text, path


def test_the_nodes_page_leads_to_every_slowed_run_and_claims_no_beginning(new_site):
    site = new_site()
    for hour in range(70):
        start = f"2024-03-{1 + hour // 10:02} {hour % 10:02}"
        site.record(site.job(start), HOUR, cpu_mhz=400, min_mhz=800)
        site.job(start, hosts="n2/0")
    site.reconcile()
    with Service(site.program, site.db, "--admin", "eagle") as service:
        pages = [service.get(f"/nodes?from=2024-03-02&page={page}", "eagle") for page in (1, 2)]
    text = words_of(pages[0])
    assert "since 2024-03-02 00:00:00 or earlier" in text and "n2 (in all of this period)" in text
    assert len({link for page in pages for link in links_of(page) if "jobs/" in link}) == 60
