"""The HTML pages in Chromium, on screen and printed, and users' text in every format."""

import base64
import shutil
import subprocess

import pytest
from billing_site import HOUR, BillingSite

SCRIPT = "<script>document.title=1</script><img/src=x>"
FORMULA = "=HYPERLINK(A1)"
ESCAPE = "\x1b[2J\x1b]0;x\x07"
SPELLED_ESCAPE = r"\x1b[2J\x1b]0;x\x07"
PAGES = ["invoice --month 2024-03 --detail", "report --by account", "report missed --by payer",
         "report waste"]


@pytest.fixture(scope="module")
def odd_site(build_dir, tmp_path_factory):
    site = BillingSite(build_dir, tmp_path_factory.mktemp("odd"))
    for text in (SCRIPT, FORMULA, ESCAPE):
        job = site.job(account=f"'{text}'" if text != FORMULA else text, name=text, user=text,
                       hosts="n1/0-7", cput=0)
        site.record(job, HOUR)
    site.reconcile()
    site.run("rate set --from 2024 --core-hour 1 --queue main")
    for text in (SCRIPT, FORMULA, ESCAPE):
        site.run("credit --month 2024-03 --amount 1 --payer", text, "--reason", text)
        site.run("payer set --user nobody --member", text, "--payer", "+" + text)
    return site


def show(browser, site, words, width=1200):
    browser.set_window_size(width, 900)
    browser.get(site.write("page.html", site.run(words + " --format html").stdout).as_uri())
    assert browser.execute_script("return performance.getEntriesByType('resource')") == []
    assert browser.get_log("browser") == []
    return browser.find_element("tag name", "body").text


def printed_pages(browser):
    if not shutil.which("pdftotext"):
        pytest.skip("pdftotext is not on PATH")
    pdf = browser.execute_cdp_cmd("Page.printToPDF", {"preferCSSPageSize": True})["data"]
    text = subprocess.run(["pdftotext", "-layout", "-", "-"], input=base64.b64decode(pdf),
                          capture_output=True, check=True).stdout.decode()
    return text.split("\f")[:-1]


@pytest.mark.parametrize("width", [1200, 500])
def test_the_report_draws_its_charts_within_the_window(browser, full_site, width):
    text = show(browser, full_site, "report --month 2024-03 --cores 64", width)
    for chart in ("usage", "users", "correction", "efficiency", "energy", "slow-nodes",
                  "utilisation", "parents", "queue-waits", "size-waits", "outcomes", "co2e"):
        bars = browser.find_elements("css selector", f"#{chart} [role=img] i")
        assert any(min(bar.size.values()) > 3 for bar in bars), chart
    labels = browser.find_elements("css selector", ".plot span")
    assert labels and all(label.size["height"] < 25 for label in labels)
    assert "500 MHz" in text and "CPU time estimated" in text
    assert browser.execute_script("return document.documentElement.scrollWidth <= innerWidth")


def test_bars_are_as_long_as_their_figures(browser, full_site):
    show(browser, full_site, "report")
    lengths = [sum(part.rect["width"] for part in bar.find_elements("tag name", "i"))
               for bar in browser.find_elements("css selector", "#users [role=img]")]
    hours = [float(row["core_hours"]) for row in full_site.json("report")]
    assert [length / lengths[0] for length in lengths] == pytest.approx(
        [figure / hours[0] for figure in hours], abs=0.01)


def test_each_invoice_prints_on_its_own_page_with_its_total(browser, full_site):
    show(browser, full_site, "invoice --month 2024-03")
    pages, totals = printed_pages(browser), full_site.totals()
    assert len(pages) == len(totals)
    for page, (payer, total) in zip(pages, totals.items()):
        assert payer in page and f"{total} EUR" in page and "Issued on" in page


def test_no_column_or_row_is_lost_in_print(browser, full_site):
    show(browser, full_site, "invoice --month 2024-03 --payer physics --detail")
    text = "".join(printed_pages(browser))
    runs = full_site.csv("invoice --month 2024-03 --payer physics --detail")
    assert "Cost" in text and all(f" {run['job_id']} " in text for run in runs)
    show(browser, full_site, "report")
    assert "Unbilled" in printed_pages(browser)[-1]


def test_a_detailed_invoice_fits_its_window_and_is_written_for_the_payer(browser, full_site):
    text = show(browser, full_site, "invoice --month 2024-03 --detail", 800)
    assert browser.execute_script("return [...document.querySelectorAll('.scroll')]"
                                  ".every(box => box.scrollWidth <= box.clientWidth)")
    assert str(full_site.folder) not in text and "_" not in text
    assert "named another payer" in text and "estimate not billed" in text


@pytest.mark.parametrize("words", PAGES)
def test_odd_names_stay_text_in_a_page(browser, odd_site, words):
    text = show(browser, odd_site, words)
    assert browser.find_elements("css selector", "script, img") == []
    assert SCRIPT in text and FORMULA in text and SPELLED_ESCAPE in text


@pytest.mark.parametrize("words", [*PAGES, "invoice --month 2024-03", "decisions", "payer list"])
def test_odd_names_stay_text_in_tables_csv_and_json(odd_site, words):
    for form in ("table", "csv", "json"):
        output = odd_site.run(words, "--format", form).stdout
        assert "\x1b" not in output and "\x07" not in output and SCRIPT in output
    cells = [cell for row in odd_site.csv(words) for cell in row.values()]
    assert "'" + FORMULA in cells and not any(cell.startswith(("=", "+", "@")) for cell in cells)
    assert repr(ESCAPE)[1:-1] in repr(odd_site.json(words))
