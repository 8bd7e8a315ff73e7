"""A user's forecasts as one more model: its kernel copies rows where the others compute."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from fastcv.jit import Floats, Ints, Struct, helper, inline, kernel
from fastcv.jit.buffers import aligned, empty
from fastcv.jit.vectors import LANES, known, load, splat, store, total, where
from fastcv.models.base import Model
from fastcv.models.protocol import Forecaster, Workspace
from fastcv.models.tiles import Series, Tile
from fastcv.models.whole_series import WholeSeries, is_new_series, new_whole_series, show_tile


class PlacedRows(Struct):
    """A block's rows of forecasts, grouped by series. No two of one model have the same place."""

    bounds: Ints
    cutoff: Ints  # each row's place in its series' list, or -1 to leave it out
    lead: Ints
    owner: Ints  # in a long table, the number of each row's model


class QuantileColumn(Struct):
    values: Floats
    plane: Floats  # where a series' values go, as [lead, cutoff]


class SuppliedQuantiles(Struct):
    columns: list[QuantileColumn]
    count: int
    length: int  # of each column
    places: Ints  # of the rows in the columns, if that is not their own number
    # For the series in hand, each of the model's rows: its place in the columns, and in a plane.
    sources: Ints
    cells: Ints
    crossed: Ints  # for each series: forecasts in which a quantile is below an earlier one
    incomplete: Ints  # and those that lack one


class SuppliedState(Struct):
    rows: PlacedRows
    owner: int
    mean: Floats
    crps: Floats
    quantiles: SuppliedQuantiles
    forecasts: WholeSeries


@dataclass(frozen=True, eq=False)
class Supplied(Model):
    """One model of a table, for one block. The arrays have a value for each of the rows."""

    rows: PlacedRows
    owner: int
    mean: np.ndarray
    # Those of `Workspace.quantiles`, in rising order; None for one that it lacks. With `places`,
    # they are whole columns of the table, which spares a copy of each.
    quantiles: Sequence[np.ndarray | None] = ()
    places: np.ndarray | None = None
    crps: np.ndarray | None = None
    crossed: np.ndarray = field(init=False)  # the kernel's counts, for each series
    incomplete: np.ndarray = field(init=False)

    def __post_init__(self) -> None:
        for name in ("crossed", "incomplete"):
            object.__setattr__(self, name, np.zeros(len(self.rows.bounds) - 1, np.int64))

    def forecaster(self, workspace: Workspace) -> Forecaster:
        forecasts = new_whole_series(replace(workspace, intervals=False), len(self.quantiles))
        room = forecasts.all
        if self.crps is not None:
            room.crps = forecasts.shown.crps = aligned(room.quantile_stride, np.nan)
        state = SuppliedState(
            rows=self.rows, owner=self.owner, mean=self.mean, crps=self.crps, forecasts=forecasts
        )
        if any(values is not None for values in self.quantiles):
            state.quantiles = self._given_quantiles(room.quantiles.reshape(len(self.quantiles), -1))
        return Forecaster(predict=_copy_rows.bound(state), forecast=forecasts.shown)

    def _given_quantiles(self, planes: np.ndarray) -> SuppliedQuantiles:
        columns = [
            QuantileColumn(values=values, plane=plane)
            for values, plane in zip(self.quantiles, planes, strict=True)
            if values is not None
        ]
        most_rows = int(np.diff(self.rows.bounds).max())
        return SuppliedQuantiles(
            columns=columns,
            count=len(columns),
            length=len(columns[0].values),
            places=self.places,
            sources=empty(most_rows, np.int64),
            cells=empty(most_rows, np.int64),
            crossed=self.crossed,
            incomplete=self.incomplete,
        )


@inline
def _cell_of(state: SuppliedState, row: int) -> int:
    """Its place in a plane, or -1 if the row is left out or is another model's."""
    rows = state.rows
    if rows.cutoff[row] < 0 or (rows.owner and rows.owner[row] != state.owner):
        return -1
    return rows.lead[row] * state.forecasts.all.stride + rows.cutoff[row]


@helper
def _place(series: Series, state: SuppliedState, values: Floats, plane: Floats) -> None:
    for j in range(series.most_leads):
        for k in range(0, series.cutoff_count, LANES):
            store(plane, j * state.forecasts.all.stride + k, np.nan)
    for row in range(state.rows.bounds[series.number], state.rows.bounds[series.number + 1]):
        cell = _cell_of(state, row)
        if cell >= 0:
            plane[cell] = values[row] if abs(values[row]) < np.inf else np.nan


@helper
def _scatter(series: Series, state: SuppliedState) -> int:
    """Copy quantiles to their planes, and return -1. Or, if they lie as in a plane, say where."""
    given, count, strays = state.quantiles, 0, 0
    for row in range(state.rows.bounds[series.number], state.rows.bounds[series.number + 1]):
        cell = _cell_of(state, row)
        if cell >= 0:
            given.sources[count] = given.places[row] if given.places else row
            given.cells[count] = cell
            strays += given.sources[count] - given.sources[0] != cell
            count += 1
    in_order = count > 0 and strays == 0 and series.most_leads == 1
    if in_order and given.sources[0] + series.cutoff_count + LANES <= given.length:
        return given.sources[0]
    for number in range(given.count):
        values, plane, row = given.columns[number].values, given.columns[number].plane, 0
        while row < count:  # not a for loop, which LLVM would make slow vector scatters of
            plane[given.cells[row]], row = values[given.sources[row]], row + 1
    return -1


@helper
def _place_quantiles(series: Series, state: SuppliedState) -> None:
    """Only those that are finite, and have a point forecast. Count the faults on the way."""
    given, out, start = state.quantiles, state.forecasts.all, _scatter(series, state)
    crossed = incomplete = splat(0.0)
    for j in range(series.most_leads):
        for cell in range(j * out.stride, j * out.stride + series.cutoff_count, LANES):
            mean, before = load(out.mean, cell), splat(-np.inf)
            limit, falls, lacks = where(mean == mean, np.inf, 0.0), splat(0.0), splat(0.0)
            for number in range(given.count):
                column = given.columns[number]
                value = load(column.values + start if start >= 0 else column.plane, cell)
                value = where(abs(value) < limit, value, np.nan)
                store(column.plane, cell, value)
                falls, before = where(value < before, 1.0, falls), known(value, before)
                lacks = where(value == value, lacks, 1.0)
            crossed, incomplete = crossed + falls, incomplete + where(mean == mean, lacks, 0.0)
    given.crossed[series.number] = int(total(crossed))
    given.incomplete[series.number] = int(total(incomplete))


@kernel
def _copy_rows(tile: Tile, state: SuppliedState) -> None:
    if is_new_series(state.forecasts, tile):
        _place(tile.series, state, state.mean, state.forecasts.all.mean)
        if state.crps:
            _place(tile.series, state, state.crps, state.forecasts.all.crps)
        if state.quantiles:
            _place_quantiles(tile.series, state)
    show_tile(state.forecasts, tile)
