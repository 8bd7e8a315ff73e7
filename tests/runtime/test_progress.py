"""The progress bar."""

import time

import pytest
from budgets import SALES, SMALL
from polars.testing import assert_frame_equal

import fastcv as fc
from fastcv.runtime import Runtime


@pytest.mark.parametrize(("counts", "shown"), [(True, "30%"), (False, "rows [00:0")])
def test_long_work_shows_on_standard_error(capsys, counts, shown):
    runtime, seen = Runtime(progress=True), ""
    with runtime.stage(10, "rows", counts=counts):
        runtime.advance(3)
        for _ in range(300):
            if shown in (seen := seen + capsys.readouterr().err):
                break
            time.sleep(0.1)
    assert shown in seen


def test_progress_changes_no_result(capsys):
    assert_frame_equal(fc.evaluate(SALES, memory=SMALL, progress=True), fc.evaluate(SALES))
    assert not capsys.readouterr().out
