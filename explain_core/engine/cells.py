"""The cells into which a model's cuts divide each feature, and the coding of rows to them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from explain_core.engine.blocks import map_blocks
from explain_core.engine.coding import code_numbers

_VALUES_PER_TASK = 250_000


@dataclass(frozen=True, eq=False)
class Cells:
    """Each feature's cells.

    A numeric feature's cell `i` holds `cuts[i - 1] < x <= cuts[i]`, and its last cell is missing.
    A categorical one has a cell per level, then missing, then unseen.

    Arrays that cover all features are indexed by slot: `offsets[feature] + cell`. One spare slot
    follows each feature's cells, so that a run of cells can end without touching the next feature.
    """

    cuts: list[np.ndarray]  # original units; empty for a categorical feature
    levels: np.ndarray  # how many each feature has; -1 if it is numeric

    @cached_property
    def sizes(self) -> np.ndarray:
        """How many cells each feature has."""
        cut_counts = np.array([len(cuts) for cuts in self.cuts], np.int64)
        return np.where(self.levels < 0, cut_counts, self.levels) + 2

    @cached_property
    def offsets(self) -> np.ndarray:
        """Each feature's first slot, and then the number of slots."""
        return np.append(0, np.cumsum(self.sizes + 1))

    @property
    def code_type(self) -> type:
        """The integers that hold a cell's number."""
        return np.uint32 if self.sizes.max() > np.iinfo(np.uint16).max else np.uint16

    def missing(self, feature: int | np.ndarray) -> int | np.ndarray:
        """The cell of a feature's missing values."""
        return self.sizes[feature] - 1 - (self.levels[feature] >= 0)

    def slots(self, feature: int) -> slice:
        """Where a feature's cells lie in an array that covers all features."""
        return slice(self.offsets[feature], self.offsets[feature + 1] - 1)

    def examples(self) -> list[np.ndarray]:
        """Columns whose row `i` lies in each feature's cell `i`, or else repeats its first cell."""
        columns = []
        for cuts, levels in zip(self.cuts, self.levels, strict=True):
            if levels >= 0:
                own = np.append(np.arange(levels), [np.nan, levels])
            else:
                with np.errstate(over="ignore"):
                    last = np.nextafter(cuts[-1], np.inf) if len(cuts) else 0.0
                own = np.append(cuts, [last, np.nan])
            columns.append(np.pad(own, (0, self.sizes.max() - len(own)), constant_values=own[0]))
        return columns

    def code(self, columns: Sequence[np.ndarray]) -> np.ndarray:
        """The cell of each value of `Schema.columns`, as features × rows."""
        return self.code_with_ranges(columns)[0]

    def code_with_ranges(self, columns: Sequence[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
        """Also, per slot, the least and the negated greatest finite number seen (inf if none)."""
        rows = len(columns[0])
        codes: np.ndarray = np.empty((len(columns), rows), self.code_type)
        ranges = np.full((self.offsets[-1], 2), np.inf)

        def code_features(block: slice) -> None:
            for j in range(block.start, block.stop):
                self._code_column(j, columns[j], codes[j], ranges[self.slots(j)])

        for _ in map_blocks(code_features, len(columns), -(-_VALUES_PER_TASK // max(rows, 1))):
            pass
        return codes, ranges

    def _code_column(
        self, feature: int, column: np.ndarray, codes: np.ndarray, ranges: np.ndarray
    ) -> None:
        levels = self.levels[feature]
        if levels >= 0:
            codes[:] = np.where(np.isnan(column), levels, column + (column == levels))
            return
        # One type of array for every column, so that the kernel is compiled once.
        values = np.ascontiguousarray(column, float).view()
        values.flags.writeable = False
        code_numbers(values, self.cuts[feature], codes, ranges)
