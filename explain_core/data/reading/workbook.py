"""The cells of an Excel workbook's sheet."""

import re
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import reduce
from itertools import islice
from typing import IO, Any

import pyarrow as pa
from python_calamine import CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from explain_core.data.reading.options import ReadOptions
from explain_core.data.reading.source import Source
from explain_core.data.reading.untyped import HEAD_ROWS, RawRows, block_of
from explain_core.errors import InputError
from explain_core.limits import MAX_SHEET_CELLS, check_cells
from explain_core.text.words import quoted

_BLOCK_CELLS = 500_000
_FILLED_CELL = re.compile(rb'c [^>]*?\br="([A-Z]+)(\d+)"[^>]*(?<!/)>')


def sheet_rows(source: Source, options: ReadOptions) -> RawRows:
    """The cells of the chosen sheet, or else of the sheet that is most like a table."""
    with source.open() as file:
        if file.read(2) == b"PK":
            _check_extents(file)
        file.seek(0)
        book = CalamineWorkbook.from_filelike(file)
    listed = [entry for entry in book.sheets_metadata if entry.typ == SheetTypeEnum.WorkSheet]
    names = [entry.name for entry in listed]
    if options.sheet is not None and options.sheet not in names:
        raise InputError(
            f"The workbook has no sheet '{options.sheet}'. Choose one of {quoted(names, 20)}."
        )
    visible = [entry.name for entry in listed if entry.visible == SheetVisibleEnum.Visible]
    candidates = [options.sheet] if options.sheet is not None else visible or names
    sheets = (book.get_sheet_by_name(name, load_merged_cells=True) for name in candidates)
    # Cover pages, notes and look-up lists are smaller than the data that they go with.
    sheet = max(sheets, key=lambda each: each.height * each.width, default=None)
    if sheet is None or sheet.start is None:
        raise InputError("The sheet is empty. Choose another sheet, or export the table again.")
    notes = []
    if len(names) > 1:
        others = quoted(name for name in names if name != sheet.name)
        notes.append(f"The sheet '{sheet.name}' was read. The workbook also has {others}.")

    if any(top < bottom for (top, _), (bottom, _) in sheet.merged_cell_ranges):
        notes.append("A cell merged over several rows gives its value to each of them.")

    def blocks(skip: int, width: int) -> Iterator[pa.Table]:
        remaining = islice(_rows(sheet), skip, None)
        while block := list(islice(remaining, _BLOCK_CELLS // width)):
            yield block_of(block, width)

    head = list(islice(_rows(sheet), sheet.start[0] + (options.header_row or 0) + HEAD_ROWS))
    options = replace(options, sheet=sheet.name, separator=None, encoding=None)
    return RawRows(head, blocks, options, notes, names)


def _rows(sheet: CalamineSheet) -> Iterator[list[str]]:
    """The sheet's rows from the very first, and its columns from the first that is used."""
    margin = sheet.start[1] if sheet.start else 0
    merged_from: dict[int, list[tuple[int, int]]] = defaultdict(list)
    for (top, left), (bottom, _) in sheet.merged_cell_ranges:
        if 0 <= left - margin < sheet.width:
            merged_from[top].append((left - margin, bottom))
    running: list[tuple[int, int, str]] = []  # Column, last row and text of each merged cell.
    stored: Iterator[list[Any]] = sheet.iter_rows(preserve_errors=True)
    for number, cells in enumerate(stored):
        row = [cell if type(cell) is str else _as_text(cell) for cell in cells]
        running = [merged for merged in running if merged[1] >= number]
        running += [(column, bottom, row[column]) for column, bottom in merged_from.get(number, ())]
        for column, _, text in running:
            row[column] = text
        yield row


def _as_text(cell: object) -> str:
    if isinstance(cell, float):
        text = repr(cell).removesuffix(".0")
        # A fourth decimal keeps 1.234 from ever being taken for a thousand and more.
        return text + "0" if text[-4:-3] == "." and "e" not in text else text
    return str(getattr(cell, "value", cell))  # An error cell's value is its text, such as #N/A.


def _check_extents(file: IO[bytes]) -> None:
    """Calamine fills in the whole rectangle, so one far-off cell could exhaust the memory."""
    with zipfile.ZipFile(file) as archive:
        for name in archive.namelist():
            if "worksheets/" not in name:
                continue
            with archive.open(name) as part:
                width = 0
                while chunk := part.read(2**22) + part.readline(2**10):
                    if cells := _FILLED_CELL.findall(chunk):
                        width = max(width, *map(_column_number, {cell[0] for cell in cells}))
                        check_cells(int(cells[-1][1]), width, MAX_SHEET_CELLS)


def _column_number(letters: bytes) -> int:
    return reduce(lambda number, letter: 26 * number + letter - ord("A") + 1, letters, 0)
