"""Filling the templates, which hold all of the report's sentences and layout."""

from collections.abc import Sequence

import jinja2

from fastcv import __version__
from fastcv.errors import counted
from fastcv.plot import formatting
from fastcv.reporting import sections
from fastcv.reporting.findings import Findings

_LONGEST_NAME = 80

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
    number=formatting.number,
    percent=formatting.percent,
    short=lambda name: formatting.shortened(name, _LONGEST_NAME),
    whole="{:,}".format,
)
TEMPLATES.globals["MISSING"] = formatting.MISSING


def render(findings: Findings, notices: Sequence[str], title: str | None) -> str:
    return TEMPLATES.get_template("page.html").render(
        **sections.gather(findings),
        title=title,
        version=__version__,
        notices=notices,
        metric=findings.question.metric,
        has_forecasts=findings.question.forecasts is not None,
        contests=findings.contests,
        focus=findings.focus,
    )
