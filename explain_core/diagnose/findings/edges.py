"""Jumps in the outermost rows of a feature's range, which the curve further in does not explain."""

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

_EDGE = 0.05  # the share of rows at each end
_LEAST_JUMP = 0.5
# Trees often spread one step over neighbouring cells: up to so many, with this share of rows.
_MOST_BETWEEN = 6
_SHARE_BETWEEN = 0.01
_INNER_ROWS = 0.1  # the share of rows, next to the jump, that sets the trend
_STEEPENING = 3  # a smooth curve may grow this much steeper towards its end
_FARTHEST = 3  # times the inner cells' whole range
_FEWEST_CELLS = 3  # a yes-or-no feature has no range to be at the edge of


def edge_jumps(outline: Outline) -> Iterator[Suspicion]:
    """The largest jump at each end of a numeric feature's curve."""
    axis = outline.axis
    if axis.lows is None or axis.highs is None or np.ptp(outline.values) < _LEAST_JUMP:
        return
    filled = outline.filled
    if len(filled) < _FEWEST_CELLS and (axis.lows == axis.highs)[filled].all():
        return
    for end, cells in (("low", filled), ("high", filled[::-1])):
        counts = outline.counts[cells]
        outermost = int(np.searchsorted(np.cumsum(counts), _EDGE * counts.sum(), "right"))
        jumps = [
            (_jump(outline, cells[:beyond], cells[beyond + gap :]), beyond, gap)
            for beyond in range(1, outermost + 1)
            for gap in range(min(_MOST_BETWEEN, outermost - beyond) + 1)
            if counts[beyond : beyond + gap].sum() <= _SHARE_BETWEEN * outline.total
        ]
        size, beyond, gap = max(jumps, key=lambda jump: jump[0], default=(0.0, 0, 0))
        if size >= _LEAST_JUMP:
            score = outline.score(size, cells[:beyond])
            words = partial(_in_words, outline, end, cells[:beyond], cells[beyond + gap], score)
            yield Suspicion(("edge", axis.feature.name, end), score, words)


def _jump(outline: Outline, outer: np.ndarray, inner: np.ndarray) -> float:
    """How far the step from the inner cells to the outer ones exceeds the inner cells' trend."""
    values, places = outline.values, outline.axis.values
    step = values[outer[-1]] - values[inner[0]]
    if abs(step) < _LEAST_JUMP:
        return 0.0
    # Both sides must stay at their level, or else this is the flank of a spike.
    lasting = outline.mean(outer) - outline.mean(outline.next_rows(inner, outline.few))
    if lasting * step <= 0:
        return 0.0
    nearby = outline.next_rows(inner, _INNER_ROWS * outline.total)
    half = outline.next_rows(inner, outline.total / 2)
    reach = float(places[outer[-1]] - places[inner[0]]) * (1 if step > 0 else -1)
    local, broad = (reach * _slope(outline, inner[: max(len(near), 2)]) for near in (nearby, half))
    # No trend says anything about a value far beyond all the others, such as an age of 999.
    is_far = abs(reach) > _FARTHEST * abs(places[inner[0]] - places[inner[-1]])
    explained = 0.0 if is_far else _STEEPENING * max(0.0, local, broad)
    if broad > 0:
        # A curve that climbs in coarse steps may well take one more.
        explained += np.abs(np.diff(values[half])).max(initial=0)
    return float(min(abs(step), abs(lasting)) - explained)


def _slope(outline: Outline, cells: np.ndarray) -> float:
    """From the first of these cells to the last."""
    if len(cells) < 2:
        return 0.0
    ends = cells[[0, -1]]
    return float(np.diff(outline.values[ends])[0] / np.diff(outline.axis.values[ends])[0])


def _in_words(
    outline: Outline, end: str, outer: np.ndarray, inner: int, score: float
) -> Finding | None:
    curve, axis = outline.shown, outline.axis
    before, after = curve.average[inner], curve.average[outer[-1]]
    if not outline.is_noticeable(abs(after - before)):
        return None
    run = (0, int(outer[-1])) if end == "low" else (int(outer[-1]), axis.ordinary - 1)
    rows, label = int(outline.counts[outer].sum()), axis.feature.label
    return Finding(
        "edge",
        f"The prediction jumps at the {end} end of {label}",
        f"Once {label} is {run_text(axis, *run)}, {predicted(curve)} abruptly "
        f"{move_text(curve, before, after)}. "
        f"{'That rests on only' if rows < outline.few else 'That touches'} "
        f"{rows_text(rows, outline.total)}.",
        "Extreme values are often errors, or codes such as 999 for “unknown”. Look at these rows: "
        "more extreme cases are treated like them.",
        score,
        (axis.feature.name,),
        outline.output,
        rows,
        (run,),
        lies_outside(axis, run),
        "Beyond the jump",
    )
