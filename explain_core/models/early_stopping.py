"""Chooses the number of trees and the learning rate on a slice of the training rows."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np

from explain_core.data.splitting import Split
from explain_core.models.libraries.adapter import TrainingPlan

_HELD_OUT_SHARE = 0.15
_FEWEST_HELD_OUT, _MOST_HELD_OUT = 10, 25_000
# From this many rows, those held out are too few to be worth training all over again for.
ROWS_TO_SPARE = 10 * _MOST_HELD_OUT
_ROUNDS_FOR_FEW_ROWS = 50
_SLOWEST_RATE = 0.05
_ENOUGH_ROUNDS = 400
_PATIENCE, _PATIENCE_SHARE = 60, 0.2
_LEAST_GAIN = 1e-4  # as a share of the loss


@dataclass
class Search:
    """The losses of one run, on the rows that it learns from and on those held out."""

    learning_rate: float
    patience: int | None = None
    train_losses: list[float] = field(default_factory=list)
    losses: list[float] = field(default_factory=list)
    best_loss: float = math.inf
    best_round: int = 1

    def add(self, train_loss: float | None, loss: float | None) -> None:
        """Note one more round."""
        if train_loss is not None:
            self.train_losses.append(float(train_loss))
        self.losses.append(math.inf if loss is None else float(loss))
        if self.losses[-1] + _LEAST_GAIN * abs(self.losses[-1]) < self.best_loss:
            self.best_loss, self.best_round = self.losses[-1], len(self.losses)

    @property
    def exhausted(self) -> bool:
        """Whether the loss has stopped falling. A long run gets more patience."""
        waited = len(self.losses) - self.best_round
        return waited >= (self.patience or max(_PATIENCE, _PATIENCE_SHARE * self.best_round))


def held_out_rows(split: Split, seed: int) -> np.ndarray:
    """The training rows on which the search is judged."""
    return split.hold_out(min(_HELD_OUT_SHARE, _MOST_HELD_OUT / len(split.train_positions)), seed)


def stop_early(
    plan: TrainingPlan,
    search: Callable[[TrainingPlan], Search],
    held_out: int,
    initial_rate: float | None,
) -> TrainingPlan:
    """The plan for the final model, which learns from all training rows.

    Data with much to learn needs large steps, and noisy data small ones. So the search starts
    briskly, and if that is soon over, it is repeated with steps that make it last. Without
    a `initial_rate`, the plan's own rate is kept.
    """
    if held_out < _FEWEST_HELD_OUT:
        return replace(plan, rounds=min(plan.rounds, _ROUNDS_FOR_FEW_ROWS), randomized=False)
    best = search(replace(plan, learning_rate=initial_rate) if initial_rate else plan)
    if initial_rate and best.best_round < _ENOUGH_ROUNDS / 2:
        rate = max(_SLOWEST_RATE, initial_rate * best.best_round / _ENOUGH_ROUNDS)
        best = search(replace(plan, learning_rate=rate))
    return replace(
        plan, rounds=best.best_round, learning_rate=best.learning_rate, measures_training_loss=False
    )
