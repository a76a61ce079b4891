"""One row's contributions, with its values beside the typical ones."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from explain_core.data.levels import Level, as_level
from explain_core.data.schema import Feature
from explain_core.errors import InputError
from explain_core.explain.axis import CellRanges, seen_range
from explain_core.explain.choices import rows_of
from explain_core.explain.grid import kinds_of_cells
from explain_core.explain.measure import Measure
from explain_core.explain.results import Case, Contributions
from explain_core.explain.rows import Rows, RowSet

_SAMPLE_OF_A_CLUSTER = 20_000


def one_row(row: Any, reference: RowSet) -> Rows:
    """A one-row DataFrame, a Series, a dict or a position in the reference, coded."""
    if isinstance(row, int | np.integer) and isinstance(reference, Rows):
        if not 0 <= row < len(reference):
            raise InputError(f"There is no row {row}: the reference has {len(reference):,} rows.")
        row = reference.take(np.array([row]))
    if isinstance(row, Mapping | pd.Series):
        row = pd.DataFrame([dict(row)])
    if isinstance(row, Rows):
        # Coded afresh, so that its prediction does not wait for those of the rows around it.
        row = rows_of(reference.model, row).frame
    rows = rows_of(reference.model, row, weight=False)
    if not isinstance(rows, Rows) or len(rows) != 1:
        raise InputError("A case is exactly one row.")
    return rows


def explain_case(contributions: Contributions, row: Rows, reference: RowSet, output: int) -> Case:
    """The case of a row, from its contributions to one output on either scale."""
    model, responses = row.model, row.response()[:, 0].tolist()
    amounts = contributions.table.to_numpy()[0]
    order = np.argsort(-np.abs(amounts), kind="stable")
    running: np.ndarray | None = np.cumsum([contributions.baseline, *amounts[order]])
    if contributions.measure.scale == "raw":
        running = None if row.link.shape == "softmax" else row.link(np.array([running]))[0]
    classes = model.schema.target.classes
    chances = [1 - responses[0], *responses] if len(responses) < len(classes) else responses
    return Case(
        by=contributions.by,
        terms=tuple(contributions.terms[term] for term in order),
        contributions=amounts[order],
        baseline=contributions.baseline,
        row={name: _own_value(j, row) for j, name in enumerate(model.features)},
        typical_row=typical_values(reference),
        ranges=dict(reference.remember("seen ranges", lambda: _seen_ranges(reference))),
        raw=float(row.raw[output, 0]),
        prediction=responses[output],
        average_prediction=float(reference.mean_response[output]),
        running=running,
        centered=contributions.centered,
        measure=contributions.measure,
        response_measure=Measure.for_model(model, "response", output),
        chances=dict(zip(classes, chances, strict=False)),
    )


def typical_values(rows: RowSet) -> dict[str, Level]:
    """Each feature's `typical_value`, by name."""
    names = rows.model.features
    found = rows.remember("typical", lambda: [typical_value(j, rows) for j in range(len(names))])
    return dict(zip(names, found, strict=True))


def typical_cell(feature: Feature, masses: np.ndarray, ordinary: np.ndarray) -> int:
    """The cell of the `typical_value`, from each cell's mass and the cells that hold amounts."""
    running = masses[ordinary].cumsum()
    if feature.categorical or not running.any():
        return int(masses.argmax())
    return int(ordinary[np.searchsorted(running, running[-1] * (0.5 - 1e-12))])


def typical_value(position: int, rows: RowSet) -> Level:
    """A feature's heaviest level, or the weighted median of its amounts. NaN is missing.

    The median is a value that some row has, and special codes play no part in it. On a cluster it
    lies in the right cell, so it predicts the same, and a sample finds its place within.
    """
    feature, cells = rows.model.schema.features[position], rows.model.ensemble.cells
    masses = rows.masses[cells.slots(position)][: cells.missing(position) + 1]
    ordinary, _ = kinds_of_cells(position, rows)
    cell = typical_cell(feature, masses, ordinary)
    if feature.levels is not None:
        return [*feature.levels, math.nan][cell]
    if not (total := masses[ordinary].sum()):
        return float(np.append(CellRanges.of(position, rows).lows, np.nan)[cell])
    share = (total / 2 - masses[ordinary[ordinary < cell]].sum()) / masses[cell]
    least, negated = rows.ranges[cells.slots(position)][cell]
    if least == -negated:
        return float(least)
    if not isinstance(near := rows, Rows):
        near = rows.remember("sample", lambda: rows.sample(_SAMPLE_OF_A_CLUSTER))
    near = near.where(near.cells_of(position) == cell)
    if not near.mass:
        return float(CellRanges.of(position, rows).lows[cell])
    values = near.column(position)
    order = np.argsort(values)
    reached = near.weights[order].cumsum()
    return float(values[order[np.searchsorted(reached, reached[-1] * share * (1 - 1e-9))]])


def _own_value(position: int, row: Rows) -> Level:
    feature, (value,) = row.model.schema.features[position], row.column(position)
    if feature.levels is None or np.isnan(value):
        return float(value)
    if value < len(feature.levels) - feature.pooled:
        return feature.levels[int(value)]
    return as_level(feature.series(row.frame).iloc[0])


def _seen_ranges(reference: RowSet) -> dict[str, tuple[float, float]]:
    numeric = [(j, f) for j, f in enumerate(reference.model.schema.features) if not f.categorical]
    return {feature.name: ends for j, feature in numeric if (ends := seen_range(j, reference))}
