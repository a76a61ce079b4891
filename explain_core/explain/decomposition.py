"""One output of a model as `μ + Σ f_j + Σ f_jk + …` (Yang, Sudjianto, Li and Zhang 2024)."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from explain_core.engine.bitsets import bitset_rows
from explain_core.engine.blocks import block_rows, map_blocks
from explain_core.engine.ensemble import Ensemble
from explain_core.engine.ragged import Ragged
from explain_core.engine.shapley import ShapleyPlan, shapley_rows
from explain_core.engine.steps import Steps
from explain_core.engine.tables import EffectTable, Products, Tables, TablesTooLarge, tabulate
from explain_core.engine.untabled import Untabled
from explain_core.explain.cascade import Weights, purify
from explain_core.explain.results import By
from explain_core.limits import MAX_TABLE_CELLS
from explain_core.threads import cached_property

MOST_SHOWN_CELLS = 2_000_000


class Decomposition(ABC):
    """The effects of one output. It holds no rows, so it can travel to a cluster's workers."""

    intercept: float
    by_order: list[Tables]  # main effects, pairs, …; at least those that are listed by name

    def __init__(self, ensemble: Ensemble, output: int) -> None:
        self._cells, self._leaves = ensemble.cells, ensemble.leaves[output]
        self._ensemble = Ensemble(ensemble.cells, ensemble.intercepts[[output]], (self._leaves,))
        self._order = self._leaves.order
        self._listed_order = self._order if self._order <= 3 else 2

    @property
    def tables(self) -> Iterator[EffectTable]:
        """The effects that are listed by name."""
        return (table for tables in self.by_order[: self._listed_order] for table in tables.each())

    def terms(self, by: By) -> list[tuple[int, ...]]:
        """The features of each term. The one with none is `higher order`."""
        if by == "feature":
            return [(feature,) for feature in range(len(self._cells.sizes))]
        named = [tuple(effect) for tables in self._listed for effect in tables.features.tolist()]
        return named + [()] * (self._order > self._listed_order)

    def block_rows(self, by: By) -> int:
        """The size of block for `values`."""
        if by == "feature":
            return shapley_rows(len(self._cells.sizes), self._order)
        terms = sum(len(tables.features) for tables in self._listed)
        return min(bitset_rows(self._cells.offsets), block_rows(8 * terms, 2**20, 2**23))

    def values(self, codes: np.ndarray, by: By) -> np.ndarray:
        """For a block of coded rows, terms × rows. With the intercept they add up to raw."""
        if by == "feature":
            return self._by_feature(codes)
        ends = np.cumsum([0, *(len(tables.features) for tables in self._listed)])
        has_rest = self._order > self._listed_order
        values = np.zeros((ends[-1] + has_rest, codes.shape[1]))
        for tables, start, end in zip(self._listed, ends, ends[1:], strict=False):
            tables.look_up(codes, np.arange(start, end).reshape(-1, 1), values)
        if has_rest:
            values[-1] = self._ensemble.predict_block(codes)[0] - self.intercept - values.sum(0)
        return values

    def for_feature(self, feature: int) -> "Decomposition":
        """One that gives this feature the same contributions, with less work if it can."""
        return self

    def at(self, features: tuple[int, ...], cells: list[np.ndarray]) -> np.ndarray:
        """Any one effect on the product of these cells of its features."""
        _, groups, values = self.table(features)
        return values[np.ix_(*(own[listed] for own, listed in zip(groups, cells, strict=True)))]

    @abstractmethod
    def table(self, features: tuple[int, ...]) -> EffectTable:
        """Any one effect, by its features in ascending order; zero if no leaf has them all."""

    def _by_feature(self, codes: np.ndarray) -> np.ndarray:
        """Each feature's contribution, `z_j = Σ_{S∋j} f_S / |S|`, from tables of every order."""
        values = np.zeros(codes.shape)
        for tables in self.by_order:
            tables.look_up(codes, tables.features, values)
        return values

    @property
    def _listed(self) -> Sequence[Tables | Untabled]:
        return self.by_order[: self._listed_order]

    def _tabulate(
        self, orders: int, weights: np.ndarray, steps: Steps, every_cell: bool = False
    ) -> list[Tables]:
        by_order, room = [], MAX_TABLE_CELLS
        # The highest order goes first, as it is the likeliest to be refused.
        for order in range(orders, 0, -1):
            products = Products.of(self._leaves, order, weights)
            features = self._leaves.conditions.feature[products.conditions]
            whole = every_cell or order == 1
            by_order.append(tabulate(products, features, steps, self._cells, whole, room))
            room -= len(by_order[-1].values.items)
        return by_order[::-1]

    def _tabulate_one(
        self, features: tuple[int, ...], products: Products, steps: Steps
    ) -> EffectTable:
        # A product of nothing gives even an effect with no leaves its table.
        conditions = np.vstack([products.conditions, np.full(len(features), -1)])
        products = Products(conditions, np.append(products.amounts, 0))
        named = np.broadcast_to(features, conditions.shape)
        main = len(features) == 1
        room = MAX_TABLE_CELLS if main else MOST_SHOWN_CELLS
        return tabulate(products, named, steps, self._cells, main, room).at(0)


class ClosedForm(Decomposition):
    """Under a product of weights, a leaf adds `v Π_{j∈S} (1[x_j ∈ B_j] − p_j) Π_{j∉S} p_j` to `S`.

    `shares` is the weight of each slot's cell. With all of them zero nothing moves, which leaves
    the raw effects of the aggregation stage.
    """

    def __init__(self, ensemble: Ensemble, output: int, shares: np.ndarray) -> None:
        super().__init__(ensemble, output)
        values, boxes, conditions = self._leaves
        self._shares, self._weights = shares, conditions.weights(shares)
        inside = values * _products(boxes, self._weights)
        self.intercept = float(ensemble.intercepts[output] + inside.sum())

    @cached_property
    def by_order(self) -> list[Tables]:  # type: ignore[override]
        return self._tabulate(self._listed_order, self._weights, self._steps)

    def table(self, features: tuple[int, ...]) -> EffectTable:
        return self._tabulate_one(features, self._products_of(features), self._steps)

    def for_feature(self, feature: int) -> "ClosedForm":
        testing = self._leaves.take(np.flatnonzero(self._leaves.condition_on(feature) >= 0))
        return ClosedForm(replace(self._ensemble, leaves=(testing,)), 0, self._shares)

    def at(self, features: tuple[int, ...], cells: list[np.ndarray]) -> np.ndarray:
        with suppress(TablesTooLarge):
            return super().at(features, cells)
        effect = self._untabled(self._products_of(features))
        points = np.meshgrid(*cells, indexing="ij")
        codes = np.zeros((len(self._cells.sizes), points[0].size), self._cells.code_type)
        codes[list(features)] = np.reshape(points, (len(features), -1))
        blocks = map_blocks(
            lambda block: effect.values(codes[:, block].copy()).sum(axis=0),
            points[0].size,
            bitset_rows(self._cells.offsets),
        )
        return np.concatenate(list(blocks)).reshape(points[0].shape)

    @cached_property
    def _listed(self) -> Sequence[Tables | Untabled]:
        with suppress(TablesTooLarge):
            return self.by_order
        orders = range(1, self._listed_order + 1)
        return [self._untabled(Products.of(self._leaves, n, self._weights)) for n in orders]

    def _untabled(self, products: Products) -> Untabled:
        return Untabled.of(products, self._leaves.conditions, self._weights, self._cells)

    def _products_of(self, features: tuple[int, ...]) -> Products:
        conditions = np.column_stack([self._leaves.condition_on(j) for j in features])
        with_all = np.flatnonzero((conditions >= 0).all(axis=1))
        leaves = self._leaves.take(with_all)
        amounts = leaves.values * _products(leaves.without(list(features)), self._weights)
        return Products(conditions[with_all], amounts)

    def _by_feature(self, codes: np.ndarray) -> np.ndarray:
        return self._plan.contributions(codes) if self._plan else super()._by_feature(codes)

    @cached_property
    def _plan(self) -> ShapleyPlan | None:
        """None where tables are quicker: a pair's gives all its leaves in one look-up."""
        with suppress(TablesTooLarge):
            if self._order <= 2 and self.by_order:
                return None
        return ShapleyPlan.of(self._leaves, self._cells, self._weights)

    @cached_property
    def _steps(self) -> Steps:
        return Steps.of(self._leaves.conditions, self._cells, self._weights)


class Cascade(Decomposition):
    """Dense tables of every order: first aggregated, then purified under any weights."""

    def __init__(self, ensemble: Ensemble, output: int) -> None:
        super().__init__(ensemble, output)
        self._steps = Steps.of(self._leaves.conditions, self._cells)
        self.intercept = float(ensemble.intercepts[output])

    def aggregate(self, every_cell: bool) -> None:
        """Give each leaf to the effect of its features, on model-wide cells or the effect's own."""
        no_weights = np.zeros(self._leaves.conditions.bounds.size)
        self.by_order = self._tabulate(self._order, no_weights, self._steps, every_cell)

    def purify(self, weights: Weights) -> None:
        """Make the effects unique."""
        self.intercept += purify(self.by_order, weights)

    def table(self, features: tuple[int, ...]) -> EffectTable:
        for tables in self.by_order[len(features) - 1 : len(features)]:
            for effect in np.flatnonzero((tables.features == features).all(axis=1)):
                return tables.at(int(effect))
        nothing = Products(np.zeros((0, len(features)), np.int64), np.zeros(0))
        return self._tabulate_one(features, nothing, self._steps)


def _products(boxes: Ragged, weights: np.ndarray) -> np.ndarray:
    """Per box, the product of its conditions' weights."""
    products = np.ones(boxes.size)
    np.multiply.at(products, boxes.owners, weights[boxes.items])
    return products
