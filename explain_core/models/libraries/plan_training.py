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

    def where(self, mask: np.ndarray) -> "Examples":
        """Some of the rows."""
        weights = None if self.weights is None else self.weights[mask]
        return Examples(self.matrix[mask], self.target[mask], weights)


@dataclass(frozen=True)
class TrainingPlan:
    """One training run, in terms that every library shares."""

    features: tuple[Feature, ...]
    objective: str  # the library's own name for it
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

    def share_of_features(self, share: float) -> float:
        """The share for a split to choose from, raised so that it has three features or all."""
        return min(1.0, max(share, 3.001 / len(self.features)))
