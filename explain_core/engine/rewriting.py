"""Makes ensembles without trees: from tables, and from another ensemble's leaves."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

import numpy as np

from explain_core.engine.cells import Cells
from explain_core.engine.ensemble import Ensemble
from explain_core.engine.leaves import Conditions, Leaves
from explain_core.engine.ragged import Ragged
from explain_core.engine.steps import bound_signs
from explain_core.errors import InputError
from explain_core.limits import MAX_LEAVES, MAX_TABLE_CELLS

# A linear map of curves along one feature, each given as a row with a number per cell.
Mix = Callable[[np.ndarray], np.ndarray]


def ensemble_of(
    cells: Cells, intercepts: np.ndarray, outputs: Iterable[Sequence[Leaves]]
) -> Ensemble:
    """Per output, the sum of some leaves, whose boxes may repeat or hold every row."""
    constants, leaves = zip(*(_summed(parts, cells) for parts in outputs), strict=True)
    return Ensemble(cells, intercepts + constants, leaves)


def table_leaves(features: Sequence[int], values: np.ndarray, cells: Cells) -> Leaves:
    """The leaves of a table that has an axis for each of these features, and on it every cell.

    Cells that the table treats alike share their leaves.
    """
    sets, slots = [np.zeros(0, np.int64)], [np.zeros(0, np.int64)]
    tested: list[int] = []
    for axis, feature in enumerate(features):
        values, place = np.unique(values, axis=axis, return_inverse=True)
        if values.shape[axis] > 1:
            sets.append(len(tested) + place.ravel())
            slots.append(cells.offsets[feature] + np.arange(cells.sizes[feature]))
            tested += [feature] * values.shape[axis]
    values = values.squeeze()
    bounds = _bounds(np.concatenate(sets), np.concatenate(slots))
    places = np.argwhere(values) + np.cumsum([0, *values.shape])[:-1]
    boxes = Ragged.of(np.full(len(places), values.ndim), places.ravel())
    return Leaves(values[values != 0], boxes, Conditions(np.array(tested, np.int64), bounds))


def with_cuts(ensemble: Ensemble, feature: int, added: Sequence[float]) -> Ensemble:
    """The same function, over cells that these further cuts of a numeric feature divide."""
    old = ensemble.cells
    cuts = list(old.cuts)
    cuts[feature] = np.union1d(cuts[feature], added)
    cells = replace(old, cuts=cuts)
    # How far each old slot moves: by the number of new cuts before its cell starts.
    fresh = np.setdiff1d(added, old.cuts[feature])
    moved = old.offsets[feature] + np.searchsorted(old.cuts[feature], fresh) + 1

    def shifted(leaves: Leaves) -> Leaves:
        features, (starts, slots) = leaves.conditions
        bounds = Ragged(starts, slots + np.searchsorted(moved, slots, "right"))
        return leaves._replace(conditions=Conditions(features, bounds))

    return Ensemble(cells, ensemble.intercepts, tuple(map(shifted, ensemble.leaves)))


def only_features(ensemble: Ensemble, kept: list[int]) -> Ensemble:
    """The same function over fewer features. These ascend, and hold all that any leaf tests."""
    old = ensemble.cells
    cells = Cells([old.cuts[j] for j in kept], old.levels[kept])
    moves = np.zeros(len(old.sizes), np.int64)
    moves[kept] = cells.offsets[:-1] - old.offsets[kept]

    def moved(leaves: Leaves) -> list[Leaves]:
        features, bounds = leaves.conditions
        bounds = Ragged(bounds.starts, bounds.items + moves[features[bounds.owners]])
        return [leaves._replace(conditions=Conditions(features, bounds))]

    return ensemble_of(cells, ensemble.intercepts, map(moved, ensemble.leaves))


def mixed(leaves: Leaves, cells: Cells, feature: int, mix: Mix) -> Leaves:
    """Apply a linear map to the curve along a feature, for every value of all other features.

    A leaf's curve is the indicator of its condition. The leaf gives way to one for each height
    of the mapped curve. `mix` must leave a constant curve as it is, as any averaging does.
    """
    own = leaves.condition_on(feature)
    testing = np.flatnonzero(own >= 0)
    conditions, which = np.unique(own[testing], return_inverse=True)
    curves = mix(_indicators(leaves.conditions.bounds.take(conditions), cells, feature))

    curve, cell = np.nonzero(curves)
    steps, step = np.unique(curve + 1j * curves[curve, cell], return_inverse=True)
    of_curve = Ragged.of(
        np.bincount(steps.real.astype(int), minlength=len(curves)), np.arange(len(steps))
    )
    _check_size(of_curve.lengths[which].sum(), 4 * MAX_LEAVES)
    of_leaf = of_curve.take(which)
    sources = leaves.take(testing[of_leaf.owners])

    # A height that every cell has needs no condition.
    narrow = np.flatnonzero((np.bincount(step) < cells.sizes[feature])[of_leaf.items])
    rest, known = sources.without([feature]), leaves.conditions
    boxes = Ragged.gather(
        np.append(rest.owners, narrow),
        np.append(rest.items, known.bounds.size + of_leaf.items[narrow]),
        rest.size,
    )
    fresh = Conditions(np.full(len(steps), feature), _bounds(step, cells.offsets[feature] + cell))
    others = leaves.take(np.flatnonzero(own < 0))
    return Leaves(
        np.append(others.values, sources.values * steps.imag[of_leaf.items]),
        _joined([others.boxes, boxes]),
        Conditions(np.append(known.feature, fresh.feature), _joined([known.bounds, fresh.bounds])),
    )


def _summed(parts: Sequence[Leaves], cells: Cells) -> tuple[float, Leaves]:
    firsts = np.cumsum([0, *(part.conditions.bounds.size for part in parts)])
    boxes = [
        Ragged(part.boxes.starts, part.boxes.items + first)
        for part, first in zip(parts, firsts, strict=False)
    ]
    values = np.concatenate([[], *(part.values for part in parts)])
    bounds = _joined([part.conditions.bounds for part in parts])
    constant, leaves = Leaves.merged(values, _joined(boxes), bounds, cells)
    _check_size(len(leaves.values), MAX_LEAVES)
    return constant, leaves


def _joined(parts: Sequence[Ragged]) -> Ragged:
    nothing = np.zeros(0, np.int64)
    lengths = np.concatenate([nothing, *(part.lengths for part in parts)])
    return Ragged.of(lengths, np.concatenate([nothing, *(part.items for part in parts)]))


def _bounds(sets: np.ndarray, slots: np.ndarray) -> Ragged:
    """The bounds of sets that are numbered from 0, given each member's set and slot."""
    members = Ragged.gather(sets, slots, int(sets.max(initial=-1)) + 1)
    owners, slots = members.owners, members.items
    opens = (np.diff(slots, prepend=-2) != 1) | (np.diff(owners, prepend=-1) != 0)
    runs = np.column_stack([slots[opens], slots[np.roll(opens, -1)] + 1])
    return Ragged.of(2 * np.bincount(owners[opens]), runs.ravel())


def _indicators(bounds: Ragged, cells: Cells, feature: int) -> np.ndarray:
    """Conditions × cells: 1 where a condition on the feature holds the cell, and otherwise 0."""
    _check_size(bounds.size * cells.sizes[feature], MAX_TABLE_CELLS)
    steps = np.zeros((bounds.size, cells.sizes[feature] + 1))
    steps[bounds.owners, bounds.items - cells.offsets[feature]] = bound_signs(bounds)
    return steps.cumsum(axis=1)[:, :-1]


def _check_size(size: int, most: int) -> None:
    if size > most:
        raise InputError(
            "The model has too many leaves on this feature to be changed so. "
            "Simplify it first, and edit the simple model."
        )
