"""A user's table of forecasts: what its columns mean, and which rows belong to which series."""

from fastcv.forecasts.layout import CUTOFF, LEAD, MODEL, Forecasts, Layout, UserModel
from fastcv.forecasts.matching import BlockForecasts, MatchedForecasts

__all__ = [
    "CUTOFF", "LEAD", "MODEL", "BlockForecasts", "Forecasts", "Layout", "MatchedForecasts",
    "UserModel",
]  # fmt: skip
