"""Turns finely fitted tables into few bands, by merging the neighbours that differ least."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from explain_core.refine.bins import Binning, digits

# Bands merge unasked while the χ² of their difference is far below what luck gives, which is 1.
_UNNOTICED = 0.03
_WORTH_OF_A_DIGIT = 2.5  # an edge with one digit more must matter so many times as much to stay


@dataclass(frozen=True, eq=False)
class FittedTable:
    """One effect. Both arrays are outputs × the bins of each feature.

    Moving the values by `d` is worth a χ² of `Σ information·d²`.
    """

    features: tuple[int, ...]
    bins: tuple[Binning, ...]
    values: np.ndarray
    information: np.ndarray

    def merged(self, axis: int) -> "FittedTable":
        """With one band for the neighbours along an axis whose difference would not be noticed."""
        bins = self.bins[axis]
        if not len(bins.cuts):
            return self
        starts = _band_starts(*self.lines(axis), bins.cuts, None)
        every = np.append(starts, np.arange(bins.ordinary, bins.size))
        sums, information = (
            np.add.reduceat(array, every, axis + 1)
            for array in (self.values * self.information, self.information)
        )
        fewer = list(self.bins)
        fewer[axis] = replace(bins, cuts=bins.cuts[starts[1:] - 1])
        return FittedTable(self.features, tuple(fewer), sums / information, information)

    def lines(self, axis: int) -> tuple[np.ndarray, np.ndarray]:
        """The values and the information, each as an axis's ordinary bins × all other entries."""
        values, information = (
            np.moveaxis(array, axis + 1, 0).reshape(self.bins[axis].size, -1)
            for array in (self.values, self.information)
        )
        return values[: self.bins[axis].ordinary], information[: self.bins[axis].ordinary]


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
    starts = _band_starts(np.hstack(values), np.hstack(weights), fine.cuts, most)
    return replace(fine, cuts=fine.cuts[starts[1:] - 1])


def _band_starts(
    values: np.ndarray, weights: np.ndarray, cuts: np.ndarray, most: int | None
) -> np.ndarray:
    """The first bin of each band, for arrays of bins × entries.

    This is Ward's method, among neighbours, with a preference for round edges. It stops at two
    bands, or once a merge would be noticed and at most `most` are left.
    """
    starts, roundness = np.arange(len(values)), _WORTH_OF_A_DIGIT ** -digits(cuts)
    weighted = values * weights
    while len(starts) > 2:
        masses = np.add.reduceat(weights, starts)
        steps = np.diff(np.add.reduceat(weighted, starts) / masses, axis=0)
        costs = (steps**2 * masses[1:] * (masses[:-1] / (masses[:-1] + masses[1:]))).sum(axis=1)
        worth = costs * roundness[starts[1:] - 1]
        # Edges that are each the cheapest around do not touch, so they can go all at once.
        cheap = np.concatenate([[np.inf], np.where(costs <= _UNNOTICED, worth, np.inf), [np.inf]])
        gone = np.flatnonzero((cheap[1:-1] < cheap[:-2]) & (cheap[1:-1] <= cheap[2:]))
        if not len(gone) and len(starts) <= (most or len(starts)):
            break
        starts = np.delete(starts, 1 + (gone if len(gone) else worth.argmin()))
    return starts
