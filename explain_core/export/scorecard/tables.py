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

    A numeric band is a run of cells, and missing is a band of its own, the last. A categorical
    band is any set of cells.
    """

    feature: int
    of_cell: np.ndarray
    shares: np.ndarray  # of the training rows, in each band
    codes: tuple[float, ...] = ()  # the special codes, whose bands follow the ordinary ones

    @property
    def ordinary(self) -> int:
        """How many bands of a number lie along its axis."""
        return len(self) - len(self.codes) - 1

    def __len__(self) -> int:
        return len(self.shares)

    def cells(self, band: int) -> list[int]:
        """The cells in a band."""
        return np.flatnonzero(self.of_cell == band).tolist()

    def cuts(self, model: Model) -> list[float]:
        """The greatest value of each numeric band, but for the highest band and missing."""
        cuts = model.ensemble.cells.cuts[self.feature]
        return cuts[np.diff(self.of_cell[:-1]) > 0].tolist()


Bands = Banding


@dataclass(frozen=True)
class Lookup:
    """One purified effect: its points for each band, or each pair of bands."""

    axes: tuple[Banding, ...]
    points: np.ndarray

    @property
    def variance(self) -> float:
        """How much the points vary, with each feature's bands weighted as in training."""
        return float((self.points**2 * reduce(np.outer, (a.shares for a in self.axes))).sum())

    def title(self, model: Model) -> str:
        """The features' labels, such as "hr × workingday"."""
        return " × ".join(model.schema.features[axis.feature].label for axis in self.axes)


@dataclass(frozen=True)
class Card:
    """One output of a model: `raw` is the base plus one entry of each table, largest first."""

    base: float
    lookups: list[Lookup]


def why_no_scorecard(model: Model) -> str | None:
    """Why a model cannot be written as look-up tables, or None if it can."""
    if (order := model.ensemble.order) <= 2:
        return None
    return (
        f"This model lets up to {order} features act together, and a scorecard has tables for "
        "single features and pairs only. Train it with a depth of 2, or score rows with the model."
    )


def cards_of(model: Model) -> list[Card]:
    """Each output's tables, purified under the marginal weighting of the training rows."""
    check_is_model(model)
    if reason := why_no_scorecard(model):
        raise InputError(reason)
    shares = model.reference.shares(model.ensemble.cells)
    forms = [ClosedForm(model.ensemble, output, shares) for output in range(model.outputs)]
    cards = []
    for form in forms:
        lookups = [_lookup(model, table, shares) for table in form.tables]
        lookups.sort(key=lambda lookup: (len(lookup.axes), -lookup.variance))
        cards.append(Card(form.intercept, lookups))
    return cards


def _lookup(model: Model, table: EffectTable, shares: np.ndarray) -> Lookup:
    """The table with one band for all the cells that it treats alike."""
    points, axes = table.values, []
    rounded = np.round(points / (np.abs(points).max() * _SAME_WITHIN or 1)).astype(np.int64)
    for axis, (feature, groups) in enumerate(zip(table.features, table.groups, strict=True)):
        lines = np.moveaxis(rounded, axis, 0).reshape(rounded.shape[axis], -1)
        if model.schema.features[feature].categorical:
            seen: dict[bytes, int] = {}
            bands = np.array([seen.setdefault(line.tobytes(), len(seen)) for line in lines])
        else:
            opens = np.diff(lines, axis=0).any(axis=1)
            opens[-1] = True
            bands = np.append(0, np.cumsum(opens))
        points = points.take(np.unique(bands, return_index=True)[1], axis)
        own = shares[model.ensemble.cells.slots(feature)]
        axes.append(Banding(feature, bands[groups], np.bincount(bands[groups], own)))
    return Lookup(tuple(axes), points)
