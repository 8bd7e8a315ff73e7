"""The verbs on a real local Spark, which listens on loopback only."""

import os
import shutil
import sys

import polars as pl
import pytest
from clusters import SALES, OnCluster, assert_same, documented

import fastcv as fc

sql = pytest.importorskip("pyspark.sql", reason="pyspark is not installed")
if not (shutil.which("java") or os.environ.get("JAVA_HOME")):
    pytest.skip("Java is not installed", allow_module_level=True)

ZONE = "Europe/Paris"


@pytest.fixture(scope="module")
def spark(tmp_path_factory):
    settings = {
        "spark.driver.host": "127.0.0.1",
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.sql.warehouse.dir": str(tmp_path_factory.mktemp("warehouse")),
        "spark.sql.session.timeZone": ZONE,
        # Several partitions, and batches that cut through series.
        "spark.sql.shuffle.partitions": "4",
        "spark.sql.adaptive.enabled": "false",
        "spark.sql.execution.arrow.maxRecordsPerBatch": "100",
    }
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
        patch.setenv("PYSPARK_PYTHON", sys.executable)
        session = sql.SparkSession.builder.master("local[2]").config(map=settings).getOrCreate()
        yield session
        session.stop()


@pytest.fixture
def spread(spark, tmp_path_factory):
    def spread(frame):
        frame.write_parquet(
            path := tmp_path_factory.mktemp("spark") / "rows.parquet", row_group_size=200
        )
        return spark.read.parquet(str(path))

    return spread


@pytest.fixture
def collect():
    def collect(result):
        assert isinstance(result, sql.DataFrame)
        zoned = pl.selectors.datetime(time_zone="*")
        return pl.from_arrow(result.toArrow()).with_columns(zoned.dt.convert_time_zone(ZONE))

    return collect


class TestSpark(OnCluster):
    pass


def test_the_documented_example(spark, tmp_path, monkeypatch):
    SALES.write_parquet(tmp_path / "sales.parquet")
    block = documented("pyspark")  # Spark's own working folder cannot be changed
    exec(block.replace('parquet("', f'parquet("{tmp_path}/'), {"fc": fc})
    assert_same(pl.read_parquet(tmp_path / "scores/*.parquet"), fc.evaluate(SALES, fc.CV(h=4)))
