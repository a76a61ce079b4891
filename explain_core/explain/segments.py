"""Finds the subgroups that differ most: in how a feature acts, or in the prediction itself.

Each row has a profile: its centred raw curve along the feature, or its prediction. A subgroup
scores the variance between its mean profile and that of all other rows. Every single condition is
tried, and then every second condition within the best few.
"""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from explain_core.data.bins import roundest_between
from explain_core.data.subgroups import Condition, Subgroup
from explain_core.engine.blocks import kernel
from explain_core.explain.axis import axis_of
from explain_core.explain.dependence import RowCurves
from explain_core.explain.grid import Grid, count_on, mass_on
from explain_core.explain.measure import Measure
from explain_core.explain.results import Segments, Standouts
from explain_core.explain.rows import Rows, RowSet, Sums

_MOST_FOUND = 5
_REFINED = 3  # single conditions that are given a second
_POINTS = 32  # of a curve
_LEAST_SHARE = 0.02  # of the weight
_MOST_OVERLAP = 2 / 3  # of two subgroups: the weight in both, over that in either
_WORTH_A_CONDITION = 1.15  # what a second condition must multiply the score by
# A curve must differ by so much of its own size, between the two sides and over all rows, and
# by so much of the spread of the predictions.
_LEAST_GAP, _LEAST_OF_CURVE, _LEAST_OF_PREDICTIONS = 0.25, 0.05, 0.02
_BLOCK_ROWS = 4096

Box = dict[int, np.ndarray]  # per feature, whether each of its model cells is inside
Profiles = Callable[[Rows, slice], np.ndarray]  # points × rows


class Segment(NamedTuple):
    """A box of cells, and how it differs from the rows outside it."""

    box: Box
    share: float  # of the weight
    gap: float  # the distance between the two mean profiles

    @property
    def difference(self) -> float:
        """The root of the variance between the two sides."""
        return self.gap * float(np.sqrt(self.share * (1 - self.share)))

    def holds(self, rows: Rows, block: slice = slice(None)) -> np.ndarray:
        """Which rows are inside."""
        return _holds(self.box, rows, block)


def segments_of(grid: Grid, reference: RowSet, rows: RowSet, output: int) -> Segments:
    """Where the grid's feature acts differently, with each side's curve on that grid."""
    found = _where_it_differs(grid.feature, rows, output)
    counts, masses, _ = rows.total(partial(_segment_sums, found, output))
    sums, cell_counts = np.zeros((1, len(grid.cells))), count_on([grid], rows)[None]
    if found:
        sums, cell_counts = rows.total(partial(_curve_sums, found, grid, output))
    return Segments(
        differences=np.array([own.difference for own in found]),
        axis=axis_of(grid, reference, rows),
        inside=sums[:-1] / masses[:, None],
        outside=(sums[-1] - sums[:-1]) / (rows.mass - masses[:, None]),
        cell_counts=cell_counts[:-1],
        all_counts=cell_counts[-1],
        raw_measure=Measure.for_model(rows.model, "raw", output),
        **_described(found, counts, masses, rows, output),
    )


def standouts(rows: RowSet, output: int) -> Standouts:
    """The subgroups whose mean response lies furthest from the others', for their size."""
    outputs = rows.link.coupled(output, rows.model.outputs)
    tested = [rows.model.ensemble.leaves[own].conditions.feature for own in outputs]
    found: list[Segment] = []
    if features := np.unique(np.concatenate(tested)).tolist():
        found, size = _search(partial(_responses, output), features, rows)
        found = _unlike([own for own in found if own.difference > 1e-9 * size], rows)
    counts, masses, sums = rows.total(partial(_segment_sums, found, output))
    baseline = float(rows.mean_response[output])
    return Standouts(sums / masses, baseline, **_described(found, counts, masses, rows, output))


def _described(
    found: list[Segment], counts: np.ndarray, masses: np.ndarray, rows: RowSet, output: int
) -> dict[str, Any]:
    """The fields of `FoundSubgroups`. Each picks the same rows as its segment's cells do."""
    features = rows.model.schema.features
    each = [{j: _condition(j, inside, rows) for j, inside in own.box.items()} for own in found]
    words = [[one.describe(features[j].label) for j, one in own.items()] for own in each]
    return {
        "subgroups": tuple(Subgroup(tuple(own.values())) for own in each),
        "labels": tuple(map(" and ".join, words)),
        "counts": counts.astype(np.int64),
        "masses": masses,
        "measure": Measure.for_model(rows.model, "response", output),
        "row_count": len(rows),
        "mass": rows.mass,
        "weight": rows.weight,
    }


def _where_it_differs(feature: int, rows: RowSet, output: int) -> list[Segment]:
    """The subgroups, on other features, that most change a feature's raw partial dependence."""
    ensemble, outputs = rows.model.ensemble, rows.link.coupled(output, rows.model.outputs)
    partners: set[int] = set()
    for leaves in (ensemble.leaves[own] for own in outputs):
        testing = leaves.take(np.flatnonzero(leaves.condition_on(feature) >= 0))
        partners.update(leaves.conditions.feature[testing.boxes.items].tolist())
    grid = Grid.of_at_most(_POINTS, feature, rows)
    masses = mass_on([grid], rows)
    if not (partners := partners - {feature}) or not masses.any():
        return []
    # Under softmax, only a class's score against the others' matters.
    mix = np.zeros(rows.model.outputs)
    mix[outputs], mix[output] = -1 / max(len(outputs) - 1, 1), 1
    curves = RowCurves(ensemble, [grid], shapes_only=True)
    profiles = partial(_centred_curves, curves, mix, masses / masses.sum())
    found, size = _search(profiles, sorted(partners), rows)
    mean, square = rows.average(partial(_raw_powers, mix))
    spread = np.sqrt(max(square - mean**2, 1e-12 * square))
    least = max(_LEAST_OF_CURVE * size, _LEAST_OF_PREDICTIONS * spread)
    large = [own for own in found if own.difference > least and own.gap > _LEAST_GAP * size]
    return _unlike(large, rows)


def _unlike(found: list[Segment], rows: RowSet) -> list[Segment]:
    """The best few, less any that is mostly a better one's rows under other features' names."""
    if len(found := found[: 3 * _MOST_FOUND]) < 2:
        return found
    (shared,) = rows.total(partial(_shared_masses, found))
    overlaps = shared / (np.add.outer(np.diag(shared), np.diag(shared)) - shared)
    kept: list[int] = []
    for place in range(len(found)):
        if (overlaps[place, kept] <= _MOST_OVERLAP).all():
            kept.append(place)
    return [found[place] for place in kept[:_MOST_FOUND]]


def _shared_masses(segments: list[Segment], rows: Rows) -> Sums:
    """Segments × segments: the mass of the rows in both."""

    def sum_block(block: slice) -> Sums:
        inside = np.array([own.holds(rows, block) for own in segments], float)
        return ((inside * rows.weights[block]) @ inside.T,)

    return rows.sum_blocks(sum_block, 4 * _BLOCK_ROWS)


def _curve_sums(segments: list[Segment], grid: Grid, output: int, rows: Rows) -> Sums:
    """For each segment and then for all rows: the summed response curves, and each cell's count."""
    curves, places = RowCurves(rows.model.ensemble, [grid]), len(grid.cells) + 1

    def sum_block(block: slice) -> Sums:
        place = grid.groups[rows.cells_of(grid.feature, block)]
        inside = np.array(
            [*(own.holds(rows, block) for own in segments), np.ones(len(place), bool)]
        )
        responses = rows.link(curves.raw(rows, block))[output]
        sums = curves.listed(responses @ (inside * rows.weights[block]).T).T
        return sums, np.array([np.bincount(place[own], minlength=places)[:-1] for own in inside])

    return curves.sum_blocks(rows, sum_block)


def _segment_sums(segments: list[Segment], output: int, rows: Rows) -> Sums:
    """Each segment's count, mass and summed response."""
    inside = np.array([own.holds(rows) for own in segments]).reshape(len(segments), len(rows))
    return inside.sum(axis=1), rows.sum(inside), rows.sum(inside * rows.response()[output])


def _search(profiles: Profiles, features: list[int], rows: RowSet) -> tuple[list[Segment], float]:
    """The best segment on each set of features, best first, and the mean profile's length."""
    cells = rows.model.ensemble.cells
    ((everyone,),) = rows.total(partial(_profile_sums, profiles, features, [{}]))
    whole = everyone[cells.slots(features[0])].sum(axis=0)

    def best_within(box: Box, sums: np.ndarray) -> list[Segment]:
        found = (_best(box, j, sums[cells.slots(j)], whole, rows) for j in features)
        return sorted((own for own in found if own), key=_rank)

    singles = best_within({}, everyone)
    best = singles[:_REFINED]
    (within,) = rows.total(partial(_profile_sums, profiles, features, [own.box for own in best]))
    scores = {next(iter(own.box)): own.difference**2 for own in singles}
    pairs = []
    for single, inside in zip(best, within, strict=True):
        other_side = {j: ~own for j, own in single.box.items()}
        for box, sums in ((single.box, inside), (other_side, everyone - inside)):
            pairs += [
                own
                for own in best_within(box, sums)
                if own.difference**2 > _WORTH_A_CONDITION * max(scores.get(j, 0) for j in own.box)
            ]
    distinct: dict[frozenset[int], Segment] = {}
    for segment in sorted(singles + pairs, key=_rank):
        distinct.setdefault(frozenset(segment.box), segment)
    return list(distinct.values()), float(np.linalg.norm(whole[1:] / whole[0]))


def _rank(segment: Segment) -> float:
    # Rounded, so that the order in which rows were added up decides no tie.
    return -float(f"{segment.difference:.8g}")


def _best(
    box: Box, feature: int, sums: np.ndarray, whole: np.ndarray, rows: RowSet
) -> Segment | None:
    """The best condition on a feature within a box, which keeps at most half of all the weight.

    `sums` is cells × (mass, then the summed profile) within the box, and `whole` that of all rows.
    """
    cells = rows.model.ensemble.cells
    missing, filled = int(cells.missing(feature)), np.flatnonzero(sums[:, 0] > 1e-12 * whole[0])
    if len(filled) < 2:
        return None
    excess = sums[:, 1:] - sums[:, :1] * whole[1:] / whole[0]
    orders = [filled]
    if cells.levels[feature] >= 0:
        orders = [filled[_along_main_direction(excess[filled], sums[filled, 0])]]
    elif filled[-1] == missing:
        orders.append(np.roll(filled, 1))
    # Each candidate is a start of one of these orders.
    orders += [order[::-1] for order in orders]
    tried = np.array(orders)[:, :-1]
    shares = sums[tried, 0].cumsum(axis=1) / whole[0]
    lengths = np.linalg.norm(excess[tried].cumsum(axis=1), axis=2) / whole[0]
    allowed = (shares > _LEAST_SHARE - 1e-9) & (shares < 0.5 + 1e-9)
    if not allowed.any():
        return None
    variances = np.where(allowed, shares * (1 - shares), np.inf)
    scores = np.where(allowed, lengths**2 / variances, -1)
    at = np.unravel_index((scores >= scores.max() * (1 - 1e-9)).argmax(), scores.shape)
    inside = np.bincount(tried[at[0], : at[1] + 1], minlength=len(sums)) > 0
    if cells.levels[feature] < 0:
        inside = _as_range(inside, filled)
    inside &= box.get(feature, True)
    return Segment(box | {feature: inside}, float(shares[at]), float(lengths[at] / variances[at]))


def _along_main_direction(excess: np.ndarray, masses: np.ndarray) -> np.ndarray:
    """Levels in the order of their mean profiles, along the direction in which those vary most."""
    means = excess / masses[:, None]
    centred = means - np.average(means, axis=0, weights=masses)
    direction = np.linalg.svd(centred * np.sqrt(masses)[:, None], full_matrices=False)[2][0]
    return np.argsort(
        centred @ direction * np.sign(direction[np.abs(direction).argmax()]), kind="stable"
    )


def _as_range(inside: np.ndarray, filled: np.ndarray) -> np.ndarray:
    """Chosen cells of a number with the empty ones among them, and beyond them at an open end."""
    numbers, chosen = filled[filled < len(inside) - 1], np.flatnonzero(inside[:-1])
    if chosen.size:
        first = 0 if chosen[0] == numbers[0] else chosen[0]
        last = len(inside) - 2 if chosen[-1] == numbers[-1] else chosen[-1]
        inside[first : last + 1] = True
    return inside


def _condition(position: int, inside: np.ndarray, rows: RowSet) -> Condition:
    feature, cells = rows.model.schema.features[position], rows.model.ensemble.cells
    slots, missing = cells.slots(position), int(cells.missing(position))
    filled = rows.counts[slots] > 0
    if feature.levels is not None:
        # Pooled and unseen levels have no name, so a side that holds them names the other side.
        named = len(feature.levels) - feature.pooled
        unnamed = np.append(np.arange(named, missing), missing + 1)
        exclude = bool((inside & filled)[unnamed].any())
        if not filled[unnamed].any():
            exclude = (inside & filled).sum() > 1 + (~inside & filled).sum()
        side = (inside != exclude) & filled
        levels = tuple(feature.levels[cell] for cell in np.flatnonzero(side[:named]))
        return Condition(feature.name, levels=levels, missing=bool(side[missing]), exclude=exclude)

    gaps, chosen = bool(inside[missing] and filled[missing]), np.flatnonzero(inside[:missing])
    if not chosen.size or len(chosen) == missing:
        return Condition(feature.name, missing=True, exclude=not gaps)
    least, negated = rows.ranges[slots][:missing].T
    start, stop = chosen[0], chosen[-1] + 1
    low = -_bound(-least[start:].min(), negated[:start].min()) + 0.0 if start else None
    high = _bound(-negated[:stop].min(), least[stop:].min()) if stop < missing else None
    if start == 0 and high == least.min():
        low = high
    elif stop == missing and low == -negated.min():
        high = low
    return Condition(feature.name, low, high, missing=gaps)


def _bound(last: float, beyond: float) -> float:
    """A short number from the last value inside a range up to the first one beyond it."""
    if np.isinf(last):  # only infinities are inside
        return float(np.floor(beyond) - 1) if np.isfinite(beyond) else 0.0
    if np.isinf(beyond) or last == np.floor(last):
        return float(last)
    return float(roundest_between(np.array(last), np.array(last + 0.9 * (beyond - last))))


def _holds(box: Box, rows: Rows, block: slice) -> np.ndarray:
    held = np.ones(len(rows.weights[block]), bool)
    for feature, inside in box.items():
        held &= inside[rows.cells_of(feature, block)]
    return held


def _centred_curves(
    curves: RowCurves, mix: np.ndarray, shares: np.ndarray, rows: Rows, block: slice
) -> np.ndarray:
    """Scaled so that a profile's squared length is its variance over the feature's values."""
    own = curves.listed(np.tensordot(mix, curves.raw(rows, block), 1))
    return (own - shares @ own) * np.sqrt(shares)[:, None]


def _responses(output: int, rows: Rows, block: slice) -> np.ndarray:
    return rows.link(rows.raw[:, block])[[output]]


def _raw_powers(mix: np.ndarray, rows: Rows) -> np.ndarray:
    raw = mix @ (rows.raw - rows.model.ensemble.intercepts[:, None])
    return np.array([raw, raw**2])


def _profile_sums(profiles: Profiles, features: list[int], boxes: list[Box], rows: Rows) -> Sums:
    """Boxes × slots × (mass, then the summed profile), for these features' slots."""
    offsets = rows.model.ensemble.cells.offsets

    def sum_block(block: slice) -> Sums:
        codes, own = rows.codes(block), profiles(rows, block)
        amounts = np.ones((codes.shape[1], 1 + len(own)))
        amounts[:, 1:] = own.T
        amounts *= rows.weights[block, None]
        sums = np.zeros((len(boxes), offsets[-1], amounts.shape[1]))
        for box, within in zip(boxes, sums, strict=True):
            chosen = np.flatnonzero(_holds(box, rows, block))
            add_by_cell(codes, offsets, np.array(features), chosen, amounts, within)
        return (sums,)

    return rows.sum_blocks(sum_block, _BLOCK_ROWS)


@kernel
def add_by_cell(
    codes: np.ndarray,
    offsets: np.ndarray,
    features: np.ndarray,
    chosen: np.ndarray,
    amounts: np.ndarray,
    sums: np.ndarray,
) -> None:
    """Add each chosen row's amounts to the slot of its cell, for each of some features.

    `codes` is all features × rows, `amounts` rows × amounts, and `sums` slots × amounts.
    """
    for feature in features:
        cells, own = codes[feature], sums[offsets[feature] :]
        for i in chosen:
            for k in range(amounts.shape[1]):
                own[cells[i], k] += amounts[i, k]
