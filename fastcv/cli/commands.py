"""From parsed options to a call of the verb of the same name."""

import contextlib
import math
import sys
from argparse import Namespace
from typing import Any

import polars as pl

import fastcv
from fastcv.cli.display import as_table
from fastcv.engine.warmup import compiling_ahead, warm_up
from fastcv.errors import FastcvError
from fastcv.io import outputs
from fastcv.metrics import Scale, measure
from fastcv.panel.panel import files_of
from fastcv.schemes import CV, Future, Holdout, InSample, Scheme
from fastcv.verbs.arguments import check_models
from fastcv.verbs.evaluating import WEIGHT

_PANEL = ("id", "time", "value", "wide", "freq", "gaps", "duplicates")
_FORMAT = ("date_format", "decimal", "encoding", "sheet")
_RUNNING = ("threads", "memory", "progress")
_VERB = ("models", "metric", "metrics", "by", "alpha", "criteria", "winners", "title", "cutoff")
_CV = ("h", "init", "step", "last", "cutoffs", "window", "gap", "total")


def run(args: Namespace) -> str | None:
    """Do the command. Return why a check failed, if one did."""
    if args.command == "warmup":
        count, folder = warm_up(estimated=not args.quick)
        print(f"{count} kernels are ready in {folder}", file=sys.stderr)
        return None
    scores = args.command not in ("predict", "coefficients", "describe")
    with compiling_ahead() if scores else contextlib.nullcontext():
        return _run_verb(args)


def _run_verb(args: Namespace) -> str | None:
    if args.command == "demo":
        _show(fastcv.evaluate(fastcv.demo_panel(args.series)), None)
        return None
    if args.progress is None:
        args.progress = sys.stderr.isatty()
    arguments = _arguments(args)
    if args.command == "report":
        if not args.output:
            raise FastcvError("report needs a file to write: add -o report.html.")
        outputs.check_target(args.output, (".html", ".htm"))
    elif args.output:
        outputs.check_target(args.output)
    source = args.data[0] if len(args.data) == 1 else args.data
    panel = fastcv.Panel(source, **_given(args, *_PANEL, *_FORMAT, *_RUNNING))
    verb, gated = getattr(fastcv, args.command), getattr(args, "fail_under", None) is not None
    if not gated and (args.output or not sys.stdout.isatty()):
        verb(panel, **arguments, output=args.output or sys.stdout.buffer)
        sys.stdout.flush()
        return None
    if not gated:
        _show(verb(panel, **arguments), None)
        return None
    if args.output:
        outputs.check_not_input(args.output, [*panel.files, *files_of(arguments["forecasts"])])
    verdicts = verb(panel, **arguments, weights=True)
    _show(verdicts.drop(WEIGHT), args.output)
    return _shortfall(verdicts, args)


def _given(args: Namespace, *names: str) -> dict[str, Any]:
    return {name: getattr(args, name) for name in names if getattr(args, name, None) is not None}


def _arguments(args: Namespace) -> dict[str, Any]:
    """The verb's arguments, checked as far as they can be before the data is read."""
    arguments = _given(args, *_VERB, *_RUNNING, "forecasts")
    if "models" in arguments:
        arguments["models"] = check_models(args.models)
    for name in arguments.get("metrics", ()):
        measure(name)
    if "by" in arguments:
        arguments["by"] = [key for key in args.by if key != "panel" or key in (args.id or ())]
    if "scale_lag" in args:
        arguments["scale"] = Scale(args.scale_lag, args.scale_per)
    if getattr(args, "levels", None):
        try:
            arguments["levels"] = [float(level) for level in args.levels]
        except ValueError:
            raise FastcvError(f"--level takes numbers, like 80,95, not {args.levels}.") from None
    if math.isnan(getattr(args, "fail_under", None) or 0):
        raise FastcvError("--fail-under takes a number, like 0.")
    if args.command in ("score", "compare") and "forecasts" not in arguments:
        if len(args.data) != 2:
            raise FastcvError(f"{args.command} needs your forecasts: add --forecasts FILE.")
        arguments["forecasts"] = args.data.pop()
    if "forecasts" in arguments:
        arguments["h"], args.h = args.h, None
    if scheme := _scheme(args):
        arguments["scheme"] = scheme
    elif args.command == "predict":
        raise FastcvError("predict needs a scheme: --future H, --holdout H, --in-sample or --h H.")
    return arguments


def _scheme(args: Namespace) -> Scheme | None:
    cv, other = _given(args, *_CV), _given(args, "holdout", "future", "in_sample")
    if not other:
        return CV(**cv) if cv else None
    ((name, h),) = other.items()
    if cv:
        raise FastcvError(
            f"--{min(cv)} is for cross-validation, so not with --{name.replace('_', '-')}."
        )
    return InSample() if name == "in_sample" else Holdout(h) if name == "holdout" else Future(h)


def _show(result: pl.DataFrame, output: str | None) -> None:
    if output or not sys.stdout.isatty():
        outputs.write([result], output or sys.stdout.buffer)
    else:
        print(as_table(result))
    sys.stdout.flush()


def _shortfall(verdicts: pl.DataFrame, args: Namespace) -> str | None:
    from fastcv.verbs.comparing import overall_skill

    reasons = [
        f"{name} has no row that could be compared"
        if skill is None
        else f"{name} has skill {skill:.4f}, which is under {args.fail_under:g}"
        for name, skill in overall_skill(verdicts, measure(args.metric or "mae")).items()
        if skill is None or skill < args.fail_under
    ]
    return f"failed: {'; '.join(reasons)}." if reasons else None
