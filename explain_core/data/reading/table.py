"""Reading a whole table, or one batch of rows at a time."""

import os
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa

from explain_core.data.reading.delimited import check_span, text_rows
from explain_core.data.reading.notation import Expected
from explain_core.data.reading.options import ReadOptions, Table
from explain_core.data.reading.source import Source, identify, plain_errors
from explain_core.data.reading.stored import read_stored
from explain_core.data.reading.untyped import RawRowsReader
from explain_core.data.reading.workbook import sheet_rows
from explain_core.errors import InputError


class Batches:
    """A file's table as consecutive DataFrames, all with the same column types.

    `columns`, `row_count`, `notes` and `options` are known before the first one is taken.
    """

    def __init__(self, reader: RawRowsReader, rows: int) -> None:
        self.columns, self.row_count = reader.columns, reader.row_count
        self.notes, self.options = reader.notes, reader.options
        self._reader, self._rows = reader, rows

    def __iter__(self) -> Iterator[pd.DataFrame]:
        return (frame for frame, _ in self.with_cells())

    def with_cells(self, rows: int | None = None) -> Iterator[tuple[pd.DataFrame, pa.Table]]:
        """Each DataFrame with its cells as the file has them.

        `rows` sets another size of batch, now that the number of columns is known.
        """
        done = 0
        with plain_errors():
            for frame, cells in self._reader.frames(rows or self._rows):
                frame.index += done
                done += len(frame)
                yield frame, self._reader.as_shown(cells)


def read_table(path: str | os.PathLike[str], *, model: Any = None, **options: Any) -> Table:
    """Read a table from a file, and type each column from all of its values.

    Args:
        path: A CSV, TSV, xlsx, xls, ODS, Parquet, SAS, SPSS or Stata file.
        model: A model that is to take the rows. Its columns are then read as they were in training,
            wherever their own cells leave that open.
        options: Keywords that overrule the reader's own choices. `ReadOptions` describes them.

    A file that cannot be read rightly raises `InputError`.
    """
    if model is not None and not hasattr(model, "schema"):
        raise InputError(f"model= takes a Glassboost model, not a {type(model).__name__}.")
    expected = {} if model is None else model.schema.expected()
    with plain_errors():
        source, chosen = identify(Path(path).expanduser()), ReadOptions(**options)
        if source.is_typed:
            table = read_stored(source, chosen, expected)
        else:
            reader = untyped_reader(source, chosen, expected, streamed=False)
            [(frame, cells)] = reader.frames(reader.row_count)
            about = reader.notes, reader.units, reader.options, reader.sheets
            table = Table(frame, *about, cells=reader.as_shown(cells))
    if model is None:
        return table
    frame, recased = model.schema.read(table.frame, respell=True), model.schema.recased(table.frame)
    units = {recased.get(name, name): unit for name, unit in table.units.items()}
    written = None if table.cells is None else table.cells.rename_columns(recased)
    return replace(table, frame=frame, units=units, cells=written)


def read_batches(path: str | os.PathLike[str], rows: int = 100_000, **options: Any) -> Batches:
    """Read text or a workbook as `read_table` does, `rows` rows at a time.

    A text file may have any size, since memory does not grow with it. The whole file
    is checked first, so a fault in its last line shows before any batch is used.
    """
    if rows < 1:
        raise InputError("A batch must have at least one row.")
    with plain_errors():
        source = identify(Path(path).expanduser(), streamed=True)
        if source.kind == "parquet":
            raise InputError("Parquet needs no typing. Take its batches with pyarrow.parquet.")
        if source.is_typed:
            raise InputError("A SAS, SPSS or Stata file is read whole. Use read_table.")
        return Batches(untyped_reader(source, ReadOptions(**options), {}, streamed=True), rows)


def untyped_reader(
    source: Source, options: ReadOptions, expected: Mapping[str, Expected], *, streamed: bool
) -> RawRowsReader:
    """The reader of a text file or a workbook, once it has settled the columns' types."""
    if source.is_workbook:
        return RawRowsReader(sheet_rows(source, options), streamed, expected)
    usual = next((each.notation.encoding for each in expected.values()), "")
    raw = text_rows(source, options, usual)
    if not streamed:
        check_span(source, raw)
    return RawRowsReader(raw, streamed, expected)
