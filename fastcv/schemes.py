"""Schemes: which cutoffs to forecast from, and how far."""

from collections.abc import Iterable, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any

from fastcv.errors import FastcvError, check_choice, check_count

LONGEST_HORIZON = 1_000_000


class Scheme:
    """The base of the four schemes."""


@dataclass(frozen=True)
class CV(Scheme):
    """Time-series cross-validation: forecasts from many cutoffs, each of the periods after it.

    Args:
        h: How many periods are forecast from each cutoff.
        init: The fewest observed values that a cutoff needs, however cutoffs are chosen.
        step: Periods from one cutoff to the next.
        last: Use only the last so many cutoffs that have all `h` targets.
        cutoffs: Use these dates as cutoffs, for every series.
        window: Train on only the last so many periods.
        gap: Periods to skip between the cutoff and the first target.
        total: Forecast the sum over the `h` periods.

    Example:
        >>> import fastcv as fc
        >>> fc.predict([5, 6, 7, 8, 9], fc.CV(2, init=1, last=2)).select("cutoff", "ds").rows()
        [(1, 2), (1, 3), (2, 3), (2, 4)]
    """

    h: int = 1
    _: KW_ONLY
    init: int = 3
    step: int = 1
    last: int | None = None
    cutoffs: Sequence[Any] | None = None
    window: int | None = None
    gap: int = 0
    total: bool = False

    def __post_init__(self) -> None:
        check_count("h", self.h, most=LONGEST_HORIZON)
        check_count("gap", self.gap, least=0, most=LONGEST_HORIZON)
        check_choice("total", self.total, (False, True))
        for name in ("init", "step", "last", "window"):
            if name in ("init", "step") or getattr(self, name) is not None:
                check_count(name, getattr(self, name))
        if self.cutoffs is None:
            return
        several = isinstance(self.cutoffs, Iterable) and not isinstance(self.cutoffs, str)
        object.__setattr__(self, "cutoffs", tuple(self.cutoffs) if several else (self.cutoffs,))
        if not self.cutoffs:
            raise FastcvError("cutoffs is empty. Give at least one date, or leave it out.")
        if self.last is not None or self.step != 1:
            raise FastcvError("cutoffs names the cutoffs itself. Leave out last and step.")


@dataclass(frozen=True)
class _Ahead(Scheme):
    h: int

    def __post_init__(self) -> None:
        check_count("h", self.h, most=LONGEST_HORIZON)


@dataclass(frozen=True)
class Holdout(_Ahead):
    """Each series' last periods are its test set.

    Args:
        h: How many.

    Example:
        >>> import fastcv as fc
        >>> fc.predict([5, 6, 7, 8, 9], fc.Holdout(2)).select("cutoff", "ds").rows()
        [(2, 3), (2, 4)]
    """


@dataclass(frozen=True)
class Future(_Ahead):
    """The periods after each series' last value. For `predict`.

    Args:
        h: How many.

    Example:
        >>> import fastcv as fc
        >>> fc.predict([5, 6, 7], fc.Future(2)).select("ds", "naive").rows()
        [(3, 7.0), (4, 7.0)]
    """


@dataclass(frozen=True)
class InSample(Scheme):
    """Fitted values of a fit to the whole series.

    Example:
        >>> import fastcv as fc
        >>> fc.predict([5, 6, 10], fc.InSample())["mean"].to_list()
        [7.0, 7.0, 7.0]
    """
