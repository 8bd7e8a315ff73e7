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
