"""How often the verdict is right, in contests whose truth is known."""

import numpy as np
import polars as pl
import pytest
from support import shared
from verdict_cases import panels, seasonal, shares, sparse_demand, two_models, walks, worsened

import fastcv as fc


def overall(case, **arguments):
    return fc.compare(**case, by=[], **arguments).row(0, named=True)


def decided(case, **arguments):
    found = shares(case, **arguments)
    return found["beats"] + found["loses"]


def test_a_worsened_seasonal_naive_loses_on_m4_hourly():
    hourly = fc.Panel.from_wide(shared("data/m4/hourly_train.csv"), id="V1")
    assert hourly.period == 24
    for scheme in (fc.CV(last=168), fc.CV(48, step=24, last=12)):
        case = worsened(hourly, fc.Naive(24), scheme, 1.5)
        assert shares(case)["beats"] <= 0.02
        assert overall(case)["verdict"] == "loses"


@pytest.mark.parametrize(
    ("period", "freq"), [(12, "1mo"), (4, "1q"), (7, "1d"), (4, None), (7, None), (12, None)]
)
def test_a_worsened_seasonal_naive_loses_in_any_calendar(period, freq):
    case = worsened(seasonal(200, period, freq), fc.Naive(period), fc.CV(last=3 * period), 1.5)
    assert shares(case)["beats"] == 0
    assert overall(case)["verdict"] == "loses"


def test_hindsight_does_not_cost_the_best_possible_forecast_its_skill():
    assert abs(overall(walks(500, fc.Holdout(12)))["skill"]) < 0.02
    worse = overall(walks(500, fc.Holdout(12), ratio=1.1))
    assert worse["skill"] < -0.08 and worse["verdict"] == "loses"


@pytest.mark.parametrize("share", [0.05, 0.2, 0.5])
def test_forecasting_zero_does_not_win_on_sparse_demand(share):
    zero, true_mean = (sparse_demand(500, forecast, share=share) for forecast in (0, 1))
    assert shares(zero)["beats"] <= 0.01 and overall(zero)["skill"] < 0
    assert shares(true_mean)["loses"] <= 0.01 and overall(true_mean)["skill"] > 0


@pytest.mark.parametrize("metric", ["mae", "rmse"])
@pytest.mark.parametrize(("cutoffs", "h"), [(8, 1), (24, 1), (200, 1), (24, 3), (60, 12)])
@pytest.mark.parametrize("errors", [{}, {"lasting": 0.8}, {"tails": 2.5}, {"kept": 0.6}], ids=str)
def test_equally_good_models_are_seldom_called_different(errors, cutoffs, h, metric):
    assert decided(two_models(1000, cutoffs, h, **errors), metric=metric) <= 0.005


@pytest.mark.parametrize("errors", [{}, {"lasting": 0.8}, {"tails": 2.5}], ids=str)
def test_few_verdicts_are_false_where_half_the_series_differ(errors):
    found = fc.compare(**two_models(2000, 48, ratio=np.repeat([1, 0.2], 1000), **errors))
    decided = (found["verdict"] != "unclear").to_numpy()
    assert decided[:1000].sum() <= 0.05 * decided.sum()
    assert decided[1000:].mean() > 0.85


@pytest.mark.parametrize(("cutoffs", "h"), [(2, 1), (3, 1), (12, 3), (24, 1)])
def test_the_interval_covers_where_series_share_shocks(cutoffs, h):
    found = panels(lambda seed: two_models(40, cutoffs, h, shared=0.3, seed=seed), 100)
    assert found["covered"] >= 0.9


def test_the_interval_covers_where_a_few_series_dominate():
    found = panels(lambda seed: two_models(100, 1, 12, ratio=0.8, sizes=2, seed=seed), 100, 0.2)
    assert found["covered"] >= 0.9


@pytest.mark.parametrize(("ratio", "verdict"), [(0.85, "beats"), (1.15, "loses"), (6, "loses")])
def test_a_panel_has_a_verdict_where_no_series_can_be_tested(ratio, verdict):
    case = two_models(400, 12, 3, ratio=ratio)
    assert overall(case)["verdict"] == verdict
    assert fc.compare(**case)["p_value", "verdict"].unique().rows() == [(None, "untested")]


@pytest.mark.parametrize("data", [{"drift": 0.5}, {"shift": 20}, {"tails": 2.5}], ids=str)
def test_trends_jumps_and_heavy_tails_do_not_turn_the_verdict_round(data):
    best, worse = (walks(500, fc.CV(last=24), ratio=ratio, **data) for ratio in (1, 1.2))
    assert shares(best)["loses"] <= 0.005 and overall(best)["verdict"] != "loses"
    assert shares(worse)["beats"] <= 0.005 and overall(worse)["verdict"] == "loses"


def test_new_products_do_not_favour_a_poor_model():
    data = seasonal(300, 12, "1mo", cycles=4).with_columns(age=pl.int_range(pl.len()) % 48)
    launched = data.filter(pl.col("age") >= pl.col("unique_id") % 44).drop("age")
    case = worsened(launched, "naive", fc.CV(last=12), 1.2)
    assert shares(case)["beats"] == 0
    assert overall(case)["verdict"] == "loses"
