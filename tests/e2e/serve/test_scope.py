"""Nobody sees more than their scope, on any route."""

import getpass
import grp
import os
import pwd
import re
from urllib.parse import quote, unquote

import pytest
from serving import Service, without_paths

JOBS = ["101", "103", "201", "203", "301", "303", "401", "403", "77", "77%5B4%5D", "999"]
PAYERS = ["physics", "optics", "venom", "nonesuch"]
FORMATS = ["json", "csv", "table", "html"]
MONTHS = ["2024-03", "2024-04"]
REPORTS = ["", "?format=html", "?month=2024-04&compare", "?user=viper", "?payer=venom"]

# What to add to each route. One that is missing here fails the walk.
WALK = {
    "/": [""],
    "/jobs": ["", "?running", "?user=viper", "?payer=venom", "?page=2", "?format=csv", "?id=401",
              "?running&format=csv", "?running&payer=venom", "?under=physics&format=csv"],
    "/jobs/ID": JOBS,
    "/payers": ["", "?name=o"],
    "/payers/NAME": [payer + more for payer in PAYERS for more in (
        "", "?month=2024-03", "?invoice=2024-03", "?invoice=2024-04&format=csv",
        "?format=csv", "?statement=2024-03&format=csv")],
    "/reports": ["", "?from=2024&by=node", "?user=viper", "?payer=venom&by=queue&unit=SU",
                 "?from=2024&by=user,payer&format=csv", "?from=2024&under=physics"],
    "/nodes": ["", "?month=2024-03"],
    "/style.css": [""],
    "/healthz": [""],
    "/api/v1/jobs": ["", "?running", "?last=3", "?user=viper", "?payer=venom&columns=job_id,payer",
                     "?running&payer=venom", "?month=2024-04&format=csv", "?format=table"],
    "/api/v1/jobs/ID": [f"{job}?format={form}" for job in JOBS for form in FORMATS],
    "/api/v1/balances": ["", "?user=viper", "?group=venom&user=wren", "?below=100",
                         *(f"?payer={payer}" for payer in PAYERS)],
    "/api/v1/history": [f"?payer={payer}" for payer in PAYERS],
    "/api/v1/refusals": ["", "?user=viper", "?payer=venom"],
    "/api/v1/quote": ["?hours=1", "?hours=1&account=venom", "?hours=1&user=viper",
                      "?hours=9999999&account=venom", "?hours=9999999&account=venom&check",
                      "?hours=9999999&group=venom&check"],
    "/api/v1/invoices": [f"?month={month}&{more}" for month in MONTHS for more in (
        "detail", "summary", "cost-centres", "payer=venom", "detail&format=html",
        "detail&format=csv")],
    "/api/v1/reports": [*REPORTS, *(f"?by={by}" for by in ("payer", "node", "queue", "group"))],
    "/api/v1/reports/items": ["", "?payer=venom", "?by=day&format=csv", "?format=html&compare"
                              "&month=2024-04"],
    "/api/v1/usage": ["", "?users", "?payer=venom&users", "?month=2024-04&users&format=csv"],
    "/api/v1/reports/missed": REPORTS,
    "/api/v1/reports/utilisation": ["?cores=100", "?cores=100&by=month"],
    "/api/v1/reports/waits": REPORTS,
    "/api/v1/reports/waste": ["?below=100", "?below=100&by=user", "?running&by=payer"],
}
FOR_ANYONE = {"/healthz", "/style.css"}

VENOM = {"viper", "venom", "cobra", "401.oak", "402.oak", "403.oak", "77[4]", "987654", "987342"}
OTHERS = {"lark", "201.oak", "203.oak", "finch", "301.oak", "303.oak", "optics"}
WREN = {"wren", "101.oak", "103.oak", "physics"}
SEEN = {"nobody-known": set(), "wren": WREN, "heron": WREN | OTHERS, "eagle": WREN | OTHERS | VENOM}


def test_every_route_keeps_to_the_scope_of_every_caller(campus, service):
    assert set(campus.run("serve --routes").stdout.split()) == set(WALK)
    found = {caller: set() for caller in SEEN}
    for route, endings in WALK.items():
        for ending in endings:
            target = re.sub("[A-Z]+$", "", route) + ending
            assert service.get(target).status == (200 if route in FOR_ANYONE else 401), target
            for caller, allowed in SEEN.items():
                answer = service.get(target, caller)
                assert answer.status in (200, 302, 303, 404) or (
                    "that you do not manage" in answer.text), (caller, target, answer.text)
                text = re.sub(r"(?<=\d),(?=\d{3})", "", f"{answer.headers}{answer.text}".lower())
                if "html" in answer.headers["Content-Type"]:
                    assert "<script" not in text, target
                    assert "default-src 'none'" in answer.headers["Content-Security-Policy"]
                # What the caller typed may come back to them.
                words = {word for word in SEEN["eagle"]
                         if word in text and word not in unquote(target)}
                assert words <= allowed, (caller, target)
                found[caller] |= words
    assert found == SEEN


@pytest.mark.parametrize("caller, cores, invoiced", [
    ("nobody-known", [], {}), ("wren", [1], {}), ("heron", [1, 2, 4], {"optics": 8, "physics": 6}),
    ("eagle", [1, 2, 4, 8, 16], {"optics": 8, "physics": 6, "venom": 48})])
def test_totals_hold_only_the_scope(service, caller, cores, invoiced):
    def rows(target):
        return service.get("/api/v1/" + target, caller).json()

    assert sum(row["core_count"] for row in rows("jobs")) == 3 * sum(cores)
    assert sorted(row["core_count"] for row in rows("jobs?running")) == cores
    for by in ("month", "node", "payer"):
        assert sum(row["core_hours"] for row in rows(f"reports?by={by}")) == 3 * sum(cores)
    assert sum(row["runs"] for row in rows("reports/waits")) == 3 * len(cores)
    summary = rows("invoices?month=2024-04&summary")
    assert {row["payer"]: row["total"] for row in summary} == invoiced


@pytest.mark.parametrize("target, hidden, missing", [
    ("/api/v1/jobs/{}", "401", "999"), ("/api/v1/jobs/{}", "403", "999"),
    ("/jobs/{}", "401", "999"), ("/payers/{}", "venom", "xenon"),
    ("/payers/{}?invoice=2024-03", "venom", "xenon"),
    ("/api/v1/balances?payer={}", "venom", "xenon"), ("/api/v1/history?payer={}", "venom", "xenon"),
    ("/api/v1/invoices?month=2024-03&payer={}", "venom", "xenon")])
def test_what_is_hidden_looks_like_what_is_missing(service, target, hidden, missing):
    for caller in ("wren", "heron"):
        one, other = (service.get(target.format(name), caller) for name in (hidden, missing))
        assert (one.status, other.status) == (404, 404)
        assert one.text.replace(hidden, missing) == other.text


@pytest.mark.parametrize("caller, holders, payers", [
    ("nobody-known", [], []), ("wren", ["wren"], []),
    ("heron", ["finch", "lark", "optics", "physics", "wren"], ["optics", "physics"])])
def test_storage_is_seen_by_its_user_and_by_its_payers_managers(service, caller, holders, payers):
    rows = service.get("/api/v1/usage?users", caller).json()
    assert sorted(row["owner"] for row in rows) == holders
    rows = service.get("/api/v1/reports/items", caller).json()
    assert sorted(row["payer"] for row in rows) == payers
    assert ("Your storage" in service.get("/", caller).text) == (caller == "wren")
    assert ("Who fills it" in service.get("/payers/physics", caller).text) == (caller == "heron")


def test_a_balance_counts_the_jobs_of_those_who_are_not_seen(campus, service):
    [balance] = service.get("/api/v1/balances", "wren").json()
    assert (balance["payer"], balance["used"], balance["reserved"]) == ("physics", 9, 30)


def test_a_quote_for_another_payer_has_no_balance_and_is_checked_all_the_same(service):
    def available(account):
        rows = service.get(f"/api/v1/quote?hours=2&account={account}", "wren").json()
        return [(row["quantity"], row["available"]) for row in rows if row["unit"] == "SU"]

    assert (available("physics"), available("venom")) == ([(2, 961)], [(2, None)])
    answer = service.get("/api/v1/quote?hours=9999999&account=venom&check", "wren")
    assert answer.text == "This job needs more SU than venom has available.\n"
    assert answer.headers["Jobmeter-Exit-Status"] == "3"
    for caller, status in [("wren", 404), ("root", 404), ("heron", 404), ("eagle", 200)]:
        assert service.get("/api/v1/quote?hours=1&user=lark", caller).status == status


def test_a_shared_grant_and_a_limit_from_above_show_what_is_left_and_not_who_used_it(new_site):
    site = new_site()
    site.job(hosts="n1/0-9", account="optics")
    site.job(hosts="n2/0-136", account="lasers", user="viper")
    site.reconcile()
    site.run("rate set --from 2024 --charge SU=cores*hours")
    site.run("payer set --payer optics --parent physics --manager heron")
    site.run("payer set --payer lasers --parent physics")
    site.run("allocation grant --payer physics --unit SU --amount 1000 --from 2024 --shared")
    site.run("limit set --payer physics --unit SU --amount 500 --from 2024")
    site.run("limit set --payer physics --user viper --unit SU --amount 200 --from 2024")
    with Service(site.program, site.db) as service:
        assert [(row["payer"], row["granted"], row["used"], row["available"])
                for row in service.get("/api/v1/balances", "wren").json()] == [
            ("optics", 863, 10, 853), ("physics", None, None, 353)]
        assert [(row["kind"], row["amount"], row["balance"])
                for row in service.get("/api/v1/history?payer=optics", "heron").json()] == [
            ("grant", 1000, 1000), ("use", -10, 990), ("shared", None, 853)]
        for target in ("/", "/payers", "/payers/optics"):
            text = service.get(target, "heron").text
            assert "853" in text and not re.search(r"lasers|viper|>-?1[34]7\b", text), target


def test_a_refusal_through_the_service_is_logged_for_its_user_and_managers(new_site):
    site = new_site()
    site.job(account="physics")
    site.reconcile()
    site.run("rate set --from 2024 --charge SU=hours")
    site.run("allocation grant --payer physics --unit SU --amount 1 --from 2024")
    site.run("payer set --payer physics --manager heron")
    with Service(site.program, site.db) as service:
        told = service.get("/api/v1/quote?hours=2&account=physics&check", "wren").text.strip()
        for caller, reasons in (("wren", [told]), ("heron", [told]), ("lark", [])):
            rows = service.get("/api/v1/refusals", caller).json()
            assert [row["reason"] for row in rows] == reasons


def test_no_option_makes_the_service_touch_a_file(campus, service, tmp_path):
    routes = {"job": "jobs/101", "jobs": "jobs", "balance": "balances", "quote": "quote",
              "invoice": "invoices", "report": "reports", "report waste": "reports/waste"}
    tried = set()
    for command, route in routes.items():
        for option in re.findall(r"(?m)^  --(\S+) (?:FILE|DIR|PATH|URL)",
                                 campus.run(command, "--help").stdout):
            answer = service.get(f"/api/v1/{route}?{option}={tmp_path}/file", "eagle")
            assert answer.status == 400 and f"no option '{option}'" in answer.text
            tried.add(option)
    assert tried == {"db", "config", "server", "munge-socket", "refusals", "chassis-map"}
    assert not list(tmp_path.iterdir())


def test_a_callers_name_stays_text(service):
    for name in ("wren' OR '1'='1", "%", "WREN", "@eagle"):
        assert service.get("/api/v1/jobs", name).json() == []
    assert service.get("/api/v1/jobs?user=" + quote("x') OR 1 --"), "wren").json() == []


def test_rules_and_groups_give_payers_and_a_change_holds_at_once(new_site):
    site, me = new_site(), getpass.getuser()
    group = grp.getgrgid(pwd.getpwuid(os.getuid()).pw_gid).gr_name
    site.job(user="wren", account="a")
    site.reconcile()
    site.run("rate set --from 2024 --charge SU=hours")
    for payer in "abcde":
        site.run(f"allocation grant --payer {payer} --unit SU --amount 5 --from 2024")
    with Service(site.program, site.db) as service:
        def payers():
            return "".join(row["payer"] for row in service.get("/api/v1/balances", me).json())

        assert payers() == ""
        site.run(f"payer set --payer b --member {me}")
        site.run(f"payer set --payer c --group {group}")
        site.run(f"payer set --payer d --member-group {group}")
        site.run(f"payer set --payer a --manager {me} --from 2024 --to 2024")
        assert [payers() for _ in range(8)] == ["bcd"] * 8
        assert service.get("/api/v1/jobs", me).json() == []
    with Service(site.program, site.db, "--admin", "@" + group) as service:
        assert len(service.get("/api/v1/jobs", me).json()) == 1
        assert service.get("/api/v1/jobs", "lark").json() == []


def test_a_site_that_does_not_bill_is_served_through_every_change(new_site):
    site = new_site()
    for day in range(1, 4):
        site.job(f"2024-03-0{day} 22", user="wren")
        site.job(f"2024-03-0{day} 22", user="lark")
    site.reconcile()
    with Service(site.program, site.db) as service:
        def check(count):
            for query in ("", "last=2", "from=2024-03-03", "to=2024-03-02&last=1"):
                options = [f"--{pair}" for pair in query.split("&") if pair]
                local = site.run("jobs --user wren --format json", *options).stdout
                assert service.get(f"/api/v1/jobs?{query}", "wren").text == without_paths(local)
            assert len(service.get("/api/v1/jobs", "wren").json()) == count

        check(3)
        assert site.sql("SELECT count(*) FROM day_sum") == [["6"]]
        assert service.get("/api/v1/invoices?month=2024-03&summary", "wren").json() == []
        site.job("2024-03-02 10", user="wren")
        site.reconcile()
        check(4)
        site.run("site set --timezone Asia/Tokyo")
        check(4)
        site.run("rate set --from 2024 --core-hour 1")
        check(4)
        site.run("forget --file", site.folder / "logs/2")
        check(3)


@pytest.mark.parametrize("query", [
    "payer=optics", "payer=physics&payer=optics&user=lark&user=finch&last=4", "payer=nonesuch",
    "queue=wrenqueue&user=wren&month=2024-04", "user=wren&flag=suspect", "running&user=lark"])
def test_a_filter_gives_what_it_gives_locally(campus, service, query):
    local = campus.run("jobs --format json", *(f"--{pair}" for pair in query.split("&"))).stdout
    assert service.get(f"/api/v1/jobs?{query}", "eagle").text == local
    assert service.get(f"/api/v1/jobs?{query}", "heron").text == without_paths(local)
