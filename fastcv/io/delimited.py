"""CSV and its kin, read as text. Polars reads a regular UTF-8 file straight from the disk."""

import csv
import io
import mmap
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import Any

import polars as pl

from fastcv.errors import FastcvError
from fastcv.io import headers, quoting
from fastcv.io.dates import encode
from fastcv.io.faults import Locator, quoted
from fastcv.io.options import Columns, Format
from fastcv.io.paths import File
from fastcv.io.raw import RawBatch, RawTable, damaged, line_chunks, read_head

_SEPARATORS = ",;\t|"
_PLAIN_LINES = 500
_GUESSED = ["utf_8", "utf_16", "cp1252"]  # the first that fits
_ODDEST_TEXT = 0.6  # ids such as AÇÚCAR are odder than prose, and Cyrillic read as cp1252 more so
_SPARE = "\0spare"  # a column past the header's last, which catches rows with too many fields


@dataclass(frozen=True)
class _Dialect:
    separator: str
    header: list[str]
    header_lines: int  # physical lines, through the header's last


class _IrregularQuotes(Exception):
    """Polars would read these bytes, but wrongly."""


def open_delimited(file: File, columns: Columns, format: Format) -> RawTable:
    format.used.update(("encoding", "decimal"))
    head = _head(file)
    if _names_other_encoding(format) or "\0" in head or "\ufffd" in head:
        file = _decoded(file, format)
        head = _head(file)
    dialect = _find_dialect(head, columns, file.name)
    positions = headers.match_columns(dialect.header, columns, file.name)
    plain = dialect.separator == "," and format.decimal != "," and head.count("\n") > _PLAIN_LINES
    plain &= all(name in positions for name in columns.values) and not columns.as_labels
    reader = _DelimitedReader(
        file,
        format,
        dialect,
        positions,
        columns,
        irregular=_is_irregular(head, dialect),
        plain_numbers=plain,
        has_na=",NA" in head,
    )
    schema = dict.fromkeys(positions, pl.String())
    return RawTable(
        file.name, schema, reader.batches, typed=False, point_is_usual=dialect.separator == ","
    )


def _head(file: File) -> str:
    with file.open() as stream:
        return read_head(stream).decode("utf-8-sig", errors="replace")


def _names_other_encoding(format: Format) -> bool:
    return re.sub("[-_]", "", format.encoding or "utf8").lower() not in ("utf8", "utf8sig")


def _decoded(file: File, format: Format) -> File:
    """The whole file, as UTF-8."""
    data = file.read()
    fix = "If it is a table, name its encoding with encoding=, such as 'cp1252' or 'shift_jis'."
    if format.encoding:
        try:
            text = data.decode(format.encoding)
        except (LookupError, UnicodeError) as error:
            raise FastcvError(
                f"Cannot read {file.name} with encoding={format.encoding!r}: {error}.",
                kind="bad_encoding",
                options=("encoding",),
            ) from error
    else:
        from charset_normalizer import from_bytes

        matches = from_bytes(data, cp_isolation=_GUESSED, threshold=_ODDEST_TEXT)
        match = min(matches, key=lambda match: _GUESSED.index(match.encoding), default=None)
        if match is None:
            raise FastcvError(
                f"{file.name} is not text in a known encoding. {fix}",
                kind="bad_encoding",
                options=("encoding",),
            )
        text = str(match)
    return File(file.name, text.removeprefix("\ufeff").replace("\0", "").encode())


def _records(text: str, separator: str, *, strict: bool = False) -> Any:
    lines = io.StringIO(text, newline="")
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


def _find_dialect(head: str, columns: Columns, name: str) -> _Dialect:
    """The first line that holds the column names, or else the one that best starts a table."""
    declared = re.match(r'"?sep=(.)"?[^\w\r\n]*[\r\n]', head, re.IGNORECASE)
    guesses = []
    for separator in declared[1] if declared and declared[1].isascii() else _SEPARATORS + " ":
        rows, ends = _first_rows(head, separator)
        if declared and rows:
            rows[0] = []
        index = headers.row_with_names(rows, columns)
        if index is not None:
            return _Dialect(separator, headers.stacked(rows, index), ends[index])
        index = headers.first_table_row(rows)
        if index is not None and separator != " ":
            # Decimal commas split the rows too, but not the header above them.
            split_rows = sum(len(row) > 1 for row in rows[index:])
            guesses.append((split_rows, _Dialect(separator, rows[index], ends[index])))
    if not guesses:
        raise FastcvError(f"{name} is empty.")
    return max(guesses, key=lambda guess: (guess[0], len(guess[1].header)))[1]


def _first_rows(head: str, separator: str) -> tuple[list[list[str]], list[int]]:
    """The first records, and the line on which each ends."""
    records = _records(head, separator)
    rows, ends = [], []
    try:
        for row in islice(records, headers.HEAD_ROWS):
            rows.append(row)
            ends.append(records.line_num)
    except csv.Error:  # an endless field: the wrong separator, or a fault that the read will name
        pass
    return rows, ends


def _is_irregular(head: str, dialect: _Dialect) -> bool:
    """Whether the file has habits that Polars would misread without complaint."""
    bare_returns = re.search("\r(?!\n)", head)
    return bool(bare_returns) or dialect.separator == " " or f'{dialect.separator} "' in head


def _regularised(file: File, dialect: _Dialect) -> File:
    """The file with strict quoting and line ends, each record on the line where it was."""
    separator, header_lines = dialect.separator, dialect.header_lines
    lines = io.StringIO(file.read().decode(), newline=None)
    output = io.StringIO()
    output.writelines(islice(lines, header_lines))
    body = re.sub(r"(?m) +$", "", lines.read()) if separator == " " else lines.read()
    body = quoting.standardised(body, separator)
    records = _records(body, separator, strict=True)
    writer = csv.writer(output, delimiter=separator, lineterminator="\n")
    done = 0
    try:
        for record in records:
            writer.writerow(record)
            done = records.line_num
    except csv.Error as error:
        cause = f"a quotation mark in line {header_lines + done + 1:,} is unclosed or misplaced"
        raise damaged(file.name, cause) from error
    return File(file.name, output.getvalue().encode())


@dataclass
class _DelimitedReader:
    file: File
    format: Format
    dialect: _Dialect
    positions: dict[str, int]
    columns: Columns
    irregular: bool
    plain_numbers: bool  # worth trying to let Polars parse the values, which halves their cost
    has_na: bool  # near the top; looking for it costs a tenth more
    decoded: bool = False
    regularised: bool = False

    def batches(self, rows: int | None) -> Iterator[RawBatch]:
        """The rows. Where Polars gives up, the file is rewritten and the reading goes on."""
        done = 0
        while True:
            try:
                if self.irregular and not self.regularised:
                    self.file, self.regularised = _regularised(self.file, self.dialect), True
                seen = 0
                for batch in self._read(rows):
                    if seen + batch.frame.height > done:
                        yield batch.without_first(max(0, done - seen))
                    seen += batch.frame.height
                    done = max(done, seen)
                return
            except (pl.exceptions.ComputeError, UnicodeDecodeError, _IrregularQuotes) as error:
                if "utf-8" in str(error) and not self.decoded:
                    self.file, self.decoded = _decoded(self.file, self.format), True
                elif not self.irregular:
                    self.irregular = True
                else:
                    raise

    def _read(self, rows: int | None) -> Iterator[RawBatch]:
        skipped = self.dialect.header_lines
        if rows is None:
            yield self._parse(self.file.for_polars(), skipped, partial(self._line, 0))
            return
        with self.file.open() as stream:
            for _ in range(skipped):
                stream.readline()
            first = 0
            for chunk in line_chunks(stream, rows, quotes=True):
                batch = self._parse(chunk, 0, partial(self._line, first))
                first += batch.frame.height
                yield batch

    def _parse(self, source: str | bytes, skip_lines: int, where: Locator) -> RawBatch:
        width = len(self.dialect.header)
        fields = [pl.col(str(position)).alias(name) for name, position in self.positions.items()]

        def read(numbers: list[str], *, spare: bool) -> pl.DataFrame:
            schema = {str(i): pl.String() for i in range(width + spare)}
            scan = pl.scan_csv(
                source,
                has_header=False,
                separator=self.dialect.separator,
                skip_lines=skip_lines,
                schema={**schema, **dict.fromkeys(numbers, pl.Float64())},
                null_values=dict.fromkeys(numbers, "NA") if numbers and self.has_na else None,
                missing_columns="insert",
                extra_columns="ignore" if spare else "raise",
                truncate_ragged_lines=spare,
                glob=False,
            )
            return scan.select(*fields, *[pl.col(str(width)).alias(_SPARE)] * spare).collect()

        if self.plain_numbers:
            numbers = [str(self.positions[name]) for name in self.columns.values]
            try:  # Polars itself refuses spare fields, but only if it reads every column
                frame = read(numbers, spare=len(fields) < width)
            except (pl.exceptions.ComputeError, pl.exceptions.SchemaError):
                self.plain_numbers = False
        if not self.plain_numbers:
            frame = read([], spare=True)
        if not self.regularised:
            _check_quotes(source, skip_lines + frame.height, self.dialect.separator)
        if _SPARE in frame:
            _refuse_spare(frame.drop_in_place(_SPARE), where)
        times = [encode(frame[name]) for name in self.columns.times if name in frame]
        return RawBatch(frame.with_columns(times), where)

    def _line(self, first: int, row: int) -> str:
        """Where a record starts. Quoted fields may hold line breaks, so quotes are followed."""
        line = self.dialect.header_lines
        with self.file.open() as stream:
            records, inside = 0, 0
            for text in islice(stream, line, None):
                if records == first + row:
                    break
                inside ^= text.count(b'"') % 2
                records += not inside
                line += 1
        return f"line {line + 1:,} of {self.file.name}"


def _check_quotes(source: str | bytes, records: int, separator: str) -> None:
    if isinstance(source, bytes):
        misread = quoting.is_misread(source, records, separator)
    else:
        with (
            open(source, "rb") as file,
            mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data,
        ):
            misread = quoting.is_misread(data, records, separator)
    if misread:
        raise _IrregularQuotes


def _refuse_spare(spare: pl.Series, where: Locator) -> None:
    if spare.count() and len(rows := (spare.str.strip_chars() != "").arg_true()):
        raise FastcvError(
            f"There are more fields than the header names in {where(rows[0])}: "
            f"{quoted(spare[rows[0]])} is left over. Remove it, or put quotes round values "
            "that hold the separator.",
            kind="spare_fields",
        )
