"""Shades the stretches of a curve that a finding is about."""

from collections.abc import Sequence

import numpy as np

from explain_core.plots.axis_layout import AxisLayout
from explain_core.plots.curves import Curve
from explain_core.plots.style import Spec, literal, tint

_MARK = "#f5b400"


def with_marks(
    figure: Spec,
    curves: Sequence[Curve],
    full_range: bool,
    marks: Sequence[tuple[int, int]],
    name: str,
) -> Spec:
    """A chart of steps with a band behind each run of cells, given by its first and last."""
    curve = curves[0]
    track = AxisLayout.of(curve.axis, curve.counts, full_range, [each.axis for each in curves])
    bands = []
    for first, last in marks:
        drawn = np.flatnonzero((track.cells >= first) & (track.cells <= last))
        if drawn.size:
            bands.append(_band("x", track.edges[drawn[0]], track.edges[drawn[-1] + 1]))
        if last == len(curve.axis) - 1:
            bands.append(_band("x2", -0.5, 0.5))
    if not bands:
        return figure
    bands[0] |= {"name": literal(name), "showlegend": True}
    layout = figure["layout"]
    return figure | {"layout": layout | {"shapes": layout["shapes"] + bands, "showlegend": True}}


def _band(axis: str, start: float, end: float) -> Spec:
    return {
        "type": "rect",
        "layer": "below",
        "xref": axis,
        "x0": float(start),
        "x1": float(end),
        "yref": "paper",
        "y0": 0,
        "y1": 1,
        "fillcolor": tint(_MARK, 0.18),
        "line": {"color": tint(_MARK, 0.6), "width": 1},
    }
