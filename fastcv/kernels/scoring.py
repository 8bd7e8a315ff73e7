"""The driver of every score: it picks the targets that count, and feeds their errors to `terms`.

A series' sums go to its cells: one, or one for each step, origin, or both (step by step).
"""

import numpy as np

from fastcv.kernels.compiler import DONE, helper, inline, kernel
from fastcv.kernels.memory import Floats, Ints, Struct, call
from fastcv.kernels.models.protocol import Tile
from fastcv.kernels.models.scanning import at_origins, first_origin, inverse
from fastcv.kernels.scales import WindowScales, series_scales
from fastcv.kernels.simd import LANES, load, present, splat, store, total, where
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
    Run,
    Term,
)
from fastcv.kernels.tiling import (
    Block,
    actual_total,
    last_tile,
    open_series,
    open_tile,
    origin_in,
    sum_steps,
)

OK, TOO_SHORT, NON_FINITE, FIT_FAILED = range(4)
ACF_ROW = 7  # after the rows of `terms.point`


class Scores(Struct):
    sums: Floats  # zero at first; a row for each term, of a value for each cell and model
    rows: int
    cell_stride: int  # 1 when cells are by origin
    model_stride: int
    first_cell: Ints  # of each series, and one past the last
    by_step: int
    by_origin: int
    status: Ints  # [series, model]
    lag: int  # of the scale of a series
    scalings: Ints  # triples: the row to scale, the row to fill, the power of its unit
    scaling_count: int
    window_kernel: int  # fills `window_scales`; 0 for none
    window_scales: list[WindowScales]
    wants_acf: int
    sequences: Floats  # [cell of one series, model, SEQUENCE]
    terms: list[Term]
    term_count: int
    run: list[Run]
    lines: Floats  # six rows of `line_pitch`
    line_pitch: int
    # Of the series in hand:
    along_steps: int  # runs follow the steps of one origin, and not the origins of one step
    sequential: int  # each cell's errors are one sequence in time
    last_scored: int  # origin


@inline
def _cell(block: Block, scores: Scores, model: int, cell: int) -> Floats:
    """One of the series' cells, in the first row of sums."""
    cell += scores.first_cell[block.tile[0].series]
    return scores.sums + (model * scores.model_stride + cell * scores.cell_stride)


@helper
def _feed(block: Block, scores: Scores, model: int, cell: int, skip: int) -> None:
    """Hand a model's `line` to the terms, from its `skip`-th forecast on."""
    run, slot = scores.run[0], block.slots[model]
    run.forecast, run.layer, run.bounded = slot.line + skip, slot.line_layer, slot.given
    run.sums = _cell(block, scores, model, cell)
    run.sequence = scores.sequences + SEQUENCE * (model + block.models * cell * scores.sequential)
    for number in range(1 if run.recentring else scores.term_count):
        call(scores.terms[number].kernel, run, scores.terms[number])


@inline
def _warm_up(forecasts: Floats, count: int) -> int:
    k = 0
    while k < count and forecasts[k] != forecasts[k]:
        k += 1
    return k


@helper
def _score_plain(block: Block, scores: Scores, step: int, count: int, cell: int) -> None:
    """Score where only a model's first forecasts can be missing, with no copy and no mask."""
    tile, run, common = block.tile[0], scores.run[0], 0
    for model in range(block.models):
        slot = block.slots[model]
        if slot.active:
            common = max(common, _warm_up(slot.line, count))
            slot.reach += count - _warm_up(slot.line, count)
    run.plain, run.zeros = 1, tile.zeros
    for model in range(block.models):
        slot = block.slots[model]
        skip = _warm_up(slot.line, count) if tile.in_sample else common
        if slot.active and skip < count:
            first = tile.origins[0] + step + skip
            run.count, run.actual, run.reciprocal = (
                count - skip,
                tile.near + first,
                tile.reciprocal + first,
            )
            run.target = tile.shifted + first if slot.shifted else run.actual
            run.inverse_scale = scores.window_scales[0].inverse + skip
            _feed(block, scores, model, cell + skip * run.each, skip)
            scores.last_scored = max(scores.last_scored, tile.origins[0] + count - 1)


@helper
def _score_masked(block: Block, scores: Scores, count: int, cell: int) -> int:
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
        store(shifted, k, load(kept, k) - base)
        store(reciprocal, k, inverse(load(kept, k)))
        zeros += where(load(kept, k) == 0.0, 1.0, 0.0)
    run.count, run.actual, run.reciprocal = count, kept, reciprocal
    run.plain, run.zeros = 0, total(zeros) > 0.0
    for model in range(block.models):
        if block.slots[model].active:
            run.target = shifted if block.slots[model].shifted and not block.total else kept
            _feed(block, scores, model, cell, 0)
    while count and kept[count - 1] != kept[count - 1]:
        count -= 1
    return count - 1


@helper
def _score_step(block: Block, scores: Scores, j: int) -> None:
    """Score one step from all of the tile's origins."""
    tile, step, count = block.tile[0], block.tile[0].steps[j], block.tile[0].count
    while count and origin_in(tile, count - 1) + step >= tile.length:
        count -= 1
    if not count:
        return
    cell = j * scores.by_step * (not block.total)
    if scores.by_origin:
        cell = cell * block.count[tile.series] + block.taken
    for model in range(block.models):
        slot = block.slots[model]
        slot.line, slot.line_layer = slot.cube + j * slot.stride, slot.layer
        if block.total and slot.active:
            sum_steps(tile, slot, slot.line_buffer)
            slot.line, slot.line_layer = slot.line_buffer, scores.line_pitch
    if tile.complete and tile.consecutive and not (block.total or block.wholes):
        _score_plain(block, scores, step, count, cell)
        return
    actual, near, first = scores.lines, tile.near + step, first_origin(tile)
    if block.total or first < -1:
        for k in range(count):
            origin = origin_in(tile, k)
            actual[k] = actual_total(tile, origin) if block.total else near[origin]
    else:
        for k in range(0, count, LANES):
            store(actual, k, at_origins(near, tile.origins, first, k))
    scores.run[0].inverse_scale = scores.window_scales[0].inverse
    last = _score_masked(block, scores, count, cell)
    if last >= 0:
        scores.last_scored = max(scores.last_scored, origin_in(tile, last))


@helper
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
                target[j] = source[j * slot.stride]
                j += 1
    scores.run[0].inverse_scale = own_scales
    if count and _score_masked(block, scores, count, (block.taken + k) * scores.by_origin) >= 0:
        scores.last_scored = origin


@helper
def _score_series(block: Block, scores: Scores, sequences: int) -> None:
    tile = block.tile[0]
    for place in range(0, sequences * SEQUENCE, SEQUENCE):
        sequence = scores.sequences + place
        centre = sequence[SUM] / sequence[SEEN] if scores.run[0].recentring else 0.0
        for field in range(SEQUENCE):
            sequence[field] = 0.0
        sequence[LAST], sequence[CENTRE] = np.nan, centre
    for model in range(block.models):
        block.slots[model].reach = 0
    scores.last_scored = -1
    for begin in range(0, last_tile(block), tile.span):
        open_tile(block, begin)
        if scores.window_kernel:
            call(scores.window_kernel, tile, scores.window_scales[0])
        if scores.along_steps:
            for k in range(tile.count):
                _score_origin(block, scores, k)
        else:
            for j in range(tile.horizon - 1 if block.total else 0, tile.horizon):
                _score_step(block, scores, j)


@inline
def _drop_short_models(block: Block) -> bool:
    """Stop scoring models that reach too few targets. Return whether they held others back."""
    most, dropped = 0, False
    for model in range(block.models):
        most = max(most, block.slots[model].reach)
    in_sample = block.tile[0].in_sample
    for model in range(block.models):
        slot = block.slots[model]
        if slot.active and (slot.reach == 0 or (4 * slot.reach < most and not in_sample)):
            slot.active, dropped = 0, True
    return dropped and most > 0 and not in_sample


@helper
def _write_acf(block: Block, scores: Scores, count: int) -> bool:
    """Finish each sequence. Return whether any lost digits, by lying far from zero."""
    tile, imprecise = block.tile[0], False
    noise = 1e-15 * tile.y[tile.length - 1] if scores.sequential else 0.0  # the values' rounding
    for cell in range(count):
        for model in range(block.models):
            sequence = scores.sequences + SEQUENCE * (
                model + block.models * cell * scores.sequential
            )
            n, pairs, acf = sequence[SEEN], sequence[PAIRS], np.nan
            if scores.sequential and n > 1:
                mean = sequence[SUM] / n
                spread = sequence[SQUARES] - mean * sequence[SUM]
                imprecise |= spread < 1e-4 * sequence[SQUARES]
                shared = sequence[PRODUCTS] - mean * (sequence[PAIR_SUM] - pairs * mean)
                if pairs and spread > n * noise * noise:
                    acf = max(-1.0, min(1.0, shared * n / ((pairs + 1.0) * spread)))
            _cell(block, scores, model, cell)[ACF_ROW * scores.run[0].pitch] = acf
    return imprecise


@inline
def _clear(block: Block, scores: Scores, count: int) -> None:
    for cell in range(count):
        for model in range(block.models):
            for row in range(scores.rows):
                _cell(block, scores, model, cell)[row * scores.run[0].pitch] = 0.0


@inline
def _scale(block: Block, scores: Scores, count: int) -> None:
    """Fill the rows of scaled terms, unless the series has no scale."""
    tile, pitch = block.tile[0], scores.run[0].pitch
    end = tile.length if tile.in_sample else scores.last_scored + 1
    size, square = series_scales(tile, scores.lag, end)
    for number in range(scores.scaling_count if size > 0.0 else 0):
        scaling = scores.scalings + 3 * number
        source, target = scaling[0] * pitch, scaling[1] * pitch
        factor = 1.0 / (square if scaling[2] == 2 else size if scaling[2] else 1.0)
        for cell in range(count):
            for model in range(block.models):
                sums = _cell(block, scores, model, cell)
                sums[target] = sums[source] * factor


@inline
def _choose_direction(block: Block, scores: Scores, tile: Tile) -> None:
    """Run along whichever is longer, unless the cells or the autocorrelation need the other."""
    origins, steps = block.count[tile.series], 1 if block.total else tile.horizon
    by_step, by_origin, acf = scores.by_step, scores.by_origin, scores.wants_acf
    along = not by_step and (steps > origins or (steps > 1 and by_origin and acf))
    scores.along_steps = along
    run = scores.run[0]
    run.each = by_origin and not along
    alone = (by_origin or origins == 1) if along else (by_step or steps == 1)
    scores.sequential = acf and alone and not run.each
    run.scale_layer = scores.line_pitch if along else scores.window_scales[0].pitch


@kernel
def score(block: Block, scores: Scores) -> int:
    tile, run, models = block.tile[0], scores.run[0], block.models
    for series in range(block.series):
        count = scores.first_cell[series + 1] - scores.first_cell[series]
        if open_series(block, series):
            _choose_direction(block, scores, tile)
            sequences = models * (count if scores.sequential else 1)
            while True:
                _score_series(block, scores, sequences)
                if not run.recentring and _drop_short_models(block):
                    _clear(block, scores, count)
                    continue
                imprecise = scores.wants_acf and _write_acf(block, scores, count)
                run.recentring = imprecise and not run.recentring
                if not run.recentring:
                    break
            if scores.scaling_count:
                _scale(block, scores, count)
        else:
            scores.sequential = 0
            _write_acf(block, scores, count)
        for model in range(models):
            slot = block.slots[model]
            status = OK if slot.active else FIT_FAILED if slot.failed else TOO_SHORT
            scores.status[series * models + model] = (
                NON_FINITE if block.infinite[series] else status
            )
    return DONE - block.broken
