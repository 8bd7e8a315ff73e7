"""One self-contained HTML page on how forecasts stand against the benchmarks."""

from fastcv.reporting.page import report

__all__ = ["report"]
