"""How much demand each series has, how often, and how unevenly."""

import numpy as np

from fastcv.jit import Floats, Ints, Struct, helper, inline, kernel
from fastcv.jit.buffers import empty
from fastcv.jit.vectors import LANES, Vec, fma, known, load, ramp, splat, total, where
from fastcv.panel.block import Block


class DemandTotals(Struct):
    count: int
    values: Floats
    start: Ints
    length: Ints
    # Found for each series. A sale is a value that is observed, and not 0.
    total: Floats
    sales: Floats
    squares: Floats
    silence: Floats  # the periods after the last sale, if more than between any two; or else 0


def demand_of(block: Block) -> DemandTotals:
    total, sales, squares, silence = empty((4, len(block)))
    demand = DemandTotals(
        count=len(block),
        values=block.values,
        start=block.start,
        length=block.length,
        total=total,
        sales=sales,
        squares=squares,
        silence=silence,
    )
    _measure(demand)
    return demand


@helper
def _unheard_of_silence(y: Floats, length: int) -> int:
    stop = length
    while stop and not abs(y[stop - 1]) > 0.0:
        stop -= 1
    silence, pause, t = length - stop, 0, stop - 1
    while t >= 0 and silence:
        if abs(y[t]) > 0.0:
            silence, pause = (0 if pause >= silence else silence), 0
        else:
            pause += 1
        t -= 1
    return silence


@inline
def _with(sums: tuple[Vec, Vec, Vec], values: Vec) -> tuple[Vec, Vec, Vec]:
    (totals, sales, squares), values = sums, known(values, 0.0)
    return totals + values, sales + where(values == 0.0, 0.0, 1.0), fma(values, values, squares)


@kernel
def _measure(demand: DemandTotals) -> None:
    for series in range(demand.count):
        y, length = demand.values + demand.start[series], demand.length[series]
        sums, t = (splat(0.0), splat(0.0), splat(0.0)), 0
        while t + LANES <= length:
            sums, t = _with(sums, load(y, t)), t + LANES
        while t < length:
            sums, t = _with(sums, where(ramp(0) == 0.0, y[t], np.nan)), t + 1
        demand.total[series], demand.sales[series] = total(sums[0]), total(sums[1])
        demand.squares[series] = total(sums[2])
        demand.silence[series] = _unheard_of_silence(y, length)
