"""How a block is cut into jobs."""

import numpy as np
import pytest

import fastcv as fc
from fastcv.engine.scheduling import Cost, run_blocks
from fastcv.runtime import Runtime

(BLOCK,) = fc.Panel(np.zeros((1000, 2))).blocks()


def sizes(work, size, runtime, **options):
    cost = Cost(np.full(1000, float(work)), size)
    found = list(run_blocks(BLOCK, cost, lambda s: s.stop - s.start, runtime, **options))
    assert sum(found) == 1000
    return found


@pytest.mark.parametrize("pooled", [False, True])
def test_jobs_keep_to_the_budget(pooled):
    runtime = Runtime(2, memory="600MB")
    assert (max(sizes(1, 1e6, runtime, pooled=pooled)) - 1) * 1e6 <= runtime.task_bytes
    assert sizes(1, 1e12, runtime, pooled=pooled) == [1] * 1000


def test_threads_are_used_only_as_far_as_they_pay():
    assert [len(sizes(25_000, 0, Runtime(threads))) for threads in (1, 2, 64)] == [1, 2, 8]
    assert len(sizes(100, 0, Runtime(64))) == 1


def test_pooled_jobs_ignore_the_threads():
    assert sizes(9e4, 1e5, Runtime(1), pooled=True) == sizes(9e4, 1e5, Runtime(7), pooled=True)
