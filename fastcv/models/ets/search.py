"""Fitting each ETS form, and choosing among them by AICc."""

import math

from fastcv.jit import helper, spliced
from fastcv.models.ets.forecasts import restart
from fastcv.models.ets.recursion import (
    ADDITIVE,
    ALPHA,
    BETA_SHARE,
    DAMPED,
    GAMMA_SHARE,
    LEAST,
    LEVEL,
    MULTIPLICATIVE,
    NONE,
    PHI,
    SEASONS,
    Ets,
    cycle,
    needs_positive,
    run_filter,
)
from fastcv.models.likelihood.last_fits import (
    RESUMED_TOLERANCE,
    close_search,
    forget,
    is_worth_trying,
    recall,
    remember,
)
from fastcv.models.likelihood.optimiser import Fitting, aicc, copy, minimiser, vary
from fastcv.models.likelihood.refitting import CHOOSE, FAILED, FITTED, NEVER, TOO_FEW, Sample

FORMS = 18  # the first six have no season
# Alpha, the shares of beta and gamma, and phi. The likelihood often has one peak for states that
# follow the data and another for states that hardly move.
_STARTS = ((0.5, 0.1, 0.1, 0.95), (0.02, 0.5, 0.01, 0.97), (0.8, 0.7, 0.5, 0.85))
# A slope that chases the last few values often wins on one-step errors, then extrapolates badly.
_MOST_CHOSEN_BETA = 0.2

minimise = minimiser(run_filter)


@helper
def _vary_states(model: Ets, fit: Fitting) -> None:
    fit.size = 0
    vary(fit, LEVEL, 2 if model.trend else 1, -math.inf, math.inf)
    vary(fit, SEASONS, cycle(model) - 1, -math.inf, math.inf)


@helper
def vary_all(model: Ets, fit: Fitting) -> None:
    _vary_states(model, fit)
    vary(fit, ALPHA, 1, LEAST, 1.0 - LEAST)
    vary(fit, BETA_SHARE, int(model.trend != NONE), 0.0, 1.0)
    vary(fit, GAMMA_SHARE, int(model.season != NONE), 0.0, 1.0)
    vary(fit, PHI, int(model.trend == DAMPED), 0.8, 0.98)


@helper
def prepare(model: Ets, sample: Sample) -> None:
    model.values, model.length = sample.values, sample.length
    model.unit = sample.scale / sample.centre if sample.positive else 0.0
    model.most_beta = _MOST_CHOSEN_BETA if model.wanted_trend == CHOOSE else 1.0


@helper
def _values_needed(model: Ets, count: int) -> int:
    """To try the form, which has `count` estimates. NEVER if it is not wanted."""
    form = (model.error, model.trend, model.season)
    if model.wanted_error != CHOOSE:
        given = (model.wanted_error, model.wanted_trend, model.wanted_season)
        return count if form == given else NEVER
    if form == (ADDITIVE, NONE, NONE):  # it stands when no AICc is defined
        return count
    unstable = model.error == ADDITIVE and model.season == MULTIPLICATIVE
    return NEVER if unstable else max(count + 2, 2 * cycle(model))


@spliced
def _fit_form(model: Ets, fit: Fitting, form: int, to_beat: float) -> float:
    """Leave the best point found in `fit.point`, and give its deviance."""
    if recall(model.last, form, fit):
        minimise(model, fit, 100, RESUMED_TOLERANCE)
        if fit.deviance < math.inf:
            return fit.deviance
    best = math.inf
    for start in _STARTS:
        for place in range(fit.parameters):
            fit.point[place] = start[place] if place < LEVEL else 0.0
        fit.point[LEVEL] = model.values[0]
        # One step on the states alone: least squares, and exact for the additive forms.
        _vary_states(model, fit)
        minimise(model, fit, 1, 0.0)
        if fit.deviance == math.inf:  # unstable, or a fitted value is not positive
            fit.point[BETA_SHARE] = fit.point[GAMMA_SHARE] = 0.0
            minimise(model, fit, 1, 0.0)
        vary_all(model, fit)
        minimise(model, fit, 100, 1e-3)
        if fit.deviance < best:
            best = fit.deviance
            copy(fit.point, model.best_start, fit.parameters)
        if math.inf > best > to_beat + 6.0 + 0.05 * fit.rows:  # more than another start will gain
            break
    if best < math.inf:
        copy(model.best_start, fit.point, fit.parameters)
    return best


@helper
def estimate(model: Ets, fit: Fitting, sample: Sample) -> int:
    prepare(model, sample)
    if not sample.resumed:
        forget(model.last)
    status, best, chosen = TOO_FEW, math.inf, (NONE, NONE, NONE)
    for form in range(FORMS if model.period > 1 else 6):
        model.error, model.trend, model.season = 1 + form % 2, form // 2 % 3, form // 6
        vary_all(model, fit)
        needed = _values_needed(model, fit.size + 1)
        if sample.observed < needed:
            if model.season:
                sample.next_season = min(sample.next_season, needed)
            continue
        if status == TOO_FEW:
            status = FAILED
        if needs_positive(model) and not sample.positive:
            continue
        if not is_worth_trying(model.last, form):
            continue
        penalty = aicc(0.0, sample.observed, fit.size + 1)
        deviance = _fit_form(model, fit, form, best - penalty)
        remember(model.last, form, fit, deviance + penalty)
        if deviance < math.inf and (status != FITTED or deviance + penalty < best - 1e-9):
            status, best = FITTED, deviance + penalty
            chosen = (model.error, model.trend, model.season)
            copy(fit.point, model.best_form, fit.parameters)
    close_search(model.last, best)
    if status == FITTED:
        model.error, model.trend, model.season = chosen
        copy(model.best_form, fit.point, fit.parameters)
        vary_all(model, fit)
        minimise(model, fit, 200, RESUMED_TOLERANCE if sample.resumed else 1e-8)
        restart(model, fit)
    return status
