"""Seeded contests whose truth is known."""

import numpy as np
import polars as pl
from scipy.signal import lfilter

import fastcv as fc

KEYS = ("unique_id", "cutoff", "ds")


def rows_of(panel, scheme):
    """The rows of a scheme, and the arrays of their series, cutoffs and targets."""
    rows = fc.predict(panel, scheme, models="naive")
    return rows, *(rows[name].to_numpy() for name in KEYS)


def draws(rng, shape, shared=0.0, tails=None):
    """Of variance 1. Any two series have the correlation `shared`."""

    def draw(size):
        if tails is None:
            return rng.normal(size=size)
        return rng.standard_t(tails, size) / np.sqrt(tails / (tails - 2))

    return np.sqrt(1 - shared) * draw(shape) + np.sqrt(shared) * draw(shape[1])


def two_models(
    series, cutoffs, h=1, *, ratio=1.0, lasting=0.0, sizes=0.0, kept=1.0, seed=0, **noise
):
    """A model whose errors are `ratio` times a rival's in truth, as arguments of `compare`.

    Errors add up along the horizon, and `lasting` is their AR(1) coefficient. `sizes` is the
    spread of the logs of the series' sizes, and `kept` the share of the log's rows that remain.
    """
    rng = np.random.default_rng(seed)
    shape, size = (series, cutoffs + h + 30), np.exp(sizes * rng.normal(size=(series, 1)))
    y = 100 * size + size * rng.normal(size=shape)
    rows, ids, cutoff, target = rows_of(y, fc.CV(h, last=cutoffs))
    forecasts = {}
    for name, factor in {"mine": np.reshape(ratio, (-1, 1)), "rival": 1}.items():
        steps = lfilter([1], [1, -lasting], draws(rng, shape, **noise), axis=1)
        path = (factor * size * steps).cumsum(axis=1)
        forecasts[name] = y[ids, target] + path[ids, target] - path[ids, cutoff]
    log = rows.select(*KEYS, **forecasts).sample(fraction=kept, seed=seed)
    return {"data": y, "forecasts": log, "baseline": "rival"}


def walks(series, scheme, *, ratio=1.0, length=60, drift=0.0, shift=0.0, seed=0, **noise):
    """Random walks, and their best possible forecast with its errors made `ratio` times larger.

    `shift` is a jump of all series among their last values, which no model foresees.
    """
    rng = np.random.default_rng(seed)
    steps = drift + draws(rng, (series, length), **noise)
    steps[:, -8] += shift
    y = 100 + steps.cumsum(axis=1)
    rows, ids, cutoff, target = rows_of(y, scheme)
    error = y[ids, target] - y[ids, cutoff] - drift * (target - cutoff)
    return {"data": y, "forecasts": rows.select(*KEYS, mine=y[ids, target] - ratio * error)}


def sparse_demand(series, forecast, *, share=0.2, length=120, cutoffs=60, seed=0):
    """Demand in a `share` of the periods. `forecast` is a multiple of its true mean."""
    rng = np.random.default_rng(seed)
    y = (rng.random((series, length)) < share) * (1.0 + rng.poisson(3, (series, length)))
    rows = rows_of(y, fc.CV(last=cutoffs))[0]
    return {"data": y, "forecasts": rows.select(*KEYS, mine=forecast * share * 4.0)}


def seasonal(series, period, freq=None, *, cycles=10, seed=0):
    """A strong season on a wandering level; undated unless `freq` is given."""
    rng = np.random.default_rng(seed)
    length = period * cycles
    season = np.tile(rng.normal(0, 10, (series, period)), cycles)
    y = 100 + season + rng.normal(size=season.shape) + rng.normal(0, 0.3, season.shape).cumsum(1)
    times = pl.Series(range(length))
    if freq:
        times = pl.date_range(pl.date(1990, 1, 1), pl.date(2100, 1, 1), freq, eager=True)[:length]
    ids = np.repeat(np.arange(series), length)
    return pl.DataFrame({"unique_id": ids, "ds": pl.concat([times] * series), "y": y.ravel()})


def worsened(data, model, scheme, ratio):
    """A built-in model's forecasts with their errors made `ratio` times larger."""
    rows = fc.predict(data, scheme, models=model)
    mine = pl.col("y") + ratio * (pl.nth(-1) - pl.col("y"))
    return {"data": data, "forecasts": rows.select(pl.nth(0), *KEYS[1:], mine=mine)}


def shares(case, **arguments):
    """Of each verdict among the series."""
    verdicts = fc.compare(**case, **arguments)["verdict"]
    return {name: (verdicts == name).mean() for name in ("beats", "loses", "unclear", "untested")}


def panels(make, count, truth=0.0, **arguments):
    """Over many panels: the share of each verdict, and how often the interval holds `truth`."""
    found = pl.concat(fc.compare(**make(seed), by=[], **arguments) for seed in range(count))
    held = (found["skill_lo"] <= truth).fill_null(True) & (truth <= found["skill_hi"])
    verdicts = {name: (found["verdict"] == name).mean() for name in ("beats", "loses", "untested")}
    return {**verdicts, "covered": held.mean(), "skill": found["skill"].mean()}
