import functools
import subprocess
from pathlib import Path

import pytest

from node_rig import Rig


@pytest.fixture
def rig(build_dir):
    node = Rig(build_dir)
    yield node
    node.close()


@pytest.fixture(scope="session")
def fake(tmp_path_factory):
    """Gives the library that is built from that file of fake_devices."""
    @functools.cache
    def library(name):
        built = tmp_path_factory.mktemp("fake") / f"{name}.so"
        subprocess.run(["c++", "-std=c++20", "-Wall", "-Werror", "-shared", "-fPIC", "-o", built,
                        Path(__file__).with_name("fake_devices") / f"{name}.cpp"], check=True)
        return built
    return library
