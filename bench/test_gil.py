"""The share of a one-thread run that holds the GIL, in percent.

By py-spy, on a ready `Panel`. It bounds what more cores can gain: 3% allows 33 times the speed.
"""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

PY_SPY = shutil.which("py-spy", path=Path(sys.executable).parent)
SECONDS, RATE = 5, 480

CALLS = {
    "evaluate": "panel",
    "evaluate by=[]": "panel, by=[]",
    "select": "panel",
    "leaderboard": "panel",
    "predict": "panel, fc.CV()",
    "describe": "panel",
    "coefficients": "panel",
    "profile": "panel",
    "score": "panel, log",
    "compare": "panel, log",
}
_REPEAT = """
import fastcv as fc, panels
panel = fc.Panel(panels.main_panel())
log = fc.predict(panel, fc.CV(), models="naive:name=mine").rechunk()
print(fc.{verb}({arguments}, threads=1).height, flush=True)
while True:
    fc.{verb}({arguments}, threads=1)
"""


def samples(process, output, *options):
    """How often each stack was seen."""
    command = [PY_SPY, "record", "--pid", str(process.pid), "--format", "raw", "--output", output]
    command += ["--duration", str(SECONDS), "--rate", str(RATE), "--nonblocking", *options]
    subprocess.run(command, check=True, capture_output=True)
    lines = (line.rpartition(" ") for line in output.read_text().splitlines())
    return {stack: int(count) for stack, _, count in lines}


@pytest.mark.skipif(PY_SPY is None, reason="needs py-spy")
@pytest.mark.parametrize("call", CALLS)
def test_gil(bench, tmp_path, call):
    script = _REPEAT.format(verb=call.split()[0], arguments=CALLS[call])
    with subprocess.Popen(
        [sys.executable, "-c", script], cwd=Path(__file__).parent, stdout=subprocess.PIPE
    ) as process:
        try:
            assert int(process.stdout.readline()) > 0
            held = samples(process, tmp_path / "held.txt", "--gil")
        finally:
            process.kill()
    share = 100 * sum(held.values()) / (SECONDS * RATE)
    bench.within(f"`{call}`", "3%", share, 3, 1)
