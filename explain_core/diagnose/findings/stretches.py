"""Measures how far a curve, and each row's own curve, is from always rising."""

from functools import partial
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


def falling_stretches(values: np.ndarray, counts: np.ndarray) -> list[Violation]:
    """Isotonic regression: pool neighbours until the pools' means rise. The worst pool is first."""
    # A cell without rows still decides for new cases, so it keeps a little weight.
    weights = np.maximum(counts, 1e-3)
    pools: list[tuple[int, float, float]] = []  # first cell, mean, weight
    for cell, (mean, weight) in enumerate(zip(values.tolist(), weights.tolist(), strict=True)):
        first = cell
        while pools and pools[-1][1] > mean + ROUNDING:
            first, earlier, more = pools.pop()
            mean, weight = (mean * weight + earlier * more) / (weight + more), weight + more
        pools.append((first, mean, weight))
    stretches = []
    stops = [first for first, _, _ in pools[1:]] + [len(values)]
    for (first, mean, _), stop in zip(pools, stops, strict=True):
        if stop - first > 1:
            own, rows = values[first:stop], counts[first:stop]
            start, end = largest_fall(own)
            distance, size = float(rows @ (own - mean) ** 2), float(own[start] - own[end])
            stretches.append(Violation(first, stop - 1, int(rows.sum()), distance, size))
    return sorted(stretches, key=lambda stretch: -stretch.distance)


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
    own = direction * rows.model.respond(rows.raw)[output]

    def count(block: slice) -> Sums:
        others = direction * rows.model.respond(curves.raw(rows, block)[:, : len(numbers)])[output]
        lowest = np.where(numbers > own_cells[block], others, np.inf).min(axis=0)
        return ((own[block] - lowest >= sizes[:, None]).sum(axis=1),)

    return rows.sum_blocks(count, bitset_rows(cells.offsets, curves.size))
