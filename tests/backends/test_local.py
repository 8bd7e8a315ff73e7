"""Plans in this process, from memory and from disk."""

from dataclasses import dataclass

import polars as pl
import pytest
from budgets import SALES, SMALL, assert_same_result
from polars.testing import assert_frame_equal

import fastcv as fc
from fastcv.backends import open_backend
from fastcv.engine.plan import Plan
from fastcv.forecasts import Forecasts


@pytest.mark.parametrize(
    ("call", "exact"),
    [
        (fc.evaluate, True),
        (fc.select, True),
        (fc.describe, True),
        (fc.coefficients, True),
        (lambda data, **o: fc.predict(data, fc.Future(2), levels=[80], **o), True),
        (lambda data, **o: fc.evaluate(data, fc.CV(h=3), by=["h", "cutoff"], **o), False),
        (fc.leaderboard, False),
    ],
)
def test_verbs(call, exact):
    assert_same_result(lambda **options: call(SALES.lazy(), **options), exact)


def forecast_tables():
    wide = fc.predict(SALES, fc.CV(h=2), models=[fc.SES(), fc.Mean(window=4)])
    wide = wide.sample(fraction=1, shuffle=True, seed=4)
    long = wide.drop("y").unpivot(
        index=["unique_id", "cutoff", "ds", "h"], variable_name="model", value_name="forecast"
    )
    strangers = wide.head(700).with_columns(pl.col("unique_id") + "?")
    return {
        "wide": wide.with_columns(note=pl.lit("checked")),
        "long": long,
        "steps": wide.drop("cutoff"),
        "few": wide.filter(unique_id="sku_31"),
        "strangers": pl.concat([strangers, wide]),
        "keys": wide.with_columns(pl.col("ds", "cutoff").dt.strftime("%Y%m%d").cast(pl.Int32)),
    }


@pytest.mark.parametrize("kind", ["wide", "long", "steps", "few", "strangers", "keys"])
def test_tables_of_forecasts(kind):
    forecasts = forecast_tables()[kind].lazy()
    assert_same_result(lambda **options: fc.score(SALES, forecasts, **options))
    assert_same_result(lambda **options: fc.compare(fc.Panel(SALES), forecasts, **options))
    assert_same_result(lambda **options: fc.leaderboard(SALES, forecasts, **options), exact=False)


def test_fitted_values_and_ids_of_another_type(tmp_path):
    data = SALES.with_columns(pl.col("unique_id").str.tail(2).cast(pl.Int64))
    fc.predict(data, fc.InSample(), output=tmp_path / "fitted.csv")
    assert_same_result(lambda **options: fc.score(data, tmp_path / "fitted.csv", **options))


def test_a_large_result_is_refused_unless_written(tmp_path):
    panel = fc.Panel(SALES, memory=SMALL)
    with pytest.raises(fc.FastcvError, match=r"would take 0\.\d+ MB.* 0\.20 MB.*output="):
        fc.predict(panel, fc.CV(h=4))
    fc.predict(panel, fc.CV(h=4), output=tmp_path / "all.parquet")
    assert_frame_equal(
        pl.read_parquet(tmp_path / "all.parquet"), fc.predict(panel, fc.CV(h=4), memory="1GB")
    )


def test_a_misspelt_option():
    with pytest.raises(fc.FastcvError, match=r"'memroy'.*threads, memory, progress, output"):
        fc.evaluate(SALES, memroy="1GB")


@dataclass(frozen=True)
class Totals(Plan):
    """Adds up the values and the rows of forecasts, from pieces that are not frames."""

    merges = True

    def run(self, block, matched, runtime):
        yield {"sum": block.to_frame()["y"].sum(), "rows": matched.bounds[-1]}

    def merge(self, pieces, runtime):
        assert iter(pieces) is pieces
        return pl.DataFrame(list(pieces)).sum()


@pytest.mark.parametrize("memory", [None, SMALL])
def test_a_backend_runs_again_without_its_inputs(tmp_path, memory):
    SALES.write_parquet(data := tmp_path / "sales.parquet")
    (table := forecast_tables()["strangers"]).write_parquet(theirs := tmp_path / "theirs.parquet")
    backend = open_backend(data, {"memory": memory}, forecasts=Forecasts(theirs))
    data.unlink()
    theirs.unlink()
    outline = backend.outline
    assert (outline.ids, outline.time, outline.value) == (("unique_id",), "ds", "y")
    assert (outline.calendar.freq, len(outline.layout.models)) == ("1w", 2)
    for kinds in (["missing_periods", "unknown_series"], ["unknown_series"]):
        with pytest.warns(fc.FastcvWarning) as caught:
            result = backend.run(Totals())
        assert result.row(0) == (pytest.approx(SALES["y"].sum()), table.height - 700)
        (warning,) = caught
        assert sorted(notice.kind for notice in warning.message.notices) == kinds


def test_a_side_table_may_not_be_the_output(tmp_path):
    (winners := pl.DataFrame({"unique_id": ["a"], "model": "naive"})).write_csv(tmp_path / "w.csv")
    assert_frame_equal(open_backend(SALES).read_keyed(tmp_path / "w.csv"), winners)
    assert_frame_equal(open_backend(SALES).read_keyed(winners.to_pandas()), winners)
    with pytest.raises(fc.FastcvError, match="also an input"):
        open_backend(SALES, {"output": tmp_path / "w.csv"}).read_keyed(tmp_path / "w.csv")


@pytest.mark.parametrize("memory", [None, SMALL])
def test_bad_rows_of_forecasts_are_counted_over_all_blocks(memory):
    late = pl.when(pl.int_range(pl.len()) < 40).then("ds").otherwise("cutoff")
    with pytest.raises(fc.FastcvError, match="not after the cutoff in 40 forecast rows"):
        fc.score(SALES, forecast_tables()["wide"].with_columns(cutoff=late), memory=memory)
