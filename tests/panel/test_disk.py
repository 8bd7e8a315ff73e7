"""A panel on disk is the same as one in memory."""

import pickle
import sys
import tempfile
from datetime import date

import numpy as np
import polars as pl
import pytest
from budgets import SALES, SMALL, assert_same_error, assert_same_panel, assert_same_result
from polars.testing import assert_frame_equal

import fastcv as fc

STORES = SALES.with_columns(store=pl.col("unique_id").str.tail(1).cast(pl.Int16))


@pytest.mark.parametrize("order", [["unique_id", "ds"], ["ds", "unique_id"], ["y"]])
@pytest.mark.parametrize("gaps", ["missing", "zero", "ignore"])
def test_any_row_order(order, gaps):
    assert_same_panel(SALES.sort(order).lazy(), gaps=gaps)


@pytest.mark.parametrize("ending", ["parquet", "csv", "ndjson"])
def test_folders(tmp_path, ending):
    for number, piece in enumerate(SALES.sort("ds").iter_slices(500)):
        getattr(piece, f"write_{ending}")(tmp_path / f"{number}.{ending}")
    assert_same_panel(tmp_path)


@pytest.mark.parametrize(
    "change",
    [
        pl.col("unique_id").cast(pl.Categorical),
        pl.col("unique_id").cast(pl.Enum(SALES["unique_id"].unique().sort(descending=True))),
        pl.col("unique_id").str.tail(2).cast(pl.UInt8),
        pl.col("unique_id") + " with a name too long to lie inline",
        pl.col("ds").dt.strftime("%d/%m/%Y"),
        pl.col("ds").dt.strftime("%Y%m%d").cast(pl.Int64),
        pl.col("ds").dt.strftime("%Y%m%d").cast(pl.Float64),
        pl.col("ds").cast(pl.Int16),
        pl.col("ds").cast(pl.Datetime("ns")).dt.replace_time_zone("Europe/Paris"),
        pl.col("y").cast(pl.String).str.replace(".", ",", literal=True),
        pl.when(pl.col("y") > 100).then(pl.col("y").cast(pl.Int32)).alias("y"),
    ],
    ids=str,
)
def test_column_types(change):
    assert_same_panel(SALES.with_columns(change).lazy())


def test_months_on_each_series_own_day():
    month = pl.col("ds").cast(pl.Int32) // 7 - 2700
    first = pl.date(2020 + month // 12, month % 12 + 1, 1)
    stamp = pl.when(pl.col("unique_id") > "sku_40").then(first.dt.month_end()).otherwise(first)
    assert assert_same_panel(SALES.with_columns(ds=stamp)).freq == "1mo"


def test_several_ids_and_none():
    assert_same_panel(STORES, id=["store", "unique_id"])
    lone = pl.DataFrame({"ds": range(3000), "y": np.sin(np.arange(3000))}).reverse()
    assert_same_result(lambda **options: fc.evaluate(lone.lazy(), **options))


def test_numbers_are_dates_only_if_all_are():
    rows = pl.DataFrame({"ds": range(20240101, 20240141)}).join(
        SALES["unique_id"].unique().to_frame(), how="cross"
    )
    assert assert_same_panel(rows.with_columns(y=1.0).sort("ds")).freq == "1i"


def test_batches_in_which_every_row_is_another_series():
    assert_same_panel(fc.demo_panel(900, 3).sample(fraction=1, shuffle=True, seed=2))


def test_a_calendar_that_the_sample_misses():
    weekly = fc.demo_panel(30, 1000)
    days = pl.date_range(date(2022, 1, 2), date(2033, 1, 2), eager=True)
    daily = pl.DataFrame({"unique_id": "sku_02x", "ds": days, "y": 1.0})
    assert assert_same_panel(pl.concat([weekly, daily])).freq == "1d"
    with pytest.raises(
        fc.FastcvError, match=r"\d+ stamps more than a fifth"
    ):  # so few are mistakes
        fc.Panel(pl.concat([weekly, daily.head(30)]), memory=SMALL)


@pytest.mark.parametrize("duplicates", ["sum", "mean", "last"])
def test_repeated_rows(duplicates):
    again = SALES.sample(300, seed=3).with_columns(pl.col("y") + 1)
    assert_same_panel(
        pl.concat([SALES, again, again.head(99).with_columns(y=5.0)]), duplicates=duplicates
    )


def test_sparse_series_are_cut_by_their_periods():
    rows = pl.DataFrame(
        {"unique_id": np.repeat(np.arange(50), 3), "ds": [1, 2, 400] * 50, "y": 1.0}
    )
    panel = assert_same_panel(rows.lazy(), gaps="zero")
    assert max(len(block.values) for block in panel.blocks()) <= 1200


def test_errors_count_the_offenders_of_all_blocks():
    assert_same_error(pl.concat([SALES, SALES.head(50).with_columns(y=-1.0)]), "in 50 periods")
    row = pl.int_range(pl.len())
    assert_same_error(
        SALES.with_columns(ds=pl.when(row % 700 != 699).then("ds")), "3 rows, first in row 699"
    )
    late = pl.col("ds") + pl.duration(days=3 * (row % 500 == 499))
    assert_same_error(SALES.sort("unique_id", "ds").with_columns(late), "4 stamps", freq="1w")
    assert_same_error(SALES.lazy().drop("y"), "no column 'y'")
    assert_same_error(SALES.lazy().clear(), "no rows")


@pytest.mark.parametrize("memory", [None, SMALL])
def test_subset(memory):
    panel = fc.Panel(SALES, memory=memory)
    keys = pl.DataFrame({"unique_id": ["sku_58", "sku_03", "none", "sku_03"], "mae": 1.0})
    expected = panel.to_frame().filter(pl.col("unique_id").is_in(["sku_03", "sku_58"]))
    assert_frame_equal(panel.subset(keys), expected)
    assert_frame_equal(panel.subset(keys.clear()), expected.clear())


def test_temporary_files_have_no_name(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    panel = fc.Panel(SALES, memory=SMALL)
    assert not panel.in_memory
    assert sys.platform == "win32" or not list(tmp_path.iterdir())
    with pytest.raises(fc.FastcvError, match="cannot be pickled"):
        pickle.dumps(panel)


def spoiled(**columns):
    """The sales as text, with the given cell in every 70th row of each column, 30 in all."""
    row, text = pl.int_range(pl.len()), SALES.cast(pl.String)
    spoil = (row % 70 == 69) & (row < 2100)
    return text.with_columns(
        pl.when(spoil).then(pl.lit(cell)).otherwise(name).alias(name)
        for name, cell in columns.items()
    )


@pytest.mark.parametrize("form", ["csv", "folder", "parquet", "query"])
@pytest.mark.parametrize(
    ("cells", "kinds"),
    [
        ({"y": "lots"}, {"bad_number"}),
        ({"ds": "soon"}, {"bad_time"}),
        ({"unique_id": None}, {"empty_key", "null_key"}),
    ],
)
def test_thirty_bad_cells_count_as_thirty(tmp_path, form, cells, kinds):
    source = data = spoiled(**cells)
    if form == "folder":
        for number, piece in enumerate(data.iter_slices(500)):
            piece.write_csv((source := tmp_path) / f"{number}.csv")
    elif form != "query":
        getattr(data, f"write_{form}")(source := tmp_path / f"sales.{form}")
    error = assert_same_error(source, " 30 (values|rows)")
    assert error.count == 30 and error.kind in kinds


def test_an_earlier_fault_of_another_kind_hides_no_bad_cell(tmp_path):
    data = spoiled(y="lots")
    data = pl.concat([data.head(1).with_columns(ds=pl.lit("soon")), data])
    data.write_csv(tmp_path / "sales.csv")
    assert_same_error(tmp_path / "sales.csv", "30 values .* 'lots' in line 72 ")


def test_fractions_are_counted_by_the_row():
    time = pl.col("ds").cast(pl.Float64)
    data = SALES.with_columns(
        ds=pl.when(pl.int_range(pl.len()) % 100 == 7).then(0.5).otherwise(time)
    )
    assert assert_same_error(data, "23 fractions").kind == "fraction"


def test_many_stamps_near_the_grid_and_on_no_other_are_refused():
    # Only the series that the sample passes over are off the grid.
    data = fc.demo_panel(12, 1000).with_columns(pl.col("ds").cast(pl.Datetime("us")))
    jitter = pl.Series(np.random.default_rng(0).integers(1, 3000, data.height))
    late = pl.col("unique_id").rle_id().is_in([1, 2, 4, 5, 6, 8, 9, 10])
    data = data.with_columns(pl.col("ds") + pl.duration(seconds=jitter * late))
    assert assert_same_error(data, "stamps off the grid").kind == "stray_stamps"
