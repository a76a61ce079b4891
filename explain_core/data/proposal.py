"""Everything that is guessed once the target is chosen. The Set up page and `prepare` share it."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from explain_core.data.columns import Kind, column_of, numbers_of, with_text_names
from explain_core.data.guesses import ColumnGuess, guess_columns, with_last_resort
from explain_core.data.leaks import Leak, find_leaks
from explain_core.data.levels import Level
from explain_core.data.related import Repeat, find_repeats
from explain_core.data.roles import (
    REASONS,
    Suggestion,
    guess_exposure,
    guess_severity,
    suggest_roles,
)
from explain_core.data.schema import Target, Task
from explain_core.data.setup import Setup
from explain_core.data.special import guess_special
from explain_core.data.subgroups import Subgroup
from explain_core.data.targets import resolve_target
from explain_core.data.times import guess_time
from explain_core.data.used_rows import exposed_rows, kept_rows
from explain_core.errors import InputError
from explain_core.limits import check_columns


@dataclass(frozen=True)
class Proposal:
    """What the rows suggest, before the user's choices about columns.

    Attributes:
        target: With its task and classes.
        columns: A guess for each other column, on its own.
        rows: How many rows are kept, and `rows_without_target` how many of those lack an outcome.
        shares: Each class's share of those rows, commonest first.
        exposure: The column that the target seems to be a count over.
        time: The date that seems to tell when each row happened.
        special: The special codes of each numeric column that has any.
    """

    target: Target
    columns: dict[str, ColumnGuess]
    leaks: tuple[Leak, ...]
    rows: int
    rows_without_target: int
    shares: tuple[tuple[Level, float], ...]
    repeats: tuple[Repeat, ...]
    special: dict[str, tuple[float, ...]]
    exposure: str | None
    time: str | None
    suggestions: tuple[Suggestion, ...]

    @property
    def positive(self) -> Level | None:
        """The positive class, if there are two."""
        return self.target.classes[1] if self.target.task == "binary" else None

    def exposure_under(self, setup: Setup) -> str | None:
        """The stated exposure, or the guessed one unless the set-up says otherwise."""
        is_scaled = setup.scale.get(setup.target, "none") != "none"
        if setup.exposure or is_scaled or self.exposure in setup.decided:
            return setup.exposure
        return self.exposure

    def guesses(self, setup: Setup) -> dict[str, ColumnGuess]:
        """The guesses, with those columns off that have a role or repeat one that is used."""
        guesses, roles = dict(self.columns), setup.roles
        for name, role in roles.items():
            # A date's weekday and month still describe a row, whichever rows are tested on.
            if name in guesses and (role, guesses[name].kind) != ("time", "date"):
                guesses[name] = replace(guesses[name], role="reserved", reason=REASONS[role])
        on, stated = set(self.kinds(setup, guesses)), setup.decided
        # A twin would bring a protected column back in. A group's twin is a fact about the group.
        reserved = {name for name, role in roles.items() if role != "group"}
        for repeat in self.repeats:
            if repeat.twin and repeat.name in reserved:
                repeat = Repeat(repeat.of, repeat.name, twin=True)
            is_said = repeat.of in on or (repeat.twin and repeat.of in reserved)
            if is_said and guesses[repeat.name].active:
                reason = repeat.reason
                guesses[repeat.name] = replace(guesses[repeat.name], role="repeat", reason=reason)
                on -= {repeat.name} - stated
        return guesses

    @staticmethod
    def kinds(setup: Setup, guesses: dict[str, ColumnGuess]) -> dict[str, Kind]:
        """The type of each column that is used."""
        given: dict[str, Kind] = dict.fromkeys(setup.categorical, "categorical")
        given.update(dict.fromkeys(setup.numeric, "numeric"))
        on, off, kinds = set(setup.active), set(setup.inactive), {}
        for name, guess in guesses.items():
            # Whoever gives a column a type does not take it for an identifier or a mere repeat.
            is_typed = name in given and guess.role in ("identifier", "free text", "repeat")
            is_scaled = name in setup.scale and guess.role == "repeat"
            if name not in off and (guess.active or name in on or is_typed or is_scaled):
                kinds[name] = given.get(name, guess.kind)
        return kinds


def propose(
    frame: pd.DataFrame,
    target: str,
    *,
    task: Task | None = None,
    positive: Level | None = None,
    keep: Subgroup | None = None,
    exposure: str | None = None,
) -> Proposal:
    """What `prepare` will do with these arguments unless it is told otherwise."""
    table = with_text_names(frame)
    check_columns(table.shape[1])
    frame = kept_rows(table, keep)
    column = column_of(frame, str(target))
    if exposure:
        frame = exposed_rows(frame, str(target), exposure)
        column, task = frame[column.name], _task_of_rate(task, exposure)
    columns = with_last_resort(guess_columns(frame.drop(columns=column.name)))
    may_be_rate = not exposure and task in (None, "regression") and positive is None
    guessed, of_claims = guess_severity(table, frame, str(target), columns)
    if not may_be_rate:
        guessed = None
    elif not of_claims:
        guessed = guess_exposure(frame, str(target), columns)
    resolved = resolve_target(column, "regression" if guessed else task, positive)
    leaks, found = of_claims, {leak.columns[0] for leak in of_claims}
    others = [name for name, guess in columns.items() if guess.active and name not in found]
    leaks += find_leaks(frame, resolved, others)
    for leak in leaks:
        for name in leak.columns if leak.certain else ():
            columns[name] = replace(columns[name], role="leak", reason=leak.reason)
    kinds = {name: guess.kind for name, guess in columns.items() if guess.active}
    numbers = [name for name, guess in columns.items() if guess.kind == "numeric"]
    special = {name: guess_special(numbers_of(frame[name], True)) for name in numbers}
    outcomes = resolved.values(frame)
    shares = pd.Series(outcomes if resolved.classes else []).value_counts(normalize=True)
    return Proposal(
        resolved,
        columns,
        tuple(leaks),
        rows=len(frame),
        rows_without_target=int((~np.isfinite(outcomes)).sum()),
        shares=tuple((resolved.classes[int(at)], share) for at, share in shares.items()),
        repeats=tuple(find_repeats(frame, {n: k for n, k in kinds.items() if k != "date"})),
        special={name: codes for name, codes in special.items() if codes},
        exposure=guessed,
        time=guess_time(frame, [name for name, kind in kinds.items() if kind == "date"]),
        suggestions=tuple(suggest_roles(frame, columns)),
    )


def _task_of_rate(task: Task | None, exposure: str) -> Task:
    if task in ("binary", "multiclass"):
        raise InputError(
            f"With the exposure '{exposure}' the model predicts a rate, which is an amount. "
            "Predict an amount, or make that column a weight."
        )
    return task or "regression"
