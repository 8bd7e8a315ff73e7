"""Time columns written as text. Only distinct stamps are ever parsed."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import date
from functools import partial

import numpy as np
import polars as pl

from fastcv.calendar import regularity
from fastcv.columns.arrays import decoded, take
from fastcv.columns.grouping import group_rows
from fastcv.errors import FastcvError, counted
from fastcv.io import date_keys
from fastcv.io.blanks import present
from fastcv.io.conventions import Conventions
from fastcv.io.date_keys import dates_if_midnight
from fastcv.io.days import ORDERS, YEAR_WEEK, pattern_for, read_day, read_day_as
from fastcv.io.faults import Locator, bad_cells, frame_row, quoted
from fastcv.io.options import Format
from fastcv.runtime import SLICE_ROWS, Runtime

_CLOCK = (
    r"(?i)^(?<day>.*?)(?:T|[\s,_:]+(?:at\s)?)(?<hour>[0-9]{1,2})(?:"
    r":(?<minute>[0-5][0-9])(?::(?<second>[0-5][0-9](?:[.,][0-9]+)?))?\s*(?<half>[ap])?\.?m?\.?"
    r"|\s*(?<bare_half>[ap])\.?m\.?)\s*(?<zone>(?:Z|UTC|GMT)?"
    r"(?:(?<sign>[+-])(?<zone_hour>[0-9]{2}):?(?<zone_minute>[0-9]{2})?)?)$"
)
_CLOCK_DIRECTIVE = re.compile(r"%-?[HIklTRXrcs+]")
_SAMPLE = 200
_CLEAR_LEAD = 2  # how many times fuller than its rival's a reading's grid must be


def parse_times(column: pl.Series, format: Format) -> pl.Series:
    """A text column as Int64, Date or Datetime. Stamps with offsets become instants in UTC."""
    coded = encode(column)
    readings = settle_times({column.name: labels_of(coded)}, format)
    return readings[column.name].apply(coded, frame_row)


def number_meanings(numbers: pl.Series, format: Format) -> pl.Series:
    """The time that each of a column's distinct numbers stands for."""
    stamps = _read_numbers(numbers, format)
    if stamps is None:
        text = numbers.cast(pl.Int64, strict=False).cast(pl.String)
        stamps = dates_if_midnight(_read_stamps(text, format, numbers.name))
    if len(bad := numbers.filter(stamps.is_null())):
        raise FastcvError(
            f"Column {numbers.name!r} has {counted(len(bad), 'key')} that cannot be read as a "
            f"time, first {bad[0]}. {_fix(format, numbers=True)}",
            kind="bad_time",
            count=len(bad),
            options=("date_format",),
        )
    return stamps.alias(numbers.name)


def _zero_padded(digits: pl.Series) -> pl.Series:
    """As a number, 01022015 has lost its first digit."""
    odd = digits.str.contains(r"^[0-9]([0-9]{2})+$").fill_null(False)
    return ("0" + digits).zip_with(odd, digits)


def _fix(format: Format, *, numbers: bool) -> str:
    if format.date_format:
        return f"Correct it, or change date_format={format.date_format!r}."
    if numbers:
        return (
            "Correct or remove it. If the numbers only count periods, pass date_format='integer', "
            'and gaps="ignore" if they jump at the end of a year.'
        )
    return "Correct it, or pass date_format=, such as '%d/%m/%Y'."


def encode(column: pl.Series) -> pl.Series:
    """Text as a type whose codes are dense, because no other column shares them."""
    text = column.cast(pl.String)
    if len(text) < SLICE_ROWS or text.has_nulls():
        return text.cast(pl.Categorical(pl.Categories.random()))
    grouping = group_rows({"text": text}, len(text), Runtime())  # several times quicker
    labels = grouping.keys["text"]
    return take(labels.cast(pl.Enum(labels)), grouping.of_rows().view(np.uint32)).alias(text.name)


def labels_of(coded: pl.Series) -> pl.Series:
    """The distinct texts of a column that `encode` made, in the order of their codes."""
    assert isinstance(coded.dtype, pl.Categorical | pl.Enum)
    labels = coded.dtype.categories
    return labels if isinstance(labels, pl.Series) else labels.to_series()


@dataclass(frozen=True)
class TimeReading:
    """What each distinct text of a time column means."""

    labels: pl.Series  # sorted
    stamps: pl.Series  # null where the label is blank or unreadable
    fix: str

    def apply(self, coded: pl.Series, where: Locator) -> pl.Series:
        labels, codes = labels_of(coded), coded.to_physical()
        stamps = self.stamps.gather(self.labels.search_sorted(labels))
        if stamps.has_nulls():
            unreadable = stamps.is_null() & present(labels).is_not_null()
            if len(rows := unreadable.gather(codes).arg_true()):
                raise bad_cells(coded, rows, where, "time", self.fix, "date_format")
        if stamps.has_nulls() or codes.has_nulls() or len(codes) < SLICE_ROWS:
            return stamps.gather(codes).alias(coded.name)
        return decoded(codes.to_numpy(), stamps.alias(coded.name), Runtime())


def settle_times(labels: Mapping[str, pl.Series], format: Format) -> dict[str, TimeReading]:
    """Choose how to read time columns, given all their texts. Columns of dates share one way."""
    readings, dated = {}, {}
    for name, column in labels.items():
        distinct = column.drop_nulls().unique().sort()
        stamps = _read_number_labels(distinct, format)
        if stamps is None:
            dated[name] = distinct
        else:
            fix = _fix(format, numbers=stamps.dtype.is_temporal())
            readings[name] = TimeReading(distinct, stamps, fix)
    iso = [name for name, text in dated.items() if text.str.contains(r"^\d{4}-\d\d-\d\d").all()]
    if 0 < len(iso) < len(dated):  # as a system's own timestamps are, beside months or local dates
        readings |= settle_times({name: dated.pop(name) for name in iso}, Format())
    if dated:
        distinct = pl.concat(dated.values()).unique().sort()
        stamps = dates_if_midnight(_read_stamps(distinct, format, next(iter(dated))))
        readings |= dict.fromkeys(dated, TimeReading(distinct, stamps, _fix(format, numbers=False)))
    return readings


def _read_number_labels(labels: pl.Series, format: Format) -> pl.Series | None:
    """The labels as counts, keys or fractions of years, if most of them are numbers."""
    sample = labels.gather_every(len(labels) // _SAMPLE + 1)
    whole = sample.is_empty() or 2 * _whole(sample).count() > present(sample).count()
    if whole and format.date_format != date_keys.SERIAL:
        return _read_numbers(_whole(labels), format)
    if 2 * _decimals(sample).count() <= present(sample).count():
        return None
    stamps = _read_numbers(_decimals(labels), format)
    return stamps if stamps is not None and stamps.dtype.is_temporal() else None  # 2015.01 is text


def _read_numbers(numbers: pl.Series, format: Format) -> pl.Series | None:
    format.conventions.learn(parsed=True)
    stamps = date_keys.read_numbers(numbers, format.date_format, format.conventions)
    if stamps is None or not stamps.dtype.is_temporal():
        return stamps
    return stamps.set(date_keys.placeholders_among(numbers), None)


def _whole(text: pl.Series) -> pl.Series:
    numbers = text.cast(pl.Int64, strict=False)
    if not numbers.has_nulls():
        return numbers
    return text.str.extract(r"^\s*([+-]?[0-9]+)(?:[.,]0+)?\s*$").cast(pl.Int64, strict=False)


def _decimals(text: pl.Series) -> pl.Series:
    digits = text.str.extract(r"^\s*([0-9]+(?:[.,][0-9]+)?)\s*$")
    return digits.str.replace(",", ".", literal=True).cast(pl.Float64)


def _read_stamps(labels: pl.Series, format: Format, name: str) -> pl.Series:
    pattern, known = format.date_format, format.conventions
    known.learn(parsed=True)
    if pattern is None:
        iso = _read_iso(labels)
        if present(labels.filter(iso.is_null())).count() == 0:
            return iso
        stamps = _most_regular(present(labels), name, known)
        return stamps if labels.str.contains(r"[0-9]{4}").any() else _in_century(stamps, known)
    text = present(labels)
    if pattern.startswith(("%d%m", "%m%d", "%y%m")):
        text = _zero_padded(text)
    if _CLOCK_DIRECTIVE.search(pattern):
        stamps = _read_with_clock(text, pattern)
    else:
        stamps = _combine(_split(text), partial(read_day_as, pattern=pattern))
    if re.search("%[yD]", pattern):
        stamps = _in_century(stamps, known)
    if getattr(stamps.dtype, "time_zone", None) or pattern.startswith("%Y-"):
        return stamps
    # A workbook's true date cells arrive in ISO form, whatever its text cells look like.
    return stamps.fill_null(_read_iso(text))


def _in_century(stamps: pl.Series, known: Conventions) -> pl.Series:
    """Years of two digits, in the hundred years that leave no gap: 47 to 24 starts in 1947."""
    years = stamps.dt.year()
    first_year = known.first_year if known.closed else None
    seen = years.drop_nulls().unique().sort().to_numpy()
    if first_year is None and len(seen) > 2:
        gaps, round_the_end = np.diff(seen), seen[0] + 100 - seen[-1]
        if round_the_end <= np.sort(gaps)[-2] < gaps.max():
            first_year = int(seen[gaps.argmax() + 1]) - 100
            known.learn(first_year=first_year)
    if first_year is None:
        return stamps
    return stamps.dt.offset_by("-100y").zip_with(
        (years >= first_year + 100).fill_null(False), stamps
    )


def _read_iso(text: pl.Series) -> pl.Series:
    """The commonest forms, without the cost of the general reader."""
    text = text.set(~text.str.contains(r"^[0-9]{4}-"), None).str.replace("T", " ", literal=True)
    days = text.str.to_date("%Y-%m-%d", strict=False, cache=False).cast(pl.Datetime("us"))
    if days.null_count() == text.null_count():
        return days
    pattern = "%Y-%m-%d %H:%M:%S%.f"
    return days.fill_null(text.str.to_datetime(pattern, time_unit="us", strict=False, cache=False))


def _read_with_clock(text: pl.Series, pattern: str) -> pl.Series:
    full = pattern.replace(".%f", "%.f")  # Python's spelling of a fraction
    if re.search("%-?[HI]", full) and not re.search("%-?M", full):
        text, full = text + " 00", full + " %M"  # Polars wants minutes with hours
    try:
        stamps = text.str.to_datetime(full, time_unit="us", strict=False)
    except pl.exceptions.PolarsError as error:
        raise FastcvError(
            f"date_format={pattern!r} is not a usable strftime pattern.", options=("date_format",)
        ) from error
    return stamps.set(stamps.dt.year() < 100, None)  # %Y would take "15" for the year 15


def _most_regular(text: pl.Series, name: str, known: Conventions) -> pl.Series:
    """Of the orders of day, month and year that read most stamps, the one that fills its grid."""
    parts = _split(text)
    readings = {order: _combine(parts, partial(read_day, order=order)) for order in ORDERS}
    if text.str.contains(r"^[0-9]{4}\W[0-9]{1,2}$").any():
        weeks = _combine(parts, partial(read_day, order=YEAR_WEEK))
        if known.order == YEAR_WEEK or date_keys.are_weeks(weeks):
            known.learn(order=YEAR_WEEK)
            return weeks
    most = max(stamps.count() for stamps in readings.values())
    if known.closed and known.order in readings and readings[known.order].count() == most:
        return readings[known.order]
    rivals: dict[str, pl.Series] = {}
    for order, stamps in readings.items():
        if stamps.count() == most and not any(map(stamps.equals, rivals.values())):
            rivals[order] = stamps
    order = next(iter(rivals))
    if len(rivals) > 1 and most == text.count():
        order = _fullest(rivals, text, parts["day"], name)
    if sum(map(rivals[order].equals, readings.values())) == 1:  # else the order made no difference
        known.learn(order=order)
    return rivals[order]


def _fullest(rivals: dict[str, pl.Series], text: pl.Series, days: pl.Series, name: str) -> str:
    share = {
        order: regularity(dates_if_midnight(stamps.drop_nulls().unique().sort()))
        for order, stamps in rivals.items()
    }
    best, second, *_ = sorted(share, key=share.__getitem__, reverse=True)
    if share[best] > 0 and share[best] >= _CLEAR_LEAD * share[second]:
        return best
    row = (rivals[best] != rivals[second]).arg_true()[0]
    choices = " or ".join(
        f"date_format={pattern_for(days[row], order)!r} for {rivals[order][row]:%d %B %Y}"
        for order in (best, second)
    )
    raise FastcvError(
        f"The dates in column {name!r}, such as {quoted(text[row])}, can be read in two ways. "
        f"Pass {choices}.",
        kind="ambiguous_dates",
        options=("date_format",),
    )


def _split(text: pl.Series) -> pl.DataFrame:
    """Each stamp's day as text, its microseconds from that day's midnight, and if it has a zone."""

    def number(field: str) -> pl.Expr:
        return pl.col(field).str.replace(",", ".").cast(pl.Float64).fill_null(0)

    hour, half = number("hour"), pl.coalesce("half", "bare_half").str.to_lowercase()
    hours = (
        pl.when(half.is_null() & (hour + number("minute") / 60 <= 24))
        .then(hour)
        .when(hour <= 12)
        .then(hour % 12 + 12 * (half == "p"))
    )
    offset = number("zone_hour") * 60 + number("zone_minute")
    minutes = hours * 60 + number("minute") - pl.when(sign="-").then(-offset).otherwise(offset)
    text = text.str.replace(
        r"^([0-9]{8})[T _]([0-9]{2})([0-9]{2})([0-9]{2})", "${1}T${2}:${3}:${4}"
    )
    fields = text.str.extract_groups(_CLOCK).struct.unnest().with_columns(text=text)
    return fields.select(
        day=pl.coalesce("day", "text"),
        clock=((minutes * 60 + number("second")) * 1e6).round().cast(pl.Int64),
        zoned=(pl.col("zone") != "").fill_null(False),
    )


def _combine(parts: pl.DataFrame, read: Callable[[str], date | None]) -> pl.Series:
    texts = parts["day"].drop_nulls().unique().sort()
    days = pl.Series([read(text) for text in texts], dtype=pl.Date).cast(pl.Datetime("us"))
    rows = texts.search_sorted(parts["day"]).set(parts["day"].is_null(), None)
    stamps = days.gather(rows) + parts["clock"].cast(pl.Duration("us"))
    zoned = parts["zoned"]
    # Local times among instants cannot be placed, so the rarer kind counts as unreadable.
    if 2 * zoned.sum() > parts["day"].count():
        return stamps.set(~zoned, None).dt.replace_time_zone("UTC")
    return stamps.set(zoned, None)
