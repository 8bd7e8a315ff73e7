"""Any mergeable summary over a sliding window, at the same cost whatever its width.

A season's observed rows in the window are a queue. Those up to a pivot are summarised backwards
once, and later ones forwards as they come. A window is then two summaries merged: nothing is ever
taken away, so an outlier leaves no trace. Times and values are measured from the pivot's, which is
in the window, so a high level or a late date costs no digits.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from fastcv.kernels.compiler import helper
from fastcv.kernels.memory import Floats, pointer_to
from fastcv.kernels.models.protocol import Fit, Tile
from fastcv.kernels.models.scanning import reach_back, row

Summary = Any  # a tuple of floats


def queue_rows(size: int) -> int:
    """The rows of working space that a slider of summaries this long needs."""
    return 2 + 2 * size


def slider(
    empty: Summary,
    single: Callable[[float, float], Summary],
    merge: Callable[[Fit, Summary, Summary], Summary],
    fetch: Callable[[Floats], Summary],
    emit: Callable[[Floats, int, Summary, int, float, float], None],
    queue_row: int,
) -> Callable[[Fit, Tile, int], None]:
    """Make `slide(fit, tile, most)`, whose windows hold at most `most` values of a season.

    For each position it calls `emit(out, pitch, summary, count, pivot's time, pivot's value)`,
    where `out` is that position in the first row of working space.
    """
    size = len(empty)

    @helper
    def season(fit: Fit, tile: Tile, out: Floats, first: int, reach: int, most: int) -> None:
        y, period, pitch, end = tile.y, fit.period, fit.pitch, tile.end
        queue = pointer_to(fit.work + queue_row * pitch, np.int64)
        behind = fit.work + (queue_row + 2) * pitch
        t, held = first, 0
        while t - period >= max(0, first - reach) and held < most:
            t -= period
            held += y[t] == y[t]
        head = tail = 0
        pivot, start, base, ahead = -1, 0.0, 0.0, empty
        while t < end:
            if y[t] == y[t]:
                queue[tail] = t
                tail += 1
                ahead = merge(fit, ahead, single(t - start, y[t] - base))
            while head < tail and (queue[head] < t - reach or tail - head > most):
                head += 1
            if t >= first and head == tail:
                emit(out + t, pitch, empty, 0, 0.0, 0.0)
            elif t >= first:
                if head > pivot:
                    pivot = place = tail - 1
                    start, base, ahead = float(queue[pivot]), y[queue[pivot]], empty
                    while place >= head:
                        ahead = merge(
                            fit, single(queue[place] - start, y[queue[place]] - base), ahead
                        )
                        for field in range(size):
                            behind[size * place + field] = ahead[field]
                        place -= 1
                    ahead = empty
                whole = merge(fit, fetch(behind + size * head), ahead)
                emit(out + t, pitch, whole, tail - head, start, base)
            t += period

    @helper
    def slide(fit: Fit, tile: Tile, most: int) -> None:
        period, low = fit.period, max(tile.begin - fit.period, 0)
        for shorter in range(1 + (fit.fuller < period)):
            out = row(fit, tile, 0) + shorter * fit.apart
            for t in range(tile.begin - period, low):
                emit(out + t, fit.pitch, empty, 0, 0.0, 0.0)
            for first in range(low, min(low + period, tile.end)):
                season(fit, tile, out, first, reach_back(fit, tile) - shorter * period, most)

    return slide
