"""`predict`: the forecasts themselves."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any, Unpack

import numpy as np
import polars as pl

from fastcv.api import arguments
from fastcv.api.benchmarks import expanded
from fastcv.backends import Backend, Options, open_backend
from fastcv.columns.lookup import series_numbers
from fastcv.columns.stretches import owners
from fastcv.engine import result_columns, scheduling
from fastcv.engine.cutoffs import cutoff_bytes, most_targets, scheme_cutoffs
from fastcv.engine.date_range import DateRange
from fastcv.engine.forecasting import Predicted, predict_block
from fastcv.engine.plan import Plan
from fastcv.errors import FastcvError
from fastcv.forecasts import CUTOFF, LEAD, MODEL, MatchedForecasts
from fastcv.models import Model, Models
from fastcv.models.empirical.model import with_intervals
from fastcv.notices import Notices
from fastcv.panel.block import Block
from fastcv.runtime import Runtime
from fastcv.schemes import InSample, Scheme


def predict(
    data: Any,
    scheme: Scheme,
    *,
    models: Models = None,
    levels: float | Sequence[float] = (),
    intervals: str = "normal",
    winners: Any = None,
    since: Any = None,
    until: Any = None,
    **options: Unpack[Options],
) -> pl.DataFrame:
    """One row for each series, cutoff and target, and a column for each model.

    Args:
        scheme: Which cutoffs and leads; `Future(h)` goes beyond the data.
        levels: Intervals to add, in percent, as columns like "naive-lo-80" and "naive-hi-80".
        intervals: "normal" takes them from each model's formula, and "empirical" from its own
            earlier errors at the same lead.
        winners: The table of `select`. Each series then gets only its own winner among `models`, in
            the columns "model" and "forecast".

    The other arguments are those of `evaluate`.

    Example:
        >>> import fastcv as fc
        >>> fc.predict([1, 2, 3], fc.Future(2), models="drift").select("ds", "h", "drift").rows()
        [(3, 1, 4.0), (4, 2, 5.0)]
    """
    checked = with_intervals(arguments.check_models(models), intervals)
    widths = _checked_levels(levels)
    if intervals != "normal" and not widths:
        raise FastcvError(
            "Empirical intervals need their widths, like levels=[80, 95].", options=("levels",)
        )
    arguments.check_scheme(scheme, checked)
    backend = open_backend(data, options, keyed=winners)
    arguments.check_scheme(scheme, checked := expanded(checked, backend))
    chosen = None if winners is None else _read_winners(winners, checked, backend)
    plan, outline = (
        Prediction(scheme, checked, widths, chosen, DateRange(since, until)),
        backend.outline,
    )
    arguments.check_columns(*outline.ids, outline.time, outline.value, *plan.own_columns)
    if widths:
        arguments.note_no_intervals(scheme, checked, backend.runtime.notices)
    return backend.run(plan)


def _checked_levels(levels: Any) -> tuple[float, ...]:
    listed = list(levels) if isinstance(levels, Sequence | np.ndarray) else [levels] * bool(levels)
    if not all(isinstance(level, Real) and 1 <= float(level) < 100 for level in listed):
        raise FastcvError(
            f"levels are in percent, from 1 to under 100, like [80, 95]; not {levels!r}."
        )
    return tuple(dict.fromkeys(map(float, listed)))


def _read_winners(source: Any, models: Sequence[Model], backend: Backend) -> pl.DataFrame:
    """The ids, and in MODEL the number of each series' winner, or -1."""
    table, ids = backend.read_keyed(source), backend.outline.ids
    if MODEL not in table:
        raise FastcvError("winners has no column 'model'. Give it the table of select.")
    names, winners = [model.name for model in models], table[MODEL].cast(pl.String)
    if strangers := set(winners.drop_nulls().unique()) - set(names):
        raise FastcvError(
            f"The winner {min(strangers)!r} is not among models=. Pass those of select."
        )
    keys = [table[name] for name in ids]
    if table.height > (pl.DataFrame(keys).n_unique() if keys else 1):
        raise FastcvError("winners must have one row a series, as the table of select does.")
    return pl.DataFrame([*keys, winners.replace_strict(names, range(len(names)), default=-1)])


@dataclass(frozen=True)
class Prediction(Plan):
    scheme: Scheme
    models: tuple[Model, ...]
    levels: tuple[float, ...]
    winners: pl.DataFrame | None
    dates: DateRange

    @property
    def stems(self) -> list[str]:
        """The names of the columns of forecasts."""
        return [model.name for model in self.models] if self.winners is None else ["forecast"]

    @property
    def own_columns(self) -> list[str]:
        bounds = [name for stem in self.stems for name in self._bounds(stem)]
        return [CUTOFF, LEAD, *([] if self.winners is None else [MODEL]), *self.stems, *bounds]

    def _bounds(self, stem: str) -> list[str]:
        return [f"{stem}-{side}-{level:g}" for level in self.levels for side in ("lo", "hi")]

    def result_bytes(self, block: Block) -> float:
        if getattr(self.scheme, "cutoffs", None):  # locating them all would take long
            rows = most_targets(self.scheme, block)
        else:
            rows = scheme_cutoffs(self.scheme, block).targets(block.length)
        return rows.sum(dtype=float) * self._row_bytes(block)

    def _row_bytes(self, block: Block) -> int:
        return 8 * (len(self.own_columns) + 2 + 2 * block.keys.width)

    def run(
        self, block: Block, matched: MatchedForecasts | None, runtime: Runtime
    ) -> Iterator[pl.DataFrame]:
        chosen = None
        if self.winners is not None:
            place = series_numbers(block.keys, self.winners.drop(MODEL))
            chosen = np.append(self.winners[MODEL].to_numpy(), -1).astype(np.int64)[place]

        def job(series: slice) -> pl.DataFrame:
            own = None if chosen is None else chosen[series]
            return self._rows(block[series], own, runtime.notices)

        rows = most_targets(self.scheme, block)
        work = scheduling.work_of(block, self.models, rows * scheduling.STORED, self.scheme)
        size = rows * (2 * self._row_bytes(block))  # a column with nulls is copied
        size += scheduling.SERIES_BYTES + cutoff_bytes(self.scheme)
        return scheduling.run_blocks(block, scheduling.Cost(work, size), job, runtime)

    def _rows(self, block: Block, chosen: np.ndarray | None, notices: Notices) -> pl.DataFrame:
        cutoffs = scheme_cutoffs(self.scheme, block)
        quantiles = [0.5 + sign * level / 200 for level in self.levels for sign in (-1, 1)]
        found = predict_block(block, cutoffs, self.models, quantiles=quantiles, chosen=chosen)
        series = owners(np.diff(found.bounds))
        columns = self._key_columns(block, series, found)
        if chosen is None:
            result_columns.note_unscored(found.status, notices)
        else:
            own = np.take_along_axis(found.status, chosen[:, None], axis=1)
            result_columns.note_unscored(own[chosen >= 0], notices)
            notices.add("no_winner", (chosen < 0).sum(), "series", "with no winner, so no forecast")
            names = [None, *(model.name for model in self.models)]
            columns.append(result_columns.labels(MODEL, names, chosen[series] + 1))
        columns += map(result_columns.numbers, self.stems, found.mean)
        for number, stem in enumerate(self.stems):
            columns += map(result_columns.numbers, self._bounds(stem), found.quantiles[:, number])
        rows = pl.DataFrame(columns)
        return rows.filter(self.dates.holds(rows[block.time], block)) if self.dates else rows

    def _key_columns(self, block: Block, series: np.ndarray, found: Predicted) -> list[pl.Series]:
        cutoff, lead = found.cutoff, pl.Series(LEAD, found.lead)
        if isinstance(self.scheme, InSample):  # the fit has seen the whole series
            cutoff, lead = block.length[series] - 1, lead.clear(len(lead))
        return [
            *block.key_columns(series),
            block.times(series, cutoff).alias(CUTOFF),
            block.times(series, found.cutoff + found.lead).alias(block.time),
            lead,
            pl.Series(block.value, found.actual, nan_to_null=True),
        ]
