"""Moves a library's thresholds back to the user's own units, exactly."""

from collections.abc import Callable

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
            middle = (goes_left >> 1) + (goes_right >> 1) + (goes_left & goes_right & 1)
            left = cast(scaler.apply(_float_of_rank(middle))) <= thresholds
            goes_left = np.where(left, middle, goes_left)
            goes_right = np.where(left, goes_right, middle)
    return _float_of_rank(goes_left)


def _float_of_rank(ranks: np.ndarray) -> np.ndarray:
    """The floats that stand this many places above zero. One place beyond infinity is NaN."""
    return (np.abs(ranks) | (ranks & _SIGN)).view(np.float64)
