"""What a model's kernel is shown: one series, a tile at a time.

A position counts periods from 0 at the series' first observed value. A cutoff is the last position
that a forecast may read, and its targets are at `cutoff + lead`.
"""

import numpy as np

from fastcv.jit import Floats, Ints, Struct, helper, inline, move_buffers
from fastcv.jit.vectors import (
    LANES,
    Vec,
    any_lane,
    gather,
    load,
    prefetch,
    ramp,
    splat,
    store,
    total,
    where,
)


class Series(Struct):
    """The series in hand, with its cutoffs and leads. Both ascend."""

    number: int  # in its block
    serial: int  # differs from that of the series before
    y: Floats  # finite, or NaN where not observed
    length: int
    complete: bool  # no value is NaN
    cutoff_count: int
    listed_cutoffs: Ints  # without these, they are `step` apart from `first_cutoff`
    first_cutoff: int
    step: int
    leads: Ints
    lead_count: int
    banded: bool  # the leads are only those of the tile in hand,
    lead_places: Ints  # and have these places among all
    most_leads: int  # of any tile


class TileRows(Struct):
    """Buffers that hold one tile and `halo` values before it, yet are indexed by position."""

    halo: int
    first: int  # the position at which the buffers start now


class NearValues(TileRows):
    """The series from just before the tile to its last target, with room for a last vector."""

    y: Floats  # NaN outside the series
    base: float  # the series' first value
    shifted: Floats  # less that, which keeps digits at a high level
    reciprocal: Floats  # 1 / y, and 0 where that is no number
    has_zeros: bool


class Tile(Struct):
    """A stretch of positions and the cutoffs in it. A series' tiles come in order, from 0."""

    series: Series
    serial: int  # differs from that of the tile before
    begin: int
    end: int
    span: int  # the length of a full tile
    near: NearValues
    earlier_cutoffs: int  # how many the tiles before this one had
    count: int  # of cutoffs
    first_cutoff: int
    consecutive: bool  # if not, these two list the cutoffs, and run on for a vector:
    cutoffs: Ints
    cutoffs_as_floats: Floats


@inline
def follow(rows: TileRows, tile: Tile) -> None:
    """Make the buffers' indices those of this tile. Their contents stay where they are."""
    first = tile.begin - rows.halo
    if first != rows.first:
        move_buffers(rows, rows.first - first)
        rows.first = first


@helper
def carry_over(tile: Tile, row: Floats, count: int, at_start: float) -> None:
    """Fill the `count` positions before the tile from the end of the previous one."""
    for t in range(tile.begin - count, tile.begin):
        row[t] = row[t + tile.span] if tile.begin else at_start


@inline
def series_cutoff(series: Series, k: int) -> int:
    if series.listed_cutoffs:
        return series.listed_cutoffs[k]
    return series.first_cutoff + k * series.step


@inline
def tile_cutoff(tile: Tile, k: int) -> int:
    return tile.first_cutoff + k if tile.consecutive else tile.cutoffs[k]


@inline
def at_cutoffs(tile: Tile, row: Floats, k: int) -> Vec:
    """A row's values at the tile's cutoffs, from the `k`-th on."""
    if tile.consecutive:
        return load(row, tile.first_cutoff + k)
    return gather(row, tile.cutoffs + k)


@inline
def cutoff_positions(tile: Tile, k: int) -> Vec:
    return ramp(tile.first_cutoff + k) if tile.consecutive else load(tile.cutoffs_as_floats, k)


@inline
def reciprocal(value: Vec) -> Vec:
    return where(abs(value) > 0.0, 1.0 / value, 0.0)


@inline
def open_tile(tile: Tile, begin: int, beyond: int) -> int:
    """The first of three steps of `load_tile`. Return where the last vector of `near.y` starts.

    That one is filled now, as it would leave the series.
    """
    y, length, near = tile.series.y, tile.series.length, tile.near
    tile.begin, tile.end, near.base = begin, min(begin + tile.span, length), y[0]
    follow(near, tile)
    near.y[begin - 1] = y[begin - 1] if begin else np.nan
    near.shifted[begin - 1] = near.y[begin - 1] - near.base
    stop = min(tile.end + beyond, length)
    t = tail = stop - (stop - begin) % LANES
    store(near.y, tail, np.nan)
    while t < stop:
        near.y[t], t = y[t], t + 1
    return tail


@inline
def read_ahead(y: Floats, t: int) -> None:
    prefetch(y, t + 320)  # about the next series, while this one is worked on


@inline
def hold(near: NearValues, t: int, value: Vec) -> Vec:
    """Return 1 / value, which `close_tile` mends if it is no number."""
    inverse = 1.0 / value
    store(near.y, t, value)
    store(near.shifted, t, value - near.base)
    store(near.reciprocal, t, inverse)
    return inverse


@inline
def close_tile(tile: Tile, tail: int, inverses: Vec) -> None:
    """`inverses` is the sum of those before the last vector."""
    near, zeros = tile.near, splat(0.0) > 0.0
    t = tail if abs(total(inverses)) < np.inf else tile.begin
    while t <= tail:
        value = load(near.y, t)
        store(near.reciprocal, t, where(abs(value) > 0.0, load(near.reciprocal, t), 0.0))
        zeros, t = zeros | (value == 0.0), t + LANES
    near.has_zeros = any_lane(zeros)


@helper
def load_tile(tile: Tile, begin: int, beyond: int) -> None:
    """Move to the tile at `begin`, with the values up to `beyond` periods after it at hand."""
    y, tail = tile.series.y, open_tile(tile, begin, beyond)
    t, inverses = begin, splat(0.0)
    while t < tail:
        read_ahead(y, t)
        inverses, t = inverses + hold(tile.near, t, load(y, t)), t + LANES
    hold(tile.near, tail, load(tile.near.y, tail))
    close_tile(tile, tail, inverses)
