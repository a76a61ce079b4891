"""What a model keeps of its training rows: counts, ranges and means, but no rows."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from explain_core.data.schema import Schema
from explain_core.engine.blocks import block_rows, map_blocks
from explain_core.engine.cells import Cells
from explain_core.engine.ensemble import Ensemble
from explain_core.engine.shapley import ShapleyPlan
from explain_core.errors import InputError


@dataclass(frozen=True)
class Reference:
    """Enough to purify effects and to centre contributions when only the model's file is at hand.

    For a model trained elsewhere, it describes the rows that the model was opened with.
    """

    counts: list[list[int]]  # per feature, the rows in each of its cells
    ranges: list[tuple[float, float] | None]  # per feature, its least and greatest finite number
    mean_contributions: list[list[float]]  # outputs × features, under the marginal weighting

    @classmethod
    def of(cls, ensemble: Ensemble, schema: Schema, frame: pd.DataFrame) -> "Reference":
        """Summarise some rows."""
        cells = ensemble.cells
        codes, seen = cells.code_with_ranges(schema.columns(frame, keep_float32=True))
        counts = [
            np.bincount(own, minlength=size).tolist()
            for own, size in zip(codes, cells.sizes, strict=True)
        ]
        ends = np.minimum.reduceat(seen, cells.offsets[:-1]).tolist()
        ranges = [(low, -negated) if np.isfinite(low) else None for low, negated in ends]
        means = [_mean_contributions(plan, codes) for plan in _plans(ensemble, counts)]
        return cls(counts, ranges, means)

    @property
    def rows(self) -> int:
        """How many rows there were."""
        return sum(self.counts[0])

    def shares(self, cells: Cells) -> np.ndarray:
        """The share of the rows in each slot's cell."""
        return _shares(cells, self.counts)

    def plans(self, ensemble: Ensemble) -> list[ShapleyPlan]:
        """For each output, what gives a row's contributions before they are centred."""
        return _plans(ensemble, self.counts)


def _shares(cells: Cells, counts: list[list[int]]) -> np.ndarray:
    if list(map(len, counts)) != cells.sizes.tolist():
        raise InputError("The model's record of its training rows is damaged. Train it again.")
    return np.concatenate([[*own, 0] for own in counts]) / sum(counts[0])


def _plans(ensemble: Ensemble, counts: list[list[int]]) -> list[ShapleyPlan]:
    shares = _shares(ensemble.cells, counts)
    return [
        ShapleyPlan.of(leaves, ensemble.cells, leaves.conditions.weights(shares))
        for leaves in ensemble.leaves
    ]


def _mean_contributions(plan: ShapleyPlan, codes: np.ndarray) -> list[float]:
    features, rows = codes.shape
    sums = map_blocks(
        lambda block: plan.contributions(np.ascontiguousarray(codes[:, block])).sum(axis=1),
        rows,
        block_rows(8 * features, 8192, 2**25),
    )
    return (sum(sums, np.zeros(features)) / rows).tolist()
