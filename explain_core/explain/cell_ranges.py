"""What the reference rows show of each cell of a numeric feature."""

from typing import NamedTuple

import numpy as np

from explain_core.explain.rows import RowSet

# The libraries set infinities apart with a cut at a huge number.
_AS_GOOD_AS_INFINITE = 1e30


class CellRanges(NamedTuple):
    """A feature's cells, less the missing one. An empty cell is given a value of its own."""

    edges: np.ndarray
    lows: np.ndarray
    highs: np.ndarray
    empty: np.ndarray
    ends: tuple[float, float]  # the least and the greatest finite value among those
    whole_numbers: bool

    @classmethod
    def of(cls, feature: int, reference: RowSet) -> "CellRanges":
        """Made once per feature."""
        return reference.remember(("seen", feature), lambda: _seen(feature, reference))

    def of_runs(self, firsts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The lows and highs of the runs of cells that start at these, from seen values."""
        lows = np.minimum.reduceat(np.where(self.empty, np.inf, self.lows), firsts)
        highs = np.maximum.reduceat(np.where(self.empty, -np.inf, self.highs), firsts)
        none, own = lows > highs, self.lows[firsts]
        return np.where(none, own, lows), np.where(none, own, highs)


def _seen(feature: int, reference: RowSet) -> CellRanges:
    cells = reference.model.ensemble.cells
    edges = np.concatenate([[-np.inf], cells.cuts[feature], [np.inf]])
    ranges = reference.ranges[cells.slots(feature)][:-1]
    lows, highs = ranges[:, 0].copy(), -ranges[:, 1]
    empty = np.isinf(lows)
    seen = ranges[~empty]
    ends = (seen[0, 0], -seen[-1, 1]) if seen.size else (0.0, 0.0)
    if empty.any():
        lows[empty] = _round_numbers(edges[:-1][empty], edges[1:][empty], *ends)
        has_rows = reference.counts[cells.slots(feature)][:-1] > 0
        infinite = empty & (has_rows | (np.abs(lows) > _AS_GOOD_AS_INFINITE))
        for end, infinity in ((0, -np.inf), (-1, np.inf)):
            if infinite[end]:
                lows[end] = infinity
        highs[empty] = lows[empty]
        near = lows[empty & ~infinite]
        ends = near.min(initial=ends[0]), near.max(initial=ends[1])
    return CellRanges(edges, lows, highs, empty, ends, bool((seen == np.floor(seen)).all()))


def _round_numbers(above: np.ndarray, up_to: np.ndarray, low: float, high: float) -> np.ndarray:
    """A short number inside each empty cell, near the data where the cell is a wide one."""
    margin = (high - low) / 10 or 1.0
    with np.errstate(all="ignore"):
        start = np.maximum(above, np.minimum(up_to, low) - margin)
        end = np.minimum(up_to, np.maximum(above, high) + margin)
        middles = start / 2 + end / 2
        found = np.where(np.isfinite(up_to), up_to, np.nextafter(above, np.inf))
        for decimals in range(17, -10, -1):
            rounded = np.round(middles, decimals)
            found = np.where((start < rounded) & (rounded <= end), rounded, found)
    return np.where(up_to == -np.inf, up_to, found)
