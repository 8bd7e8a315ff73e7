"""Groups, sums and verdicts.

On a ready `Panel` of 10M daily rows.
"""

import numpy as np
import polars as pl
import pytest
from panels import LENGTH, ROWS, SERIES, dense, main_panel

import fastcv as fc

CATEGORY, REVENUE = np.arange(SERIES) * 7 % 40, np.random.default_rng(0).gamma(1, 9, SERIES)
PLAIN = ["mean", "naive", "drift", "trend", "ses", "croston:sba=true"]
WITHOUT_M4 = [*PLAIN, *(f"{name}:period=7" for name in PLAIN[:4])]


@pytest.fixture(scope="module")
def panel():
    keys = main_panel()["unique_id"].gather_every(LENGTH)
    names = pl.Series([f"category {number:02}" for number in range(40)]).gather(CATEGORY)
    products = pl.DataFrame({"unique_id": keys, "category": names, "revenue": REVENUE})
    return fc.Panel(main_panel(), attributes=products)


def naive_errors(values=None):
    return np.abs(np.diff(dense(main_panel()) if values is None else values))[:, 2:]


def timed(bench, name, job):
    return bench.time(name, job, ROWS, rounds=15)


def check_naive(result, expected):
    np.testing.assert_allclose(result.filter(model="naive")["mae"], expected)


def test_pools(bench, panel):
    own = naive_errors().mean(axis=1)
    _, whole = timed(bench, "by=[]", lambda: fc.evaluate(panel, by=[]))
    result, time = timed(bench, "by", lambda: fc.evaluate(panel, by="category"))
    check_naive(result, np.bincount(CATEGORY, own) / np.bincount(CATEGORY))
    bench.within("`by` an attribute", "`by=[]`", time, whole, 1.3)
    result, time = timed(bench, "weigh", lambda: fc.evaluate(panel, by=[], weigh_by="revenue"))
    check_naive(result, np.average(own, weights=REVENUE))
    bench.within("`weigh_by` an attribute", "`by=[]`", time, whole, 1.3)


def test_sums_times_and_profiles(bench, panel):
    values = dense(main_panel())
    _, main = timed(bench, "main", lambda: fc.evaluate(panel))
    result, time = timed(bench, "sum_by", lambda: fc.evaluate(panel, sum_by="category"))
    sums = np.array([values[number == CATEGORY].sum(axis=0) for number in range(40)])
    check_naive(result, naive_errors(sums).mean(axis=1))
    bench.within("`sum_by` an attribute", "the main job", time, main, 1.5)
    result, time = timed(bench, "profile", lambda: fc.profile(panel))
    np.testing.assert_allclose(result["total"], values.sum(axis=1))
    bench.within("`profile`", "the main job", time, main, 1.5)
    result, time = timed(bench, "time", lambda: fc.evaluate(panel, by="time"))
    check_naive(result, naive_errors().mean(axis=0))
    bench.within('`by="time"`', "the main job", time, main, 3)


@pytest.mark.parametrize("by", ["series", [], "category", "h", "cutoff", "time"], ids=str)
def test_compare(bench, panel, by):
    log = fc.predict(panel, fc.CV(), models="ses:alpha=0.5,name=mine").drop("h").rechunk()
    scores, scoring = bench.time("score", lambda: fc.score(panel, log, by=by), ROWS, 5)
    jobs = {"all benchmarks": (None, 10, 5), "without Naive2 and Theta": (WITHOUT_M4, 5, None)}
    for name, (models, limit, aim) in jobs.items():
        verdicts, time = bench.time(
            name, lambda models=models: fc.compare(panel, log, models=models, by=by), ROWS, 3
        )
        np.testing.assert_allclose(verdicts["error"], scores["mae"])
        bench.within(f"`compare(by={by!r})`, {name}", "`score`", time, scoring, limit, aim)
