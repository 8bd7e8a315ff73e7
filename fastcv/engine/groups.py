"""`by`: what a result has a row for."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import polars as pl

from fastcv.columns.names import safe
from fastcv.engine.scorer import BlockScorer
from fastcv.engine.scoring import Scoring
from fastcv.errors import FastcvError
from fastcv.forecasts import CUTOFF, LEAD
from fastcv.metrics.point import undefined
from fastcv.notices import Notices
from fastcv.panel.block import Block
from fastcv.schemes import CV, InSample

TIME = "time"  # the target's period
TIME_KEYS = (LEAD, CUTOFF, TIME)


@dataclass(frozen=True)
class Groups:
    labels: tuple[str, ...]  # ids in the panel's order, and then attributes
    times: tuple[str, ...]  # their columns, in the user's order
    pool_series: bool
    target: str | None = None  # the column of TIME, if it is among them

    @classmethod
    def parse(
        cls,
        by: str | Sequence[str] | None,
        ids: Sequence[str],
        attributes: Sequence[str],
        time: str,
    ) -> Self:
        # Or a table of attributes could change what the default means.
        attributes = [name for name in attributes if name not in ("series", *TIME_KEYS, time)]
        keys, named = listed_names(by), (*ids, *attributes)
        for key in keys:
            if key not in (valid := ("series", *TIME_KEYS, *named)) and key != time:
                raise FastcvError(
                    f"by cannot be {key!r}. Choose any of {', '.join(map(repr, valid))}, "
                    "or [] for the panel. Other columns are given as attributes= of Panel.",
                    options=("attributes",),
                )
        every = "series" in keys and "series" not in ids
        chosen = [name for name in ids if every or name in keys]
        pool_series = len(chosen) < len(ids) or not (ids or every)
        labels = (*chosen, *(key for key in keys if key in attributes))
        timed = [key for key in keys if key in TIME_KEYS or (key == time and key not in labels)]
        times = [time if key == TIME else key for key in timed if key != TIME or key not in ids]
        target = time if time in times and (TIME in keys or time not in TIME_KEYS) else None
        return cls(labels, tuple(dict.fromkeys(times)), pool_series, target)

    @property
    def names(self) -> tuple[str, ...]:
        return (*self.labels, *self.times)

    @property
    def span_cutoffs(self) -> bool:
        """Whether a group has all of a series' cutoffs."""
        return set(self.times) <= {LEAD}

    def with_cells(self, scoring: Scoring, *, from_table: bool) -> Scoring:
        """The scoring with cells that tell these groups apart."""
        scheme = scoring.scheme
        in_sample, total = isinstance(scheme, InSample), isinstance(scheme, CV) and scheme.total
        times = () if in_sample and self.target is None else self.times
        by_cutoff = CUTOFF in times or self.target is not None
        by_lead = LEAD in times or self.target is not None
        one_lead = isinstance(scheme, CV) and scheme.h == 1 and not from_table
        no_sequences = by_cutoff and (by_lead or one_lead)
        return replace(
            scoring,
            metrics=tuple(
                undefined(m) if m.of_one_series and no_sequences else m for m in scoring.metrics
            ),
            by_lead=by_lead,
            by_cutoff=by_cutoff,
            by_target=self.target is not None and (in_sample or (len(times) == 1 and not total)),
            keeps_cells=by_cutoff and (total or not self.pool_series),
        )

    def of_cells(self, scorer: BlockScorer) -> tuple[np.ndarray, list[pl.Series]]:
        """Each cell's series, and its columns of `times`."""
        series, cutoff, lead = scorer.cell_keys()
        return series, self.time_columns(scorer, series, cutoff, lead)

    def time_columns(
        self, scorer: BlockScorer, series: np.ndarray, cutoff: np.ndarray, lead: np.ndarray
    ) -> list[pl.Series]:
        """In sample the fit has seen the whole series, and the lead is 0."""
        block, in_sample = scorer.block, scorer.cutoffs.in_sample

        def column(name: str) -> pl.Series:
            if name == self.target:
                return block.times(series, cutoff + lead)
            if name == LEAD:
                return pl.Series(0 * series if in_sample else lead)
            return block.times(series, block.length[series] - 1 if in_sample else cutoff)

        return [column(name).alias(name) for name in self.times]


def listed_names(given: str | Sequence[str] | None) -> list[str]:
    names = [given] if isinstance(given, str) else given or ()
    return list(dict.fromkeys(safe(str(name)) for name in names))


def note_null_groups(block: Block, labels: Sequence[str], notices: Notices) -> None:
    for column in block.labels(name for name in labels if name not in block.keys):
        text = f"without {column.name}, in a null group"
        notices.add("no_attribute", column.null_count(), "series", text)


def rows_to_show(
    family: np.ndarray, times: list[pl.Series], n: np.ndarray
) -> tuple[np.ndarray | slice, list[pl.Series]]:
    """The rows where any model has an error, in order, and their times.

    A family, which is the rows that have the same labels, keeps one with null times if it has none.
    """
    if not times or (len(times) == 1 and n.all()):
        return slice(None), times
    scored = n.max(axis=1) > 0
    opens = np.diff(family, prepend=-1) > 0
    kept = np.flatnonzero(scored | (opens & (np.bincount(family, scored) == 0)[family]))
    if len(times) > 1:
        later_keys = [column.to_physical().to_numpy()[kept] for column in reversed(times)]
        kept = kept[np.lexsort([*later_keys, family[kept]])]
    unscored = np.flatnonzero(~scored[kept])
    return kept, [column.gather(kept).scatter(unscored, None) for column in times]


def families(keys: pl.DataFrame, labels: Sequence[str], rows: int) -> np.ndarray:
    """For sorted keys, a number that rises whenever the labels change."""
    if not labels:
        return np.zeros(rows, np.int64)
    return (
        keys.select(pl.struct(keys[name] for name in labels).rle_id())
        .to_series()
        .to_numpy()
        .astype(int)
    )
