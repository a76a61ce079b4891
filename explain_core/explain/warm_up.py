"""Compiles the kernels ahead of their first use. numba keeps them on disk for later runs."""

import numpy as np

from explain_core.data.schema import Feature, Schema, Target
from explain_core.engine.bitsets import count_rows
from explain_core.engine.build import build_ensemble
from explain_core.engine.forest import Forest, Nodes
from explain_core.explain.decomposition import ClosedForm
from explain_core.explain.dependence import accumulate_rows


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
    counts, _, _ = count_rows(codes, cells.offsets, leaves.conditions.bounds, leaves.boxes)
    decomposition = ClosedForm(ensemble, 0, counts / 2)
    decomposition.values(codes, "feature")
    decomposition.values(codes, "effect")
    accumulate_rows(np.zeros((1, 1, 1)))
