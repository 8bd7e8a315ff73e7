"""A calendar maps stamps to ticks of a clock on which periods are evenly spaced, and back."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np
import polars as pl

from fastcv.calendar import months
from fastcv.calendar.listings import PeriodList
from fastcv.calendar.zones import localized, on_wall

# "plain" ticks are the column's own integers, and "local" ones are wall-clock time. "business" and
# "month" stretch wall-clock time so that every such period is equally long. "listed" ones count the
# stamps of a list, and the stretches between them.
Clock = Literal["plain", "local", "business", "month", "listed"]
LISTED_STEP = 2
_SIDES: tuple[Literal["left", "right"], ...] = ("left", "right")
MONTH_DAYS = 31
BUSINESS_DAYS = 3  # leaves room for the weekend after a Friday

DAY = 86_400 * 10**9
NANOSECONDS = {
    **{"w": 7 * DAY, "d": DAY, "h": DAY // 24, "m": 60 * 10**9},
    **{"s": 10**9, "ms": 10**6, "us": 10**3, "ns": 1},
}
MONTHS_IN = {"y": 12, "q": 3, "mo": 1}


def ticks_a_day(dtype: pl.DataType) -> int:
    """0 for a time column that only counts."""
    if isinstance(dtype, pl.Datetime | pl.Duration):
        return DAY // NANOSECONDS[dtype.time_unit]
    return int(dtype == pl.Date)


def is_dated(dtype: pl.DataType) -> bool:
    return dtype in (pl.Date, pl.Datetime)


def is_zoned(dtype: pl.DataType) -> bool:
    return getattr(dtype, "time_zone", None) not in (None, "UTC")


def integers(stamps: pl.Series) -> np.ndarray:
    """The stamps' own whole numbers, as int32 or int64."""
    return stamps.cast(pl.Int32 if stamps.dtype in (pl.Date, pl.Int32) else pl.Int64).to_numpy()


@dataclass(frozen=True)
class Calendar:
    """Periods of `step` ticks. Each series has its own anchor on the clock."""

    dtype: pl.DataType
    clock: Clock
    step: int
    rules: tuple[int, ...] = months.RULES  # for months: in order of preference
    listing: PeriodList | None = None
    zone: str | None = None  # whose wall clock the periods follow, if the stamps are kept in UTC

    @property
    def day(self) -> int:
        return ticks_a_day(self.dtype)

    @property
    def tolerance(self) -> int:
        """How far a stamp may be from the grid and still be moved to it: a fifth of a period."""
        return (self.day if self.clock == "business" else self.step) // 5

    @property
    def daylight(self) -> int:
        """Daily stamps stored in UTC swing by this much twice a year. They are not strays."""
        return self.day // 24 if self.step >= self.day else 0

    @property
    def freq(self) -> str:
        """The frequency as a Polars duration, or in business days, or as a list's name."""
        if self.listing is not None:
            return self.listing.name
        if not self.day:
            return f"{self.step}i"
        if self.clock == "business":
            return f"{self.step // (BUSINESS_DAYS * self.day)}bd"
        if self.clock == "month":
            size, units = self.step // (MONTH_DAYS * self.day), MONTHS_IN
        else:
            size, units = self.step * (DAY // self.day), NANOSECONDS
        return next(f"{size // n}{unit}" for unit, n in units.items() if size % n == 0)

    def wall_clock(self, stamps: pl.Series) -> np.ndarray:
        if self.zone:
            return integers(on_wall(stamps, self.zone))
        local = self.clock != "plain" and is_zoned(self.dtype)
        return integers(stamps.dt.replace_time_zone(None) if local else stamps)

    def ticks(self, stamps: pl.Series, rules: np.ndarray | None = None) -> np.ndarray:
        """Where the stamps fall. `rules` gives each row's month rule, if series differ in it."""
        wall = self.wall_clock(stamps)
        if self.listing is None:
            return self._by_day(wall, rules, self._stretch)
        before, through = (self.listing.stamps.searchsorted(wall, side) for side in _SIDES)
        return before + through - 1

    def stamps(self, ticks: np.ndarray, rules: np.ndarray | None = None) -> pl.Series:
        """The inverse of `ticks`, in the time column's own type. Null beyond a list's ends."""
        if self.listing is None:
            whole = pl.Series(self._by_day(ticks, rules, self._shrink))
        else:
            listed, places = self.listing.stamps, ticks // LISTED_STEP
            whole = pl.Series(listed.take(places, mode="clip"))
            whole = whole.scatter(np.flatnonzero((places < 0) | (places >= len(listed))), None)
        if not self.day:
            return _fit_integers(whole, self.dtype)
        if self.clock == "plain" or not isinstance(self.dtype, pl.Datetime):
            return whole.cast(self.dtype)
        if zone := self.zone or (self.dtype.time_zone if is_zoned(self.dtype) else None):
            whole = localized(whole.cast(pl.Datetime(self.dtype.time_unit)), zone).to_physical()
        return whole.cast(self.dtype)

    def series_rules(
        self, stamps: pl.Series, series: Callable[[], np.ndarray]
    ) -> np.ndarray | None:
        """Each series' month rule, or None where the preferred one fits all."""
        if self.clock != "month":
            return None
        days, place = _distinct_days(self.wall_clock(stamps), self.day)
        seen, month = np.zeros(len(days), bool), months.month_of(days)
        seen[place] = True
        if (months.day_in(month, self.rules[0]) == days)[seen].all():
            return None
        hits = {rule: months.day_in(month, rule) == days for rule in self.rules}
        rules, owner = [rule for rule in self.rules if hits[rule][seen].any()], series()
        votes = [np.bincount(owner, hits[rule][place]) for rule in rules]
        return np.array(rules, np.int8)[np.argmax(votes, axis=0)]

    def _by_day(
        self, ticks: np.ndarray, rules: np.ndarray | None, move: Callable[..., np.ndarray]
    ) -> np.ndarray:
        """Move each day as `move` says, keeping the time of day."""
        if self.clock in ("plain", "local") or not len(ticks):
            return ticks
        days, place = _distinct_days(ticks, self.day)
        if rules is None:
            shifts = ((move(days, self.rules[0]) - days) * self.day).astype(ticks.dtype)
            moved = shifts[place]
        else:
            moved = np.empty_like(ticks)
            for rule in np.flatnonzero(np.bincount(rules)):
                rows = rules == rule
                moved[rows] = (move(days, rule) - days)[place[rows]] * self.day
        moved += ticks
        return moved

    def _stretch(self, days: np.ndarray, rule: int) -> np.ndarray:
        if self.clock == "month":
            month, away = months.nearest(days, rule)
            return month * MONTH_DAYS + away
        week, weekday = np.divmod(days + 3, 7)  # 1970 began on a Thursday
        return (5 * week + np.minimum(weekday, 4)) * BUSINESS_DAYS + np.maximum(weekday - 4, 0)

    def _shrink(self, days: np.ndarray, rule: int) -> np.ndarray:
        if self.clock == "month":
            month, away = np.divmod(days + MONTH_DAYS // 2, MONTH_DAYS)
            return months.day_in(month, rule) + away - MONTH_DAYS // 2
        business, weekend = np.divmod(days, BUSINESS_DAYS)
        return business // 5 * 7 + business % 5 + weekend - 3

    @property
    def has_closures(self) -> bool:
        return self.clock in ("business", "listed")

    def is_closed(self, ticks: np.ndarray) -> np.ndarray:
        """Which ticks fall on a weekend, or between the stamps of a list."""
        if self.clock == "listed":
            return ticks & 1 != 0
        return (ticks if self.day == 1 else ticks // self.day) % BUSINESS_DAYS != 0


def _distinct_days(ticks: np.ndarray, day: int) -> tuple[np.ndarray, np.ndarray]:
    """A short list of days that holds those of all ticks, and each tick's place in it."""
    days = ticks if day == 1 else ticks // day
    low, high = int(days.min()), int(days.max())
    if high - low > len(days):
        distinct, place = np.unique(days, return_inverse=True)
        return distinct.astype(np.int64), place
    return np.arange(low, high + 1), days - low


def _fit_integers(whole: pl.Series, dtype: pl.DataType) -> pl.Series:
    """Future periods may outgrow a narrow integer type."""
    narrow = whole.cast(dtype, strict=False)
    return whole if narrow.null_count() > whole.null_count() else narrow


def fixed(dtype: pl.DataType, step: int) -> Calendar:
    """Periods of equal length. Whole days follow the wall clock through daylight saving."""
    local = is_zoned(dtype) and step % ticks_a_day(dtype) == 0
    return Calendar(dtype, "local" if local else "plain", step)


def listed(dtype: pl.DataType, listing: PeriodList) -> Calendar:
    return Calendar(dtype, "listed", LISTED_STEP, listing=listing)
