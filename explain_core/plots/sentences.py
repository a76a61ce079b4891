"""One plain sentence for each chart, from its numbers. It describes the model and claims no cause.

A sentence quotes cells that hold enough rows, so it never rests on a curiosity at the edge.
"""

from typing import Any, NamedTuple

import numpy as np

from explain_core.explain.axis import Axis
from explain_core.explain.results import (
    Case,
    Contributions,
    Effect,
    Importance,
    LevelImportance,
    PartialDependence,
)
from explain_core.explain.wording import Reading, cell_text, condition, with_units
from explain_core.plots.axis_layout import few_rows
from explain_core.plots.curves import Curve, overlaid
from explain_core.plots.rankings import contribution_ranges
from explain_core.plots.surfaces import Surface
from explain_core.plots.views import Gallery, Overlay, PairStrengths
from explain_core.plots.waterfall import SLIGHT, CaseChange
from explain_core.text.numbers import number_text, percent, percents
from explain_core.text.words import counted, listed

_SHORT = 48  # letters, up to which two features' names are worth repeating
_NO_VARIATION = "The model predicts the same for all these rows."


def _extremes(values: np.ndarray, counts: np.ndarray, among: np.ndarray) -> tuple[int, int]:
    """The highest and lowest of some cells, or of all if those are level. Ties go to most rows."""
    if np.ptp(values[among]) == 0:
        among = np.arange(len(values))
    among = among[np.argsort(-counts[among], kind="stable")]
    return int(among[values[among].argmax()]), int(among[values[among].argmin()])


class _Point(NamedTuple):
    value: float
    where: str  # "age is 30 and income is missing"
    again: str  # the same, once the features have been named: "they are 30 and missing"


def _contrast(
    result: PartialDependence | Effect, full_range: bool = False, at: int | None = None
) -> list[_Point]:
    """A high point and a low one."""
    shape = Curve.of(result) if len(result.axes) == 1 else Surface.of(result).coarsened(full_range)
    if isinstance(shape, Surface) and at is not None:
        shape = shape.at(at)
    axes = shape.axes if isinstance(shape, Surface) else result.axes
    values, points = shape.values, []
    # A whole triple is not drawn at once, so any of its cells with rows may be quoted.
    among = shape.well_filled(full_range) if len(axes) <= 2 else np.flatnonzero(shape.counts)
    for flat in _extremes(values.ravel(), shape.counts.ravel(), among):
        cells = list(zip(axes, map(int, np.unravel_index(flat, values.shape)), strict=True))
        where = listed([condition(*each) for each in cells])
        again = listed([cell_text(*each) for each in cells])
        if len(axes) == 1:
            again = f"it is {again}"
        else:
            again = where if len(where) <= _SHORT else f"they are {again}"
            # A fine grid may have no well-filled cell to quote, and a heatmap fades nothing.
            if (rows := shape.counts.flat[flat]) < few_rows(shape.counts.sum()):
                where, again = (f"{text} ({counted(rows)})" for text in (where, again))
        points.append(_Point(float(values.flat[flat]), where, again))
    return points


def dependence_sentence(
    result: PartialDependence,
    difference: bool = False,
    full_range: bool = False,
    whose: str = "the",
) -> str:
    """Where the average prediction is high and where it is low."""
    reading = Reading(result.measure)
    high, low = _contrast(result, full_range)
    opening = f"With all else unchanged, {whose} average predicted {reading.noun} is"
    if high.value == low.value:
        names = listed([axis.feature.label for axis in result.axes])
        return f"{opening} {reading.text(high.value)} at every value of {names}."
    if not difference:
        first, second = reading.texts(high.value, low.value)
        return f"{opening} {first} when {high.where}, against {second} when {low.again}."
    first, second = (
        f"{Reading(result.measure, change=True).text(value - result.baseline).lstrip('+−')} "
        + ("above" if value >= result.baseline else "below")
        for value in (high.value, low.value)
    )
    usual = f"its usual {reading.text(result.baseline)}"
    return f"{opening} {first} {usual} when {high.where}, and {second} when {low.again}."


def effect_sentence(effect: Effect, full_range: bool = False, at: int | None = None) -> str:
    """Where an effect raises and lowers most. `at` holds a triple's last feature in one cell."""
    reading, label = Reading(effect.measure, change=True), effect.term.label
    high, low = _contrast(effect, full_range, at)
    held = "" if at is None else f" where {condition(effect.axes[-1], at)}"
    if high.value == low.value == 0:
        return f"The model has no effect of {label}{held}."
    if effect.reference_level is not None:
        opening = f"Compared with {effect.reference_level}, {label}"
    elif len(effect.axes) == 1:
        opening = f"On its own, {label}"
    elif effect.includes_main_effects:
        opening = f"With the main effects added, the combination{held}"
    elif len(effect.axes) == 2:
        opening = "Beyond what each does alone, the pair"
    else:
        opening = f"Beyond what they do alone and in pairs, the triple{held}"
    if high.value == low.value:
        return f"{opening} {reading.action(high.value)} throughout."
    # A reference level is itself at zero, which needs no saying.
    first, *second = (point for point in (high, low) if point.value != 0)
    where = first.again if len(effect.axes) == 1 else first.where
    rest = "".join(f", and {reading.action(p.value, again=True)} when {p.again}" for p in second)
    return f"{opening} {reading.action(first.value)} when {where}{rest}."


def _leaders(labels: list[str], shares: np.ndarray, of: str = "") -> str:
    """Such as "a accounts for 52% of the variation in predictions, followed by b (12%)"."""
    rest = [
        f"{label} ({percent(share)})"
        for label, share in zip(labels[1:3], shares[1:3], strict=True)
        if share
    ]
    text = f"{labels[0]} accounts for {percent(shares[0])} of the variation in predictions{of}"
    return f"{text}, followed by {listed(rest)}." if rest else f"{text}."


def importance_sentence(importance: Importance) -> str:
    """The three largest shares."""
    if not importance.shares.any():
        return _NO_VARIATION
    measure = importance.measure
    of = f" of {measure.subject}" if measure.level is not None and measure.kind == "score" else ""
    labels = [term.label for term in importance.terms]
    if importance.by == "effect" and len(importance.terms[0].features) == 1:
        labels[0] += " on its own"
    return _leaders(labels, importance.shares, of)


def order_sentence(importance: Importance) -> str:
    """How an effect importance divides into main effects, pairs and the rest."""
    if not importance.shares.any():
        return _NO_VARIATION
    words = {
        "main effects": "features acting on their own",
        "pairs": "pairs",
        "triples": "triples",
        "higher order": "larger combinations (higher order)",
    }
    shares = importance.shares_by_order
    if list(shares) == ["main effects"]:
        return "Every feature acts on its own: the model has no interactions."
    texts = percents(list(shares.values()))
    parts = [f"{text} from {words[kind]}" for kind, text in zip(shares, texts, strict=True)]
    return f"Of the variation in predictions, {listed(parts).replace(' from', ' comes from', 1)}."


def level_sentence(importance: LevelImportance) -> str:
    """The levels that carry the most."""
    if not importance.shares.any():
        return f"{importance.axis.feature.label} makes no difference between these rows."
    order = np.argsort(-importance.shares, kind="stable")
    labels = [f"“{label}”" for label in importance.axis.labels[order[:3]]]
    labels[0] = f"Of the levels of {importance.axis.feature.label}, {labels[0]}"
    return _leaders(labels, importance.shares[order])


def strengths_sentence(strengths: PairStrengths) -> str:
    """The strongest pair, beside all pairs together."""
    if not strengths.pairs:
        return "The model has no pairs: each feature acts on its own."
    shares, top = strengths.importance.shares, strengths.pairs[0]
    return (
        f"The strongest pair, {strengths.importance.terms[top].label}, accounts for "
        f"{percent(shares[top])} of the variation in predictions. "
        f"All pairs together, {len(strengths.pairs):,} of them, account for "
        f"{percent(shares[strengths.pairs].sum())}."
    )


def gallery_sentence(gallery: Gallery) -> str:
    """The effect that swings the widest."""
    if not gallery.effects:
        return _NO_VARIATION
    ends = [[point.value for point in _contrast(effect)] for effect in gallery.effects]
    widest = int(np.argmax([high - low for high, low in ends]))
    effect = gallery.effects[widest]
    high, low = (Reading(effect.measure, change=True).text(value) for value in ends[widest])
    return f"Of these, {effect.term.label} moves the prediction furthest: from {low} to {high}."


def _value_at(curve: Curve, value: object, label: str) -> float:
    """A curve at another model's cell, given by a value inside it and its label."""
    axis = curve.axis
    if axis.edges is None:
        return dict(zip(axis.labels, curve.values, strict=True)).get(label, np.nan)
    # NaN sorts beyond the last edge, which is just where the missing cell stands.
    return float(curve.values[np.searchsorted(axis.edges[1:], np.array(value, dtype=float))])


def _at_value(axis: Axis, cell: int) -> str:
    if axis.edges is None or cell == len(axis) - 1:
        return condition(axis, cell)
    return f"{axis.feature.label} is {number_text(_inner_value(axis, cell))}"


def _inner_value(axis: Axis, cell: int) -> Any:
    """A value where the cell's rows are. The middle of an outer cell may lie far beyond them."""
    if axis.lows is None or axis.highs is None or cell == len(axis) - 1:
        return axis.values[cell]
    return axis.lows[cell] if cell else axis.highs[cell]


def overlay_sentence(overlay: Overlay, difference: bool = False, full_range: bool = False) -> str:
    """A subgroup's range beside its backdrop's, or where several models differ most."""
    if isinstance(overlay.first, Importance):
        tops = [
            f"{result.terms[0].label} in “{name}” ({percent(result.shares[0])})"
            for name, result in overlay.results.items()
            if isinstance(result, Importance) and result.shares.any()
        ]
        return f"The most important is {listed(tops)}." if tops else _NO_VARIATION
    curves = overlaid(overlay, difference)
    first, reading = curves[0], curves[0].reading
    if overlay.backdrop == curves[-1].name and not isinstance(overlay.first, Effect):
        cells = _extremes(first.values, first.counts, first.well_filled(full_range))
        quoted = [(first.axis.values[cell], first.axis.labels[cell]) for cell in cells]
        high, low = (reading.text(_value_at(curves[-1], *each)) for each in quoted)
        own = dependence_sentence(overlay.first, difference, full_range, "the subgroup’s")[:-1]
        figures = f"it is {high}" if high == low else f"the figures are {high} and {low}"
        return f"{own}; for {curves[-1].name[:1].lower()}{curves[-1].name[1:]}, {figures}."
    points = [
        (curve.axis, cell) for curve in curves for cell in curve.well_filled(full_range).tolist()
    ]
    values = np.array(
        [
            [_value_at(c, _inner_value(axis, cell), axis.labels[cell]) for c in curves]
            for axis, cell in points
        ]
    )
    gaps = np.nanmax(values, axis=1) - np.nanmin(values, axis=1)
    if not gaps.any():
        return "The curves agree wherever there are enough rows."
    row, where = values[gaps.argmax()], _at_value(*points[gaps.argmax()])
    upper, lower = int(np.nanargmax(row)), int(np.nanargmin(row))
    high, low = reading.texts(row[upper], row[lower])
    return (
        f"Where there are enough rows, the curves differ most when {where}:"
        f" {high} for “{curves[upper].name}”, against {low} for “{curves[lower].name}”."
    )


def contributions_sentence(result: Contributions) -> str:
    """The term that moves predictions furthest."""
    if result.values.empty:
        return "There are no contributions."
    order, marks = contribution_ranges(result)
    low, high = (Reading(result.measure, change=True).text(value) for value in marks[[0, -1], 0])
    label = result.terms[order[0]].label
    if low == high:
        return f"{label} moves the prediction furthest: {high}."
    return f"{label} moves predictions furthest: between {low} and {high} for nine rows in ten."


def case_sentence(case: Case) -> str:
    """The prediction, and what raises and lowers it most."""
    reading = Reading(case.response_measure)
    own, average = reading.texts(case.prediction, case.average_prediction)
    reasons = []
    for sign, verb in ((1, "raises"), (-1, "lowers")):
        if (sign * case.contributions > SLIGHT * np.abs(case.contributions).max(initial=0)).any():
            at = int((sign * case.contributions).argmax())
            features = case.terms[at].features
            value = f" ({with_units(case.values[at], features)})" if features else ""
            reasons.append(f"{case.terms[at].label}{value} {verb} it most")
    opening = f"The predicted {reading.noun} is {own}, against {average} on average"
    return f"{opening}: {', and '.join(reasons)}." if reasons else f"{opening}."


def change_sentence(change: CaseChange) -> str:
    """The prediction before and after, and the contribution that moved furthest."""
    reading = Reading(change.after.response_measure)
    old, new = change.before.prediction, change.after.prediction
    before, after = reading.texts(old, new)
    verb = f"{'rises' if new > old else 'falls'} from {before} to {after}"
    verb = f"stays at {after}" if before == after else verb
    opening = f"With these edits, the predicted {reading.noun} {verb}"
    if not change.moves:
        return f"{opening}."
    _, at, move = change.moves[0]
    size = Reading(change.after.measure, change=True).text(move)
    return f"{opening}; the contribution of {change.after.terms[at].label} moved most ({size})."
