"""`report`: from the data to the page."""

from __future__ import annotations

from collections.abc import Sequence
from importlib import resources
from typing import Any

from fastcv import __version__
from fastcv.errors import FastcvError, require
from fastcv.forecasts import Forecasts
from fastcv.io import outputs
from fastcv.metrics import Scale, loss_measure
from fastcv.models import Models
from fastcv.panel.panel import Panel, files_of
from fastcv.plot.notices import gathered
from fastcv.plot.styled import HTML_ENDINGS
from fastcv.reporting import details, standings, wording
from fastcv.reporting.findings import Findings, Question, find
from fastcv.reporting.markup import Html, bullets, joined, note, section, tag
from fastcv.runtime import Runtime
from fastcv.schemes import CV, Scheme
from fastcv.verbs import arguments
from fastcv.verbs.execution import Options


def report(
    data: Any,
    forecasts: Any = None,
    *,
    output: outputs.PathLike | None = None,
    scheme: Scheme | None = None,
    models: Models = None,
    metric: str = "mae",
    alpha: float = 0.05,
    scale: Scale = Scale(),
    by: str | Sequence[str] | None = None,
    cutoff: Any = None,
    h: int | None = None,
    title: str | None = None,
    threads: int | None = None,
    memory: int | str | None = None,
    progress: bool = False,
) -> str:
    """One self-contained HTML page, which is also written to `output` if that is given.

    With `forecasts`, as in `compare`, it says whether they beat the benchmarks, and where not.
    Without, it says which of `models` is best under `scheme`. `by` adds a leaderboard for each
    value of an id column.
    """
    require("matplotlib", "plot")
    if forecasts is not None and scheme is not None:
        raise FastcvError("The forecasts' own rows say what is scored. Leave out scheme.")
    if forecasts is None and (cutoff is not None or h is not None):
        raise FastcvError("cutoff and h describe forecasts. Without any, use scheme=CV(h=...).")
    if isinstance(forecasts, str) and forecasts == "-":
        raise FastcvError("A report reads the forecasts several times. Give a file, not a pipe.")
    if output is not None:
        outputs.check_target(output, HTML_ENDINGS)
        outputs.check_not_input(output, [*files_of(data), *files_of(forecasts)])
    checked, measure = arguments.check_models(models), loss_measure(metric)
    source = None if forecasts is None else Forecasts(forecasts, cutoff, h)
    options = Options(threads=threads, memory=memory, progress=progress)
    with gathered() as notices:
        panel = Panel.of(data, Runtime(threads, progress, memory))
        if panel.distributed is not None:
            raise FastcvError("A report is made on one machine. Save the data to files first.")
        scheme = None if source else scheme or CV()
        findings = find(
            Question(panel, source, scheme, checked, measure, alpha, scale, by, options)
        )
    for line in panel.notices:
        notices.remark("data", line)
    page = _page(findings, list(map(str, notices)), title or "Forecast report")
    notices.warn()  # first, so that no file is left where warnings are errors
    if output is not None:
        with outputs.replacing(output) as file:
            file.write(page.encode())
    return page


def _page(findings: Findings, notices: Sequence[str], title: str) -> str:
    headline, backing = wording.answer(findings)
    style = resources.files(__package__).joinpath("style.css").read_text("utf-8")
    head = [
        tag("meta", charset="utf-8"),
        tag("meta", name="viewport", content="width=device-width, initial-scale=1"),
        tag("title", title),
        tag("style", Html(style)),
    ]
    adjusted = bullets(notices) if notices else note("Nothing was adjusted or left out.")
    body = [
        tag(
            "header",
            tag("p", title, css="title"),
            tag("h1", headline),
            tag("p", backing, css="backing"),
            note(wording.scope(findings)),
        ),
        standings.verdicts(findings),
        standings.leaderboard(findings),
        details.patterns(findings),
        standings.groups(findings),
        details.losses(findings),
        section("What was adjusted in the data", adjusted),
        section("How this was measured", bullets(wording.method(findings))),
        tag("footer", note(f"Made with fastcv {__version__}")),
    ]
    document = tag("html", tag("head", *head), tag("body", tag("main", joined(body))), lang="en")
    return f"<!DOCTYPE html>\n{document}\n"
