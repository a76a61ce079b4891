"""What the charts along one to three features share: steps, levels, lines or a heatmap.

In a notebook or a report no page can redraw a figure, so the switches go inside it.
"""

from dataclasses import replace
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from explain_core.errors import InputError
from explain_core.explain.axis import Axis, few_rows
from explain_core.explain.results import PartialDependence
from explain_core.explain.wording import axis_title, cell_label, titled
from explain_core.plots.axis_layout import can_widen, enough_rows, has_order
from explain_core.plots.curves import Curve
from explain_core.plots.drawing import Chart, Help
from explain_core.plots.heatmaps import heatmap_chart
from explain_core.plots.help import units_help
from explain_core.plots.levels import levels_chart
from explain_core.plots.sentences import RARE_TAIL, Contrast
from explain_core.plots.steps import steps_chart, with_marks
from explain_core.plots.style import Spec, for_phone, literal
from explain_core.plots.surfaces import Surface, sliced, telling_slices

Drawn = TypeVar("Drawn", bound=Any)

# With a close partner held fixed, the ends of a curve describe rows that do not exist.
_TAIL_WITH_PARTNERS = 0.25
_MEASURED = ["average", "effect", "low", "high", "observed", "fitted"]  # columns of a table
# Plotly's controls keep their own pale colours in both themes.
_CONTROL = {"bgcolor": "#f1f3f5", "bordercolor": "#ced4da"}


class FeatureChart(Chart[Drawn]):
    """A result with a value for each cell of its `axes`."""

    @property
    def axes(self) -> tuple[Axis, ...]:
        """The features along which the result runs."""
        return self.result.axes

    def curves(self) -> list[Curve]:
        """What is drawn along one feature. Of two, these are a few rows of the heatmap."""
        if len(self.axes) == 1:
            return [Curve.of(self.result, self.difference)]
        return sliced(self._slice(self.surface()))

    def surface(self) -> Surface:
        """What is drawn over two features or three."""
        return Surface.of(self.result, self.difference).arranged(self.swap)

    @property
    def held(self) -> int | None:
        """The cell in which a triple's last feature is held."""
        return self.at if len(self.axes) == 3 else None

    def _slice(self, whole: Surface) -> Surface:
        return whole if self.held is None else whole.at(self.held)

    def contrast(self, tail: float | None = None) -> Contrast:
        """The two cells for the sentence to quote. Both are among those that are drawn.

        Neither lies in the rarest `tail` of the rows, at either end of a number.
        """
        full_range = bool(self.full_range)
        tied = self.result.partners and (
            len(self.axes) == 1 or isinstance(self.result, PartialDependence)
        )
        tail = tail or (_TAIL_WITH_PARTNERS if tied else RARE_TAIL)
        if len(self.axes) == 1:
            curve = self.curves()[0]
            return Contrast.of(curve, curve.well_filled(full_range), curve.thin(full_range), tail)
        whole = Surface.of(self.result, self.difference)
        if len(self.axes) > 2 and self.held is None:  # any slice can be drawn
            counts = whole.counts
            filled = np.flatnonzero(counts >= enough_rows(counts))
            return Contrast.of(whole, filled, counts < few_rows(counts.sum()), tail)
        surface = self._slice(self.surface() if self.lines else whole.coarsened(full_range))
        filled = surface.well_filled(full_range, telling_slices(surface) if self.lines else None)
        return Contrast.of(surface, filled, surface.thin(full_range), tail)

    def table(self) -> pd.DataFrame:
        table, axes = self.result.table.copy(), self.axes
        shape = self.curves()[0] if len(axes) == 1 else self.surface()
        shift = self.result.baseline if self.difference and "average" in table else 0.0
        if shape.reading.multiplies and "effect" in table:
            table[self.result.measure.kind] = table["effect"]
        for name in table.columns.intersection(_MEASURED):
            table[name] = shape.reading.as_read(table[name] - shift)
        cells = np.indices([len(axis) for axis in axes]).reshape(len(axes), -1)
        for number, (axis, own) in enumerate(zip(axes, cells, strict=True)):
            suffix = f"_{number + 1}" if len(axes) > 1 else ""
            table.insert(number, f"feature{suffix}", titled(axis.feature))
            table[f"label{suffix}"] = np.array([cell_label(axis, c) for c in range(len(axis))])[own]
        drawn = np.ones(len(table), bool) if self.held is None else cells[2] == self.held
        if self.lines and isinstance(shape, Surface) and len(self._slice(shape).axes) == 2:
            drawn &= np.isin(cells[axes.index(shape.axes[1])], telling_slices(self._slice(shape)))
        names = {"average": "difference"} if self.difference else {}
        return table[drawn].rename(columns=names).assign(unit=shape.reading.unit)

    def figure(self) -> Spec:
        axes, full_range = self.axes, bool(self.full_range)
        if len(axes) > 3:
            raise InputError(
                "An effect of more than three features cannot be drawn. Read its .table."
            )
        if len(axes) == 3 and self.at is None:
            surface, labels = self.surface(), axes[2].labels
            slices = {
                literal(labels[cell]): replace(self, at=cell, full_range=full_range).figure()
                for cell in surface.slices
            }
            shown = literal(labels[surface.commonest_slice])
            return _with_slider(slices, shown, f"{literal(axis_title(axes[2]), 40)}: ")
        if self.full_range is None and any(can_widen(axis) for axis in axes[:2]):
            usual, full = (replace(self, full_range=each).figure() for each in (False, True))
            return _with_buttons({"Usual range": usual, "Full range": full})
        if len(axes) > 1 and not self.lines:
            figure = heatmap_chart(self.surface(), full_range, self.held, self.narrow)
        else:
            figure = self._curves_figure(self.curves(), full_range)
        return for_phone(figure) if self.narrow else figure

    def _curves_figure(self, curves: list[Curve], full_range: bool) -> Spec:
        axis = curves[0].axis
        in_order = has_order(axis) and not (self.sort and axis.feature.categorical)
        # Levels are placed by position, so curves in order must list the same ones.
        aligned = all(curve.axis.feature.levels == axis.feature.levels for curve in curves)
        if not (in_order and aligned):
            return levels_chart(curves, full_range, self.narrow)
        steps = steps_chart(curves, full_range, self.narrow)
        return with_marks(steps, curves, full_range, self.marks, self.marks_name)

    def help_as_drawn(self, own: Help) -> Help:
        """A chart's own help, or that of sliced lines if it is drawn so."""
        if not self.lines or len(self.axes) == 1:
            return own
        reading = (
            "Each line is one row of the heatmap: it follows one feature while the other is held "
            "at one value. The lines differ in shape where the two interact. Of many values, the "
            "commonest and the four most different are drawn. Faded parts rest on few rows."
        )
        return Help(reading + units_help(self.result.measure), own.formula)


def _with_buttons(figures: dict[str, Spec]) -> Spec:
    """The first figure, with a button for each."""
    figure, steps = _joined(figures, next(iter(figures)))
    place = {"x": 1, "xanchor": "right", "y": 1.01, "yanchor": "bottom", "direction": "right"}
    menu = {"type": "buttons", "buttons": steps, "font": {"size": 11, "color": "#343a40"}}
    figure["layout"]["updatemenus"] = [menu | place | _CONTROL]
    return figure


def _with_slider(figures: dict[str, Spec], shown: str, prefix: str) -> Spec:
    """One of the figures, with a slider that runs through them all."""
    figure, steps = _joined(figures, shown)
    for step in steps:
        step["args"][1] = {}  # the slices share their axes
    slider = {"steps": steps, "active": list(figures).index(shown), "pad": {"t": 56}}
    figure["layout"]["sliders"] = [slider | _CONTROL | {"currentvalue": {"prefix": prefix}}]
    figure["layout"]["height"] += 110
    return figure


def _joined(figures: dict[str, Spec], shown: str) -> tuple[Spec, list[Spec]]:
    """One figure with the traces of all, and for each a step that shows only its own."""
    owners = [label for label, figure in figures.items() for _ in figure["data"]]
    traces = [
        trace | {"visible": label == shown}
        for label, figure in figures.items()
        for trace in figure["data"]
    ]
    steps = [
        {
            "label": label,
            "method": "update",
            "args": [
                {"visible": [owner == label for owner in owners]},
                {
                    key: part
                    for key, part in figure["layout"].items()
                    if "axis" in key or key == "height"
                },
            ],
        }
        for label, figure in figures.items()
    ]
    return {"data": traces, "layout": dict(figures[shown]["layout"])}, steps
