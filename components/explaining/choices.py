"""Controls that several explanation pages have."""

from collections.abc import Sequence

from components.framework.parts import Content
from components.framework.view import View
from components.widgets import controls
from components.widgets.controls import Ranked
from explain_core.explain.axis import Axis
from explain_core.explain.results import Importance
from explain_core.plots import can_widen
from explain_core.text import percent


def ranked_terms(importance: Importance, *orders: int) -> list[Ranked]:
    """The terms with so many features, largest first. A line's value is its features' names."""
    return [
        Ranked(
            [feature.name for feature in term.features],
            term.label,
            share,
            percent(share).replace("under ", "<"),
        )
        for term, share in zip(importance.terms, importance.shares.tolist(), strict=True)
        if len(term.features) in orders
    ]


def range_switch(view: View, axes: Sequence[Axis]) -> Content:
    """The switch for what a chart leaves out by default, if it leaves out anything."""
    cropped = [axis for axis in axes if can_widen(axis)]
    if not cropped:
        return None
    only_levels = all(axis.feature.categorical for axis in cropped)
    return controls.switch(view, "full", "All levels" if only_levels else "Full range")
