"""What is drawn over two or three features, whichever result it comes from."""

from dataclasses import dataclass, replace
from functools import reduce

import numpy as np

from explain_core.explain.axis import Axis, few_rows
from explain_core.explain.results import Effect, PartialDependence
from explain_core.explain.wording import Reading, condition
from explain_core.plots.axis_layout import (
    AxisLayout,
    cells_apart,
    enough_rows,
    has_order,
    usual_cells,
)
from explain_core.plots.curves import Curve
from explain_core.plots.style import SERIES

_MOST_SLICES = 5
_COLUMNS = 60  # along each side of a heatmap
_NEIGHBOURHOOD = 1 / 10  # of each side's length
_EMPTY_WEIGHT = 1e-9


@dataclass(frozen=True, eq=False)
class Surface:
    """A value for each combination of cells. Above `baseline` it raises, and below it lowers."""

    axes: tuple[Axis, ...]
    values: np.ndarray
    counts: np.ndarray
    masses: np.ndarray
    reading: Reading
    baseline: float = 0.0

    @classmethod
    def of(cls, result: PartialDependence | Effect, difference: bool = False) -> "Surface":
        """A pair or triple, or a partial dependence as it is or as a difference."""
        if isinstance(result, Effect):
            return cls(
                result.axes,
                result.values,
                result.counts,
                result.masses,
                Reading(result.measure, True),
            )
        values, baseline = (
            (result.difference, 0) if difference else (result.average, result.baseline)
        )
        return cls(
            result.axes,
            values,
            result.counts,
            result.masses,
            Reading(result.measure, difference),
            baseline,
        )

    def arranged(self, swap: bool = False) -> "Surface":
        """The first two axes in the order that reads best: names down the side, detail across."""
        across, down = ((has_order(axis), len(axis)) for axis in self.axes[:2])
        if (across < down) == swap:
            return self
        return replace(
            self,
            axes=(self.axes[1], self.axes[0], *self.axes[2:]),
            values=self.values.swapaxes(0, 1),
            counts=self.counts.swapaxes(0, 1),
            masses=self.masses.swapaxes(0, 1),
        )

    def at(self, cell: int) -> "Surface":
        """A triple with its last feature held in one cell."""
        values, counts, masses = (
            grid[..., cell] for grid in (self.values, self.counts, self.masses)
        )
        return replace(self, axes=self.axes[:-1], values=values, counts=counts, masses=masses)

    def coarsened(self, full_range: bool = False, columns: int = _COLUMNS) -> "Surface":
        """With cells too narrow to see merged. They take the mean, weighted by rows if any."""
        axes, counts = list(self.axes), self.counts
        weights = self.masses + _EMPTY_WEIGHT * (self.masses.mean() or 1)
        sums = self.values * weights
        for side, axis_layout in enumerate(self.axis_layouts(full_range)):
            if len(axis_layout.cells) > columns and not axis_layout.axis.feature.categorical:
                starts = axis_layout.runs(columns)
                axes[side] = _merged(axis_layout.axis, starts)
                counts, weights, sums = (
                    np.add.reduceat(grid, starts, side) for grid in (counts, weights, sums)
                )
        if counts is self.counts:
            return self
        return replace(self, axes=tuple(axes), values=sums / weights, counts=counts, masses=weights)

    @property
    def slices(self) -> list[int]:
        """The cells in which the last feature can be held: all, and missing only if it occurs."""
        return list(range(len(self.axes[-1]) - (not self.counts[..., -1].any())))

    @property
    def commonest_slice(self) -> int:
        """The cell of the last feature that holds the most rows."""
        return int(self.counts.reshape(-1, len(self.axes[-1])).sum(axis=0).argmax())

    @property
    def reach(self) -> float:
        """The largest departure from the baseline, if possible in cells that are not thin."""
        departures, filled = np.abs(self.values - self.baseline), self.counts > 0
        solid = filled & ~self.thin(full_range=True) if len(self.axes) == 2 else filled
        widest = (departures[cells].max(initial=0) for cells in (solid, filled))
        return float(next(filter(None, widest), departures.max() or 1.0))

    def thin(self, full_range: bool = False) -> np.ndarray:
        """Which cells of a pair rest on few rows, counting those close around a narrow one."""
        across, down = self.axis_layouts(full_range)
        near = down.around(across.around(self.counts, _NEIGHBOURHOOD).T, _NEIGHBOURHOOD).T
        return near < few_rows(self.counts.sum())

    def well_filled(self, full_range: bool = False, among: list[int] | None = None) -> np.ndarray:
        """The drawn cells of a pair that hold enough rows, as flat positions.

        `among` names the only cells of the second feature that are drawn.
        """
        across, down = (
            np.append(axis_layout.cells, cells_apart(axis_layout.axis))
            for axis_layout in self.axis_layouts(full_range)
        )
        drawn = np.zeros(self.counts.shape, bool)
        drawn[np.ix_(across, down if among is None else np.array(among, int))] = True
        filled = drawn & (self.counts >= enough_rows(self.counts * drawn))
        solid = filled & ~self.thin(full_range)
        return np.flatnonzero(solid if solid.sum() > 1 else filled if filled.sum() > 1 else drawn)

    def usual(self, tail: float) -> np.ndarray:
        """Which cells are not among the rarest `tail` of the rows at the end of any side."""
        sides = range(len(self.axes))
        totals = (self.counts.sum(axis=tuple(set(sides) - {side})) for side in sides)
        each = (usual_cells(*pair, tail) for pair in zip(self.axes, totals, strict=True))
        return reduce(np.logical_and.outer, each)

    def axis_layouts(self, full_range: bool = False) -> tuple[AxisLayout, AxisLayout]:
        """Where the cells of the first two features lie."""
        counts = self.counts.reshape(*self.counts.shape[:2], -1).sum(axis=2)
        return (
            AxisLayout.of(self.axes[0], counts.sum(axis=1), full_range),
            AxisLayout.of(self.axes[1], counts.sum(axis=0), full_range),
        )


def _merged(axis: Axis, starts: np.ndarray) -> Axis:
    """A numeric axis with one cell for each run. Each cell apart is a run of its own."""
    assert axis.edges is not None and axis.lows is not None and axis.highs is not None
    bounds = starts[starts <= axis.ordinary]
    return replace(
        axis,
        cells=axis.cells[starts],
        values=axis.values[starts],
        places=np.searchsorted([*starts, len(axis)], axis.places, "right") - 1,
        ordinary=len(bounds) - 1,
        edges=axis.edges[bounds],
        lows=axis.lows[bounds[:-1]],
        highs=axis.highs[bounds[1:] - 1],
    )


def sliced(surface: Surface) -> list[Curve]:
    """Curves along the first feature, one for each of a few cells of the second."""
    across, held = surface.axes
    values, counts = surface.values, surface.counts
    return [
        Curve(
            across,
            values[:, cell],
            counts[:, cell],
            surface.reading,
            surface.baseline,
            name=condition(held, cell),
            colour=colour,
            all_counts=counts.sum(axis=1),
        )
        for cell, colour in zip(telling_slices(surface), SERIES, strict=False)
    ]


def telling_slices(surface: Surface) -> list[int]:
    """The commonest column, then again and again the well-filled one least like those chosen."""
    values, counts = surface.values, surface.counts
    rows = counts.sum(axis=0)
    filled = np.flatnonzero(rows >= min(few_rows(rows.sum()), rows.max()))
    if len(filled) <= _MOST_SLICES:
        return filled.tolist()
    weights = counts.sum(axis=1)
    chosen = [int(rows.argmax())]
    unlike = np.full(len(filled), np.inf)
    while len(chosen) < _MOST_SLICES:
        unlike = np.minimum(unlike, weights @ (values[:, filled] - values[:, chosen[-1:]]) ** 2)
        if unlike.max() == 0:
            break
        chosen.append(int(filled[unlike.argmax()]))
    return sorted(chosen)
