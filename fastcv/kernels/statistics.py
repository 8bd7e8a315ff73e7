"""What is worked out from finished sums."""

import math

from fastcv.kernels.compiler import DONE, kernel
from fastcv.kernels.memory import Floats, Ints, Struct


class Pool(Struct):
    source: Floats
    runs: int  # of cells whose groups are consecutive, as a series' cutoffs are
    bounds: Ints
    group: Ints  # of each cell
    target: Floats


@kernel
def pool(job: Pool) -> int:
    """Add cells up by group, in a fixed order."""
    for run in range(job.runs):
        first, size = job.bounds[run], job.bounds[run + 1] - job.bounds[run]
        source, target = job.source + first, job.target + job.group[first]
        for cell in range(size):
            target[cell] += source[cell]
    return DONE


class Differences(Struct):
    """One model's loss at each cutoff of each series, against that series' rival."""

    series: int
    first_cell: Ints
    loss: Floats  # NaN where nothing was scored
    losses: Floats  # the same for every model, in rows of `pitch`
    pitch: int
    rival: Ints  # each series' row there
    first: Ints  # each series' place in `origins`
    count: Ints
    origins: Ints
    furthest: Ints  # each series' longest step
    work: Floats  # two for each origin of a series
    cutoffs: Ints
    overlap: Ints  # the horizon, in cutoffs
    mean: Floats
    statistic: Floats
    cautious: Floats  # the same, with the larger of two estimates of the variance


@kernel
def diebold_mariano(job: Differences) -> int:
    """The statistic with Harvey, Leybourne and Newbold's correction for small samples."""
    for series in range(job.series):
        loss, count = job.loss + job.first_cell[series], job.count[series]
        rival = job.losses + (job.rival[series] * job.pitch + job.first_cell[series])
        d, origin, n, mean = job.work, job.work + count, 0, 0.0
        for k in range(count):
            difference = loss[k] - rival[k]
            if difference == difference:
                d[n], origin[n], mean = (
                    difference,
                    job.origins[job.first[series] + k],
                    mean + difference,
                )
                n += 1
        mean, h, earliest = mean / n, 1, 0
        for k in range(n):
            d[k] -= mean
            while origin[earliest] + job.furthest[series] <= origin[k]:
                earliest += 1
            h = max(h, k - earliest + 1)
        plain = tapered = 0.0
        for lag in range(h):
            products = 0.0
            for k in range(lag, n):
                products += d[k] * d[k - lag]
            weight = 2.0 if lag else 1.0
            plain, tapered = plain + weight * products, tapered + weight * products * (1 - lag / h)
        # The plain estimate can be negative. Bartlett's cannot, and still allows for the overlap.
        variance = (plain if plain > 0.0 else tapered) / n / n
        correction = (n + 1 - 2 * h + h * (h - 1) / n) / n
        job.cutoffs[series], job.overlap[series], job.mean[series] = n, h, mean
        job.statistic[series] = mean * math.sqrt(correction / variance)
        job.cautious[series] = mean * n * math.sqrt(correction / max(plain, tapered))
    return DONE
