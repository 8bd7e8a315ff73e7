"""The descriptions of Mean and Trend."""

import math
from dataclasses import dataclass, field
from typing import ClassVar

from numpy import ndarray

from fastcv.errors import check_count
from fastcv.jit import Bound, Kernel
from fastcv.models.base import LABELLED, Coefficient
from fastcv.models.lines import fitted, variances
from fastcv.models.lines.fitted import LineEstimates
from fastcv.models.lines.forecasts import LineUse
from fastcv.models.lines.model import SeasonalForm, shared_scan, slope_of
from fastcv.models.lines.scan import Scan
from fastcv.models.lines.variances import Sigma2
from fastcv.models.lines.window_variances import in_window
from fastcv.models.protocol import Workspace
from fastcv.models.regression.expanding import expanding_scan
from fastcv.models.regression.seasonal import seasonal_scan, sliding_scan


@dataclass(frozen=True)
class _Regression(SeasonalForm):
    def scan(self, workspace: Workspace) -> Scan:
        if workspace.window:
            return shared_scan(sliding_scan, workspace, self.period)
        if self.period > 1:
            return shared_scan(seasonal_scan, workspace, self.period)
        return shared_scan(expanding_scan, workspace)

    @property
    def fitted_values(self) -> Kernel:
        return fitted.from_final_means

    def find_sigma2(self, workspace: Workspace, use: LineUse, sigma2: Sigma2) -> Bound:
        if workspace.window:
            return in_window(workspace, use, sigma2, walks=False)
        return super().find_sigma2(workspace, use, sigma2)

    def _seasons(self, found: LineEstimates) -> dict[str, Coefficient]:
        """The first season's line at time 0, then how far each other season lies above it."""
        value, uncertainty = found.value.copy(), found.uncertainty.copy()
        when = found.when + 1  # time counts from 1
        value[:, 1:] -= value[:, :1]
        when[:, 1:] -= when[:, :1]
        uncertainty[:, 1:] += uncertainty[:, :1]
        estimate = value - found.slope[:, None] * when
        estimate[:, 0] += found.base
        variance = found.sigma2[:, None] * (uncertainty + found.slope_variance[:, None] * when**2)
        error = variance**0.5
        return {
            f"season_{s + 1}": Coefficient(estimate[:, s], error[:, s]) for s in range(self.period)
        }

    def parameters(self, estimates: LineEstimates) -> ndarray | float:
        return (estimates.value == estimates.value).sum(axis=1) + self.sloped + 1

    def fable_offsets(self, n: ndarray) -> tuple[ndarray | float, ndarray | float]:
        return 0.0, -n * (1 + math.log(2 * math.pi))


@dataclass(frozen=True)
class Trend(_Regression):
    """The least-squares line.

    Args:
        period: The length of a season. There is then one slope, and a level for each season.
        name: What results call the model.

    Example:
        >>> import fastcv as fc
        >>> fc.predict([1, 3, 5, 7], fc.Future(2), models=fc.Trend())["trend"].to_list()
        [9.0, 11.0]
    """

    sloped: ClassVar[bool] = True

    def coefficients(self, estimates: LineEstimates) -> dict[str, Coefficient]:
        seasons = self._seasons(estimates)
        return {"intercept": seasons.pop("season_1"), "trend": slope_of(estimates), **seasons}


@dataclass(frozen=True)
class Mean(_Regression):
    """The mean of the history.

    Args:
        period: The length of a season. The mean is then of the target's season.
        window: Use only the last so many observed values (of the season): a moving average.
        name: What results call the model.

    Example:
        >>> import fastcv as fc
        >>> models = [fc.Mean(), fc.Mean(window=1)]
        >>> fc.predict([1, 5, 2, 4], fc.Future(1), models=models).row(0)[-2:]
        (3.0, 4.0)
    """

    window: int | None = field(default=None, metadata=LABELLED)

    def __post_init__(self) -> None:
        if self.window is not None:
            check_count("window", self.window)
        super().__post_init__()

    def scan(self, workspace: Workspace) -> Scan:
        if self.window:
            return shared_scan(sliding_scan, workspace, self.period, self.window)
        return super().scan(workspace)

    def slides(self, workspace: Workspace) -> bool:
        return not (self.window and workspace.intervals)

    @property
    def shortest_tile(self) -> int:
        return self.period * (self.window or 1)

    @property
    def widens(self) -> bool:
        return not self.window

    @property
    def fitted_values(self) -> Kernel:
        return fitted.from_cycle_before if self.window else fitted.from_final_means

    def find_sigma2(self, workspace: Workspace, use: LineUse, sigma2: Sigma2) -> Bound:
        if not self.window:
            return super().find_sigma2(workspace, use, sigma2)
        ahead = not workspace.in_sample
        state = variances.ErrorVariance(use=use, sigma2=sigma2, of_next_error=ahead)
        return variances.about_their_mean.bound(state)

    def coefficients(self, estimates: LineEstimates) -> dict[str, Coefficient]:
        seasons = self._seasons(estimates)
        if self.window:  # as in fable, the standard error counts all values, not the window's
            error = (estimates.sigma2 / (estimates.freedom + 1)) ** 0.5
            shown = error if self.period == 1 else None
            seasons = {name: Coefficient(term.estimate, shown) for name, term in seasons.items()}
        return {"mean": seasons.pop("season_1"), **seasons}

    def parameters(self, estimates: LineEstimates) -> ndarray | float:
        return 1 if self.window else super().parameters(estimates)

    def fable_offsets(self, n: ndarray) -> tuple[ndarray | float, ndarray | float]:
        return (0.0, 0.0) if self.window else super().fable_offsets(n)
