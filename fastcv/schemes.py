"""Schemes: which origins to forecast from, and how far."""

from collections.abc import Iterable, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any

from fastcv.errors import FastcvError, check_choice, check_count

LONGEST_HORIZON = 1_000_000


class Scheme:
    """The base of the four schemes."""


@dataclass(frozen=True)
class CV(Scheme):
    """Time-series cross-validation, `h` periods ahead from every `step`-th origin.

    init: observed values in the first window.
    last: use only the last so many origins that have a full horizon.
    cutoffs: use these dates as origins, for every series.
    window: train on only the last so many periods.
    gap: periods between the origin and the first target.
    total: forecast the sum over the horizon.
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
            raise FastcvError("cutoffs names the origins itself. Leave out last and step.")


@dataclass(frozen=True)
class _Ahead(Scheme):
    h: int

    def __post_init__(self) -> None:
        check_count("h", self.h, most=LONGEST_HORIZON)


@dataclass(frozen=True)
class Holdout(_Ahead):
    """Each series' last `h` periods are its test set."""


@dataclass(frozen=True)
class Future(_Ahead):
    """The `h` periods after each series' last value. For `predict`."""


@dataclass(frozen=True)
class InSample(Scheme):
    """Fitted values of a fit to the whole series."""
