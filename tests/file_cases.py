"""What the tests of files share."""

import gzip
from datetime import date, timedelta

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from fastcv.errors import FastcvError
from fastcv.io.batches import rebatched
from fastcv.io.files import file_batches, read_files
from fastcv.io.options import Columns, Format
from fastcv.runtime import Runtime

LONG = Columns(("unique_id",), ("ds",), ("y",), optional=frozenset({"unique_id"}))
WIDE = Columns(("id",), rest=True)
PANEL = pl.DataFrame(
    {
        "unique_id": ["007"] * 20 + ["7"] * 20,
        "ds": [date(2015, 1, 4) + timedelta(weeks=week) for week in range(20)] * 2,
        "y": [row + 0.25 for row in range(40)],
    }
)
WRITERS = {
    "a.parquet": lambda frame, path: frame.write_parquet(path, row_group_size=9),
    "a.arrow": pl.DataFrame.write_ipc,
    "a.arrows": pl.DataFrame.write_ipc_stream,
    "a.jsonl": pl.DataFrame.write_ndjson,
    "a.csv": pl.DataFrame.write_csv,
    "a.TSV": lambda frame, path: frame.write_csv(path, separator="\t"),
    "a.csv.gz": lambda frame, path: path.write_bytes(gzip.compress(frame.write_csv().encode())),
    "a.xlsx": pl.DataFrame.write_excel,
}


def read(source, columns=LONG, rows=7, **options):
    """The rows, after checking that batches give the same ones, or fail as well."""
    format = Format(**options)
    try:
        whole = read_files(source, columns, format)
    except FastcvError as error:
        with pytest.raises(FastcvError) as in_batches:
            list(file_batches(source, columns, format, rows))
        assert (in_batches.value.kind, in_batches.value.count) == (error.kind, error.count)
        raise
    batches = list(rebatched(file_batches(source, columns, format, rows), rows, Runtime()))
    assert all(0 < batch.height <= 1.25 * rows for batch in batches)
    assert_frame_equal(pl.concat(batches), whole, check_exact=True)
    return whole
