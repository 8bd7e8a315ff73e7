"""Reading the result of a verb: its keys, its metrics, and which of its errors tie."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl

from fastcv.errors import FastcvError
from fastcv.forecasts import MODEL
from fastcv.metrics import metric_named
from fastcv.metrics.base import Metric
from fastcv.metrics.ties import best


def result_table(table: Any, needed: Sequence[str], verbs: str) -> pl.DataFrame:
    """The result of one of `verbs`, whether or not it has been through pandas or Arrow."""
    if isinstance(table, pl.LazyFrame):
        table = table.collect()
    if not hasattr(table, "columns"):
        raise FastcvError(f"Expected the table of {verbs}, not a {type(table).__name__}.")
    frame = pl.DataFrame(table)
    if absent := [name for name in needed if name not in frame]:
        raise FastcvError(f"The table has no column {absent[0]!r}. Pass that of {verbs}.")
    if frame.is_empty():
        raise FastcvError("The table has no rows.")
    return frame.with_columns(pl.col(MODEL).cast(pl.String)).fill_nan(None)


def key_names(table: pl.DataFrame) -> list[str]:
    """In every result, the keys come before the model."""
    return table.columns[: table.get_column_index(MODEL)]


def metrics_in(table: pl.DataFrame) -> list[Metric]:
    found = []
    for name in table.columns[len(key_names(table)) :]:
        try:
            found.append(metric_named(name))
        except FastcvError:  # another column, such as n or status
            continue
    return [metric for metric in found if metric.name in table]


def deciding_error(board: pl.DataFrame) -> pl.Expr:
    """In a leaderboard, each row's value of the metric that its "metric" names."""
    names = board["metric"].unique()
    return pl.coalesce(pl.when(pl.col("metric") == name).then(name) for name in names)


def ranked_by(table: pl.DataFrame) -> list[str]:
    """Those that ranked the models of a result, if any did."""
    decided = "metric" in table.columns[len(key_names(table)) :]
    return table["metric"].cast(pl.String).unique().sort().to_list() if decided else []


def chosen_metric(table: pl.DataFrame, name: str | None) -> Metric:
    """The one asked for; or else MAE, or the table's first loss, or its first metric."""
    present = metrics_in(table)
    fitting = present if name is None else [m for m in present if m.name == metric_named(name).name]
    if not fitting:
        names = ", ".join(metric.name for metric in present) or "none"
        raise FastcvError(
            f"The table has no column of {name or 'errors'}. Its metrics: {names}.",
            options=("metric",),
        )
    return min(fitting, key=lambda metric: (metric.name != "mae", metric.ideal is not None))


def is_behind(badness: pl.Series, rival: pl.Series) -> pl.Series:
    """Row by row, whether the rival is better by the verbs' rule for ties. False at a null."""
    pairs = np.column_stack([badness.to_numpy(), rival.to_numpy()]).astype(float)
    return pl.Series(best(pairs) == 1) & badness.is_not_null()
