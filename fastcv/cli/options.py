"""The options, in groups that commands share. They use the words of the Python interface."""

import argparse

from fastcv.cli.forecast_options import number_or_column
from fastcv.cli.parsing import Parser, add_list


def add_running(parser: Parser) -> None:
    add = parser.add_argument_group("running").add_argument
    add(
        "-o",
        "--output",
        metavar="FILE",
        help="the format goes by the ending; without it, a table or CSV is printed",
    )
    add(
        "--threads",
        type=int,
        metavar="N",
        help="how many (all that the machine or container allows)",
    )
    add(
        "--memory", metavar="SIZE", help="such as 1GB; larger data streams through a temporary file"
    )
    add("--strict", action="store_true", help="fail if anything is adjusted or left unscored")
    add("--progress", action=argparse.BooleanOptionalAction, help="show a bar (on a terminal)")


def add_models(parser: Parser) -> None:
    option = parser.add_argument(
        "--model", "--models", dest="models", action="append", metavar="MODEL"
    )
    parser.late_help[option] = _models_help


def _models_help() -> str:
    from fastcv.models import REGISTRY

    names = ", ".join(REGISTRY)
    return f"{names} or benchmarks; with arguments like naive:period=52; repeat for several"


def add_scheme(parser: Parser) -> None:
    group = parser.add_argument_group("scheme (cross-validation unless another is named)")
    text = "forecast leads 1 to N from each cutoff (1); with --forecasts, their lead or its column"
    group.add_argument("--h", type=number_or_column, metavar="N", help=text)
    for name, text in {
        "init": "the fewest observed values that a cutoff needs (3)",
        "step": "periods between cutoffs (1)",
        "last": "only the last N cutoffs",
        "window": "train on the last N periods only",
        "gap": "periods skipped between cutoff and first target (0)",
    }.items():
        group.add_argument(f"--{name}", type=int, metavar="N", help=text)
    add_list(group, "--cutoffs", help="dates to use as cutoffs")
    group.add_argument(
        "--total", action="store_const", const=True, help="forecast the sum over the horizon"
    )
    other = group.add_mutually_exclusive_group().add_argument
    other("--holdout", type=int, metavar="H", help="test on the last H periods")
    other("--future", type=int, metavar="H", help="forecast H periods beyond the data")
    other("--in-sample", action="store_const", const=True, help="fitted values")


def add_scale(parser: Parser) -> None:
    parser.add_argument(
        "--scale-lag",
        type=int,
        default=1,
        metavar="N",
        help="mase, rmsse and msis divide by the change over N periods (1)",
    )
    parser.add_argument(
        "--scale-per",
        choices=("series", "window"),
        default="series",
        help="one scale for each series, or for each cutoff's window (series)",
    )
    parser.add_argument(
        "--scale-start",
        choices=("first_value", "first_sale"),
        default="first_value",
        help="first_sale leaves out leading zeros, as M5 does (first_value)",
    )


def add_metrics(parser: Parser) -> None:
    parser.late_help[add_list(parser, "--metric", "--metrics")] = _metrics_help


def _metrics_help() -> str:
    from fastcv.metrics import NAMES

    return f"any of {', '.join(NAMES)}"


def add_deciding_metric(parser: Parser) -> None:
    parser.add_argument(
        "--metric", help="the metric that ranks the models (mae, or rmse for sparse demand)"
    )


def add_by(parser: Parser) -> None:
    text = "series, h, cutoff, time, ids or attributes; panel pools everything"
    add_list(parser, "--by", help=text)
    _add_weigh_by(parser)


def _add_weigh_by(parser: Parser) -> None:
    parser.add_argument(
        "--weigh-by",
        metavar="ATTRIBUTE",
        help="or volume; a pooled metric is then the weighted mean of the series' own",
    )


def add_dates(parser: Parser) -> None:
    parser.add_argument("--since", metavar="DATE", help="leave out earlier periods")
    parser.add_argument("--until", metavar="DATE", help="leave out later periods")


def add_sum_by(parser: Parser) -> None:
    text = "first add the series up by these ids or attributes; panel gives the total"
    add_list(parser, "--sum-by", help=text)


def add_baseline(parser: Parser) -> None:
    parser.add_argument(
        "--baseline",
        metavar="MODEL",
        help="measure skill against this one model, built in or yours (the best benchmark)",
    )


def add_rows(parser: Parser) -> None:
    parser.add_argument(
        "--rows",
        choices=("shared", "own"),
        help="score your models on the rows that all of them have, or each on its own (shared)",
    )


def add_segments(parser: Parser) -> None:
    text = "ids or attributes; panel for none (attributes with few values, or classes of demand)"
    add_list(parser, "--by", help=text)
    _add_weigh_by(parser)


def add_alpha(parser: Parser) -> None:
    parser.add_argument("--alpha", type=float, help="the false discovery rate (0.05)")


def add_levels_and_winners(parser: Parser) -> None:
    add_list(parser, "--level", "--levels", help="intervals, in percent")
    parser.add_argument(
        "--winners", metavar="FILE", help="from select: use each series' own winner"
    )


def add_intervals(parser: Parser) -> None:
    parser.add_argument(
        "--intervals",
        choices=("normal", "empirical"),
        help="from each model's formula (the default), or from its earlier errors",
    )


def add_criteria(parser: Parser) -> None:
    parser.add_argument(
        "--criteria",
        choices=("gaussian", "fable"),
        help="one scale for all models, or as in R's fable (gaussian)",
    )


def add_gate(parser: Parser) -> None:
    parser.add_argument(
        "--fail-under",
        type=float,
        metavar="SKILL",
        help="exit 1 if a model's skill over the panel is lower, or it lacks over 1%% of the rows",
    )
    parser.add_argument(
        "--allow-missing", action="store_true", help="let a model pass that lacks more rows"
    )


def add_shown_metrics(parser: Parser) -> None:
    add_list(parser, "--metrics", help="the metrics to show")


def add_focus(parser: Parser) -> None:
    parser.add_argument(
        "--focus", metavar="NAME", help="the model that the page is about (the one with most skill)"
    )


def add_title(parser: Parser) -> None:
    parser.add_argument("--title", help="the heading of the page")
