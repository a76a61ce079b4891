import csv
import io

import pandas as pd
import pytest

from explain_core.export.spreadsheet_text import as_text, csv_bytes, without_formulas


@pytest.mark.parametrize(
    "text", ["=1+1", "+A1", "-A1", "@SUM(A1)", " =1", "\t1", "-2+3", "\uff1d1"]
)
def test_text_that_would_run_gets_an_apostrophe(text):
    assert as_text(text) == "'" + text


@pytest.mark.parametrize("cell", ["Rent", "-2", "+3.5", "-1,200", "-1e-3", "a=b", "", -2, None])
def test_other_cells_are_left_alone(cell):
    assert as_text(cell) == cell


@pytest.mark.parametrize(
    "text", ["-", "-20 €", "-$1,200.50", "-1.234,56", "-5 to -3", "-3 km/h", " -5", "+49 30 1234"]
)
def test_text_with_nothing_to_compute_is_left_alone(text):
    assert as_text(text) == text


@pytest.mark.parametrize(
    "text", ["-1 -2", "-1*A1", "-1 a|b!c", "+1&2", "-$A$1", "-5 SUM(A1)", "- x"]
)
def test_a_number_does_not_hide_a_formula(text):
    assert as_text(text) == "'" + text


@pytest.mark.parametrize("dtype", ["str", "category", object])
def test_names_and_every_kind_of_text_column_are_covered(dtype):
    table = pd.DataFrame({"=name": pd.Series(["=1", "ok", None], dtype=dtype), "n": [-1, 2, 3]})
    safe = without_formulas(table)
    assert list(safe.columns) == ["'=name", "n"]
    assert safe.iloc[:2, 0].tolist() == ["'=1", "ok"]
    assert pd.isna(safe.iloc[2, 0])
    assert safe["n"].tolist() == [-1, 2, 3]
    assert table.iloc[0, 0] == "=1"


def test_a_line_break_inside_a_cell_starts_no_new_row():
    table = pd.DataFrame({"größe": ["a\r=1", "b\n=2"]})
    text = (csv_bytes(table) + csv_bytes(table, header=False)).decode("utf-8-sig")
    assert list(csv.reader(io.StringIO(text, newline=""))) == [
        ["größe"],
        *[["a\r=1"], ["b\n=2"]] * 2,
    ]
