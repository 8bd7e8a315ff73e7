"""`table`: a table of errors, with the best models marked."""

from __future__ import annotations

import html
from typing import TYPE_CHECKING, Any

import polars as pl

from fastcv.errors import FastcvError, counted, require
from fastcv.forecasts import MODEL
from fastcv.io import outputs
from fastcv.plot import formatting
from fastcv.plot.canvas import Destination
from fastcv.plot.results import (
    chosen_metric,
    is_behind,
    key_names,
    metrics_in,
    ranked_by,
    result_table,
)

if TYPE_CHECKING:
    from great_tables import GT

HTML_ENDINGS = (".html", ".htm")
MOST_ROWS = 2000
BEST_FILL = "#e3f0fb"
_SHARES = ("won", "skill", "skill_lo", "skill_hi")
_COUNTS = ("n", "n_series", "n_zero", "n_missing")


def table(
    scores: Any, metric: str | None = None, *, title: str | None = None, path: Destination = None
) -> GT:
    """Style a table of errors, and mark the best model of each series or group.

    Args:
        scores: Up to 2,000 rows of a verb that scores.
        metric: What "best" goes by. By default what the verb ranked by, or else MAE. A signed
            metric is best nearest to zero, and coverage nearest to its level. Ties are all marked.
        title: A heading.
        path: An .html file to save to.

    Returns:
        A `GT` of Great Tables, which a notebook shows.

    Example:
        >>> import fastcv as fc
        >>> styled = fc.plot.table(fc.evaluate(fc.demo_panel()), "mase")
        >>> "whose MASE is lowest" in styled.as_raw_html()
        True
    """
    tables = require("great_tables", "plot")
    frame = result_table(scores, (MODEL,), "a verb that scores")
    if frame.height > MOST_ROWS:
        raise FastcvError(
            f"{counted(frame.height, 'row')} are too many to read; the most is {MOST_ROWS:,}. "
            "Filter the table, or pool series with by=.",
            count=frame.height,
            options=("by",),
        )
    if path is not None:
        outputs.check_target(path, HTML_ENDINGS)
    metric_names = [each.name for each in metrics_in(frame)]
    badness, rule = _ranking(frame, metric)
    best = _best_rows(frame, badness)
    shown = pl.DataFrame({column.name: _cells(column) for column in frame})
    styled = (
        tables.GT(shown)
        .fmt(html.escape)  # not every version of Great Tables escapes cells itself
        .cols_label(
            {name: name.upper() if name in metric_names else name for name in frame.columns}
        )
        .cols_align("right", [column.name for column in frame if column.dtype.is_numeric()])
        .tab_style(
            [tables.style.fill(BEST_FILL), tables.style.text(weight="bold")],
            tables.loc.body(rows=best),
        )
        .tab_source_note(f"Marked: the best model, whose {rule}.")
        .opt_row_striping(False)
        .tab_options(table_font_size="14px", data_row_padding="5px")
        .opt_horizontal_padding(2)
    )
    if keys := key_names(frame):
        opens = frame.select(pl.struct(keys).is_first_distinct()).to_series().arg_true().to_list()
        rule_above = tables.style.borders("top", color="#8a94a0", weight="2px")
        styled = styled.tab_style(rule_above, tables.loc.body(rows=opens))
    if title:
        styled = styled.tab_header(title)
    if path is not None:
        with outputs.replacing(path) as file:
            file.write(styled.as_raw_html(make_page=True).encode())
    return styled


def _ranking(frame: pl.DataFrame, metric: str | None) -> tuple[pl.Series, str]:
    """Each row's badness, and the rule in words."""
    if metric is None and ranked_by(frame):
        if "skill" not in frame:  # of `select`
            return frame["error"], "error is lowest"
        # Errors on different rows do not compare.
        return 1 - frame["skill"], "skill is highest"
    chosen = chosen_metric(frame, metric)
    badness = chosen.badness(frame[chosen.name].cast(pl.Float64).to_numpy())
    rule = "lowest" if chosen.ideal is None else f"nearest to {chosen.ideal:g}"
    return pl.Series(badness, nan_to_null=True), f"{chosen.name.upper()} is {rule}"


def _best_rows(frame: pl.DataFrame, badness: pl.Series) -> list[int]:
    """The rows that tie for the least badness of their group."""
    keys = key_names(frame)
    group = frame.select(pl.struct(keys)).to_series() if keys else 0
    ranked = pl.DataFrame({"badness": badness, "group": group})
    least = ranked.select(pl.col("badness").min().over("group")).to_series()
    return (badness.is_not_null() & ~is_behind(badness, least)).arg_true().to_list()


def _cells(column: pl.Series) -> list[str]:
    if column.dtype.is_float() and column.name in _SHARES:
        return [formatting.percent(value) for value in column]
    if column.dtype.is_float():
        return [formatting.number(value) for value in column]
    is_count = column.dtype.is_integer() and column.name in _COUNTS
    return [formatting.MISSING if v is None else f"{v:,}" if is_count else str(v) for v in column]
