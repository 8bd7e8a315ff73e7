"""From evidence to standings: each group's benchmark, and each model's skill against it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl

from fastcv.calendar import Calendar
from fastcv.columns.arrays import take
from fastcv.engine import significance, sums, time_test
from fastcv.engine.evidence import Evidence, Match, Units, gather_evidence, pool_evidence
from fastcv.engine.finishing import finish
from fastcv.engine.groups import Groups
from fastcv.engine.moments import PRODUCTS, SPARSE, SQUARES
from fastcv.engine.pooling import SERIES
from fastcv.engine.scorer import BlockScorer
from fastcv.engine.significance import Uncertainty
from fastcv.engine.sparsity import SERIES_IN_A_SPARSE_GROUP, sparse_series
from fastcv.engine.sums import Sums, number_groups
from fastcv.engine.time_test import OverTime
from fastcv.engine.traversal import NON_FINITE, OK, TOO_SHORT
from fastcv.forecasts import CUTOFF
from fastcv.jit.buffers import padded
from fastcv.metrics.base import Metric
from fastcv.metrics.point import ABSOLUTE, ZEROS, N
from fastcv.metrics.ties import best
from fastcv.models.tiles import Series

WON = "won"  # among the totals: the series in which a model is best
_LEADS = "leads"


@dataclass(frozen=True)
class Standing:
    """One match in some groups. Arrays are [group, member], or [group, judged model]."""

    totals: dict[Any, np.ndarray]
    status: np.ndarray
    choice: np.ndarray  # of the metric
    error: np.ndarray
    benchmark: np.ndarray  # its place among the members, or -1
    finding: significance.Finding


@dataclass(frozen=True)
class Standings:
    keys: pl.DataFrame
    rows: int
    of_match: list[Standing]


@dataclass(frozen=True)
class Contest:
    """Who meets whom, in which groups, and by what."""

    matches: tuple[Match, ...]
    groups: Groups
    metrics: tuple[Metric, ...]  # one; or the usual one, and the one for sparse demand
    calendar: Calendar | None
    counts_wins: bool = False

    @property
    def pairs(self) -> int:
        return sum(len(match.judged) * len(match.rivals) for match in self.matches)

    def piece(self, scorer: BlockScorer) -> tuple[Any, list[np.ndarray]]:
        """Standings if series are not pooled, or else sums for `pooled`; and the statuses."""
        block, units = scorer.block, Units(scorer, self.groups)
        sparse = sparse_series(block) if len(self.metrics) > 1 else np.zeros(len(block), bool)
        if self.groups.pool_series and not (units.span_cutoffs or self.counts_wins):
            pools = pool_evidence(scorer, self.matches, self.groups, self.metrics, sparse)
            pooled = {match: pool.sums for match, pool in zip(self.matches, pools, strict=True)}
            return pooled, [pool.status for pool in pools]
        evidence = gather_evidence(scorer, self.matches, self.groups, units, self.metrics, sparse)
        statuses = [found.status for found in evidence]
        labels, times = block.labels(self.groups.labels), units.times()
        if len(units) > len(block):
            labels = [take(column, units.series) for column in labels]
        pairs, sparse = list(zip(self.matches, evidence, strict=True)), sparse[units.series]
        if not self.groups.pool_series:
            own = [self._of_units(match, found, units, sparse) for match, found in pairs]
            return Standings(pl.DataFrame([*labels, *times]), len(units), own), statuses
        keys = pl.DataFrame([*labels, *(column.fill_null(strategy="zero") for column in times)])
        piece: dict[Any, Sums] = {}
        for match, found in pairs:
            totals = self._to_pool(match, found, units, sparse)
            piece[match] = Sums(keys, totals).by(self.groups.names)
            if found.by_cutoff is not None:
                piece[match, CUTOFF] = found.by_cutoff
        return piece, statuses

    def _errors(self, totals: dict[Any, np.ndarray], choice: np.ndarray) -> np.ndarray:
        """[group, member]; NaN where undefined."""
        error = _chosen([finish(metric, totals) for metric in self.metrics], choice)
        return np.where(np.isfinite(error), error, np.nan)

    def _with_counts(
        self, match: Match, totals: dict[Any, np.ndarray], choice: np.ndarray
    ) -> dict[Any, np.ndarray]:
        """For units: which were scored, and who won each. A tie goes to a rival."""
        if not self.counts_wins:
            return {**totals, SERIES: totals[N] > 0}
        error, (judged, rivals) = self._errors(totals, choice), match.places
        order = list(dict.fromkeys([*rivals, *judged]))
        undefined = np.isnan(error).all(axis=1)  # as in `select`, MAE then decides
        error[undefined] = totals[ABSOLUTE][undefined] / totals[N][undefined]
        winner = np.append(order, -1)[best(error[:, order])]
        return {**totals, SERIES: totals[N] > 0, WON: winner[:, None] == np.arange(len(order))}

    def _of_units(
        self, match: Match, found: Evidence, units: Units, sparse: np.ndarray
    ) -> Standing:
        totals = self._with_counts(match, found.totals, sparse)
        status = found.status[units.series]
        status[(totals[N] == 0) & (status != NON_FINITE)] = TOO_SHORT
        return self._standing(match, totals, status, sparse, found.over_time, None)

    def _to_pool(
        self, match: Match, found: Evidence, units: Units, sparse: np.ndarray
    ) -> dict[Any, np.ndarray]:
        totals = self._with_counts(match, found.totals, sparse)
        scored = np.asarray(totals[SERIES].all(axis=1))
        if (partly := ~scored & totals[SERIES].any(axis=1)).any():  # as fitted values may be
            totals = {key: np.where(partly[:, None], 0, values) for key, values in totals.items()}
        totals[SPARSE] = scored & sparse
        totals[_LEADS] = scored * (units.leads() if units.span_cutoffs else 1)
        judged, rivals = match.places
        for metric in self.metrics:
            loss = totals[metric.total]
            totals[SQUARES, metric] = loss * loss
            totals[PRODUCTS, metric] = loss[:, judged, None] * loss[:, None, rivals]
        return totals

    def pooled(self, pieces: Iterable[dict[Any, Sums]]) -> Standings:
        merged = sums.merge(pieces)
        first = merged[self.matches[0]]
        with np.errstate(all="ignore"):
            found = [self._of_groups(m, merged[m], merged.get((m, CUTOFF))) for m in self.matches]
        return Standings(first.keys, len(first), found)

    def _of_groups(self, match: Match, pooled: Sums, by_cutoff: Sums | None) -> Standing:
        totals, series = pooled.totals, pooled[SERIES][:, 0]
        choice = (series > 0) & (SERIES_IN_A_SPARSE_GROUP * totals[SPARSE] >= series)
        across = significance.across_series(
            _chosen([totals[metric.total] for metric in self.metrics], choice),
            _chosen([totals[SQUARES, metric] for metric in self.metrics], choice),
            _chosen([totals[PRODUCTS, metric] for metric in self.metrics], choice),
            series,
            match.places,
        )
        over_time = None
        if by_cutoff is not None:
            leads = np.ceil(totals[_LEADS] / np.maximum(series, 1)).astype(np.int64)
            over_time = self._over_time(match, by_cutoff, choice, leads)
        status = np.where(totals[N] > 0, OK, TOO_SHORT)
        return self._standing(match, totals, status, choice, over_time, across)

    def _over_time(
        self, match: Match, by_cutoff: Sums, choice: np.ndarray, leads: np.ndarray
    ) -> OverTime:
        """Cutoffs in one period count as one, whichever day of it each series is dated."""
        stamps, calendar = by_cutoff.keys[CUTOFF], self.calendar
        if calendar is None:
            periods = stamps.rank("dense").cast(pl.Int64)
        else:
            periods = pl.Series(CUTOFF, calendar.ticks(stamps).astype(np.int64) // calendar.step)
        by_period = replace(by_cutoff, keys=by_cutoff.keys.with_columns(periods))
        by_period = by_period.by([*self.groups.names, CUTOFF])
        group = number_groups([by_period.keys[n] for n in self.groups.names], len(by_period))[1]
        bounds = np.searchsorted(group, np.arange(len(choice) + 1))
        test, found = time_test.new_time_test(
            _by_model(by_period[N]),
            [(_by_model(by_period[metric.total]), metric.power) for metric in self.metrics],
            choice,
            match.places,
            np.arange(len(bounds)),
            int(np.diff(bounds).max()),
        )
        cutoffs = time_test.PooledCutoffs(
            group_count=len(choice),
            bounds=bounds,
            periods=by_period.keys[CUTOFF].to_numpy(),
            furthest_lead=leads,
            series=Series(),
        )
        time_test.of_groups(cutoffs, test)
        return found

    def _standing(
        self,
        match: Match,
        totals: dict[Any, np.ndarray],
        status: np.ndarray,
        choice: np.ndarray,
        over_time: OverTime | None,
        across: Uncertainty | None,
    ) -> Standing:
        error, (judged, rivals) = self._errors(totals, choice), match.places
        rival = best(error[:, rivals])
        finding = significance.judge(
            error[:, judged],
            error[:, rivals],
            rival,
            np.array([metric.power for metric in self.metrics])[choice.astype(int)],
            significance.usable_tests(over_time, across, totals[N][:, 0] - totals[ZEROS][:, 0]),
        )
        return Standing(totals, status, choice, error, np.append(rivals, -1)[rival], finding)


def _by_model(totals: np.ndarray) -> np.ndarray:
    """As cells are laid out, with room for a last vector."""
    return np.pad(totals.T.ravel(), (0, padded(0)))


def _chosen(options: Sequence[np.ndarray], choice: np.ndarray) -> np.ndarray:
    """For each row, that of the first array; or of the last, where `choice` is set."""
    if not choice.any():
        return options[0]
    return np.where(choice.reshape(-1, *[1] * (options[0].ndim - 1)), options[-1], options[0])
