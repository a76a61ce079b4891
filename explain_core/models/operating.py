"""What a model keeps for its use on new rows: a cut-off, and the margins of its predictions."""

import math
from dataclasses import dataclass

import numpy as np

from explain_core.data.levels import Level
from explain_core.errors import InputError


@dataclass(frozen=True)
class Cutoff:
    """A row is selected when its prediction is at or above `value`.

    `favourable` says that a high prediction is good for the person, as an offer is and a decline is
    not. `output` is the class meant, of many. `gain` and `cost` record how the value was chosen.
    """

    value: float
    favourable: bool = False
    output: Level | None = None
    gain: float | None = None
    cost: float | None = None

    def __post_init__(self) -> None:
        if not isinstance(self.value, int | float | np.number) or not math.isfinite(self.value):
            raise InputError(f"A cut-off must be a number, such as 0.25, not {self.value!r}.")
        object.__setattr__(self, "value", float(self.value))

    @property
    def adverse(self) -> int:
        """The direction in which a change of the prediction works against the person: 1 or -1."""
        return -1 if self.favourable else 1

    def selects(self, predictions: np.ndarray) -> np.ndarray:
        """Whether each prediction reaches the cut-off."""
        return predictions >= self.value


@dataclass(frozen=True)
class Margins:
    """Prediction intervals: at each of the predictions `knots`, the lowest and highest outcome.

    A share `level` of outcomes lies between them. With exposure, all three are totals for a row.
    """

    level: float
    knots: tuple[float, ...]
    lows: tuple[float, ...]
    highs: tuple[float, ...]
    never_negative: bool = False

    def __post_init__(self) -> None:
        sizes = {len(self.knots), len(self.lows), len(self.highs)}
        if len(sizes) > 1 or not self.knots or not (np.diff(self.knots) > 0).all():
            raise InputError("The model's prediction intervals are damaged. Make them again.")

    def around(
        self, predictions: np.ndarray, exposures: np.ndarray | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """The two ends of each prediction's interval, on the scale of `Model.predict`.

        A rate is surer over a long exposure than a short one. Without `exposures`, each is 1.
        """
        units = 1.0 if exposures is None else np.where(exposures > 0, exposures, np.nan)
        expected = predictions * units
        low, high = (_along(expected, self.knots, ends) for ends in (self.lows, self.highs))
        if self.never_negative:
            low = np.maximum(low, 0)
        return np.minimum(low, expected) / units, np.maximum(high, expected) / units


def _along(at: np.ndarray, knots: tuple[float, ...], ends: tuple[float, ...]) -> np.ndarray:
    """Straight between the knots. Beyond them the last stretch runs on, and the first stays put."""
    slope = max((ends[-1] - ends[-2]) / (knots[-1] - knots[-2]), 0) if len(knots) > 1 else 1
    return np.interp(at, knots, ends) + slope * np.maximum(at - knots[-1], 0)
