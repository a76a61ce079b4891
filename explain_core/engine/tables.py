"""Effects as look-up tables, packed so that thousands of them are filled and read at once."""

from collections.abc import Iterator
from itertools import combinations
from math import comb
from typing import NamedTuple

import numpy as np

from explain_core.engine.blocks import kernel
from explain_core.engine.cells import Cells
from explain_core.engine.leaves import Leaves
from explain_core.engine.ragged import Ragged
from explain_core.engine.steps import Steps
from explain_core.errors import InputError
from explain_core.limits import MAX_TABLE_CELLS

_CORNERS_AT_ONCE = 2**20
_ROUNDING = 1e-14  # as a share of a table's largest entry


class TablesTooLarge(InputError):
    """The effects of a model do not fit the limit on tables."""

    def __init__(self) -> None:
        super().__init__(
            f"Listing this model's effects needs more than {MAX_TABLE_CELLS:,} table cells, which "
            "is the limit. Use the default weighting (marginal), or a shallower model."
        )


class EffectTable(NamedTuple):
    """One effect. A row's value is `values[groups[0][cell_0], groups[1][cell_1], …]`."""

    features: tuple[int, ...]  # ascending positions in the schema
    groups: list[np.ndarray]  # per axis, from a model cell to a place in the table; never falling
    values: np.ndarray


class Products(NamedTuple):
    """Terms of the form `amount × Π_axes (a function of one condition)`."""

    conditions: np.ndarray  # products × axes, in order of feature
    amounts: np.ndarray

    @classmethod
    def of(cls, leaves: Leaves, order: int, weights: np.ndarray) -> "Products":
        """Each leaf's part in each effect of this order: `v Π_{j∉S} p_j`, given the weights `p`."""
        lengths = leaves.boxes.lengths
        leaves_of_size = np.bincount(lengths).tolist()
        if sum(n * comb(size, order) for size, n in enumerate(leaves_of_size)) > MAX_TABLE_CELLS:
            raise TablesTooLarge
        conditions, amounts = [np.zeros((0, order), np.int64)], [np.zeros(0)]
        for size in np.unique(lengths[lengths >= order]):
            values, boxes, _ = leaves.take(np.flatnonzero(lengths == size))
            box = boxes.items.reshape(-1, size)
            factors = weights[box.T]
            for inside in combinations(range(size), order):
                conditions.append(box[:, inside])
                amounts.append(values * np.delete(factors, inside, axis=0).prod(axis=0))
        return cls(np.concatenate(conditions), np.concatenate(amounts))


class Tables(NamedTuple):
    """The effects of one order."""

    features: np.ndarray  # effects × order, sorted
    shapes: np.ndarray  # effects × order
    groups: Ragged  # one list per effect and axis
    values: Ragged  # one flattened table per effect

    def at(self, effect: int) -> EffectTable:
        """One effect, with its values as a view."""
        order = self.features.shape[1]
        groups = [self.groups.at(effect * order + axis) for axis in range(order)]
        values = self.values.at(effect).reshape(self.shapes[effect])
        return EffectTable(tuple(self.features[effect].tolist()), groups, values)

    def each(self) -> Iterator[EffectTable]:
        """All the effects, with their values as views."""
        groups, order = self.groups.lists(), self.features.shape[1]
        each = zip(self.features.tolist(), self.shapes.tolist(), self.values.lists(), strict=True)
        for effect, (features, shape, values) in enumerate(each):
            own = groups[effect * order : (effect + 1) * order]
            yield EffectTable(tuple(features), own, values.reshape(shape))

    def look_up(self, codes: np.ndarray, targets: np.ndarray, sums: np.ndarray) -> None:
        """Share each row's value of each effect equally among that effect's targets in `sums`."""
        _look_up(self, codes, targets, sums)


def tabulate(
    products: Products,
    features: np.ndarray,
    steps: Steps,
    cells: Cells,
    every_cell: bool = False,
    room: int = MAX_TABLE_CELLS,
) -> Tables:
    """Add the products up, one table per set of features; `features` is products × axes.

    Unless `every_cell` is asked for, a numeric axis has only the cuts of the table's own products.
    """
    count, order = features.shape
    features, effect = distinct_effects(features)
    axis_of = effect[:, None] * order + np.arange(order)
    groups = _groups(features.ravel(), axis_of, products.conditions, steps, cells, every_cell, room)
    shapes = groups.items[groups.starts[1:] - 1].astype(np.int64).reshape(-1, order) + 1
    if shapes.prod(axis=1, dtype=float).sum() > room:
        raise TablesTooLarge
    values = Ragged.of(shapes.prod(axis=1), np.zeros(shapes.prod(axis=1).sum()))

    corner_counts = steps.cells.lengths[products.conditions].prod(axis=1)
    batch = np.cumsum(corner_counts) // _CORNERS_AT_ONCE
    for chosen in np.split(np.arange(count), np.flatnonzero(np.diff(batch)) + 1):
        own, at, heights = steps.corners(products.conditions[chosen], products.amounts[chosen])
        table, place = effect[chosen][own], np.zeros(len(own), np.int64)
        for axis, cell in enumerate(at):
            first_group = groups.starts[axis::order][table]
            place = place * shapes[table, axis] + groups.items[first_group + cell]
        np.add.at(values.items, values.starts[table] + place, heights)
    _accumulate_tables(values, shapes)
    return Tables(features, shapes, groups, values)


def distinct_effects(features: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Of features given as products × axes: the distinct sets, sorted, and each product's set."""
    effect = np.zeros(len(features), np.int64)
    for on_axis in features.T:
        keys = effect * (on_axis.max(initial=0) + 1) + on_axis
        effect = np.searchsorted(np.unique(keys), keys)
    distinct = np.zeros((effect.max(initial=-1) + 1, features.shape[1]), np.int64)
    distinct[effect] = features
    return distinct, effect


def _groups(
    features: np.ndarray,
    axis_of: np.ndarray,
    conditions: np.ndarray,
    steps: Steps,
    cells: Cells,
    every_cell: bool,
    room: int,
) -> Ragged:
    """For each axis of each table, the place of each model cell. Levels never share a place."""
    sizes = cells.sizes[features]
    if sizes.sum() > 2 * room:
        raise TablesTooLarge
    opens = Ragged.of(sizes, np.repeat(every_cell | (cells.levels[features] >= 0), sizes))
    for axes, on_axis in zip(axis_of.T, conditions.T, strict=True):
        changes = steps.cells.take(on_axis % steps.cells.size)
        opens.items[opens.starts[axes][changes.owners] + changes.items] = True
    opens.items[opens.starts[:-1] + cells.missing(features)] = True
    running = np.cumsum(opens.items, dtype=np.uint32)
    return Ragged(opens.starts, running - np.repeat(running[opens.starts[:-1]], sizes))


@kernel
def _accumulate_tables(values: Ragged, shapes: np.ndarray) -> None:
    """Turn each flattened table of corners into that of their boxes' sums, in place."""
    for table in range(len(shapes)):
        own = values.items[values.starts[table] : values.starts[table + 1]]
        span = len(own)
        for length in shapes[table]:
            step = span // length
            for start in range(0, len(own), span):
                for i in range(start + step, start + span):
                    own[i] += own[i - step]
            span = step
        # Corners that cancel leave rounding behind, which would pass for a tiny effect.
        largest = 0.0
        for i in range(len(own)):
            largest = max(largest, abs(own[i]))
        for i in range(len(own)):
            if abs(own[i]) < _ROUNDING * largest:
                own[i] = 0


@kernel
def _look_up(tables: Tables, codes: np.ndarray, targets: np.ndarray, sums: np.ndarray) -> None:
    """Add each row's entry in each of `tables` to `sums`, shared equally among the table's targets.

    `codes` is features × rows, `sums` is targets × rows, and `targets` has a row per effect.
    """
    rows, order, share = codes.shape[1], tables.features.shape[1], 1 / targets.shape[1]
    groups, place = tables.groups, np.zeros(rows, np.uint64)
    for effect in range(len(tables.features)):
        features, values = (
            tables.features[effect],
            tables.values.items[tables.values.starts[effect] :],
        )
        if order == 2:  # the usual effect, in one loop rather than five
            down, across = codes[features[0]], codes[features[1]]
            lines = groups.items[groups.starts[2 * effect] :]
            columns = groups.items[groups.starts[2 * effect + 1] :]
            one, other = sums[targets[effect, 0]], sums[targets[effect, -1]]  # or the same one
            length = np.uint64(tables.shapes[effect, 1])
            for i in range(rows):
                half = values[lines[down[i]] * length + columns[across[i]]] / 2
                one[i] += half
                other[i] += half
            continue
        for i in range(rows):
            place[i] = 0
        for axis in range(order):
            on_axis = groups.items[groups.starts[effect * order + axis] :]
            cells, length = codes[features[axis]], np.uint64(tables.shapes[effect, axis])
            for i in range(rows):
                place[i] = place[i] * length + on_axis[cells[i]]
        for target in range(targets.shape[1]):
            own = sums[targets[effect, target]]
            for i in range(rows):
                own[i] += share * values[place[i]]
