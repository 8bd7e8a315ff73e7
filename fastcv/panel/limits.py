"""How far gaps may inflate a panel."""

import numpy as np

from fastcv.calendar import Calendar, grid
from fastcv.errors import FastcvError
from fastcv.panel.frequency import FIXES
from fastcv.panel.rows import Rows, sorted_times
from fastcv.runtime import check_fits

# A series is refused if under a tenth of its periods have a row, and it spans more than either.
LONGEST_SPARSE_PERIODS = 1_000_000
LONGEST_SPARSE_YEARS = 100


def check_inflation(rows: Rows, calendar: Calendar, length: np.ndarray, counts: np.ndarray) -> None:
    """Refuse, before anything is allocated, what a mistyped stamp or frequency would blow up."""
    longest = LONGEST_SPARSE_PERIODS
    if calendar.day:
        stretch = 2 if calendar.clock == "business" else 1
        longest = min(longest, stretch * LONGEST_SPARSE_YEARS * 366 * calendar.day // calendar.step)
    inflated = (length > max(longest, 1000)) & (length > 10 * counts)
    if inflated.any():
        times, series = sorted_times(rows, inflated)
        steps = np.diff(grid.integers(times).astype(float), append=0) * (
            np.diff(series, append=-1) == 0
        )
        gap = int(steps.argmax())
        own = np.flatnonzero(series == series[gap])
        lonely = times[gap + 1] if steps[gap] and 2 * (gap + 1 - own[0]) >= len(own) else times[gap]
        if (
            2 * steps[gap] < length[series[gap]] * calendar.step / 3
        ):  # zeros run on to the last stamp
            lonely = rows.times.max()
        raise FastcvError(
            f"{times.name} {lonely} would stretch {rows.grouping.name(series[gap])} to "
            f"{length[series[gap]]:,} periods of {calendar.freq}, nearly all of them empty. "
            f"Correct the stamp if it is mistyped. {FIXES}"
        )
    slots = length.sum(dtype=float)
    what = f"With its gaps, the panel has {slots:,.0f} periods of {calendar.freq}, which"
    check_fits(8 * slots, what, FIXES)
