"""The look-up tables that the workbook and the SQL both spell out."""

from dataclasses import dataclass
from functools import reduce

import numpy as np

from explain_core.engine.tables import EffectTable
from explain_core.errors import InputError
from explain_core.explain.decomposition import ClosedForm
from explain_core.models.model import Model, check_is_model

_SAME_WITHIN = 1e-13  # as a share of a table's largest value


@dataclass(frozen=True)
class Banding:
    """One axis of a table: the band of each of a feature's cells.

    A number has runs of cells along its axis, then a band for each special code, and last one for
    missing. A categorical band is any set of cells.
    """

    feature: int
    of_cell: np.ndarray
    shares: np.ndarray  # of the training rows' weight, in each band
    codes: tuple[float, ...] = ()

    def __len__(self) -> int:
        return len(self.shares)

    @property
    def ordinary(self) -> int:
        """How many bands of a number lie along its axis."""
        return len(self) - len(self.codes) - 1

    def cells(self, band: int) -> list[int]:
        """The cells in a band."""
        return np.flatnonzero(self.of_cell == band).tolist()

    def cuts(self, model: Model) -> list[float]:
        """The greatest value of each band along a number's axis, but for the highest."""
        along = np.flatnonzero(self.of_cell < self.ordinary)
        lasts = along[:-1][np.diff(self.of_cell[along]) > 0]
        return model.ensemble.cells.cuts[self.feature][lasts].tolist()


@dataclass(frozen=True)
class Lookup:
    """One effect: its points for each band, or each pair of bands."""

    axes: tuple[Banding, ...]
    points: np.ndarray

    @property
    def variance(self) -> float:
        """How much the points vary, with each feature's bands weighted as in training."""
        return self.mean((self.points - self.mean(self.points)) ** 2)

    def mean(self, values: np.ndarray) -> float:
        """The mean of a number for each entry, with the features taken as independent."""
        return float((values * reduce(np.outer, (axis.shares for axis in self.axes))).sum())

    def at(self, codes: np.ndarray) -> np.ndarray:
        """The points of coded rows (features × rows), or of one row."""
        return self.points[tuple(axis.of_cell[codes[axis.feature]] for axis in self.axes)]

    def title(self, model: Model) -> str:
        """The features' labels, such as "hr × workingday"."""
        return " × ".join(model.schema.features[axis.feature].label for axis in self.axes)


@dataclass(frozen=True)
class Card:
    """One output of a model: `raw` is the base plus one entry of each table, largest first."""

    base: float
    lookups: list[Lookup]

    def total(self, codes: np.ndarray) -> np.ndarray:
        """The base and all the points of coded rows (features × rows)."""
        return sum(
            (lookup.at(codes) for lookup in self.lookups), np.full(codes.shape[1], self.base)
        )


def why_no_scorecard(model: Model) -> str | None:
    """Why a model cannot be written as look-up tables, or None if it can."""
    if (order := model.ensemble.order) <= 2:
        return None
    return (
        f"This model lets up to {order} features act together, and a scorecard has tables for "
        "single features and pairs only. Simplify it on Refine, or train it with a depth of 2."
    )


def cards_of(model: Model) -> list[Card]:
    """Each output's tables, purified under the marginal weighting of the training rows."""
    check_is_model(model)
    if reason := why_no_scorecard(model):
        raise InputError(reason)
    shares = model.reference.shares(model.ensemble.cells)
    forms = [ClosedForm(model.ensemble, output, shares) for output in range(model.outputs)]
    return [
        _card(form.intercept, [_lookup(model, table, shares) for table in form.tables])
        for form in forms
    ]


def against_base_levels(card: Card, model: Model) -> Card:
    """The same sum, with each feature's heaviest band as its base, which gets 0 in every table."""
    cells = model.ensemble.cells
    shares = model.reference.shares(cells)
    bases, mains = np.zeros(len(cells.sizes), int), {}
    for lookup in card.lookups:
        if len(lookup.axes) == 1:
            (axis,) = lookup.axes
            in_heaviest = axis.of_cell == axis.shares.argmax()
            bases[axis.feature] = (shares[cells.slots(axis.feature)] * in_heaviest).argmax()
            mains[axis.feature] = lookup.points[axis.of_cell] - lookup.at(bases)
    tables = []
    for lookup in card.lookups:
        if len(lookup.axes) == 2:
            (down, across), points = lookup.axes, lookup.points - lookup.at(bases)
            column = points[:, across.of_cell[bases[across.feature]]]
            row = points[down.of_cell[bases[down.feature]]]
            mains[down.feature] += column[down.of_cell]
            mains[across.feature] += row[across.of_cell]
            tables.append(_table(lookup, points - column[:, None] - row))
    tables += [EffectTable((j,), [np.arange(len(own))], own) for j, own in mains.items()]
    base = card.base + sum(float(lookup.at(bases)) for lookup in card.lookups)
    return _card(base, [_lookup(model, table, shares) for table in tables])


def rounded(card: Card, model: Model) -> Card:
    """With whole points. Bands that then agree merge, and a table of zeros goes."""
    shares = model.reference.shares(model.ensemble.cells)
    tables = [_table(lookup, lookup.points.round() + 0.0) for lookup in card.lookups]
    lookups = [_lookup(model, table, shares) for table in tables if table.values.any()]
    return Card(round(card.base), lookups)


def steps_of(points: np.ndarray) -> np.ndarray:
    """Whole numbers that are equal where the points are, but for a computer's rounding."""
    return np.round(points / (np.abs(points).max() * _SAME_WITHIN or 1)).astype(np.int64)


def _card(base: float, lookups: list[Lookup]) -> Card:
    return Card(base, sorted(lookups, key=lambda lookup: (len(lookup.axes), -lookup.variance)))


def _table(lookup: Lookup, points: np.ndarray) -> EffectTable:
    features = tuple(axis.feature for axis in lookup.axes)
    return EffectTable(features, [axis.of_cell for axis in lookup.axes], points)


def _lookup(model: Model, table: EffectTable, shares: np.ndarray) -> Lookup:
    """The table with one band for all the cells that it treats alike."""
    cells, points, axes = model.ensemble.cells, table.values, []
    steps = steps_of(points)
    for axis, (position, groups) in enumerate(zip(table.features, table.groups, strict=True)):
        feature, seen = model.schema.features[position], dict[bytes, int]()
        lines = np.moveaxis(steps, axis, 0)
        bands = np.array([seen.setdefault(line.tobytes(), len(seen)) for line in lines])[groups]
        if not feature.categorical:
            apart = [*np.searchsorted(cells.cuts[position], feature.special), len(bands) - 1]
            along = np.delete(np.arange(len(bands)), apart)
            bands[along] = np.append(0, np.cumsum(np.diff(bands[along]) != 0))
            bands[apart] = bands[along[-1]] + 1 + np.arange(len(apart))
        points = points.take(groups[np.unique(bands, return_index=True)[1]], axis)
        own = np.bincount(bands, shares[cells.slots(position)])
        axes.append(Banding(position, bands, own, feature.special))
    return Lookup(tuple(axes), points)
