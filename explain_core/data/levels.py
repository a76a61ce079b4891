"""The levels of a categorical column: their spelling, their order, and matching rows to them."""

import math
import re
from collections import Counter
from datetime import datetime

import numpy as np
import pandas as pd

from explain_core.data.columns import distinct_values, is_blank
from explain_core.limits import MAX_LEVELS
from explain_core.text.words import calendar_names

Level = str | int | float | bool
OTHER = "Other"
_NUMERAL = re.compile(r"[+-]?\d+(\.\d*)?")


def as_level(value: object) -> Level:
    """A cell as a plain value that JSON can hold. Whole numbers lose their ".0"."""
    if isinstance(value, str):
        return value.strip()
    if isinstance(value, datetime):
        return str(value).removesuffix(" 00:00:00")
    if isinstance(value, np.bool_ | np.number):
        value = value.item()
    if isinstance(value, float) and math.isfinite(value):
        return int(value) if value.is_integer() else value
    return value if isinstance(value, int) else str(value)


def level_key(level: object) -> str:
    """One spelling for a level: 3, 3.0 and "3" share a key, as do "Rent" and " rent"."""
    return str(as_level(level)).casefold()


def count_levels(column: pd.Series) -> dict[Level, int]:
    """Rows per level, commonest first, each level under its commonest spelling."""
    codes, distinct = distinct_values(column)
    rows = np.bincount(codes + 1, minlength=len(distinct) + 1)[1:]
    spelling: dict[str, Level] = {}
    counts: Counter[Level] = Counter()
    for position in np.argsort(-rows, kind="stable").tolist():
        level = as_level(distinct[position])
        if level != "":
            counts[spelling.setdefault(str(level).casefold(), level)] += int(rows[position])
    return dict(counts.most_common())


def in_order(levels: list[Level], column: pd.Series) -> tuple[Level, ...]:
    """Levels as a reader expects them: as the column orders them, Jan before Feb, A2 before A10."""
    if isinstance(column.dtype, pd.CategoricalDtype) and column.dtype.ordered:
        place = {level_key(level): at for at, level in enumerate(column.dtype.categories)}
        return tuple(sorted(levels, key=lambda level: place[level_key(level)]))
    for part in ("month", "weekday"):
        places = {level: calendar_number(level, part) for level in levels}
        if None not in places.values():
            return tuple(sorted(levels, key=lambda level: places[level] or 0))
    return tuple(sorted(levels, key=_natural_order))


def calendar_number(name: object, date_part: str | None) -> int | None:
    """The number of a month or weekday that is named, in full or by three letters or more."""
    key = level_key(name)
    names = calendar_names(date_part).items() if len(key) >= 3 else ()
    return next((number for number, full in names if full.casefold().startswith(key)), None)


def _natural_order(level: Level) -> tuple:
    if not isinstance(level, str):
        return (0, level)
    return (1, re.sub(r"\d+", lambda digits: digits[0].zfill(20), level.casefold()))


def fit_levels(column: pd.Series) -> tuple[tuple[Level, ...], bool]:
    """The levels that a model keeps, and whether the last one is a pool of all the rest."""
    levels = list(count_levels(column))
    if len(levels) <= MAX_LEVELS:
        return in_order(levels, column), False
    # A level of the user's that is itself called "Other" joins the pool.
    kept = [level for level in levels[: MAX_LEVELS + 1] if level_key(level) != level_key(OTHER)]
    return (*in_order(kept[:MAX_LEVELS], column), OTHER), True


def level_positions(
    column: pd.Series, levels: tuple[Level, ...], otherwise: float, *, verbatim: bool = False
) -> np.ndarray:
    """Each value's position among the levels: NaN if missing, `otherwise` if it is not there.

    With `verbatim`, a text matches a text only exactly.
    """
    exact = {level: position for position, level in enumerate(levels)}
    by_key = {level_key(level): position for position, level in enumerate(levels)}
    numerals = {float(key): at for key, at in by_key.items() if _NUMERAL.fullmatch(key)}

    def position_of(value: Level) -> float:
        # A model trained elsewhere may tell "a" from "A", so an exact match comes first.
        if value in exact:
            return exact[value]
        if is_blank(value):
            return np.nan
        key = level_key(value)
        if key not in by_key and _NUMERAL.fullmatch(key):
            # The level 3 may come as "3.0", and "00501" as 501. But two texts must agree.
            position = numerals.get(float(key), exact.get(float(key)))
            if position is not None and not (
                isinstance(value, str) and isinstance(levels[position], str)
            ):
                return position
        position = by_key.get(key)
        both_texts = (
            position is not None and isinstance(value, str) and isinstance(levels[position], str)
        )
        return otherwise if position is None or (verbatim and both_texts) else position

    codes, distinct = distinct_values(column)
    return np.array([*map(position_of, distinct), np.nan], dtype=float)[codes]
