"""The levels of a categorical column: their spelling, their order, and matching rows to them."""

import math
import re
from collections import Counter
from collections.abc import Iterable
from datetime import datetime

import numpy as np
import pandas as pd
import pyarrow as pa

from explain_core.data.columns import distinct_values, is_blank
from explain_core.data.reading import spelling
from explain_core.data.reading.notation import Notation
from explain_core.limits import MAX_LEVELS
from explain_core.text.words import calendar_names

Level = str | int | float | bool
OTHER = "Other"
TRUE_WORDS = (*spelling.TRUE_WORDS, "yes", "y", "t")
FALSE_WORDS = (*spelling.FALSE_WORDS, "no", "n", "f")
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d([ T]\d\d:\d\d(:\d\d(\.\d{1,6})?)?)?")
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
    spelt: dict[str, Level] = {}
    counts: Counter[Level] = Counter()
    for position in np.argsort(-rows, kind="stable").tolist():
        level = as_level(distinct[position])
        if level != "":
            counts[spelt.setdefault(str(level).casefold(), level)] += int(rows[position])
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


def are_words(levels: Iterable[Level]) -> bool:
    """Whether some levels are texts, rather than numbers, dates or truth values."""
    return any(isinstance(level, str) and not _ISO_DATE.fullmatch(level) for level in levels)


def trained_positions(
    column: pd.Series,
    levels: tuple[Level, ...],
    otherwise: float,
    notation: Notation,
    *,
    verbatim: bool = False,
) -> np.ndarray:
    """`level_positions` among a model's levels, which also match as programs respell them.

    That is in another character width or with a final period, as a code without its leading zeros,
    or as true or false for Yes or No. NA, NULL and the like are missing, unless they are levels.
    """
    positions = level_positions(column, levels, -1, verbatim=verbatim)
    if not (unmatched := np.flatnonzero(positions < 0)).size:
        return positions
    codes, distinct = distinct_values(column.take(unmatched))
    known: dict[str, float] = {}
    if not notation.keep_na:
        markers = spelling.MISSING_IN_TEXT if are_words(levels) else spelling.MISSING_MARKERS
        known = dict.fromkeys(_loose_keys(markers), np.nan)
    exact_texts = verbatim and are_words(levels)
    respelt = known | _respellings(levels, notation)
    found = [
        (known if exact_texts and isinstance(value, str) else respelt).get(key, otherwise)
        for value, key in zip(distinct, _loose_keys(distinct), strict=True)
    ]
    positions[unmatched] = np.array(found, float)[codes]
    return positions


def _loose_keys(values: Iterable[object]) -> list[str]:
    texts = pa.array([str(as_level(value)) for value in values], pa.string())
    return spelling.spelling_keys(spelling.clean(texts)).fill_null("").to_pylist()


def _respellings(levels: tuple[Level, ...], notation: Notation) -> dict[str, float]:
    """Each level's position, by the loose key of every other way to write it."""
    keys = _loose_keys(levels)
    found: dict[str, float] = {"": np.nan}
    digits = {key: at for at, key in enumerate(keys) if key.isascii() and key.isdigit()}
    padded = {len(key) for key in digits if key.startswith("0") and len(key) > 1}
    # Among codes that were never short, a short one has lost its zeros to a spreadsheet.
    if padded and min(padded) == min(map(len, digits)):
        bare = Counter(key.lstrip("0") or "0" for key in digits)
        for key, at in digits.items():
            if bare[short := key.lstrip("0") or "0"] == 1:
                found |= {short: at, f"{short}.0": at}
    truths = [(*TRUE_WORDS, "1"), (*FALSE_WORDS, "0")]
    sides = [[at for at, key in enumerate(keys) if key in words] for words in truths]
    if all(len(side) == 1 for side in sides) and (len(levels) == 2 or not digits):
        for words, [at] in zip(truths, sides, strict=True):
            found |= dict.fromkeys(words if len(levels) == 2 else words[:1], at)
    found |= {key: at for at, key in reversed(list(enumerate(keys)))}
    written, meant = (_loose_keys(pair[side] for pair in notation.spellings) for side in (0, 1))
    return {
        old: found[new] for old, new in zip(written, meant, strict=True) if new in found
    } | found
