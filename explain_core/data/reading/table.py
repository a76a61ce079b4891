"""Reading a whole table, or one batch of rows at a time."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa

from explain_core.data.reading.delimited import text_rows
from explain_core.data.reading.options import ReadOptions, Table
from explain_core.data.reading.parquet import read_parquet
from explain_core.data.reading.source import Source, identify, plain_errors
from explain_core.data.reading.untyped import RawRows, RawRowsReader
from explain_core.data.reading.workbook import sheet_rows
from explain_core.errors import InputError


class Batches:
    """A file's table as consecutive DataFrames, all with the same column types.

    `columns`, `row_count`, `notes` and `options` are known before the first one is taken.
    """

    def __init__(self, reader: RawRowsReader, rows: int) -> None:
        self.columns, self.row_count = reader.columns, reader.row_count
        self.notes, self.options = reader.notes, reader.options
        self.notes_on = reader.notes_on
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
                yield frame, cells


def read_table(path: str | os.PathLike[str], **options: Any) -> Table:
    """Read a CSV, TSV, xlsx, xls or Parquet file, and type each column from all of its values.

    The keywords overrule the reader's own choices: `sheet`, `header_row`, `separator`, `decimal`,
    `date_order`, `encoding`, `totals_row`, `quotes`, `keep_na`, `serial_dates` and `text_columns`.
    `ReadOptions` describes them. A file that cannot be read rightly raises `InputError`.
    """
    with plain_errors():
        source, chosen = identify(Path(path).expanduser()), ReadOptions(**options)
        if source.kind == "parquet":
            return read_parquet(source.path, chosen)
        reader = RawRowsReader(_raw_rows(source, chosen), streamed=False)
        [(frame, _)] = reader.frames(reader.row_count)
    return Table(frame, reader.notes, reader.units, reader.options, reader.sheets)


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
        return Batches(
            RawRowsReader(_raw_rows(source, ReadOptions(**options)), streamed=True), rows
        )


def _raw_rows(source: Source, options: ReadOptions) -> RawRows:
    return (sheet_rows if source.kind == "workbook" else text_rows)(source, options)
