"""How a column's cells were written: what the reader finds, and a model remembers."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

import pandas as pd
from pydantic import TypeAdapter, ValidationError

Percent = Literal["number", "fraction"]

ATTRS_KEY = "glassboost"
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
        unit: The unit as it was written. Durations are counted in "s" or "days".
        percent: Whether 25% is the "number" 25 or the "fraction" 0.25.
        missing: The words, in lower case, that were gaps among numbers or dates.
        date_order: "day_first", "month_first" or "year_first", or for dates that were written as
            numbers, "serial" (days since 1900) or "compact" (YYYYMMDD).
        zone: The time zone of the times: a name, an offset, or "UTC" for several.
        timed: Whether any date had a time of day.
        keep_na: Whether NA, NULL and the like were levels.
        spellings: Pairs of a spelling and the level that it was merged into.
        encoding: The encoding of the text file, unless that was a form of Unicode.
    """

    kind: Literal["", "number", "duration", "date", "boolean", "text"] = ""
    decimal: str = ""
    grouped: bool = False
    unit: str = ""
    percent: Percent | Literal[""] = ""
    missing: tuple[str, ...] = ()
    date_order: str = ""
    zone: str = ""
    timed: bool = False
    keep_na: bool = False
    spellings: tuple[tuple[str, str], ...] = ()
    encoding: str = ""

    def decimal_mark(self, mark: str) -> str:
        """The decimal mark of a number such as 1.234 or 1,234 with this `mark` in it, or ""."""
        return self.decimal if self.grouped or mark == self.decimal else ""


@dataclass(frozen=True)
class Reading:
    """How the reader typed a column. It travels with the frame, in `frame.attrs`.

    Attributes:
        notation: How the column was written, as far as the reader could tell.
        assumed: Whether the cells left their decimal mark or date order open.
        in_sheet: Whether it came from a workbook, which stores 25% as 0.25.
        cells: Its distinct cells, if they are few and a model might read them otherwise.
    """

    notation: Notation
    assumed: bool = False
    in_sheet: bool = False
    cells: tuple[str, ...] = ()


_READINGS = TypeAdapter(dict[str, Reading])


def record_readings(frame: pd.DataFrame, readings: Mapping[str, Reading]) -> pd.DataFrame:
    """Note on a frame how its columns were read, and return it."""
    # pandas copies `attrs` deeply in every operation, which for one text costs nothing.
    frame.attrs[ATTRS_KEY] = _READINGS.dump_json(dict(readings), exclude_defaults=True).decode()
    return frame


def readings_of(rows: pd.DataFrame | pd.Series) -> Mapping[str, Reading]:
    """How the columns of a frame, or of the frame that a column is from, were read."""
    return parse_readings(rows.attrs.get(ATTRS_KEY))


def parse_readings(record: object) -> Mapping[str, Reading]:
    """The readings in the text that `record_readings` made. Anything else holds none."""
    return _parsed(record) if isinstance(record, str) else {}


@lru_cache(maxsize=4)  # Each of a frame's columns asks for the whole record.
def _parsed(record: str) -> dict[str, Reading]:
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
