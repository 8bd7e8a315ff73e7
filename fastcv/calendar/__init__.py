"""Time as whole numbers: clocks, the grid of periods on them, and how a grid is found."""

from fastcv.calendar.grid import Calendar, parse_frequency
from fastcv.calendar.inference import infer, regularity

__all__ = ["Calendar", "infer", "parse_frequency", "regularity"]
