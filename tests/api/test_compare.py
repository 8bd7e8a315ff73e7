"""What `compare` and `leaderboard` measure: which rows, against whom, by what, in which groups."""

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from scipy import fft, stats
from support import assert_close, many, one, row
from verdict_cases import KEYS, seasonal, two_models

import fastcv as fc

FOUR = ["mean", "naive", "drift", "trend"]
SALES = fc.demo_panel(12, 60).with_columns(store=pl.col("unique_id").str.slice(-1) < "5")
STORES = fc.Panel(SALES, id=["store", "unique_id"])
GROUPINGS = [[], ["series"], ["store"], ["h"], ["cutoff"], ["store", "h"], ["series", "h"]]
GROUPINGS += [["series", "cutoff"], ["cutoff", "h"], ["store", "cutoff"]]


def names(data):
    return [model.name for model in fc.benchmarks(data)]


@pytest.mark.parametrize("by", GROUPINGS, ids=str)
@pytest.mark.parametrize("metric", ["mae", "rmse", "mase", "wape"])
@pytest.mark.parametrize("kept", [1.0, 0.3])
def test_each_groups_benchmark_is_the_best_on_exactly_the_users_rows(by, metric, kept):
    everyone = fc.predict(STORES, fc.CV(3), models=[*FOUR, fc.SES(name="mine")])
    everyone = everyone.sample(fraction=kept, seed=0)
    scores = fc.score(STORES, everyone, by=by, metrics=metric).filter(pl.col("n") > 0)
    keys = scores.columns[: scores.get_column_index("model")]
    mine, rivals = scores.filter(model="mine"), scores.filter(pl.col("model") != "mine")
    best = rivals.sort(*keys, metric, maintain_order=True).gather_every(4)
    found = fc.compare(STORES, everyone.drop(FOUR), models=FOUR, by=by, metric=metric)
    assert found.select(*keys, "n").rows() == best.select(*keys, "n").rows()
    assert_close(found["benchmark_error"], best[metric])
    assert_close(found["skill"], 1 - mine[metric] / best[metric].replace(0, None))
    assert ("n_series" in found.columns) == ("series" not in by)


def test_the_p_value_of_a_series_is_that_of_the_manual():
    case = two_models(40, 48, ratio=0.7, lasting=0.5)
    log = case["forecasts"].sort(KEYS)
    actual = case["data"][log["unique_id"], log["ds"]]
    a, b = (np.abs(log[name].to_numpy() - actual).reshape(40, 48) for name in ("mine", "rival"))
    shares = a / a.sum(axis=1, keepdims=True) - b / b.sum(axis=1, keepdims=True)
    terms = 48 * fft.dct(shares, norm="ortho")[:, 1:] ** 2
    slow, every = terms[:, :5].mean(axis=1), terms[:, :15].mean(axis=1)
    deviation, freedom = np.sqrt(np.maximum(slow, every)), 5 + 10 * np.minimum(every / slow, 1) ** 2
    low, high = np.sort([a.sum(axis=1), b.sum(axis=1)], axis=0)
    lean = (1 + deviation) / 2
    t = (high - low) / (lean * high + (1 - lean) * low) / deviation
    found = fc.compare(**case)
    assert_close(found["p_value"], 2 * stats.t.sf(t, freedom))
    assert ((found["skill_lo"] > 0) | (found["skill_hi"] < 0)).equals(found["p_value"] < 0.05)


def test_verdicts_are_discoveries_at_the_false_discovery_rate():
    found = fc.compare(**two_models(300, 100, ratio=np.repeat([0.7, 1, 1.4], 100)), alpha=0.1)
    decided = stats.false_discovery_control(found["p_value"].to_numpy()) <= 0.1
    ahead = np.where(found["skill"] > 0, "beats", "loses")
    assert found["verdict"].to_list() == np.where(decided, ahead, "unclear").tolist()
    assert 100 < decided.sum() < 220


def test_the_same_forecasts_are_a_draw():
    data = fc.demo_panel().with_columns(pl.col("y") + 1e6)
    found = fc.compare(data, fc.predict(data, fc.CV(), models="trend"), models="trend")
    assert found["skill", "p_value", "verdict"].unique().rows() == [(0, 1, "unclear")]


def test_one_wild_error_proves_nothing():
    data = one(*np.random.default_rng(0).normal(size=60))
    log = fc.predict(data, fc.CV(), models="mean")
    log = log.with_columns(pl.col("mean") + 1e6 * (pl.col("ds") == 30))
    assert fc.compare(data, log)["verdict"].item() == "unclear"


@pytest.mark.parametrize("by", ["series", []], ids=str)
def test_a_benchmark_that_is_nearly_exact_is_plainly_the_better(by):
    prices = np.full((6, 80), 10.0)
    prices[:, 50:] += np.array([[2], [0.1], [0.1], [0.1], [0.1], [0.1]])
    log = fc.predict(prices, fc.CV(), models=fc.Naive(name="mine"))
    log = log.with_columns(pl.col("mine") + np.random.default_rng(0).normal(size=log.height))
    found = fc.compare(prices, log, by=by)
    assert set(found["verdict"]) == {"loses"} and (found["skill_hi"] <= 0).all()


def test_the_default_benchmarks_follow_the_season():
    assert names(np.random.default_rng(0).normal(size=(50, 90)))[:6] == [
        *FOUR, "ses", "croston_sba"
    ]  # fmt: skip
    assert {f"{name}_12" for name in FOUR} < set(names(seasonal(3, 12, "1mo")))
    scored = fc.evaluate(SALES, models="benchmarks", by=[])["model"].to_list()
    assert scored == names(SALES)


def test_a_benchmark_never_costs_the_user_a_row():
    data = seasonal(4, 12, "1mo").with_columns(age=pl.int_range(pl.len()).over("unique_id"))
    new_products = data.filter(pl.col("age") >= 120 - 6 * (pl.col("unique_id") + 1)).drop("age")
    log = fc.predict(new_products, fc.CV(init=1), models=fc.Naive(name="mine"))
    assert fc.compare(new_products, log)["n"].to_list() == [5, 11, 17, 23]
    assert set(fc.leaderboard(new_products, log)["n"]) == {56}


def test_a_benchmark_without_a_full_cycle_stands_in_with_its_plain_form():
    data = one(1, 5, 2, 8, 3, 9, 4)
    log = pl.DataFrame({"ds": [3, 4, 6, 7], "cutoff": [2, 3, 5, 6], "mine": 0.0})
    found = fc.compare(data, log, models=fc.Naive(4))
    assert found["n", "benchmark_error"].row(0) == (4, (3 + 6 + 4 + 2) / 4)


def test_sparse_demand_is_judged_by_squared_error():
    dense, sparse = [3, 4, 0, 5, 2, 4, 3, 1, 6], [3, 0, 0, 5, 2, 0, 3, 1, 6]
    for others, pooled in [(9, "rmse"), (10, "mae")]:
        data = many(**{f"dense_{k}": dense for k in range(others)}, sparse=sparse)
        log = fc.predict(data, fc.CV(), models=fc.Mean(name="mine"))
        each = ["mae"] * others + ["rmse"]
        assert fc.compare(data, log)["metric"].to_list() == each
        assert fc.select(data)["metric"].to_list() == each
        assert fc.compare(data, log, by=[])["metric"].item() == pooled
        assert set(fc.leaderboard(data, log)["metric"]) == {pooled}
    scores = fc.score(data, log)
    assert_close(fc.compare(data, log)["error"][-2:], [scores["mae"][-2], scores["rmse"][-1]])
    assert set(fc.compare(data, log, metric="mae")["metric"]) == {"mae"}


def test_the_baseline_is_built_in_or_a_column_of_the_table():
    log = fc.predict(SALES, fc.CV(), models=[fc.SES(name="new"), fc.Drift(name="old")])
    column = fc.compare(SALES, log, baseline="old")
    built_in = fc.compare(SALES, log.drop("old"), baseline="drift")
    assert set(column["benchmark"]) == {"old"}
    assert_frame_equal(column.drop("benchmark"), built_in.drop("benchmark"))
    board = fc.leaderboard(SALES, log, baseline="old")
    assert_close(board["skill"], 1 - board["mae"] / row(board, model="old")["mae"])
    with pytest.raises(fc.FastcvError, match="one of your own: new, old"):
        fc.compare(SALES, log, baseline="older")


def test_missing_forecasts_are_counted_and_cost_only_their_own_model_in_compare():
    data = one(1, 2, 3, 4, 5, 6)
    log = pl.DataFrame({"ds": [4, 5, 6], "cutoff": 3, "a": [4.0, np.inf, 6.0], "b": [5, 50, 7]})
    found = fc.compare(data, log, models="naive")
    assert found["n", "n_missing", "benchmark_error"].rows() == [(2, 1, 2), (3, 0, 2)]
    with pytest.warns(fc.FastcvWarning, match="1 forecast left out, in rows that another model"):
        assert fc.score(data, log)["n", "mae"].rows() == [(2, 0), (2, 1)]
    assert fc.score(data, log, rows="own")["n"].to_list() == [2, 3]


def test_a_sparse_column_leaves_all_the_rows_that_it_shares():
    log = fc.predict(SALES, fc.CV(3), models=["naive", "drift", "ses"])
    log = log.with_columns(ses=pl.when(pl.int_range(pl.len()) % 5 == 0).then("ses"))
    shared = log["ses"].count()
    assert fc.score(SALES, log, by=[])["n", "n_series"].rows() == [(shared, 12)] * 3
    assert set(fc.leaderboard(SALES, log)["n"]) == {shared}
    assert fc.compare(SALES, log, by=[])["n"].to_list() == [log.height, log.height, shared]
    own = fc.leaderboard(SALES, log, rows="own")
    assert [row(own, model=name)["n"] for name in ("naive", "ses")] == [log.height, shared]


def test_a_model_that_gives_way_to_another_is_compared_on_its_own_rows():
    log = fc.predict(SALES, fc.CV(last=20), models=fc.SES(name="forecast"))
    later = pl.col("cutoff").rank("dense") > 5
    log = log.with_columns(model=pl.when(later).then(pl.lit("v2")).otherwise(pl.lit("v1")))
    found = fc.compare(SALES, log, by=[])
    assert found["model", "n", "n_missing"].rows() == [("v1", 60, 0), ("v2", 180, 0)]
    for verb in (fc.score, fc.leaderboard):
        with pytest.raises(fc.FastcvError, match="No row has a forecast from each of v1, v2"):
            verb(SALES, log)
    assert fc.score(SALES, log, by=[], rows="own")["n"].to_list() == [60, 180]


def test_the_forecasts_of_winners_are_compared_on_their_own_rows():
    log = fc.predict(SALES, fc.CV(last=10), winners=fc.select(SALES))
    assert fc.compare(SALES, log, by=[])["n"].sum() == 120


def test_the_leaderboard_pools_as_evaluate_does():
    board = fc.leaderboard(SALES, models=FOUR)
    pooled, winners = fc.evaluate(SALES, by=[]).sort("mae"), fc.select(SALES)["model"].to_list()
    assert_frame_equal(board["model", "n", "mae", "mase"], pooled["model", "n", "mae", "mase"])
    assert board["won"].to_list() == [winners.count(name) / 12 for name in board["model"]]
    assert_close(board["skill"], 1 - board["mae"] / board["mae"][0])


@pytest.mark.parametrize("by", [[], ["store"], ["h"]])
def test_skill_means_the_same_in_compare_and_on_the_leaderboard(by):
    log = fc.predict(STORES, fc.CV(2, last=30), models=fc.SES(0.5, name="mine"))
    columns = [*by, "benchmark", "skill", "skill_lo", "skill_hi"]
    board = fc.leaderboard(STORES, log, by=by).filter(model="mine")
    assert_frame_equal(board[columns], fc.compare(STORES, log, by=by)[columns])
