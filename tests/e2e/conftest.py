"""Where the end-to-end tests find the programs and the sample data."""

import os
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]

# A sanitizer's finding must not pass for one of the programs' own exit statuses.
os.environ.setdefault("ASAN_OPTIONS", "exitcode=99")
os.environ.setdefault("UBSAN_OPTIONS", "exitcode=99:print_stacktrace=1")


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
