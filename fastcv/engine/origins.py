"""What a scheme means for each series: its origins, and its steps."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from fastcv.columns.grouping import bounds_of, ranges
from fastcv.io.frames import stated_times
from fastcv.io.options import Format
from fastcv.panel.block import Block as Part
from fastcv.schemes import CV, Future, Holdout, InSample, Scheme


@dataclass(frozen=True)
class Origins:
    """A series has `count` origins, `step` apart from `first`; with `step` 0, listed from there."""

    first: np.ndarray
    count: np.ndarray
    step: int
    listed: np.ndarray | None
    steps: np.ndarray
    first_step: np.ndarray  # a series has `horizon` of the steps, from here
    horizon: np.ndarray
    window: int = 0
    total: bool = False
    in_sample: bool = False
    open_ended: bool = False

    def at(self, series: np.ndarray, k: np.ndarray) -> np.ndarray:
        """Each of these series' `k`-th origin."""
        if self.listed is None:
            return self.first[series] + k * self.step
        return np.append(self.listed, 0).take(self.first[series] + k, mode="clip")

    def step_at(self, series: np.ndarray, j: np.ndarray) -> np.ndarray:
        return np.append(self.steps, 0).take(self.first_step[series] + j, mode="clip")

    def rows(self, length: np.ndarray) -> np.ndarray:
        """How many targets each series has, where steps are consecutive."""
        if self.total or self.open_ended:
            return self.count * (1 if self.total else self.horizon)
        if self.listed is not None:
            series = np.repeat(np.arange(len(length)), self.count)
            room = np.minimum(length[series] - self.listed - self.steps[0], self.horizon[series])
            return np.bincount(series, room, len(length)).astype(np.int64)
        room = length - self.first - self.steps[0]  # targets that the first origin has in reach
        full = np.clip((room - self.horizon) // self.step + 1, 0, self.count)
        cut = self.count - full
        return (
            full * self.horizon + cut * (room - full * self.step) - self.step * cut * (cut - 1) // 2
        )


def _as_cv(scheme: Scheme) -> CV:
    if isinstance(scheme, Holdout | Future):
        return CV(scheme.h, init=1, last=1)
    return scheme if isinstance(scheme, CV) else CV(init=1)


def forecasts_each(scheme: Scheme, part: Part) -> np.ndarray:
    """About how many forecasts a model makes for each series, and never fewer."""
    cv = _as_cv(scheme)
    if isinstance(scheme, Future):
        return np.full(len(part), cv.h)
    origins = part.length if cv.step == 1 else part.length // cv.step + 1
    if most := cv.last or len(cv.cutoffs or ()):
        origins = np.minimum(origins, most)
    return origins if cv.h == 1 else origins * np.minimum(part.length, cv.h)


def origins_of(scheme: Scheme, part: Part, format: Format = Format()) -> Origins:
    cv, length = _as_cv(scheme), part.length
    zeros, listed = np.zeros(len(part), np.int64), None
    if isinstance(scheme, Future):
        steps = np.arange(1, cv.h + 1)
        return Origins(length - 1, zeros + 1, 1, None, steps, zeros, zeros + cv.h, open_ended=True)
    if isinstance(scheme, InSample):
        return Origins(zeros - 1, length, 1, None, np.array([1]), zeros, zeros + 1, in_sample=True)
    first = zeros + (cv.init - 1)
    if cv.init > 1 and len(gappy := np.flatnonzero(part.missing)):
        first[gappy] = part.nth_observed(gappy, first[gappy] + 1)
    if cv.window:
        first = np.maximum(first, cv.window - 1)
    last = length - (1 + cv.gap + (cv.h if cv.last or cv.total else 1))
    count = np.maximum((last - first) // cv.step + 1, 0)
    if cv.last:
        count = np.minimum(count, cv.last)
        first = last - (count - 1) * cv.step
    earliest = first
    if cv.cutoffs:
        dates = stated_times("cutoffs", cv.cutoffs, part.dtype, format).unique().sort()
        series = np.repeat(np.arange(len(part)), len(dates))
        each = dates.gather(ranges(0, zeros + len(dates)))
        places = part.locate(series, each, exact=False).reshape(len(part), -1)
        kept = (places >= first[:, None]) & (places <= last[:, None])
        kept[:, 1:] &= places[:, 1:] != places[:, :-1]
        listed, count = places[kept], kept.sum(axis=1)
        first, earliest = bounds_of(count)[:-1], np.where(kept, places, 2**62).min(axis=1)
    horizon = np.minimum(np.maximum(length - (1 + cv.gap) - earliest, 1), cv.h)
    steps = np.arange(cv.gap + 1, cv.gap + 1 + horizon.max())
    step = 0 if cv.cutoffs else cv.step
    return Origins(first, count, step, listed, steps, zeros, horizon, cv.window or 0, cv.total)
