"""Which group each cell of a block is added to."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from fastcv.columns.arrays import take
from fastcv.columns.stretches import bounds_of, owners, ranges
from fastcv.engine.groups import Groups
from fastcv.engine.scorer import BlockScorer
from fastcv.engine.sums import as_keys, number_groups

_SHORTEST_STRETCH = 4  # on average, for stretches to be cheaper than cells


@dataclass(frozen=True)
class CellGroups:
    """In stretches: consecutive cells of one series that go to consecutive groups."""

    keys: pl.DataFrame  # of each group
    first_stretch: np.ndarray  # of each series, and one past the last
    cell: np.ndarray  # each stretch's first, counted within its series
    size: np.ndarray
    group: np.ndarray  # of that first cell

    def of(self, cells: np.ndarray) -> np.ndarray:
        """The groups of some of the block's cells, which the stretches cover."""
        counts = np.diff(self.first_stretch)
        order = np.lexsort((self.cell, owners(counts)))
        starts = bounds_of(self.size[order])
        place = np.searchsorted(starts, cells, side="right") - 1
        return self.group[order[place]] + cells - starts[place]


def cell_groups(scorer: BlockScorer, groups: Groups) -> CellGroups:
    block = scorer.block
    labels, family = number_groups(block.labels(groups.labels), len(block))
    found = _by_stretches(scorer, groups, family) or _by_cells(scorer, groups, family)
    numbers, *times = found.keys
    keys = pl.DataFrame([*(take(column, numbers.to_numpy()) for column in labels), *times])
    return CellGroups(keys, found.first_stretch, found.cell, found.size, found.group)


def _by_cells(scorer: BlockScorer, groups: Groups, family: np.ndarray) -> CellGroups:
    series, times = groups.of_cells(scorer)
    times = [column.fill_null(strategy="zero") for column in times]  # such a cell is empty
    keys, group = number_groups([pl.Series(family[series]), *times], len(series))
    starts = np.flatnonzero((np.diff(group, prepend=-2) != 1) | (np.diff(series, prepend=-1) != 0))
    return CellGroups(
        keys,
        np.searchsorted(starts, scorer.first_cell),
        starts - scorer.first_cell[series[starts]],
        np.diff(starts, append=len(series)),
        group[starts],
    )


def _by_stretches(scorer: BlockScorer, groups: Groups, family: np.ndarray) -> CellGroups | None:
    """Where cutoffs follow one another on an even clock, no cell need be looked at."""
    block, cutoffs = scorer.block, scorer.cutoffs
    scoring, by_lead = scorer.scoring, scorer.scoring.by_lead and not scorer.scoring.by_target
    fitted_times = cutoffs.in_sample and groups.times != (groups.target,)
    if not scoring.by_cutoff or block.stamps is not None or cutoffs.total or fitted_times:
        return None
    assert block.first is not None and block.calendar is not None
    if (found := _consecutive_cutoffs(scorer)) is None:
        return None
    series, cell, size, cutoff = found
    period, phase = np.divmod(block.first, block.calendar.step)
    kinds = [family, phase, *([] if block.rules is None else [block.rules])]
    kind = _numbered(kinds)[series]
    lead = 0 * series
    if by_lead:  # each stretch once for every lead
        own = owners(cutoffs.lead_count[series])
        j, series = ranges(0, cutoffs.lead_count[series]), series[own]
        cell, size, cutoff = cell[own] + j * cutoffs.count[series], size[own], cutoff[own]
        lead = cutoffs.lead_at(series, j)
        kind = _numbered([kind[own], lead])
    group, leaders, lengths = _number_periods(kind, period[series] + cutoff, size)
    leader = np.repeat(leaders, lengths)  # for each group, a stretch from which to count to it
    cutoff = ranges(cutoff[leaders], lengths)
    times = groups.time_columns(scorer, series[leader], cutoff, lead[leader])
    keys = pl.DataFrame([pl.Series(family[series[leader]]), *times])
    return CellGroups(keys, np.searchsorted(series, np.arange(len(block) + 1)), cell, size, group)


def _numbered(columns: Sequence[np.ndarray]) -> np.ndarray:
    return number_groups(as_keys(columns), len(columns[0]))[1]


def _consecutive_cutoffs(scorer: BlockScorer) -> tuple[np.ndarray, ...] | None:
    """Each stretch's series, first cell, size and first cutoff. None if a series has no cutoff."""
    cutoffs, series = scorer.cutoffs, np.arange(len(scorer.block))
    if scorer.scoring.by_target:  # each cell is as a cutoff with a lead of 0
        return series, 0 * series, np.diff(scorer.first_cell), scorer.first_cell_target
    if not cutoffs.count.all():  # it would need a group all the same
        return None
    if cutoffs.listed is None:
        return (series, 0 * series, cutoffs.count, cutoffs.first) if cutoffs.step == 1 else None
    opens = np.diff(cutoffs.listed, prepend=-3) != 1
    opens[cutoffs.first] = True
    starts = np.flatnonzero(opens)
    if _SHORTEST_STRETCH * len(starts) > len(opens):
        return None
    series = np.searchsorted(cutoffs.first, starts, side="right") - 1
    sizes = np.diff(starts, append=len(opens))
    return series, starts - cutoffs.first[series], sizes, cutoffs.listed[starts]


def _number_periods(
    kind: np.ndarray, start: np.ndarray, size: np.ndarray
) -> tuple[np.ndarray, ...]:
    """Number the periods that the stretches of each kind cover.

    Return each stretch's first number; and, for each span without a hole, its first stretch and
    its length.
    """
    order = np.lexsort((start, kind))
    kind, start, size = kind[order], start[order], size[order]
    furthest = pl.DataFrame({"kind": kind, "stop": start + size})
    reach = furthest.select(pl.col("stop").cum_max().over("kind")).to_series().to_numpy()
    opens = np.r_[True, (kind[1:] != kind[:-1]) | (start[1:] > reach[:-1])]
    firsts, span = np.flatnonzero(opens), np.cumsum(opens) - 1
    lengths = np.maximum.reduceat(reach, firsts) - start[firsts]
    group = np.empty(len(order), np.int64)
    group[order] = bounds_of(lengths)[span] + start - start[firsts][span]
    return group, order[firsts], lengths
