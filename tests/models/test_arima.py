import dataclasses

import numpy as np
import pytest
from fitted_models import Laws, ahead, avocado, cases, run, sales, share_rejected, table
from numpy.testing import assert_allclose
from scipy import linalg, optimize, signal, stats

from fastcv import ARIMA, FastcvError, describe
from fastcv.jit import helper, kernel
from fastcv.models.arima.differencing import difference
from fastcv.models.arima.forecasts import absorb, forecast, restart
from fastcv.models.arima.likelihood import run_filter
from fastcv.models.arima.model import TERMS, ArimaState
from fastcv.models.arima.process import MEAN
from fastcv.models.arima.search import adopt
from fastcv.models.likelihood.lanes import lane
from fastcv.models.likelihood.optimiser import broadcast, copy, deviances
from fastcv.models.likelihood.refitting import FITTED, refitter
from fastcv.models.tiles import Tile


class TestLaws(Laws):
    family = ARIMA
    smoothing = ARIMA((0, 1, 1), constant=False)

    def is_seasonal(self, spec):
        return ",1,0)[" in spec  # a seasonal difference, which is allowed before seasonal terms


@helper
def take_given(model, fit, sample):
    """In place of a search: each factor's coefficients, and the mean of the differences."""
    model.values, model.length, model.expanded = sample.values, sample.length, 1
    model.d, model.seasonal_d = model.wanted_d, model.wanted_seasonal_d
    difference(model)
    orders = model.wanted_orders
    adopt(model, fit, (orders[0], orders[1], orders[2], orders[3], model.wanted_constant))
    copy(fit.factor, fit.point, fit.parameters)
    fit.point[MEAN] = (fit.point[MEAN] - (0.0 if model.lost else sample.centre)) / sample.scale
    broadcast(fit)
    fit.squares = lane(deviances(fit, run_filter(model, fit, fit.errors))[1], 0)
    restart(model, fit)
    return FITTED


@helper
def no_summary(model, fit, sample, estimates, series):
    pass


roll_given = refitter(take_given, absorb, forecast, no_summary)


@kernel
def arima_as_given(tile: Tile, state: ArimaState) -> None:
    roll_given(tile, state)


def factor(terms, name, lag=1):
    values = [value for term, value in terms.items() if term.rstrip("0123456789") == name]
    polynomial = np.r_[1.0, np.zeros(lag * len(values))]
    polynomial[lag::lag] = np.array(values) * (-1 if name.endswith("ar") else 1)
    return polynomial


def mean_of(terms):
    return terms.get("constant", 0) / factor(terms, "ar").sum() / factor(terms, "sar").sum()


def as_given(terms):
    names = TERMS[:-1]
    given = [terms.get(name, 0) * (-1 if "ar" in name else 1) for name in names]
    return {"kernel": arima_as_given, "given": [*given, mean_of(terms)]}


def fable_case(row):
    orders = [tuple(row[letter] for letter in letters) for letters in ("pdq", "PDQ")]
    y = table("data", row["unique_id"])["y"].to_numpy()
    coefficients = table("arima_coefficients", row["unique_id"], row["model"])
    return ARIMA(*orders, 4, constant=row["constant"]), y, coefficients


@pytest.mark.parametrize("row", cases("arima_glance"))
def test_the_filter_gives_fables_numbers_at_fables_parameters(row):
    (model, y, coefficients), keys = fable_case(row), (row["unique_id"], row["model"])
    given = as_given(dict(coefficients["term", "estimate"].rows()))
    fit = run(model, y, **given)
    lost = row["d"] + 4 * row["D"]
    assert np.isnan(fit.mean[:lost]).all() and np.isnan(fit.variance[:lost]).all()
    # R starts from a wide prior rather than none, which moves the last digits.
    assert fit.log_lik == pytest.approx(row["log_lik"], abs=5e-4)
    innovations = table("arima_fitted", *keys)["innov"].to_numpy()
    standardised = (y - fit.mean[:, 0]) * np.sqrt(fit.sigma2 / fit.variance[:, 0])
    assert_allclose(standardised[lost:], innovations[lost:], atol=1e-3 * fit.sigma2**0.5)
    # fable's sigma2 also counts that prior's residuals on the first values.
    extra = np.sum(innovations[:lost] ** 2) / (fit.n - fit.count + 1)
    assert fit.sigma2 + extra == pytest.approx(row["sigma2"], rel=1e-4)
    mean, variance = ahead(model, y, 8, **given)
    expected = table("arima_forecasts", *keys)
    assert_allclose(mean, expected["forecast"], rtol=1e-5)
    assert_allclose(variance / fit.sigma2, expected["variance"] / row["sigma2"], rtol=1e-5)


@pytest.mark.parametrize("row", cases("arima_glance"))
def test_fits_are_no_worse_than_fables(row):
    model, y, coefficients = fable_case(row)
    terms = dict(coefficients["term", "estimate"].rows())
    fit, theirs = run(model, y), run(model, y, **as_given(terms))
    assert fit.spec == row["spec"]
    assert fit.count == len(terms) + 1
    assert fit.log_lik > theirs.log_lik - 1e-6
    if fit.log_lik < theirs.log_lik + 1e-3:  # the same peak
        assert fit.terms == pytest.approx(terms, rel=2e-3, abs=2e-3)
        assert fit.errors == pytest.approx(dict(coefficients["term", "std.error"].rows()), rel=0.01)
    if row["model"] == "auto":
        assert run(ARIMA(period=4), y).spec == row["spec"]


def test_avocado_prices_choose_the_textbooks_model():
    fit = run(ARIMA(), avocado())
    assert (fit.spec, fit.n) == ("ARIMA(0,1,1)", 177)
    assert round(2 * (fit.count - fit.log_lik), 2) == -205.83
    assert fit.terms == pytest.approx({"ma1": -0.28116}, abs=1e-4)
    assert fit.errors == pytest.approx({"ma1": 0.07628}, abs=1e-4)


def by_dense_algebra(model, terms, y, h):
    """The log-likelihood, and forecasts' means and variances over sigma2, from whole matrices.

    The series is its unknown starting values, carried on by differencing, plus summed ARMA noise.
    """
    m, n = model.period, len(y) + h
    ar = np.convolve(factor(terms, "ar"), factor(terms, "sar", m))
    ma = np.convolve(factor(terms, "ma"), factor(terms, "sma", m))
    impulses = signal.lfilter(ma, ar, np.r_[1, np.zeros(5000)])
    stationary = linalg.toeplitz([impulses[k:] @ impulses[: 5001 - k] for k in range(n)])
    differencing = np.ones(1)
    for lag in [1] * model.order[1] + [m] * model.seasonal_order[1]:
        differencing = np.convolve(differencing, np.r_[1, np.zeros(lag - 1), -1])
    summing = signal.lfilter([1], differencing, np.eye(n), axis=0)
    starts, covariance = summing[:, : len(differencing) - 1], summing @ stationary @ summing.T
    trend = summing.sum(axis=1) * mean_of(terms)

    seen, fixing = np.flatnonzero(~np.isnan(y)), []
    for t in seen:
        if starts.size and np.linalg.matrix_rank(starts[[*fixing, t]]) > len(fixing):
            fixing.append(t)
    contrasts = np.eye(n)
    if fixing:
        contrasts[:, fixing] -= starts @ np.linalg.pinv(starts[fixing])
    centred = np.nan_to_num(np.r_[y, np.zeros(h)] - trend)
    past, future = contrasts[np.setdiff1d(seen, fixing)], contrasts[len(y) :]
    inner, cross, z = past @ covariance @ past.T, future @ covariance @ past.T, past @ centred
    mean_square = z @ np.linalg.solve(inner, z) / len(z)
    log_lik = -0.5 * (len(z) * (1 + np.log(2 * np.pi * mean_square)) + np.linalg.slogdet(inner)[1])
    mean = cross @ np.linalg.solve(inner, z) - future @ centred
    variance = future @ covariance @ future.T - cross @ np.linalg.solve(inner, cross.T)
    return log_lik, mean, variance.diagonal()


FORMS = [
    ARIMA((2, 0, 1), (0, 0, 0), 4, constant=True),
    ARIMA((1, 1, 1), (2, 0, 0), 4, constant=True),
    ARIMA((0, 1, 1), (0, 1, 1), 4),
    ARIMA((1, 2, 2), (0, 0, 0), 4),
    ARIMA((1, 0, 0), (0, 1, 1), 4, constant=True),
    ARIMA((1, 1, 0), (0, 1, 1), 14),
]


@pytest.mark.parametrize("model", FORMS, ids=lambda model: model.name)
@pytest.mark.parametrize("gaps", [[], [1, 2, 6, 20, 21, 22, 40, 69]], ids=["complete", "gaps"])
def test_fits_are_peaks_of_the_exact_likelihood(model, gaps):
    y = sales(20, 70, model.period)
    y[gaps] = np.nan
    if model.order[1] + model.seasonal_order[1] == 0:
        y += np.random.default_rng(0).normal(0, 10, 70)
    fit = run(model, y)
    assert fit.n == 70 - len(gaps) - model.order[1] - model.period * model.seasonal_order[1]
    log_lik, mean, variance = by_dense_algebra(model, fit.terms, y, 9)
    assert fit.log_lik == pytest.approx(log_lik, abs=1e-6)
    assert_allclose(ahead(model, y, 9), [mean, variance * fit.sigma2], rtol=1e-6)

    def loss(values):
        return -by_dense_algebra(model, dict(zip(fit.terms, values, strict=True)), y, 0)[0]

    start = list(fit.terms.values())
    nearby = [(value - 0.01, value + 0.01) for value in start]
    assert (
        -optimize.minimize(loss, start, bounds=nearby, options={"maxiter": 3}).fun < log_lik + 1e-4
    )


def test_between_fits_the_filter_keeps_its_parameters():
    model, y = dataclasses.replace(FORMS[2], refit=99), sales(21, missing=0.1)
    terms = run(model, y[:41]).terms
    expected = [by_dense_algebra(model, terms, y[: origin + 1], 3)[1] for origin in range(40, 60)]
    assert_allclose(run(model, y, range(40, 60), (1, 2, 3)).mean, expected, rtol=1e-9)


def test_a_season_never_observed_has_no_forecast():
    y = sales(22, 70, 7)
    y[5::7] = y[6::7] = np.nan
    mean, variance = ahead(ARIMA((0, 1, 1), (0, 1, 1), 7), y, 14)
    assert list(np.flatnonzero(np.isnan(mean + variance))) == [5, 6, 12, 13]


@pytest.mark.parametrize("gaps", [[], [9, 30, 31]], ids=["complete", "gaps"])
@pytest.mark.parametrize("y", [1.2 ** np.arange(84), 0.8 ** np.arange(84), np.arange(84.0) % 3])
def test_too_many_terms_for_an_exact_series_stay_sound(y, gaps):
    y = y.copy()
    y[gaps] = np.nan
    result = run(ARIMA((3, 1, 3), (2, 0, 1), 13), y, range(40, 84), (1, 9))
    assert not result.failed and np.isfinite(result.mean).all() and (result.variance >= 0).all()


def test_differences_follow_the_data():
    noise = np.random.default_rng(23).normal(0, 1, 300)
    season = np.tile([9.0, 0, -4, 2], 75)
    for y, differences in [(noise, "0"), (noise.cumsum(), "1"), (noise.cumsum().cumsum(), "2")]:
        assert run(ARIMA(), y).spec[8] == differences
    assert run(ARIMA(period=4), noise + season).spec[15] == "1"
    assert run(ARIMA(constant=True), noise.cumsum().cumsum()).spec.endswith("w/ drift")


@pytest.mark.parametrize("n", [15, 30, 120])
def test_kpss_takes_fables_lags(n):
    lags = {15: 2, 30: 2, 120: 4}[n]  # statsforecast takes 0, 1 and 2
    for y in signal.lfilter([1], [1, -0.8], np.random.default_rng(26).normal(size=(40, n))):
        errors = y - y.mean()
        weights = np.maximum(1 - np.abs(np.arange(1 - n, n)) / (lags + 1), 0)
        statistic = (errors.cumsum() ** 2).mean() / (weights @ np.correlate(errors, errors, "full"))
        assert (run(ARIMA(), y).spec[8] != "0") == (statistic > 0.463)


def test_a_resumed_fit_stays_on_the_best_peak():
    # For this noise, the best peak is not the one that a start from white noise finds.
    model, y = ARIMA((1, 0, 1)), np.random.default_rng(30).normal(size=(6, 309))[5]
    resumed = run(model, y, [299, 308]).mean[1, 0]
    assert resumed == pytest.approx(ahead(model, y, 1)[0][0], abs=0.01)


def test_seasonal_terms_are_tried_as_soon_as_they_are_allowed():
    model, y = ARIMA(period=12), sales(27, 80, 12)
    for n in (36, 72):
        assert run(model, y, [n - 2, n - 1]).mean[1, 0] == ahead(model, y[:n], 1)[0][0]


@pytest.mark.parametrize(
    ("model", "ar", "ma"),
    [
        (ARIMA((1, 0, 1)), [1, -0.6], [1, 0.4]),
        (ARIMA((2, 1, 0)), np.convolve([1, -0.5, 0.3], [1, -1]), [1]),
        (ARIMA((0, 1, 1), (0, 1, 1), 4), [1, -1, 0, 0, -1, 1], [1, -0.4, 0, 0, -0.6, 0.24]),
    ],
    ids=["arma", "integrated", "seasonal"],
)
def test_ljung_box_rejects_a_true_model_one_time_in_twenty(model, ar, ma):
    values = signal.lfilter(ma, ar, np.random.default_rng(28).normal(size=(1000, 200)))[:, 50:]
    assert 0.03 < share_rejected(model, values) < 0.07


@pytest.mark.parametrize(("n", "lags"), [(100, 10), (20, 6)])
def test_ljung_box_gives_up_a_degree_of_freedom_for_each_arma_term(n, lags):
    model, y = ARIMA((2, 0, 1)), sales(29, n)
    fit = run(model, y)
    errors = (y - fit.mean[:, 0]) / np.sqrt(fit.variance[:, 0])
    errors -= errors.mean()
    correlations = np.correlate(errors, errors, "full")[n : n + lags] / (errors @ errors)
    statistic = n * (n + 2) * np.sum(correlations**2 / (n - np.arange(1, lags + 1)))
    expected = stats.chi2.sf(statistic, lags - 3)
    assert describe(y, models=model)["ljung_box_p"][0] == pytest.approx(expected)


def test_a_constant_is_chosen_or_given():
    walk = np.random.default_rng(24).normal(0, 1, 100).cumsum()
    walk -= np.linspace(0, walk[-1], 100)
    drifting = walk + np.arange(100)
    assert run(ARIMA((0, 1, 0)), walk).spec == "ARIMA(0,1,0)"
    assert run(ARIMA((0, 1, 0), constant=False), drifting).spec == "ARIMA(0,1,0)"
    assert run(ARIMA((0, 1, 0)), drifting).terms == pytest.approx(
        {"constant": np.diff(drifting).mean()}
    )


@pytest.mark.parametrize("model", [ARIMA(), ARIMA((0, 1, 0)), *FORMS], ids=lambda model: model.name)
def test_shortest_window_is_the_first_length_with_a_forecast(model):
    result = run(model, sales(25), range(60))
    assert np.isnan(result.mean).sum() == model.shortest_window - 1 and not result.failed


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"order": (1, 1)}, r"three whole numbers \(p, d, q\)"),
        ({"order": (1, 3, 0)}, "d in order must be a whole number from 0 to 2"),
        ({"seasonal_order": (0, 1, 1, 12)}, "goes in period="),
        ({"seasonal_order": (0, 1, 1)}, "period=12"),
        ({"order": (0, 2, 0), "constant": True}, "at most one difference"),
        ({"constant": "yes"}, "None, True, False"),
        ({"period": 365}, "from 1 to 168"),
    ],
)
def test_bad_arguments_say_what_is_valid(arguments, message):
    with pytest.raises(FastcvError, match=message):
        ARIMA(**arguments)


def test_names():
    assert [ARIMA().name, ARIMA([0, 1, 1], constant=False).name] == [
        "arima",
        "arima_0_1_1_no_constant",
    ]
