"""Overview: the model in a paragraph, and what it leans on."""

from functools import partial

from dash import html

from components.explaining import results
from components.explaining.links import term_href
from components.explaining.weighting import weighting_note, weighting_wait
from components.framework.page import Page
from components.framework.parts import Content, LivePart, part
from components.framework.view import Trace, View
from components.widgets.chart_card import chart_card
from components.widgets.layout import card, columns, disclosure, figures
from explain_core.explain.results import By, Importance
from explain_core.plots import (
    Gallery,
    accuracy_figures,
    accuracy_sentence,
    model_sentence,
    order_sentence,
    term_link,
)
from explain_core.text import percents

_BARS = 10
_SMALL_CHARTS = 6
_MANY_ROWS = 200_000


def _layout(view: View) -> Content:
    return [_summary(view), _importances(view)]


@part
def _summary(view: View) -> Content:
    opened = view.opened
    words, numbers, notes = model_sentence(opened.model, opened.info.train_rows), None, None
    if (accuracy := opened.accuracy) is not None:
        words += f" {accuracy_sentence(accuracy)}"
        numbers = figures(accuracy_figures(accuracy))
    if opened.info.notes:
        items = html.Ul([html.Li(text) for text in opened.info.notes])
        notes = disclosure("What was left out or changed in the data", items)
    return card("The model", html.P(words, className="sentence"), numbers, notes)


@part
def _importances(view: View) -> Content:
    if (wait := weighting_wait(view)) is not None:
        return wait
    # Each importance is a pass over the subgroup's rows. Of many, the first is shown at once.
    slow = view.subgroup is not None and view.row_count > _MANY_ROWS
    return [
        weighting_note(view),
        columns(
            _bars(view, "feature"),
            _later(view, _effect_bars, "Effect importance") if slow else _effect_bars(view),
        ),
        _later(view, _effects, "The largest effects") if slow else _effects(view),
    ]


def _later(view: View, content: LivePart, title: str) -> Content:
    """The place of a part that the browser asks for once it has drawn the rest."""
    view.trace.children.append(Trace(content.name, stale=True))
    view.refresh(content)
    waiting = card(title, html.P("Going through the rows…", className="quiet", role="status"))
    return html.Div(waiting, id=content.name, className="part")


def _bars(view: View, by: By) -> Content:
    title, link = f"{by.capitalize()} importance", partial(term_href, view)
    return chart_card(view, view.importance(by), title, link=link, top=_BARS)


@part
def _effect_bars(view: View) -> Content:
    return _bars(view, "effect")


@part
def _effects(view: View) -> Content:
    effects, link = view.importance("effect"), partial(term_href, view)
    top = [term for term in effects.terms if len(term.features) in (1, 2)]
    gallery = Gallery([results.effect(view, *term_link(term)) for term in top[:_SMALL_CHARTS]])
    return [_orders(effects), chart_card(view, gallery, "The largest effects", link=link)]


def _orders(effects: Importance) -> Content:
    """How much is main effects, pairs and higher order, as one divided bar."""
    shares = effects.shares_by_order
    if not effects.shares.any():
        return None
    bar = [html.Span(style={"flexGrow": share}) for share in shares.values()]
    texts = zip(shares, percents(list(shares.values())), strict=True)
    key = [html.Li(f"{kind.capitalize()}: {text}") for kind, text in texts]
    return card(
        "Alone or in combination",
        html.P(order_sentence(effects), className="sentence"),
        html.Div(bar, className="orders"),
        html.Ul(key, className="orders-key"),
    )


page = Page(
    path="/overview",
    title="Overview",
    summary="What the model predicts, how well, and what it leans on.",
    icon="layout-dashboard",
    section="Explain",
    order=1,
    layout=_layout,
)
