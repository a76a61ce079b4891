"""Curves as steps at the model's cuts, with the rows beneath, and missing and codes apart."""

from collections.abc import Sequence

import numpy as np

from explain_core.explain.axis import MISSING, few_rows
from explain_core.explain.wording import cell_label, cell_text
from explain_core.plots.axis_layout import AxisLayout, cells_apart, domains, side_axis
from explain_core.plots.curves import Curve
from explain_core.plots.scales import padded, rule, value_axis
from explain_core.plots.style import (
    FADED,
    LOWERS,
    NEUTRAL,
    RAISES,
    Spec,
    chart,
    direction_colour,
    gaps_as_none,
    literal,
    tint,
    unmeasured,
)
from explain_core.text.numbers import number
from explain_core.text.words import counted

_OUTCOMES = {
    "Observed outcome": {"color": "#0ca678", "symbol": "diamond", "size": 8},
    "Mean prediction of the same rows": {
        "color": "#9c6ade",
        "symbol": "circle-open",
        "size": 10,
        "line": {"width": 2},
    },
}
_MARK = "#f5b400"
_COLUMNS = 300  # across a curve, each about two pixels wide
_MOST_POINTS = 12_000  # over all single rows' curves


def steps_chart(curves: Sequence[Curve], full_range: bool = False, narrow: bool = False) -> Spec:
    """One or several curves of a feature whose cells have an order."""
    first = curves[0]
    axes = [curve.axis for curve in curves]
    axis_layouts = [AxisLayout.of(curve.axis, curve.counts, full_range, axes) for curve in curves]
    pairs = list(zip(curves, axis_layouts, strict=True))
    alone, has_backdrop = len(curves) == 1, curves[-1].colour == NEUTRAL
    apart, side = side_axis(axes, any(curve.histogram[-1] for curve in curves))
    span = padded(first.baseline, *(_reach(curve, axis_layout) for curve, axis_layout in pairs))

    traces = _single_rows(first, axis_layouts[0])
    if alone or has_backdrop:
        traces += _band(first, axis_layouts[0])
    shaded = alone and first.single_rows is None
    for curve, axis_layout in reversed(pairs):  # the first ends up on top
        traces += curve_traces(curve, axis_layout, shaded=shaded)
        traces.append(_marks_apart(curve, apart, span))
    traces += _outcomes(first, axis_layouts[0], apart)
    # Models share their rows, but a subgroup and its backdrop each have their own.
    for curve, axis_layout in reversed(pairs):
        if curve is first or curve.colour == NEUTRAL:
            traces += _histogram(
                curve, axis_layout, apart, curve.colour if has_backdrop else NEUTRAL
            )

    beneath, (along, beside) = {"anchor": "y2", "showline": True}, domains(len(apart), narrow)
    figure = chart(
        traces,
        height=360 if narrow else 440,
        hovermode="x",
        xaxis=axis_layouts[0].spec()
        | beneath
        | {"domain": along, "title": axis_layouts[0].title()},
        xaxis2=side | beneath | {"domain": beside},
        yaxis=value_axis(first.reading, span) | {"domain": [0.19, 1]},
        yaxis2={
            "domain": [0, 0.15],
            "title": {"text": "Rows"},
            "showticklabels": False,
            "showgrid": False,
            "fixedrange": True,
            "range": [0, 1.05],
        },
        shapes=[rule(first.baseline)] if first.reading.change else [],
    )
    figure["layout"]["legend"] = figure["layout"]["legend"] | {"traceorder": "reversed"}
    if not first.reading.change and (alone or has_backdrop):
        figure["layout"]["shapes"] = [average_rule(first, "y")]
        figure["layout"]["showlegend"] = True
    _fix_margins(figure["layout"])
    # Only a legend of several entries may need more lines than were left for it.
    figure["layout"]["margin"]["autoexpand"] = any(trace.get("showlegend") for trace in traces)
    return figure


def _fix_margins(layout: Spec) -> None:
    """Leave room for the labels beforehand. To find it by itself, Plotly draws the chart twice."""
    across, up = (layout[axis]["title"]["text"].count("<br>") for axis in ("xaxis", "yaxis"))
    ticks = max(map(len, layout["yaxis"]["ticktext"]), default=0)
    top = 36 if layout["showlegend"] else 12
    layout["margin"] = {"l": 44 + 18 * up + 7 * ticks, "r": 16, "t": top, "b": 54 + 18 * across}
    for name in ("xaxis", "xaxis2", "yaxis", "yaxis2"):
        layout[name] = unmeasured(layout[name])


def average_rule(curve: Curve, axis: str) -> Spec:
    """A dotted line at the average prediction, named in the legend."""
    whose = "The subgroup’s average" if curve.name else "Average prediction"
    average, rows = literal(curve.reading.text(curve.baseline)), counted(curve.histogram.sum())
    name = f"{whose}: {average} ({rows})"
    across = "paper" if axis == "y" else "y domain"
    return rule(curve.baseline, axis, across, dotted=True) | {
        "name": name,
        "showlegend": True,
        "legendrank": 0 if axis == "y" else 2000,
    }


def curve_traces(
    curve: Curve, axis_layout: AxisLayout, *, shaded: bool, columns: int = _COLUMNS
) -> list[Spec]:
    """The steps, faded where thin. With `shaded`, what raises and what lowers is coloured."""
    seen = axis_layout.visible(curve.values, columns)
    values = curve.values[seen.cells]
    # In "x" hover mode a bar answers over its whole width, so the tooltip is always the cell's.
    bars = {
        "type": "bar",
        "x": seen.centres.tolist(),
        "hovertext": curve.tooltips(seen.cells),
        "hoverinfo": "text",
    }
    if shaded and curve.axis.feature.categorical:
        bars |= curve.error_bars(seen.cells, "y")
        return [bars | signed_bars(values, curve.baseline, axis_layout.thin(curve.counts), "y")]
    shaded &= curve.band is None
    edges, cells, thin = axis_layout.stretches(curve.counts, seen)
    x, y, thin = np.repeat(edges, 2)[1:-1], np.repeat(curve.values[cells], 2), np.repeat(thin, 2)
    traces = _shading(x, np.where(thin, curve.baseline, y), curve.baseline) if shaded else []
    solid = gaps_as_none(np.where(thin, np.nan, y))
    unseen = {"base": values.tolist(), "y": [0] * len(values), "width": seen.widths.tolist()}
    return [
        *traces,
        _line(x.tolist(), y.tolist(), tint(curve.colour, FADED + 0.22)),
        _line(x.tolist(), solid, curve.colour) | curve.legend_entry(),
        bars | unseen | {"opacity": 0},
    ]


def _shading(x: np.ndarray, y: np.ndarray, baseline: float) -> list[Spec]:
    """The areas between a line and the baseline: one above it, one below."""
    areas, x = [], np.pad(x, 1, "edge")
    for colour, side in ((RAISES, np.maximum), (LOWERS, np.minimum)):
        outline = np.pad(side(y, baseline), 1, constant_values=baseline)
        corners = (outline != np.roll(outline, 1)) | (outline != np.roll(outline, -1))
        if corners.any():
            area = {"fill": "toself", "fillcolor": tint(colour, 0.15), "mode": "none"}
            areas.append(_line(x[corners].tolist(), outline[corners].tolist()) | area)
    return areas


def signed_bars(values: np.ndarray, baseline: float, thin: np.ndarray, along: str) -> Spec:
    """Bars from the baseline to each value, in the colours of "raises" and "lowers"."""
    changes = (values - baseline).tolist()
    colours = [
        tint(direction_colour(change), FADED if faded else 0.9)
        for change, faded in zip(changes, thin, strict=True)
    ]
    return {along: changes, "base": baseline, "width": 0.72, "marker": {"color": colours}}


def _line(x: list, y: list, colour: str = NEUTRAL, width: float = 2.5) -> Spec:
    line = {"color": colour, "width": width, "simplify": False}
    return {"type": "scatter", "mode": "lines", "x": x, "y": y, "line": line, "hoverinfo": "skip"}


def _reach(curve: Curve, axis_layout: AxisLayout) -> np.ndarray:
    """The values that the vertical axis must hold. A cell apart is one only if it has rows."""
    apart = cells_apart(curve.axis)
    cells = np.append(axis_layout.cells, apart[curve.counts[apart] > 0])
    parts = [curve.values[cells]]
    parts += [each[:, cells] for each in (curve.single_rows, curve.outcomes) if each is not None]
    if curve.band is not None:
        parts.append(curve.band[:, axis_layout.cells[~axis_layout.thin(curve.counts)]])
    return np.concatenate(parts, axis=None)


def _band(curve: Curve, axis_layout: AxisLayout) -> list[Spec]:
    """The area in which the curve would lie for other samples of the same kind."""
    if curve.band is None or (curve.axis.feature.categorical and not curve.name):
        return []  # bars have whiskers instead
    seen = axis_layout.visible(curve.values, _COLUMNS)
    x, (low, high) = np.repeat(seen.edges, 2)[1:-1], np.repeat(curve.band[:, seen.cells], 2, 1)
    area = {"fill": "toself", "fillcolor": tint(curve.colour, 0.16), "mode": "none"}
    outline = _line([*x.tolist(), *x[::-1].tolist()], [*high.tolist(), *low[::-1].tolist()])
    return [outline | area | {"name": "Likely range (95%)", "showlegend": True}]


def _places_apart(curve: Curve, labels: list[str]) -> list[int]:
    """Where the curve's cells apart stand on a side axis with these labels."""
    codes = [cell_label(curve.axis, cell) for cell in cells_apart(curve.axis)[:-1]]
    return [labels.index(label) for label in (*codes, MISSING)]


def _marks_apart(curve: Curve, labels: list[str], span: tuple[float, float]) -> Spec:
    """A dot for missing and each special code, or an arrow at the edge for a value beyond it."""
    cells = cells_apart(curve.axis)
    values, counts = curve.values[cells], curve.counts[cells]
    shapes = np.select(
        [values < span[0], values > span[1]], ["triangle-down", "triangle-up"], "circle"
    )
    faded = tint(curve.colour, FADED + 0.2)
    whiskers = curve.error_bars(cells, "y") if counts.any() else {}
    return whiskers | {
        "type": "scatter",
        "mode": "markers",
        "xaxis": "x2",
        "x": _places_apart(curve, labels),
        "y": np.clip(values, *span).tolist(),
        "cliponaxis": bool(whiskers),
        "marker": {
            "size": 10,
            "color": np.where(counts < few_rows(curve.counts.sum()), faded, curve.colour).tolist(),
            "symbol": [
                s if rows else f"{s}-open" for s, rows in zip(shapes.tolist(), counts, strict=True)
            ],
            "line": {"width": np.where(counts, 0, 2).tolist()},
        },
        "hovertext": curve.tooltips(cells),
        "hoverinfo": "text",
    }


def _single_rows(curve: Curve, axis_layout: AxisLayout) -> list[Spec]:
    if curve.single_rows is None:
        return []
    axis_layout = axis_layout.visible(curve.values, _COLUMNS // 4)
    rows = curve.single_rows[: max(10, _MOST_POINTS // len(axis_layout.edges)), axis_layout.cells]
    # One trace for all: each row's last value is repeated to end its step, then the pen lifts.
    y = np.column_stack([rows, rows[:, -1], np.full(len(rows), None)])
    x = [*axis_layout.edges.tolist(), None] * len(rows)
    trace = _line(x, y.ravel().tolist(), tint(NEUTRAL, 0.35), width=1)
    trace["line"]["shape"] = "hv"
    return [trace | {"name": f"{len(rows)} single rows", "showlegend": True}]


def _outcomes(curve: Curve, axis_layout: AxisLayout, apart: list[str]) -> list[Spec]:
    seen = axis_layout.visible(curve.counts, _COLUMNS)
    beside = outcome_marks(curve, cells_apart(curve.axis), _places_apart(curve, apart), "y")
    unlisted = {"xaxis": "x2", "name": "", "showlegend": False}
    along = outcome_marks(curve, seen.cells, seen.centres.tolist(), "y")
    return [*(trace | unlisted for trace in beside), *along]


def outcome_marks(curve: Curve, cells: np.ndarray, places: list, along: str) -> list[Spec]:
    """What really happened in each cell, and always beside it what the model predicts there."""
    if curve.outcomes is None:
        return []
    # Few rows make a noisy mean, whatever lies around them.
    opacity = np.where(curve.counts[cells] < few_rows(curve.counts.sum()), FADED, 1.0).tolist()
    return [
        {
            "type": "scatter",
            "mode": "markers",
            along: gaps_as_none(values[cells]),
            "x" if along == "y" else "y": places,
            "marker": marker | {"opacity": opacity},
            "hoverinfo": "skip",
            "name": name,
            "showlegend": True,
        }
        for (name, marker), values in zip(_OUTCOMES.items(), curve.outcomes, strict=True)
    ]


def _histogram(curve: Curve, axis_layout: AxisLayout, labels: list[str], colour: str) -> list[Spec]:
    bins = curve.axis.histogram
    if bins is None:
        left, right, counts = (
            axis_layout.centres - 0.36,
            axis_layout.centres + 0.36,
            curve.histogram[axis_layout.cells],
        )
        tips = [counted(count) for count in counts]
    else:
        left, right, counts = axis_layout.bins(bins)
        tips = [
            f"{counted(count)} {_stretch(low, high, bins.whole_numbers)}"
            for count, low, high in zip(counts, left, right, strict=True)
        ]
    # Bins differ in width, so a bar's area shows its rows. The narrowest sets the unit.
    widths = np.where(right > left, right - left, axis_layout.widths.sum() / 20)
    heights = counts * widths.min(initial=np.inf) / widths
    apart = cells_apart(curve.axis)
    beside = curve.histogram[apart]
    tallest = max(heights.max(initial=0), beside.max(), 1e-300)
    bars = {
        "type": "bar",
        "yaxis": "y2",
        "marker": {"color": tint(colour, 0.45)},
        "hoverinfo": "text",
    }
    traces = [
        bars
        | {
            "x": ((left + right) / 2).tolist(),
            "y": (heights / tallest).tolist(),
            "width": (0.92 * widths).tolist(),
            "hovertext": tips,
        },
        bars
        | {
            "xaxis": "x2",
            "x": _places_apart(curve, labels),
            "y": (beside / tallest).tolist(),
            "width": 0.4,
            "hovertext": [
                f"{counted(curve.histogram[cell])}: {cell_text(curve.axis, cell)}" for cell in apart
            ],
        },
    ]
    return traces if beside.any() else traces[:1]


def _stretch(low: float, high: float, whole_numbers: bool) -> str:
    if whole_numbers and high - low <= 1:
        return f"at {number(round((low + high) / 2))}"
    return f"from {number(low, 4)} to {number(high, 4)}"


def with_marks(
    figure: Spec,
    curves: Sequence[Curve],
    full_range: bool,
    marks: Sequence[tuple[int, int]],
    name: str,
) -> Spec:
    """A chart of steps with a shade behind each run of cells, given by its first and last."""
    curve = curves[0]
    axis_layout = AxisLayout.of(
        curve.axis, curve.counts, full_range, [each.axis for each in curves]
    )
    shades = []
    for first, last in marks:
        drawn = np.flatnonzero((axis_layout.cells >= first) & (axis_layout.cells <= last))
        if drawn.size:
            shades.append(
                _shade("x", axis_layout.edges[drawn[0]], axis_layout.edges[drawn[-1] + 1])
            )
        if last >= (along := curve.axis.ordinary):
            shades.append(_shade("x2", max(first - along, 0) - 0.5, last - along + 0.5))
    if not shades:
        return figure
    shades[0] |= {"name": literal(name), "showlegend": True}
    layout = figure["layout"]
    return figure | {"layout": layout | {"shapes": layout["shapes"] + shades, "showlegend": True}}


def _shade(axis: str, start: float, end: float) -> Spec:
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
