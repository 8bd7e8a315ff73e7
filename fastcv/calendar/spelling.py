"""What `freq=` says: a Polars duration, business days, or one of pandas' aliases."""

import re
from dataclasses import dataclass, replace
from itertools import product

import polars as pl

from fastcv.calendar import grid, months
from fastcv.calendar.grid import DAY, NANOSECONDS, Calendar
from fastcv.calendar.listings import half_months
from fastcv.errors import FastcvError

_WEEKDAYS = ("MON", "TUE", "WED", "THU", "FRI", "SAT", "SUN")
_MONTH_NAMES = ("JAN", "FEB", "MAR", "APR", "MAY", "JUN", "JUL", "AUG", "SEP", "OCT", "NOV", "DEC")
_UNITS = {
    **{"W": "w", "D": "d", "B": "bd", "H": "h", "h": "h", "T": "m", "min": "m", "S": "s", "s": "s"},
    **{"L": "ms", "ms": "ms", "U": "us", "us": "us", "N": "ns", "ns": "ns"},
    **{
        business + letter + side: unit
        for letter, unit in {"M": "mo", "Q": "q", "Y": "y", "A": "y"}.items()
        for business, side in product(("", "B"), ("", "S", "E"))
    },
}
_ANCHORS = {"w": _WEEKDAYS, "q": _MONTH_NAMES, "y": _MONTH_NAMES}
_HALF_MONTHS = {"SMS": (1, 15), "SM": (15, 31), "SME": (15, 31), "half-month": (1, 15)}
_MONTH_RULES = {  # by whether it is a business day, and whether it ends the period
    (False, False): 1,
    (False, True): 31,
    (True, False): months.FIRST_BUSINESS_DAY,
    (True, True): months.LAST_BUSINESS_DAY,
}


@dataclass(frozen=True)
class Frequency:
    """A calendar, and where its periods are cut and dated when rows are gathered into them."""

    calendar: Calendar
    first_weekday: int = 0  # of a week, from Monday
    first_month: int = 0  # of a quarter or year, from January
    dated_by_end: bool = False
    states_dating: bool = False  # as "W-SUN" and "MS" do


def parse_frequency(freq: str | int, dtype: pl.DataType) -> Frequency:
    """What `freq=` names, for a time column of this type."""
    text, day = str(freq).strip(), grid.ticks_a_day(dtype)
    found = _alias(text, dtype)
    if found is None and (calendar := _duration(text, dtype)):
        found = Frequency(calendar)
    if found is None:
        valid = '"1d", "1bd", "1w", "1mo", "1q" or "1y"' if day else 'a whole number such as "1i"'
        finer = '"15m", "1h", ' if day > 1 else ""
        raise FastcvError(
            f"freq={freq!r} does not suit {dtype} times. Give {finer}{valid}.", options=("freq",)
        )
    return found


def _duration(text: str, dtype: pl.DataType) -> Calendar | None:
    day = grid.ticks_a_day(dtype)
    parts = re.findall(r"([0-9]{1,9})([a-z]*)", text)
    units = {unit for _, unit in parts} if parts and "".join(map("".join, parts)) == text else {"?"}
    dated = grid.is_dated(dtype)
    calendar = None
    if not day and units in ({""}, {"i"}):
        calendar = Calendar(dtype, "plain", int(parts[0][0]))
    elif dated and units == {"bd"}:
        calendar = Calendar(dtype, "business", int(parts[0][0]) * grid.BUSINESS_DAYS * day)
    elif dated and units <= set(grid.MONTHS_IN):
        size = sum(int(count) * grid.MONTHS_IN[unit] for count, unit in parts)
        calendar = Calendar(dtype, "month", size * grid.MONTH_DAYS * day)
    elif day and units <= set(NANOSECONDS):
        size = sum(int(count) * NANOSECONDS[unit] for count, unit in parts)
        calendar = grid.fixed(dtype, size * day // DAY) if size * day % DAY == 0 else None
    return calendar if calendar and 0 < calendar.step < 2**62 else None


def _alias(text: str, dtype: pl.DataType) -> Frequency | None:
    if text in _HALF_MONTHS and grid.is_dated(dtype):
        listing = half_months(_HALF_MONTHS[text], grid.ticks_a_day(dtype))
        return Frequency(grid.listed(dtype, listing), dated_by_end=text in ("SM", "SME"))
    match = re.fullmatch(r"([0-9]*)([A-Za-z]+)(?:-([A-Z]{3}))?", text)
    if match is None or match[2] not in _UNITS:
        return None
    count, name, anchor = match[1] or "1", match[2], match[3]
    unit = _UNITS[name]
    calendar = _duration(count + unit, dtype)
    if calendar is None or (anchor and anchor not in _ANCHORS.get(unit, ())):
        return None
    if unit == "w":
        first = (_WEEKDAYS.index(anchor or "SUN") + 1) % 7
        return Frequency(calendar, first, dated_by_end=True, states_dating=bool(anchor))
    if calendar.clock != "month":
        return Frequency(calendar)
    by_end = not name.endswith("S")
    rule = _MONTH_RULES[name.startswith("B"), by_end]
    return Frequency(
        replace(calendar, rules=(rule, *(other for other in months.RULES if other != rule))),
        first_month=(_MONTH_NAMES.index(anchor) + by_end) % 12 if anchor else 0,
        dated_by_end=by_end,
        states_dating=bool(anchor) or name.endswith(("S", "E")),
    )
