"""Time as whole numbers: clocks, the grid of periods on them, and how a grid is found."""

from fastcv.calendar.grid import Calendar
from fastcv.calendar.inference import infer, regularity
from fastcv.calendar.spelling import parse_frequency

__all__ = ["Calendar", "infer", "parse_frequency", "regularity"]
