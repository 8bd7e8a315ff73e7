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
Terms = tuple[Vec, Vec, Vec, Vec, Vec]  # error, squared, absolute, share, absolute share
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
    plain: int  # no error is NaN, and all go to one cell
    sums: Floats  # the cell that the run adds to, in the first row of terms
    pitch: int  # between rows of terms
    each: int  # every error has a cell of its own, from `sums` on
    sequence: Floats
    recentring: int  # only the sequence is wanted, about its centre


class Term(Struct):
    """A kernel of this file, where its sums go, and its arguments."""

    kernel: int
    plain_kernel: int  # for a plain run; often the same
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
def _add_error(sums: Terms, error: Vec, reciprocal: Vec) -> Terms:
    size = abs(error)
    shares, share_sizes = fma(error, reciprocal, sums[3]), fma(size, abs(reciprocal), sums[4])
    return sums[0] + error, fma(error, error, sums[1]), sums[2] + size, shares, share_sizes


@inline
def _record(run: Run, n: float, sums: Terms, products: Vec, pairs: float, pair_sum: float) -> None:
    """Add a run's totals to its sequence and its cell, and count its zero actuals."""
    sequence, cell, pitch = run.sequence, run.sums, run.pitch
    errors, squares, last = total(sums[0]), total(sums[1]), run.count - 1
    sequence[SEEN] += n
    sequence[SUM] += errors
    sequence[SQUARES] += squares
    sequence[PRODUCTS] += total(products)
    sequence[PAIRS] += pairs
    sequence[PAIR_SUM] += pair_sum
    sequence[LAST] = run.target[last] - run.forecast[last] - sequence[CENTRE]
    if not (run.each or run.recentring):
        cell[0] += n
        cell[pitch] += errors
        cell[2 * pitch] += squares
        cell[3 * pitch] += total(sums[2])
        cell[4 * pitch] += total(sums[3])
        cell[5 * pitch] += total(sums[4])
    if run.zeros and not run.recentring:
        zeros, actual, forecast = splat(0.0), run.actual, run.forecast
        for k in range(0, run.count, LANES):
            hits = where(load(actual, k) == 0.0, present(_inside(run, k, load(forecast, k))), 0.0)
            zeros = _tally(run, 6, k, zeros, hits)
        _close(run, 6, zeros)


@kernel
def plain_point(run: Run, term: Term) -> int:
    """`point` where no error is missing, which needs a mask only for the last few."""
    target, forecast, reciprocal, count = run.target, run.forecast, run.reciprocal, run.count
    centre, last, zero = run.sequence[CENTRE], run.sequence[LAST], splat(0.0)
    # Two sets of sums, for alternate vectors: with one, each step would wait for the last.
    sums = others = (zero, zero, zero, zero, zero)
    products, more, before, k = zero, zero, known(splat(last), 0.0), 0
    while k + 2 * LANES <= count and not centre:
        error = load(target, k) - load(forecast, k)
        sums = _add_error(sums, error, load(reciprocal, k))
        products = fma(error, lagged(before, error), products)
        before = load(target, k + LANES) - load(forecast, k + LANES)
        others = _add_error(
            (sums[0], others[1], sums[2], others[3], others[4]), before, load(reciprocal, k + LANES)
        )
        sums, more = (
            (others[0], sums[1], others[2], sums[3], sums[4]),
            fma(before, lagged(error, before), more),
        )
        k += 2 * LANES
    sums = (sums[0], sums[1] + others[1], sums[2], sums[3] + others[3], sums[4] + others[4])
    products += more
    while k < count:
        error = known(_errors(run, k) - centre, 0.0)
        sums = _add_error(sums, error, load(reciprocal, k))
        products, before, k = fma(error, lagged(before, error), products), error, k + LANES
    # Every error is in two pairs, but for those at the ends.
    first, final = (
        target[0] - forecast[0] - centre,
        target[count - 1] - forecast[count - 1] - centre,
    )
    pair_sum = 2.0 * total(sums[0]) - final + (last if last == last else -first)
    _record(run, count, sums, products, count - (last != last), pair_sum)
    return DONE


@kernel
def point(run: Run, term: Term) -> int:
    """n, error, squared, absolute, share, absolute share, zero actuals; and the sequence."""
    target, forecast, reciprocal, count = run.target, run.forecast, run.reciprocal, run.count
    centre, before, cells, pitch = (
        run.sequence[CENTRE],
        splat(run.sequence[LAST]),
        run.sums,
        run.pitch,
    )
    seen = products = pairs = pair_sums = splat(0.0)
    sums = nothing = (seen, seen, seen, seen, seen)
    if run.each:  # single errors make no sequence
        for k in range(0, count, LANES):
            error = _errors(run, k)
            store(cells, k, load(cells, k) + present(error))
            terms = _add_error(nothing, known(error, 0.0), load(reciprocal, k))
            for row in range(5):
                store(cells, (row + 1) * pitch + k, load(cells, (row + 1) * pitch + k) + terms[row])
        count = 0
    for k in range(0, count, LANES):
        error = load(target, k) - load(forecast, k) - centre  # a masked run's actuals end in NaN
        earlier, before = lagged(before, error), error
        pair = error + earlier
        seen, pairs, pair_sums = (
            seen + present(error),
            pairs + present(pair),
            pair_sums + known(pair, 0.0),
        )
        products += known(error * earlier, 0.0)
        sums = _add_error(sums, known(error, 0.0), load(reciprocal, k))
    _record(run, total(seen), sums, products, total(pairs), total(pair_sums))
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
