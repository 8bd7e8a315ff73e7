"""What passes between a driver and a model: a `Workspace` in, a `Forecaster` out."""

from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from fastcv.jit import Bound, Floats, Struct, inline
from fastcv.jit.buffers import aligned, padded
from fastcv.jit.vectors import LANES
from fastcv.models.tiles import NearValues, Series, Tile
from fastcv.runtime import check_fits, stop_flag


class Forecast(Struct):
    """A model's forecasts from one tile's cutoffs, each as [lead, cutoff]. NaN is no forecast.

    A point forecast has only `mean`, a normal one has `deviation` too, and `quantiles` overrule it.
    """

    mean: Floats
    deviation: Floats
    stride: int  # from one lead's row to the next
    quantiles: Floats  # those of `Workspace.quantiles`, one after the other
    quantile_count: int
    quantile_stride: int
    crps: Floats  # of a forecast that is samples, each one's score, which no quantiles can give
    shifted: bool  # `mean` and `quantiles` are less the series' first value
    failed: bool  # there were enough values, but no fit


@inline
def shift_of(forecast: Forecast, tile: Tile) -> float:
    """What to add to its mean and quantiles."""
    return tile.series.y[0] if forecast.shifted else 0.0


class Forecaster(Struct):
    """A model, ready to run. One that holds other models calls theirs, as a driver would."""

    predict: Bound  # takes each tile in turn, and fills `forecast`
    rehearse: Bound  # in sample only: takes each tile beforehand, to fit the whole series
    forecast: Forecast


class Estimates(Struct):
    """What a fit to the whole series found, for each series. A family adds its own fields."""

    sigma2: Floats
    freedom: Floats  # of the coefficients' t tests


@dataclass(frozen=True)
class Workspace:
    """What is asked of the models in a block, and the most that any one series of it needs."""

    span: int  # periods in a full tile
    longest: int  # series
    cutoffs: int
    leads: int
    furthest_lead: int
    window: int  # a fit reads only so many periods up to its cutoff; 0 for all
    in_sample: bool  # give fitted values: cutoffs start at -1, and the lead is 1
    intervals: bool  # fill `Forecast.deviation`
    quantiles: tuple[float, ...] = ()  # the probabilities of `Forecast.quantiles`, if it has any
    estimates_for: int = 0  # keep `Estimates` of so many series
    shared: dict[Hashable, Any] = field(default_factory=dict)  # state that models have in common
    stop: np.ndarray = field(default_factory=stop_flag)  # a slow kernel gives up once it is set

    @property
    def periods(self) -> int:
        """In the longest tile."""
        return min(self.span, self.longest)

    @property
    def tile_cutoffs(self) -> int:
        return min(self.cutoffs, self.periods + 1)

    def tile(self) -> Tile:
        near = padded(LANES + self.periods + min(self.furthest_lead, self.longest))
        return Tile.with_buffers(
            padded(self.tile_cutoffs),
            series=Series(),
            span=self.span,
            near=NearValues.with_buffers(near, halo=LANES),
        )

    def forecast(self, cutoffs: int, *, quantiles: int = 0, shifted: bool = False) -> Forecast:
        """Room for forecasts from so many cutoffs."""
        stride = padded(cutoffs)
        size = stride * self.leads
        needed = 8 * size * (1 + self.intervals + quantiles)
        check_fits(needed, "One series' forecasts", "Use fewer cutoffs or a shorter h.")
        return Forecast(
            mean=aligned(size, 0.0),
            deviation=aligned(size, np.nan) if self.intervals else None,
            stride=stride,
            quantiles=aligned(quantiles * size, np.nan) if quantiles else None,
            quantile_count=quantiles,
            quantile_stride=size,
            shifted=shifted,
        )

    def estimates(self, kind: type[Estimates], **widths: int) -> Estimates | None:
        """NaN for each series, if estimates are wanted. `widths` name fields with several."""
        if not self.estimates_for:
            return None
        shapes = {name: (self.estimates_for, width) for name, width in widths.items()}
        return kind(**{n: np.full(shapes.get(n, self.estimates_for), np.nan) for n in kind.hints})
