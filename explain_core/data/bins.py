"""A column cut into a few bins, for the checks that compare groups of rows."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from explain_core.data.columns import column_of, dates_of
from explain_core.data.quantiles import Quantiles
from explain_core.data.schema import Feature
from explain_core.progress import tracked

_DAY = pd.Timedelta(days=1)
_EPOCH = pd.Timestamp(0)
# pandas' name for each calendar period, and its length in days.
_PERIODS = {"D": 1, "W": 7, "M": 30.4, "Q": 91.3, "Y": 365.25}
_MOST_PERIODS = 30
_FEBRUARY = 28  # days
_FEW_EDGES, _BLOCK_VALUES = 64, 2**14


@dataclass(frozen=True)
class Bins:
    """The bins of a feature, or of any column that is described as one. Missing is the last.

    Numbers: bin `i` holds `edges[i - 1] < x <= edges[i]`, and each special code has one after them.
    Levels: one each, and then one for all others. Dates are numbers of days, and have a `period`.
    """

    feature: Feature
    edges: tuple[float, ...] = ()
    whole: bool = False  # whether the numbers that the edges were made for are all whole
    period: str | None = None

    @property
    def ranges(self) -> int:
        """How many bins are ranges of numbers. They come first."""
        return 0 if self.feature.categorical else len(self.edges) + 1

    @property
    def size(self) -> int:
        """How many bins there are."""
        if self.feature.levels is not None:
            return len(self.feature.levels) + 2
        return self.ranges + len(self.feature.special) + 1

    def values(self, frame: pd.DataFrame) -> np.ndarray:
        """The column as `Feature.values` gives it, or as days since 1970."""
        if self.period is None:
            return self.feature.values(frame)
        return ((dates_of(column_of(frame, self.feature.name)) - _EPOCH) / _DAY).to_numpy(float)

    def amounts(self, frame: pd.DataFrame) -> np.ndarray:
        """The values that lie on the number line. Special codes are NaN, as gaps are."""
        values, special = self.values(frame), self.feature.special
        return np.where(np.isin(values, special), np.nan, values) if special else values

    def codes(self, values: np.ndarray) -> np.ndarray:
        """The bin of each value."""
        missing = np.isnan(values)
        if self.feature.categorical:
            return np.where(missing, self.size - 1, values).astype(np.intp)
        codes = edges_below(self.edges, values)
        for place, code in enumerate(self.feature.special, self.ranges):
            codes[values == code] = place
        codes[missing] = self.size - 1
        return codes

    def by_calendar(self, days: Quantiles) -> "Bins":
        """Bins of the shortest calendar period of which some days span at most about thirty."""
        first, last = days.least, days.greatest
        if not math.isfinite(first):
            return self
        shortest = (last - first) / _MOST_PERIODS
        if days.distinct is not None and first < last and np.diff(days.distinct).min() >= _FEBRUARY:
            shortest = max(shortest, _FEBRUARY)  # such dates stand for whole months
        period = next((name for name, length in _PERIODS.items() if length >= shortest), "Y")
        starts = pd.period_range(date_of(first), date_of(last), freq=period)[1:].start_time
        edges = np.nextafter(np.asarray((starts - _EPOCH) / _DAY, float), -np.inf)
        return replace(self, edges=tuple(edges.tolist()), period=period)


def edges_below(edges: Sequence[float], values: np.ndarray) -> np.ndarray:
    """`np.searchsorted` for all values but NaN. With few edges, comparing with each is quicker."""
    if len(edges) > _FEW_EDGES:
        return np.searchsorted(edges, values)
    counts, column = np.empty(len(values), np.intp), np.array(edges, float)[:, None]
    for start in range(0, len(values), _BLOCK_VALUES):
        block = slice(start, start + _BLOCK_VALUES)
        counts[block] = (column < values[block]).view(np.uint8).sum(axis=0, dtype=np.uint8)
    return counts


def read_amounts(columns: Sequence[Bins], part: Any) -> Iterator[np.ndarray]:
    """Each column's amounts in the `frame` of a part of the rows, for `quantiles_of`."""
    frame = part.frame
    return (bins.amounts(frame) for bins in tracked(columns, len(columns)))


def date_of(days: float) -> pd.Timestamp:
    """The day in which a number of days since 1970 falls."""
    return pd.Timestamp(np.datetime64(math.floor(days), "D"))


def roundest_between(lows: np.ndarray, highs: np.ndarray) -> np.ndarray:
    """For each closed range, a number in it with the fewest digits: the one nearest its middle."""
    middles = lows / 2 + highs / 2
    found = middles.copy()
    with np.errstate(all="ignore"):
        finest = np.floor(np.log10(highs - lows))
        # A multiple of 10^finest always lies within. Of the next power, at most one does.
        for power in (finest, finest + 1):
            scale = 10.0 ** np.abs(power)
            rounded = np.where(
                power < 0, np.rint(middles * scale) / scale, np.rint(middles / scale) * scale
            )
            found = np.where((lows <= rounded) & (rounded <= highs), rounded, found)
    return found + 0.0
