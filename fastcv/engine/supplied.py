"""A block's share of a user's forecasts, as origins and as models that the kernels can run."""

from collections.abc import Sequence
from statistics import NormalDist

import numpy as np

from fastcv.columns.grouping import ranges
from fastcv.engine.origins import Origins
from fastcv.engine.workspace import Supplied
from fastcv.errors import FastcvError
from fastcv.forecasts import MatchedForecasts
from fastcv.forecasts import UserModel as Given
from fastcv.kernels.models import given
from fastcv.metrics import Terms
from fastcv.notices import Notices
from fastcv.panel.block import Block as Part


def z_of(level: float) -> float:
    """Half the width of a central interval of the standard normal; `level` is in percent."""
    return NormalDist().inv_cdf(0.5 + level / 200)


def bound_level(terms: Terms) -> float:
    """The level of the interval whose bounds these terms use, or 0."""
    return round(abs(2 * terms.level - 100), 9) if terms.kernel == "quantile" else terms.level


def check_bounds(models: Sequence[Given], terms: Sequence[Terms], notices: Notices) -> None:
    """Refuse interval measures that no column can give, and note what is assumed for others."""
    for group in terms:
        level = bound_level(group)
        if not group.probabilistic or (group.kernel == "quantile" and not level):
            continue
        exact = group.kernel == "interval"
        lacking = [m.name for m in models if (level not in m.bounds if exact else not m.bounds)]
        if len(lacking) == len(models):
            name, shown = models[0].column, level or 95
            raise FastcvError(
                "The measures need intervals: add the columns "
                f"'{name}-lo-{shown:g}' and '{name}-hi-{shown:g}'."
            )
        for model in models:
            if model.name in lacking:
                notices.remark(
                    "no_interval", f"{model.name} has no interval for some measures, which are null"
                )
            elif level and level not in model.bounds:
                notices.remark(
                    "assumed_normal",
                    f"the quantiles of {model.name} are taken from a normal distribution",
                )


class SuppliedBlock:
    def __init__(
        self,
        matched: MatchedForecasts,
        block: Part,
        series: slice,
        terms: Sequence[Terms],
        notices: Notices,
    ) -> None:
        self._found = found = matched.of(series, block, notices)
        bounds, origin, step = found.bounds, found.cutoff, found.lead
        marks = np.empty(block.length.max() + 4, np.int64)
        listing, axes = given.Listing(series=len(block), bounds=bounds, marks=marks), []
        for values in (origin, step):
            distinct, count = np.empty(len(values), np.int64), np.empty(len(block), np.int64)
            given.list_distinct(listing, given.Axis(values=values, distinct=distinct, count=count))
            axes.append((distinct[ranges(bounds[:-1], count)], np.cumsum(count) - count, count))
        (listed, first, count), (steps, first_step, horizon) = axes
        self.origins = Origins(
            first, count, 0, listed, steps, first_step, np.maximum(horizon, 1),
            in_sample=matched.layout.in_sample,
        )  # fmt: skip
        owner = found.owner
        self.models = []
        for number, model in enumerate(matched.layout.models):
            layers = [given.Column(values=values) for values in self._layers(model, terms)]
            rows = given.Rows(
                bounds=bounds, origin=origin, step=step, layers=layers,
                owner=owner, model=-1 if owner is None else number,
            )  # fmt: skip
            self.models.append(Supplied(given.given.address, rows, len(layers)))

    def _layers(self, model: Given, terms: Sequence[Terms]) -> list[np.ndarray]:
        """The forecast, its variance, and two bounds for each group of terms that uses any."""
        mean = self._found.column(model.column)
        if not any(group.probabilistic for group in terms):
            return [mean]

        def bounds(level: float) -> list[np.ndarray]:
            return [self._found.column(name) for name in model.bounds[level]]

        nothing = deviation = np.full(len(mean), np.nan)
        if model.bounds:
            low, high = bounds(max(model.bounds))
            deviation = (high - low) / (2 * z_of(max(model.bounds)))
        layers = [mean, deviation**2]
        for group in terms:
            if (level := bound_level(group)) in model.bounds:
                layers += bounds(level)
            elif level:
                reach = nothing if group.kernel == "interval" else z_of(level) * deviation
                layers += [mean - reach, mean + reach]
        return layers

    def check_repeats(self) -> None:
        for model in self.models:
            if model.context.memory.repeats:
                raise self._found.repeat_error(model.context.memory.first_repeat)
