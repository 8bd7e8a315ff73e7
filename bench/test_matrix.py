"""Every verb, through the function, a file and the command, on every shape."""

import subprocess
import sys

import numpy as np
import panels
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from yardsticks import make_panel

import fastcv as fc

SHAPES = {
    "One series of 211": lambda: make_panel(1, 211, 21),
    "Ragged": lambda: panels.ragged(22),
    "Sparse retail": lambda: panels.retail(23),
    "400,000 of 24": lambda: panels.monthly(24),
    "One series of 10M": lambda: panels.one_series(25, 9_999_991),
    "Ten times the size": lambda: make_panel(473_939, 211, 26),
}
VERBS = [
    "evaluate",
    "select",
    "leaderboard",
    "predict",
    "describe",
    "coefficients",
    "score",
    "compare",
]
DECIDING = ("select", "leaderboard", "compare")  # by MAE even on sparse demand, for the checks


def check(verb, result, frame, ids):
    """One column of each verb's result, against Polars."""
    y, change = pl.col("y"), pl.col("y").diff()
    if verb in ("evaluate", "select", "leaderboard"):
        naive = frame.group_by(ids).agg(mae=change.slice(3).abs().mean(), n=pl.len() - 3).sort(ids)
        if verb == "select":
            assert (result["error"] <= naive["mae"] * (1 + 1e-9) + 1e-15).all()
            return
        pooled = np.average(naive["mae"], weights=naive["n"])
        ours, theirs = (
            result.filter(model="naive")["mae"],
            naive["mae"] if verb == "evaluate" else pooled,
        )
    else:
        ours, expression = {
            "predict": (lambda: result.filter(h=7)["naive"], y.last()),
            "describe": (lambda: result.filter(model="mean")["sigma2"], y.var()),
            "coefficients": (lambda: result.filter(model="mean")["estimate"], y.mean()),
            "score": (lambda: result["mae"], change.tail(9).abs().mean()),
            "compare": (lambda: result["error"], change.tail(9).abs().mean()),
        }[verb]
        ours, theirs = ours(), frame.group_by(ids).agg(expression).sort(ids)["y"]
    np.testing.assert_allclose(ours, theirs, rtol=1e-8, atol=1e-12)


@pytest.mark.parametrize("shape", SHAPES)
def test_matrix(bench, shape, tmp_path):
    frame = SHAPES[shape]().rechunk()
    ids, small = frame.columns[:-2], frame.height < 1000
    data, log, out = (tmp_path / f"{name}.parquet" for name in ("data", "log", "out"))
    forecasts = fc.predict(fc.Panel(frame, id=ids), fc.CV(last=9), models="naive:name=mine")
    frame.write_parquet(data)
    forecasts.write_parquet(log)
    units, rounds = 1e6 if small else frame.height, 20 if small else 1 + (frame.height < 2e7)

    def time(name, job, rounds=rounds):
        return bench.time(name, job, units, rounds, warm=small)

    cells = {"`pl.read_parquet`": [time("read", lambda: pl.read_parquet(data).height)[1]]}
    for verb in VERBS:

        def call(source, table, verb=verb):
            extra = {"predict": [fc.Future(7)], "score": [table], "compare": [table]}.get(verb, [])
            metric = {"metric": "mae"} if verb in DECIDING else {}
            return getattr(fc, verb)(fc.Panel(source, id=ids), *extra, **metric)

        extra = {"predict": ["--future", "7"], "score": [log], "compare": [log]}.get(verb, [])
        command = [sys.executable, "-m", "fastcv", verb, data, *extra, "-o", out]
        command += ["--metric", "mae"] * (verb in DECIDING)
        command += [word for name in ids for word in ("--id", name)]
        result, function = time(f"{verb} function", lambda: call(frame, forecasts))
        check(verb, result, frame, ids)
        same, file = time(f"{verb} file", lambda: call(data, log))
        assert_frame_equal(same, result)
        run = time(
            f"{verb} command",
            lambda c=command: subprocess.run(c, check=True, capture_output=True),
            1,
        )
        assert_frame_equal(pl.read_parquet(out), result)
        cells[f"`{verb}`"] = [function, file, run[1]]
    bench.column(shape + ", ms" * small, cells)
    for path in (data, log, out):
        path.unlink()
