"""What an ETS fit reports."""

from fastcv.jit import Floats, helper
from fastcv.models.ets.forecasts import restart
from fastcv.models.ets.recursion import DAMPED, MULTIPLICATIVE, Ets
from fastcv.models.likelihood.lanes import first
from fastcv.models.likelihood.optimiser import Fitting
from fastcv.models.likelihood.refitting import FitEstimates, Sample


class EtsEstimates(FitEstimates):
    """What a form lacks stays NaN."""

    error: Floats  # the codes of the form
    trend: Floats
    season: Floats
    alpha: Floats
    beta: Floats
    gamma: Floats
    phi: Floats
    level: Floats  # the states before the first value
    slope: Floats
    seasons: Floats  # [series, lag]


@helper
def summarise(model: Ets, fit: Fitting, sample: Sample, kept: EtsEstimates, series: int) -> None:
    restart(model, fit)
    kept.freedom[series] = fit.rows - fit.size
    if model.error == MULTIPLICATIVE:
        kept.sigma2[series] = model.unit * model.sigma2 * model.unit
    kept.error[series], kept.trend[series] = model.error, model.trend
    kept.season[series], kept.alpha[series] = model.season, model.alpha
    kept.level[series] = sample.centre + sample.scale * model.level
    if model.trend:
        kept.beta[series], kept.slope[series] = model.beta, sample.scale * model.slope
    if model.trend == DAMPED:
        kept.phi[series] = model.phi
    if model.season:
        kept.gamma[series], seasons = model.gamma, kept.seasons + series * model.period
        for lag in range(model.period):
            state = first(model.ring, model.period - 1 - lag)
            is_factor = model.season == MULTIPLICATIVE
            seasons[lag] = 1.0 + model.unit * state if is_factor else sample.scale * state
