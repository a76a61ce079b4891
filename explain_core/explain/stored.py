"""Keeps a weighting's purified tables and the reference's moments and baselines in an npz file.

The file is a cache: whatever is wrong with it, the remedy is to compute it again.
"""

from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, get_args

import numpy as np

from explain_core.engine.ragged import Ragged
from explain_core.engine.tables import Tables, TablesTooLarge
from explain_core.errors import InputError
from explain_core.explain.contributions import Moments, RawTerms, moments, reference_baselines
from explain_core.explain.decomposition import Cascade
from explain_core.explain.effects import purification
from explain_core.explain.results import By, Weighting
from explain_core.explain.rows import RowSet
from explain_core.models.baselines import Baselines

_LAYOUT = 3
_TABLE_PARTS = 6


def save(path: Path, reference: RowSet, weighting: Weighting) -> None:
    """Write what there is for every output. Closed-form tables beyond the limit are left out."""
    arrays: dict[str, Any] = {"stamp": _stamp(reference, weighting)}
    for output in range(len(reference.model.ensemble.leaves)):
        decomposition = purification(reference, weighting, output)
        arrays[f"{output}/intercept"] = decomposition.intercept
        terms = RawTerms.of(reference, weighting, "feature", output)
        if output == terms.outputs[-1]:  # outputs that are coupled share their baselines
            for part, array in enumerate(reference_baselines(reference, terms)):
                arrays[f"{output}/baselines/{part}"] = array
        with suppress(TablesTooLarge):
            for by in get_args(By):
                arrays[f"{output}/{by}"] = moments(decomposition, by, reference)
            arrays[f"{output}/orders"] = len(decomposition.by_order)
            for order, (features, shapes, groups, values) in enumerate(decomposition.by_order):
                for part, array in enumerate((features, shapes, *groups, *values)):
                    arrays[f"{output}/{order}/{part}"] = array
    with path.open("wb") as file:
        np.savez(file, **arrays)


def load(path: Path, reference: RowSet, weighting: Weighting) -> None:
    """Make the reference remember what was stored."""
    try:
        # numpy leaves a damaged file open, and Windows then cannot replace it.
        with path.open("rb") as handle, np.load(handle) as file:
            arrays = dict(file)
    except Exception as error:
        raise InputError("The stored tables are damaged, and must be computed again.") from error
    if arrays.get("stamp") != _stamp(reference, weighting):
        raise InputError("The stored tables are out of date, and must be computed again.")
    for output in range(len(reference.model.ensemble.leaves)):
        _restore(arrays, reference, weighting, output)


def _restore(
    arrays: dict[str, np.ndarray], reference: RowSet, weighting: Weighting, output: int
) -> None:
    if weighting == "marginal":
        decomposition = purification(reference, weighting, output)
    else:
        decomposition = Cascade(reference.model.ensemble, output)
    decomposition.intercept = float(arrays[f"{output}/intercept"])
    if f"{output}/orders" in arrays:
        decomposition.by_order = []
        for order in range(int(arrays[f"{output}/orders"])):
            features, shapes, *rest = (arrays[f"{output}/{order}/{n}"] for n in range(_TABLE_PARTS))
            tables = Tables(features, shapes, Ragged(*rest[:2]), Ragged(*rest[2:]))
            decomposition.by_order.append(tables)
    decomposition = reference.keep((weighting, output), lambda: decomposition)
    if f"{output}/baselines/0" in arrays:
        raw, masses, terms, responses, exact = (
            arrays[f"{output}/baselines/{part}"] for part in range(len(Baselines._fields))
        )
        key = RawTerms.of(reference, weighting, "feature", output).key
        reference.keep(key, partial(Baselines, raw, masses, terms, responses, bool(exact)))
    for by in get_args(By):
        if f"{output}/{by}" in arrays:
            reference.keep((decomposition, by), partial(Moments, *arrays[f"{output}/{by}"]))


def _stamp(reference: RowSet, weighting: Weighting) -> str:
    ensemble = reference.model.ensemble
    rows = f"{len(reference)} {reference.mass:.9g}"
    return f"{_LAYOUT} {weighting} {rows} {ensemble.leaf_count} {ensemble.magnitude:.9g}"
