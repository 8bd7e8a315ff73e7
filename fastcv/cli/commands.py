"""Doing a command: read the data, call the verb of the same name, and show its result."""

import contextlib
import sys
import warnings
from argparse import Namespace
from typing import Any

import polars as pl

import fastcv
from fastcv.backends import Options, open_backend
from fastcv.backends.opening import open_panel
from fastcv.cli import gate
from fastcv.cli.arguments import panel_arguments, verb_arguments
from fastcv.cli.terminal import as_table
from fastcv.engine.warmup import compiling_ahead, warm_up
from fastcv.errors import FastcvError
from fastcv.io import outputs
from fastcv.io.urls import refuse_unused
from fastcv.notices import FastcvWarning
from fastcv.panel.panel import Panel, files_of

_SCORE_NOTHING = ("predict", "coefficients", "describe", "profile")


def run(args: Namespace) -> str | None:
    """Do the command. Return why a check failed, if one did."""
    if args.command == "warmup":
        count, folder = warm_up(estimated=not args.quick)
        print(f"{count} kernels are ready in {folder}", file=sys.stderr)
        return None
    with contextlib.nullcontext() if args.command in _SCORE_NOTHING else compiling_ahead():
        if args.command == "demo":
            _show(fastcv.evaluate(fastcv.demo_panel(args.series)), None)
            return None
        return _run_verb(args)


def _run_verb(args: Namespace) -> str | None:
    # All that can be checked is checked before the data is read, which may take long.
    arguments = verb_arguments(args)
    _check_output(args)
    refuse_unused(args.storage_options, *vars(args).values())
    panel = open_panel(**panel_arguments(args))
    if getattr(args, "fail_under", None) is not None:
        return _compare_and_gate(panel, arguments, args)
    verb = getattr(fastcv, args.command)
    if args.output or not sys.stdout.isatty():  # the rows are written as they come
        verb(panel, **arguments, output=args.output or sys.stdout.buffer)
        sys.stdout.flush()
    else:
        _show(verb(panel, **arguments), None)
    return None


def _check_output(args: Namespace) -> None:
    if args.command == "report":
        if not args.output:
            raise FastcvError("report needs a file to write: add -o report.html.")
        outputs.check_target(args.output, (".html", ".htm"))
    elif args.output:
        outputs.check_target(args.output)


def _compare_and_gate(panel: Panel, arguments: dict[str, Any], args: Namespace) -> str | None:
    table = arguments["forecasts"]
    if args.output:
        outputs.check_not_input(args.output, [*panel.files, *files_of(table.source)])
    shared: Any = {name: arguments[name] for name in Options.__annotations__ if name in arguments}
    # Read once, as either may be a pipe.
    inputs = open_backend(panel, shared, forecasts=table, weigh_by=args.weigh_by)
    overall = verdicts = fastcv.compare(inputs, **arguments)
    _show(verdicts, args.output, inputs.storage_options)
    if arguments.get("by") != []:
        with warnings.catch_warnings(action="ignore", category=FastcvWarning):  # just given
            overall = fastcv.compare(inputs, **{**arguments, "by": []})
    return gate.failure(overall, args.fail_under, args.allow_missing)


def _show(result: pl.DataFrame, output: str | None, storage_options: Any = None) -> None:
    if output or not sys.stdout.isatty():
        outputs.write([result], output or sys.stdout.buffer, storage_options)
    else:
        print(as_table(result))
    sys.stdout.flush()
