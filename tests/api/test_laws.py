"""The four laws, on seeded random panels, over every closed-form model and every scheme."""

from collections import defaultdict

import numpy as np
import polars as pl
import pytest
import reference
from polars.testing import assert_frame_equal
from support import assert_close, one

import fastcv as fc
from fastcv.engine import scheduling, traversal
from fastcv.models import REGISTRY
from fastcv.models.empirical import ranks

MODELS = [
    *((family, {}) for family in ("mean", "naive", "drift", "trend", "croston", "zero", "ses")),
    *(
        (family, {"period": period})
        for family in ("mean", "naive", "drift", "trend")
        for period in (2, 5)
    ),
    ("mean", {"window": 3}),
    ("mean", {"window": 2, "period": 3}),
    ("ses", {"alpha": 0.25}),
    ("croston", {"sba": True}),
    ("tsb", {"alpha_d": 0.25, "alpha_p": 0.5}),
]
MEAN, NAIVE, DRIFT, TREND = MODELS[:4]
SES, LOG_NAIVE = ("ses", {"alpha": 0.25}), ("boxcox", {"model": NAIVE})
MODELS += [
    *((family, {"period": period}) for family in ("naive2", "theta") for period in (1, 2, 3, 4)),
    ("adjusted", {"model": TREND, "period": 3}),
    ("adjusted", {"model": SES, "period": 2}),
    ("adjusted", {"model": LOG_NAIVE, "period": 2}),
    LOG_NAIVE,
    ("boxcox", {"model": NAIVE, "lam": 0.5, "bias_adjust": True}),
    ("boxcox", {"model": DRIFT, "lam": 0.5}),
    ("boxcox", {"model": ("naive2", {"period": 2}), "lam": -0.5}),
    ("average", {"models": [MEAN, ("drift", {"period": 2}), ("theta", {"period": 2})]}),
    ("average", {"models": [MEAN, NAIVE, TREND, SES], "median": True}),
    ("average", {"models": [LOG_NAIVE, MEAN, SES], "median": True}),
    ("best", {"models": [MEAN, NAIVE, DRIFT, TREND]}),
    ("best", {"models": [("naive", {"period": 5}), ("croston", {}), SES], "metric": "rmse"}),
    ("best", {"models": [LOG_NAIVE, ("average", {"models": [MEAN, TREND]})]}),
]
POINT = ["me", "mse", "rmse", "mae", "mpe", "mape", "mase", "rmsse", "smape", "wape", "acf1"]
SPREAD = ["coverage_80", "winkler_95", "msis_80", "pinball_10", "pinball_90", "crps"]
BY = [
    ["series"],
    ["series", "h"],
    ["series", "cutoff"],
    ["series", "cutoff", "h"],
    [],
    ["h"],
    ["cutoff"],
]


def built(twin):
    family, arguments = twin[0], dict(twin[1])
    held = [arguments.pop("model")] if "model" in arguments else arguments.pop("models", [])
    return REGISTRY[family](*map(built, held), **arguments)


def random_series(rng):
    length, kind = rng.choice([1, 2, 4, 7, 13, 22, 31]), rng.integers(6)
    season = np.resize(rng.permutation([-3, 4, 0, -1][: rng.integers(2, 5)]), length)
    y = rng.normal(size=length)
    sparse = np.abs(y) * (rng.random(length) < 0.5)
    y = [y + 20, y.cumsum(), y + 3 * np.arange(length), sparse, y + season + 20, y + season + 4][
        kind
    ]
    absent = rng.random(length) < rng.choice([0, 0, 0.15, 0.4])
    absent[[0, -1]] = False
    return [None if gone else float(v) for v, gone in zip(y, absent, strict=True)]


def random_scheme(rng):
    """The twin's arguments, and the same as a fastcv scheme."""
    kind, h = rng.integers(10), int(rng.choice([1, 1, 2, 6]))
    if kind == 0:
        return None, fc.InSample()
    if kind == 1:
        return {"h": h, "init": 1, "last": 1}, fc.Holdout(h)
    options = {"init": [1, 6], "gap": [1, 3], "window": [6, 7, 10], "total": [True]}
    options |= (
        {"cutoffs": [(2, 3, 9, 11, 19, 40)]} if kind == 2 else {"step": [2, 9], "last": [1, 4]}
    )
    drawn = {
        k: v[rng.integers(len(v))]
        for k, v in options.items()
        if rng.random() < 0.3 or k == "cutoffs"
    }
    return {"h": h, **drawn}, fc.CV(h, **drawn)


class Case:
    def __init__(self, seed):
        rng = self.rng = np.random.default_rng(seed)
        self.series = [random_series(rng) for _ in range(4)]
        self.twins = [
            MODELS[k]
            for k in dict.fromkeys([seed % len(MODELS), *rng.integers(len(MODELS), size=2)])
        ]
        self.models = list(map(built, self.twins))
        self.twin_scheme, self.scheme = random_scheme(rng)
        self.total = bool(self.twin_scheme and self.twin_scheme.get("total"))
        self.window = (self.twin_scheme or {}).get("window")
        self.metrics = POINT + SPREAD * (self.twin_scheme is not None)
        if any(model.has_intervals and not model.has_variance for model in self.models):
            self.metrics = [name for name in self.metrics if name != "crps"]  # the twin's is normal
        self.levels = [80, 95]
        self.scale = fc.Scale(int(rng.choice([1, 1, 4])), str(rng.choice(["series", "window"])))
        frames = [
            one(*y, ds=range(len(y))).with_columns(unique_id=k) for k, y in enumerate(self.series)
        ]
        self.data = pl.concat(frames)
        self.options = {"metrics": self.metrics, "scale": self.scale}


@pytest.fixture(params=range(160))
def case(request, monkeypatch):
    if request.param % 3 == 0:  # short series then cross several tiles, as long ones do
        monkeypatch.setattr(traversal, "TILE", 8)
    return Case(request.param)


def test_every_model_has_a_twin():
    assert {family for family, _ in MODELS} == set(REGISTRY) - {"ets", "arima"}


def test_law_4_forecasts_and_measures_equal_a_refit(case):
    rows = [reference.forecasts(y, case.twins, case.twin_scheme) for y in case.series]
    check_forecasts(case, [row for own in rows for row in own])
    in_sample = case.twin_scheme is None
    scale = {"lag": case.scale.lag, "per": case.scale.per, "window": case.window}
    errors = [
        reference.errors(y, own, len(case.twins), in_sample, **scale)
        for y, own in zip(case.series, rows, strict=True)
    ]
    for by in (BY[0], []) if in_sample else BY:
        check_measures(case, errors, by)


def test_law_4_empirical_intervals_equal_those_of_refits(case, monkeypatch):
    if case.rng.random() < 0.3:
        monkeypatch.setattr(ranks, "DEEPEST_SORTED", 0)
    rows = []
    for y in case.series:
        own = reference.forecasts(y, case.twins[:1], case.twin_scheme)
        rows += reference.with_empirical_intervals(y, case.twins[:1], case.twin_scheme, own)
    model = case.models[0]
    found = fc.predict(case.data, case.scheme, models=model, levels=[50, 80], intervals="empirical")
    assert found.height == len(rows)
    for name, p in (
        {"lo-50": 0.25, "hi-50": 0.75, "lo-80": 0.1, "hi-80": 0.9}.items() if rows else ()
    ):
        expected = [reference.quantile(row[3][0], p) for row in rows]
        assert_close(found[f"{model.name}-{name}"], expected, atol=1e-7)


def check_forecasts(case, rows):
    found = fc.predict(case.data, case.scheme, models=case.models, levels=case.levels)
    assert found["ds"].to_list() == [origin + step for origin, step, _, _ in rows]
    if not rows:
        return
    assert_close(found["y"], [None if row[2] is None else float(row[2]) for row in rows])
    for number, model in enumerate(case.models):
        made = [row[3][number] for row in rows]
        assert_close(found[model.name], [None if f is None else float(f) for f, _ in made])
        if case.twin_scheme:
            upper = [reference.quantile(one, 0.9) for one in made]
            assert_close(found[f"{model.name}-hi-80"], upper, atol=1e-7)


def check_measures(case, errors, by):
    found = fc.evaluate(case.data, case.scheme, models=case.models, by=by, **case.options)
    scored = [[any(r["e"] is not None for r in own) for own in models] for models in errors]
    scoring = [any(column) for column in zip(*scored, strict=True)]
    groups = defaultdict(list)
    for series, models in enumerate(errors):
        for model, own in zip(case.models, models, strict=True):
            for r in own if "series" in by or scored[series] == scoring else []:
                keys = {"series": series, "h": r["h"], "cutoff": r["origin"]}
                groups[(*(keys[k] for k in by), model.name)].append({**r, "series": series})
    checked = 0
    for result in found.iter_rows(named=True):
        own = groups[(*(result["unique_id" if k == "series" else k] for k in by), result["model"])]
        expected = reference.measures(own)
        assert (result["n"], result["n_zero"]) == (expected["n"], expected["n_zero"])
        assert (result["status"] == "ok") == (expected["n"] > 0)
        exact = any(
            r["e"] is not None and abs(r["e"]) < 1e-12 for r in own
        )  # rounding decides these
        names = [
            m for m in case.metrics if m != "acf1" and not (exact and m in ("smape", "coverage_80"))
        ]
        assert_close(
            [result[m] for m in names], [expected[m] for m in names], 1e-8, 1e-6 if exact else 1e-10
        )
        if "series" in by and not exact:
            alone = len({r["h"] for r in own}) == 1 or len({r["origin"] for r in own}) == 1
            assert_close(
                [result["acf1"]], [reference.acf1([r["e"] for r in own]) if alone else None]
            )
        checked += expected["n"]
    assert checked == sum(r["e"] is not None for own in groups.values() for r in own)


def test_law_1_scoring_the_forecasts_equals_evaluating(case):
    if case.total:
        case.scheme = fc.CV(case.scheme.h)
    if case.window:
        case.options["scale"] = fc.Scale()
    case.options["metrics"] = [m for m in POINT + SPREAD if m != "coverage_80"]
    if any(model.has_intervals and not model.has_variance for model in case.models):
        case.options["metrics"] = [*POINT, "winkler_95", "msis_80", "pinball_10", "pinball_90"]
    if not any(model.has_intervals for model in case.models):
        case.options["metrics"] = POINT
    counts = fc.evaluate(case.data, case.scheme, models=case.models)
    if counts["n"].sum() == 0:
        assert set(counts["status"]) == {"too_short"}
        return
    # The law leaves out a series that is too short for some of the models only.
    uneven = counts.filter(pl.col("n").n_unique().over("unique_id") > 1)
    case.data = case.data.join(uneven, on="unique_id", how="anti")
    longer = one(*case.rng.normal(20, 1, 70), ds=range(70)).with_columns(
        unique_id=pl.lit(9, pl.Int32)
    )
    case.data = pl.concat([case.data, longer])
    forecasts = fc.predict(case.data, case.scheme, models=case.models, levels=[80, 95])
    forecasts = forecasts.sample(fraction=1, shuffle=True, seed=0)
    for by in (BY[0], BY[case.rng.integers(len(BY))]):
        direct = fc.evaluate(case.data, case.scheme, models=case.models, by=by, **case.options)
        # A table does not say why a forecast is null.
        direct = direct.with_columns(pl.col("status").replace("fit_failed", "too_short"))
        assert_frame_equal(
            fc.score(case.data, forecasts, by=by, **case.options),
            direct,
            rel_tol=1e-9,
            abs_tol=1e-7,
        )


def test_law_2_no_later_value_changes_a_forecast(case):
    scheme = fc.CV(3, init=1, window=case.window)
    later = pl.when(pl.col("ds") > 9).then(pl.col("y") * -1e6).otherwise("y")
    before, after = (
        fc.predict(data, scheme, models=case.models, levels=[80])
        .filter(pl.col("cutoff") <= 9)
        .drop("y")
        for data in (case.data, case.data.with_columns(y=later))
    )
    assert_frame_equal(before, after, check_exact=True)


def test_law_3_nothing_else_changes_a_bit_of_a_series_result(case, monkeypatch):
    def run(data, **extra):
        panel = fc.Panel(data, freq=1)
        return fc.evaluate(panel, case.scheme, models=case.models, **case.options, **extra)

    whole = run(case.data)
    shuffled = case.data.sample(fraction=1, shuffle=True, seed=1).drop_nulls()
    alone = pl.concat(run(part) for part in case.data.partition_by("unique_id"))
    monkeypatch.setattr(scheduling, "SMALLEST_BLOCK", 1)
    monkeypatch.setattr(scheduling, "SET_UP", 0)
    for other in (run(shuffled), run(shuffled.to_arrow()), alone, run(case.data, threads=3)):
        assert_frame_equal(whole, other, check_exact=True)
