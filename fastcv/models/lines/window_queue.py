"""Any mergeable summary over a sliding window, at the same cost whatever its width.

A season's observed rows in the window are a queue. Those up to a pivot are summarised backwards
once, and later ones forwards as they come. A window is then two summaries merged: nothing is ever
taken away, so an outlier leaves no trace. Times and values are measured from the pivot's, which is
in the window, so a high level or a late date costs no digits.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from fastcv.jit import Floats, Ints, Struct, helper
from fastcv.jit.buffers import empty
from fastcv.models.lines.scan import UNBOUNDED, Seasons, window_lengths
from fastcv.models.tiles import Tile

Summary = Any  # a tuple of floats


class WindowQueue(Struct):
    seasons: Seasons
    most: int  # values of a season that a window holds
    positions: Ints
    behind: Floats  # for each of them, the summary from there to the pivot


def new_queue(seasons: Seasons, nothing: Summary, most: int | None = None) -> WindowQueue:
    room = 2 * seasons.apart  # a tile, and a window before it
    return WindowQueue(
        seasons=seasons,
        most=most or UNBOUNDED,
        positions=empty(room, np.int64),
        behind=empty(room * len(nothing)),
    )


def slider(
    nothing: Summary,
    single: Callable[[float, float], Summary],
    merge: Callable[[Any, Summary, Summary], Summary],
    fetch: Callable[[Floats], Summary],
    emit: Callable[[Any, int, Summary, int, float, float], None],
) -> Callable[[Tile, Any], None]:
    """Make `slide(tile, state)`, for a state with a `queue`.

    - `nothing` summarises no row, and `single(time, value)` one.
    - `merge(state, earlier, later)` joins two summaries.
    - `fetch(pointer)` reads one from memory.
    - `emit(state, place, summary, count, pivot's time, pivot's value)` is given each window.
    """
    size = len(nothing)

    @helper
    def one_season(tile: Tile, state: Any, first: int, reach: int, apart: int) -> None:
        y, period, most = tile.series.y, state.queue.seasons.period, state.queue.most
        queue, behind = state.queue.positions, state.queue.behind
        t, held = first, 0
        while t - period >= max(0, first - reach) and held < most:
            t -= period
            held += y[t] == y[t]
        head = tail = 0
        pivot, start, base, ahead = -1, 0.0, 0.0, nothing
        while t < tile.end:
            if y[t] == y[t]:
                queue[tail] = t
                tail += 1
                ahead = merge(state, ahead, single(t - start, y[t] - base))
            while head < tail and (queue[head] < t - reach or tail - head > most):
                head += 1
            if t >= first and head == tail:
                emit(state, t + apart, nothing, 0, 0.0, 0.0)
            elif t >= first:
                if head > pivot:
                    pivot = place = tail - 1
                    start, base, ahead = float(queue[pivot]), y[queue[pivot]], nothing
                    while place >= head:
                        row = single(queue[place] - start, y[queue[place]] - base)
                        ahead = merge(state, row, ahead)
                        for field in range(size):
                            behind[size * place + field] = ahead[field]
                        place -= 1
                    ahead = nothing
                window = merge(state, fetch(behind + size * head), ahead)
                emit(state, t + apart, window, tail - head, start, base)
            t += period

    @helper
    def slide(tile: Tile, state: Any) -> None:
        seasons = state.queue.seasons
        low = max(tile.begin - seasons.period, 0)
        for shorter in range(window_lengths(seasons)):
            apart, reach = shorter * seasons.apart, seasons.reach - shorter * seasons.period
            for t in range(tile.begin - seasons.period, low):
                emit(state, t + apart, nothing, 0, 0.0, 0.0)
            for first in range(low, min(low + seasons.period, tile.end)):
                one_season(tile, state, first, reach, apart)

    return slide
