"""Metrics. Each is a ratio of two sums, and is defined beside the kernel that adds them up."""

import re
from collections.abc import Sequence

from fastcv.errors import FastcvError
from fastcv.metrics import crps, intervals, owa, pinball, point, quantiles, relative, scaled
from fastcv.metrics.base import Metric

DEFAULT = ("me", "mse", "rmse", "mae", "mpe", "mape", "mase", "rmsse", "acf1")

_PLAIN = {
    metric.name: metric
    for family in (point, scaled, relative, owa, quantiles, crps)
    for metric in family.METRICS
}
_AT_LEVEL = intervals.AT_LEVEL | pinball.AT_LEVEL
NAMES = (*_PLAIN, *(f"{stem}_95" for stem in _AT_LEVEL))


def metric_named(name: str, also_valid: Sequence[str] = ()) -> Metric:
    """The metric of that name, in any case."""
    name = str(name).lower()
    if name in _PLAIN:
        return _PLAIN[name]
    match = re.fullmatch(r"([a-z]+)_(\d+(?:\.\d+)?)", name)
    if match and match[1] in _AT_LEVEL and 0 < float(match[2]) < 100:
        if float(match[2]) < 1:
            meant = f"{match[1]}_{100 * float(match[2]):g}"
            raise FastcvError(f"The level of {name} must be in percent, from 1. Write {meant}.")
        return _AT_LEVEL[match[1]](name, float(match[2]))
    raise FastcvError(
        f"Unknown metric {name!r}. Choose from {', '.join((*NAMES, *also_valid))}; "
        "95 may be any level from 1 to under 100."
    )


def loss_named(name: str) -> Metric:
    """A metric on which lower is better, as skill and tests of accuracy need."""
    found = metric_named(name)
    if found.plus:
        raise FastcvError(
            f"{found.name} is made of two losses, so it cannot be tested. Use smape or mase, or "
            f"show {found.name} with metrics=."
        )
    if found.ideal is not None:
        losses = ", ".join(name for name in NAMES if metric_named(name).is_loss)
        raise FastcvError(
            f"{found.name} is not a loss, so it gives no skill. Choose from {losses}."
        )
    return found


def metrics_named(names: str | Sequence[str] | None) -> tuple[Metric, ...]:
    listed = DEFAULT if names is None else [names] if isinstance(names, str) else list(names)
    if not listed:
        raise FastcvError(f"metrics is empty. Choose from {', '.join(NAMES)}.")
    return tuple(dict.fromkeys(map(metric_named, listed)))
