"""Under a budget, results, notices and errors are those of a run in memory."""

import pickle
import sys
import tempfile
import time
import warnings
from datetime import date

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import fastcv as fc
from fastcv.runtime import Runtime, bytes_of

SMALL = "200kB"  # batches of 260 rows
SALES = fc.demo_panel(60, 40).sample(fraction=0.93, shuffle=True, seed=1)
STORES = SALES.with_columns(store=pl.col("unique_id").str.tail(1).cast(pl.Int16))


def outcome(call):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        return call(), [str(warning.message) for warning in caught]


def assert_same_panel(source, **options):
    whole, notices = outcome(lambda: fc.Panel(source, **options))
    parts, counted = outcome(lambda: fc.Panel(source, memory=SMALL, **options))
    assert whole.in_memory and len(parts.block_sizes()) > 1
    assert_frame_equal(parts.to_frame(), whole.to_frame(), check_exact=True)
    assert_frame_equal(parts.keys, whole.keys)
    assert (len(parts), parts.freq, counted) == (len(whole), whole.freq, notices)
    return parts


def assert_same_result(call, exact=True):
    (whole, notices), (parts, counted) = outcome(call), outcome(lambda: call(memory=SMALL))
    assert whole.height
    assert_frame_equal(parts, whole, check_exact=exact, rel_tol=1e-11, abs_tol=1e-11)
    assert counted == notices


def assert_same_error(source, match, **options):
    with pytest.raises(fc.FastcvError, match=match) as whole:
        fc.Panel(source, **options)
    with pytest.raises(fc.FastcvError) as parts:
        fc.Panel(source, memory=SMALL, **options)
    assert str(parts.value) == str(whole.value)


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


def test_errors_count_the_offenders_of_all_parts():
    assert_same_error(pl.concat([SALES, SALES.head(50).with_columns(y=-1.0)]), "in 50 periods")
    row = pl.int_range(pl.len())
    assert_same_error(
        SALES.with_columns(ds=pl.when(row % 700 != 699).then("ds")), "3 rows, first in row 699"
    )
    late = pl.col("ds") + pl.duration(days=3 * (row % 500 == 499))
    assert_same_error(SALES.sort("unique_id", "ds").with_columns(late), "4 stamps", freq="1w")
    assert_same_error(SALES.lazy().drop("y"), "no column 'y'")
    assert_same_error(SALES.lazy().clear(), "no rows")


@pytest.mark.parametrize(
    ("call", "exact"),
    [
        (fc.evaluate, True),
        (fc.select, True),
        (fc.describe, True),
        (fc.coefficients, True),
        (lambda data, **o: fc.predict(data, fc.Future(2), levels=[80], **o), True),
        (lambda data, **o: fc.evaluate(data, fc.CV(h=3), by=["h", "cutoff"], **o), False),
        (fc.leaderboard, False),
    ],
)
def test_verbs(call, exact):
    assert_same_result(lambda **options: call(SALES.lazy(), **options), exact)


def forecast_tables():
    wide = fc.predict(SALES, fc.CV(h=2), models=[fc.SES(), fc.Mean(window=4)])
    wide = wide.sample(fraction=1, shuffle=True, seed=4)
    long = wide.drop("y").unpivot(
        index=["unique_id", "cutoff", "ds", "h"], variable_name="model", value_name="forecast"
    )
    strangers = wide.head(700).with_columns(pl.col("unique_id") + "?")
    return {
        "wide": wide.with_columns(note=pl.lit("checked")),
        "long": long,
        "steps": wide.drop("cutoff"),
        "few": wide.filter(unique_id="sku_31"),
        "strangers": pl.concat([strangers, wide]),
        "keys": wide.with_columns(pl.col("ds", "cutoff").dt.strftime("%Y%m%d").cast(pl.Int32)),
    }


@pytest.mark.parametrize("kind", ["wide", "long", "steps", "few", "strangers", "keys"])
def test_tables_of_forecasts(kind):
    forecasts = forecast_tables()[kind].lazy()
    assert_same_result(lambda **options: fc.score(SALES, forecasts, **options))
    assert_same_result(lambda **options: fc.compare(fc.Panel(SALES), forecasts, **options))
    assert_same_result(lambda **options: fc.leaderboard(SALES, forecasts, **options), exact=False)


def test_fitted_values_and_ids_of_another_type(tmp_path):
    data = SALES.with_columns(pl.col("unique_id").str.tail(2).cast(pl.Int64))
    fc.predict(data, fc.InSample(), output=tmp_path / "fitted.csv")
    assert_same_result(lambda **options: fc.score(data, tmp_path / "fitted.csv", **options))


def test_a_large_result_is_refused_unless_written(tmp_path):
    panel = fc.Panel(SALES, memory=SMALL)
    with pytest.raises(fc.FastcvError, match=r"would take 0\.\d+ MB.* 0\.20 MB.*output="):
        fc.predict(panel, fc.CV(h=4))
    fc.predict(panel, fc.CV(h=4), output=tmp_path / "all.parquet")
    assert_frame_equal(
        pl.read_parquet(tmp_path / "all.parquet"), fc.predict(panel, fc.CV(h=4), memory="1GB")
    )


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


def test_sizes():
    assert [bytes_of(m) for m in ("1GB", "512MiB", " 1.5 g ", "20000", 10**6)] == [
        10**9,
        2**29,
        15 * 10**8,
        20_000,
        10**6,
    ]
    for wrong in ("lots", "-1GB", 4, True, float("nan"), [1]):
        with pytest.raises(fc.FastcvError, match="memory must be"):
            fc.evaluate(SALES, memory=wrong)


def test_a_misspelt_option():
    with pytest.raises(fc.FastcvError, match=r"'memroy'.*threads, memory, progress, output"):
        fc.evaluate(SALES, memroy="1GB")


@pytest.mark.parametrize(("counts", "shown"), [(True, "30%"), (False, "rows [00:0")])
def test_long_work_shows_on_standard_error(capsys, counts, shown):
    runtime, seen = Runtime(progress=True), ""
    with runtime.stage(10, "rows", counts=counts):
        runtime.advance(3)
        for _ in range(300):
            if shown in (seen := seen + capsys.readouterr().err):
                break
            time.sleep(0.1)
    assert shown in seen


def test_progress_changes_no_result(capsys):
    assert_frame_equal(fc.evaluate(SALES, memory=SMALL, progress=True), fc.evaluate(SALES))
    assert not capsys.readouterr().out
