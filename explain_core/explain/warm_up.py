"""Compiles the kernels ahead of their first use. numba keeps them on disk for later runs."""

import numpy as np

from explain_core.data.schema import Feature, Schema, Target
from explain_core.engine.bitsets import TILE, count_rows, sum_along_curves, weigh_rows
from explain_core.engine.build import build_ensemble
from explain_core.engine.forest import Forest, Nodes
from explain_core.engine.pair_sums import sum_pairs
from explain_core.engine.ragged import Ragged
from explain_core.explain.decomposition import ClosedForm
from explain_core.explain.dependence import accumulate_rows
from explain_core.explain.segments import add_by_cell
from explain_core.models.baselines import chord_slopes, softmax_slopes


def warm_up() -> None:
    """Run every kernel once, on a model of one split, in the order in which training needs them."""
    zeros, no = np.zeros(3, np.int64), np.zeros(3, bool)
    left, right = np.array([[1, -1, -1], [2, -1, -1]])
    nodes = Nodes(left, right, zeros, np.zeros(3), no, no, zeros, np.arange(3.0))
    forest = Forest(nodes, zeros[:1], zeros[:1], np.zeros(1), np.zeros((0, 1), bool), np.asarray)
    ensemble = build_ensemble(forest, Schema((Feature("x"),), Target("y", "regression")))
    cells, (leaves,) = ensemble.cells, ensemble.leaves
    codes = cells.code([np.array([-1.0, 1.0])])
    ensemble.predict(codes)
    in_boxes = codes, cells.offsets, leaves.conditions.bounds, leaves.boxes
    counts, _, _ = count_rows(*in_boxes)
    decomposition = ClosedForm(ensemble, 0, counts / 2)
    decomposition.values(codes, "feature")
    decomposition.values(codes, "effect")
    accumulate_rows(np.zeros((1, 1, 1)))
    no_jumps, tile = Ragged(np.zeros(2, np.int64), zeros[:0]), np.zeros(TILE)
    sum_along_curves(*in_boxes, 0, no_jumps, np.zeros(0), tile, tile, True)
    weigh_rows(*in_boxes, tile)
    chord_slopes(np.ones((2, 1)), np.ones((2, 1)), np.ones(1))
    softmax_slopes(np.ones((1, 2, 1)), np.ones((1, 2, 1)), np.ones(1), 0)
    add_by_cell(codes, cells.offsets, zeros[:1], zeros[:0], np.zeros((2, 1)), np.zeros((4, 1)))
    sum_pairs(np.zeros((2, 1), np.uint8), np.arange(3), np.zeros((1, 3)))
