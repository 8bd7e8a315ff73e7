"""Rows as they come: any order, any keys, and every kind of source."""

from datetime import date
from decimal import Decimal

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from polars.testing import assert_frame_equal
from support import DATA, many, one, shared

import fastcv as fc

DEMO = fc.demo_panel(7, 30)


def rows(source, **options):
    return fc.Panel(source, **options).to_frame()


ORDERS = {
    "sorted": lambda d: d,
    "reversed": lambda d: d.reverse(),
    "by date": lambda d: d.sort("ds"),
    "shuffled": lambda d: d.sample(fraction=1, shuffle=True, seed=0),
    "two loads": lambda d: pl.concat(
        d.with_columns(late=pl.col("ds").dt.month() > 3).partition_by("late", include_key=False)
    ),
}
SOURCES = {
    "polars": lambda d: d,
    "chunks": lambda d: pl.concat([d[:1], d[1:45], d[45:]]),
    "lazy": lambda d: d.lazy(),
    "arrow": lambda d: pa.concat_tables([d[:50].to_arrow(), d[50:].to_arrow()]),
    "arrow slice": lambda d: pl.concat([d[:3], d]).rechunk().to_arrow().slice(3),
    "arrow 32": lambda d: d.to_arrow().cast(
        pa.schema({"unique_id": pa.string(), "ds": pa.date32(), "y": pa.float64()})
    ),
    "arrow reader": lambda d: d.to_arrow().to_reader(64),
    "duckdb": lambda d: duckdb.from_arrow(d.to_arrow()),
    "pandas": lambda d: d.to_pandas(),
    "pandas objects": lambda d: d.to_pandas().astype({"unique_id": object}),
    "pandas categories": lambda d: d.to_pandas().astype({"unique_id": "category"}),
    "pandas index": lambda d: d.to_pandas().set_index(["unique_id", "ds"]),
    "pandas series": lambda d: d.to_pandas().set_index(["unique_id", "ds"])["y"].rename("sales"),
    "text": lambda d: d.cast(pl.String),
    "spare columns": lambda d: d.with_columns(note=pl.lit("x"), model=1),
}


@pytest.mark.parametrize("order", ORDERS)
@pytest.mark.parametrize("source", SOURCES)
def test_any_source_in_any_order(source, order, slicing):
    found = rows(SOURCES[source](ORDERS[order](DEMO)), threads=3)
    assert_frame_equal(found.cast(DEMO.schema), DEMO, check_exact=True)


IDS = [
    pl.Series([3, -1, 2], dtype=pl.Int8),
    pl.Series([2**63 + 1, 2**63, 0], dtype=pl.UInt64),
    pl.Series([2**70, 1, 2], dtype=pl.Int128),
    pl.Series(["a long name with an end", "a long name with an enD", ""]),
    pl.Series(["abc", "ab", "acc"]),
    pl.Series(["z", "a", "m"], dtype=pl.Categorical),
    pl.Series(["z", "a", "m"], dtype=pl.Enum(["z", "m", "a"])),
    pl.Series([1.5, -2.0, 1.25]),
    pl.Series([Decimal("1.10"), Decimal("1.01"), Decimal("7.00")]),
    pl.Series([date(2020, 1, 2), date(1960, 1, 1), date(2020, 1, 1)]),
    pl.Series([b"\x00\x01", b"\x00", b"\xff"]),
    pl.Series([{"a": 2}, {"a": 1}, {"a": 3}]),
]


@pytest.mark.parametrize("order", ["sorted", "shuffled"])
@pytest.mark.parametrize("ids", IDS, ids=lambda ids: str(ids.dtype))
def test_values_stay_with_ids_of_any_type(ids, order, slicing):
    data = pl.DataFrame({"key": ids}).join(pl.DataFrame({"flag": [True, False]}), how="cross")
    data = data.join(pl.DataFrame({"ds": range(20)}), how="cross").with_row_index("y")
    expected = data[data.select(pl.arg_sort_by(data.get_columns()[1:])).to_series()]
    found = rows(ORDERS[order](data), id=["key", "flag"])
    assert found["key"].dtype == ids.dtype
    assert found["key"].to_list() == expected["key"].to_list()
    assert found["y"].to_list() == expected["y"].to_list()


def test_many_shuffled_series_outgrow_the_hash_table():
    data = fc.demo_panel(30_000, 4)
    assert_frame_equal(rows(ORDERS["shuffled"](data)), data)


def test_no_id_column_is_one_series_unless_one_was_named():
    assert fc.evaluate(one(1, 2, 3, 4)).columns[0] == "model"
    assert len(fc.Panel(many(a=[1, 2]), id=None)) == 1
    with pytest.raises(fc.FastcvError, match="no column 'unique_id'"):
        fc.Panel(one(1, 2, 3), id="unique_id")


def test_arrays():
    array = DEMO["y"].to_numpy().reshape(7, 30)
    expected = fc.evaluate(DEMO).drop("unique_id")
    for same in (
        array,
        np.asfortranarray(array),
        array.tolist(),
        np.pad(array, ((0, 0), (2, 1)), constant_values=np.nan),
    ):
        assert_frame_equal(fc.evaluate(same).drop("unique_id"), expected, check_exact=True)
    assert_frame_equal(fc.evaluate(array[0]), expected[:4], check_exact=True)
    assert rows(np.ma.array([1, 2, 3], mask=[0, 1, 0]))["y"].to_list() == [1, None, 3]
    assert rows(pl.Series([1, None, 3]), gaps="ignore").rows() == [(0, 1), (2, 3)]


def test_pandas_periods_and_an_unnamed_index():
    series = pd.Series([1.0, 2, 3], pd.period_range("2024Q1", periods=3, freq="Q"))
    assert fc.predict(series, fc.Future(1))["ds"].dt.date().to_list() == [date(2024, 10, 1)]
    assert rows(pd.Series([4, 5]))["y"].to_list() == [4, 5]


def test_wide_tables():
    wide = DEMO.pivot("ds", index="unique_id", values="y").with_columns(note=pl.lit("a label"))
    assert_frame_equal(fc.Panel.from_wide(wide.reverse()).to_frame(), DEMO)
    counted = pl.DataFrame({"sku": ["b", "a"], "d_1": [1, None], "d_2": [2, 5], "d_3": [None, 6]})
    expected = [("a", 2, 5), ("a", 3, 6), ("b", 1, 1), ("b", 2, 2)]
    assert fc.Panel.from_wide(counted, id="sku").to_frame().rows() == expected
    with pytest.raises(fc.FastcvError, match="'price' holds numbers"):
        fc.Panel.from_wide(counted.with_columns(price=1), id="sku")


@pytest.mark.parametrize(
    "name", ["clean", "cp1252", "dmy_monthly", "id_zeros", "quarters", "na_values"]
)
def test_files_reach_the_panel(name):
    expected = pl.read_csv(
        DATA / "files/expected.csv", schema_overrides={"unique_id": pl.String, "ds": pl.Date}
    )
    expected = expected.filter(file=f"{name}.csv").drop("file").sort("unique_id", "ds")
    assert_frame_equal(rows(DATA / f"files/{name}.csv"), expected)


@pytest.mark.parametrize(
    ("name", "columns"),
    [
        (
            "avocado_2015_2020",
            {"id": ["geography", "type"], "time": "date", "value": "average_price"},
        ),
        (
            "avocado_2020_2023",
            {"id": ["Geography", "Type"], "time": "Date", "value": "AveragePrice"},
        ),
    ],
)
def test_real_panels_need_only_their_column_names(name, columns):
    path = shared(f"data/{name}.csv")
    panel, raw = fc.Panel(path, **columns), pl.read_csv(path, infer_schema=False)
    assert panel.freq == "1w"
    week = pl.col(columns["time"]).str.to_date("%m/%d/%y").dt.offset_by("1d").dt.truncate("1w")
    assert panel.to_frame()[columns["value"]].count() == raw.select(*columns["id"], week).n_unique()
    assert set(panel.to_frame()[columns["time"]].dt.weekday()) == {7}
    assert set(fc.evaluate(panel)["status"]) == {"ok"}


def test_large_amounts_are_repeated_exactly():
    for value in (16_777_217, 6779547060.561772):
        data = pl.DataFrame({"ds": [1, 2], "y": [value * 0 + 1, value]})
        assert fc.predict(data, fc.Future(1))["naive"][0] == value


def test_wholly_empty_rows_are_skipped():
    assert_frame_equal(rows(pl.concat([DEMO[:9], DEMO.clear(2), DEMO[9:]])), DEMO)


@pytest.mark.parametrize(
    ("source", "options", "message"),
    [
        ("nowhere.csv", {}, "nowhere.csv"),
        (DEMO, {"value": "sales"}, "no column 'sales'. It has: unique_id, ds, y"),
        (DEMO.clear(), {}, "no rows"),
        (DEMO.clear(3), {}, "no rows"),
        (DEMO.with_columns(y=pl.lit("lots")), {}, "lots"),
        (DEMO.with_columns(y="ds"), {}, "'y' is Date, but must hold numbers"),
        (one(1, 2, ds=[0.5, 1]), {}, "1 fraction, first 0.5"),
        (one(1, 2, 3, ds=[1, None, 3]), {}, "'ds' is null in 1 row, first in row 1"),
        (DEMO.with_columns(pl.col("unique_id").shift()), {}, "'unique_id' is null in 1 row"),
        (DEMO, {"gaps": "fill"}, "'missing', 'zero', 'ignore'"),
        (DEMO, {"id": "y"}, "different columns"),
        (np.zeros((2, 2, 2)), {}, r"shape \(2, 2, 2\)"),
        ([[1, 2], [3]], {}, "rows of one length"),
        (42, {}, "Cannot read"),
    ],
)
def test_bad_input_is_named(source, options, message):
    with pytest.raises(fc.FastcvError, match=message):
        fc.Panel(source, **options)
