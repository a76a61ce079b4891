"""A feature's cells as a reader sees them: in original units, with labels and a histogram."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from explain_core.data.schema import Feature
from explain_core.explain.grid import Grid, count_on
from explain_core.explain.rows import RowSet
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


def axis_of(grid: Grid, reference: RowSet, rows: RowSet, fine_histogram: bool = True) -> Axis:
    """The axis of a grid. Without `fine_histogram`, its bins are the cells themselves."""
    model = reference.model
    feature = model.schema.features[grid.feature]
    if feature.levels is not None:
        levels = np.array([*feature.levels, np.nan], object)
        return Axis(feature, grid.cells, levels[grid.cells])

    seen = CellRanges.of(grid.feature, reference)
    firsts = np.searchsorted(grid.groups, np.arange(len(grid.cells)))
    edges, numbers = seen.edges[firsts], grid.cells[:-1]
    lows, highs = seen.lows[numbers], seen.highs[numbers]
    if len(numbers) < len(seen.lows) and not grid.sampled:
        lows, highs = seen.of_runs(numbers)
    middles = np.clip(lows, *seen.ends) / 2 + np.clip(highs, *seen.ends) / 2
    values = np.clip(np.floor(middles) if seen.whole_numbers else middles, lows, highs)
    histogram = _histogram_of_values(grid.feature, reference, rows) if fine_histogram else None
    if histogram is None:
        counts = count_on([grid], rows)[:-1]
        usual = reference.remember(("usual", grid.feature), lambda: _usual(grid.feature, reference))
        histogram = Histogram(np.clip(edges, *seen.ends), counts, usual, seen.whole_numbers)
    return Axis(feature, grid.cells, np.append(values, np.nan), edges, lows, highs, histogram)


def _histogram_of_values(feature: int, reference: RowSet, rows: RowSet) -> Histogram | None:
    def bins() -> Histogram | None:
        column = reference.column(feature)
        return None if column is None else bins_of(column)

    def recount(histogram: Histogram) -> Histogram | None:
        column = rows.column(feature)
        return None if column is None else histogram.recounted(column)

    histogram = reference.remember(("histogram", feature), bins)
    if histogram is None or rows is reference:
        return histogram
    return rows.remember(("histogram", feature, reference), lambda: recount(histogram))


def _usual(feature: int, reference: RowSet) -> tuple[float, float]:
    """The readable stretch, as far as the cells tell it."""
    seen = CellRanges.of(feature, reference)
    lows, highs = np.clip(seen.lows, *seen.ends), np.clip(seen.highs, *seen.ends)
    running = np.cumsum(reference.counts[reference.model.ensemble.cells.slots(feature)][:-1])

    def middle_of(tail: float) -> tuple[float, float]:
        first = np.searchsorted(running, tail * running[-1], "right")
        last = np.searchsorted(running, (1 - tail) * running[-1])
        return lows[min(first, last)], highs[last]

    return usual_range(middle_of)


# The libraries set infinities apart with a cut at a huge number.
_AS_GOOD_AS_INFINITE = 1e30


class CellRanges(NamedTuple):
    """A feature's cells, less the missing one. An empty cell is given a value of its own."""

    edges: np.ndarray
    lows: np.ndarray
    highs: np.ndarray
    empty: np.ndarray
    ends: tuple[float, float]  # the least and the greatest finite value among those
    whole_numbers: bool

    @classmethod
    def of(cls, feature: int, reference: RowSet) -> "CellRanges":
        """Made once per feature."""
        return reference.remember(("seen", feature), lambda: _seen(feature, reference))

    def of_runs(self, firsts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The lows and highs of the runs of cells that start at these, from seen values."""
        lows = np.minimum.reduceat(np.where(self.empty, np.inf, self.lows), firsts)
        highs = np.maximum.reduceat(np.where(self.empty, -np.inf, self.highs), firsts)
        none, own = lows > highs, self.lows[firsts]
        return np.where(none, own, lows), np.where(none, own, highs)


def _seen(feature: int, reference: RowSet) -> CellRanges:
    cells = reference.model.ensemble.cells
    edges = np.concatenate([[-np.inf], cells.cuts[feature], [np.inf]])
    ranges = reference.ranges[cells.slots(feature)][:-1]
    lows, highs = ranges[:, 0].copy(), -ranges[:, 1]
    empty = np.isinf(lows)
    seen = ranges[~empty]
    ends = (seen[0, 0], -seen[-1, 1]) if seen.size else (0.0, 0.0)
    if empty.any():
        lows[empty] = _round_numbers(edges[:-1][empty], edges[1:][empty], *ends)
        has_rows = reference.counts[cells.slots(feature)][:-1] > 0
        infinite = empty & (has_rows | (np.abs(lows) > _AS_GOOD_AS_INFINITE))
        for end, infinity in ((0, -np.inf), (-1, np.inf)):
            if infinite[end]:
                lows[end] = infinity
        highs[empty] = lows[empty]
        near = lows[empty & ~infinite]
        ends = near.min(initial=ends[0]), near.max(initial=ends[1])
    return CellRanges(edges, lows, highs, empty, ends, bool((seen == np.floor(seen)).all()))


def _round_numbers(above: np.ndarray, up_to: np.ndarray, low: float, high: float) -> np.ndarray:
    """A short number inside each empty cell, near the data where the cell is a wide one."""
    margin = (high - low) / 10 or 1.0
    with np.errstate(all="ignore"):
        start = np.maximum(above, np.minimum(up_to, low) - margin)
        end = np.minimum(up_to, np.maximum(above, high) + margin)
        middles = start / 2 + end / 2
        found = np.where(np.isfinite(up_to), up_to, np.nextafter(above, np.inf))
        for decimals in range(17, -10, -1):
            rounded = np.round(middles, decimals)
            found = np.where((start < rounded) & (rounded <= end), rounded, found)
    return np.where(up_to == -np.inf, up_to, found)


_BINS = 48
_BINS_IN_A_TAIL = 16


def bins_of(column: np.ndarray) -> Histogram | None:
    """The spread of a column's finite values, if it has any."""
    values = np.sort(column[np.isfinite(column)].astype(float))
    if not values.size:
        return None
    low, high = values[0], values[-1]
    whole = bool((values == np.floor(values)).all())

    def middle_of(tail: float) -> tuple[float, float]:
        outside = int(tail * len(values))
        return values[outside], values[-1 - outside]

    start, end = (low, high) if whole and high - low <= _BINS else usual_range(middle_of)
    if whole or start == end:
        width = np.ceil((end - start + 1) / (_BINS + 1))
        bins = int((end - start) // width) + 1
        first = np.floor(start) if whole else start
        inside = first - 0.5 + width * np.arange(bins + 1)
    else:
        inside = np.linspace(start, end, _BINS + 1)
    before = np.linspace(min(low, inside[0]), inside[0], _BINS_IN_A_TAIL + 1)
    after = np.linspace(inside[-1], max(high, inside[-1]), _BINS_IN_A_TAIL + 1)
    edges = np.unique(np.concatenate([before, inside, after]))
    return Histogram(edges, np.zeros(0), (float(start), float(end)), whole).recounted(values)


def usual_range(middle_of: Callable[[float], tuple[float, float]]) -> tuple[float, float]:
    """The whole range, less far tails that would take over a third of it.

    `middle_of(tail)` gives the range of the values when that share is left out at each end.
    """
    low, high = middle_of(0)
    for tail in (0.1, 0.01):
        start, end = middle_of(tail)
        if end > start:
            reach = 1.5 * (end - start)
            nearly_low, nearly_high = middle_of(0.001)
            start, end = max(nearly_low, start - reach), min(nearly_high, end + reach)
            if end - start < (high - low) * 2 / 3:
                return float(start), float(end)
            break
    return float(low), float(high)
