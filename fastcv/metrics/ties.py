"""The one rule for rounding and ties.

1. A model whose errors in a series are, on average, within the rounding of its values has made no
   error there. Its sums become 0 as the series is scored, so every result agrees.
2. Two values of a metric tie if they are within a billionth of each other. The earlier model wins.
"""

import numpy as np

from fastcv.jit import Floats, Struct, inline
from fastcv.jit.vectors import LANES, any_lane, load
from fastcv.metrics.runs import Cells, model_total
from fastcv.models.tiles import Series

ROUNDING = 1e-15  # of a series' usual value: five to nine units in the last place
TIE = 1e-9


def ties(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return (a == b) | (abs(a - b) <= TIE * np.minimum(abs(a), abs(b)))


def best(badness: np.ndarray) -> np.ndarray:
    """For each row of [row, model], the earliest model that ties for least; -1 if all are NaN."""
    least = badness[:, 0].copy()
    for column in badness.T[1:]:
        np.fmin(least, column, out=least)
    with np.errstate(invalid="ignore"):
        bar = np.fmax(least, least + TIE * np.abs(least))
    winner = np.full(len(badness), -1)
    for number in reversed(range(badness.shape[1])):
        np.putmask(winner, badness[:, number] <= bar, number)
    return winner


def ranking(badness: np.ndarray) -> np.ndarray:
    """For each row, the models from best to worst, and then those that are NaN."""
    left, rows = badness.copy(), np.arange(len(badness))
    rank = np.tile(np.arange(left.shape[1]) + left.shape[1], (len(left), 1))
    for place in range(left.shape[1]):
        winner = best(left)
        found = winner >= 0
        rank[rows[found], winner[found]], left[rows[found], winner[found]] = place, np.nan
    return rank.argsort(axis=1)


class ErrorSum(Struct):
    cells: Floats


class Rounding(Struct):
    n: Floats
    absolute: Floats
    error_sums: list[ErrorSum]
    count: int


@inline
def rounding_of(series: Series) -> float:
    """Judged by the median of three values, so that one outlier does not set it."""
    first, last = abs(series.y[0]), abs(series.y[series.length - 1])
    low, high = (first, last) if first < last else (last, first)
    middle = abs(series.y[series.length // 2])
    return ROUNDING * (high if middle > high else middle if middle > low else low)


@inline
def _any_cell_is_rounding(cells: Cells, rounding: Rounding) -> bool:
    for cell in range(0, cells.size, LANES):
        if any_lane(load(rounding.absolute, cell) < cells.rounding * load(rounding.n, cell)):
            return True
    return False


@inline
def forgive_rounding(cells: Cells, rounding: Rounding) -> None:
    if not _any_cell_is_rounding(cells, rounding):
        return
    for model in range(cells.models):
        absolute = model_total(cells, rounding.absolute, model)
        if 0.0 < absolute < cells.rounding * model_total(cells, rounding.n, model):
            for number in range(rounding.count):
                row, cell = rounding.error_sums[number].cells + model * cells.model_stride, 0
                while cell < cells.count:
                    row[cell * cells.cell_stride], cell = 0.0, cell + 1
