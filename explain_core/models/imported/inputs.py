"""What a pipeline takes in each of its columns, found by trying it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from explain_core.data.columns import numbers_of
from explain_core.data.schema import Feature
from explain_core.limits import MAX_LEVELS
from explain_core.models.libraries.columns import levels_in, plain_levels

_MOST_POINTS = 1_024
_FAR = 1e30  # within float32, with room for scaling
_STRANGER = "(unseen by glassboost)"


@dataclass
class Input:
    """One column of a pipeline's input, and what has been learnt about it so far.

    Its values are given as `Feature.values` gives them: numbers, or positions among `levels`.
    """

    sample: pd.Series  # real cells, which have the type that the pipeline expects
    levels: list[Any] | None = None
    points: np.ndarray = field(default_factory=lambda: np.empty(0))  # sorted numbers that it takes
    encoded: bool = False  # some step lists the levels that it knows
    takes_gaps: bool = False
    takes_unseen: bool = False

    @classmethod
    def of(cls, column: pd.Series) -> "Input":
        """Numbers are amounts, until a step turns out to take them for levels."""
        present = column.dropna()
        if column.dtype == "category":
            return cls(column, column.cat.categories.tolist())
        kind = present.infer_objects().dtype.kind
        if kind not in "iuf" and len(present):
            return cls(column, [False, True] if kind == "b" else list(levels_in(present)))
        numbers = numbers_of(present)
        points = np.unique(numbers[np.isfinite(numbers)])
        if len(points) > _MOST_POINTS:  # Quantiles keep the values that are common.
            shares = np.linspace(0, 1, _MOST_POINTS)
            points = np.unique(np.quantile(numbers[np.isfinite(numbers)], shares, method="lower"))
        first = points[0] if len(points) else 1.0
        self = cls(column)
        self.add_points(points if len(points) > 1 else np.array([first, first + abs(first) + 1]))
        return self

    @property
    def name(self) -> str:
        """The column's name."""
        return str(self.sample.name)

    @property
    def feature(self) -> Feature:
        """The feature that it makes."""
        levels = None if self.levels is None else plain_levels(self.levels)
        return Feature(self.name, levels, verbatim=levels is not None)

    @property
    def usual(self) -> float:
        """A value that it is sure to take: its first real one, or else any."""
        real = self.feature.values(self.sample.head(_MOST_POINTS).to_frame())
        return float(np.append(real[np.isfinite(real)], self.values)[0])

    @property
    def values(self) -> np.ndarray:
        """All the values that are worth trying, and that it takes."""
        own = (
            self.points if self.levels is None else np.arange(len(self.levels) + self.takes_unseen)
        )
        return np.append(own, [np.nan] if self.takes_gaps else [])

    @property
    def varying(self) -> np.ndarray:
        """The same, but never just one, so that a change in it can be followed."""
        return self.values if len(self.values) > 1 or self.encoded else np.arange(2.0)

    def add_levels(self, known: Iterable[Any]) -> None:
        """Make it categorical, with the levels that a step knows ahead of any others."""
        held = levels_in(self.sample) if self.levels is None else self.levels
        listed = [level for level in known if not pd.isna(level)]
        first, then = (held, listed) if self.sample.dtype == "category" else (listed, held)
        self.levels, self.encoded = list(dict.fromkeys([*first, *then])), True

    def take_as_levels(self) -> bool:
        """Make its values its only levels, if they are few, and say whether they were."""
        if self.sample.nunique() <= MAX_LEVELS:
            self.levels = list(levels_in(self.sample))
        return self.levels is not None

    def add_points(self, numbers: float | np.ndarray) -> None:
        """Add numbers that it takes, and 0 if that lies among them."""
        points = np.union1d(self.points, numbers)
        self.points = np.union1d(points, 0.0) if points[0] < 0 < points[-1] else points

    def strangers(self) -> list[Any]:
        """Cells that are none of its levels, some of them nearly so."""
        levels = self.levels or []
        if texts := [level for level in levels if isinstance(level, str)]:
            near = (texts[0].upper(), texts[0].lower(), f" {texts[0]} ")
            return [cell for cell in (_STRANGER, *near) if cell not in levels]
        return [max(levels, default=0) + 1_000, min(levels, default=0) - 1_000]

    def ends(self, side: int) -> list[float]:
        """Numbers beyond its least (-1) or greatest (1), the farthest first."""
        end, span = self.points[-1 if side > 0 else 0], np.ptp(self.points)
        far = [side * _FAR, end + side * span * 1e3, end + side * span, 0.0, -side / _FAR]
        return sorted((x for x in far if side * x > side * end), key=lambda x: -side * x)

    def taken(self, values: np.ndarray) -> np.ndarray:
        """These values, with each that it does not take replaced by one that it does."""
        refused = np.isnan(values) & (not self.takes_gaps)
        if self.levels is None:
            values = np.clip(values, self.points[0], self.points[-1])
        elif not self.takes_unseen:
            refused |= values == len(self.levels)
        return np.where(refused, self.usual, values) if refused.any() else values

    def cells(self, values: np.ndarray) -> pd.Series:
        """Values as the pipeline takes them."""
        if self.levels is None:
            # In float32 a step rounds otherwise, and a row may then cross a cut.
            return pd.Series(values, dtype="float32" if self.sample.dtype == "float32" else float)
        gaps = self.sample[self.sample.isna()]
        # To an encoder, None and NaN are two levels.
        listed = [*self.levels, self.strangers()[0], gaps.iloc[0] if len(gaps) else np.nan]
        return self.typed(np.array(listed, object)[np.nan_to_num(values, nan=-1).astype(int)])

    def typed(self, cells: Sequence[Any] | np.ndarray) -> pd.Series:
        """Cells in the type of the real ones, as far as that can hold them."""
        column, dtype = pd.Series(cells, dtype=object), self.sample.dtype
        if dtype == "category":
            listed = dict.fromkeys([*dtype.categories, *column.dropna().unique()])
            return column.astype(pd.CategoricalDtype(list(listed), dtype.ordered))
        if not isinstance(dtype, np.dtype):
            return column.astype(dtype)
        if dtype.kind == "b" and column.hasnans:
            return column.astype(float)
        return column if dtype.kind == "O" else column.infer_objects()
