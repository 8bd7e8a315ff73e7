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


def share_held(process, output):
    """Without --nonblocking, py-spy stops the process for each sample, which biases the count."""
    command = [PY_SPY, "record", "--gil", "--nonblocking", "--pid", str(process.pid)]
    command += ["--duration", str(SECONDS), "--rate", str(RATE), "--format", "raw", "-o", output]
    subprocess.run(command, check=True, capture_output=True)
    held = sum(int(line.rpartition(" ")[2]) for line in output.read_text().splitlines())
    return 100 * held / (SECONDS * RATE)


@pytest.mark.skipif(PY_SPY is None, reason="needs py-spy")
@pytest.mark.parametrize("call", CALLS)
def test_gil(bench, tmp_path, call):
    script = _REPEAT.format(verb=call.split()[0], arguments=CALLS[call])
    with subprocess.Popen(
        [sys.executable, "-c", script], cwd=Path(__file__).parent, stdout=subprocess.PIPE
    ) as process:
        try:
            assert int(process.stdout.readline()) > 0
            share = share_held(process, tmp_path / "held.txt")
        finally:
            process.kill()
    bench.within(f"`{call}`", "3%", share, 3, 1)
