"""What to score."""

import functools
from dataclasses import dataclass, field, replace

from fastcv.engine.date_range import DateRange
from fastcv.engine.weighing import Weighing, weighed
from fastcv.metrics import scale
from fastcv.metrics.base import Loss, Metric, Quantile, Sum
from fastcv.metrics.point import ABSOLUTE, N
from fastcv.models.base import Model
from fastcv.schemes import InSample, Scheme


@dataclass(frozen=True)
class Scoring:
    """With a table of forecasts, its rows take the place of `scheme`, and its models come first."""

    scheme: Scheme
    models: tuple[Model, ...]
    metrics: tuple[Metric, ...]
    scale: scale.Scale
    other_sums: tuple[Sum, ...] = ()
    by_lead: bool = False
    by_cutoff: bool = False
    by_target: bool = False  # the cells of both of those are then added up by their target
    keeps_cells: bool = False  # those by cutoff are all held, and not added up series by series
    pairs: int = 0  # of models that are set against each other, from sums held for each series
    own_rows: bool = False  # as is always so in sample
    dates: DateRange = field(default_factory=DateRange)  # of the targets that count
    weighing: Weighing | None = None
    reference: Model | None = None  # for OWA: scored after the others, and left out of results

    def weighed(self, attribute: str | None, *, over_cutoffs: bool) -> "Scoring":
        """With the weighted means of the series' metrics in their place. See `Weighing`."""
        weighing = Weighing(attribute, self.metrics, over_cutoffs)
        return replace(self, metrics=tuple(map(weighed, self.metrics)), weighing=weighing)

    @property
    def per_window(self) -> bool:
        return self.scale.per == "window" and not isinstance(self.scheme, InSample)

    @functools.cached_property
    def sums(self) -> tuple[Sum, ...]:
        asked = [*(one for metric in self.metrics for one in metric.sums), *self.other_sums]
        asked += self.weighing.sums if self.weighing else []
        sources = [one.unscaled for one in asked if one.unscaled and self.is_rescaled(one)]
        return tuple(sorted(dict.fromkeys([N, ABSOLUTE, *asked, *sources]), key=self.is_rescaled))

    def is_rescaled(self, one: Sum) -> bool:
        """Whether it is made from another, by a series' one scale. Such sums come last."""
        return one.unscaled is not None and not self.per_window

    @functools.cached_property
    def added_up(self) -> dict[Loss, list[Sum]]:
        """The sums that each loss fills. The others come from these, by a series' one scale."""
        found: dict[Loss, list[Sum]] = {}
        for one in self.sums:
            if not (self.is_rescaled(one) or one.loss.derived):
                found.setdefault(one.loss, []).append(one)
        return found

    @functools.cached_property
    def quantiles(self) -> tuple[Quantile, ...]:
        return tuple(sorted({wanted for loss in self.added_up for wanted in loss.quantiles}))

    @functools.cached_property
    def needs_spread(self) -> bool:
        return any(loss.needs_spread for loss in self.added_up)
