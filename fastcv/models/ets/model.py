"""Exponential smoothing in state space form."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy import ndarray

from fastcv.errors import FastcvError, check_count
from fastcv.jit import kernel
from fastcv.jit.buffers import empty
from fastcv.models.base import LABELLED, Absorbed, Coefficient, Model
from fastcv.models.ets.forecasts import absorb, forecast
from fastcv.models.ets.recursion import SEASONS, Ets
from fastcv.models.ets.search import FORMS, estimate
from fastcv.models.ets.summary import EtsEstimates, summarise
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

# A component's code in the kernel is its place here: error, trend, season.
_COMPONENTS = (("N", "A", "M"), ("N", "A", "Ad"), ("N", "A", "M"))
_SPEC = re.compile(r"([AM])(N|Ad?)([NAM])")


@dataclass(frozen=True)
class ETS(Model):
    """Exponential smoothing with an error, a trend and a season, fitted by maximum likelihood.

    Args:
        spec: Names the three, as in "ANN" or "MAdM". Without it, the lowest AICc chooses.
        period: The length of a season.
        refit: In cross-validation, choose and fit afresh every so many cutoffs. By default, fits
            come as the history grows by 3%, and most start from the last one.
        name: What results call the model.

    Example:
        >>> import fastcv as fc
        >>> fc.describe(fc.demo_panel(1), models=fc.ETS("AAN"))["spec"][0]
        'ETS(A,A,N)'
    """

    spec: str | None = None
    period: int = 1
    refit: int | None = field(default=None, kw_only=True, metadata=LABELLED)

    def __post_init__(self) -> None:
        check_count("The period of ETS", self.period, most=LONGEST_PERIOD)
        if self.refit is not None:
            check_count("refit", self.refit)
        if self._form()[2] > 0 and self.period == 1:
            raise FastcvError(
                f"spec {self.spec!r} has a season, so it needs its length, such as period=12."
            )
        super().__post_init__()

    def _form(self) -> list[int]:
        if self.spec is None:
            return [CHOOSE] * 3
        if not isinstance(self.spec, str) or not (match := _SPEC.fullmatch(self.spec)):
            raise FastcvError(
                "spec must be an error (A, M), a trend (N, A, Ad) and a season (N, A, M), "
                f"such as 'ANN' or 'MAdM', not {self.spec!r}."
            )
        return [names.index(name) for names, name in zip(_COMPONENTS, match.groups(), strict=True)]

    @property
    def shortest_window(self) -> int:
        _, trend, season = self._form()
        return 3 + (0, 2, 3)[max(trend, 0)] + (self.period if season > 0 else 0)

    @property
    def cost(self) -> float:
        return (300.0 if self.spec else 2000.0) * (1 + self.period / 3)

    def forecaster(self, workspace: Workspace) -> Forecaster:
        parameters = SEASONS + self.period - 1
        farthest = longest_fit(workspace) + workspace.furthest_lead
        path = ("bases", "factors", "reaches", "weights", "variances")
        error, trend, season = self._form()
        model = Ets(
            wanted_error=error,
            wanted_trend=trend,
            wanted_season=season,
            period=self.period,
            bridges_gaps=not workspace.in_sample,
            ring=vectors(self.period),
            polynomial=vectors(self.period + 2),
            last=new_last_fits(FORMS, parameters),
            best_start=empty(parameters),
            best_form=empty(parameters),
            **{name: empty(farthest) for name in path},
        )
        estimates = workspace.estimates(EtsEstimates, seasons=self.period)
        state = EtsState(model=model, estimates=estimates, refit=self.refit or 0)
        return refitting_forecaster(_ets, state, workspace, parameters)

    def specs(self, estimates: EtsEstimates) -> Sequence[str | None]:
        def spell(form: tuple[float, ...]) -> str:
            parts = (names[int(code)] for names, code in zip(_COMPONENTS, form, strict=True))
            return f"ETS({','.join(parts)})"

        forms = zip(estimates.error, estimates.trend, estimates.season, strict=True)
        return [None if math.isnan(form[0]) else spell(form) for form in forms]

    def coefficients(self, estimates: EtsEstimates) -> dict[str, Coefficient]:
        found = {name: getattr(estimates, name) for name in ("alpha", "beta", "gamma", "phi")}
        found |= {"l[0]": estimates.level, "b[0]": estimates.slope}
        found |= {f"s[{-lag}]": estimates.seasons[:, lag] for lag in range(self.period)}
        return {name: Coefficient(values) for name, values in found.items()}

    def parameters(self, estimates: EtsEstimates) -> ndarray:
        return estimates.parameters

    def absorbed(self, estimates: EtsEstimates) -> Absorbed:
        # Bounded as they are, smoothing parameters absorb less than ARMA terms would. In
        # simulation, those of a form with a trend are worth one, and the others none.
        return Absorbed(arma_terms=estimates.trend > 0, seasonal_means=estimates.season > 0)

    def fable_offsets(self, n: ndarray) -> tuple[ndarray | float, ndarray | float]:
        dropped = n * (1 + np.log(2 * np.pi / np.maximum(n, 1)))
        return dropped / 2, -dropped


class EtsState(Refitting):
    model: Ets
    estimates: EtsEstimates


_run = refitter(estimate, absorb, forecast, summarise)


@kernel
def _ets(tile: Tile, state: EtsState) -> None:
    _run(tile, state)
