"""Rows to score, a batch at a time: as the model takes them, and as the file has them."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.dataset as ds
import pyarrow.parquet as pq

from explain_core.data.columns import text_names
from explain_core.data.reading.notation import ColumnReading, Expected, expected_of, readings_of
from explain_core.data.reading.options import ReadOptions
from explain_core.data.reading.source import Source, plain_errors
from explain_core.data.reading.stored import load_stored, stored_readings, typed_frame
from explain_core.data.reading.table import untyped_reader
from explain_core.data.reading.text_column import TextColumn
from explain_core.data.reading.workbook import stored_values
from explain_core.data.schema import Schema
from explain_core.errors import InputError
from explain_core.limits import check_columns

_BATCH_CELLS, _MOST_BATCH_ROWS = 2_000_000, 65_536
_PIECE_CELLS = 8_000_000
_ISO_DATE = r"\d{4}-\d\d-\d\d([ T]\d\d:\d\d(:\d\d(\.\d{1,6})?)?)?"
# What a number, a date or a truth value says in full: no unit, time zone or leading zero.
_PLAIN = {
    "i": r"^-?(0|[1-9]\d*)$",
    "f": r"^-?(0|[1-9]\d*)([.,]\d+)?([eE][-+]?\d+)?$",
    "M": f"^{_ISO_DATE}$",
    "b": r"^(?i:true|false)$",
}


class Batch(NamedTuple):
    """Some rows. `frame` has at least the model's columns, and `cells` has all, untouched.

    `unread` marks, by column, the cells that are missing in `frame` since they could not be read.
    """

    frame: pd.DataFrame
    cells: pa.Table
    unread: Mapping[str, np.ndarray] = {}


def needed_columns(schema: Schema) -> dict[str, Expected]:
    """The columns that scoring reads, if they are there, and what it needs them as."""
    every = schema.expected()
    parts = {feature.name: Expected("number") for feature in schema.features if feature.date_part}
    names = [*schema.inputs, *schema.names, schema.exposure]
    return parts | {name: every[name] for name in names if name in every}


class TextRows:
    """A CSV file or a workbook, whose cells are text until the reader types them."""

    def __init__(self, source: Source, schema: Schema, options: ReadOptions, ending: str) -> None:
        self._ending = ending
        self._in_sheet = source.is_workbook
        if not any(feature.date_part for feature in schema.features):
            options = replace(options, serial_dates=False)
        with plain_errors():
            self._reader = untyped_reader(source, options, needed_columns(schema), streamed=True)
        self._expected = self._reader.expected
        self.columns, self.row_count = self._reader.columns, self._reader.row_count
        self.options = self._reader.options
        # How a column was typed matters only if the model uses it.
        self.notes = self._reader.notes_on(self._expected)

    def batches(self) -> Iterator[Batch]:
        """All the rows. Where the output has types, a cell takes its own if that loses nothing."""
        typed = set(self._plain_columns() if self._ending == ".parquet" else ())
        for frame, marked in self._frames():
            cells = self._reader.as_shown(marked)
            unread = {
                name: _unread(frame[name], cells[name], self._expected[name])
                for name in self.columns
                if name in self._expected and frame[name].dtype.kind in "fM"
            }
            if self._ending != ".xlsx":
                columns = [pa.array(frame[n]) if n in typed else cells[n] for n in self.columns]
            elif self._in_sheet:
                columns = list(map(stored_values, marked.columns))
            else:
                columns = [_mixed(frame[name], cells[name]) for name in self.columns]
            yield Batch(frame, pa.table(columns, names=self.columns), unread)

    def _frames(self) -> Iterator[tuple[pd.DataFrame, pa.Table]]:
        with plain_errors():
            yield from self._reader.frames(_batch_rows(len(self.columns)))

    def _plain_columns(self) -> list[str]:
        """The columns that lose nothing as numbers, dates or truth values. It reads the file."""
        plain = self.columns
        for frame, cells in self._frames():
            plain = [name for name in plain if _is_plain(frame[name], cells[name]).all()]
        return plain


def _unread(typed: pd.Series, written: pa.ChunkedArray, expected: Expected) -> np.ndarray:
    """Which cells are missing, although they say something other than "no value"."""
    unread = typed.isna().to_numpy(copy=True)
    if unread.any():
        cells = TextColumn(written.filter(unread), expected.gaps)
        unread[unread] = cells.filled[cells.positions]
    return unread


def _is_plain(typed: pd.Series, written: pa.ChunkedArray) -> np.ndarray:
    """Which cells of a column of text are empty, or say no more than their typed value does."""
    if typed.dtype.kind not in _PLAIN or readings_of(typed)[str(typed.name)].notation.zone:
        return np.zeros(len(typed), bool)
    fits = pc.match_substring_regex(written, _PLAIN[typed.dtype.kind]).fill_null(False)
    return (np.asarray(fits) & typed.notna().to_numpy()) | np.asarray(written.is_null())


def _mixed(typed: pd.Series, written: pa.ChunkedArray) -> pa.Array:
    """A sheet's column, in which numbers or dates may stand among texts."""
    choice = pa.array(_is_plain(typed, written).astype(np.int8))
    kinds = [written.combine_chunks(), pa.chunked_array([pa.array(typed)]).combine_chunks()]
    return pa.UnionArray.from_sparse(choice, kinds)


class StatisticsRows:
    """A SAS, SPSS or Stata file, which is read whole."""

    def __init__(self, source: Source, schema: Schema, options: ReadOptions) -> None:
        with plain_errors():
            self._table, self.notes = load_stored(source)
        _check_rows(len(self._table))
        self.columns, self.row_count = text_names(self._table.column_names), len(self._table)
        self._schema, self._options = schema, options

    def batches(self) -> Iterator[Batch]:
        """All the rows, in order."""
        earlier, size = stored_readings(self._table.schema), _batch_rows(len(self.columns))
        for start in range(0, self.row_count, size):
            yield _stored_batch(
                self._table.slice(start, size), earlier, self._schema, self._options
            )


@dataclass(frozen=True)
class RowGroups:
    """Some row groups of one Parquet file, which any machine that sees the file can read."""

    path: str
    row_groups: list[int]
    rows: int
    keys: dict[str, Any]  # columns that are given by folder names, such as year=2024
    layout: pa.Schema  # of the whole data set

    def batches(self, schema: Schema, options: ReadOptions) -> Iterator[Batch]:
        """The piece's rows, in order."""
        size = _batch_rows(len(self.layout))
        with plain_errors(), pq.ParquetFile(self.path, buffer_size=2**16, pre_buffer=False) as file:
            earlier = stored_readings(file.schema_arrow)
            for batch in file.iter_batches(size, self.row_groups):
                cells = self._in_layout(pa.Table.from_batches([batch]))
                yield _stored_batch(cells, earlier, schema, options)

    def _in_layout(self, table: pa.Table) -> pa.Table:
        if table.schema.equals(self.layout):
            return table
        columns = [
            table[field.name].cast(field.type)
            if field.name in table.schema.names
            else pa.repeat(pa.scalar(self.keys.get(field.name), field.type), len(table))
            for field in self.layout
        ]
        return pa.table(columns, schema=self.layout)


class ParquetRows:
    """A Parquet file, or a folder of them, cut into pieces."""

    def __init__(self, path: Path) -> None:
        self.notes: list[str] = []
        with plain_errors():
            dataset = ds.dataset(path.absolute(), format="parquet", partitioning=_folders(path))
            files = list(dataset.get_fragments())
            _check_rows(row_count := sum(file.metadata.num_rows for file in files))
            layout = _common_layout([dataset.schema, *(file.physical_schema for file in files)])
            check_columns(len(layout))
            self.pieces = [piece for file in files for piece in _pieces(file, layout)]
        self.columns, self.row_count = text_names(layout.names), row_count


def _folders(path: Path) -> str | None:
    """Only below a data set's own folder do names such as year=2024 stand for columns."""
    return "hive" if path.is_dir() else None


def _common_layout(layouts: list[pa.Schema]) -> pa.Schema:
    try:
        return pa.unify_schemas(layouts, promote_options="permissive").remove_metadata()
    except pa.ArrowTypeError as error:
        raise InputError(
            f"The Parquet files disagree about a column's type ({error}). Write them alike."
        ) from error


def _pieces(file: ds.ParquetFileFragment, layout: pa.Schema) -> Iterator[RowGroups]:
    keys, groups, rows = ds.get_partition_keys(file.partition_expression), [], 0
    for group in file.row_groups:
        groups.append(group.id)
        rows += group.num_rows
        if rows and (rows * len(layout) >= _PIECE_CELLS or group.id == file.num_row_groups - 1):
            yield RowGroups(file.path, groups, rows, keys, layout)
            groups, rows = [], 0


def _batch_rows(columns: int) -> int:
    return min(_BATCH_CELLS // columns, _MOST_BATCH_ROWS)


def _check_rows(count: int) -> None:
    if not count:
        raise InputError("The data holds no rows. Export the table again.")


def _stored_batch(
    cells: pa.Table, earlier: Mapping[str, ColumnReading], schema: Schema, options: ReadOptions
) -> Batch:
    """Rows whose columns came with their types, read as `read_table` reads them for a model."""
    named, expected = cells.rename_columns(text_names(cells.schema.names)), needed_columns(schema)
    used = named.select(list(expected_of(named.column_names, expected)))
    return Batch(typed_frame(used, earlier, options, expected)[0], cells)
