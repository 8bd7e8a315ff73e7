"""Workbooks."""

from datetime import date, datetime

import pytest
from file_cases import WIDE, read

from fastcv.errors import FastcvError


def test_workbook_cells(workbook):
    rows = [
        [],
        ["Sales"],
        ["unique_id", "DS", "y"],
        [7, datetime(2015, 1, 13), 1.234e-12],
        [],
        ["007", "14/01/2015", 1.001],
        ["NA", datetime(2015, 1, 15), "1.001,5"],
        [1.5, datetime(2015, 1, 16), -6779547060.561772],
        [1.5, datetime(2015, 1, 17), 0],
    ]
    assert read(workbook(Notes=[["Read me"]], Blank=[], Data=rows)).rows() == [
        ("7", date(2015, 1, 13), 1.234e-12),
        ("007", date(2015, 1, 14), 1.001),
        ("NA", date(2015, 1, 15), 1001.5),
        ("1.5", date(2015, 1, 16), -6779547060.561772),
        ("1.5", date(2015, 1, 17), 0),
    ]
    with pytest.raises(FastcvError, match="'lots' in row 10 of sheet 'Data'"):
        read(workbook(Data=[*rows, ["a", "18/01/2015", "lots"]]))
    with pytest.raises(FastcvError, match="'true' in row 10"):
        read(workbook(Data=[*rows, ["a", "18/01/2015", True]]))


def test_workbook_sheets(workbook):
    path = workbook(Old=[["ds", "y"], [1, 2]], New=[["ds", "y"], [3, 4]])
    assert read(path, sheet="new").rows() == [(3, 4)]
    with pytest.raises(FastcvError, match=r"'Old', 'New'.*sheet="):
        read(path)
    with pytest.raises(FastcvError, match="no sheet 'Next'"):
        read(path, sheet="Next")


def test_wide_workbook(workbook):
    path = workbook(Data=[["id", datetime(2015, 1, 1), datetime(2015, 2, 1)], ["a", 1, 2.5]])
    assert read(path, WIDE).to_dicts() == [{"id": "a", "2015-01-01": 1, "2015-02-01": 2.5}]
