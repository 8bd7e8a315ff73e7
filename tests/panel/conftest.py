"""Running small tables as large ones run."""

import pytest

from fastcv import runtime


@pytest.fixture(params=[10**6, 40], ids=["whole", "sliced"])
def slicing(request, monkeypatch):
    """Small tables then take the paths of large ones: several threads, and hashing for no order."""
    monkeypatch.setattr(runtime, "SLICE_ROWS", request.param)
    if request.param < 100:
        monkeypatch.setattr("fastcv.columns.runs._ALWAYS_RUNS", 3)
