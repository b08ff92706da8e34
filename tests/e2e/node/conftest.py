import pytest

from node_rig import Rig


@pytest.fixture
def rig(build_dir):
    node = Rig(build_dir)
    yield node
    node.close()
