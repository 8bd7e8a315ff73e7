"""Checking that results, notices and errors under a budget are those of a run in memory."""

import warnings

import pytest
from polars.testing import assert_frame_equal

import fastcv as fc

SMALL = "200kB"  # batches of 260 rows
SALES = fc.demo_panel(60, 40).sample(fraction=0.93, shuffle=True, seed=1)


def outcome(call):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        return call(), [str(warning.message) for warning in caught]


def assert_same_panel(source, **options):
    whole, notices = outcome(lambda: fc.Panel(source, **options))
    stored, counted = outcome(lambda: fc.Panel(source, memory=SMALL, **options))
    assert whole.in_memory and len(stored.block_sizes()) > 1
    assert_frame_equal(stored.to_frame(), whole.to_frame(), check_exact=True)
    assert_frame_equal(stored.keys, whole.keys)
    assert (len(stored), stored.freq, counted) == (len(whole), whole.freq, notices)
    return stored


def assert_same_result(call, exact=True):
    (whole, notices), (stored, counted) = outcome(call), outcome(lambda: call(memory=SMALL))
    assert whole.height
    assert_frame_equal(stored, whole, check_exact=exact, rel_tol=1e-11, abs_tol=1e-11)
    assert counted == notices


def assert_same_error(source, match, **options):
    with pytest.raises(fc.FastcvError, match=match) as whole:
        fc.Panel(source, **options)
    with pytest.raises(fc.FastcvError) as stored:
        fc.Panel(source, memory=SMALL, **options)
    assert str(stored.value) == str(whole.value)
    assert (stored.value.kind, stored.value.count) == (whole.value.kind, whole.value.count)
    return whole.value
