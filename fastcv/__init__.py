"""Benchmark forecasts, cross-validated for a whole panel of time series at once.

Names are imported on first use, so that importing fastcv loads neither Polars nor numba.
"""

import importlib
from typing import TYPE_CHECKING, Any

from fastcv.errors import FastcvError
from fastcv.notices import FastcvWarning
from fastcv.schemes import CV, Future, Holdout, InSample

if TYPE_CHECKING:
    from fastcv import plot
    from fastcv.api.benchmarks import benchmarks
    from fastcv.api.coefficients import coefficients
    from fastcv.api.compare import compare
    from fastcv.api.describe import describe
    from fastcv.api.evaluate import evaluate, score
    from fastcv.api.leaderboard import leaderboard
    from fastcv.api.predict import predict
    from fastcv.api.profile import profile
    from fastcv.api.select import select
    from fastcv.demo import demo_panel
    from fastcv.forecasts import Forecasts
    from fastcv.metrics.scale import Scale
    from fastcv.models import (
        ARIMA,
        ETS,
        SES,
        TSB,
        Adjusted,
        Average,
        Best,
        BoxCox,
        Croston,
        Drift,
        Mean,
        Naive,
        Naive2,
        Theta,
        Trend,
        Zero,
    )
    from fastcv.panel.panel import Panel
    from fastcv.reporting import report

__version__ = "0.1.0"

__all__ = [
    "ARIMA", "CV", "ETS", "SES", "TSB", "Adjusted", "Average", "Best", "BoxCox", "Croston", "Drift",
    "FastcvError", "FastcvWarning", "Forecasts", "Future", "Holdout", "InSample", "Mean", "Naive",
    "Naive2", "Panel", "Scale", "Theta", "Trend", "Zero", "benchmarks", "coefficients", "compare",
    "demo_panel", "describe", "evaluate", "leaderboard", "plot", "predict", "profile", "report",
    "score", "select",
]  # fmt: skip

# Where the public names are. The rest are models.
_MODULES = {
    "Forecasts": "forecasts",
    "Panel": "panel.panel",
    "Scale": "metrics.scale",
    "benchmarks": "api.benchmarks",
    "coefficients": "api.coefficients",
    "compare": "api.compare",
    "demo_panel": "demo",
    "describe": "api.describe",
    "evaluate": "api.evaluate",
    "leaderboard": "api.leaderboard",
    "predict": "api.predict",
    "profile": "api.profile",
    "report": "reporting",
    "score": "api.evaluate",
    "select": "api.select",
}


def __getattr__(name: str) -> Any:
    if name == "plot":
        return importlib.import_module("fastcv.plot")
    if name not in __all__:
        raise AttributeError(f"module 'fastcv' has no attribute {name!r}")
    module = importlib.import_module(f"fastcv.{_MODULES.get(name, 'models')}")
    globals()[name] = getattr(module, name)
    return globals()[name]


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
