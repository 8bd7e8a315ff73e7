"""Simple exponential smoothing, and the benchmarks for intermittent demand."""

from __future__ import annotations

from dataclasses import dataclass
from numbers import Real
from typing import TYPE_CHECKING, Any, ClassVar

from fastcv.errors import FastcvError, check_choice
from fastcv.models.base import ClosedForm, Recipe

if TYPE_CHECKING:
    from numpy import ndarray

_CROSTON_ALPHA = 0.1


def _check_weight(name: str, value: Any) -> None:
    if isinstance(value, bool) or not isinstance(value, Real) or not 0 <= float(value) <= 1:
        raise FastcvError(f"{name} must be a number from 0 to 1, not {value!r}.")


def _recipe(scan: str, *settings: float, **reading: Any) -> Recipe:
    from fastcv.kernels.models import smoothing

    return Recipe(getattr(smoothing, scan), smoothing.ROWS, settings or (0.0,), **reading)


@dataclass(frozen=True)
class SES(ClosedForm):
    """A level that starts at the first value and moves `alpha` of the way to each new one.

    Without `alpha`, each origin takes the best of 0.01, 0.02, ..., 1 on its own training rows.
    """

    alpha: float | None = None

    def __post_init__(self) -> None:
        if self.alpha is not None:
            _check_weight("alpha", self.alpha)
        super().__post_init__()

    @property
    def cost(self) -> float:
        return 20.0 if self.alpha is None else 1.0

    def recipe(self, sliding: bool) -> Recipe:
        if self.alpha is None:
            return _recipe("ses_grid", shifted=True)
        return _recipe("ses", self.alpha, shifted=True)

    def terms(self, summary: ndarray) -> dict[str, tuple[ndarray, ndarray | None]]:
        from fastcv.kernels.models.lines import GROWTH

        return {"alpha": (summary[:, GROWTH] ** 0.5, None)}

    def parameters(self, summary: ndarray) -> ndarray | float:
        return 2 if self.alpha is None else 1


@dataclass(frozen=True)
class _Demand(ClosedForm):
    has_intervals: ClassVar[bool] = False


@dataclass(frozen=True)
class Croston(_Demand):
    """Smoothed demand size over smoothed time between demands; with `sba`, less its bias."""

    sba: bool = False

    def __post_init__(self) -> None:
        check_choice("sba", self.sba, (False, True))
        super().__post_init__()

    def recipe(self, sliding: bool) -> Recipe:
        return _recipe("croston", _CROSTON_ALPHA, factor=1 - self.sba * _CROSTON_ALPHA / 2)


@dataclass(frozen=True)
class TSB(_Demand):
    """Demand size smoothed by `alpha_d`, times the chance of demand smoothed by `alpha_p`."""

    alpha_d: float
    alpha_p: float

    def __post_init__(self) -> None:
        _check_weight("alpha_d", self.alpha_d)
        _check_weight("alpha_p", self.alpha_p)
        super().__post_init__()

    def recipe(self, sliding: bool) -> Recipe:
        return _recipe("tsb", self.alpha_d, self.alpha_p)


@dataclass(frozen=True)
class Zero(_Demand):
    """Always 0: the forecast to beat when most periods have no demand."""

    def recipe(self, sliding: bool) -> Recipe:
        return _recipe("zero", slides=True)
