"""Where a feature's cells lie along the side of a chart. Missing and special codes lie apart."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from explain_core.explain.axis import MISSING, Axis, Histogram, few_rows
from explain_core.explain.wording import axis_title, cell_label
from explain_core.plots.style import Spec, literal, short_labels, small, wrapped
from explain_core.text.numbers import percent

MOST_LEVELS = 30  # drawn until the reader asks for all
_NEIGHBOURHOOD = 1 / 40  # of the axis's length
_COMMON = 0.4  # of a tail's rows: a cell that holds so many is usual wherever it lies
_COMMON_APART = 0.02  # of all rows: the same for a special code, or for missing
_MOST_TICKS = 14
_SHORTEST_RUN = 7  # of numbered levels: the days of a week
_WORTH_CROPPING = 1.2  # how much longer the whole range must be than the usual stretch


def enough_rows(counts: np.ndarray) -> float:
    """The rows that a cell needs to be quoted: not few, unless many rows lie in such cells."""
    sizes = np.sort(counts, axis=None)
    quarter = np.searchsorted(sizes.cumsum(), sizes.sum() / 4)
    return min(few_rows(sizes.sum()), float(sizes[quarter]))


def usual_cells(axis: Axis, counts: np.ndarray, tail: float) -> np.ndarray:
    """Which cells are not among the rarest `tail` of the rows at either end of a numeric axis.

    A special code, or missing, is an end of its own.
    """
    usual, along = np.ones(len(axis), bool), counts[: axis.ordinary]
    if not (axis.feature.categorical or axis.feature.bounds) and along.any():
        shares = along / along.sum()
        upper = shares.cumsum()
        usual[: axis.ordinary] = ((upper > tail) & (upper - shares < 1 - tail)) | (
            shares >= _COMMON * tail
        )
        usual[axis.ordinary :] = counts[axis.ordinary :] >= _COMMON_APART * counts.sum()
    return usual


def cells_apart(axis: Axis) -> np.ndarray:
    """The cells that have no place along the axis: any special codes, and then missing."""
    return np.arange(axis.ordinary, len(axis))


def has_order(axis: Axis) -> bool:
    """Whether the cells are best kept in order: amounts, or a run of levels such as hours.

    A few numbers, or scattered ones, are codes. They read better sorted by effect, as names do.
    """
    levels = axis.feature.levels
    if levels is None:
        return True
    numbers = [level for level in levels if isinstance(level, int | float)]
    if len(numbers) < len(levels) or not _SHORTEST_RUN <= len(levels) <= 2 * MOST_LEVELS:
        return False
    return max(numbers) - min(numbers) < 1.5 * len(numbers)


def can_widen(axis: Axis) -> bool:
    """Whether a chart leaves out part of this feature until asked for the full range."""
    if axis.feature.categorical:
        return not has_order(axis) and axis.ordinary > MOST_LEVELS
    return window([axis], full_range=False) != window([axis], full_range=True)


def window(axes: Sequence[Axis], full_range: bool) -> tuple[float, float]:
    """The stretch of a numeric feature to draw, for one model or for several."""
    whole, usual = _stretch(axes, full_range=True), _stretch(axes, full_range=False)
    gain = (whole[1] - whole[0]) / (usual[1] - usual[0])
    return usual if gain > _WORTH_CROPPING and not full_range else whole


def _stretch(axes: Sequence[Axis], full_range: bool) -> tuple[float, float]:
    ends: list[float] = []
    for axis in axes:
        assert axis.histogram is not None and axis.edges is not None
        histogram = axis.histogram
        whole = (float(histogram.edges[0]), float(histogram.edges[-1]))
        low, high = whole if full_range else histogram.usual
        if histogram.whole_numbers:
            low, high = math.ceil(low) - 0.5, math.floor(high) + 0.5
        # A model trained on other rows may have cuts beyond these rows' range.
        cuts = _drawn_edges(axis)[1:-1]
        cuts = cuts[np.abs(cuts) < 1e30]
        if full_range and cuts.size:
            air = 0.02 * (max(high, cuts[-1]) - min(low, cuts[0]))
            low = cuts[0] - air if cuts[0] < low else low
            high = cuts[-1] + air if cuts[-1] > high else high
        ends += [float(low), float(high)]
    low, high = min(ends), max(ends)
    return (low, high) if high > low else (low - 0.5 - abs(low) / 2, high + 0.5 + abs(low) / 2)


def _drawn_edges(axis: Axis) -> np.ndarray:
    """The cuts. Between whole numbers they move to the midpoint, so each number is in its step."""
    assert axis.histogram is not None and axis.edges is not None
    return np.floor(axis.edges) + 0.5 if axis.histogram.whole_numbers else axis.edges


@dataclass(frozen=True, eq=False)
class AxisLayout:
    """The drawn cells of an axis: `cells[i]` stretches from `edges[i]` to `edges[i + 1]`."""

    axis: Axis
    cells: np.ndarray
    edges: np.ndarray

    @classmethod
    def of_levels(cls, axis: Axis, cells: np.ndarray) -> "AxisLayout":
        """These levels side by side, one unit each."""
        return cls(axis, cells, np.arange(len(cells) + 1) - 0.5)

    @classmethod
    def of(
        cls, axis: Axis, counts: np.ndarray, full_range: bool = False, beside: Sequence[Axis] = ()
    ) -> "AxisLayout":
        """The usual stretch or the commonest levels, or with `full_range` everything."""
        if axis.feature.categorical:
            cells = np.arange(axis.ordinary)
            if can_widen(axis) and not full_range:
                cells = np.sort(np.argsort(-counts[cells], kind="stable")[:MOST_LEVELS])
            return cls.of_levels(axis, cells)
        edges = np.clip(_drawn_edges(axis), *window([axis, *beside], full_range))
        cells = np.flatnonzero(np.diff(edges) > 0)
        return cls(axis, cells, np.append(edges[cells], edges[-1]))

    @property
    def centres(self) -> np.ndarray:
        """The middle of each drawn cell."""
        return (self.edges[:-1] + self.edges[1:]) / 2

    @property
    def widths(self) -> np.ndarray:
        """The length of each drawn cell."""
        return np.diff(self.edges)

    def around(self, counts: np.ndarray, share: float) -> np.ndarray:
        """The rows in each cell or, if that is more, in a `share` of the axis about its middle.

        `counts` and the result are all the axis's cells × any number of columns.
        """
        near = counts.astype(float)
        if self.axis.feature.categorical:
            return near
        own = near[self.cells]
        before = own.cumsum(axis=0) - own

        def up_to(places: np.ndarray) -> np.ndarray:
            passed = np.interp(places, self.edges, np.arange(len(self.edges)))
            cell = np.minimum(passed.astype(int), len(own) - 1)
            return before[cell] + (passed - cell)[:, None] * own[cell]

        reach = share * np.ptp(self.edges) / 2
        nearby = up_to(self.centres + reach) - up_to(self.centres - reach)
        near[self.cells] = np.maximum(own, nearby)
        return near

    def thin(self, counts: np.ndarray) -> np.ndarray:
        """Which drawn cells rest on few rows. A narrow cell in a crowded stretch does not."""
        return self.around(counts[:, None], _NEIGHBOURHOOD)[self.cells, 0] < few_rows(counts.sum())

    def stretches(
        self, counts: np.ndarray, seen: "AxisLayout"
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Its `seen` part, cut again where the last few rows begin, as an outer cell may be long.

        Gives the edges of the pieces, each piece's cell, and whether it is thin.
        """
        edges, histogram = seen.edges, self.axis.histogram
        thin = self.thin(counts)[np.isin(self.cells, seen.cells)]
        if histogram is None or not histogram.counts.any():
            return edges, seen.cells, thin
        few, below = few_rows(histogram.counts.sum()), np.cumsum(histogram.counts)
        start = histogram.edges[np.searchsorted(below, few)]
        end = histogram.edges[np.searchsorted(below, below[-1] - few, "right") + 1]
        edges = np.union1d(edges, np.clip([start, end], edges[0], edges[-1]))
        within = np.searchsorted(seen.edges, edges[:-1], "right") - 1
        return edges, seen.cells[within], thin[within] | (edges[1:] <= start) | (edges[:-1] >= end)

    def _columns(self, count: int) -> np.ndarray:
        """In which of so many equal columns each drawn cell begins."""
        return ((self.edges[:-1] - self.edges[0]) / np.ptp(self.edges) * count).astype(int)

    def visible(self, values: np.ndarray, columns: int) -> "AxisLayout":
        """Of more steps than can be seen, each column's highest, lowest and last.

        The line keeps its outline, spikes included, and every step left is one of the model's.
        """
        if len(self.cells) <= 2 * columns:
            return self
        column = self._columns(columns)
        order = np.lexsort((values[self.cells], column))
        lasts = np.flatnonzero(np.diff(column, append=columns + 1))
        firsts = np.append(0, lasts[:-1] + 1)
        kept = np.unique([0, *order[firsts], *order[lasts], *lasts])
        return AxisLayout(self.axis, self.cells[kept], np.append(self.edges[kept], self.edges[-1]))

    def runs(self, columns: int) -> np.ndarray:
        """The axis's cells that begin a run, if narrow cells within one column make one run."""
        wide = self.widths * columns >= np.ptp(self.edges)
        joins = (np.diff(self._columns(columns), prepend=-1) == 0) & ~wide
        return np.setdiff1d(np.arange(len(self.axis)), self.cells[joins])

    def bins(self, histogram: Histogram) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The left edge, right edge and row count of each histogram bin along the axis."""
        left, right = histogram.edges[:-1], histogram.edges[1:]
        middle = (left + right) / 2
        shown = (middle >= self.edges[0]) & (middle <= self.edges[-1])
        return left[shown], right[shown], histogram.counts[shown]

    def spec(self, *, label_limit: int = 18, most_ticks: int = _MOST_TICKS) -> Spec:
        """The Plotly axis, without a title."""
        axis = self.axis
        low, high = float(self.edges[0]), float(self.edges[-1])
        spec: Spec = {"range": [low, high], "showgrid": False, "fixedrange": True, "type": "linear"}
        if axis.histogram is None:
            stride = max(1, math.ceil(len(self.cells) / most_ticks))
            labels = short_labels(axis.labels[self.cells[::stride]], label_limit)
            if axis.feature.value_names:
                labels = [label[:3] for label in labels]
            if has_order(axis):
                spec["tickangle"] = 0
            return spec | {"tickvals": self.centres[::stride].tolist(), "ticktext": labels}
        if names := axis.feature.value_names:
            return spec | {"tickvals": list(names), "ticktext": [n[:3] for n in names.values()]}
        if axis.histogram.whole_numbers and high - low <= most_ticks:
            spec |= {"tick0": 0, "dtick": 1, "tickangle": 0}
        # A year is not an amount: 2,011 would read oddly.
        plain = low > 1000 and high < 2200
        return spec | {"exponentformat": "B", "separatethousands": not plain}

    def title(self) -> Spec:
        """The axis title, which owns up to whatever is not drawn."""
        axis, note = self.axis, ""
        if axis.histogram is None and len(self.cells) < axis.ordinary:
            note = f"{len(self.cells)} of {axis.ordinary} levels"
        elif axis.histogram is not None:
            total = axis.histogram.counts.sum()
            if beyond := total - self.bins(axis.histogram)[2].sum():
                note = f"{percent(beyond / total)} of rows lie beyond this axis"
        if not note:
            return {"text": wrapped(axis_title(axis))}
        return {"text": f"{literal(axis_title(axis), 48)}<br>{small(note)}"}


def side_axis(axes: Sequence[Axis], has_gaps: bool = True) -> tuple[list[str], Spec]:
    """The labels of the cells that lie apart on any of these axes, and a small axis for them."""
    codes = [cell_label(axis, cell) for axis in axes for cell in cells_apart(axis)[:-1]]
    labels = [*dict.fromkeys(codes), MISSING]
    texts = ["<br>".join(label.split()) for label in labels]
    if not has_gaps:
        texts[-1] += f"<br>{small('(no rows)')}"
    return labels, apart_axis(texts)


def apart_axis(texts: list[str]) -> Spec:
    """A small axis with one unit for each of these cells, whose labels are markup."""
    ticks = {"tickvals": list(range(len(texts))), "ticktext": texts, "tickangle": 0}
    font = {"tickfont": {"size": 12 if len(texts) == 1 else 10}}
    return ticks | font | {"range": [-0.5, len(texts) - 0.5], "showgrid": False, "fixedrange": True}


def domains(apart: int, narrow: bool) -> tuple[list[float], list[float]]:
    """The shares of a chart's width for the axis, and for so many cells apart from it."""
    side = min(0.5, (0.16 if narrow else 0.08 if apart == 1 else 0.115) * apart)
    return [0, 0.96 - side], [1 - side, 1]
