"""One row's contributions, with its values beside the typical ones."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from explain_core.errors import InputError
from explain_core.explain.axis import MISSING, CellRanges, axis_of
from explain_core.explain.choices import rows_of
from explain_core.explain.grid import Grid, count_on
from explain_core.explain.measure import Measure
from explain_core.explain.results import Case, Contributions
from explain_core.explain.rows import Rows, RowSet
from explain_core.text.numbers import number_text


def one_row(row: Any, reference: RowSet) -> Rows:
    """A one-row DataFrame, a Series, a dict or a position in the reference, coded."""
    if isinstance(row, int | np.integer) and isinstance(reference, Rows):
        if not 0 <= row < len(reference):
            raise InputError(f"There is no row {row}: the reference has {len(reference):,} rows.")
        row = reference.take(np.array([row]))
    if isinstance(row, Mapping | pd.Series):
        row = pd.DataFrame([dict(row)])
    rows = rows_of(reference.model, row)
    if not isinstance(rows, Rows) or len(rows) != 1:
        raise InputError("A case is exactly one row.")
    # Coded afresh, so that its prediction does not wait for those of the rows around it.
    return Rows.of(rows.model, rows.frame)


def explain_case(
    contributions: Contributions, row: Rows, reference: RowSet, output: int, measure: Measure
) -> Case:
    """The case of a row, from its contributions. `measure` is that of the response scale."""
    model, features = row.model, row.model.schema.features
    amounts = contributions.table.to_numpy()[0]
    order = np.argsort(-np.abs(amounts), kind="stable")
    terms = tuple(contributions.terms[term] for term in order)

    def per_term(texts: list[str]) -> tuple[str, ...]:
        by_name = dict(zip(model.schema.names, texts, strict=True))
        return tuple("; ".join(by_name[f.name] for f in term.features) for term in terms)

    running = None
    if model.link.name != "softmax":
        running = model.respond(np.cumsum([[contributions.baseline, *amounts[order]]], axis=1))[0]
    typical = reference.remember(
        "typical values", lambda: [_typical(j, reference) for j in range(len(features))]
    )
    return Case(
        by=contributions.by,
        terms=terms,
        contributions=amounts[order],
        values=per_term([_own_value(j, row, reference) for j in range(len(features))]),
        typical=per_term(typical),
        baseline=contributions.baseline,
        prediction=float(model.respond(row.raw)[output, 0]),
        average_prediction=float(reference.mean_response[output]),
        running=running,
        centered=contributions.centered,
        measure=contributions.measure,
        response_measure=measure,
    )


def _own_value(position: int, row: Rows, reference: RowSet) -> str:
    feature, (value,) = row.model.schema.features[position], row.column(position)
    if np.isnan(value):
        return MISSING
    if feature.levels is None:
        return _number(value, position, reference)
    if value < len(feature.levels) - feature.pooled:
        return str(feature.levels[int(value)])
    return str(feature.series(row.frame).iloc[0])


def _typical(position: int, reference: RowSet) -> str:
    """The commonest level, or the median: on a cluster, the cell that holds it."""
    feature = reference.model.schema.features[position]
    column = None if feature.categorical else reference.column(position)
    if column is not None:
        known = column[~np.isnan(column)]
        middle = (len(known) - 1) // 2
        return (
            _number(np.partition(known, middle)[middle], position, reference)
            if known.size
            else MISSING
        )
    grid = Grid.whole(reference.model.ensemble.cells, position)
    labels, counts = axis_of(grid, reference, reference).labels, count_on([grid], reference)
    if feature.categorical or not counts[:-1].any():
        return labels[counts.argmax()]
    return labels[np.searchsorted(counts[:-1].cumsum(), counts[:-1].sum() / 2)]


def _number(value: float, position: int, reference: RowSet) -> str:
    return number_text(value, among=CellRanges.of(position, reference).ends)
