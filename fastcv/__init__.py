"""Benchmark forecasts, cross-validated for a whole panel of time series at once.

Names are imported on first use, so that importing fastcv loads neither Polars nor numba.
"""

import importlib
from typing import TYPE_CHECKING, Any

from fastcv import models
from fastcv.errors import FastcvError
from fastcv.metrics import Scale
from fastcv.models import *  # noqa: F403
from fastcv.notices import FastcvWarning
from fastcv.schemes import CV, Future, Holdout, InSample

if TYPE_CHECKING:
    from fastcv import plot
    from fastcv.demo import demo_panel
    from fastcv.panel.panel import Panel
    from fastcv.reporting import report
    from fastcv.verbs.comparing import compare
    from fastcv.verbs.evaluating import evaluate, score
    from fastcv.verbs.fitting import coefficients, describe
    from fastcv.verbs.predicting import predict
    from fastcv.verbs.ranking import leaderboard
    from fastcv.verbs.selecting import select

__version__ = "0.1.0"

_LAZY = {
    "Panel": "panel.panel",
    "coefficients": "verbs.fitting",
    "compare": "verbs.comparing",
    "demo_panel": "demo",
    "describe": "verbs.fitting",
    "evaluate": "verbs.evaluating",
    "leaderboard": "verbs.ranking",
    "predict": "verbs.predicting",
    "report": "reporting",
    "score": "verbs.evaluating",
    "select": "verbs.selecting",
}
__all__ = [
    "CV", "FastcvError", "FastcvWarning", "Future", "Holdout", "InSample", "Panel", "Scale",
    "coefficients", "compare", "demo_panel", "describe", "evaluate", "leaderboard", "plot",
    "predict", "report", "score", "select",
]  # fmt: skip
__all__ += models.__all__


def __getattr__(name: str) -> Any:
    if name == "plot":
        return importlib.import_module("fastcv.plot")
    if name not in _LAZY:
        raise AttributeError(f"module 'fastcv' has no attribute {name!r}")
    globals()[name] = getattr(importlib.import_module(f"fastcv.{_LAZY[name]}"), name)
    return globals()[name]


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
