"""Refusing a table that dates its periods otherwise than the data does, as weeks by their ends."""

import numpy as np
import polars as pl

from fastcv.columns.lookup import series_numbers
from fastcv.errors import FastcvError
from fastcv.forecasts.dating import Dating
from fastcv.forecasts.rows import ForecastRows
from fastcv.io.frames import like_times
from fastcv.panel.block import Block

_FORMATS = {True: "%a %Y-%m-%d", False: "%a %Y-%m-%d %H:%M:%S"}  # by whether times are dates


class GridCheck:
    """`observe` each block with its rows, then `conclude`. One target on the grid will do."""

    def __init__(self, time: str) -> None:
        self._time, self._passed = time, False
        self._stray: pl.Series | None = None  # a target, and a stamp of its series

    def observe(self, rows: ForecastRows, block: Block) -> None:
        if self._passed or not rows.frame.height:
            return
        grouping, times = rows.grouping, rows.frame[self._time]
        first = grouping.keys[grouping.series_of(0)] if grouping.keys.width else grouping.keys
        self._look(block, series_numbers(first, block.keys)[:1], times[:1])
        if not self._passed:
            self._look(block, series_numbers(grouping.keys, block.keys)[grouping.of_rows()], times)

    def _look(self, block: Block, series: np.ndarray, times: pl.Series) -> None:
        known = (series >= 0) & (block.length[series] > 0)
        series, targets = series[known], like_times(times.filter(known), block.dtype)
        if not len(series):
            return
        dating = Dating(block, series)
        self._passed = dating.in_months or len(dating.of_targets(targets)[1]) < len(series)
        if not self._passed and self._stray is None:
            before = block.times(series[:1], block.locate(series[:1], targets[:1], exact=False))
            self._stray = pl.concat([targets[:1], before.cast(targets.dtype)])

    def conclude(self) -> None:
        if self._passed or (stray := self._stray) is None:
            return
        if stray.dtype in (pl.Date, pl.Datetime):
            stray = stray.dt.to_string(_FORMATS[stray.dtype == pl.Date])
        raise FastcvError(
            f"No forecast is dated as the data is: {self._time} is {stray[0]} where the data has "
            f"{stray[1]}, so the period that it means is unclear. Move the table's dates to the "
            "data's.",
            kind="off_grid",
        )
