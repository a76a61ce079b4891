"""Compiles the kernels ahead of their first use. numba keeps them on disk for later runs."""

import numpy as np

from explain_core.data.schema import Feature, Schema, Target
from explain_core.engine import slopes
from explain_core.engine.bitsets import TILE, count_rows, sum_along_curves, weigh_rows
from explain_core.engine.build import build_ensemble
from explain_core.engine.cells import Cells
from explain_core.engine.ensemble import Ensemble
from explain_core.engine.forest import Forest, Nodes
from explain_core.engine.leaves import Conditions, Leaves
from explain_core.engine.pair_sums import sum_pairs
from explain_core.engine.ragged import Ragged
from explain_core.engine.shapley import ShapleyPlan
from explain_core.explain.decomposition import ClosedForm
from explain_core.explain.dependence import accumulate_rows
from explain_core.explain.levers import find_best
from explain_core.explain.segments import add_by_cell


def warm_up() -> None:
    """Run every kernel once, on a model of one split.

    Training's kernels come first, and from its last to its first. A training job that runs
    meanwhile compiles from the other end, so that the two meet in the middle.
    """
    zeros, no, one = np.zeros(3, np.int64), np.zeros(3, bool), np.ones(1)
    cells, codes = Cells([np.zeros(1)], np.array([-1])), np.array([[0, 1]], np.uint16)
    bounds, boxes = Ragged(np.array([0, 2]), np.arange(2)), Ragged(np.arange(2), zeros[:1])
    ensemble = Ensemble(cells, one, (Leaves(one, boxes, Conditions(zeros[:1], bounds)),))
    in_boxes, decomposition = (
        (codes, cells.offsets, bounds, boxes),
        ClosedForm(ensemble, 0, np.zeros(4)),
    )

    decomposition.values(codes, "effect")
    slopes.adding_up(np.ones((1, 1)), 1.0, one)
    slopes.add_over_points(one[None, None], np.ones((1, 2, 1)), one[None, None], 0, one[None] + 1)
    slopes.chord_slopes(np.ones((2, 1)), np.ones((2, 1)), one)
    slopes.chebyshev_sums(one, one[None], 4)
    ShapleyPlan.of(ensemble.leaves[0], cells, one / 2).contributions(codes)
    count_rows(*in_boxes)
    ensemble.predict(codes)
    cells.code([one])
    left, right = np.array([[1, -1, -1], [2, -1, -1]])
    nodes = Nodes(left, right, zeros, np.zeros(3), no, no, zeros, np.arange(3.0))
    forest = Forest(nodes, zeros[:1], zeros[:1], one, np.zeros((0, 1), bool), np.asarray)
    build_ensemble(forest, Schema((Feature("x"),), Target("y", "regression")))

    accumulate_rows(np.zeros((1, 1, 1)))
    no_jumps, tile, pair = Ragged(zeros[:2], zeros[:0]), np.zeros(TILE), np.ones((2, 1, 1))
    sum_along_curves(*in_boxes, 0, no_jumps, np.zeros(0), tile, tile, True)
    add_by_cell(codes, cells.offsets, zeros[:1], zeros[:0], np.zeros((2, 1)), np.zeros((4, 1)))
    weigh_rows(*in_boxes, tile)
    slopes.softmax_slopes(np.ones((1, 2, 1)), np.ones((1, 2, 1)), one, 0, np.ones(1), pair)
    find_best(one[None], 1.0, one[None], one[None], np.zeros(1), np.zeros(1, np.int64))
    sum_pairs(np.zeros((2, 1), np.uint8), np.arange(3), np.zeros((1, 3)))
