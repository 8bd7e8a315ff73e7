"""Cutting a block into jobs, each with its cutoffs, its rows of forecasts and its scorer."""

from collections.abc import Callable, Iterator
from typing import TypeVar

import numpy as np

from fastcv.engine import scheduling
from fastcv.engine.cutoffs import most_targets, scheme_cutoffs, table_cutoffs
from fastcv.engine.scoring import BlockScorer, Scoring
from fastcv.engine.user_models import note_quantile_faults, supplied_models
from fastcv.forecasts import BlockForecasts, MatchedForecasts
from fastcv.panel.block import NO_MATCH, Block
from fastcv.runtime import Runtime
from fastcv.schemes import CV

R = TypeVar("R")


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
        supplied = supplied_models(
            layout.models, table, own, [*scoring.added_up], scoring.quantiles
        )
        result = take(BlockScorer(scoring, own, cutoffs, table, supplied))
        note_quantile_faults(supplied, runtime.notices)
        return result

    work, set_up = _work(scoring, block, matched), max(len(scoring.models) / 4, 1)
    return scheduling.run_blocks(block, work, job, runtime, pooled=pooled, set_up=set_up)


def _leave_out_other_dates(table: BlockForecasts, first: np.ndarray, stop: np.ndarray) -> None:
    """So that they are not counted as missing, if they are."""
    rows = np.diff(table.bounds)
    outside = (table.target < np.repeat(first, rows)) | (table.target >= np.repeat(stop, rows))
    table.cutoff[outside] = table.lead[outside] = NO_MATCH


def _work(scoring: Scoring, block: Block, matched: MatchedForecasts | None) -> np.ndarray:
    """Each series' work: its rows, its forecasts, and the cells that it has."""
    if matched is None:
        targets = most_targets(scoring.scheme, block)
        work, leads = targets, np.minimum(targets, getattr(scoring.scheme, "h", 1))
    else:
        targets = np.diff(matched.bounds)
        work, leads = targets * scheduling.MATCHED, np.minimum(targets, block.length)
    if scoring.by_cutoff:
        # Cells are given their groups one by one, unless cutoffs follow one another on a grid.
        scheme = scoring.scheme
        spaced = isinstance(scheme, CV) and (scheme.step > 1 or scheme.cutoffs)
        stored = scoring.keeps_cells or spaced or block.stamps is not None
        each = scheduling.STORED if stored else scheduling.POOLED
        if scoring.keeps_cells:  # with a value for each pair of models, in slices `set_up` enlarges
            each *= max(len(scoring.models) // 4, 1) ** 3
        work = work + targets * each
    elif scoring.by_lead:
        work = work + leads * (scheduling.STORED // 4)
    return scheduling.work_of(block, scoring.models, work, scoring.scheme)
