"""Several results in one chart: models side by side, or a subgroup beside everyone."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from explain_core.errors import InputError
from explain_core.explain.axis import Axis
from explain_core.explain.results import (
    AccumulatedEffect,
    Effect,
    Importance,
    PartialDependence,
    Result,
    Term,
)
from explain_core.explain.wording import inner_value, point_text
from explain_core.plots.charts.accumulated import AccumulatedChart
from explain_core.plots.charts.dependence import DependenceChart
from explain_core.plots.curves import Curve
from explain_core.plots.drawing import Help, chart_of
from explain_core.plots.feature_chart import FeatureChart
from explain_core.plots.rankings import importance_axis, share_bars, term_label, term_link
from explain_core.plots.sentences import NO_VARIATION
from explain_core.plots.style import NEUTRAL, SERIES, Spec, chart, lines_axis, literal
from explain_core.text.numbers import percent
from explain_core.text.words import listed, uncapitalised

Overlaid = PartialDependence | AccumulatedEffect | Effect | Importance


def stacked(tables: Mapping[str, pd.DataFrame], column: str) -> pd.DataFrame:
    """Tables below each other, with each one's name in `column`."""
    return pd.concat(tables, names=[column, None]).reset_index(level=0).reset_index(drop=True)


@dataclass(frozen=True, repr=False, eq=False)
class Overlay(Result):
    """Named results of one kind in one chart: several models, or a subgroup beside everyone.

    They are curves of one feature, or importances. The one named as `backdrop` is drawn in grey,
    behind the others. Colours are dealt to the names in `order`, if it is given, so that a model
    keeps its colour in a chart that another model is absent from.
    """

    results: Mapping[str, Overlaid]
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
    def first(self) -> Overlaid:
        """The result that sets the chart's units."""
        return next(iter(self.results.values()))

    @property
    def title(self) -> str:
        return f"{self.first.heading}, beside {len(self.results) - 1} more"

    @cached_property
    def table(self) -> pd.DataFrame:
        return stacked({name: result.table for name, result in self.results.items()}, "series")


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
        if not self.axes:
            return _leaders_sentence(self.result)
        curves = self.curves()
        own = chart_of(self.result.first, difference=self.difference, full_range=self.full_range)
        has_backdrop = self.result.backdrop == curves[-1].name
        if has_backdrop and isinstance(own, DependenceChart | AccumulatedChart):
            return _subgroup_sentence(own, curves[-1])
        return _widest_gap_sentence(curves, bool(self.full_range))

    def table(self) -> pd.DataFrame:
        tables = {
            name: chart_of(result, difference=self.difference).table()
            for name, result in self.result.results.items()
        }
        return stacked(tables, "series")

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
        if not isinstance(result, Importance)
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
        xaxis=importance_axis(max(largest.values(), default=0)),
        yaxis=lines_axis([term_label(terms[key]) for key in ranked]),
    )


def _leaders_sentence(overlay: Overlay) -> str:
    tops = [
        f"{result.terms[0].label} in “{name}” ({percent(result.shares[0])})"
        for name, result in overlay.results.items()
        if isinstance(result, Importance) and result.shares.any()
    ]
    return f"The most important is {listed(tops)}." if tops else NO_VARIATION


def _subgroup_sentence(own: DependenceChart | AccumulatedChart, backdrop: Curve) -> str:
    """A subgroup's high and low, and its backdrop's at the same values."""
    contrast, axis = own.contrast(), own.axes[0]
    if isinstance(own, AccumulatedChart) and not own.varies:
        return f"{own.statement(contrast, of_subgroup=True)}."
    high, low = (
        contrast.reading.text(_value_at(backdrop, axis, point.cell))
        for point in (contrast.high, contrast.low)
    )
    figures = f"it is {high}" if high == low else f"the figures are {high} and {low}"
    others = f"for {uncapitalised(backdrop.name)}, {figures}"
    return f"{own.statement(contrast, of_subgroup=True)}; {others}.{own.caveats(contrast)}"


def _widest_gap_sentence(curves: list[Curve], full_range: bool) -> str:
    """Where several models differ most."""
    points = [
        (curve.axis, cell) for curve in curves for cell in curve.well_filled(full_range).tolist()
    ]
    values = np.array([[_value_at(curve, *point) for curve in curves] for point in points])
    gaps = np.nanmax(values, axis=1) - np.nanmin(values, axis=1)
    if not gaps.any():
        return "The curves agree wherever there are enough rows."
    row, (axis, cell) = values[gaps.argmax()], points[gaps.argmax()]
    where = f"{axis.feature.label} is {point_text(axis, cell)}"
    upper, lower = int(np.nanargmax(row)), int(np.nanargmin(row))
    high, low = replace(curves[0].reading, step=gaps.max() / 100).texts(row[upper], row[lower])
    return (
        f"Where there are enough rows, the curves differ most when {where}:"
        f" {high} for “{curves[upper].name}”, against {low} for “{curves[lower].name}”."
    )


def _value_at(curve: Curve, other: Axis, cell: int) -> float:
    """A curve at a cell of another model's axis, or NaN if it lacks that level or code."""
    axis = curve.axis
    if axis.edges is not None and cell < other.ordinary:
        return float(curve.values[np.searchsorted(axis.edges[1:], inner_value(other, cell))])
    first = 0 if axis.edges is None else axis.ordinary
    by_label = dict(zip(axis.labels[first:], curve.values[first:], strict=True))
    return by_label.get(other.labels[cell], np.nan)
