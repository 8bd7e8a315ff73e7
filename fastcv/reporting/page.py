"""`report`: from the data to the page."""

from collections.abc import Sequence
from typing import Any

from fastcv.api.arguments import check_models
from fastcv.backends import Options
from fastcv.backends.opening import open_panel
from fastcv.errors import FastcvError, require
from fastcv.forecasts import Forecasts
from fastcv.io import outputs
from fastcv.io.storage_options import StorageOptions
from fastcv.io.urls import refuse_unused
from fastcv.metrics import loss_named
from fastcv.metrics.scale import Scale
from fastcv.models import Models
from fastcv.panel.panel import files_of
from fastcv.plot.notices import gathered
from fastcv.plot.styled_table import HTML_ENDINGS
from fastcv.reporting.findings import find
from fastcv.reporting.question import Question
from fastcv.reporting.rendering import render
from fastcv.schemes import CV, Scheme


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
    storage_options: StorageOptions | None = None,
) -> str:
    """Make one self-contained HTML page on how forecasts stand against the benchmarks.

    Args:
        data: A `Panel`, or anything that it reads with its defaults; not a Spark or Dask frame.
        forecasts: Your forecasts, as for `compare`, in a frame or a file. The page then says
            whether they beat the benchmarks, and where not. Without, it names the best benchmark.
        output: An .html file to write the page to.
        scheme: Without `forecasts`, how the benchmarks are tried. By default `CV()`.
        models: The benchmarks. By default Mean, Naive, Drift and Trend.
        metric: What models are judged by: any metric on which lower is better.
        alpha: The share of verdicts that may be due to chance.
        scale: What MASE and its kin divide by.
        by: One or more id columns. The page gains the best model of each of their groups.
        cutoff, h: When your forecasts were made, or their lead, if no column says.
        title: The page's heading. By default "Forecast report".
        threads, memory, progress, storage_options: As for every verb.

    Returns:
        The page.

    Example:
        >>> import fastcv as fc
        >>> sales = fc.demo_panel()
        >>> mine = fc.predict(sales, fc.CV(), models=fc.SES(name="mine"))
        >>> page = fc.report(sales, mine, output="report.html")
        >>> "beats the best benchmark in 4 of 6 series" in page
        True
    """
    require("matplotlib", "plot")
    _check_what_is_judged(forecasts, scheme, cutoff, h)
    if output is not None:
        outputs.check_target(output, HTML_ENDINGS)
        outputs.check_not_input(output, [*files_of(data), *files_of(forecasts)])
    benchmarks, metric = check_models(models), loss_named(metric).name
    with gathered() as notices:
        refuse_unused(storage_options, data, getattr(forecasts, "source", forecasts), output)
        panel = open_panel(data, storage_options, threads=threads, memory=memory, progress=progress)
        if panel.distributed is not None:
            raise FastcvError("A report is made on one machine. Save the data to files first.")
        question = Question(
            panel=panel,
            forecasts=None if forecasts is None else Forecasts.of(forecasts, cutoff, h),
            scheme=(scheme or CV()) if forecasts is None else None,
            models=benchmarks,
            metric=metric,
            alpha=alpha,
            scale=scale,
            by=by,
            options=Options(threads=threads, memory=memory, progress=progress),
        )
        findings = find(question)
    # A ready panel warned when it was made, but the page's reader did not see that.
    page = render(findings, sorted({*panel.notices, *map(str, notices)}), title)
    notices.warn()  # first, so that no file is left where warnings are errors
    if output is not None:
        with outputs.replacing(output, panel.reading.format.storage_options) as file:
            file.write(page.encode())
    return page


def _check_what_is_judged(
    forecasts: Any, scheme: Scheme | None, cutoff: Any, h: int | None
) -> None:
    if forecasts is not None and scheme is not None:
        raise FastcvError("The forecasts' own rows say what is scored. Leave out scheme.")
    if forecasts is None and (cutoff is not None or h is not None):
        raise FastcvError(
            "cutoff and h describe forecasts. Without any, use scheme=CV(h=...).", options=("h",)
        )
    if isinstance(forecasts, str) and forecasts == "-":
        raise FastcvError("A report reads the forecasts several times. Give a file, not a pipe.")
