"""Chooses the number of trees and the learning rate on training rows that are held out."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np

from explain_core.data.splitting import Split
from explain_core.models.libraries.plan_training import TrainingPlan

_HELD_OUT_SHARE = 0.15
_FEWEST_HELD_OUT, _MOST_HELD_OUT = 10, 25_000
# From this many rows, those held out are too few to be worth training all over again for.
ROWS_TO_SPARE = 10 * _MOST_HELD_OUT
# Up to this many rows, one hold-out would be mostly luck, and folds cost little.
_MOST_ROWS_FOR_FOLDS, _FOLDS = 6_000, 5
_ROUNDS_FOR_FEW_ROWS = 50
_SLOWEST_RATE = 0.05
_ENOUGH_ROUNDS = 400
_PATIENCE, _PATIENCE_SHARE = 60, 0.2
_LEAST_GAIN = 1e-4  # as a share of the loss
# From this many rows trees are dear: the first learn from a sample, and the last are left out.
VAST_ROWS = 500_000
_LAST_SHARE, _WORTH_THE_TIME = 0.25, 0.0045
_ROUNDS_BEFORE_THRIFT = 600  # until then, the loss may level off before a pair is found
_RECENT_ROUNDS, _HOLDING_SHARE = 10, 0.4


@dataclass
class Search:
    """The losses of one run, on the rows that it learns from and on those held out."""

    learning_rate: float
    patience: int | None = None
    fewest_rounds: int = 0
    is_thrifty: bool = False
    train_losses: list[float] = field(default_factory=list)
    losses: list[float] = field(default_factory=list)
    best_loss: float = math.inf
    best_round: int = 1

    @classmethod
    def pooled(cls, runs: list["Search"]) -> "Search":
        """The mean losses of runs on several folds. One that ended early keeps its last loss."""
        rounds, pooled = max(len(run.losses) for run in runs), cls(runs[0].learning_rate)

        def mean(curves: list[list[float]]) -> list[float]:
            padded = [curve + curve[-1:] * (rounds - len(curve)) for curve in curves]
            return np.mean(padded, axis=0).tolist()

        for loss in mean([run.losses for run in runs]):
            pooled.add(None, loss)
        return replace(pooled, train_losses=mean([run.train_losses for run in runs]))

    def add(self, train_loss: float | None, loss: float | None) -> None:
        """Note one more round."""
        if train_loss is not None:
            self.train_losses.append(float(train_loss))
        self.losses.append(math.inf if loss is None else float(loss))
        if self.losses[-1] + _LEAST_GAIN * abs(self.losses[-1]) < self.best_loss:
            self.best_loss, self.best_round = self.losses[-1], len(self.losses)

    def take_all_rows(self) -> None:
        """Note that the head start is over. Where it levelled off, more rows may still gain."""
        self.fewest_rounds = len(self.losses) + self._last_rounds
        self.is_thrifty = True

    @property
    def _last_rounds(self) -> int:
        return max(_PATIENCE, int(_LAST_SHARE * len(self.losses)))

    @property
    def exhausted(self) -> bool:
        """Whether the loss has stopped falling. A long run gets more patience."""
        waited = len(self.losses) - self.best_round
        patience = self.patience or max(_PATIENCE, _PATIENCE_SHARE * self.best_round)
        is_over = waited >= patience or (self.is_thrifty and self._gains_little)
        return is_over and len(self.losses) >= self.fewest_rounds

    @property
    def _gains_little(self) -> bool:
        """Whether the last quarter of the trees gained next to nothing.

        That is judged against the whole gain where the data tell little, and against the loss
        that is left where they tell nearly all.
        """
        if len(self.losses) < _ROUNDS_BEFORE_THRIFT:
            return False
        earlier = self.losses[: -self._last_rounds]
        least = min(self.losses)
        scale = min(self.losses[0] - least, abs(least))
        return min(earlier, default=math.inf) - least < _WORTH_THE_TIME * scale

    @property
    def fits_noise(self) -> bool:
        """Whether the held-out rows got little of what the last trees gained on their own rows."""
        recent = max(_RECENT_ROUNDS, int(_LAST_SHARE * len(self.losses)))
        if len(self.losses) <= recent:
            return False
        own, held = (curve[-recent - 1] - curve[-1] for curve in (self.train_losses, self.losses))
        return held <= _HOLDING_SHARE * own


def hold_outs(split: Split, seed: int, *, only_one: bool = False) -> list[np.ndarray]:
    """Masks of the training rows on which a search is judged: folds, or one hold-out.

    There is none if the rows are too few. By time it is always the latest rows, since a fold in
    the middle would be predicted from both sides.
    """
    rows = len(split.train_positions)
    held = split.hold_out(min(_HELD_OUT_SHARE, _MOST_HELD_OUT / rows), seed)
    if rows <= _MOST_ROWS_FOR_FOLDS and not (split.time or only_one):
        folds = split.folds(_FOLDS, seed)
        if len(folds) > 1 and _HELD_OUT_SHARE * rows >= _FEWEST_HELD_OUT:
            return folds
    return [held] if _FEWEST_HELD_OUT <= held.sum() < rows else []


def stop_early(
    plan: TrainingPlan,
    run: Callable[[Search, np.ndarray], Search],
    held_out: list[np.ndarray],
    initial_rate: float | None,
    patience: int | None,
) -> tuple[TrainingPlan, Search | None]:
    """The plan for the final model, which learns from all training rows, and the search for it.

    Data with much to learn needs large steps, and noisy data small ones. So the search starts
    briskly, and if that is soon over, it is repeated with steps that make it last.

    Args:
        plan: Its rounds are the most that may be chosen.
        run: Trains without the rows of a mask, and fills in a search until it is exhausted.
        held_out: What `hold_outs` gave.
        initial_rate: The rate to try first, or None to keep the plan's own.
        patience: How many rounds without a gain end a run, if not the default.
    """
    if not held_out:
        return replace(plan, rounds=min(plan.rounds, _ROUNDS_FOR_FEW_ROWS), randomized=False), None

    def search(rate: float) -> Search:
        runs: list[Search] = []
        for held in held_out:
            # Each fold runs as far as any before it found a gain, so that the mean holds there.
            fewest = max((earlier.best_round for earlier in runs), default=0)
            runs.append(run(Search(rate, patience, fewest), held))
        return Search.pooled(runs)

    best = search(initial_rate or plan.learning_rate)
    if initial_rate and best.best_round < _ENOUGH_ROUNDS / 2:
        best = search(max(_SLOWEST_RATE, initial_rate * best.best_round / _ENOUGH_ROUNDS))
    chosen = replace(plan, rounds=best.best_round, learning_rate=best.learning_rate)
    return replace(chosen, measures_training_loss=False), best
