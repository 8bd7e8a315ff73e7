"""A made-up panel to try things on."""

from datetime import date

import numpy as np
import polars as pl

from fastcv.errors import check_count


def demo_panel(series: int = 6, length: int = 156, seed: int = 0) -> pl.DataFrame:
    """Weekly sales as unique_id, ds and y. In turn, series are steady, wandering and growing.

    Args:
        series, length: How many series, and how many weeks each has.
        seed: Of the random numbers.

    Example:
        >>> import fastcv as fc
        >>> fc.demo_panel(2, 10).shape
        (20, 3)
    """
    check_count("series", series)
    check_count("length", length, most=100_000)
    rng, weeks = np.random.default_rng(seed), np.arange(length)
    kind = np.arange(series)[:, None] % 3
    shocks = rng.normal(size=(series, length))
    moves = np.where(kind == 1, 0.03 * shocks.cumsum(axis=1), 0.05 * shocks)
    seasons = 0.06 * np.sin(2 * np.pi * weeks / 52)
    sales = (
        rng.uniform(50, 500, (series, 1))
        * np.exp(moves + seasons)
        * (1 + (kind == 2) * weeks / 150)
    )
    digits = len(str(series))
    names = pl.Series([f"sku_{number + 1:0{digits}d}" for number in range(series)])
    days = (date(2022, 1, 2) - date(1970, 1, 1)).days + 7 * weeks
    return pl.DataFrame(
        {
            "unique_id": names.gather(np.repeat(np.arange(series), length)),
            "ds": pl.Series(np.tile(days, series)).cast(pl.Date),
            "y": sales.round(1).ravel(),
        }
    )
