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


def test_forecasts_have_options_of_their_own(save):
    data = save(pl.DataFrame({"unique_id": "Москва", "ds": range(5), "y": 1000.0}), "a.parquet")
    path = save("unique_id;cutoff;ds;mine\nМосква;3;4;1.002\n".encode("cp1251"))
    with pytest.raises(fc.FastcvError, match="give it to Forecasts"):
        fc.Panel(data, encoding="cp1251")
    scores = fc.score(data, fc.Forecasts(path, encoding="cp1251", decimal=","))
    assert scores.filter(model="mine")["mae"].item() == 2
    with pytest.raises(fc.FastcvError, match="in no CSV file"):
        fc.score(data, fc.Forecasts(data, encoding="cp1251"))
