"""Turns a forest of trees into an ensemble of boxes."""

import numpy as np

from explain_core.data.schema import Schema
from explain_core.engine.blocks import kernel, subroutine
from explain_core.engine.cells import Cells
from explain_core.engine.ensemble import Ensemble
from explain_core.engine.forest import Forest
from explain_core.engine.leaves import Leaves
from explain_core.engine.ragged import Ragged
from explain_core.engine.splits import cells_and_splits
from explain_core.limits import MAX_LEAVES, check_leaves


def build_ensemble(forest: Forest, schema: Schema) -> Ensemble:
    """The ensemble of a forest whose columns are the schema's features."""
    cells, splits = cells_and_splits(forest, schema)
    nodes = forest.nodes
    trees = np.array([nodes.left, nodes.right, nodes.feature], np.int64)
    intercepts = np.array(forest.intercepts, float)
    outputs, count = [], 0
    for output in range(len(intercepts)):
        roots = forest.roots[forest.outputs == output].astype(np.int64)
        constant, leaves, count = follow_paths(trees, splits, cells, roots, nodes.value, count)
        intercepts[output] += constant
        outputs.append(leaves)
    return Ensemble(cells, intercepts, tuple(outputs))


def follow_paths(
    trees: np.ndarray,
    splits: Ragged,
    cells: Cells,
    roots: np.ndarray,
    values: np.ndarray,
    before: int = 0,
) -> tuple[float, Leaves, int]:
    """Make a box of every path. Boxes that no row can enter go, and equal boxes merge.

    Args:
        trees: 3 × nodes: the left child (negative in a leaf), the right child (negative if that
            side adds nothing), and the feature.
        splits: Per node, the sorted slots at which going left switches on or off.
        cells: Those that the slots number.
        roots: The first node of each tree.
        values: Per node, what it adds if it is a leaf.
        before: How many paths already count against the limit.

    Returns:
        The value of the boxes that hold every row, the other leaves, and the paths so far.
    """
    ends, *paths = _follow_paths(trees, splits, cells.offsets, roots, MAX_LEAVES - before)
    check_leaves(before + len(ends))
    constant, leaves = Leaves.merged(values[ends], Ragged(*paths[:2]), Ragged(*paths[2:]), cells)
    return constant, leaves, before + len(ends)


@kernel
def _follow_paths(
    trees: np.ndarray, splits: Ragged, offsets: np.ndarray, roots: np.ndarray, most: int
) -> tuple[np.ndarray, ...]:
    """Walk down all trees. Each step makes a condition: what the path allows of its feature.

    The arrays are those of `follow_paths`, and `offsets` is `Cells.offsets`. The walk stops once
    it has found more than `most` leaves.

    Returns:
        Each leaf's node, then the two arrays of a `Ragged` of each leaf's conditions, then those
        of a `Ragged` of each condition's bounds.
    """
    ends, box_starts, boxes = [0][:0], [0], [0][:0]
    bound_starts, bounds = [0], [0][:0]
    feature_of, step_before = [0][:0], [0][:0]  # per condition
    last_leaf = np.zeros(len(offsets), np.int64)  # per feature, the leaf that last listed it
    for root in roots:
        pending = [root, -1]  # pairs: a node, and the condition of the step that leads to it
        while len(pending) and len(ends) <= most:
            step, node = pending.pop(), pending.pop()
            if trees[0, node] < 0:
                ends.append(node)
                while step >= 0:
                    if last_leaf[feature_of[step]] < len(ends):
                        last_leaf[feature_of[step]] = len(ends)
                        boxes.append(step)
                    step = step_before[step]
                box_starts.append(len(boxes))
                continue
            feature, earlier = trees[2, node], step
            while earlier >= 0 and feature_of[earlier] != feature:
                earlier = step_before[earlier]
            first, end = offsets[feature], offsets[feature + 1] - 1
            if earlier < 0:
                allowed = [first, end]
            else:
                allowed = bounds[bound_starts[earlier] : bound_starts[earlier + 1]]
            switches = splits.items[splits.starts[node] : splits.starts[node + 1]]
            for side in range(1 if trees[1, node] < 0 else 2):
                _append_overlap(allowed, switches, side == 0, bounds)
                size = len(bounds) - bound_starts[-1]
                if size == 0:
                    continue
                pending.append(trees[side, node])
                whole = size == 2 and bounds[-2] == first and bounds[-1] == end
                pending.append(step if whole else len(feature_of))
                feature_of.append(feature)
                step_before.append(step)
                bound_starts.append(len(bounds))
    return _array(ends), _array(box_starts), _array(boxes), _array(bound_starts), _array(bounds)


@subroutine
def _append_overlap(allowed: list[int], switches: np.ndarray, left: bool, out: list[int]) -> None:
    """Append the bounds of the allowed cells that go to this side of the split."""
    a = s = 0
    inside = False
    while a < len(allowed):
        slot = allowed[a]
        if s < len(switches) and switches[s] < slot:
            slot = switches[s]
        else:
            a += 1
        while s < len(switches) and switches[s] == slot:
            s += 1
        if inside != (a % 2 == 1 and (s % 2 == 1) == left):
            inside = not inside
            out.append(slot)


@subroutine
def _array(numbers: list[int]) -> np.ndarray:
    array = np.zeros(len(numbers), np.int64)
    for i in range(len(numbers)):
        array[i] = numbers[i]
    return array
