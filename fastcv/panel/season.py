"""The length of a panel's season: what its calendar implies, or what its values show."""

from collections.abc import Iterable

import numpy as np

from fastcv.calendar import Calendar
from fastcv.panel.block import Block
from fastcv.panel.seasonality import CLEAR, season_evidence

LONGEST_SEASON = 100_000
SAMPLED_SERIES = 200
_BY_FREQUENCY = {"1d": 7, "1bd": 5, "1w": 52, "1mo": 12, "1q": 4}
_USUAL = (4, 5, 7, 12, 24, 48, 52, 96)
_LATEST_VALUES = 1000  # of a series, that are looked at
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


def series_to_ask(count: int) -> np.ndarray:
    return np.unique(np.linspace(0, count - 1, SAMPLED_SERIES, dtype=int))


def shown_season(blocks: Iterable[Block]) -> int:
    """The usual season that most of these series show clearly; or 1."""
    latest = [block.trimmed(np.maximum(block.length - _LATEST_VALUES, 0)) for block in blocks]
    evidence = np.hstack(
        [[season_evidence(block, period) for period in _USUAL] for block in latest]
    )
    voters = sum((block.length > 2 * _USUAL[0]).sum() for block in latest)
    votes = np.bincount(evidence.argmax(axis=0), evidence.max(axis=0) > CLEAR)
    return _USUAL[votes.argmax()] if votes.max() >= max(_LEAST_SHARE * voters, 1) else 1
