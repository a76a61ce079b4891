"""The split into training and test rows, which also supplies every inner hold-out and fold."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from numbers import Integral, Real

import numpy as np
import pandas as pd

from explain_core.data.columns import distinct_values
from explain_core.data.copies import copy_groups
from explain_core.data.schema import Schema, Target
from explain_core.data.times import Times, latest, time_text
from explain_core.errors import InputError


@dataclass(frozen=True, eq=False)
class Split:
    """Which rows of `frame` are for testing: the latest by `time`, or else random ones.

    Rows with the same value of `group` stay together, or without one the copies of a row. Each
    inner draw follows the same rules, and gives a mask over the training rows.
    """

    is_test: np.ndarray
    frame: pd.DataFrame
    target: Target
    time: str | None = None
    group: str | None = None

    @classmethod
    def of(cls, is_test: np.ndarray, frame: pd.DataFrame, schema: Schema) -> "Split":
        """The split of a frame whose test rows are known."""
        time = schema.time if schema.split_by_time else None
        rules = (name if name in frame else None for name in (time, schema.group))
        return cls(is_test, frame, schema.target, *rules)

    @classmethod
    def draw(
        cls,
        frame: pd.DataFrame,
        target: Target,
        share: float,
        seed: int,
        time: str | None = None,
        group: str | None = None,
    ) -> "Split":
        """Hold back about this share of the rows, all of which have an outcome and any time.

        With both a time and a group, the later rows of groups that began earlier can be on
        neither side. The result's `frame` lacks them.
        """
        _check(len(frame), share, seed)
        whole = cls(np.zeros(len(frame), bool), frame, target, time, group)
        if time:
            return whole._with_latest(time, latest(whole._times.order, share))
        is_test = whole._random(share, seed)
        if target.classes:  # every class reaches training
            classes = whole._strata.astype(int)
            for unlearned in np.flatnonzero(np.bincount(classes, ~is_test) == 0):
                is_test[whole._groups == whole._groups[np.argmax(classes == unlearned)]] = False
        if group and (is_test.all() or not is_test.any()):
            raise InputError(
                f"'{group}' has too few different values to keep some of them for testing. "
                "Choose a column such as a customer's number."
            )
        if not is_test.any():
            raise InputError(
                f"The classes of '{target.name}' have too few rows to keep any for testing. "
                "Choose a target whose values repeat."
            )
        split = replace(whole, is_test=is_test)
        vars(split)["_groups"] = whole._groups  # finding the copies is a pass over every column
        return split

    @classmethod
    def since(
        cls, frame: pd.DataFrame, target: Target, time: str, start: object, group: str | None = None
    ) -> "Split":
        """Hold back the rows from a date, a number or a period on. See `draw` for groups."""
        whole = cls(np.zeros(len(frame), bool), frame, target, time, group)
        return whole._with_latest(time, whole._times.since(start))

    @cached_property
    def train_positions(self) -> np.ndarray:
        """Where the training rows stand, in file order."""
        return np.flatnonzero(~self.is_test)

    @cached_property
    def test_positions(self) -> np.ndarray:
        """Where the test rows stand, in file order."""
        return np.flatnonzero(self.is_test)

    @property
    def start(self) -> str | float | None:
        """Under a split by time, the time of the first test row: a number, or else text."""
        if not self.time or not self.is_test.any():
            return None
        return self._times.at(self.test_positions[np.argmin(self._times.order[self.is_test])])

    @property
    def copies(self) -> int:
        """How many rows stay with an earlier row because they are its copies."""
        return 0 if self.group or self.time else self._grouped_rows

    @property
    def description(self) -> str:
        """How the test rows were chosen, to follow "held back"."""
        if (start := self.start) is not None:
            unseen = f", each with a new '{self.group}'" if self.group else ""
            return f"as the latest by '{self.time}', from {time_text(start)} on{unseen}"
        if self.group:
            return f"at random, with all the rows of a '{self.group}' on one side"
        return "at random, with the copies of a row on one side" if self.copies else "at random"

    def hold_out(self, share: float, seed: int) -> np.ndarray:
        """About this share of the training rows: the latest, or some of each class.

        A class's part is rounded down, so that a rare class stays whole.
        """
        if self._training_times is not None:
            return latest(self._training_times, share)
        return self._random_groups(share, seed)

    def folds(self, count: int, seed: int = 0) -> list[np.ndarray]:
        """For each fold, the training rows that it holds out. By time, each is one period.

        There are fewer than `count` folds if there are too few groups or periods.
        """
        if (times := self._training_times) is not None:
            fold = np.searchsorted(np.sort(times), times) * count // len(times)
        else:
            order = np.concatenate(self._shuffled(seed))
            turns = np.empty(len(self.frame), int)
            turns[order] = np.arange(len(order)) % count
            fold = turns[self._groups[self.train_positions]]
        return [fold == number for number in np.unique(fold)]

    def halves(self, count: int, seed: int = 0) -> list[np.ndarray]:
        """`count` random halves of the training rows."""
        return [self._random_groups(0.5, seed + number) for number in range(count)]

    @cached_property
    def _strata(self) -> np.ndarray:
        """Per row, its class, which each draw keeps in proportion; 0 for amounts."""
        has_classes = self.target.classes and self.target.name in self.frame
        return self.target.values(self.frame) if has_classes else np.zeros(len(self.frame))

    @cached_property
    def _groups(self) -> np.ndarray:
        """Per row, the position of the first row that it must stay with."""
        own = np.arange(len(self.frame))
        if not self.group:
            copies = copy_groups(self.frame)
            return own if copies is None else copies
        codes = distinct_values(self.frame[self.group])[0]
        _, first, place = np.unique(codes, return_index=True, return_inverse=True)
        return np.where(codes < 0, own, first[place])

    @cached_property
    def _grouped_rows(self) -> int:
        return int(np.count_nonzero(self._groups != np.arange(len(self.frame))))

    @cached_property
    def _times(self) -> Times:
        return Times.of(self.frame[self.time])

    @cached_property
    def _training_times(self) -> np.ndarray | None:
        """When each training row's group began, if the split is by time and those times differ."""
        if not self.time:
            return None
        times = pd.Series(self._times.order)
        began = times.groupby(self._groups).transform("min") if self.group else times
        order = began.to_numpy()[self.train_positions]
        return order if np.ptp(order) > 0 else None

    def _shuffled(self, seed: int) -> list[np.ndarray]:
        """The training rows' groups in random order, by class. A group goes by its rarest class."""
        rows, random = self.train_positions, np.random.default_rng(seed)
        _, strata, sizes = np.unique(self._strata[rows], return_inverse=True, return_counts=True)
        rarest_first = np.argsort(sizes[strata], kind="stable")
        groups, first = np.unique(self._groups[rows][rarest_first], return_index=True)
        strata = strata[rarest_first][first]
        return [random.permutation(groups[strata == one]) for one in np.unique(strata)]

    def _random_groups(self, share: float, seed: int) -> np.ndarray:
        groups = self._groups[self.train_positions]
        sizes, held = np.bincount(groups), np.zeros(len(self.frame), bool)
        for order in self._shuffled(seed):
            reached = np.cumsum(sizes[order])
            # A group is taken if its middle row would be.
            held[order[reached - (sizes[order] - 1) / 2 <= share * reached[-1]]] = True
        return held[groups]

    def _random(self, share: float, seed: int) -> np.ndarray:
        if not self._grouped_rows:
            return _random_rows(self._strata, self.target, share, seed)
        is_test = self._random_groups(share, seed)
        if not is_test.any():  # each group is larger than the share
            is_test = self._groups == self._shuffled(seed)[0][0]
        return is_test

    def _with_latest(self, time: str, is_test: np.ndarray) -> "Split":
        frame = self.frame
        if not is_test.any():
            raise InputError(
                f"'{time}' is the same in every row, so no rows are later than others. "
                "Choose another column, or test on random rows."
            )
        if self.target.classes and np.ptp(self._strata[~is_test]) == 0:
            raise InputError(
                f"The earlier rows by '{time}' all have the same '{self.target.name}', so there is "
                "nothing to learn from them. Test on fewer rows, or on random ones."
            )
        if self.group:
            kept = ~is_test | ~np.isin(self._groups, self._groups[~is_test])
            is_test, frame = is_test[kept], frame[kept]
            if not is_test.any():
                raise InputError(
                    f"Every '{self.group}' among the latest rows has earlier rows too. Split by "
                    f"'{time}' or by '{self.group}', but not by both."
                )
        return replace(self, is_test=is_test, frame=frame)


def _random_rows(outcomes: np.ndarray, target: Target, test_size: float, seed: int) -> np.ndarray:
    """scikit-learn's `train_test_split`, stratified where the classes have rows enough."""
    from sklearn.model_selection import train_test_split

    rows = len(outcomes)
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
    return is_test


def check_seed(seed: int) -> None:
    """Refuse what numpy and the libraries would."""
    if not isinstance(seed, Integral) or not 0 <= seed < 2**32:
        raise InputError(f"The seed must be a whole number from 0 to {2**32 - 1:,}, not {seed}.")


def _check(rows: int, test_size: float, seed: int) -> None:
    if not isinstance(test_size, Real) or not 0 < test_size < 1:
        raise InputError(f"The test share must lie between 0 and 1, such as 0.2, not {test_size}.")
    check_seed(seed)
    if rows - math.ceil(test_size * rows) < 2:
        raise InputError(
            f"With {rows:,} rows and a test share of {test_size:g}, too few are left to train on. "
            "Add rows, or lower the test share."
        )
