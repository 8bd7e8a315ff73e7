"""Stamps that are off the calendar's grid. Near ones are moved to it, and far ones refused."""

from dataclasses import replace

import numpy as np

from fastcv.calendar import grid
from fastcv.calendar.inference import deviations
from fastcv.columns.stretches import owners, ranges
from fastcv.errors import Offence
from fastcv.panel import frequency
from fastcv.panel.arranging import on_grid
from fastcv.panel.block import Block
from fastcv.panel.options import Policy
from fastcv.panel.ticking import TickedRows
from fastcv.runtime import Runtime

_FAULTS = {
    "weekend_stamps": "on a weekend",
    "off_calendar": "that the calendar does not list",
    "far_stamps": "more than a fifth of a period off the grid",
    "stray_stamps": "off the grid",
}


class OffGrid(Offence):
    """The calendar does not hold all rows."""


def _off_grid(ticked: TickedRows, wrong: np.ndarray, kind: str) -> OffGrid:
    likely = frequency.likelier_frequency(ticked.rows, ticked.calendar)
    advice = f'The stamps look like "{likely}".' if likely else "Correct any that are mistyped."
    return OffGrid(
        'At frequency "{freq}" there are {count} {fault}, first {first}. {advice}',
        kind=kind,
        count=int(wrong.sum()),
        unit="stamp",
        first=ticked.rows.describe(int(wrong.argmax())),
        options=frequency.FIX_OPTIONS,
        freq=ticked.calendar.freq,
        fault=_FAULTS[kind],
        advice=f"{advice} {frequency.FIXES}",
    )


def refuse_closed(ticked: TickedRows) -> None:
    if ticked.closed:
        kind = "weekend_stamps" if ticked.calendar.clock == "business" else "off_calendar"
        raise _off_grid(ticked, ticked.calendar.is_closed(ticked.ticks), kind)


class Strays:
    """How far each row is from its series' grid. Rows too far to be moved are refused at once."""

    def __init__(self, ticked: TickedRows) -> None:
        calendar, self._ticked = ticked.calendar, ticked
        self._away = away = deviations(ticked.ticks, ticked.rows.grouping.of_rows(), calendar.step)
        if (far := np.abs(away) > calendar.tolerance).any():
            raise _off_grid(ticked, far, "far_stamps")
        self._by_daylight = (away != 0) & (np.abs(away) == calendar.daylight)
        self._astray = (away != 0) & ~self._by_daylight
        self.count = int(self._astray.sum())
        self.swing = bool(self._by_daylight.any())

    def error(self) -> OffGrid:
        """For when they prove too many to be mistakes."""
        return _off_grid(self._ticked, self._astray, "stray_stamps")

    def moved_to_grid(self, policy: Policy, runtime: Runtime) -> Block:
        moved = replace(self._ticked, ticks=self._ticked.ticks - self._away)
        block = on_grid(moved, policy, runtime)
        assert block is not None and block.first is not None
        where = f"moved to the {moved.calendar.freq} grid"
        runtime.notices.add("moved_stamps", self.count, "stamp", where)
        if not (shifted := self._by_daylight).any():
            return block
        # Keep the stamps that daylight saving shifted, so that results join back to the data.
        series = owners(block.length)
        regular = block.times(series, ranges(0, block.length))
        stamps = np.empty(len(block.values), np.int64)
        stamps[ranges(block.start, block.length)] = grid.integers(regular)
        rows = np.flatnonzero(shifted)
        slots = moved.slots(block.first, block.start, rows, moved.rows.grouping.of_rows()[rows])
        stamps[slots] = grid.integers(moved.rows.times)[shifted]
        return replace(block, stamps=stamps)
