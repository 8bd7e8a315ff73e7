"""Agreement with statsforecast and utilsforecast, which only this environment has."""

import numpy as np
import polars as pl
import pytest
from statsforecast import StatsForecast
from statsforecast import models as theirs
from utilsforecast import losses
from utilsforecast.evaluation import evaluate

import fastcv as fc

PAIRS = [
    (fc.Mean(), theirs.HistoricAverage()),
    (fc.Mean(window=4), theirs.WindowAverage(4)),
    (fc.Mean(4, window=2), theirs.SeasonalWindowAverage(4, 2)),
    (fc.Naive(), theirs.Naive()),
    (fc.Naive(4), theirs.SeasonalNaive(4)),
    (fc.Drift(), theirs.RandomWalkWithDrift()),
    (fc.SES(0.3), theirs.SimpleExponentialSmoothing(0.3)),
    (fc.Croston(), theirs.CrostonClassic()),
    (fc.Croston(sba=True), theirs.CrostonSBA()),
    (fc.TSB(0.2, 0.1), theirs.TSB(0.2, 0.1)),
    (fc.Zero(), theirs.ZeroModel()),
]
COUNTS = np.random.default_rng(0).poisson(np.repeat([0, 0.05, 0.5, 3, 30], 120)).astype(float)
COUNTS[-200::17] *= -1  # returns
DATA = fc.demo_panel(10, 60).with_columns(y=COUNTS)


@pytest.mark.parametrize("window", [None, 13])
def test_point_forecasts_are_equal(window):
    ours = fc.predict(DATA, fc.CV(5, last=6, step=3, window=window), models=[m for m, _ in PAIRS])
    peer = StatsForecast([m for _, m in PAIRS], "1w")
    expected = peer.cross_validation(5, DATA, n_windows=6, step_size=3, input_size=window)
    assert ours["cutoff", "ds"].rows() == expected["cutoff", "ds"].rows()
    for model, other in PAIRS:
        np.testing.assert_allclose(ours[model.name], expected[repr(other)], rtol=1e-5, atol=1e-6)


def test_our_table_goes_into_utilsforecast():
    table = evaluate(fc.predict(DATA, fc.Holdout(5)).drop("h"), [losses.mae]).sort("unique_id")
    ours = fc.evaluate(DATA, fc.Holdout(5)).filter(pl.col("model") == "trend")
    np.testing.assert_allclose(table["trend"], ours["mae"], atol=1e-12)
