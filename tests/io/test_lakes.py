"""Real Delta and Iceberg tables, on disk and on a local S3 server."""

import shutil

import polars as pl
import pytest
from budgets import SALES, assert_same_panel
from polars.testing import assert_frame_equal
from stores import KEY_ID, SECRET

import fastcv as fc

KEPT = SALES.filter(pl.col("unique_id") != "sku_03")
STALE = SALES.with_columns(y=-1.0)


def write_delta(place, bucket=None):
    """A table that was overwritten, appended to and deleted from. It holds KEPT."""
    deltalake = pytest.importorskip("deltalake", reason="deltalake is not installed")
    options = bucket and {**bucket.options, "allow_http": "true"}
    for rows, mode in [(STALE, "error"), (SALES[:900], "overwrite"), (SALES[900:], "append")]:
        deltalake.write_deltalake(place, rows, mode=mode, storage_options=options)
    deltalake.DeltaTable(place, storage_options=options).delete("unique_id = 'sku_03'")


def write_iceberg(place, bucket=None):
    pytest.importorskip("pyiceberg", reason="pyiceberg is not installed")
    from pyiceberg.catalog.sql import SqlCatalog

    keys = bucket and {
        "s3.endpoint": bucket.endpoint,
        "s3.region": "us-east-1",
        "s3.access-key-id": KEY_ID,
        "s3.secret-access-key": SECRET,
    }
    catalog = SqlCatalog("test", uri="sqlite:///:memory:", warehouse=str(place), **keys or {})
    catalog.create_namespace("shop")
    table = catalog.create_table("shop.sales", SALES.to_arrow().schema, location=str(place))
    table.append(STALE.to_arrow())
    table.overwrite(SALES[:900].to_arrow())
    table.append(SALES[900:].to_arrow())
    table.delete("unique_id = 'sku_03'")
    return table


def assert_holds(source, rows, **options):
    assert_frame_equal(assert_same_panel(source, **options).to_frame(), fc.Panel(rows).to_frame())


each_lake = pytest.mark.parametrize("write", [write_delta, write_iceberg])


@each_lake
def test_a_table_gives_its_present_rows(tmp_path, write, monkeypatch):
    write(tmp_path / "lake" / "sales")
    monkeypatch.chdir(tmp_path)
    for source in (tmp_path / "lake/sales", "lake/sales/", "lake", "lake/s*"):
        assert_holds(source, KEPT)


@each_lake
def test_a_table_in_a_store(bucket, write):
    write(url := bucket.url("shop/sales"), bucket)
    assert_holds(url, KEPT, storage_options=bucket.options)
    with pytest.raises(fc.FastcvError, match=f"inside the .* table {url},"):
        fc.Panel(f"{url}/**/*.parquet", storage_options=bucket.options)


@each_lake
def test_the_files_of_a_table_are_refused(tmp_path, write):
    write(table := tmp_path / "sales")
    parts = sorted(table.rglob("*.parquet"))
    (link := tmp_path / "link.parquet").symlink_to(parts[0])
    for source in (table / "**/*.parquet", tmp_path / "*/**/*.parquet", parts, parts[0], link):
        with pytest.raises(fc.FastcvError, match=f"inside the .* table {table},"):
            fc.Panel(source)
    with pytest.raises(fc.FastcvError, match="also an input"):
        fc.evaluate(table, output=parts[0])


@each_lake
def test_a_table_that_lost_its_files(tmp_path, write):
    write(tmp_path)
    for part in tmp_path.rglob("*.parquet"):
        part.unlink()
    with pytest.raises(fc.FastcvError, match="Cannot read the table"):
        fc.Panel(tmp_path)


def test_a_partitioned_delta_table_keeps_its_ids(tmp_path):
    pytest.importorskip("deltalake", reason="deltalake is not installed")
    ids = {"sku_01": "007", "sku_02": "7", "sku_03": "a/b c%20"}
    rows = SALES.with_columns(pl.col("unique_id").replace(ids))
    rows.write_delta(tmp_path, delta_write_options={"partition_by": "unique_id"})
    assert_holds(tmp_path, rows)


def test_a_table_has_no_last_row(tmp_path):
    pytest.importorskip("deltalake", reason="deltalake is not installed")
    STALE.with_columns(written=1).write_delta(tmp_path)
    SALES.with_columns(written=2).write_delta(tmp_path, mode="append")
    with pytest.raises(fc.FastcvError, match="have no order"):
        fc.Panel(tmp_path, duplicates="last")
    advised = fc.Panel(pl.scan_delta(tmp_path).sort("written"), duplicates="last")
    assert_frame_equal(advised.to_frame(), fc.Panel(SALES).to_frame())


def test_an_iceberg_commit_that_may_have_failed(tmp_path):
    present = write_iceberg(tmp_path).metadata_location
    versions = sorted((tmp_path / "metadata").glob("*.metadata.json"))
    shutil.copy(versions[1], versions[-1].with_name(f"{versions[-1].name[:5]}-f.metadata.json"))
    with pytest.raises(fc.FastcvError, match="metadata file that its catalog names"):
        fc.Panel(tmp_path)
    assert_holds(present, KEPT)
    assert_holds(versions[1], STALE)


def test_an_iceberg_table_that_was_made_anew(tmp_path):
    write_iceberg(tmp_path).append(STALE.to_arrow())
    write_iceberg(tmp_path)
    with pytest.raises(fc.FastcvError, match="different histories"):
        fc.Panel(tmp_path)


@pytest.mark.parametrize(
    ("mark", "kind"),
    [
        (".hoodie/hoodie.properties", "Hudi"),
        ("snapshot/snapshot-1", "Paimon"),
        ("delete_delta_0000002_0000002_0000/bucket_00000", "Hive"),
    ],
)
def test_other_lakes_are_refused(save, tmp_path, mark, kind):
    save(SALES, "sales/2024/a.parquet")
    save("x", f"sales/{mark}")
    with pytest.raises(fc.FastcvError, match=f"{kind} table"):
        fc.Panel(tmp_path / "sales")
    if kind != "Hive":  # whose parts are ORC
        with pytest.raises(fc.FastcvError, match=f"{kind} table"):
            fc.Panel(tmp_path / "sales/2024")
