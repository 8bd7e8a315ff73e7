"""Series of a table whose cutoffs have few leads in common, as when all forecast one date.

Every lead from every cutoff would be the square of their rows. So such a series is taken in short
tiles, and each tile has only its own *band* of leads.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from fastcv.columns.stretches import bounds_of, owners
from fastcv.engine.cutoffs import Bands, Cutoffs
from fastcv.forecasts import BlockForecasts
from fastcv.jit.buffers import rounded_up
from fastcv.models.base import Model

SPAN = 64  # periods in such a tile, unless a model needs more


def with_bands(cutoffs: Cutoffs, rows: BlockForecasts, models: Sequence[Model]) -> Cutoffs:
    """`rows` must hold places, as `table_cutoffs` leaves them."""
    span = rounded_up(max([SPAN, *(model.shortest_tile for model in models)]))
    sparse = cutoffs.count * cutoffs.lead_count > 2 * span * np.diff(rows.bounds)
    if not (sparse.any() and all(model.leads_may_vary for model in models)):
        return cutoffs
    series = owners(np.diff(rows.bounds))
    own = np.flatnonzero(sparse[series] & (rows.cutoff >= 0))
    series, place = series[own], rows.lead[own]
    tiles = sparse * (cutoffs.at(np.arange(len(sparse)), cutoffs.count - 1) // span + 1)
    first_band, most_leads = bounds_of(tiles), int(cutoffs.lead_count.max())
    band = first_band[series] + cutoffs.at(series, rows.cutoff[own]) // span
    _, leaders, entry = np.unique(band * most_leads + place, return_index=True, return_inverse=True)
    bounds = band[leaders].searchsorted(np.arange(first_band[-1] + 1))
    row_places, widest = rows.lead.copy(), np.where(sparse, 1, cutoffs.lead_count)
    row_places[own] = entry - bounds[band]
    np.maximum.at(widest, series, row_places[own] + 1)
    bands = Bands(
        span=span,
        first_band=np.where(sparse, first_band[:-1], -1),
        widest=widest,
        bounds=bounds,
        leads=cutoffs.lead_at(series[leaders], place[leaders]),
        places=place[leaders],
        row_places=row_places,
    )
    return replace(cutoffs, bands=bands)
