"""From a model's features to the columns that its library sees, and back.

A library gets each feature scaled, in the schema's order. A special code is no amount, so the
feature is missing there, and each code follows as a column of 0 and 1 after all the features.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from explain_core.data.schema import Feature, Schema
from explain_core.engine.build import build_ensemble
from explain_core.engine.cells import Cells
from explain_core.engine.cuts import cuts_around
from explain_core.engine.ensemble import Ensemble
from explain_core.engine.folding import fold
from explain_core.engine.forest import Forest


def library_schema(schema: Schema) -> Schema:
    """The schema with one feature for each column of `matrix_of`."""
    if not (codes := _codes(schema)):
        return schema
    amounts = (replace(feature, special=()) for feature in schema.features)
    marks = (Feature(f"{schema.features[position].name} = {code}") for position, code in codes)
    return replace(schema, features=(*amounts, *marks))


def library_features(schema: Schema) -> tuple[Feature, ...]:
    """One feature for each column of `matrix_of`."""
    return library_schema(schema).features


def with_code_columns(schema: Schema, positions: Iterable[int]) -> tuple[int, ...]:
    """The positions of some features, followed by those of their special codes' columns."""
    chosen, codes = tuple(positions), enumerate(_codes(schema), len(schema.features))
    return (*chosen, *(column for column, (position, _) in codes if position in chosen))


def matrix_of(schema: Schema, columns: Sequence[np.ndarray]) -> np.ndarray:
    """What a library takes for `Schema.columns`: float64, rows × `library_features`."""
    pairs = zip(library_features(schema), _codes_apart(schema, columns), strict=True)
    return np.array([feature.scaler.apply(column) for feature, column in pairs], dtype=float).T


def ensemble_of(forest: Forest, schema: Schema) -> Ensemble:
    """A library's trees on the schema's own features, where each special code is a cell."""
    ensemble = build_ensemble(forest, library_schema(schema))
    if not (codes := _codes(schema)):
        return ensemble
    count = len(schema.features)
    cuts = [
        np.union1d(own, cuts_around(feature.special))
        for feature, own in zip(schema.features, ensemble.cells.cuts, strict=False)
    ]
    cells = Cells(cuts, ensemble.cells.levels[:count])
    sources = np.array([*range(count), *(position for position, _ in codes)])
    return fold(ensemble, cells, sources, _codes_apart(schema, cells.examples()))


def _codes(schema: Schema) -> list[tuple[int, float]]:
    """Each special code with its feature's position, in the order of their columns."""
    return [(j, code) for j, feature in enumerate(schema.features) for code in feature.special]


def _codes_apart(schema: Schema, columns: Sequence[np.ndarray]) -> list[np.ndarray]:
    amounts = [
        np.where(np.isin(column, feature.special), np.nan, column) if feature.special else column
        for feature, column in zip(schema.features, columns, strict=True)
    ]
    return amounts + [(columns[j] == code).astype(float) for j, code in _codes(schema)]
