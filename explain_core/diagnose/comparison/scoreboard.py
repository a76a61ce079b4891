"""The accuracy of several models on the same rows, and whether the differences are luck."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from explain_core.explain.results import Result
from explain_core.models.metrics import METRICS, headline, measure, suited
from explain_core.models.predictions import Predictions
from explain_core.text.numbers import number
from explain_core.text.words import counted, listed

_SLIGHT = 0.005


@dataclass(frozen=True, repr=False, eq=False)
class Scoreboard(Result):
    """Each model's measures, in the target's own units.

    `margins` says how far each model's `headline` measure may differ from the first model's by the
    luck of the rows alone. It is empty where the headline is undefined, as AUC is for one class.
    """

    measures: dict[str, dict[str, float | None]]
    headline: str
    margins: dict[str, float]
    row_count: int
    unknown_training: tuple[str, ...]  # the models that may have been trained on these rows
    splits_differ: bool

    @classmethod
    def of(
        cls,
        predictions: Mapping[str, Predictions],
        unknown_training: tuple[str, ...],
        splits_differ: bool,
    ) -> "Scoreboard":
        """Score each model's predictions of the same rows."""
        first, *_ = predictions.values()
        metrics = suited(*predictions.values())
        measures = {name: measure(own, metrics) for name, own in predictions.items()}
        metric, margins = headline(first.task, next(iter(measures.values()))), {}
        if np.ptp(first.actual) and all(own[metric.key] is not None for own in measures.values()):
            found = {name: metric.margin(own, first) for name, own in predictions.items()}
            margins = {name: np.inf if one is None else one for name, one in found.items()}
        return cls(measures, metric.key, margins, len(first), unknown_training, splits_differ)

    @property
    def title(self) -> str:
        return f"Accuracy on the same {counted(self.row_count)}"

    @cached_property
    def table(self) -> pd.DataFrame:
        return pd.DataFrame.from_dict(self.measures, orient="index").astype(float)

    @property
    def sentence(self) -> str:
        """What each other model gains or loses against the first, and whether by luck."""
        rows = f"the same {counted(self.row_count)}"
        if not self.unknown_training:
            rows = f"the {counted(self.row_count)} that no model here was trained on"
        if not self.margins:
            return f"All of {rows} have one outcome, so they cannot rank the models."
        (first, base), *others = self.table[self.headline].items()
        verdicts = [self._verdict(str(name), score, str(first), base) for name, score in others]
        opening = f"On {rows}, “{first}” has {METRICS[self.headline].noun} {_text(base)}."
        return " ".join([opening, *verdicts])

    @property
    def caution(self) -> str | None:
        """Why these figures may flatter a model, if they may."""
        if not self.unknown_training:
            return None
        names = listed([f"“{name}”" for name in self.unknown_training])
        return (
            f"The training rows of {names} are not known. A model that was trained on these rows "
            "looks better here than it would on new ones."
        )

    def _verdict(self, name: str, score: float, first: str, base: float) -> str:
        change = score - base if METRICS[self.headline].higher_is_better else base - score
        size = _text(abs(change)) if abs(change) >= 0.0005 else "under 0.001"
        if abs(change) <= max(self.margins[name], 1e-12):
            luck = f": a difference of {size} could be luck" if abs(change) > 1e-12 else ""
            return f"“{name}” is as accurate, with {_text(score)}{luck}."
        if (leader := name if change > 0 else first) in self.unknown_training:
            return (
                f"“{name}” has {_text(score)}, but “{leader}” may lead only because it was "
                "trained on these rows."
            )
        way, outcome = ("more", "gain") if change > 0 else ("less", "loss")
        accurate = f"{way} accurate, with {_text(score)}"
        if abs(change) < _SLIGHT:
            return f"“{name}” is slightly {accurate}: a real but small {outcome}."
        return f"“{name}” is {accurate}: a {outcome} of {size}, more than luck explains."


def _text(score: float) -> str:
    """Three decimals, unless a model is so far off that its R² runs into the hundreds."""
    return number(score) if abs(score) >= 100 else f"{score:z.3f}".replace("-", "−")
