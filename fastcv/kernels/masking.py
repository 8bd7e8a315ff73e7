"""Scoring a tile in general: any origins, and with actuals or forecasts missing anywhere."""

import numpy as np

from fastcv.kernels.cells import Scores, feed, step_cell
from fastcv.kernels.compiler import DONE, helper, kernel, spliced
from fastcv.kernels.models.scanning import inverse, origin_in
from fastcv.kernels.simd import LANES, load, present, splat, store, total, where
from fastcv.kernels.tiling import Block, actual_total, sum_steps


@helper
def _score_lines(block: Block, scores: Scores, count: int, cell: int) -> int:
    """Score the first row of `lines` where all models have a forecast. Return the last place."""
    tile, run, pitch = block.tile[0], scores.run[0], scores.line_pitch
    wanted, actual = scores.lines, scores.lines + pitch
    shifted, reciprocal = actual + pitch, actual + 2 * pitch
    store(wanted, count, np.nan)
    for k in range(0, count if block.slots[0].given else 0, LANES):
        offered = splat(0.0)  # benchmarks are judged only on rows that the user's table has
        for model in range(block.models):
            if block.slots[model].given and block.slots[model].active:
                offered += present(load(block.slots[model].line, k))
        store(wanted, k, where(offered > 0.0, load(wanted, k), np.nan))
    kept = wanted
    for model in range(block.models):
        slot, reach = block.slots[model], splat(0.0)
        if slot.active:
            forecasts = slot.line
            for k in range(0, count, LANES):
                forecast = load(forecasts, k)
                reach += where(forecast == forecast, present(load(wanted, k)), 0.0)
                store(actual, k, where(forecast == forecast, load(kept, k), np.nan))
            slot.reach += int(total(reach))
            kept = wanted if tile.in_sample else actual
    zeros, base = splat(0.0), tile.y[0]
    for k in range(0, count, LANES):
        value = load(kept, k)
        store(shifted, k, value - base)
        store(reciprocal, k, inverse(value))
        zeros += where(value == 0.0, 1.0, 0.0)
    run.count, run.actual, run.reciprocal = count, kept, reciprocal
    run.plain, run.zeros = 0, total(zeros) > 0.0
    for model in range(block.models):
        slot = block.slots[model]
        if slot.active:
            run.target = shifted if slot.shifted and not block.total else kept
            run.forecast, run.layer, run.bounded = slot.line, slot.line_layer, slot.given
            feed(block, scores, model, cell)
    while count and kept[count - 1] != kept[count - 1]:
        count -= 1
    return count - 1


@spliced
def _score_step(block: Block, scores: Scores, j: int) -> None:
    """Score one step from all of the tile's origins."""
    tile = block.tile[0]
    step, count, actual = tile.steps[j], tile.count, scores.lines
    while count and origin_in(tile, count - 1) + step >= tile.length:
        count -= 1
    for model in range(block.models):
        slot = block.slots[model]
        slot.line, slot.line_layer = slot.cube + j * slot.cube_stride, slot.layer
        if block.total and slot.active:
            sum_steps(tile, slot, slot.line_buffer)
            slot.line, slot.line_layer = slot.line_buffer, scores.line_pitch
    if block.total or not tile.consecutive:
        for k in range(count):
            origin = origin_in(tile, k)
            actual[k] = actual_total(tile, origin) if block.total else tile.y[origin + step]
    else:
        targets = tile.near + (tile.origins[0] + step)
        for k in range(0, count, LANES):
            store(actual, k, load(targets, k))
    scores.run[0].inverse_scale = scores.window_scales[0].inverse
    cell = step_cell(block, scores, 0 if block.total else j)
    last = _score_lines(block, scores, count, cell) if count else -1
    if last >= 0:
        scores.last_scored = max(scores.last_scored, origin_in(tile, last))


@spliced
def _score_origin(block: Block, scores: Scores, k: int) -> None:
    """Score all steps from one origin."""
    tile, pitch, scales = block.tile[0], scores.line_pitch, scores.window_scales[0]
    origin, count, own_scales = origin_in(tile, k), 0, scores.lines + 4 * scores.line_pitch
    while count < tile.horizon and origin + tile.steps[count] < tile.length:
        scores.lines[count] = tile.y[origin + tile.steps[count]]
        if scores.window_kernel:
            own_scales[count] = scales.inverse[k]
            own_scales[pitch + count] = scales.inverse[scales.pitch + k]
        count += 1
    for model in range(block.models):
        slot = block.slots[model]
        slot.line, slot.line_layer = slot.line_buffer, pitch
        for layer in range(slot.layers * slot.active):
            source, target, j = slot.cube + (layer * slot.layer + k), slot.line + layer * pitch, 0
            while j < count:
                target[j] = source[j * slot.cube_stride]
                j += 1
    scores.run[0].inverse_scale = own_scales
    if count and _score_lines(block, scores, count, (block.taken + k) * scores.by_origin) >= 0:
        scores.last_scored = origin


@kernel
def score_masked(block: Block, scores: Scores) -> int:
    tile = block.tile[0]
    if scores.along_steps:
        for k in range(tile.count):
            _score_origin(block, scores, k)
    else:
        for j in range(tile.horizon - 1 if block.total else 0, tile.horizon):
            _score_step(block, scores, j)
    return DONE
