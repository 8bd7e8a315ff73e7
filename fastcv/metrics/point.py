"""The metrics of plain errors, and their autocorrelation. One pass gives them all."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from fastcv.jit import Bound, Floats, Kernel, Struct, inline, kernel
from fastcv.jit.vectors import (
    LANES,
    Vec,
    fma,
    known,
    lagged,
    load,
    present,
    splat,
    store,
    total,
    where,
)
from fastcv.metrics.base import Loss, Metric, Quantile, Sum
from fastcv.metrics.runs import Cells, Run, close, errors_at, inside, tally


class Autocorrelation(Struct):
    """For each cell, of its errors less their centre."""

    last: Floats  # error so far, or NaN if the last target was not scored
    errors: Floats
    squares: Floats
    pairs: Floats  # how many errors directly follow another
    pair_sum: Floats
    pair_products: Floats


class PointSums(Struct):
    n: Floats
    error: Floats
    squared: Floats
    absolute: Floats
    share: Floats  # of the actual
    absolute_share: Floats
    zeros: Floats  # among the actuals
    acf: Floats
    sequences: Floats  # 1 for each cell with errors
    centre: Floats  # the first error. Others are measured from it, so that a bias costs no digits
    sequence: Autocorrelation


@dataclass(frozen=True)
class PointLoss(Loss):
    def state(self, sums: Mapping[str, np.ndarray], quantiles: Sequence[Quantile]) -> Struct:
        cells = len(sums["n"])
        sequence = Autocorrelation.with_buffers(cells) if "acf" in sums else None
        return PointSums(**sums, centre=np.zeros(cells), sequence=sequence)

    def kernel(self, *, complete: bool) -> Kernel:
        return _add_complete if complete else _add_any

    def after_series(self, state: Struct) -> Bound | None:
        return _find_acf.bound(state) if state.sequence else None


POINT = PointLoss()
N, ZEROS = Sum(POINT, "n"), Sum(POINT, "zeros")
ERROR, SQUARED, ABSOLUTE, _SHARE, _ABSOLUTE_SHARE = (
    Sum(POINT, field, of_errors=True)
    for field in ("error", "squared", "absolute", "share", "absolute_share")
)
MAE = Metric("mae", ABSOLUTE, N)
RMSE = Metric("rmse", SQUARED, N, rooted=True)
METRICS = (
    Metric("me", ERROR, N, ideal=0.0),
    Metric("mse", SQUARED, N),
    RMSE,
    MAE,
    Metric("mpe", _SHARE, N, left_out=ZEROS, factor=100, ideal=0.0),
    Metric("mape", _ABSOLUTE_SHARE, N, left_out=ZEROS, factor=100),
    Metric("acf1", Sum(POINT, "acf"), Sum(POINT, "sequences"), ideal=0.0, of_one_series=True),
)


def undefined(metric: Metric) -> Metric:
    """In the place of one that can only be null, so that it costs nothing."""
    return Metric(metric.name, N, N, factor=np.nan, ideal=metric.ideal)


# Of the errors less the centre: their sum, and their squares in two halves. Of the errors
# themselves: their sizes, shares and absolute shares.
Accumulated = tuple[Vec, Vec, Vec, Vec, Vec, Vec]


@inline
def _nothing() -> Accumulated:
    zero = splat(0.0)
    return zero, zero, zero, zero, zero, zero


@inline
def _with(totals: Accumulated, error: Vec, centred: Vec, reciprocal: Vec) -> Accumulated:
    """The halves take turns: with one sum of squares, each step would wait for the last."""
    errors, squares, other_squares, sizes, shares, absolute_shares = totals
    return (
        errors + centred,
        other_squares,
        fma(centred, centred, squares),
        sizes + abs(error),
        fma(error, reciprocal, shares),
        fma(abs(error), abs(reciprocal), absolute_shares),
    )


@inline
def _resume(run: Run, sums: PointSums, complete: bool) -> tuple[float, float]:
    """The centre and the last error of the run's cell. Its first error starts a sequence."""
    sequence, cell = sums.sequence, run.cell
    if sums.n[cell] == 0.0:
        k = 0
        while not complete and k < run.count - 1 and np.isnan(run.target[k] - run.mean[k]):
            k += 1
        sums.centre[cell] = run.target[k] - run.mean[k]
        if sequence:
            sequence.errors[cell] = sequence.squares[cell] = sequence.pairs[cell] = 0.0
            sequence.pair_sum[cell] = sequence.pair_products[cell] = 0.0
        return sums.centre[cell], np.nan
    return sums.centre[cell], sequence.last[cell] if sequence else np.nan


@inline
def _add(cells: Floats, cell: int, amount: float) -> None:
    if cells:
        cells[cell] += amount


@inline
def _record(run: Run, sums: PointSums, n: float, centre: float, totals: Accumulated) -> None:
    centred, half, other_half, sizes, shares, absolute_shares = totals
    errors, squares, cell = total(centred), total(half + other_half), run.cell
    sums.n[cell] += n
    sums.absolute[cell] += total(sizes)
    _add(sums.error, cell, errors + n * centre)
    _add(sums.squared, cell, abs(squares + centre * (2.0 * errors + n * centre)))
    _add(sums.share, cell, total(shares))
    _add(sums.absolute_share, cell, total(absolute_shares))
    if sums.sequence:
        sums.sequence.errors[cell] += errors
        sums.sequence.squares[cell] += squares


@inline
def _record_pairs(run: Run, sums: PointSums, pairs: float, pair_sum: float, products: Vec) -> None:
    sequence, cell, last = sums.sequence, run.cell, run.count - 1
    if sequence:
        sequence.pairs[cell] += pairs
        sequence.pair_sum[cell] += pair_sum
        sequence.pair_products[cell] += total(products)
        sequence.last[cell] = run.target[last] - run.mean[last] - sums.centre[cell]


@inline
def _count_zeros(run: Run, sums: PointSums) -> None:
    if run.has_zeros and sums.zeros:
        zeros = splat(0.0)
        for k in range(0, run.count, LANES):
            scored = present(inside(run, k, load(run.mean, k)))
            zeros = tally(run, sums.zeros, k, zeros, where(load(run.actual, k) == 0.0, scored, 0.0))
        close(run, sums.zeros, zeros)


@kernel
def _add_complete(run: Run, sums: PointSums) -> None:
    """No error is missing, so only the last few need a mask."""
    (centre, last), zero = _resume(run, sums, True), splat(0.0)
    totals, k = _nothing(), 0
    products, other_products, before = zero, zero, known(splat(last), 0.0)
    while k + LANES <= run.count:
        error = load(run.target, k) - load(run.mean, k)
        centred = error - centre
        totals = _with(totals, error, centred, load(run.reciprocal, k))
        products, other_products = other_products, fma(centred, lagged(before, centred), products)
        before, k = centred, k + LANES
    error = errors_at(run, k)
    centred = known(error - centre, 0.0)
    totals = _with(totals, known(error, 0.0), centred, load(run.reciprocal, k))
    products = fma(centred, lagged(before, centred), products + other_products)
    _record(run, sums, run.count, centre, totals)
    # Every error is in two pairs, but for those at the ends.
    first = run.target[0] - run.mean[0] - centre
    final = run.target[run.count - 1] - run.mean[run.count - 1] - centre
    pair_sum = 2.0 * total(totals[0]) - final + (-first if np.isnan(last) else last)
    _record_pairs(run, sums, run.count - np.isnan(last), pair_sum, products)
    _count_zeros(run, sums)


@inline
def _add_masked(run: Run, sums: PointSums) -> None:
    (centre, last), zero = _resume(run, sums, False), splat(0.0)
    totals, before = _nothing(), splat(last)
    n = products = pairs = pair_sums = zero
    for k in range(0, run.count, LANES):
        error = load(run.target, k) - load(run.mean, k)  # a masked run's targets end in NaN
        centred = error - centre
        earlier, before = lagged(before, centred), centred
        n, pairs = n + present(error), pairs + present(centred + earlier)
        pair_sums += known(centred + earlier, 0.0)
        products += known(centred * earlier, 0.0)
        totals = _with(totals, known(error, 0.0), known(centred, 0.0), load(run.reciprocal, k))
    if total(n):
        _record(run, sums, total(n), centre, totals)
    _record_pairs(run, sums, total(pairs), total(pair_sums), products)


@inline
def _add_separately(run: Run, sums: PointSums) -> None:
    zero = splat(0.0)
    for k in range(0, run.count, LANES):
        found = errors_at(run, k)
        error = known(found, 0.0)
        terms = _with(_nothing(), error, error, load(run.reciprocal, k))
        _, _, square, size, share, absolute_share = terms
        tally(run, sums.n, k, zero, present(found))
        tally(run, sums.error, k, zero, error)
        tally(run, sums.squared, k, zero, square)
        tally(run, sums.absolute, k, zero, size)
        tally(run, sums.share, k, zero, share)
        tally(run, sums.absolute_share, k, zero, absolute_share)


@kernel
def _add_any(run: Run, sums: PointSums) -> None:
    if run.separate:
        _add_separately(run, sums)
    else:
        _add_masked(run, sums)
    _count_zeros(run, sums)


@kernel
def _find_acf(cells: Cells, sums: PointSums) -> None:
    """NaN unless the errors are one sequence, and vary by more than rounding."""
    sequence, noise = sums.sequence, splat(cells.rounding * cells.rounding)
    too_few_pairs = 0.0 if cells.sequential else np.inf
    for cell in range(0, cells.size, LANES):
        n, pairs = load(sums.n, cell), load(sequence.pairs, cell)
        mean = load(sequence.errors, cell) / n
        spread = load(sequence.squares, cell) - mean * load(sequence.errors, cell)
        about_mean = mean * (load(sequence.pair_sum, cell) - pairs * mean)
        acf = (load(sequence.pair_products, cell) - about_mean) * n / ((pairs + 1.0) * spread)
        acf = where(acf > 1.0, 1.0, where(acf < -1.0, -1.0, acf))
        defined = (pairs > too_few_pairs) & (spread > n * noise)
        store(sums.acf, cell, where(n > 0.0, where(defined, acf, np.nan), 0.0))
        store(sums.sequences, cell, where(n > 0.0, 1.0, 0.0))
