"""What the columns of a table of forecasts are taken to mean."""

import polars as pl
import pytest
from support import many

import fastcv as fc
from fastcv.backends import open_backend
from fastcv.forecasts import Forecasts, UserModel

KEYS = {"unique_id": ["a", "a"], "ds": [3, 3]}


def layout(columns, **said):
    table = pl.DataFrame(KEYS | columns)
    return open_backend(many(a=[1, 2, 3]), Forecasts(table, **said)).outline.layout


def test_a_column_for_each_model_with_its_own_bounds():
    names = ["cutoff", "Y", "ets", "ets-lo-80", "ets-hi-80", "net", "net_hi_97.5", "net_lo_97.5"]
    found = layout(dict.fromkeys(names, 1) | {"note": "checked"})
    assert found.models == (
        UserModel("ets", "ets", {80: ("ets-lo-80", "ets-hi-80")}),
        UserModel("net", "net", {97.5: ("net_lo_97.5", "net_hi_97.5")}),
    )
    assert not found.long and not found.in_sample


@pytest.mark.parametrize("columns", [["y"], ["y", "value"], ["price", "y", "yhat"]])
def test_a_long_table_has_one_column_of_forecasts(columns):
    found = layout({"model": ["z", "b"], **dict.fromkeys([*columns, "lo80", "hi80"], 1)}, h=1)
    bounds = {80: ("lo80", "hi80")}
    assert found.models == tuple(UserModel(name, columns[-1], bounds) for name in "zb")
    assert found.long


def test_leads_that_are_all_null_mean_fitted_values():
    assert layout({"h": [None, None], "ets": 1}).in_sample
    assert not layout({"h": [None, 1], "ets": 1}).in_sample


@pytest.mark.parametrize(
    ("columns", "said", "message"),
    [
        ({"y": 1}, {"h": 1}, "Cannot tell which column"),
        ({"model": "m", "one": 1, "two": 1}, {"h": 1}, "Cannot tell which column"),
        ({"ets": 1, "ets-lo-80": 1}, {"h": 1}, "'ets-lo-80' is one bound"),
        ({"ets": 1}, {}, "Say once"),
        ({"ets": 1, "cutoff": 1}, {"h": 1}, "Say once"),
        ({"ets": 1}, {"h": 0}, "h must be"),
    ],
)
def test_what_is_unclear_is_refused(columns, said, message):
    with pytest.raises(fc.FastcvError, match=message):
        layout(columns, **said)
