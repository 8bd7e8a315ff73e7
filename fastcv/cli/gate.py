"""`--fail-under`: whether each of the user's models has enough skill over the panel."""

import polars as pl

MOST_MISSING = 0.01  # of the table's rows; or a model could pass by leaving out its worst


def failure(overall: pl.DataFrame, least: float, allow_missing: bool) -> str | None:
    """Why the gate fails, if it does. `overall` is the result of `compare` with `by=[]`."""
    reasons = []
    for model, skill, n, missing in overall.select("model", "skill", "n", "n_missing").rows():
        if not n:
            reasons.append(f"{model} has no row that could be compared")
        elif skill is None:
            reasons.append(f"{model} has no skill, as a benchmark is exact or has no error defined")
        elif skill < least:
            reasons.append(f"{model} has skill {skill:.4f}, which is under {least:g}")
        if n and missing > MOST_MISSING * (n + missing) and not allow_missing:
            share = f"{missing:,} of its {n + missing:,} rows"
            reasons.append(f"{model} has no forecast in {share} (--allow-missing lets that pass)")
    return f"failed: {'; '.join(reasons)}." if reasons else None
