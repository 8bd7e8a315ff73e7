"""What is particular to the models that hold models: names, spellings, limits and estimates."""

import numpy as np
import pytest
from support import assert_close

import fastcv as fc
from fastcv.models.spelling import parse_model

SEASONAL = 50 + np.resize([-6, 9, 0, -3], 40) + np.random.default_rng(0).normal(size=40)


@pytest.mark.parametrize(
    ("spelling", "model", "name"),
    [
        ("naive2:period=12", fc.Naive2(12), "naive2_12"),
        ("theta:period=12", fc.Theta(12), "theta_12"),
        ("adjusted(drift):period=7", fc.Adjusted(fc.Drift(), 7), "adjusted_drift_7"),
        ("boxcox(ses):lam=0.5", fc.BoxCox("ses", 0.5), "boxcox_ses_lam_0.5"),
        ("best", fc.Best(), "best"),
        ("best(naive, mean):metric=rmse", fc.Best(["naive", "mean"], metric="rmse"), None),
        (
            "average(mean:period=2,window=3,best(naive,ses)):median=true,name=mix",
            fc.Average(fc.Mean(2, 3), fc.Best(fc.Naive(), fc.SES()), median=True, name="mix"),
            "mix",
        ),
    ],
)
def test_spellings_and_names(spelling, model, name):
    assert parse_model(spelling) == model
    assert model.name == (name or "best_naive_mean_rmse")
    assert model.named("other").name == "other"


@pytest.mark.parametrize(
    ("spelling", "cause"),
    [
        ("adjusted(naive)", "period="),
        ("boxcox", r"boxcox\(naive\)"),
        ("boxcox(naive,drift)", "lam"),
        ("naive(drift)", "period="),
        ("best(naive,nave)", "'nave'"),
        ("boxcox(naive):lam=nan", "lam must"),
        ("boxcox(croston):bias_adjust=true", "needs a variance"),
        ("best(naive", "brackets"),
        ("best:metric=mape", "rmse"),
    ],
)
def test_a_wrong_spelling_names_its_cause(spelling, cause):
    with pytest.raises(fc.FastcvError, match=cause):
        parse_model(spelling)


def test_a_holder_takes_only_models():
    with pytest.raises(fc.FastcvError, match="takes models"):
        fc.Average(fc.Naive)


def test_a_value_outside_the_scale_fails_only_the_fits_that_hold_it():
    y, model = [1, 2, 0, 4, 5, 6, 7], fc.BoxCox(fc.Naive(), name="log")
    assert_close(fc.predict(y, fc.CV(init=1), models=model)["log"], [1, 2, *[None] * 4])
    assert_close(fc.predict(y, fc.CV(init=1, window=2), models=model)["log"], [2, None, None, 5, 6])
    assert fc.evaluate(y, fc.Holdout(2), models=model)["status"].item() == "fit_failed"
    assert fc.describe(y, models=model)["status"].item() == "fit_failed"


def test_coefficients_are_those_of_the_transformed_values():
    ours = fc.coefficients(SEASONAL, models=fc.BoxCox(fc.Trend()))
    assert_close(ours["std_error"], fc.coefficients(np.log(SEASONAL), models="trend")["std_error"])
    found = dict(
        fc.coefficients(SEASONAL - 50, models="adjusted(mean):period=4")["term", "estimate"].rows()
    )
    offsets = [found.pop(f"offset_{season}") for season in (1, 2, 3, 4)]
    assert_close(offsets, [-6, 9, 0, -3], atol=0.7)
    assert found == {"mean": pytest.approx(SEASONAL.mean() - 50)}


def test_describe_counts_the_indices_and_gives_no_likelihood_that_does_not_compare():
    models = ["naive2:period=4", "theta:period=4", "boxcox(naive)", "average", "best"]
    found = fc.describe(SEASONAL, models=models)
    assert_close(found["aic"] / 2 + found["log_lik"], [1 + 3, 4 + 3, None, None, None])
    assert found["r2"].null_count() == 0
    with pytest.raises(fc.FastcvError, match="no likelihood"):
        fc.select(SEASONAL, models=models, metric="aic")


def test_describe_shows_what_is_held():
    models = ["naive2:period=4", "best(mean,adjusted(ses):period=2)", "boxcox(ets:spec=ANN):lam=1"]
    inner = fc.describe(SEASONAL, models="ets:spec=ANN")["spec"].item()
    assert fc.describe(SEASONAL, models=models)["spec"].to_list() == [
        "Naive2(period=4)",
        "Best(Mean(), Adjusted(SES(), period=2))",
        f"BoxCox({inner}, lam=1)",
    ]


def test_picking_winners_earns_less_than_select_shows():
    y, models = np.random.default_rng(1).normal(size=(300, 30)), ["mean", "ses:alpha=0.1", "zero"]
    hindsight = fc.select(y, models=models)["error"].mean()
    assert fc.evaluate(y, models=fc.Best(*models), by=[])["mae"].item() > 1.01 * hindsight


def test_quantiles_of_a_power_of_one_score_as_the_normal_forecast_does():
    metrics = ["wql", "wis", "crps", "pinball_50", "below_90", "winkler_80"]
    found = fc.evaluate(SEASONAL, fc.CV(3), models=["mean", "boxcox(mean):lam=1"], metrics=metrics)
    assert_close(found[metrics].row(1), found[metrics].row(0), 1e-7)
