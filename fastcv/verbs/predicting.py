"""`predict`: the forecasts themselves."""

from collections.abc import Iterator, Sequence
from numbers import Real
from typing import Any, Unpack

import numpy as np
import polars as pl

from fastcv.columns.arrays import as_polars
from fastcv.columns.lookup import series_numbers
from fastcv.engine import blocks, tables
from fastcv.engine.forecasting import predict_block
from fastcv.engine.job import Job
from fastcv.engine.origins import forecasts_each, origins_of
from fastcv.engine.supplied import z_of
from fastcv.errors import FastcvError
from fastcv.forecasts import CUTOFF, MODEL, Layout, MatchedForecasts
from fastcv.forecasts import LEAD as STEP
from fastcv.io.frames import read_table
from fastcv.io.options import Columns, Format
from fastcv.models import Model, Models
from fastcv.panel.block import Block as Part
from fastcv.runtime import Runtime
from fastcv.schemes import Scheme
from fastcv.verbs import arguments
from fastcv.verbs.execution import Options, execute


def predict(
    data: Any,
    scheme: Scheme,
    *,
    models: Models = None,
    levels: float | Sequence[float] = (),
    winners: Any = None,
    **options: Unpack[Options],
) -> pl.DataFrame:
    """One row for each series, cutoff and target, and a column for each model.

    levels: intervals to add, in percent, as columns like "naive-lo-80" and "naive-hi-80".
    winners: the table of `select`. Each series then gets only its own winner among `models`, in
    the columns "model" and "forecast".
    """
    checked = arguments.check_models(models)
    arguments.check_scheme(scheme, checked, scored=False)
    listed = list(levels) if isinstance(levels, Sequence | np.ndarray) else [levels] * bool(levels)
    if not all(isinstance(level, Real) and 1 <= float(level) < 100 for level in listed):
        raise FastcvError(
            f"levels are in percent, from 1 to under 100, like [80, 95]; not {levels!r}."
        )
    job = Prediction(scheme, checked, list(dict.fromkeys(map(float, listed))), winners)
    return execute(job, data, None, **options)


class Prediction(Job):
    def __init__(
        self, scheme: Scheme, models: Sequence[Model], levels: list[float], winners: Any
    ) -> None:
        self.scheme, self.models, self.levels, self.winners = scheme, models, levels, winners
        self.names = [model.name for model in models]
        self.stems = self.names if winners is None else ["forecast"]

    def prepare(self, part: Part, layout: Layout | None, runtime: Runtime) -> None:
        bounds = [
            f"{s}-{side}-{p:g}" for s in self.stems for p in self.levels for side in ("lo", "hi")
        ]
        ours = [CUTOFF, STEP, *[MODEL] * (self.winners is not None), *self.stems, *bounds]
        arguments.check_names([*part.keys.columns, part.time, part.value], ours)
        self.width = len(ours) + 2 + 2 * part.keys.width
        if self.levels:
            arguments.note_no_intervals(self.scheme, self.models, runtime.notices)
        if self.winners is None:
            return
        found = read_table(self.winners, Columns(tuple(part.keys.columns), rest=True), Format())
        if MODEL not in found.others:
            raise FastcvError("winners has no column 'model'. Give it the table of select.")
        ids = {name: as_polars(column) for name, column in found.ids.items()}
        self.winners = table = pl.DataFrame({**ids, MODEL: found.others[MODEL].cast(pl.String)})
        if strangers := set(self.winners[MODEL].drop_nulls().unique()) - set(self.names):
            raise FastcvError(
                f"The winner {min(strangers)!r} is not among models=. Pass those of select."
            )
        if table.height > (table.n_unique(part.keys.columns) if part.keys.width else 1):
            raise FastcvError("winners must have one row a series, as the table of select does.")

    def size(self, part: Part) -> float:
        if getattr(self.scheme, "cutoffs", None):
            rows = forecasts_each(self.scheme, part)
        else:
            rows = origins_of(self.scheme, part).rows(part.length)
        return rows.sum(dtype=float) * 8 * self.width

    def _chosen(self, part: Part) -> np.ndarray:
        """The number of each series' winner, or -1."""
        place = series_numbers(part.keys, self.winners.drop(MODEL))
        numbers = self.winners[MODEL].replace_strict(self.names, range(len(self.names)), default=-1)
        return np.append(numbers.to_numpy(), -1).astype(np.int64)[place]

    def run(
        self, part: Part, forecasts: MatchedForecasts | None, runtime: Runtime
    ) -> Iterator[pl.DataFrame]:
        chosen = None if self.winners is None else self._chosen(part)
        stored = forecasts_each(self.scheme, part) * blocks.STORED
        work = blocks.work_of(part, self.models, stored, getattr(self.scheme, "window", None) or 0)

        def job(series: slice) -> pl.DataFrame:
            with np.errstate(all="ignore"):
                return self._rows(part[series], None if chosen is None else chosen[series], runtime)

        return blocks.run_blocks(part, work, job, runtime)

    def _rows(self, part: Part, chosen: np.ndarray | None, runtime: Runtime) -> pl.DataFrame:
        origins = origins_of(self.scheme, part)
        found = predict_block(
            part, origins, self.models, intervals=bool(self.levels), chosen=chosen
        )
        series = np.repeat(np.arange(len(part)), np.diff(found.bounds))
        cutoff = part.length[series] - 1 if origins.in_sample else found.origin
        step = pl.Series(STEP, found.step)
        columns = [
            *part.key_columns(series),
            part.times(series, cutoff).alias(CUTOFF),
            part.times(series, found.origin + found.step).alias(part.time),
            step.clear(len(step)) if origins.in_sample else step,
            pl.Series(part.value, found.actual, nan_to_null=True),
        ]
        if chosen is None:
            tables.note_unscored(found.status, runtime.notices)
        else:
            tables.note_unscored(found.status[chosen >= 0], runtime.notices)
            runtime.notices.add(
                "no_winner", (chosen < 0).sum(), "series", "with no winner, so no forecast"
            )
            columns.append(tables.labels(MODEL, [None, *self.names], chosen[series] + 1))
        columns += map(tables.numbers, self.stems, found.mean)
        for stem, mean, deviation in zip(self.stems, found.mean, found.deviation, strict=True):
            for level in self.levels:
                reach = z_of(level) * deviation
                columns.append(tables.numbers(f"{stem}-lo-{level:g}", mean - reach))
                columns.append(tables.numbers(f"{stem}-hi-{level:g}", mean + reach))
        return pl.DataFrame(columns)
