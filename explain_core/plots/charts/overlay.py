"""Several results in one chart: models side by side, or a subgroup beside everyone."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from explain_core.errors import InputError
from explain_core.explain.axis import Axis
from explain_core.explain.results import Effect, Importance, PartialDependence, Result, Term
from explain_core.explain.wording import condition
from explain_core.plots.charts.dependence import dependence_sentence
from explain_core.plots.curves import Curve
from explain_core.plots.drawing import Help, chart_of
from explain_core.plots.feature_chart import FeatureChart
from explain_core.plots.rankings import share_axis, share_bars, term_label, term_link
from explain_core.plots.sentences import NO_VARIATION, extremes
from explain_core.plots.style import NEUTRAL, SERIES, Spec, chart, lines_axis, literal
from explain_core.text.numbers import number_text, percent
from explain_core.text.words import listed


def stacked_tables(results: Mapping[str, Result], column: str) -> pd.DataFrame:
    """The results' tables below each other, with each one's name in `column`."""
    tables = {name: result.table for name, result in results.items()}
    return pd.concat(tables, names=[column, None]).reset_index(level=0).reset_index(drop=True)


@dataclass(frozen=True, repr=False, eq=False)
class Overlay(Result):
    """Named results of one kind in one chart: several models, or a subgroup beside everyone.

    They are partial dependences or main effects of one feature, or importances. The one named as
    `backdrop` is drawn in grey, behind the others. Colours are dealt to the names in `order`, if
    it is given, so that a model keeps its colour in a chart that another model is absent from.
    """

    results: Mapping[str, PartialDependence | Effect | Importance]
    backdrop: str | None = None
    order: Sequence[str] = ()

    def __post_init__(self) -> None:
        results = list(self.results.values())
        if not 1 <= len(results) <= len(SERIES) or len({type(each) for each in results}) > 1:
            raise InputError(f"An overlay takes 1 to {len(SERIES)} results of the same kind.")
        curves = [each for each in results if not isinstance(each, Importance)]
        if any(len(curve.axes) > 1 for curve in curves):
            raise InputError("Only the curves of a single feature can share a chart.")
        if len({curve.axes[0].feature.categorical for curve in curves}) > 1:
            raise InputError(
                f"'{curves[0].axes[0].feature.label}' is a number in one model and a category in "
                "another, so its curves cannot share a chart. Choose another feature."
            )
        if len({curve.measure.kind for curve in curves}) > 1:
            raise InputError(
                "These curves are on different scales. Compare their partial dependence instead."
            )

    @property
    def first(self) -> PartialDependence | Effect | Importance:
        """The result that sets the chart's units."""
        return next(iter(self.results.values()))

    @property
    def title(self) -> str:
        return f"{self.first.heading}, beside {len(self.results) - 1} more"

    @cached_property
    def table(self) -> pd.DataFrame:
        return stacked_tables(self.results, "series")


class OverlayChart(FeatureChart[Overlay], draws=Overlay):
    """A colour for each named result."""

    @property
    def axes(self) -> tuple[Axis, ...]:
        first = self.result.first
        return () if isinstance(first, Importance) else first.axes

    def curves(self) -> list[Curve]:
        return overlaid(self.result, self.difference)

    def figure(self) -> Spec:
        return super().figure() if self.axes else importances_chart(self.result, self.top or 12)

    def sentence(self) -> str:
        return overlay_sentence(self.result, self.difference, bool(self.full_range))

    def help(self) -> Help:
        own = chart_of(self.result.first).help()
        return Help(f"Each colour is one entry of the legend. {own.reading}", own.formula)


def series_colours(overlay: Overlay) -> dict[str, str]:
    """The colour of each named result."""
    names = [name for name in overlay.order or overlay.results if name != overlay.backdrop]
    colours = dict(zip(names, SERIES, strict=False))
    return {name: colours.get(name, NEUTRAL) for name in overlay.results}


def overlaid(overlay: Overlay, difference: bool = False) -> list[Curve]:
    """An overlay's curves, each with its name and colour."""
    colours = series_colours(overlay)
    return [
        replace(Curve.of(result, difference), name=name, colour=colours[name])
        for name, result in overlay.results.items()
        if isinstance(result, PartialDependence | Effect)
    ]


def importances_chart(overlay: Overlay, top: int = 12) -> Spec:
    """Several importances side by side, for the terms that matter most in any of them."""
    terms: dict[str, Term] = {}
    shares: dict[str, dict[str, float]] = {}
    for name, result in overlay.results.items():
        assert isinstance(result, Importance)
        # The same pair may be spelled either way round in two models.
        keys = ["\0".join(sorted(term_link(term))) for term in result.terms]
        terms = dict(zip(keys, result.terms, strict=True)) | terms
        shares[name] = dict(zip(keys, result.shares.tolist(), strict=True))
    largest = {key: max(each.get(key, 0.0) for each in shares.values()) for key in terms}
    ranked = sorted(terms, key=lambda key: -largest[key])[:top]
    traces = [
        share_bars(
            [shares[name].get(key, 0.0) for key in ranked],
            [f"{literal(name, 40)}<br>{literal(terms[key].label, 90)}" for key in ranked],
        )
        | {
            "customdata": [term_link(terms[key]) for key in ranked],
            "marker": {"color": colour},
            "textfont": {"size": 11},
            "name": literal(name, 44),
            "showlegend": True,
        }
        for name, colour in series_colours(overlay).items()
    ]
    return chart(
        traces,
        height=100 + len(ranked) * (10 + 14 * len(traces)),
        barmode="group",
        xaxis=share_axis(max(largest.values(), default=0)),
        yaxis=lines_axis([term_label(terms[key]) for key in ranked]),
    )


def overlay_sentence(overlay: Overlay, difference: bool = False, full_range: bool = False) -> str:
    """A subgroup's range beside its backdrop's, or where several models differ most."""
    if isinstance(overlay.first, Importance):
        tops = [
            f"{result.terms[0].label} in “{name}” ({percent(result.shares[0])})"
            for name, result in overlay.results.items()
            if isinstance(result, Importance) and result.shares.any()
        ]
        return f"The most important is {listed(tops)}." if tops else NO_VARIATION
    curves = overlaid(overlay, difference)
    first, reading = curves[0], curves[0].reading
    if overlay.backdrop == curves[-1].name and not isinstance(overlay.first, Effect):
        cells = extremes(first.values, first.counts, first.well_filled(full_range))
        quoted = [(first.axis.values[cell], first.axis.labels[cell]) for cell in cells]
        high, low = (reading.text(_value_at(curves[-1], *each)) for each in quoted)
        own = dependence_sentence(overlay.first, difference, full_range, "the subgroup’s")[:-1]
        figures = f"it is {high}" if high == low else f"the figures are {high} and {low}"
        return f"{own}; for {curves[-1].name[:1].lower()}{curves[-1].name[1:]}, {figures}."
    points = [
        (curve.axis, cell) for curve in curves for cell in curve.well_filled(full_range).tolist()
    ]
    values = np.array(
        [
            [_value_at(c, _inner_value(axis, cell), axis.labels[cell]) for c in curves]
            for axis, cell in points
        ]
    )
    gaps = np.nanmax(values, axis=1) - np.nanmin(values, axis=1)
    if not gaps.any():
        return "The curves agree wherever there are enough rows."
    row, where = values[gaps.argmax()], _at_value(*points[gaps.argmax()])
    upper, lower = int(np.nanargmax(row)), int(np.nanargmin(row))
    high, low = reading.texts(row[upper], row[lower])
    return (
        f"Where there are enough rows, the curves differ most when {where}:"
        f" {high} for “{curves[upper].name}”, against {low} for “{curves[lower].name}”."
    )


def _value_at(curve: Curve, value: object, label: str) -> float:
    """A curve at another model's cell, given by a value inside it and its label."""
    axis = curve.axis
    if axis.edges is None:
        return dict(zip(axis.labels, curve.values, strict=True)).get(label, np.nan)
    # NaN sorts beyond the last edge, which is just where the missing cell stands.
    return float(curve.values[np.searchsorted(axis.edges[1:], np.array(value, dtype=float))])


def _at_value(axis: Axis, cell: int) -> str:
    if axis.edges is None or cell == len(axis) - 1:
        return condition(axis, cell)
    return f"{axis.feature.label} is {number_text(_inner_value(axis, cell))}"


def _inner_value(axis: Axis, cell: int) -> Any:
    """A value where the cell's rows are. The middle of an outer cell may lie far beyond them."""
    if axis.lows is None or axis.highs is None or cell == len(axis) - 1:
        return axis.values[cell]
    return axis.lows[cell] if cell else axis.highs[cell]
