"""Columns that give the target away, alone or together.

Each check measures the share of the target's variation that some columns leave unexplained. All
run on one fixed sample of rows, so their cost does not grow with the table.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from explain_core.data.columns import (
    column_of,
    distinct_values,
    kind_of,
    numbers_of,
    with_text_names,
)
from explain_core.data.formulas import find_formula
from explain_core.data.guesses import guess_columns
from explain_core.data.schema import Target
from explain_core.data.targets import resolve_target
from explain_core.text.words import quoted

_SAMPLE_ROWS = 3_000
# With fewer rows off the commonest outcome, some column would match them by chance.
_FEWEST_ROWS = 15
_SMALL_TABLE_ROWS = 500
_ROWS_PER_GROUP = 5
_MOST_FORMULAS = 3
# Unexplained shares.
_EXACT = 1e-8
_SUSPECT_FOR_AMOUNTS = 0.02
_SUSPECT_FOR_CLASSES = 0.1


@dataclass(frozen=True)
class Leak:
    """Columns from which the target can be worked out, and a sentence that says so.

    `prepare` switches off a `certain` leak: one that is exact, in a table that has honest
    predictors besides. Any other is for the user to judge, who knows what is known when.
    """

    columns: tuple[str, ...]
    reason: str
    certain: bool = False


def find_leaks(
    frame: pd.DataFrame, target: str | Target, columns: Iterable[str] | None = None
) -> list[Leak]:
    """The leaks among these columns, by default among all that could be features."""
    frame = with_text_names(frame)
    if not isinstance(target, Target):
        target = resolve_target(column_of(frame, str(target)))
    if columns is None:
        columns = [name for name, guess in guess_columns(frame).items() if guess.active]
    names = [name for name in columns if name != target.name and name in frame.columns]
    outcomes = target.values(frame)
    rows = _sample_rows(outcomes, by_class=bool(target.classes))
    outcomes = outcomes[rows]
    if len(rows) - np.unique(outcomes, return_counts=True)[1].max(initial=0) < _FEWEST_ROWS:
        return []

    sample = _Sample(frame[names].take(rows), outcomes, bool(target.classes))
    alone = {name: sample.unexplained_by(name) for name in names}
    leaks = [
        Leak((name,), f"'{target.name}' can be worked out exactly from '{name}'.", certain=True)
        for name in names
        if alone[name] < _EXACT
    ]
    for _ in range(_MOST_FORMULAS):
        formula = find_formula(_without(sample.numbers, leaks), outcomes)
        if formula is None:
            break
        exact = formula.unexplained < _EXACT
        how = formula.in_words if exact else ""
        reason = (
            f"'{target.name}' is exactly {how}."
            if how
            else f"'{target.name}' can be worked out {'' if exact else 'almost '}exactly from "
            f"{quoted(formula.columns)} together."
        )
        leaks.append(Leak(formula.columns, reason, certain=exact))
    suspect = _SUSPECT_FOR_CLASSES if target.classes else _SUSPECT_FOR_AMOUNTS
    if len(rows) < _SMALL_TABLE_ROWS:
        suspect /= 2  # a strong but honest column can look this good by luck
    leaks += [
        Leak((name,), f"'{name}' alone predicts '{target.name}' almost perfectly.")
        for name, unexplained in _without(alone, leaks).items()
        if unexplained < suspect
    ]
    # If nothing else bears on the target, the rule may be the very thing to be learned.
    if any(leak.certain for leak in leaks) and not any(map(sample.bears, _without(alone, leaks))):
        leaks = [replace(leak, certain=False) for leak in leaks]
    return _with_shared_zeros(leaks, sample.numbers, outcomes, target)


def _with_shared_zeros(
    leaks: list[Leak], numbers: dict[str, np.ndarray], outcomes: np.ndarray, target: Target
) -> list[Leak]:
    """Where an amount is mostly zero, a column with the very same zeros tells of the same event.

    So it is with the count of claims, their cost, and a flag for having any.
    """
    is_zero = outcomes == 0
    if target.classes or is_zero.mean() < 0.5:
        return leaks
    formulas = [leak for leak in leaks if leak.certain and len(leak.columns) > 1]
    shared = [
        Leak((name,), f"'{name}' is zero or empty just where '{target.name}' is zero.", True)
        for name, values in _without(numbers, formulas).items()
        if np.array_equal(np.nan_to_num(values) == 0, is_zero)
    ]
    found = {leak.columns for leak in shared}
    return [leak for leak in leaks if leak.columns not in found] + shared


def _without(by_column: dict, leaks: list[Leak]) -> dict:
    found = {name for leak in leaks for name in leak.columns}
    return {name: value for name, value in by_column.items() if name not in found}


def _sample_rows(outcomes: np.ndarray, by_class: bool) -> np.ndarray:
    """Rows in random order. Classes get equal room, so that a rare one is not lost."""
    random = np.random.default_rng(0)
    if by_class:
        pools = [np.flatnonzero(outcomes == at) for at in np.unique(outcomes[~np.isnan(outcomes)])]
    else:
        pools = [np.flatnonzero(np.isfinite(outcomes))]
    drawn = [
        random.choice(pool, min(len(pool), _SAMPLE_ROWS // len(pools)), replace=False)
        for pool in pools
    ]
    return random.permutation(np.concatenate([np.empty(0, dtype=int), *drawn]))


def _ranks(values: np.ndarray) -> np.ndarray:
    _, position, ties = np.unique(values, return_inverse=True, return_counts=True)
    return (np.cumsum(ties) - ties / 2)[position]


class _Sample:
    """The sampled rows, and what single columns say about their outcomes."""

    def __init__(self, frame: pd.DataFrame, outcomes: np.ndarray, has_classes: bool) -> None:
        self.has_classes = has_classes
        # Ranks, so that a few huge amounts cannot decide the matter.
        self.outcomes = outcomes.astype(int) if has_classes else _ranks(outcomes)
        self.numbers: dict[str, np.ndarray] = {}
        self.groups: dict[str, np.ndarray] = {}
        for name, column in frame.items():
            kind = kind_of(column)
            if kind == "numeric" or column.dtype.kind == "b":
                values = numbers_of(column)
                self.numbers[name] = np.where(np.isfinite(values), values, np.nan)
                self.groups[name] = pd.factorize(values)[0] + 1
            elif kind == "date":
                # A date tells by being there: only a loan that defaulted has a date of default.
                self.groups[name] = column.isna().to_numpy(dtype=int)
            else:
                self.groups[name] = distinct_values(column)[0] + 1
        self.variance = self._variance_within(np.zeros(len(outcomes), dtype=int))

    def unexplained_by(self, name: str) -> float:
        """The least that the column leaves unexplained, read as levels or as an order."""
        groups, shares = self.groups[name], [1.0]
        if groups.max() * _ROWS_PER_GROUP <= len(groups):
            shares.append(self._variance_within(groups) / self.variance)
        if name in self.numbers:
            in_order = self._changes_of_class if self.has_classes else self._disorder
            shares.append(in_order(self.numbers[name]))
        return min(shares)

    def bears(self, name: str) -> bool:
        """Whether the column says something about the target, far beyond chance."""
        groups = self.groups[name]
        if name in self.numbers and groups.max() > 30:
            groups = (_ranks(self.numbers[name]) * 8 / len(groups)).astype(int)
        freedom = len(np.unique(groups)) - 1
        if not 0 < freedom * _ROWS_PER_GROUP <= len(groups):
            return False
        # By chance alone, this is about chi-squared less its mean.
        excess = len(groups) * (1 - self._variance_within(groups) / self.variance)
        return excess > 15 + 6 * np.sqrt(2 * freedom)

    def _variance_within(self, groups: np.ndarray) -> float:
        """The unbiased variance around the groups' means; for classes, of their indicators."""
        sizes = np.bincount(groups)
        if self.has_classes:
            classes = self.outcomes.max() + 1
            counts = np.bincount(groups * classes + self.outcomes, minlength=len(sizes) * classes)
            purity = (counts.reshape(-1, classes) ** 2).sum(axis=1) / np.maximum(sizes, 1)
            squares = len(groups) - purity.sum()
        else:
            means = np.bincount(groups, self.outcomes) / np.maximum(sizes, 1)
            squares = ((self.outcomes - means[groups]) ** 2).sum()
        return float(squares / (len(groups) - np.count_nonzero(sizes)))

    def _changes_of_class(self, values: np.ndarray) -> float:
        """How often the class changes along the sorted column, against how often by chance."""
        changes = np.count_nonzero(np.diff(self.outcomes[np.argsort(values, kind="stable")]))
        needed = np.count_nonzero(np.bincount(self.outcomes)) - 1 + np.isnan(values).any()
        return max(changes - needed, 0) / (self.variance * len(values))

    def _disorder(self, values: np.ndarray) -> float:
        """One less the squared rank correlation, if the column is mostly filled."""
        filled = ~np.isnan(values)
        if filled.mean() < 0.5:
            return 1.0
        ranks = _ranks(values[filled])
        outcomes = self.outcomes if filled.all() else _ranks(self.outcomes[filled])
        if np.ptp(ranks) == 0 or np.ptp(outcomes) == 0:
            return 1.0
        return float(1 - np.corrcoef(ranks, outcomes)[0, 1] ** 2)
