"""What fastcv needs of a Spark or Dask frame."""

from typing import Any, Protocol, Self

import polars as pl

from fastcv.backends.partition import Task
from fastcv.errors import FastcvError, require
from fastcv.io.frames import is_from


class ClusterFrame(Protocol):
    """Methods that return Polars data run a query."""

    frame: Any  # the library's own

    def names(self) -> list[str]: ...

    def select(self, names: list[str]) -> Self: ...

    def renamed(self, names: dict[str, str]) -> Self: ...

    def head(self, rows: int) -> pl.DataFrame: ...

    def sample(self, ids: list[str], time: str, rows: int) -> pl.DataFrame:
        """The first rows by a hash of the ids, and then by time: a few whole series."""

    def distinct(self, name: str) -> pl.Series: ...

    def unique(self) -> pl.DataFrame: ...

    def height(self) -> int: ...

    def least(self, name: str) -> pl.Series: ...

    def greatest(self, name: str) -> pl.Series: ...

    def collect(self) -> pl.DataFrame: ...

    def spread(self, local: pl.DataFrame) -> Self:
        """A local table as a frame of this cluster."""

    def run(self, task: Task, ids: list[str], forecasts: Self | None) -> Any:
        """Lazily, `task.run` on partitions of whole series, then `task.merge` if it merges."""


def cluster_frame(source: Any) -> ClusterFrame:
    spark = is_from("pyspark", source)
    if not hasattr(type(source), "mapInArrow" if spark else "columns"):
        raise FastcvError(f"Cannot read a {type(source).__name__}. Give a Spark or Dask DataFrame.")
    require("pyarrow", "spark" if spark else "dask")
    if spark:
        from fastcv.backends.spark import SparkFrame

        return SparkFrame(source)
    from fastcv.backends.dask import DaskFrame

    return DaskFrame(source)
