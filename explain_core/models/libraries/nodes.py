"""Array work that several adapters share while they turn a library's trees into `Nodes`."""

from collections.abc import Sequence
from itertools import chain
from operator import itemgetter

import numpy as np

from explain_core.data.schema import Feature
from explain_core.engine.forest import Nodes
from explain_core.limits import check_leaves

FLOAT32_MAX = float(np.finfo(np.float32).max)


def as_float32(values: np.ndarray) -> np.ndarray:
    """Round to float32, and give the result as float64."""
    with np.errstate(over="ignore"):
        return values.astype(np.float32).astype(np.float64)


def joined(trees: Sequence[dict], key: str, dtype: type) -> np.ndarray:
    """One list from each tree, end to end."""
    return np.fromiter(chain.from_iterable(map(itemgetter(key), trees)), dtype)


def starts_of(sizes: Sequence[int] | np.ndarray) -> np.ndarray:
    """Where each piece starts, when pieces of these sizes lie end to end."""
    return np.cumsum(sizes, dtype=np.int64) - np.asarray(sizes, dtype=np.int64)


def moved(children: np.ndarray, offsets: np.ndarray | int) -> np.ndarray:
    """Children's positions after their trees have moved. A leaf still has none."""
    return np.where(children < 0, -1, children.astype(np.int64) + offsets)


def empty_level_sets(count: int, features: Sequence[Feature]) -> np.ndarray:
    """`Forest.level_sets` with no level going left yet."""
    most = max((len(feature.levels or ()) for feature in features), default=0)
    return np.zeros((count, most + 1), dtype=bool)


def check_size(node_count: int) -> None:
    """Refuse, before any arrays are made, trees with more nodes than the leaf limit allows."""
    check_leaves(node_count // 2)


def once_per_output(nodes: Nodes, roots: np.ndarray) -> tuple[Nodes, np.ndarray, np.ndarray]:
    """Nodes, roots and outputs for trees whose `value` is nodes × outputs."""
    size, outputs = nodes.value.shape
    check_size(size * outputs)
    copies = Nodes._make(
        [*(np.tile(array, outputs) for array in nodes[:-1]), nodes.value.T.ravel()]
    )
    offsets = np.repeat(np.arange(outputs) * size, size)
    copies = copies._replace(left=moved(copies.left, offsets), right=moved(copies.right, offsets))
    output = np.repeat(np.arange(outputs), len(roots))
    return copies, np.tile(roots, outputs) + output * size, output
