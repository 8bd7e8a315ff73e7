"""A user's forecasts as one more model: its kernel copies rows where the others compute."""

import numpy as np

from fastcv.kernels.compiler import DONE, helper, kernel
from fastcv.kernels.memory import Floats, Ints, Struct, pointer_to, struct_at
from fastcv.kernels.models.protocol import Slot, Tile
from fastcv.kernels.simd import LANES, store
from fastcv.panel.slots import ABSENT


class Axis(Struct):
    """The distinct origins, or steps, of each series' rows."""

    values: Ints  # of each row; replaced by its place in the series' list. Below -1: no match
    distinct: Ints  # a series' list starts at its first row
    count: Ints


class Listing(Struct):
    series: int
    bounds: Ints
    marks: Ints  # working space, two longer than the longest series


@helper
def _list(values: Ints, rows: int, marks: Ints, distinct: Ints) -> int:
    low, high, count = 1 << 62, -2, 0
    for row in range(rows):
        low, high = min(low, values[row] if values[row] >= -1 else low), max(high, values[row])
    for value in range(low, high + 1):
        marks[value] = 0
    for row in range(rows):
        marks[values[row]] = 1
    for value in range(low, high + 1):
        if marks[value]:
            distinct[count], marks[value] = value, count
            count += 1
    marks[-2] = -1
    for row in range(rows):
        values[row] = marks[values[row]]
    return count


@kernel
def list_distinct(listing: Listing, axis: Axis) -> int:
    for series in range(listing.series):
        first, rows = listing.bounds[series], listing.bounds[series + 1] - listing.bounds[series]
        axis.count[series] = _list(
            axis.values + first, rows, listing.marks + 2, axis.distinct + first
        )
    return DONE


class Column(Struct):
    values: Floats


class Rows(Struct):
    """One model's rows, grouped by series."""

    bounds: Ints
    origin: Ints  # places in the series' lists, or -1
    step: Ints
    layers: list[Column]  # forecast, variance, bounds
    owner: Ints  # in a long table, each row's model
    model: int  # this one's number there, or -1
    repeats: int
    first_repeat: int


_rows = struct_at(Rows)


@kernel
def given(tile: Tile, slot: Slot) -> int:
    rows, stride = _rows(slot.context), tile.stride
    origin, step, model, bits = rows.origin, rows.step, rows.model, pointer_to(slot.mean, np.int64)
    first, stop = rows.bounds[tile.series], rows.bounds[tile.series + 1]
    bits[0] = ABSENT
    absent = slot.mean[0]
    for layer in range(slot.layers):
        cube, values = slot.mean + layer * slot.layer, rows.layers[layer].values
        for j in range(tile.horizon):
            for k in range(0, tile.count, LANES):
                store(cube, j * stride + k, absent)
        for row in range(first, stop):
            if origin[row] >= 0 and (model < 0 or rows.owner[row] == model):
                place = step[row] * stride + origin[row]
                if not layer and bits[place] != ABSENT:
                    rows.first_repeat = rows.first_repeat if rows.repeats else row
                    rows.repeats += 1
                cube[place] = values[row] if abs(values[row]) < np.inf else np.nan
    return DONE
