"""Writing a test's files."""

import polars as pl
import pytest
from file_cases import WRITERS
from stores import s3_bucket


@pytest.fixture
def save(tmp_path):
    def save(content, name="a.csv"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, pl.DataFrame):
            WRITERS.get(name, WRITERS["a.csv" if ".csv" in name else "a.parquet"])(content, path)
        else:
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


@pytest.fixture
def workbook(tmp_path):
    def workbook(**sheets):
        import xlsxwriter

        with xlsxwriter.Workbook(tmp_path / "a.xlsx", {"default_date_format": "d/m/yy"}) as book:
            for name, rows in sheets.items():
                sheet = book.add_worksheet(name)
                for index, row in enumerate(rows):
                    sheet.write_row(index, 1, row)
        return tmp_path / "a.xlsx"

    return workbook


@pytest.fixture
def bucket():
    with s3_bucket() as bucket:
        yield bucket
