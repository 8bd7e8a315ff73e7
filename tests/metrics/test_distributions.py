"""The metrics of quantiles and samples, each held to a slow twin."""

from statistics import NormalDist

import numpy as np
import polars as pl
import pytest
from support import assert_close, one

import fastcv as fc
from fastcv.engine import traversal
from fastcv.metrics.samples import summarise

DECILES = [tenths / 10 for tenths in range(1, 10)]
HUB = [0.025, 0.1, 0.25, 0.5, 0.75, 0.9, 0.975]
Z = NormalDist().inv_cdf
OF_A_SET = ["mql", "wql", "sql", "wis", "dispersion", "overprediction", "underprediction"]


def loss(y, p, value):
    return 2 * max(p * (y - value), (p - 1) * (y - value))


def terms(y, scale, quantiles):
    """One forecast's share of each metric."""
    mean_loss = np.mean([loss(y, p, value) for p, value in quantiles.items()])
    ends = [(2 * p, quantiles[p], quantiles[round(1 - p, 9)]) for p in quantiles if p < 0.5]
    median, weight = quantiles[0.5], len(ends) + 0.5
    parts = {
        "dispersion": sum(miss * (high - low) / 2 for miss, low, high in ends),
        "overprediction": max(median - y, 0) / 2 + sum(max(low - y, 0) for _, low, _ in ends),
        "underprediction": max(y - median, 0) / 2 + sum(max(y - high, 0) for _, _, high in ends),
    }
    return {
        **{name: part / weight for name, part in parts.items()},
        "wis": sum(parts.values()) / weight,
        "mql": mean_loss,
        "sql": mean_loss / scale,
        "below_90": float(y <= quantiles[0.9]),
        "pinball_50": loss(y, 0.5, median),
        "volume": abs(y),
    }


def crps_of_samples(y, samples):
    samples = samples[~np.isnan(samples)]
    return abs(samples - y).mean() - abs(samples[:, None] - samples).mean() / 2


def quantile_at(z, quantiles):
    """Straight between the given ones on the scale of z, and on beyond them."""
    zs, values = np.array([Z(p) for p in quantiles]), np.array(list(quantiles.values()))
    slopes = np.diff(values) / np.diff(zs)
    beyond = slopes[0] * np.minimum(z - zs[0], 0) + slopes[-1] * np.maximum(z - zs[-1], 0)
    return np.interp(z, zs, values) + beyond


GRID = np.linspace(-8, 8, 32_001)
GRID_P, GRID_WEIGHT = (np.array([f(z) for z in GRID]) for f in (NormalDist().cdf, NormalDist().pdf))


def crps_of_quantiles(y, quantiles):
    over = y - quantile_at(GRID, quantiles)
    return 2 * np.average(np.maximum(GRID_P * over, (GRID_P - 1) * over), weights=GRID_WEIGHT)


def random_case(seed):
    """A gappy panel, and some of its rows with skewed samples. Shapes differ with the seed."""
    rng, (leads, step) = np.random.default_rng(seed), [(1, 1), (3, 1), (9, 11), (2, 3)][seed % 4]
    data = fc.demo_panel(4, 41).with_columns(y=rng.normal(1, 4, 164).round())
    rows = fc.predict(data, fc.CV(leads, step=step, init=5), models="naive")
    rows = rows.select("unique_id", "cutoff", "ds", "h", "y")
    if seed >= 4:
        rows = rows.sample(fraction=0.8, shuffle=True, seed=seed)
    return data, rows, rng.gamma(2, 2, (len(rows), 11)) - 3


def with_quantiles(rows, probabilities, values, name="m"):
    return rows.with_columns(
        pl.Series(f"{name}_q{p}", column) for p, column in zip(probabilities, values.T, strict=True)
    )


def assert_matches(found, rows, twins, by, metrics):
    keys = ["unique_id" if key == "series" else key for key in by]
    means = (
        rows.hstack(pl.DataFrame(twins)).group_by(keys or pl.lit(0)).agg(pl.col(*twins[0]).mean())
    )
    means = means.with_columns(wql=pl.col("mql") / pl.col("volume")).sort(keys or "mql")
    for metric in metrics:
        assert_close(found[metric], means[metric].replace(np.inf, None))


@pytest.mark.parametrize("by", [["series"], [], ["series", "h"], ["cutoff"]])
@pytest.mark.parametrize("kind", ["quantiles", "crossed", "samples"])
@pytest.mark.parametrize("seed", range(8))
def test_a_table_matches_the_twins(seed, kind, by, monkeypatch):
    monkeypatch.setattr(traversal, "TILE", 16)
    data, rows, samples = random_case(seed)
    probabilities, metrics = HUB, [*OF_A_SET, "below_90", "pinball_50"]
    if kind == "samples":
        samples[::5, 3] = np.nan
        table, probabilities = rows.with_columns(m=pl.Series(samples)), DECILES
        metrics.append("crps")
    values = np.nanquantile(samples, probabilities, axis=1).T
    if kind != "samples":
        values = samples[:, : len(HUB)] if kind == "crossed" else values
        table = with_quantiles(rows, HUB, values)
    twins = []
    for number, (id, cutoff, _, _, y) in enumerate(rows.iter_rows()):
        seen = data.filter(pl.col("ds") <= cutoff, unique_id=id)["y"]
        twin = terms(
            y, seen.diff().abs().mean(), dict(zip(probabilities, values[number], strict=True))
        )
        twins.append(twin | {"crps": crps_of_samples(y, samples[number])})
    found = fc.score(data, table, metrics=metrics, by=by, scale=fc.Scale(per="window"))
    assert_matches(found, rows, twins, by, metrics)


@pytest.mark.parametrize("by", [["series"], ["h"]])
def test_built_in_models_give_deciles(by):
    data, scheme = fc.demo_panel(3, 30), fc.CV(3, init=6)
    rows = fc.predict(data, scheme, models="drift", levels=[80])
    twins = []
    for row in rows.iter_rows(named=True):
        deviation = (row["drift-hi-80"] - row["drift"]) / Z(0.9)
        scale = data.filter(unique_id=row["unique_id"])["y"][:-1].diff().abs().mean()
        twins.append(terms(row["y"], scale, {p: row["drift"] + Z(p) * deviation for p in DECILES}))
    metrics = [*OF_A_SET, "below_90", "pinball_50"]
    found = fc.evaluate(data, scheme, models="drift", metrics=metrics, by=by)
    assert_matches(found, rows, twins, by, metrics)


def test_crps_and_pinball_between_quantiles_whatever_other_models_have():
    data, rows, samples = random_case(3)
    values = np.quantile(samples.clip(0), HUB, axis=1).T  # with flat stretches
    table = with_quantiles(rows, HUB, values)
    both = with_quantiles(table, DECILES, np.quantile(samples, DECILES, axis=1).T, "other")
    cases = [
        (y, dict(zip(HUB, own, strict=True))) for y, own in zip(rows["y"], values, strict=True)
    ]
    expected = [np.mean([crps_of_quantiles(*case) for case in cases])] + [
        np.mean([loss(y, p, quantile_at(Z(p), own)) for y, own in cases]) for p in (0.6, 0.99)
    ]
    metrics = ["crps", "pinball_60", "pinball_99"]
    for source in (table, both):
        found = fc.score(data, source, metrics=metrics, by=[]).select(metrics).row(0)
        assert_close(found, expected, rtol=1e-6)


@pytest.mark.parametrize("levels", [[80], [80, 95]])
def test_normal_bounds_score_as_their_distribution(levels):
    data, scheme, metrics = fc.demo_panel(3, 30), fc.CV(2, init=6), ["crps", "pinball_70"]
    ours = fc.score(data, fc.predict(data, scheme, levels=levels), metrics=metrics)
    theirs = fc.evaluate(data, scheme, metrics=metrics)
    for metric in metrics:
        assert_close(ours[metric], theirs[metric])


def test_the_true_distribution_has_the_least_crps():
    y = np.random.default_rng(0).lognormal(0, 1, 4000)
    table = pl.DataFrame({"ds": range(2, 4001), "true": np.exp(0.5), "wrong": 1.0})
    for level in (80, 95):
        z = Z(0.5 + level / 200)
        table = table.with_columns(
            **{f"true-lo-{level}": np.exp(-z), f"true-hi-{level}": np.exp(z), "true-median": 1.0},
            **{f"wrong-lo-{level}": 1 - 1.5 * z, f"wrong-hi-{level}": 1 + 1.5 * z},
        )
        if level == 80:
            with pytest.raises(fc.FastcvError, match=r"true are not symmetric.*5 quantiles"):
                fc.score(one(*y), table, h=1, metrics="crps")
    true, wrong = fc.score(one(*y), table, h=1, metrics="crps")["crps"]
    cdf, z = np.vectorize(NormalDist().cdf), np.log(y[1:])
    exact = y[1:] * (2 * cdf(z) - 1) - 2 * np.exp(0.5) * (cdf(z - 1) + cdf(0.5**0.5) - 1)
    assert true == pytest.approx(exact.mean(), rel=0.02)  # five quantiles only outline it
    assert true < wrong


def test_models_and_benchmarks_are_compared_on_the_quantiles_that_they_share():
    data, scheme = fc.demo_panel(3, 40), fc.CV(2, init=9)
    drift = fc.predict(data, scheme, models=fc.Drift(name="a"), levels=[50, 95])
    naive = fc.predict(data, scheme, models=fc.Naive(name="b"), levels=[50, 80])
    table = drift.hstack(naive.select(pl.col("^b.*$")))
    alone = fc.score(data, fc.predict(data, scheme, models="naive", levels=[50]), metrics="wql")
    with pytest.warns(fc.FastcvWarning, match="wql is of the quantiles 0.25, 0.5, 0.75 only"):
        found = fc.compare(data, table, metric="wql", models="naive").filter(model="b")
    assert_close(found["error"], alone["wql"])
    assert_close(found["benchmark_error"], alone["wql"])
    board = fc.leaderboard(data, table, metric="wis", models="naive")
    assert_close(*(board.filter(model=name)["wis"] for name in ("b", "naive")))


def test_quantiles_that_are_missing_are_counted():
    table = pl.DataFrame(
        {"ds": [2, 3, 4], "0.1": [0, None, -np.inf], "0.5": 1, "0.9": 2.0}, strict=False
    )
    with pytest.warns(fc.FastcvWarning, match="2 forecasts of forecast left out of metrics"):
        assert fc.score(one(1, 1, 5, 5), table, h=1, metrics="mql")["mql"].item() == pytest.approx(
            0.4 / 3
        )


@pytest.mark.parametrize(
    ("columns", "metric", "message"),
    [
        (["m"], "wql", "lack, for wql"),
        (["m"], "crps", "Add samples"),
        (["m", "m_lower", "m_upper"], "coverage_80", "level="),
        (["0.1", "0.5", "0.9"], "coverage_95", "-lo-95"),
        (["0.5", "0.9"], "wis", "no central interval"),
        (["0.5", "0.9"], "crps", "5 quantiles"),
        (["a", "a_q0.9", "b", "b_q0.8"], "mql", "no quantile but the median in common"),
        (["0.5", "0.9"], "pinball_0.9", "Write pinball_90"),
    ],
)
def test_what_a_table_cannot_give_is_refused(columns, metric, message):
    with pytest.raises(fc.FastcvError, match=message):
        fc.score(
            one(1, 2), pl.DataFrame({"ds": [2]} | dict.fromkeys(columns, 1)), h=1, metrics=metric
        )


@pytest.mark.parametrize("count", [*range(1, 19), 31, 33, 100, 257])
def test_any_number_of_samples_is_sorted(count):
    rng = np.random.default_rng(count)
    samples, actual = rng.normal(size=(count, 70)).round(1), rng.normal(size=70)
    ranks = np.linspace(0, 1, count)
    found = summarise(list(samples), None, list(ranks), actual)
    assert_close(np.ravel(found.quantiles), np.sort(samples, axis=0).ravel())
    assert_close(found.crps, list(map(crps_of_samples, actual, samples.T)))
    assert_close(found.mean, samples.mean(axis=0))


def test_bias_is_the_excess_of_the_totals():
    data, rows, samples = random_case(1)
    found = fc.score(data, rows.with_columns(m=samples[:, 0]), metrics="bias", by=[])["bias"]
    assert_close(found, [100 * (samples[:, 0].sum() - rows["y"].sum()) / rows["y"].abs().sum()])


def test_empirical_intervals_score_as_a_table_of_their_deciles():
    data, scheme = fc.demo_panel(2, 80), fc.CV(2, last=8)
    options = {"models": "naive", "intervals": "empirical"}
    exact, near = ["dispersion", "pinball_70", "below_90", "coverage_80"], ["wql", "sql", "crps"]
    ours = fc.evaluate(data, scheme, metrics=exact + near, **options)
    table = fc.predict(data, scheme, levels=[1, 20, 40, 60, 80], **options)
    # No level gives the median itself, but the narrowest interval holds it.
    narrowest = ["naive-lo-1", "naive-hi-1"]
    table = table.with_columns(pl.mean_horizontal(narrowest).alias("naive-median")).drop(narrowest)
    theirs = fc.score(data, table, metrics=exact + near)
    for metric in exact + near:
        assert_close(ours[metric], theirs[metric], rtol=1e-9 if metric in exact else 2e-3)
