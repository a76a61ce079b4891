"""What a simple model minimises. Targets and raw predictions are outputs × rows."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from explain_core.models.link import Link

_LEAST_MEAN = 1e-9


class Loss(ABC):
    """A negative log-likelihood, up to a constant, as a function of the raw predictions."""

    link: ClassVar[Link]
    # The most that one Newton step may move a raw prediction, beyond which it is not trusted.
    reach: ClassVar[float] = 1.5

    @abstractmethod
    def start(self, means: np.ndarray) -> np.ndarray:
        """Per output, the constant raw prediction that gives the target's mean."""

    @abstractmethod
    def values(self, target: np.ndarray, raw: np.ndarray) -> np.ndarray:
        """The loss of each row."""

    @abstractmethod
    def slopes(
        self, target: np.ndarray, raw: np.ndarray, output: int
    ) -> tuple[np.ndarray, np.ndarray]:
        """Per row, the negative gradient and the expected curvature along one output."""

    def whitened(self, changes: np.ndarray, target: np.ndarray, raw: np.ndarray) -> np.ndarray:
        """Changes of `raw` (… × outputs × rows), scaled so that half their squares are loss."""
        curvatures = [self.slopes(target, raw, output)[1] for output in range(len(raw))]
        return changes * np.sqrt(curvatures)


class SquaredError(Loss):
    """For amounts."""

    link, reach = Link(), np.inf

    def start(self, means: np.ndarray) -> np.ndarray:
        return means

    def values(self, target: np.ndarray, raw: np.ndarray) -> np.ndarray:
        return ((target - raw) ** 2).sum(axis=0) / 2

    def slopes(
        self, target: np.ndarray, raw: np.ndarray, output: int
    ) -> tuple[np.ndarray, np.ndarray]:
        return target[output] - raw[output], np.ones(raw.shape[1])


class LogLoss(Loss):
    """For two classes. The target is 0 or 1, or another model's chance."""

    link = Link("logistic")

    def start(self, means: np.ndarray) -> np.ndarray:
        return np.log(np.maximum(means, _LEAST_MEAN) / np.maximum(1 - means, _LEAST_MEAN))

    def values(self, target: np.ndarray, raw: np.ndarray) -> np.ndarray:
        return (np.log1p(np.exp(-np.abs(raw))) + np.maximum(raw, 0) - target * raw)[0]

    def slopes(
        self, target: np.ndarray, raw: np.ndarray, output: int
    ) -> tuple[np.ndarray, np.ndarray]:
        chance = self.link.apply(raw)[output]
        return target[output] - chance, chance * (1 - chance)


class CrossEntropy(LogLoss):
    """For many classes. Each row's targets add up to 1."""

    link = Link("softmax")

    def start(self, means: np.ndarray) -> np.ndarray:
        return np.log(np.maximum(means, _LEAST_MEAN))

    def values(self, target: np.ndarray, raw: np.ndarray) -> np.ndarray:
        below = raw - raw.max(axis=0)
        return np.log(np.exp(below).sum(axis=0)) - (target * below).sum(axis=0)

    def whitened(self, changes: np.ndarray, target: np.ndarray, raw: np.ndarray) -> np.ndarray:
        # What moves all classes alike changes no chance.
        chances = self.link.apply(raw)
        return (changes - (changes * chances).sum(axis=-2, keepdims=True)) * np.sqrt(chances)


@dataclass(frozen=True)
class Tweedie(Loss):
    """For counts, rates and skewed amounts. Power 1 is Poisson, and 2 is gamma."""

    power: float
    link = Link("exp")

    def allows(self, amounts: np.ndarray) -> bool:
        """Whether the distribution can have all these amounts."""
        return bool((amounts > 0 if self.power >= 2 else amounts >= 0).all())

    def start(self, means: np.ndarray) -> np.ndarray:
        return np.log(np.maximum(means, np.finfo(float).tiny))

    def values(self, target: np.ndarray, raw: np.ndarray) -> np.ndarray:
        def integral(rate: float) -> np.ndarray:
            return np.exp(rate * raw) / rate if rate else raw

        return (integral(2 - self.power) - target * integral(1 - self.power))[0]

    def slopes(
        self, target: np.ndarray, raw: np.ndarray, output: int
    ) -> tuple[np.ndarray, np.ndarray]:
        mean = np.exp(raw[output])
        if self.power == 1:
            return target[output] - mean, mean
        scale = mean ** (1 - self.power)
        return (target[output] - mean) * scale, mean * scale
