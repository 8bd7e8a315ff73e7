"""OWA, from the two metrics of a Naive2 that is scored in the open."""

import polars as pl
import pytest
from polars.testing import assert_frame_equal
from support import assert_close
from verdict_cases import seasonal

import fastcv as fc

DATA = seasonal(5, 4, "1q", cycles=6).filter((pl.col("unique_id") > 0) | (pl.col("y") > 100))
MODELS = [fc.Drift(), fc.Naive(4)]


@pytest.mark.parametrize("by", ["series", [], "h", "time", ["series", "cutoff"]], ids=str)
@pytest.mark.parametrize("per", ["series", "window"])
def test_owa_is_relative_to_the_seasons_naive2(by, per):
    options = {"by": by, "scale": fc.Scale(per=per)}
    everyone = [*MODELS, fc.Naive2(4)]
    parts = fc.evaluate(DATA, fc.CV(3), models=everyone, metrics=["smape", "mase"], **options)
    keys = parts.columns[: parts.get_column_index("model")] or pl.lit(0)
    halves = [pl.col(name) / pl.col(name).last().over(keys) / 2 for name in ("smape", "mase")]
    expected = parts.with_columns(owa=sum(halves)).filter(pl.col("model") != "naive2_4")
    found = fc.evaluate(DATA, fc.CV(3), models=MODELS, metrics="owa", **options)
    assert found["model", "n"].rows() == expected["model", "n"].rows()
    assert_close(
        found["owa"], expected.select(pl.when(pl.col("owa").is_finite()).then("owa"))["owa"]
    )
    log = fc.predict(DATA, fc.CV(3), models=MODELS)
    assert_frame_equal(fc.score(DATA, log, metrics="owa", **options), found)


def test_owa_in_the_other_verbs():
    scores = fc.evaluate(DATA, metrics="owa")
    assert_close(
        fc.select(DATA, metric="owa")["error"], scores["owa"].to_numpy().reshape(5, 4).min(1)
    )
    board = fc.leaderboard(DATA, metrics="owa")
    assert board.filter(model="naive2_4")["owa"].item() == pytest.approx(1)
    with pytest.raises(fc.FastcvError, match="two losses"):
        fc.leaderboard(DATA, metric="owa")
    with pytest.raises(fc.FastcvError, match="not for fitted values"):
        fc.evaluate(DATA, fc.InSample(), metrics="owa")
