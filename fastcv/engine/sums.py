"""Scoring: from series, origins and models to the sums of the measures' terms."""

import functools
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from statistics import NormalDist
from typing import Any, TypeVar

import numpy as np

from fastcv.columns.grouping import bounds_of, ranges
from fastcv.engine import blocks
from fastcv.engine.measuring import finished_columns, loss_columns
from fastcv.engine.origins import Origins, forecasts_each, origins_of
from fastcv.engine.supplied import SuppliedBlock, bound_level, check_bounds, z_of
from fastcv.engine.workspace import Supplied, Workspace, floats, padded, rounded_up
from fastcv.forecasts import MatchedForecasts
from fastcv.kernels import masking, scales, scoring
from fastcv.kernels import terms as term_kernels
from fastcv.kernels.cells import Scores
from fastcv.kernels.finishing import Span
from fastcv.kernels.finishing import finish as finish_kernel
from fastcv.kernels.simd import LANES
from fastcv.kernels.tiling import OK, TOO_SHORT
from fastcv.metrics import POINT, Measure, Scale, Terms
from fastcv.models.base import Model
from fastcv.panel.block import Block as Part
from fastcv.runtime import Runtime, check_fits
from fastcv.schemes import Scheme

R = TypeVar("R")


@dataclass(frozen=True)
class Request:
    """What to score. With a table of forecasts, its rows take the place of `scheme`."""

    scheme: Scheme
    models: tuple[Model, ...]
    measures: tuple[Measure, ...]
    scale: Scale
    by_step: bool = False
    by_origin: bool = False
    finished: bool = False  # only the measures are wanted, so a block's sums need never be stored

    @functools.cached_property
    def terms(self) -> tuple[Terms, ...]:
        return tuple(dict.fromkeys([POINT, *(measure.terms for measure in self.measures)]))

    @functools.cached_property
    def rows(self) -> list[str]:
        return [name for group in self.terms for name in group.names]


@dataclass(frozen=True)
class Scored:
    """A block's sums. A cell is a series, or one of its steps, its origins, or both."""

    part: Part
    origins: Origins
    request: Request
    first_cell: np.ndarray
    sums: dict[str, np.ndarray]  # each [cell, model]
    status: np.ndarray  # [series, model]

    def cell_keys(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each cell's series; and its origin and step, if cells are by those."""
        origins, sizes = self.origins, np.diff(self.first_cell)
        series, place = np.repeat(np.arange(len(sizes)), sizes), ranges(0, sizes)
        j = k = place
        if self.request.by_origin:
            j, k = np.divmod(place, np.maximum(origins.count, 1)[series])
        if origins.total:
            j = origins.horizon[series] - 1
        step = origins.step_at(series, j) if self.request.by_step else place
        return series, origins.at(series, k) if self.request.by_origin else place, step

    def exact(self) -> np.ndarray:
        """[series, model]: whose errors are no more than the rounding of the series' values."""
        start, length = self.part.start, self.part.length
        places = [start, start + length // 2, start + length - 1]
        sizes = np.nan_to_num(np.abs(self.part.values.take(places, mode="clip")))
        # The median of the three, so that one outlier does not set the size of rounding.
        usual = np.clip(sizes[1], np.minimum(sizes[0], sizes[2]), np.maximum(sizes[0], sizes[2]))
        return self.sums["size"] < self.sums["n"] * (2e-15 * usual)[:, None]

    def of_series(self, name: str) -> np.ndarray:
        """A sum over each series' cells."""
        whole = len(self.sums[name]) == len(self.part)
        return self.sums[name] if whole else np.add.reduceat(self.sums[name], self.first_cell[:-1])


def score_blocks(
    part: Part,
    request: Request,
    forecasts: MatchedForecasts | None,
    finish: Callable[[Scored], R],
    runtime: Runtime,
    *,
    pooled: bool = False,
) -> Iterator[R]:
    """Score each block, and `finish` it while it is still in its thread's cache."""
    matched = forecasts
    if matched is not None:
        check_bounds(matched.layout.models, request.terms, runtime.notices)

    def job(series: slice) -> R:
        block = part[series]
        with np.errstate(all="ignore"):  # what is undefined becomes null in the result
            if matched is None:
                return finish(_score(block, origins_of(request.scheme, block), request, []))
            supplied = SuppliedBlock(matched, block, series, request.terms, runtime.notices)
            scored = _score(block, supplied.origins, request, supplied.models)
            supplied.check_repeats()
            return finish(scored)

    return blocks.run_blocks(part, _work(part, request, matched), job, runtime, pooled=pooled)


def _work(part: Part, request: Request, matched: MatchedForecasts | None) -> np.ndarray:
    """Each series' work: its rows, its forecasts, and the cells that it keeps."""
    targets = forecasts_each(request.scheme, part) if matched is None else np.diff(matched.bounds)
    cells = targets if request.by_origin else request.by_step * np.minimum(targets, part.length)
    if matched is None and not request.by_origin:
        cells = np.minimum(cells, getattr(request.scheme, "h", 1))
    per_target = 1 if matched is None else blocks.MATCHED
    per_cell = blocks.STORED // 4 if request.finished else blocks.STORED
    window = getattr(request.scheme, "window", None) or 0
    return blocks.work_of(part, request.models, targets * per_target + cells * per_cell, window)


def _score(part: Part, origins: Origins, request: Request, supplied: list[Supplied]) -> Scored:
    models: list[Model | Supplied] = [*supplied, *request.models]
    intervals = any(group.probabilistic for group in request.terms)
    space = Workspace(part, origins, models, intervals=intervals)
    sizes = np.maximum(origins.count, 1) if request.by_origin else np.ones(len(part), np.int64)
    if request.by_step and not origins.total:
        sizes = sizes * origins.horizon
    first_cell, count, most = bounds_of(sizes), len(models), int(sizes.max())
    sums, pitch, storage = _storage(request, len(part), int(first_cell[-1]), most, count)
    status = np.empty((len(part), count), np.int64)
    per_window = request.scale.per == "window" and not origins.in_sample
    scalings = _scalings(request)
    windowed = per_window and len(scalings) > 0
    # What the main job cannot reach is not compiled for it.
    plain = origins.step == 1 and space.shape.horizon == 1 and not part.missing.any()
    plain &= not (space.block.memory.wholes or origins.total or request.by_origin)
    term_list = _terms(request, windowed, plain)
    acf = any(measure.name == "acf1" for measure in request.measures)
    scores = Scores(
        **storage, first_cell=first_cell, status=status,
        by_step=request.by_step, by_origin=request.by_origin,
        lag=request.scale.lag, scalings=scalings, scaling_count=0 if per_window else len(scalings),
        window_kernel=scales.window_scales.address if windowed else 0,
        window_scales=_window_scales(space, request.scale.lag if windowed else 0),
        masked_kernel=0 if plain else masking.score_masked.address,
        wants_acf=acf, sequences=np.zeros(count * term_kernels.SEQUENCE * (most if acf else 1)),
        terms=term_list, term_count=len(term_list),
        run=term_kernels.Run(pitch=pitch, scaled=windowed),
        lines=np.zeros(6 * space.shape.line), line_pitch=space.shape.line,
    )  # fmt: skip
    scoring.score(space.block, scores)
    sums["alone"] = 1.0
    scored = Scored(part, origins, request, first_cell, sums, status)
    if not sums["n"].all():  # models may each reach targets, yet share none
        status[(scored.of_series("n") == 0) & (status == OK)] = TOO_SHORT
    return scored


def _storage(
    request: Request, series: int, cells: int, most: int, models: int
) -> tuple[dict[str, Any], int, dict[str, Any]]:
    """The sums by name, the distance between their rows, and what tells the driver of them."""
    held = rounded_up(most if request.finished else cells) + LANES
    pitch = held * models
    if request.finished and not request.by_origin:
        pitch = rounded_up(most * models)  # every series clears it, so no more than this
    check_fits(8 * pitch * len(request.rows), "One series' scores", "Leave cutoff or h out of by=.")
    table = floats(len(request.rows) * pitch).reshape(-1, pitch)
    rows = dict(zip(request.rows, table, strict=True))
    strides = (1, held) if request.by_origin else (models, 1)
    fields = {
        "sums": table,
        "rows": len(rows),
        "cell_stride": strides[0],
        "model_stride": strides[1],
    }
    if not request.finished:
        grids = table.reshape(-1, models, held).transpose(0, 2, 1)
        grids = grids if request.by_origin else table.reshape(-1, held, models)
        return dict(zip(rows, grids[:, :cells], strict=True)), pitch, fields
    if request.by_origin:
        columns, sums = loss_columns(request.measures[0], rows, series, cells, models)
    else:
        columns, sums = finished_columns(request.measures, rows, cells, models)
    fields.update(finish_kernel=finish_kernel.address, columns=columns, span=Span())
    return sums, pitch, fields


def _scalings(request: Request) -> np.ndarray:
    """For each scaled sum in use: the row it comes from, its own, and the power of its unit."""
    used = {name for measure in request.measures for name in (measure.loss, measure.count)}
    triples = [
        (
            request.rows.index(name.removesuffix("_scaled")),
            row,
            {"n": 0, "squared": 2}.get(name.split("_")[0], 1),
        )
        for row, name in enumerate(request.rows)
        if name in used and name.endswith("_scaled")
    ]
    return np.array(triples, np.int64)


def _terms(request: Request, windowed: bool, plain: bool) -> list[term_kernels.Term]:
    terms, layer = [], 2
    for group in request.terms:
        fields: dict[str, Any] = {
            "row": request.rows.index(group.names[0]),
            "level": group.level / 100,
        }
        if group.kernel == "scaled" and not windowed:
            continue  # a scale for the whole series is applied to the sums
        if level := bound_level(group):
            below = group.kernel == "quantile" and group.level < 50
            fields.update(
                z=-z_of(level) if below else z_of(level), lower=layer, upper=layer + 1 - below
            )
            layer += 2
        if group.kernel == "distribution":
            fields["table"] = _normal_loss_table()
        general = getattr(term_kernels, group.kernel)
        fields["plain_kernel"] = (term_kernels.plain_point if group == POINT else general).address
        terms.append(term_kernels.Term(kernel=0 if plain else general.address, **fields))
    return terms


def _window_scales(space: Workspace, lag: int) -> scales.WindowScales:
    if not lag:
        return scales.WindowScales()
    halo = padded(min(space.shape.window, space.shape.periods))
    pitch = padded(halo + space.shape.periods)
    work, inverse = np.zeros(7 * pitch), np.zeros(2 * pitch + LANES)
    return scales.WindowScales(lag=lag, inverse=inverse, work=work, pitch=pitch, halo=halo)


@functools.cache
def _normal_loss_table() -> np.ndarray:
    """Cubic Hermite pieces of 2 (pdf(z) - z (1 - cdf(z))) - 1 / sqrt(pi), good to 1e-12."""
    steps, normal = term_kernels.LOSS_STEPS, NormalDist()
    z = np.arange(term_kernels.LOSS_LIMIT * steps + 2) / steps
    tail = np.array([normal.cdf(-point) for point in z])
    value = 2 * (np.exp(-z * z / 2) / math.sqrt(2 * math.pi) - z * tail) - 1 / math.sqrt(math.pi)
    rise, start, end = np.diff(value), -2 * tail[:-1] / steps, -2 * tail[1:] / steps
    return np.column_stack([start + end - 2 * rise, 3 * rise - 2 * start - end, start, value[:-1]])
