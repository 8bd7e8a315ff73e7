"""Listing and replacing values, however their rows repeat."""

import numpy as np
import pytest

from fastcv import runtime
from fastcv.columns.distinct import distinct_values, replaced
from fastcv.columns.stretches import owners, ranges
from fastcv.runtime import Runtime

ROWS = 60_000
PATTERNS = {
    "short cycle": lambda rng: np.arange(ROWS) % 7,
    "long cycle": lambda rng: np.arange(ROWS) % 211,
    "one value at a time": lambda rng: np.arange(ROWS) // 500,
    "ragged": lambda rng: ranges(rng.integers(90, size=600), rng.integers(200, size=600)),
    "no order": lambda rng: rng.integers(900, size=ROWS),
}


@pytest.mark.parametrize("meant", [np.int32, np.int64])
@pytest.mark.parametrize("dtype", [np.int32, np.int64])
@pytest.mark.parametrize("pattern", PATTERNS)
def test_they_equal_numpy(monkeypatch, pattern, dtype, meant):
    monkeypatch.setattr(runtime, "SLICE_ROWS", 1000)
    rng = np.random.default_rng(0)
    values = (PATTERNS[pattern](rng) - 3).astype(dtype)
    values[rng.integers(len(values), size=40)] = np.arange(40) + 10_000  # each breaks a repeat
    values[-1] = np.iinfo(dtype).min
    expected, places = np.unique(values, return_inverse=True)
    np.testing.assert_array_equal(distinct_values(values, Runtime(3)), expected)
    meanings = rng.integers(10**6, size=len(expected)).astype(meant)
    found = replaced(values, expected.astype(np.int64), meanings, Runtime(3))
    np.testing.assert_array_equal(found, meanings[places])


def test_stretches():
    assert owners(np.array([2, 0, 3])).tolist() == [0, 0, 2, 2, 2]
    assert ranges(np.array([5, 9, -1]), np.array([2, 0, 3])).tolist() == [5, 6, -1, 0, 1]
    assert ranges(4, np.array([], int)).tolist() == []
