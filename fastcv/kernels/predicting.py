"""Writing forecasts out, one row for each origin and target."""

import numpy as np

from fastcv.kernels.compiler import DONE, helper, kernel
from fastcv.kernels.memory import Floats, Ints, Struct
from fastcv.kernels.models.scanning import origin_in
from fastcv.kernels.tiling import (
    FIT_FAILED,
    NON_FINITE,
    OK,
    TOO_SHORT,
    Block,
    actual_total,
    last_tile,
    open_series,
    open_tile,
    origin_at,
    sum_steps,
)


class Table(Struct):
    origin: Ints
    step: Ints
    actual: Floats
    mean: Floats  # [model, row]; with `choosy` one row of them. NaN at first
    deviation: Floats  # likewise
    rows: int
    fits_only: int  # write no row; a model then counts as OK unless it failed
    open_ended: int  # keep targets beyond the series' end
    status: Ints  # [series, model]; OK if it made any forecast


@helper
def _steps_kept(block: Block, table: Table, origin: int) -> int:
    tile = block.tile[0]
    if block.total:
        return 1
    if table.open_ended:
        return tile.horizon
    return min(tile.horizon, tile.length - origin - tile.steps[0])


@helper
def _write_keys(block: Block, table: Table, row: int) -> int:
    tile = block.tile[0]
    for k in range(block.count[tile.series]):
        origin = origin_at(block, tile.series, k)
        for j in range(_steps_kept(block, table, origin)):
            step = tile.steps[tile.horizon - 1 if block.total else j]
            table.origin[row], table.step[row] = origin, step
            if origin + step >= tile.length:
                table.actual[row] = np.nan
            else:
                table.actual[row] = (
                    actual_total(tile, origin) if block.total else tile.y[origin + step]
                )
            row += 1
    return row


@helper
def _write_forecasts(block: Block, table: Table, model: int, row: int) -> int:
    tile, slot = block.tile[0], block.slots[model]
    column = 0 if block.choosy else model * table.rows
    mean, deviation = table.mean + column, table.deviation + column
    cube, stride, base = slot.cube, slot.cube_stride, tile.y[0] if slot.shifted else 0.0
    if block.total:
        sum_steps(tile, slot, slot.line_buffer)
        cube, base = slot.line_buffer, 0.0
    if tile.horizon == 1:  # the same as below, in loops simple enough for vectors
        count, deviations = tile.count, cube + slot.layer
        for k in range(count):
            mean[row + k] = cube[k] + base
        for k in range(count if tile.intervals else 0):
            deviation[row + k] = deviations[k]
        return row + count
    for k in range(tile.count):
        j, kept = 0, _steps_kept(block, table, origin_in(tile, k))
        while j < kept:
            mean[row] = cube[j * stride + k] + base
            if tile.intervals:
                deviation[row] = cube[slot.layer + j * stride + k]
            j, row = j + 1, row + 1
    return row


@helper
def _status(block: Block, table: Table, model: int, row: int, end: int) -> int:
    slot, mean = block.slots[model], table.mean + (0 if block.choosy else model * table.rows)
    while row < end and mean[row] != mean[row]:
        row += 1
    if slot.active and (row < end or (table.fits_only and not slot.failed)):
        return OK
    infinite = block.infinite[block.tile[0].series]
    return NON_FINITE if infinite else FIT_FAILED if slot.failed else TOO_SHORT


@kernel
def predict(block: Block, table: Table) -> int:
    tile, end = block.tile[0], 0
    for series in range(block.series):
        writing = open_series(block, series) and not table.fits_only
        start = row = end
        end = end if table.fits_only else _write_keys(block, table, end)
        for begin in range(0, last_tile(block) if writing else 0, tile.span):
            open_tile(block, begin)
            after = row
            for model in range(block.models):
                if block.slots[model].active:
                    after = _write_forecasts(block, table, model, row)
            row = after
        for model in range(block.models):
            table.status[series * block.models + model] = _status(block, table, model, start, end)
    return DONE - block.broken
