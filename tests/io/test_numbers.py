"""Fuzzing the reading of numbers, and of the files that hold them."""

import contextlib
import random

import polars as pl
import pytest
from file_cases import LONG

from fastcv.errors import FastcvError
from fastcv.io.files import read_files
from fastcv.io.numbers import parse_numbers
from fastcv.io.options import Format

PIECES = [*"0123456789" * 2, *".,,. '-+eE()%$€\u2212\u00a0²½٣１\n\0_", "000", "inf", "NA", "e999"]


@pytest.mark.parametrize("decimal", [None, ".", ","])
def test_any_text_gives_numbers_or_an_error(decimal):
    rng, read = random.Random(1), 0
    for _ in range(150):
        cells = ["".join(rng.choices(PIECES, k=rng.randrange(7))) for _ in range(rng.randint(1, 2))]
        with contextlib.suppress(FastcvError):
            numbers = parse_numbers(pl.Series("y", cells), Format(decimal=decimal))
            read += 1
            assert numbers.dtype == pl.Float64
            for cell, number in zip(cells, numbers, strict=True):
                assert number is not None or not any(map(str.isdigit, cell)), cell
    assert read > 20


@pytest.mark.parametrize("marks", [",.", ".,", " ,", "'."])
def test_written_numbers_come_back(marks):
    rng = random.Random(2)
    values = [round(rng.uniform(-1, 1) * 10 ** rng.randrange(12), 2) for _ in range(300)]
    forms = [("{}", "-{}"), ("${}", "(${})"), ("{} €", "{}-"), ("{}%", "\u2212{}%")]
    digits = [f"{abs(value):,.2f}".translate(str.maketrans(",.", marks)) for value in values]
    cells = [rng.choice(forms)[v < 0].format(text) for v, text in zip(values, digits, strict=True)]
    assert parse_numbers(pl.Series("y", cells), Format()).to_list() == values


def test_any_damage_to_a_file_gives_rows_or_an_error(save):
    rng, read = random.Random(3), 0
    for _ in range(150):
        text = bytearray(b'unique_id,ds,y\n"a b",1,2.5\nc,2,"1,000.5"\nc,3,\n')
        for _ in range(rng.randint(1, 3)):
            place = rng.randrange(len(text))
            text[place : place + rng.randrange(2)] = [rng.choice(b'"\\,; \r\n\0\xe9-e')]
        with contextlib.suppress(FastcvError):
            assert read_files(save(bytes(text)), LONG, Format())["y"].dtype == pl.Float64
            read += 1
    assert read > 20
