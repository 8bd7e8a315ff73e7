"""One rule for rounding and ties, which every verb follows."""

import numpy as np
import pytest

import fastcv as fc
from fastcv.metrics.ties import best, ranking

NAN = np.nan


def test_the_earliest_of_those_that_tie_is_best():
    badness = np.array([[2, 1 + 1e-10, 1], [2, 1 + 1e-8, 1], [NAN, 0, 0], [NAN, NAN, NAN]])
    assert best(badness).tolist() == [1, 2, 1, -1]
    assert ranking(badness).tolist() == [[1, 2, 0], [2, 1, 0], [1, 2, 0], [0, 1, 2]]


@pytest.mark.parametrize("models", [["trend", "drift"], ["drift", "trend"]])
@pytest.mark.parametrize("scheme", [fc.CV(), fc.CV(4), fc.Holdout(3)])
def test_on_an_exact_line_all_verbs_agree(models, scheme):
    y = 7.3 + 0.1 * np.arange(60)
    assert fc.evaluate(y, scheme, models=models)["mae"].to_list() == [0, 0]
    assert fc.select(y, scheme, models=models)["model", "margin"].row(0) == (models[0], 0)
    assert fc.leaderboard(y, scheme=scheme, models=models)["model"].to_list()[:2] == models
    mine = fc.predict(y, scheme, models=models[1]).rename({models[1]: "mine"})
    found = fc.compare(y, mine, models=models).row(0, named=True)
    assert (found["benchmark"], found["error"], found["benchmark_error"]) == (models[0], 0, 0)


@pytest.mark.parametrize("level", [0, 1e6, 1e12])
def test_small_real_errors_are_not_forgiven(level):
    y = level + np.arange(40) % 2 / 64
    assert fc.evaluate(y, models="naive")["mae"][0] == 1 / 64


@pytest.mark.parametrize("per", ["series", "window"])
def test_squares_that_overflow_give_null_and_not_zero(per):
    y = 1e160 * (1 + np.arange(30) % 3)
    found = fc.evaluate(y, models="naive", scale=fc.Scale(per=per)).row(0, named=True)
    assert found["rmsse"] is None and found["mase"] == pytest.approx(1, rel=0.1)
