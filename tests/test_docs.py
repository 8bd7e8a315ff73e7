"""The manual's examples run, print what it shows, and it names everything public.

A `python` block is run, and a `text` block straight after it is its output. A `sh` block is run if
it starts with a fastcv command. Each page has one namespace and an empty folder.
"""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from forecast_tables import like_chronos

import fastcv as fc
from fastcv.cli.parser import make_parser
from fastcv.metrics import NAMES

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(python|sh)\n(.*?)^```\n(?:\n```text\n(.*?)^```)?", re.M | re.S)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_and_links(page, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    text, names = page.read_text(), {"__name__": "example"}
    for language, code, shown in BLOCK.findall(text):
        if language == "sh" and code.startswith("fastcv"):
            subprocess.run(["bash", "-ec", code], check=True)
        elif "from chronos import" in code:  # a download, so a look-alike takes its place
            names["forecast"] = like_chronos
        elif language == "python" and not re.search("pyspark|dask", code):  # their tests run those
            exec(code, names)
            printed = capsys.readouterr().out
            assert not shown or printed == shown
    for link, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text):
        target = page.parent / link if link else page
        assert target.exists()
        assert not anchor or anchor in anchors(target)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.M)
    return [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


def test_the_reference_is_complete():
    reference, commands = (
        (ROOT / "docs" / name).read_text() for name in ("reference.md", "command-line.md")
    )
    assert [name for name in fc.__all__ if not re.search(rf"`{name}\b", reference)] == []
    assert [
        name for name in NAMES if f"`{name}`" not in (ROOT / "docs/metrics.md").read_text()
    ] == []
    parsers = make_parser()._subparsers._group_actions[0].choices
    options = {
        a.option_strings[0]
        for parser in parsers.values()
        for a in parser._actions[1:]
        if a.option_strings
    }
    assert [word for word in [*parsers, *options] if not re.search(f"`{word}[` ]", commands)] == []
