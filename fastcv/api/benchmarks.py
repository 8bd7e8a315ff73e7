"""`benchmarks`: the models that a forecast has to beat."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from fastcv.backends import Backend, open_backend
from fastcv.models import DEFAULT, SES, Croston, Drift, Mean, Model, Naive, Naive2, Theta, Trend
from fastcv.models.empirical.model import Empirical, with_intervals

_LONGEST_ADJUSTED = 400  # a season; Naive2 and Theta cost that much more for each value


def benchmarks(data: Any) -> list[Model]:
    """The default `models` of `compare`, `leaderboard` and `report`.

    They are Mean, Naive, Drift, Trend, SES, Croston's SBA and Theta; and, if the data has a season,
    the seasonal forms of the first four, and Naive2. Any verb takes them as `models="benchmarks"`.

    Args:
        data: A `Panel`, or anything that it reads with its defaults.

    Example:
        >>> import fastcv as fc
        >>> [model.name for model in fc.benchmarks(fc.demo_panel())][4:8]
        ['ses', 'croston_sba', 'mean_52', 'naive_52']
    """
    return benchmarks_for(open_backend(data).period())


def benchmarks_for(period: int) -> list[Model]:
    seasonal = [kind(period) for kind in (Mean, Naive, Drift, Trend)] if period > 1 else []
    # Without a season Naive2 is Naive.
    adjusted = [Naive2(period), Theta(period)] if 1 < period <= _LONGEST_ADJUSTED else [Theta()]
    return [*DEFAULT, SES(), Croston(sba=True), *seasonal, *adjusted]


@dataclass(frozen=True)
class Benchmarks(Model):
    """Holds their place in a list of models until the data has been read."""


def expanded(models: Sequence[Model], backend: Backend) -> tuple[Model, ...]:
    """The benchmarks in the place of `Benchmarks`, but for those that are listed by name."""
    taken = {model.name for model in models}
    found: list[Model] = []
    for model in models:
        plain = model.model if isinstance(model, Empirical) else model
        if isinstance(plain, Benchmarks):
            own = [one for one in benchmarks_for(backend.period()) if one.name not in taken]
            found += own if plain is model else with_intervals(own, "empirical")
        else:
            found.append(model)
    return tuple(found)
