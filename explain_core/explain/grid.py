"""Which of a feature's cells a result lists, and how many rows lie in each."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from explain_core.engine.cells import Cells
from explain_core.explain.rows import Rows, RowSet, Sums


class Grid(NamedTuple):
    """The listed cells of one feature. Each may stand for a run of its neighbours."""

    feature: int
    cells: np.ndarray  # ascending, with missing last
    groups: np.ndarray  # per model cell, the place of the one that stands for it, or len(cells)
    sampled: bool = False  # whether the neighbours may have other results than the listed cell

    @classmethod
    def whole(cls, cells: Cells, feature: int) -> "Grid":
        """Every cell but the unseen one."""
        return cls(feature, np.arange(cells.missing(feature) + 1), np.arange(cells.sizes[feature]))

    @classmethod
    def merged(cls, cells: Cells, feature: int, groups: np.ndarray) -> "Grid":
        """One cell for each run of cells that `groups` gives the same number."""
        listed = np.arange(groups[cells.missing(feature)] + 1)
        return cls(feature, np.searchsorted(groups, listed), groups)

    @classmethod
    def of_at_most(cls, points: int, feature: int, reference: RowSet) -> "Grid":
        """The commonest levels, or numbers spread over both the rows and the whole range."""
        cells = reference.model.ensemble.cells
        missing = cells.missing(feature)
        if missing < points:
            return cls.whole(cells, feature)
        counts = reference.counts[cells.slots(feature)][:missing]
        every = np.arange(cells.sizes[feature])
        if cells.levels[feature] >= 0:
            commonest = np.argsort(-counts, kind="stable")[: points - 1]
            listed = np.append(np.sort(commonest), missing)
            groups = np.where(np.isin(every, listed), np.searchsorted(listed, every), points)
            return cls(feature, listed, groups)
        progress = np.cumsum(counts + (counts.mean() or 1))
        spread = np.searchsorted(progress, np.linspace(progress[0], progress[-1], points - 1))
        listed = np.append(np.unique(spread), missing)
        return cls(feature, listed, np.searchsorted((listed[1:] + listed[:-1]) / 2, every), True)


def count_on(grids: Sequence[Grid], rows: RowSet) -> np.ndarray:
    """How many rows lie at each point of the grids' product."""
    if len(grids) > 1:
        return rows.total(partial(_count, grids))[0]
    (grid,) = grids
    counts = rows.counts[rows.model.ensemble.cells.slots(grid.feature)]
    return np.bincount(grid.groups, counts)[: len(grid.cells)].astype(np.int64)


def sum_on(grids: Sequence[Grid], rows: Rows, amounts: np.ndarray | None = None) -> np.ndarray:
    """The sum of an amount per row, or the number of rows, at each point of the grids' product."""
    shape = [len(grid.cells) + 1 for grid in grids]
    point = np.zeros(len(rows), np.int64)
    for grid, length in zip(grids, shape, strict=True):
        point = point * length + grid.groups[rows.cells_of(grid.feature)]
    sums = np.bincount(point, amounts, np.prod(shape)).reshape(shape)
    return sums[(slice(-1),) * len(grids)]


def _count(grids: Sequence[Grid], rows: Rows) -> Sums:
    return (sum_on(grids, rows),)
