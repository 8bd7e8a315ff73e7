"""What every group of options is built with."""

import argparse
from collections.abc import Callable
from typing import Any, NoReturn


class _Once(argparse.Action):
    """Stores an option's value. argparse's own way would silently drop all but the last."""

    def __call__(
        self, parser: Any, namespace: argparse.Namespace, value: Any, flag: str | None = None
    ) -> None:
        if self in parser.typed:
            parser.error(f"{flag} is given twice, but takes one value")
        parser.typed.add(self)
        setattr(namespace, self.dest, value)


class Parser(argparse.ArgumentParser):
    """Errors take one line, and an option's help can wait until it is printed."""

    def __init__(self, **settings: Any) -> None:
        super().__init__(allow_abbrev=False, **settings)
        self.typed: set[argparse.Action] = set()
        for name in (None, "store"):
            self.register("action", name, _Once)
        # The lists of models and metrics load numba, which `fastcv --help` must not wait for.
        self.late_help: dict[argparse.Action, Callable[[], str]] = {}

    def parse_known_args(self, *args: Any, **named: Any) -> Any:
        self.typed.clear()
        return super().parse_known_args(*args, **named)

    def format_help(self) -> str:
        for option, text in self.late_help.items():
            option.help = text()
        return super().format_help()

    def error(self, message: str) -> NoReturn:
        self.exit(2, f"fastcv: error: {message}. See '{self.prog} --help'.\n")


def _listed(text: str) -> list[str]:
    return [part.strip() for part in text.split(",") if part.strip()]


def add_list(group: argparse._ActionsContainer, *flags: str, help: str = "") -> argparse.Action:
    """An option that can be repeated, or take several values with commas."""
    name = flags[-1].lstrip("-").replace("-", "_")
    return group.add_argument(
        *flags, dest=name, action="extend", type=_listed, metavar="X", help=help
    )


def given(args: argparse.Namespace, *names: str) -> dict[str, Any]:
    """Those of the options that were typed."""
    return {name: getattr(args, name) for name in names if getattr(args, name, None) is not None}
