"""The descriptions of Adjusted and Naive2."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from numpy import ndarray

from fastcv.errors import check_count
from fastcv.models.base import Absorbed, Coefficient, Model
from fastcv.models.holding import Holder, held_model
from fastcv.models.lines.model import LONGEST_PERIOD
from fastcv.models.protocol import Forecaster, Workspace
from fastcv.models.random_walk import Naive
from fastcv.models.restarting import restarting
from fastcv.models.seasonal.refits import (
    SeasonEstimates,
    adjusted_fit,
    adjusted_refits,
    season_terms,
)
from fastcv.models.seasonal.walk import adjusted_walk


class AdjustedEstimates(NamedTuple):
    inner: Any
    seasons: SeasonEstimates
    sigma2: ndarray
    freedom: ndarray


@dataclass(frozen=True)
class Adjusted(Holder):
    """A model of the seasonally adjusted values, with the season put back into its forecasts.

    Each cutoff tests its own rows for the season, and finds its own indices.

    Args:
        model: What forecasts the adjusted values.
        period: The length of a season.
        name: What results call the model.

    Example:
        >>> import fastcv as fc
        >>> model = fc.Adjusted(fc.Mean(), 2)
        >>> fc.predict([2, 6] * 8, fc.Future(2), models=model)["adjusted_mean_2"].to_list()
        [2.0, 6.0]
    """

    model: Model
    period: int

    def __post_init__(self) -> None:
        object.__setattr__(self, "model", held_model(self, self.model))
        check_count("period", self.period, most=LONGEST_PERIOD)
        super().__post_init__()

    @property
    def held(self) -> Sequence[Model]:
        return (self.model,)

    @property
    def has_likelihood(self) -> bool:
        return self.model.has_likelihood

    @property
    def _walks(self) -> bool:
        return isinstance(self.model, Naive) and self.model.period == 1

    @property
    def leads_may_vary(self) -> bool:
        return self._walks

    @property
    def cost(self) -> float:
        return 2 + self.period / 4 if self._walks else 100 * self.model.cost

    def forecaster(self, workspace: Workspace) -> Forecaster:
        if workspace.in_sample:
            return adjusted_fit(self.model, workspace, self.period)
        if self.period == 1:
            return self.model.forecaster(workspace)
        if workspace.window:
            return restarting(self, workspace)
        if self._walks:
            return adjusted_walk(workspace, self.period)
        return adjusted_refits(self.model, workspace, self.period)

    def estimates(self, forecaster: Forecaster) -> AdjustedEstimates:
        state = forecaster.rehearse.state
        inner = self.model.estimates(state.inner)
        return AdjustedEstimates(inner, state.cycle.estimates, inner.sigma2, inner.freedom)

    def specs(self, estimates: AdjustedEstimates) -> Sequence[str | None] | str:
        return self.specs_around(self.model.specs(estimates.inner))

    def coefficients(self, estimates: AdjustedEstimates) -> dict[str, Coefficient]:
        return self.model.coefficients(estimates.inner) | season_terms(estimates.seasons)

    def absorbed(self, estimates: AdjustedEstimates) -> Absorbed:
        inner = self.model.absorbed(estimates.inner)
        return inner._replace(seasonal_means=inner.seasonal_means | (estimates.seasons.count > 0))

    def parameters(self, estimates: AdjustedEstimates) -> ndarray | float:
        return self.model.parameters(estimates.inner) + estimates.seasons.count


@dataclass(frozen=True)
class Naive2(Adjusted):
    """The M4 competition's benchmark: `Adjusted(Naive(), period)`.

    Args:
        period: The length of a season.
        name: What results call the model.

    Example:
        >>> import fastcv as fc
        >>> fc.predict([2, 6] * 8, fc.Future(2), models=fc.Naive2(2))["naive2_2"].to_list()
        [2.0, 6.0]
    """

    model: Model = field(default=Naive(), init=False, repr=False)
    period: int = 1

    def as_call(self, *held: str) -> str:
        return Model.as_call(self)  # its model goes without saying
