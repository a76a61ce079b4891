"""Actual against predicted: by any column, by the prediction itself, and by two models' ratio."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd

from explain_core.data.bins import Bins
from explain_core.data.levels import Level
from explain_core.data.quantiles import Tally, quantiles_of, sums_by
from explain_core.diagnose.groups import Grouping, groups_of
from explain_core.diagnose.matching import mismatch
from explain_core.diagnose.outcomes import (
    LEAST_ROWS,
    Observed,
    actual_of,
    checked_rows,
    outcome_terms,
    ratio,
    z_limit,
)
from explain_core.errors import InputError
from explain_core.explain.choices import output_position
from explain_core.explain.measure import Measure
from explain_core.explain.results import Result
from explain_core.explain.rows import Rows, RowSet, Sums
from explain_core.models.model import Model, check_is_model
from explain_core.models.ranking import Ranking

_DIGITS = 6  # predictions that agree in so many count as one, which bounds a tally of them
_LORENZ_POINTS = 200
_BANDS, _MOST_BANDS = 10, 100


@dataclass(frozen=True, repr=False, eq=False)
class Fit(Result):
    """Actual and predicted in groups of the rows that have an outcome, and in all of them."""

    labels: tuple[str, ...]
    observed: Observed
    overall: Observed
    measure: Measure

    @property
    def row_count(self) -> int:
        """How many rows have an outcome."""
        return int(self.overall.counts[0])

    @property
    def off(self) -> np.ndarray:
        """The groups that miss by more than luck explains in so many, the clearest first."""
        sizes = np.abs(self.observed.z)
        order = np.argsort(-sizes, kind="stable")
        return order[sizes[order] > z_limit(len(sizes))]

    @cached_property
    def table(self) -> pd.DataFrame:
        return self.observed.table(self.labels)


@dataclass(frozen=True, repr=False, eq=False)
class FitBy(Fit):
    """The fit in each group of one column. The first `ordered` groups lie along a line."""

    bins: Bins
    ordered: int

    @property
    def title(self) -> str:
        return f"Actual and predicted by {self.bins.feature.label}"


@dataclass(frozen=True, repr=False, eq=False)
class Lorenz(Result):
    """The share of the outcome's total in each share of the rows, lowest predictions first."""

    shares: np.ndarray
    outcome_shares: np.ndarray
    gini: float
    measure: Measure

    @property
    def title(self) -> str:
        return f"Lorenz curve of {self.measure.subject}"

    @cached_property
    def table(self) -> pd.DataFrame:
        return pd.DataFrame({"share": self.shares, "outcome_share": self.outcome_shares})


@dataclass(frozen=True, repr=False, eq=False)
class Lift(Fit):
    """The fit in bands of the prediction, lowest first.

    `gini` is 0 for guessing and 1 for the perfect order; for classes it is 2 AUC − 1. It is None
    if all outcomes are alike. `lorenz` is None then too, and if any outcome is negative.
    """

    gini: float | None
    lorenz: Lorenz | None

    @property
    def title(self) -> str:
        return "Actual and predicted, from the lowest predictions to the highest"

    @cached_property
    def table(self) -> pd.DataFrame:
        lifts = ratio(self.observed.actual, self.overall.actual)
        return self.observed.table(self.labels).assign(lift=lifts)


@dataclass(frozen=True, repr=False, eq=False)
class DoubleLift(Fit):
    """Two models in bands of their ratio, from where the first is furthest below the second.

    `observed` holds the first model's predictions, and `second` the other's.
    """

    second: Observed
    names: tuple[str, str]

    @property
    def misses(self) -> tuple[float, float]:
        """For each model, the mean distance of a band's prediction from its actual."""
        first, second = (
            float(np.abs(own.excess).sum() / own.masses.sum())
            for own in (self.observed, self.second)
        )
        return first, second

    @property
    def better(self) -> str | None:
        """The name of the model on whose side of their middle the actual lies, beyond luck."""
        apart = self.observed.predicted - self.second.predicted
        lead = apart @ (self.observed.excess + self.second.excess) / 2
        if abs(lead) <= z_limit(1) * np.sqrt(apart**2 @ self.observed.variance):
            return None
        return self.names[int(lead < 0)]

    @property
    def title(self) -> str:
        return "Where the two models differ, which is nearer to what happened"

    @cached_property
    def table(self) -> pd.DataFrame:
        table = self.observed.table(self.labels).rename(columns={"predicted": "first"})
        table.insert(4, "second", self.second.predicted)
        return table


def fit_by(
    model: Model, frame: Any, column: str, *, bands: int | None = None, output: Level | None = None
) -> FitBy:
    """Actual against predicted in each group of a column, which the model need not use.

    Args:
        model: Any Glassboost model.
        frame: A pandas or Dask DataFrame with the target. Rows without an outcome are left out.
        column: Levels are groups, dates go by the calendar, and numbers into bands.
        bands: About how many bands of equal weight a number of over 24 values is cut into.
            By default ten, or fewer where one would have under 30 rows.
        output: The class, in a model of many.

    Returns:
        A result whose `.table` has `label`, `count`, `actual`, `predicted`, the 95% interval of
        the actual (`low`, `high`), and `mass`.
    """
    rows, position = checked_rows(model, frame, column), output_position(model, output)
    overall = Observed.required(rows, position)
    (groups,) = groups_of(rows, [column], _band_count(bands, overall))
    (sums,) = rows.total(partial(group_sums, groups, position))
    held = np.flatnonzero(sums[0])
    return FitBy(
        tuple(groups.labels[at] for at in held),
        overall.grouped(sums[:, held]),
        overall,
        Measure.for_model(model, "response", position),
        groups.bins,
        int((held < groups.bins.ranges).sum()),
    )


def lift(
    model: Model, frame: Any, *, bands: int | None = None, output: Level | None = None
) -> Lift:
    """Actual against predicted in `bands` of equal weight, from the lowest predictions up.

    By default there are ten, or fewer where one would have under 30 rows. Equal predictions share
    a band. `.table` is that of `fit_by`, with `lift`: the band's actual as a multiple of
    everyone's. The result also has `.gini` and `.lorenz`.

    Args:
        model: Any Glassboost model.
        frame: A pandas or Dask DataFrame with the target. Rows without an outcome are left out.
        bands: How many bands to make.
        output: The class, in a model of many.
    """
    rows, position = checked_rows(model, frame), output_position(model, output)
    overall = Observed.required(rows, position)
    sums = _in_bands(rows, position, partial(_predicted, position), _band_count(bands, overall))
    measure = Measure.for_model(model, "response", position)
    ranked = _ranked(rows, position, measure)
    return Lift(_numbered(sums), overall.grouped(sums), overall, measure, *ranked)


def double_lift(
    first: Model,
    second: Model,
    frame: Any,
    *,
    names: tuple[str, str] = ("First", "Second"),
    bands: int | None = None,
    output: Level | None = None,
) -> DoubleLift:
    """Two models of one target, in bands of the ratio of their predictions.

    The outer bands are where they disagree most, and the better model is the one that follows the
    actual there. Amounts that are not all positive go by their difference. `.table` has `first`
    and `second` in place of `predicted`.

    Args:
        first, second: Models of the same target and exposure.
        frame: A pandas or Dask DataFrame with the target. Rows without an outcome are left out.
        names: What the chart calls the two.
        bands: How many bands to make, as in `lift`.
        output: The class, in a model of many.
    """
    check_is_model(second)
    rows = checked_rows(first, frame, *second.schema.inputs)
    if reason := mismatch(first.schema.target, second.schema.target):
        raise InputError(f"The second model cannot be held against the first: {reason}.")
    if first.schema.exposure != second.schema.exposure:
        raise InputError("The two models predict per different exposures. Choose two that agree.")
    position = output_position(first, output)
    measure = Measure.for_model(first, "response", position)
    theirs = partial(_predicted_by, second, output_position(second, measure.level))
    overall = Observed.required(rows, position)
    (least,) = rows.total(partial(_least, position, theirs), np.minimum)
    contrast = partial(_contrast, position, theirs, float(least))
    sums = _in_bands(rows, position, contrast, _band_count(bands, overall), theirs)
    own, others = overall.grouped(sums[:-1]), sums[:-1].copy()
    others[3] = sums[-1]
    return DoubleLift(_numbered(sums), own, overall, measure, overall.grouped(others), names)


def group_sums(groups: Grouping, output: int, rows: Rows) -> Sums:
    """The sums of `Observed` in each group."""
    return (sums_by(groups.codes(rows.frame), outcome_terms(rows, output), groups.bins.size),)


def rounded_down(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each value rounded down to six significant digits, and the next such number above it."""
    with np.errstate(divide="ignore"):
        power = np.floor(np.log10(np.abs(values))).clip(-15, None) - (_DIGITS - 1)
    up, down = 10.0 ** np.maximum(-power, 0), 10.0 ** np.maximum(power, 0)
    steps = np.rint(values * up / down)
    steps -= steps * down / up > values
    return steps * down / up, (steps + 1) * down / up


def _band_count(bands: int | None, overall: Observed) -> int:
    if bands is None:
        return int(np.clip(overall.counts[0] // LEAST_ROWS, 2, _BANDS))
    if not isinstance(bands, int | np.integer) or not 2 <= bands <= _MOST_BANDS:
        raise InputError(f"`bands` must be a whole number from 2 to {_MOST_BANDS}, not {bands!r}.")
    return int(bands)


PerRow = Callable[[Rows], np.ndarray]


def _in_bands(rows: RowSet, output: int, key: PerRow, bands: int, *others: PerRow) -> np.ndarray:
    """The sums of `Observed` in bands of a key, and then the weighted sum of each other value."""
    read = partial(_where_known, key, output)
    (quantiles,) = quantiles_of(rows.total, read, bands)
    (sums,) = rows.total(partial(_band_sums, key, quantiles.edges, output, others))
    return sums[:, sums[0] > 0]


def _where_known(key: PerRow, output: int, rows: Rows) -> list[np.ndarray]:
    return [np.where(np.isnan(actual_of(rows, output)), np.nan, key(rows))]


def _band_sums(
    key: PerRow, edges: tuple[float, ...], output: int, others: tuple[PerRow, ...], rows: Rows
) -> Sums:
    terms = outcome_terms(rows, output)
    amounts = [*terms, *(terms[1] * other(rows) for other in others)]
    return (sums_by(np.searchsorted(edges, key(rows)), amounts, len(edges) + 1),)


def _numbered(sums: np.ndarray) -> tuple[str, ...]:
    return tuple(str(band + 1) for band in range(sums.shape[1]))


def _predicted(output: int, rows: Rows) -> np.ndarray:
    return rows.response()[output]


def _predicted_by(model: Model, output: int, rows: Rows) -> np.ndarray:
    return Rows.of(model, rows.frame).response()[output]


def _least(output: int, theirs: PerRow, rows: Rows) -> Sums:
    return (np.minimum(_predicted(output, rows), theirs(rows)).min(initial=np.inf),)


def _contrast(output: int, theirs: PerRow, least: float, rows: Rows) -> np.ndarray:
    """The ratio of two predictions, or their scaled difference unless the `least` is positive."""
    own, other = _predicted(output, rows), theirs(rows)
    contrast = own / other if least > 0 else (own - other) / (-least or 1)
    # An edit moves many rows alike. Errors of rounding must not sort those into bands.
    return np.round(contrast, 10)


def _ranked(rows: RowSet, output: int, measure: Measure) -> tuple[float | None, Lorenz | None]:
    tallies: Any = rows.total(partial(_tallies, output))
    if len(tallies[1].keys) < 2:
        return None, None
    # Raising all outcomes alike leaves the Gini as it is, and gives negative ones a curve too.
    floor = min(tallies[1].keys[0], 0)
    curves = [
        Ranking(own.keys, own.sums[1] / own.sums[0] - floor, own.sums[0]).lorenz()
        for own in tallies
    ]
    area, greatest = (1 - np.diff(x) @ (y[1:] + y[:-1]) for x, y in curves)
    gini, (shares, outcome_shares) = float(area / greatest), curves[0]
    if floor < 0:
        return gini, None
    spread = np.searchsorted(shares + outcome_shares, np.linspace(0, 2, _LORENZ_POINTS))
    tenths = np.searchsorted(shares, np.arange(1, 10) / 10)  # exact there, since they are quoted
    kept = np.unique(np.concatenate([spread, tenths - 1, tenths]))
    return gini, Lorenz(shares[kept], outcome_shares[kept], gini, measure)


def _tallies(output: int, rows: Rows) -> tuple[Any, ...]:
    """The mass and the outcome's total, by prediction and by outcome."""
    actual = actual_of(rows, output)
    known = np.isfinite(actual)
    actual, weights = actual[known], rows.weights[known]
    return tuple(
        Tally.of(rounded_down(keys)[0], [weights, weights * actual])
        for keys in (_predicted(output, rows)[known], actual)
    )
