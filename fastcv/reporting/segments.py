"""What the report splits the panel by."""

from collections.abc import Sequence

import polars as pl

from fastcv.api.profile import profile
from fastcv.backends import Options
from fastcv.columns.names import with_safe_names
from fastcv.engine.groups import TIME_KEYS, listed_names
from fastcv.errors import FastcvError
from fastcv.panel.panel import Panel
from fastcv.plot.notices import gathered

Names = str | Sequence[str]

_HANDFUL = range(2, 13)  # of values
_MOST_SPLITS = 3  # each takes a run of the benchmarks
_FEWEST_SERIES = 10  # fewer are read one by one
_CLASSES = ("pattern", "abc")


def with_segments(
    panel: Panel, by: Names | None, sum_by: Names | None, options: Options
) -> tuple[Panel, list[list[str]]]:
    """The keys of each table of segments, and the panel with the attributes that those need."""
    if by is None and sum_by is None:
        panel, names = _with_usual_segments(panel, options)
        return panel, [[name] for name in names]
    names = listed_names(sum_by if by is None else by)
    known = [*panel.settled_reading.ids, *panel.attribute_types]
    timed = {*TIME_KEYS, panel.settled_reading.time}.difference(known)
    if by is not None and (wrong := timed.intersection(names)):
        raise FastcvError(
            f"by cannot be {min(wrong)!r}: the report shows leads and time anyway. Name ids or "
            "attributes, or leave it out.",
            options=("by",),
        )
    return panel, [names] if names else []


def _with_usual_segments(panel: Panel, options: Options) -> tuple[Panel, list[str]]:
    """The attributes that have a handful of values, or else the classes that `profile` gives."""
    if len(panel) < _FEWEST_SERIES:
        return panel, []
    if worded := [name for name, kind in panel.attribute_types.items() if not kind.is_float()]:
        values = pl.concat([block.attributes.select(worded) for block in panel.blocks()])
        if names := _with_a_handful(values):
            return panel, names
    with gathered():  # the verbs that score say the same
        classes = with_safe_names(profile(panel, **options))
    names = _with_a_handful(classes.select(_CLASSES))
    names = [name for name in names if name not in panel.attribute_types]
    return panel.with_attributes(classes.select(*panel.settled_reading.ids, *names)), names


def _with_a_handful(table: pl.DataFrame) -> list[str]:
    return [column.name for column in table if column.n_unique() in _HANDFUL][:_MOST_SPLITS]
