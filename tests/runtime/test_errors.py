"""Errors carry their facts as fields."""

import pickle
import re

import numpy as np
import polars as pl
import pytest
from support import many, one

import fastcv as fc
from fastcv.errors import Offence, summed

CALLS = {
    "missing_column": lambda: fc.Panel(one(1, 2), value="sales"),
    "rows_disagree": lambda: fc.Panel(one(1, 2, 3, ds=[1, 1, 2])),
    "far_stamps": lambda: fc.Panel(one(1, 2, 3, ds=[10, 20, 35]), freq=10),
    "stretched_series": lambda: fc.Panel(one(1, 2, 3, ds=[1, 2, 10**8])),
    "no_grid": lambda: fc.Panel(
        one(*range(9), ds=pl.Series(np.arange(9) ** 7 * 1009).cast(pl.Datetime))
    ),
    "bad_number": lambda: fc.Panel(pl.DataFrame({"ds": [1, 2], "y": ["1", "{lots}"]})),
    "bad_time": lambda: fc.Panel(one(1, 2, ds=["2024-01-31", "{0}"])),
    "ambiguous_dates": lambda: fc.Panel(one(1, ds=["01/02/2024"])),
    "ambiguous_decimal": lambda: fc.Panel(pl.DataFrame({"ds": [1], "y": ["1,234"]})),
    "null_key": lambda: fc.Panel(many(a=[1, 2]).with_columns(pl.col("unique_id").shift())),
}


@pytest.mark.parametrize("kind", CALLS)
def test_fields_match_the_message_and_survive_pickling(kind):
    with pytest.raises(fc.FastcvError) as caught:
        CALLS[kind]()
    error = caught.value
    assert error.kind == kind
    assert set(error.options) == set(re.findall(r"(\w+)=", str(error)))
    copy = pickle.loads(pickle.dumps(error))
    assert (type(copy), str(copy), vars(copy)) == (type(error), str(error), vars(error))


def nulls(column, count, first):
    template = "{column} lacks {count}, first {first}"
    return Offence(template, kind="null_key", count=count, unit="row", first=first, column=column)


def test_offenders_of_one_kind_and_column_add_up():
    first = nulls("ds", 1, 4).after_rows(100)
    assert str(first) == "ds lacks 1 row, first 104"
    total = summed([first, nulls("id", 5, 0), fc.FastcvError("other"), nulls("ds", 1200, 0)])
    assert (str(total), total.count) == ("ds lacks 1,201 rows, first 104", 1201)
