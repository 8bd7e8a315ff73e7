"""Checks that several verbs share."""

from collections import Counter
from collections.abc import Iterable, Sequence

from fastcv.errors import FastcvError
from fastcv.metrics import Measure, Scale
from fastcv.models import DEFAULT, REGISTRY, Model, Models, parse_model
from fastcv.notices import Notices
from fastcv.schemes import CV, Future, Scheme


def check_models(models: Models) -> tuple[Model, ...]:
    if models is None:
        return DEFAULT
    listed = (
        list(models) if isinstance(models, Iterable) and not isinstance(models, str) else [models]
    )
    checked = [parse_model(model) if isinstance(model, str) else model for model in listed]
    wrong = [model for model in checked if not isinstance(model, Model)]
    if wrong or not checked:
        valid = ", ".join(f"{kind.__name__}(...)" for kind in REGISTRY.values())
        raise FastcvError(f"models must list one or more of {valid}, not {wrong or listed}.")
    check_distinct([model.name for model in checked])
    return tuple(checked)


def check_distinct(names: Sequence[str]) -> None:
    name, count = Counter(names).most_common(1)[0]
    if count > 1:
        raise FastcvError(f"{count} models are named {name!r}. Give each its own with name=.")


def check_scheme(scheme: Scheme, models: Sequence[Model], *, scored: bool = True) -> Scheme:
    if not isinstance(scheme, Scheme) or type(scheme) is Scheme:
        raise FastcvError(
            f"scheme must be CV(), Holdout(h), InSample() or Future(h), not {scheme!r}."
        )
    if scored and isinstance(scheme, Future):
        raise FastcvError(
            "Future has no actuals to score. Use CV, Holdout or InSample, or predict."
        )
    window = scheme.window if isinstance(scheme, CV) else None
    for model in models:
        if window is not None and window < model.fewest:
            raise FastcvError(
                f"window={window} is too short for {model.name}: it must be {model.fewest} or more."
            )
    return scheme


def check_scale(scale: Scale) -> Scale:
    if not isinstance(scale, Scale):
        raise FastcvError(f'scale must be like Scale(lag=1, per="series"), not {scale!r}.')
    return scale


def needs_intervals(measures: Sequence[Measure]) -> bool:
    return any(measure.terms.probabilistic for measure in measures)


def note_no_intervals(scheme: Scheme, models: Sequence[Model], notices: Notices) -> None:
    if isinstance(scheme, CV) and scheme.total:
        notices.remark("no_interval", "totals have no interval formula, so what needs one is null")
    for model in models:
        if not model.has_intervals:
            notices.remark(
                "no_interval", f"{model.name} has no interval formula, so what needs one is null"
            )


def check_by(by: str | Sequence[str], ids: Sequence[str], others: Sequence[str]) -> list[str]:
    """The id columns that `by` asks for, then its other keys in its own order."""
    keys = [by] if isinstance(by, str) else list(by or ())
    for key in keys:
        if key not in ("series", *others, *ids):
            valid = ", ".join(map(repr, ("series", *others, *ids)))
            raise FastcvError(f"by cannot be {key!r}. Choose any of {valid}, or [] for the panel.")
    every = "series" in keys and "series" not in ids
    return [*(n for n in ids if every or n in keys), *dict.fromkeys(k for k in keys if k in others)]


def check_names(theirs: Sequence[str], ours: Sequence[str]) -> None:
    """Refuse a result in which two columns would have one name."""
    name, count = Counter([*theirs, *ours]).most_common(1)[0]
    if count > 1:
        raise FastcvError(
            f"The result would have two columns named {name!r}. Rename that column of the data, "
            "or give the model another name with name=."
        )
