"""The options that say how a table of forecasts is read."""

from argparse import Namespace
from typing import Any

from fastcv.cli.parsing import Parser


def add_forecasts(parser: Parser) -> None:
    parser.add_argument("--forecasts", metavar="FILE", help="your forecasts")
    parser.add_argument(
        "--cutoff", metavar="DATE", help="the last period that they saw, if no column says"
    )


def add_lead(parser: Parser) -> None:
    parser.add_argument(
        "--h",
        type=int,
        metavar="N",
        help="their lead: how many periods ahead they are, if no column says",
    )


def forecast_arguments(args: Namespace, path: str | None, h: int | None) -> dict[str, Any]:
    """For a verb. `path` is that of the user's forecasts, if there are any, and `h` their lead."""
    if path is None:
        return {} if getattr(args, "cutoff", None) is None else {"cutoff": args.cutoff}
    return {"forecasts": path, "cutoff": args.cutoff, "h": h}
