"""Settling a panel's calendar: try the one that a sample suggests, and another if that misled."""

from collections.abc import Callable
from typing import TypeVar

from fastcv.calendar import Calendar
from fastcv.calendar.inference import is_rare, most_far_stamps
from fastcv.errors import FastcvError, summed
from fastcv.panel import frequency
from fastcv.panel.arranging import consecutive, inspected, on_grid
from fastcv.panel.block import Block
from fastcv.panel.local_times import in_stated_zone
from fastcv.panel.options import Policy
from fastcv.panel.resampling import resampled
from fastcv.panel.rows import Rows
from fastcv.panel.strays import OffGrid, Strays, refuse_closed
from fastcv.panel.ticking import on_clock
from fastcv.runtime import Runtime

T = TypeVar("T")


class Trial:
    """Arranges a panel's series on one calendar, some at a time, and keeps the evidence against it.

    Errors and notices wait for `conclude`, because a better calendar may do away with them.
    """

    def __init__(
        self, calendar: Calendar | None, policy: Policy, runtime: Runtime, *, final: bool
    ) -> None:
        """A `final` calendar is not in question, however many stamps must be moved to it."""
        self.calendar, self._policy, self._final = calendar, policy, final
        self._caller, self._runtime = runtime, Runtime(runtime.threads, memory=runtime.memory)
        self._blocks = self._intervals = 0  # an interval lies between two rows of a series
        self._refused: list[OffGrid] = []  # stamps that cannot be moved to the grid
        self._moved: list[OffGrid] = []  # those that can
        self._errors: list[FastcvError] = []  # that say nothing about the calendar
        self._rival: Calendar | None = None
        self._swings = False  # by daylight saving, which a zone's wall clock may explain

    def arrange(self, rows: Rows) -> Block | None:
        """The rows of some whole series as a block, or None once any rows have failed."""
        intervals = len(rows) - rows.grouping.count
        refused, moved = _count(self._refused), _count(self._moved)
        self._blocks += 1
        self._intervals += intervals
        block = None
        try:
            block = inspected(self._block(rows), self._runtime)
        except OffGrid as error:
            self._refused.append(error.with_traceback(None))  # which would hold the rows
        except FastcvError as error:
            self._errors.append(error.with_traceback(None))
        fits = _count(self._refused) == refused and is_rare(_count(self._moved) - moved, intervals)
        doubted = not self._final and (self._swings or not fits)
        if doubted and self._rival in (None, self.calendar):
            self._rival = frequency.inferred_from_all(rows, self._policy)
        return None if self._refused or self._errors else block

    def _block(self, rows: Rows) -> Block:
        policy, runtime = self._policy, self._runtime
        rows = in_stated_zone(rows, policy)
        if policy.periods is not None:
            return resampled(rows, policy.periods, policy, runtime)
        if policy.gaps == "ignore" or self.calendar is None:
            if self.calendar is not None and policy.calendar is not None:
                refuse_closed(on_clock(rows, self.calendar, runtime))
            return consecutive(rows, self.calendar, policy, runtime)
        ticked = on_clock(rows, self.calendar, runtime)
        refuse_closed(ticked)
        if (block := on_grid(ticked, policy, runtime)) is not None:
            return block
        strays = Strays(ticked)
        self._swings |= strays.swing
        if strays.count and not self._final:
            self._moved.append(strays.error())
        return strays.moved_to_grid(policy, runtime)

    def better_calendar(self) -> Calendar | None:
        """None if the stamps off the grid are so few, in the whole panel, as to be mistakes."""
        if self._blocks == 1 or (self._swings and self._rival and self._rival.zone):
            return self._rival
        refused = _count(self._refused)
        strict = self.calendar is not None and self.calendar.has_closures
        tolerated = 0 if strict else most_far_stamps(self._intervals)
        holds = refused <= tolerated and is_rare(refused + _count(self._moved), self._intervals)
        return None if holds else self._rival

    def conclude(self) -> None:
        """Raise what went wrong, with all its offenders counted, or else pass on the notices."""
        too_many = [] if is_rare(_count(self._moved), self._intervals) else self._moved
        if errors := [*self._refused, *too_many, *self._errors]:
            raise summed(errors)
        self._caller.notices.absorb(self._runtime.notices)


def _count(errors: list[OffGrid]) -> int:
    return sum(error.count for error in errors)


def best_trial(
    calendar: Calendar | None, arrange_all: Callable[[Trial], T], policy: Policy, runtime: Runtime
) -> tuple[Trial, T]:
    """Run `arrange_all` on a sample's calendar, and again on each that the rows show to be better.

    Return the last trial, which is not yet concluded, and what `arrange_all` made with it.
    """
    tried = [calendar]
    while True:
        trial = Trial(tried[-1], policy, runtime, final=policy.states_calendar)
        result = arrange_all(trial)
        if (better := trial.better_calendar()) is None or better in tried:
            return trial, result
        tried.append(better)
        del result


def arrange(rows: Rows, calendar: Calendar | None, policy: Policy, runtime: Runtime) -> Block:
    """A whole panel as one block, on a sample's calendar or a better one."""
    trial, block = best_trial(calendar, lambda trial: trial.arrange(rows), policy, runtime)
    trial.conclude()
    assert block is not None
    return block
