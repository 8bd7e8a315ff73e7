"""The tables of R's fable, and M4's published scores."""

import polars as pl
import pytest
from scipy.special import chdtrc
from support import DATA, assert_close, row, shared, table

import fastcv as fc

PLAIN = [fc.Mean(), fc.Naive(), fc.Drift(), fc.Trend()]
SEASONAL = [
    fc.Naive(4, name="snaive"),
    fc.Drift(4, name="snaive_drift"),
    fc.Trend(4, name="trend_season"),
    fc.Mean(window=4, name="mean_window"),
]
MODELS = PLAIN + SEASONAL
POINT = {
    m.lower(): m for m in ("n", "ME", "MSE", "RMSE", "MAE", "MPE", "MAPE", "MASE", "RMSSE", "ACF1")
}
SPREAD = {
    "winkler_80": "winkler80",
    "winkler_95": "winkler95",
    "pinball_95": "pinball95",
    "crps": "CRPS",
}
DESIGNS = {
    "stretch_step1_h1": fc.CV(1, init=8),
    "stretch_step3_h1": fc.CV(1, init=8, step=3),
    "stretch_step1_h4": fc.CV(4, init=8),
    "stretch_step3_h4": fc.CV(4, init=8, step=3),
    "slide_step2_h4": fc.CV(4, window=10, step=2),
}
KEYS = ["unique_id", "model"]


def panel(name):
    return table(DATA / "fable/panel" / f"{name}.csv")


def edge(name):
    return table(DATA / "fable/edge" / f"{name}.csv")


def avocado(name):
    return table(shared(f"fable/avocado/{name}.csv"))


def california(rows):
    columns = {"geography": "unique_id", "date": "ds", "average_price": "y"}
    return avocado("CaliforniaAvocado").rename(columns).head(rows)


def check(ours, theirs, keys, columns, **tolerance):
    """Every row of theirs has one of ours, with the same numbers."""
    renamed = theirs.select(*keys, *(pl.col(v).alias(f"R {k}") for k, v in columns.items()))
    joined = renamed.join(ours, on=keys, validate="1:1")
    assert joined.height == theirs.height
    for name in columns:
        assert_close(joined[name], joined[f"R {name}"], **{"atol": 1e-9, **tolerance})


def check_forecasts(data, scheme, theirs, models=MODELS, columns=None):
    wide = fc.predict(data, scheme, models=models, levels=[80, 95])
    bounds = {f"{side}{level}": f"-{side}-{level}" for side in ("lo", "hi") for level in (80, 95)}
    ours = pl.concat(
        wide.select(
            "unique_id", "cutoff", "ds", "h", model=pl.lit(m.name), forecast=m.name, fitted=m.name,
            **{name: m.name + ending for name, ending in bounds.items()},
        )
        for m in models
    )  # fmt: skip
    keys = [*KEYS, *(name for name in ("cutoff", "ds", "h") if name in theirs)]
    check(ours, theirs, keys, {name: name for name in columns or ["forecast", *bounds]})


def check_coefficients(data, theirs, models):
    terms = {"b": "drift", "(Intercept)": "intercept", "trend()": "trend"}
    theirs = theirs.with_columns(
        pl.col("term").replace(terms).str.replace("season()year", "season_", literal=True)
    )
    columns = {
        "estimate": "estimate",
        "std_error": "std.error",
        "statistic": "statistic",
        "p_value": "p.value",
    }
    check(fc.coefficients(data, models=models), theirs, [*KEYS, "term"], columns, rtol=1e-8)


def measured(data, scheme, columns, **options):
    return fc.evaluate(data, scheme, metrics=[name for name in columns if name != "n"], **options)


def test_the_textbook_cross_validation_table():
    result = fc.evaluate(california(179))
    check(result, avocado("accuracy_cv").filter(variant="chapter"), KEYS, POINT)
    assert result["n"].to_list() == [176] * 4
    assert round(row(result, model="naive")["mape"], 2) == 5.96
    assert round(row(result, model="trend")["mase"], 2) == 2.05


def test_avocado_accuracy():
    every = POINT | SPREAD
    cv = avocado("accuracy_cv")
    check(measured(california(179), fc.CV(), every), cv.filter(variant="chapter"), KEYS, every)
    scored = cv.filter(variant="training_scored_windows")
    check(measured(california(178), fc.CV(), every), scored, KEYS, every)
    check(fc.evaluate(california(178), fc.InSample()), avocado("accuracy_training"), KEYS, POINT)
    test = avocado("accuracy_test").filter(actuals="whole_series")
    check(measured(california(205), fc.Holdout(27), every), test, KEYS, every)


def test_avocado_fits_and_forecasts():
    train = california(178)
    check_coefficients(train, avocado("coefficients"), PLAIN)
    check_forecasts(train, fc.InSample(), avocado("fitted"), PLAIN, ["fitted"])
    check_forecasts(train, fc.Future(27), avocado("forecasts"), PLAIN)
    check_forecasts(california(205), fc.Holdout(27), avocado("forecasts"), PLAIN)
    check_forecasts(california(179), fc.CV(), avocado("cv_forecasts"), PLAIN)
    check(fc.describe(train), avocado("glance"), KEYS, {"sigma2": "sigma2"})


@pytest.mark.parametrize("criteria", ["gaussian", "fable"])
def test_avocado_criteria(criteria):
    theirs = avocado("information_criteria").filter(pl.col("model").is_in([m.name for m in PLAIN]))
    columns = {name.lower(): f"{criteria}_{name}" for name in ("log_lik", "AIC", "AICc", "BIC")}
    ours = fc.describe(california(178), criteria=criteria)
    check(ours, theirs, ["model"], {"n": "n", **columns}, rtol=1e-7)


def test_selection_by_aic_refits_on_the_same_observations():
    best = fc.select(california(178), models=[fc.Trend(), fc.Naive()], metric="aic").row(
        0, named=True
    )
    assert (best["model"], best["n"]) == ("naive", 177)
    assert round(best["error"], 2) == -196.76
    assert round(best["error"] + best["margin"], 2) == 28.93


def test_the_course_series():
    naive = row(fc.evaluate(DATA / "course.csv", fc.CV(init=1000)), model="naive")
    assert (round(naive["mae"], 4), round(naive["mse"], 4)) == (5.9379, 61.8275)


@pytest.mark.parametrize("design", DESIGNS)
def test_panel_cross_validation(design):
    data, scheme = panel("data"), DESIGNS[design]
    check_forecasts(data, scheme, panel(f"cv_{design}").drop_nulls("y"))
    # With more than one step, fable's ACF1 strings together errors that are not one sequence.
    columns = {k: v for k, v in (POINT | SPREAD).items() if k != "acf1" or scheme.h == 1}
    ours = measured(data, scheme, columns, models=MODELS, scale=fc.Scale(4))
    check(ours, panel("accuracy_cv").filter(design=design, windows="scored"), KEYS, columns)
    if (by_h := panel("accuracy_cv_by_h").filter(pl.col("n") > 0, design=design)).height:
        # There fable also scales each step differently.
        columns = {k: v for k, v in (POINT | SPREAD).items() if k not in ("mase", "rmsse")}
        check(
            measured(data, scheme, columns, models=MODELS, by=["series", "h"]),
            by_h,
            [*KEYS, "h"],
            columns,
        )


def test_panel_pooled():
    columns = {k: v for k, v in (POINT | SPREAD).items() if k not in ("mase", "rmsse", "acf1")}
    ours = measured(panel("data"), fc.CV(init=8), columns, models=MODELS, by=[])
    check(ours, panel("accuracy_cv_pooled"), ["model"], columns)


def test_panel_fits_and_forecasts():
    data = panel("data")
    check_forecasts(data, fc.InSample(), panel("fitted"), columns=["fitted"])
    check_forecasts(data, fc.Future(9), panel("forecasts"))
    ours = fc.evaluate(data, fc.InSample(), models=MODELS, scale=fc.Scale(4))
    check(ours, panel("accuracy_training"), KEYS, POINT)
    # Our seasons count from each series' start, and fable's from the first quarter.
    january = (
        data.group_by("unique_id").agg(pl.col("ds").min().dt.month() == 1).filter("ds")["unique_id"]
    )
    alike = (pl.col("model") != "trend_season") | (pl.col("term") == "trend()")
    assert len(january) > 0
    check_coefficients(
        data,
        panel("coefficients").filter(alike | pl.col("unique_id").is_in(january.to_list())),
        MODELS,
    )


def test_panel_descriptions():
    ours, theirs = fc.describe(panel("data"), models=MODELS, criteria="fable"), panel("glance")
    check(ours, theirs, KEYS, {"sigma2": "sigma2"})
    columns = {"r2": "r_squared", "log_lik": "log_lik", "aic": "AIC", "aicc": "AICc", "bic": "BIC"}
    check(ours, theirs.drop_nulls("AIC"), KEYS, columns)
    seasonal = pl.col("model").is_in(["snaive", "snaive_drift", "trend_season"])
    lags = ours.with_columns(
        lag=pl.min_horizontal(pl.when(seasonal).then(8).otherwise(10), pl.col("n") // 5)
    )
    tests = lags.join(panel("ljung_box"), on=[*KEYS, "lag"])
    assert tests.height >= 6
    assert_close(tests["ljung_box_p"], chdtrc(tests["lag"].to_numpy(), tests["lb_stat"].to_numpy()))


def complete_edge_series():
    data = edge("data")
    return data.filter(
        pl.col("y").is_not_null().all().over("unique_id"), pl.len().over("unique_id") > 2
    )


def test_edge_series_without_gaps():
    data = complete_edge_series()
    among = pl.col("unique_id").is_in(data["unique_id"].unique().to_list())
    check_forecasts(data, fc.InSample(), edge("fitted").filter(among), PLAIN, ["fitted"])
    check_forecasts(data, fc.Future(3), edge("forecasts").filter(among), PLAIN, ["forecast"])
    theirs = edge("accuracy_cv").filter(among, pl.col("n") > 0, init=3)
    check(fc.evaluate(data), theirs, KEYS, {k: POINT[k] for k in ("n", "me", "mse", "rmse", "mae")})


def test_edge_series_too_short_for_their_season():
    data = edge("seasonal_data").filter(pl.col("y").is_not_null().all().over("unique_id"))
    theirs = edge("seasonal_forecasts").filter(
        pl.col("unique_id").is_in(data["unique_id"].to_list())
    )
    check_forecasts(data, fc.Future(5), theirs.filter(model="snaive"), SEASONAL[:1], ["forecast"])


@pytest.mark.parametrize(("frequency", "period", "h"), [("Hourly", 24, 48), ("Weekly", 1, 13)])
def test_m4_published_scores(frequency, period, h):
    train, test = (
        fc.Panel.from_wide(shared(f"data/m4/{frequency.lower()}_{part}.csv"), id="V1").to_frame()
        for part in ("train", "test")
    )
    whole = pl.concat([train, test]).with_columns(ds=pl.int_range(pl.len()).over("V1"))
    models = [fc.Naive(name="Naive"), fc.Naive(period, name="sNaive")]
    ours = fc.evaluate(
        fc.Panel(whole, id="V1"), fc.Holdout(h), models=models,
        metrics=["smape", "mase", "msis_95"], by=[], scale=fc.Scale(period),
    )  # fmt: skip
    theirs = (
        table(shared("data/m4/published.csv"))
        .filter(frequency=frequency)
        .rename({"method": "model"})
    )
    check(ours, theirs.head(2), ["model"], {"smape": "sMAPE", "mase": "MASE"}, atol=5e-4)
    check(ours, theirs.head(1), ["model"], {"msis_95": "MSIS"}, atol=5e-4)
