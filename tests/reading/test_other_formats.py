"""ODS, SAS, SPSS and Stata files, percent cells, other encodings and scripts, and footnotes."""

import io
import zipfile
from datetime import date

import pandas as pd
import pyreadstat
import pytest
import xlsxwriter
import xlwt
from odf.opendocument import OpenDocumentSpreadsheet
from odf.table import CoveredTableCell, Table, TableCell, TableRow
from odf.text import P
from pandas.testing import assert_frame_equal

from explain_core import limits
from explain_core.data.reading import read_table
from explain_core.errors import InputError

PEOPLE = pd.DataFrame(
    {
        "age": [31, 45, 27],
        "pay": [1234.5, None, 0.125],
        "town": ["Lyon", "Oslo", "Lyon"],
        "born": pd.to_datetime(["1993-01-31", "1979-02-01", "1997-12-25"]),
    }
)
SHARES = [0.07, 0.125, -0.01234]


def ods(rows):
    """Each cell is a text, or the keywords of a `TableCell`, or None if a merged one covers it."""
    book, table = OpenDocumentSpreadsheet(), Table(name="Data")
    for cells in rows:
        table.addElement(row := TableRow(numberrowsrepeated=getattr(cells, "repeated", 1)))
        for cell in cells:
            given = {"text": cell} if isinstance(cell, str) else dict(cell or {})
            text = given.pop("text", None)
            made = TableCell(**{"valuetype": "string"} | given) if cell else CoveredTableCell()
            made.addElement(P(text=text)) if text else None
            row.addElement(made)
    book.spreadsheet.addElement(table)
    book.write(content := io.BytesIO())
    return content.getvalue()


def percents_in_xlsx():
    content = io.BytesIO()
    with xlsxwriter.Workbook(content) as book:
        book.add_worksheet("Cover").write("A1", 1, book.add_format({"num_format": 9}))
        sheet = book.add_worksheet("Data")
        sheet.write_row("C3", ["share", "plain"])
        for row, (share, look) in enumerate(zip(SHARES, [9, "0.0%", "0%;[Red]-0%"], strict=True)):
            sheet.write(3 + row, 2, share, book.add_format({"num_format": look}))
            sheet.write(3 + row, 3, share, book.add_format({"num_format": '0.0"%"'}))
    return content.getvalue()


def percents_in_xls():
    book = xlwt.Workbook()
    sheet = book.add_sheet("Data")
    for row, cells in enumerate([("share", "plain"), *zip(SHARES, SHARES, strict=True)], 2):
        sheet.write(row, 1, cells[0], xlwt.easyxf(num_format_str="0.00%"))
        sheet.write(row, 2, cells[1])
    book.save(content := io.BytesIO())
    return content.getvalue()


def percents_in_ods():
    kinds = ("percentage", "float")
    rows = [[{"valuetype": kind, "value": share} for kind in kinds] for share in SHARES]
    return ods([[None, *row] for row in [[None], ["share", "plain"], *rows]])


@pytest.mark.parametrize("make", [percents_in_xlsx, percents_in_xls, percents_in_ods])
def test_a_percent_cell_is_its_shown_number(read, make):
    table = read(make())
    assert table.frame.to_dict("list") == {"share": [7, 12.5, -1.234], "plain": SHARES}
    assert table.units == {"share": "%"}
    assert table.written(["share"])["share"].tolist() == ["7%", "12.5%", "-1.234%"]
    fractions = read(make(), percent="fraction")
    assert (fractions.frame["share"].tolist(), fractions.units) == (SHARES, {})


@pytest.mark.parametrize("kind", ["ods", "dta", "sav", "zsav", "xpt"])
def test_each_program_s_own_file(tmp_path, kind):
    path = tmp_path / f"people.{kind}"
    {
        "ods": lambda: PEOPLE.to_excel(path, index=False, engine="odf"),
        "dta": lambda: PEOPLE.to_stata(path, write_index=False),
        "sav": lambda: pyreadstat.write_sav(PEOPLE, path),
        "zsav": lambda: pyreadstat.write_sav(PEOPLE, path, compress=True),
        "xpt": lambda: pyreadstat.write_xport(PEOPLE, path),
    }[kind]()
    upload = path.rename(tmp_path / "upload")
    assert_frame_equal(read_table(upload).frame, PEOPLE.astype({"born": "datetime64[us]"}))
    upload.write_bytes(upload.read_bytes()[:150])
    with pytest.raises(InputError, match="damaged"):
        read_table(upload)


def test_codes_become_labels_only_if_all_have_one(tmp_path):
    frame = pd.DataFrame({"sex": [1, 2], "age": [40, 99], "day": [date(2024, 1, 31)] * 2})
    labels = {"sex": {1: "Male", 2: "Female"}, "age": {99: "Refused"}}
    pyreadstat.write_sav(frame, tmp_path / "a.sav", variable_value_labels=labels)
    assert read_table(tmp_path / "a.sav").frame.to_dict("list") == {
        "sex": ["Male", "Female"],
        "age": [40, 99],
        "day": [pd.Timestamp("2024-01-31")] * 2,
    }


def test_a_merged_cell_of_an_ods_file_belongs_to_each_row(read):
    north = {"text": "North", "numberrowsspanned": 2}
    frame = read(ods([["region", "x"], [north, "1"], [None, "2"], ["South", "3"]])).frame
    assert frame["region"].tolist() == ["North", "North", "South"]


def test_a_small_workbook_that_unpacks_beyond_a_limit_is_refused(read, monkeypatch):
    class Repeated(list):
        repeated = 10**6

    with pytest.raises(InputError, match="cells"):
        read(ods([Repeated([{"text": "x", "numbercolumnsrepeated": 1000}])]))
    content = io.BytesIO()
    with xlsxwriter.Workbook(content) as book:
        book.add_worksheet().write_column("A1", ["x" * 32_000] * 100)
    assert sum(part.file_size for part in zipfile.ZipFile(content).infolist()) < 10**5
    monkeypatch.setattr(limits, "MAX_FILE_BYTES", 10**6)
    with pytest.raises(InputError, match="unpacked size"):
        read(content.getvalue())


@pytest.mark.parametrize(
    ("encoding", "words"),
    [
        *[("cp1252", words) for words in ("£20 £30", "España Muñoz", "Tromsø", "m² °C", "¥200")],
        ("cp1250", "Kraków Gdańsk Poznań"),
        ("cp1250", "Plzeň Příbram částka"),
        ("cp1251", "Київ Львів"),
        ("cp1253", "Αθήνα ποσό"),
        ("cp1254", "İstanbul Muğla Eskişehir"),
        ("cp1255", "ירושלים חיפה"),
        ("cp1256", "القاهرة مدينة"),
        ("cp1257", "Rīga Liepāja Jūrmala"),
        ("cp932", "男 女"),
        ("cp949", "서울 부산"),
        ("gb18030", "北京 上海"),
    ],
)
def test_windows_encodings(read, encoding, words):
    cells = words.split() * 30
    text = "id;x\n" + "".join(f"{row};{cell}\n" for row, cell in enumerate(cells))
    assert read(text.encode(encoding), text_columns="x").frame["x"].tolist() == cells


@pytest.mark.parametrize(
    ("form", "unit"),
    [
        ("{}万円", "万円"),
        ("{} 원", "원"),
        ("{}кг", "кг"),
        ("{} шт.", "шт."),
        ("{} บาท", "บาท"),
        ("₪{}", "₪"),
    ],
)
def test_a_unit_in_any_script(read, form, unit):
    table = read("x,y\n" + "".join(f"{form.format(number)},1\n" for number in (12, 340)))
    assert (table.frame["x"].tolist(), table.units) == ([12, 340], {"x": unit})


def test_a_column_can_be_told_to_be_a_number(read):
    text = "kind,kids,mixed\n020,1,5 kg\n060,3+,6 lb\n120,3+,7 kg\n"
    table = read(text, number_columns=["kind", "kids"])
    assert table.frame["kind"].tolist() == [20, 60, 120]
    assert table.frame["kids"].isna().tolist() == [False, True, True]
    assert "'3+' does not fit, and counts as missing (2 cells)" in " ".join(table.notes)
    for name, told in [("mixed", "mixes the units"), ("absent", "no column 'absent'")]:
        with pytest.raises(InputError, match=told):
            read(text, number_columns=name)


def test_a_choice_that_the_cells_overrule_is_told(read):
    table = read("day,x\n25/01/2024,0.5\n03/02/2024,1.25\n", date_order="month_first", decimal=",")
    assert table.frame.iloc[1].tolist() == [pd.Timestamp("2024-02-03"), 1.25]
    assert "cannot be month first" in table.notes[0] and "does not fit" in table.notes[1]


@pytest.mark.parametrize("gap", ["", ",,\n"])
def test_an_unlabelled_total_and_footnotes_are_no_rows(read, gap):
    towns = "".join(f"Town {number},{number},{number % 7}\n" for number in range(1, 31))
    notes = "[1] Before tax,,\nFigures are rounded,,\na) Estimated,,\n"
    frame = read(f"town,a,b\nThe region,465,87\n{gap}{towns}{gap}{notes}").frame
    assert frame["a"].tolist() == list(range(1, 31))
    assert len(read(f"town,a,b\nThe capital,400,80\n{towns}Rio de Janeiro,,\n").frame) == 32
