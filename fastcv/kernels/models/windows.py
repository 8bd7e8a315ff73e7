"""Sliding windows for a model that has no scan for them: each window is a series of its own."""

import numpy as np

from fastcv.kernels.compiler import DONE, kernel
from fastcv.kernels.memory import Struct, call, struct_at
from fastcv.kernels.models.protocol import Slot, Tile
from fastcv.kernels.models.scanning import load_tile
from fastcv.kernels.simd import LANES


class Inner(Struct):
    """The same model, set up for one origin of an expanding window."""

    tile: list[Tile]
    slot: list[Slot]


_inner = struct_at(Inner)


@kernel
def each_window(tile: Tile, slot: Slot) -> int:
    window, model = _inner(slot.context).tile[0], _inner(slot.context).slot[0]
    window.steps, window.horizon, window.stride = tile.steps, tile.horizon, LANES
    window.count = window.consecutive = 1
    for k in range(tile.count):
        origin = int(tile.positions[k])
        first = max(origin - tile.window + 1, 0)
        while first <= origin and tile.y[first] != tile.y[first]:
            first += 1
        base = np.nan
        if first <= origin:
            window.y, window.length = tile.y + first, origin - first + 1
            window.complete, window.serial = tile.complete, window.serial + 1
            for lane in range(LANES):
                window.origins[lane] = window.positions[lane] = origin - first
            load_tile(window, 0, 0)
            call(model.kernel, window, model)
            base = window.y[0] if model.shifted else 0.0
        for j in range(tile.horizon):
            slot.mean[j * tile.stride + k] = model.mean[j * LANES] + base
            if tile.intervals:
                slot.variance[j * tile.stride + k] = model.variance[j * LANES] + base * 0.0
    return DONE
