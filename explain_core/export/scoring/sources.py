"""Rows to score, a batch at a time: as the model takes them, and as the file has them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.dataset as ds
import pyarrow.parquet as pq

from explain_core.data.columns import text_names
from explain_core.data.reading import read_batches
from explain_core.data.reading.source import identify, plain_errors
from explain_core.data.reading.spelling import (
    MISSING_IN_TEXT,
    MISSING_MARKERS,
    clean,
    merge_spellings,
)
from explain_core.data.schema import Feature, Schema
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
    """Some rows. `frame` has at least the model's columns, and `cells` has all, untouched."""

    frame: pd.DataFrame
    cells: pa.Table


def is_parquet(path: Path) -> bool:
    """Whether this is a Parquet file, or a folder, which can only be a Parquet data set."""
    with plain_errors():
        return path.is_dir() or identify(path, streamed=True).kind == "parquet"


class TextRows:
    """A CSV file or a workbook, whose cells are text until the reader types them."""

    def __init__(self, path: Path, schema: Schema, options: dict[str, Any]) -> None:
        self._worded = [feature for feature in schema.features if _has_words(feature)]
        self._numbered = [
            feature.name
            for feature in schema.features
            if feature.categorical and not feature.date_part and not _has_words(feature)
        ]
        self._markers = () if options.get("keep_na") else MISSING_IN_TEXT
        texts = [*options.get("text_columns", ()), *(feature.name for feature in self._worded)]
        has_dates = any(feature.date_part for feature in schema.features)
        options = {"serial_dates": has_dates} | options | {"text_columns": texts}
        self._batches = read_batches(path, **options)
        self.columns: list[str] = self._batches.columns
        self.row_count: int = self._batches.row_count
        # How a column was typed matters only if the model uses it.
        self.notes = self._batches.notes_on(schema.inputs)

    def batches(self) -> Iterator[Batch]:
        """All the rows, in order."""
        for frame, cells in self._batches.with_cells(_batch_rows(len(self.columns))):
            for feature in self._worded:
                frame[feature.name] = _as_trained(feature, cells[feature.name], self._markers)
            for name in self._numbered:
                frame[name] = _with_strays(frame[name], cells[name])
            yield Batch(frame, cells)

    def plain_columns(self) -> list[str]:
        """The columns that lose nothing as numbers, dates or truth values. It reads the file."""
        plain = self.columns
        for frame, cells in self._batches.with_cells(_batch_rows(len(self.columns))):
            plain = [name for name in plain if is_plain(frame[name], cells[name]).all()]
        return plain


def is_plain(typed: pd.Series, written: pa.ChunkedArray) -> np.ndarray:
    """Which cells of a column of text are empty, or say no more than their typed value does."""
    if typed.dtype.kind not in _PLAIN:
        return np.zeros(len(typed), bool)
    fits = pc.match_substring_regex(written, _PLAIN[typed.dtype.kind]).fill_null(False)
    return (np.asarray(fits) & typed.notna().to_numpy()) | np.asarray(written.is_null())


@dataclass(frozen=True)
class Piece:
    """Some row groups of one Parquet file, which any machine that sees the file can read."""

    path: str
    row_groups: list[int]
    rows: int
    keys: dict[str, Any]  # columns that are given by folder names, such as year=2024
    layout: pa.Schema  # of the whole data set

    def batches(self, schema: Schema) -> Iterator[Batch]:
        """The piece's rows, in order."""
        size = _batch_rows(len(self.layout))
        with plain_errors(), pq.ParquetFile(self.path, buffer_size=2**16, pre_buffer=False) as file:
            for batch in file.iter_batches(size, self.row_groups):
                cells = self._in_layout(pa.Table.from_batches([batch]))
                yield Batch(_frame_of(cells, schema), cells)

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
            if not (row_count := sum(file.metadata.num_rows for file in files)):
                raise InputError("The data holds no rows. Export the table again.")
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


def _pieces(file: ds.ParquetFileFragment, layout: pa.Schema) -> Iterator[Piece]:
    keys, groups, rows = ds.get_partition_keys(file.partition_expression), [], 0
    for group in file.row_groups:
        groups.append(group.id)
        rows += group.num_rows
        if rows and (rows * len(layout) >= _PIECE_CELLS or group.id == file.num_row_groups - 1):
            yield Piece(file.path, groups, rows, keys, layout)
            groups, rows = [], 0


def _batch_rows(columns: int) -> int:
    return min(_BATCH_CELLS // columns, _MOST_BATCH_ROWS)


def _frame_of(cells: pa.Table, schema: Schema) -> pd.DataFrame:
    """The model's columns of some Parquet rows, as `read_table` gave them for training."""
    cells = cells.rename_columns(text_names(cells.schema.names))
    present, columns = set(cells.schema.names), {}
    for feature in schema.features:
        name = feature.name if feature.name in present else feature.column
        column = cells[name]
        if _has_words(feature) and _is_text(column.type):
            columns[name] = _as_trained(feature, column.cast(pa.string()), ())
        elif pa.types.is_duration(column.type) and feature.unit != "days":
            columns[name] = column.to_pandas().dt.total_seconds()
        else:
            columns[name] = column.to_pandas()
    return pd.DataFrame(columns, copy=False)


def _is_text(kind: pa.DataType) -> bool:
    kind = kind.value_type if pa.types.is_dictionary(kind) else kind
    return kind in (pa.string(), pa.large_string(), pa.string_view()) or pa.types.is_time(kind)


def _has_words(feature: Feature) -> bool:
    """Whether a feature's levels are texts, rather than numbers, dates or truth values."""
    listed = (feature.levels or ())[: -1 if feature.pooled else None]
    return any(isinstance(level, str) and not re.fullmatch(_ISO_DATE, level) for level in listed)


def _with_strays(typed: pd.Series, written: pa.ChunkedArray) -> pd.Series:
    """Levels such as 1, 2 and 3, among which "3+" is unseen and "?" missing, however common."""
    cleaned = clean(written.combine_chunks())
    is_gap = np.asarray(pc.is_in(pc.ascii_lower(cleaned), pa.array([None, *MISSING_MARKERS])))
    if (is_gap == typed.isna()).all():
        return typed
    return typed.astype(object).where(typed.notna(), cleaned.to_pylist()).mask(is_gap)


def _as_trained(feature: Feature, written: pa.ChunkedArray, markers: tuple[str, ...]) -> Any:
    """A column of text in the model's own spellings.

    The reader settles spellings, and whether "NA" is a level, by the cells around it. Here the
    model's levels settle them, so that a row reads the same in any file.
    """
    encoded = pc.dictionary_encode(written).combine_chunks()
    given, cleaned = encoded.dictionary, clean(encoded.dictionary)
    levels = pa.array([str(level) for level in feature.levels or ()], given.type)
    weights = np.repeat([2**40, 1], [len(levels), len(given)])
    merged = merge_spellings(pa.concat_arrays([levels, cleaned]), weights)[len(levels) :]
    is_marker = pc.is_in(pc.ascii_lower(cleaned), pa.array(markers, given.type))
    spelled = pc.if_else(is_marker, None, cleaned)
    for better in (merged, cleaned, given):
        spelled = pc.if_else(pc.is_in(better, levels), better, spelled)
    return pd.array(spelled.take(encoded.indices), dtype="str")
