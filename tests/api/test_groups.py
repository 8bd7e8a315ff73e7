"""Attributes, `by="time"`, `since` and `until`, and `weigh_by`, against Polars on the forecasts."""

from datetime import date, datetime

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from support import assert_close, many, one
from verdict_cases import panels, two_models

import fastcv as fc

MODELS = ["naive", "mean"]
SCHEMES = [
    fc.CV(),
    fc.CV(4),
    fc.CV(3, step=5, gap=1),
    fc.CV(2, cutoffs=["2021-03-01", "2021-03-08", "2021-06-07"]),
    fc.CV(3, total=True),
    fc.Holdout(6),
    fc.InSample(),
]


def ragged_sales():
    rng = np.random.default_rng(0)
    weeks = pl.date_range(date(2021, 1, 4), date(2021, 10, 4), "1w", eager=True)
    frames = []
    for store in "ab":
        for sku in range(5):
            own = weeks[int(rng.integers(0, 8)) : len(weeks) - int(rng.integers(0, 3))]
            y = pl.Series(rng.poisson(5 * (sku + 1), len(own)), dtype=pl.Float64)
            y = y.scatter([9], None) if sku == 1 else y
            frames.append(pl.DataFrame({"store": store, "sku": sku, "ds": own, "y": y}))
    return pl.concat(frames)


SALES, IDS = ragged_sales(), ["store", "sku"]
PRODUCTS = pl.DataFrame(
    {"sku": [0, 1, 2, 3, 9], "category": ["tea", "tea", "rye", None, "x"], "price": [1, 2, 0, 5, 7]}
)
PANEL = fc.Panel(SALES, id=IDS, attributes=PRODUCTS)


def errors(scheme):
    """Naive's, a row each, where both models have a forecast."""
    rows = fc.predict(PANEL, scheme, models=MODELS)
    rows = rows.drop_nulls(["y", "naive"] if scheme == fc.InSample() else ["y", *MODELS])
    rows = rows.join(PRODUCTS.cast({"sku": pl.Int32}), on="sku", how="left")
    return rows.with_columns(error=pl.col("y") - pl.col("naive"), panel=0)


def columns_of(by):
    keys = [name for key in by for name in {"time": ["ds"], "series": IDS}.get(key, [key])]
    return sorted(keys, key=lambda name: name not in IDS)


def naive_rows(result):
    return result.filter(pl.col("n") > 0, model="naive")


@pytest.mark.parametrize("scheme", SCHEMES, ids=str)
@pytest.mark.parametrize(
    "by",
    [
        ["time"],
        ["category"],
        ["category", "time"],
        ["category", "store"],
        ["series", "time"],
        ["series", "category"],
        ["time", "h"],
        ["cutoff", "time"],
    ],
    ids=str,
)
def test_groups_of_attributes_and_targets(scheme, by):
    keys = columns_of(by)
    expected = errors(scheme).group_by(keys).agg(
        n=pl.len(), n_series=pl.struct(IDS).n_unique(), mae=pl.col("error").abs().mean()
    )  # fmt: skip
    expected = expected.sort(keys, nulls_last=True)
    found = naive_rows(fc.evaluate(PANEL, scheme, models=MODELS, by=by, metrics="mae"))
    counts = [name for name in ("n", "n_series") if name in found]
    assert found.select(*keys, *counts).rows() == expected.select(*keys, *counts).rows()
    assert_close(found["mae"], expected["mae"])


@pytest.mark.parametrize("by", [["time"], ["category", "time"], ["series", "time"], ["category"]])
def test_the_other_verbs_take_the_same_groups(by):
    log = fc.predict(PANEL, fc.CV(3), models=MODELS).sample(fraction=0.7, seed=0)
    scores, keys = fc.score(PANEL, log, by=by, metrics="mae"), columns_of(by)
    mine = log.drop("mean").rename({"naive": "mine"})
    verdicts = fc.compare(PANEL, mine, by=by, baseline="mean")
    board = fc.leaderboard(PANEL, mine, by=by, models="mean").filter(model="mine")
    assert verdicts[*keys, "n"].rows() == naive_rows(scores)[*keys, "n"].rows()
    assert_close(verdicts["error"], scores.filter(model="naive")["mae"])
    assert_close(verdicts["benchmark_error"], scores.filter(model="mean")["mae"])
    shared = [*keys, "skill", "skill_lo", "skill_hi"]
    assert_frame_equal(board[shared], verdicts[shared])


@pytest.mark.parametrize("by", [["time"], ["cutoff"], ["cutoff", "h"], ["series", "time"]])
def test_missing_forecasts_are_counted_in_their_own_group(by):
    log = fc.predict(PANEL, fc.CV(3), models=fc.Naive(name="mine"))
    log = log.with_columns(mine=pl.when(pl.int_range(pl.len()) % 7 > 0).then("mine"))
    keys = columns_of(by)
    expected = log.group_by(keys).agg(pl.col("mine").null_count()).filter(pl.col("mine") > 0)
    found = fc.compare(PANEL, log, by=by).filter(pl.col("n_missing") > 0)
    assert found[*keys, "n_missing"].rows() == expected.sort(keys).rows()


@pytest.mark.parametrize("scheme", SCHEMES, ids=str)
def test_only_the_targets_between_the_dates_count(scheme):
    dates = {"since": "2021-03-15", "until": date(2021, 9, 15)}
    inside = pl.col("ds").is_between(date(2021, 3, 15), date(2021, 9, 15))
    expected = errors(scheme).filter(inside).group_by(IDS)
    expected = expected.agg(n=pl.len(), mae=pl.col("error").abs().mean()).sort(IDS)
    found = naive_rows(fc.evaluate(PANEL, scheme, models=MODELS, **dates))
    assert found[*IDS, "n"].rows() == expected[*IDS, "n"].rows()
    assert_close(found["mae"], expected["mae"])
    assert_frame_equal(fc.predict(PANEL, scheme, **dates), fc.predict(PANEL, scheme).filter(inside))


def test_dates_cut_a_table_as_a_filter_would():
    log = fc.predict(PANEL, fc.CV(3), models=fc.SES(name="mine"))
    log = log.with_columns(mine=pl.when(pl.col("ds").dt.month() > 2).then("mine"))
    later = log.filter(pl.col("ds") >= date(2021, 6, 1))
    for verb in (fc.score, fc.compare, fc.leaderboard):
        assert_frame_equal(verb(PANEL, log, since="2021-06-01"), verb(PANEL, later))
    assert fc.select(PANEL, since="2021-09-01")["n"].max() == 5


def test_a_day_or_a_month_is_included_whole():
    hours = pl.datetime_range(datetime(2024, 1, 30), datetime(2024, 2, 3), "1h", eager=True)
    data = one(*range(len(hours)), ds=hours)

    def count(**dates):
        return fc.evaluate(data, models="naive", **dates)["n"].item()

    assert count(since="2024-01-31", until="2024-01-31") == 24
    assert count(since="2024-01-31", until="2024-01") == 24
    assert count(since="2024-01-31", until=datetime(2024, 1, 31, 5)) == 6
    with pytest.raises(fc.FastcvError, match="is after until"):
        count(since="2024-02-01", until="2024-01-31")
    with pytest.warns(fc.FastcvWarning, match="^1 series with no period in those dates"):
        assert count(since="2025-01-01") == 0


@pytest.mark.parametrize("weight", ["price", "volume"])
@pytest.mark.parametrize("by", [[], ["store"], ["h"], ["time"], ["cutoff"]], ids=str)
def test_a_weighted_metric_is_the_weighted_mean_of_the_series_own(by, weight):
    scheme, keys, metrics = fc.CV(3), columns_of(by) or ["panel"], ["mae", "rmse", "rmsse", "bias"]
    own = fc.evaluate(PANEL, scheme, models=MODELS, by=["series", *by], metrics=metrics)
    on = list(dict.fromkeys([*IDS, *keys]))
    weights = errors(scheme).group_by(on).agg(pl.first("price"), volume=pl.col("y").abs().sum())
    own = naive_rows(own).with_columns(panel=0).join(weights, on=on)
    means = [
        (pl.col(m) * pl.col(weight)).sum() / pl.col(weight).filter(pl.col(m).is_not_null()).sum()
        for m in metrics
    ]
    expected = own.group_by(keys).agg(means).sort(keys)
    options = {"by": by, "weigh_by": weight}
    found = naive_rows(fc.evaluate(PANEL, scheme, models=MODELS, metrics=metrics, **options))
    log = fc.predict(PANEL, scheme, models=fc.Naive(name="mine"))
    for metric in metrics:
        assert_close(found[metric], expected[metric])
    for metric in ("mae", "rmsse"):
        verdicts = fc.compare(PANEL, log, baseline="mean", metric=metric, **options)
        assert_close(verdicts["error"], expected[metric])
    board = fc.leaderboard(PANEL, log, models="mean", metrics="bias", **options)
    assert_close(board.filter(model="mine")["bias"], expected["bias"])


@pytest.mark.parametrize("metric", ["mae", "rmse"])
def test_a_weighted_skills_interval_covers(metric):
    def case(seed):
        return two_models(30, 24, ratio=0.8, shared=0.3, sizes=0.5, seed=seed)

    found = panels(case, 60, 0.2, metric=metric, weigh_by="volume")
    assert found["covered"] >= 0.9 and found["beats"] > 0.4


def test_series_without_an_attribute_or_a_weight_are_counted():
    with pytest.warns(fc.FastcvWarning, match="4 series without category, in a null group"):
        assert fc.evaluate(PANEL, by="category")["category"][-1] is None
    with pytest.warns(fc.FastcvWarning, match="2 series without a weight"):
        fc.evaluate(PANEL, by=[], weigh_by="price")


@pytest.mark.parametrize("per", ["series", "window"])
def test_a_scale_can_start_at_the_first_sale(per):
    y = [3, 0, 5, 1, 0, 4, 2, 6]
    late, scheme = many(late=[0] * 5 + y, on_time=y), fc.Holdout(2)
    scale = fc.Scale(per=per, start="first_sale")
    found = fc.evaluate(late, scheme, models="naive", scale=scale)
    assert_close(found["rmsse"], [np.sqrt(4 / np.mean(np.diff(y[:6]) ** 2))] * 2)
    assert fc.evaluate(late, scheme, models="naive")["rmsse"].n_unique() == 2


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: fc.evaluate(PANEL, by="brand"), "'category', 'price'.*attributes="),
        (lambda: fc.evaluate(PANEL, weigh_by="price"), "by= keeps each apart"),
        (lambda: fc.evaluate(PANEL, by=[], weigh_by="cost"), "'volume', 'category', 'price'"),
        (lambda: fc.evaluate(PANEL, by=[], weigh_by="category"), "cannot be read as a number"),
        (lambda: fc.select(PANEL, metric="aic", since="2021-05-01"), "Leave out since"),
    ],
)
def test_groups_that_cannot_be_are_explained(call, message):
    with pytest.raises(fc.FastcvError, match=message):
        call()


def test_negative_weights_are_refused():
    panel = fc.Panel(SALES, id=IDS, attributes=PRODUCTS.with_columns(-pl.col("price")))
    with pytest.raises(fc.FastcvError, match="not negative"):
        fc.evaluate(panel, by=[], weigh_by="price")
