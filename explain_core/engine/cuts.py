"""Finds cuts in the user's own units, exactly, by bisecting over the floats."""

from collections.abc import Callable, Sequence

import numpy as np

from explain_core.data.scaling import Scaler

_SIGN = np.int64(-(2**63))
_PROBES_AT_ONCE = 2_048


def original_cuts(
    thresholds: np.ndarray, scaler: Scaler, cast: Callable[[np.ndarray], np.ndarray]
) -> np.ndarray:
    """The greatest float64 `x` with `cast(scaler.apply(x)) <= threshold`, or NaN if there is none.

    Scaling and casting never decrease, so bisecting over the floats finds it in 64 steps. The first
    probes are where it lies without scaling, which mostly leaves none to do.
    """
    infinity = int(np.array(np.inf).view(np.int64))
    goes_left = np.full(len(thresholds), -infinity - 1)
    goes_right = np.full(len(thresholds), infinity + 1)
    with np.errstate(all="ignore"):
        next_single = np.nextafter(thresholds.astype(np.float32), np.float32(np.inf))
        likely = (_rank_of_float(cut) for cut in (thresholds, (thresholds + next_single) / 2))
        guesses = [rank + step for rank in likely for step in (-1, 0, 1)]
        while (is_open := goes_left + 1 < goes_right).any():
            probe = guesses.pop() if guesses else _halfway(goes_left, goes_right)
            is_open &= (goes_left < probe) & (probe < goes_right)
            left = cast(scaler.apply(_float_of_rank(probe))) <= thresholds
            goes_left = np.where(is_open & left, probe, goes_left)
            goes_right = np.where(is_open & ~left, probe, goes_right)
    return _float_of_rank(goes_left)


def changes(
    label: Callable[[list[np.ndarray]], np.ndarray], grids: Sequence[np.ndarray], most: np.ndarray
) -> list[np.ndarray | None]:
    """For each of several step functions, every float after which its value changes.

    Args:
        label: From one column of numbers per function, all of one length, to functions × rows.
        grids: Per function, sorted numbers from its first to its last, with 0 if that lies between.
            Where two neighbours have the same value, so must all the numbers between them.
        most: Per function, how many changes it may have. One that has more gives None.
    """
    spans = [np.column_stack([ranks[:-1], ranks[1:]]) for ranks in map(_rank_of_float, grids)]
    cuts: list[np.ndarray | None] = [np.empty(0) for _ in grids]
    while open_spans := max(map(len, spans), default=0):
        parts = np.arange(max(2, _PROBES_AT_ONCE // open_spans) + 1)
        points = [_spread(own, parts) for own in spans]
        columns = [np.full(open_spans * len(parts), grid[0]) for grid in grids]
        for column, own in zip(columns, points, strict=True):
            column[: own.size] = _float_of_rank(own.ravel())
        for j, (own, labels) in enumerate(zip(points, label(columns), strict=True)):
            labels = labels[: own.size].reshape(own.shape)
            differs = labels[:, :-1] != labels[:, 1:]
            low, high = own[:, :-1][differs], own[:, 1:][differs]
            found = high - low == 1
            if (known := cuts[j]) is None or len(known) + len(low) > most[j]:
                cuts[j], spans[j] = None, spans[j][:0]
            else:
                cuts[j] = np.union1d(known, _float_of_rank(low[found]))
                spans[j] = np.column_stack([low[~found], high[~found]])
    return cuts


def _spread(spans: np.ndarray, parts: np.ndarray) -> np.ndarray:
    """Spans × parts: ranks at equal steps from each span's first to its last."""
    low, high = spans[:, :1], spans[:, 1:]
    steps = -(-(high - low) // parts[-1])
    return low + np.minimum(steps * parts, high - low)


def cuts_around(values: Sequence[float]) -> np.ndarray:
    """The sorted cuts that give each of these numbers a cell of its own."""
    return np.union1d(np.nextafter(values, -np.inf), values)


def _halfway(low: np.ndarray, high: np.ndarray) -> np.ndarray:
    """The mean of two ranks, rounded down. Their sum could overflow."""
    return (low >> 1) + (high >> 1) + (low & high & 1)


def _rank_of_float(values: np.ndarray) -> np.ndarray:
    return np.sign(values).astype(np.int64) * np.abs(values).view(np.int64)


def _float_of_rank(ranks: np.ndarray) -> np.ndarray:
    """The floats that stand this many places above zero. One place beyond infinity is NaN."""
    return (np.abs(ranks) | (ranks & _SIGN)).view(np.float64)
