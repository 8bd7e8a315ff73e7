"""Peak memory in MB, with `memory="600MB"` and `output=`.

Each verb runs on awkward shapes, from a file, in a process of its own.
"""

import multiprocessing
import sys
import warnings
from concurrent.futures import ProcessPoolExecutor
from datetime import date, timedelta
from pathlib import Path

import numpy as np
import panels
import polars as pl
import pytest
from yardsticks import make_panel

import fastcv as fc

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="reads the peak from /proc")

BUDGET = 600e6
FIRST_DAY = date(1970, 1, 1) + timedelta(16_000)
DATES = [FIRST_DAY + timedelta(day) for day in range(-270, 30)]
FORTY = ["naive", *(fc.Mean(window=window) for window in range(2, 41))]


def last_forecasts(frame, cutoffs):
    return fc.predict(frame, fc.CV(last=cutoffs), models="naive:name=mine").drop("y")


def of_one_date(frame):
    """Naive's forecasts of the last date, from every cutoff."""
    return frame.select("unique_id", cutoff="ds", ds=pl.last("ds"), mine="y").head(-1)


SHAPES = {
    "900 of 400": (lambda: make_panel(900, 400, 31), lambda frame: last_forecasts(frame, 300)),
    "200,000 of 20": (lambda: make_panel(200_000, 20, 32), lambda frame: last_forecasts(frame, 9)),
    "ragged": (lambda: panels.ragged(33, 6_000_000), lambda frame: last_forecasts(frame, 9)),
    "20M shuffled": (
        lambda: make_panel(100_000, 200, 36).sample(fraction=1, shuffle=True, seed=1),
        lambda frame: last_forecasts(frame, 40),
    ),
    "20M by date": (
        lambda: make_panel(100_000, 200, 37).sort("ds"),
        lambda frame: last_forecasts(frame, 40),
    ),
    "one of 50,001": (lambda: make_panel(1, 50_001, 34), of_one_date),
    "one of 2M": (lambda: panels.one_series(35, 2_000_003), lambda frame: last_forecasts(frame, 9)),
}
TIMES = ["h", "cutoff"]
EVERY_CELL = ["series", *TIMES]

# A name, a shape, a verb and its options.
JOBS = [
    ("`CV(100)` by `h` and cutoff", "900 of 400", "evaluate", {"scheme": fc.CV(100), "by": TIMES}),
    ("`CV(8)`, every cell", "900 of 400", "evaluate", {"scheme": fc.CV(8), "by": EVERY_CELL}),
    ("`CV(50)`", "900 of 400", "predict", {"scheme": fc.CV(50)}),
    ("by series and cutoff", "900 of 400", "compare", {"by": ["series", "cutoff"]}),
    ("by cutoff", "900 of 400", "leaderboard", {"by": "cutoff"}),
    ("300 cutoffs", "200,000 of 20", "evaluate", {"scheme": fc.CV(cutoffs=DATES)}),
    ("40 models", "200,000 of 20", "evaluate", {"models": FORTY}),
    ("40 models", "200,000 of 20", "select", {"models": FORTY}),
    ("40 models", "200,000 of 20", "leaderboard", {"models": FORTY}),
    ("40 models", "200,000 of 20", "describe", {"models": FORTY}),
    ("40 models", "200,000 of 20", "coefficients", {"models": FORTY}),
    ("49 levels", "200,000 of 20", "predict", {"scheme": fc.Future(1), "levels": range(2, 100, 2)}),
    ("", "200,000 of 20", "score", {}),
    ("", "200,000 of 20", "compare", {}),
    ("", "200,000 of 20", "profile", {}),
    ("`sum_by=[]`", "ragged", "score", {"sum_by": []}),
    ("by time", "ragged", "evaluate", {"by": "time"}),
    ("by AIC", "ragged", "select", {"metric": "aic"}),
    ("", "20M shuffled", "evaluate", {}),
    ("", "20M by date", "evaluate", {}),
    ("", "20M by date", "score", {}),
    ("all cutoffs forecast one date", "one of 50,001", "score", {}),
    ("all cutoffs forecast one date", "one of 50,001", "compare", {}),
    ("", "one of 2M", "evaluate", {}),
    ("", "one of 2M", "describe", {}),
    ("", "one of 2M", "compare", {}),
]  # fmt: skip


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    """The data and the forecasts of each shape."""
    folder, paths = tmp_path_factory.mktemp("memory"), {}
    for number, (shape, (make, forecast)) in enumerate(SHAPES.items()):
        data, log = paths[shape] = [folder / f"{number}-{part}.parquet" for part in ("data", "log")]
        (frame := make()).write_parquet(data)
        forecast(frame).write_parquet(log)
    return paths


def run(verb, data, log, options):
    tables = [log] if verb in ("score", "compare") else []
    with warnings.catch_warnings(action="ignore", category=fc.FastcvWarning):
        return getattr(fc, verb)(data, *tables, **options)


def peak_of(*job):
    run(*job)
    # Unlike getrusage, this peak is not inherited from the parent.
    return 1024 * int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0])


@pytest.mark.parametrize("job", JOBS, ids=lambda job: f"{job[2]}, {job[1]}, {job[0]}")
def test_peak(bench, files, tmp_path, job):
    name, shape, verb, options = job
    expected = run(verb, *files[shape], options)  # which also compiles the kernels
    output = tmp_path / "result.parquet"
    bounded = options | {"memory": BUDGET, "output": output}
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        peak = pool.submit(peak_of, verb, *files[shape], bounded).result()
    found = pl.read_parquet(output)
    assert found.select(~pl.selectors.float()).equals(expected.select(~pl.selectors.float()))
    for column in expected.select(pl.selectors.float()):
        np.testing.assert_allclose(found[column.name], column, rtol=1e-8, atol=1e-9)
    label = ", ".join(filter(None, [f"`{verb}`", shape, name]))
    bench.within(label, "the budget", peak / 1e6, BUDGET / 1e6, 1)
