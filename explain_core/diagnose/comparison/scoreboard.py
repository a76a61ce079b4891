"""The accuracy of several models on the same rows, and whether the differences are luck."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from explain_core.data.schema import Target
from explain_core.explain.results import Result
from explain_core.models import scores
from explain_core.text.numbers import number
from explain_core.text.words import counted, listed

_STANDARD_ERRORS = 1.96  # 95 times in 100
_SLIGHT = 0.005
_SHOWN = {"R2": "R²", "AUC": "AUC", "ACC": "accuracy"}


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
        target: Target,
        actual: np.ndarray,
        predictions: Mapping[str, np.ndarray],
        unknown_training: tuple[str, ...],
        splits_differ: bool,
    ) -> "Scoreboard":
        """Score each model's predictions, given as outputs × rows."""
        headline = {"regression": "R2", "binary": "AUC", "multiclass": "ACC"}[target.task]
        measures = {
            name: scores.of_classes(actual, own)
            if target.classes
            else scores.of_amounts(actual, own[0])
            for name, own in predictions.items()
        }
        margins = {}
        if all(own[headline] is not None for own in measures.values()):
            parts = {name: _row_parts(headline, actual, own) for name, own in predictions.items()}
            first = next(iter(parts.values()))
            margins = {name: _margin(own, first) for name, own in parts.items()}
        return cls(measures, headline, margins, len(actual), unknown_training, splits_differ)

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
        opening = f"On {rows}, “{first}” has {_SHOWN[self.headline]} {_text(base)}."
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
        change = score - base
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


def _margin(own: list[np.ndarray], first: list[np.ndarray]) -> float:
    """Both models meet the same rows, so only the differences row by row are uncertain."""
    differences = [mine - theirs for mine, theirs in zip(own, first, strict=True)]
    if min(map(len, differences)) < 2:
        return np.inf
    variance = sum(each.var(ddof=1) / len(each) for each in differences)
    return float(_STANDARD_ERRORS * np.sqrt(variance))


def _row_parts(headline: str, actual: np.ndarray, predicted: np.ndarray) -> list[np.ndarray]:
    """Independent groups of rows, with how much each row moves the measure."""
    if headline == "R2":
        # R² is a ratio, so a row moves it through its error and through its own variation.
        errors, variation = (actual - predicted[0]) ** 2, (actual - actual.mean()) ** 2
        return [(variation * errors.mean() / variation.mean() - errors) / variation.mean()]
    if headline == "ACC":
        return [(predicted.argmax(axis=0) == actual).astype(float)]
    # DeLong's placements: the share of the other class that each row is ranked rightly against.
    chances = predicted[0].round(13)
    negative, positive = chances[actual == 0], chances[actual == 1]
    return [_share_below(positive, negative), 1 - _share_below(negative, positive)]


def _share_below(values: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Ties count half."""
    others = np.sort(others)
    below = np.searchsorted(others, values, "left") + np.searchsorted(others, values, "right")
    return below / (2 * len(others))
