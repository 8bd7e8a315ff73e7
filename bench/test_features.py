"""Groups, distributions, calendars and models, through the function, a file and the command."""

import re
import subprocess
import sys
import warnings
from functools import partial

import numpy as np
import panels
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import fastcv as fc

IDS = ["store", "item"]
SIZES = {"30 series of 157, ms": (10, 3, 157), "9,170 series of 731": (1_310, 7, 731)}
BEST, AVERAGE = "best(mean,naive,ses)", "average(mean,naive,ses)"

# The verb, the options of its Panel, and its own. The command's are made from these.
FEATURES = {
    "`evaluate`": ("evaluate", {}, {}),
    "`by` an attribute": ("evaluate", {"attributes": "items"}, {"by": "category"}),
    "`by` time, `since`": ("evaluate", {}, {"by": "time", "since": "2011-05-01"}),
    "`weigh_by`": ("evaluate", {}, {"by": "store", "weigh_by": "volume"}),
    "`sum_by`": ("evaluate", {}, {"sum_by": "item"}),
    "`resample`": ("evaluate", {"freq": "1w", "resample": "sum"}, {}),
    "`calendar`": ("evaluate", {"calendar": "days"}, {}),
    "`profile`": ("profile", {}, {}),
    "Naive2": ("evaluate", {}, {"models": "naive2:period=7"}),
    "Theta": ("evaluate", {}, {"models": "theta:period=7"}),
    "`BoxCox`": ("evaluate", {}, {"models": "boxcox(mean):lam=0.5"}),
    "`Average`": ("evaluate", {}, {"models": AVERAGE}),
    "`Best`": ("evaluate", {}, {"models": BEST}),
    "Empirical intervals": ("evaluate", {}, {"metrics": "pinball_90", "intervals": "empirical"}),
    "`score`, `wql`": ("score", {}, {"metrics": "wql"}),
    "`score`, `sum_by`": ("score", {}, {"sum_by": "store"}),
    "`compare`": ("compare", {}, {}),
    "`compare` by `h`": ("compare", {}, {"by": "h"}),
    "`leaderboard`": ("leaderboard", {}, {}),
    "`report`": ("report", {}, {}),
}


def inputs(size):
    """Sparse retail, with forecasts of a week ahead from each of its last eight weeks."""
    frame = panels.retail(41, *size).rechunk()
    scheme = fc.CV(7, step=7, last=8)
    log = fc.predict(fc.Panel(frame, id=IDS), scheme, models="mean:name=mine", levels=[50, 80])
    items = frame.select("item").unique().sort("item")
    return {
        "data": frame,
        "log": log.rechunk(),
        "items": items.with_columns(category=pl.int_range(pl.len()) % 9),
        "days": frame.select(calendar=pl.col("ds").unique().sort()),
    }


def arguments(feature, tables):
    """With each table's name replaced by the table, or by its file."""
    verb, reading, options = FEATURES[feature]
    own = [tables["log"]] if verb in ("score", "compare", "report") else []
    return verb, {name: tables.get(value, value) for name, value in reading.items()}, own, options


def call(feature, tables):
    verb, reading, own, options = arguments(feature, tables)
    with warnings.catch_warnings(action="ignore", category=fc.FastcvWarning):
        return getattr(fc, verb)(fc.Panel(tables["data"], id=IDS, **reading), *own, **options)


def command(feature, files, output):
    verb, reading, own, options = arguments(feature, files)
    flags = [f"--{name.replace('_', '-')}={value}" for name, value in (reading | options).items()]
    flags += [f"--forecasts={log}" for log in own]
    words = [verb, files["data"], *flags, *(f"--id={name}" for name in IDS), "-o", output]
    subprocess.run([sys.executable, "-m", "fastcv", *words], check=True, capture_output=True)


def check_table(result, from_files, written):
    assert np.isfinite(result.select(pl.selectors.float()).to_numpy()).any()
    assert_frame_equal(from_files, result)
    assert_frame_equal(pl.read_parquet(written), result)


def lines_of(page):
    """Sorted, as a file lists its columns in another order. Charts hold random ids, so they go."""
    return sorted(re.sub(r'base64,[^"]+', "", page).splitlines())


def check_page(page, from_files, written):
    assert re.search("<h1>.*“mine”", page)
    assert lines_of(page) == lines_of(from_files) == lines_of(written.read_text(encoding="utf-8"))


@pytest.mark.parametrize("size", SIZES)
def test_features(bench, size, tmp_path):
    tables = inputs(SIZES[size])
    files = {name: tmp_path / f"{name}.parquet" for name in tables}
    for name, table in tables.items():
        table.write_parquet(files[name])
    small, cells = size.endswith("ms"), {}
    units, rounds = (1e6, 9) if small else (tables["data"].height, 2)
    panels.check_naive(call("`evaluate`", tables), tables["data"], IDS)
    for feature, (verb, _, _) in FEATURES.items():
        ending, check = ("html", check_page) if verb == "report" else ("parquet", check_table)
        output = tmp_path / f"out.{ending}"
        result, function = bench.time(feature, partial(call, feature, tables), units, rounds)
        same, file = bench.time(feature, partial(call, feature, files), units, rounds, warm=False)
        _, run = bench.time(feature, partial(command, feature, files, output), units, 1, False)
        check(result, same, output)
        cells[feature] = [function, file, run]
    bench.column(size, cells)
