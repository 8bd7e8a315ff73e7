"""`coefficients`: what a fit to the whole series estimates."""

from typing import Any, ClassVar, Unpack

import numpy as np
import polars as pl

from fastcv.api import arguments
from fastcv.api.fitting_plan import FittingPlan
from fastcv.backends import Options, open_backend
from fastcv.engine import result_columns
from fastcv.engine.forecasting import fit_only
from fastcv.engine.traversal import OK, TOO_SHORT
from fastcv.models import Models
from fastcv.notices import Notices
from fastcv.panel.block import Block


def coefficients(data: Any, *, models: Models = None, **options: Unpack[Options]) -> pl.DataFrame:
    """One row for each series, model and term, with a two-sided t test. Naive has no term.

    The arguments are those of `evaluate`.

    Example:
        >>> import fastcv as fc
        >>> fc.coefficients([3, 5, 7, 9], models="trend").select("term", "estimate").rows()
        [('intercept', 1.0), ('trend', 2.0)]
    """
    return CoefficientsPlan(arguments.check_models(models)).run_on(open_backend(data, options))


class CoefficientsPlan(FittingPlan):
    columns: ClassVar = ("model", "term", "estimate", "std_error", "statistic", "p_value")
    row_work: ClassVar = 4

    def rows(self, block: Block, notices: Notices) -> pl.DataFrame:
        from scipy.special import stdtr

        status, estimates = fit_only(block, self.models)
        owners, terms, values, nothing = [], [], [], np.full(len(block), np.nan)
        for number, (model, found) in enumerate(zip(self.models, estimates, strict=True)):
            for term, (estimate, error) in model.coefficients(found).items():
                owners.append(number)
                terms.append(term)
                values.append([estimate, nothing if error is None else error, found.freedom])
        # Each is [series, term].
        estimate, error, freedom = np.reshape(values, (-1, 3, len(block))).transpose(1, 2, 0)
        owner = np.array(owners, np.int64)
        for number in set(owners):
            unknown = np.isnan(estimate[:, owner == number]).all(axis=1)
            status[unknown & (status[:, number] == OK), number] = TOO_SHORT
        result_columns.note_unscored(status, notices)
        # A series that a model could not fit keeps the row of its first term, with nulls.
        placeholder = (np.diff(owner, prepend=-1) > 0) & (status[:, owner] != OK)
        series, place = shown = np.nonzero((estimate == estimate) | placeholder)
        statistic = estimate[shown] / error[shown]
        return pl.DataFrame(
            [
                *block.key_columns(series),
                result_columns.labels("model", self.names, owner[place]),
                result_columns.labels("term", terms, place),
                result_columns.numbers("estimate", estimate[shown]),
                result_columns.numbers("std_error", error[shown]),
                result_columns.numbers("statistic", statistic),
                result_columns.numbers("p_value", 2 * stdtr(freedom[shown], -abs(statistic))),
            ]
        )
