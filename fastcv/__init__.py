"""Benchmark forecasts, cross-validated for a whole panel of time series at once."""

from fastcv.errors import FastcvError, FastcvWarning

__version__ = "0.1.0"
__all__ = ["FastcvError", "FastcvWarning"]
