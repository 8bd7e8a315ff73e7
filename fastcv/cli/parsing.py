"""What every group of options is built with."""

import argparse
from collections.abc import Callable
from typing import Any, NoReturn


class Parser(argparse.ArgumentParser):
    """Errors take one line, and an option's help can wait until it is printed."""

    def __init__(self, **settings: Any) -> None:
        super().__init__(allow_abbrev=False, **settings)
        # The lists of models and metrics load numba, which `fastcv --help` must not wait for.
        self.late_help: dict[argparse.Action, Callable[[], str]] = {}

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
    name = flags[-1].lstrip("-")
    return group.add_argument(
        *flags, dest=name, action="extend", type=_listed, metavar="X", help=help
    )


def given(args: argparse.Namespace, *names: str) -> dict[str, Any]:
    """Those of the options that were typed."""
    return {name: getattr(args, name) for name in names if getattr(args, name, None) is not None}
