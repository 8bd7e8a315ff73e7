"""Rows of summed forecasts that cover only a part of their sum, and so have their own actuals."""

from dataclasses import replace

import numpy as np

from fastcv.engine.cutoffs import Cutoffs
from fastcv.engine.user_models import placed_rows
from fastcv.forecasts import BlockForecasts
from fastcv.jit import Floats, Struct, call, helper, inline
from fastcv.jit.vectors import LANES, load, store
from fastcv.models.protocol import Forecast, Forecaster, Workspace
from fastcv.models.supplied import Supplied
from fastcv.models.tiles import Tile

# Among the stored columns, under names that no table has.
COVERED_ACTUAL, COVERED_SHARE = "\0actual", "\0share"


class Coverage(Struct):
    """The two columns reach each tile as the user's forecasts do."""

    actual: Forecaster
    share: Forecaster  # of the sum, that a benchmark's forecast is cut down to
    cut_down: Forecast  # room for one run


def coverage_of(
    table: BlockForecasts | None, cutoffs: Cutoffs, workspace: Workspace
) -> Coverage | None:
    if table is None or COVERED_ACTUAL not in table.stored:
        return None
    rows = placed_rows(replace(table, owner=None), cutoffs.bands)
    actual, share = (
        Supplied(rows, 0, table.column(name)).forecaster(workspace)
        for name in (COVERED_ACTUAL, COVERED_SHARE)
    )
    room = Forecast(mean=np.zeros(share.forecast.stride))
    return Coverage(actual=actual, share=share, cut_down=room)


@inline
def load_coverage(coverage: Coverage, tile: Tile) -> None:
    call(coverage.actual.predict, tile)
    call(coverage.share.predict, tile)


@helper
def copy_actuals(coverage: Coverage, j: int, count: int, wanted: Floats) -> None:
    """Those of the tile's `j`-th lead."""
    actual = coverage.actual.forecast
    for k in range(0, count, LANES):
        store(wanted, k, load(actual.mean, j * actual.stride + k))


@helper
def cut_down(coverage: Coverage, forecast: Forecast, j: int, count: int, base: float) -> Forecast:
    """A benchmark's forecasts at that lead, for the covered part; no longer shifted by `base`."""
    share, shift = coverage.share.forecast, base if forecast.shifted else 0.0
    for k in range(0, count, LANES):
        whole = load(forecast.mean, j * forecast.stride + k) + shift
        store(coverage.cut_down.mean, k, whole * load(share.mean, j * share.stride + k))
    return coverage.cut_down
