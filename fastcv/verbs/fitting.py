"""`coefficients` and `describe`: what a fit to the whole series estimates, and how well it fits."""

from collections.abc import Iterator, Sequence
from typing import Any, Unpack

import numpy as np
import polars as pl

from fastcv.engine import blocks, tables
from fastcv.engine.forecasting import criteria as information_criteria
from fastcv.engine.forecasting import fit_block, residual_statistics
from fastcv.engine.job import Job
from fastcv.errors import check_choice
from fastcv.forecasts import Layout, MatchedForecasts
from fastcv.kernels.models.protocol import FREEDOM, SIGMA2
from fastcv.models import Model, Models
from fastcv.panel.block import Block as Part
from fastcv.runtime import Runtime
from fastcv.verbs import arguments
from fastcv.verbs.execution import Options, execute


def coefficients(data: Any, *, models: Models = None, **options: Unpack[Options]) -> pl.DataFrame:
    """One row for each series, model and term, with a two-sided t test. Naive has no term."""
    return execute(Coefficients(arguments.check_models(models)), data, None, **options)


def describe(
    data: Any, *, models: Models = None, criteria: str = "gaussian", **options: Unpack[Options]
) -> pl.DataFrame:
    """One row for each series and model: likelihood, AIC, AICc, BIC, R² and a Ljung-Box test.

    criteria="gaussian" puts all models on one scale; "fable" drops the constants that R drops.
    """
    check_choice("criteria", criteria, ("gaussian", "fable"))
    return execute(Description(arguments.check_models(models), criteria), data, None, **options)


class Fitting(Job):
    """A job that fits models to whole series."""

    columns: tuple[str, ...]  # of the result, after the ids
    stored = blocks.STORED  # the work that a row is

    def __init__(self, models: Sequence[Model]) -> None:
        self.models = models
        self.names = [model.name for model in models]

    def prepare(self, part: Part, layout: Layout | None, runtime: Runtime) -> None:
        arguments.check_names(part.keys.columns, self.columns)

    def run(
        self, part: Part, forecasts: MatchedForecasts | None, runtime: Runtime
    ) -> Iterator[pl.DataFrame]:
        def job(series: slice) -> pl.DataFrame:
            with np.errstate(all="ignore"):
                return self.rows(part[series], runtime)

        summaries = sum(model.summary_size for model in self.models)
        work = blocks.work_of(part, self.models, part.length * self.stored + summaries)
        return blocks.run_blocks(part, work, job, runtime)

    def rows(self, part: Part, runtime: Runtime) -> pl.DataFrame:
        raise NotImplementedError


class Coefficients(Fitting):
    columns = ("model", "term", "estimate", "std_error", "statistic", "p_value")
    stored = 4

    def rows(self, part: Part, runtime: Runtime) -> pl.DataFrame:
        from scipy.special import stdtr

        fit, nothing = fit_block(part, self.models, fits_only=True), np.full(len(part), np.nan)
        owners, terms, values = [], [], []
        for number, (model, summary) in enumerate(zip(self.models, fit.summaries, strict=True)):
            for term, (estimate, error) in model.terms(summary).items():
                owners.append(number)
                terms.append(term)
                values.append([estimate, nothing if error is None else error, summary[:, FREEDOM]])
        estimate, error, freedom = np.reshape(values, (-1, 3, len(part))).transpose(1, 2, 0)
        owner = np.array(owners, np.int64)
        for number in set(owners):
            unknown = np.isnan(estimate[:, owner == number]).all(axis=1)
            fit.status[unknown & (fit.status[:, number] == tables.OK), number] = tables.TOO_SHORT
        tables.note_unscored(fit.status, runtime.notices)
        # A series that a model could not fit keeps a row for it, with nulls.
        opens = np.diff(owner, prepend=-1) > 0
        series, place = np.nonzero(
            (estimate == estimate) | (opens & (fit.status[:, owner] != tables.OK))
        )
        statistic = (estimate / error)[series, place]
        return pl.DataFrame(
            [
                *part.key_columns(series),
                tables.labels("model", self.names, owner[place]),
                tables.labels("term", terms, place),
                tables.numbers("estimate", estimate[series, place]),
                tables.numbers("std_error", error[series, place]),
                tables.numbers("statistic", statistic),
                tables.numbers("p_value", 2 * stdtr(freedom[series, place], -abs(statistic))),
            ]
        )


class Description(Fitting):
    _NUMBERS = ("sigma2", "log_lik", "aic", "aicc", "bic", "r2", "ljung_box_p")
    columns = ("model", "spec", "n", *_NUMBERS, "status")

    def __init__(self, models: Sequence[Model], criteria: str) -> None:
        super().__init__(models)
        self.criteria = criteria

    def rows(self, part: Part, runtime: Runtime) -> pl.DataFrame:
        from scipy.special import chdtrc

        everyone = list(
            dict.fromkeys([*self.models, *(model.sigma2_from() for model in self.models)])
        )
        fit, count = fit_block(part, everyone), len(self.models)
        found, specs = [], []
        for number, (model, summary) in enumerate(zip(self.models, fit.summaries, strict=False)):
            row = residual_statistics(fit, number, model.season)
            if not model.has_intervals:
                row["log_lik"][:] = np.nan
            row.update(information_criteria(row["log_lik"], row["n"], model.parameters(summary)))
            if self.criteria == "fable":
                for_likelihood, for_criteria = model.fable_offsets(row["n"])
                row["log_lik"] += for_likelihood
                for name in ("aic", "aicc", "bic"):
                    row[name] += for_criteria
            row["sigma2"] = fit.summaries[everyone.index(model.sigma2_from())][:, SIGMA2]
            row["ljung_box_p"] = chdtrc(row["lags"], row["ljung_box"])
            spec = model.specs(summary)
            specs.append(
                pl.Series("spec", [spec] * len(part) if isinstance(spec, str) else spec, pl.String)
            )
            found.append(row)
        columns = {
            name: np.column_stack([row[name] for row in found]) for name in ("n", *self._NUMBERS)
        }
        status = fit.status[:, :count]
        status[(columns["n"] == 0) & (status == tables.OK)] = tables.TOO_SHORT
        tables.note_unscored(status, runtime.notices)
        return pl.DataFrame(
            [
                *tables.each_model(self.names, part.keys.get_columns(), len(part)),
                pl.concat(specs).gather(np.arange(status.size).reshape(count, -1).T.ravel()),
                tables.whole("n", columns["n"]),
                *(tables.numbers(name, columns[name]) for name in self._NUMBERS),
                tables.statuses(status),
            ]
        )
