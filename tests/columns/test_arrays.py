"""Columns as arrays."""

import numpy as np
import polars as pl

from fastcv import runtime
from fastcv.columns.arrays import contiguous, one_chunk, take
from fastcv.runtime import Runtime


def test_chunks_and_nulls_become_one_array(monkeypatch):
    monkeypatch.setattr(runtime, "SLICE_ROWS", 2)
    column = pl.concat([pl.Series([1, None, 3]), pl.Series([4, 5, 6, 7])], rechunk=False)
    found = contiguous(column, pl.Float64, Runtime(3))
    np.testing.assert_array_equal(found, [1, np.nan, 3, 4, 5, 6, 7])
    days = pl.concat([column.drop_nulls().cast(pl.Date)] * 2, rechunk=False)
    joined = one_chunk(days, Runtime(3))
    assert joined.n_chunks() == 1 and joined.equals(days, check_dtypes=True)


def test_a_plain_column_is_not_copied():
    values = np.arange(10.0)
    assert np.shares_memory(contiguous(pl.Series(values), pl.Float64, Runtime()), values)


def test_rows_past_four_billion_are_not_wrapped():
    class Long:
        """Stands in for a column of Polars' 64-bit runtime, which would take gigabytes."""

        def __len__(self):
            return 1 << 33

        def __getitem__(self, rows):
            return rows.to_list()

    assert take(Long(), np.array([5, (1 << 32) + 5])) == [5, (1 << 32) + 5]
