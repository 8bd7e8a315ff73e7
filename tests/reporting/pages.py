"""Reading a report's text, and a contest whose figures are known."""

import html
import re

import numpy as np
import polars as pl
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
    return data, table.select("unique_id", "cutoff", "ds", mine=mine)
