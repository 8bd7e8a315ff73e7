"""The options that say how the data is read."""

from argparse import Namespace
from typing import Any

from fastcv.cli.parsing import Parser, given

_PANEL = ("id", "wide", "period", "gaps", "duplicates", "attributes")
_TIME = ("freq", "resample", "calendar", "timezone")
_FORMAT = ("date_format", "decimal", "encoding", "sheet")


def add_data(parser: Parser) -> None:
    parser.add_argument(
        "data",
        nargs="+",
        metavar="FILE",
        help="files, a glob, a folder, or - for CSV on standard input",
    )
    add = parser.add_argument_group("data").add_argument
    add(
        "--id",
        action="append",
        metavar="COLUMN",
        help="tells series apart; repeat for several (unique_id)",
    )
    add(
        "--time",
        action="append",
        metavar="COLUMN",
        help="the dates or times; repeat for a year and its quarter, month or week (ds)",
    )
    add(
        "--value",
        action="append",
        metavar="COLUMN",
        help="the values; repeat if each column is a series (y)",
    )
    add("--wide", action="store_true", help="a row for each series, a column for each period")
    add("--freq", help="such as 15m, 1d, 1bd, 1w, 1mo, W-SUN (inferred)")
    add("--resample", choices=("sum", "mean", "last"), help="gather finer rows into --freq")
    add("--calendar", metavar="FILE", help="lists the periods' stamps, future ones too")
    add("--timezone", metavar="ZONE", help="of local times, such as Europe/Paris")
    add("--period", type=int, metavar="N", help="the length of the season (by the calendar)")
    add("--gaps", choices=("missing", "zero", "ignore"), help="what an absent row means (missing)")
    add(
        "--duplicates",
        choices=("error", "sum", "mean", "last"),
        help="for two rows in a period (error)",
    )
    add(
        "--attributes",
        action="append",
        metavar="FILE",
        help="a table keyed by ids, or the name of a column of the data; repeat for several",
    )
    add("--date-format", metavar="FORMAT", help="such as %%d/%%m/%%Y")
    add("--decimal", metavar="MARK", help="the decimal mark, . or ,")
    add("--encoding", help="of a text file, such as cp1251")
    add("--sheet", help="the name of a workbook's sheet")
    add(
        "--storage-option",
        dest="storage_options",
        action="append",
        type=lambda text: text.partition("=")[::2],
        metavar="NAME=VALUE",
        help="for URLs, as in Polars; repeat for several",
    )


def reading_arguments(args: Namespace) -> dict[str, Any]:
    """For `Panel`."""
    storage_options = dict(args.storage_options) if args.storage_options else None
    columns = {
        option: names[0] if len(names) == 1 else names
        for option, names in given(args, "time", "value").items()
    }
    return {**columns, **given(args, *_PANEL, *_TIME, *_FORMAT), "storage_options": storage_options}
