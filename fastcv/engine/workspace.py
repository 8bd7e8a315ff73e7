"""The structs that the models work in, and how buffers are sized: kernels check no bounds."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from fastcv.engine.origins import Origins
from fastcv.kernels.memory import address_of
from fastcv.kernels.models import lines, scatter, windows
from fastcv.kernels.models.protocol import Fit, Slot, Tile
from fastcv.kernels.models.scanning import GROWTH, SHORTEST_ROW, pool_seasons
from fastcv.kernels.simd import LANES
from fastcv.kernels.tiling import Block
from fastcv.models.base import ClosedForm, Estimated, Model, Recipe
from fastcv.panel.block import Block as Part
from fastcv.runtime import check_fits

TILE = 1024  # periods: a dozen rows this long stay in the first two levels of cache


def rounded_up(count: int, unit: int = LANES) -> int:
    return -(-count // unit) * unit


def padded(count: int) -> int:
    """Room for `count` values and a last vector, such that rows do not share cache sets."""
    return (count + 2 * LANES + 7) // 16 * 16 + 8


def floats(count: int, make: Callable[[int], np.ndarray] = np.zeros) -> np.ndarray:
    """An array that starts on a cache line; or, if it is large, on a huge page.

    NumPy asks for huge pages from 4 MB up. Touching small ones costs as much as a model.
    """
    unit = 8 if count < 1 << 17 else 1 << 18
    array = make(rounded_up(count, unit) + unit)
    return array[(first := -address_of(array) // 8 % unit) : first + count]


@dataclass(frozen=True)
class Shape:
    """The most that any one series of a block needs."""

    span: int  # periods in a full tile
    periods: int  # in the longest tile
    origins: int  # in a series
    horizon: int
    beyond: int  # how far past a tile its targets lie
    window: int
    in_sample: bool
    intervals: bool

    @property
    def tile_origins(self) -> int:
        return min(self.origins, self.periods + 1)

    @property
    def line(self) -> int:
        """The longest run of forecasts that is scored at once."""
        return padded(max(self.tile_origins, self.horizon))


@dataclass(frozen=True)
class Supplied:
    """A model whose forecasts a kernel only copies."""

    kernel: int
    context: Any
    layers: int


class Workspace:
    """`block`, ready to hand to a driver kernel."""

    def __init__(
        self,
        part: Part,
        origins: Origins,
        models: Sequence[Model | Supplied],
        *,
        intervals: bool = False,
        summaries: bool = False,
        chosen: np.ndarray | None = None,
    ) -> None:
        longest = max(int(part.length.max()), 1)
        closed = [model for model in models if isinstance(model, ClosedForm)]
        reaches = [max(model.season, model.recipe(True).memory) for model in closed]
        span = rounded_up(max(TILE, origins.window, *reaches))
        self.shape = shape = Shape(
            span=span,
            periods=min(span, longest),
            origins=int(origins.count.max()),
            horizon=int(origins.horizon.max()),
            beyond=min(int(origins.steps.max(initial=1)), longest),
            window=origins.window,
            in_sample=origins.in_sample,
            intervals=intervals and not origins.total,
        )
        self.summaries: list[np.ndarray] = []
        self._series = len(part) if summaries else 0
        self._layers = 1 + intervals
        self._fits: dict[Any, Fit] = {}
        slots = [self._slot(model, shape) for model in models]
        wholes = sum(slot.memory.whole for slot in slots)
        self.block = Block(
            series=len(part), values=part.values, start=part.start, length=part.length,
            missing=part.missing, infinite=part.infinite,
            first=origins.first, count=origins.count, step=origins.step, listed=origins.listed,
            first_step=origins.first_step, horizon=origins.horizon, steps=origins.steps,
            total=origins.total, chosen=chosen, choosy=chosen is not None,
            slots=slots, models=len(slots), wholes=wholes,
            tile=_tile(shape, shape.origins if wholes else shape.tile_origins),
        )  # fmt: skip

    def _slot(self, model: Model | Supplied, shape: Shape, stride: int = 0) -> Slot:
        whole = not isinstance(model, ClosedForm)
        stride = stride or padded(shape.origins if whole else shape.tile_origins)
        layer = stride * shape.horizon
        layers = model.layers if isinstance(model, Supplied) else self._layers
        check_fits(8 * layer * layers, "One series' forecasts", "Use fewer origins or a shorter h.")
        cube = floats(layer * layers)
        cube[layer:] = np.nan  # a model with no interval formula leaves it so
        fields: dict[str, Any] = {
            "mean": cube, "variance": cube[layer:], "stride": stride, "layer": layer,
            "layers": layers, "line_buffer": np.full(layers * shape.line, np.nan), "whole": whole,
        }  # fmt: skip
        if isinstance(model, Supplied):
            return Slot(kernel=model.kernel, context=model.context, given=True, **fields)
        summary = np.full((self._series or 1, model.summary_size), np.nan)
        self.summaries.append(summary)
        fields.update(summaries=summary, summary_pitch=summary.shape[1] if self._series else 0)
        if isinstance(model, ClosedForm):
            return Slot(**self._line_fields(model, shape), **fields)
        assert isinstance(model, Estimated)
        settings = np.array(model.settings(), float)
        return Slot(kernel=model.kernel().address, period=model.season, settings=settings, **fields)

    def _line_fields(self, model: ClosedForm, shape: Shape) -> dict[str, Any]:
        recipe = model.recipe(shape.window > 0)
        spreads = shape.intervals and model.has_intervals
        if shape.window and (not recipe.slides or (spreads and recipe.centred)):
            one = replace(shape, periods=min(shape.window, shape.periods), window=0, beyond=0)
            inner = windows.Inner(tile=_tile(one, 1), slot=self._slot(model, one, 2 * LANES))
            return {"kernel": windows.each_window.address, "context": inner}
        fields = {
            "kernel": (lines.fitted if shape.in_sample else lines.forecast).address,
            "fit": self._shared_fit(recipe, model.season, shape),
            "sloped": recipe.sloped,
            "factor": recipe.factor,
            "settings": np.array([recipe.centred, recipe.pooled], float),
        }
        if not spreads:
            return fields
        fields["sigma2"] = np.empty(padded(LANES + shape.periods))
        if not shape.window:
            return {
                **fields,
                "spread": lines.residual_spread.address,
                "scratch": np.zeros(3 * LANES),
            }
        slopes = Recipe(scatter.sliding_spread, scatter.ROWS, (recipe.walks,))
        context = self._shared_fit(slopes, model.season, shape)
        return {**fields, "spread": scatter.sliding_spread.address, "context": context}

    def _shared_fit(self, recipe: Recipe, period: int, shape: Shape) -> Fit:
        key = recipe.scan, recipe.settings, period
        if shape is not self.shape:  # a window that is its own series has a tile to itself
            return _fit(recipe, period, shape)
        if key not in self._fits:
            self._fits[key] = _fit(recipe, period, shape)
        return self._fits[key]


def _tile(shape: Shape, origins: int) -> Tile:
    pitch = padded(LANES + shape.periods + shape.beyond)
    return Tile(
        origins=np.zeros(padded(origins), np.int64), positions=floats(padded(origins)),
        buffer=floats(3 * pitch), pitch=pitch, span=shape.span,
        window=shape.window, in_sample=shape.in_sample, intervals=shape.intervals,
    )  # fmt: skip


def _fit(recipe: Recipe, period: int, shape: Shape) -> Fit:
    halo = rounded_up(period) + LANES
    pitch = padded(max(2 * halo + shape.periods, SHORTEST_ROW))
    fuller = (shape.window - 1) % period + 1 if shape.window else period
    work = floats(recipe.rows * pitch * (1 + (fuller < period)))
    gain = 1 / period if recipe.walks else 1.0
    if recipe.walks:
        work[GROWTH * pitch : (GROWTH + 1) * pitch] = gain
    return Fit(
        kernel=recipe.scan.address, period=period, settings=np.array(recipe.settings, float),
        gain=gain, shifted=recipe.shifted, fuller=fuller, apart=recipe.rows * pitch,
        work=work, pitch=pitch, halo=halo, pool_kernel=pool_seasons.address if period > 1 else 0,
    )  # fmt: skip
