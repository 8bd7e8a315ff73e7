"""Time columns written as text or as integer keys. Only distinct stamps are ever parsed."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import date
from functools import partial

import numpy as np
import polars as pl

from fastcv.columns.arrays import take
from fastcv.columns.grouping import group_rows
from fastcv.errors import FastcvError
from fastcv.io.blanks import present
from fastcv.io.days import ORDERS, pattern_for, read_day, read_day_as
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
_KEY_PATTERNS = {6: "%Y%m", 8: "%Y%m%d", 10: "%Y%m%d%H", 12: "%Y%m%d%H%M", 14: "%Y%m%d%H%M%S"}
_KEY_YEARS = range(1900, 2100)
_SERIAL_OF_1970 = 25_569  # spreadsheets count days from the end of 1899
_SAMPLE = 200
_CLEAR_LEAD = 2  # how many times fuller than its rival's a reading's grid must be


def parse_times(column: pl.Series, format: Format) -> pl.Series:
    """A text column as Int64, Date or Datetime. Stamps with offsets become instants in UTC."""
    coded = encode(column)
    readings = settle_times({column.name: labels_of(coded)}, format)
    return readings[column.name].apply(coded, frame_row)


def integer_dates(column: pl.Series) -> pl.Series:
    """Integer keys such as 20150104 or 201501 as dates. Any other column comes back unchanged."""
    if not column.dtype.is_integer():
        return column
    low, high = str(column.min()), str(column.max())
    pattern = _KEY_PATTERNS.get(len(low))
    if pattern is None or len(high) != len(low):
        return column
    if int(low[:4]) not in _KEY_YEARS or int(high[:4]) not in _KEY_YEARS:
        return column
    if len(low) == 6 and low[1:4] == high[1:4] == "000":  # a short count up from 200,001
        return column
    keys = column.drop_nulls().unique()
    # Padding to the full pattern gives every field a fixed width, so 201513 is no date.
    text = keys.cast(pl.String) + "00000101000000"[len(low) :]
    stamps = text.str.to_datetime(_KEY_PATTERNS[14], time_unit="us", strict=False)
    if stamps.has_nulls():
        return column
    return column.replace_strict(keys, _dates_if_midnight(stamps))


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
        return stamps.gather(codes).alias(coded.name)


def settle_times(labels: Mapping[str, pl.Series], format: Format) -> dict[str, TimeReading]:
    """Choose how to read time columns, given all their texts. Columns of dates share one way."""
    fix = "Correct it, or pass date_format=, such as '%d/%m/%Y'."
    if format.date_format:
        fix = f"Correct it, or change date_format={format.date_format!r}."
    readings, dated = {}, {}
    for name, column in labels.items():
        distinct = column.drop_nulls().unique().sort()
        integers = _read_integers(distinct, format)
        if integers is None:
            dated[name] = distinct
        else:
            readings[name] = TimeReading(distinct, integers, fix)
    if dated:
        distinct = pl.concat(dated.values()).unique().sort()
        stamps = _dates_if_midnight(_read_stamps(distinct, format, next(iter(dated))))
        readings |= dict.fromkeys(dated, TimeReading(distinct, stamps, fix))
    return readings


def _read_integers(labels: pl.Series, format: Format) -> pl.Series | None:
    """The labels as whole numbers or date keys, if that is what most of them are."""
    sample = labels.gather_every(len(labels) // _SAMPLE + 1)
    if not sample.is_empty() and 2 * _whole(sample).count() <= present(sample).count():
        return None
    if format.date_format == "excel":
        return (_whole(labels) - _SERIAL_OF_1970).cast(pl.Date, strict=False)
    if format.date_format and _read_stamps(sample, format, "").count():
        return None
    return integer_dates(_whole(labels))


def _whole(text: pl.Series) -> pl.Series:
    numbers = text.cast(pl.Int64, strict=False)
    if not numbers.has_nulls():
        return numbers
    return text.str.extract(r"^\s*([+-]?[0-9]+)(?:[.,]0+)?\s*$").cast(pl.Int64, strict=False)


def _read_stamps(labels: pl.Series, format: Format, name: str) -> pl.Series:
    pattern = format.date_format
    if pattern is None:
        iso = _read_iso(labels)
        all_read = present(labels.filter(iso.is_null())).count() == 0
        return iso if all_read else _most_regular(present(labels), name)
    text = present(labels)
    if _CLOCK_DIRECTIVE.search(pattern):
        stamps = _read_with_clock(text, pattern)
    else:
        stamps = _combine(_split(text), partial(read_day_as, pattern=pattern))
    if pattern.startswith("%Y") or getattr(stamps.dtype, "time_zone", None):
        return stamps
    # A workbook's true date cells arrive in ISO form, whatever its text cells look like.
    return stamps.fill_null(_read_iso(text))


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


def _most_regular(text: pl.Series, name: str) -> pl.Series:
    """Of the orders of day, month and year that read most stamps, the one that fills its grid."""
    parts = _split(text)
    readings = {order: _combine(parts, partial(read_day, order=order)) for order in ORDERS}
    most = max(stamps.count() for stamps in readings.values())
    rivals: dict[str, pl.Series] = {}
    for order, stamps in readings.items():
        if stamps.count() == most and not any(map(stamps.equals, rivals.values())):
            rivals[order] = stamps
    if len(rivals) == 1 or most < text.count():
        return next(iter(rivals.values()))

    from fastcv.calendar import regularity

    share = {
        order: regularity(_dates_if_midnight(stamps.drop_nulls().unique().sort()))
        for order, stamps in rivals.items()
    }
    best, second, *_ = sorted(share, key=share.__getitem__, reverse=True)
    if share[best] > 0 and share[best] >= _CLEAR_LEAD * share[second]:
        return rivals[best]
    row = (rivals[best] != rivals[second]).arg_true()[0]
    choices = " or ".join(
        f"date_format={pattern_for(parts['day'][row], order)!r} for {rivals[order][row]:%d %B %Y}"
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


def _dates_if_midnight(stamps: pl.Series) -> pl.Series:
    if stamps.dtype == pl.Datetime("us", None):
        days = stamps.cast(pl.Date)
        if days.cast(stamps.dtype).equals(stamps):
            return days
    return stamps
