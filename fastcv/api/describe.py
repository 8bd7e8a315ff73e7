"""`describe`: how well each model fits the whole series."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Unpack

import numpy as np
import polars as pl

from fastcv.api import arguments
from fastcv.api.fitting_plan import FittingPlan
from fastcv.backends import Options, open_backend
from fastcv.columns.arrays import take
from fastcv.columns.stretches import bounds_of
from fastcv.engine import result_columns
from fastcv.engine.ljung_box import ljung_box_p
from fastcv.engine.residuals import ResidualStatistics, fit_and_summarise, information_criteria
from fastcv.errors import check_choice
from fastcv.models import Model, Models
from fastcv.notices import Notices
from fastcv.panel.block import Block

_NUMBERS = ("sigma2", "log_lik", "aic", "aicc", "bic", "r2", "ljung_box_p")


def describe(
    data: Any, *, models: Models = None, criteria: str = "gaussian", **options: Unpack[Options]
) -> pl.DataFrame:
    """One row for each series and model: likelihood, AIC, AICc, BIC, R² and a Ljung-Box test.

    Args:
        criteria: "gaussian" puts all models on one scale; "fable" drops the constants that R drops.

    The other arguments are those of `evaluate`.

    Example:
        >>> import fastcv as fc
        >>> fc.describe([1, 3, 2, 6], models="mean").select("spec", "n", "r2").row(0)
        ('Mean()', 4, 0.0)
    """
    check_choice("criteria", criteria, ("gaussian", "fable"))
    plan = Description(arguments.check_models(models), criteria)
    return plan.run_on(open_backend(data, options))


@dataclass(frozen=True)
class Description(FittingPlan):
    criteria: str

    columns: ClassVar = ("model", "spec", "n", *_NUMBERS, "status")

    @property
    def row_bytes(self) -> int:
        return 8 * (len(self.models) + 1)  # standardised residuals

    def rows(self, block: Block, notices: Notices) -> pl.DataFrame:
        everyone = list(dict.fromkeys([*self.models, *(m.sigma2_from() for m in self.models)]))
        bounds = bounds_of(block.length)
        residuals, found, status = fit_and_summarise(block, everyone, bounds)
        estimates = dict(zip(everyone, found, strict=True))
        numbers, specs = [], []
        for model, own in zip(self.models, residuals, strict=False):
            p_value = ljung_box_p(own, bounds, model.season, model.absorbed(estimates[model]))
            numbers.append({**self._numbers(model, own, estimates), "ljung_box_p": p_value})
            specs.append(_specs(model.specs(estimates[model]), len(block)))
        columns = {name: np.column_stack([row[name] for row in numbers]) for name in numbers[0]}
        status = status[:, : len(self.models)]
        result_columns.note_unscored(status, notices)
        by_series = np.arange(status.size).reshape(len(self.models), -1).T.ravel()
        return pl.DataFrame(
            [
                *result_columns.each_model(self.names, block.keys.get_columns(), len(block)),
                take(pl.concat(specs), by_series),
                result_columns.integers("n", columns["n"]),
                *(result_columns.numbers(name, columns[name]) for name in _NUMBERS),
                result_columns.statuses(status),
            ]
        )

    def _numbers(
        self, model: Model, residuals: ResidualStatistics, estimates: dict[Model, Any]
    ) -> dict[str, np.ndarray]:
        n = residuals.n
        log_lik = residuals.log_lik if model.has_likelihood else np.full(len(n), np.nan)
        criteria = information_criteria(log_lik, n, model.parameters(estimates[model]))
        if self.criteria == "fable":
            for_likelihood, for_criteria = model.fable_offsets(n)
            log_lik = log_lik + for_likelihood
            criteria = {name: values + for_criteria for name, values in criteria.items()}
        return {
            "n": n,
            "sigma2": estimates[model.sigma2_from()].sigma2,
            "log_lik": log_lik,
            **criteria,
            "r2": residuals.r2,
        }


def _specs(specs: Sequence[str | None] | str, series: int) -> pl.Series:
    if isinstance(specs, str):
        return pl.Series("spec", [specs]).new_from_index(0, series)
    return pl.Series("spec", specs, pl.String)
