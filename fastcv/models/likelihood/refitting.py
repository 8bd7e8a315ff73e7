"""Taking a fitted model along a series' cutoffs: when to fit, and when only to filter."""

import math
from collections.abc import Callable
from typing import Any

from fastcv.jit import Floats, Kernel, Struct, helper, spliced
from fastcv.jit.buffers import empty
from fastcv.models.likelihood.optimiser import NEGLIGIBLE, Fitting, new_fitting
from fastcv.models.protocol import Estimates, Forecaster, Workspace
from fastcv.models.tiles import Series, Tile, series_cutoff
from fastcv.models.whole_series import WholeSeries, is_new_series, new_whole_series, show_tile

FITTED, TOO_FEW, FAILED = range(3)
CHOOSE = -1  # in place of a part of the form that the user left open
NEVER = 1 << 62  # in place of a count of values

# By default, a fit comes when the observed values have grown by these factors. A resumed search is
# cheap, but it stays on the peaks of the likelihood that the last fresh one found.
_RESUME, _SEARCH_AFRESH = 1.03, 4 / 3


class Sample(Struct):
    """What a fit reads: `(y - centre) / scale`, so that no level or unit is too large or small."""

    values: Floats
    length: int
    observed: int
    positive: bool  # every y is
    centre: float  # the mean, at the last fresh search
    scale: float  # the mean absolute change, likewise
    resumed: bool  # it extends the last sample, so the search may go on from the last one
    next_season: int  # set by the search: with so many values, it may allow a new seasonal form


class FitEstimates(Estimates):
    parameters: Floats  # how many were estimated, the variance included


class Refitting(Struct):
    """A family's state adds its own `model` and `estimates`."""

    fit: Fitting
    sample: Sample
    forecasts: WholeSeries
    window: int
    refit: int  # cutoffs between fits, or 0 to fit as the history grows
    in_sample: bool


def longest_fit(workspace: Workspace) -> int:
    return min(workspace.window or workspace.longest, workspace.longest)


def refitting_forecaster(
    run: Kernel, state: Refitting, workspace: Workspace, parameters: int
) -> Forecaster:
    """Fill the common part of a family's `state`, for fits of up to so many parameters."""
    state.fit = new_fitting(parameters, longest_fit(workspace), workspace.stop)
    state.sample = Sample(values=empty(longest_fit(workspace)))
    state.forecasts = new_whole_series(workspace)
    state.window, state.in_sample = workspace.window, workspace.in_sample
    bound = run.bound(state)
    rehearse = bound if workspace.in_sample else None
    return Forecaster(predict=bound, rehearse=rehearse, forecast=state.forecasts.shown)


@helper
def _standardise(sample: Sample, y: Floats, length: int) -> bool:
    """False if the values are so large that their changes overflow.

    A resumed sample keeps its units, which the last fits are in. If they no longer suit the
    values, neither do those fits, and it is not resumed after all.
    """
    observed, positive = 0, True
    excess, changes, previous = 0.0, 0.0, y[0]
    for t in range(length):
        if not math.isnan(y[t]):
            observed += 1
            positive &= y[t] > 0.0
            excess += y[t] - y[0]
            changes += abs(y[t] - previous)
            previous = y[t]
    sample.length, sample.observed, sample.positive = length, observed, positive
    sample.next_season = NEVER
    scale = changes / observed if changes / observed > 0.0 else abs(y[0])
    sample.resumed &= 0.5 * sample.scale < scale < 2.0 * sample.scale
    if not sample.resumed:
        sample.centre, sample.scale = y[0] + excess / observed, scale if scale else 1.0
    for t in range(length):
        sample.values[t] = (y[t] - sample.centre) / sample.scale
    return math.isfinite(sample.scale) and math.isfinite(sample.centre)


@helper
def error_variance(fit: Fitting) -> float:
    """The unbiased σ² of the standardised errors."""
    return fit.squares / (fit.rows - fit.size)


@helper
def breaks_exact_fit(fit: Fitting, error: float) -> bool:
    """An exact fit, to a constant for one, has learnt nothing about how to follow a change."""
    return fit.squares < NEGLIGIBLE * fit.rows and error * error > 1e6 * NEGLIGIBLE


def refitter(
    estimate: Callable[[Any, Fitting, Sample], int],
    absorb: Callable[[Any, Fitting, float], bool],
    forecast: Callable[[Any, int, bool], tuple[float, float]],
    summarise: Callable[[Any, Fitting, Sample, Any, int], None],
) -> Callable[[Tile, Any], None]:
    """The body of a family's kernel. All of these see standardised values.

    - `estimate(model, fit, sample)` gives a status. It leaves the filter at the start.
      Unless `sample.resumed`, it reads nothing that an earlier call left.
    - `absorb(model, fit, value)` filters one period. False asks for a new fit.
    - `forecast(model, lead, with_variance)` gives a mean and a variance.
    - `summarise(model, fit, sample, estimates, series)` reports the fit, and may spoil it.
    """

    @helper
    def write(state: Any, series: Series, k: int, fitted: bool) -> None:
        out, sample = state.forecasts.all, state.sample
        for j in range(series.lead_count):
            mean = variance = math.nan
            if fitted:
                mean, variance = forecast(state.model, series.leads[j], bool(out.deviation))
            out.mean[j * out.stride + k] = sample.centre + sample.scale * mean
            if out.deviation:
                out.deviation[j * out.stride + k] = sample.scale * math.sqrt(variance)

    @spliced
    def fit_once(state: Any, series: Series) -> None:
        model, fit, sample, status = state.model, state.fit, state.sample, FAILED
        sample.resumed = False
        if _standardise(sample, series.y, series.length):
            status = estimate(model, fit, sample)
        seen = 0
        for k in range(series.cutoff_count):
            while status == FITTED and seen <= series_cutoff(series, k):
                absorb(model, fit, sample.values[seen])
                seen += 1
            write(state, series, k, status == FITTED)
        state.forecasts.all.failed = status == FAILED
        if status == FITTED and state.estimates:
            kept = state.estimates
            kept.parameters[series.number] = fit.size + 1
            kept.sigma2[series.number] = sample.scale * error_variance(fit) * sample.scale
            summarise(model, fit, sample, kept, series.number)

    @spliced
    def refit(state: Any, y: Floats, length: int, resume: bool) -> int:
        """Fit to `y`, and filter to its end. A resumed search that fails is made afresh."""
        model, fit, sample, status = state.model, state.fit, state.sample, FAILED
        sample.resumed = resume
        while _standardise(sample, y, length):
            status = estimate(model, fit, sample)
            if status == FITTED or not sample.resumed:
                break
            sample.resumed = False
        if status == FITTED:
            for t in range(length):
                absorb(model, fit, sample.values[t])
        state.forecasts.all.failed |= status == FAILED
        return status

    @spliced
    def fit_along(state: Any, series: Series) -> None:
        model, fit, sample, y = state.model, state.fit, state.sample, series.y
        status, state.forecasts.all.failed = TOO_FEW, False
        start = seen = observed = 0
        fitted_at = searched_with = 0  # `k` at the last fit, and `observed` at the last fresh one
        for k in range(series.cutoff_count):
            end = series_cutoff(series, k) + 1
            if state.window:
                start = max(start, end - state.window)
            while start < end and math.isnan(y[start]):
                start += 1
            # Parameters remember every value they were fitted to, so a window that moves refits.
            afresh, grown = 0 < state.window < end, False
            for t in range(seen, end):
                observed += not math.isnan(y[t])
                if status == FITTED and not afresh:
                    afresh = not absorb(model, fit, (y[t] - sample.centre) / sample.scale)
                elif status == TOO_FEW:
                    afresh |= not math.isnan(y[t])
            seen = end
            if status != TOO_FEW and state.refit:
                afresh |= k - fitted_at >= state.refit
            elif status != TOO_FEW:
                afresh |= observed >= min(_SEARCH_AFRESH * searched_with, sample.next_season)
                grown = observed >= _RESUME * sample.observed
            if afresh or grown:
                resume = status == FITTED and not afresh
                status = refit(state, y + start, end - start, resume) if start < end else TOO_FEW
                fitted_at = k
                if not sample.resumed:
                    searched_with = observed
            write(state, series, k, status == FITTED)

    @spliced
    def run(tile: Tile, state: Any) -> None:
        if is_new_series(state.forecasts, tile):
            if state.in_sample:
                fit_once(state, tile.series)
            else:
                fit_along(state, tile.series)
        show_tile(state.forecasts, tile)

    return run
