"""Filling the templates, which hold all of the report's sentences and layout."""

from collections.abc import Sequence

import jinja2

from fastcv import __version__
from fastcv.engine import significance
from fastcv.errors import counted
from fastcv.plot import formatting
from fastcv.reporting.findings import Findings
from fastcv.reporting.sections import Values

_LONGEST_NAME = 80
_UNITS = {"1h": "hour", "1d": "day", "1w": "week", "1mo": "month", "1q": "quarter", "1y": "year"}

TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("fastcv.reporting"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    keep_trailing_newline=True,
)
TEMPLATES.filters.update(
    counted=counted,
    date=formatting.stamp,
    in_percent=lambda value, **how: formatting.percent(value and value / 100, **how),
    number=formatting.number,
    percent=formatting.percent,
    short=lambda name: formatting.shortened(name, _LONGEST_NAME),
    whole="{:,}".format,
)
TEMPLATES.globals.update(MISSING=formatting.MISSING, significance=significance)


def render(findings: Findings, values: Values, notices: Sequence[str], title: str | None) -> str:
    """`values` has those of each section, by the name of its template."""
    return TEMPLATES.get_template("page.html").render(
        **values,
        title=title,
        version=__version__,
        notices=notices,
        question=findings.question,
        has_forecasts=findings.question.forecasts is not None,
        unit=_UNITS.get(findings.question.inputs.panel.freq or "", "period"),
        judged=findings.judged,
        focus=findings.overall,
        metric=findings.overall["metric"],
    )
