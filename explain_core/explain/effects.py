"""The purified effects that a reference gives, and one of them on a reader's grid."""

from math import prod

import numpy as np

from explain_core.engine.tables import TablesTooLarge
from explain_core.explain.cascade import joint_weights, uniform_weights
from explain_core.explain.decomposition import MOST_SHOWN_CELLS, Cascade, ClosedForm, Decomposition
from explain_core.explain.grid import Grid
from explain_core.explain.results import Weighting
from explain_core.explain.rows import RowSet


def purification(reference: RowSet, weighting: Weighting, output: int) -> Decomposition:
    """The purified effects of one output."""

    def purify() -> Decomposition:
        ensemble = reference.model.ensemble
        if weighting == "marginal":
            return ClosedForm(ensemble, output, reference.masses / reference.mass)
        cascade = Cascade(ensemble, output)
        cascade.aggregate(every_cell=weighting == "joint")
        if weighting == "joint":
            cascade.purify(joint_weights(reference, cascade.by_order))
        else:
            cascade.purify(uniform_weights(reference))
        return cascade

    return reference.keep((weighting, output), purify)


def aggregation(reference: RowSet, output: int) -> Decomposition:
    """The raw effects of one output, before any purification."""
    ensemble = reference.model.ensemble
    no_weights = np.zeros(ensemble.cells.offsets[-1])
    return reference.keep(("aggregation", output), lambda: ClosedForm(ensemble, output, no_weights))


_POINTS_OF_A_LARGE_EFFECT = 40_000


def effect_on_grid(
    decompositions: list[Decomposition], features: list[int], reference: RowSet, own_cuts: bool
) -> tuple[list[Grid], np.ndarray]:
    """One effect of some outputs, as outputs × the grids' product.

    With `own_cuts` it lies on those of the first output's table, and otherwise on the model's.
    An interaction of millions of cells is given, still exactly, at a spread of points.
    """
    ascending = tuple(sorted(features))
    grids = [Grid.shown(feature, reference) for feature in ascending]
    try:
        groups = decompositions[0].table(ascending).groups
        if own_cuts and len(features) > 1:
            grids = [
                Grid.shown(j, reference, own) for j, own in zip(ascending, groups, strict=True)
            ]
        large = len(grids) > 1 and prod(len(grid.cells) for grid in grids) > MOST_SHOWN_CELLS
    except TablesTooLarge:
        large = True
    if large:
        points = max(3, int(_POINTS_OF_A_LARGE_EFFECT ** (1 / len(grids))))
        grids = [Grid.of_at_most(points, feature, reference) for feature in ascending]

    values = np.array([own.at(ascending, [grid.cells for grid in grids]) for own in decompositions])
    axes = [ascending.index(feature) for feature in features]
    return [grids[axis] for axis in axes], values.transpose(0, *(axis + 1 for axis in axes))


def main_effects_on(decompositions: list[Decomposition], grids: list[Grid]) -> np.ndarray:
    """The sum of the grids' features' main effects, as outputs × the grids' product."""
    each = [[own.at((grid.feature,), [grid.cells]) for grid in grids] for own in decompositions]
    return np.array([sum(np.ix_(*curves)) for curves in each])
