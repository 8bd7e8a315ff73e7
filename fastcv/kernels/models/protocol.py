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
    # For models that work in vectors. Both are indexed by position, and padded with NaN.
    near: Floats  # y around the tile
    shifted: Floats  # the same, less y[0]
    span: int  # the most periods that a tile covers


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
    active: int  # the driver's: still being scored in this series
    reach: int  # the driver's: how many of the series' targets it forecast
