"""Seasonal ARIMA."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from fastcv.errors import FastcvError, check_choice, check_count
from fastcv.models.base import Estimated

if TYPE_CHECKING:
    from numpy import ndarray

    from fastcv.kernels.compiler import kernel

LONGEST_PERIOD = 168

_LIMITS = {"order": {"p": 12, "d": 2, "q": 12}, "seasonal_order": {"P": 2, "D": 1, "Q": 2}}
_CHOOSE = (-1, -1, -1)


def _checked_order(argument: str, value: Any) -> tuple[int, ...]:
    limits = _LIMITS[argument]
    if not isinstance(value, tuple | list) or len(value) != 3:
        raise FastcvError(
            f"{argument} must be three whole numbers ({', '.join(limits)}), such as (0, 1, 1), "
            f"not {value!r}."
            + (" The season's length goes in period=." if argument == "seasonal_order" else "")
        )
    for (letter, most), number in zip(limits.items(), value, strict=True):
        check_count(f"{letter} in {argument}", number, least=0, most=most)
    return tuple(map(int, value))


@dataclass(frozen=True)
class ARIMA(Estimated):
    """ARIMA(p, d, q)(P, D, Q)[period], fitted by exact maximum likelihood.

    What is left as `None` is chosen: differences by seasonal strength and the KPSS test, orders by
    a stepwise search on AICc. `constant` is a mean without differencing, and a drift with one
    difference. In cross-validation the model is fitted again when its history has grown by half, or
    every `refit` origins, and its state is updated at every period in between.
    """

    order: tuple[int, int, int] | None = None
    seasonal_order: tuple[int, int, int] | None = None
    period: int = 1
    constant: bool | None = field(default=None, kw_only=True)
    refit: int | None = field(default=None, kw_only=True)

    def __post_init__(self) -> None:
        for argument in _LIMITS:
            if (value := getattr(self, argument)) is not None:
                object.__setattr__(self, argument, _checked_order(argument, value))
        check_count("The period of ARIMA", self.period, most=LONGEST_PERIOD)
        check_choice("constant", self.constant, (None, True, False))
        if self.refit is not None:
            check_count("refit", self.refit)
        if any(self.seasonal_order or ()) and self.period == 1:
            raise FastcvError(
                f"seasonal_order={self.seasonal_order} needs the season's length, "
                "such as period=12."
            )
        differences = sum(order[1] for order in (self.order, self.seasonal_order) if order)
        if self.constant and differences > 1:
            raise FastcvError(
                f"A constant with {differences} differences is a polynomial trend. "
                "Use at most one difference, or leave constant= out."
            )
        super().__post_init__()

    @property
    def fewest(self) -> int:
        p, d, q = self.order or (0, 0, 0)
        seasonal_p, seasonal_d, seasonal_q = self.seasonal_order or (0, 0, 0)
        lost = d + self.period * seasonal_d
        constant = lost == 0 if self.constant is None else self.constant
        return max(lost + p + q + seasonal_p + seasonal_q + constant + 1, 1 if self.order else 3)

    @property
    def cost(self) -> float:
        return (300.0 if self.order else 2000.0) * (1 + self.period / 2)

    @property
    def summary_size(self) -> int:
        from fastcv.kernels.models.arima.summary import END

        return END

    def kernel(self) -> kernel:
        from fastcv.kernels.models.arima.entry import arima

        return arima

    def settings(self) -> Sequence[float]:
        p, d, q = self.order or _CHOOSE
        unset = _CHOOSE if self.period > 1 else (0, 0, 0)
        seasonal_p, seasonal_d, seasonal_q = self.seasonal_order or unset
        constant = -1 if self.constant is None else self.constant
        return self.refit or 0, p, q, seasonal_p, seasonal_q, d, seasonal_d, constant

    def _spell(self, form: list[float], constant: float) -> str:
        p, d, q, seasonal_p, seasonal_d, seasonal_q = map(int, form)
        text = f"ARIMA({p},{d},{q})"
        if seasonal_p or seasonal_d or seasonal_q:
            text += f"({seasonal_p},{seasonal_d},{seasonal_q})[{self.period}]"
        if not math.isnan(constant):
            text += " w/ drift" if d or seasonal_d else " w/ mean"
        return text

    def specs(self, summary: ndarray) -> Sequence[str | None]:
        from fastcv.kernels.models.arima.process import MEAN
        from fastcv.kernels.models.arima.summary import ESTIMATES, FORM

        forms, constants = summary[:, FORM:ESTIMATES].tolist(), summary[:, ESTIMATES + MEAN]
        return [
            None if math.isnan(form[0]) else self._spell(form, constant)
            for form, constant in zip(forms, constants, strict=True)
        ]

    def terms(self, summary: ndarray) -> dict[str, tuple[ndarray, ndarray | None]]:
        from fastcv.kernels.models.arima.process import MEAN, PLACES
        from fastcv.kernels.models.arima.summary import ERRORS, ESTIMATES

        factors = zip(("ar", "ma", "sar", "sma"), PLACES, (*PLACES[1:], MEAN), strict=True)
        names = [f"{name}{i + 1}" for name, start, end in factors for i in range(end - start)]
        return {
            name: (summary[:, ESTIMATES + place], summary[:, ERRORS + place])
            for place, name in enumerate([*names, "constant"])
        }
