"""Files as programs write them."""

import io
import sys
from types import SimpleNamespace

import polars as pl
import pytest
from file_cases import LONG, PANEL, WRITERS, read
from polars.testing import assert_frame_equal

from fastcv.errors import FastcvError
from fastcv.io.files import estimated_rows, read_files
from fastcv.io.inputs import open_inputs
from fastcv.io.options import Format


@pytest.mark.parametrize("name", WRITERS)
def test_formats(save, name, monkeypatch):
    path = save(PANEL.with_columns(note=pl.lit("x")).rename({"y": " Y"}), name)
    assert_frame_equal(read(path), PANEL)
    assert estimated_rows(open_inputs(path, Format())) > 0
    monkeypatch.setattr(sys, "stdin", SimpleNamespace(buffer=io.BytesIO(path.read_bytes())))
    assert_frame_equal(read_files("-", LONG, Format()), PANEL)


@pytest.mark.parametrize("name", [name for name in WRITERS if name not in ("a.csv", "a.TSV")])
def test_cut_files(save, name):
    data = save(PANEL, name).read_bytes()
    with pytest.raises(FastcvError, match="damaged or cut short"):
        read(save(data[: len(data) * 2 // 3], name))


@pytest.mark.parametrize("name", WRITERS)
def test_empty_files(save, name):
    with pytest.raises(FastcvError, match=r"no rows|is empty"):
        read(save(PANEL.clear(), name))
    with pytest.raises(FastcvError, match="is empty"):
        read(save(b"", name))


def test_arrow_stream_of_many_batches_with_a_dictionary(tmp_path):
    import pyarrow as pa

    table = PANEL.to_arrow()
    table = table.set_column(0, "unique_id", table[0].cast(pa.string()).dictionary_encode())
    with pa.ipc.new_stream(tmp_path / "a", table.schema) as writer:
        writer.write_table(table, max_chunksize=6)
    assert read(tmp_path / "a").rows() == PANEL.rows()
