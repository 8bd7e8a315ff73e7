"""What the tests of ETS and ARIMA share: a way to run their kernels, and the laws of both."""

import dataclasses
from concurrent.futures import CancelledError
from types import SimpleNamespace

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from support import DATA, SHARED

import fastcv as fc
from fastcv.jit import call, kernel
from fastcv.models.protocol import Forecaster, Workspace
from fastcv.models.tiles import Series, Tile

PANEL = DATA / "fable" / "panel"
AVOCADO = SHARED / "fable" / "avocado"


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


def run(model, y, cutoffs=None, leads=(1,), *, window=0, kernel=None, given=(), stop=0):
    """Run a model on one series; in sample without `cutoffs`. Results are [cutoff, lead].

    `kernel` takes the place of the family's own, and finds `given` at the start of `fit.factor`.
    """
    y, in_sample = np.array(y, float), cutoffs is None
    cutoffs = np.array(range(-1, len(y) - 1) if in_sample else cutoffs, np.int64)
    workspace = Workspace(
        span=len(y), longest=len(y), cutoffs=len(cutoffs), leads=len(leads),
        furthest_lead=max(leads), window=window, in_sample=in_sample, intervals=True,
        estimates_for=int(in_sample), stop=np.array([stop], np.uint8),
    )  # fmt: skip
    series = Series(
        serial=1, y=y, length=len(y), cutoff_count=len(cutoffs), listed_cutoffs=cutoffs,
        leads=np.array(leads, np.int64), lead_count=len(leads),
    )  # fmt: skip
    forecaster = model.forecaster(workspace)
    state, forecast = forecaster.predict.state, forecaster.forecast
    state.fit.factor[: len(given)] = given
    predict = kernel.bound(state) if kernel else forecaster.predict
    run_bound(Tile(series=series), Forecaster(predict=predict))
    mean, deviation = (
        rows.reshape(len(leads), -1)[:, : len(cutoffs)]
        for rows in (forecast.mean, forecast.deviation)
    )
    result = SimpleNamespace(mean=mean.T, variance=deviation.T**2, failed=forecast.failed)
    if in_sample:
        found = model.estimates(forecaster)
        terms = {k: v for k, v in model.coefficients(found).items() if not np.isnan(v.estimate[0])}
        result.terms = {name: estimate[0] for name, (estimate, _) in terms.items()}
        result.errors = {name: error[0] for name, (_, error) in terms.items() if error is not None}
        result.spec = model.specs(found)[0]
        result.count, result.sigma2 = found.parameters[0], found.sigma2[0]
        result.n, result.log_lik = log_likelihood(y - mean[0], deviation[0] ** 2)
    return result


@kernel
def run_bound(tile: Tile, forecaster: Forecaster) -> None:
    call(forecaster.predict, tile)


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


def panel_of(values):
    """A frame with a series for each row."""
    ids, times = np.indices(values.shape).reshape(2, -1)
    return pl.DataFrame({"unique_id": ids, "ds": times, "y": values.ravel()})


def share_rejected(model, values):
    """Of the rows, by the Ljung-Box test at 5%."""
    return (fc.describe(panel_of(values), models=model)["ljung_box_p"] < 0.05).mean()


class Laws:
    """What holds for any automatic model."""

    family = None
    smoothing = None  # its form of simple exponential smoothing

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

    def test_a_search_is_fresh_when_history_has_grown_by_a_third(self):
        model, y = self.family(), sales(1, 130)
        rolled = run(model, y, range(69, 130)).mean[:, 0]
        fresh = np.array([ahead(model, y[:n], 1)[0][0] for n in range(70, 131)])
        assert list(np.flatnonzero(rolled == fresh) + 70) == [70, 94, 126]

    def test_a_fit_is_resumed_when_history_has_grown_by_3_percent(self):
        """From 100 values, the parameters hold for two more, and then move to the new peak."""
        model, y = self.smoothing, sales(1, 104, period=1)
        y[100:] += 15
        rolled = run(model, y, range(99, 104)).mean[:, 0]
        held = run(dataclasses.replace(model, refit=9), y, range(99, 104)).mean[:, 0]
        assert list(rolled == held) == [True] * 3 + [False] * 2
        fresh = ahead(model, y[:103], 1)[0][0]
        assert abs(rolled[3] - fresh) < 0.2 * abs(held[3] - fresh)

    @pytest.mark.parametrize("missing", [0.0, 0.1])
    def test_a_season_is_taken_up_as_soon_as_it_is_allowed(self, missing):
        model, y = self.family(period=24), sales(15, 90, 24, missing)
        y += 60 * np.sin(2 * np.pi * np.arange(90) / 24)
        first = next(n for n in range(47, 90) if self.is_seasonal(run(model, y[:n]).spec))
        rolled = run(model, y, [first - 2, first - 1]).mean[:, 0]
        assert rolled[1] == ahead(model, y[:first], 1)[0][0]

    def test_the_default_is_nearly_as_good_as_fitting_at_every_cutoff(self, model):
        random = np.random.default_rng(16)
        growth = random.normal(0.02, 0.04, (30, 70)).cumsum(axis=1)
        season = np.tile(random.normal(0, 0.2, (30, 4)), 18)[:, :70]
        frame = panel_of(np.exp(growth + season + random.normal(0, 0.03, (30, 70))))
        models = [model, self.family(period=4, refit=1)]
        default, every = fc.evaluate(frame, fc.CV(h=4), models=models, by=[])["mae"]
        assert default < 1.03 * every

    @pytest.mark.parametrize("window", [None, 30])
    def test_other_series_change_no_forecast(self, model, window):
        values = np.array([sales(17), sales(18, missing=0.1), 1.01 * sales(17)])
        scheme = fc.CV(init=20, window=window)
        together = fc.predict(panel_of(values), scheme, models=model, threads=1)
        for number, y in enumerate(values):
            alone = fc.predict(panel_of(y[None]), scheme, models=model)
            assert_array_equal(together.filter(unique_id=number)[model.name], alone[model.name])

    def test_a_change_of_scale_starts_a_fresh_search(self, model):
        y = np.r_[sales(19, 100), 1e9 * sales(20, 4)]
        assert run(model, y, [99, 103]).mean[1, 0] == ahead(model, y, 1)[0][0]

    @pytest.mark.parametrize("cutoffs", [None, range(60)], ids=["in sample", "rolling"])
    def test_a_fit_gives_up_when_nobody_waits(self, model, cutoffs):
        with pytest.raises(CancelledError):
            run(model, sales(0), cutoffs, stop=1)

    @pytest.mark.parametrize("refit", [1, 4])
    def test_refit_counts_cutoffs(self, model, refit):
        y, cutoffs = sales(2), np.arange(30, 60, 3)
        rolled = run(dataclasses.replace(model, refit=refit), y, cutoffs).mean[:, 0]
        fresh = np.array([ahead(model, y[: cutoff + 1], 1)[0][0] for cutoff in cutoffs])
        assert list(np.flatnonzero(rolled == fresh)) == list(range(0, 10, refit))

    def test_a_window_holds_all_that_a_forecast_reads(self, model):
        y = sales(3, missing=0.15)
        slid = run(model, y, range(60), window=24).mean[24:, 0]  # it grows at first
        for cutoff, mean in zip(range(24, 60), slid, strict=True):
            inside = y[cutoff - 23 : cutoff + 1]
            assert mean == ahead(model, inside[np.argmax(~np.isnan(inside)) :], 1)[0][0]

    def test_an_empty_window_has_no_forecast(self, model):
        result = run(model, np.r_[sales(0, 10), [np.nan] * 12, sales(1, 5)], range(27), window=6)
        assert list(np.flatnonzero(~np.isnan(result.mean))) == [*range(2, 13), 24, 25, 26]
        assert not result.failed

    def test_a_missing_cutoff_is_a_longer_lead(self, model):
        y = np.r_[sales(4), np.nan, np.nan]
        result = run(model, y, [59, 61], range(1, 9))
        assert_allclose(result.mean[1, :6], result.mean[0, 2:], rtol=1e-10)
        assert_allclose(result.variance[1, :6], result.variance[0, 2:], rtol=1e-8)

    def test_leads_need_not_be_consecutive(self, model):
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
