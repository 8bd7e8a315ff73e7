"""Lake tables and folders."""

import polars as pl
import pytest
from panels import ROWS, check_main, dense, main_panel

import fastcv as fc


def test_delta(bench, tmp_path):
    pytest.importorskip("deltalake")
    main_panel().head(1000).write_delta(tmp_path)
    main_panel().write_delta(tmp_path, mode="overwrite")
    result, time = bench.time("fastcv", lambda: fc.evaluate(tmp_path), ROWS, rounds=5)
    check_main(result, dense(main_panel()))
    theirs = bench.time("read", lambda: pl.read_delta(tmp_path), ROWS, rounds=5)[1]
    bench.within("Delta table to result", "`pl.read_delta`", time, theirs, 2)


def test_a_file_in_date_order(bench, tmp_path):
    main_panel().sort("ds", "unique_id").write_parquet(path := tmp_path / "panel.parquet")
    against_reading(bench, "File in date order", path, 2, 1.5)


def test_a_folder_partitioned_by_date(bench, tmp_path):
    main_panel().write_parquet(tmp_path, partition_by="ds")
    against_reading(bench, "Folder by date", tmp_path, 2, 1.5)
    against_reading(bench, "That folder under 600 MB", tmp_path, 3.5, 2.5, memory="600MB")


def test_a_folder_whose_files_lack_the_date(bench, tmp_path):
    for (day,), rows in main_panel().group_by("ds"):
        rows.drop("ds").write_parquet(tmp_path / f"ds={day}" / "part-0.parquet", mkdir=True)
    against_reading(bench, "Folder by date, as Spark writes it", tmp_path, 2, 1.5)


def against_reading(bench, name, path, limit, aim, **options):
    jobs = lambda: fc.evaluate(path, **options), lambda: pl.read_parquet(path)
    result, time, theirs = bench.in_turn(*jobs, ROWS, turns=5)
    check_main(result, dense(main_panel()))
    bench.within(name, "`pl.read_parquet`", time, theirs, limit, aim)
