"""The kernel behind every score: it picks the targets that count, and feeds them to the losses."""

import numpy as np

from fastcv.engine.feeding import Feeder, feed, first_cell, use_tile_scales
from fastcv.engine.traversal import (
    OK,
    Traversal,
    is_enabled,
    open_series,
    predict_tile,
    status_of,
    tiles_end,
    use_all_leads,
)
from fastcv.jit import Bound, Floats, Ints, Struct, call, inline, kernel
from fastcv.jit.vectors import LANES, store
from fastcv.metrics.ties import Rounding, forgive_rounding, rounding_of

# Out of sample, built-in models are scored on the targets that all forecast. One that reaches less
# than this share of another's targets is too short for the series, and holds nobody back.
LEAST_REACH = 0.25
_NOTHING_SCORED = -2  # in sample, the first cutoff is -1


class ScoreDriver(Struct):
    feeder: Feeder
    first_cell: Ints  # of each series, and one past the last
    first_target: Ints  # of each series, if only some dates count
    stop_target: Ints
    wants_sequences: bool
    by_lead_only: bool  # a run must be of one lead
    keeps_all: bool  # no model is too short, as a user's table is scored on all shared rows
    gapless: bool  # every model is, and totals are not wanted
    score_masked: Bound  # left out where the block cannot need it, so that it is not compiled
    find_window_scales: Bound
    sums: Floats  # those that must start from 0, as rows of `pitch`
    sum_count: int
    pitch: int
    rounding: Rounding
    after_series: list[Bound]  # kernels of `Cells`; the last of them take the results away
    after_count: int
    status: Ints  # [series, model]
    failed_series: int  # in which a model was scored although a fit failed


@inline
def _lay_out_cells(traversal: Traversal, driver: ScoreDriver, number: int) -> None:
    feeder, cells, series = driver.feeder, driver.feeder.cells, traversal.tile.series
    feeder.first_target = driver.first_target[number] if driver.first_target else 0
    feeder.stop_target = driver.stop_target[number] if driver.stop_target else series.length
    cells.earlier = driver.first_cell[number]
    cells.count = driver.first_cell[number + 1] - cells.earlier
    cells.size = cells.count * cells.models
    if feeder.by_cutoff:  # so that a run's cells lie side by side
        cells.cell_stride, cells.model_stride = 1, cells.count
    else:  # in the order of the result's rows
        cells.cell_stride, cells.model_stride = cells.models, 1
    # Run along whichever is longer, unless the cells or the autocorrelation need the other.
    leads = 1 if traversal.total else series.lead_count
    longer = leads > (1 if feeder.by_cutoff and driver.wants_sequences else series.cutoff_count)
    by_lead_only = feeder.by_lead or driver.by_lead_only or series.banded
    feeder.along_leads = longer and leads > 1 and not by_lead_only
    feeder.run.separate = feeder.by_cutoff and not feeder.along_leads
    if feeder.along_leads:
        cells.sequential = feeder.by_cutoff or series.cutoff_count == 1
    else:
        cells.sequential = not feeder.by_cutoff and (feeder.by_lead or leads == 1)


@inline
def _score_complete(traversal: Traversal, feeder: Feeder, j: int) -> None:
    """Score a lead where only a model's first forecasts can be missing: no copy and no mask."""
    tile, run, longest_warm_up = traversal.tile, feeder.run, 0
    first = tile.first_cutoff + tile.series.leads[j]
    count, cell = min(tile.count, feeder.stop_target - first), first_cell(feeder, tile, j)
    too_early = max(feeder.first_target - first, 0)
    if count <= too_early:
        return
    for model in range(traversal.models):
        entrant = traversal.entrants[model]
        mean, missing = entrant.forecast.mean + j * entrant.forecast.stride, too_early
        while entrant.active and missing < count and np.isnan(mean[missing]):
            missing += 1
        entrant.warm_up, longest_warm_up = missing, max(longest_warm_up, missing)
    run.has_zeros = tile.near.has_zeros
    losses = feeder.losses if run.separate else feeder.complete_losses
    for model in range(traversal.models):
        entrant, forecast = traversal.entrants[model], traversal.entrants[model].forecast
        skip = entrant.warm_up if feeder.own_rows else longest_warm_up
        if entrant.active:
            entrant.reach += count - entrant.warm_up
        if entrant.active and skip < count:
            run.count, run.actual = count - skip, tile.near.y + (first + skip)
            run.reciprocal = tile.near.reciprocal + (first + skip)
            run.target = tile.near.shifted + (first + skip) if forecast.shifted else run.actual
            use_tile_scales(feeder, skip)
            own_cell = cell + skip if run.separate else cell
            feed(feeder, losses, model, own_cell, forecast, j * forecast.stride + skip)
            feeder.cells.last_scored = max(feeder.cells.last_scored, tile.first_cutoff + count - 1)


@inline
def _score_series(traversal: Traversal, driver: ScoreDriver) -> None:
    tile, feeder = traversal.tile, driver.feeder
    if feeder.cells.size <= LANES:  # the same, without a loop within a loop
        for row in range(driver.sum_count):
            store(driver.sums, row * driver.pitch, 0.0)
    else:
        for row in range(driver.sum_count):
            for cell in range(0, feeder.cells.size, LANES):
                store(driver.sums, row * driver.pitch + cell, 0.0)
    feeder.cells.last_scored = _NOTHING_SCORED
    complete = driver.gapless and tile.series.complete and not feeder.along_leads
    begin, end = 0, tiles_end(traversal)
    while begin < end:  # not a range, whose length would take a division
        predict_tile(traversal, begin)
        begin += tile.span
        if driver.find_window_scales:
            call(driver.find_window_scales, tile)
        if complete and tile.consecutive:
            for j in range(tile.series.lead_count):
                _score_complete(traversal, feeder, j)
        elif tile.count:
            call(driver.score_masked, tile)


@inline
def _drop_short_models(traversal: Traversal, own_rows: bool) -> bool:
    """Stop scoring models that reach too few targets. Return whether they held others back."""
    most, dropped = 0, False
    for model in range(traversal.models):
        most = max(most, traversal.entrants[model].reach)
    least = 1.0 if own_rows else max(LEAST_REACH * most, 1.0)
    for model in range(traversal.models):
        entrant = traversal.entrants[model]
        if entrant.active and entrant.reach < least:
            entrant.active, dropped = False, True
        entrant.reach = 0
    return dropped and most > 0 and not own_rows


@kernel
def score(traversal: Traversal, driver: ScoreDriver) -> None:
    cells = driver.feeder.cells
    for number in range(traversal.series_count):
        usable = open_series(traversal, number)
        _lay_out_cells(traversal, driver, number)
        while True:
            _score_series(traversal, driver)
            if driver.keeps_all or not _drop_short_models(traversal, driver.feeder.own_rows):
                break
        if cells.series.banded:
            use_all_leads(traversal)
        cells.rounding = rounding_of(cells.series) if usable else 0.0
        forgive_rounding(cells, driver.rounding)
        cells.all_scored, failed = usable, False
        for model in range(traversal.models):
            status = status_of(traversal, model, cells.last_scored > _NOTHING_SCORED)
            driver.status[number * traversal.models + model] = status
            cells.all_scored &= status == OK or not is_enabled(traversal, number, model)
            failed |= status == OK and traversal.entrants[model].forecast.failed
        driver.failed_series += failed
        for k in range(driver.after_count):
            call(driver.after_series[k], cells)
