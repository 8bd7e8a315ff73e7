"""Times that are numbers: counters, keys such as 20150104 or 202352, years with a fraction."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import polars as pl

from fastcv.io.conventions import Conventions

COUNTER, YEAR_FRACTION, SERIAL = "integer", "year_fraction", "excel"
WEEKS = "%G%V"
_KEY_YEARS = (1900, 2099)
FRACTION_YEARS = (1600, 2200)
_SERIAL_OF_1970 = 25_569  # spreadsheets count days from the end of 1899
_ROUNDING = 0.006  # of a year that is written with two decimals
_FEW = 3  # placeholders and slips among keys


def dates_if_midnight(stamps: pl.Series) -> pl.Series:
    if stamps.dtype == pl.Datetime("us", None):
        days = stamps.cast(pl.Date)
        if days.cast(stamps.dtype).equals(stamps):
            return days
    return stamps


def _clock_keys(text: pl.Series) -> pl.Series:
    """Padding to the full pattern gives every field a fixed width, so 201513 is no date."""
    digits = text.str.len_bytes().max() or 0
    padded = text + "00000101000000"[int(str(digits)) :]
    return dates_if_midnight(padded.str.to_datetime("%Y%m%d%H%M%S", time_unit="us", strict=False))


def _week_keys(text: pl.Series) -> pl.Series:
    return (text + "1").str.to_date("%G%V%u", strict=False)


def _quarter_keys(text: pl.Series) -> pl.Series:
    month = text.str.tail(1).replace_strict(
        {"1": "01", "2": "04", "3": "07", "4": "10"}, default=""
    )
    return (text.str.head(4) + "-" + month + "-01").str.to_date("%Y-%m-%d", strict=False)


def are_weeks(mondays: pl.Series) -> bool:
    """Whether these distinct weeks cannot be months with a slip, or the 13 periods of a year."""
    days = mondays.drop_nulls()
    if (days.dt.week() > 13).sum() < 2:
        return False
    steps = days.cast(pl.Date).cast(pl.Int64).sort().diff()
    return 2 * (steps.filter(days.sort().dt.week() > 12) <= 28).sum() >= (days.dt.week() > 12).sum()


def _are_quarters(days: pl.Series) -> bool:
    return not days.has_nulls() and len(days) > 4 and days.dt.quarter().n_unique() == 4


@dataclass(frozen=True)
class _KeyLayout:
    digits: int
    read: Callable[[pl.Series], pl.Series]
    is_likely: Callable[[pl.Series], bool] = lambda stamps: True

    def stamps(self, keys: pl.Series) -> pl.Series:
        text = keys.cast(pl.String)
        return self.read(text.set(text.str.len_bytes() != self.digits, None))


_LAYOUTS = {
    "%Y%q": _KeyLayout(5, _quarter_keys, _are_quarters),
    WEEKS: _KeyLayout(6, _week_keys, are_weeks),
    "%Y%m": _KeyLayout(6, _clock_keys),
    "%Y%m%d": _KeyLayout(8, _clock_keys),
    "%Y%m%d%H": _KeyLayout(10, _clock_keys),
    "%Y%m%d%H%M": _KeyLayout(12, _clock_keys),
    "%Y%m%d%H%M%S": _KeyLayout(14, _clock_keys),
}


def _starts_with_year(numbers: pl.Series, digits: int) -> pl.Series:
    scale = 10 ** (digits - 4)
    low, high = _KEY_YEARS[0] * scale, (_KEY_YEARS[1] + 1) * scale
    return numbers.cast(pl.Float64).is_between(low, high, closed="left")


def may_be_keys(numbers: pl.Series) -> bool:
    """A quick look at some rows, which spares a counter the search for its distinct values."""
    sample = numbers.gather_every(len(numbers) // 211 + 1).cast(pl.Float64).to_numpy()
    sample = sample[sample >= 10_000]
    with np.errstate(invalid="ignore"):
        years = sample // 10 ** (np.floor(np.log10(sample)) - 3)
    dated = np.count_nonzero((years >= _KEY_YEARS[0]) & (years <= _KEY_YEARS[1]))
    return bool(4 * dated > len(sample))


def read_numbers(numbers: pl.Series, pattern: str | None, known: Conventions) -> pl.Series | None:
    """What distinct numbers mean, with null for any that is no time.

    None if `pattern` is one for text, which these numbers are then to be read as.
    """
    if pattern is None:
        pattern = _likeliest(numbers.drop_nulls(), known)
        known.learn(numbers=pattern)
    if pattern == SERIAL:
        seconds = ((numbers.cast(pl.Float64) - _SERIAL_OF_1970) * 86_400).round()
        seconds = seconds.set(~seconds.is_between(-2.3e9, 2.5e11), None).cast(pl.Int64)
        return dates_if_midnight((seconds * 10**6).cast(pl.Datetime("us")))
    if pattern == YEAR_FRACTION:
        return _year_fractions(numbers)
    if pattern == COUNTER:
        return _whole(numbers)
    return _LAYOUTS[pattern].stamps(_whole(numbers)) if pattern in _LAYOUTS else None


def _whole(numbers: pl.Series) -> pl.Series:
    if numbers.dtype.is_integer():
        return numbers
    whole = numbers.cast(pl.Int64, strict=False)
    return whole.set(whole != numbers, None)


def _year_fractions(years: pl.Series) -> pl.Series:
    """As R's `ts` gives months and quarters: 1949.0833 is February."""
    years = years.cast(pl.Float64)
    months = (years * 12).round()
    fits = ((years - months / 12).abs() < _ROUNDING) & years.is_between(*FRACTION_YEARS)
    whole = pl.lit(months.set(~fits, None).cast(pl.Int64))
    return pl.select(pl.date(whole // 12, whole % 12 + 1, 1)).to_series()


def _likeliest(numbers: pl.Series, known: Conventions) -> str:
    """The data's own layout if it reads these; else one that reads all but a few; else none."""
    if numbers.is_empty() or (known.closed and known.numbers == COUNTER):
        return COUNTER
    if known.closed and known.numbers:
        stamps = read_numbers(numbers, known.numbers, known)
        if stamps is not None and stamps.count():
            return known.numbers
    if (
        _whole(numbers).has_nulls()
        and len(numbers) > 2
        and not _year_fractions(numbers).has_nulls()
    ):
        return YEAR_FRACTION
    keys = _whole(numbers).drop_nulls().unique()
    if keys.cast(pl.Float64).is_between(200_000, 200_099).all():  # a short count up from 200,001
        return COUNTER
    for pattern, layout in _LAYOUTS.items():
        dated = keys.filter(_starts_with_year(keys, layout.digits))
        if 2 * len(dated) <= len(keys):
            continue
        stamps = layout.stamps(dated)
        bad = len(keys) - stamps.count()
        if bad < stamps.count() and bad <= max(_FEW, len(keys) // 10) and layout.is_likely(stamps):
            return pattern
    return COUNTER


def placeholders_among(keys: pl.Series) -> pl.Series:
    """Keys such as 99991231 and 19000101, which are dates only in form."""
    text = keys.cast(pl.String)
    return text.str.contains(r"^(9999|2999)\d\d") | (
        text.str.contains(r"^(19000101|18991230)") & (text.str.contains("^190[01]").sum() <= 1)
    )
