"""The verdict: R's Diebold-Mariano test, and how often chance alone earns one."""

import numpy as np
import polars as pl
import pytest
from scipy.stats import false_discovery_control
from support import assert_close, shared, table

import fastcv as fc
from fastcv.api.compare import overall_skill
from fastcv.metrics import metric_named


@pytest.mark.parametrize("h", [1, 4])
@pytest.mark.parametrize(("metric", "power"), [("mae", 1), ("rmse", 2)])
def test_p_values_are_those_of_r(h, metric, power):
    prices = table(shared("fable/avocado/CaliforniaAvocado.csv"))["average_price"][:178]
    tests = table(shared("fable/dm/dm_test.csv")).filter(
        h=h, power=power, varestimator="acf", alternative="two.sided"
    )
    assert tests.height
    for test in tests.iter_rows(named=True):
        forecasts = fc.predict(prices, fc.CV(gap=h - 1), models=test["model_1"])
        found = fc.compare(prices, forecasts, models=test["model_2"], metric=metric)
        assert found["n"][0] == test["n"]
        assert_close(found["p_value"], [test["p_value"]])


def test_benchmarks_run_on_exactly_the_users_rows():
    data = fc.demo_panel(9, 60)
    everyone = fc.predict(data, fc.CV(5)).sample(fraction=0.2, seed=0)
    mine = everyone.select("unique_id", "cutoff", "ds", mine=pl.col("y") + 5)
    best = fc.score(data, everyone).sort("unique_id", "mae").gather_every(4)
    found = fc.compare(data, mine)
    assert found["benchmark", "n"].rows() == best["model", "n"].rows()
    assert_close(found["skill"], 1 - 5 / best["mae"])


def contest(series, cutoffs, h, edge=0.0, seed=0):
    """Naive on random walks, against a rival that is equally good but for `edge`.

    Each step is a + b. The rival knows the a of every step ahead, and adds noise c of equal size.
    """
    rng = np.random.default_rng(seed)
    a, b, c = rng.normal(size=(3, series, cutoffs + h + 2)).cumsum(axis=2)
    panel = fc.Panel(a + b)
    rows = fc.predict(panel, fc.CV(h, last=cutoffs), models="naive")
    ids, cutoff, target = (rows[name].to_numpy() for name in ("unique_id", "cutoff", "ds"))
    guess = a + (1 - np.reshape(edge, (-1, 1))) * c
    rival = rows["naive"] + guess[ids, target] - guess[ids, cutoff]
    return fc.compare(panel, rows.select("unique_id", "cutoff", "ds", rival=rival), models="naive")


@pytest.mark.parametrize(("h", "cutoffs"), [(1, 8), (1, 20), (1, 200), (12, 60), (12, 200)])
def test_equally_good_models_are_seldom_called_different(h, cutoffs):
    found = contest(1000, cutoffs, h)
    assert found["p_value"].null_count() == 0
    assert h > 1 or (found["p_value"] < 0.05).mean() < 0.07
    assert set(found["verdict"]) == {"unclear"}


@pytest.mark.parametrize(("h", "cutoffs"), [(1, 1), (1, 7), (12, 20)])
def test_too_few_cutoffs_is_unclear(h, cutoffs):
    found = contest(50, cutoffs, h, edge=1.0)
    assert set(found["verdict"]) == {"unclear"} and found["p_value"].null_count() == 50


def test_real_differences_are_found_at_the_false_discovery_rate():
    edge = np.repeat([1.0, 0.0, -1.0], 200)
    found = contest(600, 200, 1, edge)
    decided = (found["verdict"] != "unclear").to_numpy()
    assert (decided == (false_discovery_control(found["p_value"].to_numpy()) <= 0.05)).all()
    assert (found["verdict"][:200] == "beats").mean() > 0.95
    assert (found["verdict"][400:] == "loses").mean() > 0.95
    assert decided[200:400].sum() / decided.sum() < 0.05


def test_real_differences_are_found_where_horizons_overlap():
    verdicts = contest(400, 400, 12, np.repeat([-1.0, 0.0], 200))["verdict"]
    assert (verdicts[:200] == "loses").mean() > 0.8
    assert (verdicts[200:] != "unclear").sum() < 0.05 * (verdicts != "unclear").sum()


def test_the_same_forecasts_are_a_draw():
    data = fc.demo_panel().with_columns(pl.col("y") + 1e6)
    found = fc.compare(data, fc.predict(data, fc.CV(), models="trend"), models="trend")
    assert found["p_value", "verdict"].unique().rows() == [(1, "unclear")]


@pytest.mark.parametrize("metric", ["mae", "rmse", "wape", "mape", "mase"])
def test_the_skill_over_the_panel_pools_as_the_measure_does(metric):
    data = fc.demo_panel().with_columns(pl.col("y") * (pl.col("y") > 230))
    log = fc.predict(data, fc.CV(), models="ses")
    verdicts = fc.compare(data, log, models="naive", metric=metric, weights=True)
    board = fc.leaderboard(data, log, models="naive", metric=metric)
    assert_close(
        [overall_skill(verdicts, metric_named(metric))["ses"]], board.filter(model="ses")["skill"]
    )
