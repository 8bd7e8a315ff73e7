"""The kernel cache gives right results whatever state it is in, and kernels use vectors."""

import os
import platform
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import fastcv as fc
from fastcv.jit.vectors import LANES
from fastcv.metrics.point import POINT

SCRIPT = "import fastcv; print(fastcv.Panel([1, None, 3, None]).notices)"
ANSWER = "['1 missing period inside series']\n"


def start(cache, script=SCRIPT, folder=None, **variables):
    environment = os.environ | {"FASTCV_CACHE_DIR": str(cache), **variables}
    command = [sys.executable, "-W", "ignore", "-c", script]
    return subprocess.Popen(command, env=environment, cwd=folder, stdout=subprocess.PIPE, text=True)


def answer(*arguments, **options):
    return start(*arguments, **options).communicate()[0]


def test_racing_processes_then_a_warm_cache_then_a_damaged_one(tmp_path):
    assert [p.communicate()[0] for p in [start(tmp_path) for _ in range(3)]] == [ANSWER] * 3
    (stored,) = tmp_path.iterdir()
    written, content = stored.stat().st_mtime_ns, stored.read_bytes()
    assert answer(tmp_path) == ANSWER and stored.stat().st_mtime_ns == written
    for damaged in (content[:100], content[:600] + bytes(400) + content[1000:]):
        stored.write_bytes(damaged)
        assert answer(tmp_path) == ANSWER and stored.read_bytes() != damaged


def test_no_writable_folder(tmp_path):
    (tmp_path / "file").touch()
    assert answer(tmp_path / "file" / "cache") == ANSWER


def test_a_change_in_an_imported_file_is_not_missed(tmp_path):
    shutil.copytree(
        Path(fc.__file__).parent, tmp_path / "fastcv", ignore=shutil.ignore_patterns("__pycache__")
    )
    assert answer(tmp_path / "cache", folder=tmp_path) == ANSWER
    with open(tmp_path / "fastcv/jit/vectors.py", "a") as source:
        source.write("# an upgrade\n")
    assert answer(tmp_path / "cache", folder=tmp_path) == ANSWER
    assert len(list((tmp_path / "cache").iterdir())) == 2


IMPORTS = {
    "from parts import scaled": "scaled",
    "from parts import scaled as other": "other",
    "import parts": "parts.scaled",
    "if True:\n    from parts import (\n        scaled,\n    )": "scaled",
    "import importlib; found = importlib.import_module('parts').scaled": "found",
}
PARTS = """
from fastcv.jit import Struct, helper
from constants import FACTOR

class Box(Struct):
    {fields}

@helper
def scaled(value):  # {comment}
    return value * FACTOR {operator} 1
"""
USER = """
from fastcv.jit import kernel
from parts import Box
{statement}

@kernel
def run(box: Box) -> None:
    box.value = {name}(box.value)

run(box := Box(value=10))
print(box.value)
"""


@pytest.mark.parametrize("statement", IMPORTS)
def test_an_edit_to_a_helper_is_noticed_however_it_is_imported(tmp_path, statement):
    assert [edited(tmp_path, statement, operator=sign) for sign in "+-"] == ["21\n", "19\n"]


def test_constants_and_fields_are_followed_and_comments_are_not(tmp_path):
    assert edited(tmp_path) == edited(tmp_path, comment="reworded") == "21\n"
    assert len(list((tmp_path / "cache").iterdir())) == 1
    assert edited(tmp_path, factor=3) == "31\n"
    assert edited(tmp_path, fields="before: float; value: int") == "21\n"


def edited(folder, statement="import parts", factor=2, **parts):
    parts = {"fields": "value: int", "operator": "+", "comment": "", **parts}
    (folder / "constants.py").write_text(f"FACTOR = {factor}")
    (folder / "parts.py").write_text(PARTS.format(**parts))
    script = USER.format(statement=statement, name=IMPORTS[statement])
    return answer(folder / "cache", script, folder, PYTHONDONTWRITEBYTECODE="1")


def test_a_zipped_package_compiles_and_then_finds_its_kernels(tmp_path):
    archive = shutil.make_archive(tmp_path / "code", "zip", Path(fc.__file__).parents[1], "fastcv")
    script = f"{SCRIPT}; assert '.zip' in fastcv.__file__; print('zipped')"
    home = {"PYTHONPATH": archive, "XDG_CACHE_HOME": str(tmp_path)}
    assert answer("", script, tmp_path, **home) == ANSWER + "zipped\n"
    (stored,) = (tmp_path / "fastcv").iterdir()
    written = stored.stat().st_mtime_ns
    assert answer("", script, tmp_path, **home) == ANSWER + "zipped\n"
    assert stored.stat().st_mtime_ns == written


@pytest.mark.skipif(platform.machine() != "x86_64", reason="names x86 processors")
@pytest.mark.parametrize(("name", "features"), [("haswell", "+avx2,+fma"), ("x86-64", "")])
def test_the_main_job_on_older_processors_and_what_it_compiles(tmp_path, name, features):
    script = "import fastcv as fc; print(*fc.evaluate(fc.demo_panel())['rmse'])"
    found = answer(tmp_path, script, NUMBA_CPU_NAME=name, NUMBA_CPU_FEATURES=features)
    assert list(map(float, found.split())) == pytest.approx(
        fc.evaluate(fc.demo_panel())["rmse"].to_list(), rel=1e-12
    )
    compiled = {path.name.split(".")[0] for path in tmp_path.iterdir()}
    assert "score_driver" in compiled and not compiled & {"masking", "variances", "seasonal"}


def test_errors_are_added_up_in_vectors():
    (code,) = POINT.kernel(complete=True).compile().inspect_llvm().values()
    assert f"fadd <{LANES} x double>" in code
