"""The one loop for the four default models gives the bits of their own kernels."""

import numpy as np
import pytest
from polars.testing import assert_frame_equal
from support import many

import fastcv as fc
from fastcv.engine import traversal
from fastcv.models import sweep

FOUR = ["trend", "naive:name=last", "drift", "mean"]
CALLS = [
    lambda data: fc.evaluate(data),
    lambda data: fc.evaluate(data, fc.CV(init=1, gap=2), metrics=["mape", "smape", "acf1"]),
    lambda data: fc.evaluate(data, fc.CV(last=3), by="cutoff", scale=fc.Scale(per="window")),
    lambda data: fc.evaluate(data, models=["ses", *FOUR, "croston", fc.Best("trend", "drift")]),
    lambda data: fc.evaluate(data, models=[*FOUR, "naive:period=9", "trend:name=again"], by=[]),
    lambda data: fc.predict(data, fc.CV(), models=FOUR),
    lambda data: fc.predict(data, fc.Future(1), winners=fc.select(data)),
]


def mixed_panel(rng):
    """Any lengths, some over a tile; with zeros, gaps and infinities in a few series."""
    series = {}
    for number in range(120):
        values = rng.normal(50, 30, rng.integers(1, 41)).round(1)
        if odd := rng.choice([0, 0, 0, 0, 1, 1, 2, 3]):
            values[rng.integers(len(values))] = [0.0, np.nan, np.inf][odd - 1]
        series[f"s{number:03}"] = values
    return fc.Panel(many(**series))


@pytest.mark.parametrize("call", CALLS)
def test_sweeping_changes_nothing(monkeypatch, call):
    monkeypatch.setattr(traversal, "TILE", 32)
    panel, made, new_sweep = mixed_panel(np.random.default_rng(0)), [], sweep.new_sweep
    expected = call(panel)

    def noted(*arguments):
        made.append(new_sweep(*arguments))
        return made[-1]

    monkeypatch.setattr(sweep, "SMALLEST", 0)
    monkeypatch.setattr(sweep, "new_sweep", noted)
    assert_frame_equal(call(panel), expected, check_exact=True)
    assert made and all(kernel is not None for kernel, _ in made)
