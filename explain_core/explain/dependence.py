"""Partial dependence (Friedman 2001): the rows' mean of `g(f(x with the features set to z))`.

On the raw scale a leaf adds its value times the share of the weight that meets its other
conditions. On the response scale each row's own curve is built, linked, and averaged.
Accumulated local effects (Apley and Zhu 2016) take each row's curve only beside its own cell.
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from explain_core.engine.bitsets import TILE, add_to_rows, bitset_rows, padded, sum_along_curves
from explain_core.engine.blocks import block_rows, kernel
from explain_core.engine.cells import Cells
from explain_core.engine.ensemble import Ensemble
from explain_core.engine.leaves import Leaves
from explain_core.engine.ragged import Ragged
from explain_core.engine.steps import Steps, accumulate, bound_signs
from explain_core.errors import InputError
from explain_core.explain.grid import Grid, mass_on, sums_on
from explain_core.explain.rows import Rows, RowSet, Sums

# Few enough numbers to stay in the processor's cache through the steps of the link.
_LINKED_AT_ONCE = 2**16
# Exponentials of raw predictions and leaves below this size multiply without overflow.
_SAFE_EXPONENT = 100


def average(
    grids: Sequence[Grid], rows: RowSet, output: int, linked: bool
) -> tuple[np.ndarray, float]:
    """The partial dependence on the grids' product, and the rows' mean prediction as they are.

    `linked` asks for the response scale.
    """
    ensemble, link = rows.model.ensemble, rows.link
    if linked and link.shape != "linear":
        if len(grids) == 1 and link.shape in ("logistic", "exponential"):
            sums = partial(_sums_by_factors, _Jumps.of(ensemble, output, grids[0]), output)
        else:
            sums = partial(_response_sums, RowCurves(ensemble, grids), output)
        return rows.total(sums)[0] / rows.mass, float(rows.mean_response[output])
    curves, baseline = rows.remember(("raw curves", output), lambda: _raw_curves(rows, output))
    if len(grids) == 1:
        raw = curves[ensemble.cells.slots(grids[0].feature)][grids[0].cells]
    else:
        raw = _raw_surface(grids, rows, output)
    if linked:
        return link(raw[None])[0], link(np.array([[baseline]])).item()
    return raw, baseline


def row_curves(grids: Sequence[Grid], rows: Rows, output: int, linked: bool) -> np.ndarray:
    """Each row's own curve, as rows × the grids' product."""
    curves = RowCurves(rows.model.ensemble, grids)
    raw = curves.raw(rows, slice(None))
    return np.moveaxis(curves.listed((rows.link(raw) if linked else raw)[output]), -1, 0)


def _raw_curves(rows: RowSet, output: int) -> tuple[np.ndarray, float]:
    """Every feature's raw curve, per slot, and the mean raw prediction, from one pass."""
    ensemble = rows.model.ensemble
    cells, (values, boxes, (feature, bounds)) = ensemble.cells, ensemble.leaves[output]
    in_box, in_others = rows.mass_in(bounds, boxes)
    leaf, slots = boxes.owners, cells.offsets[-1]
    when_met = np.bincount(boxes.items, values[leaf] * in_others, bounds.size) / rows.mass
    moving = np.bincount(bounds.items, bound_signs(bounds) * when_met[bounds.owners], slots)
    as_they_are = values * in_box / rows.mass
    baseline = ensemble.intercepts[output] + as_they_are.sum()
    replaced = np.bincount(feature[boxes.items], as_they_are[leaf], len(cells.sizes))
    return moving.cumsum() + np.repeat(baseline - replaced, cells.sizes + 1), float(baseline)


def _raw_surface(grids: Sequence[Grid], rows: RowSet, output: int) -> np.ndarray:
    ensemble = rows.model.ensemble
    corners = _Corners.of(ensemble.leaves[output], ensemble.cells, grids)
    in_box, _ = rows.mass_in(corners.bounds, corners.boxes)
    heights = corners.heights * in_box[corners.points.owners] / rows.mass
    shape = [len(grid.cells) for grid in grids]
    table = np.bincount(corners.points.items, heights, np.prod(shape)).reshape(shape)
    return accumulate(table)[_listed_order(grids)] + ensemble.intercepts[output]


def _listed_order(grids: Sequence[Grid]) -> tuple[np.ndarray, ...]:
    """Corners run over a grid's cells in ascending order. This index gives the listed one."""
    return np.ix_(*(np.argsort(np.argsort(grid.cells)) for grid in grids))


def _response_sums(curves: "RowCurves", output: int, rows: Rows) -> Sums:
    def sum_block(block: slice) -> Sums:
        raw = curves.raw(rows, block)
        step = max(1, _LINKED_AT_ONCE // max(raw[:, 0].size, 1))
        parts = (raw[:, start : start + step] for start in range(0, raw.shape[1], step))
        return (np.concatenate([rows.sum(rows.link(part)[output], block) for part in parts]),)

    return (curves.listed(curves.sum_blocks(rows, sum_block)[0]),)


def _sums_by_factors(jumps: "_Jumps", output: int, rows: Rows) -> Sums:
    """The same along one feature, for a response that needs only `exp(raw)`."""
    ensemble, grid, logistic = rows.model.ensemble, jumps.grid, rows.link.shape == "logistic"
    sign = -rows.model.link.factor if logistic else 1.0
    raw, weights, offsets = rows.raw[output], rows.weights, ensemble.cells.offsets
    largest = max(np.abs(rows.raw_range[output]).max(), np.abs(jumps.heights).max(initial=0))
    if not rows.mass or largest * abs(sign) > _SAFE_EXPONENT:
        return _response_sums(RowCurves(ensemble, [grid]), output, rows)
    factors = np.exp(sign * jumps.heights)
    model = offsets, jumps.bounds, jumps.boxes, grid.feature, jumps.at_cell, factors

    def sum_block(block: slice) -> Sums:
        powers, own = padded(np.exp(sign * raw[block]), TILE), padded(weights[block], TILE)
        return (sum_along_curves(rows.codes(block), *model, powers, own, logistic),)

    size = block_rows((offsets[-1] + jumps.boxes.size) / 8, 8192, 2**23)
    sums = rows.sum_blocks(sum_block, max(size, TILE))[0][grid.cells]
    return (sums if logistic else rows.mass * rows.link(np.log(sums / rows.mass)[None])[0],)


def observed_means(
    grids: Sequence[Grid], rows: RowSet, output: int, linked: bool
) -> tuple[np.ndarray, np.ndarray] | None:
    """At each point, the mean real outcome (or share of a class) and those rows' mean prediction.

    A single outcome has no log-odds, so there is none on the raw scale of a model with a link.
    Nor is there for a model that predicts something other than a mean.
    """
    target = rows.model.schema.target
    if not target.name:
        raise InputError("The model was opened without a target, so there is no observed outcome.")
    if target.estimate != "mean" or not (linked or rows.model.link.name == "identity"):
        return None
    known, *sums = rows.total(partial(_outcome_sums, grids, output, linked))
    observed, fitted = np.array(sums) / np.where(known > 0, known, np.nan)
    return observed, fitted


def _outcome_sums(grids: Sequence[Grid], output: int, linked: bool, rows: Rows) -> Sums:
    target, outcomes = rows.model.schema.target, rows.outcomes
    known = np.isfinite(outcomes)
    if target.classes:
        outcomes = outcomes == (1 if target.task == "binary" else output)
    elif not linked:
        outcomes = target.scaler.apply(outcomes)
    predictions = (rows.response() if linked else rows.raw)[output]
    return sums_on(grids, rows, known, np.where(known, outcomes, 0), known * predictions)


def accumulated(grid: Grid, rows: RowSet, output: int, linked: bool) -> np.ndarray:
    """The accumulated local effect at each of a grid's cells.

    Each step is the mean jump of the rows in the two cells beside it. Special codes and missing
    have no neighbours: they get the mean change of all the other rows, were they moved there.
    """
    curves, count = RowCurves(rows.model.ensemble, [grid]), grid.ordinary
    ups, downs, apart = rows.total(partial(_jump_sums, curves, grid, output, linked))
    masses = mass_on([grid], rows)[:count]
    if not masses.any():
        label = rows.model.schema.features[grid.feature].label
        raise InputError(f"None of these rows has a value of '{label}'. Choose a wider subgroup.")
    beside = masses[:-1] + masses[1:]
    steps = (ups[:-1] + downs[1:]) / np.where(beside > 0, beside, np.inf)
    curve = np.append(0, steps.cumsum())
    return np.append(curve - np.average(curve, weights=masses), apart / masses.sum())


def _jump_sums(curves: "RowCurves", grid: Grid, output: int, linked: bool, rows: Rows) -> Sums:
    """Per ordinary cell, its rows' jumps to the next and from the last; and those to the rest."""
    count = grid.ordinary

    def sum_block(block: slice) -> Sums:
        place = grid.groups[rows.cells_of(grid.feature, block)]
        is_ordinary, place = place < count, np.minimum(place, count - 1)
        near = np.clip(place + np.array([[-1], [0], [1]]), 0, count - 1)
        rest = np.repeat(grid.cells[count:, None], len(place), axis=1)
        raw = curves.raw(rows, block)[:, np.vstack([grid.cells[near], rest]), np.arange(len(place))]
        predictions = (rows.link(raw) if linked else raw)[output]
        changes = (predictions - predictions[1]) * is_ordinary
        ups, downs = (rows.sum_by(place, count, own, block) for own in (changes[2], -changes[0]))
        return ups, downs, rows.sum(changes[3:], block)

    return curves.sum_blocks(rows, sum_block)


class RowCurves:
    """Single rows' raw predictions at every point of the grids' product.

    Along one feature only the leaves that test it are visited, since a curve passes through the
    row's own prediction; its points are all the model's cells. A grid of two may not list the
    row's own cell, so it takes all leaves. With `shapes_only`, one feature's curves have only the
    grid's points, and each is off by a constant of its own.
    """

    def __init__(
        self, ensemble: Ensemble, grids: Sequence[Grid], shapes_only: bool = False
    ) -> None:
        self._cells, self._intercepts = ensemble.cells, ensemble.intercepts
        self._listed = _listed_order(grids)
        self._anchor = grids[0].feature if len(grids) == 1 and not shapes_only else None
        if self._anchor is not None:
            self._listed, grids = (grids[0].cells,), [_every_cell(self._cells, self._anchor)]
        self._shape = [len(grid.cells) for grid in grids]
        self._corners = [_Corners.of(leaves, ensemble.cells, grids) for leaves in ensemble.leaves]
        self.size = len(self._corners) * int(np.prod(self._shape))

    def raw(self, rows: Rows, block: slice) -> np.ndarray:
        """For a block of rows: outputs × points × rows."""
        return self.of_codes(
            rows.codes(block), None if self._anchor is None else rows.raw[:, block]
        )

    def of_codes(self, codes: np.ndarray, own_raw: np.ndarray | None) -> np.ndarray:
        """The same from features × rows. One feature needs the rows' raw, as outputs × rows."""
        count, words = codes.shape[1], -(-codes.shape[1] // 64)
        sums = np.zeros((len(self._corners), int(np.prod(self._shape)), words, 64))
        for own, corners in zip(sums, self._corners, strict=True):
            add_to_rows(codes, self._cells.offsets, *corners, own)
        curves = sums.reshape(*sums.shape[:2], words * 64)
        for output, own in enumerate(curves):
            if len(self._shape) == 1:
                accumulate_rows(own[None])
            else:
                own[0] += self._intercepts[output]
                accumulate_rows(own.reshape(*self._shape, words * 64))
                accumulate_rows(own.reshape(1, self._shape[0], self._shape[1] * words * 64))
            if self._anchor is not None and own_raw is not None:
                own[:, :count] += own_raw[output] - own[codes[self._anchor], np.arange(count)]
        return curves[..., :count]

    def listed(self, per_point: np.ndarray) -> np.ndarray:
        """From points × … to the grids' listed cells × …."""
        return per_point.reshape(*self._shape, *per_point.shape[1:])[self._listed]

    def sum_blocks(self, rows: Rows, measure: Callable[[slice], Sums]) -> Sums:
        """Add up a measure of the rows' curves, over blocks whose curves fit in memory."""
        if self._anchor is not None:
            rows.raw  # noqa: B018 (computed on all cores now, rather than by each block at once)
        return rows.sum_blocks(measure, bitset_rows(self._cells.offsets, self.size))


def _every_cell(cells: Cells, feature: int) -> Grid:
    every = np.arange(cells.sizes[feature])
    return Grid(feature, every, every)


class _Jumps(NamedTuple):
    """Per cell of one feature, the boxes of the other features whose rows jump into it."""

    grid: Grid
    bounds: Ragged
    boxes: Ragged
    at_cell: Ragged
    heights: np.ndarray  # per item of `at_cell`

    @classmethod
    def of(cls, ensemble: Ensemble, output: int, grid: Grid) -> "_Jumps":
        every = _every_cell(ensemble.cells, grid.feature)
        bounds, boxes, points, heights = _Corners.of(
            ensemble.leaves[output], ensemble.cells, [every]
        )
        order = np.argsort(points.items, kind="stable")
        at_cell = Ragged.of(
            np.bincount(points.items, minlength=len(every.cells)), points.owners[order]
        )
        return cls(grid, bounds, boxes, at_cell, heights[order])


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
            place = np.searchsorted(np.sort(grid.cells), cell)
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
    """A running sum along the middle of three axes, in place and quicker than `np.cumsum`."""
    for outer in range(sums.shape[0]):
        for middle in range(1, sums.shape[1]):
            earlier, later = sums[outer, middle - 1], sums[outer, middle]
            for i in range(len(later)):
                later[i] += earlier[i]
