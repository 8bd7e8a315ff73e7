"""Times that are numbers, in a table read in pieces: whether they are dates depends on them all."""

from dataclasses import replace

import polars as pl

from fastcv.io import date_keys
from fastcv.io.frames import Table, read_table
from fastcv.io.options import Columns, Format
from fastcv.io.times import as_times, checked_numbers, counts_only, distinct_numbers, with_meanings

_MOST_DISTINCT = 200_000  # numbers that do not look like dates; more are not worth keeping


def read_piece(frame: pl.DataFrame, columns: Columns, format: Format) -> Table:
    """`read_table` for some of a table's rows, which leaves times that are numbers as numbers."""
    raw = [name for name in columns.times if name in frame and frame[name].dtype.is_numeric()]
    if inexact := [name for name in raw if not frame[name].dtype.is_integer()]:
        frame = frame.with_columns(checked_numbers(frame[name], format) for name in inexact)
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
        self._too_many = False
        self._meanings: pl.Series | None = None
        self._format = Format()

    @staticmethod
    def are_plain(times: pl.Series, format: Format) -> bool:
        """Whether these times show that their column is to be taken as it is."""
        if not times.dtype.is_integer():
            return times.dtype.is_temporal()
        return times.count() > 0 and counts_only(times, format)

    def observe(self, times: pl.Series) -> None:
        if times.dtype.is_temporal() or self._too_many:
            return
        seen = distinct_numbers(times.fill_nan(None) if times.dtype.is_float() else times)
        if self._distinct is not None:
            seen = pl.concat([self._distinct, seen]).unique().sort()
        self._distinct = seen
        if len(seen) > _MOST_DISTINCT and seen.dtype.is_numeric():
            self._too_many = not date_keys.may_be_keys(seen)

    def settle(self, format: Format) -> None:
        if self._distinct is not None:
            self._meanings, self._format = as_times(self._distinct, format), format

    def apply(self, times: pl.Series) -> pl.Series:
        if self._distinct is None or self._meanings is None:
            return times
        times = times.fill_nan(None) if times.dtype.is_float() else times
        if not self._too_many:
            return with_meanings(times, self._distinct, self._meanings)
        if self._meanings.dtype.is_temporal():  # by a stated format, which any piece can follow
            times = as_times(times, self._format)
        return times.cast(self._meanings.dtype)

    def meanings(self) -> pl.Series | None:
        """The distinct stamps, if they were all kept."""
        return None if self._too_many else self._meanings
