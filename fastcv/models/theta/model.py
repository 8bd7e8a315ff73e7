"""The description of Theta, and its forecasts and fitted values."""

import math
from dataclasses import dataclass

import numpy as np

from fastcv.errors import check_count
from fastcv.jit import Floats, Struct, inline, kernel
from fastcv.jit.buffers import empty
from fastcv.models.base import Absorbed, Coefficient, Model
from fastcv.models.lines.model import LONGEST_PERIOD
from fastcv.models.protocol import Estimates, Forecaster, Workspace
from fastcv.models.restarting import restarting
from fastcv.models.seasonal.indices import PLAIN, Indices, find_weights, shared_indices
from fastcv.models.seasonal.model import AdjustedEstimates
from fastcv.models.seasonal.projection import AdjustedLines, new_adjusted_lines, projected
from fastcv.models.seasonal.refits import (
    Cycle,
    adjust_whole,
    adjustment_at,
    new_cycle,
    season_terms,
)
from fastcv.models.theta.search import AlphaSearch, ThetaFit, find_fit, forget, new_search
from fastcv.models.tiles import Tile, series_cutoff, tile_cutoff
from fastcv.models.whole_series import WholeSeries, is_new_series, new_whole_series, show_tile

_LONGEST_CORRECTED = 400  # period: the sums for corrections grow with its square


@dataclass(frozen=True)
class Theta(Model):
    """The M4 competition's Theta: SES with half the trend's slope, on seasonally adjusted values.

    Args:
        period: The length of a season. Each cutoff tests its own rows for it, as `Adjusted` does.
        name: What results call the model.

    Example:
        >>> import fastcv as fc
        >>> fc.predict([2, 4, 6, 8], fc.Future(2), models=fc.Theta())["theta"].round(2).to_list()
        [9.0, 10.0]
    """

    period: int = 1

    gapless = True
    leads_may_vary = True

    def __post_init__(self) -> None:
        check_count("period", self.period, most=LONGEST_PERIOD)
        super().__post_init__()

    @property
    def shortest_tile(self) -> int:
        return 1

    @property
    def cost(self) -> float:
        return 15.0 + 3 * self.period

    def forecaster(self, workspace: Workspace) -> Forecaster:
        if workspace.in_sample:
            return _in_sample(workspace, self.period)
        if workspace.window:
            return restarting(self, workspace)
        return _out_of_sample(workspace, self.period)

    def estimates(self, forecaster: Forecaster) -> AdjustedEstimates:
        state = forecaster.rehearse.state
        own = state.estimates
        return AdjustedEstimates(own, state.cycle.estimates, own.sigma2, own.freedom)

    def coefficients(self, estimates: AdjustedEstimates) -> dict[str, Coefficient]:
        terms = {term: getattr(estimates.inner, term) for term in ("alpha", "level", "drift")}
        return {t: Coefficient(v) for t, v in terms.items()} | season_terms(estimates.seasons)

    def absorbed(self, estimates: AdjustedEstimates) -> Absorbed:
        return Absorbed(seasonal_means=estimates.seasons.count > 0)

    def parameters(self, estimates: AdjustedEstimates) -> np.ndarray | float:
        return 4 + estimates.seasons.count


@inline
def _slope(fit: ThetaFit) -> float:
    """For each period. The fit skips those that are missing."""
    return fit.rise * (fit.count - 1) / max(fit.last, 1)


@inline
def _sigma2(fit: ThetaFit) -> float:
    return fit.squares / (fit.count - 2) if fit.count > 2 else math.nan


class ThetaLines(Struct):
    indices: Indices
    lines: AdjustedLines
    plain: AlphaSearch  # apart, so that neither starts again when the test changes its mind
    seasonal: AlphaSearch
    can_correct: bool
    weights: Floats
    fit: ThetaFit


def _out_of_sample(workspace: Workspace, period: int) -> Forecaster:
    find_indices = shared_indices(workspace, period)
    period, plain = find_indices.state.period, new_search(1, corrects=False)
    can_correct = 1 < period <= min(_LONGEST_CORRECTED, workspace.cutoffs)
    state = ThetaLines(
        indices=find_indices.state,
        lines=new_adjusted_lines(workspace),
        plain=plain,
        seasonal=new_search(period, corrects=can_correct) if period > 1 else plain,
        can_correct=can_correct,
        weights=empty(period),
        fit=ThetaFit(),
    )
    return projected(workspace, find_indices, _fit_lines.bound(state), floored=True)


@kernel
def _fit_lines(tile: Tile, state: ThetaLines) -> None:
    y, indices, lines, fit = tile.series.y, state.indices, state.lines, state.fit
    if tile.begin == 0:
        forget(state.plain)
        forget(state.seasonal)
        # With fewer cutoffs than seasons, starting again at each is the less work.
        state.seasonal.corrects = state.can_correct and tile.series.cutoff_count >= indices.period
    for k in range(tile.count):
        if indices.stop[0]:
            return
        cutoff = tile_cutoff(tile, k)
        form = int(indices.rows.form[cutoff])
        if form != PLAIN:
            find_weights(indices, cutoff, form, state.weights)
        find_fit(
            state.plain if form == PLAIN else state.seasonal, y, cutoff, form, state.weights, fit
        )
        lines.level[k], lines.slope[k] = y[0] + fit.level, _slope(fit)
        lines.idle[k], lines.sigma2[k] = cutoff - fit.last, _sigma2(fit)
        lines.growth[k] = fit.alpha * fit.alpha


class ThetaEstimates(Estimates):
    alpha: Floats
    level: Floats  # the first fitted value, before the season is put back
    drift: Floats


class ThetaInSample(Struct):
    cycle: Cycle
    values: Floats  # adjusted
    search: AlphaSearch
    fit: ThetaFit
    estimates: ThetaEstimates
    forecasts: WholeSeries


def _in_sample(workspace: Workspace, period: int) -> Forecaster:
    state = ThetaInSample(
        cycle=new_cycle(workspace, period),
        values=empty(workspace.longest),
        search=new_search(1, corrects=False),
        fit=ThetaFit(),
        estimates=workspace.estimates(ThetaEstimates),
        forecasts=new_whole_series(workspace),
    )
    bound = _fitted_values.bound(state)
    return Forecaster(predict=bound, rehearse=bound, forecast=state.forecasts.shown)


@inline
def _filter(tile: Tile, state: ThetaInSample) -> None:
    series, values, fit, out = tile.series, state.values, state.fit, state.forecasts.all
    floor = 0.0 if state.cycle.indices.first_negative == series.length else -np.inf
    expected, deviation, seen = values[0] + fit.start, math.sqrt(_sigma2(fit)), 0
    for k in range(series.cutoff_count):
        while seen <= series_cutoff(series, k):
            if not np.isnan(values[seen]):
                expected += fit.alpha * (values[seen] - expected) + fit.rise
            seen += 1
        factor, offset = adjustment_at(state.cycle, seen)
        out.mean[k] = max(expected * factor + offset, floor)
        if out.deviation:
            out.deviation[k] = deviation * factor


@kernel
def _fitted_values(tile: Tile, state: ThetaInSample) -> None:
    if is_new_series(state.forecasts, tile):
        values, fit, kept, number = state.values, state.fit, state.estimates, tile.series.number
        adjust_whole(state.cycle, tile, values)
        forget(state.search)
        find_fit(state.search, values, tile.series.length - 1, PLAIN, values, fit)
        _filter(tile, state)
        if kept:
            kept.sigma2[number], kept.alpha[number] = _sigma2(fit), fit.alpha
            kept.level[number], kept.drift[number] = values[0] + fit.start, _slope(fit)
    show_tile(state.forecasts, tile)
