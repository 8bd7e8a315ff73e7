"""The four classic benchmarks, plain and seasonal."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING

from fastcv.errors import check_count
from fastcv.models.base import LONGEST_PERIOD, ClosedForm, Model, Recipe

if TYPE_CHECKING:
    from numpy import ndarray


@dataclass(frozen=True)
class _Seasonal(ClosedForm):
    period: int = 1

    def __post_init__(self) -> None:
        check_count("period", self.period, most=LONGEST_PERIOD)
        super().__post_init__()

    @property
    def fewest(self) -> int:
        return self.period + self.recipe(sliding=True).sloped

    def _final_fit(self, summary: ndarray) -> tuple[ndarray, ...]:
        """sigma2, the slope and its variance; then each season's value, when and uncertainty."""
        from fastcv.kernels.models import lines, protocol

        head = summary[:, [protocol.SIGMA2, lines.SLOPE, lines.SLOPE_VARIANCE]].T[:, :, None]
        seasons = summary[:, lines.SEASONS :].reshape(len(summary), 3, -1)[:, :, : self.period]
        return (*head, *seasons.transpose(1, 0, 2))


@dataclass(frozen=True)
class _Regression(_Seasonal):
    def _recipe(self, sliding: bool, *, sloped: bool) -> Recipe:
        from fastcv.kernels.models import regression

        shifted = not sliding and self.period == 1
        scan = regression.expanding if shifted else regression.seasonal
        scan = regression.sliding if sliding else scan
        return Recipe(
            scan, regression.ROWS, shifted=shifted, sloped=sloped, pooled=True, slides=True
        )

    def _season_terms(self, summary: ndarray) -> dict[str, tuple[ndarray, ndarray | None]]:
        """The first season's line at time 0, then how far each other season lies above it."""
        from fastcv.kernels.models.lines import BASE

        sigma2, slope, slope_variance, value, when, uncertainty = self._final_fit(summary.copy())
        when = when + 1  # time counts from 1
        for array, join in ((value, -1), (when, -1), (uncertainty, 1)):
            array[:, 1:] += join * array[:, :1]
        estimate = value - slope * when
        estimate[:, 0] += summary[:, BASE]
        error = (sigma2 * (uncertainty + slope_variance * when**2)) ** 0.5
        return {f"season_{s + 1}": (estimate[:, s], error[:, s]) for s in range(self.period)}

    def parameters(self, summary: ndarray) -> ndarray | float:
        value = self._final_fit(summary)[3]
        return (value == value).sum(axis=1) + self.recipe(False).sloped + 1

    def fable_offsets(self, n: ndarray) -> tuple[ndarray | float, ndarray | float]:
        return 0.0, -n * (1 + math.log(2 * math.pi))


@dataclass(frozen=True)
class Mean(_Regression):
    """The mean of the history, or of the same season, or of its last `window` observed values."""

    window: int | None = None

    def __post_init__(self) -> None:
        if self.window is not None:
            check_count("window", self.window)
        super().__post_init__()

    def recipe(self, sliding: bool) -> Recipe:
        if self.window is None:
            return self._recipe(sliding, sloped=False)
        moving = self._recipe(True, sloped=False)
        return Recipe(
            moving.scan,
            moving.rows,
            (self.window,),
            centred=True,
            slides=True,
            memory=self.window * self.period,
        )

    def terms(self, summary: ndarray) -> dict[str, tuple[ndarray, ndarray | None]]:
        seasons = self._season_terms(summary)
        if self.window:  # as in fable, the standard error counts all values, not the window's
            from fastcv.kernels.models.protocol import FREEDOM, SIGMA2

            error = (summary[:, SIGMA2] / (summary[:, FREEDOM] + 1)) ** 0.5
            seasons = {k: (v, error if self.period == 1 else None) for k, (v, _) in seasons.items()}
        return {"mean": seasons.pop("season_1"), **seasons}

    def parameters(self, summary: ndarray) -> ndarray | float:
        return 1 if self.window else super().parameters(summary)

    def fable_offsets(self, n: ndarray) -> tuple[ndarray | float, ndarray | float]:
        return (0.0, 0.0) if self.window else super().fable_offsets(n)


@dataclass(frozen=True)
class Trend(_Regression):
    """The least-squares line; with a period, one slope and a level for each season."""

    def recipe(self, sliding: bool) -> Recipe:
        return self._recipe(sliding, sloped=True)

    def terms(self, summary: ndarray) -> dict[str, tuple[ndarray, ndarray | None]]:
        sigma2, slope, slope_variance, *_ = self._final_fit(summary)
        trend = slope[:, 0], (sigma2 * slope_variance)[:, 0] ** 0.5
        seasons = self._season_terms(summary)
        return {"intercept": seasons.pop("season_1"), "trend": trend, **seasons}


def _walk(*, sloped: bool) -> Recipe:
    from fastcv.kernels.models import walk

    return Recipe(walk.walk, walk.ROWS, walks=True, sloped=sloped, slides=True)


@dataclass(frozen=True)
class Naive(_Seasonal):
    """The last observed value, or the last of the same season."""

    def recipe(self, sliding: bool) -> Recipe:
        return _walk(sloped=False)

    def parameters(self, summary: ndarray) -> ndarray | float:
        return 1

    def sigma2_from(self) -> Model:
        return Drift(self.period)  # as in fable: the variance of the changes about their mean


@dataclass(frozen=True)
class Drift(_Seasonal):
    """Naive, plus the mean change so far for each cycle ahead."""

    def recipe(self, sliding: bool) -> Recipe:
        return _walk(sloped=True)

    def terms(self, summary: ndarray) -> dict[str, tuple[ndarray, ndarray | None]]:
        sigma2, slope, slope_variance, *_ = self._final_fit(summary)
        error = (sigma2 * slope_variance)[:, 0] ** 0.5
        return {"drift": (slope[:, 0] * self.period, error * self.period)}

    def parameters(self, summary: ndarray) -> ndarray | float:
        return 2
