"""Made-up panels of many shapes, and checks of an answer that do not go through fastcv."""

import functools

import numpy as np
import polars as pl
from yardsticks import MEASURES, make_panel, scalar_loop

import fastcv as fc

SERIES, LENGTH = 50_000, 200
ROWS = SERIES * LENGTH


@functools.cache
def main_panel():
    return make_panel(SERIES, LENGTH)


def main_job():
    return fc.evaluate(main_panel())


def dense(frame, length=LENGTH):
    return frame["y"].to_numpy().reshape(-1, length)


def ragged(seed, rows=9_700_003):
    """Lengths spread like M4's: a median near 100, and a tail into the thousands."""
    rng = np.random.default_rng(seed)
    lengths = np.exp(rng.normal(4.7, 1.2, rows // 150)).clip(13, 9_919).astype(int)
    lengths = lengths[lengths.cumsum() <= rows]
    series = np.repeat(np.arange(len(lengths)), lengths)
    days = np.arange(len(series)) - np.repeat(lengths.cumsum(), lengths) + 19_000
    names = pl.Series([f"M{k:06d}" for k in range(len(lengths))]).gather(series)
    values = 1e4 + rng.normal(size=len(series)).cumsum()
    return pl.DataFrame({"unique_id": names, "ds": pl.Series(days).cast(pl.Date), "y": values})


def retail(seed, items=3_049, stores=10, days=1_941):
    """Like M5: daily counts, two thirds of them zero, with two id columns."""
    rng = np.random.default_rng(seed)
    series = np.repeat(np.arange(items * stores), days)
    return pl.DataFrame(
        {
            "store": pl.Series([f"CA_{k}" for k in range(stores)]).gather(series // items),
            "item": pl.Series([f"HOUSEHOLD_1_{k:04d}" for k in range(items)]).gather(
                series % items
            ),
            "ds": pl.Series(np.tile(np.arange(days, dtype=np.int32) + 15_000, items * stores)).cast(
                pl.Date
            ),
            "y": rng.poisson(
                rng.gamma(0.7, 0.9, (items * stores, 1)), (items * stores, days)
            ).ravel(),
        }
    )


def monthly(seed, series=400_000, length=24):
    month = pl.int_range(pl.len()) % length
    return make_panel(series, length, seed).with_columns(
        ds=pl.date(2021 + month // 12, month % 12 + 1, 1)
    )


def one_series(seed, length):
    values = 1e5 + np.random.default_rng(seed).normal(size=length).cumsum()
    minutes = pl.Series(np.arange(length) * 60_000_000).cast(pl.Datetime("us"))
    return pl.DataFrame({"unique_id": "meter", "ds": minutes, "y": values})


def check_main(result, values):
    """The main job's table against the scalar loop, for a dense array."""
    expected = scalar_loop(values).reshape(-1, len(MEASURES))
    np.testing.assert_allclose(result.select(MEASURES).to_numpy(), expected, rtol=1e-6, atol=1e-8)


def check_naive(result, frame, ids=("unique_id",)):
    """Naive's MAE in every series, for a frame in time order."""
    expected = frame.group_by(ids).agg(pl.col("y").diff().slice(3).abs().mean()).sort(ids)["y"]
    np.testing.assert_allclose(result.filter(model="naive")["mae"], expected, rtol=1e-9)
