"""Parquet files, whose columns come with their types."""

from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from explain_core.data.reading.conversion import ColumnType, convert
from explain_core.data.reading.header import distinct_names, renaming_notes
from explain_core.data.reading.options import ReadOptions, Table
from explain_core.data.reading.text_column import TextColumn
from explain_core.errors import InputError
from explain_core.limits import check_cells, check_file_size
from explain_core.text.words import quoted


def read_parquet(path: Path, options: ReadOptions) -> Table:
    """A Parquet file's table, in the types that other files' columns get."""
    stored = _load(path)
    fields = list(stored.schema)
    usable = stored.select([at for at, field in enumerate(fields) if _is_usable(field)])
    if 0 in usable.shape:
        raise InputError("The file has no rows of plain values. Export the table again.")
    names = distinct_names(usable.column_names)
    notes = renaming_notes(usable.column_names, names)
    if unusable := [field.name for field in fields if not _is_usable(field)]:
        notes.append(f"Left out {quoted(unusable)}: row labels, lists or raw bytes.")
    if zoned := [field.name for field in fields if getattr(field.type, "tz", None)]:
        notes.append(f"Times with time zones were converted to UTC: {quoted(zoned)}.")
    columns, units = {}, {}
    for name, cells in zip(names, usable.columns, strict=True):
        cells = cells.cast(_plain_type(cells.type))
        if pa.types.is_duration(cells.type):
            cells, units[name] = pa.chunked_array([cells.to_pandas().dt.total_seconds()]), "s"
        if name in options.text_columns or _is_text(cells.type) or pa.types.is_time(cells.type):
            columns[name], note = convert(
                name, TextColumn(cells.cast(pa.string())), ColumnType("str")
            )
            notes += filter(None, [note])
        else:
            columns[name] = _values(cells)
    frame = pd.DataFrame(columns, copy=True)  # pyarrow's own memory is read-only.
    return Table(frame, notes, units, ReadOptions(text_columns=options.text_columns))


def _load(path: Path) -> pa.Table:
    metadata, schema = pq.read_metadata(path), pq.read_schema(path)
    check_cells(metadata.num_rows, len(schema))
    check_file_size(
        sum(metadata.row_group(at).total_byte_size for at in range(metadata.num_row_groups))
    )
    # A text that is stored once may stand in millions of cells, so it is measured while packed.
    texts = [field.name for field in schema if _is_text(_plain_type(field.type))]
    with pq.ParquetFile(path, read_dictionary=texts) as file:
        table = file.read()
    check_file_size(
        sum(_unpacked_bytes(chunk) for cells in table.columns for chunk in cells.chunks)
    )
    return table


def _values(cells: pa.ChunkedArray) -> pd.Series:
    kind = cells.type
    if pa.types.is_timestamp(kind) or pa.types.is_date(kind):
        return cells.cast(pa.timestamp("us"), safe=False).to_pandas()
    if pa.types.is_boolean(kind):
        return cells.to_pandas().astype("boolean" if cells.null_count else "bool")
    if pa.types.is_integer(kind) and not cells.null_count:
        return cells.to_pandas().astype("uint64" if kind == pa.uint64() else "int64")
    if pa.types.is_decimal(kind):  # By way of text, 0.1 becomes the float nearest to 0.1.
        cells = cells.cast(pa.string())
    return cells.cast(pa.float64(), safe=False).to_pandas()


def _plain_type(kind: pa.DataType) -> pa.DataType:
    return kind.value_type if pa.types.is_dictionary(kind) else kind


def _unpacked_bytes(cells: pa.Array) -> int:
    if not pa.types.is_dictionary(cells.type) or not _is_text(cells.type.value_type):
        return 0
    return pc.sum(pc.binary_length(cells.dictionary).take(cells.indices), min_count=0).as_py()


def _is_text(kind: pa.DataType) -> bool:
    return kind in (pa.string(), pa.large_string(), pa.string_view())


def _is_usable(field: pa.Field) -> bool:
    kind = _plain_type(field.type)
    plain = pa.types.is_primitive(kind) or pa.types.is_decimal(kind) or pa.types.is_null(kind)
    return (plain or _is_text(kind)) and not field.name.startswith("__index_level_")
