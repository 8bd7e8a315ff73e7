"""Time, segments, sums, weights and dates."""

from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest
from reporting.pages import contest, headline, measured, rows, texts, top
from scipy.signal import lfilter
from support import many

import fastcv as fc
from fastcv.cli import main
from fastcv.plot.formatting import percent
from fastcv.reporting.recent import bias_has_moved, recent_count

pytest.importorskip("matplotlib")


def demand(rng, periods, series=30, level=50, shock=0.0, lasting=0.0, season=0.0):
    """Counts as [series, period], and their true means. All series share the shocks."""
    wave = 1 + season * np.sin(2 * np.pi * (np.arange(periods) + rng.integers(52)) / 52)
    mean = level * rng.lognormal(0, 1, (series, 1)) * wave
    shared = lfilter([np.sqrt(1 - lasting**2)], [1, -lasting], rng.normal(size=periods + 50))[50:]
    return rng.poisson(mean * np.exp(shock * shared - shock**2 / 2)), mean


def share_of_alerts(bias, series_to_the_end=None, **kind):
    rng, alerts = np.random.default_rng(0), 0
    for _ in range(200):
        sales, mean = demand(rng, **kind)
        present = np.ones(sales.shape)
        present[series_to_the_end or len(sales) :, -4:] = 0
        actual, forecast, n = ((present * values).sum(axis=0) for values in (sales, mean, 1))
        forecast[-4:] *= 1 + bias
        parts = (slice(-4), slice(-4, None))
        if all(actual[part].any() for part in parts):
            earlier, recent = (100 * (forecast[p].sum() / actual[p].sum() - 1) for p in parts)
            own = 100 * (forecast / np.where(actual > 0, actual, np.nan) - 1)
            periods = pl.DataFrame({"n": n, "bias": own, "me": actual - forecast}).fill_nan(None)
            alerts += bias_has_moved(periods, 4, earlier, recent)
    return alerts / 200


@pytest.mark.parametrize("periods", [8, 13, 52])
@pytest.mark.parametrize(
    "kind",
    [
        {},
        {"shock": 0.1},
        {"shock": 0.05, "lasting": 0.7, "season": 0.5},
        {"shock": 0.1, "lasting": 0.8},
        {"level": 0.2, "season": 0.8},
        {"level": 0.3, "series": 1},
        {"level": 5, "series": 100, "series_to_the_end": 5},
    ],
)
def test_unbiased_forecasts_seldom_raise_an_alert(periods, kind):
    assert share_of_alerts(0, periods=periods, **kind) <= 0.04


@pytest.mark.parametrize("bias", [0.25, -0.25])
@pytest.mark.parametrize(
    ("kind", "least"),
    [
        ({"periods": 13}, 0.95),
        ({"periods": 26, "shock": 0.05, "season": 0.5}, 0.95),
        ({"periods": 52, "shock": 0.05, "lasting": 0.7, "season": 0.5}, 0.85),
        ({"periods": 52, "shock": 0.1}, 0.85),
    ],
)
def test_a_recent_bias_of_a_quarter_raises_one(bias, kind, least):
    assert share_of_alerts(bias, **kind) >= least


@pytest.mark.parametrize(
    ("step", "periods", "count"),
    [("1d", 90, 28), ("1w", 52, 4), ("1mo", 24, 3), ("1d", 20, 10), ("1w", 3, 1)],
)
def test_recent_is_four_weeks(step, periods, count):
    times = pl.date_range(date(2020, 1, 1), date(2030, 1, 1), step, eager=True).head(periods)
    assert recent_count(times) == count


def weekly(bias):
    """Sales, and a log in which "final" is "stat" with a bias in the last four weeks."""
    actual, mean = demand(np.random.default_rng(1), 60, series=12, shock=0.03, season=0.4)
    data = many(**{f"s{number:02}": own for number, own in enumerate(actual)})
    late = pl.col("ds") > 56
    log = data.with_columns(stat=mean.ravel()).with_columns(
        final=pl.col("stat") * (1 + bias * late)
    )
    week = pl.lit(date(2024, 1, 1)) + pl.duration(weeks="ds")
    return data.with_columns(ds=week), log.filter(pl.col("ds") > 20).with_columns(ds=week)


def test_a_recent_bias_is_in_the_first_screen_even_if_it_costs_the_lead(tmp_path):
    data, log = weekly(0.25)
    page = fc.report(data, log, h=1, models="naive")
    late = pl.col("ds") > log["ds"].max() - timedelta(weeks=4)
    recent, earlier = (
        part["final"].sum() / part["y"].sum() - 1 for part in (log.filter(late), log.filter(~late))
    )
    assert headline(page).startswith("stat") and 0.2 < recent < 0.3
    assert (
        f"final was {percent(recent)} too high in the last 4 weeks (3 Feb 2025 to 24 Feb 2025). "
        f"Its earlier bias was {percent(earlier, signed=True)}."
    ) in top(page)
    assert page.count('class="alert"') == 1
    ends = measured(page, 'page.querySelector("header").getBoundingClientRect().bottom', tmp_path)
    assert max(ends) < 800


def test_recent_periods_are_set_against_earlier_ones():
    data, log = weekly(0)
    page = fc.report(data, log.drop("final"), h=1, models="naive")
    last = log.filter(pl.col("ds") >= date(2025, 2, 3))
    error, volume = last["stat"] - last["y"], last["y"].sum()
    wape, bias = percent(error.abs().sum() / volume), percent(error.sum() / volume, signed=True)
    assert f"Last 4|3 Feb 2025 to 24 Feb 2025|{wape}|{bias}" in rows(page)
    assert f"{bias} in the last 4 weeks" in top(page) and 'class="alert"' not in page
    assert "for 27 May 2024 to 24 Feb 2025, 1 week ahead" in top(page)


def shop():
    data, log = contest(*[1] * 6, *[-8] * 6)
    products = pl.DataFrame(
        {
            "unique_id": sorted(f"s{number}" for number in range(12)),
            "category": ["tea"] * 6 + ["rye"] * 5 + [None],
            "price": [3.0] * 6 + [1.0] * 6,
        }
    )
    return data, log, products


def segments(page):
    return [heading for heading in texts(page, "h2") if heading.startswith("By ")]


def test_attributes_with_a_handful_of_values_are_segments():
    data, log, products = shop()
    panel = fc.Panel(data, attributes=products)
    page = fc.report(panel, log, models="naive")
    assert segments(page) == ["By category"]
    found = {row.split("|")[0]: row.split("|") for row in rows(page)}
    assert [(found[name][1], found[name][4]) for name in ("tea", "rye", "(none)")] == [
        ("6", "beats"), ("5", "loses"), ("1", "loses"),
    ]  # fmt: skip
    assert "1 series without category, in a null group" in texts(page, "li")
    assert segments(fc.report(panel, log, models="naive", by=[])) == []


@pytest.mark.parametrize("memory", [None, "20KB"])
def test_without_attributes_the_classes_of_demand_are(memory, tmp_path):
    counts = np.random.default_rng(0).poisson(np.geomspace(0.2, 40, 30)[:, None], (30, 40))
    data = many(**{f"s{number}": own for number, own in enumerate(counts)})
    data.write_parquet(tmp_path / "data.parquet")
    panel = fc.Panel(tmp_path / "data.parquet", memory=memory)
    page = fc.report(panel, models=["mean", "naive"])
    assert panel.in_memory == (memory is None) and not panel.attribute_types
    assert segments(page) == ["By pattern", "By abc"]
    for column in fc.profile(data).select("pattern", "abc"):
        sizes = {f"{name}|{count}" for name, count in column.value_counts().rows()}
        assert sizes < {"|".join(row.split("|")[:2]) for row in rows(page)}


@pytest.mark.parametrize(
    ("options", "flags", "said"),
    [
        ({"sum_by": "category"}, "--sum-by category", "The series are added up by category."),
        ({"sum_by": []}, "--sum-by panel", "The series are added up to one total."),
        ({"weigh_by": "price"}, "--weigh-by price", "Each series is weighted by price."),
        ({"since": 8, "until": 14}, "--since 8 --until 14", "for period 8 to period 14"),
    ],
)
def test_the_page_follows_sums_weights_and_dates(options, flags, said, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    data, log, products = shop()
    for name, frame in {"data": data, "log": log, "products": products}.items():
        frame.write_csv(f"{name}.csv")
    command = "report data.csv --forecasts log.csv --attributes products.csv --model naive"
    assert main([*command.split(), *flags.split(), "-o", "r.html"]) == 0
    page = (tmp_path / "r.html").read_text("utf-8")
    panel = fc.Panel(data, attributes=products)
    skill = fc.compare(panel, log, by=[], models="naive", **options)["skill"].item()
    assert said in top(page) and f"Skill {percent(skill, signed=True)}" in top(page)
    assert "The latest forecasts" in page


def test_time_is_no_segment():
    with pytest.raises(fc.FastcvError, match="shows leads and time anyway"):
        fc.report(*contest(1), by="h")
