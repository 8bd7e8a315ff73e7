"""A block's share of a user's forecasts, as origins and as models that the kernels can run."""

from collections.abc import Sequence
from statistics import NormalDist

import numpy as np

from fastcv.columns.grouping import name_of, ranges
from fastcv.engine.origins import Origins
from fastcv.engine.workspace import Supplied
from fastcv.errors import FastcvError
from fastcv.forecasts.layout import MODEL, Given, Matched
from fastcv.kernels.models import given
from fastcv.metrics import Terms
from fastcv.notices import Notices
from fastcv.panel.block import Part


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
        self, matched: Matched, block: Part, series: slice, terms: Sequence[Terms], notices: Notices
    ) -> None:
        self._matched, self._block, self._rows = matched, block, matched.rows(series)
        bounds = matched.bounds[series.start : series.stop + 1] - matched.bounds[series.start]
        self._bounds = bounds
        origin, step = matched.positions(block, series, notices)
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
        owner = matched.column(MODEL, self._rows) if matched.layout.long else None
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
        mean = self._matched.column(model.column, self._rows)
        if not any(group.probabilistic for group in terms):
            return [mean]

        def bounds(level: float) -> list[np.ndarray]:
            return [self._matched.column(name, self._rows) for name in model.bounds[level]]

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
                row = model.context.memory.first_repeat
                series = int(np.searchsorted(self._bounds, row, side="right")) - 1
                times = self._matched.times[self._rows]
                raise FastcvError(
                    f"The forecasts repeat rows, first {times.name} {times[row]} of "
                    f"{name_of(self._block.keys, series)}. Keep one row a series, cutoff and "
                    "target (and model, if a column names it)."
                )
