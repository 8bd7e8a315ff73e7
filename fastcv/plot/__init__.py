"""Pictures and a styled table. They need the `plot` extra, and neither pyplot nor a display."""

from fastcv.plot.lead_chart import horizon
from fastcv.plot.series_pictures import fitted, forecast
from fastcv.plot.skill_histogram import skill
from fastcv.plot.styled_table import table

__all__ = ["fitted", "forecast", "horizon", "skill", "table"]
