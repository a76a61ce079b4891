"""The cells of a workbook's sheet, as text from which their stored values can be told."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from python_calamine import CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from explain_core.data.reading.numbers import shifted
from explain_core.data.reading.options import ReadOptions
from explain_core.data.reading.sheet_survey import Corner, SheetFacts, survey
from explain_core.data.reading.source import Source
from explain_core.data.reading.untyped import HEAD_ROWS, RawRows, block_of
from explain_core.errors import InputError
from explain_core.text.words import quoted

_BLOCK_CELLS = 500_000
# This follows a text that might pass for a number, date or truth value. `clean` trims it.
_TEXT_MARK = "\x1f"
_NUMBER = r"-?\d+(?:\.\d+)?(?:e[-+]\d+)?"
_MOMENT = r"\d{4}-\d\d-\d\d(?: \d\d:\d\d:\d\d(?:\.\d+)?)?"
_VALUE_STARTS = frozenset("-0123456789TF")


def sheet_rows(source: Source, options: ReadOptions) -> RawRows:
    """The cells of the chosen sheet, or else of the sheet that is most like a table."""
    with source.open() as file:
        surveyed = survey(file, source.kind)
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
    knows_merges = source.kind != "ods"
    sheets = (book.get_sheet_by_name(name, load_merged_cells=knows_merges) for name in candidates)
    # Cover pages, notes and look-up lists are smaller than the data that they go with.
    sheet = max(sheets, key=lambda each: each.height * each.width, default=None)
    if sheet is None or sheet.start is None:
        raise InputError("The sheet is empty. Choose another sheet, or export the table again.")
    facts = surveyed.get(sheet.name, SheetFacts())
    merged = sheet.merged_cell_ranges if knows_merges else facts.merged
    notes = []
    if len(names) > 1:
        others = quoted(name for name in names if name != sheet.name)
        notes.append(f"The sheet '{sheet.name}' was read. The workbook also has {others}.")
    if any(top < bottom for (top, _), (bottom, _) in merged):
        notes.append("A cell merged over several rows gives its value to each of them.")

    def blocks(skip: int, width: int) -> Iterator[pa.Table]:
        remaining = islice(_rows(sheet, merged, facts.percents), skip, None)
        while block := list(islice(remaining, _BLOCK_CELLS // width)):
            yield block_of(block, width)

    head_rows = sheet.start[0] + (options.header_row or 0) + HEAD_ROWS
    head = list(islice(_rows(sheet, merged, facts.percents), head_rows))
    options = replace(options, sheet=sheet.name, separator=None, encoding=None)
    return RawRows(head, blocks, options, notes, names, _as_shown)


def _rows(
    sheet: CalamineSheet, merged: list[tuple[Corner, Corner]], percents: dict[int, list[int]]
) -> Iterator[list[str]]:
    """The sheet's rows from the very first, and its columns from the first that is used."""
    margin = sheet.start[1] if sheet.start else 0
    merged_from: dict[int, list[tuple[int, int]]] = defaultdict(list)
    for (top, left), (bottom, _) in merged:
        if 0 <= left - margin < sheet.width:
            merged_from[top].append((left - margin, bottom))
    running: list[tuple[int, int, str]] = []  # Column, last row and text of each merged cell.
    stored: Iterator[list[Any]] = sheet.iter_rows(preserve_errors=True)
    for number, cells in enumerate(stored):
        row = [_as_text(cell) for cell in cells]
        for at in (column - margin for column in percents.get(number, ())):
            if 0 <= at < len(cells) and type(cells[at]) in (float, int):
                row[at] = _as_text(shifted(cells[at], 2)) + "%"
        running = [each for each in running if each[1] >= number]
        running += [(column, bottom, row[column]) for column, bottom in merged_from.get(number, ())]
        for column, _, text in running:
            row[column] = text
        yield row


def _as_text(cell: object) -> str:
    if type(cell) is str:
        return cell + _TEXT_MARK if cell[:1] in _VALUE_STARTS else cell
    if isinstance(cell, float):
        text = repr(cell).removesuffix(".0")
        # A fourth decimal keeps 1.234 from ever being taken for a thousand and more.
        return text + "0" if text[-4:-3] == "." and "e" not in text else text
    return str(getattr(cell, "value", cell))  # An error cell's value is its text, such as #N/A.


def _as_shown(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    """Cells without what `_as_text` added to them."""
    if pc.any(pc.match_substring(cells, ".")).as_py():
        cells = pc.replace_substring_regex(cells, r"^(-?\d+\.\d{3})0(%?)$", r"\1\2")
    return pc.ascii_rtrim(cells, _TEXT_MARK)


def stored_values(cells: pa.ChunkedArray) -> pa.UnionArray:
    """A column of `sheet_rows` as the sheet stores it: texts, numbers, dates and truth values.

    A percent cell is a record of its "fraction".
    """
    text = cells.combine_chunks()
    patterns = (_NUMBER, _MOMENT, "True|False", f"{_NUMBER}%")
    masks = [pc.match_substring_regex(text, f"^(?:{each})$").fill_null(False) for each in patterns]
    numbers, moments, truths, percents = (pc.if_else(mask, text, None) for mask in masks)
    shown = pc.ascii_rtrim(percents, "%").cast(pa.float64()).to_pylist()
    fractions = pa.array([each and shifted(each, -2) for each in shown], pa.float64())
    kinds = [
        pc.ascii_rtrim(text, _TEXT_MARK),
        numbers.cast(pa.float64()),
        moments.cast(pa.timestamp("us")),
        truths.cast(pa.bool_()),
        pa.StructArray.from_arrays([fractions], ["fraction"]),
    ]
    choice = np.select([np.asarray(mask) for mask in masks], range(1, len(kinds)))
    return pa.UnionArray.from_sparse(pa.array(choice.astype(np.int8)), kinds)
