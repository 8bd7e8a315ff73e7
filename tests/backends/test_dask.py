"""The verbs on a real Dask cluster of processes, which listens on loopback only."""

import os
import subprocess
import sys

import polars as pl
import pytest
from clusters import SALES, OnCluster, assert_same, documented

import fastcv as fc

dd = pytest.importorskip("dask.dataframe", reason="dask is not installed")
distributed = pytest.importorskip("distributed", reason="dask.distributed is not installed")


@pytest.fixture(scope="module", autouse=True)
def client():
    loopback = {"host": "127.0.0.1", "protocol": "tcp://", "dashboard_address": None}
    with (
        distributed.LocalCluster(
            n_workers=2, processes=True, threads_per_worker=1, **loopback
        ) as cluster,
        distributed.Client(cluster) as client,
    ):
        yield client


@pytest.fixture
def spread():
    def spread(frame):
        rows = frame.to_pandas(use_pyarrow_extension_array=True)
        pieces = [rows[:0], rows[: len(rows) // 3], rows[:0], rows[len(rows) // 3 :]]
        return dd.concat([dd.from_pandas(piece, npartitions=1, sort=False) for piece in pieces])

    return spread


@pytest.fixture
def collect():
    def collect(result):
        assert isinstance(result, dd.DataFrame)
        return pl.from_pandas(result.compute())

    return collect


class TestDask(OnCluster):
    pass


def test_numpy_types_categories_and_an_index(collect):
    rows = SALES.to_pandas().astype({"unique_id": "category"})
    ours = fc.evaluate(dd.from_pandas(rows.set_index("ds"), npartitions=3))
    assert_same(collect(ours), fc.evaluate(SALES))


def test_the_documented_example(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    SALES.write_parquet("sales.parquet")
    exec(documented("dask"), {"fc": fc})
    assert_same(pl.read_parquet("scores/*.parquet"), fc.evaluate(SALES, fc.CV(h=4)))


def test_workers_in_the_callers_process_leave_its_environment_alone():
    script = """
import os, dask.dataframe as dd, distributed, fastcv as fc
loopback = {"host": "127.0.0.1", "protocol": "tcp://", "dashboard_address": None}
with distributed.LocalCluster(n_workers=1, processes=False, **loopback) as cluster:
    with distributed.Client(cluster):
        assert len(fc.evaluate(dd.from_pandas(fc.demo_panel().to_pandas(), 2)).compute())
assert "POLARS_MAX_THREADS" not in os.environ
"""
    environment = {name: v for name, v in os.environ.items() if name != "POLARS_MAX_THREADS"}
    subprocess.run([sys.executable, "-c", script], env=environment, check=True)
