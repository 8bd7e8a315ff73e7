"""Errors relative to the size of the actuals: sMAPE, WAPE and bias."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from numpy import ndarray

from fastcv.jit import Floats, Kernel, Struct, kernel
from fastcv.jit.vectors import LANES, known, load, splat, where
from fastcv.metrics.base import Loss, Metric, Quantile, Sum
from fastcv.metrics.point import ABSOLUTE, N
from fastcv.metrics.runs import Run, close, errors_at, tally


class RelativeSums(Struct):
    symmetric_share: Floats
    volume: Floats  # the absolute actuals
    excess: Floats  # of the forecasts over the actuals


@dataclass(frozen=True)
class RelativeLoss(Loss):
    def state(self, sums: Mapping[str, ndarray], quantiles: Sequence[Quantile]) -> Struct:
        return RelativeSums(**sums)

    def kernel(self, *, complete: bool) -> Kernel:
        return _add_relative


VOLUME = Sum(RelativeLoss(), "volume")
SMAPE = Metric("smape", Sum(RelativeLoss(), "symmetric_share", of_errors=True), N, factor=200)
METRICS = (
    SMAPE,
    Metric("wape", ABSOLUTE, VOLUME, factor=100),
    Metric("bias", Sum(RelativeLoss(), "excess", of_errors=True), VOLUME, factor=100, ideal=0.0),
)


@kernel
def _add_relative(run: Run, sums: RelativeSums) -> None:
    shares = volume = excess = splat(0.0)
    for k in range(0, run.count, LANES):
        error, actual = errors_at(run, k), load(run.actual, k)
        share = abs(error) / (abs(actual) + abs(actual - error))
        shares = tally(run, sums.symmetric_share, k, shares, known(share, 0.0))
        volume = tally(run, sums.volume, k, volume, where(error == error, abs(actual), 0.0))
        excess = tally(run, sums.excess, k, excess, 0.0 - known(error, 0.0))
    close(run, sums.symmetric_share, shares)
    close(run, sums.volume, volume)
    close(run, sums.excess, excess)
