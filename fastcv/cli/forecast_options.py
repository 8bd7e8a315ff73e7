"""The options that say how a table of forecasts is read."""

from argparse import Namespace
from typing import Any

from fastcv.cli.parsing import Parser, add_list, given
from fastcv.errors import FastcvError

_PLAIN = ("first", "fold", "made_at", "columns", "name", "level", "quantiles")
# The command has these for its data too.
_PREFIXED = ("id", "time", "model", "value", "duplicates", "sheet", "encoding", "decimal")


def add_forecasts(parser: Parser) -> None:
    group = parser.add_argument_group("forecasts")
    add = group.add_argument
    add("--forecasts", metavar="FILE", help="your forecasts")
    add(
        "--forecast-id",
        action="append",
        metavar="COLUMN",
        help="their name for an id; repeat for several (the data's)",
    )
    add("--forecast-time", metavar="COLUMN", help="the dates that they are for (the data's)")
    add("--cutoff", metavar="X", help="the last period that they saw: a column, or one date")
    add("--first", metavar="COLUMN", help="or the first period that they had not seen")
    add("--fold", metavar="COLUMN", help="or their fold, which starts after the cutoff")
    add("--made-at", metavar="COLUMN", help="or when they were made")
    add_list(group, "--columns", help="the columns that are models (all that can be)")
    add("--forecast-model", metavar="COLUMN", help="in a long table, the names of the models")
    add("--forecast-value", metavar="COLUMN", help="in a long table, the forecasts")
    add("--name", help="what to call a lone model")
    add("--level", type=float, metavar="PERCENT", help="the width of bounds that do not state it")
    add_list(group, "--quantiles", help="the probabilities of a column of lists")
    add(
        "--forecast-duplicates",
        choices=("error", "sum", "mean", "last"),
        help="for rows that disagree (error)",
    )
    add("--forecast-sheet", metavar="SHEET", help="of their workbook")
    add("--forecast-encoding", metavar="ENCODING", help="of their text file (the data's)")
    add("--forecast-decimal", metavar="MARK", help="their decimal mark (the data's)")


def number_or_column(text: str) -> int | str:
    return int(text) if text.removeprefix("-").isdecimal() else text


def add_lead(parser: Parser) -> None:
    parser.add_argument(
        "--h",
        type=number_or_column,
        metavar="X",
        help="their lead, or how many periods ahead they are: a column, or one number",
    )


def forecast_arguments(args: Namespace, path: str | None, h: int | str | None) -> dict[str, Any]:
    """For a verb. `path` is that of the user's forecasts, if there are any, and `h` their lead."""
    from fastcv.forecasts import Forecasts

    if "forecasts" not in args:
        return {}
    typed = given(args, "cutoff", *_PLAIN, *(f"forecast_{name}" for name in _PREFIXED))
    if path is None:
        if typed:
            flag = "--" + min(typed).replace("_", "-")
            raise FastcvError(f"{flag} describes your forecasts. Add --forecasts FILE.")
        return {}
    if "quantiles" in typed:
        typed["quantiles"] = _probabilities(typed["quantiles"])
    stated = {name.removeprefix("forecast_"): value for name, value in typed.items()}
    return {"forecasts": Forecasts(path, h=h, **stated)}


def _probabilities(texts: list[str]) -> list[float]:
    try:
        return [float(text) for text in texts]
    except ValueError:
        raise FastcvError(f"--quantiles takes numbers, like 0.1,0.5,0.9, not {texts}.") from None
