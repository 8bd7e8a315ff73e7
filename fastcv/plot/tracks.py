"""One series' values and forecasts, in the form that is drawn."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl

from fastcv.api.predict import predict
from fastcv.columns.names import with_original_names
from fastcv.forecasts import CUTOFF, LEAD
from fastcv.models import Model
from fastcv.panel.panel import Panel
from fastcv.schemes import CV, InSample, Scheme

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
        kept, drawn_from = np.zeros(spans.height, bool), None
        for place, (_, start, end) in reversed(list(enumerate(spans.iter_rows()))):
            if drawn_from is None or end < drawn_from:
                kept[place], drawn_from = True, start
        rows = rows.join(spans.filter(kept), CUTOFF, "semi", nulls_equal=True)
        return replace(self, rows=rows.unique(TIME, keep="last").sort(TIME))


class OneSeries:
    """A series cut from its panel, so that drawing it costs nothing for the others."""

    def __init__(self, panel: Panel, key: pl.DataFrame) -> None:
        rows = panel.subset(with_original_names(key)) if key.width else panel.to_frame()
        self.time_name, self.value_name = rows.columns[-2:]
        self.actuals = rows.select(pl.nth(-2).alias(TIME), pl.nth(-1).alias(VALUE))
        policy = panel.reading.policy
        self._reading: dict[str, Any] = {
            "freq": panel.freq if policy.calendar is None else None,
            "calendar": policy.calendar,
            "timezone": policy.timezone,
            "gaps": "ignore" if policy.gaps == "ignore" else "missing",  # zeros are filled in
        }

    def predicted(
        self, scheme: Scheme, models: Sequence[Model], levels: Sequence[float] = ()
    ) -> list[Track]:
        """Each model's forecasts under `scheme`."""
        if self.actuals[VALUE].null_count() == self.actuals.height:
            return []
        panel = Panel(self.actuals, id=None, time=TIME, value=VALUE, **self._reading)
        # Under other names, a model may be called anything, even "time".
        renamed = [m.named(f"{m.name} ") if m.name in (TIME, VALUE) else m for m in models]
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
