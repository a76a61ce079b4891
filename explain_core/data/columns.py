"""Naming and finding columns, and taking one as numbers or dates whatever its dtype."""

import re
from dataclasses import replace
from datetime import timedelta
from decimal import Decimal
from typing import Any, Literal, get_args

import numpy as np
import pandas as pd
import pyarrow as pa

from explain_core.data.reading.column_types import Conventions
from explain_core.data.reading.conversion import convert, counted_in
from explain_core.data.reading.dates import LOOKS_LIKE_DATE
from explain_core.data.reading.evidence import Evidence
from explain_core.data.reading.notation import ColumnReading, Expected, Notation
from explain_core.data.reading.options import ReadOptions, Table
from explain_core.data.reading.spelling import text_names
from explain_core.data.reading.text_column import TextColumn
from explain_core.data.reading.trained import not_numbers, trained_type
from explain_core.errors import InputError

Kind = Literal["numeric", "categorical", "date"]
DatePart = Literal["year", "month", "weekday", "hour"]
DATE_PARTS: tuple[DatePart, ...] = get_args(DatePart)

_NUMBER_TYPES = {"integer", "floating", "mixed-integer-float", "decimal"}
_DATE_TYPES = {"datetime64", "datetime", "date"}


def with_text_names(rows: Any) -> pd.DataFrame:
    """Any kind of rows as a DataFrame whose names are `text_names`. A DataFrame is not copied.

    `rows` is a DataFrame of pandas or polars, an Arrow table, what `read_table` gave, or an array
    of rows × columns, whose columns are named "0", "1" and so on.
    """
    frame = rows if isinstance(rows, pd.DataFrame) else _as_frame(rows)
    given = frame.columns.tolist()
    names = text_names(given)
    return frame if names == given else frame.set_axis(names, axis="columns")


def _as_frame(rows: Any) -> pd.DataFrame:
    if isinstance(rows, Table):
        return rows.frame
    if isinstance(rows, np.ndarray) and rows.ndim == 2:
        return pd.DataFrame(rows, copy=False).infer_objects()
    if hasattr(rows, "__arrow_c_stream__") and hasattr(rows, "columns"):
        table = rows.to_arrow() if hasattr(rows, "to_arrow") else pa.table(rows)
        return table.to_pandas()
    package = type(rows).__module__.partition(".")[0]
    kind = type(rows).__name__ if package == "builtins" else f"{package} {type(rows).__name__}"
    raise InputError(
        "The data must be a pandas DataFrame, a polars one or an array of rows and columns, "
        f"not a {kind}."
    )


def column_of(frame: pd.DataFrame, name: str) -> pd.Series:
    """The column with this name, or the one that `text_names` would give it."""
    if name in frame.columns and frame.columns.is_unique:
        return frame[name]
    if name not in (frame := with_text_names(frame)).columns:
        raise InputError(
            f"The column '{name}' is missing. Add it, or rename the one that holds it."
        )
    return frame[name]


def kind_of(column: pd.Series) -> Kind:
    """What a column holds. True and false are levels, and a duration is a number of days."""
    if column.dtype.kind in "iufm":
        return "numeric"
    if column.dtype.kind == "M":
        return "date"
    held = pd.api.types.infer_dtype(column)
    if held in _NUMBER_TYPES:
        return "numeric"
    if held in _DATE_TYPES or (held == "string" and _holds_dates(column)):
        return "date"
    return "categorical"


def _holds_dates(column: pd.Series) -> bool:
    first = column.dropna().head(20).astype(str)
    if first.empty or not all(re.match(LOOKS_LIKE_DATE, text) for text in first):
        return False
    try:
        dates_of(column)
    except InputError:
        return False
    return True


def numbers_of(column: pd.Series, keep_float32: bool = False) -> np.ndarray:
    """A column as float64, with NaN for gaps. A float64 column comes as a read-only view."""
    dtype = column.dtype
    if isinstance(dtype, np.dtype) and dtype.kind in "iufb":
        values = column.to_numpy().view()
        values.flags.writeable = False
        return values if keep_float32 and dtype == np.float32 else values.astype(float, copy=False)
    if dtype.kind == "m":
        return numbers_of(counted_in(column, "days"))
    if dtype.kind in "iufb":
        return column.to_numpy(dtype=float, na_value=np.nan)
    return numbers_of(parsed_cells(column, Expected("number"))[0])


def dates_of(column: pd.Series) -> pd.Series:
    """A column as dates, read as they would be from a file: times with a zone become UTC."""
    if column.dtype.kind != "M":
        return parsed_cells(column, Expected("date"))[0]
    if isinstance(column.dtype, np.dtype):
        return column
    return pd.to_datetime(column, utc=True).dt.tz_localize(None)


def parsed_cells(
    column: pd.Series, expected: Expected, earlier: ColumnReading | None = None
) -> tuple[pd.Series, ColumnReading]:
    """A column of text or mixed values as numbers or dates, as the reader would type it.

    A cell that is neither is refused, unless it is one of `expected` levels. `earlier` tells what
    is known of the file that the text is from.
    """
    name, trained = str(column.name), expected.notation
    codes, distinct = distinct_values(column)
    on_dates = expected.form == "date" or (expected.form == "levels" and trained.kind == "date")
    if not on_dates and not any(isinstance(value, str | timedelta) for value in distinct):
        values = np.array([*(_number(value, name) for value in distinct), np.nan])[codes]
        return pd.Series(values, column.index, name=column.name), ColumnReading(Notation("number"))
    texts = [value if isinstance(value, str) else _cell_text(value, on_dates) for value in distinct]
    cells, evidence = (
        TextColumn(pa.chunked_array([[*texts, None]], pa.string()), expected.gaps),
        Evidence(),
    )
    evidence.add(cells)
    conventions = Conventions.of(
        [], ReadOptions(sheet="" if earlier and earlier.in_sheet else None)
    )
    if earlier and earlier.assumed == "file":
        form = earlier.notation.date_order or earlier.notation.decimal
        conventions = replace(
            conventions, decimal=earlier.notation.decimal or ".", proven=frozenset([form])
        )
    if expected.form == "levels":
        kind = trained_type(
            name,
            evidence,
            Expected("date" if on_dates else "number", trained),
            conventions,
            strays="kept",
        )
    else:
        kind = trained_type(name, evidence, expected, conventions, strays="refused")
        # Only the reader takes any word for a gap unasked, since only it can say so in a note.
        words = [word for word in evidence.examples.get("marker", ()) if word.lower() != "nan"]
        if words and not trained.kind and not on_dates:
            raise not_numbers(name, words[0])
    converted = convert(name, cells, kind)
    values = converted.values
    if expected.form == "levels":
        strays = values.isna().to_numpy() & cells.filled[cells.positions]
        values = values.astype(object).mask(strays, [*distinct, None]) if strays.any() else values
    return values.take(codes).set_axis(column.index).rename(column.name), converted.reading


def _number(value: object, name: object) -> float:
    try:
        return float(value)  # type: ignore[arg-type]
    except (TypeError, ValueError, OverflowError):
        raise not_numbers(name, value) from None


def _cell_text(value: object, on_dates: bool) -> str:
    """A value among texts, written so that no convention can change it."""
    if isinstance(value, float | Decimal) and not on_dates:
        return f"{float(value):.17e}" if value % 1 else f"{value:.0f}"
    return str(value)


def part_name(column: object, part: DatePart) -> str:
    """The name of a feature that is taken from a date: "dteday (month)"."""
    return f"{column} ({part})"


def part_of(column: pd.Series, part: DatePart) -> pd.Series:
    """One part of each date, under its `part_name`. Weekdays count from Monday as 0."""
    values = getattr(dates_of(column).dt, "day_of_week" if part == "weekday" else part)
    return values.rename(part_name(column.name, part))


def distinct_values(column: pd.Series) -> tuple[np.ndarray, list]:
    """Each row's position among the distinct values (-1 for a gap), and those values."""
    try:
        codes, distinct = pd.factorize(column)
    except (TypeError, NotImplementedError):  # cells that hold lists or records
        codes, distinct = pd.factorize(column.astype(object).map(str, na_action="ignore"))
    return codes, distinct.tolist()


def is_blank(value: object) -> bool:
    """Whether a cell is text with nothing in it, which counts as missing."""
    return isinstance(value, str) and not value.strip()
