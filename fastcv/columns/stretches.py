"""Rows that lie in stretches, one after the other, of given sizes.

`np.repeat` would do, but it holds the GIL.
"""

import numpy as np

from fastcv.jit import Ints, Struct, buffers, kernel


def bounds_of(sizes: np.ndarray) -> np.ndarray:
    bounds = np.zeros(len(sizes) + 1, np.int64)
    np.cumsum(sizes, out=bounds[1:])
    return bounds


def owners(sizes: np.ndarray) -> np.ndarray:
    """The number of each row's stretch."""
    return _counted(np.arange(len(sizes)), sizes, 0)


def ranges(starts: np.ndarray | int, sizes: np.ndarray) -> np.ndarray:
    """start, start + 1, ... for each start and size, in one array."""
    return _counted(np.full(len(sizes), starts, np.int64), sizes, 1)


def edges_of(sizes: np.ndarray, limit: float) -> list[int]:
    """Cut stretches into ranges of at most `limit` in size. A larger one stands alone."""
    ends, edges = np.cumsum(sizes, dtype=float), [0]
    while (start := edges[-1]) < len(sizes):
        reach = ends[start] - sizes[start] + limit
        edges.append(max(int(ends.searchsorted(reach, side="right")), start + 1))
    return edges


class Counting(Struct):
    count: int
    starts: Ints
    sizes: Ints
    step: int
    rows: Ints


def _counted(starts: np.ndarray, sizes: np.ndarray, step: int) -> np.ndarray:
    sizes = np.ascontiguousarray(sizes, np.int64)
    if len(sizes) and sizes.min() < 0:
        raise ValueError("a size is negative")
    rows = buffers.empty(int(sizes.sum()), np.int64)
    _count(Counting(count=len(sizes), starts=starts, sizes=sizes, step=step, rows=rows))
    return rows


@kernel
def _count(job: Counting) -> None:
    rows = job.rows
    for stretch in range(job.count):
        start, size = job.starts[stretch], job.sizes[stretch]
        for k in range(size):
            rows[k] = start + k * job.step
        rows += size
