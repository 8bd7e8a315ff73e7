"""The styled accuracy table."""

from __future__ import annotations

import html
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from fastcv.errors import FastcvError, counted, require
from fastcv.forecasts import MODEL
from fastcv.io import outputs
from fastcv.metrics import Measure
from fastcv.plot import labels
from fastcv.plot.canvas import Destination
from fastcv.plot.inputs import chosen_measure, key_names, measures_in, result_table
from fastcv.verbs.selecting import TIE

if TYPE_CHECKING:
    from great_tables import GT

HTML_ENDINGS = (".html", ".htm")
MOST_ROWS = 2000
BEST_FILL = "#e3f0fb"
_SHARES = ("won", "skill", "skill_lo", "skill_hi")


def table(
    scores: Any, metric: str | None = None, *, title: str | None = None, path: Destination = None
) -> GT:
    """The table of `evaluate`, `score` or `leaderboard`, with each group's best model marked.

    metric: what "best" goes by; MAE if the table has it. A signed measure is best nearest to zero.
    path: an .html file to save to.
    """
    tables = require("great_tables", "plot")
    frame = result_table(scores, (MODEL,), "evaluate, score or leaderboard")
    if frame.height > MOST_ROWS:
        raise FastcvError(
            f"{counted(frame.height, 'row')} are too many to read; the most is {MOST_ROWS:,}. "
            "Filter the table, or pool series with by=."
        )
    if path is not None:
        outputs.check_target(path, HTML_ENDINGS)
    measure, measures = chosen_measure(frame, metric), [each.name for each in measures_in(frame)]
    best = _best_rows(frame, measure)
    shown = pl.DataFrame({column.name: _cells(column) for column in frame})
    rule = "lowest" if measure.ideal is None else f"nearest to {measure.ideal:g}"
    styled = (
        tables.GT(shown)
        .fmt(html.escape)  # not every version of Great Tables escapes cells itself
        .cols_label({name: name.upper() if name in measures else name for name in frame.columns})
        .cols_align("right", [column.name for column in frame if column.dtype.is_numeric()])
        .tab_style(
            [tables.style.fill(BEST_FILL), tables.style.text(weight="bold")],
            tables.loc.body(rows=best),
        )
        .tab_source_note(f"Marked: the best model, whose {measure.name.upper()} is {rule}.")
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


def _best_rows(frame: pl.DataFrame, measure: Measure) -> list[int]:
    """Models that tie are all marked."""
    values = frame[measure.name].cast(pl.Float64).to_numpy()
    badness = pl.Series(np.asarray(measure.badness(values)), nan_to_null=True)
    keys = key_names(frame)
    groups = frame.select(pl.struct(keys)).to_series() if keys else 0
    least = pl.col("badness").min().over("group")
    ranked = pl.DataFrame({"badness": badness, "group": groups})
    return ranked.select(pl.arg_where(pl.col("badness") <= least * (1 + TIE))).to_series().to_list()


def _cells(column: pl.Series) -> list[str]:
    if column.dtype.is_float() and column.name in _SHARES:
        return [labels.percent(value) for value in column]
    if column.dtype.is_float():
        return [labels.number(value) for value in column]
    is_count = column.dtype.is_integer() and column.name in ("n", "n_series", "n_zero")
    return [labels.MISSING if v is None else f"{v:,}" if is_count else str(v) for v in column]
