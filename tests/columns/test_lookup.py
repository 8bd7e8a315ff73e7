"""Finding one table's series among another's."""

import polars as pl
import pytest

from fastcv.columns.lookup import series_numbers


@pytest.mark.parametrize(
    ("theirs", "ours", "expected"),
    [
        (["c", "x", "a"], ["a", "b", "c"], [2, -1, 0]),
        (["7", "007"], [3, 7], [1, -1]),
        ([7.0, 7.5], [3, 7], [1, -1]),
        (pl.Series([2**53 + 1, 2**63], dtype=pl.UInt64), [2**53, 2**53 + 1], [1, -1]),
        (pl.Series(["b"], dtype=pl.Categorical), ["a", "b"], [1]),
    ],
)
def test_ids_meet_whatever_their_types(theirs, ours, expected):
    found = series_numbers(pl.DataFrame({"id": theirs}), pl.DataFrame({"id": ours}))
    assert found.tolist() == expected


def test_every_column_counts_and_a_lone_series_has_none():
    ours = pl.DataFrame({"store": [1, 1, 2], "sku": ["a", "b", "a"]})
    theirs = pl.DataFrame({"store": [2, 2, 1], "sku": ["b", "a", "b"]})
    assert series_numbers(theirs, ours).tolist() == [-1, 2, 1]
    assert series_numbers(pl.DataFrame(), pl.DataFrame()).tolist() == [0]
