"""ETS, and the laws that it shares with ARIMA."""

import dataclasses
import math
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import fastcv as fc
from fastcv.errors import FastcvError
from fastcv.kernels.compiler import DONE, helper, kernel
from fastcv.kernels.models.ets.entry import lay_out, summarise
from fastcv.kernels.models.ets.forecasts import absorb, forecast, restart
from fastcv.kernels.models.ets.recursion import (
    LEAST,
    LEVEL,
    MULTIPLICATIVE,
    SEASONS,
    SLOPE,
    Ets,
    cycle,
    run_filter,
)
from fastcv.kernels.models.ets.search import prepare, vary_all
from fastcv.kernels.models.lanes import lane
from fastcv.kernels.models.optimiser import deviances, spread
from fastcv.kernels.models.protocol import PARAMETERS, SIGMA2, Slot, Tile
from fastcv.kernels.models.rolling import FITTED, roller
from fastcv.models.ets import ETS

PANEL = Path(__file__).parents[1] / "data" / "fable" / "panel"
AVOCADO = Path(__file__).parents[3] / "shared" / "fable" / "avocado"


def table(name, unique_id=None, model=None):
    rows = pl.read_csv(PANEL / f"{name}.csv", infer_schema_length=None)
    keys = {"unique_id": unique_id, "model": model}
    return rows.filter(True, **{name: key for name, key in keys.items() if key})


def cases(name):
    return [
        pytest.param(row, id=f"{row['unique_id']}-{row['model']}") for row in table(name).to_dicts()
    ]


def avocado():
    if not AVOCADO.exists():
        pytest.skip("the avocado prices may not be distributed with fastcv")
    return pl.read_csv(AVOCADO / "CaliforniaAvocado.csv")["average_price"].to_numpy()[:178]


def run(model, y, origins=None, steps=(1,), *, window=0, entry=None, given=()):
    """Call a kernel on one series; in sample without `origins`. Results are [origin, step]."""
    y = np.array(y, float)
    in_sample = origins is None
    origins = np.array(range(-1, len(y) - 1) if in_sample else origins, np.int64)
    mean, variance = np.full((2, len(steps), len(origins)), -999.0)
    summary = np.full(model.summary_size, np.nan)
    tile = Tile(
        y=y,
        length=len(y),
        origins=origins,
        count=len(origins),
        steps=np.array(steps, np.int64),
        horizon=len(steps),
        stride=len(origins),
        window=window,
        in_sample=in_sample,
        intervals=1,
    )
    settings = np.array([*model.settings(), *given], float)
    slot = Slot(
        period=model.season, settings=settings, mean=mean, variance=variance, summary=summary
    )
    (entry or model.kernel())(tile, slot)
    result = SimpleNamespace(mean=mean.T, variance=variance.T, failed=slot.memory.failed)
    if in_sample:
        terms = {
            name: term
            for name, term in model.terms(summary[None]).items()
            if not np.isnan(term[0][0])
        }
        result.terms = {name: estimate[0] for name, (estimate, _) in terms.items()}
        result.errors = {name: error[0] for name, (_, error) in terms.items() if error is not None}
        result.spec = model.specs(summary[None])[0]
        result.count, result.sigma2 = summary[PARAMETERS], summary[SIGMA2]
        result.n, result.log_lik = log_likelihood(y - mean[0], variance[0])
    return result


def log_likelihood(errors, variances):
    scored = ~np.isnan(errors)
    errors, variances, n = errors[scored], variances[scored], scored.sum()
    with np.errstate(all="ignore"):
        mean_square = np.sum(errors**2 / variances) / n
        return n, -0.5 * (n * (1 + np.log(2 * np.pi * mean_square)) + np.log(variances).sum())


def ahead(model, y, h, **options):
    result = run(model, y, [len(y) - 1], range(1, h + 1), **options)
    return result.mean[0], result.variance[0]


def sales(seed, n=60, period=4, missing=0.0):
    random = np.random.default_rng(seed)
    season = 8 * np.sin(2 * np.pi * np.arange(n) / period + 1)
    y = 200 + season + random.normal(0.3, 1, n).cumsum() + random.normal(0, 2, n)
    y[1:][random.random(n - 1) < missing] = np.nan
    return y


class Laws:
    """What holds for any automatic model."""

    family = None

    @pytest.fixture
    def model(self):
        return self.family(period=4)

    @pytest.mark.parametrize("seed", range(6))
    @pytest.mark.parametrize("window", [0, 20])
    def test_later_values_change_no_forecast(self, model, seed, window):
        y, cut = sales(seed, missing=0.1 * (seed % 2)), 15 + 7 * seed
        whole = run(model, y, range(60), (1, 2, 7), window=window)
        other = np.r_[y[:cut], np.resize([-1e6, 0, np.nan, 3], 60 - cut)]
        for changed in (y[:cut], other):
            part = run(model, changed, range(len(changed)), (1, 2, 7), window=window)
            assert_array_equal(part.mean[:cut], whole.mean[:cut])
            assert_array_equal(part.variance[:cut], whole.variance[:cut])

    def test_fits_come_when_history_has_grown_by_half(self, model):
        y = sales(1)
        rolled = run(model, y, range(60)).mean[:, 0]
        fresh = np.array([ahead(model, y[:n], 1)[0][0] for n in range(1, 61)])
        assert list(np.flatnonzero(rolled == fresh) + 1) == [3, 5, 8, 12, 18, 27, 41]

    @pytest.mark.parametrize("refit", [1, 4])
    def test_refit_counts_origins(self, model, refit):
        y, origins = sales(2), np.arange(30, 60, 3)
        rolled = run(dataclasses.replace(model, refit=refit), y, origins).mean[:, 0]
        fresh = np.array([ahead(model, y[: origin + 1], 1)[0][0] for origin in origins])
        assert list(np.flatnonzero(rolled == fresh)) == list(range(0, 10, refit))

    def test_a_window_holds_all_that_a_forecast_reads(self, model):
        y = sales(3, missing=0.15)
        slid = run(model, y, range(30, 60), window=24).mean[:, 0]
        for origin, mean in zip(range(30, 60), slid, strict=True):
            inside = y[origin - 23 : origin + 1]
            assert mean == ahead(model, inside[np.argmax(~np.isnan(inside)) :], 1)[0][0]

    def test_an_empty_window_has_no_forecast(self, model):
        result = run(model, np.r_[sales(0, 10), [np.nan] * 12, sales(1, 5)], range(27), window=6)
        assert list(np.flatnonzero(~np.isnan(result.mean))) == [*range(2, 13), 24, 25, 26]
        assert not result.failed

    def test_a_missing_origin_is_a_longer_step(self, model):
        y = np.r_[sales(4), np.nan, np.nan]
        result = run(model, y, [59, 61], range(1, 9))
        assert_allclose(result.mean[1, :6], result.mean[0, 2:], rtol=1e-10)
        assert_allclose(result.variance[1, :6], result.variance[0, 2:], rtol=1e-8)

    def test_steps_need_not_be_consecutive(self, model):
        every, some = (run(model, sales(5), range(20, 60), s) for s in (range(1, 12), (3, 11)))
        assert_array_equal(some.mean, every.mean[:, [2, 10]])
        assert_array_equal(some.variance, every.variance[:, [2, 10]])

    @pytest.mark.parametrize("value", [0.0, 0.1, -7.0, 1e300])
    def test_a_constant_is_forecast_exactly(self, model, value):
        result = run(model, [value] * 30, range(30), (1, 5))
        assert_array_equal(result.mean[2:], value)
        assert_array_equal(result.variance[2:], 0)

    def test_a_constant_that_ends_is_fitted_again(self, model):
        y = np.r_[[5.0] * 42, 9.0]
        assert run(model, y, range(43)).mean[-1, 0] == ahead(model, y, 1)[0][0]

    def test_an_exact_line_and_season_go_on(self, model):
        y = 50 + 0.3 * np.arange(48) + np.tile([4.0, -1, 2, -5], 12)
        assert_allclose(ahead(model, y[:40], 8)[0], y[40:], rtol=1e-7)

    @pytest.mark.parametrize("scale", [1e-150, 1e-9, 1e150])
    def test_units_do_not_matter(self, model, scale):
        mean, variance = ahead(model, sales(6), 6)
        scaled_mean, scaled_variance = ahead(model, sales(6) * scale, 6)
        assert_allclose(scaled_mean / scale, mean, rtol=1e-5)
        assert_allclose(scaled_variance / scale**2, variance, rtol=1e-3)

    def test_a_high_level_costs_no_precision(self, model):
        low, high = (ahead(model, sales(7) + level, 6)[0] - level for level in (1e6, 1e9))
        assert_allclose(high, low, atol=0.01)

    def test_two_values_are_too_few_and_no_failure(self, model):
        for y in ([1.0], [1.0, 2.0], [1.0, np.nan, np.nan, 2.0]):
            for result in (run(model, y), run(model, y, range(len(y)))):
                assert np.isnan(result.mean).all() and np.isnan(result.variance).all()
                assert not result.failed

    def test_values_that_overflow_are_a_failure(self, model):
        result = run(model, [1.7e308, -1.7e308] * 10)
        assert result.failed and np.isnan(result.mean).all() and result.spec is None

    @pytest.mark.parametrize("seed", range(40))
    def test_awkward_series_get_forecasts_of_their_own_size(self, model, seed):
        random = np.random.default_rng(seed)
        n = random.integers(3, 70)
        y = [
            random.poisson(0.3, n) * 1.0,
            random.normal(0, 1, n).cumsum(),
            np.exp(random.normal(0, 3, n)),
            random.standard_cauchy(n),
            100 * 0.7 ** np.arange(n),
        ][seed % 5]
        y[3:][random.random(n - 3) < 0.3 * (seed % 2)] = np.nan
        result = run(model, y, range(2, n), (1, 2))
        assert not result.failed
        assert (np.abs(result.mean) <= 30 * np.nanmax(np.abs(y))).all()
        assert (result.variance >= 0).all() and np.isfinite(result.variance).all()

    @pytest.mark.parametrize(("period", "missing"), [(24, 0.05), (52, 0.0)])
    def test_long_seasons_are_found(self, period, missing):
        y = sales(8, 8 * period, period, missing)
        truth = 8 * np.sin(2 * np.pi * np.arange(period) / period + 1)
        mean, _ = ahead(self.family(period=period), y + 4 * np.tile(truth, 8), period)
        assert np.corrcoef(mean, truth)[0, 1] > 0.95

    def test_intervals_cover_what_they_say(self, model):
        y = sales(9, 1500)
        result = run(model, y, range(100, 1495), (5,))
        inside = np.abs(y[105:] - result.mean[:, 0]) < 1.96 * np.sqrt(result.variance[:, 0])
        assert 0.9 < inside.mean() < 0.99

    def test_the_verbs_report_the_kernels_results(self, model):
        y = sales(14)
        frame = pl.DataFrame({"ds": range(60), "y": y})
        fit, (mean, variance) = run(model, y), ahead(model, y, 3)
        row = fc.describe(frame, models=[model]).row(0, named=True)
        assert (row["spec"], row["n"]) == (fit.spec, fit.n)
        assert row["aic"] == pytest.approx(2 * (fit.count - fit.log_lik))
        assert row["sigma2"] == pytest.approx(fit.sigma2)
        assert dict(fc.coefficients(frame, models=[model])["term", "estimate"].rows()) == fit.terms
        future = fc.predict(frame, fc.Future(3), models=[model], levels=[95])
        assert_allclose(future[model.name], mean)
        assert_allclose(future[f"{model.name}-hi-95"], mean + 1.959963985 * np.sqrt(variance))
        errors = y[3:] - run(model, y, range(2, 59)).mean[:, 0]
        assert fc.evaluate(frame, models=[model])["mae"][0] == pytest.approx(np.abs(errors).mean())


class TestLaws(Laws):
    family = ETS


@helper
def take_given(model, fit, sample, settings):
    """In place of a search: alpha, beta, gamma, phi, l[0], b[0], then the seasons in time order."""
    prepare(model, sample, settings)
    model.error, model.trend, model.season = settings[1], settings[2], settings[3]
    given, point = settings + 4, fit.point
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
    spread(fit)
    fit.squares = lane(deviances(fit, run_filter(model, fit, fit.errors))[1], 0)
    restart(model, fit)
    return FITTED


roll_given = roller(Ets, lay_out, take_given, absorb, forecast, summarise)


@kernel
def ets_as_given(tile: Tile, slot: Slot) -> int:
    roll_given(tile, slot)
    return DONE


def as_given(terms):
    names = ["alpha", "beta", "gamma", "phi", "l[0]", "b[0]", "s[-3]", "s[-2]", "s[-1]", "s[0]"]
    return {"entry": ets_as_given, "given": [terms.get(name, 0.0) for name in names]}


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
    model, y = ETS("MAdM", 4), sales(11, missing=0.1)
    fitted, _ = plain_recursion("MAdM", run(model, y[:41]).terms, y, [])
    assert_allclose(run(model, y, range(40, 59)).mean[:, 0], fitted[41:], rtol=1e-11)


def test_a_zero_ends_a_multiplicative_model():
    y = np.exp(np.random.default_rng(12).normal(0.1, 0.1, 60).cumsum())
    assert run(ETS(), y[:50]).spec.startswith("ETS(M")
    y[52] = 0
    chosen = run(ETS(), y, range(49, 60))
    assert chosen.mean[3, 0] == ahead(ETS(), y[:53], 1)[0][0] and not chosen.failed
    named = run(ETS("MNN"), y, range(49, 60))
    assert list(np.isnan(named.mean[:, 0])) == [False] * 3 + [True] * 8 and named.failed


@pytest.mark.parametrize("model", [ETS(), ETS("AAN"), ETS("MAdM", 4), ETS("ANA", 12)], ids=repr)
def test_fewest_is_the_first_length_with_a_forecast(model):
    result = run(model, sales(13), range(60))
    assert np.isnan(result.mean).sum() == model.fewest - 1 and not result.failed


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
