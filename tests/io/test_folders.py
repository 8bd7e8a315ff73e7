"""Paths, and several files as one table."""

import lzma
import warnings
from datetime import date

import polars as pl
import pytest
from file_cases import PANEL, read
from polars.testing import assert_frame_equal

import fastcv as fc
from fastcv.errors import FastcvError
from fastcv.io.files import estimated_rows
from fastcv.io.inputs import open_inputs
from fastcv.io.options import Format


def test_bad_paths(tmp_path):
    for source, message in [
        (tmp_path / "a.csv", "no file or folder"),
        (tmp_path / "*.csv", "Found no"),
        (tmp_path, "Found no"),
        ([], "empty"),
    ]:
        with pytest.raises(FastcvError, match=message):
            read(source)


@pytest.mark.parametrize("suffix", ["parquet", "csv"])
@pytest.mark.parametrize("key", ["unique_id", "ds"])
def test_hive_and_spark_folders(save, tmp_path, key, suffix):
    for (value,), part in PANEL.group_by(key):
        save(part.drop(key), f"out [1]/{key}={value}/part-0.{suffix}")
        save(b"", f"out [1]/{key}={value}/part-1.{suffix}")
    for litter in ("_SUCCESS", f".part-0.{suffix}.crc", f"_temporary/0/a.{suffix}", "README.txt"):
        save(b"litter", f"out [1]/{litter}")
    for source in (tmp_path / "out [1]", tmp_path / f"out [1]/**/*.{suffix}"):
        assert_frame_equal(read(source).sort("unique_id", "ds"), PANEL)


def test_conventions_are_settled_across_files(save):
    first = save("ds;y\n01/02/2015;1.001\n02/02/2015;1.002\n", "1.csv")
    second = save("y;ds\n2,5;13/02/2015\n", "2.csv")
    assert read([first, second, first]).rows() == [
        (date(2015, 2, 1), 1001),
        (date(2015, 2, 2), 1002),
        (date(2015, 2, 13), 2.5),
    ]


def test_files_must_agree(save):
    with pytest.raises(FastcvError, match=r"'unique_id' is in .*1\.csv but not in .*2\.csv"):
        read([save(PANEL, "1.csv"), save(PANEL.drop("unique_id"), "2.csv")])
    with pytest.raises(FastcvError, match=r"'ds' is Date in .* but Int64 in"):
        read([save(PANEL, "1.parquet"), save(PANEL.cast({"ds": pl.Int64}), "2.parquet")])


def test_typed_ids_keep_their_type_and_types_widen(save):
    narrow = pl.DataFrame({"unique_id": [7], "ds": [1], "y": [2]}).cast(pl.Int16)
    assert read(save(narrow, "1.parquet")).dtypes[0] == pl.Int16
    wide = pl.DataFrame({"unique_id": [70_000], "ds": [2], "y": [2.5]})
    paths = [save(narrow, "1.parquet"), save(wide, "2.parquet")]
    assert read(paths, rows=1).rows() == [(7, 1, 2), (70_000, 2, 2.5)]
    assert estimated_rows(open_inputs(paths, Format())) == 2


@pytest.mark.parametrize("name", ["000000_0", "b.txt", "b.dat", "b.json", "b.csv.xz", "sub/b"])
def test_no_part_of_a_folder_is_left_out(save, tmp_path, name):
    save(PANEL[:20], "a.csv")
    rest = PANEL[20:]
    text = (rest.write_ndjson() if name == "b.json" else rest.write_csv()).encode()
    save(rest if name == "000000_0" else lzma.compress(text) if "xz" in name else text, name)
    assert_frame_equal(read(tmp_path).sort("unique_id", "ds"), PANEL)


@pytest.mark.parametrize("name", ["b.csv.zst", "b.zip", "b.orc", "b.csv.1", "b.sas7bdat"])
def test_a_part_that_cannot_be_read_is_named(save, tmp_path, name):
    save(PANEL, "a.csv")
    save(b"data", name)
    with pytest.raises(FastcvError, match=f"format of .*{name}") as caught:
        read(tmp_path)
    advised = str(caught.value).split()[-1].removesuffix(".")
    assert_frame_equal(read(advised), PANEL)


@pytest.mark.parametrize("memory", [None, "10kB"])
@pytest.mark.parametrize("name", ["_old.csv", "_old/a.csv", ".b.csv", "a.md", "a.txt", "a.json"])
def test_skipped_files_are_named(save, tmp_path, name, memory):
    save(PANEL, "a.csv")
    for litter in ("_SUCCESS", ".a.csv.crc", "._a.csv", "~$a.xlsx", "_temporary/0/a.csv"):
        save("litter", litter)
    with warnings.catch_warnings(action="error"):
        fc.Panel(tmp_path, memory=memory)
    save('{\n"about": "sales"\n}', name)
    with pytest.warns(fc.FastcvWarning, match=f"skipped .*{name.partition('/')[0]}"):
        assert_frame_equal(fc.Panel(tmp_path, memory=memory).to_frame(), PANEL)


def day_files(tmp_path, sizes):
    """Parquet files in folders by date, with so many series in each."""
    for day, size in enumerate(sizes, 1):
        (folder := tmp_path / f"ds=2024-01-{day:02}").mkdir()
        ids = pl.Series([f"s{number:03}" for number in range(size)], dtype=pl.String)
        ids.to_frame("unique_id").with_columns(y=float(day)).write_parquet(folder / "part.parquet")
    return sorted(tmp_path.glob("*/*"))


@pytest.mark.parametrize("memory", [None, "200kB"])
def test_files_that_are_read_together_keep_their_own_folders(tmp_path, memory):
    sizes = [0, 3, 700, 0, 0, 20, 9, 1, 400, 0]
    paths = day_files(tmp_path, sizes)
    pl.read_parquet(paths[6]).select(pl.col("y").cast(pl.Int32), "unique_id").write_parquet(
        paths[6]
    )
    assert [len(part.files) for part in open_inputs(tmp_path, Format()).parts] == [6, 1, 3]
    rows = fc.Panel(tmp_path, memory=memory, freq="1d").to_frame().drop_nulls()
    assert rows["ds"].dt.day().to_list() == rows["y"].to_list()
    assert rows.height == sum(sizes)


def test_the_file_at_fault_is_named_among_alike_ones(tmp_path):
    paths = day_files(tmp_path, [500] * 4)
    whole = paths[2].read_bytes()
    for damaged in (whole[:4] + bytes(200) + whole[204:], whole[:-20]):
        paths[2].write_bytes(damaged)
        with pytest.raises(FastcvError, match=r"2024-01-03.part.parquet, which seems damaged"):
            read(tmp_path)
    for number, path in enumerate(paths):
        pl.DataFrame({"unique_id": ["a", "b"], "y": ["1", "x" * (number == 2)]}).write_parquet(path)
    with pytest.raises(FastcvError, match=r"row 2 of .*2024-01-03"):
        read(tmp_path)
    paths[2].unlink()
    paths[3].parent.rename(tmp_path / "ds=2024-02-31")
    with pytest.raises(FastcvError, match=r"folder name of .*2024-02-31"):
        read(tmp_path)
