"""What the metrics need of samples: each row's mean, its quantiles, and its CRPS.

Rows are taken a band at a time and sorted side by side, by a network of comparisons, which has no
branches. A sample that is null is left out of its row.
"""

import functools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fastcv.jit import Floats, Ints, Struct, helper, inline, kernel
from fastcv.jit.buffers import aligned, empty, rounded_up
from fastcv.jit.vectors import LANES, fma, gather, known, load, prefetch, present, store, where

BAND = 32  # rows: with a hundred samples, they stay in the first level of cache
_CACHE_LINE = 8  # floats


class SampleColumn(Struct):
    values: Floats


class Sampling(Struct):
    columns: list[SampleColumn]
    column_count: int
    stride: int  # from one row of a column to the next
    rows: int
    places: Ints  # of the rows in the columns, if that is not their own number
    actual: Floats  # left out if the CRPS is not wanted
    probabilities: Floats
    quantile_count: int
    network: Ints  # pairs of places in `band`
    comparisons: int
    # For the band in hand:
    offsets: Ints
    band: Floats  # [sample, row]
    present: Floats
    # The results, with room for a last band:
    pitch: int
    mean: Floats
    crps: Floats
    quantiles: Floats  # [quantile, row]


class SampleSummary(NamedTuple):
    mean: np.ndarray
    quantiles: list[np.ndarray]
    crps: np.ndarray | None


def summarise(
    columns: Sequence[np.ndarray],
    places: np.ndarray | None,
    probabilities: Sequence[float],
    actual: np.ndarray | None,
) -> SampleSummary:
    """Of each row, or of those at `places`. Quantiles are interpolated as NumPy's are."""
    rows = len(columns[0] if places is None else places)
    if len({column.strides for column in columns}) > 1:
        columns = [np.ascontiguousarray(column) for column in columns]
    pitch, stride = rounded_up(rows, BAND), max(columns[0].strides[0] // 8, 1)
    sorts = bool(probabilities) or actual is not None
    network = _sorting_network(len(columns) if sorts else 0) * BAND
    job = Sampling(
        columns=[SampleColumn(values=_spanned(column, stride)) for column in columns],
        column_count=len(columns),
        stride=stride,
        rows=rows,
        places=places,
        actual=None if actual is None else np.append(actual, np.zeros(BAND)),
        probabilities=np.array(probabilities, float),
        quantile_count=len(probabilities),
        network=network,
        comparisons=len(network),
        offsets=empty(BAND, np.int64),
        band=aligned(len(columns) * BAND),
        present=aligned(BAND),
        pitch=pitch,
        mean=empty(pitch),
        crps=empty(pitch),
        quantiles=empty((len(probabilities), pitch)),
    )
    _summarise(job)
    crps = None if actual is None else job.crps[:rows]
    return SampleSummary(job.mean[:rows], list(job.quantiles[:, :rows]), crps)


def _spanned(column: np.ndarray, stride: int) -> np.ndarray:
    """The memory from a column's first value to its last, as kernels take only whole arrays."""
    length = max((len(column) - 1) * stride + 1, 0)
    return np.lib.stride_tricks.as_strided(column, (length,), (8,), writeable=False)


@functools.lru_cache(8)
def _sorting_network(size: int) -> np.ndarray:
    """Batcher's merge exchange, as [comparison, (lower, upper)]."""
    layers, top = [np.empty((0, 2), np.int64)], 1 << max(size - 1, 0).bit_length() >> 1
    for bit in (top >> shift for shift in range(top.bit_length())):
        reach, side, distance = top, 0, bit
        while reach >= bit:
            lower = np.flatnonzero(np.arange(size - distance) & bit == side)
            layers.append(np.column_stack([lower, lower + distance]))
            reach, side, distance = reach >> 1, bit, reach - bit
    return np.concatenate(layers)


@helper
def _load_band(job: Sampling, first: int) -> None:
    """Nulls become infinite, so that they are sorted to the end. Find the means."""
    side_by_side = True
    for k in range(BAND):
        row = min(first + k, job.rows - 1)
        job.offsets[k] = (job.places[row] if job.places else row) * job.stride
        side_by_side &= job.offsets[k] == job.offsets[0] + k
    start, mean = job.offsets[0], job.mean + first
    for k in range(0, BAND, LANES):
        store(mean, k, 0.0)
        store(job.present, k, 0.0)
    for number in range(job.column_count):
        values, row = job.columns[number].values, job.band + number * BAND
        for k in range(0, BAND, _CACHE_LINE):  # the processor cannot follow so many columns itself
            prefetch(values, start + BAND + k)
        for k in range(0, BAND, LANES):
            value = load(values, start + k) if side_by_side else gather(values, job.offsets + k)
            store(row, k, known(value, np.inf))
            store(mean, k, load(mean, k) + known(value, 0.0))
            store(job.present, k, load(job.present, k) + present(value))
    for k in range(0, BAND, LANES):
        store(mean, k, load(mean, k) / load(job.present, k))


@inline
def _sort_band(job: Sampling) -> None:
    for number in range(job.comparisons):
        lower, upper = job.band + job.network[2 * number], job.band + job.network[2 * number + 1]
        for k in range(0, BAND, LANES):
            a, b = load(lower, k), load(upper, k)
            store(lower, k, where(a < b, a, b))
            store(upper, k, where(b < a, a, b))


@helper
def _find_crps(job: Sampling, first: int) -> None:
    """The mean doubled quantile loss, with the i-th of n samples as quantile (i - 1/2) / n."""
    for k in range(0, BAND, LANES):
        n, actual = load(job.present, k), load(job.actual, first + k)
        total = n * 0.0
        for rank in range(job.column_count):
            over = load(job.band, rank * BAND + k) - actual
            weight = where(over > 0.0, n, 0.0) - (rank + 0.5)
            total = fma(where(over < np.inf, over, 0.0), weight, total)
        store(job.crps, first + k, 2.0 * total / (n * n))


@helper
def _find_quantiles(job: Sampling, first: int) -> None:
    for number in range(job.quantile_count):
        found = job.quantiles + (number * job.pitch + first)
        for k in range(BAND):
            last = max(int(job.present[k]) - 1, 0)
            rank = job.probabilities[number] * last
            below = int(rank)
            low, high = job.band[below * BAND + k], job.band[min(below + 1, last) * BAND + k]
            found[k] = low + (rank - below) * (high - low)


@kernel
def _summarise(job: Sampling) -> None:
    for first in range(0, job.rows, BAND):
        _load_band(job, first)
        _sort_band(job)
        if job.actual:
            _find_crps(job, first)
        _find_quantiles(job, first)
