"""One effect on the grid that a reader is shown."""

from math import prod

import numpy as np

from explain_core.engine.tables import TablesTooLarge
from explain_core.explain.decomposition import MOST_SHOWN_CELLS, Decomposition
from explain_core.explain.grid import Grid
from explain_core.explain.rows import RowSet

_POINTS_OF_A_LARGE_EFFECT = 40_000


def effect_on_grid(
    decomposition: Decomposition, features: list[int], reference: RowSet, with_main_effects: bool
) -> tuple[list[Grid], np.ndarray]:
    """The effect on its own cuts, or with its main effects on the model's.

    An interaction of millions of cells is given, still exactly, at a spread of points.
    """
    cells, ascending = reference.model.ensemble.cells, tuple(sorted(features))
    grids = [Grid.whole(cells, feature) for feature in ascending]
    try:
        groups = decomposition.table(ascending).groups
        if not with_main_effects:
            grids = [Grid.merged(cells, *axis) for axis in zip(ascending, groups, strict=True)]
        large = len(grids) > 1 and prod(len(grid.cells) for grid in grids) > MOST_SHOWN_CELLS
    except TablesTooLarge:
        large = True
    if large:
        points = max(3, int(_POINTS_OF_A_LARGE_EFFECT ** (1 / len(grids))))
        grids = [Grid.of_at_most(points, feature, reference) for feature in ascending]

    values = decomposition.at(ascending, [grid.cells for grid in grids])
    if with_main_effects:
        values += sum(np.ix_(*(decomposition.at((g.feature,), [g.cells]) for g in grids)))
    axes = [ascending.index(feature) for feature in features]
    return [grids[axis] for axis in axes], values.transpose(axes)
