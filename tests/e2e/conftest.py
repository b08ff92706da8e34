"""Where the end-to-end tests find the programs and the sample data."""

import os
import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]

# A sanitizer's finding must not pass for one of the programs' own exit statuses.
os.environ.setdefault("TSAN_OPTIONS", "exitcode=99:halt_on_error=1")
os.environ.setdefault("UBSAN_OPTIONS", "exitcode=99:print_stacktrace=1")

# The tests start the programs some ten thousand times, and ASan's defaults make each start half as
# long again. So leaks are looked for only in the two services, where they would add up. For whole
# stacks in a report, set ASAN_OPTIONS=exitcode=99 and run that test again.
os.environ.setdefault("ASAN_OPTIONS",
                      "exitcode=99:detect_leaks=0:malloc_context_size=2:quarantine_size_mb=8")

OUTSIDE = ["packaging", "billing/test_export.py", "serve/test_web_servers.py",
           "node/test_node_ssh.py", "install/test_contributors_servers.py"]


def pytest_collection_modifyitems(items):
    outside = [ROOT / "tests/e2e" / name for name in OUTSIDE]
    for item in items:
        if "browser" in item.fixturenames or any(map(item.path.is_relative_to, outside)):
            item.add_marker(pytest.mark.outside)


@pytest.fixture(scope="session")
def repo_root():
    return ROOT


@pytest.fixture(scope="session")
def build_dir():
    return Path(os.environ.get("JOBMETER_BUILD", ROOT / "build")).resolve()


@pytest.fixture(scope="session")
def shared_dir():
    folder = ROOT.parent / "shared"
    if not folder.is_dir():
        pytest.skip("the public sample data is not beside the checkout")
    return folder


@pytest.fixture(scope="session")
def sanitized(build_dir):
    return b"__asan_init" in (build_dir / "jobmeter").read_bytes()


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    webdriver = pytest.importorskip("selenium.webdriver")
    if not (shutil.which("chromium") and shutil.which("chromedriver")):
        pytest.skip("chromium and chromedriver are not on PATH")
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    for flag in ("headless", "disable-gpu", "disable-quic", "no-first-run", "disable-sync",
                 "disable-background-networking", "disable-component-update",
                 "disable-dev-shm-usage", "host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
                 f"user-data-dir={tmp_path_factory.mktemp('chromium')}",
                 *(["no-sandbox"] if os.geteuid() == 0 else [])):
        options.add_argument("--" + flag)
    service = webdriver.chrome.service.Service(shutil.which("chromedriver"))
    with webdriver.Chrome(options=options, service=service) as driver:
        yield driver
