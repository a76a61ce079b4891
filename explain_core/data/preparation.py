"""From a table and a target to rows that are ready for training."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from difflib import get_close_matches
from functools import cached_property

import numpy as np
import pandas as pd

from explain_core.data.columns import DATE_PARTS, Kind, part_name, with_text_names
from explain_core.data.features import FeatureFitter
from explain_core.data.levels import Level
from explain_core.data.proposal import Proposal, propose
from explain_core.data.scaling import SCALINGS, Scaling
from explain_core.data.schema import Schema, Task
from explain_core.data.setup import Setup
from explain_core.data.splitting import Split, random_test_rows
from explain_core.errors import InputError
from explain_core.text.words import counted, quoted

_RARE_CLASS_ROWS = 10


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
    test_size: float = 0.2,
    seed: int = 0,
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
        inactive: Columns to leave out, besides identifiers, constants, free text, and columns
            that certainly give the target away.
        active: Columns to use although they would be left out.
        scale: "standardize", "minmax", "quantile" or "log1p", per feature or for the target.
        display_names: The names to show in charts.
        units: The units to show in charts.
        test_size: The share of rows that is held back.
        seed: Decides which rows those are.

    A date becomes features named like "opened (month)", which the arguments above can name.
    """
    frame = with_text_names(frame)
    _check_known([str(target)], frame.columns.tolist())
    proposal = propose(frame, target, task=task, positive=positive)
    asked = Setup(
        target=proposal.target.name,
        task=proposal.target.task,
        positive=proposal.positive,
        categorical=_names(categorical),
        numeric=_names(numeric),
        inactive=_names(inactive),
        active=_names(active),
        scale={str(name): method for name, method in (scale or {}).items()},
        display_names={str(name): str(text) for name, text in (display_names or {}).items()},
        units={str(name): str(text) for name, text in (units or {}).items()},
    )
    _check_choices(asked, proposal)
    kinds = _kinds_in_use(asked, proposal)

    outcomes = proposal.target.values(frame)
    if proposal.rows_without_target:
        usable = np.isfinite(outcomes)
        frame, outcomes = frame[usable], outcomes[usable]
    is_test = random_test_rows(outcomes, proposal.target, test_size, seed)
    split = Split.of(is_test, frame, proposal.target)

    fitter = FeatureFitter(frame, split.train_positions, kinds, asked)
    schema = Schema(fitter.features(), fitter.target(proposal.target))
    column_notes = [*_column_notes(proposal, kinds), *fitter.notes]
    if not schema.features:
        problem = f"No column is left to predict '{target}' from. Add one, or switch one on."
        raise InputError(" ".join([problem, *column_notes[:3]]))
    notes = [*_target_notes(proposal, outcomes), *column_notes]
    setup = replace(_filled_in(asked, proposal, kinds), test_size=float(test_size), seed=int(seed))
    # A shallow copy, so that later edits to the caller's table do not reach the data set.
    return Dataset(frame.copy(deep=False), split, schema, setup, notes)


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
        [*asked.categorical, *asked.numeric, *asked.inactive, *asked.active, *asked.scale],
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


def _kinds_in_use(asked: Setup, proposal: Proposal) -> dict[str, Kind]:
    given: dict[str, Kind] = dict.fromkeys(asked.categorical, "categorical")
    given.update(dict.fromkeys(asked.numeric, "numeric"))
    on, off = set(asked.active), set(asked.inactive)
    kinds = {}
    for name, guess in proposal.columns.items():
        # Whoever gives a column a type does not take it for an identifier or for free text.
        wanted = name in on or (name in given and guess.role in ("identifier", "free text"))
        if name not in off and (guess.active or wanted):
            kinds[name] = given.get(name, guess.kind)
    return kinds


def _filled_in(asked: Setup, proposal: Proposal, kinds: dict[str, Kind]) -> Setup:
    def merged(guessed: Iterable[str], given: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(dict.fromkeys([*guessed, *given]))

    return replace(
        asked,
        categorical=merged((n for n in kinds if kinds[n] == "categorical"), asked.categorical),
        numeric=merged((n for n in kinds if kinds[n] == "numeric"), asked.numeric),
        active=merged(kinds, asked.active),
        inactive=merged((n for n in proposal.columns if n not in kinds), asked.inactive),
    )


def _target_notes(proposal: Proposal, outcomes: np.ndarray) -> list[str]:
    target, left_out = proposal.target, proposal.rows_without_target
    notes = []
    if left_out:
        rows = "1 row is" if left_out == 1 else f"{left_out:,} rows are"
        notes.append(f"{rows} left out, where the target '{target.name}' is missing or infinite.")
    if target.classes:
        for level, count in zip(target.classes, np.bincount(outcomes.astype(int)), strict=True):
            if count < _RARE_CLASS_ROWS:
                rows = counted(count)
                notes.append(f"The class '{level}' has only {rows}, too few to learn it well.")
    return notes


def _column_notes(proposal: Proposal, kinds: dict[str, Kind]) -> list[str]:
    left_out = [
        f"'{name}' is not used. {guess.reason}"
        for name, guess in proposal.columns.items()
        if guess.reason and name not in kinds
    ]
    warnings = [
        f"{leak.reason} Use only what is known before the outcome."
        for leak in proposal.leaks
        if all(name in kinds for name in leak.columns)
    ]
    return left_out + warnings
