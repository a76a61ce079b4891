"""A column's type, and turning its cells into values of that type."""

from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from explain_core.data.reading.dates import NUMBERED, ZONE, in_utc
from explain_core.data.reading.notation import ColumnReading, Notation
from explain_core.data.reading.numbers import shifted
from explain_core.data.reading.spelling import TRUE_WORDS, merge_spellings
from explain_core.data.reading.text_column import TextColumn
from explain_core.errors import InputError
from explain_core.text.words import quoted

_TEXT = ColumnReading(Notation("text"))
_MOST_SPELLINGS = 254
_MOST_KEPT_CELLS = 1_000


@dataclass(frozen=True)
class ColumnType:
    """How to convert a column.

    Attributes:
        form: Its decimal mark, its date order or a key of `NUMBERED`. Text is "verbatim" if its
            spellings stay apart.
        units: Numbers are valid with any of these.
        debit: The unit that makes a number negative.
        fraction: Whether 25% is 0.25.
        zone: The zone of times that have none, if they are to become UTC.
        missing: The words that mean "no value" in text.
        trim: Whether verbatim text loses its outer spaces.
        notes: What was assumed, each as the end of a sentence.
        reading: What a frame records of all this.
    """

    dtype: Literal["int64", "float64", "bool", "boolean", "datetime64[us]", "str"]
    form: str = ""
    units: tuple[str, ...] = ()
    debit: str | None = None
    fraction: bool = False
    zone: str = ""
    missing: tuple[str, ...] = ()
    trim: bool = False
    notes: list[str] = field(default_factory=list)
    reading: ColumnReading = _TEXT


class Converted(NamedTuple):
    """A column's values, how they were read, and a note on merged levels or "".

    `cells` is for `Record.cells`.
    """

    values: pd.Series
    reading: ColumnReading
    note: str = ""
    cells: pd.Series | None = None


def convert(name: str, cells: TextColumn, kind: ColumnType) -> Converted:
    """A column's values, which are missing where a cell does not fit."""
    if kind.dtype == "str":
        return _levels(name, cells, kind)
    if kind.dtype == "datetime64[us]":
        values = _dates(cells, kind)
    elif kind.dtype in ("bool", "boolean"):
        values = np.where(cells.filled, cells.among(TRUE_WORDS), np.nan)[cells.positions]
    elif kind.reading.notation.kind == "duration":
        values = _durations(name, cells, kind)
    else:
        values = _numbers(cells, kind)
    column = pd.Series(values, copy=False).astype(kind.dtype)
    if cells.plain or len(cells.distinct) > _MOST_KEPT_CELLS:
        return Converted(column, kind.reading)
    rows = np.zeros(len(cells.distinct), np.int64)
    rows[cells.positions] = np.arange(len(column))
    by_value = pd.Series(cells.distinct.to_pylist(), column.take(rows), dtype=object)
    return Converted(column, kind.reading, cells=by_value[by_value.index.notna()])


def counted_in(durations: pd.Series, unit: str) -> pd.Series:
    """Durations as numbers of "s", "min", "h" or "days"."""
    return durations.astype("timedelta64[us]") / pd.Timedelta(1, "D" if unit == "days" else unit)


def _numbers(cells: TextColumn, kind: ColumnType) -> np.ndarray:
    if cells.plain and not cells.plain.is_date and "" in kind.units:
        return cells.plain.values
    units = cells.numbers.units
    signs = np.select([units == kind.debit, units.isin(kind.units)], [-1, 1], np.nan)
    values = signs * cells.numbers.values(kind.form)
    if kind.fraction:
        percents = np.flatnonzero(units == "%")
        values[percents] = [shifted(value, -2) for value in values[percents].tolist()]
    return values[cells.positions]


def _dates(cells: TextColumn, kind: ColumnType) -> np.ndarray:
    if kind.form in NUMBERED:
        values = NUMBERED[kind.form](_numbers(cells, replace(kind, form=".")).astype(float))
    elif cells.plain and cells.plain.is_date:
        values = cells.plain.values
    else:
        values = cells.dates[kind.form][cells.positions]
    if not kind.zone:
        return values
    return np.where(cells.matching(ZONE)[cells.positions], values, in_utc(values, kind.zone))


def _durations(name: str, cells: TextColumn, kind: ColumnType) -> np.ndarray:
    """A bare number is in the column's own unit, and any other cell says what it is in."""
    values = np.where(cells.numbers.units == "", cells.numbers.values("."), np.nan)
    spelt = cells.filled & np.isnan(values)
    texts = pd.Series(cells.distinct.filter(spelt).to_pylist(), dtype=object)
    durations = pd.to_timedelta(texts, errors="coerce")
    if durations.isna().any():
        raise InputError(
            f"The column '{name}' must hold durations, but it holds "
            f"{quoted(texts[durations.isna()][:1])}. Write them like 1:30:00 or 90 min."
        )
    values[spelt] = counted_in(durations, kind.reading.notation.unit)
    return values[cells.positions]


def verbatim(written: pa.Array, kind: ColumnType) -> pd.Series:
    """Text whose spellings stay apart."""
    return (pc.utf8_trim_whitespace(written) if kind.trim else written).to_pandas()


def _levels(name: str, cells: TextColumn, kind: ColumnType) -> Converted:
    if kind.form == "verbatim":
        return Converted(verbatim(cells.written, kind), kind.reading)
    written = cells.distinct
    if kind.missing:
        written = pc.if_else(cells.among(kind.missing), None, written)
    levels = merge_spellings(written, cells.counts)
    values = levels.take(cells.positions).to_pandas()
    if levels.equals(written):
        return Converted(values, kind.reading)
    differ = pc.not_equal(written, levels)
    merged = list(
        zip(written.filter(differ).to_pylist(), levels.filter(differ).to_pylist(), strict=True)
    )
    note = (
        f"In '{name}': spellings of one level were merged, such as "
        f"{quoted(merged[0][:1])} into {quoted(merged[0][1:])}."
    )
    beyond_case = [pair for pair in merged if pair[0].casefold() != pair[1].casefold()]
    notation = replace(kind.reading.notation, spellings=tuple(beyond_case[:_MOST_SPELLINGS]))
    return Converted(values, replace(kind.reading, notation=notation), note)
