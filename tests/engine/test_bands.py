"""Logs whose cutoffs have few leads in common."""

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from support import assert_close, many

import fastcv as fc
from fastcv.engine import bands

RNG = np.random.default_rng(0)
DATA = many(
    **{name: RNG.normal(20, 4, 300) + 9 * (np.arange(300) % 5 == 0) for name in "abc"}
).filter(RNG.random(900) > 0.03)


def log_of(name, pairs):
    cutoff, target = np.array(pairs).T
    mine = RNG.normal(21, 2, len(cutoff))
    columns = {"mine": mine, "mine-lo-80": mine - 3, "mine-hi-80": mine + 3}
    return pl.DataFrame({"unique_id": name, "cutoff": cutoff, "ds": target, **columns})


LOG = pl.concat(
    [
        log_of("a", [(c, t) for c in range(3, 280) if c % 90 < 60 for t in (c + 1, 290, 297)]),
        log_of("b", [(c, c + h) for c in range(200, 280) for h in (1, 2)]),  # which needs no bands
        log_of("c", [(c, (c // 100 + 1) * 100 - 2) for c in range(100, 297) if c % 100 < 98]),
    ]
).sample(fraction=1, shuffle=True, seed=1)
PANEL = fc.Panel(DATA, period=5)
CALLS = [
    lambda: fc.score(PANEL, LOG, metrics=["mae", "mase", "acf1", "winkler_80"]),
    lambda: fc.score(PANEL, LOG, by=["series", "h"], scale=fc.Scale(per="window")),
    lambda: fc.score(PANEL, LOG, by="cutoff", metrics="owa", until=295),
    lambda: fc.score(PANEL, LOG.select(pl.exclude("^mine-.*$")), sum_by=[]),
    lambda: fc.compare(PANEL, LOG),
    lambda: fc.compare(PANEL, LOG, metric="pinball_90", models=["trend", "theta:period=5"]),
    lambda: fc.leaderboard(PANEL, LOG, models=["drift", fc.Average("mean", "ses")]),
]


@pytest.mark.parametrize("call", CALLS)
def test_bands_change_nothing(monkeypatch, call):
    monkeypatch.setattr(bands, "SPAN", 1 << 20)
    expected, made, new_bands = call(), [], bands.Bands
    monkeypatch.setattr(bands, "SPAN", 8)
    monkeypatch.setattr(bands, "Bands", lambda **fields: made.append(1) or new_bands(**fields))
    assert_frame_equal(call(), expected, rel_tol=1e-9)
    assert made


def test_every_cutoff_may_forecast_one_date():
    """Every lead from every cutoff would take 80 GB."""
    y = np.random.default_rng(1).normal(size=100_001).cumsum()
    log = pl.DataFrame({"cutoff": np.arange(100_000), "ds": 100_000, "mine": 0.0})
    found = fc.compare(y, log, baseline="naive")
    assert_close(found["error"], [abs(y[-1])])
    assert_close(found["benchmark_error"], [np.abs(y[:-1] - y[-1]).mean()])
