"""The commands and their options, which use the words of the Python interface."""

import argparse
from collections.abc import Callable
from typing import NoReturn

from fastcv import __version__
from fastcv.metrics import NAMES
from fastcv.models import REGISTRY

Parser = argparse.ArgumentParser

_EXIT_CODES = """exit codes: 0 done; 1 --fail-under or --strict failed; 2 bad input or usage;
3 out of disk or memory; 130 interrupted; 141 closed pipe; 143 terminated."""


class _Parser(Parser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"fastcv: error: {message}. See '{self.prog} --help'.\n")


def _listed(text: str) -> list[str]:
    return [part.strip() for part in text.split(",") if part.strip()]


def _add_list(group: argparse._ActionsContainer, *flags: str, help: str) -> None:
    """An option that can be repeated, or take several values with commas."""
    name = flags[-1].lstrip("-")
    group.add_argument(*flags, dest=name, action="extend", type=_listed, metavar="X", help=help)


def _data(parser: Parser) -> None:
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
    add("--time", metavar="COLUMN", help="the stamps (ds)")
    add("--value", metavar="COLUMN", help="the values (y)")
    add("--wide", action="store_true", help="one row a series, one column a period")
    add("--freq", help="such as 15m, 1d, 1bd, 1w, 1mo (inferred)")
    add("--gaps", choices=("missing", "zero", "ignore"), help="what an absent row means (missing)")
    add(
        "--duplicates",
        choices=("error", "sum", "mean", "last"),
        help="for two rows in a period (error)",
    )
    add("--date-format", metavar="FORMAT", help="such as %%d/%%m/%%Y")
    add("--decimal", metavar="MARK", help="the decimal mark, . or ,")
    add("--encoding", help="of a text file")
    add("--sheet", help="of a workbook")
    add = parser.add_argument_group("running").add_argument
    add(
        "-o",
        "--output",
        metavar="FILE",
        help="the format goes by the ending; without it, a table or CSV is printed",
    )
    add("--threads", type=int, metavar="N", help="(all that the machine or container allows)")
    add(
        "--memory", metavar="SIZE", help="such as 1GB; larger data streams through a temporary file"
    )
    add("--strict", action="store_true", help="fail if anything is adjusted or left unscored")
    add("--progress", action=argparse.BooleanOptionalAction, help="(on a terminal)")


def _models(parser: Parser) -> None:
    parser.add_argument(
        "--model", "--models", dest="models", action="append", metavar="MODEL",
        help=f"{', '.join(REGISTRY)}; with arguments like naive:period=52; repeat for several",
    )  # fmt: skip


def _scheme(parser: Parser) -> None:
    group = parser.add_argument_group("scheme (cross-validation unless another is named)")
    for name, text in {
        "h": "periods ahead (1)",
        "init": "observed values in the first window (3)",
        "step": "periods between origins (1)",
        "last": "only the last N origins",
        "window": "train on the last N periods only",
        "gap": "periods between origin and first target (0)",
    }.items():
        group.add_argument(f"--{name}", type=int, metavar="N", help=text)
    _add_list(group, "--cutoffs", help="dates to use as origins")
    group.add_argument(
        "--total", action="store_const", const=True, help="forecast the sum over the horizon"
    )
    other = group.add_mutually_exclusive_group().add_argument
    other("--holdout", type=int, metavar="H", help="test on the last H periods")
    other("--future", type=int, metavar="H", help="forecast H periods beyond the data")
    other("--in-sample", action="store_const", const=True, help="fitted values")


def _scale(parser: Parser) -> None:
    parser.add_argument(
        "--scale-lag", type=int, default=1, metavar="N", help="for mase, rmsse and msis (1)"
    )
    parser.add_argument(
        "--scale-per", choices=("series", "window"), default="series", help="(series)"
    )


def _metrics(parser: Parser) -> None:
    _add_list(parser, "--metric", "--metrics", help=f"any of {', '.join(NAMES)}")


def _metric(parser: Parser) -> None:
    parser.add_argument("--metric", help="what decides (mae)")


def _by(parser: Parser) -> None:
    _add_list(parser, "--by", help="series, h, cutoff or an id column; panel pools everything")


def _forecasts(parser: Parser) -> None:
    parser.add_argument("--forecasts", metavar="FILE", help="your forecasts")
    parser.add_argument("--cutoff", metavar="DATE", help="when they were made, if no column says")


def _lead(parser: Parser) -> None:
    parser.add_argument(
        "--h", type=int, metavar="N", help="how far ahead they were made, if no column says"
    )


def _alpha(parser: Parser) -> None:
    parser.add_argument("--alpha", type=float, help="the false discovery rate (0.05)")


def _predict(parser: Parser) -> None:
    _add_list(parser, "--level", "--levels", help="intervals, in percent")
    parser.add_argument(
        "--winners", metavar="FILE", help="from select: use each series' own winner"
    )


def _describe(parser: Parser) -> None:
    parser.add_argument("--criteria", choices=("gaussian", "fable"), help="(gaussian)")


def _compare(parser: Parser) -> None:
    parser.add_argument(
        "--fail-under",
        type=float,
        metavar="SKILL",
        help="exit 1 if a model's skill over the panel is lower",
    )


def _leaderboard(parser: Parser) -> None:
    _add_list(parser, "--metrics", help="the measures to show")


def _report(parser: Parser) -> None:
    parser.add_argument("--title", help="of the page")


_COMMANDS: dict[str, tuple[str, list[Callable[[Parser], None]]]] = {
    "evaluate": ("score the benchmarks", [_models, _metrics, _by, _scale, _scheme]),
    "predict": ("write their forecasts", [_models, _predict, _scheme]),
    "coefficients": ("list what they estimate", [_models]),
    "describe": ("give AIC, BIC, R2 and a Ljung-Box test", [_models, _describe]),
    "score": ("score your forecasts", [_forecasts, _lead, _metrics, _by, _scale]),
    "select": ("name each series' best model", [_models, _metric, _scale, _scheme]),
    "compare": (
        "test your forecasts against the best benchmark",
        [_forecasts, _lead, _models, _metric, _alpha, _compare, _scale],
    ),
    "leaderboard": (
        "rank the models over the panel",
        [_forecasts, _models, _metric, _leaderboard, _by, _scale, _scheme],
    ),
    "report": (
        "write one page of HTML with the verdict",
        [_forecasts, _models, _metric, _alpha, _by, _report, _scale, _scheme],
    ),
}


def make_parser() -> Parser:
    parser = _Parser(
        prog="fastcv", allow_abbrev=False, epilog=_EXIT_CODES,
        description="How well benchmark forecasts do, and whether yours beat them.",
    )  # fmt: skip
    parser.add_argument("--version", action="version", version=f"fastcv {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, text: str) -> Parser:
        return commands.add_parser(
            name, help=text, description=f"{text[0].upper()}{text[1:]}.", allow_abbrev=False
        )

    for name, (text, groups) in _COMMANDS.items():
        verb = command(name, text)
        for add_options in (*groups, _data):
            add_options(verb)
    command("demo", "evaluate a made-up panel").add_argument(
        "--series", type=int, default=6, metavar="N", help="how many (6)"
    )
    command("warmup", "compile every kernel into the cache").add_argument(
        "--quick", action="store_true", help="leave out ETS and ARIMA"
    )
    return parser
