"""Models as they are written on the command line."""

import ast
import contextlib
from dataclasses import fields
from typing import Any

from fastcv.errors import FastcvError
from fastcv.models import REGISTRY, Model


def parse_model(text: str) -> Model:
    """A model from text such as `naive` or `tsb:alpha_d=0.2,alpha_p=0.1`."""
    family, _, listed = text.partition(":")
    kind = REGISTRY.get(family.strip().lower())
    if kind is None:
        raise FastcvError(f"Unknown model {family!r}. Choose from {', '.join(REGISTRY)}.")
    try:
        return kind(**_arguments(listed))
    except TypeError:
        valid = ", ".join(f"{field.name}=" for field in fields(kind)[::-1])
        raise FastcvError(f"Cannot read the model {text!r}. Its arguments are {valid}.") from None


def _arguments(listed: str) -> dict[str, Any]:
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
    return arguments
