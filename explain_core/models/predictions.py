"""Outcomes beside predictions, in the forms that the measures of accuracy read."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from explain_core.data.schema import Task
from explain_core.models.model import Model
from explain_core.models.ranking import Ranking

# A class is rare under a fifth of an even share: under 10% for one of two.
_RARE_SHARE = 0.2


@dataclass(frozen=True, eq=False)
class Predictions:
    """What really happened, beside what was predicted.

    Attributes:
        task: What is predicted.
        actual: Per row, the amount or the class's position.
        predicted: Outputs × rows: amounts, each class's chance, or of two the positive one's.
        weights: Per row, above zero.
        power: Under a log link, the Tweedie power of the deviance: 1 is Poisson, and 2 gamma.
        estimate: What is predicted of an amount, as `Target.estimate` names it.
        alpha: The level of a quantile or an expectile.
    """

    task: Task
    actual: np.ndarray
    predicted: np.ndarray
    weights: np.ndarray
    power: float | None = None
    estimate: str = "mean"
    alpha: float | None = None

    @classmethod
    def of(
        cls,
        model: Model,
        actual: np.ndarray,
        predicted: np.ndarray,
        weights: np.ndarray | None = None,
    ) -> "Predictions":
        """A model's predictions on the response scale, for the rows with an outcome and weight."""
        weights = np.ones(len(actual)) if weights is None else weights
        kept = np.isfinite(actual) & (weights > 0)
        rows = actual[kept], np.atleast_2d(predicted)[:, kept], weights[kept]
        target = model.schema.target
        power = (model.power or 1.0) if model.link.name == "exp" else None
        return cls(target.task, *rows, power, target.estimate, target.alpha)

    def __len__(self) -> int:
        return len(self.actual)

    def mean(self, values: np.ndarray) -> float:
        """The weighted mean of one value per row."""
        return float(np.average(values, weights=self.weights))

    @property
    def only_ranks(self) -> bool:
        """Whether the predictions mean nothing but their order, as a hazard or a rank does."""
        return self.estimate not in ("mean", "quantile", "expectile")

    @cached_property
    def errors(self) -> np.ndarray:
        """Actual less predicted amounts."""
        return self.actual - self.predicted[0]

    @cached_property
    def chances(self) -> np.ndarray:
        """Classes × rows, adding up to 1 even if the model judges each class on its own."""
        own = self.predicted
        return np.vstack([1 - own, own]) if len(own) == 1 else own / own.sum(axis=0)

    @cached_property
    def came(self) -> np.ndarray:
        """Classes × rows: whether the row has that class."""
        return self.actual == np.arange(len(self.chances))[:, None]

    @cached_property
    def likeliest(self) -> np.ndarray:
        """Per row, the position of the class with the highest chance."""
        return self.chances.argmax(axis=0)

    @cached_property
    def shares(self) -> np.ndarray:
        """Each class's share of the weight."""
        return self.came @ self.weights / self.weights.sum()

    @property
    def has_rare_class(self) -> bool:
        """Whether always choosing the commonest class would pass for accuracy."""
        if self.task == "regression":
            return False
        rare = self.shares < _RARE_SHARE / len(self.shares)
        return bool(rare[self.shares > 0].any() or (self.task == "binary" and rare[1]))

    @cached_property
    def rankings(self) -> dict[int, Ranking]:
        """By class position, or 0 for amounts. One whose outcomes are all alike is left out."""
        return {
            position: Ranking(score, outcome, self.weights)
            for position, (score, outcome) in self.by_output().items()
            if np.ptp(outcome)
        }

    def by_output(self) -> dict[int, tuple[np.ndarray, np.ndarray]]:
        """Each output's predictions and outcomes, by class position, or 0 for amounts."""
        if self.task == "regression":
            return {0: (self.predicted[0], self.actual)}
        outputs = enumerate(self.predicted, 1 if len(self.predicted) == 1 else 0)
        return {at: (chance, self.came[at].astype(float)) for at, chance in outputs}

    def confusion(self, weights: np.ndarray | None) -> np.ndarray:
        """Actual × likeliest class: the sum of these weights, or the count of rows."""
        classes = len(self.chances)
        pairs = self.actual.astype(int) * classes + self.likeliest
        return np.bincount(pairs, weights, classes**2).reshape(classes, classes)
