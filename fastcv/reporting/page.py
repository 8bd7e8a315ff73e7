"""`report`: from the data to the page."""

from collections.abc import Sequence
from typing import Any

from fastcv.api.arguments import check_models, check_what_is_judged
from fastcv.api.contest_plan import baseline_model, contenders, deciding_metrics, named_apart
from fastcv.backends import Backend, Options, open_backend
from fastcv.backends.local import LocalBackend
from fastcv.backends.opening import open_panel
from fastcv.errors import FastcvError, require
from fastcv.forecasts import Forecasts
from fastcv.io import outputs
from fastcv.io.storage_options import StorageOptions
from fastcv.io.urls import refuse_unused
from fastcv.metrics.scale import Scale
from fastcv.models import Model, Models
from fastcv.panel.panel import files_of
from fastcv.plot.notices import gathered
from fastcv.plot.styled_table import HTML_ENDINGS
from fastcv.reporting import sections
from fastcv.reporting.findings import Findings, find
from fastcv.reporting.question import Question
from fastcv.reporting.rendering import render
from fastcv.reporting.segments import with_segments
from fastcv.schemes import CV, Scheme


def report(
    data: Any,
    forecasts: Any = None,
    *,
    output: outputs.PathLike | None = None,
    scheme: Scheme | None = None,
    models: Models = "benchmarks",
    baseline: Model | str | None = None,
    focus: str | None = None,
    metric: str | None = None,
    alpha: float = 0.05,
    scale: Scale = Scale(),
    by: str | Sequence[str] | None = None,
    sum_by: str | Sequence[str] | None = None,
    weigh_by: str | None = None,
    since: Any = None,
    until: Any = None,
    cutoff: Any = None,
    h: int | str | None = None,
    title: str | None = None,
    threads: int | None = None,
    memory: int | str | None = None,
    progress: bool = False,
    storage_options: StorageOptions | None = None,
) -> str:
    """Make one self-contained HTML page on how forecasts stand against the benchmarks.

    Args:
        data: A `Panel`, or anything that it reads with its defaults; not a Spark or Dask frame.
        forecasts: A table or a `Forecasts`, as for `compare`. The page then says whether they beat
            the benchmarks, and where not. Without, it names the best benchmark.
        output: An .html file to write the page to.
        scheme: Without `forecasts`, how the benchmarks are tried. By default `CV()`.
        models: The benchmarks. By default those of `benchmarks(data)`.
        baseline: The model that skill is measured against, in place of the best benchmark.
        focus: The name of the model that the page is about. By default, the one with most skill.
        metric: Any loss. By default "mae", but "rmse" where demand is sparse.
        alpha: The share of verdicts that may be due to chance.
        scale: What MASE and its kin divide by.
        by: The ids or attributes whose groups the page lists as segments; [] for none. By default
            each attribute that has a handful of values, or else the classes of `profile`.
        sum_by, weigh_by, since, until: As in `compare`. They hold for the whole page.
        cutoff, h: When your forecasts were made, or their lead, if no column says.
        title: The page's heading. By default "Forecast report".
        threads, memory, progress, storage_options: As for every verb.

    Returns:
        The page.

    Example:
        >>> import fastcv as fc
        >>> sales = fc.demo_panel()
        >>> mine = fc.predict(sales, fc.CV(last=52), models=fc.Mean(name="mine"))
        >>> page = fc.report(sales, mine, output="report.html")
        >>> "“mine” loses to the best benchmark." in page
        True
    """
    require("matplotlib", "plot")
    check_what_is_judged(forecasts, scheme, cutoff=cutoff, h=h)
    table = None if forecasts is None else Forecasts.of(forecasts, cutoff, h)
    if output is not None:
        outputs.check_target(output, HTML_ENDINGS)
        outputs.check_not_input(output, [*files_of(data), *files_of(table and table.source)])
    listed = check_models("benchmarks" if models is None else models)
    deciding = deciding_metrics(metric)
    resources = Options(threads=threads, memory=memory, progress=progress)
    with gathered() as notices:
        refuse_unused(storage_options, data, table and table.source, output)
        panel = open_panel(data, storage_options, threads=threads, memory=memory, progress=progress)
        if panel.distributed is not None:
            raise FastcvError("A report is made on one machine. Save the data to files first.")
        segmented, splits = with_segments(panel, by, sum_by, resources)
        options = resources | Options(sum_by=sum_by)
        inputs = open_backend(segmented, options, forecasts=table, weigh_by=weigh_by)
        assert isinstance(inputs, LocalBackend)
        benchmarks, rival = _rivals(contenders(listed, deciding, inputs), baseline, inputs)
        question = Question(
            inputs=inputs,
            forecasts=table,
            scheme=None if table else scheme or CV(),
            benchmarks=benchmarks,
            baseline=rival,
            metric=metric,
            alpha=alpha,
            scale=scale,
            weigh_by=weigh_by,
            since=since,
            until=until,
        )
        findings = find(question, focus)
        segments = [sections.segments(findings, names) for names in splits]
    with gathered():  # what the views of a part note was counted for the whole
        values = _values(findings)
    values |= {
        "segments": segments,
        "profiled": segmented is not panel,
        "not_summed": notices.count("not_summed"),
    }
    # A ready panel warned when it was made, but the page's reader did not see that.
    page = render(findings, values, sorted({*panel.notices, *map(str, notices)}), title)
    notices.warn()  # first, so that no file is left where warnings are errors
    if output is not None:
        with outputs.replacing(output, panel.reading.format.storage_options) as file:
            file.write(page.encode())
    return page


def _rivals(
    benchmarks: list[Model], baseline: Model | str | None, inputs: Backend
) -> tuple[dict[str, Model], Model | str | None]:
    """The benchmarks by name, and the baseline. None keeps a name that the user's table has."""
    layout = inputs.outline.layout
    taken = {model.name for model in layout.models} if layout else set()
    if baseline is not None and isinstance(rival := baseline_model(baseline, inputs), Model):
        benchmarks, baseline = list(dict.fromkeys([*benchmarks, rival])), named_apart(rival, taken)
    apart = check_models([named_apart(model, taken) for model in benchmarks])
    return {model.name: model for model in apart}, baseline


def _values(findings: Findings) -> sections.Values:
    """For each template in templates/sections, by its name."""
    values = {"answer": sections.answer(findings), "period": findings.question.inputs.period()}
    if findings.overall["error"] is None:
        return values
    return values | {
        "scope": sections.scope(findings),
        "over_time": sections.over_time(findings),
        "series": sections.series(findings),
        "leaderboard": sections.leaderboard(findings),
        "leads": sections.leads(findings),
        "calibration": sections.calibration(findings),
        "losses": sections.losses(findings),
    }
