"""One series' values and forecasts, in the form that is drawn."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Unpack

import numpy as np
import polars as pl

from fastcv.columns.lookup import series_numbers
from fastcv.engine.job import Job
from fastcv.forecasts import CUTOFF, LEAD, Forecasts, Layout, MatchedForecasts
from fastcv.models import Model
from fastcv.notices import Notices
from fastcv.panel.block import NO_MATCH, Block
from fastcv.panel.panel import Panel, Reading
from fastcv.runtime import Runtime
from fastcv.schemes import CV, InSample, Scheme
from fastcv.verbs.execution import Options, execute
from fastcv.verbs.predicting import predict

TIME, VALUE = "time", "value"


@dataclass(frozen=True)
class Track:
    """A model's forecasts of one series: cutoff, time, h, value, and bounds like lo-80."""

    name: str
    rows: pl.DataFrame
    levels: Sequence[float] = ()
    in_sample: bool = False

    def without_overlap(self) -> Track:
        """One forecast a target: the last cutoff's, then those of cutoffs that end before it."""
        rows = self.rows.filter(pl.col(VALUE).is_finite()).sort(CUTOFF, TIME, nulls_last=True)
        spans = rows.group_by(CUTOFF, maintain_order=True).agg(
            start=pl.col(TIME).min(), end=pl.col(TIME).max()
        )
        kept, edge = np.zeros(spans.height, bool), None
        for place, (_, start, end) in reversed(list(enumerate(spans.iter_rows()))):
            if edge is None or end < edge:
                kept[place], edge = True, start
        rows = rows.join(spans.filter(kept), CUTOFF, "semi", nulls_equal=True)
        return replace(self, rows=rows.unique(TIME, keep="last").sort(TIME))


class OneSeries:
    """A series cut from its panel, so that drawing it costs nothing for the others."""

    def __init__(self, panel: Panel, key: pl.DataFrame) -> None:
        rows = panel.subset(key) if key.width else panel.to_frame()
        self.time_name, self.value_name = rows.columns[-2:]
        self.actuals = rows.select(pl.nth(-2).alias(TIME), pl.nth(-1).alias(VALUE))
        policy = panel.reading.policy
        gaps = "ignore" if policy.gaps == "ignore" else "missing"  # zeros are already filled in
        self._reading = Reading(None, TIME, VALUE, replace(policy, freq=panel.freq, gaps=gaps))

    def predicted(
        self, scheme: Scheme, models: Sequence[Model], levels: Sequence[float] = ()
    ) -> list[Track]:
        if self.actuals[VALUE].null_count() == self.actuals.height:
            return []
        panel = Panel.of(self.actuals, Runtime(), self._reading)
        # Under other names, a model may be called anything, even "time".
        renamed = [replace(m, name=f"{m.name} ") if m.name in (TIME, VALUE) else m for m in models]
        table = predict(panel, scheme, models=renamed, levels=levels)
        tracks = []
        for model, column in zip(models, renamed, strict=True):
            shown = levels if model.has_intervals else ()
            bounds = {name: f"{column.name}-{name}" for p in shown for name in bound_names(p)}
            columns = {VALUE: column.name, **bounds}
            rows = table.select(CUTOFF, TIME, LEAD, **{n: table[c] for n, c in columns.items()})
            tracks.append(Track(model.name, rows, shown, isinstance(scheme, InSample)))
        return tracks

    def alongside(self, track: Track, models: Sequence[Model]) -> list[Track]:
        """The models' forecasts from the same cutoffs, for the same targets."""
        rows = track.rows.drop_nulls(CUTOFF)
        if rows.is_empty():
            return []
        scheme = CV(max(rows[LEAD]), cutoffs=rows[CUTOFF].unique().sort().to_list())
        return [
            replace(other, rows=other.rows.join(rows, [CUTOFF, LEAD], "semi"))
            for other in self.predicted(scheme, models)
        ]


def bound_names(level: float) -> tuple[str, str]:
    return f"lo-{level:g}", f"hi-{level:g}"


def supplied_tracks(
    panel: Panel, source: Forecasts, keys: pl.DataFrame, **options: Unpack[Options]
) -> list[list[Track]]:
    """For each of `keys`, the forecasts of each model in a user's table. It is read once."""
    job = _Excerpt(keys)
    table = execute(job, panel, source, **options)
    in_sample = job.layout.in_sample
    return [
        [
            Track(m.name, table.filter(series=series, model=m.name), list(m.bounds), in_sample)
            for m in job.layout.models
        ]
        for series in range(keys.height or 1)
    ]


class _Excerpt(Job):
    def __init__(self, keys: pl.DataFrame) -> None:
        self.keys = keys

    def prepare(self, part: Block, layout: Layout | None, runtime: Runtime) -> None:
        assert layout is not None
        self.layout = layout

    def run(
        self, part: Block, forecasts: MatchedForecasts | None, runtime: Runtime
    ) -> Iterator[pl.DataFrame]:
        assert forecasts is not None
        matched = forecasts
        yield self._rows(matched, part, 0, -1).clear()  # a part may hold none of the series
        for place, number in enumerate(series_numbers(self.keys, part.keys)):
            if number >= 0:
                yield self._rows(matched, part, int(number), place)

    def _rows(
        self, matched: MatchedForecasts, part: Block, number: int, place: int
    ) -> pl.DataFrame:
        series = slice(number, number + 1)
        found = matched.of(series, part[series], Notices())
        origin, step = found.cutoff, found.lead
        cutoffs = part.times(np.full(len(origin), number), np.maximum(origin, 0))
        # Targets beyond the data have no place in it, but are drawn all the same.
        placed = pl.lit(pl.Series((step != NO_MATCH) & (not self.layout.in_sample)))
        frames = []
        for owner, model in enumerate(self.layout.models):
            columns: dict[str, Any] = {VALUE: model.column}
            for level, pair in model.bounds.items():
                columns.update(zip(bound_names(level), pair, strict=True))
            frame = pl.DataFrame(
                {TIME: found.targets, CUTOFF: cutoffs, LEAD: step}
                | {name: found.column(column) for name, column in columns.items()}
            ).with_columns(
                pl.when(placed).then(pl.col(CUTOFF, LEAD)),
                series=pl.lit(place),
                model=pl.lit(model.name),
            )
            own = self.layout.long
            frames.append(frame.filter(found.owner == owner) if own else frame)
        return pl.concat(frames, how="diagonal")
