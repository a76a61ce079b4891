"""Closed-form effects evaluated on the rows themselves, where tables would be too large.

A random forest has thousands of cuts per feature, so a table of one pair can pass the limit.
"""

from typing import NamedTuple

import numpy as np

from explain_core.engine.bitsets import add_products
from explain_core.engine.cells import Cells
from explain_core.engine.leaves import Conditions
from explain_core.engine.ragged import Ragged
from explain_core.engine.tables import Products, distinct_effects


class Untabled(NamedTuple):
    """The effects of one order. It stands in for `Tables` when each row's values are wanted."""

    features: np.ndarray  # effects × order, sorted
    effect: np.ndarray  # per product
    products: Products
    weights: np.ndarray  # per condition
    bounds: Ragged
    offsets: np.ndarray

    @classmethod
    def of(
        cls, products: Products, conditions: Conditions, weights: np.ndarray, cells: Cells
    ) -> "Untabled":
        """The effects that these products make up."""
        features, effect = distinct_effects(conditions.feature[products.conditions])
        return cls(features, effect, products, weights, conditions.bounds, cells.offsets)

    def values(self, codes: np.ndarray) -> np.ndarray:
        """For a block of coded rows: effects × rows."""
        words = -(-codes.shape[1] // 64)
        sums = np.zeros((len(self.features), words, 64))
        conditions, amounts = np.ascontiguousarray(self.products.conditions), self.products.amounts
        add_products(
            codes, self.offsets, self.bounds, self.weights, conditions, amounts, self.effect, sums
        )
        return sums.reshape(len(sums), words * 64)[:, : codes.shape[1]]

    def look_up(self, codes: np.ndarray, targets: np.ndarray, sums: np.ndarray) -> None:
        """Add each row's value of each effect to that effect's one target in `sums`."""
        sums[targets[:, 0]] += self.values(codes)
