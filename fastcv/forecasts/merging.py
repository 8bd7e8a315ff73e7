"""Making one row of those that have the same series, cutoff, target and model."""

from collections.abc import Callable

import numpy as np

from fastcv.errors import FastcvError
from fastcv.forecasts.alike import first_alike
from fastcv.forecasts.block_forecasts import BlockForecasts
from fastcv.forecasts.layout import Layout
from fastcv.forecasts.rows import HOLDS, LABEL, Holds
from fastcv.notices import Notices


def one_row_each(
    rows: BlockForecasts, layout: Layout, made: Callable[[], np.ndarray | None], notices: Notices
) -> BlockForecasts:
    """`made` gives the times by which one row overrules another, if the table has any."""
    first = _first_of_forecast(rows)
    if layout.keys.row_label and first is not None:  # each quantile or sample has a row of its own
        part = (rows.column(HOLDS).astype(np.int64), rows.column(LABEL).view(np.int64))
        repeated = first_alike(rows.bounds, (first, *part), rows.target)
    else:
        repeated = first
    if repeated is not None:
        rows = _without_repeats(rows, repeated, layout, made(), notices)
        first = _first_of_forecast(rows) if layout.keys.row_label else None
    return _unstacked(rows, first, layout, notices) if layout.keys.row_label else rows


def _first_of_forecast(rows: BlockForecasts) -> np.ndarray | None:
    return first_alike(rows.bounds, (rows.owner, rows.cutoff, rows.target), rows.target)


def _groups(first: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The rows that are first of their kind, and each row's place among those."""
    is_first = first == np.arange(len(first))
    return np.flatnonzero(is_first), (np.cumsum(is_first) - 1)[first]


def _without_repeats(
    rows: BlockForecasts,
    first: np.ndarray,
    layout: Layout,
    made: np.ndarray | None,
    notices: Notices,
) -> BlockForecasts:
    """As in a panel, each column is merged on its own, and a null gives way to a value."""
    kept, group = _groups(first)
    rule, claims = layout.duplicates, np.flatnonzero(np.bincount(group)[group] > 1)
    columns = {name: rows.column(name)[kept] for name in rows.stored}
    for name in layout.sources:
        values = rows.column(name)
        own = claims[~np.isnan(values[claims])]
        # Sorting by value makes a sum the same whatever the order of the rows.
        order = values[own] if rule != "last" else own if made is None else made[own]
        own = own[np.lexsort((order, group[own]))]
        starts = np.flatnonzero(np.diff(group[own], prepend=-1))
        ends = np.append(starts[1:], len(own))[: len(starts)] - 1
        merged = values[own[ends]]
        if rule == "error":
            _refuse_clashes(rows, name, own[starts], own[ends])
        elif rule != "last" and len(own):
            merged = np.add.reduceat(values[own], starts)
            merged /= ends - starts + 1 if rule == "mean" else 1
        columns[name][group[own[starts]]] = merged
    how = "counted once" if rule == "error" else f'merged by duplicates="{rule}"'
    options = () if rule == "error" else ("forecast_duplicates",)
    notices.add("repeated_forecasts", len(first) - len(kept), "repeated forecast row", how, options)
    return rows.keeping(kept, columns)


def _refuse_clashes(rows: BlockForecasts, name: str, least: np.ndarray, most: np.ndarray) -> None:
    """`least` and `most` are the rows with the extremes of each repeated forecast."""
    values = rows.column(name)
    if len(clashes := np.flatnonzero((values[least] != values[most]) & (rows.lead[least] > 0))):
        a, b = least[clashes[0]], most[clashes[0]]
        raise FastcvError(
            f"The forecasts repeat rows, first {rows.describe(a)}, where {name} is {values[a]} and "
            f"{values[b]} from one cutoff. If they are different models, name the column that says "
            'so with model= of Forecasts. Otherwise give it duplicates="last", "mean" or "sum".',
            kind="repeated_forecasts",
            options=("forecast_model", "forecast_duplicates"),
        )


def _unstacked(
    rows: BlockForecasts, first: np.ndarray | None, layout: Layout, notices: Notices
) -> BlockForecasts:
    """From a row for each quantile or sample, to a column for each."""
    holds, labels = rows.column(HOLDS), rows.column(LABEL)
    text = "left out, being no mean, median, quantile or sample"
    notices.add("unknown_output", (holds == Holds.UNKNOWN).sum(), "forecast row", text)
    kept, group = _groups(np.arange(len(holds)) if first is None else first)
    columns = {}
    for source, kind in dict.fromkeys(column[:2] for column in layout.unstacked):
        wanted = sorted(column for column in layout.unstacked if column[:2] == (source, kind))
        own = np.flatnonzero(holds == kind)
        if kind == Holds.SAMPLE:  # they are numbered afresh in each forecast
            own = own[np.argsort(group[own], kind="stable")]
            place = np.arange(len(own)) - np.searchsorted(group[own], group[own])
        else:
            place = np.searchsorted([column.label for column in wanted], labels[own])
        table = np.full((max(len(wanted), place.max(initial=0) + 1), len(kept)), np.nan)
        table[place, group[own]] = rows.column(source)[own]
        for number, column in enumerate(wanted):
            columns[column.name] = table if kind == Holds.SAMPLE else table[number]
    return rows.keeping(kept, columns)
