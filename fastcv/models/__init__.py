"""The models: frozen values that say what is wanted. One registry lists them all."""

import ast
import contextlib
from collections.abc import Sequence
from dataclasses import fields
from typing import Any, TypeAlias

from fastcv.errors import FastcvError
from fastcv.models.arima import ARIMA
from fastcv.models.base import Model
from fastcv.models.benchmarks import Drift, Mean, Naive, Trend
from fastcv.models.ets import ETS
from fastcv.models.smoothing import SES, TSB, Croston, Zero

__all__ = ["ARIMA", "ETS", "SES", "TSB", "Croston", "Drift", "Mean", "Naive", "Trend", "Zero"]

Models: TypeAlias = Sequence[Model | str] | Model | str | None

REGISTRY: dict[str, type[Model]] = {name.lower(): globals()[name] for name in __all__}
DEFAULT = (Mean(), Naive(), Drift(), Trend())


def parse_model(text: str) -> Model:
    """A model from its spelling on the command line: `naive`, `tsb:alpha_d=0.2,alpha_p=0.1`."""
    family, _, listed = text.partition(":")
    kind = REGISTRY.get(family.strip().lower())
    if kind is None:
        raise FastcvError(f"Unknown model {family!r}. Choose from {', '.join(REGISTRY)}.")
    arguments: dict[str, Any] = {}
    for piece in filter(None, listed.replace(":", ",").split(",")):
        if "=" not in piece and arguments:  # the next number of an order
            arguments[next(reversed(arguments))] += f",{piece}"
        else:
            name, _, value = piece.partition("=")
            arguments[name.strip().replace("-", "_")] = value.strip()
    for name, value in arguments.items():
        with contextlib.suppress(ValueError, SyntaxError):  # then it is text
            arguments[name] = value if name == "name" else ast.literal_eval(value.capitalize())
    try:
        return kind(**arguments)
    except TypeError:
        valid = ", ".join(f"{field.name}=" for field in fields(kind)[::-1])
        raise FastcvError(f"Cannot read the model {text!r}. Its arguments are {valid}.") from None
