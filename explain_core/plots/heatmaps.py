"""Two features at once: a heatmap with true cell edges and a scale centred on no change."""

import numpy as np

from explain_core.explain.wording import Reading, condition
from explain_core.plots.axis_layout import AxisLayout, has_order
from explain_core.plots.scales import ticks
from explain_core.plots.steps import missing_axis
from explain_core.plots.style import (
    CLEAR,
    LOWERS,
    NEUTRAL,
    RAISES,
    Spec,
    chart,
    literal,
    tint,
    wrapped,
)
from explain_core.plots.surfaces import Surface
from explain_core.text.words import counted

# The middle is see-through, so "no change" is the colour of the page in either theme.
DIVERGING = [
    [0, tint(LOWERS, 1)],
    [0.5, tint(LOWERS, 0)],
    [0.5, tint(RAISES, 0)],
    [1, tint(RAISES, 1)],
]
_MOST_TOOLTIPS = 2_500  # beyond this many cells, a tooltip gives only the value and the rows


def heatmap_chart(whole: Surface, full_range: bool = False, at: int | None = None) -> Spec:
    """A pair, or the slice `at` of a triple. All slices of a triple share their scale and axes."""
    whole = whole.coarsened(full_range)
    surface = whole if at is None else whole.at(at)
    across, down = whole.tracks(full_range)
    # A strip for the missing cell appears when some row lies in it.
    columns = {"x": across} | ({"x2": _missing(across)} if whole.counts[-1].any() else {})
    rows = {"y": down} | ({"y2": _missing(down)} if whole.counts[:, -1].any() else {})
    traces = [
        trace | {"xaxis": x_name, "yaxis": y_name}
        for x_name, x_track in columns.items()
        for y_name, y_track in rows.items()
        for trace in heatmap_traces(surface, x_track, y_track)
    ]
    hatched = [trace for trace in traces if trace["type"] == "scatter"]
    if hatched:
        hatched[0] |= {"name": "No rows here", "showlegend": True}

    height = max(440, 130 + 20 * len(down.cells) * down.axis.feature.categorical)
    strip = 34 / height
    framed = {"showline": True, "mirror": True}
    layout: Spec = {
        "xaxis": across.layout(most_ticks=14 if has_order(across.axis) else 40)
        | framed
        | {"title": across.title(), "domain": [0, 0.87 if "x2" in columns else 1]},
        "yaxis": down.layout(label_limit=20, most_ticks=300 if down.axis.histogram is None else 14)
        | framed
        | {
            "title": down.title(),
            "domain": [0, 1 - 1.3 * strip if "y2" in rows else 1],
        },
        "coloraxis": colour_axis(whole.reading, whole.baseline, whole.reach),
    }
    if "x2" in columns:
        layout["xaxis2"] = missing_axis() | {"domain": [0.91, 1], "anchor": "y"}
    if "y2" in rows:
        layout["yaxis2"] = missing_axis() | {"domain": [1 - strip, 1], "anchor": "x"}
    return chart(traces, height=height, margin={"l": 8, "r": 8, "t": 30, "b": 8}, **layout)


def colour_axis(reading: Reading, centre: float, reach: float) -> Spec:
    """A scale that runs equally far each way from its centre."""
    low, high = centre - reach, centre + reach
    title = {"text": wrapped(reading.title, 46), "side": "right", "font": {"size": 13}}
    bar = {"title": title, "thickness": 12, "outlinewidth": 0, "lenmode": "pixels", "len": 350}
    return {
        "colorscale": DIVERGING,
        "cmin": low,
        "cmax": high,
        "colorbar": bar | {"y": 1, "yanchor": "top"} | ticks(reading, low, high),
    }


def _missing(track: AxisLayout) -> AxisLayout:
    return AxisLayout.of_levels(track.axis, np.array([len(track.axis) - 1]))


def heatmap_traces(
    surface: Surface, across: AxisLayout, down: AxisLayout, most_tooltips: int = _MOST_TOOLTIPS
) -> list[Spec]:
    """The coloured cells, and hatching over those without rows."""
    block = np.ix_(across.cells, down.cells)
    values, counts = surface.values[block].T, surface.counts[block].T
    cells = {
        "type": "heatmap",
        "x": across.edges.tolist(),
        "y": down.edges.tolist(),
        "z": values.tolist(),
        "coloraxis": "coloraxis",
    }
    if values.size <= most_tooltips:
        cells |= {"hovertext": _tooltips(surface.reading, values, counts, across, down)}
        cells |= {"hoverinfo": "text"}
    else:
        said = np.vectorize(lambda value: literal(surface.reading.text(value)), [object])(values)
        template = "%{x}, %{y}<br><b>%{hovertext}</b><br>%{text:,} rows<extra></extra>"
        cells |= {"hovertext": said.tolist(), "text": counts.tolist(), "hovertemplate": template}
    return [cells, *_hatching(counts == 0, across, down)]


def _tooltips(
    reading: Reading, values: np.ndarray, counts: np.ndarray, across: AxisLayout, down: AxisLayout
) -> list[list[str]]:
    columns, rows = (
        [literal(condition(track.axis, cell), 70) for cell in track.cells]
        for track in (across, down)
    )
    said = {value: literal(reading.detail(value)) for value in np.unique(values).tolist()}
    return [
        [
            f"{column}<br>{row}<br><b>{said[value]}</b><br>{counted(count)}"
            for column, value, count in zip(columns, row_values, row_counts, strict=True)
        ]
        for row, row_values, row_counts in zip(rows, values.tolist(), counts.tolist(), strict=True)
    ]


def _hatching(empty: np.ndarray, across: AxisLayout, down: AxisLayout) -> list[Spec]:
    """One outline for each run of empty cells in a row."""
    turns = np.diff(empty.astype(int), axis=1, prepend=0, append=0)
    rows, starts = np.nonzero(turns == 1)
    if not len(rows):
        return []
    left, right = across.edges[starts], across.edges[np.nonzero(turns == -1)[1]]
    low, high, lift = down.edges[rows], down.edges[rows + 1], np.full(len(rows), None)
    stripes = {"shape": "/", "size": 6, "solidity": 0.2, "fgcolor": NEUTRAL, "bgcolor": CLEAR}
    return [
        {
            "type": "scatter",
            "mode": "none",
            "x": np.column_stack([left, right, right, left, left, lift]).ravel().tolist(),
            "y": np.column_stack([low, low, high, high, low, lift]).ravel().tolist(),
            "fill": "toself",
            "fillcolor": CLEAR,
            "fillpattern": stripes | {"fgopacity": 1},
            "hoverinfo": "skip",
        }
    ]
