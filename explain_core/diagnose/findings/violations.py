"""Measures how far a curve, and each row's own curve, is from always rising."""

from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from explain_core.engine.bitsets import bitset_rows
from explain_core.explain.dependence import RowCurves
from explain_core.explain.grid import Grid
from explain_core.explain.rows import Rows, RowSet, Sums

ROUNDING = 1e-6


class Violation(NamedTuple):
    """Cells that a rising curve would have to flatten."""

    first: int
    last: int
    rows: int
    distance: float  # the rows' summed squared distance from the flat line
    size: float  # of its largest fall


def violations_of_rising(values: np.ndarray, counts: np.ndarray) -> list[Violation]:
    """The pools of the isotonic regression, the worst first."""
    from scipy.optimize import isotonic_regression

    # A cell without rows still decides for new cases, so it keeps a little weight. The slight
    # slope keeps cells that are level, to rounding, out of the pools.
    slope = ROUNDING * np.arange(len(values))
    fit = isotonic_regression(values + slope, weights=np.maximum(counts, 1e-3))
    violations = []
    for first, stop in pairwise(fit.blocks.tolist()):
        if stop - first > 1:
            own, rows = values[first:stop], counts[first:stop]
            start, end = largest_fall(own)
            distance, size = float(rows @ (own - fit.x[first]) ** 2), float(own[start] - own[end])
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
    ensemble = rows.model.ensemble
    curves = RowCurves(ensemble, [Grid.whole(ensemble.cells, feature)])
    return rows.total(partial(_count_falls, curves, feature, output, direction, sizes))[0]


def _count_falls(
    curves: RowCurves, feature: int, output: int, direction: int, sizes: np.ndarray, rows: Rows
) -> Sums:
    cells = rows.model.ensemble.cells
    own_cells, numbers = rows.cells_of(feature), np.arange(int(cells.missing(feature)))[:, None]
    own = direction * rows.response()[output]

    def count(block: slice) -> Sums:
        others = direction * rows.model.respond(curves.raw(rows, block)[:, : len(numbers)])[output]
        lowest = np.where(numbers > own_cells[block], others, np.inf).min(axis=0)
        return ((own[block] - lowest >= sizes[:, None]).sum(axis=1),)

    return rows.sum_blocks(count, bitset_rows(cells.offsets, curves.size))
