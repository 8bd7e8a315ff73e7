"""ETS against fable, and against its own definition."""

import math

import numpy as np
import polars as pl
import pytest
from fitted_models import (
    Laws,
    ahead,
    avocado,
    cases,
    run,
    sales,
    share_rejected,
    table,
)
from numpy.testing import assert_allclose
from scipy import signal

import fastcv as fc
from fastcv import ETS, FastcvError
from fastcv.jit import helper, kernel
from fastcv.models.ets.forecasts import absorb, forecast, restart
from fastcv.models.ets.model import EtsState
from fastcv.models.ets.recursion import (
    LEAST,
    LEVEL,
    MULTIPLICATIVE,
    SEASONS,
    SLOPE,
    cycle,
    run_filter,
)
from fastcv.models.ets.search import prepare, vary_all
from fastcv.models.ets.summary import summarise
from fastcv.models.likelihood.lanes import lane
from fastcv.models.likelihood.optimiser import broadcast, deviances
from fastcv.models.likelihood.refitting import FITTED, refitter
from fastcv.models.tiles import Tile


class TestLaws(Laws):
    family = ETS
    smoothing = ETS("ANN")

    def is_seasonal(self, spec):
        return not spec.endswith("N)")


@helper
def take_given(model, fit, sample):
    """In place of a search: alpha, beta, gamma, phi, l[0], b[0], then the seasons in time order."""
    prepare(model, sample)
    model.error, model.trend, model.season = (
        model.wanted_error,
        model.wanted_trend,
        model.wanted_season,
    )
    given, point = fit.factor, fit.point
    point[0], point[3] = given[0], given[3]
    point[1] = (given[1] - LEAST) / (given[0] - LEAST)
    point[2] = (given[2] - LEAST) / (1 - LEAST - given[0])
    point[LEVEL], point[SLOPE] = (given[4] - sample.centre) / sample.scale, given[5] / sample.scale
    for i in range(cycle(model) - 1):
        factor = model.season == MULTIPLICATIVE
        point[SEASONS + i] = (
            (given[6 + i] - 1) / model.unit if factor else given[6 + i] / sample.scale
        )
    vary_all(model, fit)
    broadcast(fit)
    fit.squares = lane(deviances(fit, run_filter(model, fit, fit.errors))[1], 0)
    restart(model, fit)
    return FITTED


roll_given = refitter(take_given, absorb, forecast, summarise)


@kernel
def ets_as_given(tile: Tile, state: EtsState) -> None:
    roll_given(tile, state)


def as_given(terms):
    names = ["alpha", "beta", "gamma", "phi", "l[0]", "b[0]", "s[-3]", "s[-2]", "s[-1]", "s[0]"]
    return {"kernel": ets_as_given, "given": [terms.get(name, 0.0) for name in names]}


def fable_case(row):
    model = ETS(row["spec"][4:-1].replace(",", ""), 4)
    return model, table("data", row["unique_id"])["y"].to_numpy()


@pytest.mark.parametrize("row", cases("ets_glance"))
def test_the_filter_gives_fables_numbers_at_fables_parameters(row):
    (model, y), keys = fable_case(row), (row["unique_id"], row["model"])
    terms = dict(table("ets_coefficients", *keys)["term", "estimate"].rows())
    fit = run(model, y, **as_given(terms))
    assert fit.spec == row["spec"]
    assert fit.terms == pytest.approx(terms, rel=1e-9)
    assert_allclose(fit.mean[:, 0], table("ets_fitted", *keys)["fitted"], rtol=1e-10)
    assert fit.sigma2 == pytest.approx(row["sigma2"], rel=1e-9)
    to_log_lik, to_aic = model.fable_offsets(fit.n)
    assert fit.log_lik + to_log_lik == pytest.approx(row["log_lik"], abs=1e-8)
    assert 2 * (fit.count - fit.log_lik) + to_aic == pytest.approx(row["AIC"], abs=1e-8)

    mean, variance = ahead(model, y, 8, **as_given(terms))
    expected = table("ets_forecasts", *keys)
    # Beyond one cycle of a multiplicative season, fable's mean leaves the recursion.
    # With a season and no trend, its variance takes gamma one step early.
    exact = 4 if model.spec.endswith("M") else 3 if model.spec.endswith("NA") else 8
    assert_allclose(mean[:exact], expected["forecast"][:exact], rtol=1e-10)
    assert_allclose(variance[:exact], expected["variance"][:exact], rtol=1e-8)
    assert_allclose(mean, expected["forecast"], rtol=1e-3)
    assert_allclose(variance, expected["variance"], rtol=1e-2)


@pytest.mark.parametrize("row", cases("ets_glance"))
def test_fits_are_no_worse_than_fables(row):
    model, y = fable_case(row)
    fit = run(model, y)
    assert fit.log_lik + model.fable_offsets(fit.n)[0] > row["log_lik"] - 1e-6
    if row["model"] == "auto":
        fit = run(ETS(period=4), y)
        aicc = 2 * fit.count * fit.n / (fit.n - fit.count - 1) - 2 * fit.log_lik
        assert aicc + model.fable_offsets(fit.n)[1] < row["AICc"] + 1e-6


def test_avocado_prices_give_the_textbooks_table():
    frame = pl.DataFrame({"ds": range(178), "y": avocado()})
    described = fc.describe(frame, models=[fc.Trend(), ETS(), fc.ARIMA()], criteria="fable")
    assert described["spec"][1:].to_list() == ["ETS(M,N,N)", "ARIMA(0,1,1)"]
    assert described["aic"].round(2).to_list() == [-476.14, 203.26, -205.83]


def plain_recursion(spec, terms, y, future_errors):
    """Fitted values for `y`, then one simulated path for each column of `future_errors`."""
    alpha, beta, gamma = (terms.get(name, 0) for name in ("alpha", "beta", "gamma"))
    level, slope, phi = terms["l[0]"], terms.get("b[0]", 0), terms.get("phi", 1)
    seasons = [terms.get(f"s[{lag}]", 0) for lag in (-3, -2, -1, 0)]
    fitted, paths = [], []
    for t in range(len(y) + len(future_errors)):
        base, season = level + phi * slope, seasons.pop(0)
        expected = base * season if spec[-1] == "M" else base + season
        if t < len(y):
            fitted.append(expected)
            error = 0 if math.isnan(y[t]) else y[t] - expected
        else:
            error = future_errors[t - len(y)] * (expected if spec[0] == "M" else 1)
            paths.append(expected + error)
        by_season, by_base = (season, base) if spec[-1] == "M" else (1, 1)
        level, slope = base + alpha * error / by_season, phi * slope + beta * error / by_season
        seasons.append(season + gamma * error / by_base)
    return fitted, np.array(paths)


@pytest.mark.parametrize("error", "AM")
@pytest.mark.parametrize("trend", ["N", "A", "Ad"])
@pytest.mark.parametrize("season", "NAM")
def test_every_form_agrees_with_a_simulation(error, trend, season):
    model, y = ETS(error + trend + season, 4), np.r_[sales(10, missing=0.1), 215.0]
    terms = run(model, y).terms
    terms |= {
        name: rate
        for name, rate in [("alpha", 0.4), ("beta", 0.1), ("gamma", 0.3)]
        if name in terms
    }
    fit = run(model, y, **as_given(terms))
    errors = np.random.default_rng(0).normal(0, fit.sigma2**0.5, (10, 100_000))
    fitted, paths = plain_recursion(model.spec, terms, y, errors)
    mean, variance = ahead(model, y, 10, **as_given(terms))
    assert_allclose(fit.mean[:, 0], fitted, rtol=1e-11)
    assert_allclose(mean, plain_recursion(model.spec, terms, y, np.zeros(10))[1], rtol=1e-11)
    assert_allclose(variance, paths.var(axis=1), rtol=0.02)


def test_between_fits_the_filter_keeps_its_parameters():
    model, y = ETS("MAdM", 4, refit=99), sales(11, missing=0.1)
    fitted, _ = plain_recursion("MAdM", run(model, y[:41]).terms, y, [])
    assert_allclose(run(model, y, range(40, 59)).mean[:, 0], fitted[41:], rtol=1e-11)


def test_monthly_data_gets_its_season_at_24_values():
    y = sales(26, 36, 12) + 60 * np.sin(2 * np.pi * np.arange(36) / 12)
    errors = y[24:] - run(ETS(period=12), y, range(22, 35)).mean[1:, 0]
    assert np.abs(errors).mean() < np.abs(y[24:] - y[12:24]).mean()


@pytest.mark.parametrize(
    ("spec", "period", "n", "rates"),
    [
        ("ANN", 1, 100, (0.4, 0, 0)),
        ("AAN", 1, 60, (0.4, 0.1, 0)),
        ("AAA", 4, 120, (0.4, 0.1, 0.2)),
        ("ANA", 4, 100, (0.4, 0, 0.2)),
        ("ANA", 12, 48, (0.3, 0, 0.2)),
        ("ANA", 24, 120, (0.3, 0, 0.05)),
    ],
)
def test_ljung_box_rejects_a_true_model_one_time_in_twenty(spec, period, n, rates):
    alpha, beta, gamma = rates
    lags = np.arange(1, n)
    effects = np.r_[1, alpha + beta * lags + gamma * (lags % period == 0)]
    values = signal.lfilter(effects, 1, np.random.default_rng(27).normal(size=(1000, n)))
    values += 5 * np.sin(2 * np.pi * np.arange(n) / period)
    assert 0.03 < share_rejected(ETS(spec, period), values) < 0.07


def test_ljung_box_rejects_a_wrong_model():
    noise = np.random.default_rng(28).normal(size=(100, 120))
    assert share_rejected(ETS("ANA", 12), signal.lfilter([1], [1, -1, 0.6], noise)) > 0.95


def test_a_zero_ends_a_multiplicative_model():
    y = np.exp(np.random.default_rng(12).normal(0.1, 0.1, 60).cumsum())
    assert run(ETS(), y[:50]).spec.startswith("ETS(M")
    y[52] = 0
    chosen = run(ETS(), y, range(49, 60))
    assert chosen.mean[3, 0] == ahead(ETS(), y[:53], 1)[0][0] and not chosen.failed
    named = run(ETS("MNN"), y, range(49, 60))
    assert list(np.isnan(named.mean[:, 0])) == [False] * 3 + [True] * 8 and named.failed


@pytest.mark.parametrize("model", [ETS(), ETS("AAN"), ETS("MAdM", 4), ETS("ANA", 12)], ids=repr)
def test_shortest_window_is_the_first_length_with_a_forecast(model):
    result = run(model, sales(13), range(60))
    assert np.isnan(result.mean).sum() == model.shortest_window - 1 and not result.failed


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"spec": "AMN"}, r"a trend \(N, A, Ad\)"),
        ({"spec": 3}, "such as 'ANN'"),
        ({"spec": "ANA"}, "period=12"),
        ({"period": 365}, "from 1 to 168"),
        ({"refit": 0}, "refit must be"),
    ],
)
def test_bad_arguments_say_what_is_valid(arguments, message):
    with pytest.raises(FastcvError, match=message):
        ETS(**arguments)


def test_names():
    assert [ETS().name, ETS("MAM", 12, refit=1).name] == ["ets", "ets_MAM_12_refit_1"]
