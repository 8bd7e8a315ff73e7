"""Cutting a block into smaller ones of about equal work, and running them on threads."""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple, TypeVar

import numpy as np

from fastcv.models.base import Model
from fastcv.panel.block import Block
from fastcv.runtime import Runtime
from fastcv.schemes import Scheme

R = TypeVar("R")

# Work is counted in rows scanned or forecasts scored; either takes about two nanoseconds.
BLOCK = 40_000_000  # small enough that a progress bar moves, and that Ctrl-C is heard
SMALLEST_BLOCK = 300_000
SET_UP = 500_000  # Python's part of a block, during which no other thread's can run
SERIES = 100  # what a series costs before its first row
MATCHED = 12  # what a row of a user's forecasts costs
POOLED = 2  # what a value costs that has a cell of its own, and is then added up
STORED = 10  # what a value costs that is kept, and not just added up

SERIES_BYTES = 160  # its cutoffs, statuses and the like


class Cost(NamedTuple):
    """Of each series."""

    work: np.ndarray
    bytes: np.ndarray | float  # all that its job allocates for it, the result included


def work_of(
    block: Block, models: Sequence[Model], forecasts: np.ndarray, scheme: Scheme | None = None
) -> np.ndarray:
    """For each series, given the work of its forecasts."""
    costs = [model.cost for model in models]
    cost = max([1.0, sum(costs) / 4, *costs])
    window = getattr(scheme, "window", None) or 0
    work = forecasts * (1 + min(window, 10_000) / 50)
    work += SERIES
    work += block.length if cost == 1 else block.length * cost
    return work


def run_blocks(
    block: Block,
    cost: Cost,
    job: Callable[[slice], R],
    runtime: Runtime,
    *,
    pooled: bool = False,
    set_up: float = 1.0,
) -> Iterator[R]:
    """`job` on each slice of the series, in order.

    Where series are `pooled`, the slices ignore the thread count, so that it changes no sum.
    A job that takes `set_up` times the usual to prepare gets larger slices.
    """
    total = float(cost.work.sum())
    # With slices of this size, the set-ups one after another take as long as one slice.
    least = max(math.sqrt(total * SET_UP * set_up), SMALLEST_BLOCK)
    size = min(2 * least if pooled else max(total / runtime.threads, least), BLOCK * set_up)
    shares = np.maximum(cost.work / size, cost.bytes / runtime.task_bytes)
    slices = _even_slices(shares, 1 if pooled else runtime.threads)

    def quiet_job(series: slice) -> R:
        with np.errstate(all="ignore"):  # what is undefined becomes null in the result
            return job(series)

    results = runtime.stream(quiet_job, slices, inline=total <= SMALLEST_BLOCK)
    for series, result in zip(slices, results, strict=True):
        runtime.advance(series.stop - series.start)
        yield result
        del result  # before the next is awaited


def _even_slices(shares: np.ndarray, threads: int) -> list[slice]:
    """Slices whose shares add up to about 1 at most. All threads get as many, to end together."""
    count = math.ceil(shares.sum() * (1 - 1e-9))
    if count <= 1:
        return [slice(0, len(shares))]
    done = np.cumsum(shares, out=shares)
    if count > threads:
        count = math.ceil(count / threads) * threads
    if count >= len(done):
        return [slice(number, number + 1) for number in range(len(done))]
    cuts = np.searchsorted(done, np.arange(1, count) * (done[-1] / count)) + 1
    edges = sorted({0, *cuts.tolist(), len(done)})
    return list(map(slice, edges, edges[1:]))
