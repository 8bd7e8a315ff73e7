"""Taking the models through a block of series, one cache-sized tile at a time."""

from fastcv.kernels.compiler import DONE, helper, inline
from fastcv.kernels.memory import Floats, Ints, Struct, call
from fastcv.kernels.models.protocol import Slot, Tile
from fastcv.kernels.models.scanning import load_tile
from fastcv.kernels.simd import LANES, load, root, store

OK, TOO_SHORT, NON_FINITE, FIT_FAILED = range(4)


class Block(Struct):
    """Some series, their origins, and the models."""

    series: int
    values: Floats
    start: Ints
    length: Ints
    missing: Ints
    infinite: Ints
    first: Ints  # each series' first origin, or its place in `listed`
    count: Ints
    step: int  # between origins; 0 if they are listed
    listed: Ints
    first_step: Ints  # each series' place in `steps`
    horizon: Ints
    steps: Ints
    total: int  # forecast the sum over all steps
    chosen: Ints  # the one model to run on each series, if `choosy`
    choosy: int
    slots: list[Slot]
    models: int
    wholes: int  # how many of them take a series whole
    tile: list[Tile]
    taken: int  # origins of this series that earlier tiles held
    broken: int  # a model ran out of memory


@inline
def origin_at(block: Block, series: int, k: int) -> int:
    first = block.first[series]
    return first + k * block.step if block.step else block.listed[first + k]


@helper
def _list_origins(block: Block, tile: Tile, end: int) -> None:
    """Give the tile the origins before `end` that no earlier tile had."""
    series, taken, origins, positions = tile.series, block.taken, tile.origins, tile.positions
    left, first = block.count[series] - taken, 0
    if left:
        first = origin_at(block, series, taken)
    if block.step == 1 and not block.wholes:  # nothing reads more than the first of them
        origins[0], tile.count, tile.consecutive = first, max(min(left, end - first), 0), 1
        return
    count = 0
    while count < left and origin_at(block, series, taken + count) < end:
        origins[count] = positions[count] = origin_at(block, series, taken + count)
        count += 1
    for k in range(count, count + LANES):  # so that a last, short vector reads in bounds
        origins[k] = positions[k] = first
    tile.count, tile.consecutive = count, origins[max(count - 1, 0)] - first == count - 1


@helper
def _run_model(block: Block, tile: Tile, slot: Slot) -> None:
    """Call the model, and turn its variances into standard deviations."""
    tile.stride = slot.cube_stride = slot.stride
    slot.cube = slot.mean
    block.broken |= call(slot.kernel, tile, slot) != DONE
    for j in range(tile.horizon if tile.intervals and not tile.rehearsal else 0):
        spread = slot.variance + j * slot.stride
        for k in range(0, tile.count, LANES):
            store(spread, k, root(load(spread, k)))


@helper
def open_series(block: Block, series: int) -> bool:
    """Do all that comes before a series' tiles. Return whether there is anything to forecast."""
    tile = block.tile[0]
    tile.series, tile.y = series, block.values + block.start[series]
    tile.length, tile.complete = block.length[series], block.missing[series] == 0
    tile.steps, tile.horizon = block.steps + block.first_step[series], block.horizon[series]
    usable = tile.length > 0 and block.count[series] > 0 and not block.infinite[series]
    for model in range(block.models):
        slot = block.slots[model]
        slot.active = usable and (not block.choosy or block.chosen[series] == model)
        slot.failed, slot.summary = 0, slot.summaries + series * slot.summary_pitch
    if usable and block.wholes:
        block.taken, tile.fresh = 0, 1
        _list_origins(block, tile, tile.length)
        for model in range(block.models):
            if block.slots[model].active and block.slots[model].whole:
                _run_model(block, tile, block.slots[model])
    if usable and tile.in_sample:
        tile.rehearsal = 1
        for begin in range(0, tile.length, tile.span):
            open_tile(block, begin)
        tile.rehearsal = 0
    return usable


@helper
def open_tile(block: Block, begin: int) -> None:
    """Leave each active model's forecasts from this tile's origins in its `cube`."""
    tile = block.tile[0]
    block.taken = block.taken + tile.count if begin else 0
    if not (tile.in_sample and tile.length <= tile.span and not tile.rehearsal):
        load_tile(tile, begin, tile.steps[tile.horizon - 1])
    tile.serial += 1
    _list_origins(block, tile, tile.end)
    for model in range(block.models):
        slot = block.slots[model]
        if slot.whole:
            slot.cube = slot.mean + block.taken
        elif slot.active:
            _run_model(block, tile, slot)


@inline
def last_tile(block: Block) -> int:
    """One past the position where the series' last needed tile starts."""
    series = block.tile[0].series
    return max(origin_at(block, series, block.count[series] - 1), 0) + 1


@helper
def sum_steps(tile: Tile, slot: Slot, totals: Floats) -> None:
    """A model's forecast of the total over the horizon, from each origin of the tile."""
    for k in range(0, tile.count, LANES):
        sums = load(slot.cube, k)
        for j in range(1, tile.horizon):
            sums += load(slot.cube, j * slot.cube_stride + k)
        store(totals, k, sums + (tile.horizon * tile.y[0] if slot.shifted else 0.0))


@inline
def actual_total(tile: Tile, origin: int) -> float:
    total = 0.0
    for j in range(tile.horizon):
        total += tile.y[origin + tile.steps[j]]
    return total
