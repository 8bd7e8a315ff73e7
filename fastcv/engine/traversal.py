"""Taking models through a block: series by series, and a tile at a time. Both drivers do this."""

from collections.abc import Sequence

import numpy as np

from fastcv.engine.cutoffs import Bands, Cutoffs
from fastcv.jit import Bound, Bytes, Floats, Ints, Struct, call, helper, inline
from fastcv.jit.buffers import rounded_up
from fastcv.jit.vectors import LANES
from fastcv.models import sweep as sweeping
from fastcv.models.base import Model
from fastcv.models.empirical.model import Empirical
from fastcv.models.protocol import Forecaster, Workspace
from fastcv.models.sweep import Sweep, can_sweep
from fastcv.models.tiles import Series, Tile, load_tile, series_cutoff
from fastcv.models.totals import totalled
from fastcv.panel.block import Block

TILE = 1024  # periods: a dozen rows this long stay in the first two levels of cache
OK, TOO_SHORT, NON_FINITE, FIT_FAILED = range(4)  # a model's status in a series


class Entrant(Forecaster):
    """A model, and how it is doing in the series in hand."""

    active: bool
    swept: bool  # the sweep forecasts for it, in the series that it can take
    reach: int  # how many targets it has forecast
    warm_up: int  # how many forecasts are missing at the start of a complete run


class Traversal(Struct):
    # As in `Block` and `Cutoffs`:
    series_count: int
    values: Floats
    start: Ints
    length: Ints
    missing: Ints
    infinite: Ints
    cutoff_count: Ints
    first_cutoff: Ints
    listed_cutoffs: Ints
    lead_count: Ints
    first_lead: Ints
    leads: Ints
    bands: Bands
    span: int  # of a tile, in a series without bands
    total: bool
    in_sample: bool

    entrants: list[Entrant]
    models: int
    enabled: Bytes  # [series, model]; without it, every model runs on every series
    tile: Tile
    sweep: Bound
    sweep_state: Sweep


def workspace_for(
    block: Block,
    cutoffs: Cutoffs,
    models: Sequence[Model],
    *,
    intervals: bool,
    quantiles: Sequence[float] = (),
    estimates: bool = False,
) -> Workspace:
    return Workspace(
        span=rounded_up(max(TILE, cutoffs.window, *(model.shortest_tile for model in models))),
        longest=max(int(block.length.max()), 1),
        cutoffs=int(cutoffs.count.max()),
        leads=int((cutoffs.bands.widest if cutoffs.bands else cutoffs.lead_count).max()),
        furthest_lead=int(cutoffs.leads.max(initial=1)),
        window=cutoffs.window,
        in_sample=cutoffs.in_sample,
        intervals=intervals,
        quantiles=tuple(quantiles),
        estimates_for=len(block) if estimates else 0,
    )


def new_traversal(
    block: Block, cutoffs: Cutoffs, models: Sequence[Model], workspace: Workspace
) -> Traversal:
    if cutoffs.total:
        forecasters = [_of_totals(model, workspace) for model in models]
    else:
        forecasters = [model.forecaster(workspace) for model in models]
    regular = cutoffs.consecutive and not cutoffs.total
    worth_it = regular and block.length.sum() >= sweeping.SMALLEST
    sweep, swept = sweeping.new_sweep(models, forecasters, workspace) if worth_it else (None, [])
    tile = workspace.tile()
    tile.series.step = cutoffs.step
    return Traversal(
        series_count=len(block),
        values=block.values,
        start=block.start,
        length=block.length,
        missing=block.missing,
        infinite=block.infinite,
        cutoff_count=cutoffs.count,
        first_cutoff=cutoffs.first,
        listed_cutoffs=cutoffs.listed,
        lead_count=cutoffs.lead_count,
        first_lead=cutoffs.first_lead,
        leads=cutoffs.leads,
        bands=cutoffs.bands,
        span=workspace.span,
        total=cutoffs.total,
        in_sample=cutoffs.in_sample,
        entrants=[
            Entrant(predict=f.predict, rehearse=f.rehearse, forecast=f.forecast, swept=n in swept)
            for n, f in enumerate(forecasters)
        ],
        models=len(models),
        tile=tile,
        sweep=sweep,
        sweep_state=sweep and sweep.state,
    )


def _of_totals(model: Model, workspace: Workspace) -> Forecaster:
    if isinstance(model, Empirical):  # its errors must be those of the totals
        return model.totals_forecaster(workspace)
    return totalled(model, workspace)


def enable(traversal: Traversal, enabled: np.ndarray | None) -> None:
    """Run only the models that [series, model] flags set; or, with None, all."""
    traversal.enabled = None if enabled is None else np.ascontiguousarray(enabled).view(np.uint8)


@inline
def is_enabled(traversal: Traversal, number: int, model: int) -> bool:
    return not traversal.enabled or traversal.enabled[number * traversal.models + model] != 0


@inline
def _use_band(bands: Bands, series: Series, begin: int) -> None:
    band = bands.first_band[series.number] + begin // bands.span
    first, stop = bands.bounds[band], bands.bounds[band + 1]
    series.leads, series.lead_places = bands.leads + first, bands.places + first
    series.lead_count = stop - first


@inline
def use_all_leads(traversal: Traversal) -> None:
    """Of the series in hand, as before its first tile."""
    series = traversal.tile.series
    series.leads = traversal.leads + traversal.first_lead[series.number]
    series.lead_count = traversal.lead_count[series.number]


@helper
def _move_to_tile(traversal: Traversal, begin: int) -> bool:
    """Load its values and list its cutoffs. Return whether the sweep did, and so also forecast."""
    tile, series = traversal.tile, traversal.tile.series
    tile.serial += 1
    swept = bool(traversal.sweep) and can_sweep(traversal.sweep_state, tile)
    if swept:
        call(traversal.sweep, tile)
    elif series.banded:
        _use_band(traversal.bands, series, begin)
        load_tile(tile, begin, 1)  # targets are read from the series itself
    else:
        load_tile(tile, begin, series.leads[series.lead_count - 1])
    _list_cutoffs(tile, begin)
    return swept


@inline
def _list_cutoffs(tile: Tile, begin: int) -> None:
    """Those before its end that no earlier tile had."""
    series = tile.series
    tile.earlier_cutoffs = earlier = tile.earlier_cutoffs + tile.count if begin else 0
    left = series.cutoff_count - earlier
    tile.first_cutoff = first = series_cutoff(series, earlier) if left else tile.begin
    if series.step == 1 and not series.listed_cutoffs:
        tile.count, tile.consecutive = max(min(left, tile.end - first), 0), True
        return
    count = 0
    while count < left and series_cutoff(series, earlier + count) < tile.end:
        tile.cutoffs[count] = tile.cutoffs_as_floats[count] = series_cutoff(series, earlier + count)
        count += 1
    for k in range(count, count + LANES):  # so that a last, short vector reads in bounds
        tile.cutoffs[k] = tile.cutoffs_as_floats[k] = first
    tile.count = count
    tile.consecutive = count == 0 or tile.cutoffs[count - 1] - first == count - 1


@inline
def open_series(traversal: Traversal, number: int) -> bool:
    """Do all that comes before a series' tiles. Return whether there is anything to forecast."""
    tile, series = traversal.tile, traversal.tile.series
    series.number, series.serial = number, series.serial + 1
    series.y, series.length = traversal.values + traversal.start[number], traversal.length[number]
    series.complete = traversal.missing[number] == 0
    series.cutoff_count, series.first_cutoff = (
        traversal.cutoff_count[number],
        traversal.first_cutoff[number],
    )
    if traversal.listed_cutoffs:
        series.listed_cutoffs = traversal.listed_cutoffs + traversal.first_cutoff[number]
    use_all_leads(traversal)
    series.most_leads = traversal.bands.widest[number] if traversal.bands else series.lead_count
    series.banded = bool(traversal.bands) and traversal.bands.first_band[number] >= 0
    tile.span = traversal.bands.span if series.banded else traversal.span
    usable = series.length > 0 and series.cutoff_count > 0 and not traversal.infinite[number]
    running = False
    for model in range(traversal.models):
        entrant = traversal.entrants[model]
        entrant.active = usable and is_enabled(traversal, number, model)
        entrant.forecast.failed, entrant.reach = False, 0
        running |= entrant.active
    if not running:
        series.length = 0
    if traversal.in_sample:
        for begin in range(0, series.length, tile.span):
            _move_to_tile(traversal, begin)
            for model in range(traversal.models):
                entrant = traversal.entrants[model]
                if entrant.active and entrant.rehearse:
                    call(entrant.rehearse, tile)
    return running


@inline
def tiles_end(traversal: Traversal) -> int:
    """Tiles that begin before this position have cutoffs in them or after them."""
    series = traversal.tile.series
    return max(series_cutoff(series, series.cutoff_count - 1), 0) + 1 if series.length else 0


@inline
def predict_tile(traversal: Traversal, begin: int) -> None:
    """Have each active model forecast from the cutoffs of the tile at `begin`."""
    tile = traversal.tile
    rehearsed_just_now = traversal.in_sample and tile.series.length <= tile.span
    swept = not rehearsed_just_now and _move_to_tile(traversal, begin)
    for model in range(traversal.models):
        entrant = traversal.entrants[model]
        if entrant.active and not (swept and entrant.swept):
            call(entrant.predict, tile)


@inline
def actual_total(tile: Tile, cutoff: int) -> float:
    total = 0.0
    for j in range(tile.series.lead_count):
        total += tile.series.y[cutoff + tile.series.leads[j]]
    return total


@inline
def status_of(traversal: Traversal, model: int, succeeded: bool) -> int:
    entrant = traversal.entrants[model]
    if entrant.active and succeeded:
        return OK
    if traversal.infinite[traversal.tile.series.number]:
        return NON_FINITE
    return FIT_FAILED if entrant.forecast.failed else TOO_SHORT
