"""Which of a feature's cells a result lists, and how many rows lie in each."""

import math
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from explain_core.engine.cells import Cells
from explain_core.explain.rows import Rows, RowSet, Sums


class Grid(NamedTuple):
    """The listed cells of one feature. Each may stand for a run of its neighbours."""

    feature: int
    cells: np.ndarray  # the ordinary ones in ascending order, then special codes, then missing
    groups: np.ndarray  # per model cell, the place of the one that stands for it, or len(cells)
    sampled: bool = False  # whether the neighbours may have other results than the listed cell
    codes: int = 0  # how many of the cells are special codes

    @property
    def ordinary(self) -> int:
        """How many of the cells are amounts or levels."""
        return len(self.cells) - self.codes - 1

    @classmethod
    def whole(cls, cells: Cells, feature: int) -> "Grid":
        """Every cell but the unseen one, in the model's own order: no code is set apart."""
        return cls(feature, np.arange(cells.missing(feature) + 1), np.arange(cells.sizes[feature]))

    @classmethod
    def shown(cls, feature: int, reference: RowSet, groups: np.ndarray | None = None) -> "Grid":
        """Every cell that a reader is shown, or one for each run that `groups` numbers alike."""
        if groups is None and not reference.model.schema.features[feature].special:
            return cls.whole(reference.model.ensemble.cells, feature)
        ordinary, _ = kinds_of_cells(feature, reference)
        runs = ordinary if groups is None else groups[ordinary].astype(np.int64)
        is_first = np.diff(runs, prepend=-1) > 0
        return cls._listing(feature, reference, ordinary[is_first], is_first.cumsum() - 1)

    @classmethod
    def of_at_most(cls, points: int, feature: int, reference: RowSet) -> "Grid":
        """The heaviest levels, or numbers spread over both the rows and the whole range."""
        cells = reference.model.ensemble.cells
        ordinary, coded = kinds_of_cells(feature, reference)
        room = max(2, points - 1 - len(coded))
        if len(ordinary) <= room:
            return cls.shown(feature, reference)
        masses = reference.masses[cells.slots(feature)][ordinary]
        if cells.levels[feature] >= 0:
            listed = np.sort(np.argsort(-masses, kind="stable")[:room])
            places = np.full(len(ordinary), room + 1)
            places[listed] = np.arange(room)
            return cls._listing(feature, reference, listed, places)
        progress = np.cumsum(masses + (masses.mean() or 1))
        spread = np.searchsorted(progress, np.linspace(progress[0], progress[-1], room))
        listed = ordinary[np.unique(spread)]
        places = np.searchsorted((listed[1:] + listed[:-1]) / 2, ordinary)
        return cls._listing(feature, reference, listed, places)._replace(sampled=True)

    @classmethod
    def _listing(
        cls, feature: int, reference: RowSet, listed: np.ndarray, places: np.ndarray
    ) -> "Grid":
        """From the listed ordinary cells, and the place of each ordinary cell among them."""
        cells = reference.model.ensemble.cells
        ordinary, coded = kinds_of_cells(feature, reference)
        missing = int(cells.missing(feature))
        apart = np.append(coded, missing)
        groups = np.full(cells.sizes[feature], len(listed) + len(apart))
        groups[:missing] = places.take(np.searchsorted(ordinary, np.arange(missing)), mode="clip")
        groups[apart] = len(listed) + np.arange(len(apart))
        return cls(feature, np.append(listed, apart), groups, codes=len(coded))


def kinds_of_cells(feature: int, reference: RowSet) -> tuple[np.ndarray, np.ndarray]:
    """A feature's ordinary cells, and those that hold one special code and nothing else.

    Cutting a code out leaves an empty cell beside it, such as the one below -999. It is neither.
    """
    cells = reference.model.ensemble.cells
    every = np.arange(int(cells.missing(feature)))
    special = reference.model.schema.features[feature].special
    if not special or cells.levels[feature] >= 0:
        return every, every[:0]
    codes = np.unique(special)
    own = np.searchsorted(cells.cuts[feature], codes)
    edges = np.concatenate([[-np.inf], cells.cuts[feature], [np.inf]])
    least, negated = reference.ranges[cells.slots(feature)][own].T
    cut_out = (edges[own] == np.nextafter(codes, -np.inf)) & (edges[own + 1] == codes)
    coded = own[cut_out | ((least == codes) & (-negated == codes))]
    others = np.setdiff1d(every, coded)
    if not others.size:
        return every, every[:0]
    empty = reference.masses[cells.slots(feature)][others] == 0
    ordinary = others[~(empty & np.isin(others, [coded - 1, coded + 1]))]
    return (ordinary if ordinary.size else others[-1:]), coded


def count_on(grids: Sequence[Grid], rows: RowSet) -> np.ndarray:
    """How many rows lie at each point of the grids' product."""
    return tally_on(grids, rows)[0]


def mass_on(grids: Sequence[Grid], rows: RowSet) -> np.ndarray:
    """How much the rows at each point of the grids' product weigh."""
    return tally_on(grids, rows)[1]


def tally_on(grids: Sequence[Grid], rows: RowSet) -> Sums:
    """Both of those, from one pass."""
    if len(grids) > 1:
        return rows.total(partial(_tally, grids))
    (grid,) = grids
    slots = rows.model.ensemble.cells.slots(grid.feature)
    counts, masses = (
        np.bincount(grid.groups, per_slot[slots])[: len(grid.cells)]
        for per_slot in (rows.counts, rows.masses)
    )
    return counts.astype(np.int64), masses


def sums_on(grids: Sequence[Grid], rows: Rows, *amounts: np.ndarray) -> Sums:
    """The weighted sum of each amount, given per row, at each point of the grids' product."""
    points, size = points_on(grids, rows)
    return tuple(_listed(grids, rows.sum_by(points, size, amount)) for amount in amounts)


def points_on(
    grids: Sequence[Grid], rows: Rows, block: slice = slice(None)
) -> tuple[np.ndarray, int]:
    """Each row's flat place in the grids' product, and the number of places.

    Every axis has one place more than it lists, for the rows that no listed cell stands for.
    """
    lengths = [len(grid.cells) + 1 for grid in grids]
    points, *others = (grid.groups.take(rows.cells_of(grid.feature, block)) for grid in grids)
    for length, places in zip(lengths[1:], others, strict=True):
        points = points * length + places
    return points, math.prod(lengths)


def _listed(grids: Sequence[Grid], per_point: np.ndarray) -> np.ndarray:
    return per_point.reshape([len(grid.cells) + 1 for grid in grids])[(slice(-1),) * len(grids)]


def _tally(grids: Sequence[Grid], rows: Rows) -> Sums:
    points, size = points_on(grids, rows)
    counts = np.bincount(points, minlength=size)
    masses = rows.sum_by(points, size) if rows.weighted else counts.astype(float)
    return _listed(grids, counts), _listed(grids, masses)
