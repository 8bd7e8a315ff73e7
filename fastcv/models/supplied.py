"""A user's forecasts as one more model: its kernel copies rows where the others compute."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fastcv.jit import Floats, Ints, Struct, helper, kernel, view
from fastcv.jit.vectors import LANES, store
from fastcv.models.base import Model
from fastcv.models.protocol import Forecaster, Workspace
from fastcv.models.tiles import Series, Tile
from fastcv.models.whole_series import WholeSeries, is_new_series, new_whole_series, show_tile

_UNCLAIMED = 0x7FF8_0000_FA57_0001  # the bits of a NaN that no table holds


class PlacedRows(Struct):
    """A block's rows of forecasts, grouped by series."""

    bounds: Ints
    cutoff: Ints  # each row's place in its series' list, or -1 to leave it out
    lead: Ints
    owner: Ints  # in a long table, the number of each row's model
    repeats: int  # set by the kernel: rows whose place another had taken
    first_repeat: int


class RowValues(Struct):
    values: Floats


class SuppliedState(Struct):
    rows: PlacedRows
    owner: int
    mean: Floats
    deviation: Floats
    quantiles: list[RowValues]
    forecasts: WholeSeries


@dataclass(frozen=True, eq=False)
class Supplied(Model):
    """One model of a table, for one block. The arrays have a value for each of the rows."""

    rows: PlacedRows
    owner: int
    mean: np.ndarray
    deviation: np.ndarray | None
    quantiles: Sequence[np.ndarray]

    def forecaster(self, workspace: Workspace) -> Forecaster:
        state = SuppliedState(
            rows=self.rows,
            owner=self.owner,
            mean=self.mean,
            deviation=self.deviation,
            quantiles=[RowValues(values=values) for values in self.quantiles],
            forecasts=new_whole_series(workspace, len(self.quantiles)),
        )
        return Forecaster(predict=_copy_rows.bound(state), forecast=state.forecasts.shown)


@helper
def _place(series: Series, state: SuppliedState, values: Floats, target: Floats) -> None:
    rows, stride, bits = state.rows, state.forecasts.all.stride, view(target, np.int64)
    bits[0] = _UNCLAIMED
    unclaimed = target[0]
    for j in range(series.lead_count):
        for k in range(0, series.cutoff_count, LANES):
            store(target, j * stride + k, unclaimed)
    for row in range(rows.bounds[series.number], rows.bounds[series.number + 1]):
        if rows.cutoff[row] >= 0 and (not rows.owner or rows.owner[row] == state.owner):
            place = rows.lead[row] * stride + rows.cutoff[row]
            if bits[place] != _UNCLAIMED:
                rows.first_repeat = rows.first_repeat if rows.repeats else row
                rows.repeats += 1
            target[place] = values[row] if abs(values[row]) < np.inf else np.nan


@kernel
def _copy_rows(tile: Tile, state: SuppliedState) -> None:
    if is_new_series(state.forecasts, tile):
        out = state.forecasts.all
        _place(tile.series, state, state.mean, out.mean)
        if out.deviation:
            _place(tile.series, state, state.deviation, out.deviation)
        for number in range(out.quantile_count):
            target = out.quantiles + number * out.quantile_stride
            _place(tile.series, state, state.quantiles[number].values, target)
    show_tile(state.forecasts, tile)
