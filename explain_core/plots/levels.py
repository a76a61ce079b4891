"""A categorical feature's levels, one to a line, sorted by their value."""

from collections.abc import Sequence

import numpy as np

from explain_core.explain.axis import few_rows
from explain_core.plots.axis_layout import AxisLayout
from explain_core.plots.curves import Curve
from explain_core.plots.scales import padded, rule, value_axis
from explain_core.plots.steps import average_rule, outcome_marks, signed_bars
from explain_core.plots.style import FADED, NEUTRAL, Spec, chart, lines_axis, short_labels, tint

_MOST_MARKS = 6_000  # over all single rows


def levels_chart(curves: Sequence[Curve], full_range: bool = False, narrow: bool = False) -> Spec:
    """Bars for one curve or dots for several, highest first, with each level's rows beside it."""
    first = curves[0]
    axis_layout = AxisLayout.of(first.axis, first.histogram, full_range)
    ranked = axis_layout.cells[np.argsort(-first.values[axis_layout.cells], kind="stable")]
    cells = np.append(ranked, len(first.axis) - 1)
    labels = first.axis.labels[cells].tolist()
    lines = list(range(len(cells)))
    alone = len(curves) == 1

    traces = _single_rows(first, cells)
    thin = first.counts[cells] < few_rows(first.counts.sum())
    if alone:
        bars = {"type": "bar", "orientation": "h", "y": lines, "hoverinfo": "text"}
        tips = {"hovertext": first.tooltips(cells)} | first.error_bars(cells, "x")
        traces.append(bars | tips | signed_bars(first.values[cells], first.baseline, thin, "x"))
    else:
        traces += [_dots(curve, labels) for curve in curves]
    reach = [first.values[cells], *(trace["x"] for trace in traces if trace["type"] == "scatter")]
    if first.outcomes is not None:
        reach.append(first.outcomes[:, cells])
    if first.band is not None and alone:
        reach.append(first.band[:, cells[~thin]])
    traces += outcome_marks(first, cells, lines, "x")
    counts = first.histogram[cells]
    traces.append(_row_counts(counts))

    marks_average = not first.reading.change and (alone or curves[-1].colour == NEUTRAL)
    shapes = [rule(0.0, "x")] if first.reading.change else []
    figure = chart(
        traces,
        height=124 + len(cells) * (36 if len(cells) <= 8 else 22),
        hovermode="y" if alone else "y unified",  # Plotly tilts the labels of several traces
        xaxis=value_axis(first.reading, padded(first.baseline, *reach), 3 if narrow else 5)
        | {"domain": [0, 0.74 if narrow else 0.82]},
        xaxis2={
            "domain": [0.78 if narrow else 0.85, 1],
            "range": [0, (4 if narrow else 2.2) * max(1, int(counts.max()))],
            "title": {"text": "Rows", "standoff": 2},
            "side": "bottom" if narrow else "top",  # on a phone the legend reaches across
            "showticklabels": False,
            "showgrid": False,
            "fixedrange": True,
        },
        yaxis=lines_axis([*short_labels(labels[:-1], 15 if narrow else 42), labels[-1]])
        | {"title": axis_layout.title()},
        shapes=[average_rule(first, "x")] if marks_average else shapes,
    )
    figure["layout"]["showlegend"] |= marks_average
    return figure


def _dots(curve: Curve, labels: list[str]) -> Spec:
    """One curve of several. Another model may lack some levels, so they match by label."""
    own = {label: cell for cell, label in enumerate(curve.axis.labels)}
    lines = [line for line, label in enumerate(labels) if label in own]
    cells = np.array([own[labels[line]] for line in lines])
    opacity = np.where(curve.counts[cells] < few_rows(curve.counts.sum()), FADED + 0.1, 0.95)
    return curve.legend_entry() | {
        "type": "scatter",
        "mode": "markers",
        "x": curve.values[cells].tolist(),
        "y": lines,
        "marker": {"color": curve.colour, "size": 11, "opacity": opacity.tolist()},
        "hovertext": curve.tooltips(cells),
        "hoverinfo": "text",
    }


def _single_rows(curve: Curve, cells: np.ndarray) -> list[Spec]:
    if curve.single_rows is None:
        return []
    rows = curve.single_rows[: max(10, _MOST_MARKS // len(cells)), cells]
    stroke = {"width": 1, "color": tint(NEUTRAL, 0.5)}
    return [
        {
            "type": "scatter",
            "mode": "markers",
            "x": rows.ravel().tolist(),
            "y": list(range(len(cells))) * len(rows),
            "marker": {"symbol": "line-ns", "size": 14, "line": stroke},
            "hoverinfo": "skip",
            "name": f"{len(rows)} single rows",
            "showlegend": True,
        }
    ]


def _row_counts(counts: np.ndarray) -> Spec:
    return {
        "type": "bar",
        "orientation": "h",
        "xaxis": "x2",
        "x": counts.tolist(),
        "y": list(range(len(counts))),
        "width": 0.5,
        "marker": {"color": tint(NEUTRAL, 0.45)},
        "text": [f"{count:,}" for count in counts],
        "textposition": "outside",
        "textfont": {"size": 11},
        "constraintext": "none",
        "cliponaxis": False,
        "hoverinfo": "skip",
    }
