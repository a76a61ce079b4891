"""Controls that several explanation pages have."""

from collections.abc import Sequence

from dash import html

from components.framework.parts import Content
from components.framework.view import View
from components.widgets import controls
from components.widgets.controls import Ranked
from explain_core import Axis, Drivers, Importance, Measure, Scale
from explain_core.plots import can_widen, driver_sizes, term_link
from explain_core.text import short_percent

_SCALES: tuple[Scale, ...] = ("response", "raw")
_SCALE_NAMES = {
    "probability": "Points",
    "amount": "Amounts",
    "log-odds": "Odds",
    "log": "Percent",
    "score": "Score",
}


def scale_names(view: View) -> dict[str, str]:
    """The scales that differ for this model, the target's own first, each with its plain name."""
    kinds = {Measure.for_model(view.opened.model, scale, 0).kind: scale for scale in _SCALES[::-1]}
    names = _SCALE_NAMES | ({"amount": "Rates"} if view.opened.model.schema.exposure else {})
    return {scale: names[kind] for kind, scale in reversed(kinds.items())}


def scale_switch(view: View) -> Content:
    """Points or money, or the model's own scale. A plain amount needs no such choice."""
    names = scale_names(view)
    return (
        controls.segmented(view, "units", "Show in", names, hide_label=True)
        if len(names) > 1
        else None
    )


def chosen_scale(view: View) -> Scale:
    """What `scale_switch` says."""
    return view.choice("units", _SCALES)


def effect_remark(view: View) -> Content:
    """Says that an effect's shape does not follow the header, where a reader might expect it to."""
    if not view.subgroup and view.part != "test":
        return None
    words = (
        "Effects are those of all training rows. The header only changes which rows are counted."
    )
    return html.P(words, className="quiet")


def ranked_drivers(drivers: Drivers) -> list[Ranked]:
    """The features by how far they typically move a prediction."""
    lines = zip(drivers.terms, drivers.sizes.tolist(), driver_sizes(drivers), strict=True)
    return [Ranked(term_link(term), term.label, size, text) for term, size, text in lines]


def ranked_terms(importance: Importance, *orders: int) -> list[Ranked]:
    """The terms with so many features, largest first. A line's value is its features' names."""
    return [
        Ranked(
            term_link(term),
            term.label,
            share,
            short_percent(share),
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
