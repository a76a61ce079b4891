"""Scored rows written to CSV, xlsx or Parquet, a batch at a time."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from decimal import Decimal
from itertools import chain
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from explain_core.export.spreadsheet_text import as_texts
from explain_core.export.spreadsheets import new_book, style
from explain_core.threads import in_threads

_HEADING = style(bold=True, bg_color="#eef1fb")
_NARROWEST, _WIDEST = 12, 40
_ROWS_AT_ONCE = 2_000


def write_csv(tables: Iterable[pa.Table], path: Path) -> None:
    """UTF-8 with commas. The byte order mark is what makes Excel read it as UTF-8."""
    with path.open("wb") as file:
        file.write(b"\xef\xbb\xbf")
        for number, table in enumerate(tables):
            if number == 0:
                file.write(_csv_lines([pa.chunked_array([[name]]) for name in table.schema.names]))
            file.write(_csv_lines(table.columns))


def _csv_lines(columns: list[pa.ChunkedArray]) -> pa.Buffer:
    # Arrow's own writer quotes every text, and pandas' is many times slower.
    fields = [field.fill_null("") for field in in_threads(_csv_field, columns)]
    lines = pc.binary_join_element_wise(pc.binary_join_element_wise(*fields, ","), "\r\n", "")
    everything = pa.ListArray.from_arrays([0, len(lines)], lines.combine_chunks())
    return pc.binary_join(everything, "")[0].as_buffer()


def _csv_field(column: pa.ChunkedArray) -> pa.ChunkedArray:
    if pa.types.is_timestamp(column.type):
        return pc.replace_substring_regex(column.cast(pa.string()), r"\.0+($|[Z+-])", r"\1")
    if pa.types.is_integer(column.type) or pa.types.is_floating(column.type):
        return column.cast(pa.string())
    texts = as_texts(_texts(column))
    # A semicolon or a tab is quoted too: where Excel splits on it, a formula could follow it.
    needs_quotes = pc.match_substring_regex(texts, '[",;\t\r\n]')
    if not pc.any(needs_quotes).as_py():
        return texts
    quoted = pc.binary_join_element_wise('"', pc.replace_substring(texts, '"', '""'), '"', "")
    return pc.if_else(needs_quotes, quoted, texts)


def _texts(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Any column as text. Lists, records, durations and raw bytes are as Python writes them."""
    if not pa.types.is_duration(column.type):
        with suppress(pa.ArrowNotImplementedError, pa.ArrowInvalid):
            return column.cast(pa.string())
    cells = [None if cell is None else str(cell) for cell in column.to_pylist()]
    return pa.chunked_array([cells], pa.string())


def write_xlsx(tables: Iterable[pa.Table], path: Path) -> None:
    """One sheet, with its headings held in view."""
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
                    sheet.line(*row)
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


WRITERS: dict[str, Callable[[Iterable[pa.Table], Path], None]] = {
    ".csv": write_csv,
    ".xlsx": write_xlsx,
    ".parquet": write_parquet,
}
