"""One output's leaves, as boxes over cells."""

from typing import NamedTuple

import numpy as np

from explain_core.engine.cells import Cells
from explain_core.engine.ragged import Ragged


class Conditions(NamedTuple):
    """Sets of one feature's cells. None is empty, and none holds every cell.

    A set is given by its sorted bounds, in slots: the runs [first, second), [third, fourth), …
    """

    feature: np.ndarray
    bounds: Ragged

    def weights(self, shares: np.ndarray) -> np.ndarray:
        """The weight of each condition, given that of each slot's cell."""
        of_runs = np.add.reduceat(shares, self.bounds.items)[::2]
        return np.bincount(self.bounds.owners[::2], of_runs, self.bounds.size).clip(0.0, 1.0)


class Leaves(NamedTuple):
    """Each leaf adds its value for the rows that meet all the conditions of its box.

    A box has one condition per feature, sorted by feature. Leaves of one tree stand together.
    """

    values: np.ndarray
    boxes: Ragged
    conditions: Conditions

    @classmethod
    def merged(
        cls, values: np.ndarray, boxes: Ragged, bounds: Ragged, cells: Cells
    ) -> tuple[float, "Leaves"]:
        """The value of the boxes that hold every row, and the other leaves with no repeats.

        Args:
            values: One per box.
            boxes: Per box, its conditions in any order, as positions in `bounds`.
            bounds: Per condition, its sorted bounds in slots. Unused and repeated ones may occur.
            cells: Those that the slots number.
        """
        used, position = np.unique(boxes.items, return_inverse=True)
        bounds, condition = bounds.take(used).distinct()
        # Numbering the conditions by their first slot sorts each box by feature.
        order = np.argsort(bounds.items[bounds.starts[:-1]], kind="stable")
        bounds, number = bounds.take(order), np.argsort(order)
        feature = np.searchsorted(cells.offsets, bounds.items[bounds.starts[:-1]], "right") - 1
        boxes, box = Ragged.gather(boxes.owners, number[condition[position]], boxes.size).distinct()
        merged = cls(np.bincount(box, values).astype(float), boxes, Conditions(feature, bounds))
        everywhere = boxes.lengths == 0
        return merged.values[everywhere].sum(), merged.take(np.flatnonzero(~everywhere))

    @property
    def order(self) -> int:
        """The most features that any leaf tests."""
        return int(self.boxes.lengths.max(initial=0))

    def take(self, positions: np.ndarray) -> "Leaves":
        """Only these leaves."""
        return Leaves(self.values[positions], self.boxes.take(positions), self.conditions)

    def condition_on(self, feature: int) -> np.ndarray:
        """Each leaf's condition on a feature, or -1 where it has none."""
        on_feature = self.conditions.feature[self.boxes.items] == feature
        found = np.full(len(self.values), -1)
        found[self.boxes.owners[on_feature]] = self.boxes.items[on_feature]
        return found

    def without(self, features: list[int]) -> Ragged:
        """The boxes with their conditions on these features lifted."""
        return self.boxes.keep(~np.isin(self.conditions.feature, features)[self.boxes.items])
