"""The rows of a long table, each with its series."""

from dataclasses import dataclass, field

import numpy as np
import polars as pl

from fastcv.calendar import grid
from fastcv.columns.arrays import contiguous, one_chunk, take
from fastcv.columns.grouping import Grouping, group_rows
from fastcv.errors import FastcvError
from fastcv.io.frames import Table
from fastcv.io.options import Format
from fastcv.panel.options import Reading
from fastcv.panel.reshaping import joined, long_tables
from fastcv.runtime import Runtime

ROW_CELLS = 3  # a row's id, time and value


@dataclass(frozen=True)
class Rows:
    grouping: Grouping
    times: pl.Series  # named as the user's column, in one chunk
    values: np.ndarray
    value: str
    format: Format = field(default_factory=Format)

    def __len__(self) -> int:
        return len(self.values)

    def describe(self, row: int) -> str:
        """A row, for a message."""
        series = self.grouping.name(self.grouping.series_of(row))
        return f"{self.times.name} {self.times[int(row)]} of {series}"


def no_rows() -> FastcvError:
    return FastcvError("The table has no rows.", kind="no_rows")


def long_rows(table: Table, reading: Reading, runtime: Runtime) -> Rows:
    if not table.others.height:
        raise no_rows()
    table = joined(list(long_tables(table, reading, runtime)))
    return Rows(
        group_rows(table.ids, table.others.height, runtime),
        one_chunk(table.others[reading.time], runtime),
        contiguous(table.others[reading.value], pl.Float64, runtime),
        reading.value,
        reading.format,
    )


def sorted_times(rows: Rows, chosen: np.ndarray | None = None) -> tuple[pl.Series, np.ndarray]:
    """The stamps of the chosen series, or of all, in order of series and time; and their series."""
    if chosen is None:
        times, series = rows.times, rows.grouping.of_rows()
    else:
        places, series = rows.grouping.rows_of(chosen)
        times = take(rows.times, places)
    order = sorting(series, grid.integers(times))
    return (times, series) if order is None else (take(times, order), series[order])


def sorting(series: np.ndarray, ticks: np.ndarray) -> np.ndarray | None:
    """The stable order by series and tick, or None if that is the present one."""
    same = series[1:] == series[:-1]
    if ((series[1:] > series[:-1]) | (same & (ticks[1:] >= ticks[:-1]))).all():
        return None
    frame = pl.DataFrame({"series": series, "ticks": ticks})
    return (
        frame.select(pl.arg_sort_by("series", "ticks", maintain_order=True)).to_series().to_numpy()
    )
