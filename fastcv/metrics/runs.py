"""What a loss's kernel is shown, and how it adds to its sums.

A sum is a buffer with a *cell* for each model and, if they are told apart, each lead and cutoff of
the series in hand. Built-in models and users' forecasts both arrive here.
"""

import numpy as np

from fastcv.jit import Floats, Struct, inline
from fastcv.jit.vectors import LANES, Vec, load, ramp, splat, store, total, where
from fastcv.models.tiles import Series


class Run(Struct):
    """One model's forecasts from consecutive cutoffs, or at consecutive leads, with their targets.

    Every buffer runs on for a vector.
    """

    count: int
    actual: Floats  # NaN where a target is not scored
    target: Floats  # the same, shifted as the forecasts are
    reciprocal: Floats
    has_zeros: bool  # an actual may be 0
    mean: Floats
    deviation: Floats
    has_quantiles: bool  # use these, and not the normal distribution's
    quantiles: Floats
    quantile_stride: int
    has_crps: bool
    crps: Floats
    inverse_scale: Floats  # of each forecast's own window, or 0 where it has none
    inverse_squared_scale: Floats
    cell: int
    separate: bool  # each error has a cell of its own, from `cell` on


class Cells(Struct):
    """Where the series in hand has its sums: a model's cell is at the two strides' sum."""

    series: Series
    count: int  # of one model
    models: int
    size: int  # count * models
    cell_stride: int
    model_stride: int
    earlier: int  # how many cells one model has in the block's earlier series
    sequential: bool  # each cell's errors are one sequence in time
    last_scored: int  # the latest cutoff with an error
    all_scored: bool  # every model that was to run has errors
    rounding: float  # errors no larger than this are only the rounding of the values


@inline
def inside(run: Run, k: int, value: Vec) -> Vec:
    """NaN in the lanes past the end of the run."""
    return where(ramp(k) < run.count, value, np.nan)


@inline
def errors_at(run: Run, k: int) -> Vec:
    return inside(run, k, load(run.target, k) - load(run.mean, k))


@inline
def tally(run: Run, cells: Floats, k: int, so_far: Vec, terms: Vec) -> Vec:
    """Add terms to their own cells, or else to `so_far`, which `close` adds to the one cell."""
    if run.separate and cells:
        store(cells, run.cell + k, load(cells, run.cell + k) + terms)
    return so_far + terms


@inline
def close(run: Run, cells: Floats, so_far: Vec) -> None:
    if cells and not run.separate:
        cells[run.cell] += total(so_far)


@inline
def total_of(row: Floats, count: int) -> float:
    place, sums = 0, splat(0.0)
    while place + LANES <= count:
        sums, place = sums + load(row, place), place + LANES
    result = total(sums)
    while place < count:
        result, place = result + row[place], place + 1
    return result


@inline
def model_total(cells: Cells, row: Floats, model: int) -> float:
    """The sum of one model's cells."""
    row, cell, result = row + model * cells.model_stride, 0, 0.0
    if cells.cell_stride == 1:
        return total_of(row, cells.count)
    while cell < cells.count:
        result, cell = result + row[cell * cells.cell_stride], cell + 1
    return result
