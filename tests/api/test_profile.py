"""`profile`, against the definitions."""

import numpy as np
import polars as pl
from support import assert_close, many
from verdict_cases import seasonal

import fastcv as fc


def test_the_columns_equal_their_definitions():
    rng = np.random.default_rng(0)
    y = rng.gamma(rng.uniform(0.5, 6, (200, 1)), size=(200, 37)).round(1)
    y *= rng.random(y.shape) < rng.uniform(0.3, 1.3, (200, 1))
    y[:, 1:-1][rng.random((200, 35)) < 0.05] = np.nan
    found, sales = fc.profile(y), np.where(y == 0, np.nan, y)
    n, count = np.isfinite(y).sum(axis=1), np.isfinite(sales).sum(axis=1)
    cv2 = np.nanvar(sales, axis=1, ddof=1) / np.nanmean(sales, axis=1) ** 2
    assert " ".join(found.columns[1:]) == (
        "first last n total zero_share adi cv2 pattern abc seasonal ended"
    )
    assert found["n"].to_list() == n.tolist()
    assert_close(found["total"], np.nansum(y, axis=1))
    assert_close(found["zero_share"], 1 - count / n)
    assert_close(found["adi"], n / count)
    assert_close(found["cv2"], cv2)
    patterns = np.array([["smooth", "erratic"], ["intermittent", "lumpy"]])
    assert (found["pattern"] == patterns[1 * (n / count >= 1.32), 1 * (cv2 >= 0.49)]).all()
    assert found["pattern"].n_unique() == 4


def test_classes_end_at_80_and_95_percent_of_the_total():
    def classes(*totals):
        return "".join(fc.profile(np.array(totals, float)[:, None] * [0, 1])["abc"])

    assert classes(50, 30, 15, 4, 1, 0) == "AABCCC"
    assert classes(1, 90, 6, 3) == "CABC"
    assert classes(5, 5, 5, 5, 5, 5) == "AAAAAA"


def test_a_series_has_ended_if_it_stops_early_or_falls_silent():
    data = many(
        a_running=[3] * 30,
        b_stopped=[3] * 28,
        c_silent=[3] * 20 + [0] * 10,
        d_sparse=[1, 0, 0, 0, 0, 0] * 4 + [0] * 6,
        e_off_season=[3] * 8 + [0] * 8 + [3] * 8 + [0] * 6,
        f_never=[0] * 30,
    )
    found = fc.profile(data)
    assert found["ended"].to_list() == [False, True, True, False, False, False]
    assert found["first", "last"].row(1) == (1, 28)
    assert found["pattern", "adi", "abc"].row(5) == (None, None, "C")


def test_few_series_are_called_ended_or_seasonal_by_chance():
    rng = np.random.default_rng(0)
    sparse = 1.0 * (rng.random((2000, 100)) < rng.uniform(0.05, 0.9, (2000, 1)))
    for y in (sparse, rng.normal(size=(2000, 100)), rng.normal(size=(2000, 100)).cumsum(axis=1)):
        found = fc.profile(fc.Panel(y, period=7))
        assert found["ended"].mean() < 0.005 and found["seasonal"].mean() < 0.03
    assert fc.profile(seasonal(100, 12, "1mo", cycles=4))["seasonal"].all()


def test_a_profile_of_some_dates():
    data = many(a=[1, 2, 3, 4, 5], b=[7, 7])
    found = fc.profile(data, since=3, until=4)
    assert found["first", "last", "n", "total"].rows() == [(3, 4, 2, 7), (None, None, 0, 0)]
    assert found.schema["seasonal"] == pl.Boolean
