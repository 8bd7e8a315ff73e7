"""The length of a panel's season: what its calendar implies, or what its values show."""

from collections import Counter
from collections.abc import Iterable

import numpy as np

from fastcv.calendar import Calendar
from fastcv.panel.block import Block

LONGEST_SEASON = 100_000
SAMPLED_SERIES = 200
_BY_FREQUENCY = {"1d": 7, "1bd": 5, "1w": 52, "1mo": 12, "1q": 4}
_USUAL = (4, 5, 7, 12, 24, 48, 52, 96)
_LATEST_VALUES = 1000  # of a series, that are looked at
_CLEAR = 2.8  # as a normal deviate: chance gives it once in 500
_LEAST_SHARE = 0.1  # of the series, that must show the same season


def calendar_season(calendar: Calendar | None) -> int | None:
    """A day for steps under a day, and otherwise the usual cycle. None if the clock only counts."""
    if calendar is None or not calendar.day:
        return None
    if calendar.listing is not None:
        return min(calendar.listing.season, LONGEST_SEASON)
    if calendar.step < calendar.day:
        periods, rest = divmod(calendar.day, calendar.step)
        return 1 if rest or periods > LONGEST_SEASON else periods
    return _BY_FREQUENCY.get(calendar.freq, 1)


def sampled_series(count: int) -> np.ndarray:
    return np.unique(np.linspace(0, count - 1, SAMPLED_SERIES, dtype=int))


def shown_season(blocks: Iterable[Block]) -> int:
    """The usual season that most of these series show clearly; or 1."""
    votes: Counter[int] = Counter()
    for block in blocks:
        for start, length in zip(block.start, block.length, strict=True):
            y = block.values[start : start + length][-_LATEST_VALUES:]
            with np.errstate(all="ignore"):
                evidence = {
                    period: _evidence(y, period) for period in _USUAL if len(y) > 2 * period
                }
            if evidence:
                clearest = max(evidence, key=evidence.__getitem__)
                votes[clearest if evidence[clearest] > _CLEAR else 1] += 1
    voters = votes.total()
    del votes[1]
    period, count = votes.most_common(1)[0] if votes else (1, 0)
    return period if count >= _LEAST_SHARE * voters else 1


def _evidence(y: np.ndarray, period: int) -> float:
    """In the changes, where a wandering level cannot hide it; or, with four cycles, the values."""
    changes = np.diff(y)
    found = _seasons_explain(changes, period)
    if len(y) >= 4 * period and np.isfinite(changes).any():
        time, seen = np.arange(len(y)), np.isfinite(y)
        slope = np.cov(time[seen], y[seen])[0, 1] / np.var(time[seen], ddof=1)
        found = max(found, _seasons_explain(y - slope * time, period))
    return found


def _seasons_explain(values: np.ndarray, period: int) -> float:
    """The likelihood ratio of a mean for each season against one mean, as a normal deviate."""
    seen = np.flatnonzero(np.isfinite(values))
    if len(seen) < 2 * period:
        return 0.0
    season, centred = seen % period, values[seen] - values[seen].mean()
    means = np.bincount(season, centred) / np.maximum(np.bincount(season), 1)
    whole, left = np.square(centred).sum(), np.square(centred - means[season]).sum()
    if not whole > 1e-20 * np.square(values[seen]).sum():  # they differ only by rounding
        return 0.0
    ratio = (len(seen) - 1 - period / 2) * np.log(whole / (left + 1e-12 * whole))
    freedom = period - 1
    if ratio <= freedom:
        return 0.0
    # The root of chi-squared's deviance holds far into the tail, where a season meets its double.
    return float(np.sqrt(ratio - freedom - freedom * np.log(ratio / freedom)))
