"""Large buffers are used again, but never while anything refers to them."""

import gc

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import fastcv as fc
from fastcv.jit import buffers, recycling

COUNT = 1 << 18


@pytest.fixture(autouse=True)
def empty_pool():
    gc.collect()
    recycling.keep_at_most(0)
    recycling.keep_at_most(recycling.MOST_KEPT)


def place(array):
    return array.ctypes.data


@pytest.mark.parametrize("keep", [lambda a: a[5:].view(np.int64)[::2], pl.Series])
def test_memory_returns_only_after_its_last_user(keep):
    first = buffers.empty(COUNT)
    where, user = place(first), keep(first)
    del first
    second = buffers.empty(COUNT)
    assert place(second) != where
    del user
    assert place(buffers.empty(COUNT)) == where


def test_no_more_is_kept_than_a_budget_allows():
    held = [buffers.empty(COUNT) for _ in range(8)]
    del held
    assert sum(map(len, recycling._spare)) == 8 * 8 * COUNT
    fc.evaluate([1, 2, 3, 4], memory="200MB")
    assert 0 < sum(map(len, recycling._spare)) <= 5e6


def test_a_result_outlives_later_calls():
    values = np.random.default_rng(0).normal(size=(2, 30_000, 8))
    first = fc.evaluate(values[0])
    copy = pl.DataFrame(first.to_dict(as_series=False))
    for _ in range(3):
        fc.evaluate(values[1])
    assert_frame_equal(first, copy, check_exact=True)
