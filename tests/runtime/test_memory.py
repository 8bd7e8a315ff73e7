"""The size of a budget."""

import pytest
from budgets import SALES

import fastcv as fc
from fastcv.runtime.memory import bytes_of


def test_sizes():
    assert [bytes_of(m) for m in ("1GB", "512MiB", " 1.5 g ", "20000", 10**6)] == [
        10**9,
        2**29,
        15 * 10**8,
        20_000,
        10**6,
    ]
    for wrong in ("lots", "-1GB", 4, True, float("nan"), [1]):
        with pytest.raises(fc.FastcvError, match="memory must be"):
            fc.evaluate(SALES, memory=wrong)
