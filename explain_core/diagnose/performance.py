"""How well some rows are predicted, in level and in the headline score, and that over time."""

from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from explain_core.data.levels import Level
from explain_core.data.quantiles import sums_by
from explain_core.data.times import Times
from explain_core.diagnose.fit import Fit, group_sums
from explain_core.diagnose.groups import Grouping, groups_of
from explain_core.diagnose.outcomes import LEAST_ROWS, Observed, Z, actual_of, checked_rows, ratio
from explain_core.errors import InputError
from explain_core.explain.choices import output_position
from explain_core.explain.measure import Measure
from explain_core.explain.results import Result
from explain_core.explain.rows import Rows, RowSet, Sums
from explain_core.models.metrics import METRICS, headline, measure
from explain_core.models.model import Model, check_is_model
from explain_core.models.predictions import Predictions

_PERIODS = 12  # of a time that is a number
_LEAST_CASES = 5  # of the rarer outcome, for a score


class Score(NamedTuple):
    """The headline metric's key, its value, and how far that strays by luck. NaN if not known."""

    metric: str = ""
    value: float = np.nan
    margin: float = np.nan

    @classmethod
    def of(cls, rows: RowSet, metric: str = "") -> "Score":
        """Of rows in memory with enough outcomes. `metric` is by default their own headline."""
        if not isinstance(rows, Rows) or np.isfinite(actual_of(rows, 0)).sum() < LEAST_ROWS:
            return cls(metric)
        predictions = Predictions.of(rows.model, rows.outcomes, rows.response(), rows.weights)
        commonest = np.unique(predictions.actual, return_counts=True)[1].max()
        if len(predictions) - commonest < _LEAST_CASES:
            return cls(metric)
        chosen = METRICS[metric] if metric else headline(predictions.task, measure(predictions))
        value, margin = chosen(predictions), chosen.margin(predictions)
        return cls(chosen.key, *(np.nan if own is None else own for own in (value, margin)))


@dataclass(frozen=True, repr=False, eq=False)
class ScoresOverTime(Result):
    """The headline score in each period. NaN where a period has too few outcomes.

    `trained` counts the first periods, in which the model was trained, if later ones are all new.
    """

    labels: tuple[str, ...]
    metric: str
    values: np.ndarray
    margins: np.ndarray
    trained: int = 0

    @property
    def vary(self) -> bool | None:
        """Whether the later scores differ by more than luck (Cochran's Q at 5%), or None."""
        from scipy.special import chdtri

        known = np.isfinite(self.values) & (self.margins > 0)
        known[: self.trained] = False  # the score drops where training ends, whatever else changes
        if known.sum() < 2:
            return None
        values, precisions = self.values[known], (Z / self.margins[known]) ** 2
        q = precisions @ (values - np.average(values, weights=precisions)) ** 2
        return bool(q > chdtri(known.sum() - 1, 0.05))

    @property
    def title(self) -> str:
        return f"{METRICS[self.metric].name} over time"

    @cached_property
    def table(self) -> pd.DataFrame:
        ends = {"low": self.values - self.margins, "high": self.values + self.margins}
        return pd.DataFrame({"label": self.labels, "score": self.values} | ends)


@dataclass(frozen=True, repr=False, eq=False)
class OverTime(Fit):
    """The level in each period. `predicted` is of the rows with an outcome, or of all if none has.

    `scores` is None without outcomes, and on a cluster.
    """

    column: str
    counts: np.ndarray
    predicted: np.ndarray
    scores: ScoresOverTime | None

    @property
    def title(self) -> str:
        return f"Actual and predicted over time, by {self.column}"

    @cached_property
    def table(self) -> pd.DataFrame:
        scores = np.nan if self.scores is None else self.scores.values
        table = self.observed.table(self.labels).drop(columns="mass")
        return table.assign(count=self.counts, predicted=self.predicted, score=scores)


def over_time(
    model: Model,
    frame: Any,
    column: str | None = None,
    *,
    output: Level | None = None,
    is_test: np.ndarray | None = None,
) -> OverTime:
    """The mean prediction in each period, with the actual and the score where outcomes are known.

    `.table` has `label`, `count`, `actual`, `predicted`, `low`, `high` and `score`.

    Args:
        model: Any Glassboost model.
        frame: A pandas or Dask DataFrame. It needs no outcomes.
        column: Dates, numbers or periods such as 2024-Q1. By default, the model's time column.
        output: The class, in a model of many.
        is_test: Which rows were held back. Scores of unseen periods are then tested apart.
    """
    check_is_model(model)
    if not (column := column or model.schema.time):
        raise InputError("The model knows of no column that tells the time. Name one.")
    rows, position = checked_rows(model, frame, column), output_position(model, output)
    groups = _periods(rows, column)
    sums, (counts, masses, totals) = rows.total(partial(_sums, groups, position))
    held = np.flatnonzero(counts[: _period_count(groups)])
    if not len(held):
        raise InputError(f"'{column}' is empty in these rows. Choose another column.")
    labels, overall = tuple(groups.labels[at] for at in held), Observed.overall(rows, position)
    observed = overall.grouped(sums[:, held])
    return OverTime(
        labels,
        observed,
        overall,
        Measure.for_model(model, "response", position),
        groups.feature.label,
        counts[held].astype(np.int64),
        np.where(observed.counts, observed.predicted, ratio(totals, masses)[held]),
        _scores(rows, groups, held, labels, is_test),
    )


@dataclass(frozen=True, eq=False)
class Timeline:
    """The periods in which some rows happened, for parting the rows into earlier and later."""

    labels: tuple[str, ...]
    places: np.ndarray  # per row, its period's place among the labels; −1 if it has no time

    @classmethod
    def of(cls, rows: Rows, column: str) -> "Timeline":
        """Made once for each column."""

        def make() -> Timeline:
            groups = _periods(rows, column)
            codes = groups.codes(rows.frame)
            held = np.unique(codes[codes < _period_count(groups)])
            if len(held) < 2:
                raise InputError(f"'{column}' does not tell earlier rows from later ones here.")
            places = np.where(codes <= held[-1], np.searchsorted(held, codes), -1)
            return cls(tuple(groups.labels[at] for at in held), places)

        return rows.remember(("timeline", column), make)

    @property
    def usual_start(self) -> str:
        """The period from which about the last third of the rows run."""
        earlier = np.cumsum(np.bincount(self.places[self.places >= 0]))
        return self.labels[1 + int(np.abs(earlier[:-1] / earlier[-1] - 2 / 3).argmin())]

    def parted(self, start: str) -> tuple[np.ndarray, np.ndarray]:
        """Which rows lie before this period, and which in it or later."""
        later = self.places >= self.labels.index(start)
        return (self.places >= 0) & ~later, later

    @staticmethod
    def names(start: str) -> tuple[str, str]:
        """What sentences call those two."""
        return f"the rows before {start}", f"the rows from {start} on"


def _periods(rows: RowSet, column: str) -> Grouping:
    (groups,) = groups_of(rows, [column], _PERIODS)
    if groups.feature.categorical:
        Times.of(groups.feature.series(rows.sample(_PERIODS**2).frame))  # refuses other text
    return groups


def _period_count(groups: Grouping) -> int:
    return groups.bins.ranges or groups.bins.size - 2


def _sums(groups: Grouping, output: int, rows: Rows) -> Sums:
    weights = rows.weights
    amounts = [weights > 0, weights, weights * rows.response()[output]]
    everyone = sums_by(groups.codes(rows.frame), amounts, groups.bins.size)
    return *group_sums(groups, output, rows), everyone


def _scores(
    rows: RowSet,
    groups: Grouping,
    held: np.ndarray,
    labels: tuple[str, ...],
    is_test: np.ndarray | None,
) -> ScoresOverTime | None:
    if not isinstance(rows, Rows) or not (metric := Score.of(rows).metric):
        return None
    codes = groups.codes(rows.frame)
    values, margins = np.array([Score.of(rows.where(codes == at), metric)[1:] for at in held]).T
    if not np.isfinite(values).any():
        return None
    seen = np.flatnonzero(np.isin(held, codes if is_test is None else codes[~is_test]))
    trained = int(seen[-1]) + 1 if len(seen) else 0
    return ScoresOverTime(labels, metric, values, margins, trained if trained < len(held) else 0)
