"""Where the end-to-end tests find the programs and the sample data."""

import os
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]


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
