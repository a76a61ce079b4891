"""The difference between two sets of rows' mean predictions, split exactly among the features."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
import pandas as pd

from explain_core.data.quantiles import sums_by
from explain_core.data.schema import Feature
from explain_core.diagnose.outcomes import ratio
from explain_core.explain.contributions import Attribution
from explain_core.explain.measure import Measure
from explain_core.explain.results import Result
from explain_core.explain.rows import Rows, RowSet, Sums


@dataclass(frozen=True, repr=False, eq=False)
class Shift(Result):
    """From the first of two mean predictions to the second, largest part first.

    A feature's part is the difference between its mean contributions, on the response scale.
    """

    features: tuple[Feature, ...]
    parts: np.ndarray
    names: tuple[str, str]  # of the two sets of rows, as they stand in a sentence
    means: tuple[float, float]
    measure: Measure

    @classmethod
    def ranked(
        cls,
        features: tuple[Feature, ...],
        parts: np.ndarray,
        names: tuple[str, str],
        means: tuple[float, float],
        measure: Measure,
    ) -> "Shift":
        """From parts in the model's order."""
        order = np.argsort(-np.abs(parts), kind="stable")
        return cls(tuple(features[at] for at in order), parts[order], names, means, measure)

    @property
    def change(self) -> float:
        """What the parts add up to."""
        return self.means[1] - self.means[0]

    @property
    def title(self) -> str:
        return f"What sets the prediction for {self.names[1]} apart from {self.names[0]}"

    @cached_property
    def table(self) -> pd.DataFrame:
        return pd.DataFrame({"name": [one.name for one in self.features], "shift": self.parts})


def mean_contributions(
    attribution: Attribution,
    rows: RowSet,
    groups: Callable[[pd.DataFrame], np.ndarray] | None = None,
    size: int = 1,
) -> np.ndarray:
    """Features × groups: the weighted mean contribution, given what tells each row's group."""
    (sums,) = rows.total(partial(_sums, attribution, groups, size))
    return ratio(sums[1:], sums[0])


def _sums(
    attribution: Attribution,
    groups: Callable[[pd.DataFrame], np.ndarray] | None,
    size: int,
    rows: Rows,
) -> Sums:
    codes = np.zeros(len(rows), np.intp) if groups is None else groups(rows.frame)
    raw, weights = rows.raw, rows.weights

    def sum_block(block: slice) -> Sums:
        values = attribution.values(rows.codes(block), raw[:, block]) * weights[block]
        return (sums_by(codes[block], [weights[block], *values], size),)

    return rows.sum_blocks(sum_block, attribution.block_rows)
