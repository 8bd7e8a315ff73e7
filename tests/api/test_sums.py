"""`sum_by`: what is added up, and what a sum of forecasts is set against."""

import numpy as np
import polars as pl
import pytest
from budgets import SMALL
from grouped_calls import GROUPED
from grouped_calls import PRODUCTS as DEMO_PRODUCTS
from polars.testing import assert_frame_equal
from support import assert_close, many

import fastcv as fc
from fastcv.engine import scheduling

IDS = ["store", "sku"]
PRODUCTS = pl.DataFrame({"sku": range(6), "brand": [*"aabbc", None], "category": [*"xxxxy", None]})


def launches(seed=0):
    """Products that start at different times, and are then sold or not."""
    rng = np.random.default_rng(seed)
    frames = [
        pl.DataFrame({"store": store, "sku": sku, "ds": pl.int_range(start, 40, eager=True)})
        for store in "pq"
        for sku, start in enumerate(rng.integers(0, 20, 6))
    ]
    rows = pl.concat(frames).cast({"sku": int})
    return rows.with_columns(y=rng.poisson(2.0, rows.height).astype(float))


SALES = launches()
PANEL = fc.Panel(SALES, id=IDS, attributes=PRODUCTS)
LABELLED = SALES.join(PRODUCTS, on="sku")


@pytest.fixture(params=["one block", "many"])
def blocks(request, monkeypatch):
    if request.param == "many":
        monkeypatch.setattr(scheduling, "BLOCK", 100)


@pytest.mark.parametrize("level", [[], ["store"], ["brand"], ["store", "category"], IDS], ids=str)
def test_every_verb_runs_on_the_sums(level, blocks):
    named = pl.col(pl.String).fill_null("~none")
    sums = LABELLED.group_by(*level, "ds").agg(pl.sum("y")).with_columns(named)
    by_hand = fc.Panel(sums, id=level)
    for verb in (fc.evaluate, fc.select, fc.describe, fc.coefficients, fc.profile, fc.leaderboard):
        found, expected = verb(PANEL, sum_by=level), verb(by_hand)
        assert_frame_equal(found.with_columns(named), expected.with_columns(named))
    found = fc.predict(PANEL, fc.Future(2), sum_by=level, winners=fc.select(PANEL, sum_by=level))
    assert found["forecast"].count() == 2 * len(by_hand)


def test_sums_can_be_grouped_by_what_their_members_share(blocks):
    found = fc.evaluate(PANEL, sum_by="brand", by="category", models="naive")
    assert found["category", "n_series"].rows() == [("x", 2), ("y", 1), (None, 1)]
    with pytest.raises(fc.FastcvError, match="by cannot be 'brand'"):
        fc.evaluate(PANEL, sum_by="category", by="brand")


def test_a_series_that_is_missing_is_no_fall_in_demand(blocks):
    data = many(old=[1, 2, None, 4, 5, 6], new=[None, 10, 10, 10, 10, 10], ended=[7] * 5)

    def sums(**options):
        rows = fc.predict(fc.Panel(data, **options), fc.InSample(), sum_by=[])
        return rows["y"].to_list()

    with pytest.warns(fc.FastcvWarning, match='2 periods of sums left missing.*gaps="zero"'):
        assert sums() == [8, 19, None, 21, 22]
    data = data.drop_nulls()
    assert sums(gaps="zero") == [8, 19, 17, 21, 22, 16]


@pytest.mark.parametrize("long", [False, True])
@pytest.mark.parametrize("kept", [1.0, 0.6])
def test_summed_forecasts_meet_the_actuals_of_the_same_series(kept, long, blocks):
    log = fc.predict(PANEL, fc.CV(3), models=["naive", "ses"]).sample(fraction=kept, seed=0)
    log = log.filter(pl.col("sku") != 0)
    rows = log.group_by("store", "cutoff", "ds").agg(pl.sum("y", "naive", "ses"))
    error = (pl.col("y") - pl.col("ses")).abs()
    expected = rows.group_by("store").agg(n=pl.len(), wape=100 * error.sum() / pl.sum("y"))
    if long:
        log = log.unpivot(["naive", "ses"], index=[*IDS, "cutoff", "ds"], variable_name="model")
    with pytest.warns(fc.FastcvWarning, match="2 series left out of the sums, having no forecast"):
        found = fc.score(PANEL, log, sum_by="store", metrics="wape").filter(model="ses")
    assert found["n"].to_list() == expected.sort("store")["n"].to_list()
    assert_close(found["wape"], expected.sort("store")["wape"])


def test_a_launch_after_the_cutoff_costs_neither_the_user_nor_the_benchmarks():
    log = fc.predict(PANEL, fc.CV(3, init=1), models=fc.Naive(name="mine"))
    found = fc.compare(PANEL, log, sum_by="store", baseline="naive")
    assert found["skill"].to_list() == [0, 0] and found["n"].min() > 90


def test_benchmarks_are_cut_down_to_the_part_that_was_forecast():
    data = many(a=[10] * 12, b=[30] * 12)
    log = pl.DataFrame({"unique_id": [*"aab"], "ds": [11, 12, 12], "mine": [11, 11, 32]})
    found = fc.compare(data, log, h=1, sum_by=[], by="time", baseline="mean")
    assert found["ds", "error", "benchmark_error"].rows() == [(11, 1, 0), (12, 3, 0)]


def test_models_are_summed_over_the_series_that_they_share():
    data = many(a=[10] * 5, b=[30] * 5)
    log = pl.DataFrame({"unique_id": [*"ab"], "ds": 5, "full": [11, 35], "part": [12, None]})
    with pytest.warns(fc.FastcvWarning, match="1 forecast left out of the sums"):
        assert fc.score(data, log, h=1, sum_by=[], metrics="wape")["wape"].to_list() == [10, 20]


def test_wrmsse_equals_a_slow_twin(blocks):
    """M5's: each level's series weigh as their last periods' revenue, and levels alike."""
    priced = LABELLED.with_columns(revenue=pl.col("y") * (1 + pl.col("sku")))
    recent = priced.filter(pl.col("ds").is_between(32, 35)).group_by(IDS).agg(pl.sum("revenue"))
    panel = fc.Panel(SALES, id=IDS, attributes=[PRODUCTS, recent])
    log = fc.predict(panel, fc.Holdout(4), models="ses")
    rows = priced.join(log.select(*IDS, "ds", "ses"), on=[*IDS, "ds"], how="left")
    for level in ([], ["store"], ["store", "category"], IDS):
        errors, weights = [], []
        for own in rows.with_columns(panel=0).partition_by(["panel", *level]):
            own = own.group_by("ds").agg(pl.sum("y", "ses", "revenue")).sort("ds")
            y, forecast = own["y"].to_numpy(), own["ses"].to_numpy()
            scale = np.mean(np.diff(np.trim_zeros(y[:-4], "f")) ** 2)
            errors.append(np.sqrt(np.mean((y - forecast)[-4:] ** 2) / scale))
            weights.append(own["revenue"][-8:-4].sum())
        options = {"weigh_by": "revenue", "scale": fc.Scale(start="first_sale")}
        found = fc.score(panel, log, metrics="rmsse", sum_by=level, by=[], **options)
        assert_close(found["rmsse"], [np.average(errors, weights=weights)])


def test_sums_that_cannot_be_made_are_explained():
    with pytest.raises(fc.FastcvError, match="'store', 'sku', 'brand', 'category'"):
        fc.evaluate(PANEL, sum_by="region")
    with pytest.raises(fc.FastcvError, match="share no calendar"):
        fc.evaluate(fc.Panel(SALES, id=IDS, gaps="ignore"), sum_by=[])
    bands = fc.predict(PANEL, fc.CV(), models="naive", levels=80)
    with pytest.raises(fc.FastcvError, match="do not add up"):
        fc.score(PANEL, bands, metrics="winkler_80", sum_by=[])
    days = pl.date(2024, 1, 1) + pl.duration(days=7 * pl.col("ds") + 3 * (pl.col("store") == "p"))
    with pytest.raises(fc.FastcvError, match="start on other days"):
        fc.evaluate(fc.Panel(SALES.with_columns(ds=days), id=IDS), sum_by=[])


@pytest.mark.parametrize("name", GROUPED)
def test_a_budget_changes_no_group_or_sum(name, tmp_path):
    sales = fc.demo_panel(60, 40).sample(fraction=0.93, shuffle=True, seed=1)
    sales.with_columns(shelf=pl.col("unique_id").str.tail(1)).write_csv(tmp_path / "sales.csv")
    options = {"gaps": "zero", "attributes": ["shelf", DEMO_PRODUCTS]}
    whole, stored = (fc.Panel(tmp_path / "sales.csv", memory=m, **options) for m in (None, SMALL))
    log = fc.predict(whole, fc.CV(2), models="ses").sample(fraction=0.9, seed=0)
    assert len(stored.block_sizes()) > 1
    assert_frame_equal(GROUPED[name](stored, log), GROUPED[name](whole, log))
