"""From a table and a target to rows that are ready for training."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from datetime import date
from difflib import get_close_matches
from functools import cached_property
from numbers import Integral

import numpy as np
import pandas as pd

from explain_core.data.columns import DATE_PARTS, Kind, part_name, with_text_names
from explain_core.data.features import FeatureFitter
from explain_core.data.guesses import ColumnGuess, sample_of
from explain_core.data.levels import Level
from explain_core.data.proposal import Proposal, propose
from explain_core.data.related import with_partners
from explain_core.data.scaling import SCALINGS, Scaling
from explain_core.data.schema import Schema, Target, Task
from explain_core.data.setup import TEST_SIZE, Setup
from explain_core.data.special import checked_codes
from explain_core.data.splitting import Split, check_seed
from explain_core.data.subgroups import Subgroup
from explain_core.data.used_rows import check_weights, kept_rows, usable_rows
from explain_core.errors import InputError
from explain_core.text.words import counted, quoted

_RARE_CLASS_ROWS = 10
_PARTNER_ROWS = 3_000


@dataclass(frozen=True, eq=False, repr=False)
class Dataset:
    """The rows that have a target, with all their columns, in original units and file order."""

    frame: pd.DataFrame
    split: Split
    schema: Schema
    setup: Setup
    notes: list[str]

    @property
    def train_positions(self) -> np.ndarray:
        """Where the training rows stand in `frame`."""
        return self.split.train_positions

    @property
    def test_positions(self) -> np.ndarray:
        """Where the test rows stand in `frame`."""
        return self.split.test_positions

    @cached_property
    def train(self) -> pd.DataFrame:
        """The rows to learn from."""
        return self.frame.take(self.train_positions)

    @cached_property
    def test(self) -> pd.DataFrame:
        """The rows held back to measure accuracy."""
        return self.frame.take(self.test_positions)

    @property
    def features(self) -> list[str]:
        """The names of the features that a model will use."""
        return self.schema.names

    def __repr__(self) -> str:
        summary = (
            f"Dataset to predict '{self.setup.target}' ({self.setup.task}) from "
            f"{quoted(self.features)}: {len(self.train_positions):,} training rows and "
            f"{len(self.test_positions):,} test rows"
        )
        return "\n- ".join([summary, *self.notes])


def prepare(
    frame: pd.DataFrame,
    target: str,
    *,
    task: Task | None = None,
    positive: Level | None = None,
    categorical: Iterable[str] = (),
    numeric: Iterable[str] = (),
    inactive: Iterable[str] = (),
    active: Iterable[str] = (),
    scale: Mapping[str, Scaling] | None = None,
    display_names: Mapping[str, str] | None = None,
    units: Mapping[str, str] | None = None,
    test_size: float | None = None,
    seed: int = 0,
    weight: str | None = None,
    exposure: str | None = None,
    time: str | None = None,
    test_from: str | float | date | None = None,
    group: str | None = None,
    protected: Iterable[str] = (),
    keep: Subgroup | None = None,
    special: Mapping[str, Iterable[float]] | None = None,
) -> Dataset:
    """Choose the features, split the rows, and fit levels and scalers on the training rows.

    What is not given is guessed, and the result's `notes` say what was left out and why.

    Args:
        frame: The table. Column names become distinct text.
        target: The column to predict. Rows without a value in it are left out.
        task: "regression", "binary" or "multiclass".
        positive: Of two classes, the one whose probability is predicted.
        categorical: Columns to use as levels.
        numeric: Columns to use as numbers.
        inactive: Columns to leave out, besides identifiers, constants, free text, repeats of
            other columns, and columns that certainly give the target away.
        active: Columns to use although they would be left out.
        scale: "standardize", "minmax", "quantile", "log1p" or "center", per feature or for the
            target.
        display_names: The names to show in charts.
        units: The units to show in charts.
        test_size: The share of rows that is held back, by default a fifth.
        seed: Decides which rows those are.
        weight: The column that says how much each row counts.
        exposure: The column that the target is a total over, such as the years insured. The model
            then predicts target ÷ exposure, and weighs each row by its exposure. A guessed one is
            withdrawn by naming it in `active` or `inactive`.
        time: The column that tells when each row happened. The latest rows are held back.
        test_from: In place of `test_size`, the date, number or period from which the rows are
            held back. Without `time`, it goes by the date that tells when each row happened.
        group: A column, such as a customer's number, whose rows stay on one side of the split.
        protected: Columns that stay out of the model and with its rows, to check fairness by.
        keep: The rows to use.
        special: Per numeric column, the values that are codes and no amounts. An empty list
            withdraws a guess.

    A date becomes features named like "opened (month)", which the arguments above can name.
    """
    frame = with_text_names(frame)
    asked = Setup(
        target=str(target),
        categorical=_names(categorical),
        numeric=_names(numeric),
        inactive=_names(inactive),
        active=_names(active),
        scale={str(name): method for name, method in (scale or {}).items()},
        display_names={str(name): str(text) for name, text in (display_names or {}).items()},
        units={str(name): str(text) for name, text in (units or {}).items()},
        weight=_name("weight", weight),
        exposure=_name("exposure", exposure),
        test_size=TEST_SIZE if test_size is None and test_from is None else test_size,
        seed=seed,
        time=_name("time", time),
        test_from=None if test_from is None else str(test_from),
        group=_name("group", group),
        protected=_names(protected),
        keep=keep,
        special={str(name): checked_codes(name, codes) for name, codes in (special or {}).items()},
    )
    _check_known([asked.target, *asked.roles], frame.columns.tolist())
    _check_roles(asked)
    proposal = propose(
        frame, asked.target, task=task, positive=positive, keep=asked.keep, exposure=asked.exposure
    )
    notes = []
    if asked.keep:
        rows, frame = len(frame), kept_rows(frame, asked.keep)
        notes.append(f"Of {counted(rows)}, the {len(frame):,} where {asked.keep.label} are used.")
    _check_choices(asked, proposal)
    setup = replace(asked, exposure=proposal.exposure_under(asked), time=_time(asked, proposal))
    guesses = proposal.guesses(setup)
    kinds = proposal.kinds(setup, guesses)
    codes = {name: own for name, own in proposal.special.items() if kinds.get(name) == "numeric"}
    setup = replace(setup, special=codes | setup.special)

    # A shallow copy, so that later edits to the caller's table do not reach the data set.
    frame = usable_rows(frame, setup, proposal.target, notes).copy(deep=False)
    split = split_of(frame, proposal.target, setup)
    check_weights(split, setup)
    fitter = FeatureFitter(split.frame, split.train_positions, kinds, setup)
    schema = Schema(
        fitter.features(),
        fitter.target(proposal.target),
        weight=setup.weight,
        exposure=setup.exposure,
        time=setup.time or proposal.time,
        split_by_time=bool(setup.time),
        group=setup.group,
        protected=setup.protected,
        calendar=fitter.calendar(setup.time or proposal.time),
    )
    column_notes = [*_column_notes(proposal, guesses, kinds), *fitter.notes]
    if not schema.features:
        problem = f"No column is left to predict '{target}' from. Add one, or switch one on."
        raise InputError(" ".join([problem, *column_notes[:3]]))
    sample = split.frame.take(sample_of(pd.Series(split.train_positions), _PARTNER_ROWS))
    return Dataset(
        split.frame,
        split,
        with_partners(schema, sample).remembering(split.frame),
        _filled_in(setup, proposal, kinds),
        [*notes, *_class_notes(split), *column_notes, *_split_notes(split, len(frame), proposal)],
    )


def _name(keyword: str, name: object) -> str | None:
    if not isinstance(name, str | Integral | None):
        raise InputError(f"Give {keyword}= the name of one column, not a {type(name).__name__}.")
    return None if name is None else str(name)


def _names(names: Iterable[str] | None) -> tuple[str, ...]:
    if isinstance(names, str | int):
        return (str(names),)
    return () if names is None else tuple(dict.fromkeys(map(str, names)))


def _check_known(names: Iterable[str], known: list[str]) -> None:
    for name in sorted(set(names).difference(known)):
        close = get_close_matches(name, known, n=1)
        remedy = f"Did you mean '{close[0]}'?" if close else f"It has {quoted(known)}."
        raise InputError(f"The table has no column named '{name}'. {remedy}")


def _check_choices(asked: Setup, proposal: Proposal) -> None:
    dates = [name for name, guess in proposal.columns.items() if guess.kind == "date"]
    parts = [part_name(name, part) for name in dates for part in DATE_PARTS]
    _check_known(
        [
            *asked.categorical,
            *asked.numeric,
            *asked.inactive,
            *asked.active,
            *asked.scale,
            *asked.special,
        ],
        [asked.target, *proposal.columns, *parts],
    )
    if both := sorted(set(asked.categorical) & set(asked.numeric)):
        raise InputError(f"{quoted(both)} cannot be both categorical and numeric. Choose one.")
    if both := sorted(set(asked.active) & set(asked.inactive)):
        raise InputError(f"{quoted(both)} cannot be both active and inactive. Choose one.")
    for name, method in asked.scale.items():
        if method not in SCALINGS:
            raise InputError(
                f"'{method}' is not a scaling for '{name}'. Choose from {quoted(SCALINGS)}."
            )


def _check_roles(asked: Setup) -> None:
    if role := asked.roles.get(asked.target):
        raise InputError(f"The target '{asked.target}' cannot be the {role} column too.")
    if asked.weight and asked.weight == asked.exposure:
        raise InputError(
            f"The exposure '{asked.exposure}' weighs the rows already. Leave the weight out."
        )
    if asked.special.get(asked.target):
        raise InputError(
            f"The target '{asked.target}' cannot have special codes. Leave those rows out instead."
        )


def _time(asked: Setup, proposal: Proposal) -> str | None:
    """The column to split by, if the split is by time."""
    if asked.test_from is None:
        return asked.time
    if asked.test_size is not None:
        raise InputError("Give either the test share or the time at which the test rows start.")
    if not (time := asked.time or proposal.time):
        raise InputError(
            f"To test from {asked.test_from} on, name the column that tells when each row happened."
        )
    return time


def split_of(frame: pd.DataFrame, target: Target, setup: Setup) -> Split:
    """The split that a set-up asks for, of rows that are all usable."""
    if setup.test_size is not None:
        return Split.draw(frame, target, setup.test_size, setup.seed, setup.time, setup.group)
    assert setup.time
    check_seed(setup.seed)
    return Split.since(frame, target, setup.time, setup.test_from, setup.group)


def _filled_in(asked: Setup, proposal: Proposal, kinds: dict[str, Kind]) -> Setup:
    def merged(guessed: Iterable[str], given: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(dict.fromkeys([*guessed, *given]))

    return replace(
        asked,
        task=proposal.target.task,
        positive=proposal.positive,
        test_size=asked.test_size and float(asked.test_size),
        seed=int(asked.seed),
        categorical=merged((n for n in kinds if kinds[n] == "categorical"), asked.categorical),
        numeric=merged((n for n in kinds if kinds[n] == "numeric"), asked.numeric),
        active=merged(kinds, asked.active),
        inactive=merged((n for n in proposal.columns if n not in kinds), asked.inactive),
    )


def _class_notes(split: Split) -> list[str]:
    classes = split.target.classes
    if not classes:
        return []
    counts = np.bincount(split.target.values(split.frame).astype(int), minlength=len(classes))
    return [
        f"The class '{level}' has only {counted(count)}, too few to learn it well."
        for level, count in zip(classes, counts, strict=True)
        if count < _RARE_CLASS_ROWS
    ]


def _column_notes(
    proposal: Proposal, guesses: dict[str, ColumnGuess], kinds: dict[str, Kind]
) -> list[str]:
    left_out = [
        f"'{name}' is {'no feature' if guess.role == 'reserved' else 'not used'}. {guess.reason}"
        for name, guess in guesses.items()
        if guess.reason and name not in kinds
    ]
    both = [
        f"'{name}' has another role, but is switched on, so the model uses it as a feature too."
        for name in kinds
        if guesses[name].role == "reserved"
    ]
    warnings = [
        f"{leak.reason} Use only what is known before the outcome."
        for leak in proposal.leaks
        if all(name in kinds for name in leak.columns)
    ]
    return left_out + both + warnings


def _split_notes(split: Split, rows: int, proposal: Proposal) -> list[str]:
    notes = []
    if split.copies:
        notes.append(f"{split.copies:,} of the rows are copies of others.")
    if split.copies or split.time or split.group:
        notes.append(f"The test rows are held back {split.description}.")
    if left_out := rows - len(split.frame):
        notes.append(f"Left out, as later rows of an earlier '{split.group}': {counted(left_out)}.")
    for suggestion in proposal.suggestions:
        if suggestion.role == "group" and not (split.group or split.copies or split.time):
            notes.append(
                f"Rows that share a '{suggestion.columns[0]}' lie on both sides of the split. To "
                "test on new ones, make it the group."
            )
    return notes
