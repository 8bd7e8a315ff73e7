"""Reading a report's text, and a contest whose figures are known."""

import html
import json
import os
import re
import shutil
import subprocess

import numpy as np
import polars as pl
import pytest
from support import many

import fastcv as fc


def texts(page, tag):
    found = re.findall(rf"<{tag}(?: [^>]*)?>(.*?)</{tag}>", page, re.DOTALL)
    plain = (re.sub("<[^>]*>", "", piece.replace("</t", "|</t")) for piece in found)
    return [re.sub("[“”]", "", html.unescape(piece)).rstrip("|") for piece in plain]


def words(page, tag="main"):
    return " ".join(texts(page.replace("</p>", " </p>"), tag)[0].split())


def top(page):
    return words(page, "header")


def headline(page):
    return texts(page, "h1")[0]


def rows(page):
    return texts(page, "tr")


def contest(*misses, cutoffs=12):
    """Series that Naive misses by 1 and 3 in turn, and "mine" by each of `misses`."""
    values = np.cumsum([1, 3] * 8).tolist()
    data = many(**{f"s{number}": values for number in range(len(misses))})
    table = fc.predict(data, fc.CV(last=cutoffs), models="naive")
    mine = pl.col("y") + pl.Series(np.repeat(misses, cutoffs))
    return data, table.select("ds", "unique_id", "cutoff", mine=mine)


def measured(page, expression, tmp_path):
    """What a script on `page` gives in Chromium, at the widths of a desktop and of a phone."""
    if not (chromium := shutil.which("chromium")):
        pytest.skip("Chromium is not installed")
    frames = "".join(
        f'<iframe width="{width}" srcdoc="{html.escape(page)}"></iframe>' for width in (1280, 390)
    )
    measure = f"""onload = () => document.body.textContent = JSON.stringify(
        [...document.querySelectorAll("iframe")].map(f => f.contentDocument)
        .map(page => {expression}))"""
    (tmp_path / "frames.html").write_text(f"{frames}<script>{measure}</script>", "utf-8-sig")
    flags = [
        "--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync",
        "--disable-background-networking", "--disable-component-update", "--dump-dom",
    ]  # fmt: skip
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        flags.append("--no-sandbox")
    profile, address = (
        f"--user-data-dir={tmp_path / 'profile'}",
        (tmp_path / "frames.html").as_uri(),
    )
    shown = subprocess.run(
        [chromium, *flags, profile, address], capture_output=True, text=True, timeout=120
    )
    if "sandbox" in shown.stderr and not shown.stdout:
        pytest.skip("Chromium's sandbox cannot start here")
    return json.loads(texts(shown.stdout, "body")[0])


def section(page, heading):
    return page[page.index(f"<h2>{heading}") :].partition("</section>")[0]
