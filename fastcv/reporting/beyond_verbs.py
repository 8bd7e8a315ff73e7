"""The few numbers that no verb returns. Nothing else in the report reaches below the verbs."""

import math

import polars as pl

from fastcv.api.arguments import check_columns
from fastcv.api.evaluate import scores_plan
from fastcv.api.scoring_plan import checked_scoring
from fastcv.backends import open_backend
from fastcv.engine.significance import FEWEST_CUTOFFS, FEWEST_HORIZONS
from fastcv.metrics import metric_named
from fastcv.reporting.question import Question
from fastcv.schemes import CV

# What the test behind a verdict needs.
TEST_NEEDS = {"cutoffs": FEWEST_CUTOFFS, "horizons": FEWEST_HORIZONS}


def errors_by(question: Question, by: str) -> pl.DataFrame:
    """The table of `evaluate`, with a "weight" as in `compare`.

    It has the user's models and the benchmarks on the same rows, where `score` would leave out the
    benchmarks, and `evaluate` the user's rows.
    """
    if by == "series":
        check_columns(*question.panel.keys.columns, "weight")
    metrics = [metric_named(question.metric)]
    scoring = checked_scoring(question.scheme or CV(), question.models, metrics, question.scale)
    backend = open_backend(question.panel, question.forecasts, **question.options)
    return backend.run(scores_plan(scoring, by, backend)).with_columns(weight="n")


def panel_skill(verdicts: pl.DataFrame, metric: str) -> float | None:
    """Of one model's rows of `compare`. None if only the benchmarks are exact."""
    ratio = total_loss("error", metric).sum() / total_loss("benchmark_error", metric).sum()
    found = verdicts.select(1 - ratio ** metric_named(metric).power).item()
    return found if found is not None and math.isfinite(found) else None


def total_loss(error: str, metric: str) -> pl.Expr:
    """The sum of losses behind a column of errors, in a table that has their weights."""
    return pl.col(error) ** (1 / metric_named(metric).power) * pl.col("weight")


def skill_against(error: pl.Expr, rival_error: pl.Expr) -> pl.Expr:
    """As in `compare`, which gives it only for the user's models and not between benchmarks."""
    return pl.when(rival_error > 0).then(1 - error / rival_error)
