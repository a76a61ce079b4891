"""Cuts a pair's table into few rectangles of equal points, each of which needs only one line."""

import numpy as np


def blocks_of(values: np.ndarray, joins_down: np.ndarray, joins_across: np.ndarray) -> np.ndarray:
    """Rows of top, bottom, left and right, all included, that cover the table once.

    Each `joins` says which lines of its axis may share a block with the line before.
    """
    by_rows = _grown(values, joins_down, joins_across)
    by_columns = _grown(values.T, joins_across, joins_down)[:, [2, 3, 0, 1]]
    return min(by_rows, by_columns, key=len)


def _grown(values: np.ndarray, joins_down: np.ndarray, joins_across: np.ndarray) -> np.ndarray:
    """Runs along each row. One that repeats the run above it joins that run's block."""
    opens = ~(joins_across & (values == np.roll(values, 1, axis=1)))
    rows, lefts = np.nonzero(opens)
    rights = np.nonzero(np.roll(opens, -1, axis=1))[1]
    order = np.lexsort((rows, rights, lefts))
    rows, lefts, rights = rows[order], lefts[order], rights[order]
    above = np.roll([rows + 1, lefts, rights, values[rows, lefts]], 1, axis=1)
    starts = ~(joins_down[rows] & (above == [rows, lefts, rights, values[rows, lefts]]).all(axis=0))
    return np.column_stack([rows[starts], rows[np.roll(starts, -1)], lefts[starts], rights[starts]])
