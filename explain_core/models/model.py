"""A model: a schema, a link, an ensemble, and where it came from."""

from dataclasses import replace
from os import PathLike
from typing import Any, Literal

import numpy as np
import pandas as pd

from explain_core.data.schema import Schema
from explain_core.engine.ensemble import Ensemble
from explain_core.errors import InputError
from explain_core.models.bands import Bands
from explain_core.models.description import Description
from explain_core.models.libraries import ADAPTERS
from explain_core.models.libraries.adapter import Adapter, InputRules
from explain_core.models.link import Link
from explain_core.models.matrix import matrix_of
from explain_core.models.model_file import ModelFile, write_model_file
from explain_core.models.operating import Cutoff, Margins
from explain_core.models.origins import Origin, Simplified, Trained, unedited
from explain_core.models.reference import Reference
from explain_core.models.response import Response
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
        self.input_rules = description.input_rules
        self.power = description.power
        self.notes = description.notes
        self.bands = description.bands
        self.cutoff = description.cutoff
        self.margins = description.margins
        self.ensemble = ensemble
        self._source = source
        self._reference = reference

    @property
    def settings(self) -> TrainingSettings | None:
        """What `train` was given, if it made this model."""
        return self.origin.settings if isinstance(self.origin, Trained) else None

    def with_ensemble(
        self,
        ensemble: Ensemble,
        origin: Origin,
        reference: Reference | pd.DataFrame | None = None,
        *,
        link: Link | None = None,
        schema: Schema | None = None,
        bands: Bands | None = None,
    ) -> "Model":
        """A new model, which no library's trees stand behind.

        It keeps this one's `link` and `schema` unless they are given, but not its bands, cut-off
        or margins. `reference` is its training rows, against which reasons are measured.
        """
        schema, link = schema or self.schema, link or self.link

        def kept(positions: tuple[int, ...]) -> tuple[int, ...]:
            names = {self.features[position] for position in positions}
            return tuple(j for j, name in enumerate(schema.names) if name in names)

        rules = InputRules(
            gapless=kept(self.input_rules.gapless), closed=kept(self.input_rules.closed)
        )
        power = self.power if link == self.link else None
        description = Description(
            self.library, schema, link, rules, self.trees, origin, power, bands=bands
        )
        return Model(description, ensemble, None, reference)

    def with_description(self, **changes: Any) -> "Model":
        """The same trees, with some fields of `Description` changed."""
        description = replace(self.description, **changes)
        return Model(description, self.ensemble, self._source, self._reference)

    def with_reference(self, frame: pd.DataFrame) -> "Model":
        """The same model, with these rows as those that reasons are measured against."""
        return Model(self.description, self.ensemble, self._source, frame.copy(deep=False))

    def with_bands(self, bands: Bands | None) -> "Model":
        """The same model, with these bands around its curves."""
        return self.with_description(bands=bands)

    def with_cutoff(self, cutoff: Cutoff | None) -> "Model":
        """The same model, with the cut-off at which it selects a row."""
        return self.with_description(cutoff=cutoff)

    def with_margins(self, margins: Margins | None) -> "Model":
        """The same model, with the margins of its prediction intervals."""
        return self.with_description(margins=margins)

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
            reference = self._reference = Reference.of(
                self.ensemble, self.schema, reference, self.link
            )
        return reference

    def dump(self) -> bytes | None:
        """The trees in the library's own format, if a library's trees are the model."""
        return self._source.content if isinstance(self._source, Adapter) else self._source

    @property
    def features(self) -> list[str]:
        """The features' names, in the model's order."""
        return self.schema.names

    @property
    def directions(self) -> dict[str, int]:
        """Its features along which every row's prediction only rises (1) or only falls (-1)."""
        names = self.features
        return {name: way for name, way in self.origin.directions.items() if way and name in names}

    @property
    def outputs(self) -> int:
        """How many raw outputs there are: one per class for multiclass, and otherwise one."""
        return len(self.ensemble.intercepts)

    def predict(self, frame: Any, scale: Literal["response", "raw"] = "response") -> np.ndarray:
        """One number per row, or rows × classes for multiclass. A library's model asks its library.

        `frame` is a pandas or polars DataFrame, a `Table`, or an array of the model's columns.
        `response` is a probability or an amount in the target's units. `raw` is where trees add up.
        """
        if scale not in ("response", "raw"):
            raise InputError(f"There is no scale '{scale}'. Choose 'response' or 'raw'.")
        frame = self.schema.read(frame)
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
        return Response(self.link, self.schema.target.scaler)(raw)

    def check_rows(self, frame: pd.DataFrame) -> None:
        """Refuse rows that the model as it was trained would refuse, or treat otherwise."""
        for position in self.input_rules.gapless:
            feature = self.schema.features[position]
            if np.isnan(feature.values(frame, keep_float32=True)).any():
                raise InputError(
                    f"The column '{feature.name}' has gaps, and this model takes none there. "
                    "Fill them as they were filled for training."
                )
        for position in (*self.input_rules.closed, *self.input_rules.open_ended):
            feature = self.schema.features[position]
            unseen = feature.values(frame) == len(feature.levels or ())
            if unseen.any() and position in self.input_rules.closed:
                raise InputError(
                    f"The model does not know the level '{feature.series(frame)[unseen].iloc[0]}' "
                    f"of '{feature.name}', and takes no new ones there. Correct it, or adopt the "
                    "model again with rows that hold every level that it was trained on."
                )
            if unseen.any() and self.adapter:
                self.adapter.check_unseen(position, feature.series(frame)[unseen])

    def save(self, path: str | PathLike[str]) -> None:
        """Write one file that `load_model` opens. It appears whole or not at all."""
        write_model_file(path, ModelFile(self.description, self._content(), self.known_reference()))

    @cached_property
    def checksum(self) -> str:
        """What identifies the model. Its bands, cut-off and margins play no part."""
        return ModelFile(self.description, self._content(), None).checksum

    def _content(self) -> bytes | Ensemble:
        return self.dump() or self.ensemble

    def __reduce__(self) -> tuple:
        # A worker that is sent the model imports its library only if it needs it.
        return Model, (self.description, self.ensemble, self.dump(), self.known_reference())

    def __repr__(self) -> str:
        target = self.schema.target
        subject = f" of '{target.label}'" if target.name else ""
        size = f"{self.trees:,} trees on {len(self.features):,} features"
        if isinstance(unedited(self.origin), Simplified):
            return f"Model{subject} ({target.task}), {self.origin.description}"
        return f"{ADAPTERS[self.library].title} model{subject} ({target.task}): {size}"


def check_is_model(model: object) -> None:
    """Refuse a library's own object or a path, naming the call that makes a `Model` of it."""
    if not isinstance(model, Model):
        raise InputError(
            f"This needs a Glassboost model, not a {type(model).__name__}. Open a saved one with "
            "load_model(path), or a library's fitted one with adopt(fitted, frame, target)."
        )
