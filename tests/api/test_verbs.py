"""The shape of each result, the small cases that break other tools, and impossible arguments."""

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from support import many, one, row

import fastcv as fc
from fastcv.models.spelling import parse_model

DEMO = fc.demo_panel(6, 40)
NAIVE = [fc.Naive()]


def test_the_columns_of_each_verb():
    def after_id(result):
        assert result.columns[0] == "unique_id"
        return " ".join(result.columns[1:])

    forecasts = fc.predict(DEMO, fc.CV(), models=NAIVE, levels=[80])
    assert after_id(forecasts) == "cutoff ds h y naive naive-lo-80 naive-hi-80"
    assert (
        after_id(fc.evaluate(DEMO))
        == "model n me mse rmse mae mpe mape mase rmsse acf1 n_zero status"
    )
    assert after_id(fc.coefficients(DEMO)) == "model term estimate std_error statistic p_value"
    assert (
        after_id(fc.describe(DEMO))
        == "model spec n sigma2 log_lik aic aicc bic r2 ljung_box_p status"
    )
    assert after_id(fc.select(DEMO)) == "model metric error runner_up margin n status"
    assert after_id(fc.compare(DEMO, forecasts)) == (
        "model benchmark metric n n_missing error benchmark_error skill skill_lo skill_hi p_value "
        "verdict status"
    )


def test_model_names():
    models = [
        fc.Naive(52),
        fc.Mean(window=4),
        fc.Croston(sba=True),
        fc.TSB(0.2, 0.1),
        fc.SES(name="level"),
    ]
    assert [m.name for m in models] == [
        "naive_52",
        "mean_window_4",
        "croston_sba",
        "tsb_0.2_0.1",
        "level",
    ]
    spelt = [
        "naive:period=52",
        "Mean:window=4",
        "croston:sba=true",
        "tsb:alpha_d=0.2,alpha_p=0.1",
        "ses:name=level",
    ]
    assert list(map(parse_model, spelt)) == models
    assert parse_model("arima:order=0,1,1,period=4") == fc.ARIMA((0, 1, 1), period=4)
    assert parse_model("ets:spec=MAdM,period=4") == fc.ETS("MAdM", 4)


def test_under_one_season_and_under_two():
    assert fc.predict(one(1, 2, 3), fc.Future(4), models=[fc.Naive(4)])["naive_4"].to_list() == [
        None,
        1,
        2,
        3,
    ]
    fitted = fc.predict(one(0, 1, 2, 3, 4), fc.InSample(), models=[fc.Naive(3)])
    assert fitted["naive_3"].to_list() == [None, None, None, 0, 1]
    assert fitted["h"].null_count() == 5


def test_the_horizon_does_not_change_an_interval():
    near, far = (
        fc.predict(one(1, 4, 2, 6, 3, 5), fc.Future(h), models=[fc.Naive(2)], levels=80)
        for h in (1, 3)
    )
    assert_frame_equal(near, far[:1], check_exact=True)


@pytest.mark.parametrize(("per", "mase"), [("series", 1.2308), ("window", 3.7692)])
def test_which_scale(per, mase):
    found = row(fc.evaluate(one(1, 2, 3, 4, 14, 15), scale=fc.Scale(per=per)), model="naive")
    assert (round(found["mase"], 4), round(found["rmse"], 3)) == (mase, 5.831)


def test_series_are_scaled_before_they_are_pooled():
    data = many(a=[1, 2, 3, 4, 5], b=[100, 200, 300, 400, 500], flat=[5, 5, 5, 6])
    assert fc.evaluate(data, models=NAIVE, by=[])["n", "n_series", "mase"].rows() == [(5, 3, 1)]
    assert fc.evaluate(data, models=NAIVE)["mae", "mase"].row(2) == (1, None)


def test_pools_hold_the_series_that_every_scoring_model_scored():
    data = many(a=range(20), b=range(6)).with_columns(store=pl.lit("x"))
    other = many(c=range(6)).with_columns(store=pl.lit("y"))
    panel, models = (
        fc.Panel(pl.concat([data, other]), id=["store", "unique_id"]),
        [fc.Naive(), fc.Naive(7)],
    )
    assert fc.evaluate(panel, models=models, by=[])["n", "n_series"].rows() == [(13, 1), (13, 1)]
    assert fc.evaluate(panel, models=models, by="store")["store", "n", "status"].rows() == [
        ("x", 13, "ok"), ("x", 13, "ok"), ("y", 3, "ok"), ("y", 0, "too_short"),
    ]  # fmt: skip


def test_a_model_with_no_interval_formula_says_so():
    with pytest.warns(fc.FastcvWarning, match="croston has no interval formula"):
        found = fc.predict(DEMO, fc.Future(1), models=[fc.Croston(), fc.Naive()], levels=[80])
    assert (found["croston-lo-80"].null_count(), found["naive-lo-80"].null_count()) == (6, 0)


def test_a_table_too_large_for_memory_is_refused_with_its_size():
    with pytest.raises(fc.FastcvError, match=r"would take [\d,.]+ GB"):
        fc.predict(np.ones((4, 500_000)), fc.CV(100_000))


def test_zero_actuals():
    forecasts = pl.DataFrame({"ds": [2, 3, 4], "mine": [5, 5, 9]})
    found = fc.score(one(1, 0, 0, 10), forecasts, cutoff=1, metrics=["mape", "wape"])
    assert found["mape", "wape", "n_zero"].row(0) == pytest.approx((10, 110, 2))


def test_forecasts_are_matched_by_key_and_strangers_counted():
    forecasts = pl.DataFrame(
        {"unique_id": ["a", "b", "c", "a", "a"], "ds": [3, 3, 3, 9, 1], "mine": [2, 20, 0, 0, 0]}
    )
    with pytest.warns(fc.FastcvWarning) as caught:
        found = fc.score(many(b=[10, 20, 30], a=[1, 2, 3]), forecasts, h=1)
    assert found["unique_id", "n", "mae"].rows() == [("a", 1, 1), ("b", 1, 10)]
    assert len(caught) == 1 and str(caught[0].message).count("1 forecast row left out") == 3


def test_the_layouts_that_people_have(tmp_path):
    scheme, metrics = fc.CV(3, last=4), ["mae", "mase", "coverage_80"]
    wide, expected = (
        fc.predict(DEMO, scheme, levels=[80]),
        fc.evaluate(DEMO, scheme, metrics=metrics),
    )
    long = pl.concat(
        wide.select(
            "unique_id",
            "ds",
            "cutoff",
            "y",
            model=pl.lit(m),
            yhat=m,
            lo_80=f"{m}-lo-80",
            hi_80=f"{m}-hi-80",
        )
        for m in ("mean", "naive", "drift", "trend")
    )
    long.write_csv(tmp_path / "long.csv")
    wide.to_pandas().to_csv(tmp_path / "wide.csv")
    for layout in (
        wide.drop("h").to_pandas(),
        wide.drop("cutoff"),
        wide.lazy(),
        long,
        *tmp_path.iterdir(),
    ):
        assert_frame_equal(fc.score(DEMO, layout, metrics=metrics), expected)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda f: f.drop("cutoff", "h"), "cutoff=.*h="),
        (lambda f: f.with_columns(cutoff="ds"), "target is not after the cutoff"),
        (
            lambda f: pl.concat([f, f[5].with_columns(naive=0.0)]),
            "repeat rows, first ds 2022-02-27 of series unique_id='sku_1'",
        ),
        (lambda f: f.drop("naive"), "which column holds the forecasts"),
        (lambda f: f.drop("unique_id"), "no column 'unique_id'"),
        (lambda f: f.with_columns(pl.col("ds").cast(pl.Int32)), "data's times are Date"),
        (lambda f: f.clear(), "no rows"),
    ],
)
def test_bad_forecasts_are_named(change, message):
    with pytest.raises(fc.FastcvError, match=message):
        fc.score(DEMO, change(fc.predict(DEMO, fc.CV(), models=NAIVE)))


def test_select_agrees_with_evaluate_and_feeds_predict():
    winners = fc.select(DEMO, metric="rmse")
    ranked = fc.evaluate(DEMO).sort("unique_id", "rmse")
    first, second = ranked.gather_every(4), ranked.gather_every(4, 1)
    assert winners["model", "error"].rows() == first["model", "rmse"].rows()
    assert winners["runner_up"].to_list() == second["model"].to_list()
    assert winners["margin"].to_list() == (second["rmse"] - first["rmse"]).to_list()
    own, everyone = (
        fc.predict(DEMO, fc.Future(1), levels=[80], winners=w) for w in (winners.reverse(), None)
    )
    for ours, theirs in zip(own.iter_rows(named=True), everyone.iter_rows(named=True), strict=True):
        assert (ours["forecast"], ours["forecast-lo-80"]) == (
            theirs[ours["model"]],
            theirs[ours["model"] + "-lo-80"],
        )
    assert own["model"].to_list() == winners["model"].to_list()


def test_a_tie_goes_to_the_earlier_model_and_a_signed_measure_by_magnitude():
    line = one(*range(9))
    for models in (["drift", "trend"], ["trend", "drift"]):
        assert fc.select(line, models=models)["model", "runner_up", "margin"].row(0) == (*models, 0)
    assert fc.select(one(9, 8, 7, 6, 5), models=["mean", "naive"], metric="me")[
        "model", "error"
    ].row(0) == ("naive", -1)


@pytest.mark.parametrize("criterion", ["aic", "aicc", "bic"])
def test_the_winner_by_a_criterion_does_not_depend_on_the_units(criterion):
    models = ["mean", "naive", "drift", "trend", "naive:period=4", "ses"]
    small, large = (
        fc.select(DEMO.with_columns(pl.col("y") * k), models=models, metric=criterion)
        for k in (1e-6, 1e6)
    )
    assert_frame_equal(small.drop("error"), large.drop("error"))
    assert set(small["n"]) == {36}


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: fc.CV(h=0), "h must be a whole number from 1"),
        (lambda: fc.CV(last=2, cutoffs=[1]), "Leave out last"),
        (lambda: fc.Naive(period=1.5), "period must be a whole number"),
        (lambda: fc.SES(alpha=2), "from 0 to 1"),
        (lambda: fc.Scale(per="all"), "'series', 'window'"),
        (lambda: fc.evaluate(DEMO, metrics=["mad"]), "Choose from me, mse"),
        (lambda: fc.evaluate(DEMO, metrics="coverage_100"), "from 1 to under 100"),
        (lambda: fc.evaluate(DEMO, by="store"), "'series', 'h', 'cutoff', 'time', 'unique_id'"),
        (lambda: fc.evaluate(DEMO, fc.CV(window=4), models=[fc.Trend(4)]), "must be 5 or more"),
        (lambda: fc.evaluate(DEMO, fc.Future(1)), "no actuals"),
        (lambda: fc.evaluate(DEMO, 4), "scheme must be"),
        (lambda: fc.evaluate(DEMO, models=[fc.Naive]), r"Mean\(...\)"),
        (lambda: fc.evaluate(DEMO, models="naive:lag=2"), "period="),
        (lambda: fc.evaluate(DEMO, models=NAIVE * 2), "2 models are named 'naive'.*name="),
        (lambda: fc.evaluate(DEMO, threads=0), "threads must be"),
        (
            lambda: fc.evaluate(fc.Panel(DEMO.rename({"unique_id": "model"}), id="model")),
            "two columns named 'model'",
        ),
        (
            lambda: fc.predict(DEMO, fc.Future(1), models=[fc.Naive(name="y")]),
            "two columns named 'y'",
        ),
        (lambda: fc.predict(DEMO, fc.Future(1), levels=[0.95]), "in percent"),
        (
            lambda: fc.predict(DEMO, fc.Future(1), models=["zero"], winners=fc.select(DEMO)),
            "not among models",
        ),
        (lambda: fc.select(DEMO, fc.Holdout(3), metric="aic"), "in sample"),
        (lambda: fc.compare(DEMO, DEMO, metric="me"), "not a loss"),
        (lambda: fc.score(DEMO, fc.predict(DEMO, fc.CV()), metrics="winkler_80"), "mean-lo-80"),
    ],
)
def test_impossible_arguments_list_what_is_valid(call, message):
    with pytest.raises(fc.FastcvError, match=message):
        call()


@pytest.mark.parametrize("memory", [None, 20_000])
def test_statsforecasts_own_names_meet_a_panel_with_others(memory, tmp_path):
    panel = fc.Panel(
        DEMO.rename({"unique_id": "sku", "ds": "week", "y": "units"}),
        id="sku",
        time="week",
        value="units",
    )
    theirs = fc.predict(DEMO, fc.CV(), models=NAIVE).drop("h")
    theirs.write_csv(tmp_path / "cv.csv")
    for table in (theirs, tmp_path / "cv.csv"):
        assert_frame_equal(fc.score(panel, table, memory=memory), fc.evaluate(panel, models=NAIVE))
    with pytest.raises(fc.FastcvError, match=r"no column 'week'.*time= of Forecasts"):
        fc.score(panel, theirs.drop("ds"), memory=memory)


def test_rounding_decides_neither_a_winner_nor_a_verdict():
    lines = 0.1 * np.arange(1, 41)[:, None] * np.arange(1, 90)
    for models in (["drift", "trend"], ["trend", "drift"]):
        assert set(fc.select(lines, models=models)["model"]) == {models[0]}
    perfect = fc.predict(lines, fc.CV(), models=NAIVE).with_columns(naive="y")
    assert set(fc.compare(lines, perfect)["verdict"]) == {"unclear"}


@pytest.mark.parametrize("place", [0, -1])
def test_an_outlier_at_either_end_does_not_make_real_errors_pass_for_rounding(place):
    clean = np.arange(40.0) + np.tile([0, 0.5, 0.25, 0.125], 10)
    spoilt = clean.copy()
    spoilt[place] = 1e20
    scheme, models = fc.CV(cutoffs=range(10, 30)), ["zero", "naive"]
    log = fc.predict(clean, scheme, models="zero")
    for verb in (
        lambda y: fc.select(y, scheme, models=models),
        lambda y: fc.compare(y, log, models="naive"),
        lambda y: fc.evaluate(y, scheme, models=models, metrics="acf1"),
    ):
        assert_frame_equal(verb(spoilt), verb(clean))
