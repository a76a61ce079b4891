"""Curves that turn sharply several times in a short stretch."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from explain_core.diagnose.findings.finding import Finding
from explain_core.diagnose.findings.outline import (
    Outline,
    Suspicion,
    lies_outside,
    move_text,
    predicted,
    rows_text,
    run_text,
)

_LEAST_SWING = 0.2
_LEAST_SHARE_OF_RANGE = 0.15  # smaller swings are the grain of a strong curve, not its shape
_FEWEST_TURNS = 4  # three may be a single spike
_WIDEST_TOOTH = 0.15  # the share of rows between two turns; a slower wave is a shape


def zigzags(outline: Outline) -> Iterator[Suspicion]:
    """Each series of quick turns in a numeric feature's curve."""
    cells = outline.filled
    if outline.axis.feature.categorical or len(cells) < _FEWEST_TURNS + 2:
        return
    values, masses = outline.values[cells], outline.masses[cells]
    turns = _turns(values, max(_LEAST_SWING, _LEAST_SHARE_OF_RANGE * np.ptp(values)))
    place = (np.cumsum(masses) - masses / 2) / masses.sum()
    for series in np.split(turns, np.flatnonzero(np.diff(place[turns]) > _WIDEST_TOOTH) + 1):
        if len(series) < _FEWEST_TURNS:
            continue
        touched = cells[series[0] : series[-1] + 1]
        rows = int(outline.counts[touched].sum())
        score = outline.score(np.abs(np.diff(values[series])).mean(), touched)
        words = partial(_in_words, outline, cells[series], rows, score)
        yield Suspicion(("zigzag", outline.axis.feature.name), score, words)


def _turns(values: np.ndarray, swing: float) -> np.ndarray:
    """The peaks and troughs that the curve both reaches and leaves by at least `swing`."""
    turns, heading, peak, trough = [], 0, 0, 0
    for at, value in enumerate(values):
        peak = at if value > values[peak] else peak
        trough = at if value < values[trough] else trough
        if heading >= 0 and values[peak] - value >= swing:
            turns += [peak] if heading else []
            heading, trough = -1, at
        elif heading <= 0 and value - values[trough] >= swing:
            turns += [trough] if heading else []
            heading, peak = 1, at
    return np.array(turns, int)


def _in_words(outline: Outline, turns: np.ndarray, rows: int, score: float) -> Finding | None:
    curve, axis = outline.shown, outline.axis
    swings = np.abs(np.diff(curve.average[turns]))
    if not outline.is_noticeable(swings.mean()):
        return None
    start, end = turns[swings.argmax() :][:2]
    run, label = (int(turns[0]), int(turns[-1])), axis.feature.label
    return Finding(
        "zigzag",
        f"The curve of {label} zigzags",
        f"Where {label} is {run_text(axis, *run)}, {predicted(curve)} changes direction "
        f"{len(turns)} times, across {rows_text(rows, outline.total)}. In its largest swing it "
        f"{move_text(curve, curve.average[start], curve.average[end])}.",
        "Unless you know a reason for each turn, the model may have learned chance patterns. "
        "State the direction that you expect, or train with fewer or shallower trees.",
        score,
        (axis.feature.name,),
        outline.output,
        rows,
        (run,),
        lies_outside(axis, run),
        "Zigzag",
    )
