"""The split into training and test rows, which also supplies every inner hold-out and fold."""

import math
from dataclasses import dataclass
from functools import cached_property
from numbers import Integral, Real

import numpy as np
import pandas as pd

from explain_core.data.schema import Target
from explain_core.errors import InputError


@dataclass(frozen=True, eq=False)
class Split:
    """Which rows are for testing. Each inner draw gives a mask over the training rows."""

    is_test: np.ndarray
    strata: np.ndarray  # per row, its class, which each draw keeps in proportion; 0 for amounts

    @classmethod
    def of(cls, is_test: np.ndarray, frame: pd.DataFrame, target: Target) -> "Split":
        """The split of a frame whose test rows are known."""
        has_classes = target.classes and target.name in frame
        return cls(is_test, target.values(frame) if has_classes else np.zeros(len(frame)))

    @cached_property
    def train_positions(self) -> np.ndarray:
        """Where the training rows stand, in file order."""
        return np.flatnonzero(~self.is_test)

    @cached_property
    def test_positions(self) -> np.ndarray:
        """Where the test rows stand, in file order."""
        return np.flatnonzero(self.is_test)

    @property
    def description(self) -> str:
        """How the test rows were chosen, to follow "held back"."""
        return "at random"

    def hold_out(self, share: float, seed: int) -> np.ndarray:
        """A share of each class's training rows, rounded down so that a rare class stays whole."""
        held = np.zeros(len(self.train_positions), bool)
        for rows in self._shuffled(seed):
            held[rows[: int(len(rows) * share)]] = True
        return held

    def folds(self, count: int, seed: int = 0) -> list[np.ndarray]:
        """For each of `count` folds, the training rows that it holds out."""
        order = np.concatenate(self._shuffled(seed))
        fold = np.empty(len(order), int)
        fold[order] = np.arange(len(order)) % count
        return [fold == number for number in range(count)]

    def halves(self, count: int, seed: int = 0) -> list[np.ndarray]:
        """`count` random halves of the training rows."""
        return [self.hold_out(0.5, seed + number) for number in range(count)]

    def _shuffled(self, seed: int) -> list[np.ndarray]:
        random, strata = np.random.default_rng(seed), self.strata[self.train_positions]
        return [random.permutation(np.flatnonzero(strata == one)) for one in np.unique(strata)]


def random_test_rows(
    outcomes: np.ndarray, target: Target, test_size: float, seed: int
) -> np.ndarray:
    """Whether each row is a test row.

    This is scikit-learn's `train_test_split`, stratified for classes. Where that cannot be done
    (a class with one row, or fewer test rows than classes) every class still reaches training.
    """
    from sklearn.model_selection import train_test_split

    rows = len(outcomes)
    _check(rows, test_size, seed)
    candidates, classes = np.arange(rows), None
    if target.task != "regression":
        # The draw depends on the order of the labels, and must not on which one is positive.
        ranks = pd.factorize(pd.Series(target.classes, dtype=object), sort=True)[0]
        classes = ranks[outcomes.astype(int)]
        candidates = np.flatnonzero(np.bincount(classes)[classes] > 1)

    test_rows = math.ceil(test_size * len(candidates))
    smaller_part = min(test_rows, len(candidates) - test_rows)
    is_test = np.zeros(rows, dtype=bool)
    if smaller_part > 0:
        strata = None if classes is None else classes[candidates]
        if strata is not None and smaller_part < len(pd.unique(strata)):
            strata = None
        parts = train_test_split(
            candidates, test_size=test_rows, random_state=seed, stratify=strata
        )
        is_test[parts[1]] = True
    if classes is not None:
        for unlearned in np.flatnonzero(np.bincount(classes, ~is_test) == 0):
            is_test[np.argmax(classes == unlearned)] = False
    if not is_test.any():
        raise InputError(
            f"The classes of '{target.name}' have too few rows to keep any for testing. "
            "Choose a target whose values repeat."
        )
    return is_test


def _check(rows: int, test_size: float, seed: int) -> None:
    if not isinstance(test_size, Real) or not 0 < test_size < 1:
        raise InputError(f"The test share must lie between 0 and 1, such as 0.2, not {test_size}.")
    if not isinstance(seed, Integral) or not 0 <= seed < 2**32:
        raise InputError(f"The seed must be a whole number from 0 to {2**32 - 1:,}, not {seed}.")
    if rows - math.ceil(test_size * rows) < 2:
        raise InputError(
            f"With {rows:,} rows and a test share of {test_size:g}, too few are left to train on. "
            "Add rows, or lower the test share."
        )
