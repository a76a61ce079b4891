"""Where a model came from. An origin describes itself, and says what it guarantees."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Annotated, Literal

from pydantic import Field

from explain_core.data.schema import Schema
from explain_core.models.settings import TrainingSettings
from explain_core.text.numbers import number, number_text, with_unit
from explain_core.text.words import counted, listed

Action = Literal["flatten", "merge", "smooth", "shift", "remove"]
_DONE = {
    "flatten": "Flattened",
    "merge": "Merged",
    "smooth": "Smoothed",
    "shift": "Shifted",
    "remove": "Removed",
}


@dataclass(frozen=True)
class Edit:
    """One change by hand, as `explain_core.edit` was asked for it."""

    action: Action
    features: tuple[str, ...]  # one, or the two of a pair that was removed
    reason: str
    low: float | None = None  # both ends belong to the stretch
    high: float | None = None
    levels: tuple[str, ...] = ()  # as text; also "Missing" and special codes
    amount: float | None = None  # on the raw scale
    output: str | None = None  # the class that was shifted, if there are many
    multiplies: Literal["", "prediction", "odds"] = ""  # what `exp(amount)` is a factor of
    who: str = ""
    when: str = ""  # ISO 8601, in UTC
    parent: str = ""  # the checksum of the model that was edited

    @property
    def unsigned(self) -> "Edit":
        """The change alone, without its reason and its record."""
        return replace(self, reason="", who="", when="", parent="")

    def describe(self, schema: Schema) -> str:
        """What was done, without the reason: "Flattened age from 75 years up"."""
        features = [schema.feature(name) for name in self.features]
        words = [_DONE[self.action], " × ".join(feature.label for feature in features)]
        low, high = (
            None if end is None else with_unit(number_text(end, 12), features[0].unit)
            for end in (self.low, self.high)
        )
        if low and high:
            words.append(f"at {low}" if low == high else f"from {low} to {high}")
        elif low or high:
            words.append(f"from {low} up" if low else f"up to {high}")
        if self.levels:
            words.append(f"{'and ' if low or high else ''}for {listed(list(self.levels))}")
        if self.amount is not None:
            words.append(self._amount_text(self.amount))
        if self.output is not None:
            words.append(f"of the class {self.output}")
        return " ".join(words)

    def _amount_text(self, amount: float) -> str:
        if self.multiplies == "odds":
            return f"by odds × {number(math.exp(amount), 4)}"
        if self.multiplies:
            return f"by {number(100 * math.expm1(amount), 4, signed=True)}%"
        return f"by {number(amount, 4, signed=True)} on the raw scale"


class _Origin:
    """What every origin answers. By default, nothing is guaranteed and nothing was edited."""

    @property
    def directions(self) -> Mapping[str, int]:
        """The features along which every row's prediction only rises (1) or only falls (-1)."""
        return {}

    @property
    def edits(self) -> tuple[Edit, ...]:
        """The changes by hand that the model holds, oldest first."""
        return ()


@dataclass(frozen=True)
class Trained(_Origin):
    """Trained by Glassboost, with these settings."""

    settings: TrainingSettings
    kind: Literal["trained"] = "trained"

    @property
    def description(self) -> str:
        """A few words, for a list of models."""
        return f"depth {self.settings.max_depth}"

    @property
    def directions(self) -> Mapping[str, int]:
        return self.settings.monotone


@dataclass(frozen=True)
class Adopted(_Origin):
    """Trained elsewhere, in a way that is not known."""

    kind: Literal["adopted"] = "adopted"

    @property
    def description(self) -> str:
        """A few words, for a list of models."""
        return "trained elsewhere"


@dataclass(frozen=True)
class Simplified(_Origin):
    """A few of another model's main effects and pairs, fitted again as tables."""

    parent: "Origin"
    effects: tuple[tuple[str, ...], ...]
    agreement: float  # R² of its predictions against the parent's, on the training rows
    imitates: bool  # whether it was fitted to the parent's predictions, and not to the outcomes
    sharp: bool  # whether the folds preferred sharp curves to smooth ones
    bands: int | None = None  # the most that a number was allowed
    monotone: dict[str, int] = field(default_factory=dict)
    kind: Literal["simplified"] = "simplified"

    @property
    def description(self) -> str:
        """A few words, for a list of models."""
        return f"simplified to {counted(len(self.effects), 'effect')}"

    @property
    def directions(self) -> Mapping[str, int]:
        return self.monotone


@dataclass(frozen=True)
class Edited(_Origin):
    """Another model, with its ensemble changed by hand. `parent` is as it was before any edit."""

    parent: "Origin"
    changes: tuple[Edit, ...] = ()
    monotone: dict[str, int] = field(default_factory=dict)  # the directions that still hold
    kind: Literal["edited"] = "edited"

    @property
    def description(self) -> str:
        """A few words, for a list of models."""
        edits = counted(len(self.changes), "edit") if self.changes else "edits"
        return f"{self.parent.description}, with {edits} by hand"

    @property
    def directions(self) -> Mapping[str, int]:
        return self.monotone

    @property
    def edits(self) -> tuple[Edit, ...]:
        return self.changes


Origin = Annotated[Trained | Adopted | Simplified | Edited, Field(discriminator="kind")]


def unedited(origin: Origin) -> Origin:
    """The origin as it was before any edit."""
    return unedited(origin.parent) if isinstance(origin, Edited) else origin


def training_settings(origin: Origin) -> TrainingSettings | None:
    """Those of the trained model that this one is, or descends from."""
    if isinstance(origin, Simplified | Edited):
        return training_settings(origin.parent)
    return origin.settings if isinstance(origin, Trained) else None
