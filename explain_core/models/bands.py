"""How sure a model's curves are. `explain_core.with_bands` works it out."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from explain_core.engine.ensemble import Ensemble

# A main effect, or partial dependence on one of the two scales.
Curve = Literal["effect", "raw", "response"]
# Where a band on the response scale is symmetric, which keeps it among the possible predictions.
Spacing = Literal["linear", "log", "logit"]
Margins = dict[Curve, list[list[float]]]  # per curve, outputs × cells
_LEAST_CHANCE = 1e-12


@dataclass(frozen=True)
class Bands:
    """Half the width of each curve's 95% band, at each of a feature's cells."""

    margins: list[Margins | None]  # per feature; None once it has been edited
    spacing: Spacing
    refits: int

    def around(
        self, values: np.ndarray, curve: Curve, feature: int, output: int, cells: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray] | None:
        """The low and the high edge of the band around a curve's `values` at these model cells."""
        if (margins := self.margins[feature]) is None:
            return None
        margin = np.array(margins[curve][output])[cells]
        if curve != "response" or self.spacing == "linear":
            return values - margin, values + margin
        low, high = values * np.exp(-margin), values * np.exp(margin)
        if self.spacing == "logit":
            low, high = (odds / (odds + 1 - values) for odds in (low, high))
        return np.minimum(low, values), np.maximum(high, values)

    def without(self, features: set[int]) -> "Bands":
        """What still holds after an edit of these features."""
        kept = [None if j in features else own for j, own in enumerate(self.margins)]
        return replace(self, margins=kept)

    def check(self, ensemble: Ensemble) -> None:
        """Raise a ValueError unless these bands have the shape of the ensemble's cells."""
        outputs = len(ensemble.intercepts)
        for margins, size in zip(self.margins, ensemble.cells.sizes, strict=True):
            shapes = [np.shape(own) for own in (margins or {}).values()]
            if margins is not None and shapes != [(outputs, size)] * 3:
                raise ValueError("The bands are those of another model.")


def spaced(predictions: np.ndarray, spacing: Spacing) -> np.ndarray:
    """Predictions on the scale on which their margins are measured."""
    if spacing == "logit":
        chances = predictions.clip(_LEAST_CHANCE, 1 - _LEAST_CHANCE)
        return np.log(chances / (1 - chances))
    return np.log(predictions) if spacing == "log" else predictions
