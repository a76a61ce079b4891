"""Stability: later rows against earlier ones, with or without outcomes."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from explain_core.data.bins import Bins
from explain_core.data.levels import Level
from explain_core.data.schema import Feature
from explain_core.data.times import features_of_time
from explain_core.diagnose.groups import bin_labels
from explain_core.diagnose.outcomes import LEAST_ROWS, Observed, checked_rows, no_outcomes
from explain_core.diagnose.performance import Score
from explain_core.diagnose.shifts import Shift, mean_contributions
from explain_core.errors import InputError
from explain_core.explain.choices import output_position, rows_of
from explain_core.explain.contributions import Attribution
from explain_core.explain.explainer import Explainer
from explain_core.explain.measure import Measure
from explain_core.explain.results import Result
from explain_core.explain.rows import Rows, RowSet, Weight
from explain_core.models.model import Model, check_is_model
from explain_core.models.profile import Profile, shares_in
from explain_core.progress import stage
from explain_core.text.numbers import percent
from explain_core.text.words import counted

SOME_PSI, LARGE_PSI = 0.1, 0.25  # where credit practice sees some change, and a large one
_LEAST_SHARE = 1e-4  # stands for an empty bin, whose logarithm would be infinite
_LUCK = 0.001  # small, since every feature is tested
_LEAST_COPIES = 0.01  # of the later rows, beyond chance: fewer cannot flatter them
_WORK = "Holding the later rows against the earlier ones"


@dataclass(frozen=True, repr=False, eq=False)
class Drift(Result):
    """One column's shares in the earlier rows' deciles or levels, before and after."""

    bins: Bins
    before: np.ndarray
    after: np.ndarray
    counts: tuple[int, int]
    names: tuple[str, str]
    measure: Measure | None = None  # if the column is the prediction

    @property
    def feature(self) -> Feature:
        """The column."""
        return self.bins.feature

    @cached_property
    def psi(self) -> float:
        """The population stability index: Σ (after − before) ln(after ÷ before)."""
        before, after = (np.where(own > 0, own, _LEAST_SHARE) for own in (self.before, self.after))
        return float((after - before) @ np.log(after / before))

    @property
    def could_be_luck(self) -> bool:
        """Whether so few rows could differ as much with no real change, by Pearson's χ²."""
        from scipy.special import chdtri

        pooled = np.average([self.before, self.after], axis=0, weights=self.counts)
        gaps = (self.after - self.before)[pooled > 0] ** 2 / pooled[pooled > 0]
        squared = gaps.sum() / sum(1 / count for count in self.counts)
        return bool(squared <= chdtri(max(len(gaps) - 1, 1), _LUCK))

    def exceeds(self, limit: float) -> bool:
        """Whether the PSI is above a limit, and more than luck."""
        return self.psi > limit and not self.could_be_luck

    @cached_property
    def labels(self) -> list[str]:
        """The name of each bin."""
        scale = 100 if self.measure and self.measure.kind == "probability" else 1
        edges, whole = scale * np.array(self.bins.edges), self.bins.whole
        highs = np.append(np.floor(edges) if whole else edges, np.inf)
        bins = replace(self.bins, edges=tuple(edges))
        lows = np.append(-np.inf, highs[:-1] + whole)
        labels = bin_labels(bins, lows, highs, least_digits=2 if scale > 1 else 4)
        return [f"{label}%" for label in labels[:-1]] + labels[-1:] if scale > 1 else labels

    @property
    def title(self) -> str:
        return f"How {'the prediction' if self.measure else self.feature.label} is spread"

    @cached_property
    def table(self) -> pd.DataFrame:
        table = pd.DataFrame({"label": self.labels, "before": self.before, "after": self.after})
        return table[self.before + self.after > 0].reset_index(drop=True)


class Period(NamedTuple):
    """One of the two sets of rows. `observed` is None if no outcome is known."""

    name: str
    row_count: int
    predicted: float
    observed: Observed | None = None
    score: Score = Score()


@dataclass(frozen=True, repr=False, eq=False)
class Stability(Result):
    """What changed from `before` to `after`. Features stand in the order of `shift`.

    `drifts` holds each feature's spread by its name, and `prediction` that of the prediction.
    `of_time` names the features that only say when a row happened, and so change by definition.
    """

    before: Period
    after: Period
    shift: Shift
    drifts: dict[str, Drift]
    prediction: Drift
    measure: Measure
    notes: tuple[str, ...]
    of_time: tuple[str, ...] = ()

    @property
    def psi(self) -> float:
        """The PSI of the prediction."""
        return self.prediction.psi

    @property
    def by_psi(self) -> list[Drift]:
        """The features but those of time, the most changed first."""
        others = (drift for name, drift in self.drifts.items() if name not in self.of_time)
        return sorted(others, key=lambda drift: -drift.psi)

    @property
    def heading(self) -> str:
        return "Which features have changed"

    @property
    def title(self) -> str:
        means = " to ".join(f"{mean:.4g}" for mean in self.shift.means)
        return f"The mean prediction went from {means}, and its PSI is {self.psi:.3f}"

    @cached_property
    def table(self) -> pd.DataFrame:
        table = self.shift.table.copy()
        table.insert(1, "psi", [self.drifts[name].psi for name in table["name"]])
        return table


def stability(
    model: Model,
    before: Any,
    after: Any,
    *,
    output: Level | None = None,
    names: tuple[str, str] = ("the earlier rows", "the later rows"),
) -> Stability:
    """How later rows differ from earlier ones, and which features moved the prediction.

    Args:
        model: Any Glassboost model.
        before: A pandas or Dask DataFrame, or None for the model's own record of its training rows.
        after: A pandas or Dask DataFrame. Neither needs outcomes.
        output: The class, in a model of many.
        names: What sentences call the two.

    Returns:
        A result whose `.table` has each feature's `name`, `psi` and `shift`. The shifts are on the
        response scale, and add up to the change in the mean prediction. `.psi` is the PSI of the
        prediction, and `.before` and `.after` hold the level and the score where outcomes allow.
    """
    check_is_model(model)
    position, notes = output_position(model, output), []
    later = rows_of(model, after)
    # A file of new applications has no exposure yet. Like is then compared with like.
    weight: Weight = False if later.lacks_weights else None
    if weight is False:
        which = "those" if before is None else "all rows"
        notes.append(f"'{later.weight}' is missing from {names[1]}, so {which} count alike.")
    later = _enough(checked_rows(model, later, weight=weight), names[1])
    if before is None:
        profile, attribution = _on_file(model, position)
        first, start = Period(names[0], model.reference.rows, attribution.average), np.zeros(1)
    else:
        earlier = _enough(checked_rows(model, before, weight=weight), names[0])
        with stage(_WORK, 0, 0.3):
            profile = earlier.remember("profile", lambda: Profile.over(model.schema, earlier.total))
        with stage(_WORK, 0.3, 0.7):
            attribution = Explainer(model, earlier).attribution(output=output)
        first = _period(names[0], earlier, position)
        if weight is False and model.schema.exposure:
            first = Period(names[0], len(earlier), first.predicted)  # unweighted rates mislead
        start = _own_contributions(attribution, earlier)
        notes += _overlap(earlier, later, names)
    second = _period(names[1], later, position, first.score.metric)
    measure, features = Measure.for_model(model, "response", position), model.schema.features
    with stage(_WORK, 0.8, 1):
        parts = mean_contributions(attribution, later)[:, 0] - start
    bins = profile.bins(model.schema, model.outputs)
    spreads = list(
        zip(bins, map(np.array, profile.shares), shares_in(bins, later.total), strict=True)
    )
    counts = first.row_count, second.row_count
    return Stability(
        first,
        second,
        Shift.ranked(features, parts, names, (first.predicted, second.predicted), measure),
        {own[0].feature.name: Drift(*own, counts, names) for own in spreads[: len(features)]},
        Drift(*spreads[len(features) + position], counts, names, measure),
        measure,
        (*notes, *_notes(later, second)),
        tuple(features_of_time(model.schema)),
    )


def _enough(rows: RowSet, name: str) -> RowSet:
    if len(rows) < LEAST_ROWS:
        raise InputError(
            f"With only {counted(len(rows))} in {name}, a change cannot be told from luck. "
            f"It takes at least {LEAST_ROWS}."
        )
    return rows


def _overlap(earlier: RowSet, later: RowSet, names: tuple[str, str]) -> list[str]:
    """A warning if a later table repeats earlier rows, as an extract of the year to date does."""
    if not (isinstance(earlier, Rows) and isinstance(later, Rows)) or earlier.is_cut_with(later):
        return []
    known, new = _fingerprints(earlier), _fingerprints(later)
    # In a table of a few coarse columns, any row has its like among the others.
    by_chance, copies = known.duplicated(keep=False).mean(), int(new.isin(known).sum())
    if copies / len(new) <= by_chance + max(_LEAST_COPIES, 4 * np.sqrt(by_chance / len(new))):
        return []
    return [
        f"{counted(copies)} of {names[1]} ({percent(copies / len(new))}) have the very values of "
        f"one of {names[0]}. So this is no test on new rows, and it can hide a change. Leave the "
        "earlier rows out."
    ]


def _fingerprints(rows: Rows) -> pd.Series:
    """A number per row, which is the same where all features' values are."""
    sums = np.zeros(len(rows), np.uint64)
    for feature in range(len(rows.model.features)):
        values = np.nan_to_num(rows.column(feature), nan=-np.pi) + 0.0  # one gap, and one zero
        sums = sums * np.uint64(1_000_003) + pd.util.hash_array(values)
    return pd.Series(sums)


def _own_contributions(attribution: Attribution, reference: RowSet) -> np.ndarray:
    """The reference's mean contributions. Unless groups stand for it, each two rows cancel out."""
    if attribution.exact:
        return np.zeros(1)
    with stage(_WORK, 0.7, 0.8):
        return reference.remember(
            ("mean contributions", attribution.output),
            lambda: mean_contributions(attribution, reference)[:, 0],
        )


def _on_file(model: Model, output: int) -> tuple[Profile, Attribution]:
    reference = model.known_reference()
    if reference is None or reference.profile is None or not Attribution.in_file(model):
        raise InputError(
            "This model's file does not record how its training rows were spread, as files from "
            "version 0.1 do not. Give the training rows too: `before` in Python, or --before."
        )
    return reference.profile, Attribution.from_file(model, output)


def _period(name: str, rows: RowSet, output: int, metric: str = "") -> Period:
    observed, predicted = Observed.overall(rows, output), float(rows.mean_response[output])
    if observed.counts[0] < LEAST_ROWS or observed.is_one_class:
        return Period(name, len(rows), predicted)
    score = rows.remember(("score", metric), lambda: Score.of(rows, metric))
    return Period(name, len(rows), predicted, observed, score)


def _notes(rows: RowSet, period: Period) -> tuple[str, ...]:
    known = int(Observed.overall(rows, 0).counts[0])
    if period.observed is not None:
        partly = (
            f"Accuracy and level rest on the {counted(known)} of {period.name} with an outcome."
        )
        return (partly,) * (known < period.row_count)
    if not known:
        reason = no_outcomes(rows)
    elif known < LEAST_ROWS:
        reason = f"the outcome is known for only {counted(known)}"
    else:
        reason = "all have the same outcome"
    return (f"Accuracy and level cannot be checked on {period.name}, since {reason}.",)
