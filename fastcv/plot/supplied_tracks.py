"""A few series' tracks, cut from a user's table of forecasts."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl

from fastcv.backends import Backend
from fastcv.columns.lookup import series_numbers
from fastcv.columns.names import with_safe_names
from fastcv.engine.plan import Plan
from fastcv.engine.user_models import from_samples
from fastcv.forecasts import (
    CUTOFF,
    LEAD,
    MODEL,
    BlockForecasts,
    Layout,
    MatchedForecasts,
    UserModel,
)
from fastcv.forecasts.patterns import bound_probability
from fastcv.notices import Notices
from fastcv.panel.block import NO_MATCH, Block
from fastcv.plot.tracks import TIME, VALUE, Track, bound_names
from fastcv.runtime import Runtime

_MOST_BANDS = 4
_PLACE = "place"  # a series' row among the keys that were asked for


def supplied_tracks(backend: Backend, keys: pl.DataFrame) -> list[list[Track]]:
    """For each row of `keys`, a track for each model of the backend's table."""
    layout = backend.outline.layout
    assert layout is not None
    table = backend.run(ExcerptPlan(with_safe_names(keys), layout))

    def track(place: int, model: UserModel) -> Track:
        rows = table.filter(pl.col(_PLACE) == place, pl.col(MODEL) == model.name)
        return Track(model.name, rows, shown_levels(model), layout.in_sample)

    return [[track(place, model) for model in layout.models] for place in range(keys.height or 1)]


@dataclass(frozen=True)
class ExcerptPlan(Plan):
    """The forecasts of the series that `keys` names, with a row for each model and target."""

    keys: pl.DataFrame
    layout: Layout

    def run(
        self, block: Block, matched: MatchedForecasts | None, runtime: Runtime
    ) -> Iterator[pl.DataFrame]:
        assert matched is not None
        # The block may hold none of the series, and must still give the columns.
        yield self._rows(block, matched, series=0, place=0).clear()
        for place, series in enumerate(series_numbers(self.keys, block.keys)):
            if series >= 0:
                yield self._rows(block, matched, int(series), place)

    def _rows(
        self, block: Block, matched: MatchedForecasts, series: int, place: int
    ) -> pl.DataFrame:
        only = slice(series, series + 1)
        found = matched.of(only, block[only], Notices())
        cutoffs = block.times(np.full(len(found.cutoff), series), np.maximum(found.cutoff, 0))
        targets = pl.DataFrame({TIME: found.targets, CUTOFF: cutoffs, LEAD: found.lead})
        # Targets beyond the data have no position in it, but are drawn all the same.
        located = pl.lit(pl.Series((found.lead != NO_MATCH) & (not self.layout.in_sample)))
        targets = targets.with_columns(
            pl.when(located).then(pl.col(CUTOFF, LEAD)), pl.lit(place).alias(_PLACE)
        )
        frames = []
        for number, model in enumerate(self.layout.models):
            values = [pl.Series(name, column) for name, column in _columns(model, found).items()]
            rows = targets.with_columns(*values, pl.lit(model.name).alias(MODEL))
            frames.append(rows if found.owner is None else rows.filter(found.owner == number))
        return pl.concat(frames, how="diagonal")


def shown_levels(model: UserModel) -> list[float]:
    """Its own intervals, but of many only the widest and a few more, spread evenly."""
    levels = model.levels or ([80, 95] if model.samples else [])
    return levels[:: -math.ceil(len(levels) / _MOST_BANDS) or -1][::-1]


def _columns(model: UserModel, rows: BlockForecasts) -> dict[str, np.ndarray]:
    """One model's forecasts and bounds, by their names in a track."""
    ends = {
        name: bound_probability(level, upper=upper)
        for level in shown_levels(model)
        for name, upper in zip(bound_names(level), (False, True), strict=True)
    }
    if model.samples:
        mean, quantiles, _ = from_samples(model, rows, list(ends.values()))
    else:
        mean = rows.column(str(model.column))
        quantiles = {p: rows.column(name) for p, name in model.quantiles.items()}
    return {VALUE: mean} | {name: quantiles[p] for name, p in ends.items()}
