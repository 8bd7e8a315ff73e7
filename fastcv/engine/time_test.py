"""How much the ratio of two models' losses varies over time, however long errors last.

Each cutoff gives the difference of the two models' shares of their own total loss. The variance of
the log of the ratio is found from the first few cosine terms of those differences: slow waves,
whose size does not hang on how neighbouring cutoffs are related.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fastcv.jit import Bytes, Floats, Ints, Struct, helper, inline, kernel
from fastcv.jit.buffers import empty, padded
from fastcv.jit.vectors import LANES, final, fma, load, prefix, splat, store
from fastcv.metrics.runs import Cells, total_of
from fastcv.models.tiles import Series, series_cutoff

# A benchmark with this many times the error of the best is no contender, and is not tested. Its
# errors often drift so slowly that no test could confirm what is plain to see.
CONTENDS_UP_TO = 1.5
FAR_APART = 3.0  # one total loss over another, from which their plain difference is tested too
_BINS = 64  # more cutoffs are added up into so many, which slow waves do not notice
_MOST_SLOW_TERMS, _MOST_TERMS = 16, 32


class LossRow(Struct):
    values: Floats  # [model, cutoff]
    contends_up_to: float  # on their own scale


class TimeTest(Struct):
    n: Floats
    losses: list[LossRow]
    choice: Bytes  # of `losses`, for each series
    judged: Ints  # model numbers
    judged_count: int
    rivals: Ints
    rival_count: int
    first_unit: Ints  # of each series. It has a unit for each lead, if its cells are by lead
    by_lead: bool
    # For each unit:
    cutoffs: Ints  # how many have errors
    overlap: Ints  # how many of them a forecast's horizon spans
    variance: Floats  # [unit, judged, rival]; left NaN where the rival is no contender
    freedom: Floats
    plain_variance: Floats  # of the difference over the larger total; only if they are far apart
    plain_freedom: Floats
    # Working space:
    scored: Ints  # the cells that have errors
    bin_ends: Ints  # places among those
    bins_for: int  # so many of them
    running: Floats  # the total of a model's losses up to each cell
    totals: Floats  # by rival
    shares: Floats  # [rival, bin], and then those of the judged model
    waves: Floats  # [bin, term]
    waves_for: int  # so many bins
    terms: Floats


@dataclass(frozen=True)
class OverTime:
    cutoffs: np.ndarray
    overlap: np.ndarray
    variance: np.ndarray
    freedom: np.ndarray
    plain_variance: np.ndarray
    plain_freedom: np.ndarray


def new_time_test(
    n: np.ndarray,
    losses: Sequence[tuple[np.ndarray, float]],
    choice: np.ndarray,
    pairs: tuple[Sequence[int], Sequence[int]],
    first_unit: np.ndarray,
    most_cutoffs: int,
) -> tuple[TimeTest, OverTime]:
    """`losses` come with their metrics' powers, and `pairs` are the judged and their rivals."""
    (judged, rivals), units = pairs, int(first_unit[-1])
    shape = (units, len(judged), len(rivals))
    found = OverTime(*empty((2, units), np.int64), *np.full((4, *shape), np.nan))
    test = TimeTest(
        n=n,
        losses=[LossRow(values=row, contends_up_to=CONTENDS_UP_TO ** (1 / p)) for row, p in losses],
        choice=choice.astype(np.uint8),
        judged=np.array(judged, np.int64),
        judged_count=len(judged),
        rivals=np.array(rivals, np.int64),
        rival_count=len(rivals),
        first_unit=first_unit,
        scored=empty(most_cutoffs, np.int64),
        bin_ends=empty(_BINS, np.int64),
        running=empty(padded(most_cutoffs)),
        totals=empty(len(rivals)),
        shares=empty((len(rivals) + 1) * _BINS),
        waves=empty(_BINS * _MOST_TERMS),
        terms=empty(_MOST_TERMS),
        **vars(found),
    )
    return test, found


@inline
def _list_scored(test: TimeTest, series: Series, n: Floats, furthest: int) -> tuple[int, int]:
    """How many cutoffs have errors, and the most of them that one horizon spans."""
    count, earliest, overlap = 0, 0, 1
    for k in range(series.cutoff_count):
        if n[k] > 0.0:
            test.scored[count] = k
            count += 1
    if furthest > 1:
        for place in range(count):
            cutoff = series_cutoff(series, test.scored[place])
            while series_cutoff(series, test.scored[earliest]) + furthest <= cutoff:
                earliest += 1
            overlap = max(overlap, place - earliest + 1)
    return count, overlap


@inline
def _find_bins(test: TimeTest, count: int) -> None:
    if test.bins_for != count:
        for number in range(min(count, _BINS)):
            test.bin_ends[number] = (number + 1) * count // min(count, _BINS)
        test.bins_for = count


@helper
def _fill_shares(test: TimeTest, loss: Floats, whole: float, count: int, shares: Floats) -> None:
    """Each bin's share of the loss. A model without any has the same at every cutoff."""
    running, so_far, before = test.running, splat(0.0), 0.0
    for k in range(0, test.scored[count - 1] + 1, LANES):
        partial = prefix(load(loss, k))
        store(running, k, partial + so_far)
        so_far += final(partial)
    scale, number = 1.0 / (whole if whole else count), 0
    while number < min(count, _BINS):  # not a for loop, which LLVM would make slow gathers of
        end = test.bin_ends[number]
        reached = running[test.scored[end - 1]] if whole else float(end)
        shares[number], before, number = (reached - before) * scale, reached, number + 1


@inline
def _fill_waves(test: TimeTest, bins: int) -> None:
    for number in range(bins):
        first = math.cos(math.pi * (number + 0.5) / bins)
        before, wave = 1.0, first
        for term in range(_MOST_TERMS):
            test.waves[number * _MOST_TERMS + term] = wave
            before, wave = wave, 2.0 * first * wave - before
    test.waves_for = bins


@inline
def _term_counts(count: int, overlap: int) -> tuple[int, int]:
    """How many terms are slow enough for errors that last, and how many for errors that do not."""
    slow = min(max(0.4 * count ** (2 / 3), 2.0), count / (2 * overlap), _MOST_SLOW_TERMS)
    slow = max(int(slow), 1)
    most = min(3 * slow, count // 3, (count - 1) // (2 * overlap - 1), _MOST_TERMS)
    return slow, max(most, slow)


@helper
def _variance(
    test: TimeTest, a: Floats, b: Floats, weight: float, slow: int, most: int
) -> tuple[float, float]:
    """Of `a - weight * b`: the larger of two estimates.

    The more they agree, the more degrees of freedom it has.
    """
    for term in range(0, most, 2 * LANES):
        low = high = splat(0.0)
        for number in range(test.waves_for):
            waves = test.waves + (number * _MOST_TERMS + term)
            difference = a[number] - weight * b[number]
            low = fma(difference, load(waves, 0), low)
            high = fma(difference, load(waves, LANES), high)
        store(test.terms, term, low * low)
        store(test.terms, term + LANES, high * high)
    squares = from_slow = 0.0
    for term in range(most):
        squares += test.terms[term]
        from_slow = 2.0 * squares / slow if term < slow else from_slow
    from_all = 2.0 * squares / most
    if from_all >= from_slow:
        return from_all, float(most)
    return from_slow, slow + (most - slow) * (from_all / from_slow) ** 2


@helper
def _test_unit(
    test: TimeTest, series: Series, first: int, stride: int, unit: int, lead: int
) -> None:
    """The unit's cells start at `first`, with `stride` from model to model."""
    row, size = test.losses[test.choice[series.number]], series.cutoff_count
    loss, own = row.values + first, test.shares + test.rival_count * _BINS
    count, overlap = _list_scored(test, series, test.n + (first + test.judged[0] * stride), lead)
    test.cutoffs[unit], test.overlap[unit] = count, overlap
    if count < 2:
        return
    if test.waves_for != min(count, _BINS):
        _fill_waves(test, min(count, _BINS))
    _find_bins(test, count)
    slow, most = _term_counts(count, overlap)
    least = np.inf
    for r in range(test.rival_count):
        test.totals[r] = whole = total_of(loss + test.rivals[r] * stride, size)
        has_errors = test.n[first + test.rivals[r] * stride + test.scored[count - 1]] > 0.0
        least = min(least, whole) if has_errors else least
    for r in range(test.rival_count):
        if test.totals[r] <= least * row.contends_up_to:
            rival = loss + test.rivals[r] * stride
            _fill_shares(test, rival, test.totals[r], count, test.shares + r * _BINS)
    for j in range(test.judged_count):
        judged = loss + test.judged[j] * stride
        whole = total_of(judged, size)
        _fill_shares(test, judged, whole, count, own)
        for r in range(test.rival_count):
            if test.totals[r] <= least * row.contends_up_to:
                place = (unit * test.judged_count + j) * test.rival_count + r
                other, ratio = test.shares + r * _BINS, test.totals[r] / whole
                test.variance[place], test.freedom[place] = _variance(
                    test, own, other, 1.0, slow, most
                )
                worse, better = (own, other) if ratio < 1.0 else (other, own)
                lesser = min(ratio, 1.0 / ratio)
                if lesser * FAR_APART < 1.0:
                    plain = _variance(test, worse, better, lesser, slow, most)
                    test.plain_variance[place], test.plain_freedom[place] = plain


@kernel
def of_series(cells: Cells, test: TimeTest) -> None:
    """A taker, for cells that are by cutoff."""
    series, first_unit = cells.series, test.first_unit[cells.series.number]
    for j in range(test.first_unit[series.number + 1] - first_unit):
        lead = series.leads[j if test.by_lead else series.lead_count - 1] if series.length else 1
        _test_unit(test, series, j * series.cutoff_count, cells.model_stride, first_unit + j, lead)


class PooledCutoffs(Struct):
    """Groups whose losses are added up at each cutoff. Each is tested as a series would be."""

    group_count: int
    bounds: Ints  # of each group's cutoffs
    periods: Ints  # of the cutoffs
    furthest_lead: Ints
    series: Series


@kernel
def of_groups(groups: PooledCutoffs, test: TimeTest) -> None:
    series, stride = groups.series, groups.bounds[groups.group_count]
    for group in range(groups.group_count):
        first = groups.bounds[group]
        series.number, series.cutoff_count = group, groups.bounds[group + 1] - first
        series.listed_cutoffs = groups.periods + first
        _test_unit(test, series, first, stride, group, groups.furthest_lead[group])
