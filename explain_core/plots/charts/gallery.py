"""Many small charts of effects on one shared scale."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from explain_core.explain.results import Effect, Result
from explain_core.explain.wording import Reading, axis_title
from explain_core.plots.axis_layout import AxisLayout, has_order
from explain_core.plots.charts.effect import EffectChart
from explain_core.plots.charts.overlay import stacked
from explain_core.plots.curves import Curve
from explain_core.plots.drawing import Chart, Help
from explain_core.plots.heatmaps import colour_axis, heatmap_traces
from explain_core.plots.rankings import term_link
from explain_core.plots.scales import padded, rule, ticks
from explain_core.plots.sentences import NO_VARIATION, RARE_TAIL
from explain_core.plots.steps import curve_traces
from explain_core.plots.style import (
    Spec,
    chart,
    literal,
    notice,
    short_labels,
    unmeasured,
)
from explain_core.plots.surfaces import Surface
from explain_core.text.words import counted

_PLOT, _ABOVE, _BELOW = 120, 38, 36  # pixels of each small chart: itself, its name, its ticks
_GUTTER = 0.08  # of the width
_NAMED_LEVELS = 3
_COLUMNS = 24  # across a small chart, for features with more steps than it can show
_ROOM = 26  # letters, of a name above a small chart or of all the ticks beneath it


@dataclass(frozen=True, repr=False, eq=False)
class Gallery(Result):
    """Small charts of main effects and pairs, all on one scale."""

    effects: Sequence[Effect]

    @property
    def title(self) -> str:
        return f"{counted(len(self.effects), 'effect')} on one scale"

    @cached_property
    def table(self) -> pd.DataFrame:
        if not self.effects:
            return pd.DataFrame(columns=["name", "value", "label", "count", "effect"])
        return stacked({effect.term.name: effect.table for effect in self.effects}, "name")


class GalleryChart(Chart[Gallery], draws=Gallery):
    """The effects in rows of `columns`."""

    def figure(self) -> Spec:
        return gallery_chart(self.result, 1 if self.narrow else self.columns)

    def sentence(self) -> str:
        return gallery_sentence(self.result)

    def help(self) -> Help:
        return GALLERY

    def table(self) -> pd.DataFrame:
        tables = {each.term.name: EffectChart(result=each).table() for each in self.result.effects}
        return stacked(tables, "name") if tables else self.result.table


def gallery_chart(gallery: Gallery, columns: int = 3) -> Spec:
    """Each small chart carries its features' names as its traces' `meta`."""
    effects = gallery.effects
    if not effects:
        return notice("This model has no effects: it predicts the same for every row.")
    reading = Reading(effects[0].measure, change=True)
    span = padded(0.0, *(_drawn_values(each) for each in effects if len(each.axes) == 1))
    scale = {"range": list(span), "fixedrange": True} | ticks(reading, *span, count=4)
    height = math.ceil(len(effects) / columns) * (_PLOT + _ABOVE + _BELOW)
    width = (1 - _GUTTER * (columns - 1)) / columns

    traces: list[Spec] = []
    layout: Spec = {"shapes": [], "annotations": []}
    for position, effect in enumerate(effects):
        row, column = divmod(position, columns)
        left = column * (width + _GUTTER)
        top = 1 - (row * (_PLOT + _ABOVE + _BELOW) + _ABOVE) / height
        suffix = str(position + 1) if position else ""
        x, y = f"x{suffix}", f"y{suffix}"
        own, across, down = _small_chart(effect, scale)
        if len(effect.axes) == 1:
            # The scale is written once for each run of curves in a row.
            down = down | {"showticklabels": not column or len(effects[position - 1].axes) > 1}
            layout["shapes"].append(rule(0.0, y, f"{x} domain"))
        traces += [
            trace | {"xaxis": x, "yaxis": y, "meta": term_link(effect.term)} for trace in own
        ]
        small = unmeasured({"tickfont": {"size": 11}})
        layout[f"xaxis{suffix}"] = (
            across | small | {"domain": [left, min(1, left + width)], "anchor": y}
        )
        layout[f"yaxis{suffix}"] = (
            down | small | {"domain": [top - _PLOT / height, top], "anchor": x}
        )
        name = {"text": f"<b>{_name(effect)}</b>", "showarrow": False, "align": "left"}
        place = {"xref": "paper", "yref": "paper", "xanchor": "left", "yanchor": "bottom"}
        layout["annotations"].append(name | place | {"x": left, "y": top, "yshift": 3})

    reach = max([Surface.of(each).reach for each in effects if len(each.axes) > 1], default=1.0)
    unit = {
        "text": literal(reading.title, 48 if columns == 1 else 110),
        "showarrow": False,
        "font": {"size": 12},
    }
    corner = {"xref": "paper", "yref": "paper", "x": 0, "y": 1, "xanchor": "left"}
    layout["annotations"].append(unit | corner | {"yanchor": "bottom", "xshift": -52})
    return chart(
        traces,
        height=height + 24,
        hovermode="x",
        margin={"l": 58, "r": 14, "t": 24, "b": 0},
        coloraxis=colour_axis(reading, 0.0, reach) | {"showscale": False},
        **layout,
    )


def _name(effect: Effect) -> str:
    """A feature with its unit, or a pair with the one that runs across first."""
    if len(effect.axes) == 1:
        return literal(axis_title(effect.axes[0]), _ROOM + 4)
    labels = [axis.feature.label for axis in Surface.of(effect).arranged().axes]
    times = " × " if len(effect.term.label) <= _ROOM else " ×<br>"
    return times.join(literal(label, _ROOM) for label in labels)


def _axis_layout(effect: Effect) -> AxisLayout:
    axis = effect.axes[0]
    axis_layout = AxisLayout.of(axis, effect.counts)
    if has_order(axis):
        return axis_layout
    return AxisLayout.of_levels(
        axis, axis_layout.cells[np.argsort(effect.values[axis_layout.cells], kind="stable")]
    )


def _drawn_values(effect: Effect) -> np.ndarray:
    return effect.values[_axis_layout(effect).cells]


def _small_axis(axis_layout: AxisLayout) -> Spec:
    if has_order(axis_layout.axis):
        short_numbers = np.abs(axis_layout.edges).max() < 100
        return axis_layout.spec(most_ticks=8) | {
            "nticks": 6 if short_numbers else 4,
            "tickangle": 0,
        }
    count, labels = len(axis_layout.cells), axis_layout.axis.labels[axis_layout.cells]
    spec = axis_layout.spec(label_limit=max(4, _ROOM // max(count, 1) + 1))
    if count > _NAMED_LEVELS and count * max(map(len, labels)) > _ROOM:  # room for the ends only
        first, *_, last = short_labels(labels, 14)
        places = np.interp([0.2, 0.8], [0, 1], spec["range"]).tolist()
        spec |= {"tickvals": places, "ticktext": [f"←{first}", f"{last}→"]}
    return spec | {"tickangle": 0}


def _small_chart(effect: Effect, scale: Spec) -> tuple[list[Spec], Spec, Spec]:
    """The traces, the horizontal axis and the vertical one."""
    if len(effect.axes) == 1:
        axis_layout = _axis_layout(effect)
        digits = 5 - math.floor(math.log10(np.abs(effect.values).max() or 1))  # all that can show
        curve = replace(Curve.of(effect), values=effect.values.round(digits), band=None)
        traces = curve_traces(curve, axis_layout, shaded=True, columns=_COLUMNS)
        return traces, _small_axis(axis_layout), scale
    surface = Surface.of(effect).arranged().coarsened(columns=_COLUMNS)
    across, down = surface.axis_layouts()
    side = down.spec(label_limit=7, most_ticks=5) | {"nticks": 4}
    side["showticklabels"] = has_order(down.axis) or len(down.cells) <= _NAMED_LEVELS
    return heatmap_traces(surface, surface.thin(), across, down, 200), _small_axis(across), side


def gallery_sentence(gallery: Gallery) -> str:
    """The effect that swings the widest."""
    if not gallery.effects:
        return NO_VARIATION
    contrasts = {
        effect.term.label: EffectChart(result=effect).contrast(RARE_TAIL)
        for effect in gallery.effects
    }
    label, widest = max(contrasts.items(), key=lambda each: each[1].high.value - each[1].low.value)
    low, high = widest.reading.texts(widest.low.value, widest.high.value)
    linked = widest.reading.measure.scale == "response"
    moved = f"predicted {widest.reading.noun}" if linked else "prediction"
    return (
        f"Of these, {label} moves the {moved} furthest over its usual values: from {low} to {high}."
    )


GALLERY = Help(
    "Each small chart is one effect, and the curves share one scale, so a flat one really matters "
    "little. Orange raises the prediction and blue lowers it. Faded parts rest on few rows.",
    "The purified effects in f(x) = μ + Σ fⱼ(xⱼ) + Σ fⱼₖ(xⱼ, xₖ) + …, over each feature’s usual "
    "range. Heatmaps share a colour scale of their own.",
)
