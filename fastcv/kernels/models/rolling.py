"""Rolling a fitted model over a series' origins: when to fit, and when only to filter."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from fastcv.kernels.compiler import helper, spliced
from fastcv.kernels.memory import Floats, Struct, on_stack, pointer_to
from fastcv.kernels.models.arena import Arena, numbers
from fastcv.kernels.models.optimiser import NEGLIGIBLE, Fitting
from fastcv.kernels.models.protocol import PARAMETERS, SIGMA2, Slot, Tile

REFIT = 0  # in `Slot.settings`: origins between fits, or 0 to fit when history has grown by half
FITTED, TOO_FEW, FAILED = range(3)


class Sample(Struct):
    """What a fit reads: `(y - centre) / scale`, so that no level or unit is too large or small."""

    values: Floats
    length: int
    observed: int
    positive: int  # every y is
    centre: float  # the mean
    scale: float  # the mean absolute change


_new_arena, _new_fit, _new_sample = on_stack(Arena), on_stack(Fitting), on_stack(Sample)


@helper
def _standardise(sample: Sample, y: Floats, length: int) -> bool:
    """False if the values are so large that their changes overflow."""
    observed, positive = 0, True
    excess, changes, previous = 0.0, 0.0, y[0]
    for t in range(length):
        if not math.isnan(y[t]):
            observed += 1
            positive &= y[t] > 0.0
            excess += y[t] - y[0]
            changes += abs(y[t] - previous)
            previous = y[t]
    sample.length, sample.observed, sample.positive = length, observed, positive
    sample.centre = y[0] + excess / observed
    sample.scale = changes / observed if changes / observed > 0.0 else abs(y[0])
    if sample.scale == 0.0:
        sample.scale = 1.0
    for t in range(length):
        sample.values[t] = (y[t] - sample.centre) / sample.scale
    return math.isfinite(sample.scale) and math.isfinite(sample.centre)


@helper
def error_variance(fit: Fitting) -> float:
    """The unbiased σ² of the standardised errors."""
    return fit.squares / (fit.rows - fit.size)


@helper
def breaks_exact_fit(fit: Fitting, error: float) -> bool:
    """An exact fit, to a constant for one, has learnt nothing about how to follow a change."""
    return fit.squares < NEGLIGIBLE * fit.rows and error * error > 1e6 * NEGLIGIBLE


def roller(
    struct: type[Struct],
    lay_out: Callable[[Any, Fitting, Arena, Tile, Slot, int], None],
    estimate: Callable[[Any, Fitting, Sample, Floats], int],
    absorb: Callable[[Any, Fitting, float], bool],
    forecast: Callable[[Any, int, bool], tuple[float, float]],
    summarise: Callable[[Any, Fitting, Sample, Floats], None],
) -> Callable[[Tile, Slot], int]:
    """The body of a kernel, for a family whose state is a `struct`. Values are standardised.

    - `lay_out(model, fit, arena, tile, slot, longest)` cuts arrays for fits of up to that length.
    - `estimate(model, fit, sample, settings)` gives a status. It leaves the filter at the start.
    - `absorb(model, fit, value)` filters one period. False asks for a new fit.
    - `forecast(model, step, with_variance)` gives a mean and a variance.
    - `summarise(model, fit, sample, summary)` reports the fit, and may spoil it.
    """
    new_model = on_stack(struct)

    @helper
    def write(model: Any, sample: Sample, tile: Tile, slot: Slot, k: int, fitted: bool) -> None:
        for j in range(tile.horizon):
            mean = variance = math.nan
            if fitted:
                mean, variance = forecast(model, tile.steps[j], tile.intervals != 0)
            slot.mean[j * tile.stride + k] = sample.centre + sample.scale * mean
            if tile.intervals:
                slot.variance[j * tile.stride + k] = sample.scale * variance * sample.scale

    @spliced
    def fit_whole(model: Any, fit: Fitting, sample: Sample, tile: Tile, slot: Slot) -> None:
        status = FAILED
        if _standardise(sample, tile.y, tile.length):
            status = estimate(model, fit, sample, slot.settings)
        seen = 0
        for k in range(tile.count):
            while status == FITTED and seen <= tile.origins[k]:
                absorb(model, fit, sample.values[seen])
                seen += 1
            write(model, sample, tile, slot, k, status == FITTED)
        if status == FITTED:
            slot.summary[PARAMETERS] = fit.size + 1
            slot.summary[SIGMA2] = sample.scale * error_variance(fit) * sample.scale
            summarise(model, fit, sample, slot.summary)
        elif status == FAILED:
            slot.failed = 1

    @spliced
    def roll(model: Any, fit: Fitting, sample: Sample, tile: Tile, slot: Slot) -> None:
        y, refit = tile.y, slot.settings[REFIT]
        status = TOO_FEW
        start = seen = fit_origin = 0
        for k in range(tile.count):
            end = tile.origins[k] + 1
            if tile.window:
                start = max(start, end - tile.window)
            while start < end and math.isnan(y[start]):
                start += 1
            # Parameters remember every value they were fitted to, so a window that moves refits.
            due = 0 < tile.window < end
            if status != TOO_FEW:
                due |= k - fit_origin >= refit if refit else 2 * end >= 3 * sample.length
            while seen < end and not due:
                if status == FITTED:
                    due = not absorb(model, fit, (y[seen] - sample.centre) / sample.scale)
                elif status == TOO_FEW:
                    due = not math.isnan(y[seen])
                seen += 1
            if due:
                status, seen, fit_origin = TOO_FEW, end, k
                if start < end:
                    status = FAILED
                    if _standardise(sample, y + start, end - start):
                        status = estimate(model, fit, sample, slot.settings)
                if status == FITTED:
                    for t in range(sample.length):
                        absorb(model, fit, sample.values[t])
                elif status == FAILED:
                    slot.failed = 1
            write(model, sample, tile, slot, k, status == FITTED)

    @helper
    def cut(model: Any, fit: Fitting, sample: Sample, arena: Arena, tile: Tile, slot: Slot) -> None:
        sliding = tile.window and not tile.in_sample
        longest = min(tile.window, tile.length) if sliding else tile.length
        arena.used = 0
        sample.values = numbers(arena, longest)
        lay_out(model, fit, arena, tile, slot, longest)

    @spliced
    def run(tile: Tile, slot: Slot) -> int:
        model, fit, sample, arena = new_model(), _new_fit(), _new_sample(), _new_arena()
        cut(model, fit, sample, arena, tile, slot)
        block = np.empty(arena.used)
        arena.block = pointer_to(block, np.float64)
        cut(model, fit, sample, arena, tile, slot)
        if tile.in_sample:
            fit_whole(model, fit, sample, tile, slot)
        else:
            roll(model, fit, sample, tile, slot)
        return block.size  # numba frees an array after its last use, which pointers do not count as

    return run
