"""Times that are numbers, in a table read in pieces: whether they are dates depends on them all."""

from dataclasses import replace
from typing import Any

import polars as pl

from fastcv.io.frames import Table, as_times, as_whole_numbers, read_table
from fastcv.io.options import Columns, Format

_LEAST_DATE_KEY = 100_000  # yyyymm is the shortest


def read_piece(frame: pl.DataFrame, columns: Columns, format: Format) -> Table:
    """`read_table` for some of a table's rows, which leaves times that are numbers as numbers."""
    raw = [name for name in columns.times if name in frame and frame[name].dtype.is_numeric()]
    if inexact := [name for name in raw if not frame[name].dtype.is_integer()]:
        frame = frame.with_columns(as_whole_numbers(frame[name]) for name in inexact)
    # They pass as ids, which are checked for nulls but not converted.
    times = tuple(name for name in columns.times if name not in raw)
    wanted = replace(columns, ids=(*columns.ids, *raw), times=times)
    table = read_table(frame, wanted, format, nullable=[n for n in raw if n in columns.optional])
    ids = {name: column for name, column in table.ids.items() if name not in raw}
    return Table(ids, pl.DataFrame([*(table.ids[name] for name in raw), *table.others]))


class TimeKeys:
    """What a time column's raw values mean. `observe` them all, `settle`, and then `apply`."""

    def __init__(self) -> None:
        self._distinct: pl.Series | None = None
        self._meanings: pl.Series | None = None

    @staticmethod
    def are_plain(times: pl.Series) -> bool:
        """Whether these times show that their column is to be taken as it is."""
        if not times.dtype.is_integer():
            return times.dtype.is_temporal()
        least: Any = times.min()
        return least is not None and least < _LEAST_DATE_KEY

    def observe(self, times: pl.Series) -> None:
        times = times.fill_nan(None) if times.dtype.is_float() else times
        if self._distinct is not None and self.are_plain(self._distinct):
            return
        seen = times if self._distinct is None else pl.concat([self._distinct, times])
        self._distinct = seen.bottom_k(1) if self.are_plain(seen) else seen.unique().drop_nulls()

    def settle(self, format: Format) -> None:
        if self._distinct is not None:
            meanings = as_times(self._distinct, format)
            self._meanings = None if meanings.dtype == self._distinct.dtype else meanings

    def apply(self, times: pl.Series) -> pl.Series:
        if self._distinct is None or self._meanings is None:
            return times
        if times.null_count() == len(times):
            return self._meanings.clear(len(times)).alias(times.name)
        times = times.fill_nan(None) if times.dtype.is_float() else times
        return times.cast(self._distinct.dtype).replace_strict(self._distinct, self._meanings)

    def latest(self) -> pl.Series | None:
        """The last stamp, unless the raw values are the stamps."""
        return None if self._meanings is None else self._meanings.top_k(1)
