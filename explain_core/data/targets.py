"""From a column to a target: the task, the classes, and which class counts as positive."""

from typing import get_args

import numpy as np
import pandas as pd

from explain_core.data.columns import kind_of, numbers_of
from explain_core.data.guesses import words_of
from explain_core.data.levels import Level, count_levels, in_order, level_positions
from explain_core.data.schema import Target, Task
from explain_core.errors import InputError
from explain_core.limits import check_classes
from explain_core.text.words import quoted

_YES = {"yes", "y", "true", "t", "1", "positive", "pos", "ja", "oui", "si", "sí"}
_NO = {"no", "n", "false", "0", "negative", "neg", "not", "non", "none", "nein"}
_MOST_CODES = 10


def guess_task(column: pd.Series) -> Task:
    """Text and two-valued columns are classes, and so are a few evenly used codes: 0, 1, 2, 3.

    Other numbers are amounts. That includes counts and grades, whose ends are rare and whose
    order a model of classes would throw away.
    """
    if kind_of(column) != "numeric":
        return "binary" if len(count_levels(column)) <= 2 else "multiclass"
    numbers = numbers_of(column)
    values, counts = np.unique(numbers[np.isfinite(numbers)], return_counts=True)
    if len(values) <= 2:
        return "binary"
    are_codes = len(values) <= _MOST_CODES and values[0] in (-1, 0, 1)
    if not are_codes or (np.diff(values) != 1).any():
        return "regression"
    evenly_used = counts.min() >= max(5, counts.mean() / 4)
    return "multiclass" if len(values) == 3 or evenly_used else "regression"


def guess_positive(counts: dict[Level, int]) -> Level:
    """Of two classes, the event: the greater number, the "yes", or else the rarer one."""
    if not any(isinstance(level, str) for level in counts):
        return max(counts)

    def how_eventful(level: Level) -> tuple:
        words = words_of(level)
        return (words[0] in _YES) - (words[0] in _NO), -counts[level], str(level)

    return max(counts, key=how_eventful)


def resolve_target(
    column: pd.Series, task: Task | None = None, positive: Level | None = None
) -> Target:
    """The target that a column makes. The task and the positive class are guessed unless given."""
    name = str(column.name)
    if task not in (None, *get_args(Task)):
        raise InputError(f"'{task}' is not a task. Choose from {quoted(get_args(Task))}.")
    if kind_of(column) == "date":
        raise InputError(f"The target '{name}' holds dates. Choose a number or a category.")
    task = task or guess_task(column)
    if task == "regression":
        numbers = numbers_of(column)
        finite = numbers[np.isfinite(numbers)]
        _check_varies(name, np.unique([finite.min(), finite.max()]).tolist() if finite.size else [])
        return Target(name, task)

    if kind_of(column) == "numeric":
        column = column[np.isfinite(numbers_of(column))]
    counts = count_levels(column)
    _check_varies(name, list(counts))
    check_classes(len(counts), f"The target '{name}'")
    classes = in_order(list(counts), column)
    if len(classes) > 2:
        if task == "binary":
            raise InputError(
                f"The target '{name}' has {len(classes)} classes, not two. "
                "Choose the task with many classes (multiclass)."
            )
        return Target(name, task, classes)

    chosen = guess_positive(counts) if positive is None else positive
    position = level_positions(pd.Series([chosen]), classes, np.nan)[0]
    if np.isnan(position):
        raise InputError(
            f"The target '{name}' has no class '{positive}'. Its classes are {quoted(classes)}."
        )
    return Target(name, "binary", classes if position == 1 else classes[::-1])


def _check_varies(name: str, values: list) -> None:
    if not values:
        raise InputError(f"The target '{name}' is empty. Choose a column that holds the outcome.")
    if len(values) == 1:
        raise InputError(
            f"The target '{name}' has only one value, '{values[0]}', so there is nothing to "
            "learn. Choose another target, or add rows with other outcomes."
        )
