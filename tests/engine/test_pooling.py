"""Sums merge to the same whole however they are cut, and pooled models have the same series."""

import numpy as np
import polars as pl
import pytest

from fastcv.engine.pooling import SERIES, comparable
from fastcv.engine.sums import Sums, merge


@pytest.mark.parametrize("pieces", [1, 3, 100])
def test_merging_equals_one_group_by(pieces):
    rng = np.random.default_rng(pieces)
    keys = pl.DataFrame({"store": rng.choice(list("abc"), 500), "h": rng.integers(4, size=500)})
    rows = Sums(keys, {"x": rng.integers(100, size=(500, 2))})
    parts = ({"only": rows.rows(cut)} for cut in np.array_split(np.arange(500), pieces))
    (merged,) = merge(parts).values()
    expected = keys.with_columns(x=rows["x"][:, 1]).group_by("store", "h").sum().sort("store", "h")
    assert merged.keys.with_columns(x=merged["x"][:, 1]).rows() == expected.rows()


def test_without_keys_there_is_one_group():
    part = Sums(pl.DataFrame(), {"x": np.array([[1.0, 2.0]])})
    assert merge([{0: part}, {0: part}, {1: part}])[0]["x"].tolist() == [[2.0, 4.0]]


def test_a_group_keeps_the_series_that_all_its_scoring_models_scored():
    def sums(series, errors):
        totals = {SERIES: np.array(series, float), "x": np.array(errors, float)}
        return Sums(pl.DataFrame({"store": ["a", "b"]}), totals)

    both = sums([[1, 1], [0, 0]], [[1, 2], [0, 0]])
    first_only = sums([[1, 0], [2, 0]], [[50, 0], [7, 0]])
    found = comparable({(True, True): both, (True, False): first_only}, ["store"])
    # In store b the second model scored nothing, so it holds no series back.
    assert found["x"].tolist() == [[1, 2], [7, 0]]
    assert found[SERIES].tolist() == [[1, 1], [2, 0]]
