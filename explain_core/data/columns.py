"""Naming and finding columns, and taking one as numbers or dates whatever its dtype."""

from typing import Any, Literal, get_args

import numpy as np
import pandas as pd
import pyarrow as pa

from explain_core.data.reading.dates import LOOKS_LIKE_DATE, parse_dates
from explain_core.data.reading.options import Table
from explain_core.data.reading.spelling import text_names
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
    raise InputError(
        "The data must be a pandas DataFrame, a polars one or an array of rows and columns, "
        f"not a {type(rows).__name__}."
    )


def column_of(frame: pd.DataFrame, name: str) -> pd.Series:
    """The column with this name, or the one that `text_names` would give it."""
    if name not in frame.columns or not frame.columns.is_unique:
        frame = with_text_names(frame)
    if name not in frame.columns:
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
    if first.empty or not first.str.contains(LOOKS_LIKE_DATE).all():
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
        values = column.to_numpy()
        return values if keep_float32 and dtype == np.float32 else values.astype(float, copy=False)
    if dtype.kind == "m":
        return numbers_of(column.astype("timedelta64[us]") / pd.Timedelta(days=1))
    if dtype.kind in "iufb":
        return column.to_numpy(dtype=float, na_value=np.nan)
    codes, distinct = distinct_values(column)
    return np.array([*(_number(value, column.name) for value in distinct), np.nan])[codes]


def _number(value: object, name: object) -> float:
    if is_blank(value):
        return np.nan
    try:
        return float(value)  # type: ignore[arg-type]
    except (TypeError, ValueError, OverflowError):
        raise InputError(
            f"The column '{name}' must hold numbers, but it holds '{str(value)[:40]}'. "
            "Correct that cell, or leave it empty."
        ) from None


def dates_of(column: pd.Series) -> pd.Series:
    """A column as dates, read as they would be from a file: times with a zone become UTC."""
    if column.dtype.kind == "M":
        if isinstance(column.dtype, np.dtype):
            return column
        return pd.to_datetime(column, utc=True).dt.tz_localize(None)
    codes, distinct = distinct_values(column)
    texts = np.array([str(value).strip() for value in distinct], dtype=object)
    dates = np.full(len(texts) + 1, "NaT", dtype="datetime64[us]")
    if (filled := np.flatnonzero(texts != "")).size:
        dates[filled] = _read_dates(texts[filled], column.name)
    return pd.Series(dates[codes], column.index, name=column.name)


def _read_dates(texts: np.ndarray, name: object) -> np.ndarray:
    by_order = parse_dates(pa.array(texts))
    best = max(by_order.values(), key=lambda dates: np.count_nonzero(~np.isnat(dates)))
    unclear = np.isnat(best)
    # Only day and month can be mistaken for each other: a short year comes last, if it can.
    for other in (by_order["month_first"], by_order["day_first"]):
        if not np.isnat(other).any():
            unclear |= other != best
    if unclear.any():
        raise InputError(
            f"The column '{name}' must hold dates that can be read in one way, but it holds "
            f"'{texts[unclear][0][:40]}'. Write them with the year first, as in 2024-01-31."
        )
    return best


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
