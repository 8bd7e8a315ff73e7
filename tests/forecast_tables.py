"""One made-up set of monthly forecasts, laid out as many tools would write it."""

from datetime import date

import numpy as np
import polars as pl

DECILES = [tenths / 10 for tenths in range(1, 10)]
MONTHS = pl.date_range(date(2019, 1, 1), date(2022, 12, 1), "1mo", eager=True)
_rng = np.random.default_rng(7)
HISTORY = pl.concat(
    pl.DataFrame({"unique_id": id, "ds": MONTHS, "y": _rng.gamma(9, size, len(MONTHS))})
    for id, size in (("M2", 5), ("M10", 40), ("M3", 1))
)
# Each series has five folds of three months, and twelve skewed samples for each.
KEYS = pl.DataFrame(
    [
        (id, MONTHS[cutoff], MONTHS[cutoff + 1], MONTHS[cutoff + lead], lead, fold)
        for fold, cutoff in enumerate(range(32, 45, 3))
        for id in ("M2", "M10", "M3")
        for lead in (1, 2, 3)
    ],
    ["unique_id", "cutoff", "first", "ds", "lead", "fold"],
    orient="row",
).join(HISTORY, on=["unique_id", "ds"], maintain_order="left")
ACTUAL = KEYS["y"].to_numpy()
SAMPLES = ACTUAL[:, None] * _rng.lognormal(
    _rng.normal(0, 0.3, (len(KEYS), 1)), 0.3, (len(KEYS), 12)
)
MEAN = SAMPLES.mean(axis=1)


def q(probability):
    return np.quantile(SAMPLES, probability, axis=1)


def wide(*keys, **columns):
    """`keys` are columns of KEYS, and `columns` arrays or other names for those."""
    made = {n: c if isinstance(c, str | pl.Expr) else pl.Series(c) for n, c in columns.items()}
    return KEYS.select(*keys, **made)


def _samples(prefix):
    return {f"{prefix}{number}": column for number, column in enumerate(SAMPLES.T)}


def _deciles(spelling):
    return {spelling(p): q(p) for p in DECILES}


def _hub(kind, label, values):
    return wide(
        location="unique_id", reference_date="first", horizon=pl.col("lead") - 1,
        target_end_date="ds", target=pl.lit("y"), output_type=pl.lit(kind),
        output_type_id=pl.lit(label, pl.Float64), value=values,
    )  # fmt: skip


_USUAL = ("unique_id", "ds", "cutoff")
_EIGHTY = [0.1, 0.5, 0.9]
_PROPHET = {"yhat": MEAN, "yhat_lower": q(0.1), "yhat_upper": q(0.9)}
_COMPONENTS = {
    name + side: MEAN / 2 for name in ("trend", "additive_terms", "easter")
    for side in ("", "_lower", "_upper")
}  # fmt: skip
_BOUNDS = {f"net-{'lo' if p < 0.5 else 'hi'}-{abs(200 * p - 100):.1f}": q(p) for p in DECILES}
del _BOUNDS["net-hi-0.0"]

# By tool: the table, what must be said of it, its model, its point forecast, the quantiles that it
# has, and what stands as its median.
LAYOUTS = {
    "statsforecast": (
        wide(*_USUAL, "y", ets=MEAN, **{"ets-lo-80": q(0.1), "ets-hi-80": q(0.9)}),
        {}, "ets", MEAN, _EIGHTY, MEAN,
    ),
    "neuralforecast": (
        wide(*_USUAL, **_BOUNDS, **{"net-median": q(0.5)}), {}, "net", q(0.5), DECILES, q(0.5),
    ),
    "neuralforecast with a mean": (
        wide(*_USUAL, net=MEAN, **_BOUNDS, **{"net-median": q(0.5)}),
        {}, "net", MEAN, DECILES, q(0.5),
    ),
    "prophet": (
        wide(*_USUAL, **_COMPONENTS, **_PROPHET, cap=MEAN),
        {"level": 80}, "yhat", MEAN, _EIGHTY, MEAN,
    ),
    "chronos": (
        wide("cutoff", item_id="unique_id", timestamp="ds", target_name=pl.lit("y"),
             predictions=q(0.5), **_deciles(str)),
        {}, "predictions", q(0.5), DECILES, q(0.5),
    ),
    "autogluon": (
        wide("cutoff", item_id="unique_id", timestamp="ds", mean=MEAN, **_deciles(str)),
        {"name": "theta"}, "theta", MEAN, DECILES, q(0.5),
    ),
    "gluonts": (
        wide(item_id="unique_id", start_date="first", timestamp="ds", **_samples("sample_")),
        {}, "sample", MEAN, DECILES, q(0.5),
    ),
    "darts samples": (wide(*_USUAL, **_samples("y_s")), {}, "y", MEAN, DECILES, q(0.5)),
    "darts quantiles": (
        wide(*_USUAL, **{f"y_q{p:.3f}": q(p) for p in _EIGHTY}), {}, "y", q(0.5), _EIGHTY, q(0.5),
    ),
    "skforecast": (
        wide(__index_level_0__="ds", level="unique_id", fold="fold", pred=MEAN,
             lower_bound=q(0.1), upper_bound=q(0.9)),
        {"level": 80}, "pred", MEAN, _EIGHTY, MEAN,
    ),
    "fable": (
        wide("unique_id", ds=pl.col("ds").dt.strftime("%Y %b"), y=pl.lit("N(3, 4)"),
             **{".id": "fold", ".model": pl.lit("lm"), ".mean": MEAN, "80%_lower": q(0.1),
                "80%_upper": q(0.9)}),
        {}, "lm", MEAN, _EIGHTY, MEAN,
    ),
    "hubverse": (
        pl.concat([*(_hub("quantile", p, q(p)) for p in DECILES), _hub("mean", None, MEAN)]),
        {}, "value", MEAN, DECILES, q(0.5),
    ),
    "hubverse samples": (
        pl.concat(_hub("sample", 7 * n, column) for n, column in enumerate(SAMPLES.T)),
        {}, "value", MEAN, DECILES, q(0.5),
    ),
    "a row a percentile": (
        pl.concat(wide(*_USUAL, model=pl.lit("m"), quantile=pl.lit(round(100 * p)), y=q(p))
                  for p in DECILES),
        {}, "m", q(0.5), DECILES, q(0.5),
    ),
    "a row a sample": (
        pl.concat(wide(*_USUAL, sample_id=pl.lit(f"path {n}"), m=column)
                  for n, column in enumerate(SAMPLES.T)),
        {}, "m", MEAN, DECILES, q(0.5),
    ),
    "lists of samples": (wide(*_USUAL, m=SAMPLES.tolist()), {}, "m", MEAN, DECILES, q(0.5)),
    "lists of quantiles": (
        wide(*_USUAL, m=MEAN, m_quantiles=q(_EIGHTY).T),
        {"quantiles": _EIGHTY}, "m", MEAN, _EIGHTY, q(0.5),
    ),
    "planner": (
        wide(sku="unique_id", period=pl.col("ds").dt.month_end(),
             created=pl.col("first").cast(pl.Datetime).dt.offset_by("3d9h"), note=pl.lit("ok"),
             plan=MEAN, plan_p10=q(0.1), plan_p90=q(0.9), version="fold"),
        {"id": "sku", "time": "period", "made_at": "created"}, "plan", MEAN, _EIGHTY, MEAN,
    ),
}  # fmt: skip


def expected(layout):
    """The model's name, and its MAE, WQL and 80% coverage over the panel."""
    _, _, name, point, probabilities, median = LAYOUTS[layout]
    over = [ACTUAL - (median if p == 0.5 else q(p)) for p in probabilities]
    losses = [np.maximum(p * e, (p - 1) * e) for p, e in zip(probabilities, over, strict=True)]
    covered = (q(0.1) <= ACTUAL) & (q(0.9) >= ACTUAL)
    return name, abs(ACTUAL - point).mean(), 2 * np.mean(losses) / ACTUAL.mean(), covered.mean()


METRICS = ["mae", "wql", "coverage_80"]


def like_chronos(seen):
    """Four weeks from each series' last value, in the columns of Chronos' `predict_df`."""
    last = (
        seen.group_by("joined_ids").last().join(pl.DataFrame({"lead": [1, 2, 3, 4]}), how="cross")
    )
    return last.select(
        "joined_ids",
        (pl.col("ds") + pl.duration(weeks="lead")).cast(pl.Datetime("ns")),
        target_name=pl.lit("y"),
        predictions=pl.col("y").cast(pl.Float32),
        **{str(p): (pl.col("y") * (0.75 + p / 2)).cast(pl.Float32) for p in DECILES},
    )
