"""Each tool's table is read as it is, and scores as other libraries score it."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from forecast_tables import HISTORY, KEYS, LAYOUTS, METRICS, SAMPLES, expected, q
from support import assert_close, shared, table

import fastcv as fc
from fastcv.backends import open_backend
from fastcv.plot.supplied_tracks import supplied_tracks
from fastcv.plot.tracks import bound_names


def scored(forecasts, **options):
    found = fc.score(HISTORY, forecasts, metrics=METRICS, by=[], **options)
    assert found["n"].to_list() == [len(KEYS)]
    return found.select("model", *METRICS).row(0)


@pytest.mark.parametrize("way", ["frame", "shuffled", "pandas", "file", "budget"])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_look_alikes(layout, way, tmp_path):
    source, said = LAYOUTS[layout][:2]
    if way in ("shuffled", "budget"):
        source = source.sample(fraction=1, shuffle=True, seed=1)
    elif way == "pandas":
        source = source.to_pandas()
    elif way == "file":
        path = tmp_path / ("f.parquet" if layout.startswith("lists") else "f.csv")
        (source.write_parquet if layout.startswith("lists") else source.write_csv)(path)
        source = path
    forecasts = fc.Forecasts(source, **said)
    memory = "20kB" if way == "budget" else None
    assert scored(forecasts, memory=memory) == pytest.approx(expected(layout))
    leads = fc.score(HISTORY, forecasts, by="h", memory=memory)
    assert leads["h", "n"].rows() == [(1, 15), (2, 15), (3, 15)]


def test_pandas_indexes_and_their_files(tmp_path):
    index = pd.MultiIndex.from_frame(KEYS["cutoff", "unique_id", "ds"].to_pandas())
    columns = pd.MultiIndex.from_product([["y"], [0.1, 0.5, 0.9]])
    sktime = pd.DataFrame(q([0.1, 0.5, 0.9]).T, index, columns)
    sktime.to_csv(tmp_path / "sktime.csv")
    for source in (sktime, tmp_path / "sktime.csv"):
        assert scored(source) == pytest.approx(expected("darts quantiles"))
    skforecast = LAYOUTS["skforecast"][0].to_pandas().set_index("__index_level_0__")
    skforecast = skforecast.rename_axis(None)
    skforecast.to_csv(tmp_path / "skforecast.csv")
    for source in (
        skforecast,
        tmp_path / "skforecast.csv",
        pl.read_csv(tmp_path / "skforecast.csv"),
    ):
        assert scored(fc.Forecasts(source, level=80)) == pytest.approx(expected("skforecast"))
    series = pd.Series(SAMPLES.mean(axis=1), index)
    found = fc.score(HISTORY, series, by=[])["model", "mae"].row(0)
    assert found == pytest.approx(("forecast", expected("gluonts")[1]))


def test_a_stream_is_read_once():
    arrow = LAYOUTS["chronos"][0].to_arrow()
    forecasts = fc.Forecasts(pa.RecordBatchReader.from_batches(arrow.schema, arrow.to_batches()))
    assert "quantile 0.9 of predictions" in repr(forecasts)
    assert scored(forecasts) == scored(forecasts) == pytest.approx(expected("chronos"))


REAL = [
    "autogluon", "chronos", "darts_quantiles", "darts_samples", "fable", "fable_hilo",
    "gluonts_samples", "hubverse", "mlforecast", "neuralforecast_distribution",
    "neuralforecast_quantile", "prophet_cv", "prophet_predict", "skforecast", "sktime_quantiles",
    "statsforecast",
]  # fmt: skip
UNTOLD = {
    "prophet_cv": {"level": 80},
    "prophet_predict": {"level": 80, "cutoff": "2007-09-01"},
    "skforecast": {"level": 80},
}
SAME = [
    "mae",
    "mase",
    "mql",
    "sql",
    "wis",
    "dispersion",
    "overprediction",
    "underprediction",
    "crps",
]


def our_metric(measure):
    """Its name here, and what theirs is multiplied by."""
    if measure.startswith("pinball_"):
        return f"pinball_{100 * float(measure[8:]):g}", 2
    same = measure in SAME or measure.startswith("coverage_")
    return measure if same else {"wql_pooled": "wql"}.get(measure), 1


@pytest.mark.parametrize("layout", REAL)
def test_real_files_score_as_in_other_libraries(layout):
    history, path = shared("forecasts/history.csv"), shared(f"forecasts/layouts/{layout}.csv")
    theirs = table(shared("forecasts/expected.csv")).filter(layout=layout).rows(named=True)
    theirs = [row for row in theirs if our_metric(row["measure"])[0]]
    sources = dict.fromkeys({our_metric(row["measure"])[0] for row in theirs}, path)
    if layout == "gluonts_samples":  # its quantiles are samples, where ours lie between them
        frame = table(path)
        samples = np.sort(frame.select(pl.col("^sample_.*$")).to_numpy())
        nearest = {f"sample_q0.{n}": samples[:, round(9.9 * n)] for n in range(1, 10)}
        with_own = frame.select(pl.nth(0, 1, 2), **{n: pl.Series(c) for n, c in nearest.items()})
        sources |= {name: with_own for name in sources if name not in ("mae", "mase", "crps")}
    for metric, source in sources.items():
        forecasts = fc.Forecasts(source, **UNTOLD.get(layout, {}))
        options = {"metrics": metric, "scale": fc.Scale(12, "window")}
        ours = {
            (row.get("unique_id", "all"), row["model"]): row[metric]
            for by in ("series", [])
            for row in fc.score(history, forecasts, by=by, **options).rows(named=True)
        }
        own = [row for row in theirs if our_metric(row["measure"])[0] == metric]
        assert {model for _, model in ours} == {row["model"] for row in own}
        assert_close(
            [ours[row["unique_id"], row["model"]] for row in own],
            [row["value"] * our_metric(row["measure"])[1] for row in own],
        )


def test_real_quantiles_that_cross_are_counted():
    theirs = table(shared("forecasts/expected.csv")).filter(
        layout="neuralforecast_quantile", measure="crossed_rows", unique_id="all"
    )
    path = shared("forecasts/layouts/neuralforecast_quantile.csv")
    with pytest.warns(fc.FastcvWarning) as caught:
        fc.score(shared("forecasts/history.csv"), path, metrics="wql")
    (notice,) = caught[0].message.notices
    assert (notice.kind, notice.count) == ("crossed_quantiles", theirs["value"].item())


@pytest.mark.parametrize("layout", ["hubverse", "gluonts"])
def test_pictures_get_bounds_from_quantiles_and_samples(layout):
    keys = pl.DataFrame({"unique_id": ["M10"]})
    backend = open_backend(HISTORY, forecasts=fc.Forecasts(LAYOUTS[layout][0]))
    ((track,),) = supplied_tracks(backend, keys)
    assert_close(track.rows[bound_names(80)[1]], q(0.9)[KEYS["unique_id"] == "M10"])
