"""The main job.

Four models, nine measures and all input checks, on 50,000 sorted series of 200 with text ids.
"""

import subprocess
import sys
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from panels import LENGTH, ROWS, check_main, dense, main_panel
from yardsticks import MEASURES, polars_by_hand, scalar_loop

import fastcv as fc

_timed = []


@pytest.fixture
def ours(bench):
    """The result and its time, taken once for all three peers."""
    if not _timed:
        _timed.extend(bench.time("fastcv", lambda: fc.evaluate(main_panel()), ROWS, rounds=50))
        check_main(_timed[0], dense(main_panel()))
    return _timed


def test_main_against_polars(bench, ours):
    theirs, time = bench.time("by hand", lambda: polars_by_hand(main_panel()), ROWS, 3, warm=False)
    theirs = theirs.sort("unique_id").drop("unique_id").to_numpy().reshape(-1, len(MEASURES))
    np.testing.assert_allclose(ours[0].select(MEASURES), theirs, rtol=1e-6, atol=1e-8)
    bench.faster("Frame to result", "Polars by hand", ours[1], time, 80, 120)


def test_main_against_pyforesight(bench, ours):
    peer, rows = pytest.importorskip("foresight"), dense(main_panel())[:2000]
    models = [peer.Mean(), peer.Naive(), peer.Drift()]
    options = {"origins": LENGTH - 3, "horizon": 1, "min_train": 3, "combine": 0, "metric": "mae"}

    def job(parallel):
        return [peer.backtest(y, models, parallel=parallel, **options) for y in rows]

    timings = [bench.time(f"parallel={p}", lambda p=p: job(p), rows.size, 3) for p in (False, True)]
    theirs = [{c.name: c.score for c in report.candidates}["drift"] for report in timings[0][0]]
    np.testing.assert_allclose(ours[0].filter(model="drift")["mae"][: len(rows)], theirs)
    bench.faster("Frame to result", "pyforesight", ours[1], min(t for _, t in timings), 100, 200)


def test_main_against_statsforecast(bench, ours):
    peer, frame = pytest.importorskip("statsforecast"), main_panel().head(300 * LENGTH)
    from statsforecast.models import HistoricAverage, Naive, RandomWalkWithDrift
    from utilsforecast import losses
    from utilsforecast.evaluation import evaluate

    def job(jobs):
        models = [HistoricAverage(), Naive(), RandomWalkWithDrift()]
        rows = peer.StatsForecast(models, "1d", n_jobs=jobs).cross_validation(1, frame, LENGTH - 3)
        return evaluate(
            rows.drop("cutoff"), [losses.bias, losses.mse, losses.rmse, losses.mae, losses.mape]
        )

    theirs, time = bench.time("statsforecast", lambda: job(1), frame.height, 2)
    theirs = theirs.filter(metric="mae").sort("unique_id")["RWD"]
    np.testing.assert_allclose(ours[0].filter(model="drift")["mae"][:300], theirs, rtol=1e-5)
    bench.faster("Frame to result", "statsforecast", ours[1], time, 3000, 6000)


def test_main_on_one_thread(bench):
    panel, values = fc.Panel(main_panel()), dense(main_panel())
    jobs = lambda: fc.evaluate(panel, threads=1), lambda: scalar_loop(values)
    result, time, theirs = bench.in_turn(*jobs, ROWS, turns=10)
    check_main(result, values)
    bench.faster("A ready `Panel`, one thread", "a scalar numba loop", time, theirs, 3.5, 6)


def test_main_from_parquet(bench, tmp_path):
    main_panel().write_parquet(path := tmp_path / "panel.parquet")
    jobs = lambda: fc.evaluate(path), lambda: pl.read_parquet(path)
    result, time, theirs = bench.in_turn(*jobs, ROWS)
    check_main(result, dense(main_panel()))
    bench.within("Parquet file to result", "`pl.read_parquet`", time, theirs, 1.8, 1.3)


_PEAK = """
import re, pathlib, fastcv, panels
def kilobytes(field):
    return int(re.search(field + r":\\s+(\\d+)", pathlib.Path("/proc/self/status").read_text())[1])
frame = panels.main_panel()
fastcv.evaluate(frame.head(1000))
pathlib.Path("/proc/self/clear_refs").write_text("5")
before = kilobytes("VmRSS")
result = fastcv.evaluate(frame)
print((kilobytes("VmHWM") - before) * 1024, result.estimated_size(), result.height)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="reads the peak from /proc")
def test_main_memory(bench):
    run = subprocess.run(
        [sys.executable, "-c", _PEAK], cwd=Path(__file__).parent, capture_output=True, check=True
    )
    extra, result, height = map(int, run.stdout.split())
    assert height == 4 * ROWS // LENGTH
    bench.within(
        "Extra memory, bytes a row",
        "16 bytes a row and the result",
        extra / ROWS,
        16 + result / ROWS,
        1,
    )
