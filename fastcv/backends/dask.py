"""Dask frames: one shuffle by a hash of the ids, then a task for each partition."""

import contextlib
import os
import pickle
import sys
from collections.abc import Callable
from typing import Any, Self

import cloudpickle
import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa

from fastcv.backends.partition import ORDER, Task, limit_threads
from fastcv.columns.names import original
from fastcv.io.frames import read_table
from fastcv.io.options import Columns, Format
from fastcv.runtime.forking import check_usable

_HASH = "__hash"
_callers: set[int] = set()  # the id of this process, if a verb was called in it


class DaskFrame:
    def __init__(self, frame: Any) -> None:
        _callers.add(os.getpid())
        indexed = frame.index.name is not None and frame.index.name not in frame.columns
        self.frame = frame.reset_index() if indexed else frame

    def names(self) -> list[str]:
        return [str(name) for name in self.frame.columns]

    def select(self, names: list[str]) -> Self:
        own = dict(zip(self.names(), self.frame.columns, strict=True))
        return type(self)(self.frame[[own[name] for name in names]])

    def renamed(self, names: dict[str, str]) -> Self:
        return type(self)(self.frame.rename(columns=names)) if names else self

    def _reduce(self, shrink: Callable[[pl.DataFrame], pl.DataFrame]) -> pl.DataFrame:
        """Shrink each partition, then groups of the results, until one is left."""
        pieces = [dask.delayed(_shrunk)(shrink, piece) for piece in self.frame.to_delayed()]
        while len(pieces) > 1:
            groups = (pieces[start : start + 16] for start in range(0, len(pieces), 16))
            pieces = [dask.delayed(_shrunk)(shrink, *group) for group in groups]
        return pieces[0].compute()

    def collect(self) -> pl.DataFrame:
        return _as_polars(self.frame.compute())

    def head(self, rows: int) -> pl.DataFrame:
        first = _as_polars(self.frame.partitions[0].compute().head(rows))
        return first if first.height else self._reduce(lambda frame: frame.head(rows))

    def sample(self, ids: list[str], time: str, rows: int) -> pl.DataFrame:
        def first(frame: pl.DataFrame) -> pl.DataFrame:
            return frame.bottom_k(rows, by=[_hashes(frame, ids), frame[time]])

        return self._reduce(first)

    def distinct(self, name: str) -> pl.Series:
        return self.select([name])._reduce(pl.DataFrame.unique).to_series()

    def unique(self) -> pl.DataFrame:
        return self._reduce(pl.DataFrame.unique)

    def height(self) -> int:
        return len(self.frame)

    def least(self, name: str) -> pl.Series:
        return self.select([name])._reduce(pl.DataFrame.min).to_series()

    def greatest(self, name: str) -> pl.Series:
        return self.select([name])._reduce(pl.DataFrame.max).to_series()

    def spread(self, local: pl.DataFrame) -> Self:
        return type(self)(dd.from_pandas(_as_pandas(local), npartitions=1))

    def _shuffled(self, ids: list[str], count: int, *, numbered: bool = False) -> list[Any]:
        """Equal ids go to the partition of the same number, whichever frame they are in."""
        meta = _marked(self.frame._meta, [], numbered)
        marked = self.frame.map_partitions(
            _marked, ids, numbered, meta=meta, enforce_metadata=False
        )
        if count == 1:
            return marked.repartition(npartitions=1).to_delayed()
        # The usual shuffle passes through Arrow, from which pandas cannot restore lists.
        method = "tasks" if any("list<" in str(dtype) for dtype in meta.dtypes) else None
        return marked.shuffle(
            _HASH, npartitions=count, ignore_index=True, shuffle_method=method
        ).to_delayed()

    def run(self, task: Task, ids: list[str], forecasts: Self | None) -> Any:
        count = max(frame.frame.npartitions for frame in (self, forecasts or self)) if ids else 1
        data = self._shuffled(ids, count, numbered=task.needs_order)
        numbered = task.needs_forecast_order
        theirs = forecasts._shuffled(ids, count, numbered=numbered) if forecasts else [None] * count
        shared = dask.delayed(cloudpickle.dumps(task), traverse=False)
        results = [dask.delayed(_run)(shared, *pair) for pair in zip(data, theirs, strict=True)]
        if task.plan.merges:
            results = [dask.delayed(_merge)(shared, *results)]
        result = dd.from_delayed(results, meta=_as_pandas(task.result_schema.to_frame()))
        odd = {name: original(name) for name in result.columns if original(name) != name}
        return result.rename(columns=odd) if odd else result


def _share_cores() -> None:
    """In a worker's process, Polars gets the worker's threads. The user's own is left alone."""
    if os.getpid() not in _callers and (distributed := sys.modules.get("distributed")):
        with contextlib.suppress(ValueError):
            limit_threads(distributed.get_worker().state.nthreads)


def _as_polars(frame: Any) -> pl.DataFrame:
    if isinstance(frame, pl.DataFrame):
        return frame
    _share_cores()
    check_usable()
    table = read_table(frame.reset_index(drop=True), Columns(rest=True), Format())
    return table.others.drop(_HASH, strict=False)


def _as_pandas(frame: pl.DataFrame) -> pd.DataFrame:
    """Types that do not depend on a partition's values: dates stay dates, integers hold nulls."""

    def dtype(kind: pa.DataType) -> Any:
        if pa.types.is_large_string(kind):
            return pd.StringDtype("pyarrow")
        plain = pa.types.is_floating(kind) or pa.types.is_timestamp(kind)
        return None if plain else pd.ArrowDtype(kind)

    worded = pl.selectors.categorical() | pl.selectors.enum()
    return frame.with_columns(worded.cast(pl.String)).to_pandas(types_mapper=dtype)


def _hashes(frame: pl.DataFrame, ids: list[str]) -> pl.Series:
    """Of the ids as text, so that 7 meets "7". They fit a float, as which Dask hashes numbers."""
    hashes = pl.zeros(frame.height, pl.UInt64, eager=True)
    for name in ids:
        column = frame[name].cast(pl.String)
        if frame[name].dtype.is_float():
            column = column.str.strip_suffix(".0")
        hashes = hashes.hash() ^ column.hash()
    return (hashes % 2**52).cast(pl.Int64).alias(_HASH)


def _shrunk(shrink: Callable[[pl.DataFrame], pl.DataFrame], *pieces: Any) -> pl.DataFrame:
    return shrink(pl.concat(map(_as_polars, pieces), how="vertical_relaxed"))


def _marked(frame: Any, ids: list[str], numbered: bool, partition_info: Any = None) -> Any:
    marks = {_HASH: _hashes(_as_polars(frame[ids]), ids).to_numpy() if ids else 0}
    if numbered:
        marks[ORDER] = np.arange(len(frame)) + ((partition_info or {}).get("number", 0) << 40)
    return frame.assign(**marks)


def _run(shared: bytes, data: Any, forecasts: Any) -> Any:
    """Pieces to be merged stay in Polars, for `_merge`."""
    rows = _as_polars(data)
    task = pickle.loads(shared)
    frames = task.run(rows, None if forecasts is None else _as_polars(forecasts))
    schema = task.run_schema
    result = pl.concat([schema.to_frame(), *(frame.cast(schema) for frame in frames)])
    return result if task.plan.merges else _as_pandas(result)


def _merge(shared: bytes, *parcels: pl.DataFrame) -> pd.DataFrame:
    task = pickle.loads(shared)
    return _as_pandas(task.merge(pl.concat(parcels)).cast(task.result_schema))
