"""FASTCV_DEBUG=1 catches planted faults that are otherwise silent."""

import os
import subprocess
import sys

PLANTED = """
import numpy as np
from fastcv.jit import Floats, Ints, Struct, address, buffers, bytes_at, helper, kernel
from fastcv.jit.vectors import LANES, gather, load, store, total

class Probe(Struct):
    values: Floats
    neighbour: Floats
    absent: Floats
    places: Ints
    at: int
    found: float

@helper
def poke(values, at):
    values[at] = 1.0

@kernel
def write(p: Probe) -> None:
    poke(p.values + 2, p.at - 2)

@kernel
def write_vector(p: Probe) -> None:
    store(p.values, p.at, 1.0)

@kernel
def read_vector(p: Probe) -> None:
    p.found = total(load(p.values, p.at))

@kernel
def read_apart(p: Probe) -> None:
    p.places[LANES - 1] = p.at
    p.found = total(gather(p.values, p.places))

@kernel
def read_by_address(p: Probe) -> None:
    p.found = bytes_at(address(p.values), 16)[p.at]

@kernel
def read_absent(p: Probe) -> None:
    p.found = p.absent[0]

def caught(fault, at):
    try:
        fault(Probe.with_buffers(16, absent=None, at=at))
    except IndexError as error:
        return str(error)

for fault, last in [
    (write, 15), (write_vector, 16 - LANES), (read_vector, 16 - LANES), (read_apart, 15),
    (read_by_address, 15),
]:
    assert not caught(fault, 0) and not caught(fault, last)
    assert caught(fault, -1) and caught(fault, last + 1)
assert caught(read_absent, 0)
assert (buffers.empty(3) < -1e200).all() and (buffers.empty(3, np.int64) < -(2**60)).all()
assert (buffers.rows(2, 8) < -1e200).all()
print(caught(write, 16))
"""


def test_one_value_past_either_end_is_caught_and_named():
    run = subprocess.run(
        [sys.executable, "-c", PLANTED],
        env=os.environ | {"FASTCV_DEBUG": "1"},
        capture_output=True,
        text=True,
    )
    assert (run.stdout, run.stderr) == ("__main__.poke went outside a buffer\n", "")
