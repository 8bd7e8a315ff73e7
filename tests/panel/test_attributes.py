"""`attributes=`: from a table, from the source's own columns, or from several."""

import polars as pl
import pyarrow as pa
import pytest

import fastcv as fc

SALES = pl.DataFrame(
    {
        "unique_id": ["007"] * 5 + ["8"] * 5,
        "ds": [*range(5), *range(5)],
        "y": 1.0,
        "shelf": [None, "01", "01", "01", "01"] + ["1"] * 5,
    }
)


def labels(panel, *names):
    return fc.evaluate(panel, models="naive", by=["series", *names])[names].rows()


@pytest.mark.parametrize("suffix", ["csv", "parquet", "xlsx"])
def test_codes_in_a_file_stay_as_they_are(tmp_path, suffix):
    products = pl.DataFrame({"unique_id": ["8", "007"], "code": ["010", None], "price": [1.5, 2]})
    for name, frame in {"products": products, "sales": SALES}.items():
        getattr(frame, f"write_{suffix.replace('xlsx', 'excel')}")(tmp_path / f"{name}.{suffix}")
    given = [tmp_path / f"products.{suffix}", "shelf"]
    panel = fc.Panel(tmp_path / f"sales.{suffix}", attributes=given)
    assert labels(panel, "code", "shelf") == [(None, "01"), ("010", "1")]
    assert fc.evaluate(panel, by=[], weigh_by="price")["mae"].to_list() == [0] * 4


def test_the_sources_own_columns_may_be_of_any_kind_of_frame():
    for source in (SALES, SALES.lazy(), SALES.to_pandas(), SALES.to_arrow()):
        assert labels(fc.Panel(source, attributes="shelf"), "shelf") == [("01",), ("1",)]


def test_a_key_may_be_there_twice_with_one_value():
    twice = pl.DataFrame({"unique_id": ["8", "8", "8"], "kind": ["a", "a", None]})
    assert labels(fc.Panel(SALES, attributes=twice), "kind") == [(None,), ("a",)]


def test_ids_that_are_numbers_meet_those_of_a_text_file(tmp_path):
    (tmp_path / "products.csv").write_text("unique_id;kind;price\n8;a;1,5\n7;b;2\n")
    panel = fc.Panel(SALES.cast({"unique_id": int}), attributes=str(tmp_path / "products.csv"))
    assert labels(panel, "kind") == [("b",), ("a",)]


def test_a_profile_can_be_the_attributes():
    panel = fc.Panel(SALES, attributes=fc.profile(SALES))
    assert labels(panel, "pattern", "ended") == [("smooth", False)] * 2
    assert fc.evaluate(panel, by="ended", weigh_by="total")["n_series"].to_list() == [2] * 4


@pytest.mark.parametrize(
    ("attributes", "message"),
    [
        (pl.DataFrame({"unique_id": "8", "kind": ["a", "b"]}), "first 'a' and 'b' for series"),
        ("ds", "'ds' has several values for 2 of its keys"),
        ("aisle", "no column 'aisle'"),
        ("nowhere.csv", "nowhere.csv"),
        (pl.DataFrame({"sku": ["8"], "kind": "a"}), "none of the id columns unique_id"),
        (["shelf", SALES["unique_id", "shelf"]], "Two tables of attributes have a column 'shelf'"),
    ],
)
def test_bad_attributes_are_explained(attributes, message):
    with pytest.raises(fc.FastcvError, match=message):
        fc.Panel(SALES, attributes=attributes)


def test_a_stream_cannot_give_its_own_columns():
    reader = pa.RecordBatchReader.from_stream(SALES.to_arrow())
    with pytest.raises(fc.FastcvError, match="read once"):
        fc.Panel(reader, attributes="shelf")


def test_a_wide_table_may_hold_attributes_that_are_numbers():
    days = {f"d_{day}": [day, 3 * day] for day in range(1, 9)}
    wide = pl.DataFrame({"unique_id": ["a", "b"], "price": [3, 1], **days})
    panel = fc.Panel.from_wide(wide, attributes="price")
    assert fc.evaluate(panel, models="naive", by=[], weigh_by="price")["mae"].item() == 1.5


def test_an_attribute_in_a_table_of_forecasts_is_no_model():
    panel = fc.Panel(SALES, attributes=pl.DataFrame({"unique_id": ["8"], "price": 2.0}))
    log = pl.DataFrame({"unique_id": "8", "ds": [4], "plan": 1.0, "price": 2.0})
    with pytest.warns(fc.FastcvWarning, match="set aside, and not scored as models: price"):
        assert set(fc.score(panel, log, h=1)["model"]) == {"plan"}


@pytest.mark.parametrize("word", ["series", "h", "cutoff", "time"])
def test_an_attribute_does_not_change_the_meaning_of_by(word):
    panel = fc.Panel(SALES, attributes=pl.DataFrame({"unique_id": ["8"], word: "large"}))
    assert fc.evaluate(panel, by=word).equals(fc.evaluate(SALES, by=word))
