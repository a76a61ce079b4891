"""Interactions: where one feature changes what another does."""

from functools import partial

from components.explaining import results
from components.explaining.choices import (
    chosen_scale,
    effect_remark,
    range_switch,
    ranked_terms,
    scale_switch,
)
from components.explaining.links import term_href
from components.explaining.weighting import weighting_choice, weighting_wait
from components.framework.page import Page
from components.framework.parts import Content, part
from components.framework.view import NotOnOffer, View, cached
from components.widgets import controls
from components.widgets.chart_card import chart_card
from components.widgets.controls import Ranked
from components.widgets.layout import beside, card, row, stack, toolbar
from components.widgets.states import empty_state, link_button, note
from explain_core import Effect
from explain_core.plots import PairStrengths, Surface, axis_title, condition
from explain_core.text import percent

_LISTED = 100


@cached
def _ranking(view: View) -> list[Ranked]:
    return ranked_terms(view.importance("effect"), 2, 3)[:_LISTED]


def _layout(view: View) -> Content:
    return [row(scale_switch(view), weighting_choice(view)), _interactions(view)]


@part
def _interactions(view: View) -> Content:
    if (wait := weighting_wait(view)) is not None:
        return wait
    ranking, importance = _ranking(view), view.importance("effect")
    if not ranking:
        return empty_state(
            "This model has no interactions",
            "Each feature acts on its own, so the main effects tell the whole story. To look for "
            "interactions, train a model with pairs.",
            link_button("See the main effects", view.link("/effects")),
            picture="grid-dots",
        )
    links = controls.ranked_list(view, "pair", "Interactions", ranking, ranking[0].value)
    about = "Share of the importance" + (f", top {_LISTED}" if len(ranking) == _LISTED else "")
    deeper = None
    if (share := importance.shares_by_order.get("higher order")) is not None:
        deeper = note(
            f"Another {percent(share)} of the importance lies in combinations of three or more "
            "features (“higher order”), which are not listed one by one."
        )
    switches = toolbar(
        controls.segmented(
            view, "lines", "Draw as", {"off": "Heatmap", "on": "Lines"}, hide_label=True
        ),
        controls.switch(view, "mains", "Add main effects"),
        controls.switch(view, "swap", "Swap axes"),
        _slider(view),
    )
    matrix = chart_card(
        view, PairStrengths(importance), "Strength of each pair", link=partial(term_href, view)
    )
    return [
        beside(card("Interactions", links, about=about), stack(switches, _chart(view))),
        deeper,
        matrix,
    ]


def _chosen(view: View, with_main_effects: bool = False) -> Effect:
    """The pair or triple in the address, or else the strongest."""
    view.pin(pair=_ranking(view)[0].value)
    names, scale = view.several("pair", view.info.features, what="feature"), chosen_scale(view)
    if len(names) not in (2, 3):
        raise NotOnOffer("pair", " × ".join(names), "pair")
    if len(names) == 3:  # the slider takes the feature with the fewest cells
        axes = results.effect(view, *names, scale="raw").axes
        names = [axis.feature.name for axis in sorted(axes, key=len, reverse=True)]
    return results.effect(view, *names, scale=scale, with_main_effects=with_main_effects)


def _slider_key(effect: Effect) -> str:
    """A position means nothing in another triple, so each has its own key."""
    return f"at.{effect.term.name}"


@part
def _slider(view: View) -> Content:
    if len(set(view.many("pair") or _ranking(view)[0].value)) != 3:
        return None
    effect = _chosen(view)
    surface, held = Surface.of(effect), effect.axes[2]
    labels = held.labels[surface.slices].tolist()
    return controls.slider(
        view, _slider_key(effect), axis_title(held), labels, surface.commonest_slice
    )


@part
def _chart(view: View) -> Content:
    effect = _chosen(view, view.flag("mains"))
    title, at = effect.term.label, None
    if len(effect.axes) == 3:
        surface = Surface.of(effect)
        at = view.integer(_slider_key(effect), surface.commonest_slice, 0, surface.slices[-1])
        title += f", where {condition(effect.axes[2], at)}"
    switch = range_switch(view, effect.axes[:2])
    return chart_card(
        view,
        effect,
        title,
        controls=effect_remark(view),
        footer=switch,
        full_range=view.flag("full"),
        lines=view.flag("lines"),
        swap=view.flag("swap"),
        at=at,
    )


page = Page(
    path="/interactions",
    title="Interactions",
    summary="Where one feature changes what another does to the prediction.",
    icon="grid-dots",
    section="Explain",
    order=4,
    layout=_layout,
    keeps=("pair", "units"),
)
