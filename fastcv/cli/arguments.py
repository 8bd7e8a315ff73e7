"""From parsed options to the arguments of `Panel` and of a verb."""

import math
import sys
from argparse import Namespace
from typing import Any

from fastcv.api.arguments import check_models
from fastcv.cli.forecast_options import forecast_arguments
from fastcv.cli.panel_options import reading_arguments
from fastcv.cli.parsing import given
from fastcv.errors import FastcvError
from fastcv.metrics import metric_named
from fastcv.metrics.scale import Scale
from fastcv.schemes import CV, Future, Holdout, InSample, Scheme

_AS_TYPED = (
    "metric", "metrics", "alpha", "criteria", "winners", "title", "baseline", "rows", "intervals",
    "focus", "weigh_by", "since", "until",
)  # fmt: skip
_CV = ("h", "init", "step", "last", "cutoffs", "window", "gap", "total")


def panel_arguments(args: Namespace) -> dict[str, Any]:
    files, _ = _inputs(args)
    source = files[0] if len(files) == 1 else files
    return {"source": source, **reading_arguments(args), **_resources(args)}


def verb_arguments(args: Namespace) -> dict[str, Any]:
    """All but the data and the output, checked as far as they can be without the data."""
    arguments = {**given(args, *_AS_TYPED), **_resources(args), **_what_is_forecast(args)}
    for name in arguments.get("metrics", ()):
        metric_named(name)
    if getattr(args, "models", None):
        arguments["models"] = check_models(args.models)
    for option, keys in given(args, "by", "sum_by").items():
        # "panel" stands for [], unless an id column has that name.
        arguments[option] = [key for key in keys if key != "panel" or key in (args.id or ())]
    if "scale_lag" in args:
        arguments["scale"] = Scale(args.scale_lag, args.scale_per, args.scale_start)
    if getattr(args, "levels", None):
        arguments["levels"] = _levels(args.levels)
    if math.isnan(getattr(args, "fail_under", None) or 0):
        raise FastcvError("--fail-under takes a number, like 0.")
    if getattr(args, "allow_missing", False) and args.fail_under is None:
        raise FastcvError("--allow-missing is for the gate. Add --fail-under SKILL.")
    return arguments


def _resources(args: Namespace) -> dict[str, Any]:
    return {"progress": sys.stderr.isatty(), **given(args, "threads", "memory", "progress")}


def _inputs(args: Namespace) -> tuple[list[str], str | None]:
    """The files of data, and that of the user's forecasts, which may be the second of two."""
    forecasts = getattr(args, "forecasts", None)
    if forecasts is not None or args.command not in ("score", "compare"):
        return args.data, forecasts
    if len(args.data) != 2:
        raise FastcvError(f"{args.command} needs your forecasts: add --forecasts FILE.")
    return args.data[:1], args.data[1]


def _what_is_forecast(args: Namespace) -> dict[str, Any]:
    """The user's forecasts, or a scheme. A verb refuses both at once."""
    _, forecasts = _inputs(args)
    cv = given(args, *_CV)
    lead = None if forecasts is None else cv.pop("h", None)  # --h is then theirs
    arguments = forecast_arguments(args, forecasts, lead)
    if scheme := _scheme(args, cv):
        arguments["scheme"] = scheme
    elif args.command == "predict":
        raise FastcvError("predict needs a scheme: --future H, --holdout H, --in-sample or --h H.")
    return arguments


def _scheme(args: Namespace, cv: dict[str, Any]) -> Scheme | None:
    other = given(args, "holdout", "future", "in_sample")  # the parser allows one at most
    if cv and other:
        raise FastcvError(
            f"--{min(cv)} is for cross-validation, so not with --{min(other).replace('_', '-')}."
        )
    if "holdout" in other:
        return Holdout(args.holdout)
    if "future" in other:
        return Future(args.future)
    if "in_sample" in other:
        return InSample()
    return CV(**cv) if cv else None


def _levels(texts: list[str]) -> list[float]:
    try:
        return [float(text) for text in texts]
    except ValueError:
        raise FastcvError(f"--level takes numbers, like 80,95, not {texts}.") from None
