"""Pictures and a styled table. They need the `plot` extra, and neither pyplot nor a display."""

from fastcv.plot.series import fitted, forecast
from fastcv.plot.styled import table
from fastcv.plot.summaries import horizon, skill

__all__ = ["fitted", "forecast", "horizon", "skill", "table"]
