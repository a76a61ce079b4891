"""Partial dependence (Friedman 2001): `PD(z) = (1/n) Σ_i g(f(x_i with the features set to z))`.

On the raw scale a leaf adds its value times the share of rows that meet its other conditions.
On the response scale each row's own curve is built, linked, and averaged.
"""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from explain_core.engine.bitsets import add_to_rows, bitset_rows
from explain_core.engine.blocks import kernel
from explain_core.engine.cells import Cells
from explain_core.engine.ensemble import Ensemble
from explain_core.engine.leaves import Leaves
from explain_core.engine.ragged import Ragged
from explain_core.engine.steps import Steps, accumulate, bound_signs
from explain_core.errors import InputError
from explain_core.explain.grid import Grid, sum_on
from explain_core.explain.rows import Rows, RowSet, Sums

# Few enough numbers to stay in the processor's cache through the steps of the link.
_LINKED_AT_ONCE = 2**16
# Scalings of the target under which the mean of responses is the response of the mean.
_STRAIGHT = ("none", "standardize", "minmax")


def average(
    grids: Sequence[Grid], rows: RowSet, output: int, linked: bool
) -> tuple[np.ndarray, float]:
    """The partial dependence on the grids' product, and the rows' mean prediction as they are."""
    model = rows.model
    straight = model.link.name == "identity" and model.schema.target.scaler.method in _STRAIGHT
    if linked and not straight:
        (sums,) = rows.total(partial(_response_sums, RowCurves(model.ensemble, grids), output))
        return sums / len(rows), float(rows.mean_response[output])
    curves, baseline = rows.remember(("raw curves", output), lambda: _raw_curves(rows, output))
    if len(grids) == 1:
        raw = curves[model.ensemble.cells.slots(grids[0].feature)][grids[0].cells]
    else:
        raw = _raw_surface(grids, rows, output)
    if linked:
        return model.respond(raw[None])[0], model.respond(np.array([[baseline]])).item()
    return raw, baseline


def row_curves(grids: Sequence[Grid], rows: Rows, output: int, linked: bool) -> np.ndarray:
    """Each row's own curve, as rows × the grids' product."""
    curves = RowCurves(rows.model.ensemble, grids)
    raw = curves.raw(rows, slice(None))
    return np.moveaxis(curves.listed((rows.model.respond(raw) if linked else raw)[output]), -1, 0)


def _raw_curves(rows: RowSet, output: int) -> tuple[np.ndarray, float]:
    """Every feature's raw curve, per slot, and the mean raw prediction, from one pass."""
    ensemble = rows.model.ensemble
    cells, (values, boxes, (feature, bounds)) = ensemble.cells, ensemble.leaves[output]
    in_box, in_others = rows.count_in(bounds, boxes)
    leaf, slots = boxes.owners, cells.offsets[-1]
    when_met = np.bincount(boxes.items, values[leaf] * in_others, bounds.size) / len(rows)
    moving = np.bincount(bounds.items, bound_signs(bounds) * when_met[bounds.owners], slots)
    as_they_are = values * in_box / len(rows)
    baseline = ensemble.intercepts[output] + as_they_are.sum()
    replaced = np.bincount(feature[boxes.items], as_they_are[leaf], len(cells.sizes))
    return moving.cumsum() + np.repeat(baseline - replaced, cells.sizes + 1), float(baseline)


def _raw_surface(grids: Sequence[Grid], rows: RowSet, output: int) -> np.ndarray:
    ensemble = rows.model.ensemble
    corners = _Corners.of(ensemble.leaves[output], ensemble.cells, grids)
    in_box, _ = rows.count_in(corners.bounds, corners.boxes)
    heights = corners.heights * in_box[corners.points.owners] / len(rows)
    shape = [len(grid.cells) for grid in grids]
    table = np.bincount(corners.points.items, heights, np.prod(shape)).reshape(shape)
    return accumulate(table) + ensemble.intercepts[output]


def _response_sums(curves: "RowCurves", output: int, rows: Rows) -> Sums:
    def sum_block(block: slice) -> Sums:
        raw = curves.raw(rows, block)
        step = max(1, _LINKED_AT_ONCE // max(raw[:, 0].size, 1))
        parts = (raw[:, start : start + step] for start in range(0, raw.shape[1], step))
        return (np.concatenate([rows.model.respond(part)[output].sum(axis=-1) for part in parts]),)

    rows.raw  # noqa: B018 (computed on all cores now, rather than by each block at once)
    size = bitset_rows(rows.model.ensemble.cells.offsets, curves.size)
    return (curves.listed(rows.sum_blocks(sum_block, size)[0]),)


def observed_means(
    grids: Sequence[Grid], rows: RowSet, output: int, linked: bool
) -> np.ndarray | None:
    """The mean real outcome of the rows at each point; for classes, the share of one class.

    A single outcome has no log-odds, so there is none on the raw scale of a model with a link.
    """
    if not rows.model.schema.target.name:
        raise InputError("The model was opened without a target, so there is no observed outcome.")
    if not linked and rows.model.link.name != "identity":
        return None
    sums, known = rows.total(partial(_outcome_sums, grids, output, linked))
    return np.divide(sums, known, out=np.full(sums.shape, np.nan), where=known > 0)


def _outcome_sums(grids: Sequence[Grid], output: int, linked: bool, rows: Rows) -> Sums:
    target, outcomes = rows.model.schema.target, rows.outcomes
    known = np.isfinite(outcomes)
    if target.classes:
        outcomes = outcomes == (1 if target.task == "binary" else output)
    elif not linked:
        outcomes = target.scaler.apply(outcomes)
    return sum_on(grids, rows, np.where(known, outcomes, 0)), sum_on(grids, rows, known)


class RowCurves:
    """Single rows' raw predictions at every point of the grids' product.

    Along one feature only the leaves that test it are visited, since a curve passes through the
    row's own prediction. A grid of two may not list the row's own cell, so it takes all leaves.
    """

    def __init__(self, ensemble: Ensemble, grids: Sequence[Grid]) -> None:
        self._cells, self._listed = (
            ensemble.cells,
            np.ix_(*(np.arange(len(g.cells)) for g in grids)),
        )
        self._anchor = grids[0].feature if len(grids) == 1 else None
        if self._anchor is not None:
            grids = [grids[0]._replace(cells=np.arange(ensemble.cells.sizes[self._anchor]))]
        self._shape = [len(grid.cells) for grid in grids]
        self._corners = [_Corners.of(leaves, ensemble.cells, grids) for leaves in ensemble.leaves]
        self.size = len(self._corners) * int(np.prod(self._shape))

    def raw(self, rows: Rows, block: slice) -> np.ndarray:
        """For a block of rows: outputs × points × rows."""
        codes = rows.codes(block)
        count, words = codes.shape[1], -(-codes.shape[1] // 64)
        sums = np.zeros((len(self._corners), int(np.prod(self._shape)), words, 64))
        for own, corners in zip(sums, self._corners, strict=True):
            add_to_rows(codes, self._cells.offsets, *corners, own)
        curves = sums.reshape(*sums.shape[:2], words * 64)
        for output, own in enumerate(curves):
            if self._anchor is not None:
                accumulate_rows(own[None])
                at_own_cell = own[codes[self._anchor], np.arange(count)]
                own[:, :count] += rows.raw[output, block] - at_own_cell
            else:
                own[0] += rows.model.ensemble.intercepts[output]
                accumulate_rows(own.reshape(*self._shape, words * 64))
                accumulate_rows(own.reshape(1, self._shape[0], self._shape[1] * words * 64))
        return curves[..., :count]

    def listed(self, per_point: np.ndarray) -> np.ndarray:
        """From points × … to the grids' listed cells × …."""
        return per_point.reshape(*self._shape, *per_point.shape[1:])[self._listed]


class _Corners(NamedTuple):
    """Per box of the other features, the corners that its rows have on the grids' product."""

    bounds: Ragged
    boxes: Ragged
    points: Ragged
    heights: np.ndarray

    @classmethod
    def of(cls, leaves: Leaves, cells: Cells, grids: Sequence[Grid]) -> "_Corners":
        conditions = np.column_stack([leaves.condition_on(grid.feature) for grid in grids])
        leaf, at, heights = Steps.of(leaves.conditions, cells).corners(conditions, leaves.values)
        # A single feature's curve is anchored afterwards, so its height at the start is moot.
        wanted = at[0] > 0 if len(grids) == 1 else np.ones(len(leaf), bool)
        point, size = np.zeros(len(leaf), np.int64), 1
        for grid, cell in zip(grids, at, strict=True):
            place = np.searchsorted(grid.cells, cell)
            wanted &= place < len(grid.cells)
            point, size = point * len(grid.cells) + place, size * len(grid.cells)
        others = leaves.without([grid.feature for grid in grids])
        boxes, box = others.take(leaf[wanted]).distinct()
        keys, merged = np.unique(box * size + point[wanted], return_inverse=True)
        points = Ragged.of(np.bincount(keys // size, minlength=boxes.size), keys % size)
        heights = np.bincount(merged, heights[wanted]).astype(float)
        return cls(leaves.conditions.bounds, boxes, points, heights)


@kernel
def accumulate_rows(sums: np.ndarray) -> None:
    """A running sum along the middle axis, several times quicker than `np.cumsum`."""
    for outer in range(sums.shape[0]):
        for middle in range(1, sums.shape[1]):
            earlier, later = sums[outer, middle - 1], sums[outer, middle]
            for i in range(len(later)):
                later[i] += earlier[i]
