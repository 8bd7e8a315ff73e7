"""From sums to measures."""

import numpy as np

from fastcv.kernels.compiler import DONE, kernel
from fastcv.kernels.memory import Floats, Struct, pointer_to
from fastcv.kernels.simd import LANES, load, root, splat, store, total


class Column(Struct):
    """`factor * loss / (count - left_out)`, or its square root."""

    loss: Floats
    count: Floats
    left_out: Floats
    factor: float
    rooted: int
    whole: int  # instead, `loss` itself as integers
    summed: int  # instead, the sum of `loss`, one for each series
    out: Floats


class Columns(Struct):
    columns: list[Column]
    count: int


class Span(Struct):
    """How many sums to finish, and where in each column to put them. Both run on for a vector."""

    size: int
    first: int
    series: int


@kernel
def finish(table: Columns, span: Span) -> int:
    size = span.size
    for number in range(table.count):
        column = table.columns[number]
        loss, count, left_out, out = (
            column.loss,
            column.count,
            column.left_out,
            column.out + span.first,
        )
        if column.summed:
            sums = splat(0.0)
            for k in range(0, size, LANES):
                sums += load(loss, k)
            column.out[span.series] = total(sums)
            continue
        k = 0
        while k < size and column.whole:
            pointer_to(out, np.int64)[k] = loss[k]
            k += 1
        while k < size:
            value = load(loss, k) / (load(count, k) - load(left_out, k)) * column.factor
            store(out, k, root(value) if column.rooted else value)
            k += LANES
    return DONE
