"""Tables that need a `Forecasts`, and those with quantiles or samples."""

from statistics import NormalDist

import numpy as np
import polars as pl
import pytest
from reporting.pages import headline, rows, texts, top
from support import many

import fastcv as fc
from fastcv.plot.formatting import percent

pytest.importorskip("matplotlib")

DATA = many(**dict(zip("abcdef", np.random.default_rng(0).normal(50, 1, (6, 40)), strict=True)))
TARGETS = DATA.filter(pl.col("ds") > 20)
ACTUAL = TARGETS["y"].to_numpy()


def table(**columns):
    return TARGETS.select("unique_id", "ds", cutoff=pl.col("ds") - 1, **columns)


def test_the_page_shows_how_each_column_was_read():
    export = table(plan=50.0, price=pl.lit("low")).rename({"ds": "week", "cutoff": "seen"})
    log = fc.Forecasts(export, time="week", cutoff="seen")
    listed = rows(fc.report(DATA, log, models="naive"))
    assert {"week|time of the target", "plan|point forecast of plan"} < set(listed)
    assert listed[-1] == "price|set aside: not numbers"


def test_bounds_are_set_against_what_they_held():
    bounds = {"mine-lo-80": 49.5, "mine-hi-80": 50.5}
    listed = rows(fc.report(DATA, table(mine=50.0, **bounds), models="naive"))
    assert {
        f"Inside the 80% range|80%|{percent(np.mean(abs(ACTUAL - 50) <= 0.5))}",
        f"At or under the 10% quantile|10%|{percent(np.mean(ACTUAL <= 49.5))}",
        f"At or under the 90% quantile|90%|{percent(np.mean(ACTUAL <= 50.5))}",
    } == {row for row in listed if row.startswith(("Inside", "At or"))}


def test_quantiles_are_judged_by_wql_and_drawn():
    deciles = {f"mine_q0.{k}": NormalDist(50).inv_cdf(k / 10) for k in range(1, 10)}
    other = {"rough": 50.0, "rough-lo-50": 49.0, "rough-hi-50": 55.0}
    log = table(**deciles)
    page = fc.report(DATA, log, metric="wql")
    skill = fc.compare(DATA, log, metric="wql", by=[])["skill"].item()
    assert "Its error (WQL)" in top(page) and f"Skill {percent(skill, signed=True)}" in top(page)
    assert "Calibration" in texts(page, "h3")
    held = f"Inside the 80% range|80%|{percent(np.mean(abs(ACTUAL - 50) <= 1.2816))}"
    assert held in rows(page)
    assert held in rows(fc.report(DATA, table(**deciles, **other), focus="mine", models="naive"))


def test_samples_are_one_model_with_bands():
    draws = np.linspace(48, 52, 21)
    log = fc.Forecasts(table(samples=pl.lit(draws.tolist())), name="mine")
    page = fc.report(DATA, log, models="naive", metric="wql")
    assert headline(page) == "mine beats every benchmark."
    assert f"Inside the 80% range|80%|{percent(np.mean(abs(ACTUAL - 50) <= 1.6))}" in rows(page)
    (chart,) = fc.plot.forecast(DATA, log, series="a").axes
    ends = [band.get_paths()[0].vertices[:, 1] for band in chart.collections]
    assert np.allclose([(end.min(), end.max()) for end in ends], [(48.4, 51.6), (48.1, 51.9)])


def test_of_many_quantiles_a_few_bands_are_drawn():
    log = table(**{f"mine_q{k / 20:g}": 49 + k / 10 for k in range(1, 20)})
    (legend,) = fc.plot.forecast(DATA, log, series="a").legends
    assert [text.get_text() for text in legend.get_texts()][2:] == ["30%", "60%", "90%"]
