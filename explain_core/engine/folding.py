"""Moves an ensemble from encoded columns onto the features that they were computed from."""

from collections.abc import Sequence

import numpy as np

from explain_core.engine.build import follow_paths
from explain_core.engine.cells import Cells
from explain_core.engine.ensemble import Ensemble
from explain_core.engine.leaves import Leaves
from explain_core.engine.ragged import Ragged


def fold(
    ensemble: Ensemble, cells: Cells, sources: np.ndarray, encoded: Sequence[np.ndarray]
) -> Ensemble:
    """The same model, on the features behind the ensemble's columns.

    Args:
        ensemble: Its columns are each a function of one feature.
        cells: Those features' cells. All values of a cell must share a cell in every column.
        sources: For each column, the position of its feature.
        encoded: The columns, for the rows of `cells.examples()`.
    """
    crossings = _crossings(ensemble.cells, cells, sources, encoded)
    constants, outputs = zip(
        *(_folded(leaves, cells, sources, crossings) for leaves in ensemble.leaves), strict=True
    )
    return Ensemble(cells, ensemble.intercepts + constants, outputs)


def _crossings(
    inner: Cells, cells: Cells, sources: np.ndarray, encoded: Sequence[np.ndarray]
) -> Ragged:
    """For each of the columns' slots, the features' slots at which a column passes it.

    A walk through a feature's cells starts and ends outside the column's. A condition switches
    on or off wherever the walk passes one of its bounds.
    """
    passed, places = [], []
    for column, (source, codes) in enumerate(zip(sources, inner.code(encoded), strict=True)):
        walk = np.concatenate([[-1], codes[: cells.sizes[source]].astype(np.int64), [-1]])
        lengths = np.abs(np.diff(walk))
        steps = Ragged.of(lengths, np.repeat(np.arange(len(lengths)), lengths))
        lower = np.minimum(walk[:-1], walk[1:])[steps.items]
        passed.append(inner.offsets[column] + lower + 1 + steps.ranks)
        places.append(cells.offsets[source] + steps.items)
    return Ragged.gather(np.concatenate(passed), np.concatenate(places), inner.offsets[-1])


def _folded(
    leaves: Leaves, cells: Cells, sources: np.ndarray, crossings: Ragged
) -> tuple[float, Leaves]:
    """Each box is walked as a tree with one path, which joins its conditions on one feature."""
    values, boxes, (column, bounds) = leaves
    crossed = crossings.take(bounds.items)
    switches = Ragged.gather(bounds.owners[crossed.owners], crossed.items, bounds.size)
    tests = len(boxes.items)
    trees = np.full((3, tests + boxes.size), -1)
    trees[0, :tests] = np.arange(tests) + 1
    trees[0, boxes.starts[1:] - 1] = tests + np.arange(boxes.size)
    trees[2, :tests] = sources[column[boxes.items]]
    worth = np.append(np.zeros(tests), values)
    return follow_paths(trees, switches.take(boxes.items), cells, boxes.starts[:-1], worth)[:2]
