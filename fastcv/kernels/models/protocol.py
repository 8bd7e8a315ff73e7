"""What the driver asks of a model kernel: `kernel(tile, slot)` fills `slot.mean`.

Positions count periods from 0 at the series' first observed value. An origin is the last position
that a fit may read, and its targets are `origin + step`.
"""

from fastcv.kernels.memory import Floats, Ints, Struct

# The head of `Slot.summary`. What follows it is the model's own.
PARAMETERS = 0  # how many were estimated, the variance included
SIGMA2 = 1
FREEDOM = 2  # degrees of freedom of the coefficients' t tests
OWN = 3


class Tile(Struct):
    """A stretch of one series' origins. Tiles of a series come in order."""

    y: Floats  # the whole series: finite, or NaN where not observed
    length: int
    series: int  # its number in the job
    complete: int  # no value is NaN
    fresh: int  # the series' first tile: forget any earlier state
    origins: Ints  # ascending
    count: int
    consecutive: int  # origins[k] is origins[0] + k
    steps: Ints  # ascending
    horizon: int  # how many steps
    stride: int  # distance between the rows of `mean` and `variance`
    window: int  # a fit reads only this many periods up to its origin; 0 for all
    in_sample: int  # give fitted values of a fit to the whole series; origins start at -1
    intervals: int  # fill `variance` too
    # The rest is for models that take a long series a tile at a time, and work in vectors.
    begin: int  # the tile's positions. Every position is in a tile, be it an origin or not
    end: int
    span: int  # the length of a full tile
    positions: Floats  # origins as floats; of consecutive ones, only origins[0] may be set
    serial: int  # differs from that of the tile before
    rehearsal: int  # in sample, a first pass through the series only finds the final fit
    near: Floats  # y from just before the tile to its last target; NaN outside the series
    shifted: Floats  # the same, less y[0]
    reciprocal: Floats  # 1 / y, and 0 where that is no number
    zeros: int  # whether `near` holds any
    buffer: Floats  # room for those three
    pitch: int


class Fit(Struct):
    """A line for every position of a tile, which a scan kernel fills and models share.

    The forecast of a target is `value + slope * (target - when)`. `value` and `when` are read at
    the anchor, the latest position in the target's season; `slope` is read at the origin.
    """

    kernel: int  # the scan
    serial: int  # of the tile that it last saw
    period: int
    settings: Floats
    value: Floats
    when: Floats
    rise: Floats  # slope = rise * precision
    precision: Floats
    uncertainty: Floats  # the variance of `value`, over sigma2
    growth: Floats  # the variance gained each period, over sigma2
    gain: float  # the variance of the slope, over sigma2 * precision
    shifted: int  # `value` is less y[0]
    # A sliding window holds one value more of its `fuller` latest seasons than of the others,
    # whose lines lie `apart` further on in the same arrays.
    fuller: int
    apart: int
    pool_kernel: int  # with seasons: `scanning.pool_seasons`, and its two rows
    unpooled: Floats
    pooled: Floats
    memo: int  # what depends on positions alone is ready for a complete series this long
    work: Floats  # rows of `pitch` values; a tile starts `halo` into each
    pitch: int
    halo: int


class Slot(Struct):
    """One model's settings, working space and output."""

    kernel: int
    period: int
    settings: Floats
    scratch: Floats  # zero at first, and kept between tiles and series
    mean: Floats  # [step, origin]; NaN where the model has no forecast
    variance: Floats  # likewise
    summary: Floats  # in sample: what was estimated; NaN at first
    shifted: int  # set by the model: `mean` is less y[0]
    failed: int  # set by the model: there were enough values, but no fit
    fit: list[Fit]  # for models that are a line: the one that they read,
    sloped: int  # whether they use its slope,
    factor: float  # what they multiply its value by,
    spread: int  # and the kernel that fills `sigma2` at each position
    sigma2: Floats
    cube: Floats  # `mean`, unless the model points it to forecasts that it has already
    cube_stride: int
    context: int  # the address of any other struct that the kernel needs
    # The rest is the driver's.
    whole: int  # the model takes all of a series' origins at once
    given: int  # the forecasts are a user's
    stride: int
    layer: int  # `variance`, then any bounds, follow `mean` at this distance
    layers: int
    summaries: Floats  # a summary for each series
    summary_pitch: int
    active: int  # still being scored in this series
    reach: int  # how many of the series' targets it forecast
    warm_up: int  # how many of those now being scored are NaN
    line: Floats  # those now being scored
    line_layer: int
    line_buffer: Floats
