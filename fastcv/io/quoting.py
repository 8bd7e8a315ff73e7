"""Quotation marks in CSV: noticing those that Polars would misread, and making them regular."""

import mmap
import re

import numpy as np

Contents = bytes | mmap.mmap

_DOUBLED = '(?:[^"]++|"")*+'  # inside quotes, by the standard
_ESCAPED = r'(?:[^"\\]++|\\[\s\S])*+'  # as Spark and MySQL write it
_CACHED_BYTES = 1 << 18


def is_misread(data: Contents, records: int, separator: str) -> bool:
    """Whether Polars, which found so many records here, met escaped or stray quotes.

    The cheap signs come first: most files have no quote, and few a backslash or a line in quotes.
    """
    if data.find(b'"') < 0:
        return False
    backslash = data.find(b"\\")
    suspect = (backslash >= 0 and data.find(b'\\"', backslash) >= 0) or _count_lines(data) > records
    return suspect and not _is_standard(data, separator)


def _count_lines(data: Contents) -> int:
    starts = range(0, len(data), _CACHED_BYTES)
    pieces = (np.frombuffer(data[start : start + _CACHED_BYTES], np.uint8) for start in starts)
    return int(sum(np.count_nonzero(piece == ord("\n")) for piece in pieces)) + (data[-1:] != b"\n")


def _is_standard(data: Contents, separator: str) -> bool:
    """Whether every quote opens a field, closes one, or is doubled inside one."""
    mark = re.escape(separator)
    opening = rf'(?:(?<![^{mark}\n])|(?<=\A\xef\xbb\xbf))"'
    pattern = rf'(?:[^"]++|{opening}{_DOUBLED}"(?![^{mark}\r\n]))*+'
    return re.fullmatch(pattern.encode(), data) is not None


def standardised(text: str, separator: str) -> str:
    """With quotes doubled and not escaped, and no spaces round quoted fields."""
    mark = re.escape(separator)
    spaces = "" if separator == " " else " *+"

    def field(inside: str) -> re.Pattern[str]:
        return re.compile(rf'(?<![^{mark}\n]){spaces}"({inside})"{spaces}(?![^{mark}\n])')

    def unexplained(inside: str) -> int:
        return field(inside).sub("", text).count('"')

    if '\\"' in text and unexplained(_ESCAPED) < unexplained(_DOUBLED):
        return field(_ESCAPED).sub(lambda found: f'"{_unescaped(found[1])}"', text)
    return field(_DOUBLED).sub(r'"\1"', text)


def _unescaped(inside: str) -> str:
    return re.sub(r'\\(["\\])', r"\1", inside).replace('"', '""')
