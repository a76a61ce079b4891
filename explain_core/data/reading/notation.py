"""How a column's cells were written: what the reader finds, and a model remembers."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Literal

import pandas as pd
from pydantic import TypeAdapter, ValidationError

from explain_core.data.reading.spelling import recased_names

Percent = Literal["number", "fraction"]

ATTRS_KEY = "glassboost"
SIGN_WORDS = (("DR", "CR"), ("S", "H"))  # Debit and credit, as bank statements mark them.
_SAME_UNITS = (
    "€ eur euro euros",
    "$ usd us$ dollar dollars",
    "£ gbp",
    "¥ jpy cny 円 元",
    "₹ inr rs",
    "₩ krw 원",
    "chf fr",
    "zł pln",
    "kč czk",
    "s sec second seconds",
    "min minute minutes",
    "h hr hrs hour hours",
    "days d day",
)
_UNIT_NAMES = {name: names.split()[0] for names in _SAME_UNITS for name in names.split()}


@dataclass(frozen=True)
class Notation:
    """How a column was written. An empty field means that its cells did not say.

    Attributes:
        kind: What the cells held. Empty for a model that was saved without its notations.
        decimal: The decimal mark.
        grouped: Whether the other mark stood between thousands.
        unit: The unit as it was written, or "DR/CR" for marks of sign. Durations are counted in
            "s" or "days".
        whole: Whether every number was whole.
        percent: Whether 25% is the "number" 25 or the "fraction" 0.25.
        missing: The stray words, in lower case, that were gaps among numbers or dates.
        forced: Whether the column was told to be a number, so that any word is a gap.
        date_order: "day_first", "month_first" or "year_first", or for dates that were written as
            numbers, "serial" (days since 1900) or "compact" (YYYYMMDD).
        zone: The time zone of the times: a name, an offset, or "several".
        aware: Whether the training frame's own times carried that zone. The reader's are in UTC.
        timed: Whether any date had a time of day.
        keep_na: Whether NA, NULL and the like were levels.
        spellings: Pairs of a spelling and the level that it was merged into.
        encoding: The encoding of the text file, unless that was a form of Unicode.
    """

    kind: Literal["", "number", "duration", "date", "boolean", "text"] = ""
    decimal: str = ""
    grouped: bool = False
    unit: str = ""
    whole: bool = False
    percent: Percent | Literal[""] = ""
    missing: tuple[str, ...] = ()
    forced: bool = False
    date_order: str = ""
    zone: str = ""
    aware: bool = False
    timed: bool = False
    keep_na: bool = False
    spellings: tuple[tuple[str, str], ...] = ()
    encoding: str = ""

    @property
    def shown_unit(self) -> str:
        """The unit that the values are in. Fractions have none, nor have debits and credits."""
        is_signs = tuple(self.unit.split("/")) in SIGN_WORDS
        return "" if is_signs or (self.unit, self.percent) == ("%", "fraction") else self.unit

    def decimal_mark(self, mark: str) -> str:
        """The decimal mark of a number such as 1.234 or 1,234 with this `mark` in it, or ""."""
        return self.decimal if self.grouped or mark == self.decimal else ""


@dataclass(frozen=True)
class ColumnReading:
    """How the reader typed a column. It travels with the frame, in `frame.attrs`.

    Attributes:
        notation: How the column was written, as far as the reader could tell.
        assumed: Where its cells left the decimal mark or date order open, what settled that:
            other columns of the "file", or a "default".
        in_sheet: Whether it came from a workbook, which stores 25% as 0.25.
        gaps: The words, in lower case, that became missing values.
    """

    notation: Notation
    assumed: Literal["", "file", "default"] = ""
    in_sheet: bool = False
    gaps: tuple[str, ...] = ()


@dataclass(frozen=True)
class Expected:
    """What a model needs a column as, and how that column was written in training.

    "levels" are numbers or dates among which any other text is a level not seen in training.
    A `spare` column is one that the model can do without, so a fault in it refuses no file.
    With `trim`, its text must match exactly, apart from the spaces around a file's cells.
    """

    form: Literal["number", "date", "levels", "text"]
    notation: Notation = Notation()
    spare: bool = False
    trim: bool = False

    @property
    def gaps(self) -> tuple[str, ...]:
        """The words that were gaps among its numbers or dates."""
        return () if self.form == "text" else self.notation.missing


def expected_of(names: Sequence[str], expected: Mapping[str, Expected]) -> dict[str, Expected]:
    """What is expected of a table's columns, whose names may be in another letter case."""
    recased = recased_names(names, expected)
    return {name: expected[own] for name in names if (own := recased.get(name, name)) in expected}


class Record(str):
    """A frame's readings as JSON, which pandas keeps through its operations and in Parquet.

    `cells` holds, for columns of few values that a model might read otherwise, each cell by value.
    That stays in memory, so a part of the frame that is saved tells nothing of the other rows.
    """

    readings: Mapping[str, ColumnReading]
    cells: Mapping[str, pd.Series]

    def __deepcopy__(self, memo: Any) -> "Record":
        return self  # pandas copies `attrs` deeply in every operation.

    def __reduce__(self) -> tuple:
        return str, (str(self),)


_READINGS = TypeAdapter(dict[str, ColumnReading])


def record_readings(
    rows: Any, readings: Mapping[str, ColumnReading], cells: Mapping[str, pd.Series] | None = None
) -> Any:
    """Note on a frame or a column how it was read, and return it. See `Record` for `cells`."""
    record = Record(_READINGS.dump_json(dict(readings), exclude_defaults=True).decode())
    record.readings, record.cells = dict(readings), dict(cells or {})
    rows.attrs = {**rows.attrs, ATTRS_KEY: record}
    return rows


def readings_of(rows: pd.DataFrame | pd.Series) -> Mapping[str, ColumnReading]:
    """How the columns of a frame, or of the frame that a column is from, were read."""
    return parse_readings(rows.attrs.get(ATTRS_KEY))


def recorded_cells(rows: pd.DataFrame | pd.Series) -> Mapping[str, pd.Series]:
    """The `Record.cells` of a frame, or of the frame that a column is from."""
    return getattr(rows.attrs.get(ATTRS_KEY), "cells", {})


def parse_readings(record: object) -> Mapping[str, ColumnReading]:
    """The readings in a record. Anything else holds none."""
    if isinstance(record, Record):
        return record.readings
    return _parsed(record) if isinstance(record, str) else {}


@lru_cache(maxsize=4)  # Each column of a frame from Parquet asks for the whole record.
def _parsed(record: str) -> dict[str, ColumnReading]:
    try:
        return _READINGS.validate_json(record)
    except ValidationError:
        return {}


def unit_key(unit: str) -> str:
    """One spelling for a unit: € and EUR share a key, as do "year" and "Years"."""
    word = unit.strip().removesuffix(".")
    # In a symbol, a capital or a last s may matter: mW and MW, or m and ms.
    if word.lower() in _UNIT_NAMES or re.fullmatch(r"\w{4,}|(?i:k[gm]|lbs?|yrs?)", word):
        return _UNIT_NAMES.get(word.lower(), word.lower().removesuffix("s"))
    return word
