"""What calamine does not tell of a workbook: how much memory it needs, and its percent cells.

Calamine fills in a sheet's whole rectangle, and copies a shared text into each cell that has it. So
a small file could exhaust the memory, and is measured first.
"""

import io
import posixpath
import re
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import reduce
from typing import IO, Any
from xml.etree import ElementTree

from explain_core import limits

Corner = tuple[int, int]  # row and column, from 0

_FILLED_CELL = re.compile(rb'c [^>]*?\br="([A-Z]+)(\d+)"[^>]*(?<!/)>')
_SHARED_TEXT = re.compile(rb' t="s"[^>]*>\s*<[^>]*v>(\d+)<')
_STYLE = re.compile(rb'\bs="(\d+)"')
_PERCENT_FORMATS = {"9", "10"}  # the built-in 0% and 0.00%
_SMALLEST_CELL_BYTES = len('<c t="s"><v>0</v></c>')


@dataclass
class SheetFacts:
    """A sheet's percent cells, as the columns for each row, and any merges that calamine misses."""

    percents: dict[int, list[int]] = field(default_factory=lambda: defaultdict(list))
    merged: list[tuple[Corner, Corner]] = field(default_factory=list)


def survey(file: IO[bytes], kind: str) -> dict[str, SheetFacts]:
    """The facts of each sheet of an "xlsx", "xls" or "ods" file. One beyond a limit is refused."""
    if kind == "xls":
        return _survey_xls(file)
    with zipfile.ZipFile(file) as archive:
        return _survey_ods(archive) if kind == "ods" else _survey_xlsx(archive)


def _shows_percent(number_format: str) -> bool:
    """A % in quotes or after a backslash is only a character, and multiplies nothing."""
    return "%" in re.sub(r'"[^"]*"|[\\_*].|\[[^]]*]', "", number_format)


def _survey_xlsx(archive: zipfile.ZipFile) -> dict[str, SheetFacts]:
    styles, lengths = _percent_styles(archive), _shared_lengths(archive)
    by_part, text_bytes = {}, 0
    for part in archive.infolist():
        if "worksheets/" not in part.filename:
            continue
        facts = by_part[posixpath.basename(part.filename)] = SheetFacts()
        most_text = max(lengths, default=0) * part.file_size / _SMALLEST_CELL_BYTES
        width = 0
        for chunk in _whole_cells(archive, part):
            if cells := _FILLED_CELL.findall(chunk):
                width = max(width, *map(_column_number, {cell[0] for cell in cells}))
                limits.check_cells(int(cells[-1][1]), width, limits.MAX_SHEET_CELLS)
            if most_text > limits.MAX_FILE_BYTES / 4:
                used = map(int, _SHARED_TEXT.findall(chunk))
                text_bytes += sum(lengths[at] for at in used if at < len(lengths))
                limits.check_file_size(text_bytes)
            for cell in _FILLED_CELL.finditer(chunk) if styles else ():
                style = _STYLE.search(cell[0])
                if int(style[1] if style else 0) in styles:
                    facts.percents[int(cell[2]) - 1].append(_column_number(cell[1]) - 1)
    links = _elements(archive, "xl/_rels/workbook.xml.rels", "Relationship")
    parts = {link.get("Id"): posixpath.basename(link.get("Target", "")) for link in links}
    return {
        sheet.get("name", ""): by_part.get(parts.get(_attribute(sheet, "id"), ""), SheetFacts())
        for sheet in _elements(archive, "xl/workbook.xml", "sheet")
    }


def _whole_cells(archive: zipfile.ZipFile, part: zipfile.ZipInfo) -> Iterator[bytes]:
    """A sheet's XML in chunks that end after a cell."""
    with archive.open(part) as file:
        rest = b""
        while chunk := file.read(2**22):
            whole, end, rest = (rest[-(2**16) :] + chunk).rpartition(b"c>")
            yield whole + end
        yield rest


def _percent_styles(archive: zipfile.ZipFile) -> set[int]:
    own = {
        entry.get("numFmtId"): _shows_percent(entry.get("formatCode", ""))
        for listed in _elements(archive, "xl/styles.xml", "numFmts")
        for entry in listed
    }
    styles = [
        entry for listed in _elements(archive, "xl/styles.xml", "cellXfs") for entry in listed
    ]
    formats = [style.get("numFmtId") for style in styles]
    return {at for at, number in enumerate(formats) if own.get(number, number in _PERCENT_FORMATS)}


def _shared_lengths(archive: zipfile.ZipFile) -> list[int]:
    lengths = []
    for text in _elements(archive, "xl/sharedStrings.xml", "si"):
        lengths.append(len("".join(text.itertext()).encode()))
        text.clear()
    return lengths


def _elements(archive: zipfile.ZipFile, part: str, *tags: str) -> Iterator[ElementTree.Element]:
    """The elements of a part that have one of these names, each once it is complete."""
    for name in archive.namelist():
        if name.lower() == part.lower():
            with archive.open(name) as file:
                for _, element in ElementTree.iterparse(file):
                    if element.tag.rpartition("}")[2] in tags:
                        yield element


def _attribute(element: ElementTree.Element, name: str, default: str = "") -> str:
    """An attribute in any namespace."""
    return next((text for key, text in element.items() if key.endswith(f"}}{name}")), default)


def _column_number(letters: bytes) -> int:
    return reduce(lambda number, letter: 26 * number + letter - ord("A") + 1, letters, 0)


def _survey_ods(archive: zipfile.ZipFile) -> dict[str, SheetFacts]:
    sheets, facts = {}, SheetFacts()
    row = width = text_bytes = 0
    for element in _elements(archive, "content.xml", "table-row", "table"):
        if element.tag.endswith("}table"):
            sheets[_attribute(element, "name")], facts, row, width = facts, SheetFacts(), 0, 0
        else:
            # One element may stand for millions of equal rows or cells.
            rows, column = _count(element, "number-rows-repeated"), 0
            for cell in element:
                columns = range(column, column := column + _count(cell, "number-columns-repeated"))
                if not (kind := _attribute(cell, "value-type")):
                    continue
                limits.check_cells(row + rows, width := max(width, column), limits.MAX_SHEET_CELLS)
                text = "".join(cell.itertext()) + _attribute(cell, "string-value")
                limits.check_file_size(text_bytes := text_bytes + rows * len(columns) * len(text))
                for each in range(row, row + rows) if kind == "percentage" else ():
                    facts.percents[each] += columns
                if (spanned := _count(cell, "number-rows-spanned")) > 1:
                    facts.merged.append(((row, columns[0]), (row + spanned - 1, columns[0])))
            row += rows
        element.clear()
    return sheets


def _count(element: ElementTree.Element, name: str) -> int:
    text = _attribute(element, name)
    return max(int(text), 1) if text.isdecimal() else 1


def _survey_xls(file: IO[bytes]) -> dict[str, SheetFacts]:
    import xlrd  # late, since few files need it

    try:
        book: Any = xlrd.open_workbook(
            file_contents=file.read(), formatting_info=True, ragged_rows=True, logfile=io.StringIO()
        )
    except Exception as error:  # It names no one kind of error for a damaged file.
        raise EOFError from error
    formats = [book.format_map.get(style.format_key) for style in book.xf_list]
    styles = {at for at, own in enumerate(formats) if own and _shows_percent(own.format_str or "")}
    sheets, text_bytes = {}, 0
    for sheet in book.sheets():
        facts = sheets[sheet.name] = SheetFacts()
        for row in range(sheet.nrows):
            text_bytes += sum(len(cell) for cell in sheet.row_values(row) if isinstance(cell, str))
            for column in range(sheet.row_len(row)) if styles else ():
                if sheet.cell_xf_index(row, column) in styles:
                    facts.percents[row].append(column)
        limits.check_file_size(text_bytes)
    return sheets
