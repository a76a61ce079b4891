"""Files whose columns come with their types: Parquet, SAS, SPSS and Stata."""

import json
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from explain_core.data.reading.column_types import Conventions, choose_type, typing_notes
from explain_core.data.reading.conversion import ColumnType, Converted, convert, counted_in
from explain_core.data.reading.dates import in_utc
from explain_core.data.reading.evidence import Evidence
from explain_core.data.reading.header import distinct_names, renaming_notes
from explain_core.data.reading.notation import (
    ATTRS_KEY,
    ColumnReading,
    Expected,
    Notation,
    expected_of,
    parse_readings,
    record_readings,
)
from explain_core.data.reading.options import ReadOptions, Table
from explain_core.data.reading.source import Source
from explain_core.data.reading.text_column import TextColumn
from explain_core.data.reading.trained import against_training, trained_type
from explain_core.errors import InputError
from explain_core.limits import check_cells, check_file_size
from explain_core.text.words import quoted

_STATISTICS_READERS = {
    "sas": "read_sas7bdat",
    "xport": "read_xport",
    "spss": "read_sav",
    "stata": "read_dta",
}


def read_stored(source: Source, options: ReadOptions, expected: Mapping[str, Expected]) -> Table:
    """A typed file's table, in the types that other files' columns get."""
    stored, notes = load_stored(source)
    fields = list(stored.schema)
    usable = stored.select([at for at, field in enumerate(fields) if _is_usable(field)])
    if 0 in usable.shape:
        raise InputError("The file has no rows of plain values. Export the table again.")
    names = distinct_names(usable.column_names)
    options.check_columns(names)
    notes += renaming_notes(usable.column_names, names)
    if unusable := [field.name for field in fields if not _is_usable(field)]:
        notes.append(f"Left out {quoted(unusable)}: row labels, lists or raw bytes.")
    if zoned := [field.name for field in fields if getattr(field.type, "tz", None)]:
        notes.append(f"Times with time zones were converted to UTC: {quoted(zoned)}.")
    cells = usable.rename_columns(names)
    frame, readings, typing = typed_frame(cells, stored_readings(stored.schema), options, expected)
    units = {name: unit for name in names if (unit := readings[name].notation.shown_unit)}
    used = replace(options, sheet=None, header_row=None, separator=None, encoding=None)
    return Table(frame, [*notes, *typing], units, used, cells=cells)


def load_stored(source: Source) -> tuple[pa.Table, list[str]]:
    """A typed file's columns as it has them, and any notes."""
    return (
        (_load_parquet(source.path), []) if source.kind == "parquet" else _load_statistics(source)
    )


def stored_readings(layout: pa.Schema) -> Mapping[str, ColumnReading]:
    """How the columns were first read, if the file was saved from one of the reader's frames."""
    try:
        return parse_readings(json.loads((layout.metadata or {})[b"PANDAS_ATTRS"])[ATTRS_KEY])
    except (KeyError, TypeError, ValueError):
        return {}


def typed_frame(
    cells: pa.Table,
    earlier: Mapping[str, ColumnReading],
    options: ReadOptions,
    expected: Mapping[str, Expected],
) -> tuple[pd.DataFrame, dict[str, ColumnReading], list[str]]:
    """Stored columns as a frame, with its readings and notes. `earlier` is `stored_readings`."""
    expected = expected_of(cells.column_names, expected)
    parsed = {*options.number_columns, *expected}
    texts, surveyed, converted = {}, {}, {}
    for name, stored in zip(cells.column_names, cells.columns, strict=True):
        if not _is_plain(stored.type):
            raise InputError(f"The column '{name}' holds lists or raw bytes. Give it plain values.")
        own = stored.cast(_plain_type(stored.type))
        if name in options.text_columns or _is_text(own.type) or pa.types.is_time(own.type):
            gaps = expected[name].gaps if name in expected else ()
            texts[name] = TextColumn(_as_text(own), gaps)
            if name in parsed and not (name in expected and expected[name].form == "text"):
                surveyed[name] = Evidence()
                surveyed[name].add(texts[name])
        else:
            converted[name] = _values(own, earlier.get(name), options.time_zone)
    known = [
        (column, expected[name].notation) for name, column in surveyed.items() if name in expected
    ]
    conventions = against_training(Conventions.of(list(surveyed.values()), options), known)
    types = {}
    for name, text in texts.items():
        if name in expected:
            column = surveyed.get(name, Evidence())
            try:
                types[name] = trained_type(name, column, expected[name], conventions, "refused")
            except InputError:
                if not expected[name].spare:
                    raise
                types[name] = choose_type(name, column, conventions)
        elif name in surveyed:
            types[name] = choose_type(name, surveyed[name], conventions)
        else:
            labelled = name in earlier and earlier[name].notation.kind == "text"
            reading = (
                earlier[name]
                if labelled
                else ColumnReading(Notation("text", keep_na=options.keep_na))
            )
            types[name] = ColumnType("str", reading=reading)
        converted[name] = convert(name, text, types[name])
    # A copy, since pyarrow's own memory is read-only.
    frame = pd.DataFrame({name: converted[name].values for name in cells.column_names}, copy=True)
    readings = {name: column.reading for name, column in converted.items()}
    notes = [*typing_notes(types), *filter(None, (column.note for column in converted.values()))]
    return record_readings(frame, readings), readings, notes


def _values(cells: pa.ChunkedArray, earlier: ColumnReading | None, zone: str | None) -> Converted:
    kind = cells.type
    if pa.types.is_duration(kind):
        seconds = counted_in(cells.to_pandas(), "s")
        return Converted(seconds, ColumnReading(Notation("duration", unit="s")))
    if pa.types.is_boolean(kind):
        truths = cells.to_pandas().astype("boolean" if cells.null_count else "bool")
        return Converted(truths, ColumnReading(Notation("boolean")))
    if pa.types.is_timestamp(kind) or pa.types.is_date(kind):
        moments = cells.cast(pa.timestamp("us"), safe=False).to_pandas()
        own, timed = getattr(kind, "tz", None), pa.types.is_timestamp(kind)
        reading = ColumnReading(Notation("date", zone=own or "", timed=timed))
        if earlier and earlier.notation.kind == "date" and not own:
            reading = earlier
        if zone and timed and not reading.notation.zone:
            moments = pd.Series(in_utc(moments.to_numpy(), zone))
            reading = replace(reading, notation=replace(reading.notation, zone=zone))
        return Converted(moments, reading)
    if pa.types.is_integer(kind) and not cells.null_count:
        numbers = cells.to_pandas().astype("uint64" if kind == pa.uint64() else "int64")
    else:  # By way of text, a decimal 0.1 becomes the float nearest to 0.1.
        exact = cells.cast(pa.string()) if pa.types.is_decimal(kind) else cells
        numbers = exact.cast(pa.float64(), safe=False).to_pandas()
    if earlier and earlier.notation.kind in ("number", "duration"):
        return Converted(numbers, earlier)
    return Converted(numbers, ColumnReading(Notation("number")))


def _as_text(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    """A column as text. A time's zone is named by pandas, since pyarrow may know none."""
    if getattr(cells.type, "tz", None):
        return pa.chunked_array([cells.to_pandas().map(str, na_action="ignore")], pa.string())
    return cells.cast(pa.string())


def _load_parquet(path: Path) -> pa.Table:
    metadata, schema = pq.read_metadata(path), pq.read_schema(path)
    check_cells(metadata.num_rows, len(schema))
    groups = map(metadata.row_group, range(metadata.num_row_groups))
    check_file_size(sum(group.total_byte_size for group in groups))
    # A text that is stored once may stand in millions of cells, so it is measured while packed.
    texts = [field.name for field in schema if _is_text(_plain_type(field.type))]
    with pq.ParquetFile(path, read_dictionary=texts) as file:
        table = file.read()
    check_file_size(sum(_unpacked_bytes(part) for cells in table.columns for part in cells.chunks))
    return table


def _load_statistics(source: Source) -> tuple[pa.Table, list[str]]:
    """A SAS, SPSS or Stata file. A column whose every code has a label holds the labels."""
    import pyreadstat  # late, since few files need it

    read, path = getattr(pyreadstat, _STATISTICS_READERS[source.kind]), str(source.path)
    try:
        about = read(path, metadataonly=True)[1]
        check_cells(about.number_rows or 0, about.number_columns)
        frame, about = read(path, dates_as_pandas_datetime=True)
    except (
        pyreadstat.ReadstatError,
        pyreadstat.PyreadstatError,
        UnicodeError,
        OverflowError,
    ) as error:
        raise InputError(
            f"The file is damaged, or of a kind that cannot be read ({error}). "
            "Save it again, or export it as CSV."
        ) from error
    readings = {}
    for name, labels in about.variable_value_labels.items():
        if frame[name].dropna().isin(list(labels)).all():
            frame[name] = frame[name].map(labels)
            codes = tuple((str(code).removesuffix(".0"), text) for code, text in labels.items())
            readings[name] = ColumnReading(Notation("text", spellings=codes))
    for name, column in frame.items():
        # These programs keep whole numbers as floats.
        if column.dtype.kind == "f" and (column % 1 == 0).all() and column.abs().max() < 2**53:
            frame[name] = column.astype("int64")
    table = pa.Table.from_pandas(frame, preserve_index=False)
    record = json.dumps(record_readings(frame, readings).attrs)
    notes = [f"Codes were replaced by their labels in {quoted(readings)}."] if readings else []
    return table.replace_schema_metadata({"PANDAS_ATTRS": record}), notes


def _plain_type(kind: pa.DataType) -> pa.DataType:
    return kind.value_type if pa.types.is_dictionary(kind) else kind


def _unpacked_bytes(cells: pa.Array) -> int:
    if not pa.types.is_dictionary(cells.type) or not _is_text(cells.type.value_type):
        return 0
    return pc.sum(pc.binary_length(cells.dictionary).take(cells.indices), min_count=0).as_py()


def _is_text(kind: pa.DataType) -> bool:
    return kind in (pa.string(), pa.large_string(), pa.string_view())


def _is_plain(kind: pa.DataType) -> bool:
    """Whether a stored column holds single values, rather than lists, records or raw bytes."""
    kind = _plain_type(kind)
    plain = pa.types.is_primitive(kind) or pa.types.is_decimal(kind) or pa.types.is_null(kind)
    return plain or _is_text(kind)


def _is_usable(field: pa.Field) -> bool:
    return _is_plain(field.type) and not field.name.startswith("__index_level_")
