"""Turns a forest of trees into an ensemble of boxes."""

import numpy as np

from explain_core.data.schema import Schema
from explain_core.engine.blocks import kernel, subroutine
from explain_core.engine.ensemble import Ensemble
from explain_core.engine.forest import Forest
from explain_core.engine.leaves import Leaves
from explain_core.engine.ragged import Ragged
from explain_core.engine.splits import Splits
from explain_core.errors import InputError
from explain_core.limits import MAX_LEAVES


def build_ensemble(forest: Forest, schema: Schema) -> Ensemble:
    """The ensemble of a forest whose columns are the schema's features."""
    return ensemble_of(forest, Splits.of(forest, schema.features))


def ensemble_of(forest: Forest, splits: Splits) -> Ensemble:
    """Follow every path. Boxes that no row can enter go, and equal boxes merge."""
    cells, nodes = splits.cells, forest.nodes
    trees = np.array([nodes.left, nodes.right, splits.feature], np.int64)
    intercepts = np.array(forest.intercepts, float)
    outputs, room = [], MAX_LEAVES
    for output in range(len(intercepts)):
        roots = forest.roots[forest.outputs == output].astype(np.int64)
        ends, *paths = _follow_paths(trees, splits.switches, cells.offsets, roots, room)
        room -= len(ends)
        if room < 0:
            raise InputError(
                f"The model has more than {MAX_LEAVES:,} leaves, which is the limit. "
                "Use fewer or shallower trees."
            )
        constant, leaves = Leaves.merged(
            nodes.value[ends], Ragged(*paths[:2]), Ragged(*paths[2:]), cells
        )
        intercepts[output] += constant
        outputs.append(leaves)
    return Ensemble(cells, intercepts, tuple(outputs))


@kernel
def _follow_paths(
    trees: np.ndarray, splits: Ragged, offsets: np.ndarray, roots: np.ndarray, most: int
) -> tuple[np.ndarray, ...]:
    """Walk down all trees. Each step makes a condition: what the path allows of its feature.

    Args:
        trees: 3 × nodes: the left child (negative in a leaf), the right child, and the feature.
        splits: `Splits.switches`. A slot that is listed twice switches nothing.
        offsets: `Cells.offsets`.
        roots: The first node of each tree.
        most: The walk stops once it has found more leaves than this.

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
            for side in range(2):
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
