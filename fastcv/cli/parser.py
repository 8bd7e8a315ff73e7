"""The commands, and which options each takes."""

from collections.abc import Callable

from fastcv import __version__
from fastcv.cli import options
from fastcv.cli.forecast_options import add_forecasts, add_lead
from fastcv.cli.panel_options import add_data
from fastcv.cli.parsing import Parser

_EXIT_CODES = """exit codes: 0 done; 1 --fail-under or --strict failed; 2 bad input or usage;
3 out of disk or memory; 130 interrupted; 141 closed pipe; 143 terminated."""

# What each verb does, and its options beside those for the data and for running.
_VERBS: dict[str, tuple[str, list[Callable[[Parser], None]]]] = {
    "evaluate": (
        "score the benchmarks",
        [
            options.add_models,
            options.add_metrics,
            options.add_intervals,
            options.add_by,
            options.add_dates,
            options.add_scale,
            options.add_scheme,
        ],
    ),
    "predict": (
        "write the benchmarks' forecasts",
        [
            options.add_models,
            options.add_levels_and_winners,
            options.add_intervals,
            options.add_dates,
            options.add_scheme,
        ],
    ),
    "coefficients": ("list the benchmarks' estimated coefficients", [options.add_models]),
    "describe": (
        "give AIC, BIC, R2 and a Ljung-Box test",
        [options.add_models, options.add_criteria],
    ),
    "profile": (
        "describe each series: its size, its pattern of demand, its class",
        [options.add_dates],
    ),
    "score": (
        "score your forecasts",
        [
            add_forecasts,
            add_lead,
            options.add_rows,
            options.add_metrics,
            options.add_by,
            options.add_dates,
            options.add_scale,
        ],
    ),
    "select": (
        "name each series' best model",
        [
            options.add_models,
            options.add_deciding_metric,
            options.add_intervals,
            options.add_dates,
            options.add_scale,
            options.add_scheme,
        ],
    ),
    "compare": (
        "test your forecasts against the best benchmark",
        [
            add_forecasts,
            add_lead,
            options.add_models,
            options.add_baseline,
            options.add_deciding_metric,
            options.add_intervals,
            options.add_by,
            options.add_dates,
            options.add_alpha,
            options.add_gate,
            options.add_scale,
        ],
    ),
    "leaderboard": (
        "rank the models over the panel",
        [
            add_forecasts,
            options.add_rows,
            options.add_models,
            options.add_baseline,
            options.add_deciding_metric,
            options.add_shown_metrics,
            options.add_by,
            options.add_dates,
            options.add_scale,
            options.add_scheme,
        ],
    ),
    "report": (
        "write one page of HTML with the verdict",
        [
            add_forecasts,
            options.add_models,
            options.add_baseline,
            options.add_focus,
            options.add_deciding_metric,
            options.add_alpha,
            options.add_segments,
            options.add_dates,
            options.add_title,
            options.add_scale,
            options.add_scheme,
        ],
    ),
}


def make_parser() -> Parser:
    parser = Parser(
        prog="fastcv",
        description="How well benchmark forecasts do, and whether yours beat them.",
        epilog=_EXIT_CODES,
    )
    parser.add_argument("--version", action="version", version=f"fastcv {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, text: str) -> Parser:
        description = f"{text[0].upper()}{text[1:]}. Defaults are in brackets."
        return commands.add_parser(name, help=text, description=description)

    for name, (text, groups) in _VERBS.items():
        verb = command(name, text)
        for add_options in (*groups, options.add_sum_by, add_data, options.add_running):
            add_options(verb)
    command("demo", "evaluate a made-up panel").add_argument(
        "--series", type=int, default=6, metavar="N", help="how many (6)"
    )
    command("warmup", "compile every kernel into the cache").add_argument(
        "--quick", action="store_true", help="leave out ETS and ARIMA"
    )
    return parser
