"""What the charts' sentences share. A sentence describes the model and claims no cause.

A sentence quotes cells that hold enough rows, so it never rests on a curiosity at the edge.
"""

from typing import NamedTuple

import numpy as np

from explain_core.explain.results import (
    Effect,
    Importance,
    PartialDependence,
)
from explain_core.explain.wording import cell_text, condition
from explain_core.plots.axis_layout import few_rows
from explain_core.plots.curves import Curve
from explain_core.plots.surfaces import Surface
from explain_core.text.numbers import percent, percents
from explain_core.text.words import counted, listed

_SHORT = 48  # letters, up to which two features' names are worth repeating
NO_VARIATION = "The model predicts the same for all these rows."


def extremes(values: np.ndarray, counts: np.ndarray, among: np.ndarray) -> tuple[int, int]:
    """The highest and lowest of some cells, or of all if those are level. Ties go to most rows."""
    if np.ptp(values[among]) == 0:
        among = np.arange(len(values))
    among = among[np.argsort(-counts[among], kind="stable")]
    return int(among[values[among].argmax()]), int(among[values[among].argmin()])


class Point(NamedTuple):
    value: float
    where: str  # "age is 30 and income is missing"
    again: str  # the same, once the features have been named: "they are 30 and missing"


def contrast(
    result: PartialDependence | Effect, full_range: bool = False, at: int | None = None
) -> list[Point]:
    """A high point and a low one."""
    shape = Curve.of(result) if len(result.axes) == 1 else Surface.of(result).coarsened(full_range)
    if isinstance(shape, Surface) and at is not None:
        shape = shape.at(at)
    axes = shape.axes if isinstance(shape, Surface) else result.axes
    values, points = shape.values, []
    # A whole triple is not drawn at once, so any of its cells with rows may be quoted.
    among = shape.well_filled(full_range) if len(axes) <= 2 else np.flatnonzero(shape.counts)
    for flat in extremes(values.ravel(), shape.counts.ravel(), among):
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
        points.append(Point(float(values.flat[flat]), where, again))
    return points


def leaders(labels: list[str], shares: np.ndarray, of: str = "") -> str:
    """Such as "a accounts for 52% of the variation in predictions, followed by b (12%)"."""
    rest = [
        f"{label} ({percent(share)})"
        for label, share in zip(labels[1:3], shares[1:3], strict=True)
        if share
    ]
    text = f"{labels[0]} accounts for {percent(shares[0])} of the variation in predictions{of}"
    return f"{text}, followed by {listed(rest)}." if rest else f"{text}."


def order_sentence(importance: Importance) -> str:
    """How an effect importance divides into main effects, pairs and the rest."""
    if not importance.shares.any():
        return NO_VARIATION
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
