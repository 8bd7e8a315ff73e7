"""Rows in date order, which are arranged a few series at a time."""

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import fastcv as fc
from fastcv import runtime
from fastcv.columns import runs
from fastcv.panel import extents, rounds


@pytest.mark.parametrize("gaps", ["missing", "zero"])
@pytest.mark.parametrize("id_type", [pl.String, pl.Int16, pl.Int64])
@pytest.mark.parametrize("kept", [1.0, 0.7])
def test_date_order_gives_the_panel_of_sorted_rows(monkeypatch, kept, id_type, gaps):
    rng = np.random.default_rng(0)
    series, day = np.divmod(np.arange(700 * 30), 30)
    rows = pl.DataFrame({"unique_id": series, "ds": 7 * day, "y": rng.normal(size=len(day))})
    rows = rows.filter(rng.random(len(day)) < kept).cast({"unique_id": id_type})
    rows = pl.concat([rows, rows.sample(50, seed=1).with_columns(y=1.0)])
    options = {"gaps": gaps, "duplicates": "last", "threads": 3}
    expected = fc.Panel(rows.sort("unique_id", maintain_order=True), **options).to_frame()

    used, lay_out = [], rounds.lay_out_rounds
    monkeypatch.setattr(rounds, "lay_out_rounds", lambda *given: used.append(lay_out(*given)))
    monkeypatch.setattr(extents, "SHORTEST_ROUND", 100)
    monkeypatch.setattr(runtime, "SLICE_ROWS", 4000)
    monkeypatch.setattr(runs, "_ALWAYS_RUNS", 10)
    by_date = rows.sort("ds", "unique_id", maintain_order=True)
    assert_frame_equal(fc.Panel(by_date, **options).to_frame(), expected, check_exact=True)
    assert used
