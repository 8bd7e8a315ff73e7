"""Names that Polars takes for patterns give what any other name gives."""

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import fastcv as fc

ROWS = fc.demo_panel(4, 30).with_columns(store=pl.col("unique_id").str.tail(1))[::-1]
ODD = ["*", "^a$", ""]
# Each odd name takes each role once.
NAMINGS = [dict(zip(["unique_id", "ds", "y"], ODD[n:] + ODD[:n], strict=True)) for n in range(3)]


def renamed(frame, names):
    frame = frame.clone()
    frame.columns = [names.get(name, name) for name in frame.columns]
    return frame


def assert_same(ours, plain, names):
    assert ours.columns == renamed(plain, names).columns
    assert_frame_equal(renamed(ours, {odd: name for name, odd in names.items()}), plain)


def panel_of(source, names, **options):
    id, time, value = (names.get(name, name) for name in ("unique_id", "ds", "y"))
    return fc.Panel(source, id=[id, "store"], time=time, value=value, **options)


@pytest.mark.parametrize("memory", [None, "20kB"])
@pytest.mark.parametrize("names", NAMINGS)
def test_every_source(tmp_path, names, memory):
    rows, plain = renamed(ROWS, names), panel_of(ROWS, {}).to_frame()
    rows.write_parquet(tmp_path / "a.parquet")
    rows.write_csv(tmp_path / "a.csv")
    frames = [rows, rows.lazy(), rows.to_arrow(), rows.to_arrow().to_pandas(date_as_object=True)]
    for source in (*frames, tmp_path / "a.parquet", tmp_path / "a.csv"):
        assert_same(panel_of(source, names, memory=memory).to_frame(), plain, names)


@pytest.mark.parametrize("memory", [None, "20kB"])
@pytest.mark.parametrize("names", NAMINGS)
def test_every_verb(tmp_path, names, memory):
    def results(names):
        panel, id = panel_of(renamed(ROWS, names), names, memory=memory), names.get("unique_id")
        id = "unique_id" if id is None else id
        yield (mine := fc.predict(panel, fc.CV(), models=fc.Naive(name="mine")))
        yield (winners := fc.select(panel))
        yield fc.predict(panel, fc.Future(2), winners=winners)
        yield fc.evaluate(panel, by=[id, "cutoff"])
        yield fc.leaderboard(panel, by=id)
        yield fc.score(panel, mine)
        fc.predict(panel, fc.CV(), models=fc.Naive(name="mine"), output=tmp_path / "mine.csv")
        yield fc.compare(panel, tmp_path / "mine.csv")
        yield fc.describe(panel)
        yield fc.coefficients(panel)
        yield panel.keys
        yield panel.subset(panel.keys[:1])

    for ours, plain in zip(results(names), results({}), strict=True):
        assert_same(ours, plain, names)
