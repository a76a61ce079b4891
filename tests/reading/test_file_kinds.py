"""Workbooks, Parquet, compressed text, wrong files and the limits."""

import bz2
import gzip
import io
import lzma
import pickle
import zipfile
from datetime import date, datetime
from decimal import Decimal
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlsxwriter

from explain_core import limits
from explain_core.data.reading import read_table
from explain_core.errors import InputError

TEXT = b"a,b\n" + b"1,x\n" * 5000


def workbook(sheets, at=(0, 0)):
    content = io.BytesIO()
    with xlsxwriter.Workbook(content, {"default_date_format": "dd/mm/yyyy"}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for number, row in rows.items() if isinstance(rows, dict) else enumerate(rows):
                sheet.write_row(at[0] + number, at[1], row)
    return content.getvalue()


def parquet(columns):
    content = io.BytesIO()
    pq.write_table(pa.table(columns), content)
    return content.getvalue()


def zipped(*contents):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for number, member in enumerate(contents):
            archive.writestr(f"{number}.csv", member)
    return content.getvalue()


def test_data_on_a_later_sheet(read):
    content = workbook({"About": [["Read me"], ["By us"]], "Data": [["a", "b"], [1, 2], [3, 4]]})
    table = read(content)
    assert table.frame.to_dict("list") == {"a": [1, 3], "b": [2, 4]}
    assert (table.sheets, table.options.sheet) == (["About", "Data"], "Data")
    assert "'Data' was read" in table.notes[0]
    assert list(read(content, sheet="About").frame) == ["Read me"]
    with pytest.raises(InputError, match="no sheet 'Other'"):
        read(content, sheet="Other")


def test_a_sheets_own_numbers_are_never_taken_for_thousands(read):
    rows = [["real", "typed", "at"], [1.234, "1.234,5", datetime(2024, 1, 2, 3, 4)]]
    table = read(workbook({"Data": [*rows, [2.125, "2,5", date(2024, 2, 1)]]}, at=(3, 2)))
    assert table.frame.to_dict("list") == {
        "real": [1.234, 2.125],
        "typed": [1234.5, 2.5],
        "at": [pd.Timestamp("2024-01-02 03:04"), pd.Timestamp("2024-02-01")],
    }
    assert table.options.header_row == 4


def test_an_old_workbook():
    assert read_table(Path(__file__).with_name("loans.xls")).frame.to_dict("list") == {
        "city": ["Köln", "Paris"],
        "amount": [1.234, 20],
        "day": [pd.Timestamp("2024-01-31"), pd.Timestamp("2024-02-01")],
        "paid": [True, False],
    }


def test_parquet_keeps_its_types(read):
    columns = {
        "code": ["1", "2", "3"],
        "level": pa.array(["Own", " own", "Own"]).dictionary_encode(),
        "small": pa.array([1, 2, 3], pa.int8()),
        "price": [Decimal("0.10"), Decimal("2.30"), Decimal("4.00")],
        "at": pd.to_datetime(["2024-01-01 10:00+02:00"] * 3),
        "paid": [True, None, False],
        "tags": [[1], [2], [3]],
    }
    table = read(parquet(columns))
    assert table.frame.to_dict("list") == {
        "code": ["1", "2", "3"],
        "level": ["Own"] * 3,
        "small": [1, 2, 3],
        "price": [0.1, 2.3, 4],
        "paid": [True, None, False],
        "at": [pd.Timestamp("2024-01-01 08:00")] * 3,
    }
    assert "Left out 'tags'" in table.notes[0]


@pytest.mark.parametrize("pack", [gzip.compress, bz2.compress, lzma.compress, zipped])
def test_compressed_text_counts_at_its_unpacked_size(read, monkeypatch, pack):
    assert read(pack(TEXT)).frame.shape == (5000, 2)
    monkeypatch.setattr(limits, "MAX_FILE_BYTES", len(TEXT) - 1)
    with pytest.raises(InputError, match="unpacked size"):
        read(pack(TEXT))


def test_size_limit_of_other_files(read, monkeypatch):
    monkeypatch.setattr(limits, "MAX_FILE_BYTES", 10_000)
    for content in (TEXT, workbook({"Data": [["a"], [1]]}), parquet({"a": ["x" * 500] * 500})):
        with pytest.raises(InputError, match="unpacked size"):
            read(content)


def test_column_limit(read):
    names = [f"c{number}" for number in range(limits.MAX_COLUMNS + 1)]
    text = ",".join(names) + "\n" + ",".join("1" * len(names))
    for content in (text, workbook({"Data": [names]}), parquet({name: [1] for name in names})):
        with pytest.raises(InputError, match="2,001 columns, and the limit is 2,000"):
            read(content)


def test_a_far_off_cell_is_refused_before_the_sheet_is_filled_in(read):
    with pytest.raises(InputError, match="far-off cell"):
        read(workbook({"Data": {0: ["a"], 1_000_000: [None] * 1500 + [1]}}))


@pytest.mark.parametrize(
    ("content", "told"),
    [
        (b"", "empty"),
        (b"\r\n \n", "empty"),
        (b"a,b\n", "no rows"),
        (b"\x89PNG\r\n\x1a\n" + bytes(range(256)), "an image"),
        (b"%PDF-1.7\n1 0 obj", "PDF"),
        (pickle.dumps({"a": 1}), "pickle"),
        (gzip.compress(pickle.dumps({"a": 1})), "pickle"),
        (b'[{"a": 1}]', "JSON"),
        (b"<!DOCTYPE html><table>", "web page"),
        (bytes(range(256)) * 9, "not text"),
        (bytes(range(128)) * 9, "not plain text"),
        (bytes(5000), "not plain text"),
        ("a,b\n1,2\n".encode("utf-16-le"), "not plain text"),
        (b"a" * 5_000_000, "longer than the limit"),
        (zipped(TEXT, TEXT), "archive of 2 files"),
        (zipped(parquet({"a": [1]})), "Unpack"),
        (gzip.compress(TEXT)[:-20], "damaged"),
        (workbook({"Data": [["a"], [1]]})[:-200], "damaged"),
        (workbook({"Data": []}), "empty"),
        (parquet({"a": [1]})[:-5], "damaged"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(600), "password"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_wrong_files_get_a_plain_message(read, content, told):
    with pytest.raises(InputError, match=told):
        read(content)


def test_a_path_that_is_no_file(tmp_path):
    for path in (tmp_path, tmp_path / "absent.csv"):
        with pytest.raises(InputError, match="Cannot open"):
            read_table(path)


def test_a_cell_merged_over_rows_belongs_to_each(read):
    content = io.BytesIO()
    with xlsxwriter.Workbook(content) as book:
        sheet = book.add_worksheet()
        sheet.write_row("B2", ["region", "x"])
        sheet.merge_range("B3:B5", "North")
        sheet.write_column("C3", [1, 2, 3, 4])
    assert read(content.getvalue()).frame["region"].fillna("").tolist() == ["North"] * 3 + [""]


def test_too_many_cells_are_refused_before_any_row_is_held(read, monkeypatch):
    monkeypatch.setattr(limits, "MAX_FILE_CELLS", 4_000)
    assert len(read("a,b\n" + '1,"x\ny\nz"\n\n' * 1_500).frame) == 1_500
    with pytest.raises(InputError, match="the limit is 4,000 cells"):
        read(TEXT)
