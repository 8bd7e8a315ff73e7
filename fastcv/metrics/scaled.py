"""Errors over a scale: MASE and RMSSE. The kernel here runs only with a scale for each window."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from numpy import ndarray

from fastcv.jit import Floats, Kernel, Struct, kernel
from fastcv.jit.vectors import LANES, known, load, present, splat, where
from fastcv.metrics.base import Loss, Metric, Quantile, Sum
from fastcv.metrics.point import ABSOLUTE, SQUARED, N
from fastcv.metrics.runs import Run, close, errors_at, tally


class ScaledSums(Struct):
    n: Floats  # errors that have a scale
    absolute: Floats
    squared: Floats


@dataclass(frozen=True)
class ScaledLoss(Loss):
    def state(self, sums: Mapping[str, ndarray], quantiles: Sequence[Quantile]) -> Struct:
        return ScaledSums(**sums)

    def kernel(self, *, complete: bool) -> Kernel:
        return _add_scaled


_N = Sum(ScaledLoss(), "n", unscaled=N)
_ABSOLUTE = Sum(ScaledLoss(), "absolute", of_errors=True, unscaled=ABSOLUTE, power=1)
_SQUARED = Sum(ScaledLoss(), "squared", of_errors=True, unscaled=SQUARED, power=2)
MASE = Metric("mase", _ABSOLUTE, _N)
METRICS = (MASE, Metric("rmsse", _SQUARED, _N, rooted=True))


@kernel
def _add_scaled(run: Run, sums: ScaledSums) -> None:
    n = sizes = squares = splat(0.0)
    for k in range(0, run.count, LANES):
        error, inverse = errors_at(run, k), load(run.inverse_scale, k)
        square = error * error * load(run.inverse_squared_scale, k)
        n = tally(run, sums.n, k, n, where(inverse > 0.0, present(error), 0.0))
        sizes = tally(run, sums.absolute, k, sizes, known(abs(error) * inverse, 0.0))
        squares = tally(run, sums.squared, k, squares, known(square, 0.0))
    close(run, sums.n, n)
    close(run, sums.absolute, sizes)
    close(run, sums.squared, squares)
