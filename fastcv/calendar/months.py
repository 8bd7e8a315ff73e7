"""Which day of its month a monthly series is dated on.

A rule is a day from 1 to 31 (a shorter month gives its last day, so 31 means the month's end), or
the first or last business day.
"""

import numpy as np

FIRST_BUSINESS_DAY, LAST_BUSINESS_DAY = 32, 33
RULES = (1, 31, LAST_BUSINESS_DAY, FIRST_BUSINESS_DAY, *range(2, 31))  # likeliest first


def month_of(days: np.ndarray) -> np.ndarray:
    """Months since January 1970, of days since its first."""
    return days.astype("M8[D]").astype("M8[M]").astype(np.int64)


def day_in(months: np.ndarray, rule: int) -> np.ndarray:
    """The day that `rule` picks in each month."""
    first, last = _first_day(months), _first_day(months + 1) - 1
    if rule == FIRST_BUSINESS_DAY:
        return np.busday_offset(first.astype("M8[D]"), 0, roll="forward").astype(np.int64)
    if rule == LAST_BUSINESS_DAY:
        return np.busday_offset(last.astype("M8[D]"), 0, roll="backward").astype(np.int64)
    return np.minimum(first + (rule - 1), last)


def _first_day(months: np.ndarray) -> np.ndarray:
    return months.astype("M8[M]").astype("M8[D]").astype(np.int64)


def nearest(days: np.ndarray, rule: int) -> tuple[np.ndarray, np.ndarray]:
    """The month whose ruled day is nearest to each day, and how many days away it is."""
    months = month_of(days) + np.array([[0], [-1], [1]])
    away = days - day_in(months, rule)
    best = np.abs(away).argmin(axis=0), np.arange(len(days))
    return months[best], away[best]


def ranked_rules(days: np.ndarray) -> tuple[int, ...]:
    """All rules, those that fit most of these days first."""
    distinct, counts = np.unique(days, return_counts=True)
    months = month_of(distinct)
    return tuple(sorted(RULES, key=lambda rule: -counts[day_in(months, rule) == distinct].sum()))
