"""`sum_by`: series added up to a coarser level.

A series adds nothing before its first value. From then on, a period that it lacks is missing in the
sum too, even after its last: the sum of the others would look like a fall in demand.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import polars as pl

from fastcv.columns.grouping import name_of
from fastcv.columns.stretches import bounds_of
from fastcv.engine.sums import added_by, first_rows, number_groups
from fastcv.errors import FastcvError
from fastcv.jit import Floats, Ints, Struct, kernel
from fastcv.panel.block import Block
from fastcv.runtime import check_fits


@dataclass(frozen=True)
class SummedSeries:
    """Sums of some series, which can be added to those of others."""

    block: Block  # each series ends with the first of its members to end; it is not trimmed
    reach: np.ndarray  # its length if it ended with the last of them
    weights: np.ndarray  # the members' together; NaN if none has one

    @classmethod
    def side_by_side(cls, parts: Sequence[Self]) -> Self:
        blocks = [part.block for part in parts]
        length = np.concatenate([block.length for block in blocks])
        shared = [n for n in blocks[0].attributes.columns if all(n in b.attributes for b in blocks)]
        block = replace(
            blocks[0],
            keys=pl.concat(block.keys for block in blocks),
            attributes=pl.DataFrame([pl.concat(b.attributes[n] for b in blocks) for n in shared]),
            values=np.concatenate([block.values for block in blocks]),
            start=bounds_of(length)[:-1],
            length=length,
            first=np.concatenate([_first_ticks(block) for block in blocks]),
            rules=_all_rules(blocks),
        )
        reach, weights = ([getattr(p, name) for p in parts] for name in ("reach", "weights"))
        return cls(block, np.concatenate(reach), np.concatenate(weights))

    def by(self, labels: Sequence[str], budget: int | None) -> tuple[Self, np.ndarray]:
        """Added up, and the number of the sum that each series went to."""
        block, step = self.block, _step(self.block)
        keys, group = number_groups(block.labels(labels), len(block))
        leaders, ticks = first_rows(group), _first_ticks(block)
        first = _least(group, ticks, leaders)
        offset, off_grid = np.divmod(ticks - first[group], step)
        if off_grid.any():
            raise FastcvError(
                f"The periods of {name_of(block.keys, off_grid.argmax())} start on other days or "
                "at other times than those of a series that it would be added to. Put them all on "
                'one calendar with freq= and resample="sum".',
                kind="sums_off_grid",
                options=("freq", "resample"),
            )
        length = _least(group, offset + block.length, leaders)
        fix = "Sum to a coarser level, or raise memory=."
        check_fits(24 * length.sum(), "The sums", fix, budget, options=("sum_by", "memory"))
        bounds = bounds_of(length)
        adding = SeriesAdding(
            count=len(block),
            values=block.values,
            start=block.start,
            size=np.minimum(block.length, length[group] - offset),
            sums=np.zeros(bounds[-1]),
            target=bounds[group] + offset,
        )
        _add_series(adding)
        others = [c for c in (*block.keys, *block.attributes) if c.name not in labels]
        summed = replace(
            block,
            keys=keys,
            attributes=pl.DataFrame(_shared_by_members(others, group, leaders)),
            values=adding.sums,
            start=bounds[:-1],
            length=length,
            first=first,
            rules=None if block.rules is None else block.rules[leaders],
            stamps=None,
        )
        weights = added_by(group, len(leaders), np.nan_to_num(self.weights))
        weights[np.bincount(group, self.weights == self.weights) == 0] = np.nan
        return type(self)(summed, -_least(group, -(offset + self.reach), leaders), weights), group


def first_periods(block: Block) -> np.ndarray:
    """Of each series, on a count that all series share."""
    return _first_ticks(block) // _step(block)


def _first_ticks(block: Block) -> np.ndarray:
    if block.first is None:
        raise FastcvError(
            'Under gaps="ignore" series share no calendar, so they cannot be added up. Use '
            'gaps="zero" or "missing", or list the periods with calendar=.',
            options=("gaps", "calendar"),
        )
    return block.first


def _step(block: Block) -> int:
    return 1 if block.calendar is None else block.calendar.step


def _all_rules(blocks: Sequence[Block]) -> np.ndarray | None:
    if all(block.rules is None for block in blocks):
        return None
    calendar = blocks[0].calendar
    assert calendar is not None
    rules = [np.full(len(b), calendar.rules[0]) if b.rules is None else b.rules for b in blocks]
    return np.concatenate(rules)


def _least(group: np.ndarray, values: np.ndarray, leaders: np.ndarray) -> np.ndarray:
    least = values[leaders]
    np.minimum.at(least, group, values)
    return least


def _shared_by_members(
    columns: Sequence[pl.Series], group: np.ndarray, leaders: np.ndarray
) -> list[pl.Series]:
    """Those ids and attributes that have one value in each sum, such as a category over brands."""
    leader = pl.Series(leaders[group], dtype=pl.get_index_type())
    return [c.gather(leaders) for c in columns if c.eq_missing(c.gather(leader)).all()]


class SeriesAdding(Struct):
    count: int
    values: Floats
    start: Ints
    size: Ints
    sums: Floats
    target: Ints  # the place there of each series' first value


@kernel
def _add_series(adding: SeriesAdding) -> None:
    for series in range(adding.count):
        if adding.size[series] > 0:
            y, sums = adding.values + adding.start[series], adding.sums + adding.target[series]
            for t in range(adding.size[series]):
                sums[t] += y[t]
