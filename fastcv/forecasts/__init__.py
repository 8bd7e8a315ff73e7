"""A user's table of forecasts: what its columns mean, and which rows belong to which series.

`patterns` says what a name means. From the header `keys` finds what each row is a forecast of; from
the `contents`, `parts` and `lineup` find the models; and together they make the `layout`. Then
`matching` places the rows in a block by `dating`, and `merging` leaves one for each forecast.
"""

from fastcv.forecasts.block_forecasts import BlockForecasts
from fastcv.forecasts.layout import CUTOFF, LEAD, MODEL, Layout
from fastcv.forecasts.lineup import UserModel
from fastcv.forecasts.matching import MatchedForecasts
from fastcv.forecasts.table import Forecasts

__all__ = [
    "CUTOFF", "LEAD", "MODEL", "BlockForecasts", "Forecasts", "Layout", "MatchedForecasts",
    "UserModel",
]  # fmt: skip
