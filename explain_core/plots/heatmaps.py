"""Two features at once: a heatmap with true cell edges and a scale centred on no change."""

import numpy as np

from explain_core.explain.wording import Reading, cell_label, condition
from explain_core.plots.axis_layout import AxisLayout, apart_axis, cells_apart, domains, has_order
from explain_core.plots.scales import ticks
from explain_core.plots.style import (
    CLEAR,
    FADED,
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


def heatmap_chart(
    whole: Surface, full_range: bool = False, at: int | None = None, narrow: bool = False
) -> Spec:
    """A pair, or the slice `at` of a triple. All slices of a triple share their scale and axes."""
    whole = whole.coarsened(full_range)
    surface = whole if at is None else whole.at(at)
    across, down = whole.axis_layouts(full_range)
    # A strip for missing or a special code appears when some row lies in it.
    beside, above = _strips(across, whole.counts), _strips(down, whole.counts.swapaxes(0, 1))
    columns = {"x": across} | ({"x2": beside} if len(beside.cells) else {})
    rows = {"y": down} | ({"y2": above} if len(above.cells) else {})
    thin = surface.thin(full_range)
    traces = [
        trace | {"xaxis": x_name, "yaxis": y_name}
        for x_name, x_layout in columns.items()
        for y_name, y_layout in rows.items()
        for trace in heatmap_traces(surface, thin, x_layout, y_layout)
    ]
    hatched = [trace for trace in traces if trace["type"] == "scatter"]
    if hatched:
        hatched[0] |= {"name": "No rows here", "showlegend": True}
    if any("opacity" in trace for trace in traces):
        swatch = {"symbol": "square", "size": 14, "color": tint(RAISES, FADED)}
        key = {"type": "scatter", "mode": "markers", "x": [None], "y": [None], "marker": swatch}
        traces.append(key | {"name": "Faded: few rows", "showlegend": True})

    height = max(440, 130 + 20 * len(down.cells) * down.axis.feature.categorical)
    strip = 26 * len(above.cells) / (height - 100)
    along, apart = domains(len(beside.cells), narrow)
    framed = {"showline": True, "mirror": True}
    side = down.spec(
        label_limit=12 if narrow else 32, most_ticks=300 if down.axis.histogram is None else 14
    )
    foot, room = across.spec(most_ticks=14 if has_order(across.axis) else 40), 0
    if narrow and not has_order(across.axis):  # a name cannot be told from its neighbours'
        foot = across.spec(label_limit=12, most_ticks=18)
        foot |= {"tickangle": -90, "tickfont": {"size": 11}}
        room = 6 * max(map(len, foot["ticktext"]), default=0)
    layout: Spec = {
        "xaxis": foot
        | framed
        | {"title": across.title(), "domain": along if "x2" in columns else [0, 1]},
        "yaxis": side
        | framed
        | {"title": down.title(), "domain": [0, 0.97 - strip if "y2" in rows else 1]},
        "coloraxis": colour_axis(whole.reading, whole.baseline, whole.reach, narrow),
    }
    if "x2" in columns:
        layout["xaxis2"] = _strip_axis(beside, "<br>") | {"domain": apart, "anchor": "y"}
    if "y2" in rows:
        layout["yaxis2"] = _strip_axis(above, " ") | {"domain": [1 - strip, 1], "anchor": "x"}
    margin = {"l": 8, "r": 8, "t": 30, "b": 130 + room if narrow else 8}
    return chart(traces, height=height + 60 * narrow + room, margin=margin, **layout)


def colour_axis(reading: Reading, centre: float, reach: float, narrow: bool = False) -> Spec:
    """A scale that runs equally far each way from its centre. On a phone it lies beneath."""
    low, high = centre - reach, centre + reach
    title = {
        "text": wrapped(reading.title, 34 if narrow else 46),
        "side": "right",
        "font": {"size": 13},
    }
    bar = {"title": title, "lenmode": "pixels", "len": 350, "y": 1, "yanchor": "top"}
    if narrow:
        beneath = {"xref": "container", "yref": "container", "y": 0, "yanchor": "bottom"}
        bar = beneath | {"title": title | {"side": "bottom"}, "orientation": "h", "len": 0.9}
    bar |= {"thickness": 12, "outlinewidth": 0} | ticks(reading, low, high, 3 if narrow else 6)
    return {"colorscale": DIVERGING, "cmin": low, "cmax": high, "colorbar": bar}


def _strips(axis_layout: AxisLayout, counts: np.ndarray) -> AxisLayout:
    """The cells apart from an axis that hold rows. `counts` runs along that axis first."""
    cells = [cell for cell in cells_apart(axis_layout.axis) if counts[cell].any()]
    return AxisLayout.of_levels(axis_layout.axis, np.array(cells, int))


def _strip_axis(strips: AxisLayout, space: str) -> Spec:
    return apart_axis([space.join(cell_label(strips.axis, cell).split()) for cell in strips.cells])


def heatmap_traces(
    surface: Surface,
    thin: np.ndarray,
    across: AxisLayout,
    down: AxisLayout,
    most_tooltips: int = _MOST_TOOLTIPS,
) -> list[Spec]:
    """The coloured cells, those that are `thin` faded, and hatching over those without rows."""
    block = np.ix_(across.cells, down.cells)
    values, counts = surface.values[block].T, surface.counts[block].T
    faded = thin[block].T
    cells = {
        "type": "heatmap",
        "x": across.edges.tolist(),
        "y": down.edges.tolist(),
        "coloraxis": "coloraxis",
        "hoverongaps": False,
    }
    if values.size <= most_tooltips:
        tips = np.array(_tooltips(surface.reading, values, counts, across, down), object)
        cells |= {"hoverinfo": "text"}
    else:
        tips = np.vectorize(lambda value: literal(surface.reading.text(value)), [object])(values)
        template = "%{x}, %{y}<br><b>%{hovertext}</b><br>%{text:,} rows<extra></extra>"
        cells |= {"text": counts.tolist(), "hovertemplate": template}

    def layer(chosen: np.ndarray) -> Spec:
        z, said = (np.where(chosen, grid, np.array(None)).tolist() for grid in (values, tips))
        return cells | {"z": z, "hovertext": said}

    layers = [layer(~faded), *([layer(faded) | {"opacity": FADED}] if faded.any() else [])]
    return [*layers, *_hatching(counts == 0, across, down)]


def _tooltips(
    reading: Reading, values: np.ndarray, counts: np.ndarray, across: AxisLayout, down: AxisLayout
) -> list[list[str]]:
    columns, rows = (
        [literal(condition(axis_layout.axis, cell), 70) for cell in axis_layout.cells]
        for axis_layout in (across, down)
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
