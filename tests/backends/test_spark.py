"""The verbs on a real local Spark, which listens on loopback only."""

import os
import shutil
import sys
from datetime import date, datetime
from zoneinfo import ZoneInfo

import polars as pl
import pyarrow as pa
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


@pytest.fixture
def setting(spark):
    """Change a setting of the session for one test."""
    before = {}

    def setting(name, value):
        before.setdefault(name, spark.conf.get(name))
        spark.conf.set(name, value)

    yield setting
    for name, value in before.items():
        spark.conf.set(name, value)


def test_the_last_row_of_several_files(spark, collect, tmp_path):
    SALES.head(50).with_columns(y=-1.0).write_parquet(tmp_path / "1.parquet")
    SALES.write_parquet(tmp_path / "2.parquet")  # the larger, which Spark reads first
    files = spark.read.parquet(str(tmp_path))
    with pytest.raises(fc.FastcvError, match="several files in no order"):
        fc.evaluate(fc.Panel(files, duplicates="last"))
    advised = files.orderBy("_metadata.file_path", "_metadata.row_index")
    assert_same(collect(fc.evaluate(fc.Panel(advised, duplicates="last"))), fc.evaluate(SALES))


@pytest.mark.parametrize("ids", [["007", "8"], [7.5, 8.0]])
def test_ids_of_another_type_match_as_on_one_machine(spread, collect, ids):
    data = pl.DataFrame({"unique_id": [7] * 6 + [8] * 6, "ds": [*range(6)] * 2, "y": range(12)})
    mine = pl.DataFrame({"unique_id": ids, "cutoff": 4, "ds": 5, "mine": 1.0})
    scores = collect(fc.score(spread(data), spread(mine)))
    assert scores.filter(pl.col("n") > 0)["unique_id"].unique().to_list() == [8]
    assert_same(scores, fc.score(data, mine))


def test_adaptive_execution_keeps_the_partitions(spread, setting):
    setting("spark.sql.adaptive.enabled", "true")
    assert fc.evaluate(spread(SALES)).rdd.getNumPartitions() == 4


@pytest.mark.parametrize(("zone", "name"), [("GMT+1", "Etc/GMT-1"), ("-05:00", "Etc/GMT+5")])
def test_a_session_zone_that_is_an_offset(spread, setting, zone, name):
    setting("spark.sql.session.timeZone", zone)
    starts = pl.datetime_range(
        date(2024, 1, 1), date(2024, 6, 1), "1mo", time_zone=name, eager=True
    )
    result = fc.predict(spread(pl.DataFrame({"ds": starts, "y": 1.0})), fc.Future(1))
    (target,) = result.toArrow()["ds"].cast(pa.timestamp("us", name)).to_pylist()
    assert target == datetime(2024, 7, 1, tzinfo=ZoneInfo(name))
