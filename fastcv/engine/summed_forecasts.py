"""A user's point forecasts, added up with their series.

A sum of forecasts is set against the actuals of just the series that are in it. Where those are not
all of the sum's, as after a launch, the benchmarks' forecasts of the whole are cut down to the
share that those series had just before the cutoff.
"""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from fastcv.columns.arrays import take
from fastcv.columns.lookup import series_numbers
from fastcv.columns.stretches import bounds_of, owners
from fastcv.engine.coverage import COVERED_ACTUAL, COVERED_SHARE
from fastcv.engine.summing import first_periods
from fastcv.engine.sums import Sums, added_by, as_keys, number_groups
from fastcv.engine.user_models import note_missing_forecasts, supplied_models
from fastcv.forecasts import BlockForecasts, Layout, UserModel
from fastcv.jit import Floats, Ints, Struct, kernel
from fastcv.jit.buffers import empty
from fastcv.metrics.ties import ties
from fastcv.notices import Notices
from fastcv.panel.block import Block

RECENT_PERIODS = 8  # that a share is taken over
# Keys beside the labels: periods as `first_periods` counts them, and how many models forecast.
_CUTOFF, _LEAD, _MODELS = "\0cutoff", "\0lead", "\0models"
_FORECAST, _MEMBERS, _ACTUAL, _RECENT = "forecast", "members", "actual", "recent"


@dataclass(frozen=True)
class MemberRows:
    """A row for each series, cutoff and lead that has an actual."""

    series: np.ndarray
    cutoff: np.ndarray
    lead: np.ndarray
    forecasts: np.ndarray  # [row, model]; NaN for none

    @classmethod
    def of(
        cls, table: BlockForecasts, layout: Layout, block: Block, notices: Notices
    ) -> "MemberRows":
        models = supplied_models(layout.models, table, block, [], [])
        note_missing_forecasts(models, notices)
        rows = np.flatnonzero(table.lead > 0)
        series = owners(np.diff(table.bounds))[rows]
        cutoff, lead = table.cutoff[rows], table.lead[rows]
        if table.owner is None or not len(rows):
            forecasts = np.column_stack([model.mean[rows] for model in models])
        else:  # a row for each model
            distinct, place = number_groups(as_keys([series, cutoff, lead]), len(rows))
            series, cutoff, lead = (column.to_numpy() for column in distinct)
            owner = table.owner[rows]
            forecasts = np.full((distinct.height, len(models)), np.nan)
            for number, model in enumerate(models):
                forecasts[place[owner == number], number] = model.mean[rows[owner == number]]
        return cls(series, cutoff, lead, np.where(np.isfinite(forecasts), forecasts, np.nan))

    def members(self, count: int) -> np.ndarray:
        """The series that have a forecast."""
        forecast = (self.forecasts == self.forecasts).any(axis=1)
        return np.flatnonzero(np.bincount(self.series[forecast], minlength=count))

    def summed(self, block: Block, group: np.ndarray, sums: Block) -> Sums:
        """`group` is the number in `sums` of each of the block's series, or -1 for none."""
        actual = block.values[block.start[self.series] + self.cutoff + self.lead]
        rows = np.flatnonzero(np.isfinite(actual) & (group[self.series] >= 0))
        series, cutoff, forecasts = self.series[rows], self.cutoff[rows], self.forecasts[rows]
        known = forecasts == forecasts
        keys = [group[series], first_periods(block)[series] + cutoff, self.lead[rows]]
        totals = {
            _FORECAST: np.where(known, forecasts, 0.0),
            _MEMBERS: known,
            _ACTUAL: actual[rows],
            _RECENT: _recent_means(block, series, cutoff),
        }
        columns = as_keys([*keys, known.sum(axis=1)])
        found = Sums(pl.DataFrame(columns), totals)
        found = found.by([column.name for column in columns]) if len(rows) else found
        numbers, *others = found.keys
        labels = [take(column, numbers.to_numpy()) for column in sums.keys]
        own = map(pl.Series.alias, others, (_CUTOFF, _LEAD, _MODELS))
        return Sums(pl.DataFrame([*labels, *own]), found.totals)


class SummedForecasts:
    """Takes the place of `MatchedForecasts`, for the one block of sums."""

    def __init__(self, found: Sums, layout: Layout, block: Block, notices: Notices) -> None:
        found = _with_every_model(found, notices)
        series = series_numbers(found.keys.select(block.keys.columns), block.keys)
        series = np.broadcast_to(series, len(found))
        lead = found.keys[_LEAD].to_numpy()
        cutoff = found.keys[_CUTOFF].to_numpy() - first_periods(block)[series]
        inside = (cutoff >= -layout.in_sample) & (cutoff + lead < block.length[series])
        text = "left out, as the sum has no value by then or no longer has one"
        notices.add("target_absent", len(found) - inside.sum(), "summed forecast", text)
        rows, has = np.flatnonzero(inside), found[_MEMBERS] > 0
        forecasts, self._owner = np.where(has, found[_FORECAST], np.nan), None
        names = [f"forecast {number}" for number in range(len(layout.models))]
        if layout.long:  # a model that has no row does not lack a forecast
            rows, self._owner = np.divmod(np.flatnonzero(has & inside[:, None]), len(names))
            self._columns = dict.fromkeys(names, forecasts[rows, self._owner])
        else:
            self._columns = dict(zip(names, forecasts[rows].T.copy(), strict=True))
        models = map(UserModel, (model.name for model in layout.models), names)
        self.layout = replace(layout, models=tuple(models))
        series, self._cutoff, self._lead = series[rows], cutoff[rows], lead[rows]
        self.bounds = bounds_of(np.bincount(series, minlength=len(block)))
        self._targets = block.times(series, self._cutoff + self._lead)
        actual = found[_ACTUAL][rows]
        partial = ~ties(actual, block.values[block.start[series] + self._cutoff + self._lead])
        if partial.any():
            text = "of only some of a sum's series, and set against their actuals alone"
            notices.add("partial_sums", partial.sum(), "summed forecast", text)
            whole = _recent_means(block, series, self._cutoff)
            share = np.divide(found[_RECENT][rows], whole, out=np.ones(len(rows)), where=whole != 0)
            self._columns |= {COVERED_ACTUAL: actual, COVERED_SHARE: np.where(partial, share, 1.0)}

    @property
    def row_bytes(self) -> int:
        return 80 + 8 * len(self.layout.models)

    def of(self, series: slice, block: Block, notices: Notices) -> BlockForecasts:
        bounds = self.bounds[series.start : series.stop + 1]
        rows = slice(int(bounds[0]), int(bounds[-1]))
        cutoff, lead = self._cutoff[rows].copy(), self._lead[rows].copy()
        return BlockForecasts(
            bounds=bounds - bounds[0],
            cutoff=cutoff,
            lead=lead,
            target=cutoff + lead,
            owner=None if self._owner is None else self._owner[rows],
            targets=self._targets[rows],
            keys=block.keys,
            stored=self._columns,
            stored_rows=rows,
        )


def _with_every_model(found: Sums, notices: Notices) -> Sums:
    """Of each sum, cutoff and lead: the series forecast by all models that forecast any of them."""
    if not len(found):
        return found
    names = [name for name in found.keys.columns if name != _MODELS]
    keys, row = number_groups([found.keys[name] for name in names], len(found))
    present = (added_by(row, keys.height, found[_MEMBERS]) > 0).sum(axis=1)
    kept = found.keys[_MODELS].to_numpy() == present[row]
    text = "left out of the sums, in rows that another model lacks"
    notices.add("unshared_in_sums", found[_MEMBERS][~kept].sum(), "forecast", text)
    return found.rows(np.flatnonzero(kept))


class RecentMeans(Struct):
    count: int
    values: Floats
    start: Ints  # of each row's series
    cutoff: Ints
    means: Floats


@kernel
def _find_recent_means(rows: RecentMeans) -> None:
    for row in range(rows.count):
        y, cutoff = rows.values + rows.start[row], rows.cutoff[row]
        total, periods = 0.0, RECENT_PERIODS  # those before the first value count as 0
        for t in range(max(cutoff + 1 - RECENT_PERIODS, 0), cutoff + 1):
            total, periods = (total + y[t], periods) if y[t] == y[t] else (total, periods - 1)
        rows.means[row] = total / max(periods, 1)


def _recent_means(block: Block, series: np.ndarray, cutoff: np.ndarray) -> np.ndarray:
    means, start = empty(len(series)), block.start[series]
    _find_recent_means(
        RecentMeans(count=len(series), values=block.values, start=start, cutoff=cutoff, means=means)
    )
    return means
