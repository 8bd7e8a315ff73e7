"""Where a plan runs: in this process, from memory or disk, or on a Spark or Dask cluster."""

from fastcv.backends.base import Backend, Options, Outline
from fastcv.backends.opening import open_backend

__all__ = ["Backend", "Options", "Outline", "open_backend"]
