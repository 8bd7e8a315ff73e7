"""Quantiles and samples, matching to the history included."""

import functools
from statistics import NormalDist

import numpy as np
import polars as pl
import pytest
from yardsticks import make_panel

import fastcv as fc

SERIES, LENGTH, SAMPLES = 10_000, 203, 100  # 200 targets a series
DECILES = np.arange(1, 10) / 10
SCHEMES = {"h=1": fc.CV(), "h=20": fc.CV(20, step=20)}


@functools.cache
def forecasts(shape):
    panel = make_panel(SERIES, LENGTH)
    rows = fc.predict(panel, SCHEMES[shape], models=fc.Naive(name="m"))
    return panel, rows.drop("h").rechunk()


@pytest.mark.parametrize("shape", SCHEMES)
def test_nine_quantiles(bench, shape):
    from utilsforecast.losses import mqloss

    panel, points = forecasts(shape)
    quantiles = {f"m_q{p}": pl.col("m") + NormalDist().inv_cdf(p) for p in DECILES}
    table, rows = points.with_columns(**quantiles).rechunk(), points.height
    _, point_time = bench.time("point", lambda: fc.score(panel, points), rows)
    result, time = bench.time("ours", lambda: fc.score(panel, table, metrics=["wql", "wis"]), rows)
    by_series = table.drop("cutoff")
    theirs, their_time = bench.time(
        "peer", lambda: mqloss(by_series, {"m": list(quantiles)}, DECILES), rows, 3
    )
    mql = 2 * theirs.sort("unique_id")["m"]
    volume = table.group_by("unique_id").agg(pl.col("y").abs().mean()).sort("unique_id")["y"]
    np.testing.assert_allclose(result["wis"], mql)
    np.testing.assert_allclose(result["wql"], mql / volume)
    job = f"`wql` and `wis` of nine quantiles, {shape}"
    bench.within(job, "a point forecast's `score`", time, point_time, 1.6)
    bench.faster(job, "utilsforecast's `mqloss`", time, their_time, 6)


@pytest.mark.parametrize("layout", ["columns", "lists"])
def test_crps_of_samples(bench, layout):
    from scoringrules import crps_ensemble

    panel, points = forecasts("h=1")
    rows, actual = points.height, points["y"].to_numpy()
    samples = np.random.default_rng(0).normal(points["m"].to_numpy()[:, None], 1, (rows, SAMPLES))
    if layout == "lists":
        table = points.with_columns(m=pl.Series(samples))
    else:
        names = [f"m_s{number}" for number in range(SAMPLES)]
        table = points.drop("m").hstack(pl.DataFrame(samples, names, orient="row"))
    result, time = bench.time("ours", lambda: fc.score(panel, table, metrics="crps"), rows)
    theirs, their_time = bench.time(  # its default, which equals the plain estimator
        "peer", lambda: crps_ensemble(actual, samples, estimator="qd", backend="numba"), rows, 3
    )
    np.testing.assert_allclose(result["crps"], theirs.reshape(SERIES, -1).mean(axis=1))
    job = f"`crps` of {SAMPLES} samples in {layout}"
    bench.faster(job, "scoringrules, with numba", time, their_time, 4)
