"""Start-up, in milliseconds."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

import fastcv as fc

COMMAND = str(Path(sys.executable).with_name("fastcv"))


def run(*command, **variables):
    return subprocess.run(
        command, capture_output=True, check=True, env=os.environ | variables
    ).stdout


@pytest.mark.parametrize(
    ("case", "limit"), [("`--help`", 1), ("Cached", 3), ("First run ever", 15)]
)
def test_start_up(bench, tmp_path, case, limit):
    fc.demo_panel().write_csv(path := tmp_path / "small.csv")

    def job():
        if case == "`--help`":
            return run(COMMAND, "--help")
        cache = tmp_path if case == "Cached" else tempfile.mkdtemp(dir=tmp_path)
        return run(COMMAND, "evaluate", path, FASTCV_CACHE_DIR=str(cache))

    output, time = bench.time("fastcv", job, 1e6, rounds=3)
    assert (
        b"evaluate" in output
        if case == "`--help`"
        else output.decode() == fc.evaluate(path).write_csv()
    )
    theirs = bench.time("import", lambda: run(sys.executable, "-c", "import polars, numba"), 1e6)[1]
    bench.within(case, "`import polars, numba`", time, theirs, limit)
