"""A trained model: the library's own, with what it takes, what it gives, and its ensemble."""

from dataclasses import dataclass
from os import PathLike
from typing import Literal

import numpy as np
import pandas as pd

from explain_core.data.columns import with_text_names
from explain_core.data.schema import Schema
from explain_core.engine.ensemble import Ensemble
from explain_core.errors import InputError
from explain_core.models.libraries import ADAPTERS
from explain_core.models.libraries.adapter import Adapter, InputRules
from explain_core.models.link import Link
from explain_core.models.matrix import matrix_of
from explain_core.models.reference import Reference
from explain_core.models.settings import TrainingSettings
from explain_core.threads import cached_property

_CELLS_AT_ONCE = 4_000_000


@dataclass(frozen=True)
class Description:
    """All that is known of a model besides its trees."""

    library: str
    schema: Schema
    link: Link
    intake: InputRules
    trees: int
    settings: TrainingSettings | None = None

    def open(self, trees: bytes) -> Adapter:
        """Load the library's own model from what `Model.dump` gave."""
        library = ADAPTERS[self.library]
        with library.refusing("open this model"):
            return library.load(trees).bind(self.schema.features, self.intake)


class Model:
    """A tree model that can be explained exactly. `train`, `adopt` and `load_model` make one.

    `trees` counts the trees of one output. `settings` is None for a model trained elsewhere.
    """

    def __init__(
        self,
        description: Description,
        ensemble: Ensemble,
        source: Adapter | bytes,
        reference: Reference | pd.DataFrame | None = None,
    ) -> None:
        self.description = description
        self.library = description.library
        self.schema = description.schema
        self.link = description.link
        self.trees = description.trees
        self.settings = description.settings
        self.ensemble = ensemble
        self._source = source
        self._reference = reference

    @cached_property
    def adapter(self) -> Adapter:
        """The library's own model, which is loaded when first needed."""
        if isinstance(self._source, bytes):
            return self.description.open(self._source)
        return self._source

    @property
    def reference(self) -> Reference:
        """A summary of the training rows. It is made when first needed, and replaces them."""
        if (reference := self.known_reference()) is None:
            raise InputError(
                "This model has no record of its training rows, which reasons and scorecards are "
                "measured against. Import it together with its data, and save it again."
            )
        return reference

    def known_reference(self) -> Reference | None:
        """The same, or None for a model that was made without any rows."""
        if isinstance(reference := self._reference, pd.DataFrame):
            reference = self._reference = Reference.of(self.ensemble, self.schema, reference)
        return reference

    def dump(self) -> bytes:
        """The trees in the library's own format."""
        return self._source if isinstance(self._source, bytes) else self._source.dump()

    @property
    def features(self) -> list[str]:
        """The features' names, in the model's order."""
        return self.schema.names

    @property
    def outputs(self) -> int:
        """How many raw outputs there are: one per class for multiclass, and otherwise one."""
        return len(self.ensemble.intercepts)

    def predict(
        self, frame: pd.DataFrame, scale: Literal["response", "raw"] = "response"
    ) -> np.ndarray:
        """The library's own prediction: one number per row, or rows × classes for multiclass.

        `response` is a probability or an amount in the target's units. `raw` is where trees add up.
        """
        if scale not in ("response", "raw"):
            raise InputError(f"There is no scale '{scale}'. Choose 'response' or 'raw'.")
        frame = with_text_names(frame)
        self.check_rows(frame)
        raw = np.empty((self.outputs, len(frame)))
        step = _CELLS_AT_ONCE // len(self.schema.features)
        for start in range(0, len(frame), step):
            matrix = matrix_of(self.schema, self.schema.columns(frame.iloc[start : start + step]))
            raw[:, start : start + step] = self.adapter.raw(matrix)
        predicted = raw if scale == "raw" else self.respond(raw)
        return predicted[0] if self.outputs == 1 else predicted.T

    def respond(self, raw: np.ndarray) -> np.ndarray:
        """From raw predictions, whose first axis runs over the outputs, to the response scale."""
        return self.schema.target.scaler.invert(self.link.apply(raw))

    def check_rows(self, frame: pd.DataFrame) -> None:
        """Refuse rows that the library would treat otherwise than the ensemble does."""
        intake = self.description.intake
        for position in intake.gapless:
            feature = self.schema.features[position]
            if feature.series(frame).isna().any():
                raise InputError(
                    f"The column '{feature.name}' has gaps, and this model takes none there. "
                    "Fill them as they were filled for training."
                )
        for position in intake.open_ended:
            feature = self.schema.features[position]
            unseen = feature.values(frame) == len(feature.levels or ())
            if unseen.any():
                self.adapter.check_unseen(position, feature.series(frame)[unseen])

    def save(self, path: str | PathLike[str]) -> None:
        """Write one file that `load_model` opens. It appears whole or not at all."""
        from explain_core.models.saving import save_model

        save_model(self, path)

    def __reduce__(self) -> tuple:
        # A worker that is sent the model imports its library only if it needs it.
        return Model, (self.description, self.ensemble, self.dump(), self.known_reference())

    def __repr__(self) -> str:
        target = self.schema.target
        subject = f" of '{target.label}'" if target.name else ""
        return (
            f"{ADAPTERS[self.library].title} model{subject} ({target.task}): "
            f"{self.trees:,} trees on {len(self.features):,} features"
        )


def check_is_model(model: object) -> None:
    """Refuse a library's own object or a path, naming the call that makes a `Model` of it."""
    if not isinstance(model, Model):
        raise InputError(
            f"This needs a Glassboost model, not a {type(model).__name__}. Open a saved one with "
            "load_model(path), or a library's fitted one with adopt(fitted, frame, target)."
        )
