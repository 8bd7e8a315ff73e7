"""A user's table of forecasts: what its columns mean, and which rows belong to which series."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from fastcv.columns.buffers import as_polars, contiguous
from fastcv.columns.grouping import Grouping, group_rows
from fastcv.errors import FastcvError, check_count, counted
from fastcv.io.frames import Table, as_numbers, like_times, stated_times
from fastcv.io.request import Columns, Format
from fastcv.notices import Notices
from fastcv.panel.block import NO_MATCH, Part
from fastcv.panel.rows import one_chunk
from fastcv.panel.shapes import is_label
from fastcv.runtime import Runtime

CUTOFF, STEP, MODEL = "cutoff", "h", "model"
_BOUND = re.compile(r"(?:(.*)[-_])??(lo|hi)[-_]?(\d+(?:\.\d+)?)")
_ACTUAL_NAMES = ("y", "actual", "actuals")
_FORECAST_NAMES = ("forecast", "yhat", "y_hat", "prediction")


@dataclass(frozen=True)
class Source:
    """A user's table of forecasts, and what they said of it."""

    table: Any
    cutoff: Any = None
    h: int | None = None


@dataclass(frozen=True)
class Given:
    """One of the user's models."""

    name: str
    column: str
    bounds: dict[float, tuple[str, str]]  # by level


@dataclass(frozen=True)
class Layout:
    """What a table's columns mean. It is settled once, however many parts the table is read in."""

    time: str
    models: tuple[Given, ...]
    long: bool  # a column says whose forecast each row is
    in_sample: bool
    cutoff: Any  # stated for the whole table, or None
    h: int | None  # likewise
    format: Format


def columns_for(part: Part) -> Columns:
    """What to read from a table of forecasts of these series."""
    ids, optional = (*part.keys.columns, MODEL), frozenset({CUTOFF, MODEL})
    return Columns(ids, (part.time, CUTOFF), optional=optional, rest=True)


def model_names(table: Table) -> list[str] | None:
    """The models of a long table, as they first appear."""
    if MODEL not in table.ids:
        return None
    return [str(name) for name in as_polars(table.ids[MODEL]).unique(maintain_order=True)]


def model_numbers(table: Table, names: list[str], runtime: Runtime) -> pl.Series:
    """Each row's place among the models of a long table."""
    owners = group_rows({MODEL: table.ids[MODEL]}, table.others.height, runtime)
    numbers = np.array([names.index(str(name)) for name in owners.keys[MODEL]])
    return pl.Series(MODEL, numbers[owners.of_rows()])


def series_of(table: Table, runtime: Runtime) -> Grouping:
    ids = {name: column for name, column in table.ids.items() if name != MODEL}
    return group_rows(ids, table.others.height, runtime)


def layout_of(
    others: pl.DataFrame, names: list[str] | None, part: Part, source: Source, format: Format
) -> Layout:
    """`others` has the columns that are not ids, and `names` the models of a long table."""
    if not others.height:
        raise FastcvError("The table of forecasts has no rows.")
    cutoff, h = source.cutoff, source.h
    spare = (part.time, CUTOFF, STEP, MODEL)
    numeric = [c.name for c in others if c.name not in spare and not is_label(c, format)]
    bounds: dict[str, dict[float, dict[str, str]]] = {}
    for column in numeric:
        if (match := _BOUND.fullmatch(column)) and 0 < float(match[3]) < 100:
            bounds.setdefault(match[1] or "", {}).setdefault(float(match[3]), {})[match[2]] = column
    used = {c for levels in bounds.values() for pair in levels.values() for c in pair.values()}
    points = [column for column in numeric if column not in used]
    actuals = (part.value.casefold(), *_ACTUAL_NAMES)
    if names is None or len(points) > 1:
        points = [column for column in points if column.casefold() not in actuals]
    if names is not None and len(points) > 1:
        points = [column for column in points if column.casefold() in _FORECAST_NAMES] or points
    if not points or (names is not None and len(points) > 1):
        raise FastcvError(
            f"Cannot tell which column holds the forecasts ({', '.join(others.columns)}). Give "
            f"each model a column, named other than {actuals}, or have columns 'model' and "
            "'forecast'."
        )

    def given(name: str, column: str) -> Given:
        levels = bounds.get(column) or (bounds.get("", {}) if len(points) == 1 else {})
        if lone := [c for pair in levels.values() if len(pair) == 1 for c in pair.values()]:
            raise FastcvError(f"Column {lone[0]!r} is one bound of an interval. Add the other.")
        return Given(name, column, {level: (p["lo"], p["hi"]) for level, p in levels.items()})

    models = [given(n, points[0]) for n in names] if names else [given(c, c) for c in points]
    in_sample = STEP in others and others[STEP].null_count() == others.height
    told = (CUTOFF in others) + (cutoff is not None) + (h is not None)
    if told > 1 or not (told or STEP in others):
        raise FastcvError(
            "Say once when the forecasts were made: with a 'cutoff' column, with cutoff= (one date "
            "for the whole table), or with h= (periods ahead, for every row)."
        )
    if h is not None:
        check_count("h", h)
    return Layout(part.time, tuple(models), names is not None, in_sample, cutoff, h, format)


@dataclass(frozen=True)
class Forecasts:
    layout: Layout
    grouping: Grouping
    others: pl.DataFrame

    @classmethod
    def of(cls, table: Table, layout: Layout, runtime: Runtime) -> Forecasts:
        others = table.others
        if not others.height:  # a part's series may have no forecasts
            nobody = Grouping(pl.DataFrame(), np.empty(0, np.int32), None)
            return cls(layout, nobody, others.with_columns(pl.Series(MODEL, [], pl.Int64)))
        if layout.long:
            names = [model.name for model in layout.models]
            others = others.with_columns(model_numbers(table, names, runtime))
        return cls(layout, series_of(table, runtime), others)


def note_strangers(rows: int, notices: Notices) -> None:
    notices.add(
        "unknown_series", rows, "forecast row", "left out, of series that are not in the data"
    )


class Matched:
    """The rows of a table of forecasts, gathered by the series of a part. Never by their order."""

    def __init__(self, forecasts: Forecasts, part: Part, runtime: Runtime) -> None:
        self.layout = layout = forecasts.layout
        others = forecasts.others
        self.bounds, self._order = np.zeros(len(part) + 1, np.int64), None
        if others.height:
            numbers = series_numbers(forecasts.grouping.keys, part.keys)
            self.bounds, self._order = forecasts.grouping.gathered(numbers, len(part))
        note_strangers(others.height - self.bounds[-1], runtime.notices)

        def times(name: str) -> pl.Series:
            return like_times(one_chunk(others[name], runtime), part.dtype)

        def values(name: str) -> np.ndarray:
            return contiguous(as_numbers(others[name], layout.format), pl.Float64, runtime)

        self.times, self._cutoffs, self._steps = times(layout.time), None, None
        if layout.cutoff is not None:
            stated = stated_times(CUTOFF, [layout.cutoff], part.dtype, layout.format)
            self._cutoffs = stated.new_from_index(0, others.height)
        elif CUTOFF in others and not layout.in_sample:
            self._cutoffs = times(CUTOFF)
        elif layout.h is None and not layout.in_sample:
            self._steps = values(STEP)
        self._check_order(forecasts.grouping)
        used = [[m.column, *(c for pair in m.bounds.values() for c in pair)] for m in layout.models]
        self._columns = {name: values(name) for name in {name for names in used for name in names}}
        if layout.long:
            self._columns[MODEL] = others[MODEL].to_numpy()

    def _check_order(self, grouping: Grouping) -> None:
        if self._cutoffs is not None:
            wrong = (self.times <= self._cutoffs).fill_null(True).arg_true().to_numpy()
        elif self._steps is not None:
            wrong = np.flatnonzero(~(self._steps >= 1) | (self._steps != self._steps.round()))
        else:
            return
        if len(wrong):
            row = int(wrong[0])
            made = f"cutoff {self._cutoffs[row]}" if self._cutoffs is not None else "its h"
            raise FastcvError(
                f"The target is not after the cutoff in {counted(len(wrong), 'forecast row')}, "
                f"first {self.times.name} {self.times[row]} with {made}, for "
                f"{grouping.name(grouping.of_rows()[row])}. "
                "A cutoff is the last period a model saw."
            )

    def rows(self, series: slice) -> slice | np.ndarray:
        rows = slice(int(self.bounds[series.start]), int(self.bounds[series.stop]))
        return rows if self._order is None else self._order[rows]

    def column(self, name: str, rows: slice | np.ndarray) -> np.ndarray:
        return self._columns[name][rows]

    def positions(
        self, block: Part, series: slice, notices: Notices
    ) -> tuple[np.ndarray, np.ndarray]:
        """The origin and step of each of a block's rows; both NO_MATCH where it has no place."""
        rows, layout = self.rows(series), self.layout
        owner = np.repeat(
            np.arange(len(block)), np.diff(self.bounds[series.start : series.stop + 1])
        )
        target = block.locate(owner, self.times[rows], exact=True)
        if self._cutoffs is not None:
            origin = block.locate(owner, self._cutoffs[rows], exact=False)
        elif self._steps is not None:
            origin = target - self._steps[rows].clip(max=2**40).astype(np.int64)
        else:
            origin = target - (layout.h or 1)
        step = target - origin
        absent = (target < 0) | (target >= block.length.take(owner)) | (step < 1)
        lost = absent | (origin < -layout.in_sample)
        if lost.any():
            origin[lost] = step[lost] = NO_MATCH
            notices.add(
                "target_absent",
                absent.sum(),
                "forecast row",
                "left out, whose target is not in the data",
            )
            early = lost.sum() - absent.sum()
            notices.add(
                "before_first_value",
                early,
                "forecast row",
                "left out, made before the series' first value",
            )
        return origin, step


def series_numbers(theirs: pl.DataFrame, ours: pl.DataFrame) -> np.ndarray:
    """For each of their keys, the number of our series, or -1."""
    if not ours.width or (theirs.schema == ours.schema and theirs.equals(ours)):
        return np.arange(ours.height or 1)
    for name, dtype in ours.schema.items():  # a text file's ids meet a frame's numbers, say
        if theirs[name].dtype != dtype:
            numeric = dtype.is_numeric() and theirs[name].dtype.is_numeric()
            whole = dtype.is_integer() and theirs[name].dtype.is_integer()
            common = pl.col(name).cast(pl.Int128 if whole else pl.Float64 if numeric else pl.String)
            theirs, ours = theirs.with_columns(common), ours.with_columns(common)
    numbered = ours.with_row_index("__series")
    joined = theirs.join(numbered, on=ours.columns, how="left", maintain_order="left")
    return joined["__series"].cast(pl.Int64).fill_null(-1).to_numpy()
