"""Turns finely fitted tables into few bands, by merging the neighbours that differ least."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from explain_core.refine.bins import Binning, digits

# An edge stays if the χ² of its bands' difference pays so much for each line that it adds to the
# table. Luck alone gives 1. It pays for at most so many lines, or a map would lose its detail.
_PRICE_OF_A_LINE, _MOST_PRICED_LINES = 0.03, 8
_WORTH_OF_A_DIGIT = 2.5  # an edge with one digit more must matter so many times as much to stay


@dataclass(frozen=True, eq=False)
class FittedTable:
    """One effect. `values` and `information` are outputs × the bins of each feature.

    Moving the values by `d` is worth a χ² of `Σ information·d²`.
    """

    features: tuple[int, ...]
    bins: tuple[Binning, ...]
    values: np.ndarray
    information: np.ndarray
    fill: tuple[np.ndarray, ...]  # per axis, each bin's share of the rows that a band needs

    def coarsened(self) -> "FittedTable":
        """With one band for neighbours that differ too little for the lines that they take."""
        if len(self.bins) == 1:
            return self._merged(0, _PRICE_OF_A_LINE)
        table = self
        # The price rises by degrees, so that the first axis does not give up all that can go.
        for share in (1 / 8, 1 / 2, 1):
            for axis in (0, 1):
                lines = min(table.bins[1 - axis].ordinary, _MOST_PRICED_LINES)
                table = table._merged(axis, share * lines * _PRICE_OF_A_LINE)
        return table

    def lines(self, axis: int) -> tuple[np.ndarray, np.ndarray]:
        """The values and the information, each as an axis's ordinary bins × all other entries."""
        values, information = (
            np.moveaxis(array, axis + 1, 0).reshape(self.bins[axis].size, -1)
            for array in (self.values, self.information)
        )
        return values[: self.bins[axis].ordinary], information[: self.bins[axis].ordinary]

    def _merged(self, axis: int, price: float) -> "FittedTable":
        bins, fill = list(self.bins), list(self.fill)
        own = bins[axis]
        if not len(own.cuts):
            return self
        starts = _band_starts(*self.lines(axis), fill[axis][: own.ordinary], own.cuts, price)
        every = np.append(starts, np.arange(own.ordinary, own.size))
        sums, information = (
            np.add.reduceat(array, every, axis + 1)
            for array in (self.values * self.information, self.information)
        )
        bins[axis] = replace(own, cuts=own.cuts[starts[1:] - 1])
        fill[axis] = np.add.reduceat(fill[axis], every)
        values = sums / information
        return FittedTable(self.features, tuple(bins), values, information, tuple(fill))


def fewest_bands(tables: Sequence[FittedTable], feature: int, fine: Binning, most: int) -> Binning:
    """At most so many bands of a number, for all its tables. `fine` has every cut of theirs."""
    if not len(fine.cuts):
        return fine
    values, weights = [], []
    for table in tables:
        if feature in table.features:
            axis = table.features.index(feature)
            own, information = table.lines(axis)
            line = table.bins[axis].code(fine.members()[: fine.ordinary])
            values.append(own[line])
            weights.append((information / np.bincount(line)[:, None])[line])
    (fill,) = next(table.fill for table in tables if table.features == (feature,))
    lines = np.hstack(values), np.hstack(weights), fill[: fine.ordinary]
    starts = _band_starts(*lines, fine.cuts, _PRICE_OF_A_LINE, most)
    return replace(fine, cuts=fine.cuts[starts[1:] - 1])


def _band_starts(
    values: np.ndarray,
    weights: np.ndarray,
    fill: np.ndarray,
    cuts: np.ndarray,
    price: float,
    most: int | None = None,
) -> np.ndarray:
    """The first bin of each band, for arrays of bins × entries.

    This is Ward's method, among neighbours, with a preference for round edges. It stops at two
    bands, or once each edge is worth its price, no band is thin, and at most `most` are left.
    """
    starts, roundness = np.arange(len(values)), _WORTH_OF_A_DIGIT ** -digits(cuts)
    weighted = values * weights
    while len(starts) > 2:
        masses = np.add.reduceat(weights, starts)
        steps = np.diff(np.add.reduceat(weighted, starts) / masses, axis=0)
        costs = (steps**2 * masses[1:] * (masses[:-1] / (masses[:-1] + masses[1:]))).sum(axis=1)
        worth = costs * roundness[starts[1:] - 1]
        is_thin = np.add.reduceat(fill, starts) < 1
        may_go = (costs <= price) | is_thin[:-1] | is_thin[1:]
        # Edges that are each the cheapest around do not touch, so they can go all at once.
        cheap = np.concatenate([[np.inf], np.where(may_go, worth, np.inf), [np.inf]])
        gone = np.flatnonzero((cheap[1:-1] < cheap[:-2]) & (cheap[1:-1] <= cheap[2:]))
        if not len(gone) and len(starts) <= (most or len(starts)):
            break
        starts = np.delete(starts, 1 + (gone if len(gone) else worth.argmin()))
    return starts
