"""One set of checks that every model must pass."""

import pickle
import re

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from support import assert_close

import fastcv as fc
from fastcv.engine import traversal
from fastcv.models import REGISTRY
from fastcv.models.spelling import parse_model

SPELLINGS = [
    "mean", "mean:period=4", "mean:window=3", "naive", "naive:period=4", "drift", "drift:period=4",
    "trend", "trend:period=4", "ses", "ses:alpha=0.3", "croston", "croston:sba=true",
    "tsb:alpha_d=0.2,alpha_p=0.1", "zero", "ets", "ets:spec=AAA,period=4", "arima",
    "arima:order=1,1,1,seasonal_order=0,1,1,period=4", "naive2:period=4", "theta",
    "theta:period=4", "adjusted(ses):period=4", "adjusted(boxcox(drift)):period=2", "boxcox(naive)",
    "boxcox(theta:period=4):lam=0.5,bias_adjust=true", "boxcox(ets:spec=ANN)", "average", "best",
    "average(naive:period=4,tsb:alpha_d=0.2,alpha_p=0.1,ses):median=true",
    "best(average(naive,mean),arima:order=0,1,1,boxcox(drift))",
]  # fmt: skip
SCHEMES = [
    fc.CV(3, init=12),
    fc.CV(2, window=16, step=5),
    fc.CV(2, last=4, total=True),
    fc.InSample(),
]


@pytest.fixture(params=SPELLINGS)
def model(request):
    return parse_model(request.param)


def panel():
    """Series of three lengths, one with gaps."""
    frame = fc.demo_panel(3, 40).with_row_index()
    gone = (pl.col("index") < 9) | pl.col("index").is_in([55, 60, 61]) | (pl.col("index") > 114)
    return frame.filter(~gone).drop("index")


def test_every_family_is_checked():
    assert {re.match(r"\w+", spelling)[0] for spelling in SPELLINGS} == set(REGISTRY)


def test_it_is_a_frozen_value(model):
    assert pickle.loads(pickle.dumps(model)) == model and hash(model) == hash(model)
    with pytest.raises(AttributeError):
        model.name = "other"


@pytest.mark.parametrize("scheme", SCHEMES)
def test_its_scores_are_those_of_its_forecasts(model, scheme):
    rows = fc.predict(panel(), scheme, models=model)
    errors = rows.group_by("unique_id", maintain_order=True).agg(
        (pl.col("y") - pl.col(model.name)).abs().mean()
    )
    assert errors["y"].null_count() == 0
    assert_close(fc.evaluate(panel(), scheme, models=model)["mae"], errors["y"])


@pytest.mark.parametrize("scheme", SCHEMES)
def test_other_series_other_models_and_tiles_change_nothing(model, scheme, monkeypatch):
    def forecasts(data, *others):
        found = fc.predict(data, scheme, models=[*others, model], levels=[80])
        return found.select(pl.selectors.starts_with(model.name))

    alone = pl.concat(map(forecasts, panel().partition_by("unique_id")))
    company = [fc.Trend(name="_a"), fc.Drift(4, name="_b"), fc.SES(name="_c")]
    assert_frame_equal(forecasts(panel(), *company), alone, check_exact=True)
    monkeypatch.setattr(traversal, "TILE", 8)
    assert_frame_equal(forecasts(panel()), alone, rel_tol=1e-9)


def test_it_does_not_look_ahead(model):
    y = fc.demo_panel(1, 40)["y"].to_numpy()
    before, after = (
        fc.predict(data, fc.CV(3), models=model, levels=[80])
        .filter(pl.col("cutoff") < 25)
        .drop("y")
        for data in (y, np.r_[y[:25], -1e6 * y[25:]])
    )
    assert_frame_equal(before, after, check_exact=True)


def test_its_forecasts_follow_the_units(model):
    y = fc.demo_panel(1, 40)["y"].to_numpy()
    small, large = (
        fc.predict(y * unit, fc.Future(3), models=model)[model.name] for unit in (1, 1024)
    )
    assert_close(large, small * 1024, rtol=1e-6)


def test_its_intervals_hold_the_forecast_or_are_null(model):
    found = fc.predict(panel(), fc.Future(5), models=model, levels=[80])
    low, mean, high = (found[model.name + end] for end in ("-lo-80", "", "-hi-80"))
    assert mean.null_count() == 0
    if model.has_intervals:
        assert ((low < mean) & (mean < high)).fill_null(False).all()
    else:
        assert low.null_count() == high.null_count() == found.height


def test_awkward_series_get_a_status_and_no_crash(model):
    nan = np.nan
    y = np.array([[1, nan, nan, nan, nan], [1, 2, np.inf, 4, 5], [nan] * 5, [0, 0, 0, 0, 0]])
    statuses = fc.evaluate(y, models=model)["status"].to_list()
    assert statuses[:3] == ["too_short", "non_finite", "too_short"]
    assert fc.describe(y, models=model)["status"][1] == "non_finite"
    assert fc.coefficients(y, models=model).width == 7
