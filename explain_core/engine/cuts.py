"""Finds cuts in the user's own units, exactly, by bisecting over the floats."""

from collections.abc import Callable, Sequence

import numpy as np

from explain_core.data.scaling import Scaler

_SIGN = np.int64(-(2**63))


def original_cuts(
    thresholds: np.ndarray, scaler: Scaler, cast: Callable[[np.ndarray], np.ndarray]
) -> np.ndarray:
    """The greatest float64 `x` with `cast(scaler.apply(x)) <= threshold`, or NaN if there is none.

    Scaling and casting never decrease, so bisecting over the floats finds it in 64 steps.
    """
    infinity = int(np.array(np.inf).view(np.int64))
    goes_left = np.full(len(thresholds), -infinity - 1)
    goes_right = np.full(len(thresholds), infinity + 1)
    with np.errstate(all="ignore"):
        for _ in range(64):
            middle = _halfway(goes_left, goes_right)
            left = cast(scaler.apply(_float_of_rank(middle))) <= thresholds
            goes_left = np.where(left, middle, goes_left)
            goes_right = np.where(left, goes_right, middle)
    return _float_of_rank(goes_left)


def cuts_around(values: Sequence[float]) -> np.ndarray:
    """The sorted cuts that give each of these numbers a cell of its own."""
    return np.union1d(np.nextafter(values, -np.inf), values)


def _halfway(low: np.ndarray, high: np.ndarray) -> np.ndarray:
    """The mean of two ranks, rounded down. Their sum could overflow."""
    return (low >> 1) + (high >> 1) + (low & high & 1)


def _float_of_rank(ranks: np.ndarray) -> np.ndarray:
    """The floats that stand this many places above zero. One place beyond infinity is NaN."""
    return (np.abs(ranks) | (ranks & _SIGN)).view(np.float64)
