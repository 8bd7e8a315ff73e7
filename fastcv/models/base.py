"""What every model is: a frozen value that says what is wanted, and builds its own kernel state."""

import copy
from collections.abc import Sequence
from dataclasses import Field, dataclass, field, fields
from numbers import Real
from typing import Any, NamedTuple, Self

from numpy import ndarray

from fastcv.errors import FastcvError
from fastcv.models.protocol import Forecaster, Workspace

LABELLED = {"labelled": True}  # metadata of an argument whose name is part of the model's name
HELD = ("model", "models")  # the names of the arguments that are models


class Coefficient(NamedTuple):
    """For each series. NaN where that series' fit has no such term."""

    estimate: ndarray
    error: ndarray | None = None


class Absorbed(NamedTuple):
    """For each series, what a fit took out of its residuals. The Ljung-Box test allows for it."""

    arma_terms: ndarray | int = 0
    seasonal_means: ndarray | bool = False  # whether it estimated one for each season


@dataclass(frozen=True)
class Model:
    name: str = field(default="", kw_only=True)

    def __post_init__(self) -> None:
        if not isinstance(self.name or "", str):
            raise FastcvError(f"name must be text, not {self.name!r}.")
        object.__setattr__(self, "name", self.name or self._default_name())

    def _given_arguments(self) -> list[Field]:
        return [f for f in fields(self) if f.name != "name" and getattr(self, f.name) != f.default]

    def _default_name(self) -> str:
        parts = [type(self).__name__.lower()]
        for argument in self._given_arguments():
            value = getattr(self, argument.name)
            if isinstance(value, bool):
                parts.append(argument.name if value else f"no_{argument.name}")
            elif argument.metadata == LABELLED:
                parts += [argument.name, str(value)]
            else:
                listed = value if isinstance(value, tuple) else [value]
                parts += [one.name if isinstance(one, Model) else str(one) for one in listed]
        return "_".join(parts)

    def named(self, name: str) -> Self:
        twin = copy.copy(self)
        object.__setattr__(twin, "name", name)
        return twin

    def forecaster(self, workspace: Workspace) -> Forecaster:
        raise NotImplementedError

    @property
    def has_intervals(self) -> bool:
        return True

    @property
    def has_variance(self) -> bool:
        """Whether its intervals are normal ones, from `Forecast.deviation`."""
        return self.has_intervals

    @property
    def has_likelihood(self) -> bool:
        return self.has_variance

    @property
    def gapless(self) -> bool:
        """Whether, of a complete series, only its first forecasts can be missing."""
        return False

    @property
    def leads_may_vary(self) -> bool:
        """From tile to tile: it forecasts from one tile at a time, and keeps nothing by lead."""
        return False

    @property
    def season(self) -> int:
        """Periods in a seasonal cycle; 1 for none."""
        return int(getattr(self, "period", 1))

    @property
    def shortest_window(self) -> int:
        """The fewest periods from which it forecasts every lead."""
        return 1

    @property
    def shortest_tile(self) -> int:
        """How far it looks back into the tile before."""
        return self.season

    @property
    def cost(self) -> float:
        """Roughly its time a row over Naive's. It sizes blocks of work, nothing else."""
        return 1.0

    # The rest reads the family's `Estimates`, for `describe` and `coefficients`.

    def estimates(self, forecaster: Forecaster) -> Any:
        """Those that its forecaster kept, in sample."""
        return forecaster.rehearse.state.estimates

    def specs(self, estimates: Any) -> Sequence[str | None] | str:
        """The fitted form of each series as text, or one text for all."""
        return self.as_call()

    def as_call(self, *held: str) -> str:
        """With the arguments that were given. `held` is the text of those that are models."""
        own = [f.name for f in self._given_arguments() if f.name not in HELD]
        shown = [*held, *(f"{name}={getattr(self, name)}" for name in own)]
        return f"{type(self).__name__}({', '.join(shown)})"

    def coefficients(self, estimates: Any) -> dict[str, Coefficient]:
        return {}

    def parameters(self, estimates: Any) -> ndarray | float:
        """How many were estimated, the variance included."""
        return 1

    def absorbed(self, estimates: Any) -> Absorbed:
        return Absorbed()

    def sigma2_from(self) -> "Model":
        """The model whose residual variance `describe` shows for this one."""
        return self

    def fable_offsets(self, n: ndarray) -> tuple[ndarray | float, ndarray | float]:
        """What fable adds to the Gaussian log-likelihood, and to AIC, AICc and BIC."""
        return 0.0, 0.0


def check_weight(name: str, value: Any) -> None:
    if isinstance(value, bool) or not isinstance(value, Real) or not 0 <= float(value) <= 1:
        raise FastcvError(f"{name} must be a number from 0 to 1, not {value!r}.")
