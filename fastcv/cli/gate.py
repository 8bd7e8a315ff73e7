"""`--fail-under`: whether each of the user's models has enough skill over the panel."""

import polars as pl

from fastcv.api.compare import overall_skill
from fastcv.metrics import metric_named


def failure(verdicts: pl.DataFrame, metric: str, least: float) -> str | None:
    """Why the gate fails, if it does. `verdicts` is the result of `compare`, with weights."""
    reasons = []
    for model, skill in overall_skill(verdicts, metric_named(metric)).items():
        if skill is None:
            reasons.append(f"{model} has no row that could be compared")
        elif skill < least:
            reasons.append(f"{model} has skill {skill:.4f}, which is under {least:g}")
    return f"failed: {'; '.join(reasons)}." if reasons else None
