"""Pairs so strong that, for some rows, a feature works against its own main effect."""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from explain_core.diagnose.findings.finding import Finding, Run
from explain_core.diagnose.findings.outline import (
    Outline,
    Suspicion,
    move_text,
    outputs_of,
    predicted,
    rows_text,
    run_text,
    value_text,
)
from explain_core.diagnose.findings.thresholds import Thresholds
from explain_core.engine.tables import EffectTable
from explain_core.explain import dependence
from explain_core.explain.axis import Axis, axis_of
from explain_core.explain.explainer import Explainer
from explain_core.explain.grid import Grid, count_on, mass_on
from explain_core.explain.rows import Rows, Sums
from explain_core.models.model import Model

_LEAST_SPREAD = 0.1  # of the main effect, and of the same effect once it is turned round
_LEAST_SHARE = 0.02  # of rows
_LEAST_SCORE = 0.1
_OWN_POINTS = 40
_PARTNER_POINTS = 300  # every cell, unless the model has very many
_MOST_NAMED = 3


class _Turned(NamedTuple):
    """The cells of a partner in which a feature works the other way."""

    own: Grid
    partner: Grid
    cells: np.ndarray
    masses: np.ndarray  # own cells × partner cells
    score: float


def reversals(explainer: Explainer, outlines: list[Outline]) -> Iterator[Suspicion]:
    """Every reversal in every output. The explainer's weighting must be marginal."""
    reference, names = explainer.reference, explainer.model.features
    units = Thresholds.of(reference).raw
    by_feature: dict[str, list[Outline]] = {}
    for outline in outlines:
        by_feature.setdefault(outline.axis.feature.name, []).append(outline)
    for features, tables in _strong_pairs(explainer, units).items():
        for own, partner in (features, features[::-1]):
            grids = [
                Grid.of_at_most(_OWN_POINTS, own, reference),
                Grid.of_at_most(_PARTNER_POINTS, partner, reference),
            ]
            pairs = _on_grids(tables, grids, explainer.model) / units[:, None, None]
            # Only combinations that really occur count. Cheap weights first spare most passes.
            unrelated = np.outer(*(mass_on([grid], reference) for grid in grids)) / reference.mass
            for outline, pair in zip(by_feature[names[own]], pairs, strict=True):
                main = outline.values[outline.axis.places[grids[0].cells]]
                if not _turned(grids, main, pair, unrelated, _LEAST_SPREAD / 2).cells.size:
                    continue
                masses = reference.remember(
                    ("pair masses", own, partner), partial(mass_on, grids, reference)
                )
                found = _turned(grids, main, pair, masses, _LEAST_SPREAD)
                share = masses[:, found.cells].sum() / reference.mass
                if share >= _LEAST_SHARE and found.score >= _LEAST_SCORE:
                    key = "reversal", *(names[j] for j in features)
                    yield Suspicion(key, found.score, partial(_in_words, outline, found))


def _strong_pairs(
    explainer: Explainer, units: np.ndarray
) -> dict[tuple[int, ...], dict[int, EffectTable]]:
    """The tables, by output, of each pair that reaches far enough to turn anything round."""
    pairs: dict[tuple[int, ...], dict[int, EffectTable]] = {}
    for position, output in enumerate(outputs_of(explainer)):
        for table in explainer.decomposition(output).tables:
            if len(table.features) == 2:
                pairs.setdefault(table.features, {})[position] = table
    return {
        features: tables
        for features, tables in pairs.items()
        if any(np.abs(one.values).max() >= _LEAST_SPREAD * units[at] for at, one in tables.items())
    }


def _on_grids(tables: dict[int, EffectTable], grids: list[Grid], model: Model) -> np.ndarray:
    """A pair as outputs × own cells × partner cells, on the scale of the outlines."""
    values = np.zeros((model.outputs, *(len(grid.cells) for grid in grids)))
    for position, table in tables.items():
        axes = [table.features.index(grid.feature) for grid in grids]
        places = [table.groups[axis][grid.cells] for axis, grid in zip(axes, grids, strict=True)]
        values[position] = table.values.transpose(axes)[np.ix_(*places)]
    if model.link.name != "softmax":
        return values
    return values - (values.sum(axis=0) - values) / (model.outputs - 1)


def _turned(
    grids: list[Grid], main: np.ndarray, pair: np.ndarray, masses: np.ndarray, least: float
) -> _Turned:
    """Where main effect plus pair, regressed on the main effect, has a clearly negative slope."""
    rows = masses.sum(axis=0)
    shares = masses / np.where(rows > 0, rows, 1)
    centred = main[:, None] - main @ shares
    spread = np.sqrt((shares * centred**2).sum(axis=0))
    against = -(shares * centred * (centred + pair)).sum(axis=0) / np.maximum(spread, least)
    cells = np.flatnonzero((spread >= least) & (against >= least))
    # These rows miss the main effect as well as going against it, so the move counts twice.
    score = 2 * float(np.sqrt(rows[cells] @ against[cells] ** 2 / rows.sum()))
    return _Turned(grids[0], grids[1], cells, masses, score)


def _in_words(outline: Outline, found: _Turned) -> Finding | None:
    """Told by one move of the feature: for all rows, and for those in the turned cells."""
    reference, curve, axis = outline.explainer.reference, outline.shown, outline.axis
    masses = found.masses[:, found.cells].sum(axis=1)
    places = axis.places[found.own.cells]
    (sums,) = reference.total(partial(_curve_sums, found, outline.position))
    overall, turned = curve.average[places], sums / masses.sum()
    start, end = _clearest_move(overall, turned, masses)
    if not outline.is_noticeable(min(overall[end] - overall[start], turned[start] - turned[end])):
        return None
    if not axis.feature.categorical:
        start, end = sorted((start, end))
    partner = axis_of(found.partner, reference, reference, fine_histogram=False)
    where = [run_text(partner, *run) for run in _runs(found, partner.feature.categorical)]
    if len(where) > _MOST_NAMED:
        where[_MOST_NAMED - 1 :] = [f"one of {len(where) - _MOST_NAMED + 1} others"]
    label, other = axis.feature.label, partner.feature.label
    rows = int(count_on([found.partner], reference)[found.cells].sum())
    before, after = (_point_text(axis, places[point]) for point in (start, end))
    return Finding(
        "reversal",
        f"{other} reverses the effect of {label}",
        f"As {label} goes from {before} to {after}, {predicted(curve)} "
        f"{move_text(curve, overall[start], overall[end])} on the whole. But where {other} is "
        f"{', or '.join(where)}, it {move_text(curve, turned[start], turned[end])}. "
        f"That touches {rows_text(rows, outline.total)}.",
        "A feature’s own curve misleads for such rows. If the reversal makes no sense, state the "
        "direction that you expect, or train with main effects only.",
        found.score,
        (axis.feature.name, partner.feature.name),
        outline.output,
        rows,
    )


def _curve_sums(found: _Turned, position: int, rows: Rows) -> Sums:
    """The feature's partial dependence over the rows in the turned cells, times their mass."""
    places = found.partner.groups[rows.cells_of(found.partner.feature)]
    chosen = rows.where(np.isin(places, found.cells))
    if not chosen.mass:
        return (np.zeros(len(found.own.cells)),)
    whole = Grid.whole(rows.model.ensemble.cells, found.own.feature)
    average, _ = dependence.average([whole], chosen, position, linked=True)
    return (average[found.own.cells] * chosen.mass,)


def _clearest_move(overall: np.ndarray, turned: np.ndarray, masses: np.ndarray) -> tuple[int, int]:
    """The two points between which the overall curve rises and the turned one falls most."""
    opposed = np.minimum(overall - overall[:, None], turned[:, None] - turned)
    # An example should be one that many rows bear out.
    trust = np.minimum(masses / masses[masses > 0].mean(), 1)
    start, end = np.unravel_index((opposed * np.outer(trust, trust)).argmax(), opposed.shape)
    return int(start), int(end)


def _runs(found: _Turned, has_levels: bool) -> list[Run]:
    """The turned cells, with neighbouring numbers joined, the fullest first."""
    rows = found.masses.sum(axis=0)
    # Cells without rows do not part a run, and a code or missing is never part of one.
    rank = np.cumsum(rows > 0)[found.cells]
    parted = has_levels | (np.diff(rank) > 1) | (found.cells[1:] >= found.partner.ordinary)
    runs = np.split(found.cells, np.flatnonzero(parted) + 1)
    return [(int(run[0]), int(run[-1])) for run in sorted(runs, key=lambda run: -rows[run].sum())]


def _point_text(axis: Axis, cell: int) -> str:
    """One value inside a cell."""
    if axis.lows is None or axis.highs is None or cell >= axis.ordinary:
        return run_text(axis, cell, cell)
    # The outer cells may stretch far beyond where their rows are.
    return value_text(axis, axis.highs[cell] if cell == 0 else axis.lows[cell])
