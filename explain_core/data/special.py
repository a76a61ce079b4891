"""Special codes: numbers such as −999 that stand for "unknown" or "never", and are no amounts."""

import re
from collections.abc import Iterable
from numbers import Real

import numpy as np
import pandas as pd

from explain_core.data.columns import numbers_of
from explain_core.errors import InputError

MAX_CODES = 12
_NINES = re.compile(r"9{2,}[6-9]?(\.9+)?")  # 99, 998, 9999 or 999.9
_FEWEST_ROWS, _LEAST_SHARE = 10, 0.001
_MOST_NEGATIVE_CODES = 6
_NEIGHBOURS = 10


def guess_special(values: np.ndarray) -> tuple[float, ...]:
    """The values that are frequent and evidently no amounts.

    They are runs of nines far beyond all other values, or a few negative whole numbers that stand
    apart in a column that is otherwise never negative.
    """
    low, high = (float(end.reduce(values, initial=0)) for end in (np.fmin, np.fmax))
    if not (_is_nines(low) or _is_nines(high) or (low < 0 and low.is_integer())):
        return ()
    distinct, counts = np.unique(values[np.isfinite(values)], return_counts=True)
    fewest = max(_FEWEST_ROWS, _LEAST_SHARE * len(values))
    is_code = _far_nines(distinct, counts, fewest)
    is_code[~is_code] = _negative_codes(distinct[~is_code], counts[~is_code], fewest)
    return tuple(distinct[is_code].tolist())


def checked_codes(name: str, given: object) -> tuple[float, ...]:
    """The codes that a user states for a column, in order and each once."""
    codes: list = list(given) if isinstance(given, Iterable) else [] if given is None else [given]
    if not all(isinstance(code, Real) and np.isfinite(float(code)) for code in codes):
        raise InputError(f"The special codes of '{name}' must be numbers, such as [-999].")
    if len(set(codes)) > MAX_CODES:
        raise InputError(
            f"'{name}' can have {MAX_CODES} special codes. With more, make it a category."
        )
    return tuple(sorted({float(code) + 0.0 for code in codes}))


def amounts_of(values: np.ndarray, codes: tuple[float, ...]) -> np.ndarray:
    """The values, with a gap in place of each code."""
    return np.where(np.isin(values, codes), np.nan, values) if codes else values


def rows_with_codes(column: pd.Series, codes: tuple[float, ...]) -> dict[float, int]:
    """How many rows hold each code."""
    values = numbers_of(column)
    return {code: int(np.count_nonzero(values == code)) for code in codes}


def _is_nines(value: float) -> bool:
    return bool(_NINES.fullmatch(f"{abs(value):.15g}"))


def _far_nines(distinct: np.ndarray, counts: np.ndarray, fewest: float) -> np.ndarray:
    is_code = np.zeros(len(distinct), bool)
    for inwards in (slice(None), slice(None, None, -1)):
        ends = [_is_nines(value) for value in distinct[inwards][:4]]
        is_code[inwards][: [*ends, False].index(False)] = True
    amounts = distinct[~is_code]
    if len(amounts) < 2 or np.mean(amounts // 1 % 10 == 9) > 0.5:  # such as prices: 199, 499, 999
        return np.zeros(len(distinct), bool)
    reach = (amounts[-1] - amounts[0]) / 2
    below = is_code & (distinct < amounts[0] - reach)
    above = is_code & (distinct > amounts[-1] + reach)
    return (below & (counts[below].sum() >= fewest)) | (above & (counts[above].sum() >= fewest))


def _negative_codes(distinct: np.ndarray, counts: np.ndarray, fewest: float) -> np.ndarray:
    negative = distinct < 0
    codes, lowest = distinct[negative], distinct[~negative][:_NEIGHBOURS]
    if not 0 < len(codes) <= _MOST_NEGATIVE_CODES or len(lowest) < 5 or (codes % 1).any():
        return np.zeros(len(distinct), bool)
    # The cold end of whole degrees neither leaves a gap nor piles up.
    has_gap = lowest[0] - codes[-1] > 2.5 * np.median(np.diff(lowest))
    piles_up = counts[negative].max() > 3 * counts[~negative][1:_NEIGHBOURS].max()
    stands_apart = has_gap or (piles_up and len(distinct) > 2 * _NEIGHBOURS)
    return negative & bool(stands_apart and counts[negative].sum() >= fewest)
