"""Finding the frequency: the coarsest usual one that holds nearly all stamps."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import polars as pl

from fastcv.calendar import grid, listings, months, zones
from fastcv.calendar.grid import DAY, NANOSECONDS, Calendar
from fastcv.calendar.listings import PeriodList

_USUAL = {
    "w": (2, 1),
    "d": (1,),
    "h": (12, 8, 6, 4, 3, 2, 1),
    "m": (30, 20, 15, 10, 5, 2, 1),
    "s": (30, 20, 15, 10, 5, 2, 1),
    "ms": (100, 10, 1),
}
_MOST_NEIGHBOURS = 0.4  # of the steps; with more, gaps that recur are closed days or seasons
_USUAL_MONTHS = (12, 6, 3, 2, 1)


def is_rare(strays: int, steps: int) -> bool:
    """Whether this many stamps off the grid leave "nearly all" on it."""
    return strays <= max(steps // 10, steps >= 4)


def most_far_stamps(steps: int) -> int:
    """A few stamps that cannot be moved are a mistake among many, but evidence among few."""
    return steps // 20


def deviations(ticks: np.ndarray, series: np.ndarray, step: int) -> np.ndarray:
    """How far each tick is from its series' grid, which runs through most of the series' ticks."""
    phase = ticks.astype(np.int64) % step
    anchors = np.zeros(int(series.max()) + 1, np.int64)
    anchors[series] = phase
    if (anchors[series] != phase).any():
        winners = (
            pl.DataFrame({"series": series, "phase": phase})
            .group_by("series", "phase")
            .len()
            .sort("len", pl.col("len").sum().over("phase"), "phase", descending=[True, True, False])
            .unique("series", keep="first")
        )
        anchors[winners["series"].to_numpy()] = winners["phase"].to_numpy()
    return (phase - anchors[series] + step // 2) % step - step // 2


def with_rules(calendar: Calendar, stamps: pl.Series) -> Calendar:
    """A monthly calendar that prefers the days of the month that these stamps are on."""
    if calendar.clock != "month":
        return calendar
    return replace(calendar, rules=months.ranked_rules(calendar.wall_clock(stamps) // calendar.day))


def infer(stamps: pl.Series, series: np.ndarray, *, sparse: bool = False) -> Calendar | None:
    """The calendar of stamps that are sorted within their series, or None if they fit no grid.

    `sparse` says that most rows may be absent, so that an odd common step is mere chance.
    """
    calendar = _first_that_holds(stamps, series, sparse)
    if (zoned := _in_own_zone(calendar, stamps, series, sparse)) is not None:
        calendar = zoned
    if calendar is None or _hides_pattern(calendar, stamps, series, sparse):
        return None
    return calendar


def _first_that_holds(stamps: pl.Series, series: np.ndarray, sparse: bool) -> Calendar | None:
    steps = _steps(grid.integers(stamps), series)
    if not len(steps):
        return grid.fixed(stamps.dtype, grid.ticks_a_day(stamps.dtype) or 1)
    day, even = grid.ticks_a_day(stamps.dtype), steps[0] == steps.min() == steps.max()
    if even and steps[0] < 28 * day and not (sparse or grid.is_zoned(stamps.dtype)):
        return grid.fixed(stamps.dtype, int(steps[0]))
    for calendar in _candidates(stamps, series, steps, sparse):
        if calendar.listing is not None or _holds(calendar, stamps, series):
            return calendar
    return None


def _in_own_zone(
    found: Calendar | None, stamps: pl.Series, series: np.ndarray, sparse: bool
) -> Calendar | None:
    """Local days that are kept in UTC, on their own wall clock, if that makes a difference."""
    zone = hidden_zone(stamps)
    if zone is None:
        return None
    local = _first_that_holds(zones.on_wall(stamps, zone), series, sparse)
    swings = stamps.dt.time().n_unique() > 1
    if local is None or not (swings or found is None or found.freq != local.freq):
        return None
    return in_zone(replace(local, dtype=stamps.dtype), zone)


def hidden_zone(stamps: pl.Series) -> str | None:
    """The zone in which stamps that are kept in UTC, and not at midnight, mark whole days."""
    if stamps.dtype != pl.Datetime or grid.is_zoned(stamps.dtype):
        return None
    times, day = np.unique(grid.integers(stamps)), grid.ticks_a_day(stamps.dtype)
    if len(times) < 2 or not (times % day).any() or np.diff(times).min() < day - day // 24:
        return None
    # With one offset throughout, only business days gain by a zone.
    if len(np.unique(times % day)) == 1 and not 1 < len(np.unique(times // day % 7)) <= 5:
        return None
    return zones.zone_of_days(stamps.unique().sort())


def in_zone(calendar: Calendar, zone: str) -> Calendar:
    return replace(
        calendar, clock="local" if calendar.clock == "plain" else calendar.clock, zone=zone
    )


def _hides_pattern(calendar: Calendar, stamps: pl.Series, series: np.ndarray, sparse: bool) -> bool:
    """Whether the gaps recur so regularly that the periods must be others than the calendar's."""
    if calendar.step < calendar.day or calendar.listing or not grid.is_dated(calendar.dtype):
        return False
    steps = _steps(_ticks(calendar, stamps, series), series)
    if not len(steps) or np.mean(2 * steps < 3 * calendar.step) >= _MOST_NEIGHBOURS:
        return False
    days = np.unique(calendar.wall_clock(stamps) // calendar.day).astype(np.int64)
    ticks = np.unique(calendar.ticks(stamps))
    if np.mean(2 * np.diff(ticks) < 3 * calendar.step) >= _MOST_NEIGHBOURS:
        return False
    cycle = listings.repeats(days)
    if cycle is None or not sparse:
        return cycle is not None
    # Orders that come on fixed weekdays, or by chance evenly, are still sales by the day.
    return cycle > 7 and cycle != 14 and steps.min() < steps.max()


def regularity(stamps: pl.Series) -> float:
    """The share of their grid's periods that these distinct stamps fill; 0 if they fit no grid."""
    stamps = stamps.sort()
    series = np.zeros(len(stamps), np.int32)
    calendar = infer(stamps, series)
    if calendar is None or not len(stamps):
        return 0.0
    ticks = _ticks(calendar, stamps, series)
    return min(1.0, len(ticks) / (round(int(ticks[-1] - ticks[0]) / calendar.step) + 1))


def _steps(ticks: np.ndarray, series: np.ndarray) -> np.ndarray:
    steps = np.diff(ticks.astype(np.int64))
    return steps[(series[1:] == series[:-1]) & (steps > 0)]


def _commonest(steps: np.ndarray) -> int:
    distinct, counts = np.unique(steps, return_counts=True)
    return int(distinct[counts.argmax()])


def _ticks(calendar: Calendar, stamps: pl.Series, series: np.ndarray) -> np.ndarray:
    rules = calendar.series_rules(stamps, lambda: series)
    return calendar.ticks(stamps, None if rules is None else rules[series])


def _candidates(
    stamps: pl.Series, series: np.ndarray, steps: np.ndarray, sparse: bool
) -> Iterator[Calendar]:
    """Calendars worth trying, coarsest first. None is coarser than the commonest step."""
    dtype, common = stamps.dtype, _commonest(steps)
    day, dated = grid.ticks_a_day(dtype), not isinstance(dtype, pl.Duration)
    if not day:
        sizes = [1] if sparse else [int(np.gcd.reduce(steps))]
        yield from (Calendar(dtype, "plain", size) for size in sizes)
        return
    slack = day // 24  # daylight saving
    if dated and common + slack >= 28 * day:
        count = round(common / day / 30.44)
        monthly = with_rules(Calendar(dtype, "month", day), stamps)
        for size in sorted({*_USUAL_MONTHS, 1 if sparse else count}, reverse=True):
            if size <= count:
                yield replace(monthly, step=size * grid.MONTH_DAYS * day)
    if dated and common >= 10 * day:
        yield from _patterns(stamps)
    lengths = [n * NANOSECONDS[unit] * day for unit, counts in _USUAL.items() for n in counts]
    usual = {length // DAY for length in lengths if length % DAY == 0}
    if not sparse and 2 * np.count_nonzero(steps == common) > len(steps):
        near_days = common > day // 2 and (common + slack) % day <= 2 * slack
        usual.add(round(common / day) * day if near_days else common)
    for size in sorted(usual, reverse=True):
        if size > common + (slack if size >= day else 0):
            continue
        if size == day and dated:
            yield Calendar(dtype, "business", grid.BUSINESS_DAYS * day)
        if grid.is_zoned(dtype) and day // 24 < size < day:
            yield Calendar(dtype, "local", size)
        yield grid.fixed(dtype, size)


def _patterns(stamps: pl.Series) -> Iterator[Calendar]:
    """Half-months, fiscal months and the like, for stamps that all have one time of day."""
    clock = Calendar(stamps.dtype, "local", 1)
    days, times = np.divmod(np.unique(clock.wall_clock(stamps)).astype(np.int64), clock.day)
    if times.min() == times.max() and (found := listings.known_pattern(days)):
        name, season, listed = found
        yield grid.listed(stamps.dtype, PeriodList.of(name, season, listed * clock.day + times[0]))


def _holds(calendar: Calendar, stamps: pl.Series, series: np.ndarray) -> bool:
    ticks = _ticks(calendar, stamps, series)
    steps = _steps(ticks, series)
    if calendar.clock == "business":
        # Without a weekend in between, the stamps say nothing about business days.
        weeks = ticks // (5 * calendar.step)
        if not len(_steps(weeks, series)) or calendar.is_closed(ticks).any():
            return False
    # Random instants fit any grid that is fine enough, but they are seldom neighbours on it.
    if calendar.step < calendar.day and 20 * np.count_nonzero(steps == calendar.step) < len(steps):
        return False
    if not (steps % calendar.step).any():
        return True
    away = np.abs(deviations(ticks, series, calendar.step))
    strays = (away != 0) & (away != calendar.daylight)
    far = int(np.count_nonzero(away > calendar.tolerance))
    if calendar.clock == "local" and calendar.step < calendar.day:
        return not strays.any()
    return is_rare(int(strays.sum()), len(steps)) and far <= most_far_stamps(len(steps))
