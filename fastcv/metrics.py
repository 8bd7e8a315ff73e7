"""Measures: which terms a kernel adds up for each, and how their sums become the measure."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from fastcv.errors import FastcvError, check_choice, check_count

if TYPE_CHECKING:
    from numpy import ndarray

    Sums = Mapping[str, ndarray]

DEFAULT = ("me", "mse", "rmse", "mae", "mpe", "mape", "mase", "rmsse", "acf1")


@dataclass(frozen=True)
class Scale:
    """What MASE, RMSSE and MSIS divide by: the size of the changes over `lag` periods.

    per="series" takes them from a series' rows up to its last scored cutoff, and per="window" from
    each forecast's own training rows.
    """

    lag: int = 1
    per: str = "series"

    def __post_init__(self) -> None:
        check_count("lag", self.lag)
        check_choice("per", self.per, ("series", "window"))


@dataclass(frozen=True)
class Terms:
    """A kernel in `kernels.terms`, and names for the sums that it fills, in its order.

    A sum named `x_scaled` is `x` over the scale; for a count, the part of it that has a scale.
    """

    kernel: str
    names: tuple[str, ...]
    level: float = 0.0  # in percent
    probabilistic: bool = False


POINT = Terms("point", ("n", "error", "squared", "size", "share", "share_size", "zeros", "acf"))
_RELATIVE = Terms("relative", ("symmetric", "actual"))
_SCALED = Terms("scaled", ("n_scaled", "size_scaled", "squared_scaled"))


@dataclass(frozen=True)
class Measure:
    """`(factor * Σ loss / Σ count) ** power`, where `count` may be less a sum left out."""

    name: str
    terms: Terms
    loss: str
    count: str = "n"
    left_out: str | None = None
    factor: float = 1.0
    power: float = 1.0  # or 0.5
    ideal: float | None = None  # for a measure that is not a loss: the value to be nearest to

    def counted(self, sums: Sums) -> ndarray:
        return sums[self.count] - sums[self.left_out] if self.left_out else sums[self.count]

    def badness(self, value: ndarray) -> ndarray:
        """What models are ranked by, lowest first."""
        return value if self.ideal is None else abs(value - self.ideal)


_MEASURES = (
    Measure("me", POINT, "error", ideal=0.0),
    Measure("mse", POINT, "squared"),
    Measure("rmse", POINT, "squared", power=0.5),
    Measure("mae", POINT, "size"),
    Measure("mpe", POINT, "share", left_out="zeros", factor=100, ideal=0.0),
    Measure("mape", POINT, "share_size", left_out="zeros", factor=100),
    Measure("mase", _SCALED, "size_scaled", "n_scaled"),
    Measure("rmsse", _SCALED, "squared_scaled", "n_scaled", power=0.5),
    Measure("acf1", POINT, "acf", "alone", ideal=0.0),  # alone: 1 for one series, NaN for more
    Measure("smape", _RELATIVE, "symmetric", factor=200),
    Measure("wape", _RELATIVE, "size", "actual", factor=100),
    Measure("crps", Terms("distribution", ("n_crps", "crps"), 0, True), "crps", "n_crps"),
)


def _interval(level: float) -> Terms:
    n, score = f"n_{level}", f"winkler_{level}"
    names = (n, f"covered_{level}", score, f"{n}_scaled", f"{score}_scaled")
    return Terms("interval", names, level, True)


def _pinball(name: str, level: float) -> Measure:
    terms = Terms("quantile", (f"n_pinball_{level}", f"pinball_{level}"), level, True)
    return Measure(name, terms, terms.names[1], terms.names[0], factor=2)


_AT_LEVEL: dict[str, Callable[[str, float], Measure]] = {
    "coverage": lambda name, p: Measure(
        name, _interval(p), f"covered_{p}", f"n_{p}", ideal=p / 100
    ),
    "winkler": lambda name, p: Measure(name, _interval(p), f"winkler_{p}", f"n_{p}"),
    "msis": lambda name, p: Measure(name, _interval(p), f"winkler_{p}_scaled", f"n_{p}_scaled"),
    "pinball": _pinball,
}
NAMES = (*(m.name for m in _MEASURES), *(f"{stem}_95" for stem in _AT_LEVEL))


def measure(name: str, also_valid: Sequence[str] = ()) -> Measure:
    """The measure of that name, in any case."""
    name = str(name).lower()
    for known in _MEASURES:
        if known.name == name:
            return known
    match = re.fullmatch(r"([a-z]+)_(\d+(?:\.\d+)?)", name)
    if match and match[1] in _AT_LEVEL and 0 < float(match[2]) < 100:
        return _AT_LEVEL[match[1]](name, float(match[2]))
    raise FastcvError(
        f"Unknown measure {name!r}. Choose from {', '.join((*NAMES, *also_valid))}; "
        "95 may be any level between 0 and 100."
    )


def loss_measure(name: str) -> Measure:
    """A measure on which lower is better, as skill and tests of accuracy need."""
    found = measure(name)
    if found.ideal is not None:
        losses = ", ".join(name for name in NAMES if measure(name).ideal is None)
        raise FastcvError(
            f"{found.name} is not a loss, so it gives no skill. Choose from {losses}."
        )
    return found


def measures(names: str | Sequence[str] | None) -> tuple[Measure, ...]:
    listed = DEFAULT if names is None else [names] if isinstance(names, str) else list(names)
    if not listed:
        raise FastcvError(f"metrics is empty. Choose from {', '.join(NAMES)}.")
    return tuple(dict.fromkeys(map(measure, listed)))
