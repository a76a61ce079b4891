"""One training run, in terms that every library shares."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from explain_core.data.schema import Feature

# Told each round's training and validation loss (None if not measured). True means stop.
Watcher = Callable[[float | None, float | None], bool]


class Examples(NamedTuple):
    """Rows to learn from: a matrix, and scaled amounts or class positions."""

    matrix: np.ndarray
    target: np.ndarray
    weights: np.ndarray | None = None

    def where(self, mask: np.ndarray | None) -> "Examples":
        """The rows in a mask, or all, but for those that weigh nothing."""
        if self.weights is not None and not self.weights.all():
            mask = self.weights > 0 if mask is None else mask & (self.weights > 0)
        if mask is None:
            return self
        weights = None if self.weights is None else self.weights[mask]
        return Examples(self.matrix[mask], self.target[mask], weights)


@dataclass(frozen=True)
class TrainingPlan:
    """One training run, in terms that every library shares."""

    features: tuple[Feature, ...]
    objective: str  # the library's own name for it
    power: float | None  # its Tweedie power, if it has a log link
    outputs: int
    depth: int
    rounds: int
    learning_rate: float
    directions: tuple[int, ...]  # -1, 0 or +1 for each feature
    groups: tuple[tuple[int, ...], ...]  # features that may interact; lists all of them, or none
    seed: int
    native: Mapping[str, Any]
    measures_training_loss: bool
    # Whether to choose splits with some chance, and to damp leaves of few rows. Greedy shallow
    # trees can go on for ever without finding a pair whose features show nothing on their own.
    randomized: bool
    start: Any = None  # the `Trainer` of an earlier run, to whose trees these are added

    @property
    def usual_share(self) -> float:
        """Of the features. After a head start most pairs are found, and each tree should gain."""
        return 0.5 if self.start is None else 0.8

    def share_of_features(self, share: float) -> float:
        """The share for a split to choose from, raised so that it has three features or all."""
        return min(1.0, max(share, 3.001 / len(self.features)))


def in_deviance(
    watch: Watcher,
    power: float | None,
    parts: tuple[Examples, Examples | None],
    constant: Callable[[np.ndarray], np.ndarray] = np.zeros_like,
) -> Watcher:
    """A watcher of the negative log-likelihood under a log link, which passes on the deviance.

    The likelihood holds a large term that no model changes, beside which every gain looks small.
    `constant` gives, for the amounts, any further such term that the library includes.
    """
    if power is None:
        return watch

    def least(rows: Examples | None) -> float:
        if rows is None:
            return 0.0
        amounts = rows.target
        logs = np.log(np.where(amounts > 0, amounts, 1))
        if power in (1, 2):
            losses = amounts * (1 - logs) if power == 1 else 1 + logs
        else:
            losses = amounts ** (2 - power) / (2 - power) / (power - 1)
        return float(np.average(losses + constant(amounts), weights=rows.weights))

    floors = [least(rows) for rows in parts]

    def convert(*losses: float | None) -> bool:
        pairs = zip(losses, floors, strict=True)
        return watch(*(None if loss is None else 2 * (loss - floor) for loss, floor in pairs))

    return convert


def shortfall(plan: TrainingPlan, rows: Examples, raw: Callable[[], np.ndarray]) -> float:
    """What to add to these rows' raw predictions, for their amounts to add up to the real total.

    Poisson's do so by themselves, but gamma and Tweedie models fall a few percent short. With a
    stated number of trees, the model is left as the library makes it.
    """
    if not plan.randomized or (plan.power or 1) == 1:
        return 0.0
    actual, predicted = np.average([rows.target, np.exp(raw())], axis=1, weights=rows.weights)
    return float(np.log(actual / predicted))
