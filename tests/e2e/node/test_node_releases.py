"""What each release left on a node means the same to today's programs."""

import json
import subprocess
from pathlib import Path

import pytest

from release_state import answers, pack_image, unpack_image

RELEASES = sorted(Path(__file__).parents[2].glob("data/releases/*/node-state"))
each_release = pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.parent.name)


@each_release
def test_open_runs_meters_and_records_carry_over(release, build_dir, tmp_path):
    expected = json.loads((release / "answers.json").read_text())
    assert answers(build_dir / "jobmeter-node", release / "node", tmp_path) == expected


@each_release
@pytest.mark.parametrize("commands", [["uninstall"], ["install --refresh", "uninstall"]])
def test_an_installation_is_undone_exactly(release, build_dir, tmp_path, commands):
    images = json.loads((release / "image.json").read_text())
    unpack_image(images["installed"], tmp_path)
    for command in commands:
        assert pack_image(tmp_path) != images["site"]
        subprocess.run([build_dir / "jobmeter-node", *command.split(), "--root", tmp_path],
                       check=True)
    assert pack_image(tmp_path) == images["site"]
