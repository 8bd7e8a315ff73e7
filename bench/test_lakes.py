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


def test_a_folder_partitioned_by_date(bench, tmp_path):
    main_panel().write_parquet(tmp_path, partition_by="ds")
    result, time = bench.time("fastcv", lambda: fc.evaluate(tmp_path), ROWS, rounds=5)
    check_main(result, dense(main_panel()))
    theirs = bench.time("read", lambda: pl.read_parquet(tmp_path), ROWS, rounds=5)[1]
    bench.within("Folder by date to result", "`pl.read_parquet`", time, theirs, 2, 1.5)
