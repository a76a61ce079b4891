"""Measures how far a curve, and each row's own curve, is from always rising."""

from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from explain_core.explain.dependence import RowCurves
from explain_core.explain.grid import Grid
from explain_core.explain.rows import Rows, RowSet, Sums

ROUNDING = 1e-6


class Violation(NamedTuple):
    """Cells that a rising curve would have to flatten."""

    first: int
    last: int
    rows: int
    distance: float  # the rows' weighted squared distance from the flat line
    size: float  # of its largest fall


def violations_of_rising(
    values: np.ndarray, counts: np.ndarray, masses: np.ndarray
) -> list[Violation]:
    """The pools of the isotonic regression, the worst first."""
    from scipy.optimize import isotonic_regression

    # A cell without rows still decides for new cases, so it keeps a little weight. The slight
    # slope keeps cells that are level, to rounding, out of the pools.
    slope = ROUNDING * np.arange(len(values))
    fit = isotonic_regression(
        values + slope,
        weights=np.maximum(masses, 1e-3 * (masses.sum() / max(counts.sum(), 1) or 1)),
    )
    violations = []
    for first, stop in pairwise(fit.blocks.tolist()):
        if stop - first > 1:
            own, rows = values[first:stop], counts[first:stop]
            start, end = largest_fall(own)
            distance, size = (
                float(masses[first:stop] @ (own - fit.x[first]) ** 2),
                float(own[start] - own[end]),
            )
            violations.append(Violation(first, stop - 1, int(rows.sum()), distance, size))
    return sorted(violations, key=lambda violation: -violation.distance)


def largest_fall(values: np.ndarray) -> tuple[int, int]:
    """Where it starts and where it ends, with no level stretch at either end."""
    end = int((np.maximum.accumulate(values) - values).argmax())
    return end - int(values[end::-1].argmax()), end


def rows_that_fall(
    rows: RowSet, feature: int, output: int, direction: int, sizes: np.ndarray
) -> np.ndarray:
    """Per size, the rows whose own prediction some higher value would move so far the wrong way."""
    grid = Grid.shown(feature, rows)
    curves = RowCurves(rows.model.ensemble, [grid])
    return rows.total(partial(_count_falls, curves, grid, output, direction, sizes))[0]


def _count_falls(
    curves: RowCurves, grid: Grid, output: int, direction: int, sizes: np.ndarray, rows: Rows
) -> Sums:
    amounts, own = grid.cells[: grid.ordinary], direction * rows.response()[output]

    def count(block: slice) -> Sums:
        others = direction * rows.link(curves.raw(rows, block)[:, amounts])[output]
        # Codes and missing are placed after every amount, so nothing is higher than they are.
        is_higher = (
            np.arange(len(amounts))[:, None] > grid.groups[rows.cells_of(grid.feature, block)]
        )
        lowest = np.where(is_higher, others, np.inf).min(axis=0)
        return ((own[block] - lowest >= sizes[:, None]).sum(axis=1),)

    return curves.sum_blocks(rows, count)
