"""A model: a schema, a link, an ensemble, and where it came from."""

from dataclasses import replace
from os import PathLike
from typing import Literal

import numpy as np
import pandas as pd

from explain_core.data.columns import with_text_names
from explain_core.engine.ensemble import Ensemble
from explain_core.errors import InputError
from explain_core.models.description import Description
from explain_core.models.libraries import ADAPTERS
from explain_core.models.libraries.adapter import Adapter
from explain_core.models.matrix import matrix_of
from explain_core.models.model_file import ModelFile, write_model_file
from explain_core.models.origins import Origin, Trained
from explain_core.models.reference import Reference
from explain_core.models.settings import TrainingSettings
from explain_core.threads import cached_property

_CELLS_AT_ONCE = 4_000_000


class Model:
    """A tree model that can be explained exactly. `train`, `adopt` and `load_model` make one.

    `source` is the library's own model, or its dump, which the ensemble has been proved to equal.
    Without one, the ensemble alone is the model. `trees` counts the trees of one output.
    """

    def __init__(
        self,
        description: Description,
        ensemble: Ensemble,
        source: Adapter | bytes | None,
        reference: Reference | pd.DataFrame | None = None,
    ) -> None:
        self.description = description
        self.library = description.library
        self.schema = description.schema
        self.link = description.link
        self.trees = description.trees
        self.origin = description.origin
        self.ensemble = ensemble
        self._source = source
        self._reference = reference

    @property
    def settings(self) -> TrainingSettings | None:
        """What `train` was given, if it made this model."""
        return self.origin.settings if isinstance(self.origin, Trained) else None

    def with_ensemble(
        self, ensemble: Ensemble, origin: Origin, reference: Reference | pd.DataFrame | None = None
    ) -> "Model":
        """A new model with this one's schema and link, which no library's trees stand behind.

        `reference` is its training rows, against which reasons and scorecards are measured.
        """
        input_rules = replace(self.description.input_rules, open_ended=())
        description = replace(self.description, input_rules=input_rules, origin=origin)
        return Model(description, ensemble, None, reference)

    @cached_property
    def adapter(self) -> Adapter | None:
        """The library's own model, if there is one. It is loaded when first needed."""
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

    def dump(self) -> bytes | None:
        """The trees in the library's own format, if a library's trees are the model."""
        return self._source.dump() if isinstance(self._source, Adapter) else self._source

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
        """One number per row, or rows × classes for multiclass. A library's model asks its library.

        `response` is a probability or an amount in the target's units. `raw` is where trees add up.
        """
        if scale not in ("response", "raw"):
            raise InputError(f"There is no scale '{scale}'. Choose 'response' or 'raw'.")
        frame = with_text_names(frame)
        self.check_rows(frame)
        raw = np.empty((self.outputs, len(frame)))
        step = _CELLS_AT_ONCE // len(self.schema.features)
        for start in range(0, len(frame), step):
            raw[:, start : start + step] = self.raw(frame.iloc[start : start + step])
        predicted = raw if scale == "raw" else self.respond(raw)
        return predicted[0] if self.outputs == 1 else predicted.T

    def raw(self, frame: pd.DataFrame) -> np.ndarray:
        """The raw predictions of rows that have passed `check_rows`, as outputs × rows."""
        columns = self.schema.columns(frame)
        if self.adapter is None:
            return self.ensemble.predict(self.ensemble.cells.code(columns))
        return self.adapter.raw(matrix_of(self.schema, columns))

    def respond(self, raw: np.ndarray) -> np.ndarray:
        """From raw predictions, whose first axis runs over the outputs, to the response scale."""
        return self.schema.target.scaler.invert(self.link.apply(raw))

    def check_rows(self, frame: pd.DataFrame) -> None:
        """Refuse rows that the library would treat otherwise than the ensemble does."""
        input_rules = self.description.input_rules
        for position in input_rules.gapless:
            feature = self.schema.features[position]
            if feature.series(frame).isna().any():
                raise InputError(
                    f"The column '{feature.name}' has gaps, and this model takes none there. "
                    "Fill them as they were filled for training."
                )
        for position in input_rules.open_ended:
            feature = self.schema.features[position]
            unseen = feature.values(frame) == len(feature.levels or ())
            if unseen.any() and self.adapter:
                self.adapter.check_unseen(position, feature.series(frame)[unseen])

    def save(self, path: str | PathLike[str]) -> None:
        """Write one file that `load_model` opens. It appears whole or not at all."""
        trees = self.dump()
        content = self.ensemble if trees is None else trees
        write_model_file(path, ModelFile(self.description, content, self.known_reference()))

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
