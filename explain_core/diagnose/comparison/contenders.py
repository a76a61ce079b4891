"""The models of a comparison, and the proof that they can be compared."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from explain_core.data.levels import Level, level_key
from explain_core.data.schema import Target
from explain_core.errors import InputError
from explain_core.explain.explainer import Explainer
from explain_core.explain.rows import Rows
from explain_core.limits import MAX_COMPARED_MODELS
from explain_core.threads import cached_property

_CHECKED_ROWS = 200


@dataclass(frozen=True, eq=False)
class Contender:
    """A model with all its rows. `is_test` is None if nobody knows which it was trained on."""

    explainer: Explainer
    rows: Rows
    is_test: np.ndarray | None = None

    @property
    def target(self) -> Target:
        """What the model predicts."""
        return self.explainer.model.schema.target

    @cached_property
    def has_outcomes(self) -> bool:
        """Whether the rows say what really happened."""
        return bool(self.target.name) and self.target.name in self.rows.sample(1).frame

    @cached_property
    def usable(self) -> np.ndarray:
        """The positions of the rows with an outcome, as training leaves the others out."""
        if not self.has_outcomes:
            return np.arange(len(self.rows))
        return np.flatnonzero(np.isfinite(self.rows.outcomes))


def mismatch(first: Target, second: Target) -> str | None:
    """Why predictions of the second target cannot be held against the first, if they cannot."""
    if first.name != second.name:
        return f"it predicts '{second.label}'" if second.name else "it has no target"
    if bool(first.classes) != bool(second.classes):
        return f"it predicts {'classes' if second.classes else 'an amount'}"
    if set(map(level_key, first.classes)) != set(map(level_key, second.classes)):
        return "it has other classes"
    if first.task == "binary" and level_key(first.classes[1]) != level_key(second.classes[1]):
        return f"it predicts the chance of '{second.classes[1]}'"
    return None


def check_contenders(contenders: Mapping[str, Contender]) -> None:
    """Refuse models of different things, or on different rows."""
    if not 2 <= len(contenders) <= MAX_COMPARED_MODELS:
        raise InputError(
            f"Choose 2 to {MAX_COMPARED_MODELS} models to compare, not {len(contenders)}."
        )
    (first_name, first), *others = contenders.items()
    for name, other in others:
        opening = f"'{name}' cannot be compared with '{first_name}'"
        if reason := mismatch(first.target, other.target):
            raise InputError(f"{opening}: {reason}. Choose models of the same target.")
        if not _same_rows(first, other):
            raise InputError(f"{opening}: it has other rows. Choose models of the same data set.")


def class_order(classes: tuple[Level, ...], target: Target) -> list[int]:
    """Where each of these classes stands among a target's own."""
    keys = [level_key(level) for level in target.classes]
    return [keys.index(level_key(level)) for level in classes]


def _same_rows(first: Contender, other: Contender) -> bool:
    """Whether all outcomes agree, and on rows spread over the table, all shared columns."""
    if len(first.usable) != len(other.usable) or first.has_outcomes != other.has_outcomes:
        return False
    if first.has_outcomes:
        own, theirs = (each.rows.outcomes[each.usable] for each in (first, other))
        if first.target.classes:
            own = np.array(class_order(first.target.classes, other.target))[own.astype(int)]
        if not np.array_equal(own, theirs):
            return False
    step = len(first.usable) // _CHECKED_ROWS + 1
    left, right = (each.rows.take(each.usable[::step]).frame for each in (first, other))
    shared = left.columns.intersection(right.columns)
    left, right = (frame[shared].reset_index(drop=True) for frame in (left, right))
    return left.equals(right) or all(_same_column(left[name], right[name]) for name in shared)


def _same_column(left: pd.Series, right: pd.Series) -> bool:
    # One column read in two ways, as dates and as text, says nothing about the rows.
    return left.dtype != right.dtype or left.equals(right)
