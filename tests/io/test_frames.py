"""Arrow's many ways to hold one column."""

import polars as pl
import pyarrow as pa
import pytest
from budgets import SALES
from polars.testing import assert_frame_equal

import fastcv as fc


def with_ids(ids):
    return pa.table({"unique_id": ids, "ds": range(len(ids)), "y": range(len(ids))})


def ids_of(source):
    return fc.Panel(source).to_frame().sort("ds")["unique_id"].cast(pl.String).to_list()


@pytest.mark.parametrize("dtype", [pl.String, pl.Categorical])
@pytest.mark.parametrize("order", ["ds", "unique_id"])
def test_a_polars_frame_through_arrow(dtype, order):
    rows = SALES.sort(order).cast({"unique_id": dtype})
    assert_frame_equal(fc.evaluate(pa.table(rows)), fc.evaluate(rows))


@pytest.mark.parametrize("entries", [pa.string(), pa.string_view(), pa.int64()])
def test_dictionaries_that_outgrow_their_indices(entries):
    def chunk(first):
        names = [n if entries == pa.int64() else str(n) for n in range(first, first + 100)]
        indices = pa.array(range(100), pa.int8())
        return pa.DictionaryArray.from_arrays(indices, pa.array(names, entries))

    ids = pa.chunked_array([chunk(0), chunk(100)])
    assert ids_of(with_ids(ids)) == list(map(str, range(200)))


def test_a_null_in_a_dictionary():
    def table(indices):
        return with_ids(pa.DictionaryArray.from_arrays(indices, ["a", None, "a"]))

    assert ids_of(table([0, 2])) == ["a", "a"]
    with pytest.raises(fc.FastcvError, match="null in 1 row, first in row 1"):
        fc.Panel(table([0, 1, 2]))


def test_run_lengths():
    assert ids_of(with_ids(pa.RunEndEncodedArray.from_arrays([2, 3], ["a", "b"]))) == list("aab")
