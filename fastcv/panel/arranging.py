"""Rows to series. Each value goes straight to its slot; rows already in place are not copied."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from fastcv.calendar import Calendar, grid, months
from fastcv.calendar.inference import deviations, is_rare
from fastcv.columns.grouping import bounds_of, ranges
from fastcv.errors import FastcvError, counted
from fastcv.kernels import placing
from fastcv.panel import duplicates, frequency, limits
from fastcv.panel.block import Block
from fastcv.panel.rows import Policy, Rows, sorting
from fastcv.runtime import Runtime


class OffGrid(FastcvError):
    """The calendar does not hold all rows."""


def arrange(rows: Rows, policy: Policy, runtime: Runtime) -> Block:
    calendar = frequency.chosen_calendar(rows, policy)
    if policy.gaps == "ignore" or calendar is None:
        return inspected(_consecutive(rows, calendar, policy, runtime), runtime)
    try:
        block = _Placer(rows, calendar, policy, runtime).place()
    except OffGrid:
        if policy.freq is not None or policy.calendar is not None:
            raise
        better = frequency.inferred(rows, policy, thorough=True)  # the sample may have misled
        if better is None or better == calendar:
            raise
        block = _Placer(rows, better, policy, runtime).place()
    return inspected(block, runtime)


def inspected(block: Block, runtime: Runtime) -> Block:
    """Trim the series, and count what is missing inside them."""
    cuts = _balanced(bounds_of(block.length), runtime)
    pieces = runtime.each(lambda series: block[series].trimmed(), cuts)
    names = ["start", "length", "missing", "infinite"] + ["first"] * (block.first is not None)
    joined: dict[str, Any] = {
        name: np.concatenate([getattr(piece, name) for piece in pieces]) for name in names
    }
    block = replace(block, **joined) if len(pieces) > 1 else pieces[0]
    runtime.notices.add("missing_periods", block.missing.sum(), "missing period", "inside series")
    return block


def _balanced(bounds: np.ndarray, runtime: Runtime) -> list[slice]:
    """Cut runs, or series, into a slice for each thread, by their rows."""
    cuts = np.searchsorted(bounds, [piece.start for piece in runtime.slices(int(bounds[-1]))])
    edges = sorted({*cuts.tolist(), len(bounds) - 1})
    return list(map(slice, edges, edges[1:]))


def new_block(rows: Rows, values: np.ndarray, start: np.ndarray, length: np.ndarray) -> Block:
    keys, time, dtype = rows.grouping.keys, rows.times.name, rows.times.dtype
    return Block(keys, time, rows.value, values, start, length, start, start, dtype, None, None)


def _consecutive(rows: Rows, calendar: Calendar | None, policy: Policy, runtime: Runtime) -> Block:
    kept = np.flatnonzero(~np.isnan(rows.values))
    series, stamps = rows.grouping.of_rows()[kept], grid.integers(rows.times)[kept]
    if (order := sorting(series, stamps)) is not None:
        kept, series, stamps = kept[order], series[order], stamps[order]
    new = np.ones(len(kept), bool)
    new[1:] = (series[1:] != series[:-1]) | (stamps[1:] != stamps[:-1])
    values = rows.values[kept[new]] if len(kept) else np.full(1, np.nan)  # never an empty buffer
    if not new.all():
        slots = len(values) + np.arange(len(rows))  # rows with no value claim nothing
        slots[kept] = np.cumsum(new) - 1
        duplicates.merge(rows, slots, values, policy.duplicates, runtime.notices)
    length = np.bincount(series[new], minlength=rows.grouping.count)
    block = new_block(rows, values, bounds_of(length)[:-1], length)
    own = stamps[new] if len(kept) else grid.integers(rows.times)[:1]
    return replace(block, calendar=calendar, stamps=own.astype(np.int64))


@dataclass
class _Placer:
    rows: Rows
    calendar: Calendar
    policy: Policy
    runtime: Runtime
    rules: np.ndarray | None = None

    def place(self) -> Block:
        calendar, ticks = self.calendar, self._ticks()

        def off_their_day(rows: slice) -> bool:
            days = ticks[rows] // calendar.day
            return bool((days // grid.MONTH_DAYS * grid.MONTH_DAYS != days).any())

        if calendar.clock == "business":
            self._refuse(calendar.on_weekend(ticks), "on a weekend")
        if calendar.clock == "month" and any(self.runtime.each(off_their_day, self._pieces())):
            self.rules = calendar.series_rules(self.rows.times, self.rows.grouping.of_rows)
            ticks = ticks if self.rules is None else self._ticks()
        return self._place(ticks) or self._place_strays(ticks)

    def _pieces(self) -> list[slice]:
        """Few enough rows at a time that temporary arrays stay in cache."""
        return self.runtime.slices(len(self.rows), each=len(self.rows))

    def _ticks(self) -> np.ndarray:
        times, calendar = self.rows.times, self.calendar
        if self.rules is not None:
            return calendar.ticks(times, self.rules[self.rows.grouping.of_rows()])
        if calendar.clock == "plain":
            return calendar.ticks(times)
        ticks = np.empty(len(times), calendar.ticks(times.head(1)).dtype)

        def convert(rows: slice) -> None:
            ticks[rows] = calendar.ticks(times[rows])

        self.runtime.each(convert, self._pieces())
        return ticks

    def _tasks(self, ticks: np.ndarray) -> list[placing.Rows]:
        grouping, bounds = self.rows.grouping, self.rows.grouping.bounds
        cuts = (
            self.runtime.slices(len(ticks)) if bounds is None else _balanced(bounds, self.runtime)
        )
        return [
            placing.Rows(
                ticks=ticks.ctypes.data, wide=ticks.itemsize == 8, step=self.calendar.step,
                values=self.rows.values, grouped=bounds is not None, bounds=bounds,
                series=grouping.series, begin=cut.start, end=cut.stop,
            )
            for cut in cuts
        ]  # fmt: skip

    def _survey(self, task: placing.Rows) -> tuple[np.ndarray, bool]:
        extents = np.empty((self.rows.grouping.count, 3), np.int64)
        extents[:, 0], extents[:, 1], extents[:, 2] = 2**63 - 1, -(2**63), 0
        placing.survey(task, found := placing.Extents(extents=extents))
        return extents, found.memory.uneven

    def _place(self, ticks: np.ndarray) -> Block | None:
        """None if any tick is off its series' grid."""
        rows, step, tasks = self.rows, self.calendar.step, self._tasks(ticks)
        surveys = self.runtime.each(self._survey, tasks)
        first, last, counts = (surveys[0][0][:, column].copy() for column in range(3))
        for extents, _ in surveys[1:]:
            first, last = np.minimum(first, extents[:, 0]), np.maximum(last, extents[:, 1])
            counts += extents[:, 2]
        if self.policy.gaps == "zero":
            last = np.maximum(last, self._ends() + self.calendar.daylight)
        length = ((last - first).view(np.uint64) // step + 1).clip(max=2**62).view(np.int64)
        start = None if any(uneven for _, uneven in surveys) else self._starts_in_place()
        if start is not None and (length == counts).all():
            values = rows.values
        else:
            limits.check_inflation(rows, self.calendar, length, counts)
            start = bounds_of(length)[:-1]
            values = np.empty(int(length.sum()))
            if not self._scatter(tasks, values, first, start):
                return None
            self._fill(ticks, values, first, start)
        block = new_block(rows, values, start, length)
        return replace(block, calendar=self.calendar, first=first, rules=self.rules)

    def _ends(self) -> np.ndarray:
        """The panel's last stamp as a tick, for each series' rule."""
        end = frequency.last_stamp(self.rows, self.policy)
        if self.rules is None:
            return self.calendar.ticks(end)
        every = np.arange(1, max(months.RULES) + 1)
        return self.calendar.ticks(end.new_from_index(0, len(every)), every)[self.rules - 1]

    def _starts_in_place(self) -> np.ndarray | None:
        """Each series' first row, if its rows are all together."""
        grouping = self.rows.grouping
        opens = np.flatnonzero(np.diff(grouping.series, prepend=-1))
        if grouping.bounds is None or len(opens) > grouping.count:
            return None
        start = np.empty(grouping.count, np.int64)
        start[grouping.series[opens]] = grouping.bounds[opens]
        return start

    def _scatter(
        self, tasks: list[placing.Rows], values: np.ndarray, first: np.ndarray, start: np.ndarray
    ) -> bool:
        bits, origins = values.view(np.int64), np.column_stack([first, start])
        self.runtime.each(
            lambda cut: bits[cut].fill(placing.ABSENT), self.runtime.slices(len(bits))
        )

        def scatter(task: placing.Rows) -> int:
            placing.scatter(task, slots := placing.Slots(origins=origins, values=values))
            return slots.memory.off_grid

        return not any(self.runtime.each(scatter, tasks))

    def _slots(self, ticks: np.ndarray, first: np.ndarray, start: np.ndarray) -> np.ndarray:
        series = self.rows.grouping.of_rows()
        return start[series] + (ticks - first[series]) // self.calendar.step

    def _fill(
        self, ticks: np.ndarray, values: np.ndarray, first: np.ndarray, start: np.ndarray
    ) -> None:
        """Settle the slots that no row claimed, and those that several did."""
        zero, notices = self.policy.gaps == "zero", self.runtime.notices

        def settle(cut: slice) -> int:
            unclaimed = values[cut].view(np.int64) == placing.ABSENT
            if zero:
                np.putmask(values[cut], unclaimed, 0.0)
            return int(np.count_nonzero(unclaimed))

        absent = sum(self.runtime.each(settle, self.runtime.slices(len(values), each=4)))
        if len(values) - absent < len(ticks):
            slots = self._slots(ticks, first, start)
            duplicates.merge(self.rows, slots, values, self.policy.duplicates, notices)
        notices.add("zero_filled", absent * zero, "absent period", "taken as 0")
        suspect = self.policy.freq is not None and 2 * absent > len(values)
        if suspect and (likely := frequency.likelier_frequency(self.rows, self.calendar)):
            notices.remark(
                "unlikely_frequency",
                f'freq="{self.policy.freq}" was given, but the stamps look like "{likely}"',
            )

    def _place_strays(self, ticks: np.ndarray) -> Block:
        calendar = self.calendar
        away = deviations(ticks, self.rows.grouping.of_rows(), calendar.step)
        self._refuse(
            np.abs(away) > calendar.tolerance, "more than a fifth of a period off the grid"
        )
        shifted = (away != 0) & (np.abs(away) == calendar.daylight)
        strays = (away != 0) & ~shifted
        settled = self.policy.freq is not None or self.policy.calendar is not None
        if not settled and not is_rare(int(strays.sum()), len(ticks) - self.rows.grouping.count):
            self._refuse(strays, "off the grid")
        block = self._place(ticks := ticks - away)
        assert block is not None and block.first is not None
        self.runtime.notices.add(
            "moved_stamps", strays.sum(), "stamp", f"moved to the {calendar.freq} grid"
        )
        if not shifted.any():
            return block
        # Keep the stamps that daylight saving shifted, so that results join back to the data.
        series = np.repeat(np.arange(len(block)), block.length)
        stamps = np.empty(len(block.values), np.int64)
        on_grid = block.times(series, ranges(0, block.length))
        stamps[ranges(block.start, block.length)] = grid.integers(on_grid)
        slots = self._slots(ticks, block.first, block.start)
        stamps[slots[shifted]] = grid.integers(self.rows.times)[shifted]
        return replace(block, stamps=stamps)

    def _refuse(self, wrong: np.ndarray, how: str) -> None:
        if not wrong.any():
            return
        row = int(wrong.argmax())
        likely = frequency.likelier_frequency(self.rows, self.calendar)
        raise OffGrid(
            f'At frequency "{self.calendar.freq}" there are {counted(int(wrong.sum()), "stamp")} '
            f"{how}, first {self.rows.describe(row, self.rows.grouping.of_rows()[row])}. "
            + (
                f'The stamps look like "{likely}". '
                if likely
                else "Correct any that are mistyped. "
            )
            + frequency.FIXES
        )
