"""From a model's features to the columns that its library sees, and back.

A library gets each feature scaled, in the schema's order. A special code is no amount, so the
feature is missing there, and each code follows as a column of 0 and 1 after all the features.
A gap or a level that training never had would fall wherever the library drops it, often beyond all
real values, so it is given as the median or the commonest level.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from explain_core.data.schema import Feature, Schema
from explain_core.data.special import amounts_of
from explain_core.engine.build import build_ensemble
from explain_core.engine.cells import Cells
from explain_core.engine.cuts import cuts_around
from explain_core.engine.ensemble import Ensemble
from explain_core.engine.folding import fold
from explain_core.engine.forest import Forest
from explain_core.models.ranking import weighted_quantiles


def with_stand_ins(
    schema: Schema, columns: Sequence[np.ndarray], weights: np.ndarray | None
) -> Schema:
    """The schema for training on these `Schema.columns`, with `gap_as` and `unseen_as`."""

    def placed(feature: Feature, column: np.ndarray) -> Feature:
        gaps = np.isnan(column)
        had_gaps = (gaps if weights is None else weights[gaps]).any()
        if feature.categorical:
            known = None if weights is None else weights[~gaps]
            commonest = float(np.bincount(column[~gaps].astype(int), known, 1).argmax())
            return replace(feature, gap_as=None if had_gaps else commonest, unseen_as=commonest)
        if had_gaps:
            return replace(feature, gap_as=None)
        median = weighted_quantiles(amounts_of(column, feature.special), weights, 2).points
        return replace(feature, gap_as=next(iter(median.tolist()), None))

    return replace(schema, features=tuple(map(placed, schema.features, columns)))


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
    pairs = zip(library_features(schema), _encoded(schema, columns), strict=True)
    return np.array([feature.scaler.apply(column) for feature, column in pairs], dtype=float).T


def ensemble_of(forest: Forest, schema: Schema) -> Ensemble:
    """A library's trees on the schema's own features, where each special code is a cell."""
    ensemble = build_ensemble(forest, library_schema(schema))
    codes = _codes(schema)
    if not codes and all(one.gap_as is None and one.unseen_as is None for one in schema.features):
        return ensemble
    count = len(schema.features)
    cuts = [
        np.union1d(own, cuts_around(feature.special))
        for feature, own in zip(schema.features, ensemble.cells.cuts, strict=False)
    ]
    cells = Cells(cuts, ensemble.cells.levels[:count])
    sources = np.array([*range(count), *(position for position, _ in codes)])
    return fold(ensemble, cells, sources, _encoded(schema, cells.examples()))


def _codes(schema: Schema) -> list[tuple[int, float]]:
    """Each special code with its feature's position, in the order of their columns."""
    return [(j, code) for j, feature in enumerate(schema.features) for code in feature.special]


def _encoded(schema: Schema, columns: Sequence[np.ndarray]) -> list[np.ndarray]:
    def given(feature: Feature, column: np.ndarray) -> np.ndarray:
        own = amounts_of(column, feature.special)
        if feature.unseen_as is not None:
            own = np.where(own == len(feature.levels or ()), feature.unseen_as, own)
        if feature.gap_as is not None and (gaps := np.isnan(column)).any():
            return np.where(gaps, feature.gap_as, own)
        return own

    marks = [(columns[j] == code).astype(float) for j, code in _codes(schema)]
    return [*map(given, schema.features, columns), *marks]
