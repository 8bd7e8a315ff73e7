"""Any model on a log or Box-Cox scale."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from numbers import Real
from typing import Any

import numpy as np

from fastcv.errors import FastcvError, check_choice
from fastcv.jit import Ints, Struct, call, helper, inline, kernel
from fastcv.jit.buffers import empty
from fastcv.models.base import LABELLED, Coefficient, Model
from fastcv.models.holding import Holder, held_model
from fastcv.models.normal import with_quantiles
from fastcv.models.protocol import Forecast, Forecaster, Workspace, shift_of
from fastcv.models.tiles import Series, Tile, tile_cutoff
from fastcv.models.views import OtherValues, needs_values, other_values, show_other_values


@dataclass(frozen=True)
class BoxCox(Holder):
    """A model of `(y**lam - 1) / lam`, or of `log(y)`, whose forecasts are transformed back.

    A fit that holds a value outside the scale, such as 0 for logs, fails and has no forecast.

    Args:
        model: What forecasts the transformed values.
        lam: The power. 0 takes logs.
        bias_adjust: Forecast the mean, to second order, and not the median.
        name: What results call the model.

    Example:
        >>> import fastcv as fc
        >>> found = fc.predict([1, 10, 100], fc.Future(2), models=fc.BoxCox(fc.Drift()))
        >>> found["boxcox_drift"].round(6).to_list()
        [1000.0, 10000.0]
    """

    model: Model
    lam: float = field(default=0, metadata=LABELLED)
    bias_adjust: bool = False

    gapless = False

    def __post_init__(self) -> None:
        object.__setattr__(self, "model", held_model(self, self.model))
        if isinstance(self.lam, bool) or not isinstance(self.lam, Real) or not abs(self.lam) <= 5:
            raise FastcvError(f"lam must be a number from -5 to 5, not {self.lam!r}.")
        check_choice("bias_adjust", self.bias_adjust, (False, True))
        if self.bias_adjust and not self.model.has_variance:
            raise FastcvError(
                f"bias_adjust needs a variance, which {self.model.name} lacks. Leave it out."
            )
        super().__post_init__()

    @property
    def held(self) -> Sequence[Model]:
        return (self.model,)

    @property
    def has_variance(self) -> bool:
        return False

    @property
    def cost(self) -> float:
        return 10 + self.model.cost

    def forecaster(self, workspace: Workspace) -> Forecaster:
        other, own = other_values(workspace)
        own = replace(own, intervals=workspace.intervals or self.bias_adjust)
        fitted = self.model.forecaster(own)
        inner = with_quantiles(fitted, own) if workspace.intervals else fitted
        quantiles = inner.forecast.quantile_count if workspace.intervals else 0
        state = Transformed(
            lam=self.lam,
            bias_adjust=self.bias_adjust,
            window=workspace.window or workspace.longest,
            in_sample=workspace.in_sample,
            other=other,
            last_outside=empty(workspace.longest, np.int64),
            inner=inner,
            forecast=workspace.forecast(workspace.tile_cutoffs, quantiles=quantiles),
        )
        rehearse = _rehearse.bound(state) if workspace.in_sample else None
        return Forecaster(predict=_predict.bound(state), rehearse=rehearse, forecast=state.forecast)

    def estimates(self, forecaster: Forecaster) -> Any:
        return self.model.estimates(forecaster.rehearse.state.inner)

    def specs(self, estimates: Any) -> Sequence[str | None] | str:
        return self.specs_around(self.model.specs(estimates))

    def coefficients(self, estimates: Any) -> dict[str, Coefficient]:
        return self.model.coefficients(estimates)


class Transformed(Struct):
    lam: float
    bias_adjust: bool
    window: int
    in_sample: bool
    other: OtherValues
    last_outside: Ints  # at each position, the latest with a value that the scale lacks; or -1
    inner: Forecaster
    forecast: Forecast


@helper
def _transform(series: Series, state: Transformed) -> None:
    lam, last_outside = state.lam, -1
    for t in range(series.length):
        y = series.y[t]
        value = math.expm1(lam * math.log(y)) / lam if lam else math.log(y)
        if y == y and not math.isfinite(value):
            value, last_outside = 0.0, t  # no forecast that has read it is kept
        state.other.values[t], state.last_outside[t] = value, last_outside


@inline
def _transformed_back(value: float, lam: float) -> float:
    """0 below the scale's range, and NaN above it."""
    if lam > 0.0 and lam * value < -1.0:
        return 0.0
    y = math.exp(math.log1p(lam * value) / lam if lam else value)
    return y if y < math.inf else math.nan


@kernel
def _rehearse(tile: Tile, state: Transformed) -> None:
    if needs_values(state.other, tile):
        _transform(tile.series, state)
    own = show_other_values(state.other, tile)
    state.forecast.failed = state.last_outside[tile.series.length - 1] >= 0
    if not state.forecast.failed:
        call(state.inner.rehearse, own)
        state.forecast.failed = state.inner.forecast.failed


@inline
def _write(state: Transformed, source: int, target: int, base: float) -> None:
    inner, out, lam = state.inner.forecast, state.forecast, state.lam
    mean = inner.mean[source] + base
    out.mean[target] = median = _transformed_back(mean, lam)
    if state.bias_adjust and median:
        spread = inner.deviation[source] / (lam * mean + 1.0)
        out.mean[target] *= 1.0 + 0.5 * (1.0 - lam) * spread * spread
    for number in range(out.quantile_count):
        quantile = inner.quantiles[number * inner.quantile_stride + source] + base
        out.quantiles[number * out.quantile_stride + target] = _transformed_back(quantile, lam)


@kernel
def _predict(tile: Tile, state: Transformed) -> None:
    if needs_values(state.other, tile):
        _transform(tile.series, state)
    own, inner, out = show_other_values(state.other, tile), state.inner.forecast, state.forecast
    call(state.inner.predict, own)
    out.failed = inner.failed or (out.failed and tile.begin > 0)
    for k in range(tile.count):
        last = tile.series.length - 1 if state.in_sample else tile_cutoff(tile, k)
        outside = state.last_outside[last] > max(last - state.window, -1)
        out.failed |= outside
        base = math.nan if outside else shift_of(inner, own)
        for j in range(tile.series.lead_count):
            _write(state, j * inner.stride + k, j * out.stride + k, base)
