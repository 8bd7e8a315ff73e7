"""Cutting a block into jobs, each with its cutoffs, its rows of forecasts and its scorer."""

import contextlib
from collections.abc import Callable, Iterator
from typing import TypeVar

import numpy as np

from fastcv.engine import scheduling
from fastcv.engine.bands import with_bands
from fastcv.engine.cutoffs import cutoff_bytes, most_targets, scheme_cutoffs, table_cutoffs
from fastcv.engine.scorer import BlockScorer
from fastcv.engine.scoring import Scoring
from fastcv.engine.user_models import note_quantile_faults, supplied_models
from fastcv.errors import FastcvError
from fastcv.forecasts import BlockForecasts, MatchedForecasts
from fastcv.notices import Notices
from fastcv.panel.block import NO_MATCH, Block
from fastcv.runtime import Runtime
from fastcv.schemes import CV

R = TypeVar("R")

_CELL_KEY_BYTES = 120  # to find a cell's group


def score_blocks(
    scoring: Scoring,
    block: Block,
    matched: MatchedForecasts | None,
    take: Callable[[BlockScorer], R],
    runtime: Runtime,
    *,
    pooled: bool = False,
) -> Iterator[R]:
    """Cut the block into smaller ones, and `take` what is wanted from each on a thread."""

    def job(series: slice) -> R:
        own = block[series]
        if matched is None:
            return take(BlockScorer(scoring, own, scheme_cutoffs(scoring.scheme, own)))
        table, layout = matched.of(series, own, runtime.notices), matched.layout
        if scoring.dates:
            _leave_out_other_dates(table, *scoring.dates.positions(own))
        cutoffs = table_cutoffs(table, own, in_sample=layout.in_sample)
        if not (layout.in_sample or (scoring.by_lead and scoring.by_cutoff)):
            held = [*scoring.models, *filter(None, [scoring.reference])]
            cutoffs = with_bands(cutoffs, table, held)
        losses, quantiles = [*scoring.added_up], scoring.quantiles
        supplied = supplied_models(layout.models, table, own, losses, quantiles, cutoffs.bands)
        result = take(BlockScorer(scoring, own, cutoffs, table, supplied))
        note_quantile_faults(supplied, runtime.notices)
        return result

    cost, set_up = _cost(scoring, block, matched, pooled), max(len(scoring.models) / 4, 1)
    return scheduling.run_blocks(block, cost, job, runtime, pooled=pooled, set_up=set_up)


def _leave_out_other_dates(table: BlockForecasts, first: np.ndarray, stop: np.ndarray) -> None:
    """So that they are not counted as missing, if they are."""
    rows = np.diff(table.bounds)
    outside = (table.target < np.repeat(first, rows)) | (table.target >= np.repeat(stop, rows))
    table.cutoff[outside] = table.lead[outside] = NO_MATCH


def _cost(
    scoring: Scoring, block: Block, matched: MatchedForecasts | None, merges: bool
) -> scheduling.Cost:
    """Each series' rows, its forecasts, and those of its cells that outlast its turn."""
    scheme, models = scoring.scheme, len(scoring.models)
    by_lead = scoring.by_lead and not scoring.by_target
    if matched is None:
        work = targets = most_targets(scheme, block)
        leads = np.minimum(targets, getattr(scheme, "h", 1)) if by_lead else 1
        size: np.ndarray | float = scheduling.SERIES_BYTES + cutoff_bytes(scheme)
    else:
        targets, models = np.diff(matched.bounds), models + len(matched.layout.models)
        work = targets * scheduling.MATCHED
        leads = np.minimum(targets, _likely_leads(matched, block)) if by_lead else 1
        size = scheduling.SERIES_BYTES + targets * matched.row_bytes
    # Cells are given their groups one by one, unless cutoffs follow one another on a grid.
    spaced = isinstance(scheme, CV) and (scheme.step > 1 or scheme.cutoffs)
    if scoring.by_cutoff and (scoring.keeps_cells or spaced or block.stamps is not None):
        work, size = work + targets * scheduling.STORED, size + targets * _CELL_KEY_BYTES
    elif scoring.by_cutoff:
        work = work + targets * scheduling.POOLED
    elif scoring.by_lead:
        work = work + leads * scheduling.STORED
    held = targets if scoring.keeps_cells else leads
    return scheduling.Cost(
        scheduling.work_of(block, scoring.models, work, scheme),
        size + held * _cell_bytes(scoring, models, block.keys.width, merges),
    )


def _likely_leads(matched: MatchedForecasts, block: Block) -> int:
    """Those of the series with most rows. Finding every series' own is most of a job."""
    rows = np.diff(matched.bounds)
    fullest = slice(number := int(rows.argmax()), number + 1)
    if 2 * rows[number] < matched.bounds[-1]:
        with contextlib.suppress(FastcvError):  # its job will raise it, in the order of the series
            return len(np.unique(matched.of(fullest, block[fullest], Notices()).lead))
    return int(rows[number])


def _cell_bytes(scoring: Scoring, models: int, ids: int, merges: bool) -> float:
    """What is made of one cell of every model, once it is taken from the scorer."""
    if not merges:  # rows of the result, which are copied once more if they are told apart by time
        row = 8 * (len(scoring.metrics) + 4) + 16 * ids
        return models * row * (2.5 if scoring.by_lead or scoring.by_cutoff else 1)
    held_sums = len(scoring.sums) + 4 if scoring.pairs else 1
    return _CELL_KEY_BYTES + 24 * (models * held_sums + 3 * scoring.pairs)
