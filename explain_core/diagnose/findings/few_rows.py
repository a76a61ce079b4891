"""Large effects that rest on few rows: rare levels, rare gaps, and narrow spikes."""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from explain_core.diagnose.findings.finding import Finding
from explain_core.diagnose.findings.outline import (
    Outline,
    Suspicion,
    lies_outside,
    predicted,
    run_text,
)
from explain_core.explain.wording import Reading
from explain_core.text.words import counted

_LEAST_EFFECT = 0.5
_WIDEST_SPIKE = 8  # cells
_NEIGHBOURS = 3  # times "few" rows, on each side of a spike


class _Spot(NamedTuple):
    size: float
    cells: np.ndarray
    around: np.ndarray  # the cells that it stands out from; none if that is the average


def thin_effects(outline: Outline) -> Iterator[Suspicion]:
    """All of a feature's thin spots, as one suspicion."""
    if np.ptp(outline.values) < _LEAST_EFFECT:
        return
    spots = _lone_cells(outline)
    if not outline.axis.feature.categorical:
        spots += _spikes(outline)
    if spots:
        spots.sort(key=lambda spot: -spot.size)
        scores = [outline.score(spot.size, spot.cells) for spot in spots]
        score = float(np.linalg.norm(scores))
        words = partial(_in_words, outline, spots, score)
        yield Suspicion(("few rows", outline.axis.feature.name), score, words)


def _lone_cells(outline: Outline) -> list[_Spot]:
    """Rare cells that have no neighbours: levels, the two values of a flag, codes and missing."""
    axis, counts = outline.axis, outline.counts
    is_flag = axis.ordinary <= 2 and np.array_equal(axis.lows, axis.highs)  # type: ignore[arg-type]
    alone = np.arange(len(axis)) >= (0 if axis.feature.categorical or is_flag else axis.ordinary)
    sizes = np.abs(outline.values)
    thin = alone & (outline.masses > 0) & (counts < outline.few) & (sizes >= _LEAST_EFFECT)
    return [_Spot(sizes[cell], np.array([cell]), np.zeros(0, int)) for cell in np.flatnonzero(thin)]


def _spikes(outline: Outline) -> list[_Spot]:
    """Runs of few rows that stand above, or below, the curve on both sides."""
    cells, found = outline.filled, []
    values = outline.values[cells]
    # A spike has a steep flank, which spares a search of every run.
    for first in (np.flatnonzero(np.abs(np.diff(values)) >= _LEAST_EFFECT / 4) + 1).tolist():
        for end in range(first + 1, min(first + _WIDEST_SPIKE + 1, len(cells))):
            run = cells[first:end]
            if outline.counts[run].sum() >= outline.few:
                break
            sides = [
                outline.next_rows(side, _NEIGHBOURS * outline.few)
                for side in (cells[:first][::-1], cells[end:])
            ]
            before, after = (outline.mean(run) - outline.mean(side) for side in sides)
            if before * after > 0 and (size := min(abs(before), abs(after))) >= _LEAST_EFFECT:
                found.append(_Spot(size, run, np.concatenate(sides)))
    apart: list[_Spot] = []
    for spot in sorted(found, key=lambda spot: -(spot.size**2) * outline.counts[spot.cells].sum()):
        if not any(np.intersect1d(spot.cells, other.cells).size for other in apart):
            apart.append(spot)
    return apart


def _in_words(outline: Outline, spots: list[_Spot], score: float) -> Finding | None:
    curve, axis, counts = outline.shown, outline.axis, outline.counts

    def level(cells: np.ndarray) -> float:
        if not cells.size:
            return curve.baseline
        return float(np.average(curve.average[cells], weights=outline.masses[cells]))

    spots = [s for s in spots if outline.is_noticeable(abs(level(s.cells) - level(s.around)))]
    if not spots:
        return None
    worst, label = spots[0], axis.feature.label
    runs = tuple((int(spot.cells[0]), int(spot.cells[-1])) for spot in spots)
    own, usual = Reading(curve.measure).texts(level(worst.cells), level(worst.around))
    own_rows, rows = counts[worst.cells].sum(), sum(counts[spot.cells].sum() for spot in spots)
    text = (
        f"When {label} is {run_text(axis, *runs[0])}, {predicted(curve)} is {own}, against {usual} "
        f"{'on either side' if worst.around.size else 'on average'}. "
        f"That rests on only {counted(own_rows)}."
    )
    if len(spots) > 1:
        others = counted(len(spots) - 1, "more level" if axis.feature.categorical else "more place")
        text += f" The same goes for {others}, with {counted(rows - own_rows)} in all."
    return Finding(
        "few rows",
        f"A large effect of {label} rests on few rows",
        text,
        "So few rows can differ by chance. Check that the effect makes sense. If it does not, "
        "merge or flatten these values on the Refine page, or correct them in your file.",
        score,
        (axis.feature.name,),
        outline.output,
        int(rows),
        runs,
        any(lies_outside(axis, run) for run in runs),
        "Few rows",
    )
