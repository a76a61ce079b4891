"""Where a model came from. An origin describes itself, and says what it guarantees."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, Literal

from pydantic import Field

from explain_core.models.settings import TrainingSettings


@dataclass(frozen=True)
class Trained:
    """Trained by Glassboost, with these settings."""

    settings: TrainingSettings
    kind: Literal["trained"] = "trained"

    @property
    def description(self) -> str:
        """A few words, for a list of models."""
        return f"depth {self.settings.max_depth}"

    @property
    def directions(self) -> Mapping[str, int]:
        """The features along which every row's prediction only rises (1) or only falls (-1)."""
        return self.settings.monotone


@dataclass(frozen=True)
class Adopted:
    """Trained elsewhere, in a way that is not known."""

    kind: Literal["adopted"] = "adopted"

    @property
    def description(self) -> str:
        """A few words, for a list of models."""
        return "trained elsewhere"

    @property
    def directions(self) -> Mapping[str, int]:
        """Nothing is guaranteed."""
        return {}


@dataclass(frozen=True)
class Edited:
    """Another model, with its ensemble changed by hand."""

    parent: "Origin"
    kind: Literal["edited"] = "edited"

    @property
    def description(self) -> str:
        """A few words, for a list of models."""
        return "edited by hand"

    @property
    def directions(self) -> Mapping[str, int]:
        """Nothing is guaranteed, since an edit may break what the parent kept."""
        return {}


Origin = Annotated[Trained | Adopted | Edited, Field(discriminator="kind")]
