"""A column's type, and turning its cells into values of that type."""

from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from explain_core.data.reading.dates import NUMBERED
from explain_core.data.reading.evidence import TRUE_WORDS
from explain_core.data.reading.spelling import merge_spellings
from explain_core.data.reading.text_column import TextColumn
from explain_core.text.words import quoted


@dataclass(frozen=True)
class ColumnType:
    """How to convert a column. `form` is its decimal mark, its date order or a key of `NUMBERED`.

    Numbers are valid with any of `units`, of which `debit` makes them negative. In text, the
    words in `missing` mean "no value".
    """

    dtype: Literal["int64", "float64", "bool", "boolean", "datetime64[us]", "str"]
    form: str = ""
    units: tuple[str, ...] = ()
    debit: str | None = None
    missing: tuple[str, ...] = ()
    notes: list[str] = field(default_factory=list)


def convert(name: str, cells: TextColumn, kind: ColumnType) -> tuple[pd.Series, str]:
    """The column's values, missing where a cell does not fit, and a note on merged levels or ""."""
    if kind.dtype == "str":
        return _levels(name, cells, kind)
    if kind.form in NUMBERED:
        values = NUMBERED[kind.form](_numbers(cells, replace(kind, form=".")).astype(float))
    elif kind.dtype == "datetime64[us]":
        plain = cells.plain
        values = (
            plain.values if plain and plain.is_date else cells.dates[kind.form][cells.positions]
        )
    elif kind.dtype in ("bool", "boolean"):
        values = np.where(cells.filled, cells.among(TRUE_WORDS), np.nan)[cells.positions]
    else:
        values = _numbers(cells, kind)
    return pd.Series(values, copy=False).astype(kind.dtype), ""


def _numbers(cells: TextColumn, kind: ColumnType) -> np.ndarray:
    if cells.plain and not cells.plain.is_date and "" in kind.units:
        return cells.plain.values
    units = cells.numbers.units
    signs = np.select([units == kind.debit, units.isin(kind.units)], [-1, 1], np.nan)
    return (signs * cells.numbers.values(kind.form))[cells.positions]


def _levels(name: str, cells: TextColumn, kind: ColumnType) -> tuple[pd.Series, str]:
    written = cells.distinct
    if kind.missing:
        written = pc.if_else(cells.among(kind.missing), None, written)
    levels = merge_spellings(written, cells.counts)
    note = ""
    if not levels.equals(written):
        first = pc.index(pc.not_equal(written, levels), True).as_py()
        note = (
            f"In '{name}': spellings of one level were merged, such as "
            f"{quoted([written[first].as_py()])} into {quoted([levels[first].as_py()])}."
        )
    return pd.Series(pd.array(levels.take(cells.positions), dtype="str"), copy=False), note
