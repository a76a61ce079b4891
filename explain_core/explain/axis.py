"""A feature's cells as a reader sees them: in original units, with labels."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from explain_core.data.schema import Feature
from explain_core.text.numbers import number_text

MISSING = "Missing"


@dataclass(frozen=True, eq=False)
class Histogram:
    """Where the chosen rows lie along a numeric feature.

    The bins cover the reference's whole finite range. They are fine inside `usual`, the stretch
    that makes a readable axis, which is the whole range unless the feature is skewed.
    """

    edges: np.ndarray
    counts: np.ndarray
    usual: tuple[float, float]
    whole_numbers: bool

    def recounted(self, column: np.ndarray) -> "Histogram":
        """The same bins with other rows in them. Values beyond the ends count in the end bins."""
        values = np.clip(column[~np.isnan(column)].astype(float), self.edges[0], self.edges[-1])
        return replace(self, counts=np.histogram(values, self.edges)[0])


@dataclass(frozen=True, eq=False)
class Axis:
    """The listed cells of one feature, in order. The missing cell is always last."""

    feature: Feature
    cells: np.ndarray  # their numbers in the model
    values: np.ndarray  # a value inside each: a number, a level, or NaN for missing
    # The rest is for numeric features, and leaves the missing cell out.
    edges: np.ndarray | None = None  # cell i holds edges[i] < x <= edges[i + 1], from -inf to inf
    lows: np.ndarray | None = None  # the least value seen in each cell, or else its `value`
    highs: np.ndarray | None = None  # the greatest
    histogram: Histogram | None = None

    def __len__(self) -> int:
        return len(self.cells)

    @cached_property
    def labels(self) -> np.ndarray:
        """Distinct texts for the cells: "2", "20,000 to 30,000", a level, or "Missing"."""
        if self.lows is None or self.highs is None:
            texts = [str(level) for level in self.values[:-1]]
        else:
            texts = _range_texts(self.lows.tolist(), self.highs.tolist())
        return np.array([*texts, "(no value)" if MISSING in texts else MISSING], object)


def _range_texts(lows: list[float], highs: list[float]) -> list[str]:
    among = lows[0], highs[-1]
    for digits in (4, 6, 9, 17):
        ends = [
            (number_text(low, digits, among), number_text(high, digits, among))
            for low, high in zip(lows, highs, strict=True)
        ]
        texts = [low if low == high else f"{low} to {high}" for low, high in ends]
        if len(set(texts)) == len(texts):
            break
    return texts
