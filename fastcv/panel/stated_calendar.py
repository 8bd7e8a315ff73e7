"""The calendar that `freq=` or `calendar=` states, held against the stamps."""

from dataclasses import replace

import numpy as np
import polars as pl

from fastcv.calendar import Calendar, grid, infer, months, parse_frequency
from fastcv.calendar.inference import hidden_zone, in_zone, with_rules
from fastcv.calendar.listings import INFERRED_ONLY, PeriodList, evident_season
from fastcv.calendar.spelling import Frequency
from fastcv.errors import FastcvError
from fastcv.io.frames import like_times
from fastcv.io.times import as_times
from fastcv.notices import Notices
from fastcv.panel.frequency import Sample
from fastcv.panel.options import Policy
from fastcv.panel.rows import Rows


def stated_frequency(rows: Rows, policy: Policy) -> Frequency:
    """What `freq=` or `calendar=` says."""
    dtype = rows.times.dtype
    if policy.calendar is None:
        assert policy.freq is not None
        if policy.freq in INFERRED_ONLY:
            raise FastcvError(
                f'The stamps do not show the periods of freq="{policy.freq}". List them with '
                "calendar= instead.",
                options=("calendar",),
            )
        return parse_frequency(policy.freq, dtype)
    format = replace(rows.format, conventions=replace(rows.format.conventions, closed=True))
    stamps = like_times(as_times(policy.calendar, format), dtype)
    wall = np.unique(Calendar(dtype, "local", 1).wall_clock(stamps.drop_nulls()))
    if len(wall) < 2:
        raise FastcvError("calendar= must list two or more stamps.", options=("calendar",))
    season = evident_season(wall, grid.ticks_a_day(dtype))
    return Frequency(grid.listed(dtype, PeriodList.of("calendar", season, wall)))


def stated_calendar(rows: Rows, sample: Sample, policy: Policy, notices: Notices) -> Calendar:
    """The stated frequency, dated as the stamps are."""
    if policy.freq in INFERRED_ONLY and (found := infer(*sample())) and found.freq == policy.freq:
        return found
    stated = stated_frequency(rows, policy)
    given = stated.calendar
    settled = given.clock in ("plain", "business") and given.dtype != pl.Datetime
    if policy.calendar is not None or (
        settled and policy.gaps != "ignore" and not stated.states_dating
    ):
        return given
    times, series = sample()
    # Every six hours may mean by the wall clock, or not; and half-months have many datings.
    if given.listing or (given.clock == "plain" and grid.is_zoned(given.dtype)):
        likely = infer(times, series, sparse=policy.gaps == "zero")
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
