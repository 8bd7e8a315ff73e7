"""Other orders and sources."""

import numpy as np
import polars as pl
import pyarrow as pa
import pytest
from panels import ROWS, check_main, dense, main_job, main_panel
from yardsticks import INIT, MEASURES, polars_by_hand

import fastcv as fc


@pytest.mark.parametrize("order", ["Ordered by date", "Shuffled"])
def test_unsorted(bench, order):
    frame = main_panel().sample(fraction=1, shuffle=True, seed=1)
    frame = frame if order == "Shuffled" else frame.sort("ds", "unique_id")
    result, time = bench.time("fastcv", lambda: fc.evaluate(frame), ROWS)
    check_main(result, dense(main_panel()))
    theirs = bench.time("by hand", lambda: polars_by_hand(frame), ROWS, 2, warm=False)[1]
    bench.faster(order, "Polars by hand", time, theirs, 15, 30)


def test_absent_rows(bench):
    frame = main_panel().filter(np.random.default_rng(2).random(ROWS) > 0.05).rechunk()
    result, time, plain = bench.in_turn(lambda: fc.evaluate(frame), main_job, ROWS)
    expected = frame.group_by("unique_id").agg(pl.col("y").diff().slice(3).abs().mean())
    np.testing.assert_allclose(result.filter(model="naive")["mae"], expected.sort("unique_id")["y"])
    bench.within("5% of rows absent", "the complete frame", time, plain, 1.5, 1.2)


def test_csv(bench, tmp_path):
    main_panel().write_csv(path := tmp_path / "panel.csv")
    jobs = lambda: fc.evaluate(path), lambda: pl.read_csv(path)
    result, time, theirs = bench.in_turn(*jobs, ROWS, turns=5, rounds=2)
    check_main(result, dense(main_panel()))
    bench.within("CSV file to result", "`pl.read_csv`", time, theirs, 1.5, 1.2)


def _two_ids(frame):
    parts = pl.col("unique_id").str.split_exact("/", 1).struct.rename_fields(["store", "sku"])
    frame = frame.with_columns(parts).unnest("unique_id").rechunk()
    return lambda: fc.Panel(frame, id=["store", "sku"])


def _as(table):
    return lambda: table


FORMS = {
    "Two id columns": _two_ids,
    "pandas": lambda frame: _as(frame.to_pandas().astype({"unique_id": "string[pyarrow]"})),
    "pandas, ids as Python objects": lambda frame: _as(
        frame.to_pandas().astype({"unique_id": object})
    ),
    "Arrow": lambda frame: _as(
        frame.to_arrow().cast(
            pa.schema({"unique_id": pa.string(), "ds": pa.date32(), "y": pa.float64()})
        )
    ),
}


@pytest.mark.parametrize("form", FORMS)
def test_forms(bench, form):
    source = FORMS[form](main_panel())
    result, time, plain = bench.in_turn(lambda: fc.evaluate(source()), main_job, ROWS, turns=3)
    check_main(result, dense(main_panel()))
    bench.within(form, "the Polars frame", time, plain, 2)


def numpy_by_hand(y):
    t = np.arange(INIT, y.shape[1])
    total = y.cumsum(axis=1)[:, INIT - 1 : -1]
    moment = (y * np.arange(y.shape[1])).cumsum(axis=1)[:, INIT - 1 : -1]
    last, actual, changes = y[:, INIT - 1 : -1], y[:, INIT:], np.diff(y[:, :-1])
    size, square = np.abs(changes).mean(axis=1), (changes**2).mean(axis=1)
    mean = total / t
    trend = mean + (moment - total * ((t - 1) / 2)) * (6 / (t * (t - 1)))
    table = []
    for forecast in (mean, last, last + (last - y[:, :1]) / (t - 1), trend):
        e = actual - forecast
        me, mse, mae, share = (
            e.mean(axis=1),
            (e * e).mean(axis=1),
            np.abs(e).mean(axis=1),
            e / actual,
        )
        c = e - me[:, None]
        acf = (c[:, 1:] * c[:, :-1]).sum(axis=1) / (c * c).sum(axis=1)
        shares = 100 * share.mean(axis=1), 100 * np.abs(share).mean(axis=1)
        table.append([me, mse, mse**0.5, mae, *shares, mae / size, (mse / square) ** 0.5, acf])
    return np.transpose(table, (2, 0, 1)).reshape(-1, len(MEASURES))


def test_array(bench):
    values = dense(main_panel())
    result, time = bench.time("fastcv", lambda: fc.evaluate(values), ROWS, rounds=15)
    expected, theirs = bench.time("numpy", lambda: numpy_by_hand(values), ROWS, rounds=3)
    np.testing.assert_allclose(result.select(MEASURES), expected, rtol=1e-6, atol=1e-8)
    bench.faster("Dense 2-D array", "vectorised NumPy", time, theirs, 20)
