"""Forecasts, fitted values and variances of every model whose scan gives a `Fit`."""

from fastcv.kernels.compiler import DONE, inline, kernel
from fastcv.kernels.memory import Floats, call
from fastcv.kernels.models.protocol import FREEDOM, OWN, SIGMA2, Fit, Slot, Tile
from fastcv.kernels.models.scanning import at_origins, first_origin, line
from fastcv.kernels.simd import (
    LANES,
    Vec,
    final,
    fma,
    gather,
    known,
    load,
    prefix,
    present,
    ramp,
    splat,
    store,
)

# A summary holds the final fit: these, then each season's value (less BASE), when and uncertainty.
BASE, SLOPE, SLOPE_VARIANCE, GROWTH, SEASONS = range(OWN, OWN + 5)


@inline
def _scan(tile: Tile, slot: Slot) -> Fit:
    fit = slot.fit[0]
    if fit.serial != tile.serial:
        fit.serial = tile.serial
        call(fit.kernel, tile, fit)
    return fit


@inline
def _anchor(fit: Fit, step: int) -> int:
    """Where to read `value` and `when` for this step, counted from the origin."""
    if fit.period == 1:
        return 0
    back = -step % fit.period
    return -back if back < fit.fuller else fit.apart - back


@inline
def _rebase(tile: Tile, slot: Slot, fit: Fit) -> float:
    """Decide whether forecasts are less y[0], which keeps digits, and return what to subtract."""
    rebased = slot.sloped and not fit.shifted and not tile.window
    slot.shifted = fit.shifted or rebased
    return tile.y[0] if rebased else 0.0


@inline
def _widening(uncertainty: Vec, growth: Vec, slope_variance: Vec, ahead: Vec, period: int) -> Vec:
    """A forecast's variance over sigma2, `ahead` periods after its `when`."""
    return fma(slope_variance * ahead, ahead, fma(growth, ahead - period, 1.0 + uncertainty))


@inline
def _targets(tile: Tile, first: int, k: int, step: int) -> Vec:
    return ramp(first + k + step) if first >= -1 else load(tile.positions, k) + step


@kernel
def forecast(tile: Tile, slot: Slot) -> int:
    fit = _scan(tile, slot)
    base, factor = _rebase(tile, slot, fit), slot.factor
    origins, first, count = tile.origins, first_origin(tile), tile.count
    rise, precision = fit.rise, fit.precision
    if first >= -1 and fit.period == 1 and factor == 1.0 and not (slot.sloped | tile.intervals):
        slot.cube, slot.cube_stride = (
            fit.value + first,
            0,
        )  # every step's forecasts are there already
        return DONE
    # Start a few origins early if that makes the loads aligned.
    lead = first % LANES if slot.sloped and first >= 0 and not tile.intervals else 0
    slot.cube = slot.mean + lead
    for j in range(tile.horizon if count else 0):
        step, out = tile.steps[j], slot.mean + j * tile.stride
        anchor = _anchor(fit, step)
        value, when = fit.value + anchor, fit.when + anchor
        if not slot.sloped:
            for k in range(0, count, LANES):
                store(out, k, at_origins(value, origins, first, k) * factor)
            continue
        if first < -1:
            for k in range(0, count, LANES):
                slope = gather(rise, origins + k) * gather(precision, origins + k)
                level, target = gather(value, origins + k) - base, _targets(tile, first, k, step)
                store(out, k, line(level, gather(when, origins + k), slope, target))
            continue
        target, out = ramp(first + step - lead), out + -(first - lead)
        for t in range(first - lead, first + count, LANES):
            slope = load(rise, t) * load(precision, t)
            store(out, t, line(load(value, t) - base, load(when, t), slope, target))
            target += LANES
    return call(slot.spread, tile, slot) if slot.spread else DONE


@inline
def fill_variances(tile: Tile, slot: Slot, fit: Fit) -> None:
    """Widen `slot.sigma2`, which is indexed from the tile's start, for every origin and step."""
    origins, first = tile.origins, first_origin(tile)
    sigma2, growth, precision = slot.sigma2 + (LANES - tile.begin), fit.growth, fit.precision
    gain, period, sloped, centred = fit.gain, fit.period, slot.sloped, slot.settings[0]
    for j in range(tile.horizon if tile.count else 0):
        step, out = tile.steps[j], slot.variance + j * tile.stride
        when, uncertainty = fit.when + _anchor(fit, step), fit.uncertainty + _anchor(fit, step)
        for k in range(0, tile.count, LANES):
            variance = at_origins(sigma2, origins, first, k)
            if not centred:
                variance *= _widening(
                    at_origins(uncertainty, origins, first, k),
                    at_origins(growth, origins, first, k),
                    at_origins(precision, origins, first, k) * gain if sloped else splat(0.0),
                    _targets(tile, first, k, step) - at_origins(when, origins, first, k),
                    period,
                )
            store(out, k, variance)


@inline
def _add_up(carry: Floats, row: int, terms: Vec) -> Vec:
    sums = prefix(terms) + load(carry, row * LANES)
    store(carry, row * LANES, final(sums))
    return sums


@kernel
def residual_spread(tile: Tile, slot: Slot) -> int:
    """sigma2 at each position, from the one-step errors so far.

    Each squared error over its own widening adds exactly what a refit adds to its sum of squares,
    with no cancellation, and their number is the degrees of freedom. With `settings[0]` set, it is
    instead the moving average's rule: the sample variance of the errors, times 1 + 1/n.
    """
    fit, carry = slot.fit[0], slot.scratch
    base, period, centred = _rebase(tile, slot, fit), fit.period, slot.settings[0]
    actual = tile.shifted if slot.shifted else tile.near
    sigma2 = slot.sigma2 + (LANES - tile.begin)
    value, when, uncertainty = fit.value + -period, fit.when + -period, fit.uncertainty + -period
    for row in range(3 if tile.fresh else 0):
        store(carry, row * LANES, 0.0)
    for t in range(tile.begin, tile.end, LANES):
        target = ramp(t)
        slope = slope_variance = splat(0.0)
        if slot.sloped:
            slope = load(fit.rise, t - 1) * load(fit.precision, t - 1)
            slope_variance = load(fit.precision, t - 1) * fit.gain
        error = load(actual, t) - line(load(value, t) - base, load(when, t), slope, target)
        count = _add_up(carry, 0, present(error))
        if centred:
            error = known(error, 0.0)
            errors = _add_up(carry, 1, error)
            squares = _add_up(carry, 2, error * error)
            variance = abs(squares - errors * errors / count) / (count - 1.0)
            store(sigma2, t, variance if tile.in_sample else variance + variance / (count + 1.0))
            continue
        ahead, growth = target - load(when, t), load(fit.growth, t - 1)
        widening = _widening(load(uncertainty, t), growth, slope_variance, ahead, period)
        store(sigma2, t, _add_up(carry, 1, known(error * error / widening, 0.0)) / count)
    if not tile.in_sample:
        fill_variances(tile, slot, fit)
    return DONE


@inline
def _keep_final_fit(tile: Tile, slot: Slot, fit: Fit) -> None:
    summary, last, period = slot.summary, tile.length - 1, fit.period
    summary[SLOPE] = fit.rise[last] * fit.precision[last] if slot.sloped else 0.0
    summary[SLOPE_VARIANCE] = fit.precision[last] * fit.gain if slot.sloped else 0.0
    summary[BASE], summary[GROWTH] = tile.y[0] if fit.shifted else 0.0, fit.growth[last]
    if slot.spread:
        summary[SIGMA2] = slot.sigma2[LANES + last - tile.begin]
        summary[FREEDOM] = slot.scratch[0]
    # Each list of seasons runs on into the next cycle, so that a vector can start at any season.
    size = period + LANES
    for place in range(size):
        anchor = last - (last - place) % period
        summary[SEASONS + place] = fit.value[anchor]
        summary[SEASONS + size + place] = fit.when[anchor]
        summary[SEASONS + 2 * size + place] = fit.uncertainty[anchor]


@kernel
def fitted(tile: Tile, slot: Slot) -> int:
    """The final slope, from the final means if `settings[1]` is set, or else the cycle before."""
    if tile.rehearsal:
        fit = _scan(tile, slot)
        if slot.spread:
            call(slot.spread, tile, slot)
        if tile.end == tile.length:
            _keep_final_fit(tile, slot, fit)
        return DONE
    summary, out, pooled = slot.summary, slot.mean, slot.settings[1]
    fit = slot.fit[0] if pooled else _scan(tile, slot)
    base, period, factor, slope = _rebase(tile, slot, fit), fit.period, slot.factor, summary[SLOPE]
    first = tile.origins[0] + 1
    values = summary + SEASONS if pooled else fit.value + (first - period)
    whens = summary + (SEASONS + period + LANES) if pooled else fit.when + (first - period)
    place, advance = (first % period, LANES % period) if pooled else (0, LANES)
    for k in range(0, tile.count, LANES):
        target, when = ramp(first + k), load(whens, place)
        store(out, k, line(load(values, place) * factor - base, when, slope, target))
        if slot.spread:
            widening = _widening(0.0, summary[GROWTH], 0.0, target - when, period)
            store(slot.variance, k, summary[SIGMA2] * widening)
        place += advance
        if pooled and place >= period:
            place -= period
    return DONE
