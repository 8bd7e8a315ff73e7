"""Order lines, and times that need work."""

import numpy as np
import polars as pl
import pytest
from panels import LENGTH, ROWS, SERIES, check_main, check_naive, dense, main_job, main_panel

import fastcv as fc

LINES, WEEKS = 20_000_000, 104


def order_lines():
    """Text ids and timestamps, in no order, over whole weeks from a Monday."""
    rng, week = np.random.default_rng(0), 7 * 86_400 * 10**6
    names = pl.Series([f"store_{k % 100:03}/sku_{k:06}" for k in range(SERIES)])
    stamps = rng.integers(WEEKS * week, size=LINES) + 19_359 * week // 7
    return pl.DataFrame(
        {
            "unique_id": names.gather(rng.integers(SERIES, size=LINES)),
            "ds": pl.Series(stamps).cast(pl.Datetime("us")),
            "y": rng.integers(1, 9, LINES).astype(float),
        }
    )


def test_order_lines(bench):
    lines = order_lines()

    def ours():
        return fc.evaluate(fc.Panel(lines, freq="1w", resample="sum", gaps="zero"))

    def group_by():
        return lines.group_by("unique_id", pl.col("ds").dt.truncate("1w")).agg(pl.col("y").sum())

    result, time = bench.time("fastcv", ours, LINES, rounds=3)
    weekly, theirs = bench.time("group_by", group_by, LINES, rounds=3)
    weeks = weekly.select("unique_id").unique().join(weekly.select("ds").unique(), how="cross")
    begun = pl.col("y").is_not_null().cum_sum().over("unique_id") > 0
    filled = weeks.join(weekly, on=["unique_id", "ds"], how="left").sort("unique_id", "ds")
    check_naive(result, filled.filter(begun).fill_null(0))
    bench.within("Order lines to weekly scores", "Polars' `group_by` alone", time, theirs, 0.5)


ODDITIES = {
    "Times in a zone": lambda frame: frame.with_columns(
        pl.col("ds").cast(pl.Datetime("us")).dt.replace_time_zone("Europe/Berlin")
    ),
    "Integer date keys": lambda frame: frame.with_columns(
        pl.col("ds").dt.strftime("%Y%m%d").cast(pl.Int64)
    ),
    "One repeated row": lambda frame: pl.concat([frame[: LENGTH + 9], frame[LENGTH + 8 :]]),
}


@pytest.mark.parametrize("oddity", ODDITIES)
def test_oddities(bench, oddity):
    frame = ODDITIES[oddity](main_panel()).rechunk()
    result, time, plain = bench.in_turn(lambda: fc.evaluate(frame), main_job, ROWS)
    check_main(result, dense(main_panel()))
    bench.within(oddity, "the plain sorted frame", time, plain, 1.5, 1.2)
