"""`leaderboard`: how the models stand over a whole panel."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Unpack

import numpy as np
import polars as pl

from fastcv.engine import pooling, tables
from fastcv.engine.measuring import finish
from fastcv.engine.sums import Request, Scored
from fastcv.errors import FastcvError
from fastcv.forecasts import Forecasts as Source
from fastcv.forecasts import Layout
from fastcv.metrics import Scale, loss_measure
from fastcv.models import Models, Naive
from fastcv.panel.block import Block as Part
from fastcv.runtime import Runtime
from fastcv.schemes import CV, Scheme
from fastcv.verbs import arguments
from fastcv.verbs.evaluating import Scoring, request_for
from fastcv.verbs.execution import Options, execute
from fastcv.verbs.selecting import best, ranking


def leaderboard(
    data: Any,
    forecasts: Any = None,
    *,
    scheme: Scheme | None = None,
    models: Models = None,
    metric: str = "mae",
    metrics: str | Sequence[str] = ("mae", "rmse", "mase", "wape"),
    by: str | Sequence[str] = (),
    scale: Scale = Scale(),
    cutoff: Any = None,
    h: int | None = None,
    **options: Unpack[Options],
) -> pl.DataFrame:
    """Pooled measures, the share of series "won", and "skill" against Naive; best model first.

    With `forecasts`, the user's models and the benchmarks are judged on that table's rows, and
    otherwise the benchmarks under `scheme`. Winners and skill go by `metric`. "skill_lo" and
    "skill_hi" bound a 95% interval that takes the series as the sample. `by` takes id columns.
    """
    if forecasts is not None and scheme is not None:
        raise FastcvError("The forecasts' own rows say what is scored. Leave out scheme.")
    checked = arguments.check_models(models)
    if not any(_is_naive(model) for model in checked):
        checked = arguments.check_models([*checked, Naive()])
    names = [loss_measure(metric).name, *([metrics] if isinstance(metrics, str) else metrics)]
    job = Leaderboard(request_for(scheme or CV(), checked, names, scale), by)
    return execute(
        job, data, None if forecasts is None else Source(forecasts, cutoff, h), **options
    )


def _is_naive(model: Any) -> bool:
    return isinstance(model, Naive) and model.period == 1


class Leaderboard(Scoring):
    merges = True

    def __init__(self, request: Request, by: str | Sequence[str]) -> None:
        super().__init__(request)
        self.by = by

    def prepare(self, part: Part, layout: Layout | None, runtime: Runtime) -> None:
        if layout:  # a user's column may well be called "naive"
            taken = {model.name for model in layout.models}
            models = [
                replace(m, name=f"{m.name}_benchmark") if m.name in taken else m
                for m in self.request.models
            ]
            self.request = replace(self.request, models=tuple(models))
        super().prepare(part, layout, runtime)
        self.ids = arguments.check_by(self.by, part.keys.columns, ())
        self.theirs = len(self.names) - len(self.request.models)
        self.naive = self.theirs + list(map(_is_naive, self.request.models)).index(True)
        measures = [measure.name for measure in self.request.measures]
        ours = [
            "model",
            "n",
            "n_series",
            *measures,
            "won",
            "skill",
            "skill_lo",
            "skill_hi",
            "status",
        ]
        arguments.check_names(self.ids, ours)

    def rows(self, scored: Scored, runtime: Runtime) -> pl.DataFrame:
        metric, sums = self.request.measures[0], self.sums_in_use(scored.sums)
        order = np.roll(np.arange(len(self.names)), -self.theirs)  # a tie goes to the benchmark
        winner = best(ranking(scored, metric)[1][:, order])
        loss = sums[metric.loss]
        naive = loss[:, self.naive, None]
        sums.update(series=sums["n"] > 0, own=loss * loss, joint=loss * naive)
        sums["won"] = np.append(order, -1)[winner, None] == np.arange(len(self.names))
        ids = [scored.part.keys[name] for name in self.ids]
        return pooling.partial(ids, scored.status, np.arange(len(loss)), [], sums)

    def merge(self, partials: pl.DataFrame, runtime: Runtime) -> pl.DataFrame:
        from scipy.special import stdtrit

        keys, sums = pooling.merge(partials, self.ids)
        metric, series, naive = self.request.measures[0], sums["series"], [self.naive]
        with np.errstate(all="ignore"):
            sums["alone"] = np.where(series == 1, 1.0, np.nan)
            error, loss = finish(metric, sums), sums[metric.loss]
            ratio, base = error / error[:, naive], loss[:, naive]
            # The delta method's variance of the log of a ratio of two sums over series.
            scatter = (
                sums["own"] / loss**2
                - 2 * sums["joint"] / (loss * base)
                + sums["own"][:, naive] / base**2
            )
            deviation = metric.power * np.sqrt(np.maximum(scatter, 0) * series / (series - 1))
            deviation[:, naive] = 0.0
            spread = np.exp(stdtrit(series - 1, 0.975) * deviation)
            table = pl.DataFrame(
                [
                    *tables.each_model(self.names, keys.get_columns(), len(series)),
                    tables.whole("n", sums["n"]),
                    tables.whole("n_series", series),
                    *self.measure_columns(sums),
                    tables.numbers("won", sums["won"] / series),
                    tables.numbers("skill", 1 - ratio),
                    tables.numbers("skill_lo", 1 - ratio * spread),
                    tables.numbers("skill_hi", 1 - ratio / spread),
                    pooling.status_of(sums["n"]),
                ]
            )
        return table.sort(*self.ids, metric.name, nulls_last=True, maintain_order=True)
