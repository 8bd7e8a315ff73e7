"""What every file reader hands over: the requested columns of one table, not yet parsed."""

import lzma
import zlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import BinaryIO

import numpy as np
import polars as pl

from fastcv.errors import FastcvError
from fastcv.io.faults import Locator

HEAD_BYTES = 1 << 16


@dataclass(frozen=True)
class RawBatch:
    """Consecutive rows of one table. Time columns of text come from `dates.encode`."""

    frame: pl.DataFrame
    where: Locator
    first: int = 0  # the number of its first row, in a table of several files

    def without_first(self, rows: int) -> "RawBatch":
        return RawBatch(self.frame.slice(rows), lambda row: self.where(row + rows))


@dataclass(frozen=True)
class Folders:
    """The columns that the names of a table's folders supply."""

    texts: Mapping[str, Sequence[str | None]] = field(default_factory=dict)  # one for each file
    files: Sequence[str] = ()
    bounds: np.ndarray | None = None  # of the files' rows, if there are several

    def spanned_by(self, batch: RawBatch) -> tuple[slice, np.ndarray]:
        """The files that a batch has rows of, and how many of each."""
        if self.bounds is None:
            return slice(0, 1), np.array([batch.frame.height])
        sizes = np.diff(self.bounds.clip(batch.first, batch.first + batch.frame.height))
        filled = np.flatnonzero(sizes)
        files = slice(filled[0], filled[-1] + 1) if len(filled) else slice(0, 1)
        return files, sizes[files]


@dataclass(frozen=True)
class RawTable:
    name: str
    schema: Mapping[str, pl.DataType]  # String for any kind of text
    batches: Callable[[int | None], Iterator[RawBatch]]  # of about so many rows, or all in one
    typed: bool  # written by a program that knew the types, so with no stray spaces or rows
    point_is_usual: bool  # whether 1.234 may be taken as a fraction without asking
    folders: Folders = Folders()


@contextmanager
def reading(name: str) -> Iterator[None]:
    """Turn what libraries raise for a bad file into one short error."""
    try:
        yield
    except (PermissionError, FileNotFoundError, IsADirectoryError) as error:
        raise FastcvError(f"Cannot open {error.filename or name}: {error.strerror}.") from error
    except (
        *(pl.exceptions.PolarsError, pl.exceptions.PanicException),
        *(OSError, EOFError, zlib.error, lzma.LZMAError),
    ) as error:
        raise damaged(name, error) from error


def damaged(name: str, cause: object) -> FastcvError:
    reason = str(cause).strip().partition("\n")[0][:120].rstrip(".")
    return FastcvError(
        f"Cannot read {name}, which seems damaged or cut short: {reason}.", kind="damaged_file"
    )


def read_head(stream: BinaryIO) -> bytes:
    """The first whole lines: a few even of a very wide table."""
    lines = (stream.readline(HEAD_BYTES << 8) for _ in range(3))
    return stream.read(HEAD_BYTES) + b"".join(lines)


def line_chunks(stream: BinaryIO, rows: int, *, quotes: bool) -> Iterator[bytes]:
    """Pieces of about `rows` whole lines. With `quotes`, none ends inside a quoted field."""
    size = min(HEAD_BYTES, 32 * rows)  # a short first piece shows how long lines are
    while chunk := stream.read(size):
        pieces = [chunk, stream.readline()]
        inside = quotes and sum(piece.count(b'"') for piece in pieces) % 2
        while inside and (line := stream.readline()):
            pieces.append(line)
            inside ^= line.count(b'"') % 2
        chunk = b"".join(pieces)
        del pieces
        sample = chunk[:HEAD_BYTES]
        size = rows * len(sample) // max(1, sample.count(b"\n"))
        yield chunk
