"""How clearly a series repeats with a given period."""

import numpy as np

from fastcv.jit import Floats, Ints, Struct, helper, inline, kernel
from fastcv.jit.buffers import empty, padded
from fastcv.jit.vectors import LANES, fma, known, load, present, ramp, splat, store, total, where
from fastcv.panel.block import Block

CLEAR = 2.8  # as a normal deviate: chance gives it about once in 500


class SeasonTest(Struct):
    count: int
    values: Floats
    start: Ints
    length: Ints
    period: int
    terms: Floats  # working space: a series' changes, or its distances from a line
    evidence: Floats


def season_evidence(block: Block, period: int) -> np.ndarray:
    """For each series, as a normal deviate; 0 without two cycles."""
    test = SeasonTest(
        count=len(block) if period > 1 else 0,
        values=block.values,
        start=block.start,
        length=block.length,
        period=period,
        terms=empty(padded(int(block.length.max()))),
        evidence=np.zeros(len(block)),
    )
    _test_seasons(test)
    return test.evidence


@helper
def _seasons_explain(terms: Floats, count: int, period: int, level: float) -> float:
    """The likelihood ratio of a mean for each season against one mean."""
    store(terms, count, np.nan)
    seen = sums = squares = explained = splat(0.0)
    for season in range(0, period, LANES):
        own_seen = own_sum = splat(0.0)
        beyond = where(ramp(season) < period, 0.0, np.nan)
        for t in range(season, count, period):
            term = load(terms, t) + beyond
            own_seen, term = own_seen + present(term), known(term, 0.0)
            own_sum, squares = own_sum + term, fma(term, term, squares)
        explained += known(own_sum * own_sum / own_seen, 0.0)
        seen, sums = seen + own_seen, sums + own_sum
    n, size, freedom = total(seen), total(squares), period - 1
    whole = size - total(sums) ** 2 / n
    if n < 2 * period or not whole > 1e-12 * size + 1e-26 * n * level * level:  # only rounding
        return 0.0
    left = max(size - total(explained), 1e-12 * whole)
    ratio = (n - 1 - period / 2) * np.log(whole / left) / freedom
    # The root of chi-squared's deviance holds far into the tail, where a season meets its double.
    return np.sqrt(freedom * (ratio - 1 - np.log(ratio))) if ratio > 1 else 0.0


@inline
def _take_line_away(y: Floats, count: int, terms: Floats) -> None:
    for t in range(count):
        terms[t] = y[t] - y[0]
    store(terms, count, np.nan)
    n = times = squares = values = products = splat(0.0)
    for t in range(0, count, LANES):
        seen, value = present(load(terms, t)), known(load(terms, t), 0.0)
        time = seen * ramp(t)
        n, times, squares = n + seen, times + time, fma(time, time, squares)
        values, products = values + value, fma(time, value, products)
    middle = total(times) / total(n)
    slope = (total(products) - middle * total(values)) / (total(squares) - middle * total(times))
    intercept = total(values) / total(n) - slope * middle
    for t in range(0, count, LANES):
        store(terms, t, load(terms, t) - fma(ramp(t), slope, intercept))


@kernel
def _test_seasons(test: SeasonTest) -> None:
    """In the changes, where a wandering level cannot hide it; or, with four cycles, the values."""
    terms, period = test.terms, test.period
    for series in range(test.count):
        y, count = test.values + test.start[series], test.length[series]
        if count <= 2 * period:
            continue
        level = abs(y[0]) + abs(y[count - 1])
        for t in range(count - 1):
            terms[t] = y[t + 1] - y[t]
        found = _seasons_explain(terms, count - 1, period, level)
        if count >= 4 * period:
            _take_line_away(y, count, terms)
            found = max(found, _seasons_explain(terms, count, period, level))
        test.evidence[series] = found
