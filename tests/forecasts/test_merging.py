"""Rows with the same series, cutoff, target and model become one."""

from datetime import date, datetime

import numpy as np
import polars as pl
import pytest
from forecast_tables import HISTORY, LAYOUTS, METRICS, expected
from support import assert_close, many, one

import fastcv as fc

DATA = many(a=[0] * 9, b=[0] * 9)  # so that an error is minus the forecast


@pytest.mark.parametrize(
    "layout", ["statsforecast", "hubverse", "a row a sample", "lists of samples"]
)
def test_equal_rows_count_once(layout):
    table = LAYOUTS[layout][0]
    with pytest.warns(fc.FastcvWarning, match="3 repeated forecast rows counted once"):
        found = fc.score(HISTORY, pl.concat([table, table[[5, 5, 20]]]), metrics=METRICS, by=[])
    assert found.select("model", *METRICS).row(0) == pytest.approx(expected(layout))


@pytest.mark.parametrize("memory", [None, "10kB"])
@pytest.mark.parametrize("rule", ["sum", "mean", "last"])
def test_rules_match_a_group_by(rule, memory):
    rng, keys = np.random.default_rng(2), ["unique_id", "model", "ds", "h"]
    table = pl.DataFrame(
        {
            "unique_id": rng.choice(["a", "b"], 300),
            "model": rng.choice(["x", "y"], 300),
            "ds": rng.integers(4, 10, 300),
            "h": rng.integers(1, 4, 300),
            "forecast": pl.Series(rng.normal(size=300)).scatter(range(0, 300, 9), None),
        }
    )
    merged = table.drop_nulls().group_by(keys).agg(getattr(pl.col("forecast"), rule)())
    options = {"by": ["series", "h"], "rows": "own"}
    ours = fc.score(DATA, fc.Forecasts(table, duplicates=rule), memory=memory, **options)
    theirs = fc.score(DATA, merged, **options)
    assert_close(*(found.sort("unique_id", "h", "model")["me"] for found in (ours, theirs)))
    with pytest.raises(fc.FastcvError, match=r'repeat rows.*duplicates="last"'):
        fc.score(DATA, table, memory=memory)


def test_the_last_is_the_latest_made():
    months = one(0, 0, 0, ds=[date(2024, month, 1) for month in (1, 2, 3)])
    made = [datetime(2024, 2, 20, 17), datetime(2024, 2, 20, 9), datetime(2024, 2, 3)]
    table = pl.DataFrame({"ds": date(2024, 3, 1), "made": made, "plan": [1, 2, 3]})
    found = fc.score(months, fc.Forecasts(table, made_at="made", duplicates="last"), by="h")
    assert found["h", "me"].rows() == [(2, -1)]


def test_other_kinds_of_output_are_counted():
    table = LAYOUTS["hubverse"][0]
    other = table[:4].with_columns(output_type=pl.lit("cdf"), output_type_id=pl.int_range(4) + 0.0)
    with pytest.warns(fc.FastcvWarning, match="4 forecast rows left out, being no mean"):
        found = fc.score(HISTORY, pl.concat([other, table]), metrics=METRICS, by=[])
    assert found.select("model", *METRICS).row(0) == pytest.approx(expected("hubverse"))
