"""An option of a file's format either has a say or is refused."""

import polars as pl
import pytest
from file_cases import PANEL
from polars.testing import assert_frame_equal

import fastcv as fc


@pytest.mark.parametrize("memory", [None, "10kB"])
@pytest.mark.parametrize(
    ("option", "value", "heeding"),
    [
        ("sheet", "Sheet1", {"a.xlsx"}),
        ("encoding", "cp1252", {"a.csv"}),
        ("decimal", ".", {"a.csv", "a.xlsx", "text"}),
    ],
)
def test_an_option_is_never_ignored(save, option, value, heeding, memory):
    sources = {name: save(PANEL, name) for name in ("a.csv", "a.xlsx", "a.parquet", "a.jsonl")}
    sources |= {"frame": PANEL, "text": PANEL.lazy().cast({"y": pl.String})}
    for name, source in sources.items():
        if name in heeding:
            assert_frame_equal(fc.Panel(source, memory=memory, **{option: value}).to_frame(), PANEL)
        else:
            with pytest.raises(fc.FastcvError, match=f"{option}= would be ignored"):
                fc.Panel(source, memory=memory, **{option: value})
