"""The calendar that a sample of a panel's series suggests."""

from dataclasses import replace

import numpy as np
import polars as pl

from fastcv.calendar import Calendar, grid, infer, months, parse_frequency
from fastcv.calendar.inference import hidden_zone, in_zone, with_rules
from fastcv.calendar.listings import PeriodList, evident_season
from fastcv.calendar.spelling import Frequency
from fastcv.errors import FastcvError
from fastcv.io.frames import like_times
from fastcv.io.times import as_times
from fastcv.notices import Notices
from fastcv.panel.local_times import stamps_in_zone
from fastcv.panel.options import Policy
from fastcv.panel.rows import Rows, sorted_times

_SAMPLE_ROWS = 4000
FIXES = (
    "Give the frequency with freq=, and with it resample= to gather finer rows; or list the "
    'periods with calendar=; or take the observations as consecutive with gaps="ignore".'
)
FIX_OPTIONS = ("freq", "resample", "calendar", "gaps")


def sampled_series(count: int, rows: int) -> np.ndarray:
    """Series spread evenly over the keys, with a few thousand rows in all."""
    wanted = count if rows <= 2 * _SAMPLE_ROWS else max(_SAMPLE_ROWS * count // rows, 4)
    return np.unique(np.linspace(0, count - 1, wanted, dtype=int))


def shows_grid(rows: int, series: int) -> bool:
    """Whether a sample is enough. Series of one row each show nothing."""
    return rows > series + 100


def sample(rows: Rows) -> tuple[pl.Series, np.ndarray]:
    """The sorted stamps of some series, and their series."""
    count, bounds = rows.grouping.count, rows.grouping.bounds
    if len(rows) <= 2 * _SAMPLE_ROWS:
        return sorted_times(rows)
    if bounds is not None and bounds[1] > _SAMPLE_ROWS:
        head = rows.times.head(_SAMPLE_ROWS)
        if head.is_sorted() or head.is_sorted(descending=True):  # part of one long series will do
            return head.sort(), np.zeros(len(head), np.int32)
    chosen = np.zeros(count, bool)
    chosen[sampled_series(count, len(rows))] = True
    times, series = sorted_times(rows, chosen)
    return (times, series) if shows_grid(len(times), chosen.sum()) else sorted_times(rows)


def _inferred(rows: Rows, policy: Policy) -> Calendar | None:
    return infer(*sample(rows), sparse=policy.gaps == "zero")


def inferred_from_all(rows: Rows, policy: Policy) -> Calendar | None:
    rows = replace(rows, times=stamps_in_zone(rows.times, policy.timezone))
    return infer(*sorted_times(rows), sparse=policy.gaps == "zero")


def stated_frequency(rows: Rows, policy: Policy) -> Frequency:
    """What `freq=` or `calendar=` says."""
    dtype = rows.times.dtype
    if policy.calendar is None:
        assert policy.freq is not None
        return parse_frequency(policy.freq, dtype)
    format = replace(rows.format, conventions=replace(rows.format.conventions, closed=True))
    stamps = like_times(as_times(policy.calendar, format), dtype)
    wall = np.unique(Calendar(dtype, "local", 1).wall_clock(stamps.drop_nulls()))
    if len(wall) < 2:
        raise FastcvError("calendar= must list two or more stamps.", options=("calendar",))
    season = evident_season(wall, grid.ticks_a_day(dtype))
    return Frequency(grid.listed(dtype, PeriodList.of("calendar", season, wall)))


def _stated_calendar(rows: Rows, policy: Policy, notices: Notices) -> Calendar:
    """The stated frequency, dated as the stamps are."""
    stated, (times, series) = stated_frequency(rows, policy), sample(rows)
    given = stated.calendar
    if policy.calendar is not None:
        return given
    if given.listing or (given.clock == "plain" and grid.is_zoned(given.dtype)):
        likely = _inferred(rows, policy)  # every six hours may mean by the wall clock, or not
        given = likely if likely and likely.freq == given.freq else given
    elif given.step >= given.day and (zone := hidden_zone(times)):
        given = in_zone(given, zone) if given.clock == "business" or _swings(times) else given
    given = with_rules(given, times)
    if policy.gaps == "ignore":
        _refuse_finer_rows(given, times, series, policy)
    if stated.states_dating and not _are_dated_as(stated, given, times):
        text = f'freq="{policy.freq}" dates periods otherwise than the stamps, which were kept'
        notices.remark("unlikely_frequency", text, options=("freq",))
    return given


def _swings(times: pl.Series) -> bool:
    return times.dt.time().n_unique() > 1


def _are_dated_as(stated: Frequency, found: Calendar, times: pl.Series) -> bool:
    days = found.wall_clock(times) // found.day
    if found.clock != "month":
        return bool(np.mean((days + 4) % 7 == stated.first_weekday) > 0.5)
    month, size = months.month_of(days), found.step // (grid.MONTH_DAYS * found.day)
    cut_there = (month + stated.dated_by_end - stated.first_month) % np.gcd(size, 12) == 0
    return bool(np.mean(cut_there & (months.day_in(month, stated.calendar.rules[0]) == days)) > 0.5)


def _refuse_finer_rows(
    calendar: Calendar, times: pl.Series, series: np.ndarray, policy: Policy
) -> None:
    """Consecutive observations are held to no grid, so days would pass for weeks."""
    ticks, distinct = calendar.ticks(times).astype(np.int64), np.diff(grid.integers(times)) > 0
    steps = np.diff(ticks)[(series[1:] == series[:-1]) & distinct]
    if len(steps) and np.median(steps) < 0.75 * calendar.step:
        raise FastcvError(
            f'The rows are closer together than freq="{policy.freq}". Gather them into such '
            'periods with resample="sum", "mean" or "last", or leave out freq=.',
            kind="finer_rows",
            options=("resample", "freq"),
        )


def sampled_calendar(rows: Rows, policy: Policy, notices: Notices) -> Calendar | None:
    """The given calendar, or the one that a sample suggests.

    None only where observations count as consecutive.
    """
    if policy.states_calendar:
        return _stated_calendar(rows, policy, notices)
    calendar = _inferred(rows, policy)
    if calendar is None and policy.gaps != "ignore":
        calendar = inferred_from_all(rows, policy) or _no_grid(rows)
    return calendar


def _no_grid(rows: Rows) -> Calendar:
    times, series = sample(rows)
    first = ", ".join(map(str, times.filter(pl.Series(series == series[0])).head(4)))
    raise FastcvError(
        f"The stamps in {times.name!r} fit no regular grid ({first}, ...). {FIXES}",
        kind="no_grid",
        options=FIX_OPTIONS,
    )


def likelier_frequency(rows: Rows, calendar: Calendar) -> str | None:
    """What the stamps look like, if not like this calendar."""
    likely = infer(*sample(rows))
    return likely.freq if likely and likely.freq != calendar.freq else None


def note_if_unlikely(rows: Rows, calendar: Calendar, policy: Policy, notices: Notices) -> None:
    if likely := likelier_frequency(rows, calendar):
        text = f'freq="{policy.freq}" was given, but the stamps look like "{likely}"'
        notices.remark("unlikely_frequency", text, options=("freq",))


def last_stamp(rows: Rows, policy: Policy) -> pl.Series:
    end = grid.integers(rows.times).max() if policy.end is None else policy.end
    return pl.Series([end]).cast(rows.times.dtype)
