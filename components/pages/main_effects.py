"""Main effects: what each feature does on its own."""

import math
from functools import partial

from components.explaining import results
from components.explaining.choices import (
    chosen_scale,
    effect_remark,
    range_switch,
    ranked_drivers,
    ranked_terms,
    scale_switch,
)
from components.explaining.links import term_href
from components.explaining.weighting import weighting_choice, weighting_wait
from components.framework.page import Page
from components.framework.parts import Content, part
from components.framework.view import View, cached
from components.pages.refine.band_status import band_status
from components.widgets import controls
from components.widgets.chart_card import chart_card
from components.widgets.controls import Ranked
from components.widgets.layout import beside, card, row, stack
from components.widgets.states import empty_state, link_button, note
from explain_core.plots import Gallery, has_order

_PER_SHEET = 24
_SHOWS = {"one": "One at a time", "all": "All on one scale"}


@cached
def _ranking(view: View) -> list[Ranked]:
    if view.output is None:
        return ranked_terms(view.importance("effect"), 1)
    # One class's chance also moves with the features that only other classes' scores use.
    return [line for line in ranked_drivers(results.drivers(view)) if line.share]


def _layout(view: View) -> Content:
    choice = controls.segmented(view, "show", "Show", _SHOWS, hide_label=True)
    return [row(choice, scale_switch(view), weighting_choice(view)), _effects(view)]


@part
def _effects(view: View) -> Content:
    if (wait := weighting_wait(view)) is not None:
        return wait
    ranking = _ranking(view)
    if not ranking:
        advice = "It predicts the same for every row. Train it on more rows or other columns."
        return empty_state("This model uses no feature", advice, link_button("Set up", "/setup"))
    if view.choice("show", _SHOWS) == "all":
        return _gallery(view)
    links = controls.ranked_list(view, "feature", "Main effects", ranking, ranking[0].value)
    about = "Share of the importance" if view.output is None else "Typical move"
    return beside(card("Features", links, about=about), _effect(view))


@part
def _effect(view: View) -> Content:
    used = [line.value[0] for line in _ranking(view)]
    name = view.choice("feature", view.info.features, used[0], what="feature")
    view.pin(feature=name)
    effect = results.effect(view, name, scale=chosen_scale(view))
    axis = effect.axes[0]
    if name not in used and not effect.values.any():
        return note(f"The model does not use {axis.feature.label}. Choose a feature in the list.")
    options, levels_card = [range_switch(view, effect.axes)], None
    if axis.feature.categorical:
        # Each feature has a key of its own, as "2" may be a level of many.
        key, levels = f"level.{name}", {label: label for label in axis.labels[:-1]}
        reference = controls.select(
            view,
            key,
            "Compare with the level",
            levels,
            clearable=True,
            placeholder="None: the average row",
            clearButtonProps={"aria-label": "Compare with the average row"},
        )
        by_size = controls.switch(view, "sort", "Sort by effect") if has_order(axis) else None
        options = [reference, by_size, *options]
        if (level := view.optional(key, levels, what="level")) is not None:
            effect = effect.against(level)
        importance = results.level_importance(view, name)
        levels_card = chart_card(view, importance, "Importance of each level", key="levels", top=12)
    effect_card = chart_card(
        view,
        effect,
        axis.feature.label,
        controls=effect_remark(view),
        footer=row(*options) if any(option is not None for option in options) else None,
        full_range=view.flag("full"),
        sort=view.flag("sort"),
    )
    return stack(effect_card, band_status(view), levels_card)


@part
def _gallery(view: View) -> Content:
    names = [line.value[0] for line in _ranking(view)]
    sheets = {
        sheet: f"{sheet * _PER_SHEET + 1} to {min(len(names), (sheet + 1) * _PER_SHEET)}"
        for sheet in range(math.ceil(len(names) / _PER_SHEET))
    }
    start = view.choice("sheet", sheets) * _PER_SHEET
    shown, scale = names[start : start + _PER_SHEET], chosen_scale(view)
    gallery = Gallery([results.effect(view, name, scale=scale) for name in shown])
    return chart_card(
        view,
        gallery,
        "Main effects, most important first",
        controls=effect_remark(view),
        footer=row(controls.select(view, "sheet", "Effects", sheets)) if len(sheets) > 1 else None,
        link=partial(term_href, view),
    )


page = Page(
    path="/effects",
    title="Main effects",
    summary="What each feature does to the prediction on its own.",
    icon="chart-bar",
    section="Explain",
    order=3,
    layout=_layout,
    keeps=("feature", "units", "sheet"),
)
