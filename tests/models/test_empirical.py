"""Empirical intervals: their coverage, their limits, and the verbs that take them."""

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from support import assert_close

import fastcv as fc
from fastcv.models.empirical import ranks

EMPIRICAL = {"intervals": "empirical"}
SCHEMES = [fc.CV(init=101), fc.CV(3, init=104), fc.CV(4, init=105, total=True)]


def coverage(y, scheme, model, level):
    metric = f"coverage_{level}"
    found = fc.evaluate(y, scheme, models=model, metrics=metric, by=[], **EMPIRICAL)
    return 100 * found[metric].item()


def demand(seed, shape=(400, 160)):
    rng = np.random.default_rng(seed)
    return (rng.random(shape) < 0.25) * (1.0 + rng.poisson(3, shape))


@pytest.mark.parametrize("scheme", SCHEMES)
@pytest.mark.parametrize("level", [80, 95])
def test_coverage_on_skewed_data_is_within_two_points(scheme, level):
    y = np.random.default_rng(1).lognormal(0, 1, (400, 160))
    for model in ("mean", "naive", "ses"):
        assert abs(coverage(y, scheme, model, level) - level) < 2


@pytest.mark.parametrize("scheme", SCHEMES)
@pytest.mark.parametrize("level", [80, 95])
def test_coverage_on_intermittent_counts_is_at_least_the_level(scheme, level):
    for model in (fc.Croston(sba=True), fc.TSB(0.1, 0.1), fc.Naive()):
        assert level <= coverage(demand(2), scheme, model, level) < 100


def test_bounds_are_whole_while_values_are():
    y = np.r_[demand(2, 40), 0.5, demand(2, 9)]
    found = fc.predict(y, fc.CV(init=20), models="croston", levels=80, **EMPIRICAL)
    assert_close(found["croston-hi-80"] % 1 == 0, found["cutoff"] < 40)


@pytest.mark.parametrize("scheme", [*SCHEMES, fc.Future(3), fc.InSample()])
def test_no_bound_is_negative_until_a_value_has_been(scheme):
    y, options = demand(3, (20, 160)), {"models": "naive", "levels": 95, **EMPIRICAL}
    assert fc.predict(y, scheme, **options)["naive-lo-95"].min() == 0
    y[:, 5] = -1
    assert fc.predict(y, scheme, **options)["naive-lo-95"].min() < 0


def test_a_bound_is_null_with_too_few_errors():
    y = np.random.default_rng(4).normal(size=45)
    found = fc.predict(y, fc.CV(init=1), models="naive", levels=[80, 95], **EMPIRICAL)
    for level, errors in {80: 9, 95: 39}.items():
        for side in ("lo", "hi"):
            assert_close(found[f"naive-{side}-{level}"].is_null(), found["cutoff"] < errors)


def test_long_series_take_the_same_order_statistics():
    y = np.random.default_rng(5).integers(-50, 50, 6000).astype(float)
    assert 0.1 * len(y) > ranks.DEEPEST_SORTED
    found = fc.predict(y, fc.CV(step=499, init=20), models="naive", levels=80, **EMPIRICAL)
    for cutoff, *bounds in found["cutoff", "naive-lo-80", "naive-hi-80"].iter_rows():
        errors, depth = np.sort(np.diff(y[: cutoff + 1])), (cutoff + 1) // 10
        assert bounds == [y[cutoff] + errors[depth - 1], y[cutoff] + errors[-depth]]


@pytest.mark.parametrize("model", ["theta:period=4", "ets:spec=ANN", "best"])
def test_point_forecasts_stay_as_they_were(model):
    plain = fc.predict(fc.demo_panel(2, 50), fc.Holdout(4), models=model)
    found = fc.predict(fc.demo_panel(2, 50), fc.Holdout(4), models=model, levels=80, **EMPIRICAL)
    assert_frame_equal(found[plain.columns], plain)
    assert found.null_count().sum_horizontal().item() == 0


def test_select_and_its_winners():
    y, scheme = demand(6, (5, 80)), fc.CV(2, last=20, total=True)
    options = {"models": ["croston", "mean"], **EMPIRICAL}
    winners = fc.select(y, scheme, metric="pinball_90", **options)
    scores = fc.evaluate(y, scheme, metrics="pinball_90", **options)
    assert_close(winners["error"], scores["pinball_90"].to_numpy().reshape(5, 2).min(axis=1))
    plan = fc.predict(y, scheme, winners=winners, levels=80, **options)
    over = pl.col("y") - pl.col("forecast-hi-80")
    loss = 2 * pl.max_horizontal(0.9 * over, -0.1 * over).mean()
    assert_close(
        plan.group_by("unique_id", maintain_order=True).agg(loss=loss)["loss"], winners["error"]
    )


@pytest.mark.parametrize(
    "options", [{"models": "croston", **EMPIRICAL}, {"models": "boxcox(mean)"}]
)
def test_compare_scores_a_benchmarks_own_quantiles(options):
    y, scheme = demand(7, (4, 80)) + 1, fc.CV(last=30)
    mine = fc.predict(y, scheme, models=fc.Naive(name="mine"), levels=80)
    found = fc.compare(y, mine, metric="winkler_80", **options)
    alone = fc.evaluate(y, scheme, metrics="winkler_80", **options)
    assert_close(found["benchmark_error"], alone["winkler_80"])


def test_in_compare_too_few_errors_cost_no_row():
    y = np.random.default_rng(8).normal(size=30)
    mine = fc.predict(y, fc.CV(), models=fc.Mean(name="mine"), levels=95)
    found = fc.compare(y, mine, metric="winkler_95", **EMPIRICAL)
    naive = fc.evaluate(y, models="naive", metrics="winkler_95")
    assert found["n"].item() == mine.height
    assert_close(found["benchmark_error"], naive["winkler_95"])


def test_the_option_is_checked_and_never_ignored():
    y = np.arange(20.0)
    with pytest.raises(fc.FastcvError, match="empirical"):
        fc.predict(y, fc.Future(1), levels=80, intervals="conformal")
    with pytest.raises(fc.FastcvError, match="levels="):
        fc.predict(y, fc.Future(1), **EMPIRICAL)
    with pytest.raises(fc.FastcvError, match="pinball_90"):
        fc.evaluate(y, **EMPIRICAL)
    with pytest.raises(fc.FastcvError, match="pinball_90"):
        fc.select(y, metric="aic", **EMPIRICAL)


def test_quantile_metrics_read_the_empirical_quantiles():
    y = np.random.default_rng(9).lognormal(size=60)
    options = {"scheme": fc.CV(init=20), "models": "mean", **EMPIRICAL}
    rows = fc.predict(y, levels=80, **options)
    medians = [y[:n].mean() + np.sort(errors_of_mean(y[:n]))[-(n // 2)] for n in range(20, 60)]
    found = fc.evaluate(y, metrics=["below_90", "pinball_50"], **options)
    assert_close(found["below_90"], [(rows["y"] <= rows["mean-hi-80"]).mean()])
    assert_close(found["pinball_50"], [abs(y[20:] - np.maximum(medians, 0)).mean()])


def errors_of_mean(y):
    return y[1:] - y.cumsum()[:-1] / np.arange(1, len(y))
