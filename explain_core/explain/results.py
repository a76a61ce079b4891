"""What the explanations return: small frozen records, each with a tidy `.table`."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from html import escape
from typing import Any, Literal

import numpy as np
import pandas as pd

from explain_core.data.levels import Level, level_key
from explain_core.data.schema import Feature
from explain_core.data.subgroups import Subgroup
from explain_core.errors import InputError
from explain_core.explain.axis import MISSING, Axis
from explain_core.explain.measure import Measure
from explain_core.models.ranking import weighted_quantiles
from explain_core.text.numbers import number_text

By = Literal["feature", "effect"]
Weighting = Literal["marginal", "joint", "uniform"]
HIGHER_ORDER = "higher order"


@dataclass(frozen=True)
class Term:
    """One part of the prediction: a feature, an effect, or (with no features) `higher order`."""

    features: tuple[Feature, ...]

    @property
    def name(self) -> str:
        """The name in tables, such as "hr × workingday"."""
        return " × ".join(feature.name for feature in self.features) or HIGHER_ORDER

    @property
    def label(self) -> str:
        """The same with display names."""
        return " × ".join(feature.label for feature in self.features) or HIGHER_ORDER


class Result:
    """Prints as a heading and its table, in a terminal and in a notebook."""

    @property
    def title(self) -> str:
        """What this is, in one line."""
        raise NotImplementedError

    @property
    def heading(self) -> str:
        """The title of its chart, whose axes may have other units than the table."""
        return self.title

    @property
    def table(self) -> pd.DataFrame:
        """The numbers, one row each."""
        raise NotImplementedError

    def __repr__(self) -> str:
        return f"{self.title}\n{self.table!r}"

    def _repr_html_(self) -> str:
        return f"<p><b>{escape(self.title)}</b></p>{self.table.to_html(max_rows=20)}"


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class WeightedResult(Result):
    """A result that is a mean over rows. Their count is its evidence, and `mass` their weight."""

    mass: float
    weight: str | None  # the column that weighs them

    def _tally(self, counts: np.ndarray, masses: np.ndarray) -> dict[str, np.ndarray]:
        """The columns of a table. Without weights, masses would only repeat the counts."""
        return {"count": counts, "mass": masses} if self.weight else {"count": counts}


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class OnGrid(WeightedResult):
    """Numbers at each cell of one feature, or of the product of several."""

    axes: tuple[Axis, ...]
    counts: np.ndarray  # how many of the chosen rows really lie in each cell
    masses: np.ndarray  # how much they weigh
    measure: Measure
    row_count: int
    partners: tuple[Feature, ...] = ()  # the features that go closely with these, closest first
    low: np.ndarray | None = None  # the 95% band, if the model has bands
    high: np.ndarray | None = None

    def _table(self, **grids: np.ndarray | None) -> pd.DataFrame:
        tally = self._tally(self.counts, self.masses)
        return _grid_table(self.axes, **tally, **grids, low=self.low, high=self.high)


def _grid_table(axes: tuple[Axis, ...], **grids: np.ndarray | None) -> pd.DataFrame:
    """One row per cell of the grid, with each axis's columns numbered if there are several."""
    positions = np.indices([len(axis) for axis in axes]).reshape(len(axes), -1)
    suffixes = [f"_{number + 1}" for number in range(len(axes))] if len(axes) > 1 else [""]

    def across_axes(name: str, attribute: str) -> dict[str, Any]:
        return {
            name + suffix: getattr(axis, attribute)[where]
            for axis, suffix, where in zip(axes, suffixes, positions, strict=True)
        }

    numbers = {name: grid.ravel() for name, grid in grids.items() if grid is not None}
    return pd.DataFrame(across_axes("value", "values") | across_axes("label", "labels") | numbers)


@dataclass(frozen=True, repr=False, eq=False)
class PartialDependence(OnGrid):
    """The mean prediction of the chosen rows, with one or two features set to each cell."""

    average: np.ndarray
    baseline: float  # the rows' mean prediction as they are
    observed: np.ndarray | None = None  # mean real outcome per cell; NaN in an empty one
    fitted: np.ndarray | None = None  # the mean prediction of those same rows
    curves: np.ndarray | None = None  # single rows × cells

    @property
    def difference(self) -> np.ndarray:
        """The curve less the average prediction."""
        return self.average - self.baseline

    @property
    def title(self) -> str:
        names = " and ".join(axis.feature.label for axis in self.axes)
        return f"Partial dependence on {names}: {self.measure.label}, {self.row_count:,} rows"

    @cached_property
    def table(self) -> pd.DataFrame:
        return self._table(average=self.average, observed=self.observed, fitted=self.fitted)


@dataclass(frozen=True, repr=False, eq=False)
class AccumulatedEffect(OnGrid):
    """How the prediction changes along a feature, measured only on the rows near each step."""

    values: np.ndarray  # changes, which average zero over the rows in the ordinary cells
    baseline: float  # the rows' mean prediction

    @property
    def heading(self) -> str:
        return f"Accumulated local effect of {self.axes[0].feature.label}"

    @property
    def title(self) -> str:
        return f"{self.heading}: {self.measure.label}, {self.row_count:,} rows"

    @cached_property
    def table(self) -> pd.DataFrame:
        return self._table(effect=self.values)


@dataclass(frozen=True, repr=False, eq=False)
class Effect(OnGrid):
    """A purified main effect, pair or triple: on the raw scale, or as the change that it makes."""

    values: np.ndarray
    weighting: Weighting
    reference_level: str | None = None  # the label of the level that reads as zero
    includes_main_effects: bool = False

    @property
    def term(self) -> Term:
        """The features that the effect belongs to."""
        return Term(tuple(axis.feature for axis in self.axes))

    def against(self, level: Level) -> "Effect":
        """A categorical main effect as differences from one of its levels, without any band."""
        labels = list(self.axes[0].labels)
        keys = [level_key(label) for label in (*labels, *self.axes[0].values[:-1])]
        if len(self.axes) > 1 or level_key(level) not in keys:
            raise InputError(f"'{level}' is not a level of the main effect '{self.term.name}'.")
        where = labels.index(level) if level in labels else keys.index(level_key(level))
        where %= len(labels)
        values = self.values - self.values[where]
        return replace(self, values=values, reference_level=labels[where], low=None, high=None)

    @property
    def heading(self) -> str:
        return f"Effect of {self.term.label}"

    @property
    def title(self) -> str:
        return f"{self.heading}: {self.measure.label}, {self.weighting} weighting"

    @cached_property
    def table(self) -> pd.DataFrame:
        return self._table(effect=self.values)


@dataclass(frozen=True, repr=False, eq=False)
class Importance(WeightedResult):
    """Each term's share of the summed variances over the chosen rows, largest first."""

    by: By
    terms: tuple[Term, ...]
    variances: np.ndarray
    measure: Measure
    row_count: int

    @property
    def shares(self) -> np.ndarray:
        """The variances scaled to sum to 1, or all 0 if nothing varies."""
        return self.variances / (self.variances.sum() or 1.0)

    @property
    def shares_by_order(self) -> dict[str, float]:
        """How much lies in "main effects", "pairs", "triples" and "higher order", if any."""
        kinds = {1: "main effects", 2: "pairs", 3: "triples", 0: HIGHER_ORDER}
        orders = np.array([len(term.features) for term in self.terms])
        return {
            kind: float(self.shares[orders == order].sum())
            for order, kind in kinds.items()
            if order in orders
        }

    @property
    def title(self) -> str:
        return f"{self.by.capitalize()} importance over {self.row_count:,} rows"

    @cached_property
    def table(self) -> pd.DataFrame:
        return pd.DataFrame({"name": [term.name for term in self.terms], "importance": self.shares})


@dataclass(frozen=True, repr=False, eq=False)
class LevelImportance(WeightedResult):
    """A categorical feature's importance, split by level. The parts add up to the feature's."""

    axis: Axis
    shares: np.ndarray
    counts: np.ndarray
    masses: np.ndarray
    row_count: int

    @property
    def title(self) -> str:
        return f"Importance of each level of {self.axis.feature.label}, {self.row_count:,} rows"

    @cached_property
    def table(self) -> pd.DataFrame:
        tally = self._tally(self.counts, self.masses)
        table = _grid_table((self.axis,), **tally, importance=self.shares)
        return table.sort_values("importance", ascending=False, ignore_index=True)


@dataclass(frozen=True, repr=False, eq=False)
class Contributions(Result):
    """Rows × terms: `baseline` plus a row's terms is its prediction, on the measure's scale."""

    by: By
    terms: tuple[Term, ...]
    values: pd.DataFrame
    baseline: float
    centered: bool
    measure: Measure
    exact: bool = True  # False if groups of reference rows stood for the rows themselves
    weights: np.ndarray | None = None  # of rows in memory that have them

    def quantiles(self, shares: Sequence[float]) -> np.ndarray:
        """Shares × terms: the weighted quantiles of the contributions, at whole percentiles."""
        each = [weighted_quantiles(own, self.weights, 100) for own in np.asarray(self.values).T]
        points = np.column_stack([[own.least, *own.points, own.greatest] for own in each])
        return points[np.rint(np.multiply(shares, 100)).astype(int)]

    @property
    def heading(self) -> str:
        return f"Contributions by {self.by}"

    @property
    def title(self) -> str:
        baseline = f"baseline {self.baseline:.4g}{_caveat(self.exact)}"
        return f"{self.heading}: {self.measure.label}, {baseline}"

    @property
    def table(self) -> pd.DataFrame:
        return self.values


@dataclass(frozen=True, repr=False, eq=False)
class Drivers(WeightedResult):
    """How far each feature typically moves a prediction, in the target's units. Largest first."""

    terms: tuple[Term, ...]
    sizes: np.ndarray  # the mean absolute contribution on the response scale
    baseline: float  # the reference's average prediction, from which they move it
    measure: Measure
    row_count: int
    exact: bool = True  # as for `Contributions`

    @property
    def heading(self) -> str:
        return "What drives the predictions"

    @property
    def title(self) -> str:
        return f"Drivers of {self.measure.label}, {self.row_count:,} rows{_caveat(self.exact)}"

    @cached_property
    def table(self) -> pd.DataFrame:
        return pd.DataFrame({"name": [term.name for term in self.terms], "size": self.sizes})


def _caveat(exact: bool) -> str:
    return "" if exact else ", against a grouped reference"


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class FoundSubgroups(WeightedResult):
    """Subgroups that a search has found, the best first."""

    subgroups: tuple[Subgroup, ...]
    labels: tuple[str, ...]  # the subgroups in words, with display names
    counts: np.ndarray
    masses: np.ndarray
    measure: Measure  # the response scale
    row_count: int

    def _table(self, **columns: np.ndarray) -> pd.DataFrame:
        labels = pd.Series(self.labels, dtype=str)
        return pd.DataFrame({"label": labels, **self._tally(self.counts, self.masses), **columns})


@dataclass(frozen=True, repr=False, eq=False)
class Segments(FoundSubgroups):
    """The subgroups in which a feature acts most differently.

    A difference is on the raw scale. It is how far the feature's centred curve typically moves
    for a row (the root mean square), when the subgroup and the other rows each get their own.
    """

    differences: np.ndarray
    axis: Axis
    inside: np.ndarray  # subgroups × cells: the partial dependence of each, as a response
    outside: np.ndarray  # that of all the other rows
    cell_counts: np.ndarray  # subgroups × cells: where each one's rows lie
    all_counts: np.ndarray  # per cell, of all the chosen rows
    raw_measure: Measure  # that of the differences
    partners: tuple[Feature, ...] = ()  # the features that go closely with it

    @property
    def feature(self) -> Feature:
        """The feature that acts differently."""
        return self.axis.feature

    @property
    def title(self) -> str:
        return f"Where {self.feature.label} acts differently"

    @cached_property
    def table(self) -> pd.DataFrame:
        return self._table(difference=self.differences)


@dataclass(frozen=True, repr=False, eq=False)
class Standouts(FoundSubgroups):
    """The subgroups whose mean prediction lies furthest from everyone's, for their size."""

    averages: np.ndarray
    baseline: float

    @property
    def title(self) -> str:
        return "The segments that differ most"

    @cached_property
    def table(self) -> pd.DataFrame:
        return self._table(average=self.averages, difference=self.averages - self.baseline)


@dataclass(frozen=True, repr=False, eq=False)
class Case(Result):
    """Why one row got its prediction. Terms stand in order of size.

    A value is a number, a level, or NaN if it is missing. A level that the model does not list is
    as the row wrote it.
    """

    by: By
    terms: tuple[Term, ...]
    contributions: np.ndarray  # on the scale of `measure`, as `baseline` is
    baseline: float
    row: dict[str, Level]  # each feature's value, by name
    typical_row: dict[str, Level]  # the reference's
    ranges: dict[str, tuple[float, float]]  # the reference's least and greatest amounts
    raw: float  # the row's raw prediction
    prediction: float  # response scale
    average_prediction: float  # response scale: the mean over the reference
    # Response scale: at the baseline, then after each term. None for the raw terms of a softmax
    # model, where one class's raw score does not fix its probability.
    running: np.ndarray | None
    centered: bool
    measure: Measure
    response_measure: Measure
    chances: dict[Level, float] = field(default_factory=dict)  # of every class, if there are any

    @property
    def likeliest(self) -> Level | None:
        """The class with the highest chance."""
        return max(self.chances, key=self.chances.__getitem__, default=None)

    @property
    def values(self) -> tuple[str, ...]:
        """The row's values of each term, as the table prints them."""
        return self._texts(self.row)

    @property
    def typical(self) -> tuple[str, ...]:
        """The typical values of each term, as the table prints them."""
        return self._texts(self.typical_row)

    def _texts(self, row: dict[str, Level]) -> tuple[str, ...]:
        def text(feature: Feature) -> str:
            if pd.isna(value := row[feature.name]):
                return MISSING
            if feature.categorical:
                return feature.name_of(value) or str(value)
            among = self.ranges.get(feature.name)
            return feature.name_of(value) or number_text(float(value), among=among)

        return tuple("; ".join(map(text, term.features)) for term in self.terms)

    @property
    def heading(self) -> str:
        return "Why this case got its prediction"

    @property
    def title(self) -> str:
        likeliest = f"; likeliest is “{self.likeliest}”" if len(self.chances) > 2 else ""
        return f"One case: {self.response_measure.label} {self.prediction:.4g}{likeliest}"

    @cached_property
    def table(self) -> pd.DataFrame:
        return pd.DataFrame(
            {
                "name": [term.name for term in self.terms],
                "value": self.values,
                "typical": self.typical,
                "contribution": self.contributions,
            }
        )
