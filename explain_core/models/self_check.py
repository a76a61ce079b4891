"""Reads a library's trees into an ensemble, and proves that the two predict alike."""

from dataclasses import replace

import numpy as np
import pandas as pd

from explain_core.data.schema import Feature, Schema
from explain_core.engine.ensemble import Ensemble
from explain_core.errors import InputError
from explain_core.models.description import Description
from explain_core.models.libraries.adapter import Adapter
from explain_core.models.matrix import ensemble_of, matrix_of
from explain_core.models.model import Model
from explain_core.models.origins import Origin

_REAL_ROWS = 128
_SPECIAL_NUMBERS = np.array([np.nan, 0.0, np.inf, -np.inf])
_FEWEST_PROBES, _MOST_PROBES = 256, 1_024


def read_model(adapter: Adapter, schema: Schema, frame: pd.DataFrame, origin: Origin) -> Model:
    """The model, once its ensemble has passed the self-check."""
    link, (estimate, alpha, power) = adapter.outcome().link, adapter.objective()
    schema = replace(schema, target=replace(schema.target, estimate=estimate, alpha=alpha))
    ensemble, trees = checked_ensemble(adapter, schema, frame)
    description = Description(adapter.name, schema, link, adapter.input_rules, trees, origin, power)
    # Under copy-on-write this copy costs nothing, and the user's later edits do not reach it.
    return Model(description, ensemble, adapter, frame.copy(deep=False))


def checked_ensemble(
    adapter: Adapter, schema: Schema, frame: pd.DataFrame | None = None
) -> tuple[Ensemble, int]:
    """The ensemble and its trees per output, refused unless it predicts as the library does."""
    forest = adapter.forest()
    ensemble = ensemble_of(forest, schema)
    trees = int(np.bincount(forest.outputs, minlength=1).max())
    columns = _probes(schema, ensemble, frame)
    expected = adapter.raw(matrix_of(schema, columns))
    if not np.isfinite(expected).all():
        raise InputError(
            "The model's predictions are not finite numbers. Train it with a lower learning rate, "
            "or scale the target."
        )
    gap = np.abs(ensemble.predict(ensemble.cells.code(columns)) - expected).max()
    if not gap <= rounding_error(type(adapter), trees, expected, forest.intercepts):
        raise InputError(
            f"This {adapter.title} model cannot be explained exactly: read as plain trees, it "
            f"differs from the library's own prediction by up to {gap:.3g}. Train it with the "
            "library's ordinary trees and objectives."
        )
    return ensemble, trees


def rounding_error(
    library: type[Adapter], trees: int, raw: np.ndarray, intercepts: np.ndarray
) -> float:
    """How far a library's raw predictions may lie from the exact sums of its leaves."""
    # Each tree that the library adds rounds a running sum of about the predictions' size.
    size = max(np.abs(raw).max(), np.abs(intercepts).max(), 1e-30)
    return library.precision * (trees + 8) * size


def edge_probes(schema: Schema, ensemble: Ensemble) -> list[np.ndarray]:
    """The columns of some rows that mix every feature's edge cases."""
    edges = list(map(_edge_cases, schema.features, ensemble.cells.cuts))
    count = int(np.clip(max(map(len, edges)), _FEWEST_PROBES, _MOST_PROBES))
    random = np.random.default_rng(0)
    return [
        values[random.permutation(max(count, len(values)))[:count] % len(values)]
        for values in edges
    ]


def _probes(schema: Schema, ensemble: Ensemble, frame: pd.DataFrame | None) -> list[np.ndarray]:
    """The edge cases, followed by some real rows."""
    columns = edge_probes(schema, ensemble)
    if frame is None:
        return columns
    real = schema.columns(frame.iloc[:: len(frame) // _REAL_ROWS + 1])
    return [np.concatenate(pair) for pair in zip(columns, real, strict=True)]


def _edge_cases(feature: Feature, cuts: np.ndarray) -> np.ndarray:
    """Every level and an unseen one, or each cut and the number just above it. Gaps in both."""
    if feature.levels is not None:
        return np.append(np.arange(len(feature.levels) + 1), np.nan)
    special = _SPECIAL_NUMBERS.repeat(1 + len(cuts) // 32)
    with np.errstate(over="ignore"):
        return np.concatenate([cuts, np.nextafter(cuts, np.inf), special])
