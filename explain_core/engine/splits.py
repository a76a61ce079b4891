"""Turns a forest's thresholds and level sets into cells, and each split into a set of them."""

import numpy as np

from explain_core.data.schema import Schema
from explain_core.engine.cells import Cells
from explain_core.engine.cuts import original_cuts
from explain_core.engine.forest import Forest
from explain_core.engine.ragged import Ragged


def cells_and_splits(forest: Forest, schema: Schema) -> tuple[Cells, Ragged]:
    """The cells, and for each node the slots at which going left switches on or off."""
    nodes = forest.nodes
    levels = np.array([-1 if f.levels is None else len(f.levels) for f in schema.features])
    splits = _reachable_splits(forest)
    categorical = levels[nodes.feature[splits]] >= 0
    on_numbers, on_levels = splits[~categorical], splits[categorical]
    on_zero = on_numbers[nodes.zero_is_missing[on_numbers]]

    # A zero that counts as missing needs a cell of its own: a cut just below it, and one at it.
    owners = np.concatenate([on_numbers, on_zero, on_zero])
    zero_cuts = np.repeat([np.nextafter(0, -1), 0], len(on_zero))
    thresholds = np.concatenate([nodes.threshold[on_numbers], zero_cuts])
    cuts, ends = _place_cuts(nodes.feature[owners], thresholds, forest, schema)
    cells = Cells(cuts, levels)
    left_end, zero_start, zero_end = np.split(ends, np.cumsum([len(on_numbers), len(on_zero)]))

    zero_goes_left = zero_end <= left_end[nodes.zero_is_missing[on_numbers]]
    moved = zero_goes_left != nodes.missing_left[on_zero]
    with_missing = splits[nodes.missing_left[splits]]
    missing = cells.missing(nodes.feature[with_missing])
    runs = [
        (on_numbers, np.zeros_like(left_end), left_end),
        (on_zero[moved], zero_start[moved], zero_end[moved]),
        (with_missing, missing, missing + 1),
        _runs_of_levels(forest, on_levels, levels[nodes.feature[on_levels]]),
    ]
    owner = np.concatenate([owner for owner, _, _ in runs] * 2)
    switch = np.concatenate([run[side] for side in (1, 2) for run in runs])
    slots = cells.offsets[nodes.feature[owner]] + switch
    return cells, Ragged.gather(owner, slots, len(nodes.left))


def _reachable_splits(forest: Forest) -> np.ndarray:
    left, right = forest.nodes.left, forest.nodes.right
    reached = np.zeros(len(left), bool)
    frontier = forest.roots
    while frontier.size:
        fresh = np.zeros_like(reached)
        fresh[frontier] = True
        frontier = np.flatnonzero(fresh & ~reached & (left >= 0))
        reached[frontier] = True
        frontier = np.concatenate([left[frontier], right[frontier]])
    return np.flatnonzero(reached)


def _place_cuts(
    features: np.ndarray, thresholds: np.ndarray, forest: Forest, schema: Schema
) -> tuple[list[np.ndarray], np.ndarray]:
    """Each feature's cuts, and for each threshold how many of its feature's cells go left."""
    scalers = [feature.scaler for feature in schema.features]
    moved = np.empty(len(thresholds))
    for scaler in set(scalers):
        chosen = np.array([other == scaler for other in scalers])[features]
        distinct, which = np.unique(thresholds[chosen], return_inverse=True)
        moved[chosen] = original_cuts(distinct, scaler, forest.cast)[which]

    # In order of feature and cut. Infinity sends all cells left without being a cut, and NaN none.
    order = np.argsort(moved)
    order = order[np.argsort(features[order], kind="stable")]
    feature, cut = features[order], moved[order]
    is_new = cut < np.inf
    is_new[1:] &= (cut[1:] != cut[:-1]) | (feature[1:] != feature[:-1])
    cuts = Ragged.of(np.bincount(feature[is_new], minlength=len(scalers)), cut[is_new])
    ends = np.zeros(len(moved), np.int64)
    ends[order] = (is_new.cumsum() - cuts.starts[feature] + (cut == np.inf)) * ~np.isnan(cut)
    return cuts.lists(), ends


def _runs_of_levels(
    forest: Forest, splits: np.ndarray, levels: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """One run of a single cell for each level that a split sends left."""
    split, level = np.nonzero(forest.level_sets[forest.nodes.level_set[splits]])
    real = level <= levels[split]
    split, level = split[real], level[real]
    cell = level + (level == levels[split])  # the unseen cell comes after the missing one
    return splits[split], cell, cell + 1
