"""Grouping rows by their ids, against Python's own sorting."""

import numpy as np
import polars as pl
import pyarrow as pa
import pytest

from fastcv import runtime
from fastcv.columns.grouping import Grouping, group_rows
from fastcv.columns.stretches import bounds_of, edges_of, ranges
from fastcv.runtime import Runtime

FORMS = {
    "views": pl.Series,
    "chunks": lambda ids: pl.concat(map(pl.Series, (ids[:1], ids[1:70], ids[70:])), rechunk=False),
    "offsets": lambda ids: pa.chunked_array([ids[:9], ids[9:]], pa.string()),
    "long offsets": lambda ids: pa.chunked_array([["x", *ids]], pa.large_string()).slice(1),
    "dictionary": lambda ids: pa.chunked_array([ids[:9], ids[9:]]).dictionary_encode(),
}


@pytest.fixture(params=["runs", "hashing"])
def order(request, monkeypatch):
    """Puts keys in an order that takes one way of grouping, on several threads."""
    monkeypatch.setattr(runtime, "SLICE_ROWS", 100)
    if request.param == "hashing":
        monkeypatch.setattr("fastcv.columns.runs._ALWAYS_RUNS", 3)

    def order(keys):
        rng = np.random.default_rng(0)
        repeats = np.repeat(rng.permutation(len(keys)), rng.integers(1, 40, len(keys)))
        return [keys[k] for k in (repeats if request.param == "runs" else rng.permutation(repeats))]

    order.has_runs = request.param == "runs"
    return order


def assert_groups(ids, rows, order):
    grouping = group_rows(ids, len(rows), Runtime(3))
    keys = grouping.keys.rows()
    assert (grouping.bounds is not None) == order.has_runs
    assert sorted(keys) == sorted(set(rows))
    assert [keys[series] for series in grouping.of_rows()] == rows
    return keys


@pytest.mark.parametrize("form", FORMS)
def test_texts_of_every_length_that_differ_in_any_one_byte(form, order):
    texts = ["a" * size for size in range(42)]
    texts += [text[:at] + "b" + text[at + 1 :] for text in texts for at in range(len(text))]
    ids = order(texts)
    keys = assert_groups({"id": FORMS[form](ids)}, [(id,) for id in ids], order)
    assert keys == sorted(keys)


@pytest.mark.parametrize("dtype", [pl.Int8, pl.Int16, pl.Int32, pl.Int64, pl.Float64])
def test_numbers_of_every_width(dtype, order):
    ids = order(list(range(-100, 100)))
    keys = assert_groups({"id": pl.Series(ids, dtype=dtype)}, [(id,) for id in ids], order)
    assert keys == sorted(keys)


def test_several_columns_with_more_keys_than_a_first_table_holds(order):
    rows = order([(store, f"sku {sku}") for store in range(70) for sku in range(70)])
    frame = pl.DataFrame(rows, ["store", "sku"], orient="row")
    assert assert_groups(frame.to_dict(), rows, order) == sorted(set(rows))


@pytest.mark.parametrize("in_runs", [True, False])
@pytest.mark.parametrize("seed", range(5))
def test_gathering_is_a_stable_sort_that_leaves_out_negative_series(in_runs, seed):
    rng = np.random.default_rng(seed)
    bounds = bounds_of(rng.integers(1, 5, 50)) if in_runs else None
    grouping = Grouping(pl.DataFrame({"id": range(8)}), rng.integers(0, 8, 50, np.int32), bounds)
    numbers = rng.permutation([-1, -1, 0, 1, 2, 4, 5, 6])
    series = numbers[grouping.of_rows()]
    expected = [np.flatnonzero(series == number).tolist() for number in range(7)]
    found, rows = grouping.gathered(numbers, 7)
    assert [piece.tolist() for piece in np.split(rows, found[1:-1])] == expected
    assert list(map(grouping.series_of, range(len(series)))) == grouping.of_rows().tolist()


def test_ranges_and_edges():
    assert ranges(np.array([5, 0, 2]), np.array([2, 0, 3])).tolist() == [5, 6, 2, 3, 4]
    assert edges_of(np.array([2, 2, 9, 1, 3, 1]), 4) == [0, 2, 3, 5, 6]
