"""Cutting a part into blocks of about equal work, and running them on threads."""

from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

import numpy as np

from fastcv.models.base import Model
from fastcv.panel.block import Block as Part
from fastcv.runtime import Runtime

R = TypeVar("R")

# Work is counted in rows scanned or forecasts scored; either takes about two nanoseconds.
BLOCK = 6_500_000  # large enough that Python's share of it is small
SMALLEST_BLOCK = 300_000
SERIES = 100  # what a series costs before its first row
MATCHED = 12  # what a row of a user's forecasts costs
STORED = 40  # what a value costs that is kept, and not just added up


def work_of(
    part: Part, models: Sequence[Model], forecasts: np.ndarray, window: int = 0
) -> np.ndarray:
    cost = max([1.0, *(model.cost for model in models)]) * max(len(models) / 4, 1)
    return (part.length * cost + forecasts * (1 + min(window, 10_000) / 50)) + SERIES


def run_blocks(
    part: Part,
    work: np.ndarray,
    job: Callable[[slice], R],
    runtime: Runtime,
    *,
    pooled: bool = False,
) -> Iterator[R]:
    """`job` on each block, in order. Sums over series need blocks that ignore the thread count."""
    done = np.cumsum(work)
    size = float(BLOCK)
    if not pooled:
        rounds = np.ceil(done[-1] / (size * runtime.threads))  # so that all threads end together
        size = max(done[-1] / (rounds * runtime.threads) + 1, SMALLEST_BLOCK)
    cuts = np.searchsorted(done, np.arange(size, min(done[-1], size * len(part)), size)) + 1
    if done[-1] >= size * len(part):
        cuts = np.arange(len(part))
    edges = sorted({0, *cuts.tolist(), len(part)})
    blocks = list(map(slice, edges, edges[1:]))
    results = runtime.stream(job, blocks, inline=done[-1] <= SMALLEST_BLOCK)
    for block, result in zip(blocks, results, strict=True):
        runtime.advance(block.stop - block.start)
        yield result
