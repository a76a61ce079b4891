"""How a cut-off treats each group, and which features carry the gap between two groups."""

from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from explain_core.data.bins import roundest_between
from explain_core.data.levels import Level, level_key
from explain_core.data.quantiles import quantiles_of, sums_by
from explain_core.data.schema import Feature
from explain_core.diagnose.fit import group_sums
from explain_core.diagnose.groups import Grouping, groups_of
from explain_core.diagnose.outcomes import (
    LEAST_ROWS,
    Observed,
    actual_of,
    checked_rows,
    no_outcomes,
    ratio,
    wilson,
)
from explain_core.diagnose.shifts import Shift, mean_contributions
from explain_core.errors import InputError
from explain_core.explain.choices import output_position
from explain_core.explain.explainer import Explainer
from explain_core.explain.measure import Measure
from explain_core.explain.results import Result
from explain_core.explain.rows import Rows, RowSet, Sums
from explain_core.models.model import Model
from explain_core.models.operating import Cutoff
from explain_core.progress import stage
from explain_core.text.words import counted, quoted

_WORK = "Measuring what sets the groups apart"
FOUR_FIFTHS = 0.8  # the ratio below which US employment guidelines presume an adverse impact
_BANDS = 5  # of a number, such as age
_MOST_GROUPS = 50
_CUTOFFS = 20


class Rates(NamedTuple):
    """Per group, a weighted share with its 95% interval, and how many rows it is a share of."""

    values: np.ndarray
    lows: np.ndarray
    highs: np.ndarray
    counts: np.ndarray

    @classmethod
    def of(cls, sums: np.ndarray) -> "Rates":
        """From each group's count, Σw, Σw², and Σw over the rows that make up the share."""
        counts, masses, squares, hits = sums
        shares = ratio(hits, masses)
        return cls(shares, *wilson(shares, ratio(masses**2, squares)), counts.astype(np.int64))

    @property
    def others(self) -> "Rates":
        """The share of all the other rows."""
        return Rates(1 - self.values, 1 - self.highs, 1 - self.lows, self.counts)

    @np.errstate(all="ignore")
    def against(self, group: int) -> "Rates":
        """As ratios to one group's share. The two intervals combine by Donner and Zou's method."""
        share, low, high = (own[group] for own in self[:3])
        ratios = ratio(self.values, share)
        down = np.hypot(np.log(self.values / self.lows), np.log(high / share))
        up = np.hypot(np.log(self.highs / self.values), np.log(share / low))
        lows = np.where(ratios == 0, 0, ratios * np.exp(-down))
        highs = np.where(ratios == 0, self.highs / share, ratios * np.exp(up))
        lows[group] = highs[group] = ratios[group]
        return Rates(ratios, lows, highs, self.counts)


@dataclass(frozen=True, repr=False, eq=False)
class RatioCurves(Result):
    """Each group's rate of the favourable decision, as a ratio to the highest, by cut-off."""

    column: Feature
    labels: tuple[str, ...]  # of the groups with enough rows
    cutoffs: np.ndarray
    ratios: np.ndarray  # groups × cut-offs
    highs: np.ndarray  # the upper ends of their 95% intervals
    cutoff: float
    measure: Measure

    @property
    def title(self) -> str:
        return f"Ratios by {self.column.label} at other cut-offs"

    @cached_property
    def table(self) -> pd.DataFrame:
        index = pd.MultiIndex.from_product([self.labels, self.cutoffs], names=["group", "cutoff"])
        return pd.DataFrame({"ratio": self.ratios.ravel()}, index).reset_index()


@dataclass(frozen=True, repr=False, eq=False)
class Fairness(Result):
    """What a cut-off does in each group of a column. It is evidence, and no legal verdict.

    `reference` is the most favoured group of those with enough rows. Without outcomes, or for
    amounts, the error rates are NaN. `notes` say what could not be told.
    """

    column: Feature
    groups: tuple[Level, ...]
    labels: tuple[str, ...]
    cutoff: Cutoff
    selected: Rates
    true_positives: Rates
    false_positives: Rates
    predicted: np.ndarray  # each group's mean prediction
    observed: Observed  # of the rows with an outcome
    contributions: np.ndarray  # features × groups
    features: tuple[Feature, ...]
    across: RatioCurves
    measure: Measure
    notes: tuple[str, ...]

    @property
    def favoured(self) -> Rates:
        """The share that gets the favourable decision."""
        return self.selected if self.cutoff.favourable else self.selected.others

    @property
    def enough(self) -> np.ndarray:
        """Whether each group has rows enough to be quoted."""
        return self.selected.counts >= LEAST_ROWS

    @property
    def reference(self) -> int:
        """Where the most favoured group stands."""
        return int(self._by_favour[-1])

    @property
    def least_favoured(self) -> int:
        """Where the least favoured group with enough rows stands."""
        return int(self._by_favour[0])

    @cached_property
    def ratios(self) -> Rates:
        """Each group's rate of the favourable decision, against the most favoured group's."""
        return self.favoured.against(self.reference)

    def gap(self, group: Level | None = None) -> Shift:
        """The gap in mean prediction from the most favoured group to another, by feature.

        By default that is the least favoured. A feature that carries much of it is a proxy.
        """
        ends = self.reference, self.least_favoured if group is None else self._place(group)
        first, second = (f"{self.column.label} “{self.labels[at]}”" for at in ends)
        parts = self.contributions[:, ends[1]] - self.contributions[:, ends[0]]
        means = float(self.predicted[ends[0]]), float(self.predicted[ends[1]])
        return Shift.ranked(self.features, parts, (first, second), means, self.measure)

    @property
    def title(self) -> str:
        return f"{self.heading}, at a cut-off of {self.cutoff.value:g}"

    @property
    def heading(self) -> str:
        return f"Decisions by {self.column.label}"

    @cached_property
    def table(self) -> pd.DataFrame:
        rates = {
            "selected": self.selected,
            "ratio": self.ratios,
            "true_positive_rate": self.true_positives,
            "false_positive_rate": self.false_positives,
        }
        columns = {"group": list(self.groups), "count": self.selected.counts}
        columns |= {name: own.values for name, own in rates.items()}
        columns |= {"predicted": self.predicted, "actual": self.observed.actual}
        ends = {name: own[1:3] for name, own in rates.items()} | {"actual": self.observed.interval}
        for name, (low, high) in ends.items():
            columns |= {f"{name}_low": low, f"{name}_high": high}
        return pd.DataFrame(columns)

    @property
    def _by_favour(self) -> np.ndarray:
        # Where the rates tie, as when nobody is selected, the mean prediction decides.
        order = np.lexsort((-self.cutoff.adverse * self.predicted, self.favoured.values))
        return order[self.enough[order]]

    def _place(self, group: Level) -> int:
        for names in (self.groups, self.labels):
            if level_key(group) in (keys := [level_key(name) for name in names]):
                return keys.index(level_key(group))
        raise InputError(f"There is no group '{group}'. Choose from {quoted(self.labels)}.")


def fairness(
    model: Model,
    frame: Any,
    column: str,
    cutoff: float | None = None,
    *,
    favourable: bool | None = None,
    output: Level | None = None,
) -> Fairness:
    """Rates, ratios and errors in each group of a column, which the model need not use.

    Args:
        model: Any Glassboost model.
        frame: A pandas or Dask DataFrame. Without outcomes there are no error rates.
        column: Its levels are the groups. A number of many values is cut into five bands.
        cutoff: A row is selected at or above it. By default it is the one that the model keeps,
            or else the rows' mean prediction, rounded.
        favourable: Whether being selected is good for the person. If so, `ratio` compares the
            shares that are selected, and otherwise the shares that are not. By default it is as
            the model keeps it, or else True.
        output: The class, in a model of many.

    Returns:
        A result whose `.table` has `group`, `count`, `selected` (a share), `ratio`,
        `true_positive_rate`, `false_positive_rate`, `predicted` and `actual`, and the ends of their
        95% intervals. `.gap()` splits the gap in mean prediction among the features.
    """
    rows = checked_rows(model, frame, column)
    output = model.cutoff.output if output is None and model.cutoff else output
    position = output_position(model, output)
    measure = Measure.for_model(model, "response", position)
    rule = _rule(rows, position, cutoff, favourable, output, measure)
    groups, contributions = rows.remember(
        ("fairness", str(column), position), lambda: _split(rows, str(column), output)
    )
    steps = np.unique([*_percentiles(rows, position), rule.value])
    sums, by_step, outcomes = rows.total(partial(_sums, groups, position, rule, steps))
    held = np.flatnonzero(sums[0])
    labels = tuple(groups.labels[at] for at in held)
    everyone, positives, negatives = (Rates.of(sums[at : at + 4, held]) for at in (0, 4, 8))
    enough = everyone.counts >= LEAST_ROWS
    if enough.sum() < 2:
        raise InputError(
            f"'{groups.feature.label}' has fewer than two groups of at least {LEAST_ROWS} rows "
            "here, so there is nothing to compare. Choose another column, or a wider subgroup."
        )
    overall = Observed.overall(rows, position)
    large = tuple(label for label, kept in zip(labels, enough, strict=True) if kept)
    ratios, highs = _ratios_by_step(by_step[held[enough]], sums[:3, held[enough]], rule)
    return Fairness(
        groups.feature,
        tuple(groups.names[at] for at in held),
        labels,
        rule,
        everyone,
        positives,
        negatives,
        sums[12, held] / sums[1, held],
        overall.grouped(outcomes[:, held]),
        contributions[:, held],
        model.schema.features,
        RatioCurves(groups.feature, large, steps, ratios, highs, rule.value, measure),
        measure,
        _notes(rows, overall, [label for label in labels if label not in large]),
    )


def usual_cutoff(rows: RowSet, output: int) -> Cutoff:
    """The cut-off that the model keeps for this output, or else a round mean prediction."""
    model = rows.model
    if model.cutoff is not None and output_position(model, model.cutoff.output) == output:
        return model.cutoff
    level = model.schema.target.classes[output] if model.outputs > 1 else None
    points, mean = _percentiles(rows, output), rows.mean_response[[output]]
    slack = (points[-1] - points[0]) / 100
    value = float(roundest_between(mean - slack, mean + slack)[0])
    return Cutoff(value, favourable=True, output=level)


def _percentiles(rows: RowSet, output: int) -> np.ndarray:
    """Every fifth percentile of the predictions."""
    read = partial(_predictions, output)
    return rows.remember(
        ("percentiles", output), lambda: quantiles_of(rows.total, read, _CUTOFFS)[0].points
    )


def _rule(
    rows: RowSet,
    position: int,
    cutoff: float | None,
    favourable: bool | None,
    output: Level | None,
    measure: Measure,
) -> Cutoff:
    usual = usual_cutoff(rows, position)
    if favourable not in (None, True, False):
        raise InputError(f"`favourable` must be True or False, not {favourable!r}.")
    rule = Cutoff(
        usual.value if cutoff is None else cutoff,
        usual.favourable if favourable is None else bool(favourable),
        output,
    )
    check_cutoff(rule.value, measure)
    return rule


def check_cutoff(value: float, measure: Measure) -> None:
    """Refuse a cut-off on a chance that is no chance."""
    if measure.kind == "probability" and not 0 <= value <= 1:
        raise InputError(
            f"A cut-off on a chance lies between 0% and 100%, not at {100 * value:g}%. In Python, "
            "25% is 0.25."
        )


def _split(rows: RowSet, column: str, output: Level | None) -> tuple[Grouping, np.ndarray]:
    (groups,) = groups_of(rows, [column], _BANDS, _MOST_GROUPS)
    with stage(_WORK, 0, 0.4):
        attribution = Explainer(rows.model, rows).attribution(output=output)
    with stage(_WORK, 0.4, 1):
        return groups, mean_contributions(attribution, rows, groups.codes, groups.bins.size)


def _predictions(output: int, rows: Rows) -> np.ndarray:
    return rows.response()[[output]]


def _sums(groups: Grouping, output: int, rule: Cutoff, steps: np.ndarray, rows: Rows) -> Sums:
    """The sums of three `Rates` and of the predictions; groups × steps reached; `Observed`'s."""
    codes, size = groups.codes(rows.frame), groups.bins.size
    predicted, weights = rows.response()[output], rows.weights
    actual = actual_of(rows, output) if rows.model.schema.target.classes else np.nan
    selected, amounts = rule.selects(predicted), []
    for among in (True, actual == 1, actual == 0):
        own = weights * among
        amounts += [own > 0, own, own**2, own * selected]
    reached = codes * (len(steps) + 1) + np.searchsorted(steps, predicted, "right")
    by_step = np.bincount(reached, weights, size * (len(steps) + 1)).reshape(size, -1)
    sums = sums_by(codes, [*amounts, weights * predicted], size)
    return sums, by_step, *group_sums(groups, output, rows)


def _ratios_by_step(masses: np.ndarray, sums: np.ndarray, rule: Cutoff) -> np.ndarray:
    """The ratios and their upper ends, from each group's count, Σw and Σw² in `sums`.

    NaN where even the highest rate would favour too few of a group's rows to tell.
    """
    below = (np.cumsum(masses, axis=1) / masses.sum(axis=1, keepdims=True))[:, :-1]
    favoured = np.maximum(1 - below, 0) if rule.favourable else below
    steps = [
        Rates.of(np.vstack([sums, np.minimum(own, 1) * sums[1]])).against(int(own.argmax()))
        for own in favoured.T
    ]
    ends = np.transpose([[step.values, step.highs] for step in steps], (1, 2, 0))
    return np.where(np.outer(sums[0], favoured.max(axis=0)) < LEAST_ROWS, np.nan, ends)


def _notes(rows: RowSet, overall: Observed, small: list[str]) -> tuple[str, ...]:
    notes = []
    if small:
        verb = "has" if len(small) == 1 else "have"
        notes.append(f"{quoted(small)} {verb} under {counted(LEAST_ROWS)}: too few to judge.")
    if not overall.counts[0]:
        notes.append(f"There are no error rates, since {no_outcomes(rows)}.")
    elif overall.is_one_class:
        notes.append("All these rows have the same outcome, so one kind of error cannot occur.")
    return tuple(notes)
