"""Law 4 where floating point is hardest: high levels, steep lines, outliers, long series."""

import numpy as np
import pytest
import reference
from support import assert_close, one, row

import fastcv as fc
from fastcv.models import REGISTRY

ULPS = 4
NOISE = np.random.default_rng(0).normal(size=70)
HARD = {
    "high": 1e9 + NOISE,
    "steep": 1e6 * np.arange(70) + NOISE,
    "tiny": 1e-120 * (5 + NOISE),
    "huge": 1e120 * (5 + NOISE),
}
TWINS = [(f, {"period": p}) for f in ("mean", "naive", "drift", "trend") for p in (1, 3)]
TWINS += [("ses", {"alpha": 0.125}), ("mean", {"window": 5})]
MODELS = [REGISTRY[family](**arguments) for family, arguments in TWINS]


@pytest.mark.parametrize("window", [{}, {"window": 11}])
@pytest.mark.parametrize("kind", HARD)
def test_hard_series_equal_an_exact_refit(kind, window):
    y, scheme = HARD[kind].tolist(), {"init": 7, **window}
    errors = reference.errors(y, reference.forecasts(y, TWINS, scheme), len(TWINS))
    found = fc.evaluate(
        one(*y), fc.CV(**scheme), models=MODELS, metrics=["me", "mae", "rmse", "crps", "acf1"]
    )
    slack = ULPS * np.spacing(max(y))
    for ours, own in zip(found.iter_rows(named=True), errors, strict=True):
        exact, names = reference.measures(own), ["me", "mae", "rmse", "crps"]
        assert_close(
            [ours[n] for n in names], [exact[n] for n in names], 0, 1e-9 * exact["mae"] + slack
        )
        spread = np.std([float(r["e"]) for r in own])
        assert_close([ours["acf1"]], [reference.acf1([r["e"] for r in own])], 1e-9, slack / spread)


def test_a_high_level_costs_the_four_benchmarks_no_digits():
    low = np.round(NOISE * 1024) / 1024
    high, plain = (
        fc.evaluate(one(*y), metrics=["me", "mse", "mase", "acf1"]) for y in (low + 2**30, low)
    )
    assert high.equals(plain)


@pytest.mark.parametrize("period", [1, 7])
@pytest.mark.parametrize("gappy", [False, True])
def test_millions_of_points_on_a_steep_line(period, gappy):
    rng, n = np.random.default_rng(1), 3_000_000
    y = 1e9 + 123.456 * np.arange(n) + rng.normal(size=n)
    if gappy:
        y[rng.integers(1, n - 9, n // 20)] = np.nan
    found = fc.predict(
        y, fc.Future(1), models=[fc.Mean(period, name="mean"), fc.Trend(period, name="trend")]
    )
    # Whole numbers of 2**-23 make the refit exact.
    seen = np.flatnonzero(y == y)
    t, units = seen.astype(object), (y[seen] * 2**23).astype(np.int64).astype(object)
    seasons = [(t[seen % period == s], units[seen % period == s]) for s in range(period)]
    exact = reference.Fraction
    rise = sum(a.dot(b) - exact(a.sum() * b.sum(), len(a)) for a, b in seasons)
    run = sum(a.dot(a) - exact(a.sum() ** 2, len(a)) for a, _ in seasons)
    times, values = seasons[n % period]
    mean = exact(values.sum(), len(values))
    trend = mean + rise / run * (n - exact(times.sum(), len(times)))
    assert_close(
        found.select("mean", "trend").row(0),
        [float(mean / 2**23), float(trend / 2**23)],
        0,
        ULPS * np.spacing(y[-1]),
    )


@pytest.mark.parametrize("place", [0, 9, 20])
def test_a_sliding_window_forgets_an_outlier(place):
    clean, spoilt = 5 + NOISE, 5 + NOISE
    spoilt[place] = 1e150
    scheme = fc.CV(window=11, cutoffs=range(place + 11, 69))
    options = {
        "models": MODELS,
        "metrics": ["mae", "mase", "crps"],
        "scale": fc.Scale(per="window"),
    }
    ours, theirs = (fc.evaluate(y, scheme, **options) for y in (spoilt, clean))
    for name in options["metrics"]:
        assert_close(ours[name], theirs[name], 1e-12)


@pytest.mark.parametrize("level", [0.0, 0.1, -7e8])
def test_a_constant_has_no_error_and_no_undefined_number(level):
    found = fc.evaluate(np.full(3000, level), models=MODELS)
    assert found["mse"].to_list() == [0.0] * len(MODELS)
    assert found["mase"].null_count() == found["acf1"].null_count() == len(MODELS)
    assert found["mape"].to_list() == [0.0 if level else None] * len(MODELS)


def test_exact_lines_never_get_a_negative_variance():
    rng = np.random.default_rng(2)
    lines = rng.normal(size=(500, 1)) * 1e3 + rng.normal(size=(500, 1)) * np.arange(40)
    sigma2 = fc.describe(lines, models=[fc.Trend(), fc.Drift()])["sigma2"]
    assert sigma2.null_count() == 0 and sigma2.min() >= 0 and sigma2.max() < 1e-20


def test_a_season_that_is_always_zero_is_forecast_as_zero():
    y = np.tile([100.1, 0.0], 50)
    assert row(fc.evaluate(y, models=[fc.Mean(2)], metrics="smape"), status="ok")["smape"] == 0
