"""The metrics of a set of quantiles: their mean loss, and the weighted interval score."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import ClassVar

from numpy import ndarray

from fastcv.errors import FastcvError
from fastcv.jit import Floats, Kernel, Struct, kernel
from fastcv.jit.vectors import LANES, fma, known, load, present, splat, where
from fastcv.metrics.base import Loss, Metric, Offered, Quantile, Sum
from fastcv.metrics.intervals import above_quantile
from fastcv.metrics.pinball import QuantilePlace, place_of, quantile_loss
from fastcv.metrics.runs import Run, close, tally

DECILES = tuple(tenths / 10 for tenths in range(1, 10))


class QuantileSums(Struct):
    quantiles: list[QuantilePlace]
    count: int
    n: Floats
    loss: Floats
    volume: Floats  # the absolute actuals
    n_scaled: Floats
    loss_scaled: Floats
    dispersion: Floats
    overprediction: Floats
    underprediction: Floats


@dataclass(frozen=True)
class QuantileLoss(Loss):
    """A term is twice the mean loss of a forecast's quantiles."""

    probabilities: tuple[float, ...] = DECILES
    central: bool = False  # of a table's quantiles, take only the median and central intervals

    needs_spread: ClassVar[bool] = True

    @property
    def quantiles(self) -> tuple[Quantile, ...]:
        return tuple(Quantile(probability, exact=True) for probability in self.probabilities)

    def fitted_to(self, offered: Offered) -> Loss:
        if not offered.of_any:
            return self
        shared = offered.shared
        kept = tuple(p for p in shared if not self.central or round(1 - p, 10) in shared)
        if set(kept) <= {0.5}:
            lack = "no central interval" if self.central else "no quantile but the median"
            raise FastcvError(
                f"The forecasts have {lack} in common. Give them the same quantiles, such as 0.1 "
                "and 0.9, or choose some models with columns=.",
                kind="no_interval",
                options=("columns",),
            )
        # Where nothing is left out, one pass then serves both kinds of metric.
        return replace(self, probabilities=kept, central=False)

    def state(self, sums: Mapping[str, ndarray], quantiles: Sequence[Quantile]) -> Struct:
        places = [place_of(wanted, quantiles) for wanted in self.quantiles]
        return QuantileSums(quantiles=places, count=len(places), **sums)

    def kernel(self, *, complete: bool) -> Kernel:
        return _add_quantile_losses


class IntervalScoreParts(QuantileLoss):
    def kernel(self, *, complete: bool) -> Kernel:
        return _add_parts


_ALL, _CENTRAL, _PARTS = (
    QuantileLoss(),
    QuantileLoss(central=True),
    IntervalScoreParts(central=True),
)
_LOSS, _N = Sum(_ALL, "loss"), Sum(_ALL, "n")
METRICS = (
    Metric("mql", _LOSS, _N),
    Metric("wql", _LOSS, Sum(_ALL, "volume")),
    Metric(
        "sql", Sum(_ALL, "loss_scaled", unscaled=_LOSS, power=1), Sum(_ALL, "n_scaled", unscaled=_N)
    ),
    # Over central intervals and the median, the weighted interval score is the mean quantile loss.
    Metric("wis", Sum(_CENTRAL, "loss"), Sum(_CENTRAL, "n")),
    *(
        Metric(part, Sum(_PARTS, part), Sum(_PARTS, "n"))
        for part in ("dispersion", "overprediction", "underprediction")
    ),
)


@kernel
def _add_quantile_losses(run: Run, sums: QuantileSums) -> None:
    n = losses = volume = n_scaled = losses_scaled = splat(0.0)
    for k in range(0, run.count, LANES):
        loss = splat(0.0)
        for number in range(sums.count):
            quantile = sums.quantiles[number]
            over = above_quantile(run, k, quantile.place, quantile.z)
            loss += quantile_loss(over, quantile.probability)
        loss *= 2.0 / sums.count
        n = tally(run, sums.n, k, n, present(loss))
        losses = tally(run, sums.loss, k, losses, known(loss, 0.0))
        size = where(loss == loss, abs(load(run.actual, k)), 0.0)
        volume = tally(run, sums.volume, k, volume, size)
        if sums.n_scaled:
            inverse = load(run.inverse_scale, k)
            scored = where(inverse > 0.0, present(loss), 0.0)
            n_scaled = tally(run, sums.n_scaled, k, n_scaled, scored)
            scaled = known(loss * inverse, 0.0)
            losses_scaled = tally(run, sums.loss_scaled, k, losses_scaled, scaled)
    close(run, sums.n, n)
    close(run, sums.loss, losses)
    close(run, sums.volume, volume)
    close(run, sums.n_scaled, n_scaled)
    close(run, sums.loss_scaled, losses_scaled)


@kernel
def _add_parts(run: Run, sums: QuantileSums) -> None:
    n = widths = overs = unders = splat(0.0)
    for k in range(0, run.count, LANES):
        width = too_high = too_low = splat(0.0)
        for number in range(sums.count // 2 + 1):
            lower, upper = sums.quantiles[number], sums.quantiles[sums.count - 1 - number]
            over_lower = above_quantile(run, k, lower.place, lower.z)
            over_upper = above_quantile(run, k, upper.place, upper.z)
            weight = 0.5 if lower.place == upper.place else 1.0  # the median is both ends
            width = fma(lower.probability, over_lower - over_upper, width)
            too_high = fma(-weight, where(over_lower < 0.0, over_lower, 0.0), too_high)
            too_low = fma(weight, where(over_upper > 0.0, over_upper, 0.0), too_low)
        share = present(width) * (2.0 / sums.count)
        n = tally(run, sums.n, k, n, present(width))
        widths = tally(run, sums.dispersion, k, widths, known(width, 0.0) * share)
        overs = tally(run, sums.overprediction, k, overs, too_high * share)
        unders = tally(run, sums.underprediction, k, unders, too_low * share)
    close(run, sums.n, n)
    close(run, sums.dispersion, widths)
    close(run, sums.overprediction, overs)
    close(run, sums.underprediction, unders)
