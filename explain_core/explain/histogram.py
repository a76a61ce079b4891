"""The histogram under a curve, and the stretch of a skewed feature that makes a readable axis."""

from collections.abc import Callable

import numpy as np

from explain_core.explain.axis import Histogram

_BINS = 48
_BINS_IN_A_TAIL = 16


def bins_of(column: np.ndarray) -> Histogram | None:
    """The spread of a column's finite values, if it has any."""
    values = np.sort(column[np.isfinite(column)].astype(float))
    if not values.size:
        return None
    low, high = values[0], values[-1]
    whole = bool((values == np.floor(values)).all())

    def middle_of(tail: float) -> tuple[float, float]:
        outside = int(tail * len(values))
        return values[outside], values[-1 - outside]

    start, end = (low, high) if whole and high - low <= _BINS else usual_range(middle_of)
    if whole or start == end:
        width = np.ceil((end - start + 1) / (_BINS + 1))
        bins = int((end - start) // width) + 1
        first = np.floor(start) if whole else start
        inside = first - 0.5 + width * np.arange(bins + 1)
    else:
        inside = np.linspace(start, end, _BINS + 1)
    before = np.linspace(min(low, inside[0]), inside[0], _BINS_IN_A_TAIL + 1)
    after = np.linspace(inside[-1], max(high, inside[-1]), _BINS_IN_A_TAIL + 1)
    edges = np.unique(np.concatenate([before, inside, after]))
    return Histogram(edges, np.zeros(0), (float(start), float(end)), whole).recounted(values)


def usual_range(middle_of: Callable[[float], tuple[float, float]]) -> tuple[float, float]:
    """The whole range, less far tails that would take over a third of it.

    `middle_of(tail)` gives the range of the values when that share is left out at each end.
    """
    low, high = middle_of(0)
    for tail in (0.1, 0.01):
        start, end = middle_of(tail)
        if end > start:
            reach = 1.5 * (end - start)
            nearly_low, nearly_high = middle_of(0.001)
            start, end = max(nearly_low, start - reach), min(nearly_high, end + reach)
            if end - start < (high - low) * 2 / 3:
                return float(start), float(end)
            break
    return float(low), float(high)
