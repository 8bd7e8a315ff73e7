"""Calendars whose periods are listed one by one: the user's own, and the patterns that we know."""

import functools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import product

import numpy as np

from fastcv.calendar import months

_YEARS = np.arange(1700, 2260) - 1970  # what a pattern is listed for; nanoseconds reach no further
_LEAST_STAMPS = 5
_LEAST_FILL = 0.6  # of a pattern's periods, that the stamps must occupy
_HALF_MONTHS = ((1, 15), (1, 16), (15, 31), (15, 30), (14, 31), (16, 31))
_ROLLS = (None, "backward", "forward")  # from a weekend to a business day
_WEEKDAYS_OF_MONTH = ((1, 0), (8, 0), (15, 0), (22, 0), (31, -6))  # the first, ..., the last
_FISCAL_WEEKS = {
    "4-4-5": (4, 4, 5) * 4,
    "4-5-4": (4, 5, 4) * 4,
    "5-4-4": (5, 4, 4) * 4,
    "13x4": (4,) * 13,
}
INFERRED_ONLY = (*_FISCAL_WEEKS, "weekday-of-month")  # names that do not say where periods start
# A fiscal year starts on a given weekday, on or after a month's first day plus some days. Short
# histories fit several such rules, so the usual ones come first.
_FISCAL_MONTHS = (0, 1, 9, 6, 3, 8, 2, 4, 5, 7, 10, 11)
_USUAL_SHIFTS = (-3, -4, -6, -7, 0, -1)
_OTHER_SHIFTS = tuple(shift for shift in range(-15, 16) if shift not in _USUAL_SHIFTS)


@dataclass(frozen=True)
class PeriodList:
    """The stamps of all periods, in order, as the wall-clock integers of a time column."""

    name: str
    season: int
    packed: bytes = field(repr=False)  # so that lists can be compared

    @classmethod
    def of(cls, name: str, season: int, stamps: np.ndarray) -> "PeriodList":
        return cls(name, season, stamps.astype(np.int64).tobytes())

    @property
    def stamps(self) -> np.ndarray:
        return np.frombuffer(self.packed, np.int64)


def evident_season(stamps: np.ndarray, day: int) -> int:
    """How many of these periods a day has, or else a week, or else a year."""
    if not day or len(stamps) < 3:
        return 1
    days = stamps // day
    for cycles in (days, (days + 3) // 7):
        counts = np.unique(cycles, return_counts=True)[1]
        if (usual := int(np.median(counts[1:-1] if len(counts) > 2 else counts.max()) + 0.5)) > 1:
            return usual
    return max(round(365.25 * (len(days) - 1) / max(int(days[-1] - days[0]), 1)), 1)


def known_pattern(days: np.ndarray) -> tuple[str, int, np.ndarray] | None:
    """The name, season and days of a pattern that holds nearly all of these distinct days."""
    if len(days) < _LEAST_STAMPS or np.median(np.diff(days)) < 13:
        return None
    same_weekday = not (np.diff(days) % 7).any()
    patterns = _patterns_of_weeks(days) if same_weekday else _half_months(days)
    return next((found for found in patterns if _holds(found[2], days)), None)


def _holds(listed: np.ndarray, days: np.ndarray) -> bool:
    places = listed.searchsorted(days).clip(max=len(listed) - 1)
    on = places[listed[places] == days]
    strays = len(days) - len(on)
    return strays <= len(days) // 24 and len(on) >= _LEAST_FILL * (on[-1] - on[0] + 1)


@functools.cache
def _days_of_rule(rule: int) -> np.ndarray:
    return months.day_in(np.arange(12 * _YEARS[0], 12 * _YEARS[-1]), rule)


def half_months(pair: tuple[int, int], day: int) -> PeriodList:
    return PeriodList.of("half-month", 24, _twice_a_month(pair) * day)


def _twice_a_month(pair: Sequence[int]) -> np.ndarray:
    return np.column_stack([_days_of_rule(rule) for rule in pair]).ravel()


def _half_months(days: np.ndarray) -> Iterator[tuple[str, int, np.ndarray]]:
    day_of_month = days - months.day_in(months.month_of(days), 1) + 1
    commonest = np.sort(np.argsort(-np.bincount(day_of_month), kind="stable")[:2]).tolist()
    own = [commonest] if commonest[0] and 13 <= commonest[1] - commonest[0] <= 17 else []
    found = []
    for pair, roll in product([*_HALF_MONTHS, *own], _ROLLS):
        listed = _twice_a_month(pair)
        if roll:
            listed = np.busday_offset(listed.astype("M8[D]"), 0, roll).astype(np.int64)
        found.append(listed)
    yield "half-month", 24, max(found, key=lambda listed: np.isin(days, listed).sum())


def _patterns_of_weeks(days: np.ndarray) -> Iterator[tuple[str, int, np.ndarray]]:
    steps = np.diff(days)
    if not (steps % 28).any() or np.median(steps) < 28:
        return
    yield from _fiscal_years(days)
    for rule, shift in _WEEKDAYS_OF_MONTH:
        yield "weekday-of-month", 12, _on_or_after(_days_of_rule(rule) + shift, days[0])


def _on_or_after(days: np.ndarray, like: int) -> np.ndarray:
    """The first days that fall on the same weekday as `like`."""
    return days + (like - days) % 7


def _fiscal_years(days: np.ndarray) -> Iterator[tuple[str, int, np.ndarray]]:
    """Those that hold every day: by usual rules, then with no 53rd week, then by any rule."""
    firsts, (names, weeks, _) = _days_of_rule(1).reshape(-1, 12), _fiscal_layouts()

    def by_rule(shifts: tuple[int, ...]) -> list[np.ndarray]:
        rules = product(_FISCAL_MONTHS, shifts)
        return [_on_or_after(firsts[:, month] + shift, days[0]) for month, shift in rules]

    years = 364 * np.arange((firsts[0, 0] - days[0]) // 364, (firsts[-1, 0] - days[0]) // 364)
    for rivals in (by_rule(_USUAL_SHIFTS), [days[0] + years], by_rule(_OTHER_SHIFTS)):
        fits = [(layout, starts) for starts in rivals for layout in _layouts_of(days, starts)[:1]]
        if fits:  # the one whose 53rd week comes latest in its year
            layout, starts = min(fits, key=lambda fit: fit[0] // len(_FISCAL_WEEKS))
            own = weeks[layout][(np.diff(starts) > 364).astype(int)]
            yield names[layout], own.shape[1], (starts[:-1, None] + 7 * own).ravel()


def _layouts_of(days: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """The layouts in which every day opens a period, of years with these starts."""
    year = (starts.searchsorted(days, side="right") - 1).clip(0, len(starts) - 2)
    week = ((days - starts[year]) // 7).clip(0, 53)
    long = (starts[year + 1] - starts[year] > 364).astype(int)
    _, _, opens = _fiscal_layouts()
    return np.flatnonzero(opens[:, long, week].all(axis=1))


@functools.cache
def _fiscal_layouts() -> tuple[list[str], list[np.ndarray], np.ndarray]:
    """Each way to cut a year, and to place a 53rd week, the last period being the usual place.

    For each: its name; [is long, period], the week that opens it; [is long, week], if one opens.
    """
    names, weeks = [], []
    for from_end, (name, lengths) in product(range(12), _FISCAL_WEEKS.items()):
        opening = np.cumsum((0, *lengths[:-1]))
        names.append(name)
        weeks.append(np.array([opening, opening + (np.arange(len(opening))[::-1] < from_end)]))
    opens = np.array([[np.isin(np.arange(54), year) for year in both] for both in weeks])
    return names, weeks, opens


def repeats(days: np.ndarray) -> int | None:
    """The length in days of a cycle in which these distinct days recur, if they clearly do."""
    for count in range(1, min(len(days) // 3, 25) + 1):
        lengths = days[count:] - days[:-count]
        if len(lengths) < 7:
            break
        usual = np.median(lengths)
        if np.mean(np.abs(lengths - usual) <= min(0.1 * usual, 3 + usual / 50)) >= 0.9:
            return int(usual)
    return None
