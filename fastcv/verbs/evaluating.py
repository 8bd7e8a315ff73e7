"""`evaluate` and `score`: one table of measures, for built-in models or for anyone's."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, Unpack

import numpy as np
import polars as pl

from fastcv import metrics as measuring
from fastcv.engine import pooling, tables
from fastcv.engine.job import Job
from fastcv.engine.measuring import finish, finished_name
from fastcv.engine.sums import Request, Scored, score_blocks
from fastcv.errors import FastcvError
from fastcv.forecasts import CUTOFF, Layout, MatchedForecasts
from fastcv.forecasts import LEAD as STEP
from fastcv.forecasts import Forecasts as Source
from fastcv.metrics import Scale
from fastcv.models import Models
from fastcv.panel.block import Block as Part
from fastcv.runtime import Runtime
from fastcv.schemes import CV, InSample, Scheme
from fastcv.verbs import arguments
from fastcv.verbs.execution import Options, execute

WEIGHT = "weight"


def evaluate(
    data: Any,
    scheme: Scheme = CV(),
    *,
    models: Models = None,
    metrics: str | Sequence[str] | None = None,
    by: str | Sequence[str] = "series",
    scale: Scale = Scale(),
    **options: Unpack[Options],
) -> pl.DataFrame:
    """How well each model forecasts: one row for each key of `by` and model.

    By default: Mean, Naive, Drift and Trend, one step ahead from every origin, by nine measures,
    for each series. `by` takes "series", "h", "cutoff" and id columns; [] is the whole panel.
    """
    request = request_for(scheme, arguments.check_models(models), metrics, scale)
    return execute(Evaluation(request, by), data, None, **options)


def score(
    data: Any,
    forecasts: Any,
    *,
    metrics: str | Sequence[str] | None = None,
    by: str | Sequence[str] = "series",
    scale: Scale = Scale(),
    cutoff: Any = None,
    h: int | None = None,
    **options: Unpack[Options],
) -> pl.DataFrame:
    """The table of `evaluate`, for anyone's forecasts. Actuals come from `data`.

    `forecasts` has the ids, the time, "cutoff", and a column for each model; or a "model" column
    and a "forecast" column. Without a "cutoff" column, state `cutoff` or `h` for the whole table.
    """
    job = Evaluation(request_for(CV(), (), metrics, scale), by)
    return execute(job, data, Source(forecasts, cutoff, h), **options)


def request_for(
    scheme: Scheme, models: Sequence[Any], metrics: str | Sequence[str] | None, scale: Scale
) -> Request:
    measures = measuring.measures(metrics)
    arguments.check_scheme(scheme, models)
    return Request(scheme, tuple(models), measures, arguments.check_scale(scale))


class Scoring(Job):
    """A job that turns each block's sums into rows."""

    names: list[str]  # of the models: the user's, then the built-in ones

    def __init__(self, request: Request, weights: bool = False) -> None:
        self.request = request
        self.weights = weights  # add a column of what the first measure divides by

    def prepare(self, part: Part, layout: Layout | None, runtime: Runtime) -> None:
        theirs = [model.name for model in layout.models] if layout else []
        self.names = [*theirs, *(model.name for model in self.request.models)]
        if layout and layout.in_sample:
            if self.request.models:
                raise FastcvError(
                    "These are fitted values (h is null). Give forecasts, with cutoffs."
                )
            self.request = replace(self.request, scheme=InSample())
        if arguments.needs_intervals(self.request.measures):
            arguments.note_no_intervals(self.request.scheme, self.request.models, runtime.notices)

    def run(
        self, part: Part, forecasts: MatchedForecasts | None, runtime: Runtime
    ) -> Iterator[pl.DataFrame]:
        def rows(scored: Scored) -> pl.DataFrame:
            status = scored.status
            if forecasts is not None:
                unmatched = (scored.origins.count == 0) & (scored.part.infinite == 0)
                runtime.notices.add(
                    "no_forecast", unmatched.sum(), "series", "with no forecast to score"
                )
                status = status[~unmatched]
            tables.note_unscored(status, runtime.notices)
            return self.rows(scored, runtime)

        return score_blocks(part, self.request, forecasts, rows, runtime, pooled=self.merges)

    def rows(self, scored: Scored, runtime: Runtime) -> pl.DataFrame:
        raise NotImplementedError

    def measure_columns(self, sums: dict[str, np.ndarray]) -> list[pl.Series]:
        if self.request.finished:
            return [tables.numbers(m.name, sums[finished_name(m)]) for m in self.request.measures]
        return [tables.numbers(m.name, finish(m, sums)) for m in self.request.measures]

    def weight_column(self, sums: dict[str, np.ndarray]) -> list[pl.Series]:
        return (
            [tables.numbers(WEIGHT, self.request.measures[0].counted(sums))] if self.weights else []
        )

    def sums_in_use(self, sums: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
        used = [name for m in self.request.measures for name in (m.loss, m.count)]
        used = list(sums) if self.request.finished else used
        return {name: sums[name] for name in ("n", "zeros", *used) if name != "alone"}


class Evaluation(Scoring):
    def __init__(self, request: Request, by: str | Sequence[str], weights: bool = False) -> None:
        super().__init__(request, weights)
        self.by = by

    def prepare(self, part: Part, layout: Layout | None, runtime: Runtime) -> None:
        super().prepare(part, layout, runtime)
        ids = part.keys.columns
        keys = arguments.check_by(self.by, ids, (STEP, CUTOFF))
        self.ids = [key for key in keys if key in ids]
        self.times = keys[len(self.ids) :]
        self.merges = self.ids != ids or (not ids and "series" not in (self.by or ()))
        self.in_sample = isinstance(self.request.scheme, InSample)
        if not self.in_sample:
            self.request = replace(
                self.request, by_step=STEP in self.times, by_origin=CUTOFF in self.times
            )
        finished = not (self.merges or self.weights or self.request.by_origin)
        self.request = replace(self.request, finished=finished)
        measures = [measure.name for measure in self.request.measures]
        ours = [
            *self.times,
            "model",
            "n",
            *["n_series"] * self.merges,
            *measures,
            "n_zero",
            "status",
        ]
        arguments.check_names(self.ids, ours)

    def _time_keys(self, scored: Scored) -> tuple[np.ndarray, list[pl.Series]]:
        """Each cell's series, and its step or cutoff as `by` asks."""
        series, origin, step = scored.cell_keys()
        if self.in_sample:
            origin, step = scored.part.length - 1, 0 * series
        columns = {STEP: lambda: pl.Series(step), CUTOFF: lambda: scored.part.times(series, origin)}
        return series, [columns[name]().alias(name) for name in self.times]

    def rows(self, scored: Scored, runtime: Runtime) -> pl.DataFrame:
        if not (self.merges or self.times):
            return self._table(
                scored.part.keys.get_columns(), scored.sums, tables.statuses(scored.status)
            )
        series, times = self._time_keys(scored)
        sums = self.sums_in_use(scored.sums)
        if self.merges:
            sums["series"] = sums["n"] > 0
            if "acf" in sums:
                sums["acf"] = np.where(sums["series"], sums["acf"], 0.0)
            ids = [scored.part.keys[name] for name in self.ids]
            times = [column.fill_null(strategy="zero") for column in times]
            return pooling.partial(ids, scored.status, series, times, sums)
        kept, times, sums = self._scored_cells(series, times, sums)
        status = scored.status[series[kept]]
        if not sums["n"].all():
            status[(sums["n"] == 0) & (status == tables.OK)] = tables.TOO_SHORT
        keys = [*scored.part.key_columns(series[kept]), *times]
        return self._table(keys, {**sums, "alone": scored.sums["alone"]}, tables.statuses(status))

    def _scored_cells(
        self, family: np.ndarray, times: list[pl.Series], sums: dict[str, np.ndarray]
    ) -> tuple[np.ndarray | slice, list[pl.Series], dict[str, np.ndarray]]:
        """Keep the steps and cutoffs that were scored, or else one row with neither; in order."""
        if self.in_sample:
            times = [c.clear(len(c)) if c.name == STEP else c for c in times]
        if not times or (len(times) == 1 and sums["n"].all()):
            return slice(None), times, sums
        used = sums["n"].max(axis=1) > 0
        opens = np.diff(family, prepend=-1) > 0
        kept = np.flatnonzero(used | (opens & (np.bincount(family, used) == 0)[family]))
        if len(times) > 1:
            kept = kept[
                np.lexsort([*(c.to_physical().to_numpy()[kept] for c in times[::-1]), family[kept]])
            ]
        times = [c.gather(kept).scatter(np.flatnonzero(~used[kept]), None) for c in times]
        return kept, times, {name: values[kept] for name, values in sums.items()}

    def merge(self, partials: pl.DataFrame, runtime: Runtime) -> pl.DataFrame:
        keys, sums = pooling.merge(partials, self.ids)
        family = np.zeros(len(sums["n"]), np.int64)
        if self.ids:
            family += keys.select(pl.struct(self.ids).rle_id()).to_series().to_numpy()
        kept, times, sums = self._scored_cells(family, [keys[name] for name in self.times], sums)
        sums["alone"] = np.where(sums["series"] == 1, 1.0, np.nan)
        columns = [*(keys[name][kept] for name in self.ids), *times]
        with np.errstate(all="ignore"):
            return self._table(columns, sums, pooling.status_of(sums["n"]))

    def _table(
        self, keys: list[pl.Series], sums: dict[str, np.ndarray], status: pl.Series
    ) -> pl.DataFrame:
        return pl.DataFrame(
            [
                *tables.each_model(self.names, keys, len(sums["n"])),
                tables.whole("n", sums["n"]),
                *([tables.whole("n_series", sums["series"])] if self.merges else []),
                *self.measure_columns(sums),
                tables.whole("n_zero", sums["zeros"]),
                status,
                *self.weight_column(sums),
            ]
        )
