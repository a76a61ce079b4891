"""Turns a forest of trees into an ensemble of boxes."""

import numpy as np

from explain_core.data.schema import Schema
from explain_core.engine.blocks import kernel, subroutine
from explain_core.engine.cells import Cells
from explain_core.engine.ensemble import Ensemble
from explain_core.engine.forest import Forest
from explain_core.engine.leaves import Conditions, Leaves
from explain_core.engine.ragged import Ragged
from explain_core.engine.splits import cells_and_splits
from explain_core.errors import InputError
from explain_core.limits import MAX_LEAVES


def build_ensemble(forest: Forest, schema: Schema) -> Ensemble:
    """Follow every path. Boxes that no row can enter go, and equal boxes merge."""
    cells, splits = cells_and_splits(forest, schema)
    nodes = forest.nodes
    trees = np.array([nodes.left, nodes.right, nodes.feature], np.int64)
    intercepts = np.array(forest.intercepts, float)
    outputs, room = [], MAX_LEAVES
    for output in range(len(intercepts)):
        roots = forest.roots[forest.outputs == output].astype(np.int64)
        ends, *paths = _follow_paths(trees, splits, cells.offsets, roots, room)
        room -= len(ends)
        if room < 0:
            raise InputError(
                f"The model has more than {MAX_LEAVES:,} leaves, which is the limit. "
                "Use fewer or shallower trees."
            )
        constant, leaves = _merge(nodes.value[ends], Ragged(*paths[:2]), Ragged(*paths[2:]), cells)
        intercepts[output] += constant
        outputs.append(leaves)
    return Ensemble(cells, intercepts, tuple(outputs))


def _merge(values: np.ndarray, boxes: Ragged, bounds: Ragged, cells: Cells) -> tuple[float, Leaves]:
    """The value of the boxes that hold every row, and the other leaves with no repeats."""
    used, position = np.unique(boxes.items, return_inverse=True)
    bounds, condition = bounds.take(used).distinct()
    # Numbering the conditions by their first slot sorts each box by feature.
    order = np.argsort(bounds.items[bounds.starts[:-1]], kind="stable")
    bounds, number = bounds.take(order), np.argsort(order)
    feature = np.searchsorted(cells.offsets, bounds.items[bounds.starts[:-1]], "right") - 1
    boxes, box = Ragged.gather(boxes.owners, number[condition[position]], boxes.size).distinct()
    merged = Leaves(np.bincount(box, values).astype(float), boxes, Conditions(feature, bounds))
    everywhere = boxes.lengths == 0
    return merged.values[everywhere].sum(), merged.take(np.flatnonzero(~everywhere))


@kernel
def _follow_paths(
    trees: np.ndarray, splits: Ragged, offsets: np.ndarray, roots: np.ndarray, most: int
) -> tuple[np.ndarray, ...]:
    """Each leaf's node, its box (as a Ragged's two arrays), and the boxes' conditions (likewise).

    Each step down a tree makes a condition: what the path so far allows of the split's feature.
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
