"""The kernel cache gives right results whatever state it is in, and kernels use vectors."""

import os
import platform
import shutil
import subprocess
import sys
from pathlib import Path

import numba
import pytest

import fastcv as fc
from fastcv.kernels import terms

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


@pytest.mark.skipif(platform.machine() != "x86_64", reason="names x86 processors")
@pytest.mark.parametrize(("name", "features"), [("haswell", "+avx2,+fma"), ("x86-64", "")])
def test_the_main_job_on_older_processors_and_what_it_compiles(tmp_path, name, features):
    script = "import fastcv as fc; print(*fc.evaluate(fc.demo_panel())['rmse'])"
    found = answer(tmp_path, script, NUMBA_CPU_NAME=name, NUMBA_CPU_FEATURES=features)
    assert list(map(float, found.split())) == pytest.approx(
        fc.evaluate(fc.demo_panel())["rmse"].to_list(), rel=1e-12
    )
    compiled = {path.name.split(".")[1] for path in tmp_path.iterdir()}
    assert compiled == {
        "find_runs",
        "survey",
        "inspect",
        "expanding",
        "walk",
        "forecast",
        "plain_point",
        "finish",
        "score",
    }


def test_errors_are_added_up_in_vectors():
    signature = numba.int64(terms.Run.record, terms.Term.record)
    assert "fadd <4 x double>" in numba.cfunc(signature)(terms.plain_point.function).inspect_llvm()
