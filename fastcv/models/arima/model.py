"""Seasonal ARIMA."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from fastcv.errors import FastcvError, check_choice, check_count
from fastcv.jit import kernel
from fastcv.jit.buffers import empty
from fastcv.models.arima.forecasts import absorb, forecast
from fastcv.models.arima.process import MEAN, MOST, MOST_SEASONAL, PLACES, Arima
from fastcv.models.arima.search import FORMS, estimate
from fastcv.models.arima.summary import ArimaEstimates, summarise
from fastcv.models.base import LABELLED, Absorbed, Coefficient, Model
from fastcv.models.likelihood.lanes import vectors
from fastcv.models.likelihood.last_fits import new_last_fits
from fastcv.models.likelihood.refitting import (
    CHOOSE,
    Refitting,
    longest_fit,
    refitter,
    refitting_forecaster,
)
from fastcv.models.protocol import Forecaster, Workspace
from fastcv.models.tiles import Tile

LONGEST_PERIOD = 168

_LIMITS = {"order": {"p": 12, "d": 2, "q": 12}, "seasonal_order": {"P": 2, "D": 1, "Q": 2}}
_CHOOSE_ALL = (CHOOSE,) * 3
_FACTORS = zip(("ar", "ma", "sar", "sma"), PLACES, (*PLACES[1:], MEAN), strict=True)
# The name of each place in a point.
TERMS = [
    *(f"{name}{i + 1}" for name, start, end in _FACTORS for i in range(end - start)),
    "constant",
]
_PARAMETERS = len(TERMS)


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
class ARIMA(Model):
    """ARIMA(p, d, q)(P, D, Q)[period], fitted by exact maximum likelihood.

    Args:
        order, seasonal_order: (p, d, q) and (P, D, Q). What is left out is chosen: differences by
            seasonal strength and the KPSS test, orders by a stepwise search on AICc.
        period: The length of a season.
        constant: A mean without differencing, and a drift with one difference. Chosen by default.
        refit: In cross-validation, choose and fit afresh every so many cutoffs. By default, fits
            come as the history grows by 3%, and most start from the last one.
        name: What results call the model.

    Example:
        >>> import fastcv as fc
        >>> fc.coefficients(fc.demo_panel(1), models=fc.ARIMA((1, 0, 0)))["term"].to_list()
        ['ar1', 'constant']
    """

    order: tuple[int, int, int] | None = None
    seasonal_order: tuple[int, int, int] | None = None
    period: int = 1
    constant: bool | None = field(default=None, kw_only=True)
    refit: int | None = field(default=None, kw_only=True, metadata=LABELLED)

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
    def shortest_window(self) -> int:
        p, d, q = self.order or (0, 0, 0)
        seasonal_p, seasonal_d, seasonal_q = self.seasonal_order or (0, 0, 0)
        lost = d + self.period * seasonal_d
        constant = lost == 0 if self.constant is None else self.constant
        return max(lost + p + q + seasonal_p + seasonal_q + constant + 1, 1 if self.order else 3)

    @property
    def cost(self) -> float:
        plain = 300.0 * (1 + self.order[0] + self.order[2]) if self.order else 2000.0
        return plain * (1 + self.period / 2)

    def forecaster(self, workspace: Workspace) -> Forecaster:
        model = self._new_model(longest_fit(workspace), workspace.furthest_lead)
        estimates = workspace.estimates(ArimaEstimates, values=_PARAMETERS, errors=_PARAMETERS)
        state = ArimaState(model=model, estimates=estimates, refit=self.refit or 0)
        return refitting_forecaster(_arima, state, workspace, _PARAMETERS)

    def _new_model(self, longest: int, furthest_lead: int) -> Arima:
        p, d, q = self.order or _CHOOSE_ALL
        unset = _CHOOSE_ALL if self.period > 1 else (0, 0, 0)
        seasonal_p, seasonal_d, seasonal_q = self.seasonal_order or unset
        lost = self.period + 2  # to differencing, at most
        size = MOST + MOST_SEASONAL * self.period + lost + 1  # of the state, at most
        by_lag = ("ar", "ma", "spare", "state", "column", "integrated")
        return Arima(
            wanted_orders=np.array([p, q, seasonal_p, seasonal_q], np.int64),
            wanted_d=d,
            wanted_seasonal_d=seasonal_d,
            wanted_constant=CHOOSE if self.constant is None else int(self.constant),
            period=self.period,
            differenced=empty(longest),
            differencing=empty(lost + 1),
            factor=vectors(MOST + 1),
            impulses=vectors(2 * size),
            moments=vectors(3 * size),
            covariance=vectors(size * size),
            unknown_paths=empty(lost * lost),
            responses=empty(furthest_lead),
            shocks=empty(furthest_lead + 1),
            scratch=empty(3 * longest + 2 * lost),
            best=empty(_PARAMETERS),
            last=new_last_fits(FORMS, _PARAMETERS),
            **{name: vectors(size) for name in by_lag},
        )

    def specs(self, estimates: ArimaEstimates) -> Sequence[str | None]:
        orders = ("p", "d", "q", "seasonal_p", "seasonal_d", "seasonal_q")
        forms = np.column_stack([getattr(estimates, name) for name in orders]).tolist()
        return [
            None if math.isnan(form[0]) else self._spell(form, constant)
            for form, constant in zip(forms, estimates.values[:, MEAN], strict=True)
        ]

    def _spell(self, form: list[float], constant: float) -> str:
        p, d, q, seasonal_p, seasonal_d, seasonal_q = map(int, form)
        text = f"ARIMA({p},{d},{q})"
        if seasonal_p or seasonal_d or seasonal_q:
            text += f"({seasonal_p},{seasonal_d},{seasonal_q})[{self.period}]"
        if not math.isnan(constant):
            text += " w/ drift" if d or seasonal_d else " w/ mean"
        return text

    def coefficients(self, estimates: ArimaEstimates) -> dict[str, Coefficient]:
        return {
            name: Coefficient(estimates.values[:, place], estimates.errors[:, place])
            for place, name in enumerate(TERMS)
        }

    def parameters(self, estimates: ArimaEstimates) -> np.ndarray:
        return estimates.parameters

    def absorbed(self, estimates: ArimaEstimates) -> Absorbed:
        terms = estimates.p + estimates.q + estimates.seasonal_p + estimates.seasonal_q
        return Absorbed(arma_terms=np.nan_to_num(terms))


class ArimaState(Refitting):
    model: Arima
    estimates: ArimaEstimates


_run = refitter(estimate, absorb, forecast, summarise)


@kernel
def _arima(tile: Tile, state: ArimaState) -> None:
    _run(tile, state)
