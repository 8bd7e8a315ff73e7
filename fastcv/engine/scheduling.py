"""Cutting a block into smaller ones of about equal work, and running them on threads."""

from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

import numpy as np

from fastcv.models.base import Model
from fastcv.panel.block import Block
from fastcv.runtime import Runtime
from fastcv.schemes import Scheme

R = TypeVar("R")

# Work is counted in rows scanned or forecasts scored; either takes about two nanoseconds.
BLOCK = 6_500_000  # large enough that Python's share of it is small
SMALLEST_BLOCK = 300_000
SERIES = 100  # what a series costs before its first row
MATCHED = 12  # what a row of a user's forecasts costs
POOLED = 4  # what a value costs that has a cell of its own, and is then added up
STORED = 40  # what a value costs that is kept, and not just added up


def work_of(
    block: Block, models: Sequence[Model], forecasts: np.ndarray, scheme: Scheme | None = None
) -> np.ndarray:
    """For each series, given the work of its forecasts."""
    costs = [model.cost for model in models]
    cost = max([1.0, sum(costs) / 4, *costs])
    window = getattr(scheme, "window", None) or 0
    return (block.length * cost + forecasts * (1 + min(window, 10_000) / 50)) + SERIES


def run_blocks(
    block: Block,
    work: np.ndarray,
    job: Callable[[slice], R],
    runtime: Runtime,
    *,
    pooled: bool = False,
    set_up: float = 1.0,
) -> Iterator[R]:
    """`job` on each slice of the series, in order.

    Where series are `pooled`, the slices ignore the thread count, so that it changes no sum.
    A job that takes `set_up` times the usual to prepare gets slices that much larger.
    """
    done = np.cumsum(work)
    size = BLOCK * set_up
    if not pooled:
        rounds = np.ceil(done[-1] / (size * runtime.threads))  # so that all threads end together
        size = max(done[-1] / (rounds * runtime.threads) + 1, SMALLEST_BLOCK)
    if done[-1] >= size * len(block):
        cuts = np.arange(len(block))
    else:
        cuts = np.searchsorted(done, np.arange(size, done[-1], size)) + 1
    edges = sorted({0, *cuts.tolist(), len(block)})
    slices = list(map(slice, edges, edges[1:]))

    def quiet_job(series: slice) -> R:
        with np.errstate(all="ignore"):  # what is undefined becomes null in the result
            return job(series)

    results = runtime.stream(quiet_job, slices, inline=done[-1] <= SMALLEST_BLOCK)
    for series, result in zip(slices, results, strict=True):
        runtime.advance(series.stop - series.start)
        yield result
