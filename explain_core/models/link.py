"""From the raw scale, where trees add up, to a probability or an amount."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

LinkName = Literal[
    "identity",
    "logistic",
    "softmax",
    "exp",
    "softplus",
    "signed_square",
    "chain",
    "linear",
    "interpolated",
    "power",
    "square",
    "yeo_johnson",
    "normal",
    "logit",
]
LEAST_CHANCE = float(np.finfo(float).eps)


@dataclass(frozen=True)
class Link:
    """An inverse link function. It never decreases.

    A calibrator or a target transform around a model with one output makes a "chain", whose
    `steps` are applied from left to right. These occur only as its steps:

    - "linear": `factor * x + shift`
    - "interpolated": straight lines through (`knots`, `values`), and level beyond them
    - "power": `max(x, 0) ** factor`
    - "square": `x * x`, which rises only from 0 on
    - "yeo_johnson": the inverse of that transform, with `factor` as its lambda
    - "normal": the standard normal distribution function
    - "logit": the log-odds of a chance that is held `LEAST_CHANCE` away from 0 and 1

    "logistic" is applied to `factor * x`.
    """

    name: LinkName = "identity"
    factor: float = 1.0
    shift: float = 0.0
    knots: tuple[float, ...] = ()
    values: tuple[float, ...] = ()
    steps: tuple["Link", ...] = ()

    def __post_init__(self) -> None:
        if self.name == "interpolated" and not 0 < len(self.knots) == len(self.values):
            raise ValueError("An interpolated link needs one value for each knot.")

    @property
    def parts(self) -> tuple["Link", ...]:
        """The steps of a chain, or else this link alone."""
        return self.steps or (self,)

    def apply(self, raw: np.ndarray) -> np.ndarray:
        """Link raw predictions whose first axis runs over the model's outputs."""
        match self.name:
            case "logistic":
                # In place, as this runs on every row at every cell.
                with np.errstate(over="ignore"):
                    linked = raw * -self.factor
                    np.exp(linked, out=linked)
                linked += 1
                return np.reciprocal(linked, out=linked)
            case "softmax":
                linked = np.exp(raw - raw.max(axis=0))
                return linked / linked.sum(axis=0)
            case "exp":
                return np.exp(raw)
            case "softplus":
                return np.logaddexp(0, raw)
            case "signed_square":
                return raw * np.abs(raw)
            case "linear":
                return self.factor * raw + self.shift
            case "interpolated":
                return np.interp(raw, self.knots, self.values)
            case "power":
                with np.errstate(divide="ignore"):
                    return np.maximum(raw, 0) ** self.factor
            case "square":
                return raw * raw
            case "yeo_johnson":
                above = _undo_power(np.maximum(raw, 0), self.factor)
                return above - _undo_power(np.maximum(-raw, 0), 2 - self.factor)
            case "normal":
                from scipy.special import ndtr

                return ndtr(raw)
            case "logit":
                chances = np.clip(raw, LEAST_CHANCE, 1 - LEAST_CHANCE)
                return np.log(chances / (1 - chances))
        for step in self.steps:
            raw = step.apply(raw)
        return raw


def _undo_power(values: np.ndarray, power: float) -> np.ndarray:
    """The inverse of `((x + 1) ** power - 1) / power`. It is infinite where that never gets to."""
    if power == 0:
        return np.expm1(values)
    with np.errstate(divide="ignore", over="ignore"):
        return np.expm1(np.log1p(np.maximum(power * values, -1)) / power)
