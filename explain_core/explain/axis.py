"""A feature's cells as a reader sees them: in original units, with labels and a histogram."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from explain_core.data.schema import Feature
from explain_core.engine.cells import Cells
from explain_core.explain.grid import Grid, kinds_of_cells, tally_on
from explain_core.explain.rows import Rows, RowSet
from explain_core.text.numbers import number_text

MISSING = "Missing"
_BINS, _BINS_IN_A_TAIL = 48, 16
# The libraries set infinities apart with a cut at a huge number.
_AS_GOOD_AS_INFINITE = 1e30


def few_rows(total: float) -> float:
    """Below this count, of `total` rows, a group is too thin to trust: 2%, and at most 100."""
    return max(1.0, min(100.0, total / 50))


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
    masses: np.ndarray

    def recounted(self, column: np.ndarray, weights: np.ndarray | None = None) -> "Histogram":
        """The same bins with other rows in them. Values beyond the ends count in the end bins."""
        bins = len(self.edges) - 1
        (own,) = Cells([np.nextafter(self.edges[1:-1], -np.inf)], np.array([-1])).code([column])
        counts = np.bincount(own, minlength=bins)[:bins]
        masses = counts if weights is None else np.bincount(own, weights, bins)[:bins]
        return replace(self, counts=counts, masses=masses)


@dataclass(frozen=True, eq=False)
class Axis:
    """The listed cells of one feature: the `ordinary` ones, then special codes, then missing."""

    feature: Feature
    cells: np.ndarray  # their numbers in the model
    values: np.ndarray  # a value inside each: a number, a level, a code, or NaN for missing
    places: np.ndarray  # per model cell, the listed one that stands for it; len(cells) if none
    ordinary: int  # how many of the cells are amounts or levels
    # The rest is for numeric features, and covers the ordinary cells only.
    edges: np.ndarray | None = None  # cell i holds edges[i] < x <= edges[i + 1], from -inf to inf
    lows: np.ndarray | None = None  # the least value seen in each cell, or else its `value`
    highs: np.ndarray | None = None  # the greatest
    histogram: Histogram | None = None

    def __len__(self) -> int:
        return len(self.cells)

    @cached_property
    def digits(self) -> int:
        """The significant digits that tell all the cells' ranges apart."""
        if self.lows is None:
            return 4
        return next((n for n in (4, 6, 9) if len(set(self._ranges(n))) == self.ordinary), 17)

    @cached_property
    def labels(self) -> np.ndarray:
        """Distinct texts for the cells: "2", "20,000 to 30,000", "May", a level, or "Missing"."""
        if self.lows is None:
            texts = [self.feature.name_of(level) or str(level) for level in self.values[:-1]]
        else:
            codes = self.values[self.ordinary : -1].tolist()
            texts = [*self._ranges(self.digits), *(number_text(code, 15) for code in codes)]
        return np.array([*texts, "(no value)" if MISSING in texts else MISSING], object)

    def _ranges(self, digits: int) -> list[str]:
        assert self.lows is not None and self.highs is not None
        names, among = self.feature.value_names, (self.lows[0], self.highs[-1])
        lows, highs = (
            [names.get(end) or number_text(end, digits, among) for end in ends.tolist()]
            for ends in (self.lows, self.highs)
        )
        return [a if a == b else f"{a} to {b}" for a, b in zip(lows, highs, strict=True)]


def axis_of(grid: Grid, reference: RowSet, rows: RowSet, fine_histogram: bool = True) -> Axis:
    """A grid in the user's units, from what the reference shows of its cells.

    The histogram is that of `rows`. Without `fine_histogram`, its bins are the cells themselves.
    """
    feature, count = reference.model.schema.features[grid.feature], grid.ordinary
    if feature.levels is not None:
        levels = np.array([*feature.levels, np.nan], object)
        return Axis(feature, grid.cells, levels[grid.cells], grid.groups, count)

    seen = CellRanges.of(grid.feature, reference)
    edges, lows, highs = seen.edges, seen.lows, seen.highs
    if count < len(lows):
        along, numbers = np.flatnonzero(grid.groups < count), grid.cells[:count]
        firsts = along[np.searchsorted(grid.groups[along], np.arange(1, count))]
        edges = np.concatenate([[-np.inf], edges[firsts], [np.inf]])
        lows, highs = (lows[numbers], highs[numbers]) if grid.sampled else seen.of_runs(numbers)
    middles = lows.clip(*seen.ends) / 2 + highs.clip(*seen.ends) / 2
    values = (np.floor(middles) if seen.whole_numbers else middles).clip(lows, highs)
    values = np.concatenate([values, seen.lows[grid.cells[count:-1]], [np.nan]])
    histogram = _histogram_of_values(grid.feature, reference, rows) if fine_histogram else None
    if histogram is None:
        (counts, masses), bins = tally_on([grid], rows), edges.clip(*seen.ends)
        histogram = Histogram(bins, counts[:count], seen.usual, seen.whole_numbers, masses[:count])
    return Axis(feature, grid.cells, values, grid.groups, count, edges, lows, highs, histogram)


def _histogram_of_values(feature: int, reference: RowSet, rows: RowSet) -> Histogram | None:
    if not (isinstance(reference, Rows) and isinstance(rows, Rows)):
        return None

    def amounts(own: Rows) -> tuple[np.ndarray, np.ndarray | None]:
        column = own.column(feature)
        if codes := own.model.schema.features[feature].special:
            column = np.where(np.isin(column, codes), np.nan, column)
        return column, own.weights if own.weighted else None

    histogram = reference.remember(("histogram", feature), lambda: bins_of(*amounts(reference)))
    if histogram is None or rows is reference:
        return histogram
    key = "histogram", feature, reference
    return rows.remember(key, lambda: histogram.recounted(*amounts(rows)))


def _usual(lows: np.ndarray, highs: np.ndarray, counts: np.ndarray) -> tuple[float, float]:
    """The readable stretch, as far as some cells' ranges and counts tell it."""
    running = np.cumsum(counts)

    def middle_of(tail: float) -> tuple[float, float]:
        first = np.searchsorted(running, tail * running[-1], "right")
        last = np.searchsorted(running, (1 - tail) * running[-1])
        return lows[min(first, last)], highs[last]

    return usual_range(middle_of)


class CellRanges(NamedTuple):
    """What the reference shows of each model cell of a numeric feature, less the missing one.

    An empty cell is given a value of its own. Special codes play no part in the last four fields.
    """

    edges: np.ndarray
    lows: np.ndarray
    highs: np.ndarray
    empty: np.ndarray  # whether a cell holds no amount
    ends: tuple[float, float]  # the least and the greatest finite value among the cells'
    usual: tuple[float, float]
    whole_numbers: bool

    @classmethod
    def of(cls, feature: int, reference: RowSet) -> "CellRanges":
        """Made once per feature."""
        return reference.remember(("ranges", feature), lambda: _cell_ranges(feature, reference))

    def of_runs(self, firsts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The lows and highs of the runs of cells that start at these, from seen values."""
        lows = np.minimum.reduceat(np.where(self.empty, np.inf, self.lows), firsts)
        highs = np.maximum.reduceat(np.where(self.empty, -np.inf, self.highs), firsts)
        none, own = lows > highs, self.lows[firsts]
        return np.where(none, own, lows), np.where(none, own, highs)


def seen_range(feature: int, reference: RowSet) -> tuple[float, float] | None:
    """The least and the greatest finite amount of a feature, if it has any."""
    ranges = reference.ranges[reference.model.ensemble.cells.slots(feature)]
    least, negated = ranges[kinds_of_cells(feature, reference)[0]].min(axis=0).tolist()
    return (least, -negated) if least < np.inf else None


def _cell_ranges(feature: int, reference: RowSet) -> CellRanges:
    cells = reference.model.ensemble.cells
    slots, (ordinary, coded) = cells.slots(feature), kinds_of_cells(feature, reference)
    edges = np.concatenate([[-np.inf], cells.cuts[feature], [np.inf]])
    ranges = reference.ranges[slots][:-1]
    lows, highs = ranges[:, 0].copy(), -ranges[:, 1]
    unseen, is_ordinary = np.isinf(lows), np.bincount(ordinary, minlength=len(lows)) > 0
    seen = ranges[is_ordinary & ~unseen]
    ends = (seen[0, 0], -seen[-1, 1]) if seen.size else (0.0, 0.0)
    if unseen.any():
        lows[unseen] = _round_numbers(edges[:-1][unseen], edges[1:][unseen], *ends)
        has_rows = reference.masses[slots][:-1] > 0
        infinite = unseen & (has_rows | (np.abs(lows) > _AS_GOOD_AS_INFINITE))
        for end, infinity in ((0, -np.inf), (-1, np.inf)):
            if infinite[end]:
                lows[end] = infinity
        lows[coded[unseen[coded]]] = edges[1:][coded[unseen[coded]]]
        highs[unseen] = lows[unseen]
        near = lows[is_ordinary & unseen & ~infinite]
        ends = near.min(initial=ends[0]), near.max(initial=ends[1])
    inner_lows, inner_highs = lows[ordinary].clip(*ends), highs[ordinary].clip(*ends)
    usual = _usual(inner_lows, inner_highs, reference.counts[slots][ordinary])
    whole = bool((seen == np.floor(seen)).all())
    for shared in (edges, lows, highs):  # axes hand them on as they are
        shared.flags.writeable = False
    return CellRanges(edges, lows, highs, unseen | ~is_ordinary, ends, usual, whole)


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


def bins_of(column: np.ndarray, weights: np.ndarray | None = None) -> Histogram | None:
    """The spread of a column's finite values, if it has any."""
    values = np.sort(column).astype(float, copy=False)
    values = values[np.searchsorted(values, -np.inf, "right") : np.searchsorted(values, np.inf)]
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
    counts = np.diff(np.searchsorted(values, edges[1:-1]), prepend=0, append=len(values))
    histogram = Histogram(edges, counts, (float(start), float(end)), whole, counts)
    return histogram if weights is None else histogram.recounted(column, weights)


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
