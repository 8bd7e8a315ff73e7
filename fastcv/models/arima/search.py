"""Fitting each ARIMA form, and a stepwise search among them by AICc."""

import math

from fastcv.jit import helper, spliced
from fastcv.models.arima.differencing import difference, has_unit_root, is_seasonal
from fastcv.models.arima.forecasts import restart
from fastcv.models.arima.likelihood import run_filter
from fastcv.models.arima.process import (
    MEAN,
    MOST_SEASONAL,
    PLACES,
    Arima,
    expand_factor,
    orders,
)
from fastcv.models.likelihood.algebra import root_barrier
from fastcv.models.likelihood.lanes import lane
from fastcv.models.likelihood.last_fits import (
    RESUMED_TOLERANCE,
    close_search,
    forget,
    is_worth_trying,
    recall,
    remember,
)
from fastcv.models.likelihood.optimiser import Fitting, aicc, broadcast, copy, minimiser, vary
from fastcv.models.likelihood.refitting import CHOOSE, FAILED, FITTED, TOO_FEW, Sample

Form = tuple[int, int, int, int, int]  # p, q, P, Q, constant

_MOST_CHOSEN, _MOST_CHOSEN_IN_ALL = 5, 6
_MOST_CHOSEN_OF = (_MOST_CHOSEN, _MOST_CHOSEN, MOST_SEASONAL, MOST_SEASONAL)  # as in `PLACES`
_VALUES_PER_COEFFICIENT = 10  # with fewer, AR and MA roots that nearly cancel fit the noise
_CYCLES_PER_COEFFICIENT = 3  # of the lag that it acts at
FORMS = (_MOST_CHOSEN + 1) ** 2 * (MOST_SEASONAL + 1) ** 2 * 2
# The walk starts small. Opening at p = q = 2 finds peaks where AR and MA roots all but cancel.
_OPENINGS = ((0, 0, 0, 0), (1, 0, 1, 0), (0, 1, 0, 1))
_MOVES = ((-1, 0), (0, -1), (1, 0), (0, 1), (-1, -1), (-1, 1), (1, -1), (1, 1))
_LONGEST_EXACT_SEARCH = 12  # the period up to which gaps are treated exactly in the search too

minimise = minimiser(run_filter)


@helper
def adopt(model: Arima, fit: Fitting, form: Form) -> None:
    model.p, model.q, model.seasonal_p, model.seasonal_q, model.constant = form
    fit.size = 0
    for which in range(4):
        # The likelihood is defined on the edge of invertibility, but not on that of stationarity.
        edge = 0.99999 if which % 2 else 0.9999
        vary(fit, PLACES[which], form[which], -edge, edge)
    vary(fit, MEAN, model.constant, -math.inf, math.inf)


@helper
def _start_from_white_noise(model: Arima, fit: Fitting, sample: Sample) -> None:
    for place in range(fit.parameters):
        fit.point[place] = 0.0
    if not model.constant and not model.lost:
        fit.point[MEAN] = -sample.centre / sample.scale
    elif model.constant and model.lost:
        last = sample.length - 1
        while math.isnan(sample.values[last]):
            last -= 1
        fit.point[MEAN] = (sample.values[last] - sample.values[0]) * model.lost / last


@helper
def _near_unit_root(model: Arima, fit: Fitting) -> bool:
    """Whether a factor whose order is being chosen has a root within 1% of the unit circle."""
    broadcast(fit)
    for which in range(4):
        # 1% a period would rule out all but the weakest terms of a long season.
        radius = 1.01 ** (1 if which < 2 else min(model.period, 12))
        expand_factor(model, fit.trial, which)
        barrier = root_barrier(model.factor, orders(model)[which], radius)
        if model.wanted_orders[which] == CHOOSE and math.isnan(lane(barrier, 0)):
            return True
    return False


@helper
def _form_number(model: Arima) -> int:
    """Of the adopted form, among those that the search may try. It is below `FORMS`."""
    number = model.constant
    for which in range(4):
        if model.wanted_orders[which] == CHOOSE:
            number = number * (_MOST_CHOSEN_OF[which] + 1) + orders(model)[which]
    return number


@spliced
def _score(model: Arima, fit: Fitting, sample: Sample, form: Form) -> float:
    """Fit a form, and give its AICc; infinite if it is unfit, or not worth trying."""
    room = min(max(sample.observed // _VALUES_PER_COEFFICIENT, 1), _MOST_CHOSEN_IN_ALL)
    for which in range(4):
        if model.wanted_orders[which] == CHOOSE:
            lag = 1 if which < 2 else model.period
            supported = sample.observed // (_CYCLES_PER_COEFFICIENT * lag)
            if not 0 <= form[which] <= min(_MOST_CHOSEN_OF[which], room, supported):
                return math.inf
            room -= form[which]
        elif form[which] != model.wanted_orders[which]:
            return math.inf
    adopt(model, fit, form)
    number = _form_number(model)
    if not is_worth_trying(model.last, number) or sample.observed - model.lost < fit.size + 3:
        return math.inf
    if not recall(model.last, number, fit):
        _start_from_white_noise(model, fit, sample)
    minimise(model, fit, 50, RESUMED_TOLERANCE if sample.resumed else 1e-3)
    score = math.inf if _near_unit_root(model, fit) else aicc(fit.deviance, fit.rows, fit.size + 1)
    remember(model.last, number, fit, score)
    return score


@helper
def _given(model: Arima, wishes: tuple[int, int, int, int], constant: int) -> Form:
    """The form with the orders that the user fixed, and `wishes` for the others."""
    fixed = model.wanted_orders
    p, q, seasonal_p, seasonal_q = wishes
    return (
        p if fixed[0] == CHOOSE else fixed[0],
        q if fixed[1] == CHOOSE else fixed[1],
        seasonal_p if fixed[2] == CHOOSE else fixed[2],
        seasonal_q if fixed[3] == CHOOSE else fixed[3],
        constant,
    )


@helper
def _neighbour(form: Form, move: int) -> Form:
    """Changes of the seasonal orders, then of the others, then of the constant."""
    p, q, seasonal_p, seasonal_q, constant = form
    ar, ma = _MOVES[move % len(_MOVES)]
    if move < len(_MOVES):
        return p, q, seasonal_p + ar, seasonal_q + ma, constant
    if move < 2 * len(_MOVES):
        return p + ar, q + ma, seasonal_p, seasonal_q, constant
    return p, q, seasonal_p, seasonal_q, 1 - constant


@spliced
def _search(model: Arima, fit: Fitting, sample: Sample, simplest: Form) -> float:
    """Hyndman and Khandakar's walk: from the best opening to a better neighbour, while any is.

    A resumed walk has one opening: the form at which the last one ended. Gives the best AICc.
    """
    last_form = (model.p, model.q, model.seasonal_p, model.seasonal_q, model.constant)
    optional = model.wanted_constant == CHOOSE and model.d + model.seasonal_d < 2
    constant = 1 if optional else simplest[4]
    best, chosen = math.inf, simplest
    adopt(model, fit, simplest)
    _start_from_white_noise(model, fit, sample)
    copy(fit.point, model.best, fit.parameters)
    # Negative moves are the openings. With too few values to score the simplest form, it stands.
    move = -1 if sample.resumed else -len(_OPENINGS) - 1
    while sample.observed - model.lost >= sum(simplest) + 3 and move < 2 * len(_MOVES) + optional:
        if move >= 0:
            form = _neighbour(chosen, move)
        elif sample.resumed:
            form = last_form
        elif move == -1:
            form = _given(model, _OPENINGS[0], 0 if optional else constant)
        else:
            form = _given(model, _OPENINGS[move + len(_OPENINGS) + 1], constant)
        score = _score(model, fit, sample, form)
        move += 1
        if score < best - 1e-9:
            best, chosen, move = score, form, min(move, 0)
            copy(fit.point, model.best, fit.parameters)
    adopt(model, fit, chosen)
    copy(model.best, fit.point, fit.parameters)
    return best


@spliced
def _try_other_starts(model: Arima, fit: Fitting, sample: Sample) -> None:
    """Given AR and MA factors can cancel, and the likelihood often peaks where that ridge ends."""
    for ar in (0, 2):
        if min(model.wanted_orders[ar], model.wanted_orders[ar + 1]) <= 0:
            continue
        for end in (-0.9, 0.9):
            minimise(model, fit, 100, 1e-4)
            best = fit.deviance
            copy(fit.point, model.best, fit.parameters)
            _start_from_white_noise(model, fit, sample)
            fit.point[PLACES[ar]], fit.point[PLACES[ar + 1]] = end, 0.9 * end
            minimise(model, fit, 100, 1e-4)
            if not fit.deviance < best:
                copy(model.best, fit.point, fit.parameters)


@helper
def _choose_differences(model: Arima, sample: Sample) -> int:
    """Leaves the series differenced, and gives how many of the differences are not missing."""
    most = 1 if model.wanted_constant > 0 else 3  # a constant is a mean or a drift, no more
    model.d, model.seasonal_d = max(model.wanted_d, 0), max(model.wanted_seasonal_d, 0)
    if model.wanted_seasonal_d == CHOOSE and model.d < most:
        model.seasonal_d = 1  # to count the pairs: with few, any series looks seasonal
        lacking = model.period + 1 - (difference(model) + model.d)
        model.seasonal_d = lacking <= 0 and is_seasonal(model)
        if lacking > 0:
            sample.next_season = sample.observed + lacking
    count = difference(model)
    while (
        model.wanted_d == CHOOSE
        and model.d < min(2, most - model.seasonal_d)
        and has_unit_root(model)
    ):
        model.d += 1
        count = difference(model)
    return count


@helper
def _await_seasonal_terms(model: Arima, sample: Sample) -> None:
    """Ask for a fresh search once the values are enough for one more seasonal coefficient."""
    each = _CYCLES_PER_COEFFICIENT * model.period
    allowed = sample.observed // each
    if model.wanted_orders[2] == CHOOSE and allowed < MOST_SEASONAL:
        sample.next_season = min(sample.next_season, (allowed + 1) * each)


@helper
def estimate(model: Arima, fit: Fitting, sample: Sample) -> int:
    model.values, model.length = sample.values, sample.length
    if model.wanted_orders[0] == CHOOSE and sample.observed < 3:
        return TOO_FEW
    last_differences = (model.d, model.seasonal_d)
    differences = _choose_differences(model, sample)
    _await_seasonal_terms(model, sample)
    if last_differences != (model.d, model.seasonal_d) and sample.resumed:
        return FAILED  # the last fits do not apply, so a fresh search has to follow
    if not sample.resumed:
        forget(model.last)
    usable, gappy = sample.observed - model.lost, sample.observed < sample.length
    constant = model.wanted_constant > 0 or (model.wanted_constant == CHOOSE and model.lost == 0)
    simplest = _given(model, _OPENINGS[0], int(constant))
    if usable <= sum(simplest):
        return TOO_FEW
    model.exact_gaps = gappy and (model.period <= _LONGEST_EXACT_SEARCH or 4 * differences < usable)
    score = _search(model, fit, sample, simplest)
    if score == math.inf and sample.resumed:
        return FAILED
    if not sample.resumed:
        _try_other_starts(model, fit, sample)
    model.exact_gaps = gappy
    minimise(model, fit, 200, RESUMED_TOLERANCE if sample.resumed else 1e-7)
    if fit.deviance == math.inf:  # the search's point is too near a unit root for the exact filter
        _start_from_white_noise(model, fit, sample)
        minimise(model, fit, 200, 1e-7)
    if fit.deviance == math.inf:
        return FAILED
    remember(model.last, _form_number(model), fit, score)  # it may be on a better peak by now
    close_search(model.last, score)
    restart(model, fit)
    return FITTED
