"""Follows a training run: reports how far it is, with its loss curve."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass, field

from explain_core.models.early_stopping import Search

_SECONDS_BETWEEN_REPORTS = 0.1
_SEARCH_SHARE = 0.55


@dataclass(frozen=True)
class TrainingProgress:
    """How far training is, from 0 to 1, and the loss after each round.

    Early stopping gives both curves, which stay as they are while the final model is trained.
    With a fixed number of trees there is no validation loss.
    """

    share: float
    message: str
    loss_name: str
    train_losses: list[float] = field(default_factory=list)
    validation_losses: list[float] = field(default_factory=list)


class Monitor:
    """Its `searching` and `fitting` watch the two stages of training, and say when to stop."""

    def __init__(self, report: Callable[[TrainingProgress], object] | None) -> None:
        self._report, self._loss_name, self._share = report, "", 0.0
        self._train_losses: list[float] = []
        self._validation_losses: list[float] = []
        self._searched = self._fitted = 0
        self._reported_at = -math.inf
        self._interruption: BaseException | None = None

    @property
    def is_watched(self) -> bool:
        """Whether anyone is told."""
        return self._report is not None

    def begin(self, loss_name: str) -> None:
        """Note that training starts, or starts again under another loss."""
        self._loss_name, self._searched, self._fitted = loss_name, 0, 0

    def show(self, search: Search) -> None:
        """Report this search's curves from now on."""
        self._train_losses, self._validation_losses = search.train_losses, search.losses

    def searching(self, search: Search, train_loss: float | None, loss: float | None) -> bool:
        """Note a round of a search for the number of trees."""
        search.add(train_loss, loss)
        self.show(search)
        self._searched += 1
        # Nobody knows when the search will end, so its share only approaches its part.
        share = _SEARCH_SHARE * self._searched / (self._searched + 300)
        self._tell(share, f"Finding how many trees help: {len(search.losses):,} so far")
        return self._interruption is not None or search.exhausted

    def fitting(self, rounds: int, train_loss: float | None, _loss: float | None) -> bool:
        """Note a round of the final model."""
        if train_loss is not None and not self._searched:
            self._train_losses.append(float(train_loss))
        self._fitted += 1
        start = _SEARCH_SHARE if self._searched else 0
        share = start + (1 - start) * self._fitted / rounds
        self._tell(share, f"Training tree {self._fitted:,} of {rounds:,}", self._fitted == rounds)
        return self._interruption is not None

    def finish(self) -> None:
        """Note that the search's own model is kept."""
        self._tell(1, f"Trained {len(self._validation_losses):,} trees", surely=True)
        self.raise_if_interrupted()

    def raise_if_interrupted(self) -> None:
        """Raise what the user's callback raised, which a library would have disguised."""
        if self._interruption is not None:
            raise self._interruption

    def _tell(self, share: float, message: str, surely: bool = False) -> None:
        due = surely or time.monotonic() - self._reported_at >= _SECONDS_BETWEEN_REPORTS
        if self._report is None or not due:
            return
        curves = list(self._train_losses), list(self._validation_losses)
        self._share = max(self._share, share)
        try:
            self._report(TrainingProgress(self._share, message, self._loss_name, *curves))
        except BaseException as interruption:
            self._interruption = interruption
        self._reported_at = time.monotonic()
