"""Other shapes, frame to result."""

import panels
import pytest
from panels import ROWS, check_main, check_naive, dense, main_job
from yardsticks import make_panel, polars_by_hand

import fastcv as fc

SHAPES = {
    "Ragged lengths": (1.5, lambda: panels.ragged(11)),
    "One series of 10M": (2.5, lambda: panels.one_series(12, 10_000_019)),
    "400,000 monthly series of 24": (2.5, lambda: panels.monthly(13)),
    "Ten times the size": (1.3, lambda: make_panel(500_009, 199, 14)),
    "Sparse retail, 30,490 by 1,941": (None, lambda: panels.retail(15)),
}


@pytest.mark.parametrize("shape", SHAPES)
def test_shape(bench, shape):
    limit, make = SHAPES[shape]
    frame = make().rechunk()
    ids = frame.columns[:-2]
    jobs = lambda: fc.evaluate(fc.Panel(frame, id=ids)), main_job
    result, time, main = bench.in_turn(*jobs, frame.height, turns=5, their_units=ROWS)
    check_naive(result, frame, ids)
    bench.within(shape, "the main job", time, main, limit)


def test_one_small_series(bench):
    frame = make_panel(1, 200, 16)
    result, time = bench.time("fastcv", lambda: fc.evaluate(frame), 1e3, rounds=300)
    check_main(result, dense(frame))
    theirs = bench.time("by hand", lambda: polars_by_hand(frame), 1e3, rounds=300)[1]
    bench.within("One series of 200, microseconds", "Polars by hand", time, theirs, 0.5)
