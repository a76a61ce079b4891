"""Scored rows written to CSV, xlsx or Parquet, a batch at a time."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal
from itertools import chain
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from explain_core.export.spreadsheet_text import as_texts
from explain_core.export.spreadsheets import new_book, style
from explain_core.threads import in_threads

_HEADING = style(bold=True, bg_color="#eef1fb")
_PERCENT = style(num_format="0.00%")
_MIXED = pa.sparse_union([]).id
_NARROWEST, _WIDEST = 12, 40
_ROWS_AT_ONCE = 2_000


@dataclass
class CsvWriter:
    """Writes UTF-8 with this separator, and this decimal mark in columns of numbers.

    `apostrophes` counts the cells that got one, so that a spreadsheet would not compute them.
    """

    separator: str = ","
    decimal: str = "."
    apostrophes: int = 0

    def __call__(self, tables: Iterable[pa.Table], path: Path) -> None:
        with path.open("wb") as file:
            file.write(b"\xef\xbb\xbf")  # The byte order mark makes Excel read it as UTF-8.
            for number, table in enumerate(tables):
                if number == 0:
                    file.write(self._lines([pa.chunked_array([[n]]) for n in table.schema.names]))
                file.write(self._lines(table.columns))

    def _lines(self, columns: list[pa.ChunkedArray]) -> pa.Buffer:
        # Arrow's own writer quotes every text, and pandas' is many times slower.
        fields, counts = zip(*in_threads(self._field, columns), strict=True)
        self.apostrophes += sum(counts)
        rows = pc.binary_join_element_wise(*(own.fill_null("") for own in fields), self.separator)
        lines = pc.binary_join_element_wise(rows, "\r\n", "")
        everything = pa.ListArray.from_arrays([0, len(lines)], lines.combine_chunks())
        return pc.binary_join(everything, "")[0].as_buffer()

    def _field(self, column: pa.ChunkedArray) -> tuple[pa.ChunkedArray, int]:
        if pa.types.is_integer(column.type) or pa.types.is_floating(column.type):
            numbers = column.cast(pa.string())
            return numbers if self.decimal == "." else pc.replace_substring(numbers, ".", ","), 0
        texts, count = as_texts(_texts(column))
        # Any usual separator is quoted: where Excel splits on it, a formula could follow it.
        needs_quotes = pc.match_substring_regex(
            texts, f'[";\\t\\r\\n\\x{ord(self.separator):02x}]|,(?:\\D|$)'
        )
        if not pc.any(needs_quotes).as_py():
            return texts, count
        quoted = pc.binary_join_element_wise('"', pc.replace_substring(texts, '"', '""'), '"', "")
        return pc.if_else(needs_quotes, quoted, texts), count


def _times(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Times as text, on the clock of their zone. pandas finds that, since Arrow may know none."""
    offsets: Any = ""
    if column.type.tz:
        zoned = column.to_pandas()
        local = zoned.dt.tz_localize(None)
        minutes = (local - zoned.dt.tz_convert(None)).dt.total_seconds() // 60
        texts = {
            each: f"{'-' if each < 0 else '+'}{abs(each) // 60:02.0f}{abs(each) % 60:02.0f}"
            for each in minutes.dropna().unique()
        }
        offsets = "Z" if column.type.tz == "UTC" else pa.array(minutes.map(texts), pa.string())
        column = pa.chunked_array([pa.array(local)])
    clocks = pc.replace_substring_regex(column.cast(pa.string()), r"\.0+$", "")
    return pc.binary_join_element_wise(clocks, offsets, "")


def _texts(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Any column as text. Lists, records, durations and raw bytes are as Python writes them."""
    if pa.types.is_timestamp(column.type):
        return _times(column)
    if not pa.types.is_duration(column.type):
        with suppress(pa.ArrowNotImplementedError, pa.ArrowInvalid):
            return column.cast(pa.string())
    cells = [None if cell is None else str(cell) for cell in column.to_pylist()]
    return pa.chunked_array([cells], pa.string())


def write_xlsx(tables: Iterable[pa.Table], path: Path) -> None:
    """One sheet, with its headings held in view.

    A column of mixed types is a union, in which a percentage is a record of its "fraction".
    """
    with new_book(path) as book:
        sheet = book.sheet("Scores")
        sheet.cells.freeze_panes(1, 0)
        for table in tables:
            if sheet.row == 0:
                for at, name in enumerate(table.schema.names):
                    sheet.cells.set_column(at, at, min(max(len(name) + 4, _NARROWEST), _WIDEST))
                sheet.line(*table.schema.names, look=_HEADING)
            for part in table.to_batches(_ROWS_AT_ONCE):
                for row in zip(*map(_sheet_values, part.columns), strict=True):
                    for at, value in enumerate(row):
                        if type(value) is dict and part.schema[at].type.id == _MIXED:
                            sheet.put(at, value["fraction"], _PERCENT)
                        else:
                            sheet.put(at, value)
                    sheet.row += 1
        sheet.cells.autofilter(0, 0, sheet.row - 1, table.num_columns - 1)


def _sheet_values(column: pa.Array) -> list:
    values = column.to_pylist()
    if pa.types.is_decimal(column.type):
        return [_short_as_float(value) for value in values]
    return values


def _short_as_float(value: Decimal | None) -> float | Decimal | None:
    """A decimal with more digits than a spreadsheet keeps is left to be written as text."""
    return float(value) if value is not None and Decimal(f"{value:.15g}") == value else value


def write_parquet(tables: Iterable[pa.Table], path: Path) -> None:
    """One row group for each batch."""
    rest = iter(tables)
    first = next(rest)
    with pq.ParquetWriter(path, first.schema) as writer:
        for table in chain([first], rest):
            writer.write_table(table)
