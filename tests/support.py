"""What several test files share."""

from pathlib import Path

import numpy as np
import polars as pl
import pytest

DATA = Path(__file__).parent / "data"
SHARED = Path(__file__).parents[2] / "shared"


def shared(name):
    """A reference file that may not be copied into the project."""
    if not (SHARED / name).exists():
        pytest.skip(f"../shared/{name} is absent")
    return SHARED / name


def table(path):
    return pl.read_csv(path, try_parse_dates=True, infer_schema_length=None)


def one(*values, ds=None):
    """One series, at times 1, 2, 3, ... unless given."""
    times = range(1, len(values) + 1) if ds is None else ds
    return pl.DataFrame({"ds": times, "y": pl.Series(values, dtype=pl.Float64, strict=False)})


def many(**series):
    frames = [
        one(*values).select(pl.lit(name).alias("unique_id"), "ds", "y")
        for name, values in series.items()
    ]
    return pl.concat(frames)


def row(result, **keys):
    return result.filter(**keys).row(0, named=True)


def assert_close(ours, theirs, rtol=1e-9, atol=1e-11):
    """Columns of numbers, in which null and NaN both mean undefined."""
    ours, theirs = (pl.Series(c, dtype=pl.Float64, strict=False).to_numpy() for c in (ours, theirs))
    assert len(ours) > 0
    np.testing.assert_allclose(ours, theirs, rtol=rtol, atol=atol)
