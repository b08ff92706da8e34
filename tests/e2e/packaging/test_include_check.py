"""The build refuses an include that points the wrong way."""

import subprocess

import pytest


@pytest.mark.parametrize("file, header, complaint", [
    ("store/a.cpp", "program/model/b.h", None),
    ("model/a.h", "program/store/b.h", "of a later layer"),
    ("store/a.h", "program/b.h", "of a later layer"),
    ("model/a.h", "../store/b.h", "from the top"),
    ("stray/a.h", "program/model/b.h", "not among the layers"),
    ("schedulers/pbs/a.h", "parsers/pbs/b.h", None),
    ("schedulers/pbs/a.h", "program/schedulers/both/b.h", None),
    ("schedulers/pbs/a.h", "program/schedulers/slurm/b.h", "one scheduler's"),
    ("store/a.h", "program/schedulers/pbs/b.h", "one scheduler's"),
    ("store/a.h", "parsers/pbs/b.h", "one scheduler's"),
    ("store/a.h", "program/schedulers/b.h", None),
    ("main.cpp", "program/schedulers/pbs/b.h", None),
])
def test_include(repo_root, tmp_path, file, header, complaint):
    source = tmp_path / "program" / file
    source.parent.mkdir(parents=True)
    source.write_text(f'#include "{header}"\n')
    result = subprocess.run(
        ["cmake", f"-DFOLDER={tmp_path}/program", "-DLAYERS=model;schedulers/both;schedulers;store",
         "-P", repo_root / "cmake/check_includes.cmake"], capture_output=True, text=True)
    assert (result.returncode == 0) == (complaint is None), result.stderr
    assert (complaint or "") in " ".join(result.stderr.split())
