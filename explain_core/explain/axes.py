"""Puts a grid of cells into the user's units, from what the reference rows show of them."""

import numpy as np

from explain_core.explain.axis import Axis, Histogram
from explain_core.explain.cell_ranges import CellRanges
from explain_core.explain.grid import Grid, count_on
from explain_core.explain.histogram import bins_of, usual_range
from explain_core.explain.rows import RowSet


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
