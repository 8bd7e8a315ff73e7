"""Other schemes, models and verbs.

On a ready `Panel`. Where a scheme makes more forecasts than there are rows, times are per forecast.
"""

import numpy as np
import polars as pl
import pytest
import reference
from panels import LENGTH, ROWS, SERIES, main_job, main_panel

import fastcv as fc
from fastcv.models import REGISTRY

FOUR = [(family, {}) for family in ("mean", "naive", "drift", "trend")]
DEMAND = [
    ("ses", {"alpha": 0.2}),
    ("croston", {}),
    ("croston", {"sba": True}),
    ("tsb", {"alpha_d": 0.2, "alpha_p": 0.1}),
]
SPREAD = ["coverage_80", "winkler_95", "msis_80", "pinball_90", "crps"]
CASES = {
    "`h=14` by series and `h`": (1.5, FOUR, {"h": 14}, {"by": ["series", "h"]}),
    "In sample": (2, FOUR, None, {}),
    "Scale per window": (2, FOUR, {}, {"scale": fc.Scale(per="window")}),
    "Sliding window of 7": (3, FOUR, {"window": 7}, {}),
    "Sliding window of 28": (3, FOUR, {"window": 28}, {}),
    "Four seasonal models": (3, [(family, {"period": 7}) for family, _ in FOUR], {}, {}),
    "Four demand models": (3, DEMAND, {}, {}),
    "Coverage, Winkler and MSIS": (
        4,
        FOUR,
        {},
        {"metrics": ["coverage_95", "winkler_95", "msis_95"]},
    ),
    "Pinball and CRPS": (4, FOUR, {}, {"metrics": SPREAD[3:]}),
    "Five interval metrics, three levels": (4, FOUR, {}, {"metrics": SPREAD}),
    "Sliding window, Winkler": (None, FOUR, {"window": 28}, {"metrics": ["winkler_95"]}),
    "SES on its grid": (None, [("ses", {})], {"init": 150}, {}),
}


@pytest.fixture(scope="module")
def panel():
    return fc.Panel(main_panel())


@pytest.fixture
def main(bench, panel):
    """The main job's time a forecast."""
    return bench.time("main", lambda: fc.evaluate(panel), SERIES * (LENGTH - 3), rounds=15)[1]


@pytest.mark.parametrize("name", CASES)
def test_cost_per_forecast(bench, panel, main, name):
    limit, twins, twin_scheme, options = CASES[name]
    models = [REGISTRY[family](**arguments) for family, arguments in twins]
    data = panel
    if twins is DEMAND:  # on unpredictable zeros, as such models meet them
        data = fc.Panel(main_panel().with_columns(y=np.random.default_rng(3).poisson(0.4, ROWS)))
    scheme = fc.InSample() if twin_scheme is None else fc.CV(**twin_scheme)
    result, time = bench.time("fastcv", lambda: fc.evaluate(data, scheme, models=models, **options))
    y = data.subset(data.keys.tail(1))["y"].to_list()
    rows, per = reference.forecasts(y, twins, twin_scheme), options.get("scale", fc.Scale()).per
    errors = reference.errors(y, rows, len(twins), twin_scheme is None, per=per)[-1]
    expected = reference.measures([r for r in errors if "by" not in options or r["h"] == scheme.h])
    found = {k: v for k, v in result.row(-1, named=True).items() if k in expected}
    assert found == pytest.approx({k: expected[k] for k in found}, rel=1e-7)
    scanned = twins[0] == ("ses", {})
    bench.within(
        name, "the main job", time / (ROWS if scanned else SERIES * len(rows)), main, limit
    )


@pytest.mark.parametrize("by", ["h", "cutoff"])
def test_pooled(bench, panel, by):
    jobs = lambda: fc.evaluate(panel, by=by), lambda: fc.evaluate(panel)
    result, time, main = bench.in_turn(*jobs, ROWS)
    errors = np.abs(np.diff(main_panel()["y"].to_numpy().reshape(SERIES, -1))[:, 2:])
    np.testing.assert_allclose(
        result.filter(model="naive")["mae"], errors.mean(axis=0 if by == "cutoff" else None)
    )
    bench.within(
        f"Pooled by `{by}`", "the main job", time, main, *((3, 2) if by == "cutoff" else ())
    )


def test_describe(bench):
    result, time, main = bench.in_turn(lambda: fc.describe(main_panel()), main_job, ROWS)
    values = main_panel()["y"].to_numpy().reshape(SERIES, -1)
    np.testing.assert_allclose(result.filter(model="mean")["sigma2"], values.var(axis=1, ddof=1))
    bench.within("`describe`, from the frame", "the main job", time, main, 5, 3)


def test_select(bench, panel, main):
    result, time = bench.time("fastcv", lambda: fc.select(panel), SERIES * (LENGTH - 3), rounds=15)
    np.testing.assert_allclose(
        result["error"], fc.evaluate(panel)["mae"].to_numpy().reshape(-1, 4).min(axis=1)
    )
    bench.within("`select`", "`evaluate`", time, main, 1.5)


def test_few_cutoffs(bench):
    peer, frame = pytest.importorskip("statsforecast"), main_panel().head(3000 * LENGTH)
    from statsforecast.models import HistoricAverage, Naive, RandomWalkWithDrift
    from utilsforecast import losses
    from utilsforecast.evaluation import evaluate

    def job():
        models = [HistoricAverage(), Naive(), RandomWalkWithDrift()]
        rows = peer.StatsForecast(models, "1d").cross_validation(28, frame, n_windows=3)
        return evaluate(rows.drop("cutoff"), [losses.mae, losses.rmse, losses.mape])

    result, time = bench.time("fastcv", lambda: fc.evaluate(main_panel(), fc.CV(28, last=3)), ROWS)
    theirs, their_time = bench.time("statsforecast", job, frame.height, 2)
    theirs = theirs.filter(metric="mae").sort("unique_id")["RWD"]
    np.testing.assert_allclose(result.filter(model="drift")["mae"][:3000], theirs, rtol=1e-3)
    bench.faster("`h=28, last=3`, frame to scores", "statsforecast", time, their_time, 50)


@pytest.mark.parametrize("scheme", [fc.CV(1), fc.CV(14, last=14)], ids=["h=1", "h=14"])
def test_score_and_compare(bench, scheme):
    from utilsforecast import losses
    from utilsforecast.evaluation import evaluate

    frame = main_panel()
    forecasts = fc.predict(frame, scheme, models=["trend", "ses:alpha=0.5"]).drop("h").rechunk()
    rows, names = forecasts.height, ["me", "mse", "rmse", "mae", "mape"]
    result, time = bench.time("score", lambda: fc.score(frame, forecasts, metrics=names), rows)
    measures = [losses.bias, losses.mse, losses.rmse, losses.mae, losses.mape]
    theirs, their_time = bench.time(
        "peer", lambda: evaluate(forecasts.drop("cutoff"), measures), rows, 3
    )
    expected = theirs.filter(metric="mae").sort("unique_id")["trend"]
    np.testing.assert_allclose(result.filter(model="trend")["mae"], expected)
    bench.faster(f"`score`, h={scheme.h}, frames to scores", "utilsforecast", time, their_time, 5)
    verdicts, compared = bench.time("compare", lambda: fc.compare(frame, forecasts), rows)
    np.testing.assert_allclose(verdicts.filter(pl.col("model") == "trend")["error"], expected)
    bench.within(f"`compare`, h={scheme.h}", "`score`", compared, time, 10)
