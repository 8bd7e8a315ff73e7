"""A column of any type as times."""

import polars as pl

from fastcv.columns.arrays import contiguous
from fastcv.columns.distinct import distinct_values, replaced
from fastcv.errors import FastcvError, Offence
from fastcv.io import date_keys, dates
from fastcv.io.options import Format
from fastcv.runtime import Runtime


def as_times(column: pl.Series, format: Format) -> pl.Series:
    dtype = column.dtype
    if dtype in (pl.String, pl.Categorical, pl.Enum):
        return dates.parse_times(column.cast(pl.String), format)
    if dtype.is_numeric() or dtype == pl.Null:
        return _number_times(checked_numbers(column, format), format)
    if dtype not in (pl.Date, pl.Datetime, pl.Duration):
        raise FastcvError(
            f"Column {column.name!r} is {dtype}. Times must be dates or whole numbers."
        )
    return column


def checked_numbers(times: pl.Series, format: Format) -> pl.Series:
    """Integers as they are, and other numbers as floats. Only years and serials have fractions."""
    if times.dtype.is_integer():
        return times
    exact = times.cast(pl.Float64).fill_nan(None)
    wrong = exact.cast(pl.Int64, strict=False).ne_missing(exact)
    wrong &= ~exact.is_between(*date_keys.FRACTION_YEARS)
    if wrong.any() and format.date_format != date_keys.SERIAL:
        raise Offence(
            "Column {column!r} has {count}, first {first}. Times must be dates or whole numbers.",
            kind="fraction",
            count=int(wrong.sum()),
            unit="fraction",
            first=str(exact.filter(wrong)[0]),
            column=times.name,
        )
    return exact


def counts_only(numbers: pl.Series, format: Format) -> bool:
    """Whether a quick look shows that these are plain whole numbers, and no dates."""
    if format.date_format not in (None, date_keys.COUNTER):
        return False
    if numbers.dtype.is_float():
        years = format.conventions.numbers == date_keys.YEAR_FRACTION
        if years or (numbers != numbers.round()).any():
            return False
    elif format.conventions.numbers == date_keys.YEAR_FRACTION:
        return False
    return format.date_format == date_keys.COUNTER or not date_keys.may_be_keys(numbers)


def _number_times(numbers: pl.Series, format: Format) -> pl.Series:
    if counts_only(numbers, format):
        format.conventions.learn(parsed=True, numbers=date_keys.COUNTER)
        return numbers.cast(pl.Int64) if numbers.dtype.is_float() else numbers
    distinct = distinct_numbers(numbers)
    return with_meanings(numbers, distinct, dates.number_meanings(distinct, format))


def _is_machine_word(numbers: pl.Series) -> bool:
    return numbers.dtype in (pl.Int32, pl.Int64) and not numbers.has_nulls() and len(numbers) > 0


def distinct_numbers(numbers: pl.Series) -> pl.Series:
    """Sorted, and without null."""
    if not _is_machine_word(numbers):
        return numbers.drop_nulls().unique().sort()
    runtime = Runtime()
    found = distinct_values(contiguous(numbers, type(numbers.dtype), runtime), runtime)
    return pl.Series(numbers.name, found).cast(numbers.dtype)


def with_meanings(raw: pl.Series, distinct: pl.Series, meanings: pl.Series) -> pl.Series:
    """Each raw time replaced by what it means. `distinct` is sorted, and has them all."""
    if meanings.dtype == raw.dtype:
        return raw
    if raw.null_count() == len(raw):
        return meanings.clear(len(raw)).alias(raw.name)
    if not _is_machine_word(raw) or meanings.has_nulls():
        return raw.cast(distinct.dtype).replace_strict(distinct, meanings)
    runtime = Runtime()
    values = contiguous(raw, type(raw.dtype), runtime)
    stamps = replaced(values, distinct.to_numpy(), meanings.to_physical().to_numpy(), runtime)
    return pl.Series(raw.name, stamps).cast(meanings.dtype)
