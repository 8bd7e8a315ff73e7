"""Work that nobody waits for comes to an end."""

import signal
import subprocess
import sys

import pytest

from fastcv.runtime import Runtime, stop_flag

# Left alone, this fits for hours. It says when it has called the kernel that does so.
SCRIPT = """
import signal
import numpy as np
import fastcv as fc
from fastcv.jit import Kernel

signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores it
y = np.random.default_rng(0).normal(size=50_000).cumsum()
model = fc.{family}(period=24, refit=1)
fc.evaluate(y[:60], models=model)  # compiles
call = Kernel.__call__

def announced_call(kernel, *structs):
    if type(structs[0]).__name__ == "Traversal":
        print("fitting", flush=True)
    call(kernel, *structs)

Kernel.__call__ = announced_call
fc.evaluate(y, models=model)
"""


def test_the_flag_is_set_when_the_caller_stops_waiting():
    runtime = Runtime(2)
    flags = runtime.stream(lambda _: stop_flag(), range(9), inline=False)
    flag = next(flags)
    assert not flag[0]
    flags.close()
    assert flag[0]
    assert not stop_flag()[0]
    assert runtime.each(lambda _: stop_flag()[0], range(3)) == [0, 0, 0]


@pytest.mark.skipif(sys.platform == "win32", reason="needs signals")
@pytest.mark.parametrize("family", ["ETS", "ARIMA"])
def test_ctrl_c_ends_a_script_that_is_fitting(family):
    command = [sys.executable, "-c", SCRIPT.format(family=family)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as script:
        try:
            assert script.stdout.readline() == b"fitting\n"
            script.send_signal(signal.SIGINT)
            _, errors = script.communicate(timeout=60)
        finally:
            script.kill()
    assert errors.splitlines()[-1] == b"KeyboardInterrupt"
    assert b"CancelledError" not in errors
