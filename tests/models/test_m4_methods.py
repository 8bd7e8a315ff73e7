"""Naive2, Theta and Box-Cox against R's values and the M4 competition's published scores."""

import functools

import numpy as np
import polars as pl
import pytest
from support import assert_close, shared, table

import fastcv as fc


@functools.cache
def expected(name):
    return table(shared(f"m4_methods/{name}.csv"))


def fits():
    """Each positive series up to each of its cutoffs: the values, period, horizon and R's keys."""
    for own in expected("origins").filter(kind="positive").iter_rows(named=True):
        y = expected("series").filter(series=own["series"])["y"].to_numpy()
        yield y[: own["n"]], own["period"], own["horizon"], {k: own[k] for k in ("series", "n")}


def as_m4_decided():
    """The competition's code never finds a season in under 252 hours."""
    for y, period, h, keys in fits():
        test = expected("seasonality").filter(**keys).row(0, named=True)
        yield y, period if test["seasonal_formula"] == test["seasonal_m4"] else 1, h, keys


def test_the_test_and_the_indices_are_rs():
    for y, period, _, keys in fits():
        if period > 1:
            seasonal = expected("seasonality").filter(**keys)["seasonal_formula"].item()
            indices = expected("indices").filter(**keys)["index"] if seasonal else [1] * period
            assert_close(fc.coefficients(y, models=fc.Naive2(period))["estimate"], indices)


def test_naive2_is_rs():
    for y, period, h, keys in as_m4_decided():
        models = [fc.Naive2(period, name="a"), fc.Adjusted(fc.SES(1), period, name="refitted")]
        found = fc.predict(y, fc.Future(h), models=models)
        for name in ("a", "refitted"):
            assert_close(found[name], expected("forecasts").filter(**keys)["naive2"])


def test_thetas_squared_error_is_no_worse_than_rs():
    for y, period, _, keys in as_m4_decided():
        sigma2 = fc.describe(y, models=fc.Theta(period))["sigma2"].item()
        doubled = 4 * sigma2 * (len(y) - 2)  # R's errors are those of twice the values
        assert (
            doubled <= 1.001 * expected("parameters").filter(**keys, method="theta")["sse"].item()
        )


@pytest.mark.parametrize("family", ["naive", "drift"])
def test_box_cox_forms_are_rs(family):
    checked = 0
    for y, _, _, keys in fits():
        forms = expected("transformed").filter(**keys, model=family)
        for (lam,), theirs in forms.group_by("lambda"):
            models = [
                fc.BoxCox(family, lam, name="median"),
                fc.BoxCox(family, lam, True, name="mean"),
            ]
            ours = fc.predict(y, fc.Future(theirs.height), models=models, levels=95)
            for column in ("median", "mean"):
                assert_close(ours[column], theirs[column].clip(0))
                assert_close(ours[f"{column}-lo-95"], theirs["lo95"].clip(0))
                assert_close(ours[f"{column}-hi-95"], theirs["hi95"])
            checked += 1
    assert checked


@pytest.mark.parametrize(("frequency", "period", "h"), [("hourly", 24, 48), ("weekly", 1, 13)])
def test_m4s_published_scores(frequency, period, h):
    train, test = (table(shared(f"data/m4/{frequency}_{p}.csv")) for p in ("train", "test"))
    frames = [
        pl.DataFrame({"y": [v for v in (*a[1:], *b[1:]) if v is not None]}, {"y": pl.Float64})
        .with_row_index("ds")
        .with_columns(unique_id=pl.lit(a[0]))
        for a, b in zip(train.iter_rows(), test.iter_rows(), strict=True)
    ]
    models = [fc.Naive2(period, name="naive2"), fc.Theta(period, name="theta")]
    options = {"metrics": ["smape", "mase", "owa"], "by": [], "scale": fc.Scale(period)}
    found = fc.evaluate(pl.concat(frames), fc.Holdout(h), models=models, **options)
    for method, within in {"naive2": 0.005, "theta": 0.02}.items():
        theirs = expected("m4_scores").filter(frequency=frequency, method=method)
        ours = found.filter(model=method)
        assert_close(*(one["smape", "mase", "owa"].row(0) for one in (ours, theirs)), 0, within)


@pytest.mark.parametrize("period", [7, 12, 24])
@pytest.mark.parametrize("level", [0, 30, 1e6])
def test_one_pass_over_a_long_series_equals_a_fit_at_each_cutoff(period, level):
    rng = np.random.default_rng(period)
    y = level + np.resize(rng.normal(0, 3, period), 2500) + rng.normal(size=2500)
    y += rng.normal(0, 0.2, 2500).cumsum()
    y[rng.integers(1, 2400, 20)] = np.nan
    models = [fc.Naive2(period), fc.Theta(period)]
    every = fc.predict(y, fc.CV(3), models=models, levels=80).drop("y")
    for cutoff in (100, 1023, 1024, 2490):
        alone = fc.predict(y[: cutoff + 4], fc.Holdout(3), models=models, levels=80).drop("y")
        np.testing.assert_allclose(every.filter(cutoff=cutoff), alone, rtol=1e-12, atol=1e-7)


def test_theta_goes_below_zero_only_where_values_have():
    falling = np.array([9.0, 7, 5, 3, 1])
    assert fc.predict(falling, fc.Future(3), models="theta")["theta"].to_list()[1:] == [0, 0]
    assert_close(fc.predict(falling - 2, fc.Future(3), models="theta")["theta"], [-2, -3, -4], 1e-3)
