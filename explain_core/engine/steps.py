"""Conditions as step functions, so that a box costs its corners rather than its area.

A table is filled by adding each box's corners, and then accumulating along every axis.
"""

from typing import NamedTuple

import numpy as np

from explain_core.engine.cells import Cells
from explain_core.engine.leaves import Conditions
from explain_core.engine.ragged import Ragged


class Steps(NamedTuple):
    """Per condition, the cells at which its function changes, and by how much.

    After the conditions comes the function that is 1 everywhere, which -1 therefore selects.
    """

    cells: Ragged
    heights: np.ndarray

    @classmethod
    def of(cls, conditions: Conditions, cells: Cells, less: np.ndarray | None = None) -> "Steps":
        """The function `1[x ∈ B]` of each condition, less a constant of its own if one is given."""
        feature, bounds = conditions
        owner = bounds.owners
        cell = bounds.items - cells.offsets[feature][owner]
        height = bound_signs(bounds)
        at_start = np.append(bounds.sums(cell == 0) - (0 if less is None else less), 1)
        starting = np.flatnonzero(at_start)
        inner = (cell > 0) & (cell < cells.sizes[feature][owner])
        owner = np.append(starting, owner[inner])
        order = np.argsort(owner, kind="stable")
        cell = np.append(np.zeros_like(starting), cell[inner])[order]
        heights = np.append(at_start[starting], height[inner])[order]
        return cls(Ragged.of(np.bincount(owner), cell), heights)

    def corners(
        self, conditions: np.ndarray, amounts: np.ndarray
    ) -> tuple[np.ndarray, list[np.ndarray], np.ndarray]:
        """The corners of each `amount × Π functions`, for conditions given as products × axes.

        Gives each corner's product, its cell on each axis, and its height.
        """
        numbered = Ragged(self.cells.starts, np.arange(len(self.heights)))
        product = np.arange(len(amounts))
        cells: list[np.ndarray] = []
        for on_axis in conditions.T % numbered.size:
            steps = numbered.take(on_axis[product])
            earlier = steps.owners
            cells = [*(cell[earlier] for cell in cells), self.cells.items[steps.items]]
            product, amounts = product[earlier], amounts[earlier] * self.heights[steps.items]
        return product, cells, amounts


def bound_signs(bounds: Ragged) -> np.ndarray:
    """+1 for a bound that starts a run of cells, and -1 for one that ends it."""
    return np.resize([1.0, -1.0], len(bounds.items))


def accumulate(corners: np.ndarray) -> np.ndarray:
    """Turn a table of corners into the table of their boxes' sums, in place."""
    for axis in range(corners.ndim):
        np.add.accumulate(corners, axis, out=corners)
    return corners
