"""The rows of a long table, and the rules for arranging them."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from fastcv.calendar import Calendar, grid
from fastcv.columns.arrays import contiguous, one_chunk, take
from fastcv.columns.grouping import Grouping, group_rows
from fastcv.errors import FastcvError, check_choice
from fastcv.io.frames import Table
from fastcv.runtime import Runtime


@dataclass(frozen=True)
class Policy:
    """How rows become series. `calendar` and `end` are set when a panel is arranged in blocks."""

    freq: str | int | None = None
    gaps: str = "missing"
    duplicates: str = "error"
    calendar: Calendar | None = None
    end: int | None = None  # the panel's last stamp, as its physical integer

    def __post_init__(self) -> None:
        check_choice("gaps", self.gaps, ("missing", "zero", "ignore"))
        check_choice("duplicates", self.duplicates, ("error", "sum", "mean", "last"))


@dataclass(frozen=True)
class Rows:
    grouping: Grouping
    times: pl.Series  # named as the user's column, in one chunk
    values: np.ndarray
    value: str

    def __len__(self) -> int:
        return len(self.values)

    def describe(self, row: int, series: int) -> str:
        """A row, for a message."""
        return f"{self.times.name} {self.times[int(row)]} of {self.grouping.name(series)}"


def rows_of(table: Table, time: str, value: str, runtime: Runtime) -> Rows:
    if not table.others.height:
        raise FastcvError("The table has no rows.")
    return Rows(
        group_rows(table.ids, table.others.height, runtime),
        one_chunk(table.others[time], runtime),
        contiguous(table.others[value], pl.Float64, runtime),
        value,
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
