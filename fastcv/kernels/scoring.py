"""The driver of every score: it picks the targets that count, and feeds their errors to `terms`."""

import numpy as np

from fastcv.kernels.cells import Scores, feed, step_cell
from fastcv.kernels.compiler import DONE, inline, kernel
from fastcv.kernels.memory import call
from fastcv.kernels.models.protocol import Tile
from fastcv.kernels.scales import series_scales
from fastcv.kernels.simd import LANES, store
from fastcv.kernels.terms import (
    CENTRE,
    LAST,
    PAIR_SUM,
    PAIRS,
    PRODUCTS,
    SEEN,
    SEQUENCE,
    SQUARES,
    SUM,
)
from fastcv.kernels.tiling import (
    FIT_FAILED,
    NON_FINITE,
    OK,
    TOO_SHORT,
    Block,
    last_tile,
    open_series,
    open_tile,
)

ACF_ROW = 7  # after the rows of `terms.point`


@inline
def _score_plain(block: Block, scores: Scores, j: int) -> None:
    """Score a step where only a model's first forecasts can be missing: no copy and no mask."""
    tile, run, common = block.tile[0], scores.run[0], 0
    first = tile.origins[0] + tile.steps[j]
    count, cell = min(tile.count, tile.length - first), step_cell(block, scores, j)
    for model in range(block.models if count > 0 else 0):
        slot = block.slots[model]
        forecasts, skip = slot.cube + j * slot.cube_stride, 0
        while slot.active and skip < count and forecasts[skip] != forecasts[skip]:
            skip += 1
        slot.line, slot.warm_up, common = forecasts, skip, max(common, skip)
    run.plain, run.zeros, run.bounded = not run.each, tile.zeros, 0
    for model in range(block.models if count > 0 else 0):
        slot = block.slots[model]
        skip = slot.warm_up if tile.in_sample else common
        slot.reach += (count - slot.warm_up) * slot.active
        if slot.active and skip < count:
            run.count, run.forecast, run.layer = count - skip, slot.line + skip, slot.layer
            run.actual, run.reciprocal = (
                tile.near + (first + skip),
                tile.reciprocal + (first + skip),
            )
            run.target = tile.shifted + (first + skip) if slot.shifted else run.actual
            run.inverse_scale = scores.window_scales[0].inverse + skip
            feed(block, scores, model, cell + skip * run.each)
            scores.last_scored = max(scores.last_scored, tile.origins[0] + count - 1)


@inline
def _drop_short_models(block: Block) -> bool:
    """Stop scoring models that reach too few targets. Return whether they held others back."""
    most, dropped, in_sample = 0, False, block.tile[0].in_sample
    for model in range(block.models):
        most = max(most, block.slots[model].reach)
    for model in range(block.models):
        slot = block.slots[model]
        if slot.active and (slot.reach == 0 or (4 * slot.reach < most and not in_sample)):
            slot.active, dropped = 0, True
        slot.reach = 0
    return dropped and most > 0 and not in_sample


@inline
def _rounding(tile: Tile) -> float:
    """That of the series' values, judged by the smaller of two in case one is an outlier."""
    middle, last = abs(tile.y[tile.length // 2]), abs(tile.y[tile.length - 1])
    return 1e-15 * (middle if middle < last else last)


@inline
def _finish_sequences(block: Block, scores: Scores, count: int, noise: float) -> bool:
    """Write each cell's ACF, or NaN. Return whether any lost digits, by lying far from zero."""
    imprecise, sequence, row = False, scores.sequences, ACF_ROW * scores.run[0].pitch
    for cell in range(count):
        for model in range(block.models):
            acf = np.nan
            if scores.sequential and sequence[SEEN] > 1:
                n, pairs, mean = sequence[SEEN], sequence[PAIRS], sequence[SUM] / sequence[SEEN]
                spread = sequence[SQUARES] - mean * sequence[SUM]
                imprecise |= spread < 1e-4 * sequence[SQUARES]
                shared = sequence[PRODUCTS] - mean * (sequence[PAIR_SUM] - pairs * mean)
                if pairs and spread > n * noise * noise:
                    acf = shared * n / ((pairs + 1.0) * spread)
            acf = 1.0 if acf > 1.0 else -1.0 if acf < -1.0 else acf
            scores.cells[row + model * scores.model_stride + cell * scores.cell_stride] = acf
            sequence = sequence + SEQUENCE
    return imprecise


@inline
def _copy_row(
    block: Block, scores: Scores, count: int, source: int, target: int, by: float
) -> None:
    """Multiply one row of the series' cells into another. By 0 clears it, whatever it held."""
    pitch = scores.run[0].pitch
    for cell in range(count):
        model = 0
        while model < block.models:
            sums = scores.cells + (model * scores.model_stride + cell * scores.cell_stride)
            sums[target * pitch] = sums[source * pitch] * by if by else 0.0
            model += 1


@inline
def _choose_direction(block: Block, scores: Scores) -> None:
    """Run along whichever is longer, unless the cells or the autocorrelation need the other."""
    tile, run = block.tile[0], scores.run[0]
    origins, steps = block.count[tile.series], 1 if block.total else tile.horizon
    by_step, by_origin, acf = scores.by_step != 0, scores.by_origin != 0, scores.wants_acf != 0
    along = (not by_step) & ((steps > origins) | ((steps > 1) & by_origin & acf))
    alone = by_origin | (origins == 1) if along else (not by_origin) & (by_step | (steps == 1))
    scores.along_steps, scores.sequential, run.each = along, acf & alone, by_origin & (not along)
    run.scale_layer = scores.line_pitch if along else scores.window_scales[0].pitch


@inline
def _reset_sequences(scores: Scores, count: int) -> None:
    for number in range(count):
        sequence = scores.sequences + number * SEQUENCE
        centre = sequence[SUM] / sequence[SEEN] if scores.run[0].recentring else 0.0
        for field in range(LAST):
            sequence[field] = 0.0
        sequence[LAST], sequence[CENTRE] = np.nan, centre


@kernel
def score(block: Block, scores: Scores) -> int:
    tile, run, models = block.tile[0], scores.run[0], block.models
    for series in range(block.series):
        first = scores.first_cell[series] * scores.cell_stride
        scores.cells = scores.sums if scores.finish_kernel else scores.sums + first
        count = scores.first_cell[series + 1] - scores.first_cell[series]
        usable = open_series(block, series)
        _choose_direction(block, scores)
        scores.sequential &= usable
        regular = tile.complete and not (block.total | block.wholes | scores.along_steps)
        # One pass, as a rule. Another follows if a model proves too short, or an ACF imprecise.
        while True:
            _reset_sequences(scores, models * (count if scores.sequential else 1))
            scores.last_scored = -1
            for begin in range(0, last_tile(block) if usable else 0, tile.span):
                open_tile(block, begin)
                if scores.window_kernel:
                    call(scores.window_kernel, tile, scores.window_scales[0])
                if regular and tile.consecutive:
                    for j in range(tile.horizon):
                        _score_plain(block, scores, j)
                elif tile.count:
                    call(scores.masked_kernel, block, scores)
            if _drop_short_models(block):
                for row in range(scores.rows):
                    _copy_row(block, scores, count, row, row, 0.0)
                continue
            noise = _rounding(tile) if usable else 0.0
            run.recentring = _finish_sequences(block, scores, count, noise) and not run.recentring
            if not run.recentring:
                break
        if usable and scores.scaling_count:
            end = tile.length if tile.in_sample else scores.last_scored + 1
            size, square = series_scales(tile, scores.lag, end)
            for number in range(scores.scaling_count if size > 0.0 else 0):
                scaling = scores.scalings + 3 * number
                unit = square if scaling[2] == 2 else size if scaling[2] else 1.0
                _copy_row(block, scores, count, scaling[0], scaling[1], 1.0 / unit)
        if scores.finish_kernel:
            span = scores.span[0]
            span.first, span.size, span.series = first, count * scores.cell_stride, series
            call(scores.finish_kernel, scores.columns[0], span)
            for k in range(0, scores.rows * run.pitch, LANES):
                store(scores.sums, k, 0.0)
        for model in range(models):
            slot = block.slots[model]
            status = OK if slot.active else FIT_FAILED if slot.failed else TOO_SHORT
            scores.status[series * models + model] = (
                NON_FINITE if block.infinite[series] else status
            )
    return DONE - block.broken
