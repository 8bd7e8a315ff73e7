"""The terms of every measure. Each kernel adds up a few, over one run of errors.

Built-in models and users' forecasts both arrive here. The sums become measures in `metrics`.
"""

import numpy as np

from fastcv.kernels.compiler import DONE, inline, kernel
from fastcv.kernels.memory import Floats, Struct
from fastcv.kernels.simd import (
    LANES,
    Vec,
    fma,
    known,
    lagged,
    load,
    lookup,
    present,
    ramp,
    splat,
    store,
    total,
    where,
)

# What a sequence of errors keeps for its autocorrelation, from one run to the next.
SEEN, SUM, SQUARES, PRODUCTS, PAIRS, PAIR_SUM, LAST, CENTRE, SEQUENCE = range(9)
LOSS_STEPS, LOSS_LIMIT = 256, 9  # the normal loss table: rows per unit of z, and the largest z


class Run(Struct):
    """One model's forecasts of consecutive origins or steps, beside their targets."""

    count: int
    actual: Floats  # NaN where a target is not scored
    target: Floats  # the same, shifted as the forecasts are
    reciprocal: Floats
    zeros: int  # whether an actual may be 0
    forecast: Floats  # its standard deviations, then any bounds, follow at steps of `layer`
    layer: int
    bounded: int  # use those bounds, and not the normal distribution's
    inverse_scale: Floats  # each error's own, or 0; the squared scale's follow at `scale_layer`
    scale_layer: int
    scaled: int  # whether there are such
    plain: int  # no error is NaN
    sums: Floats  # the cell that the run adds to, in the first row of terms
    pitch: int  # between rows of terms
    each: int  # every error has a cell of its own, from `sums` on
    sequence: Floats
    recentring: int  # only the sequence is wanted, about its centre


class Term(Struct):
    """A kernel of this file, where its sums go, and its arguments."""

    kernel: int
    row: int
    level: float  # a probability
    z: float  # its normal quantile
    lower: int  # the layers that hold a user's bounds; 0 for none
    upper: int
    table: Floats


@inline
def _inside(run: Run, k: int, value: Vec) -> Vec:
    return where(ramp(k) < run.count, value, np.nan)


@inline
def _errors(run: Run, k: int) -> Vec:
    return _inside(run, k, load(run.target, k) - load(run.forecast, k))


@inline
def _tally(run: Run, row: int, k: int, sums: Vec, terms: Vec) -> Vec:
    """Add terms to their own cells, or else to `sums`, which `_close` adds to the one cell."""
    if run.each:
        cells = run.sums + row * run.pitch
        store(cells, k, load(cells, k) + terms)
    return sums + terms


@inline
def _close(run: Run, row: int, sums: Vec) -> None:
    if not run.each:
        run.sums[row * run.pitch] += total(sums)


@inline
def _point_terms(error: Vec, reciprocal: Vec) -> tuple[Vec, Vec, Vec, Vec, Vec]:
    share = error * reciprocal
    return error, error * error, abs(error), share, abs(share)


@kernel
def point(run: Run, term: Term) -> int:
    """n, error, squared, absolute, share, absolute share, zero actuals; and the sequence."""
    target, forecast, reciprocal, sequence = run.target, run.forecast, run.reciprocal, run.sequence
    count, centre, last = run.count, sequence[CENTRE], sequence[LAST]
    errors = squares = sizes = shares = share_sizes = products = pairs = seen = splat(0.0)
    # Most runs have no gap, and all but their last few errors need no mask.
    plain = count - count % LANES if run.plain and not (run.each or run.recentring) else 0
    before = splat(last if last == last else 0.0)
    for k in range(0, plain, LANES):
        terms = _point_terms(load(target, k) - load(forecast, k), load(reciprocal, k))
        errors, squares, sizes = errors + terms[0], squares + terms[1], sizes + terms[2]
        shares, share_sizes = shares + terms[3], share_sizes + terms[4]
        products += terms[0] * lagged(before, terms[0])
        before = terms[0]
    pair_sums = errors + errors
    if plain:
        sequence[PAIRS] += plain - (last != last)
        sequence[PAIR_SUM] += last if last == last else forecast[0] - target[0]
        last = target[plain - 1] - forecast[plain - 1]
        sequence[PAIR_SUM] -= last
    before = splat(last)
    for k in range(plain, count, LANES):
        error = _errors(run, k) - centre
        earlier, before = lagged(before, error), error
        pair = error + earlier
        pairs, pair_sums = pairs + present(pair), pair_sums + known(pair, 0.0)
        products += known(error * earlier, 0.0)
        terms = _point_terms(known(error, 0.0), load(reciprocal, k))
        seen = _tally(run, 0, k, seen, present(error))
        errors = _tally(run, 1, k, errors, terms[0])
        squares = _tally(run, 2, k, squares, terms[1])
        sizes = _tally(run, 3, k, sizes, terms[2])
        shares = _tally(run, 4, k, shares, terms[3])
        share_sizes = _tally(run, 5, k, share_sizes, terms[4])
    n, error_sum, square_sum = plain + total(seen), total(errors), total(squares)
    sequence[SEEN] += n
    sequence[SUM] += error_sum
    sequence[SQUARES] += square_sum
    sequence[PRODUCTS] += total(products)
    sequence[PAIRS] += total(pairs)
    sequence[PAIR_SUM] += total(pair_sums)
    sequence[LAST] = target[count - 1] - forecast[count - 1] - centre
    if run.recentring:
        return DONE
    if not run.each:
        sums, pitch = run.sums, run.pitch
        sums[0] += n
        sums[pitch] += error_sum
        sums[2 * pitch] += square_sum
        sums[3 * pitch] += total(sizes)
        sums[4 * pitch] += total(shares)
        sums[5 * pitch] += total(share_sizes)
    if run.zeros:
        zeros = splat(0.0)
        for k in range(0, count, LANES):
            hits = where(load(run.actual, k) == 0.0, present(_errors(run, k)), 0.0)
            zeros = _tally(run, 6, k, zeros, hits)
        _close(run, 6, zeros)
    return DONE


@kernel
def relative(run: Run, term: Term) -> int:
    """Symmetric share; absolute actual."""
    shares = actuals = splat(0.0)
    for k in range(0, run.count, LANES):
        error, actual = _errors(run, k), load(run.actual, k)
        share = abs(error) / (abs(actual) + abs(actual - error))
        shares = _tally(run, term.row, k, shares, known(share, 0.0))
        actuals = _tally(run, term.row + 1, k, actuals, where(error == error, abs(actual), 0.0))
    _close(run, term.row, shares)
    _close(run, term.row + 1, actuals)
    return DONE


@kernel
def scaled(run: Run, term: Term) -> int:
    """With a scale for each error: how many have one; absolute error; squared error."""
    seen = sizes = squares = splat(0.0)
    for k in range(0, run.count, LANES):
        error, inverse = _errors(run, k), load(run.inverse_scale, k)
        seen = _tally(run, term.row, k, seen, where(inverse > 0.0, present(error), 0.0))
        sizes = _tally(run, term.row + 1, k, sizes, known(abs(error) * inverse, 0.0))
        square = error * error * load(run.inverse_scale, run.scale_layer + k)
        squares = _tally(run, term.row + 2, k, squares, known(square, 0.0))
    _close(run, term.row, seen)
    _close(run, term.row + 1, sizes)
    _close(run, term.row + 2, squares)
    return DONE


@inline
def _above(run: Run, k: int, layer: int, z: float) -> Vec:
    """How far the actuals are above a bound: a user's own, or z deviations from the forecast."""
    if run.bounded and layer:
        return _inside(run, k, load(run.target, k) - load(run.forecast, layer * run.layer + k))
    return _errors(run, k) - z * load(run.forecast, run.layer + k)


@kernel
def interval(run: Run, term: Term) -> int:
    """n; covered; Winkler score; then n and the score again, if each error has a scale."""
    seen = covered = scores = seen_scaled = scores_scaled = splat(0.0)
    row, penalty = term.row, 2.0 / (1.0 - term.level)
    for k in range(0, run.count, LANES):
        over_low, over_high = (
            _above(run, k, term.lower, -term.z),
            _above(run, k, term.upper, term.z),
        )
        outside = where(over_high > 0.0, over_high, 0.0) - where(over_low < 0.0, over_low, 0.0)
        score = fma(penalty, outside, over_low - over_high)
        scored = present(score)
        seen = _tally(run, row, k, seen, scored)
        covered = _tally(run, row + 1, k, covered, where(outside == 0.0, scored, 0.0))
        scores = _tally(run, row + 2, k, scores, known(score, 0.0))
        if run.scaled:
            inverse = load(run.inverse_scale, k)
            seen_scaled = _tally(run, row + 3, k, seen_scaled, where(inverse > 0.0, scored, 0.0))
            scores_scaled = _tally(run, row + 4, k, scores_scaled, known(score * inverse, 0.0))
    _close(run, row, seen)
    _close(run, row + 1, covered)
    _close(run, row + 2, scores)
    _close(run, row + 3, seen_scaled)
    _close(run, row + 4, scores_scaled)
    return DONE


@kernel
def quantile(run: Run, term: Term) -> int:
    """n; pinball loss."""
    seen = losses = splat(0.0)
    for k in range(0, run.count, LANES):
        over = _above(run, k, term.upper, term.z) if term.z else _errors(run, k)
        loss = over * where(over < 0.0, term.level - 1.0, term.level)
        seen = _tally(run, term.row, k, seen, present(loss))
        losses = _tally(run, term.row + 1, k, losses, known(loss, 0.0))
    _close(run, term.row, seen)
    _close(run, term.row + 1, losses)
    return DONE


@kernel
def distribution(run: Run, term: Term) -> int:
    """n; CRPS, which is |error| + deviation * (twice the normal loss at |z|, less 1 / sqrt(pi))."""
    seen = scores = splat(0.0)
    for k in range(0, run.count, LANES):
        size, deviation = abs(_errors(run, k)), load(run.forecast, run.layer + k)
        z = size / deviation
        excess = lookup(term.table, where(z < LOSS_LIMIT, z, LOSS_LIMIT) * LOSS_STEPS)
        score = fma(deviation, excess, size)
        seen = _tally(run, term.row, k, seen, present(score))
        scores = _tally(run, term.row + 1, k, scores, known(score, 0.0))
    _close(run, term.row, seen)
    _close(run, term.row + 1, scores)
    return DONE
