"""Which series are so often zero that absolute errors would favour forecasting nothing.

The absolute error is least at the median, which for such a series is 0 or near it. The squared
error is least at the mean, which is what a forecast of demand is for.
"""

import numpy as np

from fastcv.jit import Floats, Ints, Struct, kernel
from fastcv.jit.buffers import empty
from fastcv.panel.block import Block

SERIES_IN_A_SPARSE_GROUP = 10  # at most, for each sparse one
_VALUES_IN_A_SPARSE_SERIES = 3  # at most, for each zero


class ZeroCount(Struct):
    series_count: int
    values: Floats
    start: Ints
    length: Ints
    zeros: Ints


@kernel
def _count_zeros(count: ZeroCount) -> None:
    for series in range(count.series_count):
        y, zeros = count.values + count.start[series], 0
        for t in range(count.length[series]):
            zeros += y[t] == 0.0
        count.zeros[series] = zeros


def sparse_series(block: Block) -> np.ndarray:
    zeros = empty(len(block), np.int64)
    _count_zeros(
        ZeroCount(
            series_count=len(block),
            values=block.values,
            start=block.start,
            length=block.length,
            zeros=zeros,
        )
    )
    return (zeros > 0) & (_VALUES_IN_A_SPARSE_SERIES * zeros >= block.length - block.missing)
