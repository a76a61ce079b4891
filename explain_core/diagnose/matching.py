"""The proof that some models predict the same thing, on the same rows."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from explain_core.data.levels import Level, level_key
from explain_core.data.schema import Target
from explain_core.errors import InputError
from explain_core.explain.study import Study
from explain_core.limits import check_compared

_CHECKED_ROWS = 200


def usable_rows(study: Study) -> np.ndarray:
    """The positions of the rows with an outcome, as training leaves the others out."""
    if not study.has_outcomes:
        return np.arange(len(study.rows))
    return np.flatnonzero(np.isfinite(study.rows.outcomes))


def mismatch(first: Target, second: Target) -> str | None:
    """Why predictions of the second target cannot be held against the first, if they cannot."""
    if first.name != second.name:
        return f"it predicts '{second.label}'" if second.name else "it has no target"
    if (first.estimate, first.alpha) != (second.estimate, second.alpha):
        return f"it predicts the {second.predicted_label}"
    if bool(first.classes) != bool(second.classes):
        return f"it predicts {'classes' if second.classes else 'an amount'}"
    if set(map(level_key, first.classes)) != set(map(level_key, second.classes)):
        return "it has other classes"
    if first.task == "binary" and level_key(first.classes[1]) != level_key(second.classes[1]):
        return f"it predicts the chance of '{second.classes[1]}'"
    return None


def check_comparable(studies: Mapping[str, Study]) -> None:
    """Refuse models of different things, or on different rows."""
    check_compared(len(studies))
    (first_name, first), *others = studies.items()
    for name, other in others:
        opening = f"'{name}' cannot be compared with '{first_name}'"
        if reason := mismatch(first.model.schema.target, other.model.schema.target):
            raise InputError(f"{opening}: {reason}. Choose models of the same target.")
        if (exposure := other.model.schema.exposure) != first.model.schema.exposure:
            kind = f"a rate per unit of '{exposure}'" if exposure else "a total, not a rate"
            raise InputError(f"{opening}: it predicts {kind}. Choose models of the same exposure.")
        if not _same_rows(first, other):
            raise InputError(f"{opening}: it has other rows. Choose models of the same data set.")


def class_order(classes: tuple[Level, ...], target: Target) -> list[int]:
    """Where each of these classes stands among a target's own."""
    keys = [level_key(level) for level in target.classes]
    return [keys.index(level_key(level)) for level in classes]


def _same_rows(first: Study, other: Study) -> bool:
    """Whether all outcomes agree, and on rows spread over the table, all shared columns."""
    usable = {each: usable_rows(each) for each in (first, other)}
    if len(usable[first]) != len(usable[other]) or first.has_outcomes != other.has_outcomes:
        return False
    if first.has_outcomes:
        own, theirs = (each.rows.outcomes[usable[each]] for each in (first, other))
        if first.model.schema.target.classes:
            own = np.array(
                class_order(first.model.schema.target.classes, other.model.schema.target)
            )[own.astype(int)]
        if not np.array_equal(own, theirs):
            return False
    step = len(usable[first]) // _CHECKED_ROWS + 1
    left, right = (each.rows.take(usable[each][::step]).frame for each in (first, other))
    shared = left.columns.intersection(right.columns)
    left, right = (frame[shared].reset_index(drop=True) for frame in (left, right))
    return left.equals(right) or all(_same_column(left[name], right[name]) for name in shared)


def _same_column(left: pd.Series, right: pd.Series) -> bool:
    # One column read in two ways, as dates and as text, says nothing about the rows.
    return left.dtype != right.dtype or left.equals(right)
