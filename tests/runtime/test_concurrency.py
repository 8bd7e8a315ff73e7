"""Calls from threads and processes work, or fail with a clear message."""

import multiprocessing
import os
import pickle
import signal
import subprocess
import sys
import threading
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import pytest
from polars.testing import assert_frame_equal

import fastcv as fc
from fastcv.runtime import Runtime

SALES = fc.demo_panel(40, 60).sample(fraction=1, shuffle=True, seed=1)
linux = pytest.mark.skipif(sys.platform != "linux", reason="needs fork, signals and CPU affinity")


def python(code):
    done = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, timeout=300, check=False
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


@pytest.mark.parametrize("memory", [None, "200kB"])
def test_threads_share_a_panel(memory):
    panel = fc.Panel(SALES, memory=memory)
    calls = [fc.evaluate, fc.select, fc.leaderboard, fc.coefficients] * 6
    with ThreadPoolExecutor(8) as pool:
        results = list(pool.map(lambda verb: verb(panel), calls))
    for verb, result in zip(calls, results, strict=True):
        assert_frame_equal(result, verb(panel), check_exact=True)


@pytest.mark.parametrize("memory", [None, "100MB"])
@pytest.mark.parametrize("by", ["series", "h", []])
def test_the_thread_count_changes_no_bit(by, memory):
    data = fc.demo_panel(4000, 200).sort("ds")
    one, *more = (fc.evaluate(data, fc.CV(h=4), by=by, threads=n, memory=memory) for n in (1, 2, 7))
    for result in more:
        assert_frame_equal(result, one, check_exact=True)


def test_a_panel_goes_to_a_spawned_worker():
    panel = pickle.loads(pickle.dumps(fc.Panel(SALES)))
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        assert_frame_equal(pool.submit(fc.evaluate, panel).result(300), fc.evaluate(SALES))


@linux
@pytest.mark.parametrize(
    ("parent", "expected"),
    [
        ("pass", "4 4"),
        ("from fastcv import evaluate", "4 4"),
        ("import fastcv; fastcv.evaluate([1, 2, 4, 3, 5])", "spawn spawn"),
        ("import polars; polars.LazyFrame({'a': [2, 1]}).sort('a').collect()", "spawn spawn"),
    ],
)
def test_a_forked_worker(parent, expected):
    code = f"""
import os, signal
{parent}
if not os.fork():
    signal.alarm(200)
    import fastcv
    for _ in range(2):
        try:
            print(fastcv.evaluate([1, 2, 4, 3, 5]).height, end=" ", flush=True)
        except fastcv.FastcvError as error:
            print(str(error).split('"')[1], end=" ", flush=True)
    os._exit(0)
assert os.wait()[1] == 0"""
    assert python(code) == expected


@linux
def test_the_default_heeds_cpu_affinity():
    code = f"""
import os
os.environ.pop("POLARS_MAX_THREADS", None)
os.sched_setaffinity(0, [{min(os.sched_getaffinity(0))}])
from fastcv.runtime import Runtime
print(Runtime().threads)"""
    assert python(code) == "1"


@pytest.fixture
def interruptible():
    """A shell's background job starts with Ctrl-C ignored."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


@linux
@pytest.mark.parametrize("threads", [1, 2])
def test_an_interrupt_does_not_wait_for_work_in_hand(threads, interruptible):
    released, started, finished = threading.Event(), [], []

    def work(task):
        started.append(task)
        if task == threads - 1:
            released.wait(0.3)  # until the caller is waiting
            os.kill(os.getpid(), signal.SIGINT)
        released.wait(60)
        finished.append(task)

    with pytest.raises(KeyboardInterrupt):
        list(Runtime(threads).stream(work, range(100), inline=False))
    assert (len(started), finished) == (threads, [])
    released.set()


@pytest.mark.parametrize("turns_ahead", [0, 3, 100])
def test_reading_ahead_loses_nothing_when_it_stops(turns_ahead):
    room = iter([True] * turns_ahead + [False])
    assert list(Runtime(2).ahead(iter(range(9)), room.__next__)) == list(range(9))
