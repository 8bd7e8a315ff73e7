"""Missing values, absent rows and repeated rows."""

from datetime import date

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from support import many, one, row

import fastcv as fc


def rows(source, **options):
    return fc.Panel(source, **options).to_frame()


@pytest.mark.parametrize(
    "data",
    [
        one(1, 2, 3, None, 5, 7, 8),
        one(1, 2, 3, np.nan, 5, 7, 8),
        one(1, 2, 3, 5, 7, 8, ds=[1, 2, 3, 5, 6, 7]),
        one(1, 2, 3, None, 5, 7, 8).to_pandas(),
    ],
)
def test_a_missing_value(data):
    with pytest.warns(fc.FastcvWarning, match="1 missing period inside") as caught:
        result = fc.evaluate(data)
    assert len(caught) == 1 and caught[0].filename == __file__
    assert row(result, model="naive")["n"] == 3
    assert result["mae"][1:3].to_list() == pytest.approx([5 / 3, 0.4])


def test_missing_ends_are_trimmed():
    assert_frame_equal(
        fc.evaluate(one(None, None, None, 4, 5, 6, 7, None)), fc.evaluate(one(4, 5, 6, 7))
    )


def test_time_runs_on_through_a_gap():
    with pytest.warns(fc.FastcvWarning, match="3 missing periods"):
        result = fc.evaluate(one(1, 2, 3, 7, 8, ds=[1, 2, 3, 7, 8]))
    assert result["mae"][2:].to_list() == pytest.approx([0, 0], abs=1e-14)


def test_absent_rows_as_zero_run_to_the_panels_end(slicing):
    days = [date(2024, 1, day) for day in (1, 3, 5, 7, 8, 10)]
    assert rows(one(1, 2, 3, 4, 5, 6, ds=days), gaps="zero")["y"].to_list() == [
        1,
        0,
        2,
        0,
        3,
        0,
        4,
        5,
        0,
        6,
    ]
    found = rows(many(a=[1, None, 3], b=[1, 1, 1, 1, 1]), gaps="zero")
    assert found.filter(unique_id="a")["y"].to_list() == [1, None, 3, 0, 0]


def test_ignoring_gaps_makes_observations_consecutive():
    data = one(5, 1, None, 3, 2, 4, 4, ds=[90, 1, 8, 17, 4, 41, 41])
    panel = fc.Panel(data, gaps="ignore")
    assert_frame_equal(fc.evaluate(panel), fc.evaluate(one(1, 2, 3, 4, 5)))
    assert fc.predict(panel, fc.CV(cutoffs=[20]))["cutoff", "ds", "naive"].rows() == [(17, 41, 3)]
    assert_frame_equal(fc.score(panel, fc.predict(panel, fc.CV(2))), fc.evaluate(panel, fc.CV(2)))


@pytest.mark.parametrize("gaps", ["missing", "zero", "ignore"])
def test_repeated_rows(gaps, slicing):
    data = one(1, 5, None, 2, 2, 3, ds=[1, 2, 2, 2, 2, 3])
    for rule, merged in {"sum": 9, "mean": 3, "last": 2}.items():
        assert rows(data, duplicates=rule, gaps=gaps)["y"].to_list() == [1, merged, 3]
    with pytest.warns(fc.FastcvWarning, match="1 repeated row counted once"):
        assert rows(data.filter(pl.col("y") != 5), gaps=gaps)["y"].to_list() == [1, 2, 3]
    with pytest.raises(fc.FastcvError, match=r"ds 2 of the series: 2.0 and 5.0.*id=.*duplicates="):
        rows(data, gaps=gaps)


def test_a_late_duplicate_is_named(slicing):
    data = many(**{f"s{k:03}": [1, 2, 3, 4] for k in range(101)})
    with pytest.raises(fc.FastcvError, match="ds 3 of series unique_id='s100'"):
        fc.evaluate(pl.concat([data, data[-2].with_columns(y=9.0)]))


def test_a_bad_series_neither_stops_the_run_nor_vanishes():
    data = many(a=[1, 2, 3, 4, 5], b=[1, 2], c=[1, np.inf, 3, 4, 5], d=[None, None])
    with pytest.warns(
        fc.FastcvWarning, match="1 series left out for an infinite.*2 series too short"
    ):
        result = fc.evaluate(data, models=[fc.Naive()])
    assert result["status"].to_list() == ["ok", "too_short", "non_finite", "too_short"]
    assert result["n", "mae"].rows() == [(2, 1), (0, None), (0, None), (0, None)]
    assert fc.predict(data, fc.Future(1))["naive"].to_list() == [5, 2, None, None]
    for gaps in ("missing", "zero", "ignore"):
        panel = fc.Panel(data, gaps=gaps)
        for result in (
            fc.describe(panel),
            fc.coefficients(panel),
            fc.select(panel),
            fc.select(panel, metric="aic"),
            fc.evaluate(panel, by=["series", "cutoff", "h"]),
        ):
            assert set(result["unique_id"]) == set("abcd")
