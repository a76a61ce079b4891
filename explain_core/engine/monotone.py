"""Proves, from the trees themselves, that a model only rises or only falls with a feature."""

from collections.abc import Iterator, Mapping
from functools import cache

import numpy as np

from explain_core.data.schema import Schema
from explain_core.engine.forest import Forest
from explain_core.engine.splits import cells_and_splits

Box = dict[int, int]  # per feature, the allowed cells as the bits of a number


def broken_directions(forest: Forest, schema: Schema, directions: Mapping[int, int]) -> list[int]:
    """The features, by position, along which some tree moves against its direction (+1 or -1).

    Every step across a cut is checked, for all values of the other features. If no tree breaks
    a direction, their sum cannot. Missing values have no place in the order and are free.
    """
    cells, splits = cells_and_splits(forest, schema)
    nodes = forest.nodes
    lefts, rights, features = nodes.left.tolist(), nodes.right.tolist(), nodes.feature.tolist()
    rounding = 1e-7 * np.abs(nodes.value[nodes.left < 0]).max(initial=0)

    def switches(node: int) -> list[int]:
        return (splits.at(node) - cells.offsets[features[node]]).tolist()

    @cache
    def going_left(node: int) -> int:
        bounds = switches(node)
        return sum(2**end - 2**start for start, end in zip(bounds[::2], bounds[1::2], strict=True))

    def reach(root: int, box: Box) -> Iterator[tuple[int, Box]]:
        pending = [(root, box)]
        while pending:
            node, box = pending.pop()
            yield node, box
            if lefts[node] >= 0:
                feature, left = features[node], going_left(node)
                allowed = box.get(feature) or 2 ** int(cells.sizes[feature]) - 1
                for child, kept in ((lefts[node], allowed & left), (rights[node], allowed & ~left)):
                    if kept:
                        pending.append((child, box | {feature: kept}))

    def leaves(root: int, box: Box) -> Iterator[tuple[float, Box]]:
        return ((nodes.value[node], inner) for node, inner in reach(root, box) if lefts[node] < 0)

    def breaks(node: int, box: Box) -> bool:
        feature = features[node]
        return any(
            directions[feature] * (after - before) < -rounding
            for cell in switches(node)
            if 0 < cell < cells.missing(feature) and box.get(feature, -1) >> (cell - 1) & 3 == 3
            for before, others in leaves(node, box | {feature: 2 ** (cell - 1)})
            for after, _ in leaves(node, others | {feature: 2**cell})
        )

    return sorted(
        {
            features[node]
            for root in forest.roots.tolist()
            for node, box in reach(root, {})
            if lefts[node] >= 0 and features[node] in directions and breaks(node, box)
        }
    )
