"""Each series' cutoffs and leads: those of a scheme, or those that a table of forecasts has."""

from dataclasses import dataclass

import numpy as np

from fastcv.columns.stretches import bounds_of, owners, ranges
from fastcv.forecasts import BlockForecasts
from fastcv.jit import Ints, Struct, kernel
from fastcv.jit.buffers import empty
from fastcv.panel.block import NO_MATCH, Block
from fastcv.schemes import CV, Future, Holdout, InSample, Scheme


class Bands(Struct):
    """The leads of each tile, for the series that have them apart. See `engine.bands`."""

    span: int  # of such a series' tiles
    first_band: Ints  # of each series; -1 if it has none
    widest: Ints  # of each series: the most leads in any of its tiles
    bounds: Ints  # of each band's entries in the next two
    leads: Ints
    places: Ints  # among the series' leads
    row_places: Ints  # of each row's lead: in its band, or else among the series' leads


@dataclass(frozen=True, kw_only=True)
class Cutoffs:
    """As positions in each series. Arrays but `listed` and `leads` have an entry a series."""

    count: np.ndarray
    first: np.ndarray  # the first cutoff, with the others `step` apart; or its place in `listed`
    step: int = 1
    listed: np.ndarray | None = None
    lead_count: np.ndarray
    first_lead: np.ndarray  # a place in `leads`
    leads: np.ndarray
    bands: Bands | None = None
    window: int = 0
    total: bool = False  # one forecast a cutoff: of the sum over its leads
    in_sample: bool = False
    open_ended: bool = False  # targets may lie beyond the series

    @property
    def consecutive(self) -> bool:
        """Whether each cutoff is one period after the one before."""
        return self.listed is None and self.step == 1

    def at(self, series: np.ndarray, k: np.ndarray) -> np.ndarray:
        """Each of these series' `k`-th cutoff."""
        if self.listed is None:
            return self.first[series] + k * self.step
        return np.append(self.listed, 0).take(self.first[series] + k, mode="clip")

    def lead_at(self, series: np.ndarray, j: np.ndarray) -> np.ndarray:
        return np.append(self.leads, 0).take(self.first_lead[series] + j, mode="clip")

    def targets(self, length: np.ndarray) -> np.ndarray:
        """How many forecasts each series has, where leads are consecutive."""
        if self.total:
            return self.count
        if self.open_ended:
            return self.count * self.lead_count
        if self.listed is not None:
            series = owners(self.count)
            room = np.minimum(length[series] - self.listed - self.leads[0], self.lead_count[series])
            return np.bincount(series, room, len(length)).astype(np.int64)
        room = length - self.first - self.leads[0]  # targets that the first cutoff has in reach
        full = np.clip((room - self.lead_count) // self.step + 1, 0, self.count)
        cut = self.count - full  # these have fewer and fewer
        shrinking = cut * (room - full * self.step) - self.step * cut * (cut - 1) // 2
        return full * self.lead_count + shrinking


def _as_cv(scheme: Scheme) -> CV:
    if isinstance(scheme, Holdout | Future):
        return CV(scheme.h, init=1, last=1)
    return scheme if isinstance(scheme, CV) else CV(init=1)


def most_targets(scheme: Scheme, block: Block) -> np.ndarray:
    """About how many forecasts a model makes for each series, and never fewer."""
    cv = _as_cv(scheme)
    if isinstance(scheme, Future):
        return np.full(len(block), cv.h)
    cutoffs = block.length if cv.step == 1 else block.length // cv.step + 1
    if most := cv.last or len(cv.cutoffs or ()):
        cutoffs = np.minimum(cutoffs, most)
    return cutoffs if cv.h == 1 else cutoffs * np.minimum(block.length, cv.h)


def cutoff_bytes(scheme: Scheme) -> int:
    """What finding a series' cutoffs takes, if they are given as dates."""
    return 80 * len(_as_cv(scheme).cutoffs or ())


def scheme_cutoffs(scheme: Scheme, block: Block) -> Cutoffs:
    zeros = np.zeros(len(block), np.int64)
    if isinstance(scheme, Future):
        return Cutoffs(
            count=zeros + 1,
            first=block.length - 1,
            lead_count=zeros + scheme.h,
            first_lead=zeros,
            leads=np.arange(1, scheme.h + 1),
            open_ended=True,
        )
    if isinstance(scheme, InSample):
        return Cutoffs(
            count=block.length,
            first=zeros - 1,
            lead_count=zeros + 1,
            first_lead=zeros,
            leads=np.array([1]),
            in_sample=True,
        )
    return _cv_cutoffs(_as_cv(scheme), block, zeros)


def _cv_cutoffs(cv: CV, block: Block, zeros: np.ndarray) -> Cutoffs:
    earliest, listed = zeros + (cv.init - 1), None
    if cv.init > 1 and len(gappy := np.flatnonzero(block.missing)):
        earliest[gappy] = block.nth_observed(gappy, cv.init)
    if cv.window:
        earliest = np.maximum(earliest, cv.window - 1)
    needs_all_leads = cv.last or cv.total
    latest = block.length - (1 + cv.gap + (cv.h if needs_all_leads else 1))
    if cv.cutoffs:
        places = _located(cv, block)
        kept = (places >= earliest[:, None]) & (places <= latest[:, None])
        kept[:, 1:] &= places[:, 1:] != places[:, :-1]  # two dates may fall in one period
        listed, count = places[kept], kept.sum(axis=1)
        first, earliest = bounds_of(count)[:-1], np.where(kept, places, 2**62).min(axis=1)
    else:
        count = np.maximum((latest - earliest) // cv.step + 1, 0)
        if cv.last:
            count = np.minimum(count, cv.last)
            earliest = latest - (count - 1) * cv.step
        first = earliest
    lead_count = np.minimum(np.maximum(block.length - (1 + cv.gap) - earliest, 1), cv.h)
    return Cutoffs(
        count=count,
        first=first,
        step=cv.step,
        listed=listed,
        lead_count=lead_count,
        first_lead=zeros,
        leads=np.arange(cv.gap + 1, cv.gap + 1 + lead_count.max()),
        window=cv.window or 0,
        total=cv.total,
    )


def _located(cv: CV, block: Block) -> np.ndarray:
    """[series, date]: the period that each of the scheme's dates falls in."""
    dates = block.stated_times("cutoffs", cv.cutoffs or ()).unique().sort()
    series, date = np.divmod(np.arange(len(block) * len(dates)), len(dates))
    return block.locate(series, dates.gather(date), exact=False).reshape(len(block), -1)


def table_cutoffs(rows: BlockForecasts, block: Block, *, in_sample: bool) -> Cutoffs:
    """The distinct cutoffs and leads of each series. Those of `rows` become places among them."""
    listed, count = _distinct(rows.cutoff, rows.bounds, block)
    leads, lead_count = _distinct(rows.lead, rows.bounds, block)
    return Cutoffs(
        count=count,
        first=bounds_of(count)[:-1],
        listed=listed,
        lead_count=np.maximum(lead_count, 1),
        first_lead=bounds_of(lead_count)[:-1],
        leads=leads,
        in_sample=in_sample,
    )


class Listing(Struct):
    series_count: int
    bounds: Ints
    values: Ints  # of each row; replaced by its place in the series' list, or by -1 for NO_MATCH
    distinct: Ints  # a series' list starts at its first row
    count: Ints
    marks: Ints  # one for each value that there may be


def _distinct(values: np.ndarray, bounds: np.ndarray, block: Block) -> tuple[np.ndarray, ...]:
    distinct, count = empty(len(values), np.int64), empty(len(block), np.int64)
    marks = empty(block.length.max() + 2 - NO_MATCH, np.int64)
    _list_distinct(
        Listing(
            series_count=len(block),
            bounds=bounds,
            values=values,
            distinct=distinct,
            count=count,
            marks=marks,
        )
    )
    return distinct[ranges(bounds[:-1], count)], count


@kernel
def _list_distinct(listing: Listing) -> None:
    values, marks = listing.values, listing.marks - NO_MATCH
    for series in range(listing.series_count):
        first, stop = listing.bounds[series], listing.bounds[series + 1]
        low, high, count = 1 << 62, NO_MATCH, 0
        for row in range(first, stop):
            low = min(low, values[row] if values[row] > NO_MATCH else low)
            high = max(high, values[row])
        for value in range(low, high + 1):
            marks[value] = 0
        for row in range(first, stop):
            marks[values[row]] = 1
        for value in range(low, high + 1):
            if marks[value]:
                listing.distinct[first + count], marks[value] = value, count
                count += 1
        marks[NO_MATCH], listing.count[series] = -1, count
        for row in range(first, stop):
            values[row] = marks[values[row]]
