"""Models as they are written on the command line."""

import ast
import contextlib
import re
from dataclasses import fields
from typing import Any

from fastcv.errors import FastcvError
from fastcv.models import REGISTRY
from fastcv.models.base import HELD, Model

_HOLDER = re.compile(r"([^:(]*)\((.*)\)\s*(?::(.*))?")


def parse_model(text: str) -> Model:
    """A model from text such as `tsb:alpha_d=0.2,alpha_p=0.1` or `adjusted(ses):period=12`."""
    (family, _, listed), inside = text.partition(":"), ""
    if holder := _HOLDER.fullmatch(text):
        family, inside, listed = holder.groups("")
    elif "(" in family:
        raise FastcvError(f"Cannot read the brackets of {text!r}. Write it like 'best(naive,ses)'.")
    kind = REGISTRY.get(family.strip().lower())
    if kind is None:
        raise FastcvError(f"Unknown model {family!r}. Choose from {', '.join(REGISTRY)}.")
    names = [field.name for field in fields(kind) if field.init]
    holds = any(name in HELD for name in names)
    with contextlib.suppress(TypeError):
        if holds or not inside:
            return kind(*map(parse_model, _held_spellings(inside)), **_arguments(listed))
    valid = ", ".join(f"{name}=" for name in names[::-1] if name not in HELD)
    form = f"{family}(naive):" if holds else f"{family}:"
    raise FastcvError(f"Cannot read the model {text!r}. Its arguments are {valid}, after {form!r}.")


def _held_spellings(inside: str) -> list[str]:
    """A comma outside brackets starts the next model, unless an argument or a number follows."""
    found: list[str] = []
    for piece in filter(str.strip, inside.split(",")):
        still_open = found and found[-1].count("(") > found[-1].count(")")
        if still_open or (found and re.match(r"\s*(\d|[\w-]+\s*=)", piece)):
            found[-1] += f",{piece}"
        else:
            found.append(piece.strip())
    return found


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
