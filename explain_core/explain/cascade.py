"""Purification by cascade (Lengerich et al. 2020), for any weights.

From the highest order down, an effect's weighted mean along each axis moves into the effect
below it, until nothing moves. Main effects' means go to the intercept.
"""

from collections.abc import Callable
from functools import partial

import numpy as np

from explain_core.engine.tables import EffectTable, Tables
from explain_core.errors import InputError
from explain_core.explain.rows import Rows, RowSet, Sums

# For a table, the weights with which to average along each axis. They broadcast to its shape.
Weights = Callable[[EffectTable], list[np.ndarray]]
_SETTLED = 1e-11  # the largest mean left along any axis, against the table's largest value
_MOST_ROUNDS = 20


def purify(by_order: list[Tables], weights: Weights) -> float:
    """Purify the tables of order 1, 2, … in place. Gives what moves to the intercept."""
    tables = {table.features: table for tables in reversed(by_order) for table in tables.each()}
    intercept = 0.0
    for features, table in tables.items():
        for axis, moved in enumerate(_drain(table.values, weights(table))):
            if len(features) == 1:
                intercept += moved.item()
                continue
            lower = tables[features[:axis] + features[axis + 1 :]]
            groups = table.groups[:axis] + table.groups[axis + 1 :]
            places = [
                own[np.searchsorted(finer, np.arange(finer[-1] + 1))]
                for own, finer in zip(groups, lower.groups, strict=True)
            ]
            lower.values[...] += moved.squeeze(axis)[np.ix_(*places)]
    return intercept


def _drain(values: np.ndarray, weights: list[np.ndarray]) -> list[np.ndarray]:
    """Take the means along every axis out of a table, and give them."""
    totals = [weight.sum(axis, keepdims=True) for axis, weight in enumerate(weights)]

    def mean(axis: int) -> np.ndarray:
        sums = (values * weights[axis]).sum(axis, keepdims=True)
        return sums / np.where(totals[axis] > 0, totals[axis], 1)

    axes = range(values.ndim)
    limit = _SETTLED * np.abs(values).max()
    moved = [np.zeros_like(mean(axis)) for axis in axes]
    for _ in range(_MOST_ROUNDS):
        for axis in axes:
            part = mean(axis)
            values -= part
            moved[axis] += part
        if all(np.abs(mean(axis)).max() <= limit for axis in axes):
            return moved
        for axis, part in enumerate(_leap(values, weights[0], totals, limit)):
            values -= part
            moved[axis] += part
    raise InputError(
        "The purification did not settle, because the rows fill too few of the model's cells. "
        "Use the marginal weighting."
    )


def _leap(
    values: np.ndarray, weights: np.ndarray, totals: list[np.ndarray], limit: float
) -> list[np.ndarray]:
    """What further sweeps would move in all.

    Between correlated features, sweeps alone take thousands of rounds. Their limit is a weighted
    least-squares fit on the cells that hold rows, which conjugate gradients reach in dozens.
    """
    occupied = np.nonzero(weights)
    ends = np.cumsum([total.size for total in totals])
    slices = np.array(
        [
            end - total.size + np.ravel_multi_index(occupied, total.shape, mode="clip")
            for total, end in zip(totals, ends, strict=True)
        ]
    )
    weight = weights[occupied]
    slice_weight = np.concatenate([total.ravel() for total in totals]).clip(min=weight.min())
    weighed = np.empty(slices.shape)

    def slice_sums(per_cell: np.ndarray) -> np.ndarray:
        np.multiply(weight, per_cell, out=weighed)
        return np.bincount(slices.ravel(), weighed.ravel(), ends[-1])

    moved = np.zeros(ends[-1])
    left = slice_sums(values[occupied])
    direction = means = left / slice_weight
    size = left @ means
    for _ in range(10 * len(moved)):
        if np.abs(means).max() <= limit / 4:
            break
        change = slice_sums(direction.take(slices).sum(axis=0))
        stride = size / (direction @ change)
        moved += stride * direction
        left -= stride * change
        means = left / slice_weight
        size, earlier_size = left @ means, size
        direction = means + size / earlier_size * direction
    parts = np.split(moved, ends[:-1])
    return [part.reshape(total.shape) for part, total in zip(parts, totals, strict=True)]


def product_weights(of_axis: Callable[[int, np.ndarray], np.ndarray]) -> Weights:
    """Weights that are a product of one vector per axis, given by feature and groups."""
    return lambda table: list(np.ix_(*map(of_axis, table.features, table.groups)))


def uniform_weights(reference: RowSet) -> Weights:
    """Equal weights on a table's own cells. Missing and unseen count only if they hold rows."""
    cells = reference.model.ensemble.cells

    def of_axis(feature: int, groups: np.ndarray) -> np.ndarray:
        missing = cells.missing(feature)
        weights = np.ones(groups[-1] + 1)
        weights[groups[missing:]] = reference.masses[cells.slots(feature)][missing:] > 0
        return weights

    return product_weights(of_axis)


def joint_weights(reference: RowSet, by_order: list[Tables]) -> Weights:
    """The mass of the rows in each cell, for tables on the model-wide cells."""
    effects = [tuple(features) for tables in by_order for features in tables.features.tolist()]
    masses = dict(zip(effects, reference.total(partial(_joint_masses, effects)), strict=True))
    return lambda table: [masses[table.features]] * len(table.features)


def _joint_masses(effects: list[tuple[int, ...]], rows: Rows) -> Sums:
    sizes, codes = rows.model.ensemble.cells.sizes, rows.codes(slice(None))

    def weigh(features: tuple[int, ...]) -> np.ndarray:
        shape = sizes[list(features)]
        cell = codes[features[0]].astype(np.int64)
        for feature in features[1:]:
            cell *= sizes[feature]
            cell += codes[feature]
        return rows.sum_by(cell, shape.prod()).reshape(shape)

    return tuple(map(weigh, effects))
