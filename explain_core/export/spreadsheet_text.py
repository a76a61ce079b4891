"""Keeps users' text from starting a formula when a download is opened in a spreadsheet."""

import re

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

# Spreadsheets skip leading blanks, and some accept the full-width signs too.
_FORMULA_START = re.compile(r"[\t\r\n]|\s*[=+\-@\uff1d\uff0b\uff0d\uff20]")
# A dash, or a signed number with its currency, unit or range. With no operator, bracket or quote
# after the sign, there is nothing to compute.
_HARMLESS = re.compile(
    r" *(?:[-+]+|[-+] ?[$£¥฿₠-₿]? ?[.,]?\d"
    r"(?:[eE][-+]\d|(?<=[^\W\d] )[-+<](?= ?[\d∞])|(?<=[^\W\d])/(?=[^\W\d])"
    r"|[\w.,%'’ \xa0\u202f$£¥฿₠-₿°−–∞])*) *"
)
_SUSPECT = r"^[\s\pZ\pC=+\-@\x{ff1d}\x{ff0b}\x{ff0d}\x{ff20}]"


def as_text(cell: object) -> object:
    """The cell, behind an apostrophe if it is text that a spreadsheet would run."""
    if isinstance(cell, str) and _FORMULA_START.match(cell) and not _HARMLESS.fullmatch(cell):
        return f"'{cell}"
    return cell


def as_texts(cells: pa.ChunkedArray) -> tuple[pa.ChunkedArray, int]:
    """`as_text` of a long column of text, and how many cells got an apostrophe."""
    # Only the few cells that could need one reach Python.
    suspects = cells.filter(pc.match_substring_regex(cells, _SUSPECT))
    suspects = suspects.filter(
        pc.invert(pc.match_substring_regex(suspects, r"^ ?-?[\d.,]+$"))
    ).unique()
    if not len(suspects):
        return cells, 0
    safe = pa.array([as_text(cell) for cell in suspects.to_pylist()], cells.type)
    result = pc.coalesce(safe.take(pc.index_in(cells, suspects)), cells)
    return result, pc.sum(pc.not_equal(result, cells), min_count=0).as_py()


def without_formulas(table: pd.DataFrame) -> pd.DataFrame:
    """A copy in which no column name or cell starts a formula. Numbers and dates are untouched."""
    safe = table.rename(columns=as_text)
    for position, dtype in enumerate(table.dtypes):
        if dtype.kind in "biufcmM":
            continue
        column = table.iloc[:, position]
        risky = {cell: as_text(cell) for cell in column.unique() if as_text(cell) is not cell}
        if risky:
            cells = column.astype(object)
            safe.isetitem(position, cells.mask(cells.isin(risky), cells.map(risky)))
    return safe


def csv_bytes(table: pd.DataFrame, *, header: bool = True) -> bytes:
    """The table as CSV, without its index. Pass `header=False` for the later parts of one file.

    The byte order mark before the header is what makes Excel read the file as UTF-8.
    """
    # With this line ending a cell that holds either kind of line break is quoted.
    text = without_formulas(table).to_csv(index=False, header=header, lineterminator="\r\n")
    return text.encode("utf-8-sig" if header else "utf-8")
