"""Checks that several verbs share."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any, cast

from fastcv.api.benchmarks import Benchmarks
from fastcv.errors import FastcvError
from fastcv.metrics.scale import Scale
from fastcv.models import DEFAULT, REGISTRY, Model, Models
from fastcv.models.empirical.model import Empirical
from fastcv.models.spelling import parse_model
from fastcv.notices import Notices
from fastcv.schemes import CV, Future, Scheme


def check_models(models: Models) -> tuple[Model, ...]:
    if models is None:
        return DEFAULT
    several = isinstance(models, Iterable) and not isinstance(models, str)
    listed: list[Any] = list(cast(Iterable, models)) if several else [models]
    checked = [_spelt(model) if isinstance(model, str) else model for model in listed]
    wrong = [model for model in checked if not isinstance(model, Model)]
    if wrong or not checked:
        valid = ", ".join(f"{kind.__name__}(...)" for kind in REGISTRY.values())
        raise FastcvError(f"models must list one or more of {valid}, not {wrong or listed}.")
    name, count = Counter(model.name for model in checked).most_common(1)[0]
    if count > 1:
        raise FastcvError(f"{count} models are named {name!r}. Give each its own with name=.")
    return tuple(checked)


def _spelt(text: str) -> Model:
    return Benchmarks() if text.strip().lower() == "benchmarks" else parse_model(text)


def check_scheme(scheme: Scheme, models: Sequence[Model]) -> Scheme:
    if not isinstance(scheme, Scheme) or type(scheme) is Scheme:
        raise FastcvError(
            f"scheme must be CV(), Holdout(h), InSample() or Future(h), not {scheme!r}."
        )
    window = scheme.window if isinstance(scheme, CV) else None
    for model in models:
        if window is not None and window < model.shortest_window:
            raise FastcvError(
                f"window={window} is too short for {model.name}: "
                f"it must be {model.shortest_window} or more."
            )
    return scheme


def check_scored_scheme(scheme: Scheme, models: Sequence[Model]) -> Scheme:
    if isinstance(scheme, Future):
        raise FastcvError(
            "Future has no actuals to score. Use CV, Holdout or InSample, or predict."
        )
    return check_scheme(scheme, models)


def check_what_is_judged(forecasts: Any, scheme: Scheme | None, **of_forecasts: Any) -> None:
    """A table of forecasts, or else a scheme. `of_forecasts` are None unless they were given."""
    if forecasts is not None and scheme is not None:
        raise FastcvError("The forecasts' own rows say what is scored. Leave out scheme.")
    if forecasts is None and any(value is not None for value in of_forecasts.values()):
        names = " and ".join(name for name, value in of_forecasts.items() if value is not None)
        raise FastcvError(
            f"{names} can only describe forecasts. Without any, use scheme=CV(h=...).",
            options=("h",),
        )


def check_scale(scale: Scale) -> Scale:
    if not isinstance(scale, Scale):
        raise FastcvError(f'scale must be like Scale(lag=1, per="series"), not {scale!r}.')
    return scale


def note_no_intervals(scheme: Scheme, models: Sequence[Model], notices: Notices) -> None:
    if (
        isinstance(scheme, CV)
        and scheme.total
        and not all(isinstance(m, Empirical) for m in models)
    ):
        notices.remark("no_interval", "totals have no interval formula, so what needs one is null")
    for model in models:
        if not model.has_intervals:
            text = f"{model.name} has no interval formula, so what needs one is null"
            notices.remark("no_interval", text)


def check_columns(*names: str) -> None:
    """Refuse a result in which two columns would have one name."""
    name, count = Counter(names).most_common(1)[0]
    if count > 1:
        raise FastcvError(
            f"The result would have two columns named {name!r}. Rename that column of the data, "
            "or give the model another name with name=."
        )
