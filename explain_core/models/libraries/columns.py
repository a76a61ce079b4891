"""The features of a model trained elsewhere, and the codes by which it knows their levels."""

from collections.abc import Collection, Iterable, Sequence

import numpy as np
import pandas as pd

from explain_core.data.columns import numbers_of
from explain_core.data.levels import Level
from explain_core.data.schema import Feature
from explain_core.errors import InputError
from explain_core.text.words import quoted

CONFIRM_SORTED = (
    "If the codes number its sorted values, name a column of the model's own predictions "
    "(predictions=) to confirm that."
)


def plain_levels(values: Iterable[object]) -> tuple[Level, ...]:
    """Levels as Python's own types, with 3.0 as 3."""
    plain = (value.item() if isinstance(value, np.generic) else value for value in values)
    whole = (int(v) if isinstance(v, float) and v.is_integer() else v for v in plain)
    return tuple(value if isinstance(value, Level) else str(value) for value in whole)


def levels_in(column: pd.Series) -> tuple[Level, ...]:
    """The levels that a column holds, sorted."""
    levels = plain_levels(column.dropna().unique())
    return tuple(sorted(levels, key=lambda level: (isinstance(level, str), level)))


def holds_numbers(column: pd.Series) -> bool:
    """Whether every value is a number, a truth value or a numeral, whatever the column's type."""
    if column.dtype.kind in "biuf":
        return True
    try:
        numbers_of(column)
    except InputError:
        return False
    return column.dtype.kind not in "mM"


def holds_flags(column: pd.Series) -> bool:
    """Whether every value is 0 or 1, with no gaps."""
    if column.dtype.kind not in "biuf":
        return False
    values = numbers_of(column, keep_float32=True)
    # Most columns fail at once.
    return all(((part == 0) | (part == 1)).all() for part in (values[:100], values))


def numeric_feature(column: pd.Series) -> Feature:
    """A feature that the model splits as a number."""
    if not holds_numbers(column):
        raise InputError(
            f"The model takes '{column.name}' as a number, but the column holds something else. "
            "Give the data as it was encoded for training."
        )
    return Feature(str(column.name))


def named_feature(column: pd.Series, levels: Iterable[object]) -> Feature:
    """A categorical feature whose level names the model knows."""
    return Feature(str(column.name), plain_levels(levels))


def coded_feature(column: pd.Series, known_codes: Iterable[int]) -> Feature:
    """A categorical feature whose values are the whole-number codes that the model knows."""
    if (codes := _whole_numbers(column)) is None:
        raise InputError(
            f"The model knows '{column.name}' only by whole-number codes, but the column holds "
            f"something else. Give the codes that it was trained on. {CONFIRM_SORTED}"
        )
    return Feature(str(column.name), tuple(sorted({*codes, *known_codes})))


def numbered_from_one(column: pd.Series, known_codes: Collection[int]) -> bool:
    """Whether a column holds 1 to n where the model knows codes from 0 to below n."""
    codes = _whole_numbers(column) or ()
    return (
        codes == tuple(range(1, len(codes) + 1))
        and 0 in known_codes
        and max(known_codes) < len(codes)
    )


def sorted_feature(column: pd.Series, known_codes: Collection[int], notes: list[str]) -> Feature:
    """A categorical feature that the model knows by each level's place among the sorted ones."""
    levels = levels_in(column)
    if max(known_codes, default=0) >= len(levels):
        raise InputError(
            f"The model knows more levels of '{column.name}' than the data holds, and does not "
            "record their names. Give rows that hold every level."
        )
    notes.append(
        f"The model does not record the levels of '{column.name}'. Its codes 0, 1, … are read as "
        f"the sorted levels {quoted(levels)}."
    )
    return Feature(str(column.name), levels)


def _whole_numbers(column: pd.Series) -> tuple[int, ...] | None:
    if not holds_numbers(column):
        return None
    numbers = np.unique(numbers_of(column.dropna()))
    whole = np.isfinite(numbers) & (numbers == numbers.round())
    return tuple(map(int, numbers)) if whole.all() else None


def library_codes(
    features: Sequence[Feature], by_value: Sequence[int], unseen: float
) -> dict[int, np.ndarray]:
    """Per categorical feature, the number that the library takes for each level and for unseen."""
    return {
        position: np.array(
            [*(levels if position in by_value else range(len(levels))), unseen], float
        )
        for position, feature in enumerate(features)
        if (levels := feature.levels) is not None
    }


def recoded(matrix: np.ndarray, codes: dict[int, np.ndarray]) -> np.ndarray:
    """A matrix with the library's codes in place of level positions."""
    matrix = matrix.copy() if codes else matrix
    for position, level_codes in codes.items():
        levels = np.nan_to_num(matrix[:, position], nan=-1).astype(np.intp)
        matrix[:, position] = np.append(level_codes, np.nan)[levels]
    return matrix
