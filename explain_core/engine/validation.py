"""The invariants of an ensemble. Kernels check no bounds, so a user's arrays must pass here."""

import numpy as np

from explain_core.data.schema import Schema
from explain_core.engine.cells import Cells
from explain_core.engine.ensemble import Ensemble
from explain_core.engine.leaves import Leaves
from explain_core.engine.ragged import Ragged
from explain_core.limits import MAX_LEAVES


def check_ensemble(ensemble: Ensemble, schema: Schema) -> None:
    """Raise a ValueError unless this is a well-formed ensemble over the schema's features."""
    cells, target = ensemble.cells, schema.target
    levels = [-1 if f.levels is None else len(f.levels) for f in schema.features]
    _check_array(cells.levels, np.int64, len(levels))
    _require(cells.levels.tolist() == levels and len(cells.cuts) == len(levels))
    for cuts in cells.cuts:
        _check_array(cuts, np.float64, len(cuts))
        _require(not np.isnan(cuts).any() and (cuts[1:] > cuts[:-1]).all())
    outputs = len(target.classes) if target.task == "multiclass" else 1
    _check_array(ensemble.intercepts, np.float64, outputs)
    for leaves in ensemble.leaves:
        _check_leaves(leaves, cells)
    _require(ensemble.leaf_count <= MAX_LEAVES and np.isfinite(ensemble.magnitude))


def _check_leaves(leaves: Leaves, cells: Cells) -> None:
    values, boxes, (feature, bounds) = leaves
    _check_lists(bounds, cells.offsets[-1])
    _check_lists(boxes, bounds.size)
    _check_array(values, np.float64, boxes.size)
    _check_array(feature, np.int64, bounds.size)
    own = np.searchsorted(cells.offsets, bounds.items, "right") - 1
    _require((bounds.lengths % 2 == 0).all() and (own == feature[bounds.owners]).all())
    _require(
        (bounds.sums(np.resize([-1, 1], len(own)) * bounds.items) < cells.sizes[feature]).all()
    )
    _require(_ascend(bounds) and _ascend(Ragged(boxes.starts, feature[boxes.items])))


def _check_lists(lists: Ragged, limit: int) -> None:
    """No list is empty, and each item lies from 0 to below the limit."""
    _check_array(lists.starts, np.int64, max(len(lists.starts), 1))
    _check_array(lists.items, np.int64, lists.starts[-1])
    _require(lists.starts[0] == 0 and (lists.starts[1:] > lists.starts[:-1]).all())
    _require(((lists.items >= 0) & (lists.items < limit)).all())


def _ascend(lists: Ragged) -> bool:
    return bool(((np.diff(lists.items) > 0) | (np.diff(lists.owners) > 0)).all())


def _check_array(array: np.ndarray, dtype: type, length: int) -> None:
    _require(array.dtype == dtype and array.shape == (length,))


def _require(holds: bool | np.bool_) -> None:
    if not holds:
        raise ValueError("The arrays are not those of an ensemble.")
