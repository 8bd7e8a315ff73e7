"""Sliding windows for a model that has no scan for them: each window is a series of its own."""

import numpy as np

from fastcv.kernels.compiler import DONE, kernel
from fastcv.kernels.memory import Struct, call, struct_at
from fastcv.kernels.models.protocol import Slot, Tile
from fastcv.kernels.models.scanning import load_tile, origin_in


class Inner(Struct):
    """The same model, set up for one origin of an expanding window."""

    tile: list[Tile]
    slot: list[Slot]


_inner = struct_at(Inner)


@kernel
def each_window(tile: Tile, slot: Slot) -> int:
    window, model = _inner(slot.context).tile[0], _inner(slot.context).slot[0]
    window.steps, window.horizon, window.stride = tile.steps, tile.horizon, model.stride
    window.count = window.consecutive = 1
    for k in range(tile.count):
        origin = origin_in(tile, k)
        first = max(origin - tile.window + 1, 0)
        while first <= origin and tile.y[first] != tile.y[first]:
            first += 1
        base, model.cube, model.cube_stride = np.nan, model.mean, model.stride
        if first <= origin:
            window.y, window.length = tile.y + first, origin - first + 1
            window.complete, window.serial = tile.complete, window.serial + 1
            window.origins[0] = origin - first
            load_tile(window, 0, 0)
            call(model.kernel, window, model)
            base = window.y[0] if model.shifted else 0.0
        for j in range(tile.horizon):
            slot.mean[j * tile.stride + k] = model.cube[j * model.cube_stride] + base
            if tile.intervals:
                slot.variance[j * tile.stride + k] = model.variance[j * model.stride] + base * 0.0
    return DONE
